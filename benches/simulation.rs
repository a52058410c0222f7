//! Plays many seeds of the simulation, on every core, and says what they have reached.
//!
//! `cargo bench -p orrerix-engine --bench simulation -- FIRST COUNT`

#![allow(clippy::print_stdout, reason = "it is a report")]
#![allow(clippy::disallowed_methods, reason = "it is a host of the engine, and no part of it")]

use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use orrerix_engine::testing::simulation::{Reached, simulate};
use orrerix_engine::{HoldReason, RunState};

/// A seed takes about a millisecond.
const PATIENCE: Duration = Duration::from_secs(20);

/// Is told each seed that a thread begins. A loop that never ends would fill the memory.
fn watchdog() -> mpsc::Sender<u64> {
    let (sender, seeds) = mpsc::channel();
    thread::spawn(move || {
        let mut last = 0;
        loop {
            match seeds.recv_timeout(PATIENCE) {
                Ok(seed) => last = seed,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    println!("seed {last}: it does not come to an end");
                    std::process::exit(1);
                }
            }
        }
    });
    sender
}

fn main() -> ExitCode {
    let mut numbers = std::env::args().filter_map(|word| word.parse::<u64>().ok());
    let (first, count) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(10_000));
    let (next, breaches) = (AtomicU64::new(first), AtomicU64::new(0));
    let play = || {
        let mut all = Reached::default();
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let watchdog = watchdog();
        for seed in seeds.take_while(|seed| seed - first < count) {
            let _ = watchdog.send(seed);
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
