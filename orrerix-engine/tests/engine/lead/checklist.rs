//! The checklist, and the helpers that are linked to its items.

use orrerix_engine::{Attendance, TaskStatus};

use super::*;

fn item(id: Option<&str>, title: &str, status: &str) -> Value {
    json!({ "id": id, "title": title, "status": status })
}

fn write(run: &mut Run, tasks: &[Value]) -> Vec<String> {
    let written = run.tool("write_tasks", json!({ "tasks": tasks })).tasks.unwrap();
    written.into_iter().map(|task| task.id).collect()
}

fn link(run: &mut Run, id: &str) -> String {
    run.tool("spawn_agent", json!({ "role": "worker", "task": "Mend it", "work_item_id": id }))
        .id
        .unwrap()
}

#[test]
fn each_write_replaces_the_whole_list_and_returns_ids_that_stay() {
    let mut run = asked(json!({}));
    run.write_tasks(&["pending", "pending", "pending"]);
    let next = [
        item(None, "New", "pending"),
        item(Some("t3"), "Renamed", "completed"),
        item(None, "Item 1", "in_progress"),
    ];
    assert_eq!(write(&mut run, &next), ["t4", "t3", "t1"]);
    let read = run.tool("read_tasks", json!({}));
    assert_eq!(
        read.result,
        "Goal: A working login\n- `t4` [pending] New\n- `t3` [completed] Renamed\n- `t1` [in_progress] Item 1"
    );
    assert_eq!(
        write(&mut run, &[item(Some("t5"), "Own", "pending"), item(None, "Next", "pending")]),
        ["t5", "t6"]
    );
    assert_eq!((write(&mut run, &[]).len(), run.view().checklist), (0, None));
}

#[test]
fn only_one_item_can_be_in_progress_and_a_blocked_one_carries_a_reason() {
    let mut run = asked(json!({}));
    run.write_tasks(&["in_progress", "blocked"]);
    let reasons: Vec<_> =
        run.view().checklist.unwrap().tasks.into_iter().map(|it| it.blocked_reason).collect();
    assert_eq!(reasons, [None, Some("No key".to_owned())]);
    for (tasks, mend) in [
        (
            vec![item(None, "A", "in_progress"), item(None, "B", "in_progress")],
            "make the others `pending`",
        ),
        (vec![item(None, "A", "blocked")], "give it a `blocked_reason`"),
        (
            vec![item(Some("a"), "A", "pending"), item(Some("a"), "B", "pending")],
            "two items have the id `a`",
        ),
        (vec![item(None, " ", "pending")], "no title"),
        (vec![item(None, &"x".repeat(2_001), "pending")], "2000 characters"),
        (vec![item(None, "A", "pending"); 1_001], "1000 items"),
    ] {
        assert_has(&run.refused("write_tasks", json!({ "tasks": tasks })), mend);
    }
}

#[test]
fn a_checklist_needs_no_plan_starts_no_task_and_its_order_is_not_enforced() {
    let mut run = asked(json!({}));
    run.write_tasks(&["pending", "completed", "cancelled"]);
    assert!(!run.lead().on_task);
    let list = run.view().checklist.unwrap();
    assert_eq!(
        (list.chip.as_str(), list.count.as_str()),
        ("tasks: 1/2", "Tasks 1/3 · 1 cancelled")
    );
}

#[test]
fn a_link_to_an_unknown_item_is_refused_with_the_current_ids_while_there_are_any() {
    let mut run = asked(json!({}));
    let helper = json!({ "role": "worker", "task": "x", "work_item_id": "t9" });
    run.tool("spawn_agent", helper.clone());
    assert_eq!(run.view().helpers[0].work_item_id, None);
    run.write_tasks(&["pending", "pending"]);
    for (tool, arguments) in [
        ("spawn_agent", helper.clone()),
        ("fanout", json!({ "agents": [helper] })),
        ("run_workflow", json!({ "steps": [{ "id": "a", "task": "x", "work_item_id": "t9" }] })),
    ] {
        assert_has(&run.refused(tool, arguments), "no item `t9`; its ids are: t1, t2");
    }
}

#[test]
fn success_completes_a_linked_item_and_failure_blocks_it_with_the_error() {
    let mut run = asked(json!({}));
    run.write_tasks(&["pending", "in_progress"]);
    let (first, second) = (link(&mut run, "t1"), link(&mut run, "t2"));
    run.finishes(&first);
    run.reports(&second, Blocked, "The API is down.");
    let tasks = run.view().checklist.unwrap().tasks;
    assert_eq!((tasks[0].status, tasks[1].status), (TaskStatus::Completed, TaskStatus::Blocked));
    assert_has(tasks[1].blocked_reason.as_ref().unwrap(), "The API is down.");
}

#[test]
fn a_linked_helpers_brief_has_its_task_then_the_item_with_any_reason_and_earlier_result() {
    let mut run = asked(json!({}));
    run.write_tasks(&["pending"]);
    let first = link(&mut run, "t1");
    run.finishes(&first);
    run.write_tasks(&["blocked"]);
    let second = link(&mut run, "t1");
    assert_has(
        run.last_told(&second),
        "Mend it\n\n## The checklist item that this is for\n\nItem 1\n\nIt was blocked: No key\n\n\
         An earlier result for it: It is mended.",
    );
}

#[test]
fn a_helper_whose_item_was_removed_or_cancelled_still_reports_and_changes_nothing() {
    let mut run = asked(json!({}));
    run.write_tasks(&["pending", "pending"]);
    let helpers = [link(&mut run, "t1"), link(&mut run, "t2")];
    run.write_tasks(&["cancelled"]);
    helpers.iter().for_each(|helper| run.finishes(helper));
    run.end_turn();
    assert_eq!(run.last_text(LEAD).matches("It is mended.").count(), 2);
    assert_eq!(run.item_statuses(), ["cancelled"]);
}

#[test]
fn a_workflows_steps_complete_and_block_their_items() {
    let mut run = asked(json!({}));
    run.write_tasks(&["pending", "pending"]);
    let step = |id: &str| json!({ "id": id, "task": "Look", "work_item_id": id });
    run.tool("run_workflow", json!({ "steps": [step("t1"), step("t2")] }));
    assert_has(run.last_told("workflow-1/t2"), "Item 2");
    run.reports("workflow-1/t1", Done, "Seen.");
    run.reports("workflow-1/t2", Blocked, "No access.");
    assert_eq!(run.item_statuses(), ["completed", "blocked"]);
}

#[test]
fn it_completes_when_the_turn_ends_with_nothing_unfinished_and_no_helper_running() {
    let mut run = asked(json!({}));
    run.spawn("worker");
    run.write_tasks(&["completed", "cancelled"]);
    run.end_turn();
    assert_eq!(run.view().checklist.unwrap().summary, None);
    run.finishes("worker-1");
    assert_eq!(run.view().checklist.unwrap().summary, None);
    run.done("Done.");
    let list = run.view().checklist.unwrap();
    assert_eq!(
        (list.summary.unwrap().as_str(), list.count.as_str()),
        ("Tasks complete", "Tasks 1/2 · 1 cancelled")
    );
}

#[test]
fn with_every_item_cancelled_the_goal_has_ended() {
    let mut run = asked(json!({}));
    run.write_tasks(&["cancelled", "cancelled"]);
    run.end_turn();
    assert_eq!(run.view().checklist.unwrap().summary.unwrap(), "Goal ended: all tasks cancelled");
}

#[test]
fn finishing_the_checklist_does_not_finish_or_cancel_a_workflow() {
    let mut run = asked(json!({}));
    run.tool("run_workflow", json!({ "steps": [{ "id": "a", "task": "Look" }] }));
    run.write_tasks(&["completed"]);
    run.end_turn();
    assert!(run.is_live("workflow-1/a") && run.status("workflow-1") == HelperStatus::Working);
}

#[test]
fn it_is_restored_after_a_compaction_without_starting_a_turn() {
    let mut run = asked(json!({}));
    run.write_tasks(&["completed", "blocked"]);
    run.signal(LEAD, Signal::Compacted).unwrap();
    assert_has(&run.last_text(LEAD), "- `t2` [blocked] Item 2 (blocked by: No key)");
    run.end_turn();
    run.signal(LEAD, Signal::Compacted).unwrap();
    assert_eq!(run.letters(), 1);
    run.prompt("Here is the key");
    assert_eq!(run.letters(), 2);
}

#[test]
fn it_is_restored_on_resume_unless_it_is_all_completed_or_cancelled() {
    for (statuses, restored) in
        [(["completed", "pending"], true), (["completed", "cancelled"], false)]
    {
        let mut run = asked(json!({}));
        run.write_tasks(&statuses);
        run.crash(Span::minutes(1));
        run.control(Control::Reopen { attendance: Attendance::Pane }).unwrap();
        run.say("Go on", When::NextTurn);
        assert_eq!(run.view().checklist.is_some(), restored);
        assert_eq!(run.last_text(LEAD).contains("Item 2"), restored);
    }
}

#[test]
fn a_helper_that_fails_in_a_later_task_does_not_block_the_item_that_it_completed() {
    let mut run = asked(json!({}));
    run.write_tasks(&["pending"]);
    let id = link(&mut run, "t1");
    run.end_turn();
    run.finishes(&id);
    run.done("Done.");
    run.prompt("Something else");
    run.send_input(&id, "Something else");
    run.reports(&id, Blocked, "No key");
    assert_eq!(run.item_statuses(), ["completed"]);
}

#[test]
fn a_fanout_links_each_helper_to_its_own_item_and_an_unknown_one_opens_none() {
    let mut run = asked(json!({}));
    run.write_tasks(&["pending", "pending"]);
    let agents = |ids: [&str; 2]| json!({ "agents": ids.map(|id| json!({ "role": "worker", "task": "Work", "work_item_id": id })) });
    assert_has(&run.refused("fanout", agents(["t1", "t9"])), "its ids are: t1, t2");
    run.tool("fanout", agents(["t1", "t2"]));
    run.finishes("worker-2");
    assert_eq!(run.item_statuses(), ["pending", "completed"]);
}
