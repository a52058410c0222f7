//! `run_workflow`: a step starts a workflow of its own.

use serde_json::Value;

use super::Runner;
use super::scope::Scope;
use super::table::Phase;
use crate::core::Cx;
use crate::text::list;
use crate::{Bound, Fact, PaneId, Role, RunWorkflow, StepStatus, StepWork, Workflow};

/// How many workflows may lie under the run's own, one below the other.
const DEPTH: usize = 3;
/// How many workflows, and how many steps in all, the steps of one run may start.
const WORKFLOWS: usize = 50;
const STEPS: usize = 10_000;

impl Runner {
    /// On a refusal nothing has changed, and the text says what the agent can do instead.
    pub(super) fn start_nested(
        &mut self,
        cx: &mut Cx<'_>,
        pane: PaneId,
        request: RunWorkflow,
    ) -> Result<&'static str, String> {
        let owns =
            |step: &&u32| cx.core.steps.state(**step).is_some_and(|state| state.pane == Some(pane));
        let step = *self.active.iter().find(owns).ok_or("you do not hold a turn")?;
        let yourself = "do the work yourself";
        if cx.run.is_halted() {
            return Err(format!("the run is held, so nothing new can start; wait, or {yourself}"));
        } else if self.lineage(cx.core, step).count() > DEPTH {
            return Err(format!("workflows nest {DEPTH} deep at most; {yourself}"));
        }
        let (workflow, bound) = self.find(cx, request)?;
        let steps: usize = self.nested.iter().map(|scope| scope.steps.len()).sum();
        if self.nested.len() >= WORKFLOWS || steps + bound.steps.len() > STEPS {
            return Err(format!(
                "the steps of a run may start {WORKFLOWS} workflows, of {STEPS} steps in all; {yourself}"
            ));
        }
        let rights = cx.agent(pane).map_or(Role::Planner, |agent| agent.role);
        self.ensure_rights(rights, &bound)?;

        let scope = Scope::new(cx.core, &workflow, &bound, Some((step, cx.run.clock.read(cx.now))));
        cx.core.steps.change(step, |state| {
            (state.phase, state.nested, state.returning) =
                (Phase::Delegating, Some(scope.steps.start), true);
        });
        let (name, detail) = (
            cx.core.steps.plan(step).map(|plan| plan.name.clone()),
            format!("it has started {}", scope.name),
        );
        cx.record_of(name, Fact::Step { status: StepStatus::Running, detail });
        self.nested.push(scope);
        cx.finish_turn(pane);
        Ok(
            "The workflow has started. Stop here, without a report; its answers come as your next brief.",
        )
    }

    fn find(&self, cx: &Cx<'_>, request: RunWorkflow) -> Result<(Workflow, Bound), String> {
        match (request.name, request.steps) {
            (Some(name), None) => {
                let library: Vec<Workflow> =
                    serde_json::from_str(cx.core.text(self.library)).unwrap_or_default();
                let workflow =
                    library.iter().find(|workflow| workflow.name() == name).ok_or_else(|| {
                        format!(
                            "there is no workflow `{name}`; you can start: {}",
                            list(library.iter().map(Workflow::name))
                        )
                    })?;
                Ok((workflow.clone(), workflow.bind(&request.args).map_err(|why| why.to_string())?))
            }
            (None, Some(steps)) => {
                let workflow = Workflow::inline(steps.into_iter().map(Value::Object).collect())
                    .map_err(|why| why.to_string())?;
                let bound = workflow.as_written();
                Ok((workflow, bound))
            }
            _ => Err("give either `name` with its `args`, or `steps`".to_owned()),
        }
    }

    /// A step must not get done by others what it may not do itself.
    fn ensure_rights(&self, rights: Role, bound: &Bound) -> Result<(), String> {
        bound.steps.iter().try_for_each(|step| {
            let needed = match &step.work {
                StepWork::Agent { profile, .. } => self.profiles.get(profile).map(|it| it.role),
                StepWork::Command(_) => Some(Role::Worker),
            };
            if needed.is_some_and(|needed| rights.covers(needed)) {
                return Ok(());
            }
            let usable =
                self.profiles.iter().filter(|(_, it)| rights.covers(it.role)).map(|(name, _)| name);
            Err(format!(
                "the step `{}` is not one that you may start; the profiles open to you are: {}",
                step.id,
                list(usable)
            ))
        })
    }
}
