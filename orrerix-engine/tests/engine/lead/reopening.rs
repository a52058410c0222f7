//! What a lead that is opened again has of its last run, and what its desks do while it rests.

use orrerix_engine::{Attendance, HoldReason, RunState};

use super::*;

const RESUME: Control = Control::Resume { agent: None };

fn stop_and(run: &mut Run, control: Control) {
    run.control(Control::Stop).unwrap();
    run.control(control).unwrap();
}

fn reopen() -> Control {
    Control::Reopen { attendance: Attendance::Pane }
}

#[test]
fn helpers_that_were_at_work_come_back_closed_and_workflows_not_at_all() {
    let mut run = delegating(json!({ "check": ["make test"] }));
    run.tool("run_workflow", json!({ "steps": [{ "id": "a", "task": "Look" }] }));
    run.finishes("worker-1");
    stop_and(&mut run, reopen());
    let helpers: Vec<_> =
        run.view().helpers.into_iter().map(|it| (it.id, it.status, it.pane)).collect();
    assert_eq!(helpers, [("worker-1".to_owned(), HelperStatus::Closed, None)]);

    // The check that the stop has cut off is not taken up, and the next runs in this run's pane.
    run.send_input("worker-1", "Go on");
    assert_eq!(run.state(), RunState::Running);
    assert_has(run.last_told("worker-1"), "Go on");
    run.finishes("worker-1");
    assert_eq!(run.view().panes.len(), 3);
    assert!(run.end_command(0, ""));
    assert!(run.view().finished_work().is_some());
}

#[test]
fn a_follow_up_is_one_headless_task_and_no_proposal_of_the_run_before_waits_in_it() {
    let mut run = asked(json!({}));
    run.plan_mode(PlanMode::Enter);
    run.tool("propose_plan", json!({ "plan": "Trim it." }));
    stop_and(&mut run, Control::FollowUp { task: "And the logout".parse().unwrap() });
    let lead = run.lead();
    assert_eq!((lead.attendance, lead.on_task, lead.proposal), (Attendance::Headless, true, None));
    assert_has(&run.last_text(LEAD), "And the logout");
}

#[test]
fn a_session_is_reopened_only_once_the_program_that_had_it_is_gone() {
    let mut run = delegating(json!({}));
    run.control(Control::Stop).unwrap();
    run.control_only(reopen()).unwrap();
    assert_eq!(run.launches(LEAD).len(), 1);
    run.settle();
    assert_eq!(run.launches(LEAD).len(), 2);
}

#[test]
fn a_lead_that_cannot_be_opened_again_holds_its_run() {
    let mut run = asked(json!({}));
    run.crash(Span::seconds(1));
    run.settle();
    run.control_only(reopen()).unwrap();
    run.signal(LEAD, Signal::OpenFailed("It is not installed".to_owned())).unwrap();
    run.held_on(HoldReason::CannotOpen);
}

#[test]
fn a_hold_saves_each_desk_and_saves_it_again_once_its_writer_is_gone() {
    let mut run = delegating(json!({}));
    run.spawn("worker");
    run.pause();
    run.edits("worker-1", "late.rs");
    let pane = run.pane_of("worker-1");
    run.control_only(Control::Close { pane: Some(pane) }).unwrap();
    let saving =
        |run: &Run| run.view().workspaces.iter().map(|it| it.work.saving).collect::<Vec<_>>();
    assert_eq!((saving(&run), run.open_orders()), (vec![true, false], Vec::new()));
    run.settle();
    assert_eq!(saving(&run), [false, false]);
    assert_eq!(run.view().workspaces[0].work.rounds, [run.files_in(1).tree()]);
}

#[test]
fn work_that_was_being_checked_is_saved_and_checked_anew_after_a_hold() {
    let mut run = delegating(json!({ "check": ["make lint", "make test"] }));
    run.finishes("worker-1");
    run.end_command(0, "");
    run.pause();
    run.edits("worker-1", "by-hand.rs");
    run.control(RESUME).unwrap();
    assert_eq!(run.view().work.rounds, [run.files_in(1).tree()]);
    assert_eq!(run.log().matches("running: make lint").count(), 2);
}

#[test]
fn closing_the_last_helper_of_a_desk_ends_its_check() {
    let mut run = delegating(json!({ "check": ["make test"] }));
    run.finishes("worker-1");
    run.tool("close_agent", json!({ "id": "worker-1" }));
    assert!(!run.end_command(0, ""));
}

#[test]
fn the_round_counts_on_across_a_pause_and_starts_again_after_the_limit() {
    let mut run = delegating(json!({ "rounds": 2 }));
    run.finishes("worker-1");
    run.spawn("reviewer");
    let send_back = |run: &mut Run| {
        run.send_input("worker-1", "Mend it");
        run.finishes("worker-1");
        run.send_input("reviewer-1", "Look again");
        run.reports("reviewer-1", RequestChanges, "Trim it.");
    };
    run.reports("reviewer-1", RequestChanges, "Trim it.");
    assert_eq!(run.view().round, 1);
    send_back(&mut run);
    run.pause();
    run.resume();
    assert_eq!(run.view().round, 2);
    send_back(&mut run);
    run.held_on(HoldReason::ReviewLimit);
    run.resume();
    assert_eq!(run.view().round, 1);
}
