//! Writes this release's store, from random histories.

use std::collections::BTreeSet;
use std::fs;

use orrerix_engine::driver::Store;
use orrerix_engine::testing::{Move, World, lead_moves, leads, moves, specs, workflows};
use orrerix_engine::{Event, GroupId, GroupSpec, HoldReason, RunState};
use orrerix_store::SqliteStore;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::stores;

const HISTORIES: u32 = 1_500;

fn history(number: u32, dice: &mut TestRunner) -> ((GroupSpec, Event), Vec<Move>) {
    let flow = match number % 3 {
        0 => (specs().prop_map(|it| (it.0, Event::Start(it.1.into()))), moves(10..60)).boxed(),
        1 => (workflows().prop_map(|it| (it.0, Event::StartWorkflow(it.1.into()))), moves(10..40))
            .boxed(),
        _ => (leads().prop_map(|it| (it.0, Event::StartDescribe(it.1.into()))), lead_moves(10..60))
            .boxed(),
    };
    flow.new_tree(dice).unwrap().current()
}

/// The names of fields, each with that of the field around it.
fn fields(within: &str, value: &Value, found: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| fields(within, item, found)),
        Value::Object(object) => {
            let is_name = |key: &str| key.chars().all(|it| it.is_ascii_alphabetic() || it == '_');
            for (key, value) in object.iter().filter(|(_, value)| !value.is_null()) {
                let key = if is_name(key) { key } else { "*" };
                found.insert(format!("{within}.{key}"));
                fields(key, value, found);
            }
        }
        _ => {}
    }
}

/// What a store shows of the format by having this world in it.
fn traits(world: &World) -> BTreeSet<String> {
    let (view, stored) = (world.view(), world.commit());
    let mut found =
        BTreeSet::from([view.state.to_string(), format!("{} {}", view.kind, view.state)]);
    found.extend(view.hold.map(|hold| hold.reason.to_string()));
    fields("", &json!([stored.put, stored.journal]), &mut found);
    found
}

/// A history is kept up to each moment at which it has a state, a hold or a field that is new.
#[tokio::test]
#[ignore = "it is run once for a release that changes what is stored"]
async fn write_the_store_of_this_release() {
    let target = stores().join(concat!(env!("CARGO_PKG_VERSION"), ".db"));
    assert!(!target.exists(), "a released store is never written again");
    let data = tempfile::tempdir().unwrap();
    let store = SqliteStore::open(data.path()).unwrap();
    let (mut dice, mut seen) = (TestRunner::deterministic(), BTreeSet::new());
    let mut ids = (1..).map(GroupId);
    for number in 0..HISTORIES {
        let ((group, start), moves) = history(number, &mut dice);
        let begin = |id| World::start_as(id, group.clone(), start.clone());
        let mut scout = begin(GroupId(0));
        for (played, one) in moves.iter().enumerate() {
            scout.play(one.clone());
            let traits = traits(&scout);
            if !traits.is_subset(&seen) {
                seen.extend(traits);
                let mut world = begin(ids.next().unwrap());
                moves[..=played].iter().for_each(|one| world.play(one.clone()));
                store.commit(vec![world.commit()]).await.unwrap();
            }
        }
    }
    // A hold on storage is by its nature never stored.
    let holds = HoldReason::ALL.iter().filter(|it| **it != HoldReason::Storage);
    let wanted = RunState::ALL.iter().map(|it| it.as_str()).chain(holds.map(|it| it.as_str()));
    assert_eq!(wanted.filter(|it| !seen.contains(*it)).collect::<Vec<_>>(), [""; 0]);
    drop(store);
    fs::create_dir_all(stores()).unwrap();
    fs::copy(data.path().join("orrerix.db"), target).unwrap();
}
