//! Finding the project, its base, and what stops a run from starting.

use std::fs;
use std::os::unix::fs::symlink;

use orrerix_engine::Base;
use orrerix_git::{Error, Result, inspect, root};

use crate::world::{World, contents, write};

fn base(world: &World, named: Option<&str>) -> Result<Base> {
    inspect(&world.root, named, &world.env).map(|found| found.project.base.unwrap())
}

fn default(world: &World) -> (String, Option<String>) {
    let base = base(world, None).unwrap();
    assert_eq!(base.commit.as_str(), world.here(&format!("git rev-parse {}", base.name)));
    (base.name, base.default_branch)
}

/// A clone of a repository whose default branch is `ship/it`, with a remote named `my/fork`.
fn clone() -> World {
    let world = World::new();
    let script = "git -C project branch -m ship/it; git -C project branch main; mv project source
        git clone -q -o my/fork source project";
    world.sh(&world.top, script);
    world
}

#[test]
fn the_root_is_the_top_of_the_checkout_from_anywhere_in_it() {
    let world = World::new();
    symlink(world.root.join("src"), world.top.join("link")).unwrap();
    for dir in ["project", "project/src", "project/.git/refs", "link"] {
        assert_eq!(*root(&world.top.join(dir), &world.env).unwrap(), world.root, "{dir}");
    }
    let home = world.top.join("home");
    assert_eq!(*root(&home, &world.env).unwrap(), home);
}

#[test]
fn a_runs_worktree_belongs_to_its_project_and_a_persons_is_its_own() {
    let mut world = World::new();
    let ours = world.run().dir();
    assert_eq!(*root(&ours.join("src"), &world.env).unwrap(), world.root);

    world.here("git worktree add -q ../project-worktrees/mine");
    world.root = world.top.join("project-worktrees/mine");
    assert_eq!(*root(&world.root.join("src"), &world.env).unwrap(), world.root);
    assert_eq!(*root(&world.run().dir(), &world.env).unwrap(), world.root);
}

#[test]
fn each_thing_that_stops_a_run_is_named_and_nothing_is_left_behind() {
    let mut world = World::new();
    world.sh(&world.top, "git init -q empty; git clone -q --bare project bare.git");
    let before = contents(&world.top);
    let refusal = |dir| inspect(&world.top.join(dir), None, &world.env).unwrap_err();
    assert!(matches!(refusal("missing"), Error::NoFolder(_)));
    assert!(matches!(refusal("project/a.txt"), Error::NoFolder(_)));
    assert!(matches!(refusal("empty"), Error::NoCommits(_)));
    assert!(matches!(refusal("bare.git"), Error::Bare(_)));
    assert!(matches!(refusal("bare.git/refs"), Error::Bare(_)));
    for name in ["nope", "--all", "main:a.txt", "main..main", "@{upstream}"] {
        assert!(matches!(base(&world, Some(name)), Err(Error::UnknownBase(it)) if it == name));
    }
    assert_eq!(contents(&world.top), before);
    assert!(!world.top.join("project-worktrees").exists());

    write(world.top.join("project-worktrees"), "");
    assert!(matches!(base(&world, None), Err(Error::Unwritable(_))));
    world.set("PATH", world.top.join("home"));
    assert!(matches!(inspect(&world.top.join("home"), None, &world.env), Err(Error::NoGit)));
}

#[test]
fn a_foreign_repository_is_refused_until_the_suggested_command_is_run() {
    let mut world = World::folder("it's theirs").with_repository("");
    world.set("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    let refusal = base(&world, None).unwrap_err().to_string();
    world.sh(&world.top, refusal.split_once("run: ").unwrap().1);
    assert!(world.run().dir().join("a.txt").exists());
}

#[test]
fn the_default_branch_is_found_without_a_remote() {
    let world = World::new();
    let named = |name: &str| (name.to_owned(), Some(name.to_owned()));
    world.here("git switch -qc feature");
    assert_eq!(default(&world), named("main"));
    world.here("git branch line; git config --global init.defaultBranch line");
    assert_eq!(default(&world), named("line"));
    world.here("git branch -m line other; git branch -D main");
    assert_eq!(default(&world), named("feature"));
    world.here("git switch -q --detach");
    assert_eq!(default(&world), ("HEAD".to_owned(), None));
    world.here("git branch -m other orrerix/earlier");
    assert_eq!(default(&world), named("feature"));
}

#[test]
fn the_remotes_branch_is_used_only_if_the_local_one_is_missing_or_behind() {
    let world = clone();
    let ship = |name: &str| (name.to_owned(), Some("ship/it".to_owned()));
    assert_eq!(default(&world), ship("ship/it"));
    world.here("git -C ../source commit -q --allow-empty -m theirs; git fetch -q");
    assert_eq!(default(&world), ship("my/fork/ship/it"));
    world.here("git commit -q --allow-empty -m ours");
    assert_eq!(default(&world), ship("ship/it"));
    world.here("git switch -qc feature; git branch -D ship/it");
    assert_eq!(default(&world), ship("my/fork/ship/it"));
}

#[test]
fn a_base_may_be_a_branch_a_tag_a_commit_or_a_remotes_branch() {
    let world = clone();
    let first = world.here("git tag -a -m v1 v1; git rev-parse HEAD");
    let second = world.here("git commit -q --allow-empty -m second; git rev-parse HEAD");
    for (typed, name, commit) in [
        ("v1", "v1", &first),
        ("HEAD", "HEAD", &second),
        ("HEAD~1", "HEAD~1", &first),
        (&first[..8], &first[..8], &first),
        ("main", "my/fork/main", &first),
        ("ship/it", "ship/it", &second),
    ] {
        let base = base(&world, Some(typed)).unwrap();
        assert_eq!((&*base.name, base.commit.as_str()), (name, commit.as_str()));
    }
}

#[test]
fn uncommitted_changes_are_noticed_without_touching_the_index() {
    let world = World::new();
    let uncommitted = || inspect(&world.root, None, &world.env).unwrap().uncommitted;
    world.here("git config status.showUntrackedFiles no; touch -t 200101010000 a.txt x.log");
    write(world.root.join(".orrerix/plans/plan.md"), "plan");
    let before = world.git_state(&world.root);
    assert!(!uncommitted());
    fs::write(world.root.join("new.txt"), "").unwrap();
    assert!(uncommitted());
    assert_eq!(world.git_state(&world.root), before);
}
