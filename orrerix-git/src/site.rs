//! A workspace that stands, and its snapshots.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix::refs::transaction::PreviousValue;
use orrerix_engine::{ChangeKind, CommitId, FileChange, FsPath, Snapshot, TreeId, WorkspaceId};

use crate::compare::{Difference, differences, measure};
use crate::error::{About, Result};
use crate::files::{self, blocker, children, fields, is_blob, list_of, parents, path_of};
use crate::nested;
use crate::pipes::PipeWatch;
use crate::repo::Repo;
use crate::scan::{Scanned, Scope, scan, survey};
use crate::switch::switch;

/// The note that lists [`Scope::copies`].
pub(crate) const COPIES: &str = "copies";
/// The note that lists [`Scope::pinned`]: files that were restored although git ignores them.
const PINNED: &str = "pinned";

/// A worktree, or a plain folder with its private repository.
pub(crate) struct Site<'a> {
    pub(crate) repo: Repo<'a>,
    pub(crate) scope: Scope,
    id: WorkspaceId,
    notes: PathBuf,
    _pipes: PipeWatch,
}

/// How the names of the refs start that keep a workspace's snapshots from being collected. They name
/// trees, so that no log, graph or list of branches shows them.
pub(crate) fn snapshot_refs(id: WorkspaceId) -> String {
    format!("refs/orrerix/{id}/")
}

impl<'a> Site<'a> {
    pub(crate) fn new(
        repo: Repo<'a>,
        id: WorkspaceId,
        notes: PathBuf,
        scope: Scope,
    ) -> Result<Self> {
        let mut site = Self { _pipes: PipeWatch::over(&repo.at.dir), repo, scope, id, notes };
        site.scope.copies.extend(site.read_note(COPIES)?);
        site.scope.pinned.extend(site.read_note(PINNED)?);
        Ok(site)
    }

    fn read_note(&self, name: &str) -> Result<Vec<PathBuf>> {
        let path = self.notes.join(name);
        let list = files::if_present(fs::read(&path)).about("read", &path)?.unwrap_or_default();
        Ok(fields(&list).map(|it| path_of(it).to_owned()).collect())
    }

    /// The content now. Nothing keeps the tree alive.
    pub(crate) fn content(&self) -> Result<TreeId> {
        scan(&self.repo, &self.scope)
    }

    pub(crate) fn keep(&self, tree: &TreeId) -> Result<()> {
        let name = format!("{}{tree}", snapshot_refs(self.id));
        // Only a job, which has the workspace to itself, writes these refs. So it was killed here.
        files::remove_all(&self.repo.at.common.join(format!("{name}.lock")))?;
        let by_gix = || {
            let id = gix::ObjectId::from_hex(tree.as_str().as_bytes()).ok()?;
            self.repo.native()?.reference(name.as_str(), id, PreviousValue::Any, "").ok()
        };
        if by_gix().is_none() {
            self.repo.call("update-ref").args([&name, tree.as_str()]).run()?;
        }
        Ok(())
    }

    /// Keeps a commit that the branch has only in rewritten form, for as long as the snapshots.
    pub(crate) fn keep_original(&self, commit: &CommitId) -> Result<()> {
        let name = format!("{}original/{commit}", snapshot_refs(self.id));
        self.repo.call("update-ref").args([&name, commit.as_str()]).run().map(drop)
    }

    pub(crate) fn snapshot(&self, base: &TreeId, previous: &TreeId) -> Result<Snapshot> {
        self.take(base, previous).or_else(|why| match self.remove_emptied()? {
            0 => Err(why),
            _ => self.take(base, previous),
        })
    }

    /// Removes and counts the objects, and our refs, that a power cut has left as empty files. Git
    /// would take such an object to be there, and never write it again.
    fn remove_emptied(&self) -> Result<usize> {
        let common = &self.repo.at.common;
        let folders =
            children(&common.join("objects")).chain([common.join(snapshot_refs(self.id))]);
        // Files that are still being written have other names.
        let is_id = |name: &OsStr| name.as_bytes().iter().all(u8::is_ascii_hexdigit);
        let named =
            folders.flat_map(|it| children(&it)).filter(|it| it.file_name().is_some_and(is_id));
        let empty = named.filter(|it| it.metadata().is_ok_and(|it| it.is_file() && it.len() == 0));
        empty.map(|it| files::remove_all(&it).map(|()| 1)).sum()
    }

    fn take(&self, base: &TreeId, previous: &TreeId) -> Result<Snapshot> {
        let Scanned { tree, may_have_links } = survey(&self.repo, &self.scope)?;
        self.keep(&tree)?;
        let unsaved = if may_have_links { nested::unsaved(&self.repo, &tree)? } else { Vec::new() };
        let whole = || measure(&self.repo, base, &tree);
        let (since_previous, (since_base, stat)) = if previous == base {
            whole().map(|whole| (whole.0.clone(), whole))?
        } else {
            let (newest, whole) = self.repo.both(|repo| differences(repo, previous, &tree), whole);
            (newest?.into_iter().map(FileChange::from).collect(), whole?)
        };
        Ok(Snapshot { tree, since_previous, since_base, stat, unsaved })
    }

    /// Makes the files equal `tree`, and gives the snapshot of what they were. That includes any
    /// ignored file in whose place `tree` has one. Other files stay if they are ignored, either now
    /// or by the rules in `tree`.
    pub(crate) fn restore(&mut self, tree: &TreeId) -> Result<TreeId> {
        let top = &self.repo.at.dir;
        let mut replaced = self.content()?;
        let mut plan = differences(&self.repo, &replaced, tree)?;
        if !plan.is_empty() {
            let mut scope = self.scope.clone();
            let touched = plan.iter().map(|it| blocker(top, &it.path).unwrap_or(&it.path));
            scope.pinned.extend(touched.map(PathBuf::from));
            replaced = scan(&self.repo, &scope)?;
            plan = differences(&self.repo, &replaced, tree)?;
        }
        self.keep(&replaced)?;
        let (mut plan, mut doubtful) = set_doubtful_aside(plan);
        let unseen = loop {
            switch(&self.repo, &plan, tree)?;
            let left = differences(&self.repo, &self.content()?, tree)?;
            let (surplus, unseen): (Vec<_>, Vec<_>) =
                left.into_iter().partition(|it| it.kind == ChangeKind::Deleted);
            plan = surplus.into_iter().filter(|it| doubtful.contains(&it.path)).collect();
            // Rules go first, from the outside in, since each may decide over what lies below it.
            let depth = |it: &Difference| it.path.components().count();
            if let Some(outermost) = plan.iter().filter(|it| is_rules(it)).map(depth).min() {
                plan.retain(|it| is_rules(it) && depth(it) == outermost);
            }
            if plan.is_empty() {
                break unseen;
            }
            plan.iter().for_each(|it| _ = doubtful.remove(&it.path));
        };

        // Later snapshots must see the restored files that are neither tracked nor unignored.
        let unseen = unseen.iter().map(|it| it.path.to_path_buf()).filter(|it| is_blob(top, it));
        let known = self.scope.pinned.len();
        self.scope.pinned.extend(unseen);
        if self.scope.pinned.len() > known {
            files::replace(&self.notes.join(PINNED), &list_of(&self.scope.pinned))?;
        }
        Ok(replaced)
    }
}

fn is_rules(difference: &Difference) -> bool {
    difference.path.ends_with(".gitignore")
}

/// If `plan` changes what is ignored, splits off the deletions that can wait until the new rules
/// show which of those files stay.
fn set_doubtful_aside(plan: Vec<Difference>) -> (Vec<Difference>, HashSet<FsPath>) {
    if !plan.iter().any(is_rules) {
        return (plan, HashSet::new());
    }
    let new = plan.iter().filter(|it| it.kind != ChangeKind::Deleted);
    let new: HashSet<PathBuf> = new.map(|it| it.path.to_path_buf()).collect();
    let folders: HashSet<&Path> = new.iter().flat_map(|path| parents(path)).collect();
    let (sure, doubtful): (Vec<_>, Vec<_>) = plan.into_iter().partition(|it| {
        folders.contains(&*it.path) || it.path.ancestors().any(|it| new.contains(it))
    });
    (sure, doubtful.into_iter().map(|it| it.path).collect())
}
