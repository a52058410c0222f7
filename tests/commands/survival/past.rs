//! A store that has been in use for years.

use orrerix_engine::driver::{Commit, Store};
use orrerix_engine::testing::{World, sample};
use orrerix_engine::{Control, Event, GroupId, RunOptions, RunState, RunView};
use orrerix_store::SqliteStore;

use super::{sized, unattended};
use crate::support::{Rig, assert_has};

/// A run of this project that was approved. Each hundredth is still on the needs-you list.
fn past_run(rig: &Rig, number: u32) -> Commit {
    let (mut group, steps) = sample(RunOptions::default());
    group.project.root = rig.dir.as_path().into();
    let mut world = World::start_as(GroupId(number), group, Event::Start(Box::new(steps)));
    world.cooperate();
    if !number.is_multiple_of(100) {
        world.control(Control::Dismiss).unwrap();
    }
    world.commit()
}

#[test]
fn among_many_past_runs_each_is_found_and_a_new_one_goes_as_usual() {
    let (rig, count) = (unattended(), sized(100, 10_000));
    let store = SqliteStore::open(&rig.root.join("orrerix/data")).unwrap();
    let commits = (1..=count as u32).map(|number| past_run(&rig, number)).collect();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(store.commit(commits)).unwrap();
    drop(store);

    let listed = |line| rig.orrerix(line).with(0).json::<Vec<serde_json::Value>>().len();
    assert_eq!((listed("list --json"), listed("inbox --json")), (0, count / 100));
    assert_has(&rig.ok(&format!("log {}", GroupId(1))), "approved");
    let new: RunView = rig.orrerix("run 'Add lines' --json").with(0).json();
    assert_eq!((rig.status().id, new.state), (new.id, RunState::Approved));
    assert_eq!(listed("list --all --json"), count + 1);
}
