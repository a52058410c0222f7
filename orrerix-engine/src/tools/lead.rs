//! The arguments of the tools that only a lead has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::TaskStatus;

/// The arguments of `spawn_agent`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpawnAgent {
    /// `planner`, `worker` or `reviewer`. Give this or `profile`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The name of one of the profiles that your instructions list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// All that the helper needs to know. It has not seen your conversation.
    pub task: String,
    /// A few words to name a new worker's branch with. It starts with `orrerix/`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The ref to cut a new worker's branch from, such as another worker's branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The checklist item that the helper works on. Its result completes or blocks the item.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work_item_id: Option<String>,
    /// The id of a helper in whose worktree to open. For a reviewer it is the newest worker's
    /// by default.
    #[serde(default, rename = "in", skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
}

/// The arguments of `fanout`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fanout {
    /// The helpers to open, each as for `spawn_agent`.
    pub agents: Vec<SpawnAgent>,
}

/// The arguments of `send_input`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendInput {
    /// The helper's id.
    pub id: String,
    /// What to tell it.
    pub text: String,
}

/// The arguments of `get_output` and `close_agent`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WhichAgent {
    /// The id of a helper, of a workflow that you started, or of one of its steps.
    pub id: String,
}

/// The arguments of `propose_plan`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposePlan {
    /// The whole plan in Markdown: outcome, approach, the files to change, and how to verify it.
    pub plan: String,
}

/// The arguments of `write_tasks`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteTasks {
    /// What the whole checklist is for. Left out, it stays as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goal: Option<String>,
    /// Every item, in order. One that is left out is removed.
    pub tasks: Vec<TaskDraft>,
}

/// One item of `write_tasks`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskDraft {
    /// The id that the item was given before. Leave it out for a new one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// What is to be done.
    pub title: String,
    /// Where it stands. Only one item can be `in_progress`.
    pub status: TaskStatus,
    /// What prevents progress. A `blocked` item must have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked_reason: Option<String>,
}

/// The arguments of a tool that takes none. Some CLIs send one of their own all the same.
#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Nothing {}
