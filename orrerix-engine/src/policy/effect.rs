//! What a tool call would do, whichever tool or command does it.

use std::path::PathBuf;

/// Stands in a text for a piece that is known only once the command runs.
pub(super) const UNKNOWN: &str = "\u{fffc}";
/// The same, for a piece that comes from the network.
pub(super) const DOWNLOADED: &str = "\u{fffb}";
/// The same, for the value of a variable that is named like a credential.
pub(super) const SECRET: &str = "\u{fffa}";

pub(super) fn is_unknown(c: char) -> bool {
    matches!(c, '\u{fffa}'..='\u{fffc}')
}

/// A path has no `.` or `..`, and is absolute unless it starts with an unknown piece. A text
/// completes "it would …".
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    Read(PathBuf),
    /// Reads all that is under the path.
    Search(PathBuf),
    /// Runs, in this folder, a program that is not known only to read.
    Run(PathBuf),
    /// May leave new files here, as a build does.
    Build(PathBuf),
    Write(PathBuf),
    /// Removes or spoils all that is under the path.
    Remove(PathBuf),
    /// Shows the work to others, as is a worker's job.
    Publish(&'static str),
    Risky(&'static str),
    /// No agent may, and `instead` says what it should do.
    Forbidden {
        what: &'static str,
        instead: &'static str,
    },
    /// Cannot be told.
    Unreadable,
}

impl Effect {
    pub(super) const CREDENTIALS: Self = Self::Risky("read credentials");
    pub(super) const PRIVILEGE: Self = Self::Risky("run with raised privileges");
    pub(super) const RUN_DOWNLOAD: Self = Self::Risky("run code straight from a download");
    pub(super) const INSTALL: Self = Self::Risky("change the software outside the workspace");
    pub(super) const REMOTE: Self = Self::Risky("act on another machine or service");
    pub(super) const RELEASE: Self = Self::Risky("publish a package");
    pub(super) const MERGE: Self = Self::for_a_person("merge a pull request");
    pub(super) const TAG: Self = Self::for_a_person("create, move or push a tag");
    pub(super) const CLOSE: Self = Self::for_a_person("close an issue or a pull request");
    pub(super) const LABEL: Self = Self::for_a_person("change labels");
    pub(super) const PUSH_DEFAULT: Self = Self::for_a_person("push to the default branch");

    const fn for_a_person(what: &'static str) -> Self {
        Self::Forbidden { what, instead: "Leave it to the person, and mention it in your report." }
    }
}

/// Whether a word is in a list whose words are set apart by white space.
pub(super) fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
