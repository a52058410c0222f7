//! A property of your own, held against random runs with faults, crashes and meddling.
//!
//! It needs the engine's `testing` feature, and proptest.
//!
//! `cargo test --example property_test`

#![cfg(test)]

use orrerix_engine::testing::{World, moves, specs};
use orrerix_engine::{RunState, RunView};
use proptest::prelude::*;

/// The code under test: a bot that merges a run's branch when it thinks that is safe.
fn would_merge(view: &RunView) -> bool {
    view.state == RunState::Approved && view.branch.is_some()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        // The same runs each time. Leave this out to try new ones.
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_bot_merges_only_what_was_reviewed_and_checked(
        (group, steps) in specs(),
        moves in moves(0..40),
    ) {
        let mut world = World::start(group, steps);
        for one in moves {
            world.play(one);
            is_safe(&world)?;
        }
        // The faults stop and everyone does their part, so the run ends.
        world.cooperate();
        is_safe(&world)?;
        // The engine's own invariants have been checked after every event.
        prop_assert_eq!(world.violation(), None);
    }
}

fn is_safe(world: &World) -> Result<(), TestCaseError> {
    let view = world.view();
    if would_merge(&view) {
        let reviewed = view.review.as_ref().and_then(|review| review.tree.as_ref());
        prop_assert!(reviewed.is_some() && reviewed == view.work.rounds.last());
        prop_assert!(view.checks.iter().all(|check| check.tree.as_ref() == reviewed));
    }
    Ok(())
}
