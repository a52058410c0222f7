//! What a person can do to a Steps run, and what the run does while it rests.

use super::{Assignment, Stage, Steps};
use crate::core::Cx;
use crate::flow::Conduct;
use crate::{Fact, HandTo, Note, Refusal, ReportOutcome, Role};

impl Steps {
    pub(super) fn add_note(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<(), Refusal> {
        let text = self.progress.notes.add(cx, note)?;
        let count = self.progress.notes.count();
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
        cx.run.asleep = false;
        let reported = self.worker.pane.and_then(|pane| cx.agent(pane)?.turn.as_ref());
        // A worker that finished while the run was held has handed the work over itself.
        if !(to == HandTo::Reviewer && reported.is_some_and(|turn| turn.has_finished())) {
            cx.take_turns_away();
            cx.abandon(&mut self.dossier.job);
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

    pub(super) fn collect_restore(&mut self, cx: &mut Cx<'_>) {
        if !self.dossier.bench.collect_restore(cx) {
            return;
        }
        let judging = !matches!(self.progress.stage, Stage::Baseline | Stage::Work(_));
        if judging && self.role() != Role::Planner && cx.run.ending.is_none() {
            self.judge_anew(cx);
        }
    }

    /// What has been checked or reviewed so far may have been other content than is there now.
    pub(super) fn judge_anew(&mut self, cx: &mut Cx<'_>) {
        cx.take_turns_away();
        cx.abandon(&mut self.dossier.job);
        self.dossier.verdict.take_if(|verdict| verdict.outcome == ReportOutcome::Approved);
        self.progress.stage = Stage::AfterWork(None);
    }

    /// Takes a snapshot when the run comes to rest during the worker's turn, and another if the
    /// worker then reports or its pane closes.
    pub(super) fn save(&mut self, cx: &mut Cx<'_>) {
        let stopped = self.worker.pane.is_none_or(|pane| cx.has_stopped(pane));
        self.dossier.save(cx, stopped);
    }

    pub(super) fn collect_save(&mut self, cx: &mut Cx<'_>) {
        if self.dossier.collect_save(cx) {
            self.progress.own = self.dossier.work().cloned();
        }
    }
}
