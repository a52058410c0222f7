//! What a user has said that they trust, project by project.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use orrerix_engine::{CommandLine, FsPath};
use serde::{Deserialize, Serialize};

use crate::{Error, Home, Result, disk};

/// The user's two answers about each project: whether agent CLIs may trust its folder, and which of
/// its commands may run. Neither implies the other, or covers a folder above or below.
///
/// They are kept in `trust.json` in the data folder. Every method reads that file afresh, and fails
/// if it is broken or the folder is another user's. Any number of processes may change it at once.
/// A project is known by its root with links resolved.
#[derive(Debug, Clone)]
pub struct Trust {
    home: Home,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Answers {
    root: FsPath,
    folder: bool,
    commands: BTreeSet<CommandLine>,
}

impl Trust {
    /// What the user of this home trusts.
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone() }
    }

    /// Whether agent CLIs may skip their own question about the project's folder.
    pub fn trusts_folder(&self, root: impl AsRef<Path>) -> Result<bool> {
        Ok(take(&mut self.read()?, root.as_ref()).folder)
    }

    /// Lets agent CLIs skip their own question about the project's folder.
    pub fn trust_folder(&self, root: impl AsRef<Path>) -> Result<()> {
        self.change(root.as_ref(), |answers| answers.folder = true)
    }

    /// Those of the commands whose exact text has not been trusted in this project, each once.
    pub fn untrusted(
        &self,
        root: impl AsRef<Path>,
        commands: &[CommandLine],
    ) -> Result<Vec<CommandLine>> {
        let mut seen = take(&mut self.read()?, root.as_ref()).commands;
        Ok(commands.iter().filter(|&command| seen.insert(command.clone())).cloned().collect())
    }

    /// Lets exactly these texts run in this project, as well as those trusted before.
    pub fn trust_commands(&self, root: impl AsRef<Path>, commands: &[CommandLine]) -> Result<()> {
        self.change(root.as_ref(), |answers| answers.commands.extend(commands.iter().cloned()))
    }

    /// Takes back both answers about a project.
    pub fn revoke(&self, root: impl AsRef<Path>) -> Result<()> {
        self.change(root.as_ref(), |answers| {
            answers.folder = false;
            answers.commands.clear();
        })
    }

    fn file(&self) -> PathBuf {
        self.home.data().join("trust.json")
    }

    fn read(&self) -> Result<Vec<Answers>> {
        disk::ensure_ours(self.home.data())?;
        let file = self.file();
        match std::fs::read(&file) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| self.broken(&error)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(Error::io("read", &file)(error)),
        }
    }

    fn change(&self, root: &Path, change: impl FnOnce(&mut Answers)) -> Result<()> {
        self.home.create()?;
        let _held = disk::lock(self.home.data())?;
        let mut projects = self.read()?;
        let mut answers = take(&mut projects, root);
        change(&mut answers);
        if answers.folder || !answers.commands.is_empty() {
            projects.push(answers);
        }
        let text = serde_json::to_vec_pretty(&projects).map_err(|error| self.broken(&error))?;
        disk::replace(&self.file(), &text)
    }

    fn broken(&self, error: &serde_json::Error) -> Error {
        let mend = "mend it, or remove it and run `orrerix trust` again in each project";
        Error::invalid(&self.file(), None, format!("{error}; {mend}"))
    }
}

fn take(projects: &mut Vec<Answers>, root: &Path) -> Answers {
    // A project that is gone can still be revoked.
    let root = FsPath::from(root.canonicalize().unwrap_or_else(|_| root.to_owned()));
    match projects.iter().position(|answers| answers.root == root) {
        Some(at) => projects.remove(at),
        None => Answers { root, folder: false, commands: BTreeSet::new() },
    }
}
