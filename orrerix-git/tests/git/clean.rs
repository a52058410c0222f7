//! Removing workspaces, but never the only copy of any work.

use orrerix_engine::{RunState, RunView};
use orrerix_git::{Error, Paths, Reason};

use crate::world::{World, contents, read};

const WORK: &str = "echo work > src/b.txt; git commit -qam one; echo new > new.txt";

fn reason(world: &World, view: &RunView) -> Option<Reason> {
    world.spaces.assess(view, &world.env).unwrap().reason
}

fn assert_nothing_is_left(world: &World) {
    assert_eq!(world.here("git for-each-ref refs/heads/orrerix 'refs/orrerix/0*/*'"), "");
    assert_eq!(world.here("git worktree list | wc -l").trim(), "1");
    assert_eq!(world.here("ls .git/orrerix-runs ../data/locks | grep 000 || true"), "");
    assert!(!world.top.join("project-worktrees").exists());
    world.here("git fsck");
}

#[test]
fn work_that_has_landed_in_any_way_is_removed() {
    for landing in [
        "git merge -q orrerix/task",
        "git merge -q --no-ff orrerix/task; git switch -qc elsewhere HEAD~1",
        "git switch -qc feature; git merge -q orrerix/task",
        "git merge -q --squash orrerix/task; git commit -qm squashed",
        "git cherry-pick main..orrerix/task; git switch -q --detach HEAD~2",
        "git merge -q --squash orrerix/task; git commit -qm s; echo x > new.txt; git commit -qam x",
        "git update-ref refs/remotes/origin/main orrerix/task",
        "git -C ../project-worktrees/task rebase -q main; git merge -q orrerix/task",
        "git diff main...orrerix/task | git apply; echo mine >> a.txt",
        "git merge -q orrerix/task; rm -r ../project-worktrees/task",
    ] {
        let world = World::new();
        let view = world.run().approve(&format!("{WORK}; mkdir ro; : > ro/x.log"));
        world.here("echo 10 >> a.txt; git commit -qam later");
        assert_eq!(reason(&world, &view), Some(Reason::Unmerged));
        world.here(landing);
        world.here("chmod 555 ../project-worktrees/task/ro 2> /dev/null || true");
        assert_eq!(reason(&world, &view), None, "{landing}");
        let files = contents(&world.root);
        let removed = world.spaces.remove(&view, false, &world.env).unwrap();
        assert!(removed.bytes > 0 && removed.kept.is_none());
        assert_nothing_is_left(&world);
        assert_eq!(contents(&world.root), files);
        assert_eq!(world.spaces.remove(&view, false, &world.env).unwrap().bytes, 0);
    }
}

#[test]
fn work_that_is_nowhere_else_stays_with_its_reason() {
    let paths = |name: &str| Paths(vec![name.into()]);
    let (merged, unmerged) = ("git -C ../../project merge -q orrerix/task", Reason::Unmerged);
    for (script, expected) in [
        ("git update-ref refs/remotes/origin/orrerix/task HEAD", unmerged.clone()),
        ("git -C ../../project merge -q orrerix/task~1", unmerged.clone()),
        ("git reset -q --hard main", unmerged.clone()),
        ("git reset -q main; rm -r ../task", unmerged.clone()),
        ("MERGED; echo later > a.txt; git commit -qam later", unmerged.clone()),
        ("MERGED; git switch -q --detach; : > a.txt; git commit -qam x; rm -r ../task", unmerged),
        ("MERGED; echo later > a.txt", Reason::Uncommitted(paths("a.txt"))),
        ("MERGED; touch untracked", Reason::Uncommitted(paths("untracked"))),
        ("MERGED; git revert -n HEAD", Reason::Uncommitted(paths("new.txt"))),
        ("MERGED; git clone -q . sub; touch sub/file", Reason::Nested(paths("sub"))),
        ("MERGED; git worktree lock .", Reason::Locked),
    ] {
        let world = World::new();
        let mut run = world.run();
        let view = run.approve(WORK);
        run.sh(&script.replace("MERGED", merged));
        assert_eq!(reason(&world, &view), Some(expected), "{script}");
        let before = contents(&world.top);
        assert!(matches!(
            world.spaces.remove(&view, false, &world.env),
            Err(Error::NotRemovable(_))
        ));
        assert_eq!(contents(&world.top), before);
    }
}

#[test]
fn applied_work_counts_only_while_the_checkout_has_it() {
    let world = World::new();
    let view = world.run().approve(WORK);
    world.spaces.apply(&view, &world.root, &world.env).unwrap();
    assert_eq!(reason(&world, &view), None);
    world.here("rm new.txt");
    assert_eq!(reason(&world, &view), Some(Reason::Unmerged));
}

#[test]
fn a_follow_up_that_only_takes_work_back_has_not_landed_with_that_work() {
    for landing in ["git merge -q orrerix/task", "git restore -s orrerix/task .; git add -A"] {
        let world = World::new();
        let mut run = world.run();
        run.approve(WORK);
        world.here(landing);
        run.id.number = 2;
        let mut view = run.approve("rm new.txt");
        view.work.start = run.rounds.first().cloned();
        assert_eq!(reason(&world, &view), Some(Reason::Unmerged));
        world.here("git commit -q --allow-empty -m landed");
        assert_eq!(reason(&world, &view), Some(Reason::Unmerged));
        world.here("rm new.txt");
        assert_eq!(reason(&world, &view), None);
    }
}

#[test]
fn a_submodule_stays_only_for_work_of_its_own() {
    let world = World::new();
    world.here(
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ${HOME%/home}/lib
        git commit -qm lib",
    );
    let run = world.run();
    let view = run.view(RunState::Stopped);
    assert_eq!(reason(&world, &view), None);
    run.sh("cd lib; git switch -qc mine; git commit -q --allow-empty -m x; git switch -qd HEAD~1");
    assert_eq!(reason(&world, &view), Some(Reason::Nested(Paths(vec!["lib".into()]))));
}

#[test]
fn a_live_run_stays_even_under_force_and_an_unchanged_one_goes() {
    let world = World::new();
    let (run, neighbour) = (world.run(), world.run());
    let held = run.view(RunState::Held);
    let assessment = world.spaces.assess(&held, &world.env).unwrap();
    assert!(assessment.reason == Some(Reason::Live) && assessment.bytes > 0);
    assert!(matches!(world.spaces.remove(&held, true, &world.env), Err(Error::Live)));
    world.spaces.remove(&run.view(RunState::Stopped), false, &world.env).unwrap();
    assert_eq!(contents(&neighbour.dir()), contents(&world.root));

    // This one ended before it heard of its worktree.
    let mut unheard = neighbour.view(RunState::Stopped);
    unheard.work = Default::default();
    world.spaces.remove(&unheard, false, &world.env).unwrap();
    assert_nothing_is_left(&world);
}

#[test]
fn force_keeps_the_last_snapshot_and_the_commits() {
    let world = World::folder("project").with_repository("");
    let mut run = world.run();
    let view = run.approve(WORK);
    let tip =
        run.sh("echo unsaved > a.txt; git clone -q . sub; echo in > sub/file; git rev-parse HEAD");
    let files = contents(&run.dir());
    let kept = world.spaces.remove(&view, true, &world.env).unwrap().kept.unwrap();
    assert_nothing_is_left(&world);
    world.here("git reflog expire --expire=now --all; git gc -q --prune=now");
    world.sh(&world.top, &kept.command);
    world.here(&format!("git switch -q kept-{}; git merge-base --is-ancestor {tip} HEAD", view.id));
    assert_eq!(contents(&world.root), files);
}

#[test]
fn what_has_become_someone_elses_is_left_alone() {
    let world = World::new();
    let mut run = world.run();
    let view = run.approve(WORK);
    world.here("git worktree remove ../project-worktrees/task; git switch -q orrerix/task");
    assert_eq!(reason(&world, &view), Some(Reason::CheckedOut(world.root.clone().into())));
    world.here("mkdir ../project-worktrees/task; echo mine > ../project-worktrees/task/file");
    assert_eq!(reason(&world, &view), Some(Reason::Disowned(run.dir().into())));
    assert_eq!(world.spaces.remove(&view, true, &world.env).unwrap().remarks.len(), 2);
    assert_eq!(read(run.dir().join("file")), "mine\n");
    assert_eq!(world.here("git status --porcelain"), "");
}

#[test]
fn a_plain_folders_snapshots_go_and_the_folder_stays() {
    let world = World::folder("plain");
    let mut run = world.run();
    let view = run.approve("echo work > a.txt");
    assert_eq!(reason(&world, &run.view(RunState::Stopped)), Some(Reason::OnlyWayBack));
    world.here("mv a.txt ~");
    assert_eq!(reason(&world, &view), Some(Reason::Unmerged));
    world.here("mv ~/a.txt .; echo mine > b.txt");
    world.spaces.remove(&view, false, &world.env).unwrap();
    assert_eq!(world.here("ls ../data/snapshots; cat a.txt b.txt"), "work\nmine");

    let run = world.run();
    run.sh("echo '* export-ignore' > .gitattributes");
    let stopped = run.view(RunState::Stopped);
    let kept = world.spaces.remove(&stopped, true, &world.env).unwrap().kept.unwrap();
    world.sh(&world.top, &kept.command);
    world.here(&format!("diff -r . ../kept-{}", run.id));
}

#[test]
fn applied_work_may_be_changed_further_but_not_reverted() {
    let reverted = |name: &str| Some(Reason::Reverted(Paths(vec![name.into()])));
    for (script, expected) in [
        ("echo tweaked > a.txt; git commit -qam tweaked", None),
        ("echo tweaked > new.txt", None),
        ("echo tweaked > a.txt; rm new.txt", reverted("new.txt")),
        ("git checkout -q a.txt", reverted("a.txt")),
        ("git checkout -q a.txt; echo 10 >> a.txt; git commit -qam other", reverted("a.txt")),
    ] {
        let world = World::new();
        let mut view = world.run().approve("(echo work; seq 2 9) > a.txt; echo new > new.txt");
        let applied = world.spaces.apply(&view, &world.root, &world.env).unwrap();
        world.here(script);
        assert_eq!(reason(&world, &view), Some(Reason::Unmerged), "{script}");
        view.work.applied = Some(applied.tree);
        assert_eq!(reason(&world, &view), expected, "{script}");
    }
}

#[test]
fn force_lets_go_of_a_run_whose_repository_is_gone_and_leaves_its_files() {
    for script in
        ["mv project moved", "rm -rf project/.git", "mv project moved; git clone -q moved project"]
    {
        let world = World::new();
        let mut run = world.run();
        let view = run.approve(WORK);
        let files = contents(&run.dir());
        world.sh(&world.top, script);
        assert_eq!(reason(&world, &view), Some(Reason::NoRepository(world.root.clone().into())));
        let removed = world.spaces.remove(&view, true, &world.env).unwrap();
        assert!(removed.remarks[0].starts_with(run.dir().to_str().unwrap()), "{script}");
        assert!(removed.remarks[1].contains("orrerix/task"));
        assert_eq!(contents(&run.dir()), files);
    }
}
