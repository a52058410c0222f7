//! Where helpers work, and how their work is saved, checked and reviewed.

use orrerix_engine::{Action, HoldReason, Job, RestoreTo, RunState};

use super::*;

fn folder(run: &Run, id: &str) -> String {
    let opened = run.actions().find_map(|action| match action {
        Action::Open(launch) if launch.pane == run.pane_of(id) => Some(&launch.workspace.dir),
        _ => None,
    });
    opened.unwrap().to_string()
}

/// `worker-1` has reported, and `reviewer-1` has its work.
fn reviewing(options: Value) -> Run {
    let mut run = delegating(options);
    run.finishes("worker-1");
    run.spawn("reviewer");
    run.end_turn();
    run
}

/// The reviewer asks for changes, and the lead has them made and reviewed.
fn another_round(run: &mut Run) {
    run.reports("reviewer-1", RequestChanges, "Trim the name.");
    run.send_input("worker-1", "Mend the findings");
    run.end_turn();
    run.finishes("worker-1");
    run.send_input("reviewer-1", "Look again");
    run.end_turn();
}

#[test]
fn a_worker_gets_a_worktree_and_a_reviewer_opens_in_the_newest_workers_or_the_one_named() {
    let mut run = asked(json!({ "max_agents": 6 }));
    run.spawn("planner");
    for branch in ["orrerix/First Try", "second"] {
        let id = run
            .tool("spawn_agent", json!({ "role": "worker", "task": "Work", "branch": branch }))
            .id;
        run.finishes(&id.unwrap());
    }
    run.spawn("reviewer");
    run.tool("spawn_agent", json!({ "role": "reviewer", "task": "Review", "in": "worker-1" }));
    let folders = ["planner-1", "worker-1", "reviewer-2", "worker-2", "reviewer-1"]
        .map(|id| folder(&run, id));
    let (first, second) = ("/repo-worktrees/first-try", "/repo-worktrees/second-2");
    assert_eq!(folders, ["/repo", first, first, second, second]);
}

#[test]
fn no_worker_opens_in_the_checkout() {
    let mut run = asked(json!({}));
    run.spawn("planner");
    let beside = json!({ "role": "worker", "task": "Work", "in": "planner-1" });
    assert_has(&run.refused("spawn_agent", beside), "leave `in` out");
}

#[test]
fn a_branch_is_cut_from_the_runs_base_or_the_one_named_and_a_wrong_one_goes_back_to_the_lead() {
    let mut run = asked(json!({}));
    run.spawn("worker");
    for base in ["release", "unknown"] {
        run.tool("spawn_agent", json!({ "role": "worker", "task": "Work", "base": base }));
    }
    run.end_turn();
    let bases: Vec<_> = run.view().workspaces.into_iter().map(|it| it.base.unwrap().name).collect();
    assert_eq!(
        (bases, run.state()),
        (vec!["main".to_owned(), "release".to_owned()], RunState::Running)
    );
    assert_has(&run.last_text(LEAD), "`unknown` is no branch");
}

#[test]
fn in_a_plain_folder_helpers_share_it_and_every_answer_says_so_and_that_branch_is_ignored() {
    let (group, lead) = describe(json!({}), None);
    let mut run = open_with((group.in_place(), lead));
    assert_has(&run.launches(LEAD)[0].instructions, "one worker at a time");
    let first =
        run.tool("spawn_agent", json!({ "role": "worker", "task": "Work", "base": "main" })).result;
    assert_has(&first, "`branch` and `base` were ignored");
    run.finishes("worker-1");
    for role in ["worker", "planner"] {
        assert_has(
            &run.tool("spawn_agent", json!({ "role": role, "task": "x" })).result,
            "plain folder",
        );
    }
    for id in ["worker-1", "worker-2", "planner-1"] {
        assert_eq!(folder(&run, id), "/repo");
        assert_has(run.last_told(id), "plain folder");
    }
    assert_eq!((run.view().workspaces.len(), run.view().branch), (1, None));
}

#[test]
fn a_workers_report_reaches_the_lead_only_once_it_is_saved_checked_and_on_the_branch() {
    let mut run = delegating(json!({ "check": ["make test"] }));
    run.finishes("worker-1");
    assert_eq!((run.status("worker-1"), run.letters()), (HelperStatus::Checking, 0));
    assert_has(
        &run.refused("send_input", json!({ "id": "worker-1", "text": "x" })),
        "has just reported",
    );
    run.end_command(0, "");
    assert_has(&run.last_text(LEAD), "they passed: `make test`");
    let work = run.view().finished_work().cloned();
    assert!(work.is_some() && run.files_in(1).branch() == work.as_ref());
}

#[test]
fn a_failed_check_goes_back_to_the_worker_and_the_third_in_a_row_holds() {
    let mut run = delegating(json!({ "check": ["make test"] }));
    for _ in 0..2 {
        run.finishes("worker-1");
        run.end_command(2, "login FAILED");
        assert_has(run.last_told("worker-1"), "login FAILED");
    }
    assert_eq!(run.letters(), 0);
    run.finishes("worker-1");
    run.end_command(2, "login FAILED");
    run.held_on(HoldReason::Checks);
    assert_eq!(run.view().finished_work(), None);
}

#[test]
fn the_lead_is_told_when_a_worker_has_changed_nothing() {
    let mut run = delegating(json!({ "check": ["make test"] }));
    run.reports("worker-1", Done, "All done!");
    assert_has(&run.last_text(LEAD), "It changes no file.");
    assert_eq!(run.view().finished_work(), None);
}

#[test]
fn set_up_runs_in_each_new_worktree_before_its_worker_opens() {
    let (group, mut lead) = describe(json!({}), None);
    lead.recipe.setup.push("make deps".parse().unwrap());
    let mut run = open_with((group, lead));
    run.spawn("worker");
    assert_eq!(run.launches(Worker).len(), 0);
    run.end_command(0, "");
    assert!(run.is_live("worker-1"));
}

#[test]
fn a_reviewer_waits_for_the_worker_and_a_worker_for_the_reviewer() {
    let mut run = delegating(json!({}));
    run.spawn("reviewer");
    assert_eq!(run.status("reviewer-1"), HelperStatus::Waiting);
    run.finishes("worker-1");
    assert_has(run.last_told("reviewer-1"), "It is mended.");
    run.send_input("worker-1", "One more thing");
    assert_eq!(run.status("worker-1"), HelperStatus::Waiting);
    run.reports("reviewer-1", Approved, "Good.");
    assert_has(run.last_told("worker-1"), "One more thing");
}

#[test]
fn workers_that_share_a_worktree_are_checked_when_the_last_has_reported() {
    let mut run = delegating(json!({ "check": ["make test"] }));
    run.tool("spawn_agent", json!({ "role": "worker", "task": "Help", "in": "worker-1" }));
    run.finishes("worker-1");
    assert_has(&run.last_text(LEAD), "when the last of them has reported");
    assert!(!run.end_command(0, ""));
    run.finishes("worker-2");
    assert!(run.end_command(0, "") && run.view().finished_work().is_some());
}

#[test]
fn work_that_was_changed_by_hand_is_checked_again_before_its_review() {
    let mut run = delegating(json!({ "check": ["make test"] }));
    run.finishes("worker-1");
    run.end_command(0, "");
    run.edits("worker-1", "by-hand.rs");
    run.spawn("reviewer");
    assert!(run.end_command(0, ""));
    run.reports("reviewer-1", Approved, "Good.");
    let view = run.view();
    assert_eq!(view.review.as_ref().unwrap().tree.as_ref(), view.finished_work());
    assert_eq!(view.work.stat.unwrap().files, 2);
}

#[test]
fn a_verdict_on_work_that_changed_under_it_is_void_and_restore_brings_the_work_back() {
    let mut run = reviewing(json!({}));
    let work = run.view().work.rounds.pop().unwrap();
    run.edits("reviewer-1", "src/login.rs");
    run.reports("reviewer-1", Approved, "Good.");
    assert_has(&run.held_on(HoldReason::ChangedInReview), "src/login.rs");
    assert_eq!(run.view().review, None);
    run.control(Control::Restore { to: RestoreTo::Work, workspace: None, force: false }).unwrap();
    run.resume();
    run.reports("reviewer-1", Approved, "Good.");
    assert_eq!(run.view().review.unwrap().tree, Some(work));
}

#[test]
fn review_rounds_are_enforced_and_resume_grants_fresh_ones() {
    let mut run = reviewing(json!({ "rounds": 1 }));
    another_round(&mut run);
    assert_has(run.last_told("reviewer-1"), "Trim the name.");
    run.reports("reviewer-1", RequestChanges, "Still wrong.");
    assert_has(
        &run.held_on(HoldReason::ReviewLimit),
        "after the work has gone back 1 time: Still wrong.",
    );
    assert_has(
        &run.refused("send_input", json!({ "id": "worker-1", "text": "Again" })),
        "review-limit",
    );
    assert_eq!(**run.documents()["round-2.md"], *"Still wrong.");
    run.end_turn();
    run.resume();
    run.send_input("worker-1", "Again");
    assert_has(run.last_told("worker-1"), "Still wrong.");
}

#[test]
fn a_new_worktree_cut_from_the_work_does_not_escape_the_rounds() {
    let mut run = reviewing(json!({ "rounds": 1 }));
    run.reports("reviewer-1", RequestChanges, "Wrong.");
    run.tool(
        "spawn_agent",
        json!({ "role": "worker", "task": "Mend", "base": "orrerix/mend-login" }),
    );
    run.finishes("worker-2");
    run.spawn("reviewer");
    run.reports("reviewer-2", RequestChanges, "Still wrong.");
    run.held_on(HoldReason::ReviewLimit);
}

#[test]
fn each_task_gets_a_fresh_set_of_review_rounds() {
    let mut run = reviewing(json!({ "rounds": 1 }));
    another_round(&mut run);
    run.reports("reviewer-1", Approved, "Good.");
    run.done("Done.");
    run.prompt("Review it once more");
    run.send_input("reviewer-1", "Once more");
    run.end_turn();
    another_round(&mut run);
    assert_eq!(run.state(), RunState::Running);
}

#[test]
fn a_worktree_that_was_deleted_between_tasks_is_rebuilt_and_the_lead_stays_open() {
    let mut run = delegating(json!({}));
    run.finishes("worker-1");
    run.done("Done.");
    let work = run.view().work.rounds.pop();
    run.files_in(1).lose();
    run.send_input("worker-1", "More");
    let rebuilt = |action: &Action| matches!(action, Action::Work(it) if matches!(&it.job, Job::Prepare { latest, .. } if *latest == work));
    assert!(run.actions().any(rebuilt));
    assert_eq!((run.launches(Worker).len(), run.launches(LEAD).len()), (2, 1));
}

#[test]
fn work_that_nobody_reported_is_finished_only_once_it_is_approved() {
    let mut run = delegating(json!({}));
    run.spawn("reviewer");
    run.edits("worker-1", "half.rs");
    run.reports("worker-1", Blocked, "No key");
    assert!(run.is_live("reviewer-1"));
    assert_eq!(run.view().finished_work(), None);
    run.reports("reviewer-1", Approved, "It is whole after all.");
    assert!(run.view().finished_work().is_some());
}

#[test]
fn the_lead_hears_of_a_failed_check_with_a_verdict_that_overlooks_it() {
    let mut run = delegating(json!({ "check": ["make test"] }));
    run.edits("worker-1", "half.rs");
    run.reports("worker-1", Blocked, "No key");
    run.spawn("reviewer");
    run.end_turn();
    run.end_command(2, "login FAILED");
    run.reports("reviewer-1", Approved, "Good.");
    assert_has(&run.last_text(LEAD), "login FAILED");
    assert_eq!(run.view().finished_work(), None);
}

#[test]
fn checks_that_passed_on_earlier_work_are_not_claimed_for_later_work() {
    let mut run = delegating(json!({ "check": ["make test"] }));
    run.finishes("worker-1");
    run.end_command(0, "");
    run.send_input("worker-1", "More");
    run.end_turn();
    run.edits("worker-1", "half.rs");
    run.reports("worker-1", Blocked, "No key");
    run.done("Done.");
    assert_has(&run.view().needs_you[0].body, "`make test` not run");
    assert_has(&run.view().needs_you[0].body, "Unfinished: ");
}

#[test]
fn the_snapshot_for_a_verdict_that_was_given_up_is_not_taken_for_the_next_work() {
    let mut run = reviewing(json!({}));
    run.send_input("worker-1", "More");
    let (reviewer, verdict) = (run.pane_of("reviewer-1"), Report::new(Approved, "Good."));
    run.send(Event::Call(reviewer, ToolCall::Report(verdict))).unwrap();
    run.tool("close_agent", json!({ "id": "reviewer-1" }));
    run.edits("worker-1", "more.rs");
    run.reports("worker-1", Done, "Added.");
    let work = run.files_in(1).tree();
    assert_eq!(run.view().finished_work(), Some(&work));
}

#[test]
fn work_that_is_undone_is_undone_on_its_branch_too() {
    let mut run = delegating(json!({}));
    run.edits("worker-1", "new.rs");
    run.reports("worker-1", Done, "Added.");
    run.send_input("worker-1", "Take it out again");
    run.files_in(1).delete("new.rs");
    run.reports("worker-1", Done, "Removed.");
    let work = run.files_in(1).tree();
    assert_eq!(run.files_in(1).branch(), Some(&work));
    assert_eq!(run.view().finished_work(), Some(&work));
}

#[test]
fn a_reviewer_does_not_follow_a_worker_whose_worktree_could_not_be_made() {
    let mut run = delegating(json!({}));
    run.finishes("worker-1");
    run.tool("spawn_agent", json!({ "role": "worker", "task": "Work", "base": "unknown" }));
    run.spawn("reviewer");
    assert_eq!(run.status("reviewer-1"), HelperStatus::Working);
    assert_eq!(folder(&run, "reviewer-1"), folder(&run, "worker-1"));
}

#[test]
fn a_later_task_in_the_same_worktree_is_what_is_reviewed_and_names_its_commit() {
    let mut run = delegating(json!({}));
    run.finishes("worker-1");
    run.done("Done.");
    run.prompt("Now the docs");
    run.send_input("worker-1", "Write the docs");
    run.send_input("worker-1", "In French");
    run.finishes("worker-1");
    run.spawn("reviewer");
    assert_has(run.last_told("reviewer-1"), "asked to do\n\nWrite the docs\n\nIn French");
    let message = run.actions().rev().find_map(|action| match action {
        Action::Work(order) => match &order.job {
            Job::Seal { message, .. } => Some(message),
            _ => None,
        },
        _ => None,
    });
    assert_eq!(message.unwrap(), "Write the docs\n\nIn French\n");
}

#[test]
fn in_a_plain_folder_a_reviewer_is_told_the_newest_workers_task() {
    let (group, lead) = describe(json!({}), None);
    let mut run = open_with((group.in_place(), lead));
    run.spawn("worker");
    run.finishes("worker-1");
    run.tool("spawn_agent", json!({ "role": "worker", "task": "Write the docs" }));
    run.finishes("worker-2");
    run.spawn("reviewer");
    assert_has(run.last_told("reviewer-1"), "asked to do\n\nWrite the docs");
}

#[test]
fn a_lead_gets_no_fresh_rounds_by_ending_a_task_and_going_on_unasked() {
    let mut run = reviewing(json!({ "rounds": 1 }));
    run.reports("reviewer-1", RequestChanges, "Wrong.");
    run.report(LEAD, Done, "Done.").unwrap();
    run.send_input("worker-1", "Mend it");
    run.finishes("worker-1");
    run.send_input("reviewer-1", "Look again");
    run.reports("reviewer-1", RequestChanges, "Still wrong.");
    run.held_on(HoldReason::ReviewLimit);
}

#[test]
fn one_reviewers_approval_does_not_hide_anothers_findings_on_the_same_work() {
    let mut run = reviewing(json!({}));
    run.spawn("reviewer");
    run.reports("reviewer-1", RequestChanges, "It leaks the key.");
    run.reports("reviewer-2", Approved, "The style is fine.");
    assert_eq!(run.view().review.unwrap().summary, "It leaks the key.");
    run.send_input("reviewer-1", "That key is public");
    run.reports("reviewer-1", Approved, "So it is.");
    assert_eq!(run.view().review.unwrap().outcome, Approved);
}
