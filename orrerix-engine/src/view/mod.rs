//! What a frontend shows of a run.

mod lead;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::lead::{
    ChecklistView, HelperStatus, HelperView, LeadView, RemainingWork, StopReason, TaskStatus,
    TaskView,
};
use crate::textual::words;
use crate::{
    ApprovalMode, Base, CliName, CommandLine, CommitId, DiffStat, FsPath, HoldReason, ModelName,
    Notice, PaneId, PaneRole, Project, ReportOutcome, RequestId, RunId, RunKind, RunState,
    StepStatus, Timestamp, TreeId, Usage, Workspace, WorkspaceId,
};

words! {
    /// The version of the run object.
    #[non_exhaustive]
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
    /// A workflow's steps, in the order of its file. A lead has those of its last few workflows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepView>,
    /// The lead of a Describe it run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lead: Option<LeadView>,
    /// Its helpers and workflows, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub helpers: Vec<HelperView>,
    /// Its checklist, if that has items.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checklist: Option<ChecklistView>,
    /// What is left of that, if the lead has stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remaining_work: Option<RemainingWork>,
    /// The workspaces of its helpers, oldest first. `branch`, `workdir`, `checks`, `review` and
    /// `work` are those of the one that was last worked in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workspaces: Vec<WorkspaceView>,
    /// One line that stands for the task.
    pub title: String,
    /// The start of the task.
    pub task: String,
    /// Where it was started, and from which commit.
    pub project: Project,
    /// When its agents must ask.
    pub approval_mode: ApprovalMode,
    /// Whether Plan mode is on. The approval mode applies again once it is off.
    pub planning: bool,
    /// When it started.
    pub started_at: Timestamp,
    /// When anything last happened in it.
    pub updated_at: Timestamp,
    /// When it ended.
    pub ended_at: Option<Timestamp>,
    /// For how many seconds it has worked, not counting holds.
    pub worked_secs: u64,
    /// The tokens of those of its agents that report them. Unknown is not zero.
    pub usage: Option<Usage>,
    /// Why it could not start, if that is why it is stopped.
    pub failure: Option<String>,
    /// The worker's last report, or the lead's.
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
    /// The ids of the steps that it waits for.
    pub needs: Vec<String>,
    /// Its round within its own workflow, from 1: one more than the latest of those.
    pub round: u32,
    /// Its pane, once it has one.
    pub pane: Option<PaneId>,
}

/// One of the workspaces of a Describe it run. [`RunView::in_workspace`] narrows the run to it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WorkspaceView {
    /// The commit that its branch was cut from. The person's own folder has none.
    pub base: Option<Base>,
    /// Its checks, and how they last came out.
    pub checks: Vec<CheckView>,
    /// The last verdict on it.
    pub review: Option<ReviewView>,
    /// Its snapshots.
    pub work: WorkView,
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
    /// The id of the helper that it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub helper: Option<String>,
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
    /// The step whose gate it is, or the step or helper that asks.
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
    /// Which of the group's workspaces it is. Only a lead's helpers have others than 0.
    pub number: u32,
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
        /// Say something to the lead, or have it continue by itself.
        Say = "say",
        /// Open the lead again.
        Reopen = "reopen",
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
        let idles = self.state == RunState::Idle && self.lead.as_ref().is_some_and(|it| !it.busy);
        (self.state.has_ended() || waits || idles) && !self.work.saving
    }

    /// Whether it is working or held. An idle lead has nothing to resume or stop.
    pub fn is_unfinished(&self) -> bool {
        !self.state.has_ended() && self.state != RunState::Idle
    }

    /// The workspace that `work` is about.
    pub fn workspace_id(&self) -> WorkspaceId {
        WorkspaceId { group: self.id.group, number: self.work.number }
    }

    /// The run as if this were its only workspace, for showing, applying or removing that one.
    #[must_use]
    pub fn in_workspace(mut self, which: &WorkspaceView) -> Self {
        self.turn_to(which.clone());
        self.workspaces.clear();
        self
    }

    /// The run [in](Self::in_workspace) each of its workspaces. A lead may have none.
    pub fn into_each_workspace(mut self) -> Vec<Self> {
        if self.kind != RunKind::Describe {
            return vec![self];
        }
        let all = std::mem::take(&mut self.workspaces);
        all.iter().map(|workspace| self.clone().in_workspace(workspace)).collect()
    }

    /// The content that was approved or done, which is what can be applied. Of a lead's helpers,
    /// that is work which has been reported or approved, has passed the checks and has not changed
    /// since.
    pub fn finished_work(&self) -> Option<&TreeId> {
        let finished = match self.kind {
            RunKind::Describe => self.work.commit.is_some(),
            RunKind::Steps | RunKind::Workflow => self.state.has_succeeded(),
        };
        self.work.rounds.last().filter(|_| finished)
    }

    pub(crate) fn turn_to(&mut self, WorkspaceView { base, checks, review, work }: WorkspaceView) {
        self.branch = work.workspace.as_ref().and_then(|workspace| workspace.branch.clone());
        self.workdir = work.workspace.as_ref().map(|workspace| workspace.dir.clone());
        (self.project.base, self.checks, self.review, self.work) = (base, checks, review, work);
    }
}
