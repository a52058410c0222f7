//! A lead's tasks: how they begin, what bounds them, and how they end.

use orrerix_engine::{ControlKind, HoldReason, RunState, Usage};

use super::*;

fn tokens(input: u64) -> Signal {
    Signal::Used(Usage { input, ..Usage::default() })
}

#[test]
fn the_lead_opens_idle_in_the_checkout_with_its_instructions_and_nothing_typed() {
    let run = open(json!({}));
    let [launch] = &run.launches(LEAD)[..] else { panic!() };
    assert_eq!((&launch.brief, run.letters()), (&None, 0));
    assert_has(&launch.instructions, "Wait for the person's first message");
    let view = run.view();
    assert_eq!(
        (view.chip.as_str(), view.task.as_str()),
        ("quick · idle", "A task given in its pane")
    );
    assert!(!view.is_unfinished() && view.is_at_rest() && view.workspaces.is_empty());
    assert_eq!(run.group().deadline(), None);
}

#[test]
fn talking_the_task_through_counts_against_no_limit() {
    let mut run = asked(json!({ "time_bound": "5m", "max_tokens": 100 }));
    run.signal(LEAD, tokens(5_000)).unwrap();
    run.signal(LEAD, Signal::Said("Which login?".into())).unwrap();
    run.end_turn();
    run.wait(Span::minutes(600));
    assert_eq!((run.state(), run.view().worked_secs, run.letters()), (RunState::Idle, 0, 0));
    run.prompt("The admin's");
    run.spawn("worker");
    assert_eq!(run.chip(), "quick · running");
}

#[test]
fn the_time_bound_starts_with_the_first_helper_and_the_lead_is_told_of_the_hold() {
    let mut run = delegating(json!({ "time_bound": "5m" }));
    run.wait(Span::seconds(299));
    assert_eq!(run.state(), RunState::Running);
    run.wait(Span::seconds(1));
    run.held_on(HoldReason::TimeBound);
    assert!(run.was_interrupted(Worker));
    assert_has(&run.last_text(LEAD), "The run is held (time-bound)");
}

#[test]
fn a_held_lead_can_open_and_prompt_no_helper_until_the_run_is_resumed() {
    let mut run = delegating(json!({ "time_bound": "5m" }));
    run.wait(Span::minutes(5));
    for (tool, arguments) in [
        ("spawn_agent", json!({ "role": "worker", "task": "More" })),
        ("send_input", json!({ "id": "worker-1", "text": "More" })),
        ("run_workflow", json!({ "steps": [{ "id": "a", "task": "Look" }] })),
    ] {
        assert_has(&run.refused(tool, arguments), "until the person resumes");
    }
    run.end_turn();
    run.resume();
    assert_has(&run.last_text(LEAD), "has been resumed");
    assert_has(run.last_told("worker-1"), "was interrupted");
    assert_eq!(run.spawn("worker"), "worker-2");
}

#[test]
fn a_task_ends_with_the_leads_report_and_a_needs_you_item_of_its_own() {
    let mut run = delegating(json!({}));
    run.finishes("worker-1");
    run.done("It is on the branch. The docs are left.");
    assert_eq!(run.chip(), "quick · idle");
    run.prompt("Now the docs");
    run.send_input("worker-1", "Write the docs");
    run.end_turn();
    run.finishes("worker-1");
    run.done("The docs are written.");

    let view = run.view();
    let titles: Vec<_> = view.needs_you.iter().map(|notice| notice.title.as_str()).collect();
    assert_eq!(titles, ["done · Fix the login", "done · Now the docs"]);
    assert_has(&view.needs_you[0].body, "Lead: It is on the branch. The docs are left.");
    assert_has(&view.needs_you[0].body, "Branch: orrerix/mend-login");
    assert_eq!(run.announced().len(), 2);
    run.control(Control::Dismiss).unwrap();
    assert_eq!(run.view().needs_you, []);
}

#[test]
fn the_next_task_starts_with_a_prompted_helper_and_gets_fresh_time_and_tokens() {
    let mut run = delegating(json!({ "time_bound": "5m", "max_tokens": 1_000 }));
    run.wait(Span::minutes(4));
    run.signals("worker-1", tokens(900));
    run.finishes("worker-1");
    run.done("Done.");
    run.wait(Span::minutes(90));
    assert!(run.is_live("worker-1"));

    run.prompt("More");
    run.send_input("worker-1", "More");
    run.wait(Span::minutes(4));
    run.signals("worker-1", tokens(900));
    assert_eq!(run.state(), RunState::Running);
    run.signal(LEAD, tokens(100)).unwrap();
    run.held_on(HoldReason::TokenBudget);
}

#[test]
fn a_task_cannot_end_over_a_helper_at_work_or_an_unread_report() {
    let mut run = asked(json!({}));
    run.spawn("worker");
    let done = json!({ "outcome": "done", "summary": "Done." });
    assert_has(&run.refused("report", done.clone()), "still at work: worker-1");
    run.finishes("worker-1");
    assert_has(&run.refused("report", done.clone()), "you have not read");
    assert_has(&run.tool("get_output", json!({ "id": "worker-1" })).result, "It is mended.");
    run.tool("report", done);
    run.end_turn();
    assert_eq!((run.state(), run.letters()), (RunState::Idle, 0));
}

#[test]
fn a_lead_that_cannot_go_on_holds_the_run_until_it_is_resumed() {
    let mut run = delegating(json!({}));
    run.finishes("worker-1");
    run.report(LEAD, Blocked, "Which database?").unwrap();
    run.end_turn();
    assert_has(&run.held_on(HoldReason::Blocked), "Which database?");
    run.prompt("Postgres");
    run.end_turn();
    run.held_on(HoldReason::Blocked);
    run.resume();
    assert_eq!(run.state(), RunState::Running);
    assert_has(&run.last_text(LEAD), "has been resumed");
}

#[test]
fn a_lead_that_waits_on_its_helpers_is_neither_reminded_nor_taken_for_quiet() {
    let mut run = delegating(json!({}));
    for _ in 0..3 {
        run.wait(Span::minutes(50));
        run.signals("worker-1", Signal::Active);
    }
    assert_eq!((run.state(), run.letters()), (RunState::Running, 0));
}

#[test]
fn a_forgotten_report_gets_one_reminder_and_a_hold_that_typing_to_the_lead_lifts() {
    let mut run = delegating(json!({}));
    run.finishes("worker-1");
    run.end_turn();
    assert_has(&run.last_text(LEAD), "without calling `report`");
    run.end_turn();
    run.held_on(HoldReason::NoReport);
    let letters = run.letters();
    run.prompt("Report, please");
    assert_eq!((run.state(), run.letters()), (RunState::Running, letters));
}

#[test]
fn a_question_in_the_middle_of_a_task_reaches_needs_you_without_a_reminder() {
    let mut run = delegating(json!({}));
    run.finishes("worker-1");
    run.signal(LEAD, Signal::Said("It works.\n\nShould it be reviewed too?".into())).unwrap();
    run.end_turn();
    assert_has(&run.held_on(HoldReason::Message), "Should it be reviewed too?");
    assert_eq!(run.letters(), 1);
    run.say("No", When::NextTurn);
    assert_eq!(run.state(), RunState::Running);
}

#[test]
fn a_lead_that_hangs_in_a_task_is_held_as_quiet() {
    let mut run = delegating(json!({}));
    run.finishes("worker-1");
    run.wait(Span::minutes(60));
    run.held_on(HoldReason::Quiet);
}

#[test]
fn pausing_a_lead_with_no_task_only_interrupts_its_turn() {
    let mut run = asked(json!({}));
    run.pause();
    assert!(run.was_interrupted(LEAD));
    assert_eq!((run.state(), run.lead().busy), (RunState::Idle, false));
    assert!(!run.view().controls.contains(&ControlKind::Pause));
}

#[test]
fn pausing_a_task_interrupts_everyone_and_types_nothing() {
    let mut run = delegating(json!({}));
    run.pause();
    assert!(run.was_interrupted(Worker));
    assert_eq!((run.chip().as_str(), run.letters()), ("quick · held: paused", 0));
}

#[test]
fn the_lead_only_reads_in_the_checkout_and_cannot_merge_or_tag_in_any_mode() {
    let mut run = asked(json!({ "approval_mode": "yolo" }));
    let lead = run.pane(LEAD).unwrap();
    assert_eq!(run.denial(lead, "git log -3 && cat src/login.rs"), None);
    for command in ["echo x > a.txt", "cargo build", "git checkout -b mine"] {
        assert_has(&run.denial(lead, command).unwrap(), "`spawn_agent`");
    }
    for command in ["gh pr merge 7", "git tag v1", "gh issue close 7"] {
        assert_has(&run.denial(lead, command).unwrap(), "no agent may do");
    }
    let edit = run.attempts(lead, "Edit", Intent::Edit(vec!["/repo/src/login.rs".into()]));
    assert!(matches!(edit, Reply::Verdict(Verdict::Deny(_))));
}

#[test]
fn steering_reaches_the_turn_and_an_ordinary_message_waits_for_the_next() {
    let mut run = asked(json!({}));
    run.say("Afterwards, the docs", When::NextTurn);
    assert_eq!((run.letters(), run.lead().queued), (0, 1));
    run.say("Mind the old API", When::Now);
    assert_has(&run.last_text(LEAD), "Mind the old API");
    assert_lacks(&run.last_text(LEAD), "the docs");
    run.end_turn();
    assert_has(&run.last_text(LEAD), "Afterwards, the docs");
    assert_eq!((run.letters(), run.lead().queued), (2, 0));
}

#[test]
fn a_note_reaches_the_lead_at_once_and_resumes_nothing() {
    let mut run = delegating(json!({}));
    run.pause();
    run.note("Use Postgres");
    assert_eq!((run.state(), run.letters()), (RunState::Held, 0));
    run.resume();
    assert_has(&run.last_text(LEAD), "Use Postgres");
    run.note("And no ORM");
    assert_has(&run.last_text(LEAD), "And no ORM");
}

#[test]
fn a_text_that_the_lead_did_not_take_is_kept_and_sent_again_only_on_resume() {
    let mut run = open(json!({}));
    let say = Control::Say { text: "Fix it".parse().unwrap(), when: When::NextTurn };
    let id = run.view().id;
    run.send(Event::Control(id, say)).unwrap();
    let Some(orrerix_engine::Action::Deliver(pane, sent)) = run.actions().last().cloned() else {
        panic!()
    };
    run.send(Event::Signal(pane, Signal::Unconfirmed { delivery: sent.id, screen: "?".into() }))
        .unwrap();
    run.wait(Span::minutes(600));
    run.held_on(HoldReason::AgentError);
    assert_eq!(run.letters(), 1);
    run.resume();
    assert_has(&run.last_text(LEAD), "Fix it");
}

#[test]
fn a_headless_task_is_on_the_clock_at_once_and_done_with_the_report_helpers_or_not() {
    let mut run = open_with(describe(json!({}), Some("Explain the login")));
    assert_has(&run.last_text(LEAD), "Explain the login");
    run.wait(Span::minutes(3));
    run.done("It checks a name.");
    let view = run.view();
    assert_eq!((view.state, view.worked_secs, view.needs_you.len()), (RunState::Done, 180, 1));
    assert!(!run.was_interrupted(LEAD) && !run.is_open(LEAD));
}

#[test]
fn resuming_on_another_cli_replaces_the_lead_which_is_told_the_request_and_its_helpers() {
    let mut run = delegating(json!({}));
    run.signal(LEAD, Signal::UsageLimit { words: "Limit".into(), resets_at: None }).unwrap();
    run.held_on(HoldReason::UsageLimit);
    run.control(Control::Resume { agent: "other".parse().ok() }).unwrap();
    let launch = run.launches(LEAD).pop().unwrap();
    assert_eq!((launch.agent.cli.as_str(), launch.session), ("other", None));
    assert_has(&run.last_text(LEAD), "Fix the login");
    assert_has(&run.last_text(LEAD), "`worker-1` is working");
    assert_eq!(run.told("worker-1").len(), 1);
}

#[test]
fn the_first_message_is_the_task_and_answers_to_the_leads_questions_add_to_it() {
    let mut run = asked(json!({}));
    run.signal(LEAD, Signal::Said("Which login?".into())).unwrap();
    run.end_turn();
    run.prompt("The admin's");
    run.spawn("worker");
    assert_eq!(run.view().title, "Fix the login");
    run.signal(LEAD, Signal::Compacted).unwrap();
    assert_has(&run.last_text(LEAD), "Fix the login\n\nThe admin's");
}

#[test]
fn a_text_that_was_queued_during_one_task_is_the_next_task() {
    let mut run = delegating(json!({}));
    run.finishes("worker-1");
    run.say("Now the docs", When::NextTurn);
    run.report(LEAD, Done, "Done.").unwrap();
    run.signal(LEAD, Signal::Said("Anything else?".into())).unwrap();
    run.end_turn();
    assert_eq!(run.view().title, "Now the docs");
}

#[test]
fn a_lead_gets_no_fresh_time_by_ending_a_task_and_going_on_unasked() {
    let mut run = delegating(json!({ "time_bound": "5m" }));
    run.wait(Span::minutes(4));
    run.finishes("worker-1");
    run.report(LEAD, Done, "Done.").unwrap();
    run.send_input("worker-1", "More");
    run.wait(Span::minutes(1));
    run.held_on(HoldReason::TimeBound);
}

#[test]
fn a_report_that_a_hold_has_kept_does_not_swallow_the_persons_answer() {
    for outcome in [Done, Blocked] {
        let mut run = open_with(describe(json!({}), Some("Fix the login")));
        run.tool("message", json!({ "text": "Which database?" }));
        run.report(LEAD, outcome, "I could not tell which.").unwrap();
        run.end_turn();
        run.say("Postgres", When::NextTurn);
        assert_eq!(run.state(), RunState::Running);
        assert_has(&run.last_text(LEAD), "Postgres");
        assert_has(&run.last_text(LEAD), "set aside");
    }
}
