//! Closing, crashing, quitting, stopping and restarting.

use orrerix_engine::{Attendance, Exit, HoldReason, RunState};

use super::*;

fn close_lead(run: &mut Run) {
    let pane = run.pane(LEAD);
    run.control(Control::Close { pane }).unwrap();
}

fn exits(run: &mut Run, tail: &str) {
    run.signal(LEAD, Signal::Exited(Exit { code: Some(1), tail: tail.to_owned() })).unwrap();
}

#[track_caller]
fn assert_quietly_over(run: &Run) {
    let view = run.view();
    assert_eq!((view.state, view.is_unfinished()), (RunState::Done, false));
    assert!(view.panes.iter().all(|pane| pane.pid.is_none()));
    assert!(view.needs_you.iter().all(|notice| notice.state == RunState::Idle));
}

#[test]
fn closing_an_idle_lead_leaves_nothing_running_and_nothing_to_tell() {
    let mut run = open(json!({}));
    close_lead(&mut run);
    assert_quietly_over(&run);
    assert_eq!(run.announced().len(), 0);
}

#[test]
fn closing_it_after_a_task_closes_the_helpers_and_keeps_that_tasks_item() {
    let mut run = delegating(json!({}));
    run.finishes("worker-1");
    run.done("Done.");
    close_lead(&mut run);
    assert_quietly_over(&run);
    assert_eq!(run.view().needs_you.len(), 1);
}

#[test]
fn closing_it_in_a_task_closes_its_helpers_and_holds_and_resume_reopens_their_sessions() {
    let mut run = delegating(json!({}));
    run.has_session(Worker, "worker");
    run.edits("worker-1", "half.rs");
    close_lead(&mut run);
    run.held_on(HoldReason::PaneClosed);
    assert!(!run.is_live("worker-1") && run.view().is_unfinished());
    assert_eq!(run.view().work.stat.unwrap().files, 1);
    run.resume();
    for (role, session) in [(LEAD, "lead"), (Worker, "worker")] {
        assert_eq!(run.launches(role)[1].session, session.parse().ok());
    }
}

#[test]
fn a_lead_that_exits_by_itself_holds_even_when_idle_and_its_last_words_are_quoted() {
    let mut run = open(json!({}));
    exits(&mut run, "Unknown model");
    assert_has(&run.held_on(HoldReason::PaneClosed), "Unknown model");
    assert_has(&run.view().needs_you[0].body, "Unknown model");
    run.resume();
    assert_eq!((run.state(), run.launches(LEAD).len(), run.letters()), (RunState::Idle, 2, 0));
}

#[test]
fn a_missing_sign_in_holds_an_idle_lead_until_the_person_tries_again() {
    let mut run = asked(json!({}));
    run.signal(LEAD, Signal::Failed("Please sign in".into())).unwrap();
    assert_has(&run.held_on(HoldReason::AgentError), "Please sign in");
    run.prompt("Fix the login");
    assert_eq!((run.state(), run.view().needs_you.len()), (RunState::Idle, 0));
}

#[test]
fn a_lead_that_cannot_be_opened_at_all_stops_the_run_with_the_reason() {
    let (group, lead) = describe(json!({}), None);
    let mut run = Run(World::start_describe(group, lead));
    run.signal(LEAD, Signal::OpenFailed("No such program".into())).unwrap();
    assert_eq!(run.state(), RunState::Stopped);
    assert_has(&run.view().failure.unwrap(), "No such program");
}

#[test]
fn quitting_the_frontend_ends_an_idle_run_with_no_item_once_its_turn_is_over() {
    let mut run = asked(json!({}));
    run.send_and_settle(Event::Shown(false)).unwrap();
    run.wait(Span::minutes(5));
    assert!(run.is_open(LEAD));
    run.end_turn();
    run.wait(Span::seconds(5));
    assert_quietly_over(&run);
}

#[test]
fn quitting_the_frontend_lets_a_task_go_on() {
    let mut run = delegating(json!({}));
    run.send_and_settle(Event::Shown(false)).unwrap();
    run.wait(Span::minutes(30));
    run.finishes("worker-1");
    run.done("Done.");
    run.wait(Span::seconds(5));
    assert_quietly_over(&run);
    assert_eq!(run.view().needs_you.len(), 1);
}

#[test]
fn stop_tells_the_lead_closes_nothing_and_lets_it_open_no_helper_again() {
    let mut run = delegating(json!({}));
    run.control(Control::Stop).unwrap();
    assert_eq!(run.chip(), "quick · stopped");
    assert_has(&run.last_text(LEAD), "has stopped the run");
    assert!(run.is_open(LEAD) && run.is_live("worker-1") && run.was_interrupted(Worker));
    assert_has(
        &run.refused("spawn_agent", json!({ "role": "worker", "task": "More" })),
        "has ended",
    );
}

#[test]
fn after_a_restart_an_idle_run_is_simply_over() {
    let mut run = asked(json!({}));
    run.crash(Span::minutes(1));
    run.settle();
    assert_quietly_over(&run);
}

#[test]
fn after_a_restart_a_task_is_held_and_nothing_is_reopened_until_resume() {
    let mut run = delegating(json!({}));
    run.crash(Span::minutes(600));
    run.wait(Span::minutes(600));
    run.held_on(HoldReason::Restart);
    assert_eq!(run.launches(LEAD).len(), 1);
    run.resume();
    let launch = run.launches(LEAD).pop().unwrap();
    assert_eq!(launch.session, "lead".parse().ok());
    assert_has(&launch.instructions, "You are the lead");
    assert_has(run.last_told("worker-1"), "was interrupted");
}

#[test]
fn a_restart_loses_no_report_that_the_lead_has_yet_to_read() {
    let mut run = asked(json!({}));
    run.spawn("worker");
    run.finishes("worker-1");
    run.crash(Span::seconds(1));
    run.resume();
    assert_has(&run.last_text(LEAD), "It is mended.");
    assert_eq!(run.launches(Worker).len(), 1);
}

#[test]
fn a_lost_session_reopens_fresh_with_the_request_and_says_so() {
    let mut run = delegating(json!({}));
    close_lead(&mut run);
    let id = run.view().id;
    run.send(Event::Control(id, Control::Resume { agent: None })).unwrap();
    run.signal(LEAD, Signal::SessionLost).unwrap();
    assert_eq!(run.launches(LEAD).pop().unwrap().session, None);
    assert_has(&run.last_text(LEAD), "Fix the login");
    assert!(run.facts().any(|fact| fact.to_string().contains("could not be reopened")));
}

#[test]
fn a_reopened_lead_is_idle_in_its_conversation_with_its_helpers_and_their_work() {
    let mut run = delegating(json!({}));
    run.has_session(Worker, "worker");
    run.finishes("worker-1");
    run.done("Done.");
    close_lead(&mut run);
    let finished = run.view().finished_work().cloned();
    run.control(Control::Reopen { attendance: Attendance::Pane }).unwrap();
    let launch = run.launches(LEAD).pop().unwrap();
    assert_eq!((launch.session, launch.brief), ("lead".parse().ok(), None));
    assert!(finished.is_some() && run.view().finished_work() == finished.as_ref());
    assert_eq!(run.view().title, "Fix the login");

    run.prompt("One more thing");
    assert_eq!(run.view().title, "One more thing");
    run.send_input("worker-1", "One more thing");
    assert_eq!(run.launches(Worker).pop().unwrap().session, "worker".parse().ok());
    assert_eq!(run.view().workspaces.len(), 1);
}
