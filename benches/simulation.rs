//! Plays many seeds of the simulation, on every core, and says what they have reached.
//!
//! `cargo bench -p orrerix-engine --bench simulation -- FIRST COUNT`

#![allow(clippy::print_stdout, reason = "it is a report")]

use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use orrerix_engine::testing::simulation::{Reached, simulate};
use orrerix_engine::{HoldReason, RunState};

fn main() -> ExitCode {
    let mut numbers = std::env::args().filter_map(|word| word.parse::<u64>().ok());
    let (first, count) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(10_000));
    let (next, breaches) = (AtomicU64::new(first), AtomicU64::new(0));
    let play = || {
        let mut all = Reached::default();
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for seed in seeds.take_while(|seed| seed - first < count) {
            match simulate(seed) {
                Ok(reached) => all.join(reached),
                Err(breach) => {
                    breaches.fetch_add(1, Ordering::Relaxed);
                    println!("seed {seed}: {breach}");
                }
            }
        }
        all
    };
    let mut all = Reached::default();
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        for player in (0..cores).map(|_| scope.spawn(play)).collect::<Vec<_>>() {
            all.join(player.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    });
    let breaches = breaches.into_inner();
    println!("{count} seeds from {first}: {breaches} breaches");
    println!("{} crashes, at {} places where one could have been", all.crashes, all.crash_points);
    println!("{} of {} states: {:?}", all.states.len(), RunState::ALL.len(), all.states);
    println!("{} of {} holds: {:?}", all.holds.len(), HoldReason::ALL.len(), all.holds);
    if breaches == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
