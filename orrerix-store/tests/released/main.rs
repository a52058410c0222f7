//! Stores as releases have written them. Every later build must open each one whole, and finish its
//! runs. The files in `stores/` are never changed or removed.
#![cfg(test)]

mod writer;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use orrerix_engine::driver::{Cursor, RunFilter, Store};
use orrerix_engine::testing::World;
use orrerix_engine::{Entry, Group, GroupId, Record, RunId, RunView, Timestamp};
use orrerix_store::SqliteStore;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::{TempDir, tempdir};

/// Later than all that the stores tell of.
const NOW: Timestamp = Timestamp(1_900_000_000_000);

fn stores() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/stores")
}

/// Each release's version, and a data folder with a copy of its store.
fn releases() -> Vec<(String, TempDir)> {
    let copy = |file: PathBuf| {
        let data = tempdir().unwrap();
        fs::copy(&file, data.path().join("orrerix.db")).unwrap();
        (file.file_stem().unwrap().to_str().unwrap().to_owned(), data)
    };
    let all: Vec<_> = fs::read_dir(stores()).unwrap().map(|it| copy(it.unwrap().path())).collect();
    assert!(!all.is_empty());
    all
}

async fn runs(store: &SqliteStore, filter: RunFilter) -> Vec<RunId> {
    store.runs(filter).await.unwrap().into_iter().rev().map(|run| run.id).collect()
}

async fn view(store: &SqliteStore, run: RunId) -> RunView {
    let group = Group::restore(store.load(run.group).await.unwrap(), store.documents()).unwrap();
    group.view(run, NOW).unwrap()
}

#[tokio::test]
async fn each_run_is_as_its_release_left_it() {
    for (release, data) in releases() {
        let (store, mut lines) = (SqliteStore::open(data.path()).unwrap(), String::new());
        for run in runs(&store, RunFilter::default()).await {
            let RunView { kind, state, hold, round, panes, steps, needs_you, .. } =
                view(&store, run).await;
            let hold = hold.map(|hold| format!(" on {}", hold.reason)).unwrap_or_default();
            let entries = store.journal(run, Cursor::default(), u32::MAX).await.unwrap().len();
            let (panes, steps, notices) = (panes.len(), steps.len(), needs_you.len());
            writeln!(
                lines,
                "{run} {kind} {state}{hold}: round {round}, {panes} panes, {steps} steps, \
                 {notices} notices, {entries} entries"
            )
            .unwrap();
        }
        insta::assert_snapshot!(release, lines);
    }
}

/// Whether `new` has all that `old` has.
fn keeps(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps(old, new)))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| keeps(old, new))
        }
        _ => old == new,
    }
}

fn assert_read_whole<T: Serialize + DeserializeOwned>(data: &Path, query: &str) {
    let db = rusqlite::Connection::open(data.join("orrerix.db")).unwrap();
    let mut query = db.prepare(query).unwrap();
    for stored in query.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap) {
        let read = serde_json::to_value(serde_json::from_str::<T>(&stored).unwrap()).unwrap();
        assert!(keeps(&serde_json::from_str(&stored).unwrap(), &read), "{stored}\nbecame\n{read}");
    }
}

/// A field that was renamed, and has a default, would otherwise be lost without a word.
#[test]
fn no_stored_value_is_dropped_in_reading() {
    for (_, data) in releases() {
        drop(SqliteStore::open(data.path()).unwrap());
        assert_read_whole::<Record>(data.path(), "SELECT body FROM records");
        assert_read_whole::<Entry>(data.path(), "SELECT entry FROM journal");
    }
}

#[tokio::test]
async fn each_run_can_be_finished() {
    for (release, data) in releases() {
        let store = SqliteStore::open(data.path()).unwrap();
        let unfinished = RunFilter { unfinished: true, ..RunFilter::default() };
        let groups: BTreeSet<GroupId> =
            runs(&store, unfinished.clone()).await.iter().map(|run| run.group).collect();
        assert!(!groups.is_empty());
        for group in groups {
            let mut world = World::take_up(store.load(group).await.unwrap(), NOW).unwrap();
            world.cooperate();
            assert_eq!(world.violation(), None, "group {group} of {release}");
            store.commit(vec![world.commit()]).await.unwrap();
        }
        assert_eq!(runs(&store, unfinished).await, [], "in {release}");
    }
}
