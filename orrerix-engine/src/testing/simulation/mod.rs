//! The real engine and the real driver, on ports in memory and a virtual clock, from a seed.
//!
//! A seed chooses a run of any flow and a history of [moves](super::Move): agents that are slow,
//! lie, stay silent or die, a person who acts at random, effects that fail, and a clock that jumps.
//! On top of those, events arrive in batches, the store fills up, and the host is killed just before
//! or after a commit or an effect. Then the faults stop. The run must end or wait visibly, and must
//! end once its person helps. [`Breach`] lists all that is checked.
//!
//! ```
//! let reached = orrerix_engine::testing::simulation::simulate(7).unwrap();
//! assert!(!reached.states.is_empty());
//! ```

mod audit;
mod machine;
mod rig;

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

pub use self::audit::Breach;
use self::rig::{Rig, Start};
use super::host::Host;
use super::{Move, lead_moves, leads, moves, specs, workflows};
use crate::{HoldReason, RunState, Span};

/// What a history has been through.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reached {
    /// The states that its runs were in.
    pub states: BTreeSet<RunState>,
    /// The reasons for which they were held.
    pub holds: BTreeSet<HoldReason>,
    /// How often the host was killed.
    pub crashes: u64,
    /// At how many places it could have been: before and after each commit and each effect.
    pub crash_points: u64,
}

impl Reached {
    /// Adds what another history has been through.
    pub fn join(&mut self, other: Self) {
        self.states.extend(other.states);
        self.holds.extend(other.holds);
        self.crashes += other.crashes;
        self.crash_points += other.crash_points;
    }
}

/// What goes wrong with the host itself just before a move.
#[derive(Debug, Clone, Copy)]
enum Fault {
    None,
    /// It is killed at the crash point that comes after so many others.
    Fuse(u64),
    /// Its store takes nothing for so many moves.
    Full(u32),
    /// It takes no notice of the move until the next one, so that both share a commit.
    Busy,
}

fn faults() -> impl Strategy<Value = Fault> {
    prop_oneof![
        80 => Just(Fault::None),
        3 => (0..12_u64).prop_map(Fault::Fuse),
        2 => (1..6_u32).prop_map(Fault::Full),
        15 => Just(Fault::Busy),
    ]
}

struct Dice(TestRunner);

impl Dice {
    fn new(seed: u64) -> Self {
        let mut bytes = [0; 32];
        bytes[..8].copy_from_slice(&seed.to_le_bytes());
        let config = Config { failure_persistence: None, ..Config::default() };
        Self(TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &bytes)))
    }

    fn roll<T: Strategy>(&mut self, strategy: T) -> Result<T::Value, Breach> {
        let tree = strategy.new_tree(&mut self.0).map_err(|why| Breach::Rig(why.to_string()))?;
        Ok(tree.current())
    }

    /// Seeds take the three flows in turn.
    fn history(&mut self, seed: u64) -> Result<(Start, Vec<Move>), Breach> {
        Ok(match seed % 3 {
            0 => (Start::Steps(Box::new(self.roll(specs())?)), self.roll(moves(10..70))?),
            1 => (Start::Workflow(Box::new(self.roll(workflows())?)), self.roll(moves(10..50))?),
            _ => (Start::Lead(Box::new(self.roll(leads())?)), self.roll(lead_moves(10..70))?),
        })
    }
}

/// Plays the history of a seed. The same seed always gives the same result.
///
/// # Errors
/// The first promise that was broken.
pub fn simulate(seed: u64) -> Result<Reached, Breach> {
    let mut dice = Dice::new(seed);
    let (start, moves) = dice.history(seed)?;
    let faults = dice.roll(proptest::collection::vec(faults(), moves.len()))?;
    let (mut rig, mut full) = (Rig::start(start)?, 0);
    for (one, fault) in moves.into_iter().zip(faults) {
        match fault {
            Fault::Fuse(points) => rig.light_fuse(Some(points)),
            Fault::Full(moves) => full = moves,
            Fault::Busy | Fault::None => {}
        }
        // The driver tries again each second, and hours of that show nothing that seconds do not.
        let one = match one {
            Move::Wait(span) if full > 0 => Move::Wait(span.min(Span::seconds(5))),
            Move::Help if full > 0 => Move::Settle,
            other => other,
        };
        rig.set_full(full > 0);
        full = full.saturating_sub(1);
        rig.busy = matches!(fault, Fault::Busy);
        rig.play(one);
    }
    rig.busy = false;
    rig.light_fuse(None);
    rig.set_full(false);
    rig.leave_alone(Span::minutes(48 * 60));
    rig.cooperate();
    rig.finish()
}

/// Has the run of a seed done by agents and a person who do all that they should, and kills the
/// host once: at the crash point that comes after so many others, or never.
///
/// # Errors
/// The first promise that was broken.
pub fn simulate_crash(seed: u64, after: Option<u64>) -> Result<Reached, Breach> {
    let (start, _) = Dice::new(seed).history(seed)?;
    let mut rig = Rig::start(start)?;
    rig.light_fuse(after);
    rig.delegate();
    rig.cooperate();
    rig.finish()
}
