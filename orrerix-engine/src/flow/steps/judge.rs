//! The stages that tie checks and verdicts to content. Each gives the next stage, or `None` while
//! it waits.

use std::sync::Arc;

use super::{Assignment, Stage, Steps};
use crate::core::{Cx, Said, Trouble};
use crate::flow::dossier::{Checking, Taken};
use crate::text::{counted, list, quote};
use crate::{HoldReason, Job, JobOutput, ReportOutcome, Workspace};

impl Steps {
    pub(super) fn after_work(
        &mut self,
        cx: &mut Cx<'_>,
        finished: Option<Assignment>,
    ) -> Option<Stage> {
        let Taken { changed, unsaved } = self.dossier.take(cx)?;
        if finished.is_some() || self.progress.handed_over {
            self.progress.own = self.dossier.work().cloned();
        }
        if let Some(unsaved) = unsaved {
            let detail = format!("{unsaved} Commit them there, or resume to go on without them.");
            cx.hold(Trouble::new(HoldReason::Setup, detail));
            return Some(Stage::AfterWork(None));
        }
        self.dossier.uncheck();
        self.progress.rested = false;
        if self.is_empty() {
            return Some(Stage::Unchanged);
        }
        let progress = &mut self.progress;
        if changed {
            progress.empty_fixes = 0;
        } else if finished == Some(Assignment::Findings) {
            progress.empty_fixes += 1;
        }
        if progress.empty_fixes > 1 {
            progress.empty_fixes = 0;
            self.hold_unchanged(cx, "has twice answered the findings without changing anything.");
        }
        Some(Stage::Check(0))
    }

    /// Whether the diff is empty, and no person has said to go on all the same.
    fn is_empty(&self) -> bool {
        let progress = &self.progress;
        let waived = progress.empty_waived || progress.handed_over;
        !waived && self.dossier.is_empty()
    }

    pub(super) fn unchanged(&mut self, cx: &mut Cx<'_>, workspace: &Workspace) -> Option<Stage> {
        let mut what = "says that it is done, but nothing has changed.".to_owned();
        let since = cx.run.started;
        if self.progress.own.is_some() && self.progress.own != self.dossier.start {
            what = "made changes that are no longer there; restore brings them back.".to_owned();
        // This is only a hint, so it does not matter if the look fails.
        } else if workspace.branch.is_some()
            && let Ok(JobOutput::Strays(strays)) =
                cx.job(&self.dossier.bench.site, &mut self.dossier.job, || Job::FindStrays {
                    since,
                })?
            && !strays.is_empty()
        {
            let strays = list(strays);
            what +=
                &format!(" Your main checkout has changed, so it may have worked there: {strays}.");
        }
        self.hold_unchanged(cx, &what);
        self.progress.empty_waived = true;
        // The person may bring the work over before they resume.
        Some(Stage::AfterWork(None))
    }

    fn hold_unchanged(&self, cx: &mut Cx<'_>, what: &str) {
        let said = self.progress.answer.map(|answer| quote(cx.core.text(answer)));
        let detail = format!("The worker {what} It said: {}", said.unwrap_or_default());
        cx.hold(Trouble::new(HoldReason::NoChange, detail));
    }

    pub(super) fn check(
        &mut self,
        cx: &mut Cx<'_>,
        workspace: &Arc<Workspace>,
        index: usize,
    ) -> Option<Stage> {
        let checking = self.dossier.check(cx, workspace, index)?;
        Some(match checking {
            Checking::Failed => {
                self.progress.fixing = true;
                Stage::Work(Assignment::FailedCheck)
            }
            _ if self.is_empty() => Stage::Unchanged,
            Checking::Next(index) => Stage::Check(index),
            Checking::Passed if self.reviewer.is_some() => Stage::Review,
            Checking::Passed => Stage::Seal,
        })
    }

    /// Sees whether the review that a hold has interrupted is still about the files that are there.
    /// A verdict that has come in meanwhile is tested like any other.
    pub(super) fn after_rest(&mut self, cx: &mut Cx<'_>) -> Option<Stage> {
        let turn = self.reviewer.as_ref()?.pane.and_then(|pane| cx.agent(pane)?.turn.as_ref());
        let decided = turn.is_some_and(|turn| turn.has_finished());
        let review = self.dossier.look_back(cx)?;
        self.progress.rested = false;
        if !decided && self.dossier.has_moved(&review) {
            cx.remark("files changed while the run was held, so the work is judged anew");
            self.judge_anew(cx);
        }
        Some(self.progress.stage.clone())
    }

    pub(super) fn after_review(&mut self, cx: &mut Cx<'_>, said: &Said) -> Option<Stage> {
        let review = self.dossier.look_back(cx)?;
        let progress = &mut self.progress;
        if std::mem::take(&mut progress.handed_over) && review.changed_anything() {
            cx.remark(
                "the worker may have gone on after the hand-over, so the work is judged anew",
            );
            return Some(Stage::AfterWork(None));
        } else if !self.dossier.weigh(cx, said, review) {
            return Some(Stage::AfterWork(None));
        }
        if said.outcome == ReportOutcome::Approved {
            cx.write("approval.md", said.summary);
            return Some(Stage::Seal);
        }
        progress.reviews += 1;
        progress.rounds_used += 1;
        progress.findings = Some(said.summary);
        progress.answer = None;
        progress.fixing = true;
        cx.write(format!("round-{}.md", progress.reviews), said.summary);
        if progress.rounds_used >= self.rounds.get() {
            let words = quote(cx.core.text(said.summary));
            let rounds = counted(self.rounds.get() as usize, "round");
            let detail = format!("The reviewer still wants changes after {rounds}: {words}");
            cx.hold(Trouble::new(HoldReason::ReviewLimit, detail));
        }
        Some(Stage::Work(Assignment::Findings))
    }
}
