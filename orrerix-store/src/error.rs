//! Everything that can go wrong in this crate.

use std::io;
use std::path::{Path, PathBuf};

use crate::FileProblem;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be read or kept. Each message is whole: it names the cause and the mend.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The environment names no folder to live in.
    #[error("there is no home folder to keep settings and runs in; set HOME or ORRERIX_HOME")]
    NoHome,
    /// The data folder is another user's.
    #[error(
        "{} belongs to another user (uid {owner}); run as that user, or set ORRERIX_HOME to a \
         folder of your own",
        path.display()
    )]
    NotOurs {
        /// The folder.
        path: PathBuf,
        /// Its owner.
        owner: u32,
    },
    /// Another host has the store open.
    #[error(
        "the store in {} is in use by an orrerix daemon or another program; stop that, or use \
         another data folder",
        path.display()
    )]
    InUse {
        /// The data folder.
        path: PathBuf,
    },
    /// The operating system refused.
    #[error("cannot {verb} {}: {cause}{}", path.display(), mend(cause))]
    Io {
        /// What was tried, such as `read`.
        verb: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },
    /// A file holds something that it may not. It is left as it is.
    #[error("{}{}: {problem}", path.display(), line.map(|n| format!(":{n}")).unwrap_or_default())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// The line, from 1, where one is to blame.
        line: Option<usize>,
        /// What is wrong, and how to mend it.
        problem: String,
    },
    /// A workflow file breaks the rules of the format.
    #[error("{report}")]
    InvalidWorkflow {
        /// Every problem, in the order of the file.
        problems: Vec<FileProblem>,
        /// The first 100 of them for a person, each with the line that it is about.
        report: String,
    },
    /// No workflow has that name.
    #[error(
        "there is no workflow named {name:?}; use one of: {}, or the path of a file{}",
        known.join(", "),
        broken_workflows(*broken)
    )]
    UnknownWorkflow {
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
        /// How many workflow files cannot be used.
        broken: usize,
    },
    /// No preset has that name.
    #[error("there is no preset named {name:?}; {}", known_presets(known))]
    UnknownPreset {
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// A preset cannot have that name.
    #[error(
        "that cannot be the name of a preset; use 1 to 64 characters on one line, with no space \
         at either end"
    )]
    PresetName,
    /// A later release wrote the store. It is left as it is.
    #[error(
        "{} was written by a newer orrerix (store version {found}, and this one reads up to \
         {supported}); upgrade orrerix, or set ORRERIX_HOME to another folder",
        path.display()
    )]
    Newer {
        /// The database.
        path: PathBuf,
        /// Its version.
        found: u32,
        /// The latest version that this release reads.
        supported: u32,
    },
    /// The store cannot be understood. It is left as it is.
    #[error(
        "{} is damaged: {problem}. Put back a copy, or move it and its -wal and -shm files aside \
         to start with no history; branches, worktrees and documents stay where they are",
        path.display()
    )]
    Damaged {
        /// The database.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// The store is sound, but could not be used just now.
    #[error(
        "cannot use {}: {problem}; see that its disk has room, that you may write there, and that \
         no other program holds it",
        path.display()
    )]
    Database {
        /// The database.
        path: PathBuf,
        /// What SQLite said.
        problem: String,
    },
}

impl Error {
    /// What is wrong with a file, as data. It is empty if no file is to blame.
    pub fn problems(&self) -> Vec<FileProblem> {
        let (file, line, message) = match self {
            Self::InvalidWorkflow { problems, .. } => return problems.clone(),
            Self::Invalid { path, line, problem } => (path, *line, problem.clone()),
            Self::Io { path, .. } => (path, None, self.to_string()),
            _ => return Vec::new(),
        };
        vec![FileProblem { file: file.display().to_string(), line, message }]
    }

    pub(crate) fn io(verb: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { verb, path: path.to_owned(), cause }
    }

    pub(crate) fn invalid(path: &Path, line: Option<usize>, problem: impl Into<String>) -> Self {
        Self::Invalid { path: path.to_owned(), line, problem: problem.into() }
    }
}

fn mend(cause: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match cause.kind() {
        PermissionDenied => "; check its owner and permissions, and those of the folders above it",
        StorageFull | QuotaExceeded => "; free some space on that disk",
        ReadOnlyFilesystem => "; set ORRERIX_HOME to a folder that can be written",
        AlreadyExists | NotADirectory => {
            "; a file stands where a folder is needed, so move it away"
        }
        _ => "",
    }
}

fn broken_workflows(count: usize) -> &'static str {
    if count == 0 { "" } else { ". Not every file can be used: `orrerix workflow list` says why" }
}

fn known_presets(known: &[String]) -> String {
    if known.is_empty() {
        "none is saved yet, and `orrerix preset save` adds one".to_owned()
    } else {
        format!("use one of: {}", known.join(", "))
    }
}
