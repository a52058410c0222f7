//! What a frontend shows of a run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::textual::words;
use crate::{
    ApprovalMode, CliName, CommandLine, CommitId, DiffStat, FsPath, HoldReason, ModelName, Notice,
    PaneId, PaneRole, Project, ReportOutcome, RequestId, RunId, RunKind, RunState, StepStatus,
    Timestamp, TreeId, Usage, Workspace,
};

words! {
    /// The version of the run object.
    pub enum RunSchema {
        /// The first. Fields may be added to it.
        V1 = "orrerix.run/v1",
    }
}

/// The run object: all that there is to show of a run at one moment. Long texts are cut short,
/// but for the answers of steps.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunView {
    /// The version of this object.
    pub schema: RunSchema,
    /// The run's id.
    pub id: RunId,
    /// Its flow.
    pub kind: RunKind,
    /// Where it stands.
    pub state: RunState,
    /// The state in a few words, such as `quick 2/3 · fixing`.
    pub chip: String,
    /// Why it is held, if it is.
    pub hold: Option<HoldView>,
    /// The review round, from 1, which starts again when a resume grants fresh rounds. Of a
    /// workflow, the earliest round that has steps left.
    pub round: u32,
    /// How many rounds it may have, if it has a review step or is a workflow.
    pub rounds: Option<u32>,
    /// The branch of its work. There is none in a plain folder, or before the worktree is made.
    pub branch: Option<String>,
    /// The folder of its work, once that stands.
    pub workdir: Option<FsPath>,
    /// The folder of `plan.md`, `round-N.md`, `messages.md` and its other documents.
    pub documents: FsPath,
    /// Its panes, open or not, in the order in which they were first opened.
    pub panes: Vec<PaneView>,
    /// The gates and tool requests that wait for an answer.
    pub requests: Vec<RequestView>,
    /// A workflow's steps, in the order of its file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepView>,
    /// One line that stands for the task.
    pub title: String,
    /// The start of the task.
    pub task: String,
    /// Where it was started, and from which commit.
    pub project: Project,
    /// When its agents must ask.
    pub approval_mode: ApprovalMode,
    /// When it started.
    pub started_at: Timestamp,
    /// When it ended.
    pub ended_at: Option<Timestamp>,
    /// For how many seconds it has worked, not counting holds.
    pub worked_secs: u64,
    /// The tokens of those of its agents that report them. Unknown is not zero.
    pub usage: Option<Usage>,
    /// Why it could not start, if that is why it is stopped.
    pub failure: Option<String>,
    /// The worker's last report.
    pub report: Option<String>,
    /// The reviewer's last verdict.
    pub review: Option<ReviewView>,
    /// Its checks, and how they last came out.
    pub checks: Vec<CheckView>,
    /// The pull request that the worker named.
    pub pull_request: Option<String>,
    /// The last few messages that its agents have sent since it was last resumed.
    pub messages: Vec<String>,
    /// Its snapshots.
    pub work: WorkView,
    /// Its items on the needs-you list.
    pub needs_you: Vec<Notice>,
    /// What a person can do to it now.
    pub controls: Vec<ControlKind>,
}

/// Why a run is held.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct HoldView {
    /// The reason.
    pub reason: HoldReason,
    /// The particulars, for a person.
    pub detail: String,
    /// When a usage limit resets, if the provider said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resets_at: Option<Timestamp>,
    /// When the run goes on by itself, if it will.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lifts_at: Option<Timestamp>,
}

/// One step of a workflow.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StepView {
    /// Its id. A step of a workflow that another step started is `<that step>/<its own id>`.
    pub id: String,
    /// Where it stands.
    pub status: StepStatus,
    /// How often it has been tried.
    pub attempts: u32,
    /// Its whole answer, once it has completed.
    pub answer: Option<String>,
    /// Why it failed.
    pub error: Option<String>,
    /// Whether no other step needs it, so that its answer is a result of the run.
    pub last: bool,
}

/// One pane of a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PaneView {
    /// Its id.
    pub id: PaneId,
    /// What it is for.
    pub role: PaneRole,
    /// The workflow's step that it works on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// Its agent's CLI.
    pub cli: Option<CliName>,
    /// Its agent's model, if one was named.
    pub model: Option<ModelName>,
    /// Its program's pid, while that runs.
    pub pid: Option<u32>,
    /// Whether the run waits for it. Its chip is shown filled.
    pub working: bool,
    /// Whether it waits for a person to answer in it.
    pub asking: bool,
    /// Its agent's tokens, if the CLI reports them.
    pub usage: Option<Usage>,
}

/// A gate or a tool call that waits for a person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RequestView {
    /// Its id.
    pub id: RequestId,
    /// The pane whose tool call it is.
    pub pane: Option<PaneId>,
    /// The step whose gate it is.
    pub step: Option<String>,
    /// The question.
    pub text: String,
}

/// A reviewer's verdict.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReviewView {
    /// What it was.
    pub outcome: ReportOutcome,
    /// The reviewer's words.
    pub summary: String,
    /// The content that it is about.
    pub tree: Option<TreeId>,
}

/// One check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckView {
    /// The command.
    pub command: CommandLine,
    /// How it last came out, if it has run.
    pub passed: Option<bool>,
    /// The content on which all of the checks passed.
    pub tree: Option<TreeId>,
}

/// A run's snapshots, and what has become of them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WorkView {
    /// The workspace, once it stands.
    pub workspace: Option<Workspace>,
    /// The content when the run's first turn began.
    pub start: Option<TreeId>,
    /// The worker's last snapshot in each round, numbered like `round-N.md`. In a run that ended
    /// approved or done, the last is the content that did.
    pub rounds: Vec<TreeId>,
    /// How the last of those differs from the base.
    pub stat: Option<DiffStat>,
    /// The commit at which the branch holds the finished work.
    pub commit: Option<CommitId>,
    /// What the last restore replaced.
    pub replaced: Option<TreeId>,
    /// Whether a snapshot is being taken although the run rests.
    pub saving: bool,
    /// The content that was last applied to the person's checkout from this workspace.
    pub applied: Option<TreeId>,
    /// Whether the workspace and the snapshots have been removed.
    pub cleaned: bool,
}

words! {
    /// The kinds of [`Control`](crate::Control) that a menu may offer.
    #[non_exhaustive]
    pub enum ControlKind {
        /// Interrupt and hold.
        Pause = "pause",
        /// Go on from a hold.
        Resume = "resume",
        /// Approve or reject a request.
        Answer = "answer",
        /// Add a note.
        Note = "note",
        /// Send the work back to the worker.
        HandToWorker = "hand-to-worker",
        /// Send the work for review.
        HandToReviewer = "hand-to-reviewer",
        /// Close a pane.
        Close = "close",
        /// End the run.
        Stop = "stop",
        /// Start a run that goes on from this one.
        FollowUp = "follow-up",
        /// Start the workflow again, keeping the answers that it has.
        Retry = "retry",
    }
}

/// What a store needs to find a run without loading it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunSummary {
    /// The run.
    pub id: RunId,
    /// The root of its project.
    pub project: FsPath,
    /// Whether it has ended.
    pub ended: bool,
    /// Whether it has an item on the needs-you list.
    pub needs_you: bool,
}

impl RunView {
    /// Whether nothing more will happen until a person acts, or ever.
    pub fn is_at_rest(&self) -> bool {
        let waits = self.hold.as_ref().is_some_and(|hold| hold.lifts_at.is_none());
        (self.state.has_ended() || waits) && !self.work.saving
    }
}
