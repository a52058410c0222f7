//! The invariants of a workflow, judged by its file and its journal.

use std::collections::BTreeSet;

use super::invariants::require;
use super::{Step, Violation};
use crate::{
    Control, Event, Fact, Reply, RunView, Schedule, StepStatus, StepWork, Workflow, WorkflowSpec,
};

#[derive(Debug, Clone)]
pub(super) struct Order {
    workflow: Workflow,
    approved: BTreeSet<String>,
    completed: BTreeSet<String>,
    over: BTreeSet<String>,
}

impl Order {
    pub(super) fn new(spec: &WorkflowSpec) -> Self {
        let workflow = spec.parts.workflow.clone();
        Self {
            workflow,
            approved: BTreeSet::new(),
            completed: BTreeSet::new(),
            over: BTreeSet::new(),
        }
    }

    pub(super) fn check(
        &mut self,
        was: Option<&RunView>,
        view: &RunView,
        step: &Step,
    ) -> Result<(), Violation> {
        if matches!(step.outcome.reply, Ok(Reply::Started(_))) {
            self.approved.clear();
            self.over.clone_from(&self.completed);
        }
        if let (Event::Control(_, Control::Approve { request, .. }), Ok(_)) =
            (&step.event, &step.outcome.reply)
        {
            let mut open = was.into_iter().flat_map(|was| &was.requests);
            let answered = open.find(|open| request.is_none_or(|id| id == open.id));
            self.approved
                .extend(answered.filter(|it| it.pane.is_none()).and_then(|it| it.step.clone()));
        }
        for entry in &step.outcome.journal {
            if let (Some(name), Fact::Step { status, .. }) = (&entry.step, &entry.fact) {
                self.observe(name, *status)?;
            }
        }
        let (budget, limit) =
            (self.workflow.budget(), |holds, on| require(holds, Violation::LimitPassed(on)));
        let working = view.panes.iter().filter(|pane| pane.working && pane.step.is_some()).count();
        limit(working <= budget.max_concurrency.get() as usize, "concurrency")?;
        let is_command = |at: usize| {
            self.workflow.steps().get(at).is_some_and(|it| matches!(it.work, StepWork::Command(_)))
        };
        let agents = view.steps.iter().enumerate().filter(|(at, _)| !is_command(*at));
        let children: u32 = agents.map(|(_, step)| step.attempts).sum();
        limit(budget.max_children.is_none_or(|most| children <= most.get()), "children")?;
        let tries = view.steps.iter().zip(self.workflow.steps());
        limit(
            tries.into_iter().all(|(seen, written)| seen.attempts <= written.max_attempts.get()),
            "attempts",
        )?;
        let late = budget.timeout.is_some_and(|most| view.worked_secs > most.as_millis() / 1_000);
        let spent = budget
            .max_tokens
            .is_some_and(|most| view.usage.unwrap_or_default().charged() >= most.get());
        let starts = step.outcome.journal.iter().any(|it| {
            matches!(it.fact, Fact::Step { status: StepStatus::Running, .. }) && it.at == step.at
        });
        limit(!((late || spent) && starts), "time or tokens")
    }

    /// Steps of workflows that steps have started may share names, and are left out.
    fn observe(&mut self, name: &str, status: StepStatus) -> Result<(), Violation> {
        let steps = self.workflow.steps();
        let Some(step) = steps.iter().find(|step| step.id.as_str() == name) else { return Ok(()) };
        require(!self.over.contains(name), Violation::FinishedTwice(name.to_owned()))?;
        match status {
            StepStatus::Running => {
                let met =
                    step.needs.iter().all(|need| self.completed.contains(steps[*need].id.as_str()));
                let mut earlier = steps.iter().filter(|other| other.round < step.round);
                let due = self.workflow.schedule() == Schedule::Eager
                    || earlier.all(|it| self.over.contains(it.id.as_str()));
                require(met && due, Violation::TooEarly(name.to_owned()))?;
                require(
                    step.gate.is_none() || self.approved.contains(name),
                    Violation::GateSkipped(name.to_owned()),
                )?;
            }
            StepStatus::Completed | StepStatus::Failed | StepStatus::Skipped => {
                self.over.insert(name.to_owned());
                self.completed.extend((status == StepStatus::Completed).then(|| name.to_owned()));
            }
            StepStatus::Pending | StepStatus::Gated => {}
        }
        Ok(())
    }
}
