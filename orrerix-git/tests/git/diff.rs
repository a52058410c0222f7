//! Showing a run's work.

use std::fs;

use orrerix_engine::{RunState, RunView};
use orrerix_git::Error;

use crate::world::{World, contents, write};

fn patch(world: &World, view: &RunView, round: Option<u32>) -> Vec<u8> {
    let mut patch = Vec::new();
    world.spaces.diff(view, round, &world.env, &mut patch).unwrap();
    patch
}

fn files(world: &World, view: &RunView, round: Option<u32>) -> String {
    let files = world.spaces.changes(view, round, &world.env).unwrap().files;
    files.iter().map(|file| file.path.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_patch_is_one_that_git_applies_whatever_the_persons_settings() {
    let mut world = World::new();
    let mut run = world.run();
    let view = run.approve(
        r"mv a.txt 'é b.txt'; printf '\0\1\377' > blob; chmod +x src/b.txt; ln -s blob link
        printf 'no end' > .gitignore; : > empty",
    );
    let (dir, plain) = (run.dir(), patch(&world, &view, None));
    assert!(String::from_utf8_lossy(&plain).contains("rename from a.txt"));
    world.here(
        "for pair in diff.noprefix=true diff.external=false color.ui=always diff.renames=false \
            diff.context=0 core.quotePath=false diff.hex.textconv=od diff.mnemonicPrefix=true
        do git config --global ${pair%=*} ${pair#*=}; done
        mkdir -p .git/info; echo '* diff=hex' > .git/info/attributes",
    );
    world.set("GIT_DIFF_OPTS", "-u0");
    assert_eq!(patch(&world, &view, None), plain);
    write(world.top.join("patch"), plain);
    world.here("git apply ../patch");
    assert_eq!(contents(&world.root), contents(&dir));
}

#[test]
fn each_round_leads_on_from_the_one_before() {
    let world = World::new();
    let mut run = world.run();
    run.sh("touch set-up");
    let start = world.spaces.current(&run.view(RunState::Working), &world.env).unwrap();
    run.sh("touch first");
    run.snapshot();
    let mut view = run.approve("touch second");
    view.work.start = start;
    assert_eq!(files(&world, &view, Some(1)), "first");
    assert_eq!(files(&world, &view, Some(2)), "second");
    assert_eq!(files(&world, &view, None), "first second set-up");
    for round in [0, 3] {
        let refusal = world.spaces.changes(&view, Some(round), &world.env);
        assert!(matches!(refusal, Err(Error::NoRound { rounds: 2, .. })));
    }
}

#[test]
fn only_unfinished_work_is_shown_as_it_stands() {
    for world in [World::new(), World::folder("plain")] {
        let mut run = world.run();
        let approved = run.approve("touch saved");
        let current = || world.spaces.current(&approved, &world.env).unwrap();
        assert_eq!(current().as_ref(), run.rounds.last());
        run.sh("touch later");
        assert_ne!(current().as_ref(), run.rounds.last());
        assert_eq!(files(&world, &approved, None), "saved");
        assert_eq!(files(&world, &run.view(RunState::Held), None), "later saved");
        fs::remove_dir_all(run.dir()).unwrap();
        assert_eq!(current(), None);
        assert_eq!(files(&world, &run.view(RunState::Held), None), "saved");
    }
}

#[test]
fn a_reader_that_goes_away_ends_the_patch() {
    let world = World::new();
    let view = world.run().approve("seq 200000 > long");
    let failure = world.spaces.diff(&view, None, &world.env, &mut &mut [0_u8; 10][..]);
    assert!(matches!(failure, Err(Error::Output(_))));
}

#[test]
fn the_work_can_be_read_while_snapshots_are_taken() {
    let world = World::new();
    let mut run = world.run();
    run.sh("git init -q nested; touch nested/file");
    let view = run.view(RunState::Working);
    std::thread::scope(|scope| {
        scope.spawn(|| (0..5).for_each(|_| assert_eq!(files(&world, &view, None), "nested/file")));
        (0..5).for_each(|_| assert_eq!(run.changed(), ["added nested/file"]));
    });
}

#[test]
fn a_very_large_file_is_not_compared_by_line_and_its_patch_still_applies() {
    let world = World::new();
    let mut run = world.run();
    let view = run.approve("yes | head -c 17000000 > log");
    let stat = world.spaces.changes(&view, None, &world.env).unwrap().stat;
    assert_eq!((stat.files, stat.insertions), (1, 0));
    write(world.top.join("patch"), patch(&world, &view, None));
    world.here("git apply ../patch; yes | head -c 17000000 | cmp - log");
}
