//! The engine alone, in a plain loop: no async, no threads, no files.
//!
//! The host is this loop. It keeps the records in a map, moves a clock of its own, and plays a
//! worker and a reviewer who asks for one change. After each event it forgets all but the map.
//!
//! `cargo run --example pure_engine`

#![allow(clippy::print_stdout, reason = "an example prints")]

use std::collections::{BTreeMap, VecDeque};
use std::error::Error;

use orrerix_engine::{
    Action, DeliveryId, Event, Exit, Group, GroupId, JobOutput, PaneId, PaneRole, Project, Recipe,
    Report, ReportOutcome, RunOptions, Signal, Span, Timestamp, ToolCall,
};

fn main() -> Result<(), Box<dyn Error>> {
    let project = Project { root: "/notes".into(), base: None };
    let (task, cli) = ("Fix the typos".parse()?, Some("my-agent".parse()?));
    let (spec, steps) = RunOptions::default().complete(task, project, Recipe::default(), cli)?;
    let mut group = Group::new(GroupId(1), spec, "/documents".into());

    let (mut now, mut stored) = (Timestamp(0), BTreeMap::new());
    let mut agents = Agents::default();
    let mut events = VecDeque::from([Event::Start(Box::new(steps))]);
    while let Some(event) = events.pop_front() {
        let outcome = group.handle(now, event);
        outcome.reply?;
        // Store first, and act afterwards.
        for key in outcome.changed {
            match group.record(key) {
                Some(record) => stored.insert(key, record),
                None => stored.remove(&key),
            };
        }
        outcome.journal.iter().for_each(|entry| println!("{entry}"));
        events.extend(outcome.actions.into_iter().flat_map(|action| agents.carry_out(action)));

        // The records are the whole state.
        group = Group::restore(stored.values().cloned().collect(), "/documents".into())?;
        now = now + Span::seconds(1);
        if let (true, Some(deadline)) = (events.is_empty(), group.deadline()) {
            now = now.max(deadline);
            events.push_back(Event::Tick);
        }
    }

    let view = group.runs().find_map(|run| group.view(run, now)).ok_or("there is no run")?;
    println!("{}", view.chip);
    Ok(())
}

#[derive(Default)]
struct Agents {
    roles: BTreeMap<PaneId, PaneRole>,
    reviews: u32,
}

impl Agents {
    /// Gives what comes of an action.
    fn carry_out(&mut self, action: Action) -> Vec<Event> {
        match action {
            // A workspace with no snapshots is given no other job.
            Action::Work(order) => {
                let made = JobOutput::in_place(order.project.root.clone());
                vec![order.finished(Ok(made))]
            }
            Action::Open(launch) => {
                self.roles.extend(launch.agent_role().map(|role| (launch.pane, role)));
                launch.brief().map_or(Vec::new(), |brief| self.answer(launch.pane, brief.id))
            }
            Action::Deliver(pane, brief) => self.answer(pane, brief.id),
            Action::Close(pane) => vec![Event::Signal(pane, Signal::Exited(Exit::default()))],
            Action::Write(errand, _) | Action::Announce(errand, _) => {
                vec![Event::ErrandDone(errand)]
            }
            _ => Vec::new(),
        }
    }

    fn answer(&mut self, pane: PaneId, brief: DeliveryId) -> Vec<Event> {
        let reviews = self.roles.get(&pane) == Some(&PaneRole::Reviewer);
        self.reviews += u32::from(reviews);
        let report = match (reviews, self.reviews) {
            (false, _) => Report::new(ReportOutcome::Done, "The typos are fixed."),
            (true, 1) => Report::new(ReportOutcome::RequestChanges, "`teh` is still there."),
            (true, _) => Report::new(ReportOutcome::Approved, "None is left."),
        };
        vec![
            Event::Signal(pane, Signal::Delivered(brief)),
            Event::Call(pane, ToolCall::Report(report)),
        ]
    }
}
