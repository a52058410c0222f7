//! Finding a project and its git directories by looking at files alone.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gix::discover::path::{from_gitdir_file, from_plain_file};
use orrerix_engine::FsPath;
use orrerix_engine::driver::Environment;

use crate::claim::Claim;
use crate::error::{About, Error, Result};
use crate::files::children;

/// The canonical root of the project that `dir` is in: the top of its checkout, or `dir` itself if
/// it is in none. A run's worktree belongs to that run's project. Starts no process.
pub fn root(dir: &Path, env: &Environment) -> Result<FsPath> {
    let dir = match dir.canonicalize() {
        Ok(found) if found.is_dir() => found,
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Err(error).about("open", dir);
        }
        _ => return Err(Error::NoFolder(dir.into())),
    };
    let Some(top) = top(&dir, env) else { return Ok(dir.into()) };
    let linked = Layout::of(top).filter(|layout| layout.git_dir != layout.common);
    let claim = linked.and_then(|it| Claim::all(&it.common).find(|claim| *claim.dir == *top));
    Ok(claim.map_or_else(|| top.into(), |claim| claim.project))
}

/// The nearest checkout or bare repository at or above the canonical `dir`. Like git, it stops at
/// the caller's ceilings and at the edge of the file system.
pub(crate) fn top<'a>(dir: &'a Path, env: &Environment) -> Option<&'a Path> {
    let ceilings = env.get("GIT_CEILING_DIRECTORIES").into_iter().flat_map(std::env::split_paths);
    let ceilings: Vec<_> = ceilings.filter_map(|ceiling| ceiling.canonicalize().ok()).collect();
    let across = env.get("GIT_DISCOVERY_ACROSS_FILESYSTEM");
    let across = across.and_then(|value| gix::config::Boolean::try_from(value.to_owned()).ok());
    let device = |dir: &Path| dir.metadata().map(|it| it.dev()).ok();
    let within = |above: &&Path| {
        *above == dir
            || ceilings.iter().all(|ceiling| ceiling != above)
                && (across.is_some_and(|it| it.0) || device(above) == device(dir))
    };
    dir.ancestors().take_while(within).find(|dir| {
        let link = dir.join(".git");
        let bare = || !dir.ends_with(".git") && is_git_dir(dir) && dir.join("objects").is_dir();
        link.is_file() || is_git_dir(&link) || bare()
    })
}

pub(crate) fn is_git_dir(dir: &Path) -> bool {
    dir.join("HEAD").is_file() && (dir.join("refs").is_dir() || dir.join("commondir").is_file())
}

/// The folders of one checkout.
#[derive(Debug, Clone)]
pub(crate) struct Layout {
    /// Where its files are.
    pub(crate) dir: PathBuf,
    /// Where its index and HEAD are.
    pub(crate) git_dir: PathBuf,
    /// Where the objects and branches are that it shares with other checkouts.
    pub(crate) common: PathBuf,
}

impl Layout {
    /// Of the checkout whose top is `dir`, if it is one.
    pub(crate) fn of(dir: &Path) -> Option<Self> {
        let link = dir.join(".git");
        let git_dir = if link.is_file() { from_gitdir_file(&link).ok()? } else { link };
        let git_dir = git_dir.canonicalize().ok().filter(|git_dir| is_git_dir(git_dir))?;
        let common = match from_plain_file(&git_dir.join("commondir")) {
            Some(common) => git_dir.join(common.ok()?).canonicalize().ok()?,
            None => git_dir.clone(),
        };
        Some(Self { dir: dir.to_owned(), git_dir, common })
    }

    /// Of the linked worktree of this repository at `dir`, if one stands there.
    pub(crate) fn linked(&self, dir: &Path) -> Option<Self> {
        Self::of(dir).filter(|it| it.common == self.common && it.git_dir != it.common)
    }

    /// The git directory of the worktree that is registered at `dir`, even if its files are gone.
    pub(crate) fn registration(&self, dir: &Path) -> Option<PathBuf> {
        children(&self.common.join("worktrees")).find(|git_dir| {
            let link = from_plain_file(&git_dir.join("gitdir")).and_then(|link| link.ok());
            let link = link.and_then(|link| gix::path::normalize(git_dir.join(link).into(), dir));
            link.is_some_and(|link| link == dir.join(".git"))
        })
    }

    /// Where the worktrees of runs go: beside this checkout.
    pub(crate) fn worktrees(&self) -> PathBuf {
        let mut place = self.dir.clone().into_os_string();
        place.push("-worktrees");
        place.into()
    }
}
