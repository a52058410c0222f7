//! A Describe it run's part of its view.

use super::Lead;
use super::helper::Helper;
use super::mail::Haste;
use crate::core::Core;
use crate::text::{counted, quote, title};
use crate::{
    ControlKind, HelperStatus, HelperView, HoldReason, LeadView, RemainingWork, RunKind, RunState,
    RunView, StopReason,
};

impl Lead {
    /// `ended` says whether the run has.
    pub(super) fn helper_view(&self, helper: &Helper, ended: bool) -> HelperView {
        HelperView {
            id: helper.id.clone(),
            role: helper.seat().map(|seat| seat.casting.role),
            status: if ended && helper.is_at_work() { HelperStatus::Closed } else { helper.status },
            title: helper.title.clone(),
            pane: helper.pane(),
            branch: self.desk(helper.desk).and_then(|desk| desk.branch()).map(str::to_owned),
            work_item_id: helper.seat().and_then(|seat| seat.item.clone()),
        }
    }

    pub(super) fn fill_in(&self, core: &Core, view: &mut RunView) {
        let (sitting, ended) = (&self.sitting, view.state.has_ended());
        view.kind = RunKind::Describe;
        view.rounds = Some(self.rounds.get());
        view.chip = match &view.hold {
            Some(hold) => format!("quick · held: {}", hold.reason),
            None => format!("quick · {}", view.state),
        };
        sitting.request.into_iter().for_each(|request| view.title = title(core.text(request)));
        view.report = sitting.report.map(|report| quote(core.text(report)));
        view.pull_request.clone_from(&sitting.pull_request);
        view.helpers = self.helpers.iter().map(|helper| self.helper_view(helper, ended)).collect();
        let workflows = self.helpers.iter().filter_map(Helper::workflow);
        view.steps = workflows.flat_map(|workflow| workflow.step_views(core, ended)).collect();
        let desks =
            self.desks.iter().filter_map(|it| it.view(core, self.is_being_left(core, it.number())));
        view.workspaces = desks.collect();
        let foremost = view.workspaces.iter().find(|it| Some(it.work.number) == self.foremost);
        foremost.cloned().into_iter().for_each(|workspace| view.turn_to(workspace));
        view.work.saving = view.workspaces.iter().any(|workspace| workspace.work.saving);

        let awaits = self.has_helpers_at_work() && (sitting.moving || !core.ledger.planning);
        let goes_on =
            sitting.held.is_none() && (sitting.mail.wakes() || self.plan.is_starting() || awaits);
        let busy = !ended && (sitting.in_turn || goes_on);
        view.remaining_work =
            self.remaining_work(core, view).filter(|_| !busy || view.hold.is_some());
        let queued =
            sitting.mail.waiting().filter(|it| it.is_from_person() && it.haste == Haste::Wake);
        view.lead = Some(LeadView {
            pane: sitting.pane,
            attendance: self.attendance,
            on_task: sitting.on_task && !ended,
            busy,
            auto_continue: self.auto_continue,
            continuations: sitting.continuing.attempts,
            queued: queued.count(),
            proposal: self.plan.gate().filter(|gate| view.requests.iter().any(|it| it.id == *gate)),
            plan: self.plan.file.clone(),
            hint: view.remaining_work.as_ref().filter(|_| !ended).map(|left| {
                format!("{} remaining — type `continue`", counted(left.tasks.len(), "task"))
            }),
        });
        if ended {
            view.controls.extend([ControlKind::FollowUp, ControlKind::Reopen]);
        } else {
            view.controls.push(ControlKind::Say);
        }
        if !(sitting.on_task || sitting.in_turn || sitting.mail.wakes() || sitting.held.is_some()) {
            view.controls.retain(|control| *control != ControlKind::Pause);
        }
    }

    fn remaining_work(&self, core: &Core, view: &RunView) -> Option<RemainingWork> {
        let tasks: Vec<_> = core.checklist()?.unfinished().cloned().collect();
        let stop_reason = match view.hold.as_ref().map(|hold| hold.reason) {
            _ if view.state == RunState::Stopped => StopReason::Stopped,
            Some(HoldReason::Paused) => StopReason::Stopped,
            Some(
                HoldReason::Blocked
                | HoldReason::Message
                | HoldReason::Gate
                | HoldReason::Approval
                | HoldReason::Dialog,
            ) => StopReason::NeedsInput,
            Some(_) => StopReason::Held,
            None => self.stop_reason(core).unwrap_or(StopReason::TurnEnded),
        };
        (!tasks.is_empty()).then_some(RemainingWork { stop_reason, tasks })
    }
}
