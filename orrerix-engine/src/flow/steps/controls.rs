//! What a person can do to a Steps run, and what the run does while it rests.

use super::{Assignment, Saving, Stage, Steps, write_if_long};
use crate::core::{Cx, Life};
use crate::flow::Conduct;
use crate::flow::brief::Brief;
use crate::text::quote;
use crate::{Fact, HandTo, Job, JobId, JobOutput, Note, Refusal, RestoreTo, Role};

/// How many notes a run keeps. A new session is given them all.
const NOTES: usize = 100;

impl Steps {
    pub(super) fn add_note(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<(), Refusal> {
        if self.progress.notes.len() >= NOTES {
            let mend = "attach to the pane and tell the agent there";
            return Err(Refusal::NotNow(format!("a run takes {NOTES} notes; {mend}")));
        }
        let kept = cx.core.keep_text(note.as_str());
        self.progress.notes.push(kept);
        let count = self.progress.notes.len();
        let name = format!("note-{count}.md");
        write_if_long(cx, name.clone(), kept);
        cx.record(Fact::Noted { text: quote(note.as_str()) });

        let documents = cx.core.documents_of(cx.run.id);
        let mut text = Brief::new("The person has added a note to the run.", &documents);
        text.quote_short("The note", &name, note.as_str());
        let text = text.finish("Take the note into account first.");
        if let Some(seat) = self.seat_mut(self.role())
            && seat.pane.is_some_and(|pane| cx.tell(pane, text))
            && seat.notes_given + 1 == count
        {
            seat.notes_given = count;
        }
        Ok(())
    }

    /// Why the turn cannot be handed to this role now, if it cannot.
    pub(super) fn hand_obstacle(&self, to: HandTo) -> Option<&'static str> {
        match (to, &self.progress.stage) {
            (HandTo::Reviewer, _) if self.reviewer.is_none() => Some("this run has no review step"),
            (_, Stage::Baseline | Stage::Plan { .. } | Stage::AfterPlan | Stage::PlanGate) => {
                Some("the work has not begun")
            }
            (_, Stage::Seal) => Some("the run is about to end"),
            (HandTo::Worker, Stage::Work(_)) => Some("the worker has the turn already"),
            (HandTo::Worker, _) | (HandTo::Reviewer, Stage::Work(_)) => None,
            (HandTo::Reviewer, _) => Some("the work is with the reviewer, or on its way there"),
        }
    }

    pub(super) fn hand_over(&mut self, cx: &mut Cx<'_>, to: HandTo) -> Result<(), Refusal> {
        if let Some(why) = self.hand_obstacle(to) {
            return Err(Refusal::NotNow(why.to_owned()));
        }
        cx.record(Fact::Handed { to });
        let reported = self.worker.pane.and_then(|pane| cx.agent(pane)?.turn.as_ref());
        // A worker that finished while the run was held has handed the work over itself.
        if !(to == HandTo::Reviewer && reported.is_some_and(|turn| turn.has_finished())) {
            cx.take_turns_away();
            cx.abandon(&mut self.progress.job);
            self.progress.handed_over = to == HandTo::Reviewer;
            self.progress.stage = match to {
                HandTo::Worker => Stage::Work(Assignment::SentBack),
                HandTo::Reviewer => {
                    self.progress.answer = None;
                    Stage::AfterWork(None)
                }
            };
        }
        if cx.run.hold.is_some() {
            cx.lift();
            cx.grant();
            self.resumed(cx, None);
        }
        Ok(())
    }

    pub(super) fn order_restore(
        &mut self,
        cx: &mut Cx<'_>,
        to: RestoreTo,
        force: bool,
    ) -> Result<JobId, Refusal> {
        let refuse = |why: &str| Refusal::NotNow(why.to_owned());
        if cx.run.hold.is_none() && cx.run.ending.is_none() {
            return Err(refuse("the run is working; pause it first"));
        } else if self.progress.restoring.is_some() {
            return Err(refuse("a restore is under way"));
        }
        let tree = match &to {
            RestoreTo::Work => self.work().or(self.progress.start.as_ref()),
            RestoreTo::Round(0) => self.progress.start.as_ref(),
            RestoreTo::Round(round) => self.progress.snapshots.get(*round as usize - 1),
            RestoreTo::Tree(tree) => Some(tree),
        };
        let (tree, workspace) = tree.zip(self.bench.workspace.as_deref()).ok_or_else(|| {
            refuse(&match self.progress.snapshots.len() {
                0 => "the run has no snapshot to restore".to_owned(),
                rounds => {
                    format!("the run has snapshots of rounds 1 to {rounds}, and 0 is its start")
                }
            })
        })?;
        if workspace.branch.is_none() && !force {
            return Err(refuse(
                "this would replace files in your own folder; add --force to go ahead",
            ));
        }
        let mut job = None;
        cx.job(&mut job, || Job::Restore { workspace: workspace.clone(), tree: tree.clone() });
        self.progress.restoring = job.zip(Some(tree.clone()));
        job.ok_or_else(|| refuse("the restore could not be ordered"))
    }

    pub(super) fn collect_restore(&mut self, cx: &mut Cx<'_>) {
        let mut job = self.progress.restoring.as_ref().map(|(job, _)| *job);
        let Some(result) = cx.job_result(&mut job) else { return };
        let tree = self.progress.restoring.take().map(|(_, tree)| tree);
        // Whoever asked for it is told of a failure, and the run stays as it was.
        let Ok(JobOutput::Restored { replaced }) = result else { return };
        self.progress.replaced = Some(replaced.clone());
        cx.record(Fact::Restored { replaced });
        self.bench.latest = tree;
        let judging = !matches!(self.progress.stage, Stage::Baseline | Stage::Work(_));
        if judging && self.role() != Role::Planner && cx.run.ending.is_none() {
            // What was checked or reviewed so far may have been other content.
            cx.take_turns_away();
            cx.abandon(&mut self.progress.job);
            self.progress.verdict = None;
            self.progress.stage = Stage::AfterWork(None);
        }
    }

    /// Whether the workspace is the flow's to use, with no restore or safekeeping under way.
    pub(super) fn is_at_hand(&mut self, cx: &mut Cx<'_>) -> bool {
        self.collect_save(cx);
        self.progress.restoring.is_none() && !matches!(self.progress.saving, Saving::Ordered { .. })
    }

    /// Takes a snapshot when the run comes to rest during the worker's turn, and another if the
    /// worker then reports or its pane closes.
    pub(super) fn save(&mut self, cx: &mut Cx<'_>) {
        self.collect_save(cx);
        let due = match self.progress.saving {
            Saving::Unsaved => true,
            Saving::Partly => self.worker_has_stopped(cx),
            Saving::NothingNew | Saving::Ordered { .. } => false,
        };
        if due && let Some(workspace) = self.bench.workspace.as_deref() {
            let progress = &self.progress;
            let Some(previous) = progress.after_review.as_ref().or(progress.start.as_ref()) else {
                return;
            };
            let mut job = None;
            cx.job(&mut job, || Job::Snapshot {
                workspace: workspace.clone(),
                previous: previous.clone(),
            });
            let whole = self.worker_has_stopped(cx);
            self.progress.saving =
                job.map_or(Saving::NothingNew, |job| Saving::Ordered { job, whole });
        }
    }

    fn worker_has_stopped(&self, cx: &Cx<'_>) -> bool {
        self.worker.pane.is_none_or(|pane| {
            let turn = cx.agent(pane).and_then(|agent| agent.turn.as_ref());
            cx.life(pane) == Life::Closed || turn.is_some_and(|turn| turn.has_report())
        })
    }

    fn collect_save(&mut self, cx: &mut Cx<'_>) {
        let Saving::Ordered { job, whole } = self.progress.saving else { return };
        let Some(result) = cx.job_result(&mut Some(job)) else { return };
        self.progress.saving = if whole { Saving::NothingNew } else { Saving::Partly };
        match result {
            Ok(JobOutput::Snapshot(snapshot)) => {
                self.bench.keep(cx, &snapshot);
                self.keep_work(snapshot);
            }
            Ok(_) => {}
            Err(why) => cx.remark(format!("the work so far could not be saved: {}", quote(&why))),
        }
    }
}
