//! What a lead's tools tell it.

use orrerix_engine::MAX_TEXT;

use super::*;

#[test]
fn opening_a_helper_says_where_it_works_and_whether_its_branch_was_ignored() {
    let mut run = asked(json!({ "max_agents": 8 }));
    let mut open = |mut arguments: Value| {
        arguments["task"] = "Work".into();
        let result = run.tool("spawn_agent", arguments).result;
        (result.split('.').next().unwrap().to_owned(), result.contains("were ignored"))
    };
    for (arguments, place, ignored) in [
        (json!({ "role": "planner" }), "`planner-1` is opening in the person's checkout", false),
        (
            json!({ "role": "planner", "in": "planner-1", "base": "x" }),
            "`planner-2` is opening in the person's checkout",
            true,
        ),
        (
            json!({ "role": "worker", "branch": "one" }),
            "`worker-1` is opening in a new worktree",
            false,
        ),
        (
            json!({ "role": "reviewer", "branch": "two" }),
            "`reviewer-1` is opening on the branch orrerix/one",
            true,
        ),
        (
            json!({ "role": "worker", "in": "worker-1", "branch": "two" }),
            "`worker-2` is opening on the branch orrerix/one",
            true,
        ),
    ] {
        assert_eq!(open(arguments), (place.to_owned(), ignored));
    }

    let (group, lead) = describe(json!({}), None);
    let reply = open_with((group.in_place(), lead))
        .tool("spawn_agent", json!({ "role": "planner", "task": "Look" }));
    assert!(reply.result.starts_with("`planner-1` is opening. "), "{}", reply.result);
}

#[test]
fn a_base_a_plan_and_an_id_have_their_limits() {
    let mut run = asked(json!({}));
    let worker = |length| json!({ "role": "worker", "task": "Work", "base": "b".repeat(length) });
    assert_has(&run.refused("spawn_agent", worker(257)), "`base` must be");
    run.tool("spawn_agent", worker(256));
    run.tool("close_agent", json!({ "id": "worker-1" }));
    let item = |id: String| json!({ "goal": "Go", "tasks": [{ "id": id, "title": "One", "status": "pending" }] });
    for id in ["a\nb".to_owned(), "a".repeat(500)] {
        assert_has(&run.refused("write_tasks", item(id)), "on one line");
    }
    run.plan_mode(PlanMode::Enter);
    for plan in [" ".to_owned(), "x".repeat(MAX_TEXT + 1)] {
        assert_has(&run.refused("propose_plan", json!({ "plan": plan })), "the whole plan");
    }
    run.tool("propose_plan", json!({ "plan": "x".repeat(MAX_TEXT) }));
    assert_has(&run.report(LEAD, Done, "Done.").unwrap_err().to_string(), "your plan waits");
}

#[test]
fn the_output_of_a_workflow_lists_its_steps_and_that_of_a_step_is_its_answer_and_pane() {
    let mut run = asked(json!({}));
    let steps =
        json!([{ "id": "a", "task": "Look" }, { "id": "b", "task": "Look", "needs": ["a"] }]);
    assert_eq!(
        run.tool("run_workflow", json!({ "steps": steps })).id.as_deref(),
        Some("workflow-1")
    );
    let answer = "x".repeat(30_000);
    run.reports("workflow-1/a", Done, &answer);
    let whole = run.tool("get_output", json!({ "id": "workflow-1" })).result;
    assert_has(&whole, "Its steps: `workflow-1/a` completed, `workflow-1/b` running");
    let step = run.tool("get_output", json!({ "id": "workflow-1/a" }));
    assert_eq!(
        (step.result.ends_with(&answer), step.screen_of),
        (true, Some(run.pane_of("workflow-1/a")))
    );
    let late = json!({ "id": "workflow-1/a", "text": "More" });
    assert_has(&run.refused("send_input", late), "only a step whose agent is at work");
    run.reports("workflow-1/b", Done, "Fine.");
    assert_eq!(run.status("workflow-1"), HelperStatus::Idle);
}

#[test]
fn the_output_of_a_helper_has_its_last_report_until_it_has_another_task() {
    let mut run = asked(json!({}));
    let output = |run: &mut Run| run.tool("get_output", json!({ "id": "planner-1" })).result;
    ["planner", "planner"].iter().for_each(|role| drop(run.spawn(role)));
    run.reports("planner-1", Done, "The first plan.");
    run.reports("planner-2", Done, "The second plan.");
    for _ in 0..2 {
        let words = output(&mut run);
        assert_eq!(
            (words.matches("The first plan.").count(), words.contains("second")),
            (1, false)
        );
    }
    run.send_input("planner-1", "Plan again");
    assert_eq!(output(&mut run), "`planner-1` is working.");
}

#[test]
fn a_helper_is_closed_once() {
    let mut run = delegating(json!({}));
    let closings = |run: &Run| {
        run.facts()
            .filter(|it| matches!(it, Fact::Helper { status: HelperStatus::Closed, .. }))
            .count()
    };
    (0..2).for_each(|_| drop(run.tool("close_agent", json!({ "id": "worker-1" }))));
    assert_eq!(closings(&run), 1);
}

#[test]
fn the_checklist_comes_with_its_goal_and_a_cleared_one_gives_no_id_again() {
    let mut run = asked(json!({}));
    run.write_tasks(&["pending", "pending"]);
    assert_eq!(run.tool("read_tasks", json!({})).goal.as_deref(), Some("A working login"));
    assert_lacks(&run.log(), "cleared");
    run.plan_mode(PlanMode::Enter);
    run.tool("propose_plan", json!({ "plan": "Trim it." }));
    run.control(Control::Approve { request: None, fresh: false }).unwrap();
    assert_has(&run.log(), "the checklist is cleared");
    run.write_tasks(&["pending"]);
    assert_eq!(run.view().checklist.unwrap().tasks[0].id, "t3");
}

#[test]
fn a_headless_lead_is_told_that_nobody_is_there() {
    let run = open_with(describe(json!({}), Some("Fix the login")));
    assert_has(&run.launches(LEAD)[0].instructions, "The person is away");
}
