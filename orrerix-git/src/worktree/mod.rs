//! Making a group's worktree, finding it again, and rebuilding it once it is gone.

mod checkout;
mod copy;
mod name;
mod place;
mod submodules;

use std::fs;
use std::path::{Path, PathBuf};

use orrerix_engine::{Base, JobId, JobOutput, TreeId, Workspace, WorkspaceId};

use crate::claim::{self, Claim, Stage, lock_repository};
use crate::discover::is_git_dir;
use crate::error::{About, Error, Result};
use crate::files::{self, bytes_of, children};
use crate::repo::Repo;
use crate::scan::Scope;
use crate::site::Site;

pub(crate) use self::place::remove_place;
pub(crate) use self::submodules::links;

/// The worktree `id` at `dir`, if it stands.
pub(crate) fn site<'a>(
    project: &Repo<'a>,
    id: WorkspaceId,
    dir: &Path,
) -> Result<Option<Site<'a>>> {
    let notes = claim::notes(&project.at.common, id);
    // Files that are only partly checked out would look like work that deletes the rest.
    if Claim::load(&notes)?.is_some_and(|claim| claim.stage == Stage::Named) {
        return Ok(None);
    }
    let repo = project.at.linked(dir).map(|at| Repo::new(project.git.clone(), at));
    repo.map(|repo| Site::new(repo, id, notes, Scope::default())).transpose()
}

/// An order to make a worktree, or to see that it stands.
pub(crate) struct Preparation<'a> {
    pub(crate) project: &'a Repo<'a>,
    pub(crate) base: &'a Base,
    pub(crate) id: WorkspaceId,
    pub(crate) job: JobId,
    pub(crate) name: &'a str,
    pub(crate) copy: &'a [String],
    pub(crate) known: Option<&'a Workspace>,
    pub(crate) latest: Option<&'a TreeId>,
}

impl<'a> Preparation<'a> {
    fn notes(&self) -> PathBuf {
        claim::notes(&self.project.at.common, self.id)
    }

    pub(crate) fn carry_out(&self) -> Result<JobOutput> {
        let mut remarks = Vec::new();
        let mut claim = self.register(&mut remarks)?;
        claim.dir.parent().map(place::hide).transpose()?;
        let at =
            self.project.at.linked(&claim.dir).ok_or_else(|| Error::Gone(claim.dir.clone()))?;
        let repo = Repo::new(self.project.git.clone(), at);
        let mut site = Site::new(repo, self.id, self.notes(), Scope::default())?;
        let base_tree = match self.known.and_then(|known| known.base_tree.clone()) {
            Some(tree) => tree,
            None => site.repo.tree_of(&self.base.commit)?,
        };
        if claim.stage == Stage::Named {
            checkout::fill(&site.repo)?;
            site.keep(&base_tree)?;
            self.bring_back(&mut site, &base_tree, &mut remarks)?;
            // Files that a power cut has emptied would look like work.
            site.repo.sync()?;
            claim.save(&self.notes(), Stage::Filled)?;
        }
        if claim.stage == Stage::Filled {
            submodules::fill(self.project, &site.repo, &mut remarks)?;
            copy::copy(self.project, &site, self.copy, &self.notes(), &mut remarks)?;
            checkout::run_hook(self.project, &site.repo)?;
            site.repo.sync()?;
            claim.save(&self.notes(), Stage::Ready(Some(self.job)))?;
        }
        let workspace = Workspace {
            dir: claim.dir,
            branch: Some(claim.branch),
            git_dirs: vec![site.repo.at.git_dir.into(), site.repo.at.common.into()],
            base_tree: Some(base_tree),
        };
        let rebuilt = self.known.is_some() && claim.stage == Stage::Ready(Some(self.job));
        Ok(JobOutput::Prepared { workspace, rebuilt, remarks })
    }

    /// Sees to it that the group has a claim, and that git knows a worktree there.
    fn register(&self, remarks: &mut Vec<String>) -> Result<Claim> {
        let project = self.project;
        let _turn = lock_repository(&project.at.common)?;
        let mut claim = match self.earlier_claim()? {
            Some(claim) if project.at.linked(&claim.dir).is_some() => return Ok(claim),
            Some(claim) => claim,
            None => {
                let mut claim = name::choose(project, self.name)?;
                claim.save(&self.notes(), Stage::Named)?;
                self.add(&claim, &["-b", &claim.branch], self.base.commit.as_str())?;
                return Ok(claim);
            }
        };
        claim.save(&self.notes(), Stage::Named)?;
        if children(&claim.dir).next().is_some() || claim.dir.is_file() {
            let aside = name::aside(&claim.dir);
            fs::rename(&claim.dir, &aside).about("move", &claim.dir)?;
            let aside = aside.display();
            remarks.push(format!("what was left in the worktree's place is now in {aside}"));
        }
        match project.at.registration(&claim.dir) {
            // Its HEAD may be the only way to commits that the worker made off the branch.
            Some(git_dir) if is_git_dir(&git_dir) && git_dir.join("index").exists() => {
                let link = [b"gitdir: ", bytes_of(&git_dir), b"\n"].concat();
                files::replace(&claim.dir.join(".git"), &link)?;
                return Ok(claim);
            }
            Some(git_dir) => fs::remove_dir_all(&git_dir).about("remove", &git_dir)?,
            None => {}
        }
        match project.commit(&format!("refs/heads/{}", claim.branch))? {
            None => self.add(&claim, &["-b", &claim.branch], self.base.commit.as_str())?,
            Some(tip) if project.user_of(&claim.branch, &claim.dir)?.is_some() => {
                self.add(&claim, &["--detach"], tip.as_str())?;
            }
            Some(_) => self.add(&claim, &[], &claim.branch)?,
        }
        Ok(claim)
    }

    fn earlier_claim(&self) -> Result<Option<Claim>> {
        let project = self.project;
        let Some(claim) = Claim::load(&self.notes())? else {
            return Ok(self.known.and_then(|known| {
                let (dir, branch) = (known.dir.clone(), known.branch.clone()?);
                let project = project.at.dir.clone().into();
                Some(Claim { project, dir, branch, stage: Stage::Ready(None) })
            }));
        };
        if self.known.is_some() || project.at.registration(&claim.dir).is_some() {
            return Ok(Some(claim));
        }
        // The group got no further than the name, and someone else may have used it since.
        let tip = project.commit(&format!("refs/heads/{}", claim.branch))?;
        if tip.is_some_and(|tip| tip != self.base.commit) || children(&claim.dir).next().is_some() {
            files::remove_all(&self.notes())?;
            return Ok(None);
        }
        Ok(Some(claim))
    }

    /// Git registers the worktree, as it knows every kind of ref storage and sparse checkout.
    fn add(&self, claim: &Claim, options: &[&str], start: &str) -> Result<()> {
        let call = self.project.git.call(&self.project.at.dir, &[], "worktree");
        let call = call.args(["add", "--quiet", "--no-checkout"]).args(options);
        call.arg(&*claim.dir).arg(start).run().map(drop)
    }

    /// Puts the last snapshot back into a worktree that has just been checked out again.
    fn bring_back(
        &self,
        site: &mut Site<'_>,
        base: &TreeId,
        remarks: &mut Vec<String>,
    ) -> Result<()> {
        let Some(latest) = self.latest else { return Ok(()) };
        let Some(head) = site.repo.commit("HEAD")? else { return site.restore(latest).map(drop) };
        let history = site.repo.trees_since(&self.base.commit, &[head])?;
        match history.iter().chain([base]).position(|tree| tree == latest) {
            None => site.restore(latest).map(drop),
            Some(0) => Ok(()),
            Some(_) => {
                remarks
                    .push("the branch has commits since the last snapshot, which are kept".into());
                Ok(())
            }
        }
    }
}
