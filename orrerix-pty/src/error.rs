//! Why a pane cannot be had.

use std::io;
use std::path::{Path, PathBuf};

use orrerix_engine::CliName;

/// A failure, in words that name its cause and its mend.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No CLI has this name.
    #[error(
        "`{name}` is not a known agent CLI; use one of {}, or give it a `command` under \
         [cli.{name}] in your settings",
        known.join(", ")
    )]
    UnknownCli {
        /// The name that was asked for.
        name: CliName,
        /// The names that would do.
        known: Vec<String>,
    },
    /// A built-in CLI is not on the caller's PATH.
    #[error("`{name}` is not on your PATH; install it with `{install}`, or choose another CLI")]
    NotInstalled {
        /// The CLI.
        name: CliName,
        /// The command that installs it.
        install: &'static str,
    },
    /// The program in a CLI's settings cannot be run.
    #[error(
        "the agent `{name}` cannot start: `{program}` {problem}; mend `command` under \
         [cli.{name}] in your settings"
    )]
    BadCommand {
        /// The CLI.
        name: CliName,
        /// The first word of its command.
        program: String,
        /// What is wrong with that.
        problem: &'static str,
    },
    /// The CLI cannot be launched as asked. The text says why, and what to do.
    #[error("{0}")]
    Launch(String),
    /// The system refused something.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}
