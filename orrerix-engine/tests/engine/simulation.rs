//! The real driver under every fault at once. `benches/simulation.rs` runs any number of seeds.

use orrerix_engine::testing::simulation::{Reached, simulate, simulate_crash};
use orrerix_engine::{HoldReason, RunState};

const SEEDS: u64 = 2_000;

#[test]
fn no_seed_breaks_a_promise_and_together_they_reach_every_state_and_hold() {
    let half = |first: u64| {
        let mut all = Reached::default();
        for seed in (first..SEEDS).step_by(2) {
            all.join(simulate(seed).unwrap_or_else(|breach| panic!("seed {seed}: {breach}")));
        }
        all
    };
    let all = std::thread::scope(|scope| {
        let (odd, mut all) = (scope.spawn(|| half(1)), half(0));
        all.join(odd.join().unwrap());
        all
    });
    let states: Vec<_> = RunState::ALL.iter().filter(|it| !all.states.contains(it)).collect();
    let holds: Vec<_> = HoldReason::ALL.iter().filter(|it| !all.holds.contains(it)).collect();
    assert!(states.is_empty() && holds.is_empty(), "never reached: {states:?} {holds:?}");
}

#[test]
fn a_crash_before_or_after_any_commit_or_effect_loses_nothing() {
    for seed in 0..6 {
        for point in 0..simulate_crash(seed, None).unwrap().crash_points {
            let reached = simulate_crash(seed, Some(point));
            assert_eq!(reached.map(|it| it.crashes), Ok(1), "seed {seed}, point {point}");
        }
    }
}

#[test]
fn a_seed_always_gives_the_same_history() {
    (0..12).for_each(|seed| assert_eq!(simulate(seed), simulate(seed)));
}
