//! How two trees differ. Git's plumbing does this, since it heeds few of a person's settings and
//! its line counts and patches are the ones that they would get themselves.

use std::io::Write;

use gix::bstr::ByteSlice;
use orrerix_engine::{ChangeKind, DiffStat, FileChange, FsPath, TreeId};

use crate::error::Result;
use crate::files::{fields, path_of};
use crate::git::Call;
use crate::repo::Repo;

/// The mode of a submodule or a nested repository, for which a tree holds only a commit's id.
pub(crate) const LINK_MODE: &str = "160000";

/// The settings that even the plumbing heeds. All but the first are git's defaults.
const DEFAULTS: [&str; 5] = [
    // A larger file counts as binary. Comparing short lines takes twenty times their size.
    "core.bigFileThreshold=16m",
    "core.quotePath=true",
    "diff.indentHeuristic=true",
    "diff.renameLimit=1000",
    "diff.suppressBlankEmpty=false",
];

/// One path that differs.
#[derive(Debug, Clone)]
pub(crate) struct Difference {
    pub(crate) path: FsPath,
    pub(crate) kind: ChangeKind,
    /// Whether it is a submodule or a nested repository in the first tree.
    pub(crate) was_link: bool,
    /// Whether it is one in the second.
    pub(crate) is_link: bool,
}

impl From<Difference> for FileChange {
    fn from(Difference { path, kind, .. }: Difference) -> Self {
        Self { path, kind }
    }
}

fn diff_tree(repo: &Repo<'_>, options: &[&str], from: &TreeId, to: &TreeId) -> Call {
    let call = repo.call_with(&DEFAULTS, "diff-tree").args(["-r", "--ignore-submodules=none"]);
    // Without an index to load git starts sooner. It reads attributes from the files instead.
    let call = call.env("GIT_INDEX_FILE", repo.at.git_dir.join("orrerix-no-index"));
    call.args(options).args([from.as_str(), to.as_str(), "--"])
}

fn read(
    repo: &Repo<'_>,
    options: &[&str],
    from: &TreeId,
    to: &TreeId,
) -> Result<(Vec<Difference>, DiffStat)> {
    let (mut differences, mut stat) = (Vec::new(), DiffStat::default());
    if from == to {
        return Ok((differences, stat));
    }
    let list = diff_tree(repo, options, from, to).run()?;
    let mut list = fields(&list);
    while let Some(field) = list.next() {
        if let Some(raw) = field.strip_prefix(b":") {
            let mut modes = raw.fields().map(|mode| mode == LINK_MODE.as_bytes());
            let kind = match raw.last() {
                Some(b'A') => ChangeKind::Added,
                Some(b'D') => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            let (was_link, is_link) = (modes.next() == Some(true), modes.next() == Some(true));
            let path = path_of(list.next().unwrap_or_default()).into();
            differences.push(Difference { path, kind, was_link, is_link });
        } else {
            // A binary file has dashes for its counts.
            let mut counts =
                field.split_str("\t").map(|it| it.to_str().ok()?.parse::<usize>().ok());
            stat.insertions += counts.next().flatten().unwrap_or(0);
            stat.deletions += counts.next().flatten().unwrap_or(0);
        }
    }
    stat.files = differences.len();
    Ok((differences, stat))
}

pub(crate) fn differences(repo: &Repo<'_>, from: &TreeId, to: &TreeId) -> Result<Vec<Difference>> {
    Ok(read(repo, &["-z", "--raw"], from, to)?.0)
}

/// The files that differ and by how much, with a rename as a deletion and an addition.
pub(crate) fn measure(
    repo: &Repo<'_>,
    from: &TreeId,
    to: &TreeId,
) -> Result<(Vec<FileChange>, DiffStat)> {
    let (differences, stat) = read(repo, &["-z", "--raw", "--numstat"], from, to)?;
    Ok((differences.into_iter().map(Into::into).collect(), stat))
}

/// Writes a patch that `git apply` takes.
pub(crate) fn patch(
    repo: &Repo<'_>,
    from: &TreeId,
    to: &TreeId,
    out: &mut dyn Write,
) -> Result<()> {
    diff_tree(repo, &["--patch", "--binary", "--find-renames"], from, to).stream(out)
}
