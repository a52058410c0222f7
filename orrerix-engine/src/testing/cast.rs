//! The programs that a host in memory has started, and what it still owes its group.

use std::collections::{BTreeMap, VecDeque};

use super::Violation;
use crate::{
    Action, DeliveryId, ErrandId, Event, FsPath, PaneId, Program, Role, Signal, WorkOrder,
};

/// What the host has been asked for and has not yet answered.
#[derive(Debug, Clone)]
pub(super) enum Owed {
    Opened(PaneId),
    Delivered(PaneId, DeliveryId),
    Exited(PaneId),
    Job(Box<WorkOrder>),
    Errand(ErrandId),
}

impl Owed {
    pub(super) fn pane(&self) -> Option<PaneId> {
        match self {
            Self::Opened(pane) | Self::Delivered(pane, _) | Self::Exited(pane) => Some(*pane),
            Self::Job(_) | Self::Errand(_) => None,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Cast {
    /// The panes that have a program, with the role of an agent.
    pub(super) programs: BTreeMap<PaneId, Option<Role>>,
    pub(super) owed: VecDeque<Owed>,
    /// Where each pane was last opened.
    pub(super) folders: BTreeMap<PaneId, FsPath>,
}

impl Cast {
    /// Notes what an action asks for.
    pub(super) fn take(&mut self, action: &Action) -> Result<(), Violation> {
        match action {
            Action::Open(launch) => {
                let agent = match &launch.program {
                    Program::Agent(agent) => Some(agent),
                    Program::Command(_) => None,
                };
                if self.programs.insert(launch.pane, agent.map(|agent| agent.role)).is_some() {
                    return Err(Violation::OpenedTwice(launch.pane));
                }
                self.folders.insert(launch.pane, launch.workspace.dir.clone());
                let brief = agent.and_then(|agent| agent.brief.as_ref());
                self.owed.push_back(Owed::Opened(launch.pane));
                self.owed.extend(brief.map(|brief| Owed::Delivered(launch.pane, brief.id)));
            }
            Action::Deliver(pane, _) if !self.programs.contains_key(pane) => {}
            Action::Deliver(pane, delivery) => {
                self.owed.push_back(Owed::Delivered(*pane, delivery.id))
            }
            Action::Withdraw(pane) | Action::Interrupt(pane) | Action::Close(pane) => {
                self.owed.retain(|owed| !matches!(owed, Owed::Delivered(to, _) if to == pane));
                let ends = matches!(action, Action::Close(_)) && self.programs.contains_key(pane);
                self.owed.extend(ends.then_some(Owed::Exited(*pane)));
            }
            Action::Work(order) => self.owed.push_back(Owed::Job(order.clone())),
            Action::Write(errand, _) | Action::Announce(errand, _) | Action::Reap(errand, _) => {
                self.owed.push_back(Owed::Errand(*errand));
            }
            Action::Rule(..) => {}
        }
        Ok(())
    }

    /// Notes an event that is about to be sent, which may be the last of a program.
    pub(super) fn see(&mut self, event: &Event) {
        if let Event::Signal(
            pane,
            Signal::Exited(_) | Signal::OpenFailed(_) | Signal::SessionLost,
        ) = event
        {
            self.programs.remove(pane);
            self.owed.retain(|owed| owed.pane() != Some(*pane));
        }
    }

    pub(super) fn crash(&mut self) {
        self.programs.clear();
        self.owed.clear();
    }
}
