//! The tools through which an agent answers, defined once for every way of calling them.

mod lead;
mod offer;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::lead::{
    Fanout, ProposePlan, SendInput, SpawnAgent, TaskDraft, WhichAgent, WriteTasks,
};
pub use self::offer::ToolSpec;
use crate::text::{quote, title};
use crate::textual::words;
use crate::{HelperView, Invalid, PaneId, PaneRole, TaskView};

words! {
    /// How an agent says that its turn came out.
    pub enum ReportOutcome {
        /// The plan or the work is ready.
        Done = "done",
        /// The agent cannot go on without a person.
        Blocked = "blocked",
        /// The reviewer accepts the work as it is.
        Approved = "approved",
        /// The reviewer has findings that the worker must address.
        RequestChanges = "request-changes",
    }
}

impl ReportOutcome {
    /// The outcomes that a role may report.
    pub const fn of(role: PaneRole) -> &'static [Self] {
        match role {
            PaneRole::Reviewer => &[Self::Approved, Self::RequestChanges, Self::Blocked],
            _ => &[Self::Done, Self::Blocked],
        }
    }
}

/// The arguments of `report`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Report {
    /// How your turn came out.
    // Text, so that a wrong word reaches the engine, which counts it and names the right ones.
    pub outcome: String,
    /// Everything that the next reader needs, in Markdown. Nobody sees what you print elsewhere.
    #[serde(default)]
    pub summary: String,
    /// The URL or number of a pull request, if you opened one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<String>,
}

impl Report {
    /// A report that names no pull request.
    pub fn new(outcome: ReportOutcome, summary: impl Into<String>) -> Self {
        Self { outcome: outcome.to_string(), summary: summary.into(), pull_request: None }
    }
}

/// The arguments of `message`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Message {
    /// What the person should read.
    pub text: String,
}

/// The arguments of `run_workflow`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunWorkflow {
    /// The name of a saved workflow. Give this or `steps`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The saved workflow's inputs.
    pub args: BTreeMap<String, String>,
    /// Steps to run as they are written. Each has `id` and `task`, and may have `agent` (explore,
    /// reviewer, tester or edit), and `needs` and `input_from`, which list the ids of other steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<Map<String, Value>>>,
    /// For a lead: the id of a helper in whose worktree to run. It is the newest worker's by
    /// default.
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
}

/// One call of one of the tools.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolCall {
    /// Ends the agent's turn.
    Report(Report),
    /// Tells the person something, and holds the run until they have read it. A helper's goes to
    /// its lead.
    Message(Message),
    /// Has a workflow run for a lead, or as part of the caller's own step.
    RunWorkflow(RunWorkflow),
    /// Opens a helper.
    SpawnAgent(SpawnAgent),
    /// Opens several helpers, or none.
    Fanout(Fanout),
    /// Tells a helper something, or gives it more to do.
    SendInput(SendInput),
    /// Reads what a helper has last said.
    GetOutput(WhichAgent),
    /// Closes a helper.
    CloseAgent(WhichAgent),
    /// Lists the helpers.
    ListAgents,
    /// Puts a plan to the person.
    ProposePlan(ProposePlan),
    /// Replaces the checklist.
    WriteTasks(WriteTasks),
    /// Reads the checklist.
    ReadTasks,
}

/// What a tool gives back to the agent that called it. `result` says all of it in words.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolReply {
    /// What happened, and what the agent should do now.
    pub result: String,
    /// The helper or the workflow that the call started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The helpers that the call started, listed or asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agents: Option<Vec<HelperView>>,
    /// The checklist's goal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<String>,
    /// The checklist's items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks: Option<Vec<TaskView>>,
    /// A pane whose screen the agent adapter is to add to `result`, if it has one.
    #[serde(skip)]
    pub screen_of: Option<PaneId>,
}

impl<T: Into<String>> From<T> for ToolReply {
    fn from(result: T) -> Self {
        Self { result: result.into(), ..Self::default() }
    }
}

impl ToolCall {
    /// Reads a call from a tool's name and its JSON arguments.
    ///
    /// # Errors
    /// If there is no such tool, or the arguments do not fit it.
    pub fn parse(name: &str, arguments: Value) -> Result<Self, Invalid> {
        let call = match name {
            "report" => serde_json::from_value(arguments).map(Self::Report),
            "message" => serde_json::from_value(arguments).map(Self::Message),
            "run_workflow" => serde_json::from_value(arguments).map(Self::RunWorkflow),
            "spawn_agent" => serde_json::from_value(arguments).map(Self::SpawnAgent),
            "fanout" => serde_json::from_value(arguments).map(Self::Fanout),
            "send_input" => serde_json::from_value(arguments).map(Self::SendInput),
            "get_output" => serde_json::from_value(arguments).map(Self::GetOutput),
            "close_agent" => serde_json::from_value(arguments).map(Self::CloseAgent),
            "list_agents" => Ok(Self::ListAgents),
            "propose_plan" => serde_json::from_value(arguments).map(Self::ProposePlan),
            "write_tasks" => serde_json::from_value(arguments).map(Self::WriteTasks),
            "read_tasks" => Ok(Self::ReadTasks),
            _ => return Err(Invalid::new(format!("there is no tool `{}`", title(name)))),
        };
        call.map_err(|why| {
            Invalid::new(format!("the arguments do not fit `{name}`: {}", quote(&why.to_string())))
        })
    }
}
