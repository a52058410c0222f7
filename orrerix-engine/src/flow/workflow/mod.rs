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
mod schedule;
mod scope;
mod table;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::scope::Scope;
use self::table::Phase;
pub(crate) use self::table::{StepPlan, StepState, StepTable};
use super::bench::Bench;
use super::notes::Notes;
use super::{Conduct, Flow};
use crate::core::{Core, Cx, Pace};
use crate::id::TextId;
use crate::text::slug;
use crate::{
    AgentSpec, DiffStat, JobId, Note, PaneId, Refusal, RestoreTo, Role, RunState, RunView,
    RunWorkflow, Snapshot, TreeId, WorkflowSpec,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Runner {
    profiles: BTreeMap<String, Casting>,
    /// The workflows that a step may start, as JSON.
    library: TextId,
    bench: Bench,
    /// The run's own workflow, and then those that its steps have started.
    root: Scope,
    nested: Vec<Scope>,
    /// The steps that are asked, running, resting or delegating. They are few.
    active: Vec<u32>,
    notes: Notes,
    /// Whether a person has been told that a token budget cannot count some agent.
    flagged_usage: bool,
    work: Saved,
}

/// A profile, as the run keeps it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Casting {
    role: Role,
    agent: AgentSpec,
    instructions: Option<TextId>,
}

/// The snapshots of a run. No step waits for one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Saved {
    latest: Option<(TreeId, DiffStat)>,
    /// Whether a step that may write has ended since the last was ordered.
    due: bool,
    saving: Option<JobId>,
    /// Whether the run has been saved since it came to rest.
    rested: bool,
    /// Whether the last snapshot has been taken, and the job that the ending waits for.
    closed: bool,
    closing: Option<JobId>,
}

impl Runner {
    pub(crate) fn new(core: &mut Core, spec: &WorkflowSpec) -> Self {
        let parts = &spec.parts;
        let cast = parts.profiles.iter().map(|(name, profile)| {
            let words = Some(&profile.instructions).filter(|words| !words.trim().is_empty());
            let instructions = words.map(|words| core.keep_text(words));
            (
                name.clone(),
                Casting { role: profile.role, agent: profile.agent.clone(), instructions },
            )
        });
        Self {
            profiles: cast.collect(),
            library: core.keep_text(&serde_json::to_string(&parts.library).unwrap_or_default()),
            bench: Bench::new(slug(parts.workflow.name()), parts.recipe.clone()),
            root: Scope::new(core, &parts.workflow, &spec.bound, None),
            nested: Vec::new(),
            active: Vec::new(),
            notes: Notes::default(),
            flagged_usage: false,
            work: Saved::default(),
        }
    }

    fn base(&self) -> Option<&TreeId> {
        self.bench.workspace.as_ref()?.base_tree.as_ref()
    }

    fn keep(&mut self, snapshot: Option<Snapshot>) {
        self.work.latest = snapshot.map(|it| (it.tree, it.stat)).or(self.work.latest.take());
    }

    /// Keeps one snapshot after another going for as long as one is due.
    fn save(&mut self, cx: &mut Cx<'_>) {
        if let Some(snapshot) = self.work.saving.and_then(|job| self.bench.saved(cx, job)) {
            self.work.saving = None;
            self.keep(snapshot);
        }
        if self.work.saving.is_none() && std::mem::take(&mut self.work.due) {
            self.work.saving = self.bench.save(cx, self.base());
        }
    }

    /// Every step is over: saves the work, commits it where there is a branch, and ends the run.
    fn finish(&mut self, cx: &mut Cx<'_>) -> Option<()> {
        self.work.due = false;
        if self.work.saving.is_some() {
            return None;
        }
        if !self.work.closed {
            let snapshot = self.bench.snapshot(cx, &mut self.work.closing, None)?;
            self.keep(snapshot);
            self.work.closed = true;
            let answers = self.answers(cx.core);
            let answers = cx.core.keep_text(&answers);
            cx.write("answer.md", answers);
        }
        if !self.root.failed {
            let tree = self.work.latest.as_ref().map(|(tree, _)| tree.clone());
            self.bench.seal(cx, &mut self.work.closing, tree)?;
        }
        cx.end(if self.root.failed { RunState::Failed } else { RunState::Completed }, None);
        Some(())
    }
}

impl Conduct for Runner {
    fn advance(&mut self, cx: &mut Cx<'_>) {
        self.bench.collect_restore(cx);
        if cx.run.ending.is_none() {
            self.hold_over_cut_calls(cx);
        }
        if !cx.run.is_halted() && !cx.run.asleep {
            (cx.run.pace, self.work.rested) = (Pace::Moving, false);
            if !self.bench.is_restoring()
                && let Some(workspace) = self.bench.ready(cx)
            {
                while !cx.run.is_halted() && self.go_on(cx, &workspace) {}
                if self.root.unfinished == 0 && !cx.run.is_halted() {
                    self.save(cx);
                    self.finish(cx);
                } else {
                    self.set_pace(cx);
                }
            }
        }
        if cx.run.is_halted() {
            self.bench.collect(cx);
            self.work.due |= !self.work.closed && !std::mem::replace(&mut self.work.rested, true);
        }
        self.save(cx);
    }

    fn position(&self, core: &Core) -> (RunState, u32) {
        (RunState::Running, self.round_of(core, &self.root).unwrap_or(self.root.rounds))
    }

    fn describe(&self, core: &Core, view: &mut RunView) {
        self.fill_in(core, view);
    }

    fn resumed(&mut self, cx: &mut Cx<'_>, agent: Option<AgentSpec>) {
        self.bench.doubt();
        agent.into_iter().for_each(|agent| self.recast(cx, &agent));
    }

    fn restarted(&mut self) {
        self.bench.restarted();
        self.work.due |= self.work.saving.take().is_some();
    }

    fn note(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<(), Refusal> {
        let text = self.notes.add(cx, note)?;
        for step in &self.active {
            if let Some(pane) = cx.core.steps.state(*step).and_then(|state| state.pane) {
                cx.tell(pane, text.clone());
            }
        }
        Ok(())
    }

    fn nest(
        &mut self,
        cx: &mut Cx<'_>,
        pane: PaneId,
        request: RunWorkflow,
    ) -> Result<&'static str, Refusal> {
        self.start_nested(cx, pane, request).map_err(Refusal::BadCall)
    }

    fn restore(&mut self, cx: &mut Cx<'_>, to: RestoreTo, force: bool) -> Result<JobId, Refusal> {
        let (start, work) = (self.base().cloned(), self.work.latest.clone().map(|(tree, _)| tree));
        self.bench.restore(cx, to, force, start.as_ref(), work.as_slice())
    }

    fn retry(&self, core: &mut Core) -> Result<Flow, Refusal> {
        let keeps = |state: &StepState| matches!(state.phase, Phase::Completed(_));
        Ok(Flow::Workflow(Box::new(Self {
            bench: self.bench.handed_on(),
            root: self.root.again(core, keeps),
            nested: Vec::new(),
            active: Vec::new(),
            work: Saved { latest: self.work.latest.clone(), ..Saved::default() },
            ..self.clone()
        })))
    }
}
