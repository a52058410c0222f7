//! The engine from outside: events in, actions out.

#![allow(clippy::unwrap_used, clippy::panic, reason = "these are tests")]

mod approvals;
mod briefs;
mod checks;
mod conformance;
mod controls;
mod diagram;
mod driver;
mod holds;
mod lead;
mod properties;
mod refusals;
mod restarts;
mod safekeeping;
mod signals;
mod simulation;
mod specs;
mod support;
mod transcripts;
mod workflows;
