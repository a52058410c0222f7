//! Showing a run's work.

use std::io::Write;

use orrerix_engine::driver::Environment;
use orrerix_engine::{DiffStat, FileChange, RunView, TreeId, Workspace};

use crate::error::{Error, Result};
use crate::repo::Repo;
use crate::{GitWorkspaces, compare};

/// How a run's work, or one round of it, changes the files.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// The content before.
    pub from: TreeId,
    /// The content after.
    pub to: TreeId,
    /// The files that differ.
    pub files: Vec<FileChange>,
    /// The size of the change.
    pub stat: DiffStat,
}

/// The run's workspace, and its content before any work.
pub(crate) fn base_of(view: &RunView) -> Result<(&Workspace, &TreeId)> {
    if view.work.cleaned {
        return Err(Error::Cleaned);
    }
    let workspace = view.work.workspace.as_ref().ok_or(Error::NoWorkspace)?;
    Ok((workspace, workspace.base_tree.as_ref().ok_or(Error::NoSnapshots)?))
}

/// The newest content that the run knows of.
pub(crate) fn last_snapshot(view: &RunView) -> Option<&TreeId> {
    view.work.rounds.last().or(view.work.start.as_ref())
}

impl GitWorkspaces {
    /// The content of the run's workspace now; `None` if that is gone or has no snapshots.
    pub fn current(&self, view: &RunView, env: &Environment) -> Result<Option<TreeId>> {
        let Ok((workspace, _)) = base_of(view) else { return Ok(None) };
        if !workspace.dir.is_dir() {
            return Ok(None);
        }
        let home = self.home(&view.project, view.workspace_id(), env)?;
        home.site(view.workspace_id(), workspace)?.map(|site| site.content()).transpose()
    }

    /// Writes the work as a patch that `git apply` takes, with binary files, modes and renames.
    ///
    /// The whole of it leads from the base to what was approved or done. For any other run it leads
    /// to the files as they are, or to the last snapshot if they are gone. A round leads from the
    /// snapshot of the round before, or from the run's start, to its own.
    pub fn diff(
        &self,
        view: &RunView,
        round: Option<u32>,
        env: &Environment,
        out: &mut dyn Write,
    ) -> Result<()> {
        let (repo, from, to) = self.span(view, round, env)?;
        compare::patch(&repo, &from, &to, out)
    }

    /// What [`diff`](Self::diff) would show, as a list of files.
    pub fn changes(
        &self,
        view: &RunView,
        round: Option<u32>,
        env: &Environment,
    ) -> Result<Changes> {
        let (repo, from, to) = self.span(view, round, env)?;
        let (files, stat) = compare::measure(&repo, &from, &to)?;
        Ok(Changes { from, to, files, stat })
    }

    fn span<'a>(
        &'a self,
        view: &'a RunView,
        round: Option<u32>,
        env: &'a Environment,
    ) -> Result<(Repo<'a>, TreeId, TreeId)> {
        let (_, base) = base_of(view)?;
        let rounds = &view.work.rounds;
        let (from, to) = match (round, view.finished_work()) {
            (Some(round), _) => {
                let index = (round as usize).checked_sub(1).filter(|index| *index < rounds.len());
                let index = index.ok_or(Error::NoRound { round, rounds: rounds.len() })?;
                let before = rounds[..index].last().or(view.work.start.as_ref());
                (before.unwrap_or(base), rounds[index].clone())
            }
            (None, Some(tree)) => (base, tree.clone()),
            (None, None) => {
                let saved = || last_snapshot(view).unwrap_or(base).clone();
                (base, self.current(view, env)?.unwrap_or_else(saved))
            }
        };
        Ok((self.home(&view.project, view.workspace_id(), env)?.into_repo()?, from.clone(), to))
    }
}
