//! An event through `Group::handle`, with no store and no panes, beside one through XState.

use std::hint::black_box;
use std::time::{Duration, Instant};

use orrerix_engine::ReportOutcome::{Approved, Done, RequestChanges};
use orrerix_engine::testing::{World, sample};
use orrerix_engine::{Event, Group, Role, RunOptions, Timestamp};

use super::{Target, print_row};
use crate::Result;
use crate::figure::{Figure, race};
use crate::rig::peers;
use crate::rig::sandbox::{Finish, Sandbox};

const ROUNDS: usize = 7;
const EVENTS: usize = 100_000;

pub(super) fn measure() -> Result {
    let (sandbox, (group, events)) = (Sandbox::new()?, whole_run()?);
    let xstate = |way| {
        let seconds =
            sandbox.command("node").arg(peers().join("transitions.mjs")).arg(way).finish()?;
        Ok([Figure::Time(Duration::try_from_secs_f64(seconds.trim().parse()?)?)])
    };
    let mut ours = || Ok([replay(&group, &events)?]);
    let [[ours], [send], [pure]] =
        race(ROUNDS, [&mut ours, &mut || xstate("send"), &mut || xstate("transition")])?;
    let work = "An event in the state machine";
    print_row(work, ours, ("XState's `send`", send), Target::Ratio(10.0));
    print_row(work, ours, ("XState's pure `transition`", pure), Target::None);
    Ok(())
}

/// An empty group, and the events of a planned and checked run of three rounds.
fn whole_run() -> Result<(Group, Vec<(Timestamp, Event)>)> {
    let check = Some(vec!["make test".parse()?]);
    let (spec, steps) = sample(RunOptions { plan: Some(true), check, ..RunOptions::default() });
    let mut world = World::start(spec.clone(), steps);
    world.settle();
    let words = "A sentence such as an agent would write in its report. ".repeat(20);
    world.report(Role::Planner, Done, &words)?;
    for verdict in [RequestChanges, RequestChanges, Approved] {
        world.files.edit("src/login.rs");
        world.report(Role::Worker, Done, &words)?;
        world.end_command(0, "");
        world.report(Role::Reviewer, verdict, &words)?;
    }
    let events = world.history().iter().map(|step| (step.at, step.event.clone())).collect();
    Ok((Group::new(world.group().id(), spec, "/data/runs".into()), events))
}

/// The mean time of an event, which includes writing the briefs.
fn replay(group: &Group, events: &[(Timestamp, Event)]) -> Result<Figure> {
    let (plays, mut took) = (EVENTS / events.len(), Duration::ZERO);
    for _ in 0..plays {
        let (mut group, events) = (group.clone(), events.to_vec());
        let start = Instant::now();
        for (at, event) in events {
            drop(black_box(group.handle(at, event)));
        }
        took += start.elapsed();
    }
    Ok(Figure::Time(took / u32::try_from(plays * events.len())?))
}
