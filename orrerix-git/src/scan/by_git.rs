//! The scan that works in every repository: git's own commands, on a spare index.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;

use super::{Reach, Scanned, Scope};
use crate::compare::LINK_MODE;
use crate::discover::Layout;
use crate::error::{About, Result};
use crate::files::{bytes_of, fields, is_blob, list_of, path_of};
use crate::repo::{Repo, SpareIndex};

pub(super) fn scan(repo: &Repo<'_>, scope: &Scope, keep_index: bool) -> Result<Scanned> {
    let index = SpareIndex::copied(repo)?;
    let top = &repo.at.dir;
    let pinned: BTreeSet<_> =
        scope.pinned.iter().filter(|path| is_blob(top, path)).cloned().collect();

    let list = index.call("ls-files").args(["-z", "-v", "--stage"]).run()?;
    let entries: Vec<_> = fields(&list).filter_map(Entry::parse).collect();
    // Git gives up over a link that was only announced, by `add -N`, once its repository is gone.
    let opened = |it: &Entry<'_>| {
        it.is_link
            && (it.is_empty
                || scope.reach == Reach::Nested && Layout::of(&top.join(it.path)).is_some())
    };
    let unwanted = entries.iter().filter(|it| scope.omits_tracked(it.path) || opened(it));
    let unwatched = entries.iter().filter(|it| it.unwatched && pinned.contains(it.path));
    update(&index, &["--no-assume-unchanged"], unwatched.clone().map(|it| it.path))?;
    update(&index, &["--no-skip-worktree"], unwatched.map(|it| it.path))?;
    update(&index, &["--force-remove"], unwanted.map(|it| it.path))?;

    let mut added = if scope.reach == Reach::Tracked {
        BTreeSet::new()
    } else {
        untracked(repo, &index, scope)?
    };
    let may_have_links = scope.reach != Reach::Nested
        && (entries.iter().any(|it| it.is_link) || added.iter().any(|it| !is_blob(top, it)));
    added.extend(pinned);
    // Only now, as in `git add -A`: a folder with tracked files is never taken for a repository.
    index.call("add").args(["--update", "--sparse"]).run()?;
    // A file may vanish meanwhile, as a build's temporary files do.
    update(&index, &["--add", "--remove", "--replace"], &added)?;
    let tree = index.call("write-tree").parse()?;
    if keep_index && index.path.exists() {
        let kept = repo.at.git_dir.join("index");
        fs::rename(&index.path, &kept).about("write", &kept)?;
    }
    Ok(Scanned { tree, may_have_links })
}

/// A line of `git ls-files -v --stage`.
struct Entry<'a> {
    path: &'a Path,
    is_link: bool,
    is_empty: bool,
    /// Whether git has been told not to look at its file.
    unwatched: bool,
}

impl<'a> Entry<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let (about, path) = line.split_once_str("\t")?;
        let mut words = about.split_str(" ");
        let (tag, mode, id) = (words.next()?, words.next()?, words.next()?);
        Some(Self {
            path: path_of(path),
            is_link: mode == LINK_MODE.as_bytes(),
            is_empty: gix::ObjectId::from_hex(id).ok()?.is_empty_blob(),
            unwatched: matches!(tag, b"h" | b"s" | b"S"),
        })
    }
}

fn update(
    index: &SpareIndex<'_>,
    options: &[&str],
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let list = list_of(paths);
    if !list.is_empty() {
        index.call("update-index").args(options).args(["-z", "--stdin"]).input(list).run()?;
    }
    Ok(())
}

/// The untracked paths to add. Git looks inside a nested repository only if the index has an entry
/// there, so each one whose files are wanted gets a stand-in for as long as the search lasts.
fn untracked(repo: &Repo<'_>, index: &SpareIndex<'_>, scope: &Scope) -> Result<BTreeSet<PathBuf>> {
    let mut stand_ins = BTreeSet::new();
    loop {
        // A repository that stands in the place of a tracked file is listed only as killed.
        let options = ["-z", "--others", "--killed", "--exclude-standard"];
        let list = index.call("ls-files").args(options).run()?;
        let (mut found, mut to_open) = (BTreeSet::new(), Vec::new());
        for entry in fields(&list).filter(|entry| !scope.omits_untracked(path_of(entry))) {
            let nested = entry.strip_suffix(b"/").map(path_of);
            match nested {
                Some(dir) if scope.reach == Reach::Nested || !has_commit(repo, dir)? => {
                    let stand_in = dir.join(".orrerix-stand-in");
                    to_open.extend(stand_ins.insert(stand_in.clone()).then_some(stand_in));
                }
                _ => _ = found.insert(nested.unwrap_or(path_of(entry)).to_owned()),
            }
        }
        if to_open.is_empty() {
            update(index, &["--force-remove"], stand_ins)?;
            return Ok(found);
        }
        let blob = repo.call("hash-object").arg("--stdin").text()?;
        let line =
            |path: &PathBuf| [b"100644 ", blob.as_bytes(), b"\t", bytes_of(path), b"\0"].concat();
        let lines: Vec<u8> = to_open.iter().flat_map(line).collect();
        index.call("update-index").args(["-z", "--index-info"]).input(lines).run()?;
    }
}

/// Whether the repository nested at `dir` is on a commit that a tree of `outer` could name.
fn has_commit(outer: &Repo<'_>, dir: &Path) -> Result<bool> {
    let Some(at) = Layout::of(&outer.at.dir.join(dir)) else { return Ok(false) };
    let nested = Repo::new(outer.git.clone(), at);
    let Ok(Some(_)) = nested.commit("HEAD") else { return Ok(false) };
    let format = |repo: &Repo<'_>| repo.call("rev-parse").arg("--show-object-format").run();
    Ok(format(&nested)? == format(outer)?)
}
