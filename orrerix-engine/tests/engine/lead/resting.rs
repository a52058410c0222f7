//! When a lead's run counts as moving, and what it says of the work that is left.

use orrerix_engine::{HoldReason, RunState, StopReason};

use super::*;

#[test]
fn a_helpers_request_holds_the_run_only_once_nothing_else_moves() {
    let mut run = asked(json!({ "check": ["make test"] }));
    ["worker", "worker"].iter().for_each(|role| drop(run.spawn(role)));
    run.asks_in(run.pane_of("worker-1"));
    run.end_turn();
    run.finishes("worker-2");
    assert_eq!(run.state(), RunState::Running, "a check runs");
    run.end_command(0, "");
    assert_eq!(run.state(), RunState::Running, "the lead reads the report");
    run.end_turn();
    run.held_on(HoldReason::Approval);
}

#[test]
fn the_remaining_work_says_why_it_is_left() {
    type Cause = fn(&mut Run);
    let cases: [(Cause, StopReason); 4] = [
        (Run::pause, StopReason::Stopped),
        (|run| drop(run.control(Control::Stop)), StopReason::Stopped),
        (|run| drop(run.report(LEAD, Blocked, "Which one?")), StopReason::NeedsInput),
        (|run| drop(run.signal(LEAD, Signal::Failed("No key".into()))), StopReason::Held),
    ];
    for (stop, reason) in cases {
        let mut run = asked(json!({}));
        run.write_tasks(&["pending"]);
        run.spawn("worker");
        stop(&mut run);
        assert_eq!(run.view().remaining_work.unwrap().stop_reason, reason);
    }
}

#[test]
fn a_lead_is_busy_while_its_plan_is_saved_and_clear_forgets_the_plan_that_exit_keeps() {
    let mut run = open(json!({ "approval_mode": "plan" }));
    run.tool("propose_plan", json!({ "plan": "Trim it." }));
    run.end_turn();
    assert!(!run.lead().busy);
    run.control_only(Control::Approve { request: None, fresh: false }).unwrap();
    assert!(run.lead().busy);
    run.settle();
    run.plan_mode(PlanMode::Exit);
    assert!(run.lead().plan.is_some());
    run.plan_mode(PlanMode::Clear);
    assert_eq!(run.lead().plan, None);
}

#[test]
fn a_helper_that_is_silent_for_an_hour_is_interrupted_and_one_that_forgets_to_report_is_not() {
    let mut run = delegating(json!({}));
    run.wait(Span::minutes(60));
    assert!(run.was_interrupted(Worker));

    let mut run = delegating(json!({}));
    (0..2).for_each(|_| run.signals("worker-1", Signal::TurnEnded));
    assert_eq!(
        (run.status("worker-1"), run.was_interrupted(Worker)),
        (HelperStatus::Failed, false)
    );
}

#[test]
fn the_words_of_a_helper_are_not_taken_for_the_leads() {
    let mut run = delegating(json!({}));
    run.signals("worker-1", Signal::Said("Shall I?".to_owned()));
    assert!(!run.facts().any(|fact| matches!(fact, Fact::Said { .. })));
}

#[test]
fn a_step_that_fails_blocks_its_item() {
    let mut run = asked(json!({}));
    run.write_tasks(&["pending"]);
    run.tool(
        "run_workflow",
        json!({ "steps": [{ "id": "a", "task": "Look", "work_item_id": "t1" }] }),
    );
    run.reports("workflow-1/a", Blocked, "No access.");
    assert_eq!(run.item_statuses(), ["blocked"]);
}
