//! A disk that is full, cannot be written, or loses its power.

use std::path::Path;
use std::process::Command;

use orrerix_engine::{HoldReason, RunView};

use crate::support::{Rig, Running, assert_has};

/// Runs the test of this name again where it may mount things, and says whether this is that run.
fn can_mount(test: &str) -> bool {
    if std::env::var_os("ORRERIX_TEST_CAN_MOUNT").is_some() {
        return true;
    }
    let mut again = Command::new("unshare");
    again.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    again.arg("--mount").arg(std::env::current_exe().unwrap());
    again.args(["--ignored", "--exact", &format!("survival::disk::{test}")]);
    let ended = Running::start(again.env("ORRERIX_TEST_CAN_MOUNT", "1")).end().with(0);
    assert_has(&ended.stdout, "1 passed");
    false
}

/// A rig whose data folder is a small disk of its own.
fn on_a_small_disk() -> Rig {
    let rig = Rig::new();
    rig.sh("mkdir $ORRERIX_HOME/data; mount -t tmpfs -o size=8m,mode=700 none $ORRERIX_HOME/data");
    rig
}

fn unmount(rig: &Rig) {
    rig.ok("daemon stop");
    rig.sh("umount --lazy $ORRERIX_HOME/data");
}

#[test]
#[ignore = "it mounts a disk, in a namespace of its own"]
fn on_a_full_disk_the_run_says_so_and_goes_on_once_there_is_room() {
    if !can_mount("on_a_full_disk_the_run_says_so_and_goes_on_once_there_is_room") {
        return;
    }
    let rig = on_a_small_disk();
    let told = rig.root.join("told");
    rig.sh(&format!("mkfifo {}", told.display()));
    rig.configure(
        "[defaults]\ncli = 'puppet'",
        &format!("command = ['sh', '-c', 'cat > {}']", told.display()),
    );
    rig.start(
        "'Add a file' --no-review --check 'until [ -e ../go ]; do sleep 0.05; done; seq 100000'",
    );
    let mut worker = rig.agent("worker");
    worker.brief();
    let fill = "cat /dev/zero > $ORRERIX_HOME/data/ballast || true";
    let long = "x".repeat(100_000);

    rig.sh(fill);
    // The log of the store may still have room for a small change.
    let refused =
        std::iter::repeat_with(|| rig.orrerix(&format!("note {long}"))).find(|it| it.code != 0);
    assert_has(&refused.unwrap().with(1).stderr, "full");
    let (code, words) = worker.try_sh(&format!("touch new; orrerix report done {long}"));
    assert_eq!(code, 1);
    assert_has(&words, "full");
    rig.sh("rm $ORRERIX_HOME/data/ballast");
    worker.report("done", "It is done.");

    rig.sh(fill);
    while rig.orrerix("mode yolo").code == 0 {}
    rig.sh("touch ../app-worktrees/go");
    assert_has(&rig.sh(&format!("cat {}", told.display())), "Nothing can be stored");
    assert_eq!(rig.status().hold.unwrap().reason, HoldReason::Storage);
    rig.sh("rm $ORRERIX_HOME/data/ballast");
    let view: RunView = rig.orrerix("wait --json").with(0).json();
    assert_eq!(view.checks[0].passed, Some(true));
    rig.sh(&format!("cat {}", told.display()));
    unmount(&rig);
}

#[test]
#[ignore = "it mounts a disk, in a namespace of its own"]
fn a_data_folder_that_cannot_be_written_is_named_and_loses_no_run() {
    if !can_mount("a_data_folder_that_cannot_be_written_is_named_and_loses_no_run") {
        return;
    }
    let rig = on_a_small_disk();
    rig.start("'Add a file' --no-review");
    rig.agent("worker").brief();
    rig.ok("daemon stop");
    rig.sh("mount -o remount,ro $ORRERIX_HOME/data");
    let error = rig.fails("resume", 1);
    assert_has(&error, "orrerix/data");
    assert_has(&error, "Read-only file system");

    rig.sh("mount -o remount,rw $ORRERIX_HOME/data");
    rig.ok("resume");
    rig.agent("worker").work("touch new");
    rig.ok("wait");
    unmount(&rig);
}

/// Puts all of a rig's files on an ext4 disk of their own, which is a file in `images`. It writes
/// out nothing unasked within a test's time.
fn on_a_loop_device(images: &Path) -> Rig {
    let rig = Rig::new();
    let (images, root) = (images.display(), rig.root.display());
    rig.sh(&format!(
        "PATH=$PATH:/sbin; mkfs.ext4 -q -d {root} {images}/disk 64M
         mount -o loop,commit=600 {images}/disk {root}"
    ));
    rig
}

/// Keeps only what has reached that disk. Syncing one new file first writes the journal, so other
/// files that are not synced come back empty, which is the worst that can happen to them.
fn cut_the_power(rig: &Rig, images: &Path) {
    rig.kill_daemon();
    let (images, root) = (images.display(), rig.root.display());
    rig.sh(&format!(
        "sync $(mktemp); cd {images}; cp disk left; umount --lazy {root}; mv left disk
         mount -o loop,commit=600 disk {root}"
    ));
}

#[test]
#[ignore = "it needs root, to mount a loop device in a namespace of its own"]
fn a_power_cut_loses_no_finished_turn_no_approved_branch_and_no_applied_file() {
    if !can_mount("a_power_cut_loses_no_finished_turn_no_approved_branch_and_no_applied_file") {
        return;
    }
    let images = tempfile::tempdir().unwrap();
    let rig = on_a_loop_device(images.path());
    rig.start("Task");
    rig.agent("worker").work("echo new > new.txt; echo seven >> app.txt");
    let mut reviewer = rig.agent("reviewer");
    reviewer.brief();

    cut_the_power(&rig, images.path());
    assert_eq!(rig.sh("git fsck --no-dangling 2>&1; cat ../app-worktrees/task/new.txt"), "new");
    assert_has(&rig.ok("diff --round 1"), "+seven");
    rig.ok("resume");
    rig.agent("reviewer").answer("approved", "Good.");
    rig.ok("wait");

    cut_the_power(&rig, images.path());
    assert_eq!(rig.sh("git fsck --no-dangling 2>&1; git show orrerix/task:new.txt"), "new");
    rig.sh("sed -i s/one/mine/ app.txt; sync app.txt");
    rig.ok("apply");

    cut_the_power(&rig, images.path());
    assert_eq!(rig.sh("sed -n '1p;$p' app.txt; cat new.txt"), "mine\nseven\nnew");
    rig.ok("restore --round 0");

    cut_the_power(&rig, images.path());
    assert_eq!(
        rig.sh("ls ../app-worktrees/task; tail -n 1 ../app-worktrees/task/app.txt"),
        "app.txt\nsix"
    );
    rig.sh("echo late > ../app-worktrees/task/late.txt");
    rig.ok(&format!("clean --force {}", rig.status().id));

    cut_the_power(&rig, images.path());
    let kept = "$(git for-each-ref --format='%(refname)' refs/orrerix/kept)";
    assert_eq!(rig.sh(&format!("git fsck --no-dangling 2>&1; git show {kept}:late.txt")), "late");
    rig.sh(&format!("umount --lazy {}", rig.root.display()));
}

#[test]
#[ignore = "it needs root, to mount a loop device in a namespace of its own"]
fn a_power_cut_in_the_first_turn_spoils_no_worktree_and_no_way_back_to_a_plain_folder() {
    let name = "a_power_cut_in_the_first_turn_spoils_no_worktree_and_no_way_back_to_a_plain_folder";
    if !can_mount(name) {
        return;
    }
    let images = tempfile::tempdir().unwrap();
    let rig = on_a_loop_device(images.path());
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    cut_the_power(&rig, images.path());
    assert_eq!(rig.sh("git -C ../app-worktrees/task status --porcelain"), "");

    rig.sh("mkdir ../plain; echo mine > ../plain/file; sync ../plain/file");
    rig.start("Task -C ../plain");
    let mut worker = rig.agent("worker");
    worker.sh("echo spoilt > file; sync file");
    cut_the_power(&rig, images.path());
    assert_has(&rig.ok("diff -C ../plain"), "-mine\n+spoilt");
    rig.ok("daemon stop");
    rig.sh(&format!("umount --lazy {}", rig.root.display()));
}
