//! Calls that a workflow's step was inside when it was stopped.
//!
//! Nobody can tell whether such a command, or a call to somebody's MCP server, has had its effect.
//! So the step is never tried again by itself: the run holds and names the call.

use super::request::Call;
use super::{Core, Cx};
use crate::{Attempt, Intent, PaneId, Role};

/// How many are remembered for one pane, should its CLI never say that one has returned.
const LIMIT: usize = 8;

impl Core {
    /// Whether an attempt that is allowed changes anything here.
    pub(crate) fn takes_note_of(&self, pane: PaneId, intent: &Intent) -> bool {
        let agent = self.panes.get(pane).and_then(|pane| pane.agent());
        agent.is_some_and(|agent| agent.toolless) || self.keeps_track_of(pane, intent)
    }

    /// An agent that may only read can have changed nothing, whatever it was inside.
    fn keeps_track_of(&self, pane: PaneId, intent: &Intent) -> bool {
        let step = self.panes.get(pane).filter(|pane| pane.step.is_some());
        step.and_then(|pane| pane.agent()).is_some_and(|agent| match intent {
            Intent::Command(_) => agent.role != Role::Planner,
            other => *other == Intent::Foreign,
        })
    }
}

impl Cx<'_> {
    pub(crate) fn allowed(&mut self, pane: PaneId, attempt: Attempt) {
        self.called(pane);
        self.call_began(&Call::new(pane, attempt));
    }

    pub(super) fn call_began(&mut self, call: &Call) {
        if self.core.keeps_track_of(call.pane, &call.intent)
            && let Some(agent) = self.agent_mut(call.pane).filter(|agent| agent.turn.is_some())
        {
            agent.calls.drain(..agent.calls.len().saturating_sub(LIMIT - 1));
            agent.calls.push(call.describe());
        }
    }

    /// The pane's agent has stopped working on its turn, and no open call of it will return.
    pub(super) fn stall(&mut self, pane: PaneId) {
        if let Some(agent) = self.agent_mut(pane) {
            agent.turn.iter_mut().for_each(|turn| turn.stalled = true);
            agent.resting = true;
            agent.cut_short.append(&mut agent.calls);
        }
    }

    /// The calls that have been cut short since this was last asked.
    pub(crate) fn take_cut_short(&mut self, pane: PaneId) -> Vec<String> {
        let any = self.agent(pane).is_some_and(|agent| !agent.cut_short.is_empty());
        any.then(|| self.agent_mut(pane).map(|it| std::mem::take(&mut it.cut_short)))
            .flatten()
            .unwrap_or_default()
    }
}
