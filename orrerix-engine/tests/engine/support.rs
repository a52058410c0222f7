//! A world with the steps that most tests take.

use std::ops::{Deref, DerefMut};

pub(crate) use orrerix_engine::ReportOutcome::{Approved, Blocked, Done, RequestChanges};
pub(crate) use orrerix_engine::Role::{Planner, Reviewer, Worker};
use orrerix_engine::testing::{World, sample};
use orrerix_engine::{
    Action, AgentLaunch, Control, GroupSpec, HoldReason, Program, Role, RunState, Signal, StepsSpec,
};
use serde_json::Value;

/// It fails its test if an invariant was broken on the way.
pub(crate) struct Run(pub(crate) World);

/// The specs for these options, written as in a settings file.
pub(crate) fn specs(options: Value) -> (GroupSpec, StepsSpec) {
    sample(serde_json::from_value(options).unwrap())
}

/// A run whose first agent has its brief.
pub(crate) fn start(options: Value) -> Run {
    start_with(specs(options))
}

pub(crate) fn start_with((group, steps): (GroupSpec, StepsSpec)) -> Run {
    let mut world = World::start(group, steps);
    world.settle();
    Run(world)
}

impl Run {
    /// The worker changes a file and reports.
    pub(crate) fn work(&mut self, summary: &str) {
        self.files.edit("src/login.rs");
        self.report(Worker, Done, summary).unwrap();
    }

    pub(crate) fn reject_work(&mut self, findings: &str) {
        self.report(Reviewer, RequestChanges, findings).unwrap();
    }

    pub(crate) fn approve_work(&mut self) {
        self.report(Reviewer, Approved, "Good.").unwrap();
    }

    pub(crate) fn has_session(&mut self, role: Role, id: &str) {
        self.signal(role, Signal::Session(id.parse().unwrap())).unwrap();
    }

    pub(crate) fn pause(&mut self) {
        self.control(Control::Pause).unwrap();
    }

    pub(crate) fn resume(&mut self) {
        self.control(Control::Resume { agent: None }).unwrap();
    }

    pub(crate) fn note(&mut self, text: &str) {
        self.control(Control::Note { text: text.parse().unwrap() }).unwrap();
    }

    pub(crate) fn state(&self) -> RunState {
        self.view().state
    }

    pub(crate) fn chip(&self) -> String {
        self.view().chip
    }

    /// Asserts the reason of the hold, and gives its detail.
    #[track_caller]
    pub(crate) fn held_on(&self, reason: HoldReason) -> String {
        let view = self.view();
        assert_eq!(view.hold.as_ref().map(|hold| hold.reason), Some(reason), "{}", view.chip);
        view.hold.unwrap().detail
    }

    #[track_caller]
    pub(crate) fn last_text(&self, role: Role) -> String {
        (*self.texts(role).last().unwrap()).to_owned()
    }

    pub(crate) fn launches(&self, role: Role) -> Vec<AgentLaunch> {
        let programs = self.actions().filter_map(|action| match action {
            Action::Open(launch) => Some(launch.program.clone()),
            _ => None,
        });
        let agents = programs.filter_map(|program| match program {
            Program::Agent(agent) => Some(agent),
            Program::Command(_) => None,
        });
        agents.filter(|agent| agent.role == role).collect()
    }

    pub(crate) fn was_interrupted(&self, role: Role) -> bool {
        self.actions().any(|action| Some(action) == self.pane(role).map(Action::Interrupt).as_ref())
    }

    pub(crate) fn is_open(&self, role: Role) -> bool {
        self.view().panes.iter().any(|pane| Some(pane.id) == self.pane(role) && pane.pid.is_some())
    }
}

impl Deref for Run {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl DerefMut for Run {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.0
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.0.violation(), None);
        }
    }
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub(crate) fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}
