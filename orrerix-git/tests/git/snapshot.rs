//! Snapshots, restoring them, and changes that went astray.

use std::fs;
use std::os::unix::fs::MetadataExt;

use orrerix_engine::{ChangeKind, FileChange, Job, JobOutput, Timestamp};
use orrerix_git::Error;

use crate::world::{World, contents, read, write};

#[test]
fn a_snapshot_says_what_changed_since_the_base_and_since_the_last() {
    let world = World::new();
    let mut run = world.run();
    run.sh(r"echo 10 >> a.txt; git commit -qam ten; rm src/b.txt; printf '\0\1' > blob; : > x.log");
    write(run.dir().join(".orrerix/plans/plan.md"), "plan");
    assert_eq!(run.changed(), ["modified a.txt", "added blob", "deleted src/b.txt"]);
    run.sh("chmod +x blob");
    let second = run.snapshot();
    let change = FileChange { path: "blob".into(), kind: ChangeKind::Modified };
    assert_eq!(second.since_previous, [change]);
    assert_eq!(second.stat.to_string(), "3 files, +1 -1");
}

#[test]
fn an_edit_of_the_same_size_right_after_checkout_is_seen() {
    let world = World::new();
    for _ in 0..5 {
        let mut run = world.run();
        write(run.dir().join("src/b.txt"), "c\n");
        assert_eq!(run.changed(), ["modified src/b.txt"]);
    }
}

#[test]
fn the_callers_own_ignore_file_counts() {
    let mut world = World::new();
    write(world.top.join("home/.config/git/ignore"), "by-home\n");
    write(world.top.join("xdg/git/ignore"), "by-xdg\n");
    write(world.top.join("home/named"), "by-name\n");
    let kept = |world: &World| {
        let mut run = world.run();
        run.sh("touch by-home by-name by-xdg");
        run.changed().join(" ").replace("added ", "")
    };
    assert_eq!(kept(&world), "by-name by-xdg");
    world.set("XDG_CONFIG_HOME", world.top.join("xdg"));
    assert_eq!(kept(&world), "by-home by-name");
    world.here("git config --global core.excludesFile '~/named'");
    assert_eq!(kept(&world), "by-home by-xdg");
}

#[test]
fn every_snapshot_outlives_a_collection_and_shows_in_no_log() {
    let world = World::new();
    let mut run = world.run();
    for round in 0..3 {
        write(run.dir().join("new.txt"), round.to_string());
        run.snapshot();
    }
    world.here("git gc -q --prune=now; git fsck --strict");
    for (round, tree) in run.rounds.iter().enumerate() {
        assert_eq!(world.here(&format!("git show {tree}:new.txt")), round.to_string());
    }
    assert_eq!(world.here("git rev-list --all --count"), "1");
}

#[test]
fn a_snapshot_works_amid_a_conflict_and_beside_a_locked_index() {
    let world = World::new();
    let mut run = world.run();
    world.here("echo theirs > a.txt; git commit -qam theirs");
    run.sh("echo ours > a.txt; git commit -qam ours; ! git merge main; echo n > n; git add -N n");
    run.sh(r#"touch "$(git rev-parse --git-path index.lock)""#);
    let before = world.git_state(&run.dir());
    assert_eq!(run.snapshot().tree, world.gits_tree(&run.dir()).unwrap());
    assert_eq!(world.git_state(&run.dir()), before);
}

#[test]
fn a_nested_repository_without_commits_is_saved_as_files() {
    let world = World::new();
    let mut run = world.run();
    run.sh("git init -q new; git init -q new/deeper; touch new/a new/x.log new/deeper/b");
    run.sh("git clone -q . cloned; git init -q empty");
    assert_eq!(run.changed(), ["added cloned", "added new/a", "added new/deeper/b"]);
    run.restore(&run.base()).unwrap();
    run.sh("test -e cloned/a.txt -a -d new/.git -a ! -e new/a");
}

#[test]
fn a_repository_in_the_place_of_tracked_files_is_saved_as_files() {
    let world = World::new();
    let mut run = world.run();
    run.sh("rm -r a.txt src; git init -q a.txt; touch a.txt/new");
    run.sh("git init -q src; cd src; touch new; git add new; git commit -qm new");
    let expected = ["deleted a.txt", "added a.txt/new", "deleted src/b.txt", "added src/new"];
    assert_eq!(run.changed(), expected);
}

#[test]
fn restore_brings_back_work_that_a_reviewer_threw_away() {
    let world = World::new();
    let mut run = world.run();
    run.sh("echo work > a.txt; rm -r src; echo file > src; mkdir d; echo new > d/new; : > x.log");
    let (work, files) = (run.snapshot().tree, contents(&run.dir()));
    run.sh("git checkout -q -- .; rm -r d; mkdir e; echo left > e/over");
    let (spoiled, state) = (world.gits_tree(&run.dir()).unwrap(), world.git_state(&run.dir()));
    assert_eq!(run.restore(&work).unwrap(), spoiled);
    assert_eq!(contents(&run.dir()), files);
    assert!(!run.dir().join("e").exists());
    assert_eq!(world.git_state(&run.dir()), state);
    assert_eq!(run.restore(&work).unwrap(), work);
    world.here(&format!("git gc -q --prune=now; git cat-file -e {spoiled}:e/over"));
}

#[test]
fn restore_saves_an_ignored_file_that_it_replaces() {
    let world = World::new();
    let mut run = world.run();
    run.sh("echo first > notes");
    let work = run.snapshot().tree;
    run.sh("echo notes >> .gitignore; echo second > notes");
    let replaced = run.restore(&work).unwrap();
    assert_eq!(read(run.dir().join("notes")), "first\n");
    assert_eq!(world.here(&format!("git show {replaced}:notes")), "second");
}

#[test]
fn undoing_a_restore_keeps_the_files_that_were_ignored_before_it() {
    let world = World::new();
    let run = world.run();
    run.sh("echo deps >> .gitignore; mkdir deps; echo dist > deps/.gitignore; touch deps/code");
    let before = contents(&run.dir());
    let replaced = run.restore(&run.base()).unwrap();
    run.sh("touch surplus");
    run.restore(&replaced).unwrap();
    assert_eq!(contents(&run.dir()), before);
}

#[test]
fn restore_refuses_to_replace_a_folder_of_ignored_files() {
    let world = World::new();
    let run = world.run();
    run.sh("rm a.txt src/b.txt; mkdir a.txt; echo precious > a.txt/x.log");
    let before = contents(&run.dir());
    assert!(
        matches!(run.restore(&run.base()), Err(Error::InTheWay(it)) if it.0 == ["a.txt".into()])
    );
    assert_eq!(contents(&run.dir()), before);
}

#[test]
fn strays_are_the_checkouts_changes_since_the_run_began() {
    let world = World::new();
    let run = world.run();
    world.here("echo earlier > a.txt");
    let changed_at = |name| {
        let file = fs::metadata(world.root.join(name)).unwrap();
        u64::try_from(file.ctime() * 1000 + file.ctime_nsec() / 1_000_000).unwrap()
    };
    let since = changed_at("a.txt") + 1;
    while {
        write(world.root.join("new.txt"), "stray");
        changed_at("new.txt") < since
    } {}
    world.here("rm -r src; touch x.log");
    let strays = run.job(Job::FindStrays { since: Timestamp(since) }).unwrap();
    assert_eq!(strays, JobOutput::Strays(vec!["src/b.txt".into(), "new.txt".into()]));
}

#[test]
fn a_snapshot_is_taken_again_after_a_kill_in_the_middle_of_keeping_it() {
    let world = World::new();
    let mut run = world.run();
    run.sh("touch new");
    let tree = run.snapshot().tree;
    run.sh(&format!("cd $(git rev-parse --git-common-dir)/refs/orrerix/*; mv {tree} {tree}.lock"));
    assert_eq!(run.snapshot().tree, tree);
    assert!(run.sh("git for-each-ref refs/orrerix").contains(tree.as_str()));
}

#[test]
fn a_named_pipe_in_the_place_of_rules_counts_as_an_empty_file() {
    let world = World::new();
    world.here("mkfifo src/.gitignore");
    let mut run = world.run();
    run.sh("mkfifo src/.gitignore src/.gitattributes; echo c > src/b.txt; touch src/new");
    assert_eq!(run.changed(), ["modified src/b.txt", "added src/new"]);
}

#[test]
fn folders_as_deep_as_a_path_can_go_are_saved() {
    let world = World::new();
    let mut run = world.run();
    // 4,096 bytes on Linux and 1,024 on macOS, less the way to the worktree.
    let depth = if cfg!(target_os = "linux") { 1_950 } else { 400 };
    let file = format!("{}f", "d/".repeat(depth));
    write(run.dir().join(&file), "deep");
    assert_eq!(run.changed(), [format!("added {file}")]);
    run.sh("git add -A");
    assert_eq!(run.changed(), [format!("added {file}")]);
    run.sh("rm -r d");
}

#[test]
fn a_snapshot_is_taken_again_after_a_power_cut_has_emptied_its_objects_and_its_ref() {
    let world = World::new();
    let mut run = world.run();
    run.sh("echo new > src/new");
    let tree = run.snapshot().tree;
    run.rounds.clear();
    run.sh(&format!(
        r#"ids=$(git rev-parse {tree} {tree}:src {tree}:src/new | sed 's|..|objects/&/|')
        cd $(git rev-parse --git-common-dir)
        for file in $ids refs/orrerix/*/{tree}; do rm -f $file; : > $file; done"#
    ));
    assert_eq!(run.snapshot().tree, tree);
    assert_eq!(run.sh(&format!("git fsck --no-dangling 2>&1; git show {tree}:src/new")), "new");
}
