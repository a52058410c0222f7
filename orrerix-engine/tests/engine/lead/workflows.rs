//! The workflows that a lead runs.

use orrerix_engine::{HoldReason, RunState, StepStatus, Usage, Workflow};

use super::*;

fn offer(run: &mut Run, file: Value) {
    let library: Vec<Workflow> = vec![serde_json::from_value(file).unwrap()];
    run.control(Control::Offer { library }).unwrap();
}

fn two_steps() -> Value {
    json!([{ "id": "a", "task": "Look" }, { "id": "b", "task": "Sum up", "input_from": ["a"] }])
}

#[test]
fn a_lead_waits_for_its_workflow_and_is_given_its_status_and_answers() {
    let mut run = asked(json!({}));
    offer(
        &mut run,
        json!({ "name": "look", "steps": [{ "id": "a", "task": "See {{args.what}}" }] }),
    );
    assert_has(&run.refused("run_workflow", json!({ "name": "lok" })), "you can start: look");
    assert_has(&run.refused("run_workflow", json!({ "name": "look" })), "what");
    run.tool("run_workflow", json!({ "name": "look", "args": { "what": "the login" } }));
    run.end_turn();
    assert_has(
        run.last_told("workflow-1/a"),
        "See the login\n\n## Where\n\nThe project is in /repo.",
    );
    assert_eq!((run.state(), run.letters()), (RunState::Running, 0));
    run.reports("workflow-1/a", Done, "It is fine.");
    assert_has(&run.last_text(LEAD), "`workflow-1` (look) has completed");
    assert_has(&run.last_text(LEAD), "It is fine.");
}

#[test]
fn a_failed_workflow_is_the_leads_to_deal_with() {
    let mut run = asked(json!({}));
    run.tool("run_workflow", json!({ "steps": two_steps() }));
    run.end_turn();
    run.reports("workflow-1/a", Blocked, "No access.");
    assert_has(
        &run.last_text(LEAD),
        "has failed.\n\n## The step `workflow-1/a` failed\n\nit is blocked: No access.",
    );
    assert_eq!((run.state(), run.status("workflow-1")), (RunState::Running, HelperStatus::Failed));
}

#[test]
fn a_workflow_that_edits_never_does_so_in_the_checkout_and_its_work_is_checked() {
    let mut run = asked(json!({ "check": ["make test"] }));
    let inline = json!({ "steps": [{ "id": "a", "run": "make" }] });
    assert_has(&run.refused("run_workflow", inline), "only a saved workflow may use `run`");
    run.tool("run_workflow", json!({ "steps": [{ "id": "fix", "agent": "edit", "task": "Fix" }] }));
    run.end_turn();
    assert_has(run.last_told("workflow-1/fix"), "/repo-worktrees/inline");
    run.finishes("workflow-1/fix");
    run.end_command(1, "login FAILED");
    assert_has(&run.last_text(LEAD), "login FAILED");
    assert_eq!(run.view().finished_work(), None);
}

#[test]
fn a_workflow_runs_in_the_newest_workers_worktree_and_waits_for_places() {
    let mut run = delegating(json!({ "max_agents": 1 }));
    run.tool("run_workflow", json!({ "steps": two_steps() }));
    assert_eq!(run.view().steps[0].status, StepStatus::Pending);
    run.finishes("worker-1");
    assert_has(run.last_told("workflow-1/a"), "/repo-worktrees/mend-login");
}

#[test]
fn a_steps_gate_holds_a_run_in_which_nothing_else_moves() {
    let mut run = asked(json!({}));
    run.tool("run_workflow", json!({ "steps": [{ "id": "a", "task": "Look", "gate": "Go on?" }] }));
    assert_eq!(run.state(), RunState::Running);
    run.end_turn();
    run.held_on(HoldReason::Gate);
    run.control(Control::Approve { request: None, fresh: false }).unwrap();
    assert!(run.is_live("workflow-1/a"));
}

#[test]
fn a_workflows_budget_counts_only_its_own_time_and_tokens() {
    let mut run = delegating(json!({}));
    let used = |input| Signal::Used(Usage { input, ..Usage::default() });
    run.signals("worker-1", used(5_000));
    run.wait(Span::minutes(10));
    let budget = json!({ "max_tokens": 1_000, "timeout_secs": 60 });
    offer(&mut run, json!({ "name": "look", "budget": budget, "steps": two_steps() }));
    run.tool("run_workflow", json!({ "name": "look" }));
    run.wait(Span::seconds(59));
    run.signals("workflow-1/a", used(999));
    assert_eq!(run.status("workflow-1"), HelperStatus::Working);
    run.signals("workflow-1/a", used(1));
    assert_has(&run.last_text(LEAD), "the budget of 1000 tokens is spent");
}

#[test]
fn the_lead_can_message_read_and_stop_a_step_and_cancel_the_workflow() {
    let mut run = asked(json!({}));
    run.tool(
        "run_workflow",
        json!({ "steps": [{ "id": "a", "task": "Look" }, { "id": "b", "task": "Look" }] }),
    );
    run.send_input("workflow-1/a", "Skip the tests");
    assert_has(run.last_told("workflow-1/a"), "Skip the tests");
    assert_has(
        &run.refused("get_output", json!({ "id": "workflow-1/c" })),
        "no step `workflow-1/c`",
    );
    run.tool("close_agent", json!({ "id": "workflow-1/a" }));
    assert_has(
        &run.tool("get_output", json!({ "id": "workflow-1/a" })).result,
        "is failed.\n\nit was closed",
    );
    run.tool("close_agent", json!({ "id": "workflow-1" }));
    assert!(!run.is_live("workflow-1/b") && run.status("workflow-1") == HelperStatus::Closed);
}

#[test]
fn resuming_repeats_no_finished_step_and_names_a_command_that_was_cut_short() {
    let mut run = asked(json!({}));
    let steps = json!([{ "id": "a", "task": "Look" }, { "id": "b", "agent": "tester", "task": "Test", "needs": ["a"] }]);
    run.tool("run_workflow", json!({ "steps": steps }));
    run.reports("workflow-1/a", Done, "Seen.");
    assert_eq!(run.denial(run.pane_of("workflow-1/b"), "make test"), None);
    run.crash(Span::minutes(1));
    assert_has(&run.held_on(HoldReason::Interrupted), "`make test`");
    run.resume();
    assert_eq!((run.told("workflow-1/a").len(), run.told("workflow-1/b").len()), (1, 2));
}

#[test]
fn what_a_failed_workflow_has_changed_is_kept_and_is_not_finished_work() {
    let mut run = asked(json!({}));
    run.tool("run_workflow", json!({ "steps": [{ "id": "fix", "agent": "edit", "task": "Fix" }] }));
    run.edits("workflow-1/fix", "half.rs");
    run.reports("workflow-1/fix", Blocked, "No key");
    assert_eq!((run.view().work.stat.unwrap().files, run.view().finished_work()), (1, None));
}

#[test]
fn a_reopened_lead_can_have_the_work_of_an_earlier_workflow_reviewed() {
    let mut run = asked(json!({}));
    run.tool("run_workflow", json!({ "steps": [{ "id": "fix", "agent": "edit", "task": "Fix" }] }));
    run.finishes("workflow-1/fix");
    run.control(Control::Stop).unwrap();
    run.control(Control::FollowUp { task: "Review it".parse().unwrap() }).unwrap();
    run.spawn("reviewer");
    assert_has(run.last_told("reviewer-1"), "/repo-worktrees/inline");
}
