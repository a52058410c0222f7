//! What keys and commands ask of the engine.

use crossterm::event::Event;
use orrerix_engine::{ApprovalMode, Control, PlanMode, When};
use serde_json::json;

use super::{Scene, runs, screens};
use crate::ui::app::Opening;
use crate::ui::message::{Effect, Job, Message};

#[test]
fn each_command_is_its_control() {
    let say = |text: &str, when| Control::Say { text: text.parse().unwrap(), when };
    let plan = |mode| Control::Plan { mode };
    let close = |id: &str| Control::CloseHelper { id: id.to_owned() };
    for (typed, controls) in [
        ("/plan", vec![plan(PlanMode::Enter)]),
        ("/plan Add it", vec![plan(PlanMode::Enter), say("Add it", When::NextTurn)]),
        ("/plan e\t", vec![plan(PlanMode::Exit)]),
        ("/plan clear", vec![plan(PlanMode::Clear)]),
        ("/per\ty\t", vec![Control::Mode { mode: ApprovalMode::Yolo }]),
        ("/steer Use serde", vec![say("Use serde", When::Now)]),
        (":continue", vec![say("continue", When::NextTurn)]),
        ("/auto-continue", vec![Control::AutoContinue { on: false }]),
        ("/auto-continue persist on", vec![Control::AutoContinue { on: true }]),
        ("/agent close ↓↓\r", vec![close("planner-1")]),
        ("/workflow cancel", vec![close("workflow-1")]),
        ("/workflow cancel 00000004", vec![Control::Stop]),
        ("/workflow pause", vec![Control::Pause]),
        ("/workflow resume 00000002", vec![Control::Resume { agent: None }]),
        (
            "/workflow approve 00000004 security",
            vec![Control::Approve { request: "r1".parse().ok(), fresh: false }],
        ),
        ("/workflow approve", vec![]),
        ("/workflow cancel nothing", vec![]),
    ] {
        assert_eq!(
            Scene::on(runs::lead()).press("^").press(typed).press("\r").controls(),
            controls,
            "{typed}"
        );
    }
}

#[test]
fn a_recipe_goes_to_the_lead_if_there_is_one() {
    for (view, goes_to_lead) in [(runs::lead(), true), (runs::reviewing(), false)] {
        let (run, mut scene) = (view.id, Scene::on(view));
        scene.press("^%").send(screens::recipes()).press("r\tsrc/auth\r");
        let Some(Effect::Job(Job::Workflow { lead, name, request, .. })) = scene.effects.pop()
        else {
            panic!("{:?}", scene.effects);
        };
        assert_eq!(
            (lead, &*name, &*request),
            (goes_to_lead.then_some(run), "review_change", "src/auth")
        );
    }
}

#[test]
fn a_refused_text_comes_back_with_the_reason() {
    let mut scene = Scene::on(runs::reviewing());
    let picture =
        scene.press("^NA long note\r").send(Message::Failed("it has ended".to_owned())).picture();
    assert!(picture.contains("A long note") && picture.contains("it has ended"), "{picture}");
}

#[test]
fn enter_and_esc_keep_planning_and_no_letter_approves() {
    let request = "r2".parse().ok();
    for (keys, control) in [
        ("yay\r", Control::Reject { request, why: None }),
        ("\t\x1b", Control::Reject { request, why: None }),
        ("\t\r", Control::Approve { request, fresh: false }),
        ("←\r", Control::Approve { request, fresh: true }),
    ] {
        assert_eq!(Scene::on(runs::proposing()).press(keys).controls(), [control]);
    }
}

#[test]
fn a_plan_waits_for_the_end_of_a_line_and_comes_up_once() {
    let mut scene = Scene::on(runs::lead());
    assert!(scene.press("and al").changes(runs::proposing()).app.overlay.is_none());
    assert!(scene.press("so\r").app.overlay.is_some());
    assert!(scene.press("\x1b").changes(runs::proposing()).app.overlay.is_none());
}

#[test]
fn words_for_a_pane_that_has_just_closed_are_not_commands() {
    let mut scene = Scene::on(runs::reviewing());
    let mut ended = runs::with(runs::reviewing(), json!({ "state": "approved" }));
    ended.panes.iter_mut().for_each(|pane| pane.pid = None);
    scene.press("ok\r").changes(ended).press("Ay quit");
    assert!(scene.effects.iter().all(|effect| matches!(effect, Effect::Input(..))));
    assert!(scene.press("^tqA").app.overlay.is_some());
}

#[test]
fn a_lists_mark_stays_on_its_run_when_others_come() {
    let mut scene = Scene::on(runs::held());
    let newer = runs::with(
        runs::held(),
        json!({ "id": "00000009", "started_at": runs::lead().started_at }),
    );
    scene.press("^s").changes(newer).press("r");
    assert!(
        matches!(scene.effects[..], [Effect::Control(run, Control::Resume { .. })] if run == runs::held().id)
    );
}

#[test]
fn a_lead_stays_shown_behind_other_runs_and_folded_panes_are_not_watched() {
    let mut scene = Scene::on(runs::lead());
    let wants = scene.press("^sG↑\r").app.wants();
    assert_eq!(wants.groups, [runs::reviewing().id.group, runs::lead().id.group].into());
    assert_eq!(wants.panes.keys().map(ToString::to_string).collect::<Vec<_>>(), ["00000001.4"]);
}

#[test]
fn the_form_gives_every_field_to_the_run() {
    let mut scene = Scene::new(Vec::new(), Opening::Home);
    scene.press("↓→\tgpt\thigh↓↓↓→↓←↓45↓dev↓→↓make↓2↓10m↓7↓900\r");
    let Some(Effect::Job(Job::Prepare { options, task: None, .. })) = scene.effects.pop() else {
        panic!("{}", scene.picture());
    };
    let expected = json!({
        "cli": "codex:gpt", "effort": "high", "plan_cli": "codex", "work_cli": "codex", "review_cli": "claude",
        "plan_effort": "high", "work_effort": "high", "review_effort": "high",
        "rounds": 2, "time_bound": "45m", "base": "dev", "approval_mode": "yolo", "check": ["make"],
        "max_agents": 2, "idle_kill": "10m", "max_spawns_per_hour": 7, "max_tokens": 900,
    });
    assert_eq!(*options, serde_json::from_value(expected).unwrap());
}

#[test]
fn a_task_typed_beside_any_field_goes_nowhere() {
    let mut scene = Scene::new(Vec::new(), Opening::Home);
    assert!(scene.press("quick, sort it").picture().contains("Quick task"));
    assert!(scene.effects.is_empty());
}

#[test]
fn a_plan_that_is_asked_for_on_the_form_opens_a_lead_and_a_failure_keeps_the_line() {
    let mut scene = Scene::new(Vec::new(), Opening::Home);
    scene.press("→/plan Add it\r").send(Message::Failed("no CLI".to_owned()));
    assert!(scene.picture().contains("❯ /plan Add it"));
    let effect = scene.press("\r").effects.pop();
    assert!(matches!(effect, Some(Effect::Job(Job::Prepare { task: None, .. }))), "{effect:?}");
    scene.send(Message::Started { run: runs::lead().id, remarks: Vec::new() });
    let request = Control::Say { text: "Add it".parse().unwrap(), when: When::NextTurn };
    assert_eq!(scene.controls(), [Control::Plan { mode: PlanMode::Enter }, request]);
}

#[test]
fn a_line_whose_commands_are_not_trusted_comes_back() {
    let (root, job) = ("/repo".into(), Box::new(Job::Stock));
    let mut scene = Scene::new(Vec::new(), Opening::Home);
    scene.press("%tidy a=b\r").send(Message::Untrusted { root, commands: Vec::new(), job });
    assert!(scene.press("n").picture().contains("❯ %tidy a=b"));
}

#[test]
fn a_typed_task_is_not_lost_to_one_key() {
    let quits = |scene: &mut Scene| scene.effects.iter().any(|it| matches!(it, Effect::Quit));
    let mut scene = Scene::new(Vec::new(), Opening::Home);
    assert!(!quits(scene.press("→\tA long task^q\r")));
    assert!(quits(scene.press("^qy")));
}

#[test]
fn a_key_that_does_not_apply_says_so() {
    let mut scene = Scene::on(runs::reviewing());
    assert!(scene.press("^r").picture().contains("“Resume the run” does not apply now."));
    assert!(scene.effects.is_empty());
}

#[test]
fn an_agent_that_could_not_start_can_be_replaced_from_its_hold() {
    let hold = json!({ "hold": { "reason": "pane-closed", "detail": "No such model." } });
    let mut scene = Scene::on(runs::with(runs::held(), hold));
    let controls = scene.press("^a\t\rcodex:gpt\r").controls();
    assert_eq!(controls, [Control::Resume { agent: "codex:gpt".parse().ok() }]);
}

#[test]
fn the_bell_rings_once_for_what_needs_a_person_who_is_in_another_window() {
    for (focus, rings) in [(Event::FocusLost, 1), (Event::FocusGained, 0)] {
        let mut scene = Scene::new(vec![runs::reviewing()], Opening::Home);
        scene.send(Message::Terminal(focus)).changes(runs::held()).changes(runs::held());
        assert_eq!(scene.effects.iter().filter(|it| matches!(it, Effect::Bell)).count(), rings);
    }
}
