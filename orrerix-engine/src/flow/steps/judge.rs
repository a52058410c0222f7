//! The stages that tie checks and verdicts to content. Each gives the next stage, or `None` while
//! it waits.

use std::sync::Arc;

use super::{Assignment, Checked, Judgement, Saving, Stage, Steps, Survey, touched};
use crate::core::{Cx, Order, Said, Trouble};
use crate::text::{counted, list, quote, quote_end};
use crate::{
    ChangeKind, FileChange, HoldReason, Job, JobOutput, PaneRole, ReportOutcome, Snapshot,
    Workspace,
};

/// How many times in a row the checks may fail before the run holds.
const CHECK_FAILURES: u32 = 3;

impl Steps {
    /// Takes a snapshot as the worker's. It was compared with what the last review left.
    pub(super) fn keep_work(&mut self, snapshot: Snapshot) {
        let progress = &mut self.progress;
        progress.byproducts.note_logs(&snapshot.since_base);
        progress.survey = Survey {
            stat: Some(snapshot.stat),
            files: changes(&snapshot.since_base),
            since_review: changes(&snapshot.since_previous),
            tests_touched: changes(touched::tests(&snapshot.since_base, &self.bench.recipe.checks)),
        };
        progress.snapshots.truncate(progress.reviews as usize);
        progress.snapshots.push(snapshot.tree);
    }

    pub(super) fn after_work(
        &mut self,
        cx: &mut Cx<'_>,
        finished: Option<Assignment>,
    ) -> Option<Stage> {
        let progress = &mut self.progress;
        let previous = progress.after_review.as_ref().or(progress.start.as_ref());
        let snapshot = self.bench.snapshot(cx, &mut progress.job, previous)?;
        progress.saving = Saving::NothingNew;
        let changed = snapshot.as_ref().is_none_or(|snapshot| {
            snapshot.since_previous.iter().any(|change| !progress.byproducts.holds(&change.path))
        });
        let mut unsaved: Vec<_> =
            snapshot.iter().flat_map(|snapshot| snapshot.unsaved.clone()).collect();
        snapshot.into_iter().for_each(|snapshot| self.keep_work(snapshot));
        if finished.is_some() || self.progress.handed_over {
            self.progress.own = self.work().cloned();
        }
        unsaved.retain(|dir| !self.progress.unsaved.contains(dir));
        if !unsaved.is_empty() {
            let detail = format!(
                "Changes inside {} belong to another repository, so no snapshot, diff or commit of \
                 this run holds them. Commit them there, or resume to go on without them.",
                list(&unsaved)
            );
            cx.hold(Trouble::new(HoldReason::Setup, detail));
            self.progress.unsaved.extend(unsaved);
            return Some(Stage::AfterWork(None));
        }
        let empty = self.is_empty();
        let progress = &mut self.progress;
        (progress.checked, progress.checking_again, progress.rested) = (None, false, false);
        if empty {
            return Some(Stage::Unchanged);
        }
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
        !waived && self.work().is_some() && self.work() == progress.start.as_ref()
    }

    pub(super) fn unchanged(&mut self, cx: &mut Cx<'_>, workspace: &Workspace) -> Option<Stage> {
        let mut what = "says that it is done, but nothing has changed.".to_owned();
        let since = cx.run.started;
        if self.progress.own.is_some() && self.progress.own != self.progress.start {
            what = "made changes that are no longer there; restore brings them back.".to_owned();
        // This is only a hint, so it does not matter if the look fails.
        } else if workspace.branch.is_some()
            && let Ok(JobOutput::Strays(strays)) =
                cx.job(&mut self.progress.job, || Job::FindStrays { since })?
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
        let (recipe, progress) = (&self.bench.recipe, &mut self.progress);
        let Some(line) = recipe.checks.get(index) else { return Some(Stage::AfterChecks) };
        let pane =
            *progress.check_pane.get_or_insert_with(|| cx.add_shell(workspace, PaneRole::Check));
        let result = cx.command(pane, |_| Order::limited(line, recipe.time_limit))?;
        let Err(failure) = result else { return Some(Stage::Check(index + 1)) };
        cx.write("check.log", failure.output);
        progress.check_failures += 1;
        if progress.check_failures >= CHECK_FAILURES {
            progress.check_failures = 0;
            let detail = format!(
                "The checks have failed {CHECK_FAILURES} times in a row. `{line}` {}:\n{}",
                failure.how,
                quote_end(cx.core.text(failure.output))
            );
            cx.hold(Trouble::new(HoldReason::Checks, detail));
        }
        progress.failed_check = Some(failure);
        progress.fixing = true;
        Some(Stage::Work(Assignment::FailedCheck))
    }

    pub(super) fn after_checks(&mut self, cx: &mut Cx<'_>) -> Option<Stage> {
        // A check may format or generate files, and those are part of what is judged.
        if !self.bench.recipe.checks.is_empty() {
            let (before, mut changed) = (self.work().cloned(), false);
            if let Some(snapshot) =
                self.bench.snapshot(cx, &mut self.progress.job, before.as_ref())?
            {
                self.progress.byproducts.note(&snapshot.since_previous);
                let byproducts = &self.progress.byproducts;
                changed = snapshot.since_previous.iter().any(|it| !byproducts.holds(&it.path));
                let by_worker = std::mem::take(&mut self.progress.survey.since_review);
                self.keep_work(snapshot);
                let since_review = &mut self.progress.survey.since_review;
                *since_review = match since_review.is_empty() {
                    true => by_worker,
                    false => format!("{by_worker}; by the checks: {since_review}"),
                };
            }
            // A formatter leaves other content than the checks before it saw. One that changes
            // files every time it runs gets no third go.
            if self.is_empty() {
                return Some(Stage::Unchanged);
            } else if changed && !std::mem::replace(&mut self.progress.checking_again, true) {
                cx.remark("files changed while the checks ran, so they run again");
                return Some(Stage::Check(0));
            }
            self.progress.checked = Some(Checked { tree: self.work().cloned() });
            self.progress.failed_check = None;
            self.progress.check_failures = 0;
        }
        Some(if self.reviewer.is_some() { Stage::Review } else { Stage::Seal })
    }

    /// Sees whether the review that a hold has interrupted is still about the files that are there.
    /// A verdict that has come in meanwhile is tested like any other.
    pub(super) fn after_rest(&mut self, cx: &mut Cx<'_>) -> Option<Stage> {
        let turn = self.reviewer.as_ref()?.pane.and_then(|pane| cx.agent(pane)?.turn.as_ref());
        let (decided, tree) = (turn.is_some_and(|turn| turn.has_finished()), self.work().cloned());
        let now = self.bench.snapshot(cx, &mut self.progress.job, tree.as_ref())?;
        self.progress.rested = false;
        let mut changes = now.iter().flat_map(|now| &now.since_previous);
        if !decided && changes.any(|change| !self.progress.byproducts.holds(&change.path)) {
            cx.remark("files changed while the run was held, so the work is judged anew");
            self.judge_anew(cx);
        }
        Some(self.progress.stage.clone())
    }

    pub(super) fn after_review(&mut self, cx: &mut Cx<'_>, said: &Said) -> Option<Stage> {
        let tree = self.work().cloned();
        let progress = &mut self.progress;
        let after = self.bench.snapshot(cx, &mut progress.job, tree.as_ref())?;
        let differences = after.iter().flat_map(|after| &after.since_previous);
        let (added, mut spoiled): (Vec<_>, Vec<_>) =
            differences.partition(|change| change.kind == ChangeKind::Added);
        spoiled.retain(|change| !progress.byproducts.holds(&change.path));
        let words = quote(cx.core.text(said.summary));
        if std::mem::take(&mut progress.handed_over) && !(spoiled.is_empty() && added.is_empty()) {
            cx.remark(
                "the worker may have gone on after the hand-over, so the work is judged anew",
            );
            return Some(Stage::AfterWork(None));
        } else if !spoiled.is_empty() {
            let detail = format!(
                "The work changed while it was being reviewed, so the verdict ({}) is void: {}. \
                 Restore brings the work back. Resume has it reviewed as it then stands. \
                 The reviewer said: {words}",
                said.outcome,
                changes(spoiled)
            );
            cx.hold(Trouble::new(HoldReason::ChangedInReview, detail));
            return Some(Stage::AfterWork(None));
        }
        progress.byproducts.note(added.iter().copied());
        progress.leftovers = paths(added);
        progress.after_review = after.map(|after| after.tree);
        progress.verdict = Some(Judgement { outcome: said.outcome, summary: said.summary, tree });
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
            let rounds = counted(self.rounds.get() as usize, "round");
            let detail = format!("The reviewer still wants changes after {rounds}: {words}");
            cx.hold(Trouble::new(HoldReason::ReviewLimit, detail));
        }
        Some(Stage::Work(Assignment::Findings))
    }
}

pub(super) fn paths<'a>(changes: impl IntoIterator<Item = &'a FileChange>) -> String {
    list(changes.into_iter().map(|change| &change.path))
}

fn changes<'a>(changes: impl IntoIterator<Item = &'a FileChange>) -> String {
    list(changes.into_iter().map(|change| format!("{} ({})", change.path, change.kind)))
}
