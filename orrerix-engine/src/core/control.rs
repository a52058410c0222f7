//! The controls that mean the same in every flow, and what a restart does.

use super::hold::WaitsOn;
use super::{Cx, Hold, Pace, Trouble};
use crate::{HoldReason, PaneId, PaneRole, Refusal, RunState};

impl Cx<'_> {
    pub(crate) fn pause(&mut self) -> Result<(), Refusal> {
        if let Some(reason) = self.run.needs_resume() {
            return Err(Refusal::AlreadyHeld(self.run.id, reason));
        }
        self.halt(HoldReason::Paused, "You paused the run.".to_owned());
        Ok(())
    }

    /// A dialog is a person's to answer, unless they are `replacing` the agent or it came before
    /// the agent's first brief. The program is then started again, as they may since have given
    /// the trust or the sign-in that it asks for.
    pub(crate) fn resume(&mut self, state: RunState, replacing: bool) -> Result<(), Refusal> {
        let held = !self.run.is_working(self.core);
        let waits_on = self.run.waits(self.core).next().map(|wait| wait.on).filter(|_| held);
        match waits_on {
            None => return Err(Refusal::NotHeld(self.run.id, state)),
            Some(WaitsOn::Request(id)) => return Err(Refusal::NeedsAnswer(self.run.id, id)),
            Some(WaitsOn::PlanMode) => return Err(super::planning::refusal()),
            Some(WaitsOn::Pane(pane)) => {
                if !replacing && self.core.has_been_prompted(pane) {
                    return Err(Refusal::NeedsPerson(pane));
                }
                self.close(pane);
            }
            Some(WaitsOn::Resume) => {}
        }
        self.lift();
        self.grant();
        Ok(())
    }

    /// A person closes one pane, or all.
    pub(crate) fn close_by_hand(&mut self, which: Option<PaneId>) -> Result<(), Refusal> {
        let open = self.core.busy_panes_of(self.run.id).filter(|pane| pane.life.is_open());
        let chosen = open.filter(|pane| which.is_none_or(|id| id == pane.id));
        let chosen: Vec<_> = chosen.map(|pane| (pane.id, pane.has_work())).collect();
        if let Some(pane) = which.filter(|_| chosen.is_empty()) {
            return Err(Refusal::PaneNotOpen(pane));
        }
        for (pane, has_work) in chosen {
            if has_work && !self.turn_of(pane).is_some_and(|turn| turn.has_report()) {
                let name = self.role(pane).map_or("agent", PaneRole::as_str);
                let detail = format!("You closed the {name}'s pane before it had finished.");
                self.hold(Trouble::new(HoldReason::PaneClosed, detail));
            }
            self.cancel_command(pane);
            self.close(pane);
        }
        Ok(())
    }

    /// What a run waited for at a restart may go without anyone having asked it to go on.
    pub(crate) fn hold_if_asleep(&mut self) {
        if self.run.asleep && self.run.waits(self.core).next().is_none() {
            let detail = "orrerix has restarted, and nothing has been reopened.";
            self.hold(Trouble::new(HoldReason::Restart, detail));
        }
    }

    /// A held run keeps its reason, but nothing may go on by itself: the environment that it
    /// would need is gone, and nobody has asked.
    pub(crate) fn restart(&mut self) {
        self.run.clock.set_running(false, self.run.changed);
        let held = !self.run.is_working(self.core);
        let waits = || self.run.waits(self.core).filter(|_| held);
        let first =
            waits().find(|wait| matches!(wait.on, WaitsOn::Pane(_))).or_else(|| waits().next());
        match first.map(|wait| (wait.on, Trouble::new(wait.reason, wait.detail), wait.notice)) {
            None => self.hold(Trouble::new(
                HoldReason::Restart,
                "orrerix stopped while the run was working. Nothing has been reopened.",
            )),
            Some((WaitsOn::Pane(_), trouble, notice)) => {
                self.run.hold = Some(Hold { trouble, notice })
            }
            Some(_) => {}
        }
        if let Some(hold) = &mut self.run.hold
            && hold.trouble.lifts_at.take().is_some()
        {
            hold.trouble.detail.push_str("\norrerix has restarted, so the run now waits for you.");
            hold.notice = crate::NoticeId(self.core.serial());
        }
        (self.run.asleep, self.run.pace) = (true, Pace::Single);
        self.stop_waiting(|_| true);
        self.run.jobs.retain(|_, result| result.is_some());
        self.lose_programs();
    }
}
