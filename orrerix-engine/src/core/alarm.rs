//! A run's many timers, as one next deadline. None is stored: each follows from the state.

use super::{Core, Cx, Occupant, Pane, Request, Run, Trouble};
use crate::{HoldReason, PaneId, PaneRole, RequestId, Span, Timestamp};

/// How long the agent that holds the turn may give no sign of life.
const QUIET: Span = Span::minutes(60);

/// Ringing an alarm must change the state that it follows from, or it would ring for ever.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Alarm {
    TimeBound,
    Flow,
    FlowMoment,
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
        let bound = self.bounds.time.and_then(|time| self.clock.passes(self.granted.0, time.get()));
        let wake = self.wake.and_then(|wake| self.clock.passes(wake, Span::default()));
        let reset = self.hold.as_ref().and_then(|hold| hold.trouble.lifts_at);
        let own = [
            bound.zip(Some(Alarm::TimeBound)),
            wake.zip(Some(Alarm::Flow)),
            self.wake_at.zip(Some(Alarm::FlowMoment)),
            reset.zip(Some(Alarm::LimitReset)),
        ];
        let requests = self.requests.iter().map(|r| r.patience().zip(Some(Alarm::Patience(r.id))));
        let open = core.busy_panes_of(self.id).filter(|pane| pane.life.is_open());
        let panes = open.map(|pane| self.alarm_of(core, pane));
        own.into_iter().chain(requests).chain(panes).flatten().min()
    }

    fn alarm_of(&self, core: &Core, pane: &Pane) -> Option<(Timestamp, Alarm)> {
        match &pane.occupant {
            Occupant::Command(_, execution) => {
                Some((execution.as_ref()?.deadline()?, Alarm::Command(pane.id)))
            }
            Occupant::Agent(agent) => match &agent.turn {
                Some(turn) => {
                    let excused = agent.may_rest() || self.waits_on_person(pane);
                    (self.hold.is_none() && turn.is_under_way() && !excused)
                        .then_some((pane.active + QUIET, Alarm::Quiet(pane.id)))
                }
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
    /// The clock has jumped from this reading to the present one, and no time has passed. Only the
    /// moment that a provider has named for a reset stays where it is.
    pub(crate) fn follow_clock(&mut self, from: Timestamp) {
        let jump = (from, self.now);
        let run = &mut *self.run;
        run.changed = self.now;
        run.clock.follow(jump);
        run.requests.iter_mut().filter_map(Request::patience_mut).for_each(|at| at.follow(jump));
        if self.now < from {
            let guessed = run.hold.iter_mut().filter(|hold| hold.trouble.resets_at.is_none());
            let guessed = guessed.filter_map(|hold| hold.trouble.lifts_at.as_mut());
            guessed.chain(&mut self.core.ledger.spawns).for_each(|at| at.follow(jump));
        }
        self.each_busy_pane(|cx, id| {
            let Some(pane) = cx.core.pane_mut(id) else { return };
            pane.active.follow(jump);
            if let Occupant::Command(_, Some(execution)) = &mut pane.occupant {
                execution.deadline.iter_mut().for_each(|(at, _)| at.follow(jump));
            }
        });
    }

    pub(crate) fn ring(&mut self, alarm: Alarm) {
        let role = |cx: &Self, pane| cx.role(pane).map_or("agent", PaneRole::as_str);
        match alarm {
            Alarm::TimeBound => {
                let bound = self.run.bounds.time.unwrap_or_default();
                let detail = format!("The run has reached its time bound of {bound}.");
                self.halt(HoldReason::TimeBound, detail);
            }
            Alarm::Flow => self.run.wake = None,
            Alarm::FlowMoment => self.run.wake_at = None,
            Alarm::LimitReset => self.lift(),
            Alarm::Patience(id) => self.stop_waiting(|request| request.id == id),
            Alarm::Quiet(pane) => {
                let detail = format!("The {} has been silent for an hour.", role(self, pane));
                self.trouble(pane, Trouble::new(HoldReason::Quiet, detail));
                self.touch(pane);
            }
            Alarm::Idle(pane) => {
                self.remark(format!("the {} is idle, so its pane closes", role(self, pane)));
                self.close(pane);
            }
            Alarm::Command(pane) => self.command_timed_out(pane),
        }
    }
}
