//! One workflow within a run: its steps, its budget, and what it has spent.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Scheduler;
use super::table::{Phase, StepPlan, StepState, Work};
use crate::core::Core;
use crate::id::TextId;
use crate::{Bound, Budget, Schedule, Span, StepWork, Workflow};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Scope {
    pub(super) name: String,
    pub(super) origin: Origin,
    /// The reading of the run's clock when it was started.
    pub(super) began: Span,
    /// The numbers of its steps. The first names the scope.
    pub(super) steps: Range<u32>,
    pub(super) rounds: u32,
    pub(super) schedule: Schedule,
    pub(super) budget: Budget,
    /// What its command steps get.
    pub(super) env: Vec<(String, TextId)>,
    pub(super) unfinished: u32,
    pub(super) failed: bool,
    /// The agents that have been started in it, or in a workflow under it.
    pub(super) children: u32,
}

/// Who has started a workflow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Origin {
    /// It is the whole of its run.
    Person,
    Lead,
    Step(u32),
}

fn first_phase(plan: &StepPlan, unmet: usize) -> Phase {
    match unmet {
        0 => plan.ready(),
        unmet => Phase::Waiting(u32::try_from(unmet).unwrap_or(u32::MAX)),
    }
}

impl StepPlan {
    /// Where it goes once its needs are met.
    pub(super) fn ready(&self) -> Phase {
        if self.gate.is_some() { Phase::AtGate } else { Phase::Queued }
    }
}

/// Takes the next numbers for this many steps.
fn numbers(core: &mut Core, count: usize) -> Range<u32> {
    let first = core.ledger.steps;
    core.ledger.steps = first.saturating_add(u32::try_from(count).unwrap_or(u32::MAX));
    first..core.ledger.steps
}

impl Scope {
    /// The names of its steps begin with that of their `starter`.
    pub(super) fn new(
        core: &mut Core,
        workflow: &Workflow,
        bound: &Bound,
        (origin, began): (Origin, Span),
        starter: Option<&str>,
    ) -> Self {
        let steps = numbers(core, bound.steps.len());
        let numbered =
            |places: &[usize]| places.iter().filter_map(|at| steps.clone().nth(*at)).collect();
        let mut dependants = vec![Vec::new(); bound.steps.len()];
        for (number, step) in steps.clone().zip(&bound.steps) {
            step.needs.iter().for_each(|need| dependants[*need].push(number));
        }
        let prefix = starter.map(|name| format!("{name}/"));
        for ((number, step), dependants) in steps.clone().zip(&bound.steps).zip(dependants) {
            let plan = StepPlan {
                name: format!("{}{}", prefix.as_deref().unwrap_or_default(), step.id),
                scope: steps.start,
                round: step.round,
                work: match &step.work {
                    StepWork::Agent { profile, task } => {
                        Work::Agent { profile: profile.clone(), task: core.keep_text(task) }
                    }
                    StepWork::Command(line) => Work::Command(line.clone()),
                },
                needs: numbered(&step.needs),
                input_from: numbered(&step.input_from),
                dependants,
                gate: step.gate.as_ref().map(|gate| core.keep_text(gate)),
                timeout: step.timeout,
                max_attempts: step.max_attempts,
                schema: step.result_schema.clone(),
                item: core.link(step.work_item_id.as_deref()).ok().flatten(),
            };
            let phase = first_phase(&plan, step.needs.len());
            core.steps.add(number, plan, StepState { phase, ..StepState::default() });
        }
        Self {
            name: workflow.name().to_owned(),
            origin,
            began,
            rounds: bound.steps.iter().map(|step| step.round).max().unwrap_or(1),
            schedule: workflow.schedule(),
            budget: workflow.budget(),
            env: bound
                .env
                .iter()
                .filter(|_| workflow.commands().next().is_some())
                .map(|(name, value)| (name.clone(), core.keep_text(value)))
                .collect(),
            unfinished: steps.end - steps.start,
            failed: false,
            children: 0,
            steps,
        }
    }

    /// The same steps under new numbers and with a fresh budget. Those that are `kept` stay done.
    pub(super) fn again(&self, core: &mut Core, kept: impl Fn(&StepState) -> bool) -> Self {
        let steps = numbers(core, self.steps.len());
        let moved =
            |old: &[u32]| old.iter().map(|step| step - self.steps.start + steps.start).collect();
        let mut unfinished = 0;
        for (old, number) in self.steps.clone().zip(steps.clone()) {
            let Some((before, state)) = core.steps.plan(old).zip(core.steps.state(old)) else {
                continue;
            };
            let plan = StepPlan {
                scope: steps.start,
                needs: moved(&before.needs),
                input_from: moved(&before.input_from),
                dependants: moved(&before.dependants),
                ..StepPlan::clone(before)
            };
            let unmet =
                before.needs.iter().filter(|need| !core.steps.state(**need).is_some_and(&kept));
            let phase =
                if kept(state) { state.phase.clone() } else { first_phase(&plan, unmet.count()) };
            unfinished += u32::from(!phase.is_over());
            core.steps.add(number, plan, StepState { phase, ..StepState::default() });
        }
        Self { steps, unfinished, failed: false, children: 0, ..self.clone() }
    }
}

impl Scheduler {
    pub(super) fn scopes(&self) -> impl DoubleEndedIterator<Item = &Scope> + Clone {
        std::iter::once(&self.root).chain(&self.nested)
    }

    pub(super) fn scope(&self, first: u32) -> &Scope {
        self.nested.iter().find(|scope| scope.steps.start == first).unwrap_or(&self.root)
    }

    pub(super) fn scope_mut(&mut self, first: u32) -> &mut Scope {
        self.nested.iter_mut().find(|scope| scope.steps.start == first).unwrap_or(&mut self.root)
    }

    /// The scope of a step, and each scope above it.
    pub(super) fn lineage<'a>(
        &'a self,
        core: &'a Core,
        step: u32,
    ) -> impl Iterator<Item = &'a Scope> {
        let of = move |step: u32| core.steps.plan(step).map(|plan| self.scope(plan.scope));
        std::iter::successors(of(step), move |scope| match scope.origin {
            Origin::Step(step) => of(step),
            Origin::Person | Origin::Lead => None,
        })
    }

    /// Whether the step is one of the scope's own, or of a workflow under it.
    pub(super) fn is_under(&self, core: &Core, step: u32, scope: &Scope) -> bool {
        self.lineage(core, step).any(|above| above.steps == scope.steps)
    }
}
