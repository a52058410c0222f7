//! Bringing finished work into a person's checkout, uncommitted.

use std::path::{Path, PathBuf};

use orrerix_engine::driver::Environment;
use orrerix_engine::{ChangeKind, FileChange, RunKind, RunView, TreeId};

use crate::claim::lock_repository;
use crate::compare::{Difference, differences};
use crate::discover::{Layout, root};
use crate::error::{Error, Paths, Result};
use crate::files::is_blob;
use crate::git::Git;
use crate::history::base_of;
use crate::landed::last_landed;
use crate::merge::{Merged, holds, merge};
use crate::pipes::PipeWatch;
use crate::repo::Repo;
use crate::scan::{Reach, Scope, scan};
use crate::switch::switch;
use crate::{GitWorkspaces, nested, worktree};

/// What [`GitWorkspaces::apply`] did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Applied {
    /// The content that was approved or done, and that the checkout now has the change to.
    pub tree: TreeId,
    /// The files of the checkout that changed. There are none if it already had the work.
    pub files: Vec<FileChange>,
}

/// The tracked files of a person's checkout as they are on disk, and whatever is at the paths of
/// interest, tracked or not. Their other untracked files are never read.
pub(crate) struct Checkout<'a> {
    repo: &'a Repo<'a>,
    scope: Scope,
}

impl<'a> Checkout<'a> {
    pub(crate) fn new(repo: &'a Repo<'a>) -> Self {
        Self { repo, scope: Scope { reach: Reach::Tracked, ..Scope::default() } }
    }

    /// Takes an interest in these paths, and says whether that adds any file.
    pub(crate) fn watch(&mut self, differences: &[Difference]) -> bool {
        let known = self.scope.pinned.len();
        let paths = differences.iter().map(|it| PathBuf::from(&*it.path));
        self.scope.pinned.extend(paths.filter(|path| is_blob(&self.repo.at.dir, path)));
        self.scope.pinned.len() > known
    }

    pub(crate) fn content(&self) -> Result<TreeId> {
        scan(self.repo, &self.scope)
    }
}

impl GitWorkspaces {
    /// Merges the change from the base to what was approved or done into the files of the checkout
    /// that `checkout` is in, on whatever branch. Its index, HEAD and stash are not touched.
    ///
    /// Either every file is changed or none is. The person's edits are merged with the work, and a
    /// conflict, also with an untracked or ignored file, is refused. If an earlier run's work from
    /// this workspace was applied or merged there, only what has changed since is brought.
    pub fn apply(&self, view: &RunView, checkout: &Path, env: &Environment) -> Result<Applied> {
        let Some(cut_from) = &view.project.base else {
            return Err(Error::InPlace { dir: view.project.root.clone(), run: view.id });
        };
        let work = view.finished_work().ok_or(match view.kind {
            RunKind::Describe => Error::Unreported,
            _ => Error::Unfinished(view.state),
        })?;
        let (workspace, base) = base_of(view)?;
        let top = root(checkout, env)?;
        let at =
            Layout::of(&top).filter(|at| workspace.git_dirs.iter().any(|it| **it == at.common));
        let repo = Repo::new(Git::find(env)?, at.ok_or(Error::OtherRepository(top))?);
        let (_turn, _pipes) = (lock_repository(&repo.at.common)?, PipeWatch::over(&repo.at.dir));
        let dir = workspace.dir.clone();
        if let Some(site) = worktree::site(&repo, view.workspace_id(), &dir)? {
            let repositories = Paths(nested::unsaved(&site.repo, work)?);
            if !repositories.0.is_empty() {
                return Err(Error::Unsaved { repositories, dir });
            }
        }

        let earlier = view.work.applied.as_ref();
        let landed = last_landed(&repo, cut_from, view)?.filter(|it| it != base);
        let mut checkout = Checkout::new(&repo);
        for tree in earlier.into_iter().chain([work]) {
            checkout.watch(&differences(&repo, base, tree)?);
        }
        // A merge follows renames, so it may reach files that the work does not name.
        let (merged, plan) = loop {
            let ours = checkout.content()?;
            let (base, earlier) = match &landed {
                Some(landed) if landed == work => (base, Some(work)),
                // Work that has been reverted as a whole is brought again.
                Some(landed) if !holds(&repo, &ours, landed, base)? => (landed, earlier),
                _ => (base, earlier),
            };
            let merged = combine(&repo, base, earlier, &ours, work)?;
            let merged = merged.map_err(|files| Error::Conflicts(Paths(files)))?;
            let plan = differences(&repo, &ours, &merged)?;
            if !checkout.watch(&plan) {
                break (merged, plan);
            }
        };
        let links = plan.iter().filter(|it| it.was_link || it.is_link);
        let repositories = Paths(links.map(|it| it.path.clone()).collect());
        if !repositories.0.is_empty() {
            return Err(Error::Relinked { repositories, dir });
        }
        let absent =
            |it: &Difference| it.kind == ChangeKind::Deleted && !is_blob(&repo.at.dir, &it.path);
        let fileless: Vec<_> =
            plan.iter().filter(|it| absent(it)).map(|it| it.path.clone()).collect();
        if !fileless.is_empty() {
            return Err(Error::NeedsMerge(Paths(fileless)));
        }
        switch(&repo, &plan, &merged)?;
        repo.sync()?;
        Ok(Applied { tree: work.clone(), files: plan.into_iter().map(Into::into).collect() })
    }
}

fn combine(
    repo: &Repo<'_>,
    base: &TreeId,
    earlier: Option<&TreeId>,
    ours: &TreeId,
    work: &TreeId,
) -> Result<Merged> {
    let Some(earlier) = earlier else { return merge(repo, base, ours, work) };
    // Seen from the base, work that takes back a part of the earlier work changes nothing there.
    if !holds(repo, ours, base, earlier)?
        && let Ok(merged) = merge(repo, base, ours, work)?
    {
        return Ok(Ok(merged));
    }
    merge(repo, earlier, ours, work)
}
