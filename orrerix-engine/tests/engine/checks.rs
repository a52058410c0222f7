//! What ties a verdict to content: checks, snapshots and set-up.

use orrerix_engine::{Control, HandTo, HoldReason, RestoreTo, RunState, Span};
use serde_json::json;

use crate::support::*;

const RESTORE: Control = Control::Restore { to: RestoreTo::Work, workspace: None, force: false };

#[test]
fn a_failed_check_costs_no_round_and_the_third_in_a_row_holds() {
    let mut run = start(json!({ "check": ["make lint", "make test"] }));
    for attempt in 1..=3 {
        assert_eq!(run.view().round, 1);
        run.work("The tests pass.");
        run.end_command(0, "");
        run.end_command(1, &format!("failure {attempt}"));
    }
    assert_has(&run.held_on(HoldReason::Checks), "`make test` exited with code 1:\nfailure 3");
    assert_has(&run.last_text(Worker), "failure 2");
    let results: Vec<_> = run.view().checks.iter().map(|check| check.passed).collect();
    assert_eq!((results, run.pane(Reviewer)), (vec![Some(true), Some(false)], None));
    run.resume();
    assert_has(&run.last_text(Worker), "failure 3");
}

#[test]
fn checks_come_before_done_and_one_that_hangs_is_ended() {
    let mut run =
        start(json!({ "no_review": true, "check": ["make test"], "check_timeout": "90s" }));
    run.work("Done.");
    run.wait(Span::seconds(90));
    assert_has(&run.last_text(Worker), "was ended at its time limit of 1m30s");
    run.work("Done.");
    run.end_command(0, "");
    assert_eq!(run.state(), RunState::Done);
}

#[test]
fn what_a_check_writes_is_reviewed_and_what_a_review_adds_is_not_committed() {
    let mut run = start(json!({ "check": ["make fmt"] }));
    run.work("Done.");
    run.files.edit("src/login.rs");
    run.end_command(0, "");
    assert_eq!(run.state(), RunState::Checking, "they must pass on what they have left");
    run.end_command(0, "");
    let reviewed = run.files.tree();
    assert_has(&run.last_text(Reviewer), reviewed.as_str());
    run.files.edit("coverage.out");
    run.approve_work();
    assert_eq!((run.state(), run.files.branch()), (RunState::Approved, Some(&reviewed)));
    run.control(Control::FollowUp { task: "More".parse().unwrap() }).unwrap();
    assert_has(&run.last_text(Worker), "do not belong to the work: coverage.out");
}

#[test]
fn a_verdict_on_work_that_changed_under_it_is_void_and_restore_brings_the_work_back() {
    let mut run = start(json!({}));
    run.work("Done.");
    let work = run.files.tree();
    assert_has(&run.control(RESTORE).unwrap_err().to_string(), "pause it first");
    run.files.delete("src/login.rs");
    run.approve_work();
    assert_has(&run.held_on(HoldReason::ChangedInReview), "src/login.rs (deleted)");
    assert_eq!(run.view().review, None);
    run.control(RESTORE).unwrap();
    assert_eq!(run.files.tree(), work);
    run.resume();
    assert_eq!(run.chip(), "quick 1/3 · reviewing");
    run.approve_work();
    assert_eq!(run.files.branch(), Some(&work));
}

#[test]
fn a_planner_that_changes_files_is_caught() {
    let mut run = start(json!({ "plan": true }));
    let before = run.files.tree();
    run.files.edit("src/login.rs");
    run.report(Planner, Done, "A plan.").unwrap();
    assert_has(&run.held_on(HoldReason::ChangedInReview), "src/login.rs");
    run.control(RESTORE).unwrap();
    run.resume();
    assert_eq!((run.files.tree(), run.state()), (before, RunState::Working));
}

#[test]
fn an_empty_diff_holds_with_the_summary_and_resume_goes_on() {
    let mut run = start(json!({}));
    run.report(Worker, Done, "All fixed.").unwrap();
    assert_has(&run.held_on(HoldReason::NoChange), "All fixed.");
    run.resume();
    assert_has(&run.last_text(Reviewer), "It changes no file.");
}

#[test]
fn the_reviewer_sees_one_empty_fix_and_a_second_holds() {
    let mut run = start(json!({}));
    run.work("Done.");
    run.reject_work("Tabs remain.");
    run.report(Worker, Done, "Tabs are meant to stay.").unwrap();
    let brief = run.last_text(Reviewer);
    ["Tabs are meant to stay.", "Nothing has changed"]
        .iter()
        .for_each(|part| assert_has(&brief, part));
    run.reject_work("They are not.");
    run.report(Worker, Done, "They are.").unwrap();
    assert_has(&run.held_on(HoldReason::NoChange), "They are.");
}

#[test]
fn set_up_runs_before_any_agent_and_a_failure_holds_with_its_log() {
    let (group, mut steps) = specs(json!({}));
    steps.recipe.setup = ["make deps", "make db"].map(|line| line.parse().unwrap()).to_vec();
    let mut run = start_with((group, steps));
    run.files.edit("deps.lock");
    run.end_command(0, "");
    run.end_command(1, "no database");
    assert_has(&run.held_on(HoldReason::Setup), "`make db` exited with code 1:\nno database");
    assert_eq!(run.pane(Worker), None);
    run.resume();
    run.end_command(0, "");
    assert!(run.is_open(Worker), "only the command that failed runs again");
    run.report(Worker, Done, "Done.").unwrap();
    run.held_on(HoldReason::NoChange);
}

#[test]
fn a_deleted_worktree_is_rebuilt_with_the_work_of_an_unfinished_turn() {
    let mut run = start(json!({}));
    run.files.edit("new.txt");
    let work = run.files.tree();
    run.pause();
    run.files.delete("new.txt");
    run.files.lose();
    run.resume();
    assert_eq!((run.files.tree(), run.launches(Worker).len()), (work, 2));
}

#[test]
fn restoring_in_a_plain_folder_must_be_forced() {
    let (mut group, steps) = specs(json!({ "no_review": true }));
    group.project.base = None;
    let mut run = start_with((group, steps));
    let before = run.files.tree();
    run.work("Done.");
    assert_has(&run.control(RESTORE).unwrap_err().to_string(), "your own folder");
    let missing = run
        .control(Control::Restore { to: RestoreTo::Round(2), workspace: None, force: true })
        .unwrap_err();
    assert_has(&missing.to_string(), "rounds 1 to 1");
    run.control(Control::Restore { to: RestoreTo::Round(0), workspace: None, force: true })
        .unwrap();
    assert_eq!(run.files.tree(), before);
}

#[test]
fn files_that_tests_and_servers_write_again_and_again_void_nothing() {
    let mut run = start(json!({ "check": ["make test"] }));
    run.files.edit("server.log");
    run.work("Done.");
    run.files.edit(".coverage");
    run.end_command(0, "");
    run.files.edit("junit.xml");
    run.reject_work("Tabs remain.");
    run.work("Done.");
    run.end_command(0, "");
    ["server.log", ".coverage", "junit.xml"].iter().for_each(|name| run.files.edit(name));
    run.approve_work();
    assert_eq!(run.state(), RunState::Approved);
}

#[test]
fn checks_start_again_after_a_hold_since_files_may_have_changed() {
    let mut run = start(json!({ "no_review": true, "check": ["first", "second"] }));
    run.work("Done.");
    run.end_command(0, "");
    run.pause();
    run.files.edit("src/login.rs");
    run.resume();
    run.end_command(1, "");
    assert_has(&run.last_text(Worker), "`first` exited with code 1");
}

#[test]
fn what_a_person_changes_during_a_held_review_is_checked_reviewed_and_committed() {
    let mut run = start(json!({ "check": ["make test"] }));
    run.work("Done.");
    run.end_command(0, "");
    run.report(Reviewer, Blocked, "needed.txt is missing.").unwrap();
    run.files.edit("needed.txt");
    run.resume();
    assert!(run.end_command(0, ""));
    assert_has(&run.last_text(Reviewer), "needed.txt (added)");
    run.approve_work();
    let now = run.files.tree();
    assert_eq!((run.state(), run.files.branch()), (RunState::Approved, Some(&now)));
}

#[test]
fn work_that_goes_on_after_a_hand_over_is_reviewed_again() {
    let mut run = start(json!({}));
    run.files.edit("src/login.rs");
    run.control(Control::Hand { to: HandTo::Reviewer }).unwrap();
    run.files.edit("src/login.rs");
    run.approve_work();
    assert_eq!((run.state(), run.texts(Reviewer).len()), (RunState::Reviewing, 2));
    run.approve_work();
    let now = run.files.tree();
    assert_eq!(run.files.branch(), Some(&now));
}

#[test]
fn work_that_a_check_wipes_holds_and_can_be_restored() {
    let mut run = start(json!({ "no_review": true, "check": ["git clean -f"] }));
    run.files.edit("new.txt");
    let work = run.files.tree();
    run.report(Worker, Done, "Done.").unwrap();
    run.files.delete("new.txt");
    run.end_command(0, "");
    assert_has(&run.held_on(HoldReason::NoChange), "restore brings them back");
    run.control(RESTORE).unwrap();
    assert_eq!(run.files.tree(), work);
}

#[test]
fn the_work_of_a_turn_that_a_crash_cut_short_is_saved() {
    let mut run = start(json!({}));
    run.files.edit("new.txt");
    run.crash(Span::minutes(1));
    run.settle();
    assert_eq!(run.view().work.rounds, [run.files.tree()]);
}
