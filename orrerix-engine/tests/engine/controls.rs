//! What a person can do to a run.

use orrerix_engine::{Control, Event, HandTo, HoldReason, Refusal, Reply, RunState, Span};
use serde_json::json;

use crate::support::*;

#[test]
fn pause_interrupts_stops_the_clocks_and_closes_nothing() {
    let mut run = start(json!({ "time_bound": 5, "idle_kill": "2m" }));
    run.work("Done.");
    run.pause();
    run.wait(Span::minutes(600));
    run.held_on(HoldReason::Paused);
    assert!(run.was_interrupted(Reviewer) && run.is_open(Reviewer) && run.is_open(Worker));
    assert!(matches!(run.control(Control::Pause), Err(Refusal::AlreadyHeld(..))));
    run.resume();
    assert_has(&run.last_text(Reviewer), "has been resumed");
    assert!(matches!(run.control(Control::Resume { agent: None }), Err(Refusal::NotHeld(..))));
}

#[test]
fn stop_saves_the_work_and_keeps_the_panes_only_while_they_are_shown() {
    let mut run = start(json!({}));
    run.send(Event::Shown(true)).unwrap();
    run.files.edit("src/login.rs");
    run.control(Control::Stop).unwrap();
    assert!(run.was_interrupted(Worker) && run.is_open(Worker));
    assert_eq!(run.view().work.rounds, [run.files.tree()]);
    assert!(matches!(run.report(Worker, Done, ""), Err(Refusal::Ended(..))));
    assert!(matches!(run.control(Control::Resume { agent: None }), Err(Refusal::Ended(..))));
    run.send(Event::Shown(false)).unwrap();
    run.settle();
    assert!(!run.is_open(Worker) && run.group().is_settled());
}

#[test]
fn a_report_for_a_turn_that_was_taken_away_moves_nothing() {
    let mut run = start(json!({}));
    run.control(Control::Hand { to: HandTo::Reviewer }).unwrap();
    assert!(run.was_interrupted(Worker));
    assert_has(&run.last_text(Reviewer), "the person sent the work to you unfinished");
    assert_eq!(run.report(Worker, Done, "Late."), Err(Refusal::NotYourTurn));

    run.control(Control::Hand { to: HandTo::Worker }).unwrap();
    assert_eq!(run.report(Reviewer, Approved, "Late."), Err(Refusal::NotYourTurn));
    assert_eq!(run.chip(), "quick 1/3 · working", "a review without a verdict costs no round");
}

#[test]
fn a_late_verdict_cannot_answer_a_brief_that_has_not_arrived() {
    let mut run = start(json!({}));
    run.work("Done.");
    run.pause();
    run.control(Control::Hand { to: HandTo::Worker }).unwrap();
    run.files.edit("src/login.rs");
    let (worker, reviewer) = (run.pane(Worker).unwrap(), run.pane(Reviewer).unwrap());
    let report =
        |outcome| orrerix_engine::ToolCall::Report(orrerix_engine::Report::new(outcome, "Words"));
    run.send(Event::Call(worker, report(Done))).unwrap();
    let Some(orrerix_engine::Action::Work(order)) = run.actions().last().cloned() else {
        panic!("no job")
    };
    let snapshot = Box::new(run.files.work(&order));
    run.send(Event::Worked(order.run, order.id, snapshot)).unwrap();
    assert_eq!(run.texts(Reviewer).len(), 2);
    assert_eq!(run.send(Event::Call(reviewer, report(Approved))), Err(Refusal::NotYourTurn));
}

#[test]
fn handing_over_needs_somebody_to_hand_to() {
    let mut run = start(json!({ "no_review": true }));
    let refusal = |run: &mut Run, to| run.control(Control::Hand { to }).unwrap_err().to_string();
    assert_eq!(refusal(&mut run, HandTo::Reviewer), "this run has no review step");
    assert_eq!(refusal(&mut run, HandTo::Worker), "the worker has the turn already");
}

#[test]
fn a_note_is_typed_at_once_and_reaches_each_later_role_once() {
    let mut run = start(json!({}));
    run.note("Mind the old API.");
    assert_has(&run.last_text(Worker), "Mind the old API.");
    run.work("Done.");
    assert_has(&run.last_text(Reviewer), "Mind the old API.");
    run.note("And the docs.");
    run.reject_work("Tabs remain.");
    assert_has(&run.last_text(Worker), "And the docs.");
    assert_lacks(&run.last_text(Worker), "Mind the old API.");
    run.work("Done.");
    assert_lacks(&run.last_text(Reviewer), "A note from the person");
}

#[test]
fn closing_the_working_pane_holds_and_closing_another_does_not() {
    let mut run = start(json!({}));
    run.work("Done.");
    let pane = run.pane(Worker);
    run.control(Control::Close { pane }).unwrap();
    assert_eq!(run.state(), RunState::Reviewing);
    run.control(Control::Close { pane: None }).unwrap();
    run.held_on(HoldReason::PaneClosed);
    assert!(run.group().is_settled());
}

#[test]
fn a_plan_waits_for_approval_and_resume_is_no_approval() {
    let mut run = start(json!({ "approval_mode": "plan" }));
    run.report(Planner, Done, "Rewrite it all.").unwrap();
    assert_has(&run.held_on(HoldReason::Gate), "Rewrite it all.");
    assert!(!run.is_open(Planner));
    assert!(matches!(run.control(Control::Resume { agent: None }), Err(Refusal::NeedsAnswer(..))));
    run.control(Control::Reject { request: None, why: None }).unwrap();
    run.report(Planner, Done, "Trim the name.").unwrap();
    assert_eq!(&**run.documents()["plan-rejected-1.md"], "Rewrite it all.");
    assert_eq!(&**run.documents()["plan.md"], "Trim the name.");

    run.pause();
    run.control(Control::Approve { request: None, fresh: false }).unwrap();
    assert_eq!((run.pane(Worker), run.state()), (None, RunState::Held), "it goes on unless paused");
    run.resume();
    assert_has(&run.last_text(Worker), "Trim the name.");
}

#[test]
fn a_follow_up_takes_over_the_workspace_and_the_sessions() {
    let mut run = start(json!({}));
    let more = || Control::FollowUp { task: "Also log it".parse().unwrap() };
    assert!(matches!(run.control(more()), Err(Refusal::NotEnded(_))));
    run.has_session(Worker, "s1");
    run.work("Done.");
    run.approve_work();
    let first = run.view();
    let Ok(Reply::Started(second)) = run.control(more()) else { panic!("no new run") };
    assert_eq!((second.to_string().as_str(), run.view().branch), ("0abc1234-2", first.branch));
    assert_eq!(run.launches(Worker)[1].session, "s1".parse().ok());

    run.report(Worker, Done, "Nothing to do.").unwrap();
    run.held_on(HoldReason::NoChange);
    run.files.edit("src/log.rs");
    run.resume();
    let brief = run.last_text(Reviewer);
    ["Also log it", "Fix login"].iter().for_each(|part| assert_has(&brief, part));
    run.approve_work();
    assert_eq!(run.group().view(first.id, run.now()).unwrap().needs_you, []);
    assert_has(&run.send(Event::Control(first.id, more())).unwrap_err().to_string(), "0abc1234-2");
}

#[test]
fn an_ending_stays_on_the_list_until_it_is_dismissed() {
    let mut run = start(json!({ "no_review": true }));
    run.work("Done.");
    assert_eq!((run.view().needs_you.len(), run.announced().len()), (1, 1));
    run.control(Control::Dismiss).unwrap();
    assert_eq!((run.view().needs_you.len(), run.announced().len()), (0, 1));
}

#[test]
fn a_follow_up_of_a_stopped_run_keeps_its_plan_findings_and_notes() {
    let mut run = start(json!({ "plan": true, "rounds": 1 }));
    run.report(Planner, Done, "Trim the name.").unwrap();
    run.work("Done.");
    run.reject_work("Tabs remain.");
    run.note("Mind the old API.");
    run.control(Control::Stop).unwrap();
    run.control(Control::FollowUp { task: "Go on".parse().unwrap() }).unwrap();
    let brief = run.last_text(Worker);
    ["Trim the name.", "Tabs remain.", "Mind the old API."]
        .iter()
        .for_each(|it| assert_has(&brief, it));
    assert_eq!(&**run.documents()["round-0.md"], "Tabs remain.");
}
