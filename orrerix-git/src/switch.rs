//! Changing the files of a folder from one tree to another: all of them, or none.
//!
//! The new files are first written to a folder of their own, where a failing filter or a full disk
//! harms nothing. Then each is renamed into place, and the renames are undone if one fails.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use orrerix_engine::{ChangeKind, FsPath, TreeId};

use crate::compare::Difference;
use crate::error::{About, Error, Paths, Result};
use crate::files::{blocker, is_blob, list_of, look, make_parent, parents};
use crate::repo::{Repo, SpareIndex};

/// How the name of that folder starts. It is inside the checkout, so that renames work.
pub(crate) const STAGING: &str = ".orrerix-staging-";

/// Carries out `differences`, which lead from the files as they are to the tree `to`. Anything on
/// disk that they do not account for is left alone, and so are nested repositories.
pub(crate) fn switch(repo: &Repo<'_>, differences: &[Difference], to: &TreeId) -> Result<()> {
    let top = &repo.at.dir;
    let old = differences.iter().filter(|it| it.kind != ChangeKind::Added && !it.was_link);
    let old: BTreeSet<&Path> = old.map(|it| &*it.path).filter(|path| is_blob(top, path)).collect();
    let new = differences.iter().filter(|it| it.kind != ChangeKind::Deleted && !it.is_link);
    let new: BTreeSet<&Path> = new.map(|it| &*it.path).collect();
    let obstacles: BTreeSet<_> = new.iter().filter_map(|it| obstacle(top, it, &old)).collect();
    if !obstacles.is_empty() {
        return Err(Error::InTheWay(Paths(obstacles.into_iter().collect())));
    }

    if !old.is_empty() || !new.is_empty() {
        let staging = tempfile::TempDir::with_prefix_in(STAGING, top).about("write in", top)?;
        stage(repo, &new, to, &staging.path().join("new"))?;
        // Otherwise a power cut could leave empty files in the place of the old ones.
        repo.sync()?;
        let mut moves = Moves::default();
        if let Err(error) = moves.swap(top, staging.path(), &old, &new) {
            if !moves.undo() {
                // It holds the only copy on disk of some of the old files.
                let _ = staging.keep();
            }
            return Err(error);
        }
    }
    // Git shows a submodule without its folder as deleted.
    let links = differences.iter().filter(|it| it.is_link && blocker(top, &it.path).is_none());
    links.for_each(|link| _ = fs::create_dir_all(top.join(&link.path)));
    Ok(())
}

/// What would still be in the way of a file at `path` once the `old` files are gone.
fn obstacle(top: &Path, path: &Path, old: &BTreeSet<&Path>) -> Option<FsPath> {
    if let Some(parent) = blocker(top, path) {
        return (!old.contains(parent)).then(|| parent.into());
    }
    look(top, path)?;
    let inside = walkdir::WalkDir::new(top.join(path)).follow_root_links(false);
    let mut files =
        inside.into_iter().filter(|it| !it.as_ref().is_ok_and(|it| it.file_type().is_dir()));
    let leaves = |file: &Path| file.strip_prefix(top).is_ok_and(|file| old.contains(file));
    // Where case is ignored, a file that is renamed by case alone stands in its own way.
    let recased = || old.iter().any(|it| it.as_os_str().eq_ignore_ascii_case(path));
    (!files.all(|file| file.is_ok_and(|it| leaves(it.path()))) && !recased()).then(|| path.into())
}

/// Writes `paths` of `tree` under `folder`, converted as a checkout would convert them.
fn stage(repo: &Repo<'_>, paths: &BTreeSet<&Path>, tree: &TreeId, folder: &Path) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    let index = SpareIndex::empty(repo)?;
    index.call("read-tree").args(["--no-sparse-checkout", tree.as_str()]).run()?;
    fs::create_dir(folder).about("create", folder)?;
    let call = index.call("checkout-index").args(["-z", "--stdin"]).input(list_of(paths));
    // Git prefers the attributes on disk to those of the tree, so new ones need an empty folder.
    let call = if paths.iter().any(|path| path.ends_with(".gitattributes")) {
        call.env("GIT_WORK_TREE", folder)
    } else {
        call.arg("--prefix").arg(folder.join(""))
    };
    call.run().map(drop)
}

/// The renames so far, each from where to where.
#[derive(Default)]
struct Moves(Vec<(PathBuf, PathBuf)>);

impl Moves {
    fn swap(
        &mut self,
        top: &Path,
        staging: &Path,
        old: &BTreeSet<&Path>,
        new: &BTreeSet<&Path>,
    ) -> Result<()> {
        let (before, after) = (staging.join("old"), staging.join("new"));
        for path in old {
            keep_permissions(top, &after, path)?;
            self.rename(top.join(path), before.join(path))?;
        }
        for path in new {
            // Only empty folders can be here.
            if look(top, path).is_some_and(|it| it.is_dir()) {
                self.rename(top.join(path), staging.join("empty").join(path))?;
            }
            self.rename(after.join(path), top.join(path))?;
        }
        for path in old.difference(new) {
            parents(path).find(|parent| fs::remove_dir(top.join(parent)).is_err());
        }
        Ok(())
    }

    fn rename(&mut self, from: PathBuf, to: PathBuf) -> Result<()> {
        make_parent(&to)?;
        fs::rename(&from, &to).about("move", &from)?;
        self.0.push((from, to));
        Ok(())
    }

    /// Says whether everything is back.
    fn undo(self) -> bool {
        let mut all_back = true;
        for (from, to) in self.0.into_iter().rev() {
            // A folder may have been made where a file was.
            let folders = walkdir::WalkDir::new(&from).contents_first(true).into_iter().flatten();
            folders.for_each(|folder| _ = fs::remove_dir(folder.path()));
            all_back &= fs::rename(to, from).is_ok();
        }
        all_back
    }
}

/// A tree knows only whether a file is executable. A private file stays private when replaced.
fn keep_permissions(top: &Path, staged: &Path, path: &Path) -> Result<()> {
    let mode =
        |top| look(top, path).filter(fs::Metadata::is_file).map(|it| it.permissions().mode());
    let (Some(old), Some(new)) = (mode(top), mode(staged)) else { return Ok(()) };
    let mode = match (old & 0o100 != 0, new & 0o100 != 0) {
        (false, true) => old | (old & 0o444) >> 2,
        (true, false) => old & !0o111,
        _ => old,
    };
    let file = staged.join(path);
    fs::set_permissions(&file, fs::Permissions::from_mode(mode & 0o777)).about("write", &file)
}
