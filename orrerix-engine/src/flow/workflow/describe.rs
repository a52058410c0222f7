//! A workflow run's part of its view.

use super::Runner;
use super::table::Phase;
use crate::core::Core;
use crate::{ControlKind, RunKind, RunState, RunView, StepStatus, StepView};

impl Runner {
    pub(super) fn fill_in(&self, core: &Core, view: &mut RunView) {
        let ended = view.state.has_ended();
        let steps = self.scopes().flat_map(|scope| scope.steps.clone());
        view.kind = RunKind::Workflow;
        view.rounds = Some(self.root.rounds);
        view.steps = steps.filter_map(|step| self.step_view(core, step, ended)).collect();
        let total = self.root.steps.len();
        view.chip = match &view.hold {
            Some(hold) => format!("workflow · held: {}", hold.reason),
            None if ended => format!("workflow · {}", view.state),
            None => format!("workflow {}/{total} · running", total - self.root.unfinished as usize),
        };
        self.bench.describe(view);
        view.work.start = self.base().cloned();
        view.work.rounds = self.work.latest.iter().map(|(tree, _)| tree.clone()).collect();
        view.work.stat = self.work.latest.as_ref().map(|(_, stat)| *stat);
        view.work.saving = self.work.saving.is_some();
        if matches!(view.state, RunState::Failed | RunState::Stopped) {
            view.controls.push(ControlKind::Retry);
        }
    }

    fn step_view(&self, core: &Core, step: u32, ended: bool) -> Option<StepView> {
        let (plan, state) = core.steps.plan(step).zip(core.steps.state(step))?;
        let (mut answer, mut error) = (None, None);
        let status = match &state.phase {
            Phase::Completed(text) => {
                answer = Some(text.map_or("", |text| core.text(text)).to_owned());
                StepStatus::Completed
            }
            Phase::Failed(why) => {
                error = Some(why.clone());
                StepStatus::Failed
            }
            _ if ended && state.began.is_some() => {
                error = Some("the run was stopped".to_owned());
                StepStatus::Failed
            }
            _ if ended => StepStatus::Skipped,
            Phase::Skipped => StepStatus::Skipped,
            Phase::Asked(_) => StepStatus::Gated,
            Phase::Running | Phase::Delegating => StepStatus::Running,
            Phase::Queued if state.returning => StepStatus::Running,
            Phase::Waiting(_) | Phase::AtGate | Phase::Queued | Phase::Resting(_) => {
                StepStatus::Pending
            }
        };
        let last = plan.dependants.is_empty() && plan.scope == self.root.steps.start;
        let needs = plan.needs.iter().filter_map(|need| core.steps.plan(*need));
        Some(StepView {
            id: plan.name.clone(),
            status,
            attempts: state.attempts,
            answer,
            error,
            last,
            needs: needs.map(|need| need.name.clone()).collect(),
            round: plan.round,
            pane: state.pane,
        })
    }
}
