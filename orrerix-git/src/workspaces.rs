//! The engine's port: each job, and the way to the workspace that it is about.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use orrerix_engine::driver::{Caller, Environment, Workspaces};
use orrerix_engine::{Job, JobOutput, JobResult, Project, WorkOrder, Workspace, WorkspaceId};

use crate::error::{Error, Result};
use crate::git::Git;
use crate::inspect::find_base;
use crate::plain::{PlainFolder, SizeLimit};
use crate::repo::Repo;
use crate::site::Site;
use crate::worktree::{self, Preparation};
use crate::{files, plans, seal, status};

/// Workspaces in git worktrees and in plain folders.
///
/// It holds no state but what is on disk, so several processes may each have one for the same data
/// folder: one may show, apply or remove work while another does a job.
#[derive(Debug, Clone)]
pub struct GitWorkspaces {
    data: PathBuf,
    limit: SizeLimit,
}

/// Where a workspace's snapshots are kept.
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
    pub(crate) fn site(&self, id: WorkspaceId, workspace: &Workspace) -> Result<Option<Site<'a>>> {
        match self {
            Self::Repository(project) => worktree::site(project, id, &workspace.dir),
            Self::Plain(_) if workspace.base_tree.is_none() || !workspace.dir.is_dir() => Ok(None),
            Self::Plain(folder) => folder.site().map(Some),
        }
    }
}

impl GitWorkspaces {
    /// Keeps its locks, and the snapshots of plain folders, under the folder `data`. A plain folder
    /// that holds `data` is saved and restored without it, so keep your other files there too.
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
        id: WorkspaceId,
        env: &'a Environment,
    ) -> Result<Home<'a>> {
        let (dir, data) = (&*project.root, &*self.data);
        Ok(match project.base {
            Some(_) => Home::Repository(Box::new(Repo::open(dir, env)?)),
            None => Home::Plain(PlainFolder { git: Git::find(env)?, dir, data, id }),
        })
    }

    pub(crate) fn lock_path(&self, id: WorkspaceId) -> PathBuf {
        self.data.join("locks").join(id.to_string())
    }

    /// Waits until nothing else is changing the workspace.
    pub(crate) fn lock(&self, id: WorkspaceId) -> Result<File> {
        files::lock(&self.lock_path(id))
    }

    /// Does a job on this thread, which is what the port does on another.
    pub fn perform(&self, order: &WorkOrder, env: &Environment) -> Result<JobOutput> {
        let (id, base) = (order.workspace, order.project.base.as_ref());
        let home = || self.home(&order.project, id, env);
        let has_workspace = !matches!(order.job, Job::FindBase { .. } | Job::SavePlan { .. });
        let _turn = has_workspace.then(|| self.lock(id)).transpose()?;
        // The store is about to name what the job has made.
        let durably = |workspace: &Workspace, job: &dyn Fn(&mut Site<'_>) -> Result<JobOutput>| {
            let mut site = home()?.site(id, workspace)?.ok_or_else(|| match workspace {
                Workspace { base_tree: None, .. } => Error::NoSnapshots,
                Workspace { branch: None, dir, .. } => Error::NoFolder(dir.clone()),
                Workspace { dir, .. } => Error::Gone(dir.clone()),
            })?;
            let output = job(&mut site)?;
            site.repo.sync().map(|()| output)
        };
        match &order.job {
            Job::Prepare { name, copy, known, latest } => match home()? {
                Home::Plain(folder) => folder.prepare(known.clone(), self.limit),
                Home::Repository(project) => {
                    let (project, known, latest) = (&*project, known.as_ref(), latest.as_ref());
                    let (base, job) = (base.ok_or(Error::NoWorkspace)?, order.id);
                    Preparation { project, base, id, job, name, copy, known, latest }.carry_out()
                }
            },
            Job::Snapshot { workspace, previous } => {
                let base = workspace.base_tree.as_ref().ok_or(Error::NoSnapshots)?;
                durably(workspace, &|site| site.snapshot(base, previous).map(JobOutput::Snapshot))
            }
            Job::Seal { workspace, tree, message } => {
                let Some((branch, base)) = workspace.branch.as_ref().zip(base) else {
                    return Err(Error::InPlace { dir: workspace.dir.clone(), run: order.run });
                };
                durably(workspace, &|site| seal::seal(site, branch, base, tree, message))
            }
            Job::Restore { workspace, tree } => durably(workspace, &|site| {
                site.restore(tree).map(|replaced| JobOutput::Restored { replaced })
            }),
            Job::FindStrays { since } => Ok(JobOutput::Strays(match home()? {
                Home::Repository(project) => status::strays(&project, *since)?,
                Home::Plain(_) => Vec::new(),
            })),
            Job::FindBase { name } => {
                find_base(&order.project.root, name.as_deref(), env).map(JobOutput::Base)
            }
            Job::SavePlan { name, text } => {
                plans::save(&order.project.root, name, text).map(JobOutput::PlanSaved)
            }
            _ => Err(Error::UnknownJob),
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
