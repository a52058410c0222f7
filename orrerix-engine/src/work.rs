//! Projects, workspaces, and the jobs that the engine has done on them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::counted;
use crate::textual::{checked_text, words};
use crate::{FsPath, JobId, RunId, Timestamp, WorkspaceId};

fn check_hash(text: &str) -> Result<(), String> {
    let hex = matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if hex { Ok(()) } else { Err(format!("`{text}` is not a full git object id")) }
}

checked_text! {
    /// The id of a git tree: the exact content of a workspace at one moment.
    TreeId, check_hash
}

checked_text! {
    /// The id of a git commit.
    CommitId, check_hash
}

/// The folder that a person starts a run in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Project {
    /// The top of the checkout, or the plain folder itself.
    pub root: FsPath,
    /// What the run's branch is cut from. Without one, as in a plain folder, work is done in place.
    pub base: Option<Base>,
}

/// The commit that a run's branch is cut from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Base {
    /// The ref as a person would type it, such as `main` or `origin/main`.
    pub name: String,
    /// The commit that it named when the run started.
    pub commit: CommitId,
    /// The repository's default branch, without a remote's name.
    pub default_branch: Option<String>,
}

/// Where a run's agents work: a worktree on a branch of its own, or the person's own folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Workspace {
    /// The folder.
    pub dir: FsPath,
    /// The run's branch, without `refs/heads/`. The person's own folder has none.
    pub branch: Option<String>,
    /// The git directories that committing in `dir` writes to.
    pub git_dirs: Vec<FsPath>,
    /// The content before any work. A plain folder that is too large to snapshot has none.
    pub base_tree: Option<TreeId>,
}

words! {
    /// What happened to a file between two trees. A rename is a deletion and an addition.
    pub enum ChangeKind {
        /// It is new.
        Added = "added",
        /// Its content or mode differs.
        Modified = "modified",
        /// It is gone.
        Deleted = "deleted",
    }
}

/// One file that differs between two trees.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    /// Its path from the top of the workspace.
    pub path: FsPath,
    /// How it differs.
    pub kind: ChangeKind,
}

/// The size of a change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DiffStat {
    /// How many files differ.
    pub files: usize,
    /// How many lines were added.
    pub insertions: usize,
    /// How many lines were removed.
    pub deletions: usize,
}

impl fmt::Display for DiffStat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, +{} -{}", counted(self.files, "file"), self.insertions, self.deletions)
    }
}

/// The tracked and the untracked, unignored files of a workspace, saved as a git tree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The tree.
    pub tree: TreeId,
    /// How it differs from the tree that the job named as `previous`.
    pub since_previous: Vec<FileChange>,
    /// How it differs from the workspace's base tree.
    pub since_base: Vec<FileChange>,
    /// The size of `since_base`.
    pub stat: DiffStat,
    /// The submodules and nested repositories that have changes which the tree does not hold.
    pub unsaved: Vec<FsPath>,
}

/// A job for the workspace adapter, with all that it needs to know.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorkOrder {
    /// To be given back with the result.
    pub id: JobId,
    /// The run that asks. All runs of a group may share one workspace.
    pub run: RunId,
    /// The workspace that it is about.
    pub workspace: WorkspaceId,
    /// The group's project, with the base of that workspace.
    pub project: Project,
    /// What to do.
    pub job: Job,
}

impl WorkOrder {
    /// One for an adapter's own tests, about the first workspace of the run's group.
    pub fn new(id: JobId, run: RunId, project: Project, job: Job) -> Self {
        Self { id, run, workspace: run.group.into(), project, job }
    }

    /// The event that tells the engine how the job came out.
    pub fn finished(&self, result: JobResult) -> crate::Event {
        crate::Event::Worked(self.run, self.id, Box::new(result))
    }
}

/// Something to do to a workspace. After a crash a job may be ordered again, so doing one twice
/// must equal doing it once. An adapter answers a job that it does not know with an error.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Job {
    /// Make the workspace, or see that it still stands. Gives [`JobOutput::Prepared`].
    ///
    /// A worktree that this group made earlier is adopted even if `known` is empty. A branch or
    /// folder that belongs to anyone else is left alone, and another name is used.
    Prepare {
        /// The words to name a branch and a folder with: `[a-z0-9-]`, and never empty.
        name: String,
        /// Patterns for untracked files to copy from the project. Copies enter no snapshot.
        copy: Vec<String>,
        /// The workspace, if an earlier job has reported it.
        known: Option<Workspace>,
        /// What to rebuild its files from if it is gone.
        latest: Option<TreeId>,
    },
    /// Save the content, leaving index, HEAD and branches alone. Gives [`JobOutput::Snapshot`].
    Snapshot {
        /// Which workspace.
        workspace: Workspace,
        /// The tree to compare with.
        previous: TreeId,
    },
    /// Make the branch hold exactly `tree`, by a commit on top of it unless it already does.
    /// No file in the workspace changes. Gives [`JobOutput::Sealed`].
    Seal {
        /// Which workspace. It has a branch.
        workspace: Workspace,
        /// The content that was approved.
        tree: TreeId,
        /// The message for the commit.
        message: String,
    },
    /// Snapshot the workspace, then make its files equal `tree`. Ignored files stay.
    /// Gives [`JobOutput::Restored`].
    Restore {
        /// Which workspace.
        workspace: Workspace,
        /// The content to put back.
        tree: TreeId,
    },
    /// Look for uncommitted changes in the person's own checkout that are newer than `since`,
    /// where a worker may have strayed. Gives [`JobOutput::Strays`].
    FindStrays {
        /// When the run started.
        since: Timestamp,
    },
    /// See what a new branch would be cut from now. Gives [`JobOutput::Base`].
    FindBase {
        /// The ref, if not the repository's default branch. A plain folder has no use for it.
        name: Option<String>,
    },
    /// Write an approved plan under `.orrerix/plans/` in the project, where no snapshot holds it.
    /// Gives [`JobOutput::PlanSaved`].
    SavePlan {
        /// The file's name without its ending: `[a-z0-9-]`, and this plan's alone.
        name: String,
        /// The plan.
        text: String,
    },
}

/// What a [`Job`] gave.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum JobOutput {
    /// The workspace stands.
    Prepared {
        /// The workspace.
        workspace: Workspace,
        /// Whether it was `known` but gone, and has been made again.
        rebuilt: bool,
        /// What a person should know about it, such as that it has no snapshots.
        remarks: Vec<String>,
    },
    /// The content is saved.
    Snapshot(Snapshot),
    /// The branch holds the tree.
    Sealed {
        /// At this commit.
        commit: CommitId,
        /// What a person should know about it, such as that it could not be signed.
        remarks: Vec<String>,
    },
    /// The files are back.
    Restored {
        /// The snapshot of what they replaced.
        replaced: TreeId,
    },
    /// The files that changed in the person's checkout.
    Strays(Vec<FsPath>),
    /// The commit to cut a branch from. A plain folder has none.
    Base(Option<Base>),
    /// The plan is in this file.
    PlanSaved(FsPath),
}

impl JobOutput {
    /// The least answer to [`Job::Prepare`]: the work is done in this folder, with no snapshots.
    pub fn in_place(dir: FsPath) -> Self {
        let workspace = Workspace { dir, branch: None, git_dirs: Vec::new(), base_tree: None };
        Self::Prepared { workspace, rebuilt: false, remarks: Vec::new() }
    }
}

/// A job's output, or words for a person on why it failed and how to mend that.
pub type JobResult = Result<JobOutput, String>;
