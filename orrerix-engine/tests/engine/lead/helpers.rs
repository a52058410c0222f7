//! Opening helpers, hearing from them, and closing them.

use orrerix_engine::{Exit, HoldReason, Message, Profile, RunState};

use super::*;

fn worker() -> Value {
    json!({ "role": "worker", "task": "Work" })
}

fn message(text: &str) -> ToolCall {
    ToolCall::Message(Message { text: text.to_owned() })
}

#[test]
fn a_lead_opens_planners_workers_reviewers_and_profiles_each_on_its_own_cli() {
    let options = json!({ "cli": "agent", "plan_cli": "p", "work_cli": "w:big", "review_cli": "r", "work_instructions": "No new crates." });
    let (group, mut lead) = describe(options, None);
    let cheap =
        Profile { role: Planner, agent: "c".parse().unwrap(), instructions: "Be brief.".into() };
    lead.profiles.insert("cheap".into(), cheap);
    let mut run = open_with((group, lead));
    assert_eq!(
        ["planner", "reviewer", "worker"].map(|role| run.spawn(role)),
        ["planner-1", "reviewer-1", "worker-1"]
    );
    run.tool("spawn_agent", json!({ "profile": "cheap", "task": "Look" }));
    let clis: Vec<_> =
        run.view().panes.iter().map(|pane| pane.cli.clone().unwrap().to_string()).collect();
    assert_eq!(clis, ["agent", "p", "r", "w", "c"]);
    assert_has(run.last_told("worker-1"), "No new crates.");
    assert_has(run.last_told("cheap-1"), "Be brief.");
}

#[test]
fn a_lead_opens_nothing_else_and_a_wrong_call_names_the_mend_and_starts_no_task() {
    let mut run = asked(json!({}));
    for (arguments, mend) in [
        (json!({ "role": "lead", "task": "x" }), "planner, worker or reviewer"),
        (json!({ "profile": "boss", "task": "x" }), "edit, explore, reviewer, tester"),
        (json!({ "task": "x" }), "either `role` or `profile`"),
        (json!({ "role": "worker", "task": " " }), "`task` is empty"),
        (json!({ "role": "worker", "task": "x".repeat(2 << 20) }), "1 MiB"),
        (json!({ "role": "worker", "task": "x", "in": "worker-9" }), "no helper `worker-9`"),
        (json!({ "role": "worker", "task": "x", "base": "--upload-pack=x" }), "`base` must be"),
    ] {
        assert_has(&run.refused("spawn_agent", arguments), mend);
    }
    for tool in ["get_output", "close_agent"] {
        assert_has(&run.refused(tool, json!({ "id": "lead" })), "none has been opened");
    }
    assert_eq!(run.state(), RunState::Idle);
}

#[test]
fn empty_arguments_count_as_left_out() {
    let mut run = asked(json!({}));
    let arguments = json!({ "role": "worker", "profile": "", "task": "x", "in": "", "base": "", "work_item_id": "" });
    assert_eq!(run.tool("spawn_agent", arguments).id.unwrap(), "worker-1");
}

#[test]
fn a_fanout_opens_all_of_its_helpers_or_none() {
    let mut run = asked(json!({}));
    let wrong = json!({ "agents": [worker(), { "role": "boss", "task": "x" }] });
    assert_has(&run.refused("fanout", wrong), "helper 2:");
    let opened = run.tool("fanout", json!({ "agents": [worker(), worker()] })).agents.unwrap();
    assert_eq!(
        opened.iter().map(|it| it.id.as_str()).collect::<Vec<_>>(),
        ["worker-1", "worker-2"]
    );
    let branches: Vec<_> = run.view().helpers.into_iter().map(|it| it.branch.unwrap()).collect();
    assert_eq!(branches, ["orrerix/work", "orrerix/work-2"]);
}

#[test]
fn the_limit_on_live_agents_is_enforced_and_does_not_count_the_lead() {
    let mut run = delegating(json!({ "max_agents": 1 }));
    assert_has(&run.refused("spawn_agent", worker()), "at most 1 helpers may be open; wait");
    run.finishes("worker-1");
    assert_has(&run.refused("spawn_agent", worker()), "`close_agent`: worker-1");
    run.tool("close_agent", json!({ "id": "worker-1" }));
    run.spawn("reviewer");
    assert!(run.is_live("reviewer-1"));
}

#[test]
fn the_limit_on_spawns_is_enforced() {
    let mut run = delegating(json!({ "max_spawns_per_hour": 2 }));
    assert_has(&run.refused("fanout", json!({ "agents": [worker(), worker()] })), "2 an hour");
    run.spawn("worker");
    assert_has(&run.refused("spawn_agent", worker()), "room in 1h");
}

#[test]
fn a_helpers_report_reaches_the_lead_and_wakes_it_and_not_the_person() {
    let mut run = delegating(json!({}));
    assert!(run.lead().busy);
    run.finishes("worker-1");
    assert_has(&run.last_text(LEAD), "`worker-1` reports `done`");
    assert_eq!((run.status("worker-1"), run.announced().len()), (HelperStatus::Idle, 0));
}

#[test]
fn reports_that_come_during_the_leads_turn_arrive_together_when_it_ends() {
    let mut run = asked(json!({}));
    run.tool("fanout", json!({ "agents": [worker(), worker()] }));
    run.finishes("worker-1");
    run.finishes("worker-2");
    assert_eq!(run.letters(), 0);
    run.end_turn();
    assert_eq!(run.last_text(LEAD).matches("reports `done`").count(), 2);
}

#[test]
fn a_lead_that_gives_no_signals_gets_each_report_at_once() {
    let (group, lead) = describe(json!({}), Some("Fix it"));
    let mut run = Run(World::start_describe(group, lead));
    run.settle();
    run.spawn("worker");
    run.wait(Span::minutes(50));
    run.signals("worker-1", Signal::Active);
    run.wait(Span::minutes(50));
    run.finishes("worker-1");
    assert_has(&run.last_text(LEAD), "It is mended.");
}

#[test]
fn a_helpers_message_wakes_the_lead_and_the_helper_may_wait_for_the_answer() {
    let mut run = delegating(json!({}));
    run.calls("worker-1", message("Which file?")).unwrap();
    assert_has(&run.last_text(LEAD), "Which file?");
    run.signals("worker-1", Signal::TurnEnded);
    assert_eq!((run.state(), run.told("worker-1").len()), (RunState::Running, 1));
    run.send_input("worker-1", "login.rs");
    assert_has(run.last_told("worker-1"), "login.rs");
    assert_has(run.documents()["messages.md"], "Which file?");
}

#[test]
fn a_message_that_the_lead_leaves_unanswered_does_not_become_a_silent_wait() {
    let mut run = delegating(json!({}));
    run.calls("worker-1", message("Which file?")).unwrap();
    run.signals("worker-1", Signal::TurnEnded);
    run.end_turn();
    run.end_turn();
    run.held_on(HoldReason::NoReport);
}

#[test]
fn a_helpers_death_block_silence_or_missing_report_wakes_the_lead_and_holds_nothing() {
    type Trouble = fn(&mut Run);
    let troubles: [(Trouble, &str); 4] = [
        (
            |run| {
                run.signals("worker-1", Signal::Exited(Exit { code: Some(9), tail: "Oops".into() }))
            },
            "Oops",
        ),
        (|run| run.reports("worker-1", Blocked, "No key"), "It is blocked: No key"),
        (|run| run.wait(Span::minutes(60)), "silent for an hour"),
        (|run| (0..2).for_each(|_| run.signals("worker-1", Signal::TurnEnded)), "without a report"),
    ];
    for (trouble, words) in troubles {
        let mut run = delegating(json!({}));
        run.edits("worker-1", "half.rs");
        trouble(&mut run);
        assert_has(&run.last_text(LEAD), words);
        assert_eq!(
            (run.state(), run.status("worker-1")),
            (RunState::Running, HelperStatus::Failed)
        );
        assert_eq!((run.view().work.stat.unwrap().files, run.view().finished_work()), (1, None));
        run.send_input("worker-1", "Try again");
        assert_has(run.last_told("worker-1"), "Try again");
    }
}

#[test]
fn a_helpers_usage_limit_holds_and_resume_on_another_cli_moves_that_helper() {
    let mut run = delegating(json!({ "work_cli": "w" }));
    run.signals("worker-1", Signal::UsageLimit { words: "Limit".into(), resets_at: None });
    assert_has(&run.held_on(HoldReason::UsageLimit), "[worker-1]");
    run.end_turn();
    run.control(Control::Resume { agent: "other".parse().ok() }).unwrap();
    run.spawn("worker");
    let clis: Vec<_> = run.launches(Worker).iter().map(|it| it.agent.cli.to_string()).collect();
    assert_eq!(
        (clis, run.launches(LEAD).len()),
        (vec!["w".into(), "other".into(), "other".to_owned()], 1)
    );
}

#[test]
fn a_helpers_request_names_it_and_holds_the_run_only_when_nothing_else_moves() {
    let mut run = asked(json!({}));
    run.tool("fanout", json!({ "agents": [worker(), worker()] }));
    run.end_turn();
    run.attempts(run.pane_of("worker-1"), "Bash", Intent::Command("sudo make".into()));
    assert_has(&run.view().needs_you[0].body, "The helper `worker-1` (agent) asks to");
    assert_eq!(run.state(), RunState::Running);
    run.finishes("worker-2");
    run.end_turn();
    run.held_on(HoldReason::Approval);

    run.wait(Span::minutes(5));
    run.reports("worker-1", Blocked, "It needs sudo.");
    run.control(Control::Approve { request: None, fresh: false }).unwrap();
    assert_has(run.last_told("worker-1"), "The person approved this call");
}

#[test]
fn input_for_a_helper_at_work_joins_its_task() {
    let mut run = delegating(json!({}));
    run.send_input("worker-1", "Mind the old API");
    assert_has(run.last_told("worker-1"), "Mind the old API");
    run.pause();
    run.resume();
    assert_has(run.last_told("worker-1"), "Mend the login\n\nMind the old API");
}

#[test]
fn the_lead_can_list_its_helpers_and_read_a_pane() {
    let mut run = delegating(json!({}));
    let listed = run.tool("list_agents", json!({}));
    assert_eq!(listed.result, "- `worker-1` is working, on orrerix/mend-login: Mend the login");
    let output = run.tool("get_output", json!({ "id": "worker-1" }));
    assert_eq!((output.screen_of, output.agents), (run.pane(Worker), listed.agents));
}

#[test]
fn no_helper_can_close_the_lead_or_use_any_of_its_tools() {
    let mut run = delegating(json!({}));
    for (tool, arguments) in [
        ("close_agent", json!({ "id": "lead" })),
        ("spawn_agent", worker()),
        ("read_tasks", json!({})),
    ] {
        let refusal = run.calls("worker-1", ToolCall::parse(tool, arguments).unwrap()).unwrap_err();
        assert_has(&refusal.to_string(), "yours are report, message");
    }
    assert!(run.is_open(LEAD));
}

#[test]
fn a_helper_that_the_person_closes_stops_without_waking_the_lead() {
    let mut run = delegating(json!({}));
    run.spawn("worker");
    run.control(Control::CloseHelper { id: "worker-1".into() }).unwrap();
    assert_eq!(
        (run.is_live("worker-1"), run.letters(), run.state()),
        (false, 0, RunState::Running)
    );
    let pane = Some(run.pane_of("worker-2"));
    run.control(Control::Close { pane }).unwrap();
    assert_has(&run.held_on(HoldReason::PaneClosed), "You closed worker-2");
    assert_eq!(run.letters(), 0);
    run.prompt("Start over");
    assert_has(&run.last_text(LEAD), "closed your helper `worker-1`");
}

#[test]
fn an_idle_helper_is_closed_by_idle_kill_and_reopened_by_input_and_the_lead_never_is() {
    let mut run = delegating(json!({ "idle_kill": "1m" }));
    run.has_session(Worker, "worker");
    run.finishes("worker-1");
    run.done("Done.");
    run.wait(Span::minutes(2));
    assert!(!run.is_live("worker-1") && run.is_open(LEAD));
    run.send_input("worker-1", "More");
    assert_eq!(run.launches(Worker)[1].session, "worker".parse().ok());
}

#[test]
fn the_lead_is_told_when_a_helper_stops_for_an_answer_that_it_has_not_given() {
    let mut run = delegating(json!({}));
    run.calls("worker-1", message("I am starting on the handler.")).unwrap();
    run.end_turn();
    run.signals("worker-1", Signal::TurnEnded);
    assert_has(&run.last_text(LEAD), "`worker-1` has stopped without a report");
}

#[test]
fn input_that_a_helper_would_never_get_is_refused() {
    let mut run = delegating(json!({}));
    run.attempts(run.pane_of("worker-1"), "Bash", Intent::Command("sudo make".into()));
    run.wait(Span::minutes(5));
    run.reports("worker-1", Blocked, "It needs sudo.");
    let input = json!({ "id": "worker-1", "text": "Mind the old API" });
    assert_has(&run.refused("send_input", input), "until the person answers");
}

#[test]
fn a_helper_that_the_lead_closes_stops_without_waking_it() {
    let mut run = asked(json!({}));
    run.tool("fanout", json!({ "agents": [worker(), worker()] }));
    run.tool("close_agent", json!({ "id": "worker-1" }));
    run.end_turn();
    assert_eq!((run.is_live("worker-1"), run.letters()), (false, 0));
}

#[test]
fn a_lead_in_a_loop_adds_only_so_often_to_one_task() {
    let mut run = delegating(json!({}));
    (0..100).for_each(|_| run.send_input("worker-1", "More."));
    let more = json!({ "id": "worker-1", "text": "More." });
    assert_has(&run.refused("send_input", more), "added to 100 times");
}

#[test]
fn a_conversation_that_has_kept_its_fill_of_text_can_still_be_ended() {
    let run = asked(json!({}));
    // The world would store and restore all of that text after each call.
    let (mut group, lead) = (run.group().clone(), run.pane(LEAD).unwrap());
    let mut report = |summary: &str| {
        let call = ToolCall::Report(Report::new(Done, summary));
        group.handle(run.now(), Event::Call(lead, call)).reply.err().map(|why| why.to_string())
    };
    let long = "x".repeat(1 << 20);
    assert_has(&(0..300).find_map(|_| report(&long)).unwrap(), "256 MiB of text");
    assert_eq!(report("There is no room left."), None);
}
