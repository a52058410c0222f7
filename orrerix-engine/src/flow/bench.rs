//! A workspace as a flow uses it: made, set up, checked again after a hold, and saved.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::core::{Cx, Trouble};
use crate::text::quote_end;
use crate::{
    Fact, HoldReason, Job, JobId, JobOutput, JobResult, PaneId, Purpose, Recipe, Snapshot, TreeId,
    Workspace,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Bench {
    /// The words for the branch and the folder.
    name: String,
    pub(super) recipe: Recipe,
    pub(super) workspace: Option<Arc<Workspace>>,
    /// Whether the workspace has been seen to stand since the run last rested.
    standing: bool,
    preparing: Option<JobId>,
    /// How many of the set-up commands have passed.
    set_up: usize,
    setup_pane: Option<PaneId>,
    /// The newest snapshot, from which a lost worktree is rebuilt.
    pub(super) latest: Option<TreeId>,
}

/// Holds the run over a job that failed, or that an adapter answered with the wrong output.
pub(super) fn failed(cx: &mut Cx<'_>, what: &str, result: JobResult) {
    let why = result.err().unwrap_or_else(|| "the adapter answered another job".to_owned());
    cx.hold(Trouble::new(HoldReason::Setup, format!("Could not {what}: {}", quote_end(&why))));
}

impl Bench {
    pub(super) fn new(name: String, recipe: Recipe) -> Self {
        Self {
            name,
            recipe,
            workspace: None,
            standing: false,
            preparing: None,
            set_up: 0,
            setup_pane: None,
            latest: None,
        }
    }

    /// The same workspace, for another run.
    pub(super) fn handed_on(&self) -> Self {
        Self { standing: false, preparing: None, setup_pane: None, ..self.clone() }
    }

    /// Anything can happen to a folder while its run rests.
    pub(super) fn doubt(&mut self) {
        self.standing = false;
    }

    /// Gives the workspace once it stands and is set up.
    pub(super) fn ready(&mut self, cx: &mut Cx<'_>) -> Option<Arc<Workspace>> {
        if !self.standing {
            let result = cx.job(&mut self.preparing, || Job::Prepare {
                name: self.name.clone(),
                copy: self.recipe.copy.clone(),
                known: self.workspace.as_deref().cloned(),
                latest: self.latest.clone(),
            })?;
            self.prepared(cx, result)?;
        }
        let workspace = self.workspace.clone()?;
        // A plain folder is the person's own, and is as they want it.
        let setup = if workspace.branch.is_some() { &self.recipe.setup[..] } else { &[] };
        while let Some(line) = setup.get(self.set_up) {
            let limit = self.recipe.time_limit;
            match cx.command(&mut self.setup_pane, Purpose::Setup, &workspace, line, limit)? {
                Ok(()) => self.set_up += 1,
                Err(failure) => {
                    cx.write("setup.log", failure.output);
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
        if self.workspace.is_none() {
            cx.record(Fact::Prepared {
                dir: workspace.dir.clone(),
                branch: workspace.branch.clone(),
            });
            self.workspace = Some(Arc::new(workspace));
        }
        if rebuilt {
            cx.remark("the worktree was gone, and has been rebuilt from the last snapshot");
            cx.reopen_panes();
            self.set_up = 0;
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
        match cx.job(slot, job)? {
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

    pub(super) fn keep(&mut self, cx: &mut Cx<'_>, snapshot: &Snapshot) {
        let base = self.workspace.as_ref().and_then(|workspace| workspace.base_tree.as_ref());
        if self.latest.as_ref().or(base) != Some(&snapshot.tree) {
            cx.record(Fact::Snapshot { tree: snapshot.tree.clone(), stat: snapshot.stat });
        }
        self.latest = Some(snapshot.tree.clone());
    }
}
