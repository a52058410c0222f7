//! Crashes and lost sessions.

use orrerix_engine::testing::Move;
use orrerix_engine::{
    Action, Control, Event, Fact, Group, HoldReason, RecordKey, RestoreError, RunState, Signal,
    Span,
};
use serde_json::json;

use crate::support::*;

fn crash(run: &mut Run) {
    run.crash(Span::minutes(6_000));
    run.settle();
}

#[test]
fn a_working_run_is_held_its_agents_are_reaped_and_no_finished_step_repeats() {
    let mut run = start(json!({ "plan": true, "time_bound": 5 }));
    run.report(Planner, Done, "A plan.").unwrap();
    run.wait(Span::minutes(2));
    run.work("Done.");
    run.has_session(Reviewer, "s3");
    crash(&mut run);
    run.held_on(HoldReason::Restart);
    assert_eq!(run.actions().filter(|action| matches!(action, Action::Reap(..))).count(), 2);
    assert_eq!((run.view().worked_secs, run.launches(Reviewer).len()), (120, 1));
    assert!(run.group().is_settled());
    run.resume();
    assert_eq!([Planner, Worker, Reviewer].map(|role| run.launches(role).len()), [1, 1, 2]);
    assert_eq!(run.launches(Reviewer)[1].session, "s3".parse().ok());
}

#[test]
fn a_held_run_keeps_its_reason_and_its_one_notice() {
    let mut run = start(json!({}));
    run.signal(Worker, Signal::Dialog("Trust this folder?".into())).unwrap();
    crash(&mut run);
    run.held_on(HoldReason::Dialog);
    assert_eq!(run.announced().len(), 1);
    run.resume();
    assert_eq!(run.state(), RunState::Working);
}

#[test]
fn a_wait_for_a_reset_does_not_go_on_unasked_after_a_crash() {
    let mut run = start(json!({ "on_limit": "wait" }));
    run.signal(Worker, Signal::UsageLimit { words: String::new(), resets_at: None }).unwrap();
    crash(&mut run);
    run.wait(Span::minutes(600));
    assert!(run.view().is_at_rest());
    assert_has(&run.announced().last().unwrap().body, "now waits for you");
}

#[test]
fn documents_and_notices_that_were_owed_are_given_again() {
    let mut run = start(json!({}));
    let (id, worker) = (run.view().id, run.pane(Worker).unwrap());
    let message = orrerix_engine::Message { text: "A question.".into() };
    run.send(Event::Call(worker, orrerix_engine::ToolCall::Message(message))).unwrap();
    run.crash(Span::minutes(1));
    let again = &run.history().last().unwrap().outcome.actions;
    assert!(
        matches!(&again[..], [Action::Write(_, it), Action::Announce(..), Action::Reap(..), ..] if it.run == id)
    );
}

#[test]
fn a_gate_stays_shut_through_a_crash_and_any_number_of_resumes() {
    let mut run = start(json!({ "approve_plan": true }));
    run.report(Planner, Done, "A plan.").unwrap();
    for _ in 0..3 {
        crash(&mut run);
        run.control(Control::Resume { agent: None }).unwrap_err();
    }
    assert_eq!(run.pane(Worker), None);
    run.control(Control::Approve { request: None, fresh: false }).unwrap();
    assert!(run.is_open(Worker));
}

#[test]
fn a_lost_session_is_replaced_once_with_task_plan_and_findings() {
    let mut run = start(json!({ "plan": true }));
    run.report(Planner, Done, "Trim the name.").unwrap();
    run.has_session(Worker, "s2");
    run.work("Done.");
    run.reject_work("Tabs remain.");
    crash(&mut run);
    run.resume();
    run.signal(Worker, Signal::SessionLost).unwrap();
    assert_eq!((run.state(), run.launches(Worker)[2].session.clone()), (RunState::Fixing, None));
    let brief = run.last_text(Worker);
    ["Fix login", "Trim the name.", "Tabs remain."]
        .iter()
        .for_each(|part| assert_has(&brief, part));
    let mut journal = run.history().iter().flat_map(|step| &step.outcome.journal);
    assert!(journal.any(
        |it| matches!(&it.fact, Fact::Remark { text } if text.contains("could not be reopened"))
    ));

    run.signal(Worker, Signal::SessionLost).unwrap();
    run.held_on(HoldReason::PaneClosed);
}

#[test]
fn records_that_are_missing_or_from_a_newer_release_are_refused() {
    let run = start(json!({}));
    for key in [RecordKey::Group, RecordKey::Ledger, RecordKey::Run(1), RecordKey::Pane(1)] {
        let records = run.group().snapshot().into_iter().filter(|record| record.key() != key);
        assert_eq!(Group::restore(records.collect(), "/".into()), Err(RestoreError::Missing(key)));
    }
    let newer = serde_json::to_string(&run.group().snapshot())
        .unwrap()
        .replace("\"format\":1", "\"format\":2");
    assert_eq!(
        Group::restore(serde_json::from_str(&newer).unwrap(), "/".into()),
        Err(RestoreError::Newer(2))
    );
}

#[test]
fn a_long_text_is_stored_once_and_an_event_changes_few_records() {
    let (group, mut steps) = specs(json!({}));
    steps.task = "A long task. ".repeat(10_000).parse().unwrap();
    let mut run = start_with((group, steps));
    run.signal(Worker, Signal::Active).unwrap();
    let changed = &run.history().last().unwrap().outcome.changed;
    let records: Vec<_> = changed.iter().map(|key| run.group().record(*key)).collect();
    assert!(serde_json::to_string(&records).unwrap().len() < 4_000);
}

#[test]
fn a_night_of_sleep_counts_against_no_limit_and_a_usage_limit_has_reset_by_then() {
    let night = Move::Jump { by: Span::minutes(600), forwards: true };
    let mut run = start(json!({ "time_bound": "5m", "check": ["make test"], "on_limit": "wait" }));
    run.wait(Span::minutes(1));
    run.play(night.clone());
    assert_eq!((run.state(), run.view().worked_secs), (RunState::Working, 60));

    let resets_at = Some(run.now() + Span::minutes(120));
    run.signal(Worker, Signal::UsageLimit { words: "Limit".into(), resets_at }).unwrap();
    run.play(night.clone());
    run.settle();
    run.work("Done.");
    run.play(night);
    assert!(run.end_command(0, ""));
    assert_eq!(run.state(), RunState::Reviewing);
}

#[test]
fn a_clock_that_is_set_back_delays_no_limit() {
    let mut run = start(json!({ "time_bound": "5m" }));
    run.wait(Span::minutes(4));
    run.play(Move::Jump { by: Span::minutes(600), forwards: false });
    run.wait(Span::minutes(1));
    run.held_on(HoldReason::TimeBound);
}
