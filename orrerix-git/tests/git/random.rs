//! Random working trees: a snapshot is git's own tree, a restore is exact, and neither touches an
//! index, a HEAD or the stash.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use orrerix_engine::TreeId;
use orrerix_git::Error;
use proptest::prelude::*;
use proptest::sample::select;

use crate::world::{Run, World, chmod, contents, write};

/// Few enough to meet often, and with the bytes that sort on either side of a slash.
const NAMES: &[&[u8]] = &[
    b"a",
    b"a.txt",
    b"a0",
    b"src",
    b"x.log",
    b"-b c",
    b":(glob)*",
    b"new\nline\\\"",
    #[cfg(target_os = "linux")]
    b"caf\xe9",
];
const CONTENTS: &[&[u8]] = &[b"", b"a\n", b"b\n", b"a\r\nb\r\n", b"a\r\nb\n", b"\0\r\n\xff"];
const IGNORES: &[&str] = &["", "*.log\n", "a*\n!a0\n", "src/\n", "/a\r\n", "*\n!*/\n!*.txt\n"];
const ATTRIBUTES: &[&str] = &["* text=auto\n", "*.txt text eol=crlf\n", "a* -text\n", "* ident\n"];

#[derive(Debug, Clone)]
enum Edit {
    File { path: PathBuf, content: &'static [u8], executable: bool },
    Link { path: PathBuf, target: &'static str },
    Remove(PathBuf),
    Ignore { dir: PathBuf, rules: &'static str },
    Repository(PathBuf),
    Git(&'static str),
}

fn path(depth: std::ops::Range<usize>) -> impl Strategy<Value = PathBuf> {
    let names = prop::collection::vec(select(NAMES), depth);
    names.prop_map(|names| names.into_iter().map(OsStr::from_bytes).collect())
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let commands = &["add -A", "add -Af", "add -AN", "commit -qam edit", "rm -rfq --cached src"];
    let edit = prop_oneof![
        16 => (path(1..4), select(CONTENTS), any::<bool>())
            .prop_map(|(path, content, executable)| Edit::File { path, content, executable }),
        4 => (path(1..3), select(&["a", "src", "../a.txt", "nowhere"][..]))
            .prop_map(|(path, target)| Edit::Link { path, target }),
        5 => path(1..3).prop_map(Edit::Remove),
        3 => (path(0..2), select(IGNORES)).prop_map(|(dir, rules)| Edit::Ignore { dir, rules }),
        1 => path(1..3).prop_map(Edit::Repository),
        3 => select(&commands[..]).prop_map(Edit::Git),
    ];
    prop::collection::vec(edit, 0..10)
}

/// Clears the way for something new at `path`, following no link.
fn clear(top: &Path, path: &Path) -> PathBuf {
    let mut place = top.to_owned();
    for name in path {
        fs::create_dir_all(&place).unwrap();
        place.push(name);
        if place.symlink_metadata().is_ok_and(|it| !it.is_dir()) {
            fs::remove_file(&place).unwrap();
        }
    }
    if place.is_dir() {
        fs::remove_dir_all(&place).unwrap();
    }
    place
}

fn carry_out(world: &World, top: &Path, edits: &[Edit]) {
    for edit in edits {
        match edit {
            Edit::File { path, content, executable } => {
                let place = clear(top, path);
                write(&place, content);
                chmod(place, if *executable { 0o755 } else { 0o644 });
            }
            Edit::Link { path, target } => symlink(target, clear(top, path)).unwrap(),
            Edit::Remove(path) => _ = clear(top, path),
            Edit::Ignore { dir, rules } => write(clear(top, &dir.join(".gitignore")), rules),
            Edit::Repository(path) => {
                let place = clear(top, path);
                write(place.join("inner"), "inner\n");
                world.sh(&place, "git init -q; git add -A; git commit -qm inner");
            }
            Edit::Git(command) => _ = world.try_sh(top, &format!("git {command}")),
        }
    }
}

/// The files of a tree, without its nested repositories, which a restore leaves as they are.
fn blobs(world: &World, tree: &TreeId) -> Vec<String> {
    let list = world.here(&format!("git ls-tree -r {tree}"));
    list.lines().filter(|line| !line.starts_with("160000")).map(str::to_owned).collect()
}

/// Restores `tree`, unless ignored files or a repository are in the way, when nothing may change.
fn restore(run: &Run<'_>, tree: &TreeId) -> Option<TreeId> {
    let before = contents(&run.dir());
    match run.restore(tree) {
        Ok(replaced) => Some(replaced),
        Err(Error::InTheWay(_)) if contents(&run.dir()) == before => None,
        Err(error) => panic!("{error}"),
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_snapshot_is_gits_own_tree_and_a_restore_is_exact(
        attributes in prop::option::of(select(ATTRIBUTES)),
        [committed, first, second] in [edits(), edits(), edits()],
    ) {
        let world = World::new();
        attributes.into_iter().for_each(|rules| write(world.root.join(".gitattributes"), rules));
        carry_out(&world, &world.root, &committed);
        world.here("git add -A; git commit -q --allow-empty -m base");
        world.here("echo stashed > s; git add -f s; git stash -q -- s");
        world.here("echo staged > t; git add -f t");
        let mut run = world.run();
        let dir = run.dir();
        let states = || (world.git_state(&world.root), world.git_state(&dir));

        for edits in [&first, &second] {
            carry_out(&world, &dir, edits);
            let before = states();
            let ours = run.snapshot().tree;
            match world.gits_tree(&dir) {
                Some(gits) => prop_assert_eq!(ours, gits),
                // Git gives up only over a link in the index whose repository is gone.
                None => prop_assert!(run.sh("git ls-files --stage").contains("160000")),
            }
            prop_assert_eq!(states(), before);
        }

        let (before, files) = (states(), contents(&dir));
        let wanted = run.rounds[0].clone();
        if let Some(replaced) = restore(&run, &wanted) {
            // A file that was ignored until now stays on disk, and so comes into view.
            let (wanted, found) = (blobs(&world, &wanted), blobs(&world, &run.snapshot().tree));
            let seen_before = blobs(&world, &run.rounds[1]);
            let nested = walkdir::WalkDir::new(&dir).min_depth(2).into_iter().flatten();
            if nested.into_iter().all(|entry| entry.file_name() != ".git") {
                prop_assert!(wanted.iter().all(|file| found.contains(file)), "{found:#?}");
            }
            let mut surplus = found.iter().filter(|file| !wanted.contains(file));
            prop_assert!(surplus.all(|file| !seen_before.contains(file)), "{found:#?}");
            // Going back gives every file as it was, but for what attributes convert.
            if restore(&run, &replaced).is_some() && attributes.is_none() {
                let now = contents(&dir);
                let lost: Vec<_> = files.iter().filter(|file| !now.contains(file)).collect();
                prop_assert!(lost.is_empty(), "{lost:?}");
            }
        }
        prop_assert_eq!(states(), before);
    }
}

/// Each case runs git some fifty times, so there are few unless `PROPTEST_CASES` asks for more.
fn config() -> ProptestConfig {
    let config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    match std::env::var_os("PROPTEST_CASES") {
        Some(_) => config,
        None => ProptestConfig { cases: 40, ..config },
    }
}
