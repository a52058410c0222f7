//! Making worktrees, and finding or rebuilding them.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use orrerix_engine::driver::{Caller, Workspaces};
use orrerix_engine::{Job, JobOutput};
use orrerix_git::Error;

use crate::world::{Run, World, contents, read, write};

/// Checks a worktree against the one that git makes, then takes it through an edit, a deletion by
/// hand and a commit.
fn works_like_gits(world: &World) -> Run<'_> {
    let mut run = world.run();
    world.here("git worktree add -q --detach ../by-git main");
    assert_eq!(contents(&run.dir()), contents(&world.top.join("by-git")));
    assert_eq!(run.sh("git status --porcelain"), "");
    assert_eq!(run.changed(), [""; 0]);

    run.sh("echo more >> a.txt; mkdir new; echo new > new/file.txt");
    assert_eq!(run.changed(), ["modified a.txt", "added new/file.txt"]);
    assert_eq!(run.rounds[1], world.gits_tree(&run.dir()).unwrap());
    let before = contents(&run.dir());
    fs::remove_dir_all(run.dir()).unwrap();
    assert!(run.prepare().unwrap().0);
    assert_eq!(contents(&run.dir()), before);
    run.seal().unwrap();
    assert_eq!(run.sh("git status --porcelain"), "");
    assert_eq!(contents(&run.dir()), before);
    run
}

#[test]
fn a_worktree_is_made_beside_the_repository_on_a_branch_of_its_own() {
    let world = World::new();
    world.here("ln -s a.txt link; echo true > run; chmod +x run; git add -A; git commit -qm more");
    let run = works_like_gits(&world);
    assert_eq!(run.dir(), world.top.join("project-worktrees/task"));
    assert_eq!(run.sh("git branch --show-current"), "orrerix/task");
    let git_dirs: Vec<_> = run.workspace().git_dirs.iter().map(ToString::to_string).collect();
    let gits = run.sh("git rev-parse --path-format=absolute --git-dir --git-common-dir");
    assert_eq!(git_dirs.join("\n"), gits);
    world.here("git fsck --strict");
}

#[test]
fn the_port_does_a_job_in_its_callers_environment() {
    let world = World::new();
    let run = world.start("task");
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let work = |caller| runtime.block_on(world.spaces.work(run.order(run.preparation()), caller));
    assert!(work(Arc::default()).unwrap_err().contains("git was not found"));
    let caller = Caller { env: world.env.clone(), ..Caller::default() };
    assert!(matches!(work(Arc::new(caller)), Ok(JobOutput::Prepared { rebuilt: false, .. })));
}

#[cfg(target_os = "linux")]
#[test]
fn any_path_works() {
    use std::os::unix::ffi::OsStrExt;
    let name = std::ffi::OsStr::from_bytes(b"-caf\xe9 \"*\\ $x\n:y");
    let world = World::folder(name).with_repository("");
    let run = works_like_gits(&world);
    assert_eq!(*orrerix_git::root(&run.dir(), &world.env).unwrap(), world.root);
}

#[test]
fn sha256_works() {
    works_like_gits(&World::folder("project").with_repository("--object-format=sha256"));
}

#[test]
fn reftable_works_wherever_git_has_it() {
    let world = World::folder("project");
    let known =
        world.try_sh(&world.top, "git init -q --ref-format=reftable probe").status.success();
    works_like_gits(&world.with_repository(if known { "--ref-format=reftable" } else { "" }));
}

#[test]
fn files_outside_a_sparse_checkout_are_not_taken_for_deleted() {
    for options in ["--no-sparse-index", "--sparse-index"] {
        let world = World::new();
        world.here(&format!("git sparse-checkout set --cone {options} docs"));
        assert!(!works_like_gits(&world).dir().join("src").exists());
    }
}

#[test]
fn a_partial_clone_fetches_what_it_lacks() {
    let world = World::new();
    let script = r#"mv project source; git -C source config uploadpack.allowFilter true
        git clone -q --no-checkout --filter=blob:none "file://$PWD/source" project"#;
    world.sh(&world.top, script);
    works_like_gits(&world);
}

#[test]
fn filters_run_with_the_callers_settings_and_variables() {
    let mut world = World::new();
    world.set("MARK", "x");
    world.here(
        r#"git config --global filter.mark.smudge 'sed "s/^/${MARK:?}/"'
        git config --global filter.mark.clean 'sed "s/^${MARK:?}//"'
        git config --global filter.mark.required true
        echo 'b.txt filter=mark' > src/.gitattributes; git add -A; git commit -qm filter"#,
    );
    let mut run = works_like_gits(&world);
    assert_eq!(read(run.dir().join("src/b.txt")), "xb\n");
    run.sh("echo xc > src/b.txt");
    let tree = run.snapshot().tree;
    assert_eq!(world.here(&format!("git show {tree}:src/b.txt")), "c");
}

#[test]
fn line_endings_follow_the_callers_settings() {
    let mut world = World::new();
    write(world.top.join("settings"), "[include]\npath = ~/.gitconfig\n[core]\nautocrlf = true\n");
    world.set("GIT_CONFIG_GLOBAL", world.top.join("settings"));
    let mut run = world.run();
    assert_eq!(read(run.dir().join("src/b.txt")), "b\r\n");
    write(run.dir().join("src/b.txt"), "b\r\nc\r\n");
    assert_eq!(run.snapshot().stat.to_string(), "1 file, +1 -0");
}

#[test]
fn submodules_come_from_the_persons_own_copies() {
    let world = World::new();
    world.here(
        "git config --global protocol.file.allow always
        git clone -q . ../inner; git clone -q . ../outer
        (cd ../outer; git submodule -q add ${HOME%/home}/inner inner; git commit -qm inner)
        git submodule -q add ${HOME%/home}/outer lib; git submodule -q add ${HOME%/home}/inner unused
        git submodule -q update --init --recursive; git commit -qm lib
        git submodule -q deinit unused; rm -rf ../inner ../outer",
    );
    let settings = read(world.root.join(".git/config"));
    let mut run = world.start("task");
    let (_, remarks) = run.prepare().unwrap();
    assert!(remarks[0].ends_with(": unused"), "{remarks:?}");
    assert_eq!(read(run.dir().join("lib/inner/src/b.txt")), "b\n");
    assert_eq!(run.sh("git status --porcelain"), "");
    assert_eq!(
        run.sh("git -C lib remote get-url origin"),
        world.here("git -C lib remote get-url origin")
    );
    assert_eq!(run.changed(), [""; 0]);
    assert_eq!(read(world.root.join(".git/config")), settings);
}

#[test]
fn a_failing_hook_is_reported_and_a_retry_reuses_the_worktree() {
    let world = World::new();
    world.here(
        r#"git config core.hooksPath hooks.log; mkdir hooks.log; cd hooks.log
        printf '#!/bin/sh\necho "$@" >> ran.log\ntest -e ~/mended || { echo no tool; exit 1; }\n' \
            > post-checkout; chmod +x post-checkout"#,
    );
    let mut run = world.start("task");
    assert!(matches!(run.prepare(), Err(Error::Hook { output, .. }) if output == "no tool"));
    write(world.top.join("home/mended"), "");
    run.prepare().unwrap();
    run.prepare().unwrap();
    assert_eq!(run.branch(), "orrerix/task");
    let call = format!("{} {} 1\n", "0".repeat(40), world.here("git rev-parse main"));
    assert_eq!(read(run.dir().join("ran.log")), call.repeat(2));
}

#[test]
fn a_taken_name_gets_a_new_one_and_the_old_is_untouched() {
    let world = World::new();
    world.here(
        "git branch orrerix/task; git branch orrerix/task-2/part
        git update-ref refs/remotes/origin/orrerix/task-3 HEAD
        git worktree add -q --detach ../project-worktrees/task-4; rm -r ../project-worktrees/task-4
        mkdir ../project-worktrees/task-5; git commit -q --allow-empty -m later",
    );
    let run = world.run();
    assert_eq!(run.branch(), "orrerix/task-6");
    assert_eq!(world.here("git rev-parse orrerix/task"), world.here("git rev-parse main~1"));
}

#[test]
fn a_branch_that_blocks_the_prefix_is_stepped_around() {
    let world = World::new();
    world.here("git branch orrerix");
    assert_eq!(world.run().branch(), "orrerix-task");
}

#[test]
fn runs_of_one_name_that_start_at_once_each_get_their_own() {
    let world = World::new();
    let dirs: BTreeSet<_> = std::thread::scope(|scope| {
        let runs: Vec<_> = (0..8).map(|_| scope.spawn(|| world.run())).collect();
        runs.into_iter().map(|run| run.join().unwrap().dir()).collect()
    });
    assert_eq!(dirs.len(), 8);
    for dir in dirs {
        assert_eq!(contents(&dir), contents(&world.root));
    }
}

#[test]
fn a_worktree_whose_report_was_lost_is_adopted() {
    let world = World::new();
    let mut run = world.run();
    let first = run.workspace.take().unwrap();
    write(first.dir.join("a.txt"), "edited");
    assert_eq!(run.prepare().unwrap(), (false, vec![]));
    assert_eq!(run.workspace(), first);
    assert_eq!(read(first.dir.join("a.txt")), "edited");
}

#[test]
fn a_checkout_that_broke_off_is_finished_by_the_retry() {
    let world = World::new();
    world.here(
        "echo 'b.txt filter=broken' > .gitattributes; git add -A; git commit -qm filter
        git config filter.broken.smudge false; git config filter.broken.clean cat
        git config filter.broken.required true",
    );
    let mut run = world.start("task");
    assert!(run.prepare().unwrap_err().to_string().contains("filter"));
    world.here("git config filter.broken.smudge cat");
    run.prepare().unwrap();
    assert_eq!(run.branch(), "orrerix/task");
    assert_eq!(contents(&run.dir()), contents(&world.root));
}

#[test]
fn a_deleted_worktree_is_rebuilt_with_its_untracked_files() {
    for afterwards in [
        "true",
        "git worktree prune",
        "git worktree prune; git branch -D orrerix/task; git gc -q --prune=now",
        "git worktree prune; git switch -q orrerix/task",
    ] {
        let world = World::new();
        let mut run = world.run();
        run.sh(
            "echo 1 > kept.txt; git add .; git commit -qm one; rm a.txt; echo 2 > untracked.txt",
        );
        run.sh("echo 3 > forced.log; git add -f forced.log");
        let (tree, before) = (run.snapshot().tree, contents(&run.dir()));
        fs::remove_dir_all(run.dir()).unwrap();
        world.here(afterwards);
        let lost = run.job(Job::Snapshot { workspace: run.workspace(), previous: tree.clone() });
        assert!(matches!(lost, Err(Error::Gone(_))));

        // The same order twice, as after a crash, has the same answer.
        let order = run.order(run.preparation());
        for _ in 0..2 {
            let output = world.spaces.perform(&order, &world.env).unwrap();
            assert!(matches!(output, JobOutput::Prepared { rebuilt: true, .. }));
        }
        assert!(!run.prepare().unwrap().0);
        assert_eq!(contents(&run.dir()), before, "{afterwards}");
        assert_eq!(run.snapshot().tree, tree);
    }
}

#[test]
fn a_rebuild_keeps_commits_that_are_newer_than_the_last_snapshot() {
    let world = World::new();
    let mut run = world.run();
    run.sh("echo work > a.txt");
    run.snapshot();
    run.seal().unwrap();
    run.sh("echo touched up > a.txt; git commit -qam later");
    world.here("git worktree remove ../project-worktrees/task");
    run.prepare().unwrap();
    assert_eq!(read(run.dir().join("a.txt")), "touched up\n");
}

#[test]
fn files_in_the_place_of_a_lost_worktree_are_moved_aside() {
    let world = World::new();
    let mut run = world.run();
    run.sh("echo unsaved > a.txt; rm .git");
    let (rebuilt, remarks) = run.prepare().unwrap();
    assert!(rebuilt && remarks[0].ends_with("task.found-1"));
    assert_eq!(read(run.dir().with_extension("found-1").join("a.txt")), "unsaved\n");
    assert_eq!(contents(&run.dir()), contents(&world.root));
}

#[test]
fn listed_files_are_copied_and_enter_no_snapshot() {
    for settings in ["true", "git config core.fileMode false"] {
        let world = World::new();
        world.here(settings);
        world.here(
            r"echo secret > .env; chmod 600 .env; mkdir -p deps/x; echo x > deps/x/x.log
            echo no > other.txt; echo out > ../outside; ln -s ../outside link; echo mine > a.txt",
        );
        let mut run = world.start("task");
        run.copy = ["./.env", "deps/", "link", "a.txt", "../outside"].map(String::from).into();
        assert!(run.prepare().unwrap().1[0].contains("../outside"));
        assert_eq!(run.sh("cat .env deps/x/x.log link; head -1 a.txt"), "secret\nx\nout\n1");
        assert_eq!(run.sh("find . -name other.txt -o -perm 600 -name .env"), "./.env");
        assert_eq!(run.changed(), [""; 0]);
        run.sh("echo more >> .env; rm .gitignore; git add -A; git commit -qm careless");
        assert_eq!(run.changed(), ["deleted .gitignore"]);
    }
}
