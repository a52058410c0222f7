//! The limits on how many agents live, and how often one starts. A lead counts against neither.

use super::{Cx, Life, Pane};
use crate::{PaneId, Role, SessionId, Span};

const HOUR: Span = Span::minutes(60);

/// Whether one more agent may start.
pub(super) enum Room {
    Now,
    /// Once a closing pane is gone.
    Soon,
    No(String),
}

fn counts(pane: &Pane) -> bool {
    pane.agent().is_some_and(|agent| agent.role != Role::Lead)
}

impl Cx<'_> {
    /// How many more agents the limit on live ones allows, once those that are closing have gone.
    pub(crate) fn free_places(&self) -> usize {
        let claims = |pane: &&Pane| counts(pane) && (pane.life.is_open() || pane.has_work());
        (self.core.spec.limits.max_agents.get() as usize)
            .saturating_sub(self.core.busy_panes().filter(claims).count())
    }

    /// Whether the agent of this pane, or of a new one, has a place among the live ones. For that,
    /// an agent with no turn may be closed. It is reopened when it gets one.
    pub(crate) fn find_place(&mut self, pane: Option<PaneId>) -> bool {
        if pane.is_some_and(|pane| self.life(pane).is_open()) || self.free_places() > 0 {
            return true;
        }
        let is_idle = |pane: &&Pane| counts(pane) && pane.life.is_open() && !pane.has_work();
        let idle = self.core.busy_panes_of(self.run.id).filter(is_idle).min_by_key(|it| it.active);
        idle.map(|pane| pane.id).inspect(|pane| self.close(*pane)).is_some()
    }

    /// Why so many agents may not start now, if the limit on spawns says so.
    pub(crate) fn spawn_obstacle(&self, count: usize) -> Option<String> {
        let most = self.core.spec.limits.max_spawns_per_hour?;
        let recent = self.core.ledger.spawns.iter().filter(|at| self.now.since(**at) < HOUR);
        let surplus = (recent.clone().count() + count).checked_sub(most.get() as usize + 1)?;
        let limit = format!("the limit on spawns is {most} an hour");
        Some(match recent.into_iter().nth(surplus) {
            Some(at) => {
                format!(
                    "{limit}, which leaves room in {}",
                    (*at + HOUR).since(self.now).whole_seconds()
                )
            }
            None => limit,
        })
    }

    pub(super) fn room(&self, session: Option<&SessionId>) -> Room {
        let most = self.core.spec.limits.max_agents;
        let agents = self.core.busy_panes().filter(|pane| counts(pane));
        let (open, running) = agents.fold((0, 0), |(open, running), Pane { life, .. }| {
            (open + u32::from(life.is_open()), running + u32::from(*life != Life::Closed))
        });
        if open >= most.get() {
            return Room::No(format!(
                "the limit on live agents is {most}; close a pane and resume"
            ));
        } else if let Some(why) = self.spawn_obstacle(1) {
            return Room::No(why);
        }
        // A closing agent still counts.
        let full = running >= most.get();
        if full || self.is_being_left(session) { Room::Soon } else { Room::Now }
    }

    /// Whether an agent that is closing still has this session open.
    pub(super) fn is_being_left(&self, session: Option<&SessionId>) -> bool {
        let closing = self.core.busy_panes().filter(|pane| matches!(pane.life, Life::Closing(_)));
        session.is_some()
            && closing.filter_map(Pane::agent).any(|it| it.session.as_ref() == session)
    }

    pub(super) fn count_spawn(&mut self) {
        if self.core.spec.limits.max_spawns_per_hour.is_some() {
            let now = self.now;
            self.core.ledger.spawns.retain(|at| now.since(*at) < HOUR);
            self.core.ledger.spawns.push_back(now);
        }
    }
}
