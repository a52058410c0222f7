//! Taking copied files out of the commits that a worker has put them in.
//!
//! They cannot be kept out to begin with: git has no ignore rules for one worktree alone, unless
//! the settings of the whole repository are changed.

use std::collections::BTreeMap;

use gix::bstr::ByteSlice;
use orrerix_engine::{Base, ChangeKind, CommitId, TreeId};

use crate::compare::differences;
use crate::error::Result;
use crate::files::list_of;
use crate::git;
use crate::landed::mainlines;
use crate::repo::{Repo, SpareIndex};
use crate::site::Site;

/// Gives each of `tips` as it would be had no copy ever been committed, and keeps the originals.
/// Commits before the first with a copy stay as they are, and so do those of the base and the
/// default branch. The same tips always give the same result.
pub(crate) fn scrub(
    site: &Site<'_>,
    base: &Base,
    tips: [Option<CommitId>; 2],
) -> Result<[Option<CommitId>; 2]> {
    if site.scope.copies.is_empty() {
        return Ok(tips);
    }
    let repo = &site.repo;
    let base_tree = repo.tree_of(&base.commit)?;
    let call = repo.call("rev-list").args(["--reverse", "--topo-order", "--parents"]);
    let call = call.args(tips.iter().flatten().map(CommitId::as_str)).arg("--not");
    let call = call.arg(base.commit.as_str());
    let list = call.args(mainlines(repo, base)?.iter().map(CommitId::as_str)).run()?;

    let mut rewritten = BTreeMap::<CommitId, CommitId>::new();
    for line in list.lines() {
        let ids = line.fields().map(|id| git::parse("rev-list", id));
        let ids = ids.collect::<Result<Vec<CommitId>>>()?;
        let Some((commit, parents)) = ids.split_first() else { continue };
        let tree = repo.tree_of(commit)?;
        let clean = without_copies(site, &base_tree, &tree)?;
        if clean != tree || parents.iter().any(|it| rewritten.contains_key(it)) {
            let parents = parents.iter().map(|it| rewritten.get(it).unwrap_or(it));
            let new = rewrite(repo, commit, &clean, parents)?;
            rewritten.insert(commit.clone(), new);
        }
    }
    for tip in tips.iter().flatten().filter(|tip| rewritten.contains_key(tip)) {
        site.keep_original(tip)?;
    }
    Ok(tips.map(|tip| tip.map(|tip| rewritten.get(&tip).cloned().unwrap_or(tip))))
}

fn without_copies(site: &Site<'_>, base: &TreeId, tree: &TreeId) -> Result<TreeId> {
    let mut copies = differences(&site.repo, base, tree)?;
    copies.retain(|it| it.kind == ChangeKind::Added && site.scope.copies.contains(&*it.path));
    if copies.is_empty() {
        return Ok(tree.clone());
    }
    let index = SpareIndex::empty(&site.repo)?;
    index.call("read-tree").args(["--no-sparse-checkout", tree.as_str()]).run()?;
    let call = index.call("update-index").args(["--force-remove", "-z", "--stdin"]);
    call.input(list_of(copies.iter().map(|it| &*it.path))).run()?;
    // A partial clone need not fetch its files for this.
    index.call("write-tree").arg("--missing-ok").parse()
}

/// A commit with the people, dates and message of `commit`. A signature would no longer be valid.
fn rewrite<'a>(
    repo: &Repo<'_>,
    commit: &CommitId,
    tree: &TreeId,
    parents: impl Iterator<Item = &'a CommitId>,
) -> Result<CommitId> {
    let old = repo.call("cat-file").args(["commit", commit.as_str()]).run()?;
    let (headers, message) = old.split_once_str("\n\n").unwrap_or((&old, b""));
    let mut new = format!("tree {tree}\n").into_bytes();
    new.extend(parents.flat_map(|parent| format!("parent {parent}\n").into_bytes()));
    for line in headers.lines() {
        if ["author ", "committer ", "encoding "].iter().any(|it| line.starts_with_str(it)) {
            new.extend([line, b"\n"].concat());
        }
    }
    new.extend([b"\n", message].concat());
    repo.call("hash-object").args(["-w", "-t", "commit", "--stdin"]).input(new).parse()
}
