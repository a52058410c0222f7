//! Checks and verdicts, each tied to the content that it is about.

use std::sync::Arc;

use super::{Dossier, Judgement, Passed, changes, paths};
use crate::core::{Cx, Order, Said, Trouble};
use crate::text::{quote, quote_end};
use crate::{ChangeKind, FileChange, HoldReason, PaneRole, ReportOutcome, TreeId, Workspace};

/// How many times in a row the checks may fail before the run holds.
const CHECK_FAILURES: u32 = 3;

/// Where the checks have come to.
pub(in crate::flow) enum Checking {
    /// This one is due. One past the last is the look at what they have left.
    Next(usize),
    Failed,
    /// All have passed on the work, or there are none.
    Passed,
}

/// What has become of the work under a review.
pub(in crate::flow) struct Review {
    after: Option<TreeId>,
    added: Vec<FileChange>,
    spoiled: Vec<FileChange>,
}

impl Review {
    pub(in crate::flow) fn changed_anything(&self) -> bool {
        !(self.added.is_empty() && self.spoiled.is_empty())
    }
}

impl Dossier {
    /// Whether the checks have passed on the work as it now is.
    pub(in crate::flow) fn is_checked(&self) -> bool {
        self.passed().is_some_and(|passed| passed.tree.is_some())
    }

    /// The last pass of the checks, unless a snapshot has since shown other work.
    pub(super) fn passed(&self) -> Option<&Passed> {
        self.checks.passed.as_ref().filter(|passed| passed.tree.as_ref() == self.work())
    }

    /// Forgets that the checks have passed, before they run from the first.
    pub(in crate::flow) fn uncheck(&mut self) {
        (self.checks.passed, self.checks.again) = (None, false);
    }

    /// Runs the check with this index.
    pub(in crate::flow) fn check(
        &mut self,
        cx: &mut Cx<'_>,
        workspace: &Arc<Workspace>,
        index: usize,
    ) -> Option<Checking> {
        let (recipe, checks) = (&self.bench.recipe, &mut self.checks);
        let Some(line) = recipe.checks.get(index) else { return self.after_checks(cx) };
        let pane = *checks.pane.get_or_insert_with(|| cx.add_shell(workspace, PaneRole::Check));
        let result = cx.command(pane, |_| Order::limited(line, recipe.time_limit))?;
        let Err(failure) = result else { return Some(Checking::Next(index + 1)) };
        cx.write(self.bench.document("check.log"), failure.output);
        checks.failures += 1;
        if checks.failures >= CHECK_FAILURES {
            checks.failures = 0;
            let detail = format!(
                "The checks have failed {CHECK_FAILURES} times in a row. `{line}` {}:\n{}",
                failure.how,
                quote_end(cx.core.text(failure.output))
            );
            cx.hold(Trouble::new(HoldReason::Checks, detail));
        }
        checks.failed = Some(failure);
        Some(Checking::Failed)
    }

    /// Ends a check that is running, and gives up the job that is under way.
    pub(in crate::flow) fn break_off(&mut self, cx: &mut Cx<'_>) {
        cx.call_off(self.checks.pane);
        cx.abandon(&mut self.job);
    }

    /// A check may format or generate files, and those are part of what is judged.
    fn after_checks(&mut self, cx: &mut Cx<'_>) -> Option<Checking> {
        if self.bench.recipe.checks.is_empty() {
            return Some(Checking::Passed);
        }
        let (before, mut changed) = (self.work().cloned(), false);
        if let Some(snapshot) = self.bench.snapshot(cx, &mut self.job, before.as_ref())? {
            self.byproducts.note(&snapshot.since_previous);
            changed = self.byproducts.leave_any(&snapshot.since_previous);
            let by_worker = std::mem::take(&mut self.survey.since_review);
            self.keep(snapshot);
            let since_review = &mut self.survey.since_review;
            *since_review = match since_review.is_empty() {
                true => by_worker,
                false => format!("{by_worker}; by the checks: {since_review}"),
            };
        }
        // A formatter leaves other content than the checks before it saw. One that changes files
        // every time it runs gets no third go.
        if changed && !std::mem::replace(&mut self.checks.again, true) {
            cx.remark("files changed while the checks ran, so they run again");
            return Some(Checking::Next(0));
        }
        self.checks.passed = Some(Passed { tree: self.work().cloned() });
        (self.checks.failed, self.checks.failures) = (None, 0);
        Some(Checking::Passed)
    }

    /// Compares the files with the work.
    pub(in crate::flow) fn look_back(&mut self, cx: &mut Cx<'_>) -> Option<Review> {
        let tree = self.work().cloned();
        let after = self.bench.snapshot(cx, &mut self.job, tree.as_ref())?;
        let (after, differences) = after.map(|it| (it.tree, it.since_previous)).unzip();
        let differences = differences.into_iter().flatten();
        let (added, mut spoiled): (Vec<_>, Vec<_>) =
            differences.partition(|change| change.kind == ChangeKind::Added);
        spoiled.retain(|change| !self.byproducts.holds(&change.path));
        Some(Review { after, added, spoiled })
    }

    /// Whether anything but by-products has changed.
    pub(in crate::flow) fn has_moved(&self, review: &Review) -> bool {
        !review.spoiled.is_empty() || self.byproducts.leave_any(&review.added)
    }

    /// Lets a verdict stand, unless the work has changed under it: that holds the run.
    pub(in crate::flow) fn weigh(&mut self, cx: &mut Cx<'_>, said: &Said, review: Review) -> bool {
        if !review.spoiled.is_empty() {
            let detail = format!(
                "The work changed while it was being reviewed, so the verdict ({}) is void: {}. \
                 Restore brings the work back. Resume has it reviewed as it then stands. \
                 The reviewer said: {}",
                said.outcome,
                changes(&review.spoiled),
                quote(cx.core.text(said.summary))
            );
            cx.hold(Trouble::new(HoldReason::ChangedInReview, detail));
            return false;
        }
        self.byproducts.note(&review.added);
        (self.leftovers, self.after_review) = (paths(&review.added), review.after);
        let (outcome, summary, tree) = (said.outcome, said.summary, self.work().cloned());
        self.verdict = Some(Judgement { outcome, summary, tree });
        // Two reviews of the same work are one round.
        if outcome == ReportOutcome::RequestChanges {
            self.rounds_closed = self.snapshots.len();
        }
        true
    }
}
