//! Saving the files of a checkout as a tree, without touching its index.
//!
//! The tree is the one that `git add -A` and `git write-tree` would give on a copy of the index.
//! The one exception is a nested repository with no commit, over which git gives up: its files are
//! saved like any others.

mod by_git;
mod by_gix;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use orrerix_engine::TreeId;

use crate::error::Result;
use crate::files::bytes_of;
use crate::repo::Repo;
use crate::switch::STAGING;

/// Where approved plans are written. They are ours, and no part of the work.
pub(crate) const PLANS: &str = ".orrerix/plans";

/// Which files go into the tree besides the tracked ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Reach {
    /// None.
    Tracked,
    /// Those that are not ignored. A nested repository is saved as the id of its commit.
    #[default]
    Untracked,
    /// Those too, and the files inside submodules and nested repositories.
    Nested,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Scope {
    pub(crate) reach: Reach,
    /// Files that are saved as they are on disk, even if git ignores them or is told not to look.
    pub(crate) pinned: BTreeSet<PathBuf>,
    /// Files that are left out, even if an agent has added them to the index.
    pub(crate) copies: HashSet<PathBuf>,
    /// A folder whose untracked files are left out.
    pub(crate) private: Option<PathBuf>,
}

impl Scope {
    fn omits_tracked(&self, path: &Path) -> bool {
        !self.copies.is_empty() && self.copies.contains(path)
    }

    pub(crate) fn omits_untracked(&self, path: &Path) -> bool {
        self.omits_tracked(path)
            || path.starts_with(PLANS)
            || bytes_of(path).starts_with(STAGING.as_bytes())
            || self.private.as_ref().is_some_and(|private| path.starts_with(private))
    }
}

pub(crate) struct Scanned {
    pub(crate) tree: TreeId,
    /// If not, the tree is sure to name no submodule or nested repository.
    pub(crate) may_have_links: bool,
}

pub(crate) fn survey(repo: &Repo<'_>, scope: &Scope) -> Result<Scanned> {
    // Whatever gix cannot do, git does or explains.
    match by_gix::scan(repo, scope) {
        Some(tree) => Ok(Scanned { tree, may_have_links: false }),
        None => by_git::scan(repo, scope, false),
    }
}

pub(crate) fn scan(repo: &Repo<'_>, scope: &Scope) -> Result<TreeId> {
    Ok(survey(repo, scope)?.tree)
}

/// Scans a private repository for the first time, and keeps the index for later scans to start from.
pub(crate) fn first_scan(repo: &Repo<'_>, scope: &Scope) -> Result<TreeId> {
    Ok(by_git::scan(repo, scope, true)?.tree)
}
