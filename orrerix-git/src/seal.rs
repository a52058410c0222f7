//! Committing finished work to the run's branch.

use orrerix_engine::{Base, CommitId, JobOutput, TreeId};

use crate::error::{Error, Result};
use crate::repo::Repo;
use crate::scrub::scrub;
use crate::site::Site;

/// Makes `branch` hold `tree`, and leaves the worktree on it with its files as they are. No commit
/// of the branch then holds a copied file.
pub(crate) fn seal(
    site: &Site<'_>,
    branch: &str,
    base: &Base,
    tree: &TreeId,
    message: &str,
) -> Result<JobOutput> {
    let (repo, mut remarks) = (&site.repo, Vec::new());
    let name = format!("refs/heads/{branch}");
    let tip = repo.commit(&name)?;
    let [on_branch, head] = scrub(site, base, [tip.clone(), repo.commit("HEAD")?])?;
    let mut commit_on = |parents| repo.personal_commit(tree, parents, message, &mut remarks);
    let tips = tips(repo, on_branch, head)?;
    let commit = match &tips[..] {
        [only] if repo.tree_of(only)? == *tree => only.clone(),
        [] => commit_on(std::slice::from_ref(&base.commit))?,
        parents => commit_on(parents)?,
    };
    if tip.as_ref() != Some(&commit) {
        if let Some(dir) = repo.user_of(branch, &repo.at.dir)? {
            return Err(Error::BranchInUse { branch: branch.to_owned(), dir: dir.into() });
        }
        // A branch on a commit that a power cut has emptied could not be sealed again.
        repo.sync()?;
        let expected = tip.as_ref().map_or("", CommitId::as_str);
        let call = repo.call("update-ref").args(["-m", "orrerix: finished work"]);
        call.args([&name, commit.as_str(), expected]).run()?;
    }
    // A rebase that the worker left half done would move the branch again if it were aborted.
    for (state, command) in
        [("rebase-merge", "rebase"), ("rebase-apply/rebasing", "rebase"), ("rebase-apply", "am")]
    {
        if repo.at.git_dir.join(state).exists() {
            repo.call(command).arg("--quit").run()?;
        }
    }
    repo.call("symbolic-ref").args(["HEAD", &name]).run()?;
    repo.call("reset").args(["--quiet", "--mixed", "--no-recurse-submodules"]).run()?;
    Ok(JobOutput::Sealed { commit, remarks })
}

/// The fewest commits from which all of the worker's can be reached, whether it made them on the
/// run's branch, on another one or on none.
pub(crate) fn tips(
    repo: &Repo<'_>,
    branch: Option<CommitId>,
    head: Option<CommitId>,
) -> Result<Vec<CommitId>> {
    Ok(match (branch, head) {
        (Some(branch), Some(head)) if repo.is_ancestor(&head, &branch)? => vec![branch],
        (Some(branch), Some(head)) if repo.is_ancestor(&branch, &head)? => vec![head],
        (branch, head) => branch.into_iter().chain(head).collect(),
    })
}
