//! `run_workflow`: a step starts a workflow of its own.

use super::Scheduler;
use super::scope::{Origin, Scope};
use super::table::Phase;
use crate::core::Cx;
use crate::{Fact, PaneId, Refusal, Role, RunWorkflow, StepStatus, ToolCall, ToolReply};

/// How many workflows may lie under the run's own, one below the other.
const DEPTH: usize = 3;
/// How many workflows, and how many steps in all, the steps of one run may start.
const WORKFLOWS: usize = 50;
const STEPS: usize = 10_000;

impl Scheduler {
    /// Answers a call of one of its steps.
    pub(in crate::flow) fn call(
        &mut self,
        cx: &mut Cx<'_>,
        pane: PaneId,
        call: ToolCall,
    ) -> Result<ToolReply, Refusal> {
        let ToolCall::RunWorkflow(request) = call else { return cx.call(pane, call) };
        cx.ensure_not_planning(pane)?;
        self.start_nested(cx, pane, request).map(ToolReply::from).map_err(Refusal::BadCall)
    }

    /// On a refusal nothing has changed, and the text says what the agent can do instead.
    fn start_nested(
        &mut self,
        cx: &mut Cx<'_>,
        pane: PaneId,
        request: RunWorkflow,
    ) -> Result<&'static str, String> {
        let owns =
            |step: &&u32| cx.core.steps.state(**step).is_some_and(|state| state.pane == Some(pane));
        let step = self.active.iter().find(owns).filter(|_| cx.is_at_work(pane));
        let step = *step.ok_or("you do not hold a turn")?;
        let yourself = "do the work yourself";
        if cx.run.is_halted() {
            return Err(format!("the run is held, so nothing new can start; wait, or {yourself}"));
        } else if self.lineage(cx.core, step).count() > DEPTH {
            return Err(format!("workflows nest {DEPTH} deep at most; {yourself}"));
        }
        let rights = cx.agent(pane).map_or(Role::Planner, |agent| agent.role);
        let (workflow, bound) = self.repertoire.find(cx.core, request, rights)?;
        let steps: usize = self.nested.iter().map(|scope| scope.steps.len()).sum();
        if self.nested.len() >= WORKFLOWS || steps + bound.steps.len() > STEPS {
            return Err(format!(
                "the steps of a run may start {WORKFLOWS} workflows, of {STEPS} steps in all; {yourself}"
            ));
        }

        let name = cx.core.steps.plan(step).map(|plan| plan.name.clone());
        let origin = (Origin::Step(step), cx.run.clock.read(cx.now));
        let scope = Scope::new(cx.core, &workflow, &bound, origin, name.as_deref());
        cx.core.steps.change(step, |state| {
            (state.phase, state.nested, state.returning) =
                (Phase::Delegating, Some(scope.steps.start), true);
        });
        let detail = format!("it has started {}", scope.name);
        cx.record_of(name, Fact::Step { status: StepStatus::Running, detail });
        self.nested.push(scope);
        cx.finish_turn(pane);
        Ok(
            "The workflow has started. Stop here, without a report; its answers come as your next brief.",
        )
    }
}
