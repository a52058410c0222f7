//! Copying untracked files that a build needs, such as `.env`, into a new worktree.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::error::{About, Paths, Result};
use crate::files::{self, blocker, fields, if_present, list_of, look, path_of};
use crate::repo::Repo;
use crate::site::{COPIES, Site};

/// Copies what `patterns` name, which are written as in `.gitignore`. No file of the worktree is
/// replaced, and no symbolic link is followed on either side.
pub(super) fn copy(
    project: &Repo<'_>,
    site: &Site<'_>,
    patterns: &[String],
    notes: &Path,
    remarks: &mut Vec<String>,
) -> Result<()> {
    let (from, to) = (&project.at.dir, &site.repo.at.dir);
    if patterns.is_empty() {
        return Ok(());
    }
    let mut call = project.call("ls-files").args(["-z", "--others", "--ignored"]);
    for pattern in patterns {
        if Path::new(pattern).components().any(|part| part == Component::ParentDir) {
            remarks.push(format!("`{pattern}` is not copied, since it leads out of the project"));
        }
        let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
        call = call.arg(format!("--exclude={}", anchored.unwrap_or(pattern)));
    }
    let listed = call.run()?;
    // A nested repository is listed as one folder.
    let found = fields(&listed).flat_map(|path| {
        let walk = walkdir::WalkDir::new(from.join(path_of(path))).follow_root_links(false);
        walk.into_iter().filter_entry(|entry| entry.file_name() != ".git").flatten()
    });
    let found = found.filter(|it| it.file_type().is_file() || it.file_type().is_symlink());
    let wanted: Vec<PathBuf> = found
        .filter_map(|entry| entry.path().strip_prefix(from).ok().map(Path::to_owned))
        .filter(|path| blocker(to, path).is_none())
        .filter(|path| look(to, path).is_none() || site.scope.copies.contains(path))
        .collect();
    if wanted.is_empty() {
        return Ok(());
    }
    // Noted first, so that no snapshot can find a copy that it does not know of.
    let earlier = site.scope.copies.iter().filter(|path| look(to, path).is_some());
    files::replace(&notes.join(COPIES), &list_of(wanted.iter().chain(earlier)))?;
    wanted.iter().try_for_each(|path| copy_file(from, to, path))?;

    let untracked =
        site.repo.call("ls-files").args(["-z", "--others", "--exclude-standard"]).run()?;
    let untracked: HashSet<_> = fields(&untracked).map(path_of).collect();
    let exposed = wanted.iter().map(PathBuf::as_path).filter(|path| untracked.contains(path));
    let exposed = Paths(exposed.map(Into::into).collect());
    if !exposed.0.is_empty() {
        remarks.push(format!(
            "git does not ignore these copies, so an agent could commit and push them before the \
             run ends and they are taken out of its branch: {exposed}. Add them to .gitignore"
        ));
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path, path: &Path) -> Result<()> {
    let (source, copy) = (from.join(path), to.join(path));
    files::make_parent(&copy)?;
    if_present(fs::remove_file(&copy)).about("replace", &copy)?;
    let Ok(target) = source.read_link() else {
        return fs::copy(&source, &copy).map(drop).about("copy", &source);
    };
    // The worktree lies elsewhere, so a relative link that leaves the project would lead astray.
    let reached = gix::path::normalize(source.with_file_name(&target).into(), from);
    let target = reached.filter(|it| !it.starts_with(from)).map_or(target, Into::into);
    std::os::unix::fs::symlink(target, &copy).about("copy", &source)
}
