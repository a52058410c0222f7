//! Giving a new worktree the submodules that the person's checkout has.

use std::fs;
use std::path::PathBuf;

use gix::bstr::ByteSlice;
use orrerix_engine::{CommitId, FsPath};

use super::checkout::PATIENCE;
use crate::compare::LINK_MODE;
use crate::discover::Layout;
use crate::error::{About, Paths, Result};
use crate::files::{children, fields, path_of};
use crate::git::{self, Call};
use crate::repo::Repo;

/// The submodules and nested repositories that a tree names, each with its commit.
pub(crate) fn links(repo: &Repo<'_>, tree: &str) -> Result<Vec<(PathBuf, CommitId)>> {
    let list = repo.call("ls-tree").args(["-r", "-d", "-z", tree]).run()?;
    let prefix = format!("{LINK_MODE} commit ");
    let links =
        fields(&list).filter_map(|it| it.strip_prefix(prefix.as_bytes())?.split_once_str("\t"));
    links.map(|(id, path)| Ok((path_of(path).to_owned(), git::parse("ls-tree", id)?))).collect()
}

/// Clones each from the person's own copy, which needs no network or password and changes none of
/// their settings. Only a commit that their copy lacks is fetched.
pub(super) fn fill(
    project: &Repo<'_>,
    worktree: &Repo<'_>,
    remarks: &mut Vec<String>,
) -> Result<()> {
    if !worktree.at.dir.join(".gitmodules").is_file() {
        return Ok(());
    }
    let mut absent = Vec::new();
    for (path, commit) in links(worktree, "HEAD")? {
        let dir = worktree.at.dir.join(&path);
        // Outside a sparse checkout there is no folder for it.
        if !dir.is_dir() {
            continue;
        }
        let Some(theirs) = Layout::of(&project.at.dir.join(&path)) else {
            absent.push(FsPath::from(path));
            continue;
        };
        let theirs = Repo::new(project.git.clone(), theirs);
        if children(&dir).next().is_none() {
            clone(&theirs, worktree, &dir, &commit)?;
        }
        if let Some(ours) = Layout::of(&dir) {
            fill(&theirs, &Repo::new(project.git.clone(), ours), remarks)?;
        }
    }
    if !absent.is_empty() {
        let absent = Paths(absent);
        remarks.push(format!("these submodules are left empty, as in your checkout: {absent}"));
    }
    Ok(())
}

/// The clone is renamed into place once it is whole, so a retry finds all of it or none.
fn clone(
    theirs: &Repo<'_>,
    worktree: &Repo<'_>,
    dir: &std::path::Path,
    commit: &CommitId,
) -> Result<()> {
    let top = &worktree.at.dir;
    let staging = tempfile::TempDir::with_prefix_in(crate::switch::STAGING, top);
    let staging = staging.about("write in", top)?;
    let new = staging.path().join("clone");
    let wait = |call: Call| call.run_within(PATIENCE, &worktree.at.git_dir);
    let call = theirs.git.call(top, &["protocol.file.allow=always"], "clone");
    let call = call.args(["--quiet", "--no-checkout", "--origin=origin", "--"]);
    wait(call.arg(&theirs.at.dir).arg(&new))?;
    let ours = Repo::open(&new, theirs.git.env)?;
    let checkout = || ours.call("checkout").args(["--quiet", "--detach", commit.as_str()]);
    // While the person's copy is the origin, large files come from there too.
    let done = wait(checkout());
    if let Some(url) = theirs.settings()?.get("remote.origin.url") {
        ours.call("config").args(["--", "remote.origin.url"]).arg(path_of(url)).run()?;
    }
    if done.is_err() {
        wait(ours.call("fetch").args(["--quiet", "origin", commit.as_str()]))?;
        wait(checkout().arg("--force"))?;
    }
    fs::rename(&new, dir).about("create", dir)
}
