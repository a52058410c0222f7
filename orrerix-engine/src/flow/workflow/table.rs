//! The steps of a group's workflows. Each is two records, so that an event rewrites only the few
//! bytes that it changes, however many steps there are.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::core::Table;
use crate::id::TextId;
use crate::{CommandLine, PaneId, RequestId, ResultSchema, Span};

/// What a step is to do. Steps are numbered through the whole group, from 0.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StepPlan {
    /// Its id, after those of the steps whose workflows it is part of.
    pub(super) name: String,
    /// The number of the first step of its workflow.
    pub(super) scope: u32,
    pub(super) round: u32,
    pub(super) work: Work,
    pub(super) needs: Vec<u32>,
    pub(super) input_from: Vec<u32>,
    pub(super) dependants: Vec<u32>,
    pub(super) gate: Option<TextId>,
    pub(super) timeout: Option<Span>,
    pub(super) max_attempts: NonZeroU32,
    pub(super) schema: Option<ResultSchema>,
    /// The checklist item that its result completes or blocks.
    pub(super) item: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Work {
    Agent { profile: String, task: TextId },
    Command(CommandLine),
}

/// How far a step has come.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StepState {
    pub(super) phase: Phase,
    pub(super) attempts: u32,
    pub(super) pane: Option<PaneId>,
    /// The reading of the run's clock when its first attempt began.
    pub(super) began: Option<Span>,
    /// Whether its command has been started and has not been seen to end.
    pub(super) executing: bool,
    /// The calls that it was inside when it was last interrupted.
    pub(super) cut_short: Vec<String>,
    /// The workflow that it last started, whose answers it is given.
    pub(super) nested: Option<u32>,
    /// Whether its next start goes on after that workflow, and so is no new attempt.
    pub(super) returning: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    /// For this many of its needs.
    Waiting(u32),
    /// For its round, and for room to ask its gate.
    AtGate,
    Asked(Option<RequestId>),
    /// For its round, and for room to run.
    Queued,
    Running,
    /// Between two attempts, until the run's clock reads this.
    Resting(Span),
    /// For the workflow that it has started.
    Delegating,
    Completed(Option<TextId>),
    Failed(String),
    #[default]
    Skipped,
}

/// The two queues of steps whose needs are met.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Queue {
    Gate,
    Run,
}

impl Phase {
    pub(super) fn is_over(&self) -> bool {
        matches!(self, Self::Completed(_) | Self::Failed(_) | Self::Skipped)
    }

    fn queue(&self) -> Option<Queue> {
        match self {
            Self::AtGate => Some(Queue::Gate),
            Self::Queued => Some(Queue::Run),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct StepTable {
    pub(crate) plans: Table<u32, Arc<StepPlan>>,
    states: Table<u32, StepState>,
    /// Scope, queue, round and number of each step in a queue. It follows from the states.
    queued: BTreeSet<(u32, Queue, u32, u32)>,
}

impl StepTable {
    pub(super) fn plan(&self, step: u32) -> Option<&Arc<StepPlan>> {
        self.plans.get(step)
    }

    pub(crate) fn state(&self, step: u32) -> Option<&StepState> {
        self.states.get(step)
    }

    pub(super) fn phase(&self, step: u32) -> Option<&Phase> {
        self.state(step).map(|state| &state.phase)
    }

    fn place(&self, step: u32) -> Option<(u32, Queue, u32, u32)> {
        let plan = self.plan(step)?;
        Some((plan.scope, self.phase(step)?.queue()?, plan.round, step))
    }

    pub(super) fn add(&mut self, step: u32, plan: StepPlan, state: StepState) {
        self.plans.insert(step, Arc::new(plan));
        self.states.insert(step, state);
        self.queued.extend(self.place(step));
    }

    /// Adds a state that is stored already, after its plan.
    pub(crate) fn load(&mut self, step: u32, state: StepState) {
        self.states.load(step, state);
        self.queued.extend(self.place(step));
    }

    pub(super) fn change(&mut self, step: u32, change: impl FnOnce(&mut StepState)) {
        if let Some(place) = self.place(step) {
            self.queued.remove(&place);
        }
        self.states.get_mut(step).map(change);
        self.queued.extend(self.place(step));
    }

    /// The round and the number of the step at the head of one of a scope's queues.
    pub(super) fn head(&self, scope: u32, queue: Queue) -> Option<(u32, u32)> {
        let first =
            self.queued.range((scope, queue, 0, 0)..=(scope, queue, u32::MAX, u32::MAX)).next();
        first.map(|(_, _, round, step)| (*round, *step))
    }

    pub(crate) fn take_written(&mut self) -> impl Iterator<Item = u32> {
        self.states.take_written()
    }
}
