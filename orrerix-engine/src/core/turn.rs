//! A turn: a brief given to a pane, which awaits one report.
//!
//! | The turn is | On | It becomes |
//! |---|---|---|
//! | due | its pane is open, or can be opened | briefed |
//! | briefed | a report | ended; a later report replaces it until the flow has taken it |
//! | briefed | a closed pane, an error, silence | troubled; a report still ends it |
//! | briefed, troubled | a resume, a lost session | due again |
//! | any | the flow finishes it, or a person takes it away | gone; a late report moves nothing |

use serde::{Deserialize, Serialize};

use super::room::Room;
use super::{Core, Cx, Life, Trouble};
use crate::id::TextId;
use crate::{
    AgentLaunch, DeliveryId, Fact, HoldReason, PaneId, PaneRole, Program, ReportOutcome, roles,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Turn {
    /// Whether no brief is owed.
    pub(super) briefed: bool,
    /// The delivery that carries its latest brief to an open pane.
    pub(super) brief: Option<DeliveryId>,
    /// Whether the agent can have read a brief of this turn. Until then, a report can only be a
    /// late one for an earlier turn.
    pub(super) known: bool,
    pub(super) reminded: bool,
    /// Whether its agent has stopped working on it, for whatever reason.
    pub(super) stalled: bool,
    pub(super) wrong_reports: u8,
    /// Whether its answer had the wrong shape. Only that may be mended, so it gets no tools.
    pub(super) mending: bool,
    /// Why its agent may stop without a report, and is not reminded.
    pub(crate) excuse: Option<Excuse>,
    pub(super) end: Option<TurnEnd>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Excuse {
    /// Plan mode has refused one of its calls.
    PlanMode,
    /// It has sent its lead a message, and has had no answer.
    Asked,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TurnEnd {
    Report(Said),
    Trouble(Trouble),
}

/// A report that was accepted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Said {
    pub(crate) outcome: ReportOutcome,
    pub(crate) summary: TextId,
    pub(crate) pull_request: Option<String>,
}

/// What a flow must know about the reader of a brief.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Briefing {
    /// It remembers nothing of this run.
    pub(crate) fresh: bool,
    /// This turn was begun before, so some of its work may be done.
    pub(crate) again: bool,
}

impl Turn {
    /// Whether it has been briefed, and has not come to an end.
    pub(crate) fn is_under_way(&self) -> bool {
        self.briefed && self.end.is_none()
    }

    /// Whether it is owed a brief.
    pub(crate) fn is_due(&self) -> bool {
        !self.briefed && self.end.is_none()
    }

    /// Whether it has a report other than `blocked`.
    pub(crate) fn has_finished(&self) -> bool {
        matches!(&self.end, Some(TurnEnd::Report(said)) if said.outcome != ReportOutcome::Blocked)
    }

    pub(crate) fn is_blocked(&self) -> bool {
        self.has_report() && !self.has_finished()
    }

    pub(crate) fn has_report(&self) -> bool {
        matches!(self.end, Some(TurnEnd::Report(_)))
    }
}

impl Cx<'_> {
    /// Gives the pane a turn unless it has one, and briefs it if that is owed. Once the turn has
    /// come to an end, returns that end, once. The pane keeps the turn until [`Cx::finish_turn`].
    pub(crate) fn turn(
        &mut self,
        pane: PaneId,
        brief: impl FnOnce(&Core, Briefing) -> String,
    ) -> Option<TurnEnd> {
        if !self.turn_of(pane).is_some_and(Turn::is_under_way) {
            let turn = self.agent_mut(pane)?.turn.get_or_insert_default();
            if let Some(end) = turn.end.take() {
                return Some(end);
            }
        }
        if self.hold_if_out_of_tokens() {
            return None;
        }
        let agent = self.agent(pane)?;
        let again = agent.turn.as_ref().filter(|turn| !turn.briefed)?.known;
        if self.has_request(pane) {
            return None;
        }
        let (rights, session) = (agent.role, agent.session.clone());
        let role = self.role(pane)?;
        match self.life(pane) {
            Life::Closing(_) => return None,
            Life::Opening | Life::Live(_) => {
                let fresh = !agent.prompted && session.is_none();
                let text = brief(self.core, Briefing { fresh, again });
                self.deliver(pane, text);
                self.turn_mut(pane)?.brief = self.agent(pane)?.in_flight;
                self.record(Fact::Briefed { pane, role });
            }
            Life::Closed => {
                match self.room(session.as_ref()) {
                    Room::Now => {}
                    Room::Soon => return None,
                    Room::No(why) => {
                        let detail = format!("The {role} could not be opened: {why}.");
                        return Some(TurnEnd::Trouble(Trouble::new(
                            HoldReason::CannotOpen,
                            detail,
                        )));
                    }
                }
                let text = brief(self.core, Briefing { fresh: session.is_none(), again });
                let instructions = match role {
                    PaneRole::Step => roles::step_instructions(rights),
                    _ => roles::instructions(rights),
                };
                self.count_spawn();
                self.launch(pane, instructions.to_owned(), Some(text));
                self.turn_mut(pane)?.known = true;
            }
        }
        self.turn_mut(pane)?.briefed = true;
        None
    }

    /// Starts the agent of a closed pane, in its session if it has one.
    pub(crate) fn launch(&mut self, pane: PaneId, instructions: String, brief: Option<String>) {
        let Some((agent, role)) = self.agent(pane).zip(self.role(pane)) else { return };
        let (rights, spec, session) = (agent.role, agent.spec.clone(), agent.session.clone());
        let (cli, reopened) = (spec.cli.clone(), session.is_some());
        self.record(Fact::Opened { pane, role, cli, reopened });
        let launch = AgentLaunch {
            role: rights,
            agent: spec,
            session,
            instructions,
            documents: self.core.documents_of(self.run.id),
            brief: brief.map(|text| self.delivery(pane, text)),
        };
        self.open(pane, Program::Agent(launch), Vec::new());
    }

    pub(crate) fn turn_of(&self, pane: PaneId) -> Option<&Turn> {
        self.agent(pane)?.turn.as_ref()
    }

    pub(crate) fn turn_mut(&mut self, pane: PaneId) -> Option<&mut Turn> {
        self.agent_mut(pane)?.turn.as_mut()
    }

    /// Whether the pane's agent has reported or is gone, and so writes no more.
    pub(crate) fn has_stopped(&self, pane: PaneId) -> bool {
        self.life(pane) == Life::Closed || self.turn_of(pane).is_some_and(Turn::has_report)
    }

    /// Ends the pane's turn, with all that waited on it.
    pub(crate) fn finish_turn(&mut self, pane: PaneId) {
        self.withdraw(pane);
        self.discard_command(pane);
        self.drop_requests(pane);
        self.run.grants.retain(|call| call.pane != pane);
        if let Some(agent) = self.agent_mut(pane) {
            agent.turn = None;
            agent.calls.clear();
            agent.cut_short.clear();
        }
        self.touch(pane);
    }

    /// Interrupts whatever the run's panes are doing for its flow, and ends their turns.
    pub(crate) fn take_turns_away(&mut self) {
        self.each_busy_pane(Self::take_turn_away);
    }

    pub(crate) fn take_turn_away(&mut self, pane: PaneId) {
        self.interrupt(pane);
        self.finish_turn(pane);
    }

    /// Makes the pane's turn due again, unless it has its report.
    pub(super) fn brief_again(&mut self, pane: PaneId) {
        if self.turn_of(pane).is_some_and(|turn| !turn.has_report()) {
            self.withdraw(pane);
            if let Some(turn) = self.turn_mut(pane) {
                *turn = Turn { known: turn.known, ..Turn::default() };
            }
        }
    }

    /// Troubles the pane's turn, if it is under way.
    pub(super) fn trouble(&mut self, pane: PaneId, trouble: Trouble) {
        self.agent_mut(pane).into_iter().for_each(|agent| agent.resting = true);
        if self.turn_of(pane).is_some_and(Turn::is_under_way) {
            self.drop_requests(pane);
            if let Some(agent) = self.agent_mut(pane) {
                agent.dialog = None;
            }
            if let Some(turn) = self.turn_mut(pane) {
                turn.stalled = true;
                turn.end = Some(TurnEnd::Trouble(trouble));
            }
        }
    }

    /// Types a text into the pane if it is at work on its turn, and says whether it was.
    pub(crate) fn tell(&mut self, pane: PaneId, text: String) -> bool {
        let working = self.turn_of(pane).is_some_and(Turn::is_under_way);
        let told = working && self.run.hold.is_none() && self.life(pane).is_open();
        if told {
            self.deliver(pane, text);
        }
        told
    }
}
