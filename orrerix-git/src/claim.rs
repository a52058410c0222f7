//! Which branch and folder belong to which workspace. A claim is written before either is made, so
//! that after a crash the group finds its own worktree and never takes anyone else's.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use orrerix_engine::{FsPath, JobId, WorkspaceId};
use serde::{Deserialize, Serialize};

use crate::error::{About, Result};
use crate::files;

/// How far the making of a worktree has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    /// Its files may be missing or partly written. None of them is anyone's work.
    Named,
    /// Its files are there, but submodules, copies and the hook may not be done.
    Filled,
    /// It is ready, and this job made it so.
    Ready(Option<JobId>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub(crate) project: FsPath,
    pub(crate) dir: FsPath,
    pub(crate) branch: String,
    pub(crate) stage: Stage,
}

/// Not `orrerix`, where git would look for the refs of our branches.
const FOLDER: &str = "orrerix-runs";
const FILE: &str = "claim.json";

/// The folder of all that we note about a workspace in the repository at `common`.
pub(crate) fn notes(common: &Path, id: WorkspaceId) -> PathBuf {
    common.join(FOLDER).join(id.to_string())
}

/// Keeps other runs from naming, registering or removing a worktree, or applying their work.
pub(crate) fn lock_repository(common: &Path) -> Result<File> {
    files::lock(&common.join(FOLDER).join("lock"))
}

impl Claim {
    pub(crate) fn load(notes: &Path) -> Result<Option<Self>> {
        let path = notes.join(FILE);
        let stored = files::if_present(fs::read(&path)).about("read", &path)?;
        stored.map(|stored| serde_json::from_slice(&stored).about("read", &path)).transpose()
    }

    pub(crate) fn all(common: &Path) -> impl Iterator<Item = Self> + use<> {
        files::children(&common.join(FOLDER)).filter_map(|notes| Self::load(&notes).ok()?)
    }

    pub(crate) fn save(&mut self, notes: &Path, stage: Stage) -> Result<()> {
        self.stage = stage;
        let path = notes.join(FILE);
        files::replace(&path, &serde_json::to_vec(self).about("write", &path)?)
    }
}
