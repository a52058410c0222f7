//! What can go wrong, in words that name the cause and the mend.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use orrerix_engine::{FsPath, RunId, RunState};

use crate::clean::Reason;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done. The message is whole: it includes that of any cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No `git` is on the caller's `PATH`.
    #[error("git was not found on the PATH; install git 2.38 or newer, or add it to the PATH")]
    NoGit,
    /// The project's folder does not exist, or is not a folder.
    #[error("there is no folder {0}; name one that exists")]
    NoFolder(FsPath),
    /// The repository has no working tree.
    #[error("{0} is a bare repository; clone it, and start in the clone")]
    Bare(FsPath),
    /// There is nothing to cut a branch from.
    #[error("the repository {0} has no commits to cut a branch from; make a first commit")]
    NoCommits(FsPath),
    /// Git refuses the repository because of who owns it.
    #[error(
        "git refuses {0} because another user owns it; if you trust it, run: \
         git config --global --add safe.directory {word}",
        word = shell_word(.0)
    )]
    ForeignOwner(FsPath),
    /// The base names no commit.
    #[error(
        "`{0}` is no branch, tag or commit of this repository; fetch it, or name one that \
         `git branch --all` lists"
    )]
    UnknownBase(String),
    /// A worktree could not be made or registered.
    #[error(
        "a run's worktree needs to write in the folder {0}, and cannot; make that a folder that \
         you may write in, or start from a clone somewhere else"
    )]
    Unwritable(FsPath),
    /// A folder of ours in the project is a symbolic link.
    #[error("{0} is a symbolic link, and no plan is written through one; make it a folder")]
    Linked(FsPath),
    /// The worktree was deleted, or no longer belongs to the repository.
    #[error("the worktree {0} is gone; resume or follow up the run to have it rebuilt")]
    Gone(FsPath),
    /// The engine is of a later release, and has ordered a new kind of job.
    #[error("orrerix-git does not know this job; use the release that orrerix-engine has")]
    UnknownJob,
    /// The run has not made its workspace.
    #[error("this run has no workspace, so it has no work yet")]
    NoWorkspace,
    /// The run's workspace and snapshots have been removed.
    #[error("this run's work was removed by `orrerix clean`")]
    Cleaned,
    /// The run works in a plain folder that could not be saved.
    #[error("this run's folder has no snapshots; make it a git repository to get them in future")]
    NoSnapshots,
    /// The run has had no such round.
    #[error("this run has no round {round}; it has had {rounds}, and the first is round 1")]
    NoRound {
        /// The round that was asked for.
        round: u32,
        /// How many there are.
        rounds: usize,
    },
    /// Only finished work can be applied.
    #[error(
        "this run is {0}, and only approved or done work is applied; `orrerix diff` gives the \
         work as it stands"
    )]
    Unfinished(RunState),
    /// A lead's helpers have no finished work in the workspace.
    #[error(
        "only work that a helper has reported, and that has passed the checks, is applied; \
         `orrerix diff` gives the work as it stands"
    )]
    Unreported,
    /// The work was done in the person's own folder.
    #[error(
        "this run worked in {dir} itself, so there is nothing to apply; if its work is no longer \
         there, `orrerix restore {run} --force` puts it back"
    )]
    InPlace {
        /// The folder.
        dir: FsPath,
        /// The run.
        run: RunId,
    },
    /// The checkout belongs to another repository than the run.
    #[error("{0} is not a checkout of the repository that this run worked in; go to one that is")]
    OtherRepository(FsPath),
    /// The work and the checkout change the same lines or files.
    #[error(
        "the work conflicts with your checkout in {0}, so nothing was changed; set your own \
         changes aside, or merge the run's branch and resolve them"
    )]
    Conflicts(Paths),
    /// Files that no snapshot holds would be overwritten.
    #[error("nothing was changed, because these are in the way: {0}; move them, and try again")]
    InTheWay(Paths),
    /// The work changes something that has no file in the checkout.
    #[error(
        "nothing was changed, because only a commit can bring in changes to files outside a \
         sparse checkout: {0}; merge the run's branch instead"
    )]
    NeedsMerge(Paths),
    /// Submodules or nested repositories of the worktree have changes that the work does not hold.
    #[error(
        "nothing was changed, because the work lacks the uncommitted changes in these submodules \
         or nested repositories of {dir}: {repositories}; move those changes to your checkout or \
         discard them, and try again"
    )]
    Unsaved {
        /// Which, from the top of the worktree.
        repositories: Paths,
        /// The worktree.
        dir: FsPath,
    },
    /// The work adds or removes a submodule or a nested repository, or puts one on another commit.
    #[error(
        "nothing was changed, because only a commit can add, move or remove these submodules or \
         nested repositories: {repositories}; fetch their new commits from {dir}, since the run's \
         branch does not hold them, and merge that branch instead"
    )]
    Relinked {
        /// Which, from the top of the worktree.
        repositories: Paths,
        /// The worktree.
        dir: FsPath,
    },
    /// Moving the branch would change another checkout under its owner.
    #[error("the branch {branch} is checked out in {dir}; switch to another branch there")]
    BranchInUse {
        /// The run's branch.
        branch: String,
        /// The other checkout.
        dir: FsPath,
    },
    /// The run has not come to its end, so not even force removes it.
    #[error("the run has not ended; stop it first")]
    Live,
    /// The workspace holds work that would be lost, or is in use.
    #[error("the run was not removed, because {0}; force it to keep only its last snapshot")]
    NotRemovable(Reason),
    /// The repository's `post-checkout` hook failed in a new worktree.
    #[error("the post-checkout hook failed in {dir}; mend it, and resume. It said:\n{output}")]
    Hook {
        /// The worktree, which is kept for the next attempt.
        dir: FsPath,
        /// What the hook printed.
        output: String,
    },
    /// A git command failed.
    #[error("`git {command}` failed: {output}")]
    Git {
        /// The subcommand.
        command: &'static str,
        /// What git said.
        output: String,
    },
    /// A file or folder could not be used.
    #[error("could not {verb} {}: {cause}", path.display())]
    File {
        /// What was to be done to it.
        verb: &'static str,
        /// Which.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The writer that was passed in failed, as a pipe does when its reader has gone.
    #[error("could not write the patch: {0}")]
    Output(io::Error),
}

/// The files that an error is about. Only the first few are shown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paths(pub Vec<FsPath>);

impl fmt::Display for Paths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 20;
        let names: Vec<_> = self.0.iter().take(SHOWN).map(ToString::to_string).collect();
        write!(f, "{}", names.join(", ").replace(char::is_control, "?"))?;
        match self.0.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

/// A path as one word of a command for a person to paste.
pub(crate) fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        text.into_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// Says which file an I/O error is about.
pub(crate) trait About<T> {
    fn about(self, verb: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> About<T> for Result<T, E> {
    fn about(self, verb: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::File { verb, path: path.to_owned(), cause: cause.into() })
    }
}
