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

use super::{Core, Cx, Life, Pane, Trouble};
use crate::id::TextId;
use crate::{
    AgentLaunch, DeliveryId, Fact, HoldReason, PaneId, PaneRole, Program, ReportOutcome, SessionId,
    Span, roles,
};

const HOUR: Span = Span::minutes(60);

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
    pub(super) end: Option<TurnEnd>,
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
    pub(super) fn is_under_way(&self) -> bool {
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

    pub(crate) fn has_report(&self) -> bool {
        matches!(self.end, Some(TurnEnd::Report(_)))
    }
}

/// Whether one more agent may start.
enum Room {
    Now,
    /// Once a closing pane is gone.
    Soon,
    No(String),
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
        if self.run.requests.iter().any(|request| request.pane() == Some(pane)) {
            return None;
        }
        let (rights, spec, session) = (agent.role, agent.spec.clone(), agent.session.clone());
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
                let reopened = session.is_some();
                let text = brief(self.core, Briefing { fresh: !reopened, again });
                self.record(Fact::Opened { pane, role, cli: spec.cli.clone(), reopened });
                let launch = AgentLaunch {
                    role: rights,
                    agent: spec,
                    session,
                    instructions: match role {
                        PaneRole::Step => roles::step_instructions(rights),
                        _ => roles::instructions(rights),
                    }
                    .to_owned(),
                    documents: self.core.documents_of(self.run.id),
                    brief: Some(self.delivery(pane, text)),
                };
                self.count_spawn();
                self.open(pane, Program::Agent(launch), Vec::new());
                self.turn_mut(pane)?.known = true;
            }
        }
        self.turn_mut(pane)?.briefed = true;
        None
    }

    /// How many more agents the limit on live ones allows, once those that are closing have gone.
    pub(crate) fn free_places(&self) -> usize {
        let claims =
            |pane: &&Pane| pane.agent().is_some_and(|it| pane.life.is_open() || it.turn.is_some());
        (self.core.spec.limits.max_agents.get() as usize)
            .saturating_sub(self.core.busy_panes().filter(claims).count())
    }

    fn room(&self, session: Option<&SessionId>) -> Room {
        let limits = &self.core.spec.limits;
        let agents = || self.core.busy_panes().filter(|pane| pane.agent().is_some());
        let open = agents().filter(|pane| pane.life.is_open()).count();
        if open >= limits.max_agents.get() as usize {
            let mend = "close a pane and resume";
            return Room::No(format!("the limit on live agents is {}; {mend}", limits.max_agents));
        }
        if let Some(most) = limits.max_spawns_per_hour {
            let mut recent =
                self.core.ledger.spawns.iter().filter(|at| self.now.since(**at) < HOUR);
            if let Some(first) = recent.clone().next()
                && recent.nth(most.get() as usize - 1).is_some()
            {
                let wait = (*first + HOUR).since(self.now).whole_seconds();
                return Room::No(format!(
                    "the limit on spawns is {most} an hour; resume in {wait}"
                ));
            }
        }
        // A closing agent still counts, and may have open the session that the next one wants.
        let mut closing = agents().filter(|pane| matches!(pane.life, Life::Closing(_)));
        let mut count = open;
        let in_the_way = closing.any(|pane| {
            count += 1;
            count >= limits.max_agents.get() as usize
                || (session.is_some()
                    && pane.agent().is_some_and(|it| it.session.as_ref() == session))
        });
        if in_the_way { Room::Soon } else { Room::Now }
    }

    fn count_spawn(&mut self) {
        if self.core.spec.limits.max_spawns_per_hour.is_some() {
            let now = self.now;
            self.core.ledger.spawns.retain(|at| now.since(*at) < HOUR);
            self.core.ledger.spawns.push_back(now);
        }
    }

    pub(super) fn turn_of(&self, pane: PaneId) -> Option<&Turn> {
        self.agent(pane)?.turn.as_ref()
    }

    pub(super) fn turn_mut(&mut self, pane: PaneId) -> Option<&mut Turn> {
        self.agent_mut(pane)?.turn.as_mut()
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
