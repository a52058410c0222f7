//! The tools through which an agent answers, defined once for every way of calling them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::textual::words;
use crate::{Invalid, PaneRole};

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
}

/// One call of one of the tools.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolCall {
    /// Ends the agent's turn.
    Report(Report),
    /// Tells the person something, and holds the run until they have read it.
    Message(Message),
    /// Has a workflow run as part of the caller's own step.
    RunWorkflow(RunWorkflow),
}

/// What a tool gives back to the agent that called it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ToolReply {
    /// What happened, and what the agent should do now.
    pub result: String,
}

/// A tool as it is offered to a model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolSpec {
    /// The name to call it by.
    pub name: String,
    /// When to use it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Map<String, Value>,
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
            _ => return Err(Invalid::new(format!("there is no tool `{name}`"))),
        };
        call.map_err(|why| Invalid::new(format!("the arguments do not fit `{name}`: {why}")))
    }
}

impl ToolSpec {
    /// The tools of a role. It may call no others.
    pub fn of(role: PaneRole) -> Vec<Self> {
        let mut report = Self::new::<Report>(
            "report",
            "End your turn and pass the work on. Call this once, as the last thing that you do. \
             The run waits until you have.",
        );
        if let Some(Value::Object(outcome)) =
            report.schema.get_mut("properties").and_then(|all| all.get_mut("outcome"))
        {
            let words = ReportOutcome::of(role).iter().map(|outcome| outcome.as_str());
            outcome.insert("enum".to_owned(), words.collect());
        }
        let message = Self::new::<Message>(
            "message",
            "Ask or tell the person something that cannot wait for your report. This holds the \
             whole run until they come back, so do not use it for progress.",
        );
        let nested = (role == PaneRole::Step).then(|| {
            Self::new::<RunWorkflow>(
                "run_workflow",
                "Have other agents run a workflow as part of your step. It returns at once: stop \
                 then, and its answers come as your next brief. Use it only if your task calls \
                 for it. Its steps can have no more rights than you have.",
            )
        });
        [report, message].into_iter().chain(nested).collect()
    }

    fn new<Arguments: JsonSchema>(name: &str, description: &str) -> Self {
        let settings = SchemaSettings::draft07().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema = settings.into_generator().into_root_schema_for::<Arguments>();
        let mut schema = std::mem::take(schema.ensure_object());
        schema.retain(|key, _| key != "title" && key != "description");
        // Some providers refuse a list of types, and an optional argument needs no `null`.
        let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
        for property in properties.into_iter().flat_map(Map::values_mut) {
            if let Some(first) = property.pointer("/type/0").cloned() {
                property["type"] = first;
            }
        }
        Self { name: name.to_owned(), description: description.to_owned(), schema }
    }
}
