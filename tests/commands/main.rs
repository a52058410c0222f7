//! The `orrerix` binary from outside, with scripted agents in real panes on real repositories.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "these are tests")]

mod at_a_terminal;
mod bad_input;
mod checks;
mod clients;
mod controls;
mod daemon;
mod finishing;
mod leads;
mod manual;
mod observing;
mod protocol;
mod recovery;
mod runs;
mod support;
mod survival;
mod ui;
mod workflows;
