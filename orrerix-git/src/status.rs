//! The uncommitted changes in a person's checkout.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use orrerix_engine::{FsPath, Timestamp};

use crate::error::Result;
use crate::files::{fields, path_of};
use crate::pipes::PipeWatch;
use crate::repo::Repo;
use crate::scan::PLANS;

/// The files that are changed, staged or untracked, whatever the person has `git status` hide.
pub(crate) fn uncommitted(repo: &Repo<'_>) -> Result<Vec<PathBuf>> {
    let _pipes = PipeWatch::over(&repo.at.dir);
    let options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all"];
    let list = repo.call("status").args(options).run()?;
    let paths = fields(&list).filter_map(|entry| entry.get("XY ".len()..)).map(path_of);
    Ok(paths.filter(|path| !path.starts_with(PLANS)).map(PathBuf::from).collect())
}

/// Those of them that changed at or after `since`.
pub(crate) fn strays(repo: &Repo<'_>, since: Timestamp) -> Result<Vec<FsPath>> {
    let is_new = |path: &PathBuf| {
        // A deletion shows in the time of the nearest folder that is left.
        let nearest = repo.at.dir.join(path).ancestors().find_map(|it| it.symlink_metadata().ok());
        nearest.is_some_and(|it| {
            i128::from(it.ctime()) * 1000 + i128::from(it.ctime_nsec()) / 1_000_000
                >= i128::from(since.0)
        })
    };
    Ok(uncommitted(repo)?.into_iter().filter(is_new).map(FsPath::from).collect())
}
