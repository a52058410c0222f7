//! Whether a piece of work has landed, and how much of it.

use std::collections::BTreeSet;

use gix::bstr::ByteSlice;
use orrerix_engine::{Base, CommitId, FsPath, RunView, TreeId};

use crate::apply::Checkout;
use crate::compare::differences;
use crate::error::Result;
use crate::git;
use crate::merge::{holds, taken_back};
use crate::repo::Repo;

/// How many commits are tried on each side to find work and its squashed form.
const CANDIDATES: usize = 24;

/// The base as it is now, and the default branch here and on each remote.
pub(crate) fn mainlines(repo: &Repo<'_>, base: &Base) -> Result<Vec<CommitId>> {
    let names = base.default_branch.iter().chain([&base.name]);
    let patterns = names.flat_map(|name| {
        ["heads", "remotes", "remotes/*"].map(|kind| format!("refs/{kind}/{name}"))
    });
    let list = repo.call("for-each-ref").arg("--format=%(objectname)").args(patterns).run()?;
    list.lines().map(|line| git::parse("for-each-ref", line)).collect()
}

/// The furthest state of the group's work that has been merged, rebased or squashed into the HEAD
/// of `checkout`, whatever was changed there afterwards. It is `None` or the base if none has.
pub(crate) fn last_landed(
    checkout: &Repo<'_>,
    base: &Base,
    view: &RunView,
) -> Result<Option<TreeId>> {
    let Some(head) = checkout.commit("HEAD")?.filter(|head| *head != base.commit) else {
        return Ok(None);
    };
    let branch = view.work.workspace.as_ref().and_then(|it| it.branch.as_ref());
    let tip = match (&view.work.commit, branch) {
        (Some(sealed), _) => checkout.commit(sealed.as_str())?,
        (None, Some(branch)) => checkout.commit(&format!("refs/heads/{branch}"))?,
        (None, None) => None,
    };
    let tip = tip.unwrap_or_else(|| base.commit.clone());
    let seen_from =
        |earlier| Destinations { project: checkout, base, branches: Vec::new(), earlier };
    let fork = seen_from(Vec::new()).fork(&tip, "HEAD")?;
    let mut states = checkout.trees_since(&fork, &[tip])?;
    states.truncate(if view.id.number > 1 { CANDIDATES } else { 1 });
    // The worker may have amended the commit that the run started from.
    states.extend(view.work.start.clone().filter(|_| view.id.number > 1));
    let forked = checkout.tree_of(&fork)?;
    let mut landed = &forked;
    for state in states.iter().rev() {
        if state != landed && seen_from(vec![landed]).has_had(&head, &fork, state)? {
            landed = state;
        }
    }
    Ok(Some(landed.clone()))
}

/// The places where a run's work may land.
pub(crate) struct Destinations<'a> {
    project: &'a Repo<'a>,
    base: &'a Base,
    /// What is checked out, the base as it is now, and the default branch here and on each remote.
    branches: Vec<CommitId>,
    /// The work of the group's earlier runs, which may have landed without this one's. Where this
    /// one takes a part of it back, that shows only when seen from there.
    earlier: Vec<&'a TreeId>,
}

impl<'a> Destinations<'a> {
    pub(crate) fn find(project: &'a Repo<'a>, base: &'a Base, view: &'a RunView) -> Result<Self> {
        let mut branches = mainlines(project, base)?;
        branches.extend(project.commit("HEAD")?);
        branches.sort();
        branches.dedup();
        let start = view.work.start.as_ref().filter(|_| view.id.number > 1);
        let earlier = view.work.applied.iter().chain(start).collect();
        Ok(Self { project, base, branches, earlier })
    }

    /// Whether all that leads up to the commit `tip` has landed.
    pub(crate) fn have_commit(&self, tip: &CommitId) -> Result<bool> {
        let project = self.project;
        for branch in [&self.base.commit].into_iter().chain(&self.branches) {
            if project.is_ancestor(tip, branch)? {
                return Ok(true);
            }
        }
        let work = project.tree_of(tip)?;
        let from = project.tree_of(&self.fork(tip, "HEAD")?)?;
        // Commits that add up to nothing cannot be recognised by their effect.
        if from != work && self.checkout_has(&from, &work)? {
            return Ok(true);
        }
        for branch in &self.branches {
            if self.has_had(branch, &self.fork(tip, branch.as_str())?, &work)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the uncommitted change from `from` to `work` has landed.
    pub(crate) fn have_change(&self, from: &TreeId, work: &TreeId) -> Result<bool> {
        for branch in &self.branches {
            if self.has(&self.project.tree_of(branch)?, from, work)? {
                return Ok(true);
            }
        }
        self.checkout_has(from, work)
    }

    /// For the work at `tip`, which was applied: the files in which the checkout has gone back to
    /// how they were without it. Those that were changed further are not among them.
    pub(crate) fn reverted(&self, tip: &CommitId) -> Result<Vec<FsPath>> {
        let (project, mut checkout) = (self.project, Checkout::new(self.project));
        let (from, work) = (project.tree_of(&self.fork(tip, "HEAD")?)?, project.tree_of(tip)?);
        let before = || [&from].into_iter().chain(self.earlier.iter().copied());
        for from in before() {
            checkout.watch(&differences(project, from, &work)?);
        }
        let (content, mut files) = (checkout.content()?, BTreeSet::new());
        for from in before() {
            files.extend(taken_back(project, &content, from, &work)?);
        }
        Ok(files.into_iter().collect())
    }

    /// Where `tip` leaves `other`. That is later than the base once either has been merged into the
    /// other, or the run's branch has been rebased.
    fn fork(&self, tip: &CommitId, other: &str) -> Result<CommitId> {
        let Some(other) = self.project.commit(other)? else { return Ok(self.base.commit.clone()) };
        match self.project.call("merge-base").args([tip.as_str(), other.as_str()]).find()? {
            Some(fork) if self.project.is_ancestor(&self.base.commit, &fork)? => Ok(fork),
            _ => Ok(self.base.commit.clone()),
        }
    }

    fn has(&self, target: &TreeId, from: &TreeId, work: &TreeId) -> Result<bool> {
        for from in [from].into_iter().chain(self.earlier.iter().copied()) {
            if !holds(self.project, target, from, work)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn checkout_has(&self, from: &TreeId, work: &TreeId) -> Result<bool> {
        let mut checkout = Checkout::new(self.project);
        for from in [from].into_iter().chain(self.earlier.iter().copied()) {
            checkout.watch(&differences(self.project, from, work)?);
        }
        self.has(&checkout.content()?, from, work)
    }

    /// Whether `branch` has the change from `fork` to `work`, or had it before the same lines were
    /// changed again.
    fn has_had(&self, branch: &CommitId, fork: &CommitId, work: &TreeId) -> Result<bool> {
        let project = self.project;
        let from = project.tree_of(fork)?;
        let changed = differences(project, &from, work)?;
        let Some(sample) = changed.first() else { return Ok(false) };
        let call =
            project.call("rev-list").args(["--reverse", "--no-commit-header", "--format=%T"]);
        let call = call.args([&format!("{fork}..{branch}"), "--"]).arg(&*sample.path);
        let past = call.env("GIT_LITERAL_PATHSPECS", "1").run()?;
        let past = past.lines().take(CANDIDATES).map(|line| git::parse("rev-list", line));
        for tree in [project.tree_of(branch)].into_iter().chain(past) {
            if self.has(&tree?, &from, work)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
