//! What a frontend shows of a Describe it run: its lead, helpers and checklist.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::textual::words;
use crate::{Attendance, AutoContinue, FsPath, PaneId, RequestId, Role};

/// The lead of a Describe it run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LeadView {
    /// Its pane.
    pub pane: Option<PaneId>,
    /// Where its person is.
    pub attendance: Attendance,
    /// Whether a task is in progress, held or not.
    pub on_task: bool,
    /// Whether it is in a turn, or will take another without a person: a helper is at work, or a
    /// text waits for it.
    pub busy: bool,
    /// Whether it continues by itself.
    pub auto_continue: AutoContinue,
    /// How often it has done so since the person's last request.
    pub continuations: u8,
    /// How many of the person's texts wait for its next turn.
    pub queued: usize,
    /// The request that its proposed plan waits on. The whole proposal is the document `plan.md`.
    pub proposal: Option<RequestId>,
    /// The file in the project that holds the approved plan.
    pub plan: Option<FsPath>,
    /// A line for the person about the checklist, such as ``2 tasks remaining — type `continue` ``.
    pub hint: Option<String>,
}

words! {
    /// Where a helper stands.
    #[non_exhaustive]
    pub enum HelperStatus {
        /// It has a task, and waits for its worktree or for another helper to finish there.
        Waiting = "waiting",
        /// It is on its task.
        Working = "working",
        /// It has reported, and its work is being saved and checked.
        Checking = "checking",
        /// It has finished, and takes more input.
        Idle = "idle",
        /// It is blocked, or stopped without a report. It takes more input.
        Failed = "failed",
        /// The lead or a person closed it.
        Closed = "closed",
    }
}

/// A helper that a lead has opened, or a workflow that it has started.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct HelperView {
    /// What the lead and a person call it, such as `worker-1`. The ids of a workflow's steps
    /// start with the workflow's and a `/`.
    pub id: String,
    /// Whose rights it has. A workflow has none of its own.
    pub role: Option<Role>,
    /// Where it stands.
    pub status: HelperStatus,
    /// One line that stands for its task.
    pub title: String,
    /// Its pane, once it has one.
    pub pane: Option<PaneId>,
    /// The branch that it works on.
    pub branch: Option<String>,
    /// The checklist item that it works on.
    pub work_item_id: Option<String>,
}

words! {
    /// Where an item of a checklist stands.
    pub enum TaskStatus {
        /// It has not been begun.
        Pending = "pending",
        /// It is being done.
        InProgress = "in_progress",
        /// Something prevents progress.
        Blocked = "blocked",
        /// An agent says that it is done.
        Completed = "completed",
        /// It will not be done.
        Cancelled = "cancelled",
    }
}

impl TaskStatus {
    /// Whether the item is pending, in progress or blocked.
    pub const fn is_unfinished(self) -> bool {
        !matches!(self, Self::Completed | Self::Cancelled)
    }
}

/// One item of a checklist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskView {
    /// Its id, which stays the same when the list is written again.
    pub id: String,
    /// What is to be done.
    pub title: String,
    /// Where it stands.
    pub status: TaskStatus,
    /// What prevents progress, if it is blocked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked_reason: Option<String>,
}

/// A group's checklist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChecklistView {
    /// What it is for. It may be empty.
    pub goal: String,
    /// Its items, in order.
    pub tasks: Vec<TaskView>,
    /// Completed items out of all, such as `Tasks 1/2 · 1 cancelled`.
    pub count: String,
    /// Completed items out of those not cancelled, such as `tasks: 1/3`.
    pub chip: String,
    /// Once it is complete, `Tasks complete` or `Goal ended: all tasks cancelled`.
    pub summary: Option<String>,
}

words! {
    /// Why a lead has stopped with items unfinished.
    #[non_exhaustive]
    pub enum StopReason {
        /// Its turn ended, and it does not continue by itself.
        TurnEnded = "turn_ended",
        /// It needs an answer or an approval.
        NeedsInput = "needs_input",
        /// Every unfinished item is blocked.
        AllBlocked = "all_blocked",
        /// It has continued as often as it may.
        ContinuationLimit = "continuation_limit",
        /// Three continuations in a row called no tool.
        NoProgress = "no_progress",
        /// Another limit or a failure holds the run.
        Held = "held",
        /// A person stopped it.
        Stopped = "stopped",
    }
}

/// What a lead that has stopped has left of its checklist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RemainingWork {
    /// Why it has stopped.
    pub stop_reason: StopReason,
    /// The items that are pending, in progress or blocked.
    pub tasks: Vec<TaskView>,
}
