//! Checks, set-up, and verdicts that are tied to content.

use insta::assert_snapshot;
use orrerix_engine::HoldReason;
use serde_json::Value;

use crate::support::{Rig, assert_has, read, write};

#[test]
fn a_false_claim_that_the_tests_pass_comes_back_and_costs_no_round() {
    let rig = Rig::new();
    rig.sh("echo 'seq 5000; grep right x' > test.sh; git add .; git commit -qm Test");
    rig.start("Task --check 'sh test.sh' --rounds 1");
    let mut worker = rig.agent("worker");
    worker.work("echo wrong > x");
    for _ in 0..2 {
        let brief = worker.work("echo wrong >> x");
        assert_has(&brief, "`sh test.sh` exited with code 1");
        assert!(brief.contains("4999\n5000") && !brief.contains("\n17\n"), "{brief}");
    }
    assert_has(&rig.held_on(HoldReason::Checks), "5000");
    assert_has(&rig.ok("screen --role check"), "5000");
    rig.ok("resume");
    worker.work("echo true > test.sh");
    let brief = rig.agent("reviewer").answer("approved", "");
    ["they passed: `sh test.sh`", "weakened: test.sh (modified)"]
        .iter()
        .for_each(|it| assert_has(&brief, it));
    assert_has(&rig.ok("wait"), "`sh test.sh` passed");
}

#[test]
fn a_check_that_hangs_is_ended_at_its_limit() {
    let rig = Rig::new();
    rig.start("Task --no-review --check 'echo stuck; sleep 999' --check-timeout 1s");
    let mut worker = rig.agent("worker");
    worker.work("echo x > x");
    assert_has(&worker.brief(), "was ended at its time limit of 1s");
}

#[test]
fn the_projects_commands_run_only_once_trusted_and_as_they_were_at_the_start() {
    let rig = Rig::new();
    let settings = rig.dir.join(".orrerix/config.toml");
    write(&settings, "check = ['test -f right']");
    rig.sh("git add .; git commit -qm Settings");
    let mut session = rig.session(&["run Task", "trust", "trust --yes"]);
    rig.start("Task");
    write(&settings, "check = ['true']");
    let mut worker = rig.agent("worker");
    worker.work("echo \"check = ['true']\" > .orrerix/config.toml");
    assert_has(&worker.brief(), "`test -f right` exited");
    session += &rig.session(&["run Task", "trust --revoke --json"]);
    assert_snapshot!(session);
}

#[test]
fn files_are_copied_and_set_up_runs_before_the_agent() {
    let rig = Rig::new();
    let setup = "cat .env local.key > /dev/null; test -f ../../ready || { echo 'no database'; exit 3; }; mkdir deps; touch deps/a";
    write(
        &rig.dir.join(".orrerix/config.toml"),
        &format!("copy = ['.env']\nsetup = [\"{setup}\"]"),
    );
    rig.sh("echo deps > .gitignore; echo '*.key' > .worktreeinclude; git add .; git commit -qm Settings");
    rig.sh("echo SECRET=1 > .env; echo key > local.key");
    rig.ok("trust --yes");
    assert_has(&rig.orrerix("run Task").with(3).stdout, "no database");
    assert_has(&read(rig.status().documents.join("setup.log")), "no database");
    rig.sh("touch ../ready");
    rig.ok("resume");
    rig.agent("worker").work("cat .env local.key deps/a && echo x > x");
    rig.agent("reviewer").answer("approved", "");
    rig.ok("wait");
    assert_eq!(rig.sh("git diff --name-only main orrerix/task"), "x");
}

#[test]
fn a_failing_checkout_hook_holds_and_the_retry_reuses_the_worktree() {
    let rig = Rig::new();
    let hook = rig.dir.join(".git/hooks/post-checkout");
    write(&hook, "#!/bin/sh\ntest -f ../../ready || { echo 'the hook says no'; exit 1; }\n");
    rig.sh("chmod +x .git/hooks/post-checkout");
    assert_has(&rig.orrerix("run Task").with(3).stdout, "the hook says no");
    rig.sh("touch ../ready");
    rig.ok("resume");
    rig.agent("worker").brief();
    assert_eq!(rig.sh("ls ../app-worktrees"), "task");
}

#[test]
fn a_reviewer_that_wipes_the_work_voids_its_verdict_and_restore_brings_the_work_back() {
    let rig = Rig::new();
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.work("echo seven >> app.txt");
    let mut reviewer = rig.agent("reviewer");
    reviewer.brief();
    reviewer.sh("git checkout -- .");
    reviewer.report("approved", "Fine.");
    assert_has(&rig.held_on(HoldReason::ChangedInReview), "app.txt");
    rig.ok("restore");
    assert_eq!(worker.sh("tail -n 1 app.txt"), "seven");
    rig.ok("resume");
    reviewer.brief();
    reviewer.sh("echo 93% > coverage.txt");
    reviewer.report("approved", "Fine.");
    rig.ok("wait");
    assert_eq!(rig.sh("git diff --name-only main orrerix/task"), "app.txt");
}

#[test]
fn done_with_an_empty_diff_holds_and_names_strays_in_the_main_checkout() {
    let rig = Rig::new();
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.work("echo seven >> ../../app/app.txt");
    let detail = rig.held_on(HoldReason::NoChange);
    ["It is done.", "main checkout has changed", "app.txt"]
        .iter()
        .for_each(|it| assert_has(&detail, it));
    rig.ok("resume");
    rig.agent("reviewer").brief();
}

#[test]
fn a_change_after_the_approval_shows_as_stale_and_is_not_applied() {
    let rig = Rig::new();
    let run = rig.approved("Task --check true", "echo approved > x");
    assert_eq!(rig.orrerix("status --json").json::<Value>()["stale"], false);
    write(&run.workdir.unwrap().join("x"), "later\n");
    assert_eq!(rig.orrerix("status --json").json::<Value>()["stale"], true);
    assert_has(&rig.ok("status"), "stale: the files have changed since");
    rig.ok("apply");
    assert_eq!(read(rig.dir.join("x")), "approved\n");
}

#[test]
fn with_no_check_the_ending_says_so_and_suggests_the_usual_one() {
    let rig = Rig::new();
    rig.sh("echo '[package]' > Cargo.toml; git add .; git commit -qm Cargo");
    rig.approved("Task", "echo x > x");
    let ending = rig.ok("wait");
    ["none ran", "--check 'cargo test"].iter().for_each(|part| assert_has(&ending, part));
}

#[test]
fn changes_inside_a_submodule_hold_since_no_snapshot_has_them() {
    let rig = Rig::new();
    rig.sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm Lib");
    rig.start("Task");
    rig.agent("worker").work("echo x > x; echo seven >> lib/app.txt");
    assert_has(&rig.held_on(HoldReason::Setup), "Changes inside lib");
    rig.ok("resume");
    rig.agent("reviewer").brief();
}
