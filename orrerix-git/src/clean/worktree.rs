//! What a run leaves in a repository: a worktree, a branch, snapshots and a claim.

use std::path::PathBuf;

use orrerix_engine::{Base, CommitId, RunKind, RunView, TreeId};

use super::{Kept, Reason, Remains, Removed, drop_snapshots, keep, kept_name};
use crate::claim::{self, Claim, Stage, lock_repository};
use crate::compare::differences;
use crate::error::{Paths, Result, shell_word};
use crate::files::{children, disk_usage, remove_all, remove_each};
use crate::history::last_snapshot;
use crate::landed::Destinations;
use crate::repo::Repo;
use crate::scan::{Reach, Scope, scan};
use crate::site::Site;
use crate::{nested, seal, worktree};

pub(super) struct Worktree<'a> {
    project: Repo<'a>,
    view: &'a RunView,
    base: &'a Base,
    claim: Claim,
    /// Its own git directory, which may outlast its files.
    git_dir: Option<PathBuf>,
    site: Option<Site<'a>>,
}

impl<'a> Worktree<'a> {
    /// The claim decides, since a run may have ended before its worktree was reported to it.
    pub(super) fn find(project: Repo<'a>, view: &'a RunView) -> Result<Option<Self>> {
        let claim = Claim::load(&claim::notes(&project.at.common, view.workspace_id()))?;
        let Some((claim, base)) = claim.zip(view.project.base.as_ref()) else { return Ok(None) };
        let git_dir = project.at.registration(&claim.dir);
        let site = worktree::site(&project, view.workspace_id(), &claim.dir)?;
        Ok(Some(Self { project, view, base, claim, git_dir, site }))
    }

    fn branch(&self) -> String {
        format!("refs/heads/{}", self.claim.branch)
    }

    fn tips(&self) -> Result<Vec<CommitId>> {
        let name = self.git_dir.as_deref().and_then(|git_dir| git_dir.file_name()?.to_str());
        let head = name.map(|name| self.project.commit(&format!("worktrees/{name}/HEAD")));
        seal::tips(&self.project, self.project.commit(&self.branch())?, head.transpose()?.flatten())
    }

    fn is_disowned(&self) -> bool {
        let dir = &self.claim.dir;
        self.project.at.linked(dir).is_none() && (dir.is_file() || children(dir).next().is_some())
    }

    fn unlanded(&self, content: Option<&TreeId>) -> Result<Option<Reason>> {
        let project = &self.project;
        let destinations = Destinations::find(project, self.base, self.view)?;
        let tips = self.tips()?;
        for tip in &tips {
            if destinations.have_commit(tip)? {
                continue;
            }
            if self.view.work.applied != Some(project.tree_of(tip)?) {
                return Ok(Some(Reason::Unmerged));
            }
            let reverted = destinations.reverted(tip)?;
            if !reverted.is_empty() {
                return Ok(Some(Reason::Reverted(Paths(reverted))));
            }
        }
        // What set-up made of the base is no work either.
        let base = project.tree_of(&self.base.commit)?;
        let start = self
            .view
            .work
            .start
            .as_ref()
            .filter(|_| self.view.id.number == 1 || self.view.kind == RunKind::Describe);
        let is_work = |tree: &&TreeId| **tree != base && Some(*tree) != start;
        // If the files are gone or have been reverted, only the last snapshot has the work.
        let on_disk = content.filter(is_work);
        let Some(work) = on_disk.or(last_snapshot(self.view).filter(is_work)) else {
            return Ok(None);
        };
        let tip = project.tree_of(tips.last().unwrap_or(&self.base.commit))?;
        let committed = match on_disk {
            Some(_) => tips.iter().map(|tip| project.tree_of(tip)).collect::<Result<_>>()?,
            None => project.trees_since(&self.base.commit, &tips)?,
        };
        if committed.contains(work) || destinations.have_change(&tip, work)? {
            return Ok(None);
        }
        let changed = differences(project, &tip, work)?;
        let changed = Paths(changed.into_iter().map(|it| it.path).collect());
        Ok(Some(if on_disk.is_some() { Reason::Uncommitted(changed) } else { Reason::Unmerged }))
    }

    fn keep_last_snapshot(&self) -> Result<Kept> {
        let content = self.site.as_ref().map(|site| {
            let content = site.content()?;
            if nested::unshared(&site.repo, &self.base.commit, &content)?.is_empty() {
                return Ok(content);
            }
            scan(&site.repo, &Scope { reach: Reach::Nested, ..site.scope.clone() })
        });
        let (content, tips) = (content.transpose()?, self.tips()?);
        let mut trees: Vec<_> =
            last_snapshot(self.view).cloned().into_iter().chain(content).collect();
        if trees.is_empty() {
            trees.push(self.project.tree_of(tips.first().unwrap_or(&self.base.commit))?);
        }
        let reference = keep(&self.project, self.view, tips, &trees)?;
        let (root, branch) =
            (shell_word(&self.project.at.dir), format!("kept-{}", kept_name(self.view)));
        Ok(Kept { command: format!("git -C {root} branch {branch} {reference}"), reference })
    }
}

impl Remains for Worktree<'_> {
    fn bytes(&self) -> u64 {
        disk_usage(&self.claim.dir) + self.git_dir.as_deref().map_or(0, disk_usage)
    }

    fn reason(&self) -> Result<Option<Reason>> {
        if self.is_disowned() {
            return Ok(Some(Reason::Disowned(self.claim.dir.clone())));
        }
        if self.git_dir.as_ref().is_some_and(|git_dir| git_dir.join("locked").exists()) {
            return Ok(Some(Reason::Locked));
        }
        if let Some(dir) = self.project.user_of(&self.claim.branch, &self.claim.dir)? {
            return Ok(Some(Reason::CheckedOut(dir.into())));
        }
        let Some(site) = &self.site else { return self.unlanded(None) };
        let content = site.content()?;
        let nested = nested::unshared(&site.repo, &self.base.commit, &content)?;
        if nested.is_empty() {
            self.unlanded(Some(&content))
        } else {
            Ok(Some(Reason::Nested(Paths(nested))))
        }
    }

    fn remove(&self, keep: bool) -> Result<Removed> {
        let (project, dir) = (&self.project, &self.claim.dir);
        let tip = project.commit(&self.branch())?;
        let kept = keep.then(|| self.keep_last_snapshot()).transpose()?;
        let mut removed = Removed { kept, ..Removed::default() };
        let notes = claim::notes(&project.at.common, self.view.workspace_id());
        // If this breaks off, what is left of the files must not be taken for work.
        self.claim.clone().save(&notes, Stage::Named)?;
        if self.is_disowned() {
            removed.remarks.push(format!("{dir} is no longer a worktree, and was left as it is"));
        } else {
            removed.bytes = self.bytes();
            remove_each(children(dir).filter(|it| !it.ends_with(".git")))?;
            remove_all(dir)?;
        }

        let _turn = lock_repository(&project.at.common)?;
        self.git_dir.as_deref().map(remove_all).transpose()?;
        if let Some(user) = project.user_of(&self.claim.branch, dir)? {
            let (branch, user) = (&self.claim.branch, user.display());
            removed.remarks.push(format!("{branch} is checked out in {user}, and was left"));
        } else if let Some(tip) = tip {
            project.call("update-ref").args(["-d", &self.branch(), tip.as_str()]).run()?;
            // There is a section only if the branch was pushed.
            let section = format!("branch.{}", self.claim.branch);
            let _ = project.call("config").args(["--remove-section", &section]).run();
        }
        drop_snapshots(project, self.view)?;
        remove_all(&notes)?;
        worktree::remove_place(&project.at.worktrees());
        Ok(removed)
    }
}
