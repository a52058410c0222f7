//! Bringing approved work into the person's checkout.

use orrerix_engine::{RunState, RunView};
use orrerix_git::{Error, Result};

use crate::world::{World, contents, read};

/// Gives the files that changed. Git's own state never does, and after a refusal no file has.
fn apply(world: &World, view: &RunView) -> Result<Vec<String>> {
    let (state, files) = (world.git_state(&world.root), contents(&world.root));
    let applied = world.spaces.apply(view, &world.root, &world.env);
    assert_eq!(world.git_state(&world.root), state);
    assert!(applied.is_ok() || contents(&world.root) == files);
    assert_eq!(world.here("find . -name '.orrerix-*' -o -name 'orrerix-index-*'"), "");
    Ok(applied?.files.iter().map(|file| file.path.to_string()).collect())
}

/// Changes the line of `a.txt` that reads `from`.
fn edit(from: &str, to: &str) -> String {
    format!("sed 's/^{from}$/{to}/' a.txt > ~/edited; cat ~/edited > a.txt")
}

#[test]
fn only_the_approved_change_is_merged_with_the_persons_own() {
    let world = World::new();
    let mut run = world.run();
    let view =
        run.approve(&format!("{}; rm -r src; echo new > src; chmod +x src", edit("1", "work")));
    run.sh("echo after the approval > a.txt; touch late");
    world.here(&format!("git switch -qc other; {}; git commit -qam five", edit("5", "committed")));
    world.here(&format!("{}; git add a.txt; {}", edit("7", "staged"), edit("9", "edited")));
    world.here("echo mine > untracked");

    assert_eq!(apply(&world, &view).unwrap(), ["a.txt", "src", "src/b.txt"]);
    assert_eq!(read(world.root.join("a.txt")), "work\n2\n3\n4\ncommitted\n6\nstaged\n8\nedited\n");
    assert_eq!(world.here("test -x src -a ! -e late; cat src untracked"), "new\nmine");
    assert_eq!(apply(&world, &view).unwrap(), [""; 0]);
}

#[test]
fn the_work_follows_a_file_that_the_person_has_renamed() {
    let world = World::new();
    let view = world.run().approve(&edit("1", "work"));
    world.here("git mv a.txt c.txt; git commit -qm rename; echo mine >> c.txt");
    world.here("git update-index --assume-unchanged c.txt");
    assert_eq!(apply(&world, &view).unwrap(), ["c.txt"]);
    assert_eq!(world.here("head -1 c.txt; tail -1 c.txt"), "work\nmine");
}

#[test]
fn a_conflict_is_refused_by_name_and_nothing_changes() {
    for (mine, name) in [
        ("echo mine > a.txt", "a.txt"),
        ("echo mine > a.txt; git commit -qam mine", "a.txt"),
        ("echo mine > a.txt; git update-index --skip-worktree a.txt", "a.txt"),
        ("echo mine > a.txt; git update-index --assume-unchanged a.txt", "a.txt"),
        ("rm a.txt", "a.txt"),
        ("echo mine > src/b.txt", "src/b.txt"),
        ("mkdir d; echo mine > d/new", "d/new"),
        ("mkdir d; echo mine > d/new; echo d >> .gitignore", "d/new"),
        ("mkdir -p d/new; echo mine > d/new/x.log", "d/new"),
        ("echo mine > d", "d"),
        ("echo mine > d; git add d", "d"),
        ("ln -s ../home d", "d"),
    ] {
        let world = World::new();
        let view = world.run().approve("echo work > a.txt; rm src/b.txt; mkdir d; seq 3 > d/new");
        world.here(mine);
        match apply(&world, &view) {
            Err(Error::Conflicts(it) | Error::InTheWay(it)) => assert_eq!(it.0, [name.into()]),
            other => panic!("{mine}: {other:?}"),
        }
    }
}

#[test]
fn a_filter_that_fails_leaves_every_file_as_it_was() {
    let world = World::new();
    let view =
        world.run().approve("echo work > a.txt; echo '*.z filter=z' > .gitattributes; : > f.z");
    world.here("git config filter.z.smudge false; git config filter.z.required true");
    assert!(matches!(apply(&world, &view), Err(Error::Git { .. })));
}

#[test]
fn a_follow_up_is_applied_on_top_of_the_earlier_work() {
    let world = World::new();
    let mut run = world.run();
    let first = run.approve(&format!("{}; touch extra", edit("1", "first")));
    apply(&world, &first).unwrap();

    let mut second = run.approve("rm extra");
    second.work.applied = first.work.rounds.last().cloned();
    assert_eq!(apply(&world, &second).unwrap(), ["extra"]);

    let mut third = run.approve(&edit("9", "third"));
    third.work.applied = second.work.rounds.last().cloned();
    world.here(&edit("first", "reworded"));
    apply(&world, &third).unwrap();
    assert_eq!(world.here("head -1 a.txt; tail -1 a.txt"), "reworded\nthird");

    world.here("git checkout -q .");
    apply(&world, &third).unwrap();
    assert_eq!(contents(&world.root), contents(&run.dir()));
}

#[test]
fn line_endings_are_those_of_the_checkout() {
    let world = World::new();
    world.here("echo '*.txt text eol=crlf' > .gitattributes; git add -A; git commit -qm crlf");
    world.here("rm src/b.txt; git checkout -q .");
    let view = world.run().approve("echo c >> src/b.txt");
    apply(&world, &view).unwrap();
    assert_eq!(read(world.root.join("src/b.txt")), "b\r\nc\r\n");
}

#[test]
fn what_cannot_be_applied_says_why() {
    let (world, other, plain) = (World::new(), World::new(), World::folder("plain"));
    let mut run = world.run();
    let view = run.approve("git clone -q . nested; echo work > a.txt");
    assert!(
        matches!(apply(&world, &view), Err(Error::Relinked { repositories: it, .. }) if it.0 == ["nested".into()])
    );
    assert!(matches!(apply(&world, &run.view(RunState::Stopped)), Err(Error::Unfinished(_))));
    assert!(matches!(apply(&other, &view), Err(Error::OtherRepository(_))));
    let view = plain.run().approve("touch a");
    let refusal = apply(&world, &view).unwrap_err().to_string();
    assert!(refusal.contains(&format!("`orrerix restore {} --force`", view.id)), "{refusal}");
}

#[test]
fn a_follow_up_is_merged_from_the_work_that_has_landed() {
    for landing in [
        "git merge -q orrerix/task",
        "git merge -q --squash orrerix/task; git commit -qm squashed",
        "git cherry-pick main..orrerix/task",
    ] {
        let world = World::new();
        let mut run = world.run();
        run.approve(&format!("{}; seq 3 > unwanted; seq 5 > withdrawn", edit("1", "work")));
        world.here(&format!("{}; git commit -qam before; {landing}", edit("9", "before")));
        world.here(&format!("{}; rm unwanted; git commit -qam after", edit("work", "mine")));
        run.approve("rm withdrawn");
        run.id.number = 3;
        let mut view = run.approve("echo new > new.txt");
        view.work.start = run.rounds.get(1).cloned();
        assert_eq!(apply(&world, &view).unwrap(), ["new.txt", "withdrawn"], "{landing}");

        let view = run.approve(&edit("work", "again"));
        assert!(matches!(apply(&world, &view), Err(Error::Conflicts(_))), "{landing}");
    }
}

#[test]
fn work_that_landed_and_was_reverted_is_brought_again() {
    let world = World::new();
    let mut run = world.run();
    let first = run.approve(&edit("1", "work"));
    world.here(&format!("git merge -q orrerix/task; {}", edit("work", "mine")));
    assert_eq!(apply(&world, &first).unwrap(), [""; 0]);
    world.here("git checkout -q .; git revert --no-edit HEAD");
    run.id.number = 2;
    assert_eq!(apply(&world, &run.approve("touch new")).unwrap(), ["a.txt", "new"]);
}
