//! The workflow flow: steps in the order that a file sets.
//!
//! | A step is | Until | Then it is |
//! |---|---|---|
//! | waiting | its needs have completed | at its gate, or queued; skipped if one of them has not |
//! | at its gate | its round has come | asked |
//! | asked | a person answers | queued, or failed |
//! | queued | its round has come, and there is room | running |
//! | running | it reports, or its command ends | completed or failed |
//! | running | a passing trouble, with attempts left | resting, and then queued |
//! | running | it starts a workflow | delegating, and queued again when that has ended |
//! | any of these | its time or its workflow's budget is spent | failed; skipped if not yet begun |
//!
//! A workflow that a step starts is a further *scope* of the same run. So it pauses and resumes
//! with its parent, and counts against every budget above it.

mod briefs;
mod describe;
mod nest;
mod poll;
mod runner;
mod schedule;
mod scope;
mod table;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::runner::Runner;
use self::scope::{Origin, Scope};
use self::table::Phase;
pub(crate) use self::table::{StepPlan, StepState, StepTable};
use super::casting::Repertoire;
use super::notes::Notes;
use crate::core::{Core, Cx};
use crate::{Bound, Note, PaneId, Refusal, Span, Workflow, Workspace};

/// One workflow under way, with those that its steps have started. Whoever has it gives it a
/// workspace: a run of its own, or a lead.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Scheduler {
    repertoire: Repertoire,
    root: Scope,
    nested: Vec<Scope>,
    /// The steps that are asked, running, resting or delegating. They are few.
    active: Vec<u32>,
    notes: Notes,
    /// Whether a person has been told that a token budget cannot count some agent.
    flagged_usage: bool,
    /// Whether a step that may write has ended since this was last taken.
    pub(super) wrote: bool,
}

impl Scheduler {
    fn new(repertoire: Repertoire, root: Scope) -> Self {
        Self {
            repertoire,
            root,
            nested: Vec::new(),
            active: Vec::new(),
            notes: Notes::default(),
            flagged_usage: false,
            wrote: false,
        }
    }

    /// For a lead, which calls it `id`. The run's clock reads `now`.
    pub(super) fn for_lead(
        core: &mut Core,
        repertoire: Repertoire,
        (workflow, bound): &(Workflow, Bound),
        id: &str,
        now: Span,
    ) -> Self {
        Self::new(repertoire, Scope::new(core, workflow, bound, (Origin::Lead, now), Some(id)))
    }

    pub(super) fn name(&self) -> &str {
        &self.root.name
    }

    pub(super) fn is_over(&self) -> bool {
        self.root.unfinished == 0
    }

    pub(super) fn has_failed(&self) -> bool {
        self.root.failed
    }

    /// Moves each step as far as it can go now.
    pub(super) fn run(&mut self, cx: &mut Cx<'_>, workspace: &Arc<Workspace>) {
        while !cx.run.is_halted() && self.go_on(cx, workspace) {}
    }

    /// The panes of the steps that are under way.
    pub(super) fn panes<'a>(&'a self, core: &'a Core) -> impl Iterator<Item = PaneId> {
        self.active.iter().filter_map(|step| core.steps.state(*step)?.pane)
    }

    /// The number of the step that has this name.
    pub(super) fn step_named(&self, core: &Core, name: &str) -> Option<u32> {
        let mut steps = self.scopes().rev().flat_map(|scope| scope.steps.clone());
        steps.find(|step| core.steps.plan(*step).is_some_and(|plan| plan.name == name))
    }

    /// Ends one step, or all, for a reason.
    pub(super) fn cancel(&mut self, cx: &mut Cx<'_>, step: Option<u32>, why: &str) {
        match step {
            Some(step) => self.end_step(cx, step, Phase::Failed(why.to_owned())),
            None => self.cut_off(cx, self.root.steps.clone(), why),
        }
    }

    fn note(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<(), Refusal> {
        let text = self.notes.add(cx, note)?;
        for pane in self.panes(cx.core).collect::<Vec<_>>() {
            cx.tell(pane, text.clone());
        }
        Ok(())
    }
}
