//! A workspace as a flow uses it: made, set up, checked again after a hold, and saved.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Restore;
use crate::core::{Core, Cx, Order, Site, Trouble};
use crate::id::TextId;
use crate::text::{quote, quote_end, title};
use crate::{
    CommitId, Fact, HoldReason, Job, JobId, JobOutput, JobResult, PaneId, PaneRole, Recipe,
    Refusal, RestoreTo, Snapshot, TreeId, WorkView, Workspace, WorkspaceView,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Bench {
    /// The words for the branch and the folder.
    name: String,
    pub(super) site: Site,
    pub(super) recipe: Recipe,
    pub(super) workspace: Option<Arc<Workspace>>,
    /// Whether the workspace has been seen to stand since the run last rested.
    standing: bool,
    preparing: Option<JobId>,
    /// How many of the set-up commands have passed.
    set_up: usize,
    setup_pane: Option<PaneId>,
    /// The newest snapshot, from which a lost worktree is rebuilt.
    latest: Option<TreeId>,
    restoring: Option<(JobId, TreeId)>,
    /// What the last restore replaced.
    replaced: Option<TreeId>,
    /// The commit at which the branch holds the finished work.
    pub(super) commit: Option<CommitId>,
}

/// Holds the run over a job that failed, or that an adapter answered with the wrong output.
fn failed(cx: &mut Cx<'_>, what: &str, result: JobResult) {
    let why = result.err().unwrap_or_else(|| "the adapter answered another job".to_owned());
    cx.hold(Trouble::new(HoldReason::Setup, format!("Could not {what}: {}", quote_end(&why))));
}

impl Bench {
    pub(super) fn new(name: String, site: Site, recipe: Recipe) -> Self {
        Self {
            name,
            site,
            recipe,
            workspace: None,
            standing: false,
            preparing: None,
            set_up: 0,
            setup_pane: None,
            latest: None,
            restoring: None,
            replaced: None,
            commit: None,
        }
    }

    /// The same workspace, for another run.
    pub(super) fn handed_on(&self) -> Self {
        Self {
            standing: false,
            preparing: None,
            setup_pane: None,
            restoring: None,
            replaced: None,
            commit: None,
            ..self.clone()
        }
    }

    /// Anything can happen to a folder while its run rests.
    pub(super) fn doubt(&mut self) {
        self.standing = false;
    }

    /// Nobody needs the workspace for now. A set-up command that is running is ended.
    pub(super) fn put_down(&mut self, cx: &mut Cx<'_>) {
        self.doubt();
        cx.call_off(self.setup_pane);
    }

    pub(super) fn restarted(&mut self) {
        self.doubt();
        self.restoring = None;
    }

    /// The name of one of its logs, which no other workspace of the run has.
    pub(super) fn document(&self, name: &str) -> String {
        match self.site.number {
            0 => name.to_owned(),
            number => format!("w{number}-{name}"),
        }
    }

    /// All but the snapshots.
    pub(super) fn describe(&self, core: &Core) -> WorkspaceView {
        let work = WorkView {
            number: self.site.number,
            workspace: self.workspace.as_deref().cloned(),
            replaced: self.replaced.clone(),
            commit: self.commit.clone(),
            applied: core.ledger.applied.get(&self.site.number).cloned(),
            cleaned: core.ledger.cleaned,
            ..WorkView::default()
        };
        WorkspaceView { base: self.site.base.clone(), checks: Vec::new(), review: None, work }
    }

    /// Gives the workspace once it stands and is set up.
    pub(super) fn ready(&mut self, cx: &mut Cx<'_>) -> Option<Arc<Workspace>> {
        if !self.standing {
            let result = cx.job(&self.site, &mut self.preparing, || Job::Prepare {
                name: self.name.clone(),
                copy: self.recipe.copy.clone(),
                known: self.workspace.as_deref().cloned(),
                latest: self.latest.clone(),
            })?;
            self.prepared(cx, result)?;
        }
        let workspace = self.workspace.clone()?;
        // The person's own folder is as they want it.
        let setup = if workspace.branch.is_some() { &self.recipe.setup[..] } else { &[] };
        while let Some(line) = setup.get(self.set_up) {
            let pane =
                *self.setup_pane.get_or_insert_with(|| cx.add_shell(&workspace, PaneRole::Setup));
            match cx.command(pane, |_| Order::limited(line, self.recipe.time_limit))? {
                Ok(_) => self.set_up += 1,
                Err(failure) => {
                    cx.write(self.document("setup.log"), failure.output);
                    let output = quote_end(cx.core.text(failure.output));
                    let detail = format!("The set-up command `{line}` {}:\n{output}", failure.how);
                    cx.hold(Trouble::new(HoldReason::Setup, detail));
                    return None;
                }
            }
        }
        Some(workspace)
    }

    /// Notes a workspace that was made while the run came to rest, so that it can be found again.
    pub(super) fn collect(&mut self, cx: &mut Cx<'_>) {
        if let Some(result) = cx.job_result(&mut self.preparing) {
            self.prepared(cx, result);
        }
    }

    fn prepared(&mut self, cx: &mut Cx<'_>, result: JobResult) -> Option<()> {
        let Ok(JobOutput::Prepared { workspace, rebuilt, remarks }) = result else {
            failed(cx, "make the workspace", result);
            return None;
        };
        if rebuilt {
            cx.remark("the worktree was gone, and has been rebuilt from the last snapshot");
            cx.reopen_panes(&workspace.dir);
            self.set_up = 0;
        }
        if self.workspace.is_none() {
            cx.record(Fact::Prepared {
                dir: workspace.dir.clone(),
                branch: workspace.branch.clone(),
            });
            self.workspace = Some(Arc::new(workspace));
        }
        remarks.into_iter().for_each(|remark| cx.remark(remark));
        self.standing = true;
        Some(())
    }

    /// Takes a snapshot, and compares it with `previous`. Gives `Some(None)` at once where the
    /// workspace has no snapshots, and holds the run if it fails.
    pub(super) fn snapshot(
        &mut self,
        cx: &mut Cx<'_>,
        slot: &mut Option<JobId>,
        previous: Option<&TreeId>,
    ) -> Option<Option<Snapshot>> {
        let workspace = self.workspace.as_deref()?;
        let Some(base) = &workspace.base_tree else { return Some(None) };
        let previous = previous.unwrap_or(base);
        let job = || Job::Snapshot { workspace: workspace.clone(), previous: previous.clone() };
        match cx.job(&self.site, slot, job)? {
            Ok(JobOutput::Snapshot(snapshot)) => {
                self.keep(cx, &snapshot);
                Some(Some(snapshot))
            }
            other => {
                failed(cx, "take a snapshot", other);
                None
            }
        }
    }

    fn keep(&mut self, cx: &mut Cx<'_>, snapshot: &Snapshot) {
        let base = self.workspace.as_ref().and_then(|workspace| workspace.base_tree.as_ref());
        if self.latest.as_ref().or(base) != Some(&snapshot.tree) {
            cx.record(Fact::Snapshot { tree: snapshot.tree.clone(), stat: snapshot.stat });
        }
        self.latest = Some(snapshot.tree.clone());
    }

    /// Makes the branch, where there is one, hold the tree. It holds the run if that fails.
    pub(super) fn seal(
        &mut self,
        cx: &mut Cx<'_>,
        slot: &mut Option<JobId>,
        tree: Option<TreeId>,
        task: TextId,
    ) -> Option<()> {
        let branched = self.workspace.as_deref().filter(|workspace| workspace.branch.is_some());
        let Some((workspace, tree)) = branched.zip(tree) else { return Some(()) };
        let message = commit_message(cx.core.text(task));
        match cx.job(&self.site, slot, || Job::Seal {
            workspace: workspace.clone(),
            tree,
            message,
        })? {
            Ok(JobOutput::Sealed { commit, remarks }) => {
                remarks.into_iter().for_each(|remark| cx.remark(remark));
                cx.record(Fact::Sealed { commit: commit.clone() });
                self.commit = Some(commit);
                Some(())
            }
            other => {
                failed(cx, "commit the work to its branch", other);
                None
            }
        }
    }

    /// Orders a restore, given the run's first snapshot and the last of each of its rounds.
    pub(super) fn restore(
        &mut self,
        cx: &mut Cx<'_>,
        Restore { to, workspace, force }: Restore,
        start: Option<&TreeId>,
        rounds: &[TreeId],
    ) -> Result<JobId, Refusal> {
        let refuse = |why: &str| Refusal::NotNow(why.to_owned());
        if workspace.is_some_and(|number| number != self.site.number) {
            return Err(refuse("the run has no such workspace"));
        } else if !cx.run.is_halted() && !cx.run.idle {
            return Err(refuse("the run has not come to rest; pause it first"));
        } else if self.is_restoring() {
            return Err(refuse("a restore is under way"));
        }
        let tree = match &to {
            RestoreTo::Work => rounds.last().or(start),
            RestoreTo::Round(0) => start,
            RestoreTo::Round(round) => rounds.get(*round as usize - 1),
            RestoreTo::Tree(tree) => Some(tree),
        };
        let (tree, workspace) = tree.zip(self.workspace.as_deref()).ok_or_else(|| {
            refuse(&match rounds.len() {
                0 => "the run has no snapshot to restore".to_owned(),
                last => format!("the run has snapshots of rounds 1 to {last}, and 0 is its start"),
            })
        })?;
        if workspace.branch.is_none() && !force {
            return Err(refuse(
                "this would replace files in your own folder; add --force to go ahead",
            ));
        }
        let job =
            cx.order(&self.site, Job::Restore { workspace: workspace.clone(), tree: tree.clone() });
        self.restoring = Some((job, tree.clone()));
        Ok(job)
    }

    pub(super) fn is_restoring(&self) -> bool {
        self.restoring.is_some()
    }

    /// Says whether a restore has just put files back. Whoever asked for it is told of a failure.
    pub(super) fn collect_restore(&mut self, cx: &mut Cx<'_>) -> bool {
        let mut job = self.restoring.as_ref().map(|(job, _)| *job);
        let Some(result) = cx.job_result(&mut job) else { return false };
        let tree = self.restoring.take().map(|(_, tree)| tree);
        let Ok(JobOutput::Restored { replaced }) = result else { return false };
        (self.latest, self.replaced) = (tree, Some(replaced.clone()));
        cx.record(Fact::Restored { replaced });
        true
    }

    /// Orders a snapshot that nothing waits for, where the workspace has snapshots.
    pub(super) fn save(&self, cx: &mut Cx<'_>, previous: Option<&TreeId>) -> Option<JobId> {
        let (workspace, previous) = (self.workspace.as_deref()?.clone(), previous?.clone());
        Some(cx.order(&self.site, Job::Snapshot { workspace, previous }))
    }

    /// Once that job is over, gives its snapshot unless it failed.
    pub(super) fn saved(&mut self, cx: &mut Cx<'_>, job: JobId) -> Option<Option<Snapshot>> {
        Some(match cx.job_result(&mut Some(job))? {
            Ok(JobOutput::Snapshot(snapshot)) => {
                self.keep(cx, &snapshot);
                Some(snapshot)
            }
            other => {
                let why = other.err().unwrap_or_default();
                cx.remark(format!("the work so far could not be saved: {}", quote(&why)));
                None
            }
        })
    }
}

/// The task says why; the worker's last report tells only of its last round.
fn commit_message(task: &str) -> String {
    let subject = title(task);
    let whole =
        quote(task).replace("\r\n", "\n").replace(|c: char| c.is_control() && c != '\n', " ");
    match whole.strip_prefix(&subject).unwrap_or(&whole).trim() {
        "" => format!("{subject}\n"),
        body => format!("{subject}\n\n{body}\n"),
    }
}
