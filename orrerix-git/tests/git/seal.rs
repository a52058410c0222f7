//! Committing the finished work, whatever the worker has done with git.

use orrerix_engine::{Job, JobOutput};
use orrerix_git::Error;

use crate::world::{World, contents, write};

#[test]
fn the_branch_ends_up_with_the_work_and_all_of_the_workers_commits() {
    let commit =
        "echo $((n += 1)) > file-$n; git add -A; git commit -qm worker; git rev-parse HEAD";
    for (script, commits) in [
        ("echo work > a.txt", "2"),
        ("COMMIT", "2"),
        ("COMMIT; echo more > a.txt", "3"),
        ("git switch -qc mine; COMMIT", "2"),
        ("git switch -q --detach; COMMIT; echo more > a.txt", "3"),
        ("COMMIT; git switch -q --detach main; COMMIT", "4"),
        ("git branch -m renamed; COMMIT", "2"),
        ("git switch -q --orphan new; echo work > a.txt", "2"),
        ("COMMIT; git rebase -q --exec false main >&2 || true; echo more > a.txt", "3"),
    ] {
        let world = World::new();
        let mut run = world.run();
        let made = run.sh(&format!("n=0; {}", script.replace("COMMIT", commit)));
        let (tree, files) = (run.snapshot().tree, contents(&run.dir()));
        let sealed = run.seal().unwrap();
        assert_eq!(run.seal().unwrap(), sealed);
        let tip = world.here("git rev-parse orrerix/task orrerix/task^{tree}");
        assert_eq!(tip, format!("{sealed}\n{tree}"), "{script}");
        assert_eq!(world.here("git rev-list --count orrerix/task"), commits, "{script}");
        for commit in made.lines() {
            world.here(&format!("git merge-base --is-ancestor {commit} orrerix/task"));
        }
        assert_eq!(
            run.sh("git status"),
            "On branch orrerix/task\nnothing to commit, working tree clean"
        );
        assert_eq!(contents(&run.dir()), files);
    }
}

#[test]
fn changes_after_the_approval_stay_uncommitted_and_visible() {
    let world = World::new();
    let mut run = world.run();
    run.sh("echo work > a.txt; echo new > new.txt");
    run.snapshot();
    run.sh("echo later > a.txt; touch leftover");
    run.seal().unwrap();
    assert_eq!(run.sh("git status --porcelain"), " M a.txt\n?? leftover");
    assert_eq!(run.sh("git show HEAD:a.txt"), "work");
}

#[test]
fn the_commit_is_in_the_callers_name_or_else_in_ours() {
    let author = |world: &World| {
        let mut run = world.run();
        run.sh("echo work > a.txt");
        run.snapshot();
        run.seal().unwrap();
        run.sh("git log -1 --format='%an, %cn: %B'")
    };
    let mut world = World::new();
    world.set("GIT_AUTHOR_NAME", "Author");
    assert_eq!(author(&world), "Author, Test: Do the task");
    let world = World::new();
    write(world.top.join("home/.gitconfig"), "[user]\nuseConfigOnly = true\n");
    assert_eq!(author(&world), "orrerix, orrerix: Do the task");
}

#[test]
fn no_hook_runs() {
    let world = World::new();
    let mut run = world.run();
    world.here(
        r"mkdir -p .git/hooks; cd .git/hooks
        for hook in pre-commit commit-msg post-commit reference-transaction post-index-change; do
            printf '#!/bin/sh\ntouch ~/hooked\nexit 1\n' > $hook; chmod +x $hook
        done",
    );
    run.sh("echo work > a.txt");
    run.snapshot();
    run.seal().unwrap();
    assert!(!world.top.join("home/hooked").exists());
}

#[test]
fn the_commit_is_signed_if_that_works_unattended() {
    let signer = r#"cat > /dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo mark"#;
    for (program, signed) in [(signer, true), ("exit 2", false)] {
        let world = World::new();
        write(world.top.join("home/program"), format!("#!/bin/sh\n{program}\n"));
        world.here("cp ~/program ~/sign; chmod +x ~/sign");
        world.here("git config commit.gpgSign true; git config gpg.program ~/sign");
        let mut run = world.run();
        run.sh("echo work > a.txt");
        let (tree, message) = (run.snapshot().tree, "Work".to_owned());
        let sealed = run.job(Job::Seal { workspace: run.workspace(), tree, message }).unwrap();
        let JobOutput::Sealed { remarks, .. } = sealed else { panic!("{sealed:?}") };
        assert_eq!(remarks.concat().contains("is not signed"), !signed);
        assert_eq!(run.sh("git cat-file commit HEAD").contains("gpgsig mark"), signed);
    }
}

#[test]
fn a_branch_that_the_person_has_checked_out_is_not_moved_under_them() {
    let world = World::new();
    let mut run = world.run();
    run.sh("git switch -q --detach; echo work > a.txt");
    run.snapshot();
    world.here("git switch -q orrerix/task");
    assert!(matches!(run.seal(), Err(Error::BranchInUse { .. })));
    assert_eq!(world.here("git status --porcelain"), "");
    world.here("git switch -q main");
    run.seal().unwrap();
}

#[test]
fn no_commit_of_the_sealed_branch_holds_a_copy() {
    for script in [
        "git add -A; git commit -qm two",
        "git add -A; git commit -qm two; git rm -q --cached .env; git commit -qm three",
        "git switch -q --detach; git add -A; git commit -qm two",
        "git add -A; git commit -qm two; git merge -q --no-edit main",
    ] {
        let world = World::new();
        let secret = world.here("echo secret > .env; git hash-object .env");
        let mut run = world.start("task");
        run.copy = vec![".env".to_owned()];
        assert!(run.prepare().unwrap().1[0].contains(".env"));
        world.here("git commit -q --allow-empty -m later");
        let early = run.sh("echo 1 > a.txt; git commit -qam one; git rev-parse HEAD");
        let original = run.sh(&format!("echo 2 > a.txt; {script}; git rev-parse HEAD"));
        let log = "git log --format='%an %ad %cn %cd %B' --date=raw --topo-order";
        let (story, files, tree) = (run.sh(log), contents(&run.dir()), run.snapshot().tree);

        let sealed = run.seal().unwrap();
        assert_eq!(run.seal().unwrap(), sealed);
        assert!(!world.here("git rev-list --objects orrerix/task").contains(&secret), "{script}");
        assert_eq!(world.here("git rev-parse orrerix/task^{tree}"), tree.as_str());
        assert_eq!((run.sh(log), contents(&run.dir())), (story, files));
        world.here(&format!("git merge-base --is-ancestor {early} orrerix/task; git fsck"));
        assert_ne!(
            world.here(&format!("git for-each-ref --points-at {original} refs/orrerix")),
            ""
        );
        world.here("git merge -q --no-edit orrerix/task");
        let view = run.view(orrerix_engine::RunState::Approved);
        world.spaces.remove(&view, false, &world.env).unwrap();
        assert_eq!(world.here("git for-each-ref refs/orrerix"), "");
    }
}
