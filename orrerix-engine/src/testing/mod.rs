//! A kit for testing the engine, and what is built on it.
//!
//! A [`World`] is a host in memory. It does what a group asks when it is told to, and checks the
//! [invariants](Violation) after every event. [`specs`] and [`moves`] drive one at random:
//!
//! ```
//! use orrerix_engine::testing::{World, moves, specs};
//!
//! proptest::proptest!(proptest::test_runner::Config::with_cases(8), |((group, steps) in specs(), moves in moves(0..40))| {
//!     let mut world = World::start(group, steps);
//!     moves.into_iter().for_each(|one| world.play(one));
//!     world.cooperate();
//!     proptest::prop_assert!(world.view().state.has_ended());
//!     proptest::prop_assert_eq!(world.violation(), None);
//! });
//! ```
//!
//! [`MemoryPorts`] are for testing with a [`Driver`](crate::driver::Driver), and [`conformance`]
//! has suites for adapters of your own. The [`simulation`] plays the same moves against a driver.

mod cast;
pub mod conformance;
mod files;
mod host;
mod invariants;
mod leads;
mod moves;
mod order;
mod ports;
pub mod simulation;
mod specs;
mod world;

pub use self::files::Files;
pub use self::invariants::Violation;
pub use self::leads::{lead_moves, leads};
pub use self::moves::{Move, moves};
pub use self::ports::{MemoryPorts, MemoryStore, Told};
pub use self::specs::{specs, workflows};
pub use self::world::{Step, World};
use crate::{Base, GroupSpec, Project, Recipe, RunOptions, StepsSpec};

/// Text that is known to be valid, as the type that it stands for.
#[expect(clippy::expect_used, reason = "a test's own literal is wrong")]
fn literal<T: std::str::FromStr<Err = crate::Invalid>>(text: &str) -> T {
    text.parse().expect("a valid literal")
}

/// A run on the task `Fix login` in the repository `/repo`, with the CLI `agent` where `options`
/// name none.
#[expect(clippy::expect_used, reason = "there is a fallback CLI")]
pub fn sample(options: RunOptions) -> (GroupSpec, StepsSpec) {
    let base = Base {
        name: "main".to_owned(),
        commit: literal(&"b".repeat(40)),
        default_branch: Some("main".to_owned()),
    };
    let project = Project { root: "/repo".into(), base: Some(base) };
    let cli = Some(literal("agent"));
    options.complete(literal("Fix login"), project, Recipe::default(), cli).expect("a whole spec")
}
