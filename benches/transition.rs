//! Times `Group::handle` alone: no store, no panes.
//!
//! `cargo bench -p orrerix-engine --bench transition`

#![allow(clippy::print_stdout, clippy::disallowed_methods, reason = "a benchmark times and prints")]

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use orrerix_engine::ReportOutcome::{Approved, Done, RequestChanges};
use orrerix_engine::testing::{World, sample};
use orrerix_engine::{Attempt, Event, Group, Intent, Role, RunOptions, Signal, Span, Timestamp};

const ROUNDS: usize = 15;
const EVENTS_A_ROUND: usize = 50_000;

fn main() -> Result<(), Box<dyn Error>> {
    let check = Some(vec!["make test".parse()?]);
    let (spec, steps) = sample(RunOptions { plan: Some(true), check, ..RunOptions::default() });
    let mut world = World::start(spec.clone(), steps);
    world.settle();
    let words = "A sentence such as an agent would write in its report. ".repeat(20);
    world.report(Role::Planner, Done, &words)?;
    let (working, now) = (world.group().clone(), world.now());
    let worker = world.pane(Role::Worker).ok_or("no worker")?;
    let cwd = world.view().workdir.ok_or("no workspace")?;
    for verdict in [RequestChanges, RequestChanges, Approved] {
        world.files.edit("src/login.rs");
        world.report(Role::Worker, Done, &words)?;
        world.end_command(0, "");
        world.report(Role::Reviewer, verdict, &words)?;
    }

    let whole_run: Vec<_> =
        world.history().iter().map(|step| (step.at, step.event.clone())).collect();
    let empty = Group::new(working.id(), spec, "/data/runs".into());
    time(&format!("a whole run, briefs included ({} events)", whole_run.len()), &empty, &whole_run);
    time("a sign of life", &working, &vec![(now, Event::Signal(worker, Signal::Active)); 100]);
    let attempt = Attempt {
        tool: "Bash".to_owned(),
        intent: Intent::Command("cargo test --quiet && git commit -am 'Fix login'".to_owned()),
        digest: String::new(),
        cwd,
        home: Some("/home/user".into()),
        scratch: vec!["/tmp".into()],
        patience: Span::minutes(5),
    };
    time(
        "judging a shell command",
        &working,
        &vec![(now, Event::Attempt(worker, Box::new(attempt))); 100],
    );
    Ok(())
}

/// Plays the events on copies of the group, and prints the median time of one.
fn time(what: &str, group: &Group, events: &[(Timestamp, Event)]) {
    let plays = EVENTS_A_ROUND / events.len();
    let round = |_| {
        let mut nanos = 0;
        for _ in 0..plays {
            let (mut group, events) = (group.clone(), events.to_vec());
            let start = Instant::now();
            for (at, event) in events {
                drop(black_box(group.handle(at, event)));
            }
            nanos += start.elapsed().as_nanos();
        }
        nanos as f64 / (plays * events.len()) as f64
    };
    let mut rounds: Vec<f64> = (0..ROUNDS).map(round).collect();
    rounds.sort_by(f64::total_cmp);
    let median = rounds[ROUNDS / 2];
    println!("{what:45} {median:8.0} ns an event {:12.0} a second", 1e9 / median);
}
