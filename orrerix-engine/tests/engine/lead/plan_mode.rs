//! Plan mode, and the proposal that ends it.

use orrerix_engine::{Action, ApprovalMode, Attendance, HoldReason, Job, RunState};

use super::*;

const PLAN: &str = "# Validate requests\n\nCheck the name.";

/// A lead whose plan waits for its person.
fn proposed(options: Value) -> Run {
    let mut run = asked(options);
    run.plan_mode(PlanMode::Enter);
    run.tool("propose_plan", json!({ "plan": PLAN }));
    run.end_turn();
    run
}

fn approve(run: &mut Run, fresh: bool) {
    run.control(Control::Approve { request: None, fresh }).unwrap();
}

/// Plan mode has been turned on, and has refused `worker-1` a command.
fn parked(options: Value) -> Run {
    let mut run = delegating(options);
    run.plan_mode(PlanMode::Enter);
    assert_has(&run.denial(run.pane_of("worker-1"), "make").unwrap(), "Plan mode is on");
    run
}

#[test]
fn a_run_starts_in_normal_mode_unless_its_approval_mode_is_plan() {
    assert!(!open(json!({})).view().planning);
    let run = open(json!({ "approval_mode": "plan" }));
    assert_eq!((run.view().planning, run.view().approval_mode), (true, ApprovalMode::AutoReview));
    assert_has(&run.launches(LEAD)[0].instructions, "Plan mode is on");
    assert_eq!(run.letters(), 0);
}

#[test]
fn plan_mode_stays_on_across_turns_and_entering_it_starts_none() {
    let mut run = open(json!({}));
    run.plan_mode(PlanMode::Enter);
    assert_eq!(run.letters(), 0);
    run.prompt("Plan the login");
    assert_has(&run.last_text(LEAD), "turned Plan mode on");
    run.end_turn();
    run.prompt("And the logout");
    assert!(run.view().planning);
}

#[test]
fn edits_commands_and_subagents_are_refused_outright_for_everyone_in_every_approval_mode() {
    for mode in ApprovalMode::ALL {
        let mut run = delegating(json!({ "approval_mode": mode }));
        run.tool(
            "run_workflow",
            json!({ "steps": [{ "id": "fix", "agent": "edit", "task": "Fix" }] }),
        );
        run.plan_mode(PlanMode::Enter);
        for pane in
            [run.pane(LEAD).unwrap(), run.pane_of("worker-1"), run.pane_of("workflow-1/fix")]
        {
            for (tool, intent) in [
                ("Edit", Intent::Edit(vec!["/repo-worktrees/mend-login/a.rs".into()])),
                ("Bash", Intent::Command("cargo test".into())),
                ("Task", Intent::Delegate),
                ("mcp__db__run_query", Intent::Foreign),
            ] {
                let Reply::Verdict(Verdict::Deny(why)) = run.attempts(pane, tool, intent) else {
                    panic!("{tool}")
                };
                assert_has(&why, "Plan mode is on");
            }
        }
        assert_eq!(run.view().requests, []);
    }
}

#[test]
fn checklist_changes_new_helpers_and_workflows_are_refused() {
    let mut run = asked(json!({ "approval_mode": "plan" }));
    let helper = json!({ "role": "planner", "task": "Look" });
    for (tool, arguments) in [
        ("write_tasks", json!({ "tasks": [] })),
        ("spawn_agent", helper.clone()),
        ("fanout", json!({ "agents": [helper] })),
        ("run_workflow", json!({ "steps": [{ "id": "a", "task": "Look" }] })),
    ] {
        assert_has(&run.refused(tool, arguments), "`propose_plan`");
    }
    run.tool("read_tasks", json!({}));
}

#[test]
fn reading_searching_and_the_clis_own_memory_still_pass() {
    let mut run = parked(json!({}));
    for pane in [run.pane(LEAD).unwrap(), run.pane_of("worker-1")] {
        assert_eq!(run.denial(pane, "grep -rn login src | head"), None);
        for (tool, intent) in [
            ("Read", Intent::Read(vec!["/repo/src/login.rs".into()])),
            ("save_memory", Intent::Harmless),
            ("mcp__github__get_issue", Intent::Foreign),
        ] {
            assert_eq!(run.attempts(pane, tool, intent), Reply::Verdict(Verdict::Allow), "{tool}");
        }
    }
}

#[test]
fn each_call_is_checked_as_it_starts_and_one_that_is_running_finishes() {
    let mut run = delegating(json!({}));
    let worker = run.pane_of("worker-1");
    assert_eq!(run.denial(worker, "make"), None);
    run.plan_mode(PlanMode::Enter);
    assert!(!run.was_interrupted(Worker) && run.denial(worker, "make").is_some());
    run.plan_mode(PlanMode::Exit);
    assert_eq!(run.denial(worker, "make"), None);
}

#[test]
fn a_helper_that_it_stops_is_not_nagged_and_is_briefed_again_when_it_ends() {
    let mut run = parked(json!({}));
    run.signals("worker-1", Signal::TurnEnded);
    run.wait(Span::minutes(600));
    run.held_on(HoldReason::PlanMode);
    assert_eq!((run.told("worker-1").len(), run.letters(), run.view().worked_secs), (1, 0, 0));
    run.plan_mode(PlanMode::Exit);
    assert_has(run.last_told("worker-1"), "Mend the login");
    assert_eq!((run.told("worker-1").len(), run.state()), (2, RunState::Running));
}

#[test]
fn a_helper_that_it_blocks_has_not_failed() {
    let mut run = parked(json!({}));
    run.reports("worker-1", Blocked, "I may not build.");
    assert_eq!((run.status("worker-1"), run.letters()), (HelperStatus::Working, 0));
    run.plan_mode(PlanMode::Exit);
    assert_eq!(run.told("worker-1").len(), 2);
}

#[test]
fn no_further_step_of_a_workflow_starts_until_it_ends() {
    let mut run = asked(json!({}));
    let steps =
        json!([{ "id": "a", "task": "Look" }, { "id": "b", "task": "Sum up", "needs": ["a"] }]);
    run.tool("run_workflow", json!({ "steps": steps }));
    run.end_turn();
    run.plan_mode(PlanMode::Enter);
    run.reports("workflow-1/a", Done, "Seen.");
    run.held_on(HoldReason::PlanMode);
    assert_eq!(run.view().steps[1].attempts, 0);
    run.plan_mode(PlanMode::Exit);
    assert!(run.is_live("workflow-1/b"));
}

#[test]
fn a_steps_run_is_held_by_it_and_its_worker_is_briefed_again_afterwards() {
    let mut run = start(json!({}));
    run.plan_mode(PlanMode::Enter);
    run.held_on(HoldReason::PlanMode);
    assert!(run.denial(run.pane(Worker).unwrap(), "make").is_some());
    run.signal(Worker, Signal::TurnEnded).unwrap();
    assert_eq!(run.texts(Worker).len(), 1);
    run.plan_mode(PlanMode::Exit);
    assert_has(&run.last_text(Worker), "was interrupted");
}

#[test]
fn a_mode_change_while_planning_applies_afterwards() {
    let mut run = parked(json!({ "approval_mode": "default" }));
    let worker = run.pane_of("worker-1");
    run.control(Control::Mode { mode: ApprovalMode::Yolo }).unwrap();
    assert!(run.view().planning && run.denial(worker, "make").is_some());
    run.plan_mode(PlanMode::Exit);
    assert_eq!(run.denial(worker, "sudo make"), None);
}

#[test]
fn a_pending_approval_waits_until_plan_mode_is_left() {
    let mut run = delegating(json!({}));
    run.attempts(
        run.pane_of("worker-1"),
        "Read",
        Intent::Read(vec!["/home/me/.ssh/id_rsa".into()]),
    );
    run.plan_mode(PlanMode::Enter);
    let refusal = run.control(Control::Approve { request: None, fresh: false }).unwrap_err();
    assert_has(&refusal.to_string(), "while Plan mode is on");
    run.plan_mode(PlanMode::Exit);
    approve(&mut run, false);
    assert!(matches!(
        run.actions().rfind(|it| matches!(it, Action::Rule(..))),
        Some(Action::Rule(.., Verdict::Allow))
    ));
}

#[test]
fn a_proposal_waits_for_a_person_however_long_and_also_when_nobody_shows_it() {
    let mut run = proposed(json!({}));
    run.send_and_settle(Event::Shown(false)).unwrap();
    run.wait(Span::minutes(6_000));
    assert_has(&run.held_on(HoldReason::Gate), "Check the name.");
    assert_eq!(run.lead().proposal, Some(run.view().requests[0].id));
    assert_eq!(**run.documents()["plan.md"], *PLAN);
}

#[test]
fn outside_plan_mode_there_is_nothing_to_propose() {
    assert_has(
        &asked(json!({})).refused("propose_plan", json!({ "plan": PLAN })),
        "Plan mode is off",
    );
}

#[test]
fn keeping_on_planning_changes_nothing_and_a_reason_goes_to_the_lead() {
    let mut run = proposed(json!({}));
    let letters = run.letters();
    run.control(Control::Reject { request: None, why: None }).unwrap();
    assert_eq!((run.view().planning, run.state(), run.letters()), (true, RunState::Idle, letters));
    run.tool("propose_plan", json!({ "plan": PLAN }));
    run.control(Control::Reject { request: None, why: "Too much.".parse().ok() }).unwrap();
    assert_has(&run.last_text(LEAD), "Too much.");
}

#[test]
fn the_refusal_of_one_plan_is_not_told_in_the_turn_that_proposes_the_next() {
    let mut run = proposed(json!({}));
    let letters = run.letters();
    run.control(Control::Reject { request: None, why: None }).unwrap();
    run.prompt("Make it shorter");
    run.tool("propose_plan", json!({ "plan": "Shorter" }));
    assert_eq!((run.letters(), run.view().requests.len()), (letters, 1));
}

#[test]
fn describing_a_change_or_a_later_proposal_replaces_the_one_that_waits() {
    let mut run = proposed(json!({}));
    run.prompt("Leave the handler alone");
    assert_eq!((run.view().requests.len(), run.view().planning), (0, true));
    for plan in ["Second", "Third"] {
        run.tool("propose_plan", json!({ "plan": plan }));
    }
    let [request] = &run.view().requests[..] else { panic!() };
    assert_has(&request.text, "Third");
}

#[test]
fn approval_saves_the_plan_clears_the_checklist_and_starts_the_work_in_the_same_conversation() {
    let mut run = asked(json!({ "approval_mode": "default" }));
    run.write_tasks(&["pending"]);
    run.plan_mode(PlanMode::Enter);
    run.tool("propose_plan", json!({ "plan": PLAN }));
    run.end_turn();
    approve(&mut run, false);
    let saved = |action: &Action| matches!(action, Action::Work(it) if matches!(&it.job, Job::SavePlan { text, .. } if text == PLAN));
    assert!(run.actions().any(saved));
    assert_eq!(
        run.lead().plan.unwrap().to_string(),
        "/repo/.orrerix/plans/validate-requests-0abc1234-1.md"
    );
    assert!(run.last_text(LEAD).starts_with("Implement the plan."));
    let view = run.view();
    assert_eq!((view.planning, view.checklist, run.launches(LEAD).len()), (false, None, 1));

    run.spawn("worker");
    let asks = run.attempts(run.pane_of("worker-1"), "Bash", Intent::Command("make".into()));
    assert!(matches!(asks, Reply::Pending(..)), "the earlier approval mode applies again");
}

#[test]
fn approval_into_a_fresh_conversation_sends_the_plan_and_never_brings_the_old_one_back() {
    let mut run = proposed(json!({}));
    approve(&mut run, true);
    assert_eq!(run.launches(LEAD)[1].session, None);
    assert_has(&run.last_text(LEAD), PLAN);
    assert_lacks(&run.last_text(LEAD), "Fix the login");
    run.has_session(LEAD, "fresh");
    run.control(Control::Close { pane: None }).unwrap();
    run.control(Control::Reopen { attendance: Attendance::Pane }).unwrap();
    assert_eq!(run.launches(LEAD)[2].session, "fresh".parse().ok());
    assert!(run.lead().plan.is_some());
}

#[test]
fn exit_approves_nothing_and_clear_also_forgets_the_approved_plan() {
    let mut run = proposed(json!({}));
    approve(&mut run, false);
    run.plan_mode(PlanMode::Enter);
    run.tool("propose_plan", json!({ "plan": "Another" }));
    let first = run.lead().plan;
    run.plan_mode(PlanMode::Exit);
    assert_eq!(
        (run.view().planning, run.view().requests.len(), run.lead().plan),
        (false, 0, first)
    );
    run.plan_mode(PlanMode::Enter);
    run.plan_mode(PlanMode::Clear);
    assert_eq!((run.view().planning, run.lead().plan), (false, None));
}

#[test]
fn plan_mode_survives_a_resume_and_a_proposal_survives_a_restart() {
    let mut run = asked(json!({ "approval_mode": "plan" }));
    run.control(Control::Close { pane: None }).unwrap();
    run.control(Control::Reopen { attendance: Attendance::Pane }).unwrap();
    assert!(run.view().planning);
    run.tool("propose_plan", json!({ "plan": PLAN }));
    run.crash(Span::minutes(5));
    run.held_on(HoldReason::Gate);
    assert_eq!(run.launches(LEAD).len(), 2);
    approve(&mut run, false);
    assert_has(&run.last_text(LEAD), "Implement the plan.");
}

#[test]
fn a_headless_lead_that_stops_without_a_proposal_is_reminded_of_it() {
    let mut run = open_with(describe(json!({ "approval_mode": "plan" }), Some("Plan it")));
    run.end_turn();
    assert_has(&run.last_text(LEAD), "`propose_plan`");
    run.end_turn();
    run.held_on(HoldReason::NoReport);
}

#[test]
fn an_objection_reaches_the_lead_although_plan_mode_is_left_before_its_turn_ends() {
    let mut run = asked(json!({ "approval_mode": "plan" }));
    run.tool("propose_plan", json!({ "plan": PLAN }));
    run.control(Control::Reject { request: None, why: "Only the name.".parse().ok() }).unwrap();
    run.plan_mode(PlanMode::Exit);
    run.end_turn();
    assert_has(&run.last_text(LEAD), "Only the name.");
}
