//! The engine's port: each job, and the way to the workspace that it is about.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use orrerix_engine::driver::{Caller, Environment, Workspaces};
use orrerix_engine::{GroupId, Job, JobOutput, JobResult, Project, WorkOrder, Workspace};

use crate::error::{Error, Result};
use crate::git::Git;
use crate::plain::{PlainFolder, SizeLimit};
use crate::repo::Repo;
use crate::site::Site;
use crate::worktree::{self, Preparation};
use crate::{files, seal, status};

/// Workspaces in git worktrees and in plain folders.
///
/// It holds no state but what is on disk, so several processes may each have one for the same data
/// folder: one may show, apply or remove work while another does a job.
#[derive(Debug, Clone)]
pub struct GitWorkspaces {
    data: PathBuf,
    limit: SizeLimit,
}

/// Where a group's snapshots are kept.
pub(crate) enum Home<'a> {
    /// In the repository of this checkout.
    Repository(Box<Repo<'a>>),
    Plain(PlainFolder<'a>),
}

impl<'a> Home<'a> {
    /// The repository that holds the snapshots. It can be read even if the workspace is gone.
    pub(crate) fn into_repo(self) -> Result<Repo<'a>> {
        match self {
            Self::Repository(project) => Ok(*project),
            Self::Plain(folder) => folder.repo(),
        }
    }

    /// The workspace, if it stands and has snapshots.
    pub(crate) fn site(&self, group: GroupId, workspace: &Workspace) -> Result<Option<Site<'a>>> {
        match self {
            Self::Repository(project) => worktree::site(project, group, &workspace.dir),
            Self::Plain(_) if workspace.base_tree.is_none() || !workspace.dir.is_dir() => Ok(None),
            Self::Plain(folder) => folder.site().map(Some),
        }
    }
}

impl GitWorkspaces {
    /// Keeps its locks, and the snapshots of plain folders, under the folder `data`.
    pub fn new(data: PathBuf) -> Self {
        Self { data: std::path::absolute(&data).unwrap_or(data), limit: SizeLimit::default() }
    }

    /// Sets how large a plain folder may be and still get snapshots.
    #[must_use]
    pub fn with_size_limit(self, limit: SizeLimit) -> Self {
        Self { limit, ..self }
    }

    pub(crate) fn home<'a>(
        &'a self,
        project: &'a Project,
        group: GroupId,
        env: &'a Environment,
    ) -> Result<Home<'a>> {
        let (dir, data) = (&*project.root, &*self.data);
        Ok(match project.base {
            Some(_) => Home::Repository(Box::new(Repo::open(dir, env)?)),
            None => Home::Plain(PlainFolder { git: Git::find(env)?, dir, data, group }),
        })
    }

    pub(crate) fn lock_path(&self, group: GroupId) -> PathBuf {
        self.data.join("locks").join(group.to_string())
    }

    /// Waits until nothing else is changing the group's workspace.
    pub(crate) fn lock(&self, group: GroupId) -> Result<File> {
        files::lock(&self.lock_path(group))
    }

    /// Does a job on this thread, which is what the port does on another.
    pub fn perform(&self, order: &WorkOrder, env: &Environment) -> Result<JobOutput> {
        let (group, base) = (order.run.group, order.project.base.as_ref());
        let home = self.home(&order.project, group, env)?;
        let _turn = self.lock(group)?;
        let site = |workspace: &Workspace| {
            home.site(group, workspace)?.ok_or_else(|| match workspace {
                Workspace { base_tree: None, .. } => Error::NoSnapshots,
                Workspace { branch: None, dir, .. } => Error::NoFolder(dir.clone()),
                Workspace { dir, .. } => Error::Gone(dir.clone()),
            })
        };
        match (&order.job, &home) {
            (Job::Prepare { known, .. }, Home::Plain(folder)) => {
                folder.prepare(known.clone(), self.limit)
            }
            (Job::Prepare { name, copy, known, latest }, Home::Repository(project)) => {
                let (known, latest) = (known.as_ref(), latest.as_ref());
                let (base, job) = (base.ok_or(Error::NoWorkspace)?, order.id);
                Preparation { project, base, group, job, name, copy, known, latest }.carry_out()
            }
            (Job::Snapshot { workspace, previous }, _) => {
                let base = workspace.base_tree.as_ref().ok_or(Error::NoSnapshots)?;
                site(workspace)?.snapshot(base, previous).map(JobOutput::Snapshot)
            }
            (Job::Seal { workspace, tree, message }, _) => {
                let Some((branch, base)) = workspace.branch.as_ref().zip(base) else {
                    return Err(Error::InPlace { dir: workspace.dir.clone(), run: order.run });
                };
                seal::seal(&site(workspace)?, branch, base, tree, message).map(JobOutput::Sealed)
            }
            (Job::Restore { workspace, tree }, _) => {
                site(workspace)?.restore(tree).map(|replaced| JobOutput::Restored { replaced })
            }
            (Job::FindStrays { since }, Home::Repository(project)) => {
                status::strays(project, *since).map(JobOutput::Strays)
            }
            (Job::FindStrays { .. }, Home::Plain(_)) => Ok(JobOutput::Strays(Vec::new())),
        }
    }
}

#[async_trait]
impl Workspaces for GitWorkspaces {
    async fn work(&self, order: WorkOrder, caller: Arc<Caller>) -> JobResult {
        let this = self.clone();
        let job = tokio::task::spawn_blocking(move || this.perform(&order, &caller.env));
        job.await.map_err(|error| error.to_string())?.map_err(|error| error.to_string())
    }
}
