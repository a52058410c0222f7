//! A folder that is no repository. Its snapshots go to a private one, and nothing is put in it.

use std::fs;
use std::path::Path;

use gix::index::entry::Mode;
use gix::worktree::stack::state::ignore::Source;
use orrerix_engine::{JobOutput, TreeId, Workspace, WorkspaceId};

use crate::discover::{Layout, is_git_dir};
use crate::error::{About, Error, Result};
use crate::files;
use crate::git::Git;
use crate::repo::Repo;
use crate::scan::{Reach, Scope, first_scan};
use crate::site::Site;

/// The most that a plain folder may hold, ignored files aside, and still get snapshots.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SizeLimit {
    /// How many files and folders.
    pub files: u64,
    /// How many bytes in all.
    pub bytes: u64,
}

/// 50,000 files and 1 GiB.
impl Default for SizeLimit {
    fn default() -> Self {
        Self { files: 50_000, bytes: 1 << 30 }
    }
}

/// A snapshot holds the very bytes of each file, whatever attributes the folder has.
const VERBATIM: &str =
    "* -text -filter -ident -working-tree-encoding -export-ignore -export-subst\n";

/// The note that names the first snapshot. The repository is whole once it is there.
const BASE: &str = "base-tree";

/// One group's view of a plain folder.
pub(crate) struct PlainFolder<'a> {
    pub(crate) git: Git<'a>,
    pub(crate) dir: &'a Path,
    pub(crate) data: &'a Path,
    pub(crate) id: WorkspaceId,
}

impl<'a> PlainFolder<'a> {
    pub(crate) fn git_dir(&self) -> std::path::PathBuf {
        self.data.join("snapshots").join(self.id.to_string())
    }

    /// The private repository. It can be read even if the folder is gone.
    pub(crate) fn repo(&self) -> Result<Repo<'a>> {
        let git_dir = self.git_dir();
        if !is_git_dir(&git_dir) {
            return Err(Error::NoFolder(git_dir.into()));
        }
        let dir = if self.dir.is_dir() { self.dir.to_owned() } else { git_dir.clone() };
        Ok(Repo::new(self.git.clone(), Layout { dir, common: git_dir.clone(), git_dir }))
    }

    pub(crate) fn site(&self) -> Result<Site<'a>> {
        if !self.dir.is_dir() {
            return Err(Error::NoFolder(self.dir.into()));
        }
        // A home folder holds the data folder, and with it the snapshots themselves.
        let data = self.data.canonicalize().about("open", self.data)?;
        let private = data.strip_prefix(self.dir).ok().map(Path::to_owned);
        let scope = Scope { reach: Reach::Nested, private, ..Scope::default() };
        Site::new(self.repo()?, self.id, self.git_dir(), scope)
    }

    pub(crate) fn prepare(&self, known: Option<Workspace>, limit: SizeLimit) -> Result<JobOutput> {
        if !self.dir.is_dir() {
            return Err(Error::NoFolder(self.dir.into()));
        }
        let mut remarks = Vec::new();
        let workspace = match known {
            Some(workspace) => workspace,
            None => {
                let base_tree = self.first_snapshot(limit)?.map_err(|why| {
                    remarks.push(format!(
                        "this folder gets no snapshots, so there is no diff and no restore: {why}"
                    ));
                    let _ = fs::remove_dir_all(self.git_dir());
                });
                let base_tree = base_tree.ok();
                Workspace { dir: self.dir.into(), branch: None, git_dirs: Vec::new(), base_tree }
            }
        };
        Ok(JobOutput::Prepared { workspace, rebuilt: false, remarks })
    }

    /// Gives the content before any work, or the reason why the run must go without.
    fn first_snapshot(&self, limit: SizeLimit) -> Result<Result<TreeId, String>> {
        let git_dir = self.git_dir();
        let note = git_dir.join(BASE);
        if let Some(tree) = fs::read_to_string(&note).ok().and_then(|tree| tree.parse().ok()) {
            return Ok(Ok(tree));
        }
        files::remove_all(&git_dir)?;
        let init = self.git.call(files::make_parent(&git_dir)?, &[], "init");
        init.args(["--quiet", "--bare", "--template="]).arg(&git_dir).run()?;
        files::replace(&git_dir.join("info/attributes"), VERBATIM.as_bytes())?;
        let site = self.site()?;
        if !fits(&site, limit)? {
            return Ok(Err(format!(
                "it holds more than {} files or {} MiB. List the bulk in a .gitignore to get them",
                limit.files,
                limit.bytes >> 20
            )));
        }
        let tree = match first_scan(&site.repo, &site.scope) {
            Ok(tree) => tree,
            Err(error) => return Ok(Err(error.to_string())),
        };
        site.keep(&tree)?;
        site.repo.sync()?;
        files::replace(&note, tree.as_str().as_bytes())?;
        Ok(Ok(tree))
    }
}

/// Counts what a snapshot would hold, and stops as soon as that is too much.
fn fits(site: &Site<'_>, limit: SizeLimit) -> Result<bool> {
    let (repo, top) = (site.repo.open_in_gix()?, &site.repo.at.dir);
    let index = gix::index::State::new(repo.object_hash());
    let rules = repo.excludes(&index, None, Source::WorktreeThenIdMappingIfNotSkipped);
    let mut rules = rules.map_err(std::io::Error::other).about("read what is ignored in", top)?;
    let walk = walkdir::WalkDir::new(top).min_depth(1).into_iter().filter_entry(|entry| {
        let path = entry.path().strip_prefix(top).unwrap_or(entry.path());
        let mode = if entry.file_type().is_dir() { Mode::DIR } else { Mode::FILE };
        entry.file_name() != ".git"
            && !site.scope.omits_untracked(path)
            && !rules.at_path(path, Some(mode)).is_ok_and(|it| it.is_excluded())
    });
    let mut bytes = 0_u64;
    Ok((1..).zip(walk.flatten()).all(|(files, entry)| {
        let size = entry.metadata().ok().filter(|it| it.is_file()).map_or(0, |it| it.len());
        bytes = bytes.saturating_add(size);
        files <= limit.files && bytes <= limit.bytes
    }))
}
