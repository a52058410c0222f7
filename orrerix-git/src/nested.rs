//! Submodules and nested repositories, of which a tree holds only a commit's id.

use std::path::Path;

use orrerix_engine::{CommitId, FsPath, TreeId};

use crate::discover::Layout;
use crate::error::Result;
use crate::files::children;
use crate::repo::Repo;
use crate::status;
use crate::worktree::links;

/// What counts as a nested repository's own work.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Work {
    Uncommitted,
    /// That, and commits that came neither from a remote nor with the commit that it was given.
    Unshared,
}

/// The repositories that `tree` names, and whose files differ from the commit that they are on.
/// So does one that git cannot read, for all that we know.
pub(crate) fn unsaved(repo: &Repo<'_>, tree: &TreeId) -> Result<Vec<FsPath>> {
    let paths = links(repo, tree.as_str())?.into_iter().map(|(path, _)| path);
    let differs = |path: &Path| has_work(repo, path, None, Work::Uncommitted).unwrap_or(true);
    Ok(paths.filter(|path| differs(path)).map(FsPath::from).collect())
}

/// The repositories that `tree` names, and that have changes or commits which are nowhere else.
pub(crate) fn unshared(repo: &Repo<'_>, base: &CommitId, tree: &TreeId) -> Result<Vec<FsPath>> {
    let original = links(repo, base.as_str())?;
    let mut found = Vec::new();
    for (path, _) in links(repo, tree.as_str())? {
        let given = original.iter().find(|(it, _)| *it == path).map(|(_, it)| it);
        found.extend(has_work(repo, &path, given, Work::Unshared)?.then(|| path.into()));
    }
    Ok(found)
}

/// Whether the repository at `path` in `outer`, or one inside it, has such work.
fn has_work(outer: &Repo<'_>, path: &Path, given: Option<&CommitId>, work: Work) -> Result<bool> {
    let dir = outer.at.dir.join(path);
    // Git does not see what is written into the folder of a submodule that was left empty.
    let Some(at) = Layout::of(&dir) else { return Ok(children(&dir).next().is_some()) };
    let repo = Repo::new(outer.git.clone(), at);
    if work == Work::Unshared && has_own_commits(&repo, given)?
        || !status::uncommitted(&repo)?.is_empty()
    {
        return Ok(true);
    }
    let Some(head) = repo.commit("HEAD")? else { return Ok(false) };
    for (path, given) in links(&repo, head.as_str())? {
        if has_work(&repo, &path, Some(&given), work)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_own_commits(repo: &Repo<'_>, given: Option<&CommitId>) -> Result<bool> {
    let call =
        repo.call("rev-list").args(["-1", "--ignore-missing", "--all", "--not", "--remotes"]);
    Ok(!call.arg("--tags").args(given.map(CommitId::as_str)).run()?.is_empty()
        || given.is_none() && repo.call("remote").run()?.is_empty())
}
