//! Snapshots and restores that are under way while other things happen.

use orrerix_engine::{
    Action, Control, Event, HandTo, HoldReason, Job, Message, RestoreTo, RunState, Span, ToolCall,
};
use serde_json::json;

use crate::support::*;

const RESUME: Control = Control::Resume { agent: None };

fn restore(to: RestoreTo) -> Control {
    Control::Restore { to, workspace: Some(0), force: false }
}

fn refusal(run: &mut Run, control: Control) -> String {
    run.control_only(control).unwrap_err().to_string()
}

/// It is paused after an edit, and the snapshot of that is under way.
fn saving() -> Run {
    let mut run = start(json!({}));
    run.files.edit("src/login.rs");
    run.control_only(Control::Pause).unwrap();
    assert!(run.view().work.saving && !run.view().is_at_rest());
    run
}

/// It is paused in its second round.
fn in_round_two() -> Run {
    let mut run = start(json!({}));
    run.work("Trimmed it.");
    run.reject_work("Tabs remain.");
    run.work("Tabs too.");
    run.pause();
    run
}

#[test]
fn nothing_else_is_done_to_a_workspace_while_it_is_saved() {
    let mut run = saving();
    assert_has(&refusal(&mut run, restore(RestoreTo::Round(0))), "still being saved");
    run.control_only(RESUME).unwrap();
    assert!(matches!(&run.open_orders()[..], [only] if matches!(only.job, Job::Snapshot { .. })));
    run.settle();
    assert_eq!((run.texts(Worker).len(), run.view().work.rounds.len()), (2, 1));
}

#[test]
fn a_snapshot_that_comes_in_while_a_request_holds_the_run_lets_it_come_to_rest() {
    let mut run = saving();
    run.control_only(RESUME).unwrap();
    run.asks_in(run.pane(Worker).unwrap());
    run.held_on(HoldReason::Approval);
    assert!(run.view().is_at_rest());
}

#[test]
fn a_snapshot_that_a_crash_has_cut_off_is_taken_again() {
    let mut run = saving();
    run.crash(Span::minutes(1));
    run.settle();
    assert_eq!(run.view().work.rounds, [run.files.tree()]);
}

#[test]
fn a_run_goes_on_only_once_its_restore_is_over_and_takes_one_at_a_time() {
    let mut run = in_round_two();
    let (rounds, briefs) = (run.view().work.rounds, run.texts(Reviewer).len());
    run.control_only(restore(RestoreTo::Round(1))).unwrap();
    assert_has(&refusal(&mut run, restore(RestoreTo::Round(0))), "a restore is under way");
    run.control_only(RESUME).unwrap();
    assert_eq!((run.open_orders().len(), run.texts(Reviewer).len()), (1, briefs));
    run.settle();
    assert_eq!(
        (run.files.tree(), run.view().work.replaced),
        (rounds[0].clone(), rounds.last().cloned())
    );
}

#[test]
fn a_restore_that_a_crash_has_cut_off_can_be_asked_for_again() {
    let mut run = in_round_two();
    run.control_only(restore(RestoreTo::Round(1))).unwrap();
    run.crash(Span::minutes(1));
    run.control(restore(RestoreTo::Round(2))).unwrap();
    assert_eq!(Some(run.files.tree()), run.view().work.rounds.pop());
}

#[test]
fn a_restore_takes_back_an_approval_that_is_not_yet_committed_but_not_findings() {
    let mut run = in_round_two();
    run.control(restore(RestoreTo::Round(1))).unwrap();
    assert_eq!(run.view().review.unwrap().outcome, RequestChanges);
    run.resume();
    assert_has(&run.log(), "restored");
    assert_eq!(run.state(), RunState::Reviewing);
}

#[test]
fn a_follow_up_forgets_a_restore_of_the_run_before() {
    let mut run = in_round_two();
    run.control(Control::Stop).unwrap();
    run.control(restore(RestoreTo::Round(1))).unwrap();
    run.control_only(restore(RestoreTo::Round(2))).unwrap();
    run.files.lose();
    run.control(Control::FollowUp { task: "And the logout".parse().unwrap() }).unwrap();
    assert_has(&run.last_text(Worker), "And the logout");
    assert_has(&run.log(), "has been rebuilt");
    assert_eq!(run.view().work.replaced, None);
}

#[test]
fn a_workspace_that_is_made_or_fails_while_the_run_is_stopping_is_not_forgotten() {
    let (group, steps) = specs(json!({}));
    let mut run = Run(orrerix_engine::testing::World::start(group.clone(), steps.clone()));
    run.control(Control::Stop).unwrap();
    assert_eq!(run.view().branch.as_deref(), Some("orrerix/fix-login"));

    let mut run = Run(orrerix_engine::testing::World::start(group, steps));
    let order = run.open_orders().remove(0);
    run.send(order.finished(Err("No room".to_owned()))).unwrap();
    assert_eq!(run.held_on(HoldReason::Setup), "Could not make the workspace: No room");
}

#[test]
fn a_report_that_came_during_a_hold_stands_when_the_turn_is_handed_to_the_reviewer() {
    let mut run = start(json!({}));
    run.pause();
    run.work("Trimmed it.");
    run.control(Control::Hand { to: HandTo::Reviewer }).unwrap();
    assert_has(&run.last_text(Reviewer), "Trimmed it.");
}

#[test]
fn only_the_newest_text_of_a_document_is_written_after_a_crash() {
    let mut run = start(json!({}));
    let pane = run.pane(Worker).unwrap();
    for text in ["First", "Second"] {
        let message: Message = serde_json::from_value(json!({ "text": text })).unwrap();
        run.send(Event::Call(pane, ToolCall::Message(message))).unwrap();
    }
    run.control_only(RESUME).unwrap();
    run.crash(Span::minutes(1));
    let again = &run.history().last().unwrap().outcome.actions;
    let written = again.iter().filter_map(|action| match action {
        Action::Write(_, document) => Some(document.text.contains("Second")),
        _ => None,
    });
    assert_eq!(written.collect::<Vec<_>>(), [true]);
}
