//! The promises of a run, judged from what its host has stored, done and acknowledged.

use std::collections::{BTreeMap, BTreeSet};

use super::Reached;
use crate::testing::Violation;
use crate::{
    Action, Control, DeliveryId, Entry, Event, Fact, Notice, NoticeId, PaneId, PaneRole, Process,
    RequestId, RunId, RunView, StepStatus, ToolCall,
};

/// A promise that was broken.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Breach {
    /// Nothing is acknowledged before it is stored.
    #[error("this was acknowledged, and is not in the store: {0}")]
    Lost(String),
    /// Nothing is done before it is stored.
    #[error("pane {0} was opened before the store said so")]
    Unstored(PaneId),
    /// No text is sent twice.
    #[error("a text was sent to pane {0} for the second time")]
    SentTwice(PaneId),
    /// After a crash, nothing is opened or sent until a person asks.
    #[error("after a crash, pane {0} was given something that nobody had asked for")]
    Unasked(PaneId),
    /// A program that a dead host has left is ended.
    #[error("the program with the pid {0} was left running")]
    LeftRunning(u32),
    /// No gate is skipped: its step starts only once a person has approved it.
    #[error("`{0}` started behind a shut gate")]
    GateSkipped(String),
    /// Each item of the needs-you list is announced.
    #[error("nobody was told of: {0}")]
    Untold(String),
    /// Each document is written.
    #[error("run {0} has no `{1}`")]
    Unwritten(RunId, String),
    /// Downtime, sleep and jumps of the clock count against no limit.
    #[error("the run has counted {0} seconds, and its hosts have been awake for {1}")]
    Overcharged(u64, u64),
    /// Left alone, a run ends or says what it waits for.
    #[error("left alone, the run waits in silence as `{0}`")]
    SilentWait(String),
    /// With all faults over and a person who helps, it ends.
    #[error("the run does not end, and is `{0}`")]
    NeverEnds(String),
    /// One of the invariants that a [`World`](crate::testing::World) checks too.
    #[error(transparent)]
    Invariant(#[from] Violation),
    /// The simulation itself could not go on.
    #[error("the simulation failed: {0}")]
    Rig(String),
}

#[derive(Default)]
pub(super) struct Audit {
    pub(super) breach: Option<Breach>,
    pub(super) reached: Reached,
    pub(super) journal: Vec<Entry>,
    /// The steps that have a gate, and whether a Steps run has one before its work.
    pub(super) gated: BTreeSet<String>,
    pub(super) plan_is_gated: bool,
    /// How many approvals a person has sent, less those that have been stored.
    approvals: u32,
    asked: BTreeMap<(RunId, RequestId), String>,
    approved: BTreeSet<(RunId, String)>,
    /// For each pane, how often the store says that it was opened, less how often it was.
    openings: BTreeMap<PaneId, u32>,
    sent: BTreeSet<DeliveryId>,
    /// Whether the host has been killed, and no person has acted since.
    asleep: bool,
    /// The pids that the store knew of when a host died, and that have not been ended.
    leftovers: BTreeSet<u32>,
    told: BTreeSet<NoticeId>,
}

impl Audit {
    pub(super) fn require(&mut self, holds: bool, breach: impl FnOnce() -> Breach) {
        if !holds && self.breach.is_none() {
            self.breach = Some(breach());
        }
    }

    /// An event is about to be sent.
    pub(super) fn sending(&mut self, event: &Event) {
        if let Event::Control(_, control) = event {
            self.asleep &= !control.can_open_panes();
            self.approvals += u32::from(matches!(control, Control::Approve { .. }));
        }
    }

    /// An event that was sent when the journal had so many entries has been accepted.
    pub(super) fn acknowledged(&mut self, event: &Event, entries: usize) {
        let told: fn(&Fact) -> bool = match event {
            Event::Call(_, ToolCall::Message(_)) => |it| matches!(it, Fact::Message { .. }),
            Event::Call(_, ToolCall::WriteTasks(_)) => |it| matches!(it, Fact::Checklist { .. }),
            Event::Call(_, ToolCall::SpawnAgent(_) | ToolCall::Fanout(_)) => {
                |it| matches!(it, Fact::Helper { .. })
            }
            Event::Call(_, ToolCall::Report(report)) if report.outcome != "blocked" => {
                |it| matches!(it, Fact::Reported { .. })
            }
            Event::Control(_, control) => match control {
                Control::Stop => |it| matches!(it, Fact::Ended { .. }),
                Control::Resume { .. } => |it| *it == Fact::Resumed,
                Control::Note { .. } => |it| matches!(it, Fact::Noted { .. }),
                Control::Say { .. } => |it| matches!(it, Fact::Prompted { .. }),
                Control::Hand { .. } => |it| matches!(it, Fact::Handed { .. }),
                Control::Mode { .. } => |it| matches!(it, Fact::Mode { .. }),
                Control::Approve { .. } | Control::Reject { .. } => {
                    |it| matches!(it, Fact::Answered { .. })
                }
                Control::FollowUp { .. } | Control::Retry | Control::Reopen { .. } => {
                    |it| matches!(it, Fact::Started { .. })
                }
                _ => return,
            },
            _ => return,
        };
        let stored = self.journal[entries..].iter().any(|entry| told(&entry.fact));
        self.require(stored, || Breach::Lost(format!("{event:?}")));
    }

    pub(super) fn stored(&mut self, entry: Entry) {
        let (run, step) = (entry.run, entry.step.clone().unwrap_or_default());
        match &entry.fact {
            Fact::Opened { pane, .. } | Fact::Running { pane, .. } => {
                *self.openings.entry(*pane).or_default() += 1;
            }
            Fact::Requested { request, .. } => {
                drop(self.asked.insert((run, *request), step.clone()))
            }
            Fact::Answered { request, approved: true } => {
                let gate = self.asked.get(&(run, *request)).cloned().unwrap_or_default();
                let sent = self.approvals.checked_sub(1);
                self.require(sent.is_some(), || Breach::GateSkipped(gate.clone()));
                self.approvals = sent.unwrap_or(0);
                self.approved.insert((run, gate));
            }
            Fact::Held { reason, .. } => _ = self.reached.holds.insert(*reason),
            Fact::Entered { state, .. } | Fact::Ended { state } => {
                _ = self.reached.states.insert(*state)
            }
            _ => {}
        }
        let gate = match entry.fact {
            Fact::Step { status: StepStatus::Running, .. } => {
                let own = step.strip_prefix("workflow-").and_then(|rest| rest.split_once('/'));
                self.gated.contains(own.map_or(&*step, |(_, own)| own)).then_some(step)
            }
            Fact::Opened { role: PaneRole::Worker, .. } => {
                (self.plan_is_gated && run.number == 1).then(|| "plan".to_owned())
            }
            _ => None,
        };
        if let Some(gate) = gate {
            let approved = self.approved.contains(&(run, gate.clone()));
            self.require(approved, || Breach::GateSkipped(gate));
        }
        self.journal.push(entry);
    }

    pub(super) fn acted(&mut self, action: &Action) {
        let (pane, text) = match action {
            Action::Open(launch) => {
                let due = self.openings.get(&launch.pane).and_then(|count| count.checked_sub(1));
                self.require(due.is_some(), || Breach::Unstored(launch.pane));
                self.openings.insert(launch.pane, due.unwrap_or(0));
                let leftover = self.leftovers.first().copied();
                self.require(leftover.is_none(), || Breach::LeftRunning(leftover.unwrap_or(0)));
                (launch.pane, launch.brief())
            }
            Action::Deliver(pane, delivery) => (*pane, Some(delivery)),
            _ => return,
        };
        let new = text.is_none_or(|text| self.sent.insert(text.id));
        self.require(new, || Breach::SentTwice(pane));
        self.require(!self.asleep, || Breach::Unasked(pane));
    }

    pub(super) fn reaped(&mut self, process: Process) {
        self.leftovers.remove(&process.pid);
    }

    pub(super) fn announced(&mut self, notice: &Notice) {
        self.told.insert(notice.id);
    }

    /// The host has died, and left these runs in the store.
    pub(super) fn crashed(&mut self, runs: &[RunView]) {
        self.asleep = true;
        self.reached.crashes += 1;
        self.leftovers.extend(runs.iter().flat_map(|run| &run.panes).filter_map(|pane| pane.pid));
    }

    pub(super) fn saw(&mut self, view: &RunView) {
        self.reached.states.insert(view.state);
        self.reached.holds.extend(view.hold.as_ref().map(|hold| hold.reason));
    }

    /// Nothing is under way any more.
    pub(super) fn at_rest(&mut self, view: &RunView) {
        let untold = view.needs_you.iter().find(|notice| !self.told.contains(&notice.id));
        self.require(untold.is_none(), || {
            Breach::Untold(untold.map(|it| it.title.clone()).unwrap_or_default())
        });
        let leftover = self.leftovers.first().copied();
        self.require(leftover.is_none(), || Breach::LeftRunning(leftover.unwrap_or(0)));
    }
}
