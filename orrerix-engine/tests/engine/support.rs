//! A world with the steps that most tests take.

use std::ops::{Deref, DerefMut};

pub(crate) use orrerix_engine::ReportOutcome::{Approved, Blocked, Done, RequestChanges};
pub(crate) use orrerix_engine::Role::{Planner, Reviewer, Worker};
use orrerix_engine::testing::{World, sample};
use orrerix_engine::{
    Action, AgentLaunch, Attempt, Control, Event, Fact, GroupSpec, HoldReason, Intent, PaneId,
    Program, Refusal, Reply, Role, RunState, Signal, Span, StepsSpec, WorkOrder,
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

    /// Acts as a person, and leaves undone all that the host is asked for.
    pub(crate) fn control_only(&mut self, control: Control) -> Result<Reply, Refusal> {
        let run = self.view().id;
        self.send(Event::Control(run, control))
    }

    /// Has the agent of a pane try a tool, and settles.
    pub(crate) fn attempts(&mut self, pane: PaneId, tool: &str, intent: Intent) -> Reply {
        let launch = self.actions().rev().find_map(|action| match action {
            Action::Open(launch) if launch.pane == pane => Some(launch),
            _ => None,
        });
        let attempt = Attempt {
            tool: tool.to_owned(),
            intent,
            digest: String::new(),
            cwd: launch.unwrap().workspace.dir.clone(),
            home: Some("/home/me".into()),
            scratch: Vec::new(),
            patience: Span::minutes(5),
        };
        self.send_and_settle(Event::Attempt(pane, Box::new(attempt))).unwrap()
    }

    /// The same with a command that a person must approve.
    #[track_caller]
    pub(crate) fn asks_in(&mut self, pane: PaneId) {
        let reply = self.attempts(pane, "Bash", Intent::Command("sudo make install".to_owned()));
        assert!(matches!(reply, Reply::Pending(..)), "{reply:?}");
    }

    pub(crate) fn facts(&self) -> impl Iterator<Item = &Fact> {
        self.history().iter().flat_map(|step| &step.outcome.journal).map(|entry| &entry.fact)
    }

    /// The lines of the journal.
    pub(crate) fn log(&self) -> String {
        self.facts().map(|fact| format!("{fact}\n")).collect()
    }

    /// The jobs that have been ordered and have no result yet.
    pub(crate) fn open_orders(&self) -> Vec<WorkOrder> {
        let done = |id| {
            self.history()
                .iter()
                .any(|it| matches!(it.event, Event::Worked(_, job, _) if job == id))
        };
        let orders = self.actions().filter_map(|action| match action {
            Action::Work(order) if !done(order.id) => Some((**order).clone()),
            _ => None,
        });
        orders.collect()
    }

    /// Does the newest job, and nothing that follows from it.
    #[track_caller]
    pub(crate) fn finish_job(&mut self) {
        let order = self.open_orders().pop().unwrap();
        let result = self.files_in(order.workspace.number).work(&order);
        self.send(order.finished(result)).unwrap();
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
