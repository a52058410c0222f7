//! Signals that come late, twice or from a command, and what a moved clock does to timers.

use orrerix_engine::testing::{Move, World};
use orrerix_engine::{
    Action, Control, DeliveryId, Event, HandTo, HoldReason, PaneRole, Refusal, RunState, Signal,
    Span, Verdict,
};
use serde_json::json;

use crate::support::*;

fn last_delivery(run: &Run) -> DeliveryId {
    let sent = run.actions().rev().find_map(|action| match action {
        Action::Deliver(_, delivery) => Some(delivery.id),
        Action::Open(launch) => Some(launch.brief()?.id),
        _ => None,
    });
    sent.unwrap()
}

/// Sends a signal from the worker, and settles nothing.
fn worker_gives(run: &mut Run, signal: Signal) {
    let pane = run.pane(Worker).unwrap();
    run.send(Event::Signal(pane, signal)).unwrap();
}

fn unconfirmed(delivery: DeliveryId) -> Signal {
    Signal::Unconfirmed { delivery, screen: "A menu".to_owned() }
}

/// The worker has been sent the findings, and has not been seen to take them.
fn briefed_again() -> Run {
    let mut run = start(json!({}));
    run.work("Trimmed it.");
    run.reject_work("Tabs remain.");
    run.pause();
    run.control_only(Control::Resume { agent: None }).unwrap();
    run.finish_job();
    run
}

fn jump(run: &mut Run, minutes: u64, forwards: bool) {
    run.play(Move::Jump { by: Span::minutes(minutes), forwards });
}

#[test]
fn a_text_that_was_not_taken_holds_the_run_and_is_taken_back() {
    let mut run = briefed_again();
    let delivery = last_delivery(&run);
    worker_gives(&mut run, unconfirmed(delivery));
    assert_has(&run.held_on(HoldReason::AgentError), "A menu");
    assert!(run.actions().any(|action| *action == Action::Withdraw(run.pane(Worker).unwrap())));
}

#[test]
fn a_doubt_about_a_text_that_was_confirmed_or_replaced_holds_nothing() {
    let mut run = start(json!({}));
    let first = last_delivery(&run);
    worker_gives(&mut run, unconfirmed(first));
    assert_eq!(run.state(), RunState::Working);

    let mut run = briefed_again();
    worker_gives(&mut run, unconfirmed(first));
    assert_eq!(run.state(), RunState::Fixing);
}

#[test]
fn a_check_that_cannot_be_started_has_failed() {
    for (signal, how) in [
        (Signal::OpenFailed("No shell".to_owned()), "could not be started"),
        (Signal::SessionLost, "was killed"),
    ] {
        let mut run = start(json!({ "check": ["make test"] }));
        run.work("Trimmed it.");
        let check = run.view().panes.iter().find(|it| it.role == PaneRole::Check).unwrap().id;
        run.send_and_settle(Event::Signal(check, signal)).unwrap();
        assert_has(&run.last_text(Worker), how);
    }
}

#[test]
fn what_a_program_says_on_its_way_out_is_not_heard() {
    let mut run = start(json!({}));
    run.control_only(Control::Close { pane: None }).unwrap();
    worker_gives(&mut run, Signal::Session("late".parse().unwrap()));
    run.settle();
    run.resume();
    assert_eq!(run.launches(Worker).pop().unwrap().session, None);
}

#[test]
fn a_dialog_is_the_persons_unless_it_came_before_the_brief_or_the_cli_is_replaced() {
    let mut run = start(json!({}));
    run.signal(Worker, Signal::Dialog("Update?".to_owned())).unwrap();
    let refusal = run.control(Control::Resume { agent: None }).unwrap_err();
    assert!(matches!(refusal, Refusal::NeedsPerson(_)));
    run.control(Control::Resume { agent: "other".parse().ok() }).unwrap();
    assert_eq!((run.launches(Worker).len(), run.state()), (2, RunState::Working));

    let (group, steps) = specs(json!({}));
    let mut run = Run(World::start(group, steps));
    run.finish_job();
    worker_gives(&mut run, Signal::Dialog("Trust this folder?".to_owned()));
    run.resume();
    assert_eq!((run.launches(Worker).len(), run.state()), (2, RunState::Working));
}

#[test]
fn a_call_that_waits_is_denied_when_its_agent_is_interrupted_or_ends_its_turn() {
    let ends: [fn(&mut Run); 2] = [Run::pause, |run| worker_gives(run, Signal::TurnEnded)];
    for end in ends {
        let mut run = start(json!({}));
        run.asks_in(run.pane(Worker).unwrap());
        end(&mut run);
        assert!(run.actions().any(|action| matches!(action, Action::Rule(.., Verdict::Deny(_)))));
        assert_eq!(run.view().requests.len(), 1);
    }
}

#[test]
fn a_clis_patience_does_not_run_while_the_machine_sleeps() {
    let mut run = start(json!({}));
    let ruled = |run: &Run| run.actions().any(|action| matches!(action, Action::Rule(..)));
    run.asks_in(run.pane(Worker).unwrap());
    jump(&mut run, 600, true);
    run.wait(Span::minutes(4));
    assert!(!ruled(&run));
    run.wait(Span::minutes(1));
    assert!(ruled(&run));
}

#[test]
fn a_guessed_reset_counts_sleep_and_does_not_move_away_with_a_clock_that_is_set_back() {
    for (forwards, left) in [(true, 5), (false, 15)] {
        let mut run = start(json!({ "on_limit": "wait" }));
        run.signal(Worker, Signal::UsageLimit { words: String::new(), resets_at: None }).unwrap();
        jump(&mut run, 10, forwards);
        assert_eq!(run.view().hold.unwrap().lifts_at, Some(run.now() + Span::minutes(left)));
    }
}

#[test]
fn a_time_bound_that_was_due_before_the_machine_slept_has_been_reached() {
    let run = start(json!({ "time_bound": "10m" }));
    let (mut group, slept) = (run.group().clone(), run.now() + Span::minutes(11));
    let woke = slept + Span::minutes(600);
    let _ = group.handle(woke, Event::ClockJumped(slept));
    let view = group.view(run.view().id, woke).unwrap();
    assert_eq!((view.hold.unwrap().reason, view.worked_secs), (HoldReason::TimeBound, 600));
}

#[test]
fn handing_the_turn_on_after_a_restart_lets_the_run_go_on() {
    let mut run = start(json!({}));
    run.files.edit("src/login.rs");
    run.asks_in(run.pane(Worker).unwrap());
    run.crash(Span::minutes(1));
    run.settle();
    run.held_on(HoldReason::Approval);
    run.control(Control::Hand { to: HandTo::Reviewer }).unwrap();
    run.reject_work("Tabs remain.");
    assert_eq!((run.state(), run.open_orders()), (RunState::Fixing, Vec::new()));
}
