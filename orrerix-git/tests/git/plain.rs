//! Folders that are no repository.

use std::fs;

use orrerix_git::{GitWorkspaces, SizeLimit, inspect};

use crate::world::{World, contents, write};

#[test]
fn a_plain_folder_gets_snapshots_and_nothing_is_created_in_it() {
    let world = World::folder("notes");
    world.here(
        r"git config --global core.autocrlf true; echo '* text=auto' > .gitattributes
        echo '*.log' > .gitignore; printf 'a\r\nb\n' > a.txt; chmod 600 a.txt; echo 1 > x.log
        git init -q inner; cd inner; echo c > c.txt; git add -A; git commit -qm one",
    );
    assert_eq!(inspect(&world.root, Some("nope"), &world.env).unwrap().project.base, None);
    let (listing, before) = (world.here("ls -A"), contents(&world.root));
    let mut run = world.run();
    assert_eq!((run.dir(), run.workspace().branch), (world.root.clone(), None));
    assert_eq!(run.changed(), [""; 0]);

    run.sh("echo work > a.txt; echo d > inner/c.txt; mkdir new; touch new/file");
    assert_eq!(run.changed(), ["modified a.txt", "modified inner/c.txt", "added new/file"]);
    let first = run.workspace.take();
    run.prepare().unwrap();
    assert_eq!(run.workspace, first);

    assert_eq!(run.restore(&run.base()).unwrap(), run.rounds[1]);
    assert_eq!((world.here("ls -A"), contents(&world.root)), (listing, before));
}

#[test]
fn an_empty_folder_works() {
    let world = World::folder("new");
    let mut run = world.run();
    run.sh("echo work > a.txt");
    assert_eq!(run.changed(), ["added a.txt"]);
    run.sh("git init -q; git add -A; git commit -qm first");
    assert_eq!(run.changed(), ["added a.txt"]);
}

#[test]
fn a_folder_that_holds_the_data_folder_leaves_it_out() {
    let mut world = World::folder("everything");
    world.spaces = GitWorkspaces::new(world.root.join(".local/orrerix"));
    let mut run = world.run();
    run.sh("echo work > .local/a.txt");
    assert_eq!(run.changed(), ["added .local/a.txt"]);
}

#[test]
fn a_folder_past_the_limit_runs_without_snapshots_and_says_so() {
    let mut world = World::folder("large");
    world.spaces = world.spaces.clone().with_size_limit(SizeLimit { files: 5, bytes: 1 << 20 });
    let remarks = |world: &World| {
        let mut run = world.start("task");
        let (_, remarks) = run.prepare().unwrap();
        assert_eq!(run.workspace().base_tree.is_some(), remarks.is_empty());
        remarks.concat()
    };
    world.here("mkdir many; cd many; touch 1 2 3 4 5");
    assert!(remarks(&world).contains("more than 5 files or 1 MiB"));
    assert_eq!(fs::read_dir(world.top.join("data/snapshots")).unwrap().count(), 0);
    write(world.root.join(".gitignore"), "many/\n");
    assert_eq!(remarks(&world), "");
    fs::File::create(world.root.join("big")).unwrap().set_len(2 << 20).unwrap();
    assert!(remarks(&world).contains("no snapshots"));
}
