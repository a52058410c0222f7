//! A workflow's steps, as a frontend sees them.

use super::Scheduler;
use super::table::Phase;
use crate::core::Core;
use crate::{StepStatus, StepView};

impl Scheduler {
    /// `ended` says whether their run has.
    pub(in crate::flow) fn step_views<'a>(
        &'a self,
        core: &'a Core,
        ended: bool,
    ) -> impl Iterator<Item = StepView> {
        let steps = self.scopes().flat_map(|scope| scope.steps.clone());
        steps.filter_map(move |step| self.step_view(core, step, ended))
    }

    pub(in crate::flow) fn step_view(
        &self,
        core: &Core,
        step: u32,
        ended: bool,
    ) -> Option<StepView> {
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
