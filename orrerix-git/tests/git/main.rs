//! The crate against real repositories, with git itself as the judge.
#![expect(clippy::unwrap_used, clippy::panic, reason = "a test's helpers may fail it")]

mod apply;
mod clean;
mod conformance;
mod diff;
mod inspect;
mod nested;
mod plain;
mod prepare;
mod random;
mod seal;
mod snapshot;
mod usual;
mod world;
