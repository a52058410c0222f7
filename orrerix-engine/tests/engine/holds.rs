//! Each reason to hold, and what resume makes of it.

use orrerix_engine::HoldReason::{self, *};
use orrerix_engine::testing::World;
use orrerix_engine::{
    Action, Control, Event, Exit, Message, Refusal, Report, RunState, Signal, Span, ToolCall, Usage,
};
use serde_json::json;

use crate::support::{
    self, Approved, Done, Planner, Reviewer, Run, Worker, assert_has, specs, start,
};

fn message(text: &str) -> ToolCall {
    ToolCall::Message(Message { text: text.to_owned() })
}

fn reasons_announced(run: &Run) -> Vec<Option<HoldReason>> {
    run.announced().iter().map(|notice| notice.reason).collect()
}

#[test]
fn resuming_after_the_last_round_grants_fresh_rounds_and_overwrites_no_findings() {
    let mut run = start(json!({ "rounds": 2 }));
    for findings in ["One.", "Two."] {
        run.work("Done.");
        run.reject_work(findings);
    }
    assert_has(&run.held_on(ReviewLimit), "Two.");
    assert_eq!((run.view().round, run.texts(Worker).len()), (2, 2));
    run.resume();
    assert_eq!(run.chip(), "quick 1/2 · fixing");
    assert_has(&run.last_text(Worker), "Two.");
    for findings in ["Three.", "Four."] {
        run.work("Done.");
        run.reject_work(findings);
    }
    run.held_on(ReviewLimit);
    let findings =
        (1..=4).map(|round| run.documents()[format!("round-{round}.md").as_str()].to_string());
    assert_eq!(findings.collect::<String>(), "One.Two.Three.Four.");
    assert_eq!(reasons_announced(&run), [Some(ReviewLimit); 2]);
    assert_eq!(run.view().needs_you.len(), 1);
}

#[test]
fn a_blocked_agent_keeps_its_turn_and_is_briefed_again_with_the_answer() {
    let mut run = start(json!({}));
    run.report(Worker, support::Blocked, "Which database?").unwrap();
    assert_has(&run.held_on(Blocked), "Which database?");
    run.note("Postgres.");
    assert_eq!(run.texts(Worker).len(), 1, "nothing is typed while the run is held");
    run.resume();
    assert_has(&run.last_text(Worker), "Postgres.");
    assert_eq!((run.launches(Worker).len(), run.view().needs_you.len()), (1, 0));
}

#[test]
fn a_pane_that_exits_is_quoted_and_its_session_reopened() {
    let mut run = start(json!({}));
    run.has_session(Worker, "s1");
    run.signal(Worker, Signal::Exited(Exit { code: Some(7), tail: "out of memory".into() }))
        .unwrap();
    assert_has(
        &run.held_on(PaneClosed),
        "exited with code 7 before it reported. It last printed:\nout of memory",
    );
    run.resume();
    assert_eq!(run.launches(Worker)[1].session, "s1".parse().ok());
}

#[test]
fn a_pane_that_exits_after_its_report_holds_nothing() {
    let mut run = start(json!({}));
    run.work("Done.");
    run.signal(Worker, Signal::Exited(Exit::default())).unwrap();
    assert_eq!(run.state(), RunState::Reviewing);
    run.reject_work("Tabs remain.");
    let brief = run.last_text(Worker);
    ["Fix login", "Tabs remain."].iter().for_each(|part| assert_has(&brief, part));
}

#[test]
fn a_report_that_comes_after_the_quiet_hold_is_kept_and_nothing_is_redone() {
    let mut run = start(json!({}));
    run.wait(Span::minutes(59));
    run.signal(Worker, Signal::Active).unwrap();
    run.wait(Span::minutes(59));
    assert_eq!(run.state(), RunState::Working);
    run.wait(Span::minutes(1));
    run.held_on(Quiet);
    run.work("Slow, but done.");
    run.held_on(Quiet);
    assert_eq!(run.view().work.rounds, [run.files.tree()], "the late work is saved at once");
    assert_eq!(run.pane(Reviewer), None);
    run.resume();
    assert_eq!((run.state(), run.texts(Worker).len()), (RunState::Reviewing, 1));
    assert_has(&run.last_text(Reviewer), "Slow, but done.");
}

#[test]
fn the_time_bound_interrupts_and_is_granted_again_whole() {
    let mut run = start(json!({ "time_bound": 5 }));
    run.wait(Span::minutes(5));
    run.held_on(TimeBound);
    assert!(run.was_interrupted(Worker));
    assert_eq!(run.group().deadline(), None, "a held run needs no wake-ups");
    run.wait(Span::minutes(600));
    run.resume();
    run.wait(Span::seconds(299));
    assert_eq!(run.state(), RunState::Working);
    run.wait(Span::seconds(1));
    run.held_on(TimeBound);
    assert_eq!(run.view().worked_secs, 600);
}

#[test]
fn messages_hold_once_and_all_reach_the_document_and_the_view() {
    let mut run = start(json!({}));
    run.call(Worker, message("Is v1 still used?")).unwrap();
    run.call(Worker, message("And v2?")).unwrap();
    assert_has(&run.held_on(HoldReason::Message), "Is v1 still used?");
    assert_eq!(
        &**run.documents()["messages.md"],
        "## 1. From the worker\n\nIs v1 still used?\n\n## 2. From the worker\n\nAnd v2?\n\n"
    );
    assert_eq!((run.view().messages.len(), run.announced().len()), (2, 1));
    assert!(matches!(run.call(Worker, message(" ")), Err(Refusal::BadCall(_))));
    run.resume();
    assert_eq!(run.view().messages.len(), 0);
}

#[test]
fn the_limit_on_live_agents_holds_until_a_pane_is_closed() {
    let mut run = start(json!({ "max_agents": 1, "plan": true }));
    run.report(Planner, Done, "A plan.").unwrap();
    assert_eq!(run.state(), RunState::Working, "the planner's place is free once it has closed");
    run.work("Done.");
    assert_has(&run.held_on(CannotOpen), "the limit on live agents is 1");
    run.resume();
    run.held_on(CannotOpen);
    let pane = run.pane(Worker);
    run.control(Control::Close { pane }).unwrap();
    run.resume();
    assert!(run.is_open(Reviewer));
}

#[test]
fn the_limit_on_spawns_holds_until_the_hour_has_passed() {
    let mut run = start(json!({ "max_spawns_per_hour": 1 }));
    run.wait(Span::minutes(20));
    run.work("Done.");
    assert_has(&run.held_on(CannotOpen), "room in 40m");
    run.wait(Span::minutes(40));
    run.resume();
    assert!(run.is_open(Reviewer));
}

#[test]
fn an_idle_agent_is_closed_and_reopened_when_it_is_needed() {
    let mut run = start(json!({ "idle_kill": "10m" }));
    run.has_session(Worker, "s1");
    run.wait(Span::minutes(30));
    assert!(run.is_open(Worker), "an agent with the turn is not idle");
    run.work("Done.");
    run.wait(Span::minutes(10));
    assert_eq!((run.is_open(Worker), run.state()), (false, RunState::Reviewing));
    run.reject_work("Tabs remain.");
    assert_eq!(run.launches(Worker)[1].session, "s1".parse().ok());
}

#[test]
fn a_run_whose_first_agent_cannot_start_is_stopped_with_the_reason() {
    let (group, steps) = specs(json!({}));
    let mut world = World::start(group, steps);
    let Some(Action::Work(order)) = world.actions().last().cloned() else { panic!("no job") };
    let made = Box::new(world.files.work(&order));
    world.send(Event::Worked(order.run, order.id, made)).unwrap();
    world.signal(Worker, Signal::OpenFailed("no such interpreter".into())).unwrap();
    assert_eq!((world.view().state, world.violation()), (RunState::Stopped, None));
    assert_has(&world.view().failure.unwrap(), "no such interpreter");
}

#[test]
fn a_usage_limit_holds_with_its_reset_and_another_cli_can_take_over() {
    let mut run = start(json!({ "plan": true }));
    run.report(Planner, Done, "Trim the name.").unwrap();
    run.has_session(Worker, "s1");
    run.work("Done.");
    run.reject_work("Tabs remain.");
    let resets_at = Some(run.now() + Span::minutes(120));
    run.signal(Worker, Signal::UsageLimit { words: "Out of quota".into(), resets_at }).unwrap();
    assert_has(&run.held_on(UsageLimit), "Out of quota");
    assert_eq!(run.view().hold.unwrap().resets_at, resets_at);
    run.wait(Span::minutes(500));
    assert!(run.view().is_at_rest());
    run.control(Control::Resume { agent: "other:big".parse().ok() }).unwrap();
    let launch = run.launches(Worker).pop().unwrap();
    assert_eq!((launch.agent.to_string().as_str(), launch.session), ("other:big", None));
    let brief = run.last_text(Worker);
    ["Fix login", "Trim the name.", "Tabs remain."]
        .iter()
        .for_each(|part| assert_has(&brief, part));
}

#[test]
fn waiting_at_a_usage_limit_goes_on_once_by_itself_unless_paused() {
    let mut run = start(json!({ "on_limit": "wait" }));
    let limit = |run: &Run| Signal::UsageLimit {
        words: String::new(),
        resets_at: Some(run.now() + Span::minutes(300)),
    };
    let signal = limit(&run);
    run.signal(Worker, signal).unwrap();
    run.wait(Span::minutes(300));
    assert!(run.state() == RunState::Held && !run.view().is_at_rest());
    run.wait(Span::minutes(1));
    assert_eq!((run.state(), run.texts(Worker).len()), (RunState::Working, 2));

    let signal = limit(&run);
    run.signal(Worker, signal).unwrap();
    run.pause();
    run.wait(Span::minutes(900));
    run.held_on(Paused);
}

#[test]
fn a_forgotten_report_gets_one_reminder_and_the_edits_are_saved() {
    let mut run = start(json!({}));
    run.files.edit("src/login.rs");
    run.signal(Worker, Signal::TurnEnded).unwrap();
    assert_has(&run.last_text(Worker), "You stopped without calling `report`");
    assert_eq!(run.state(), RunState::Working);
    run.signal(Worker, Signal::TurnEnded).unwrap();
    run.held_on(NoReport);
    assert_eq!((run.texts(Worker).len(), run.view().work.rounds), (2, vec![run.files.tree()]));
}

#[test]
fn the_end_of_a_turn_that_crosses_a_brief_is_not_a_forgotten_report() {
    let mut run = start(json!({}));
    let (id, worker) = (run.view().id, run.pane(Worker).unwrap());
    run.send(Event::Control(id, Control::Note { text: "Also this.".parse().unwrap() })).unwrap();
    run.send(Event::Signal(worker, Signal::TurnEnded)).unwrap();
    assert_eq!(run.texts(Worker).len(), 2);
}

#[test]
fn a_dialog_stops_the_clock_and_lifts_by_itself() {
    let mut run = start(json!({ "time_bound": 5 }));
    run.signal(Worker, Signal::Dialog("Allow this?".into())).unwrap();
    run.signal(Worker, Signal::Dialog("Allow this? (still)".into())).unwrap();
    run.wait(Span::minutes(600));
    assert_has(&run.held_on(Dialog), "Allow this?");
    assert!(matches!(run.control(Control::Resume { agent: None }), Err(Refusal::NeedsPerson(_))));
    run.signal(Worker, Signal::DialogClosed).unwrap();
    run.wait(Span::minutes(4));
    assert_eq!((run.state(), run.texts(Worker).len()), (RunState::Working, 1));
    assert_eq!((reasons_announced(&run), run.view().needs_you.len()), (vec![Some(Dialog)], 0));
}

#[test]
fn a_failed_turn_holds_with_the_words_of_the_cli() {
    let mut run = start(json!({}));
    run.signal(Worker, Signal::Failed("Invalid API key".into())).unwrap();
    assert_has(&run.held_on(AgentError), "Invalid API key");
}

#[test]
fn a_wrong_outcome_is_refused_three_times_and_then_holds() {
    let mut run = start(json!({}));
    for _ in 0..3 {
        let refusal = run.report(Worker, Approved, "I approve myself.").unwrap_err();
        assert_has(
            &refusal.to_string(),
            "a worker cannot report `approved`; its outcomes are done, blocked",
        );
        assert_eq!(run.state(), RunState::Working);
    }
    run.report(Worker, Approved, "").unwrap_err();
    run.held_on(AgentError);
}

#[test]
fn only_the_word_approved_approves() {
    let mut run = start(json!({}));
    run.work("approved");
    for outcome in ["done", "Approved", "approve"] {
        let report =
            Report { outcome: outcome.into(), summary: "approved".into(), pull_request: None };
        run.call(Reviewer, ToolCall::Report(report)).unwrap_err();
    }
    run.reject_work("approved");
    assert_eq!(run.state(), RunState::Fixing);
}

#[test]
fn cache_reads_are_shown_apart_and_not_charged() {
    let mut run = start(json!({ "max_tokens": 200_000 }));
    assert_eq!(run.view().usage, None);
    let used = |input, cache_read| Signal::Used(Usage { input, cache_read, ..Usage::default() });
    for _ in 0..50 {
        run.signal(Worker, used(1_000, 100_000)).unwrap();
    }
    assert_eq!(run.state(), RunState::Working);
    assert_eq!(run.view().usage.unwrap().to_string(), "50000 tokens (and 5000000 read from cache)");
    run.signal(Worker, used(150_000, 0)).unwrap();
    run.held_on(TokenBudget);
    assert!(run.was_interrupted(Worker));
    run.resume();
    run.signal(Worker, used(199_999, 0)).unwrap();
    assert_eq!(run.state(), RunState::Working);
}

#[test]
fn a_run_that_may_wait_for_a_limit_also_waits_out_a_provider_that_is_down() {
    for (on_limit, state) in [("wait", RunState::Working), ("hold", RunState::Held)] {
        let mut run = start(json!({ "on_limit": on_limit }));
        run.signal(Worker, Signal::Faltered("503".into())).unwrap();
        run.held_on(AgentError);
        run.wait(Span::minutes(15));
        assert_eq!(run.state(), state);
    }
}
