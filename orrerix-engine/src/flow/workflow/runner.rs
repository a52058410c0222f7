//! A workflow as a run of its own: one workspace, its snapshots, and the ending.

use serde::{Deserialize, Serialize};

use super::Scheduler;
use super::scope::{Origin, Scope};
use super::table::{Phase, StepState};
use crate::core::{Core, Cx, Pace};
use crate::flow::bench::Bench;
use crate::flow::casting::Repertoire;
use crate::flow::{Conduct, Flow, Restore};
use crate::text::slug;
use crate::{
    AgentSpec, ControlKind, DiffStat, JobId, Note, PaneId, Refusal, RunKind, RunState, RunView,
    Snapshot, Span, ToolCall, ToolReply, TreeId, WorkflowSpec,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Runner {
    scheduler: Scheduler,
    bench: Bench,
    work: Saved,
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
    pub(crate) fn new(core: &mut Core, WorkflowSpec { parts, bound }: &WorkflowSpec) -> Self {
        let repertoire = Repertoire::new(core, &parts.profiles, &parts.library);
        let root =
            Scope::new(core, &parts.workflow, bound, (Origin::Person, Span::default()), None);
        Self {
            scheduler: Scheduler::new(repertoire, root),
            bench: Bench::new(slug(parts.workflow.name()), core.own_site(), parts.recipe.clone()),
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
        self.work.due |= std::mem::take(&mut self.scheduler.wrote);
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
            let answers = self.scheduler.answers(cx.core);
            let answers = cx.core.keep_text(&answers);
            cx.write("answer.md", answers);
        }
        if !self.scheduler.has_failed() {
            let tree = self.work.latest.as_ref().map(|(tree, _)| tree.clone());
            self.bench.seal(cx, &mut self.work.closing, tree, cx.run.task)?;
        }
        cx.end(
            if self.scheduler.has_failed() { RunState::Failed } else { RunState::Completed },
            None,
        );
        Some(())
    }
}

impl Conduct for Runner {
    fn advance(&mut self, cx: &mut Cx<'_>) {
        self.bench.collect_restore(cx);
        if cx.run.ending.is_none() {
            self.scheduler.hold_over_cut_calls(cx);
        }
        cx.wait_on_plan_mode(true);
        cx.hold_if_asleep();
        if cx.core.ledger.planning {
            cx.run.pace = Pace::Single;
        } else if !cx.run.is_halted() && !cx.run.asleep {
            (cx.run.pace, self.work.rested) = (Pace::Moving, false);
            if !self.bench.is_restoring()
                && let Some(workspace) = self.bench.ready(cx)
            {
                self.scheduler.run(cx, &workspace);
                if self.scheduler.is_over() && !cx.run.is_halted() {
                    self.save(cx);
                    self.finish(cx);
                } else {
                    (cx.run.pace, cx.run.wake) = self.scheduler.pace(cx);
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
        let root = &self.scheduler.root;
        (RunState::Running, self.scheduler.round_of(core, root).unwrap_or(root.rounds))
    }

    fn describe(&self, core: &Core, view: &mut RunView) {
        let (ended, root) = (view.state.has_ended(), &self.scheduler.root);
        view.kind = RunKind::Workflow;
        view.rounds = Some(root.rounds);
        view.steps = self.scheduler.step_views(core, ended).collect();
        let total = root.steps.len();
        view.chip = match &view.hold {
            Some(hold) => format!("workflow · held: {}", hold.reason),
            None if ended => format!("workflow · {}", view.state),
            None => format!("workflow {}/{total} · running", total - root.unfinished as usize),
        };
        view.turn_to(self.bench.describe(core));
        view.work.start = self.base().cloned();
        view.work.rounds = self.work.latest.iter().map(|(tree, _)| tree.clone()).collect();
        view.work.stat = self.work.latest.as_ref().map(|(_, stat)| *stat);
        view.work.saving = self.work.saving.is_some();
        if matches!(view.state, RunState::Failed | RunState::Stopped) {
            view.controls.push(ControlKind::Retry);
        }
    }

    fn resumed(&mut self, cx: &mut Cx<'_>, agent: Option<AgentSpec>) {
        self.bench.doubt();
        agent.into_iter().for_each(|agent| self.scheduler.recast(cx, &agent));
    }

    fn restart(&mut self, cx: &mut Cx<'_>) {
        cx.restart();
        self.bench.restarted();
        self.work.due |= self.work.saving.take().is_some();
    }

    fn note(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<(), Refusal> {
        self.scheduler.note(cx, note)
    }

    fn call(
        &mut self,
        cx: &mut Cx<'_>,
        pane: PaneId,
        call: ToolCall,
    ) -> Result<ToolReply, Refusal> {
        self.scheduler.call(cx, pane, call)
    }

    fn restore(&mut self, cx: &mut Cx<'_>, order: Restore) -> Result<JobId, Refusal> {
        let (start, work) = (self.base().cloned(), self.work.latest.clone().map(|(tree, _)| tree));
        self.bench.restore(cx, order, start.as_ref(), work.as_slice())
    }

    fn retry(&self, core: &mut Core) -> Result<Flow, Refusal> {
        let keeps = |state: &StepState| matches!(state.phase, Phase::Completed(_));
        let Scheduler { repertoire, root, notes, .. } = self.scheduler.clone();
        Ok(Flow::Workflow(Box::new(Self {
            scheduler: Scheduler { notes, ..Scheduler::new(repertoire, root.again(core, keeps)) },
            bench: self.bench.handed_on(),
            work: Saved { latest: self.work.latest.clone(), ..Saved::default() },
        })))
    }
}
