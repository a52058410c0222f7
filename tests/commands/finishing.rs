//! `diff`, `apply`, `restore`, `follow-up` and `clean`.

use insta::assert_snapshot;
use orrerix_engine::{RunState, RunView};
use serde_json::{Value, json};

use crate::support::{Rig, assert_has, read};

#[test]
fn the_diff_is_a_patch_that_git_takes_whole_or_round_by_round() {
    let rig = Rig::new();
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.work(
        r"mv app.txt moved.txt; printf '\0\1\2\377' > blob; printf 'caf\351\r\n\e[1m' > latin",
    );
    let mut reviewer = rig.agent("reviewer");
    reviewer.answer("request-changes", "Add a script.");
    worker.work("echo true > run.sh; chmod +x run.sh");
    reviewer.answer("approved", "");
    rig.ok("wait");
    assert_has(&rig.ok("diff"), "rename to moved.txt");
    let second: Value = rig.orrerix("diff --round 2 --json").json();
    assert_eq!(second["files"], json!([{ "path": "run.sh", "kind": "added" }]));
    assert_has(&rig.fails("diff --round 3", 1), "round");
    for patches in ["diff", "'diff --round 1' 'diff --round 2'"] {
        let orrerix = crate::support::ORRERIX;
        rig.sh(&format!(
            "git reset -q --hard; for it in {patches}; do '{orrerix}' $it | git apply --index; done"
        ));
        assert_eq!(rig.sh("git write-tree"), rig.sh("git rev-parse 'orrerix/task^{tree}'"));
    }
}

#[test]
fn apply_merges_into_whatever_is_checked_out_and_refuses_a_conflict_whole() {
    let rig = Rig::new();
    rig.approved("Task", "sed s/one/ONE/ app.txt > new; mv new app.txt; echo x > x");
    rig.sh("git switch -qc topic; sed s/one/uno/ app.txt > new; mv new app.txt");
    let mut session = rig.session(&["apply"]);
    assert_eq!(rig.sh("git status --porcelain; head -n 1 app.txt"), " M app.txt\nuno");
    rig.sh("git checkout -q app.txt; echo seven >> app.txt");
    session += &rig.session(&["apply", "apply", "inbox"]);
    assert_eq!(read(rig.dir.join("app.txt")), "ONE\ntwo\nthree\nfour\nfive\nsix\nseven\n");
    assert_eq!(rig.sh("git status --porcelain"), " M app.txt\n?? x");
    assert_snapshot!(session);
}

#[test]
fn work_that_is_not_approved_is_not_applied() {
    let rig = Rig::new();
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.sh("echo x > x");
    assert_has(&rig.ok("diff"), "+x");
    rig.ok("stop");
    assert_has(&rig.fails("apply", 1), "stopped");
    assert_eq!(rig.sh("git status --porcelain"), "");
}

#[test]
fn restore_saves_what_it_replaces() {
    let rig = Rig::new();
    let workdir = rig.approved("Task", "echo approved > x").workdir.unwrap();
    rig.sh(&format!("cd {workdir}; echo mine > x; echo also > y"));
    let replaced: Value = rig.orrerix("restore --json").with(0).json();
    assert_eq!(
        (read(workdir.join("x")).as_str(), workdir.join("y").exists()),
        ("approved\n", false)
    );
    let tree = replaced["work"]["replaced"].as_str().unwrap();
    assert_eq!(rig.sh(&format!("git gc -q --prune=now; git show {tree}:x {tree}:y")), "mine\nalso");
}

#[test]
fn a_follow_up_goes_on_in_the_same_worktree() {
    let rig = Rig::new();
    let first = rig.approved("'Fix login'", "echo 1 > x");
    rig.ok("apply");
    assert_has(&rig.fails(&format!("follow-up {}", first.id), 2), "the task is missing");
    let run = rig.spawn(&format!("follow-up {} --json 'Make it 2'", first.id));
    let brief = rig.agent("worker").work("test $(cat x) = 1 && echo 2 > x");
    ["Make it 2", "Fix login"].iter().for_each(|part| assert_has(&brief, part));
    rig.agent("reviewer").answer("approved", "");
    let second: RunView = run.end().with(0).json();
    assert_eq!((second.id.to_string(), &second.branch), (format!("{}-2", first.id), &first.branch));
    assert_eq!(rig.sh("git log --format=%s orrerix/fix-login"), "Make it 2\nFix login\nStart");
    assert_eq!(rig.orrerix(&format!("status {} --json", first.id)).json::<RunView>().id, first.id);
    rig.ok("apply");
    assert_eq!(read(rig.dir.join("x")), "2\n");
}

#[test]
fn clean_removes_only_work_that_has_been_merged_or_applied() {
    let rig = Rig::new();
    let [merged, applied, dirty, unmerged] = ["merged", "applied", "dirty", "unmerged"]
        .map(|name| rig.approved(name, &format!("echo x > {name}")));
    rig.start("live");
    let _live = rig.agent("worker");
    rig.sh("git merge -q orrerix/merged; git merge -q --no-edit orrerix/dirty; echo more > ../app-worktrees/dirty/more");
    rig.ok(&format!("apply {}", applied.id));
    let mut session = rig.session(&["clean"]);
    assert_eq!(rig.sh("ls ../app-worktrees"), "dirty\nlive\nunmerged");
    assert_eq!(
        rig.sh("git branch --list 'orrerix/*' --format='%(refname:lstrip=3)'"),
        "dirty\nlive\nunmerged"
    );
    assert!(!rig.sh("git for-each-ref").contains(&merged.id.to_string()));
    assert_has(&rig.fails(&format!("screen {}", merged.id), 1), "cleaned");
    assert_has(&rig.fails(&format!("follow-up {} More", merged.id), 1), "cleaned");

    let live = rig.status();
    session += &rig.session(&[
        &format!("clean --force {}", live.id),
        &format!("clean --force {}", unmerged.id),
    ]);
    let forced: Value = rig.orrerix(&format!("clean --force {} --json", dirty.id)).with(0).json();
    let kept = forced["removed"][0]["snapshots"][0].as_str().unwrap();
    assert_eq!(
        rig.sh(&format!("git gc -q --prune=now; git show {kept}:more; ls ../app-worktrees")),
        "more\nlive"
    );
    assert_eq!(rig.status().state, RunState::Working);
    assert_snapshot!(session);
}

#[test]
#[ignore = "it needs git-lfs, which .ci/run installs"]
fn large_files_arrive_whole_are_committed_as_pointers_and_are_applied_whole() {
    let rig = Rig::new();
    rig.sh(
        "git lfs install; git lfs track '*.bin'; echo old > a.bin; git add .; git commit -qm Lfs",
    );
    rig.approved("Task", "test $(cat a.bin) = old && echo new > a.bin && echo more > b.bin");
    assert_has(&rig.sh("git show orrerix/task:b.bin"), "oid sha256:");
    assert_eq!(rig.sh("git -C ../app-worktrees/task status --porcelain"), "");
    rig.ok("apply");
    assert_eq!(rig.sh("cat a.bin b.bin"), "new\nmore");
}
