//! Submodules and nested repositories, whose files no snapshot holds.

use orrerix_engine::RunState;
use orrerix_git::Error;

use crate::world::{World, contents};

fn with_submodule() -> World {
    let world = World::new();
    world.here(
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ${HOME%/home}/lib
        git config -f .gitmodules submodule.lib.ignore all; git commit -qam lib",
    );
    world
}

#[test]
fn a_snapshot_names_the_repositories_whose_changes_it_lacks() {
    let world = with_submodule();
    let mut run = world.run();
    for (script, expected) in [
        ("echo work > a.txt; touch lib/ignored.log", &[][..]),
        ("echo work > lib/a.txt", &["lib"]),
        ("git -C lib commit -qam work", &[]),
        ("git clone -q . app; touch app/new lib/new", &["app", "lib"]),
        ("rm -rf app/.git lib; mkdir lib", &[]),
        ("touch lib/unseen", &["lib"]),
    ] {
        run.sh(script);
        let unsaved: Vec<_> = run.snapshot().unsaved.iter().map(ToString::to_string).collect();
        assert_eq!(unsaved, expected, "{script}");
    }

    let world = World::new();
    let mut run = world.run();
    run.sh("git clone -q . app; touch app/new");
    assert_eq!(run.snapshot().unsaved, ["app".into()]);
}

#[test]
fn work_in_a_submodule_is_never_applied_by_half() {
    for script in [
        "echo work > lib/a.txt",
        "echo work > lib/a.txt; git -C lib commit -qam work",
        "git rm -qf lib",
    ] {
        let world = with_submodule();
        let view = world.run().approve(&format!("echo work > a.txt; {script}"));
        let files = contents(&world.root);
        match world.spaces.apply(&view, &world.root, &world.env) {
            Err(Error::Unsaved { repositories, .. } | Error::Relinked { repositories, .. }) => {
                assert_eq!(repositories.0, ["lib".into()]);
            }
            other => panic!("{script}: {other:?}"),
        }
        assert_eq!(contents(&world.root), files);
    }
}

#[test]
fn a_run_in_a_submodule_does_not_show_in_the_superproject() {
    let mut world = with_submodule();
    let outer = world.root.clone();
    world.root.push("lib");
    let mut run = world.run();
    run.sh("touch new");
    assert_eq!(run.changed(), ["added new"]);
    assert_eq!(world.sh(&outer, "git status --porcelain"), "");
    world.sh(&outer, "rm -r lib-worktrees");
    run.prepare().unwrap();
    assert_eq!(world.sh(&outer, "git status --porcelain"), "");
    world.spaces.remove(&run.view(RunState::Stopped), true, &world.env).unwrap();
    assert!(!outer.join("lib-worktrees").exists());
}
