//! A run's many timers, as one next deadline. None is stored: each follows from the state.

use super::{Core, Cx, Occupant, Pane, Run, Trouble};
use crate::{HoldReason, PaneId, RequestId, Span, Timestamp};

/// How long the agent that holds the turn may give no sign of life.
const QUIET: Span = Span::minutes(60);

/// Ringing an alarm must change the state that it follows from, or it would ring for ever.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Alarm {
    TimeBound,
    LimitReset,
    Patience(RequestId),
    Quiet(PaneId),
    Idle(PaneId),
    Command(PaneId),
}

impl Run {
    pub(crate) fn next_alarm(&self, core: &Core) -> Option<(Timestamp, Alarm)> {
        if self.ending.is_some() {
            return None;
        }
        let bound = self.clock.passes(self.granted.0, self.bounds.time.get());
        let reset = self.hold.as_ref().and_then(|hold| hold.trouble.lifts_at);
        let own = [bound.zip(Some(Alarm::TimeBound)), reset.zip(Some(Alarm::LimitReset))];
        let requests = self.requests.iter().map(|r| r.patience().zip(Some(Alarm::Patience(r.id))));
        let open = core.busy_panes_of(self.id).filter(|pane| pane.life.is_open());
        let panes = open.map(|pane| self.alarm_of(core, pane, bound.is_some()));
        own.into_iter().chain(requests).chain(panes).flatten().min()
    }

    fn alarm_of(&self, core: &Core, pane: &Pane, working: bool) -> Option<(Timestamp, Alarm)> {
        match &pane.occupant {
            Occupant::Command(_, execution) => {
                Some((execution.as_ref()?.deadline()?, Alarm::Command(pane.id)))
            }
            Occupant::Agent(agent) => match &agent.turn {
                Some(turn) => (working && turn.is_under_way())
                    .then_some((pane.active + QUIET, Alarm::Quiet(pane.id))),
                None => {
                    let paused =
                        self.hold.as_ref().is_some_and(|h| h.trouble.reason == HoldReason::Paused);
                    let limit = core.spec.limits.idle_kill.filter(|_| !paused)?;
                    Some((pane.active + limit.get(), Alarm::Idle(pane.id)))
                }
            },
        }
    }
}

impl Cx<'_> {
    pub(crate) fn ring(&mut self, alarm: Alarm) {
        let role = |cx: &Self, pane| cx.agent(pane).map_or("agent", |agent| agent.role.as_str());
        match alarm {
            Alarm::TimeBound => {
                let detail =
                    format!("The run has reached its time bound of {}.", self.run.bounds.time);
                self.halt(HoldReason::TimeBound, detail);
            }
            Alarm::LimitReset => self.lift(),
            Alarm::Patience(id) => self.stop_waiting(|request| request.id == id),
            Alarm::Quiet(pane) => {
                let detail = format!("The {} has been silent for an hour.", role(self, pane));
                self.trouble(pane, Trouble::new(HoldReason::Quiet, detail));
            }
            Alarm::Idle(pane) => {
                self.remark(format!("the {} is idle, so its pane closes", role(self, pane)));
                self.close(pane);
            }
            Alarm::Command(pane) => self.command_timed_out(pane),
        }
    }
}
