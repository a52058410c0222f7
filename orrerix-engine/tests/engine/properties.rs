//! Arbitrary histories. The invariants themselves are `testing::Violation`'s variants.

use std::collections::BTreeSet;

use orrerix_engine::testing::{Move, World, lead_moves, leads, moves, specs, workflows};
use orrerix_engine::{Event, Group, HoldReason, Record, RunState, Timestamp};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

fn config() -> ProptestConfig {
    ProptestConfig { failure_persistence: None, ..ProptestConfig::default() }
}

fn holds_and_ends(mut world: World, moves: Vec<Move>) -> Result<(), TestCaseError> {
    moves.into_iter().for_each(|one| world.play(one));
    world.cooperate();
    let last = world.history().iter().rev().take(14).rev();
    let last: String = last.map(|step| format!("\n{:?}", step.event)).collect();
    prop_assert_eq!(world.violation(), None, "{} after {}", world.view().chip, last);
    prop_assert!(world.view().state.has_ended(), "{:?} after {}", world.view().hold, last);
    Ok(())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn invariants_hold_and_every_run_ends_once_the_faults_stop(
        (group, steps) in specs(),
        moves in moves(0..80),
    ) {
        holds_and_ends(World::start(group, steps), moves)?;
    }

    #[test]
    fn workflows_keep_their_order_gates_and_budgets_and_end_once_the_faults_stop(
        (group, workflow) in workflows(),
        moves in moves(0..60),
    ) {
        holds_and_ends(World::start_workflow(group, workflow), moves)?;
    }

    #[test]
    fn leads_keep_their_limits_through_plan_mode_and_workflows_and_end_once_the_faults_stop(
        (group, lead) in leads(),
        moves in lead_moves(0..80),
    ) {
        holds_and_ends(World::start_describe(group, lead), moves)?;
    }

    #[test]
    fn neither_extra_ticks_nor_a_snapshot_and_restore_change_the_outcome(
        (group, steps) in specs(),
        moves in moves(0..50),
    ) {
        let mut world = World::start(group.clone(), steps);
        moves.into_iter().for_each(|one| world.play(one));

        prop_assert_eq!(world.violation(), None);

        let mut twin = Group::new(world.group().id(), group, "/data/runs".into());
        let mut before = world.history()[0].at;
        for step in world.history() {
            let mut actions = Vec::new();
            // No host sends ticks while it is down or asleep.
            if !matches!(step.event, Event::Restarted | Event::ClockJumped(_)) {
                for third in 0..=3 {
                    let at = Timestamp(before.0 + (step.at.0 - before.0) * third / 3);
                    actions.extend(twin.handle(at, Event::Tick).actions);
                }
            }
            let outcome = twin.handle(step.at, step.event.clone());
            actions.extend(outcome.actions);
            prop_assert_eq!(&outcome.reply, &step.outcome.reply);
            prop_assert_eq!(&actions, &step.outcome.actions);

            let stored = serde_json::to_string(&twin.snapshot()).unwrap();
            let mut records: Vec<Record> = serde_json::from_str(&stored).unwrap();
            records.reverse();
            twin = Group::restore(records, "/data/runs".into()).unwrap();
            before = step.at;
        }
        prop_assert_eq!(&twin, world.group());
    }
}

/// The properties above prove little about a state that no history reaches.
#[test]
fn random_histories_reach_every_state_and_every_hold() {
    let mut runner = TestRunner::deterministic();
    let mut states: BTreeSet<_> = RunState::ALL.iter().collect();
    let mut holds: BTreeSet<_> = HoldReason::ALL.iter().collect();
    // Only a driver holds on it, and the simulation reaches it.
    holds.remove(&HoldReason::Storage);
    for round in 0..3_000 {
        let runs = (specs(), workflows(), leads(), moves(40..80), lead_moves(40..80));
        let (steps, workflow, lead, moves, lead_moves) =
            runs.new_tree(&mut runner).unwrap().current();
        let (mut world, moves) = match round % 4 {
            0 => (World::start_workflow(workflow.0, workflow.1), moves),
            1 => (World::start_describe(lead.0, lead.1), lead_moves),
            _ => (World::start(steps.0, steps.1), moves),
        };
        for one in moves {
            world.play(one);
            let view = world.view();
            states.remove(&view.state);
            holds.retain(|reason| view.hold.as_ref().is_none_or(|hold| hold.reason != **reason));
        }
        if states.is_empty() && holds.is_empty() {
            return;
        }
    }
    panic!("never reached: {states:?} {holds:?}");
}
