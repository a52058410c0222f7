//! The work in one workspace: its snapshots, and the checks and verdicts that are tied to them.
//!
//! A flow decides when each of these is due. A method that gives `None` waits, and is called again.

mod byproducts;
mod judge;
mod saving;
mod tell;
mod touched;

use serde::{Deserialize, Serialize};

use self::byproducts::Byproducts;
pub(super) use self::judge::Checking;
use self::saving::Saving;
pub(super) use self::tell::{REVIEW_OUTCOMES, work_outcomes};
use super::bench::Bench;
use crate::core::{Core, Cx, Failure};
use crate::id::TextId;
use crate::text::{list, quote};
use crate::{
    CheckView, DiffStat, FileChange, FsPath, JobId, PaneId, ReportOutcome, ReviewView, Snapshot,
    TreeId, WorkspaceView,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Dossier {
    pub(super) bench: Bench,
    /// The job that the flow waits for.
    pub(super) job: Option<JobId>,
    /// The content when the first turn began, and when the last review ended.
    pub(super) start: Option<TreeId>,
    after_review: Option<TreeId>,
    /// The last snapshot of the work in each round.
    pub(super) snapshots: Vec<TreeId>,
    /// How many of those a review has asked for changes to. A later snapshot replaces any other.
    rounds_closed: usize,
    survey: Survey,
    /// The new files that the last review left.
    leftovers: String,
    byproducts: Byproducts,
    /// The submodules of which it has been said that no snapshot holds their changes.
    unsaved: Vec<FsPath>,
    checks: Checks,
    pub(super) verdict: Option<Judgement>,
    saving: Saving,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Checks {
    pane: Option<PaneId>,
    /// The content on which all passed, and the last one to fail since.
    passed: Option<Passed>,
    failed: Option<Failure>,
    failures: u32,
    /// Whether they are running a second time, because files changed during the first.
    again: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Passed {
    tree: Option<TreeId>,
}

/// A verdict that stood.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Judgement {
    pub(super) outcome: ReportOutcome,
    pub(super) summary: TextId,
    pub(super) tree: Option<TreeId>,
}

/// What a brief says of the last snapshot. The lists are short and ready to read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Survey {
    stat: Option<DiffStat>,
    files: String,
    since_review: String,
    tests_touched: String,
}

/// What a snapshot of the work has shown.
pub(super) struct Taken {
    /// Whether anything but by-products differs from what the last review left.
    pub(super) changed: bool,
    /// A sentence about changes that no snapshot can hold, the first time that they are seen.
    pub(super) unsaved: Option<String>,
}

impl Dossier {
    pub(super) fn new(bench: Bench) -> Self {
        Self {
            bench,
            job: None,
            start: None,
            after_review: None,
            snapshots: Vec::new(),
            rounds_closed: 0,
            survey: Survey::default(),
            leftovers: String::new(),
            byproducts: Byproducts::default(),
            unsaved: Vec::new(),
            checks: Checks::default(),
            verdict: None,
            saving: Saving::default(),
        }
    }

    /// The same workspace, for a run that judges its own work from the start.
    pub(super) fn handed_on(&self) -> Self {
        let (byproducts, leftovers) = (self.byproducts.clone(), self.leftovers.clone());
        Self { byproducts, leftovers, ..Self::new(self.bench.handed_on()) }
    }

    /// The same workspace and work, for a run that goes on with them.
    pub(super) fn carried_on(&self) -> Self {
        let mut next = Self { bench: self.bench.handed_on(), job: None, ..self.clone() };
        next.bench.commit.clone_from(&self.bench.commit);
        next.checks.pane = None;
        next.restarted();
        next
    }

    /// The last snapshot of the work, which is what is checked, reviewed and committed.
    pub(super) fn work(&self) -> Option<&TreeId> {
        self.snapshots.last()
    }

    /// Whether the work is known to change nothing.
    pub(super) fn is_empty(&self) -> bool {
        self.work().is_some() && self.work() == self.start.as_ref()
    }

    /// Notes the content before any work. Unless that is `as_cut`, it takes a snapshot.
    pub(super) fn begin(&mut self, cx: &mut Cx<'_>, as_cut: bool) -> Option<()> {
        self.start = if as_cut && self.bench.recipe.setup.is_empty() {
            self.bench.workspace.as_ref()?.base_tree.clone()
        } else {
            self.bench.snapshot(cx, &mut self.job, None)?.map(|snapshot| snapshot.tree)
        };
        Some(())
    }

    /// Takes a snapshot as the work.
    pub(super) fn take(&mut self, cx: &mut Cx<'_>) -> Option<Taken> {
        let previous = self.after_review.as_ref().or(self.start.as_ref());
        let snapshot = self.bench.snapshot(cx, &mut self.job, previous)?;
        self.saving = Saving::NothingNew;
        let Some(snapshot) = snapshot else { return Some(Taken { changed: true, unsaved: None }) };
        let changed = self.byproducts.leave_any(&snapshot.since_previous);
        let new: Vec<_> =
            snapshot.unsaved.iter().filter(|it| !self.unsaved.contains(it)).cloned().collect();
        let unsaved = (!new.is_empty()).then(|| {
            format!(
                "Changes inside {} belong to another repository, so no snapshot, diff or commit of \
                 this run holds them.",
                list(&new)
            )
        });
        self.unsaved.extend(new);
        self.keep(snapshot);
        Some(Taken { changed, unsaved })
    }

    fn keep(&mut self, snapshot: Snapshot) {
        self.byproducts.note_logs(&snapshot.since_base);
        self.survey = Survey {
            stat: Some(snapshot.stat),
            files: changes(&snapshot.since_base),
            since_review: changes(&snapshot.since_previous),
            tests_touched: changes(touched::tests(&snapshot.since_base, &self.bench.recipe.checks)),
        };
        if self.work() != Some(&snapshot.tree) {
            self.bench.commit = None;
        }
        self.snapshots.truncate(self.rounds_closed);
        self.snapshots.push(snapshot.tree);
    }

    /// Makes the branch, where there is one, hold the work, which was done for this task.
    pub(super) fn seal(&mut self, cx: &mut Cx<'_>, task: TextId) -> Option<()> {
        let tree = self.work().cloned();
        self.bench.seal(cx, &mut self.job, tree, task)
    }

    /// `closing` says whether the pane of an agent that may write is on its way out.
    pub(super) fn describe(&self, core: &Core, closing: bool) -> WorkspaceView {
        let mut view = self.bench.describe(core);
        view.work.start.clone_from(&self.start);
        view.work.rounds.clone_from(&self.snapshots);
        view.work.stat = self.survey.stat;
        view.work.saving = self.is_saving() || (closing && self.saving == Saving::Partly);
        view.review = self.verdict.as_ref().map(|verdict| ReviewView {
            outcome: verdict.outcome,
            summary: quote(core.text(verdict.summary)),
            tree: verdict.tree.clone(),
        });
        let (checks, passed) = (&self.bench.recipe.checks, self.passed());
        let failed = self.checks.failed.as_ref().map(|failure| &failure.line);
        let failed_at = checks.iter().position(|check| Some(check) == failed);
        let checks = (0..).zip(checks).map(|(at, command)| CheckView {
            command: command.clone(),
            passed: match failed_at {
                Some(failed_at) => (at <= failed_at).then_some(at < failed_at),
                None => passed.map(|_| true),
            },
            tree: passed.and_then(|passed| passed.tree.clone()),
        });
        WorkspaceView { checks: checks.collect(), ..view }
    }
}

pub(super) fn paths<'a>(changes: impl IntoIterator<Item = &'a FileChange>) -> String {
    list(changes.into_iter().map(|change| &change.path))
}

fn changes<'a>(changes: impl IntoIterator<Item = &'a FileChange>) -> String {
    list(changes.into_iter().map(|change| format!("{} ({})", change.path, change.kind)))
}
