//! Removing what a run has left, once that loses no work.

mod orphan;
mod plain;
mod worktree;

use std::fmt;

use orrerix_engine::driver::Environment;
use orrerix_engine::{CommitId, FsPath, RunView, TreeId};

use self::orphan::Orphan;
use self::plain::Snapshots;
use self::worktree::Worktree;
use crate::error::{Error, Paths, Result};
use crate::repo::Repo;
use crate::workspaces::Home;
use crate::{GitWorkspaces, files};

/// Whether a run's workspace can go, and what that would free.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assessment {
    /// Why it must stay, unless it need not.
    pub reason: Option<Reason>,
    /// The room that its worktree or its private repository takes on disk.
    pub bytes: u64,
}

impl Assessment {
    /// Whether [`GitWorkspaces::remove`] would go ahead without force.
    pub fn removable(&self) -> bool {
        self.reason.is_none()
    }
}

/// Why a workspace stays. Each reads as the end of "it is kept, because".
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The run has not ended, or is still being saved.
    Live,
    /// The branch or the last snapshot has work that is nowhere else.
    Unmerged,
    /// The work was applied, but these files of the checkout are as they would be without it.
    Reverted(Paths),
    /// These files of the worktree have changes that are nowhere else.
    Uncommitted(Paths),
    /// These submodules or nested repositories have changes or commits of their own.
    Nested(Paths),
    /// The run's branch is checked out in this other checkout.
    CheckedOut(FsPath),
    /// Someone has run `git worktree lock` on it.
    Locked,
    /// The worktree's folder has files, but is no worktree of the repository any more.
    Disowned(FsPath),
    /// The repository is no longer in this place, so nothing shows whether the work has landed.
    NoRepository(FsPath),
    /// The run changed a plain folder and did not finish, so someone may want to go back.
    OnlyWayBack,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Live => write!(f, "it has not ended"),
            Self::Unmerged => write!(f, "its work is neither merged nor applied"),
            Self::Reverted(files) => {
                write!(f, "its work was applied, but is no longer in these files: {files}")
            }
            Self::NoRepository(dir) => write!(f, "its repository is no longer at {dir}"),
            Self::Uncommitted(files) => write!(f, "its worktree has uncommitted changes: {files}"),
            Self::Nested(dirs) => {
                write!(f, "repositories inside it have work of their own: {dirs}")
            }
            Self::CheckedOut(dir) => write!(f, "its branch is checked out in {dir}"),
            Self::Locked => write!(f, "its worktree is locked"),
            Self::Disowned(dir) => write!(f, "{dir} has files but is no longer a worktree"),
            Self::OnlyWayBack => write!(f, "its snapshots are the only way to undo its changes"),
        }
    }
}

/// What [`GitWorkspaces::remove`] did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Removed {
    /// The room that was freed on disk.
    pub bytes: u64,
    /// The last snapshot, if removal was forced and there was one.
    pub kept: Option<Kept>,
    /// What was left alone because it is someone else's now, in words for a person.
    pub remarks: Vec<String>,
}

/// The last snapshot of a run that was removed by force.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kept {
    /// The ref of a commit that holds it. The commits of the run's branch are its ancestors.
    pub reference: String,
    /// A shell command that gets it back.
    pub command: String,
}

/// What a run has left on disk.
trait Remains {
    fn bytes(&self) -> u64;

    /// Why they must stay although the run has ended.
    fn reason(&self) -> Result<Option<Reason>>;

    /// Removes them, having first kept the last snapshot if `keep` says so.
    fn remove(&self, keep: bool) -> Result<Removed>;
}

fn is_live(view: &RunView) -> bool {
    !view.state.has_ended() || view.work.saving
}

impl GitWorkspaces {
    /// Says whether the workspace of `view`, which must be its group's newest run, can go.
    ///
    /// It can if the run has ended, and it changed nothing or all that is in its worktree and on
    /// its branch has landed: merged, rebased or squashed into the base, the default branch or the
    /// branch that is checked out, or present in the files of the project's checkout. Work that was
    /// applied may have been changed further, but not reverted in any file. Ignored files and
    /// copies do not count as work.
    pub fn assess(&self, view: &RunView, env: &Environment) -> Result<Assessment> {
        let remains = self.remains(view, env)?;
        let reason = match &remains {
            _ if is_live(view) => Some(Reason::Live),
            Some(remains) => remains.reason()?,
            None => None,
        };
        Ok(Assessment { reason, bytes: remains.map_or(0, |remains| remains.bytes()) })
    }

    /// Removes the worktree, the branch and the snapshots of `view`, which must be its group's
    /// newest run, unless [`assess`](Self::assess) has a reason against it now. A plain folder
    /// itself is never touched.
    ///
    /// With `force`, any run that has ended is removed, and a last snapshot is kept. If its
    /// repository is gone, the files of its worktree are left instead.
    pub fn remove(&self, view: &RunView, force: bool, env: &Environment) -> Result<Removed> {
        if is_live(view) {
            return Err(Error::Live);
        }
        let _turn = self.lock(view.workspace_id())?;
        let removed = match self.remains(view, env)? {
            Some(remains) if force => remains.remove(true)?,
            Some(remains) => match remains.reason()? {
                Some(reason) => return Err(Error::NotRemovable(reason)),
                None => remains.remove(false)?,
            },
            None => Removed::default(),
        };
        files::remove_all(&self.lock_path(view.workspace_id()))?;
        Ok(removed)
    }

    fn remains<'a>(
        &'a self,
        view: &'a RunView,
        env: &'a Environment,
    ) -> Result<Option<Box<dyn Remains + 'a>>> {
        if view.work.cleaned {
            return Ok(None);
        }
        if let Some(orphan) = Orphan::find(view) {
            return Ok(Some(Box::new(orphan)));
        }
        Ok(match self.home(&view.project, view.workspace_id(), env)? {
            Home::Repository(project) => {
                Worktree::find(*project, view)?.map(|it| Box::new(it) as _)
            }
            Home::Plain(folder) => Snapshots::find(folder, view).map(|it| Box::new(it) as _),
        })
    }
}

/// Tells the last snapshot of this workspace from those of other runs and workspaces.
fn kept_name(view: &RunView) -> String {
    match view.work.number {
        0 => view.id.to_string(),
        _ => view.workspace_id().to_string(),
    }
}

/// Commits each of `trees` in turn on top of `parents`, and gives the ref that keeps them all.
fn keep<'a>(
    repo: &Repo<'_>,
    view: &RunView,
    mut parents: Vec<CommitId>,
    trees: impl IntoIterator<Item = &'a TreeId>,
) -> Result<String> {
    let reference = format!("refs/orrerix/kept/{}", kept_name(view));
    // A removal that broke off may have kept more than is left to keep now.
    parents.extend(repo.commit(&reference)?);
    let message = format!("Snapshot of run {}: {}", view.id, view.title);
    let mut trees: Vec<_> = trees.into_iter().collect();
    trees.dedup();
    for tree in trees {
        let commit = repo.own_commit(tree, &parents, &message)?;
        repo.call("update-ref").args([&reference, commit.as_str()]).run()?;
        parents = vec![commit];
    }
    repo.sync().map(|()| reference)
}

fn drop_snapshots(repo: &Repo<'_>, view: &RunView) -> Result<()> {
    let call = repo.call("for-each-ref").arg("--format=delete %(refname)");
    let orders = call.arg(crate::site::snapshot_refs(view.workspace_id())).run()?;
    repo.call("update-ref").arg("--stdin").input(orders).run().map(drop)
}
