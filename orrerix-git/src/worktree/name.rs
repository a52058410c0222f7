//! Choosing a branch and a folder that nobody has.

use std::path::{Path, PathBuf};

use crate::claim::{Claim, Stage};
use crate::error::{About, Result};
use crate::repo::Repo;

/// The first of `name`, `name-2`, `name-3` and so on that is free as both. The caller holds the
/// repository's lock.
pub(super) fn choose(project: &Repo<'_>, name: &str) -> Result<Claim> {
    let place = project.at.worktrees();
    std::fs::create_dir_all(&place).about("create", &place)?;
    let place = place.canonicalize().about("open", &place)?;

    let call = project.call("for-each-ref").arg("--format=%(refname)");
    // Some file systems would take two branches that differ only in case for one.
    let refs = call.args(["refs/heads", "refs/remotes"]).text()?.to_lowercase();
    // A remote's branch counts too, since the run's could not be pushed over it.
    let taken = refs.lines().filter_map(|name| {
        let remote = || Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1);
        name.strip_prefix("refs/heads/").or_else(remote)
    });
    let taken: Vec<_> = taken.filter(|branch| branch.starts_with("orrerix")).collect();
    let prefix = if taken.contains(&"orrerix") { "orrerix-" } else { "orrerix/" };
    let claims: Vec<_> = Claim::all(&project.at.common).collect();

    let mut number = 1;
    loop {
        let name = if number == 1 { name.to_owned() } else { format!("{name}-{number}") };
        let (dir, branch) = (place.join(&name), format!("{prefix}{name}"));
        if !taken.iter().any(|other| Path::new(other).starts_with(&branch))
            && !claims.iter().any(|other| other.branch == branch || *other.dir == *dir)
            && dir.symlink_metadata().is_err()
            && project.at.registration(&dir).is_none()
        {
            let project = project.at.dir.clone().into();
            return Ok(Claim { project, dir: dir.into(), branch, stage: Stage::Named });
        }
        number += 1;
    }
}

/// A free name beside `dir` for files that are in a worktree's way.
pub(super) fn aside(dir: &Path) -> PathBuf {
    let mut names = (1_u32..).map(|number| dir.with_added_extension(format!("found-{number}")));
    names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}
