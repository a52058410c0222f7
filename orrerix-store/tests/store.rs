//! The store, on records that a real group made.
#![cfg(test)]

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use orrerix_engine::driver::{Commit, Cursor, RunFilter, Store};
use orrerix_engine::testing::conformance;
use orrerix_engine::{
    Document, Event, FsPath, Group, GroupId, Project, Recipe, RunId, RunOptions, Timestamp,
};
use orrerix_store::{Error, SqliteStore};
use tempfile::tempdir;

/// What the driver would commit for an event.
fn handle(group: &mut Group, event: Event) -> Commit {
    let outcome = group.handle(Timestamp(1_000), event);
    outcome.reply.unwrap();
    Commit::of(group, outcome.changed, outcome.journal)
}

fn begin(store: &SqliteStore, id: u32, root: &Path, task: &str) -> (Group, Commit) {
    let project = Project { root: root.into(), base: None };
    let (spec, steps) = RunOptions::default()
        .complete(task.parse().unwrap(), project, Recipe::default(), "claude".parse().ok())
        .unwrap();
    let mut group = Group::new(GroupId(id), spec, store.documents());
    let commit = handle(&mut group, Event::Start(Box::new(steps)));
    (group, commit)
}

async fn started(store: &SqliteStore, id: u32, root: &Path) -> Group {
    let (group, commit) = begin(store, id, root, "Fix login");
    store.commit(vec![commit]).await.unwrap();
    group
}

fn run(group: u32) -> RunId {
    RunId { group: GroupId(group), number: 1 }
}

#[tokio::test]
async fn it_passes_the_conformance_suites() {
    let dir = tempdir().unwrap();
    let open = async || Arc::new(SqliteStore::open(dir.path()).unwrap());
    assert_eq!(conformance::store(open).await, Ok(()));
    assert_eq!(conformance::documents(open().await.as_ref()).await, Ok(()));
}

#[tokio::test]
async fn a_project_is_found_by_a_path_that_is_not_utf_8() {
    let dir = tempdir().unwrap();
    let store = SqliteStore::open(dir.path()).unwrap();
    let odd = Path::new(OsStr::from_bytes(b"/caf\xe9"));
    let group = started(&store, 1, odd).await;
    started(&store, 2, Path::new("/caf\u{fffd}")).await;
    let filter = RunFilter { project: Some(FsPath::from(odd)), ..RunFilter::default() };
    assert_eq!(store.runs(filter).await.unwrap(), [group.summary(run(1)).unwrap()]);
}

#[tokio::test]
async fn commits_are_stored_together_or_not_at_all() {
    let dir = tempdir().unwrap();
    let store = SqliteStore::open(dir.path()).unwrap();
    let other = rusqlite::Connection::open(dir.path().join("orrerix.db")).unwrap();
    let fault = "CREATE TRIGGER fault BEFORE INSERT ON unsettled WHEN new.group_id = 2
                 BEGIN SELECT raise(ABORT, 'no room'); END";
    other.execute_batch(fault).unwrap();
    let commits = [1, 2].map(|id| begin(&store, id, Path::new("/p"), "Fix login").1).to_vec();

    let error = store.commit(commits.clone()).await.unwrap_err().to_string();
    assert!(error.contains("orrerix.db: no room"), "{error}");
    assert_eq!(store.load(GroupId(1)).await.unwrap(), []);
    assert_eq!(store.journal(run(1), Cursor::default(), 9).await.unwrap(), []);

    other.execute_batch("DROP TRIGGER fault").unwrap();
    store.commit(commits).await.unwrap();
    assert_eq!(store.unsettled().await.unwrap(), [GroupId(1), GroupId(2)]);
}

/// A copy of an open store's files is what a crash would leave.
fn crash(from: &Path, to: &Path) {
    for name in ["orrerix.db", "orrerix.db-wal"] {
        fs::copy(from.join(name), to.join(name)).unwrap();
    }
}

#[tokio::test]
async fn a_commit_survives_a_crash() {
    let (dir, after) = (tempdir().unwrap(), tempdir().unwrap());
    let store = SqliteStore::open(dir.path()).unwrap();
    let group = started(&store, 1, Path::new("/p")).await;
    crash(dir.path(), after.path());
    let records = SqliteStore::open(after.path()).unwrap().load(group.id()).await.unwrap();
    assert_eq!(Group::restore(records, store.documents()), Ok(group));
}

fn refused_untouched(data: &Path) -> Error {
    let content = || ["orrerix.db", "orrerix.db-wal"].map(|name| fs::read(data.join(name)).ok());
    let before = content();
    let error = SqliteStore::open(data).unwrap_err();
    assert!(before == content(), "changed by: {error}");
    assert!(error.to_string().contains("orrerix.db"), "{error}");
    error
}

#[test]
fn a_newer_store_is_refused_untouched_whether_it_was_closed_or_crashed() {
    let (closed, crashed) = (tempdir().unwrap(), tempdir().unwrap());
    drop(SqliteStore::open(closed.path()).unwrap());
    let newer = rusqlite::Connection::open(closed.path().join("orrerix.db")).unwrap();
    newer.execute_batch("DROP TABLE runs; PRAGMA user_version = 99").unwrap();
    crash(closed.path(), crashed.path());
    drop(newer);
    for data in [closed.path(), crashed.path()] {
        assert!(matches!(refused_untouched(data), Error::Newer { found: 99, .. }));
    }
}

#[tokio::test]
async fn a_damaged_store_is_refused_untouched() {
    let damages: [fn(&Path, Vec<u8>); 7] = [
        |file, _| fs::write(file, "not a database").unwrap(),
        |file, _| fs::write(file, "\n").unwrap(),
        |file, bytes| fs::write(file, &bytes[..bytes.len() / 2]).unwrap(),
        |file, mut bytes| {
            bytes[4_096..8_192].fill(0xff);
            fs::write(file, bytes).unwrap();
        },
        |file, bytes| {
            fs::write(file, "").unwrap();
            fs::write(file.with_extension("db-wal"), bytes).unwrap();
        },
        |file, _| {
            rusqlite::Connection::open(file).unwrap().execute_batch("DROP TABLE runs").unwrap()
        },
        |file, _| {
            fs::remove_file(file).unwrap();
            rusqlite::Connection::open(file).unwrap().execute_batch("CREATE TABLE x (y)").unwrap();
        },
    ];
    for damage in damages {
        let dir = tempdir().unwrap();
        started(&SqliteStore::open(dir.path()).unwrap(), 1, Path::new("/p")).await;
        let file = dir.path().join("orrerix.db");
        damage(&file, fs::read(&file).unwrap());
        let error = refused_untouched(dir.path());
        assert!(matches!(error, Error::Damaged { .. }), "{error}");
    }
}

#[tokio::test]
async fn a_record_that_cannot_be_read_is_named_as_damage() {
    let dir = tempdir().unwrap();
    let store = SqliteStore::open(dir.path()).unwrap();
    started(&store, 1, Path::new("/p")).await;
    let other = rusqlite::Connection::open(dir.path().join("orrerix.db")).unwrap();
    other.execute_batch("UPDATE records SET body = '{' WHERE key = 'ledger'").unwrap();
    let error = store.load(GroupId(1)).await.unwrap_err();
    assert!(matches!(error.downcast_ref(), Some(Error::Damaged { .. })), "{error}");
}

#[test]
fn of_many_that_create_a_store_at_once_one_has_it_until_its_last_clone_is_dropped() {
    let dir = tempdir().unwrap();
    let open = || SqliteStore::open(&dir.path().join("new/data"));
    let all = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(open)).map(|thread| thread.join().unwrap())
    });
    let (opened, refused): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.is_ok());
    assert_eq!(opened.len(), 1);
    assert!(refused.iter().all(|it| matches!(it, Err(Error::InUse { .. }))), "{refused:?}");
    drop(all);
    open().unwrap();
}

#[tokio::test]
async fn group_ids_are_not_repeated() {
    let dir = tempdir().unwrap();
    let store = SqliteStore::open(dir.path()).unwrap();
    let mut ids = std::collections::BTreeSet::new();
    for _ in 0..100 {
        assert!(ids.insert(store.new_group().await.unwrap()));
    }
}

#[tokio::test]
async fn documents_are_replaced_whole_and_every_file_is_private() {
    let dir = tempdir().unwrap();
    let data = dir.path().join(OsStr::from_bytes(b"file:a b?\xff"));
    let data = if cfg!(target_os = "linux") { data } else { dir.path().join("a b") };
    let store = SqliteStore::open(&data).unwrap();
    let document =
        |name: &str, text: &str| Document { run: run(1), name: name.into(), text: text.into() };
    store.write(document("plan.md", "a long first text")).await.unwrap();
    store.write(document("plan.md", "second\r\n")).await.unwrap();
    assert!(store.write(document("../plan.md", "astray")).await.is_err());

    let folder = store.documents().join("00000001");
    assert_eq!(fs::read_to_string(folder.join("plan.md")).unwrap(), "second\r\n");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let files = [&data, &folder].into_iter().flat_map(|dir| fs::read_dir(dir).unwrap());
    for path in files.map(|file| file.unwrap().path()).chain([data.clone(), folder.clone()]) {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{path:?}");
    }
}
