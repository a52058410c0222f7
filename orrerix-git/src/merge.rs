//! Three-way merges of trees, which touch no file, index or ref.

use std::collections::HashSet;

use gix::bstr::ByteSlice;
use orrerix_engine::{CommitId, FsPath, TreeId};

use crate::compare::differences;
use crate::error::Result;
use crate::files::{fields, path_of};
use crate::git;
use crate::repo::Repo;

/// The merged tree, or the files that conflict.
pub(crate) type Merged = Result<TreeId, Vec<FsPath>>;

/// Brings the change from `base` to `theirs` into `ours`.
pub(crate) fn merge(
    repo: &Repo<'_>,
    base: &TreeId,
    ours: &TreeId,
    theirs: &TreeId,
) -> Result<Merged> {
    let (tree, conflicts) = attempt(repo, base, ours, theirs)?;
    Ok(conflicts.map_or(Ok(tree), Err))
}

/// Gives the tree as far as it could be merged, and the files that conflict unless it is whole.
fn attempt(
    repo: &Repo<'_>,
    base: &TreeId,
    ours: &TreeId,
    theirs: &TreeId,
) -> Result<(TreeId, Option<Vec<FsPath>>)> {
    if base == theirs || ours == theirs {
        return Ok((ours.clone(), None));
    }
    if base == ours {
        return Ok((theirs.clone(), None));
    }
    // Before 2.45, git merges only commits.
    let fork = [repo.own_commit(base, &[], "base")?];
    let sides = [repo.own_commit(ours, &fork, "ours")?, repo.own_commit(theirs, &fork, "theirs")?];
    let call = repo.call("merge-tree").args(["--write-tree", "--name-only", "--no-messages", "-z"]);
    let (clean, printed) = call.args(sides.iter().map(CommitId::as_str)).ask()?;
    let mut printed = fields(&printed);
    let tree = git::parse("merge-tree", printed.next().unwrap_or_default())?;
    // A file that clashes with a folder is listed with the name of its side added.
    let real_name = |name: &[u8]| match name.rsplit_once_str("~") {
        Some((name, side)) if sides.iter().any(|it| it.as_str().as_bytes() == side) => {
            FsPath::from(path_of(name))
        }
        _ => path_of(name).into(),
    };
    Ok((tree, (!clean).then(|| printed.map(real_name).collect())))
}

/// Whether `target` already has the whole change from `base` to `work`.
pub(crate) fn holds(
    repo: &Repo<'_>,
    target: &TreeId,
    base: &TreeId,
    work: &TreeId,
) -> Result<bool> {
    Ok(merge(repo, base, target, work)?.is_ok_and(|merged| merged == *target))
}

/// The files in which `target` has nothing of the change from `base` to `work`, and nothing in its
/// place: undoing that change would neither alter them nor conflict.
pub(crate) fn taken_back(
    repo: &Repo<'_>,
    target: &TreeId,
    base: &TreeId,
    work: &TreeId,
) -> Result<Vec<FsPath>> {
    let (undone, conflicts) = attempt(repo, work, target, base)?;
    let altered = differences(repo, target, &undone)?.into_iter().map(|it| it.path);
    let present: HashSet<_> = altered.chain(conflicts.into_iter().flatten()).collect();
    let changed = differences(repo, base, work)?.into_iter().map(|it| it.path);
    Ok(changed.filter(|path| !present.contains(path)).collect())
}
