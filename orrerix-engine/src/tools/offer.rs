//! Which tools each role is offered, and in which words.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::lead::Nothing;
use super::{
    Fanout, Message, ProposePlan, Report, ReportOutcome, RunWorkflow, SendInput, SpawnAgent,
    WhichAgent, WriteTasks,
};
use crate::PaneRole;

/// A tool as it is offered to a model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolSpec {
    /// The name to call it by.
    pub name: String,
    /// When to use it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Map<String, Value>,
}

impl ToolSpec {
    /// The tools of a role. It may call no others.
    pub fn of(role: PaneRole) -> Vec<Self> {
        let mut report = Self::new::<Report>(
            "report",
            match role {
                PaneRole::Lead => {
                    "End the task, once no helper is at work: say where the work is and what is \
                     left open. The person is told. `blocked` holds the run for them."
                }
                _ => {
                    "End your turn and pass the work on. Call this once, as the last thing that \
                     you do. The run waits until you have."
                }
            },
        );
        if let Some(Value::Object(outcome)) =
            report.properties().and_then(|all| all.get_mut("outcome"))
        {
            let words = ReportOutcome::of(role).iter().map(|outcome| outcome.as_str());
            outcome.insert("enum".to_owned(), words.collect());
        }
        let message = Self::new::<Message>(
            "message",
            match role {
                PaneRole::Lead | PaneRole::Step => {
                    "Ask or tell the person something that cannot wait for your report. This holds \
                     the whole run until they come back, so do not use it for progress."
                }
                _ => {
                    "Ask or tell whoever gave you the task something that cannot wait for your \
                     report. This can hold the whole run, so do not use it for progress."
                }
            },
        );
        let more = match role {
            PaneRole::Step => vec![Self::nested_workflow()],
            PaneRole::Lead => Self::of_lead(),
            _ => Vec::new(),
        };
        [report, message].into_iter().chain(more).collect()
    }

    fn nested_workflow() -> Self {
        let mut tool = Self::new::<RunWorkflow>(
            "run_workflow",
            "Have other agents run a workflow as part of your step. It returns at once: stop \
             then, and its answers come as your next brief. Use it only if your task calls \
             for it. Its steps can have no more rights than you have.",
        );
        tool.properties().into_iter().for_each(|all| all.retain(|name, _| name != "in"));
        tool
    }

    fn of_lead() -> Vec<Self> {
        vec![
            Self::new::<SpawnAgent>(
                "spawn_agent",
                "Open a helper in a pane of its own. It returns the helper's id at once. End your \
                 turn then: its report comes to you as a message, so do not poll for it.",
            ),
            Self::new::<Fanout>(
                "fanout",
                "Open several helpers to work at the same time. If one is refused, none opens.",
            ),
            Self::new::<SendInput>(
                "send_input",
                "Tell a helper something. One that has reported takes it as its next task, in the \
                 same conversation and worktree, and reports again.",
            ),
            Self::new::<WhichAgent>(
                "get_output",
                "Read where a helper stands, its last report and what its pane shows.",
            ),
            Self::new::<WhichAgent>(
                "close_agent",
                "Stop a helper and free its place, or cancel a workflow. Its work is kept.",
            ),
            Self::new::<Nothing>("list_agents", "List your helpers and workflows."),
            Self::new::<RunWorkflow>(
                "run_workflow",
                "Run a saved workflow, or steps of your own. It returns at once. End your turn \
                 then: its status and answers come to you as a message.",
            ),
            Self::new::<ProposePlan>(
                "propose_plan",
                "In Plan mode, put your plan to the person, and end your turn. You are told once \
                 they have approved it. A later proposal replaces this one.",
            ),
            Self::new::<WriteTasks>(
                "write_tasks",
                "Replace the whole saved checklist, which the person sees. It returns the items \
                 with their ids.",
            ),
            Self::new::<Nothing>("read_tasks", "Read the saved checklist."),
        ]
    }

    fn new<Arguments: JsonSchema>(name: &str, description: &str) -> Self {
        let settings = SchemaSettings::draft07().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let generator = settings.with_transform(RecursiveTransform(plain)).into_generator();
        let mut schema = generator.into_root_schema_for::<Arguments>();
        let mut schema = std::mem::take(schema.ensure_object());
        schema.retain(|key, _| key != "title" && key != "description");
        schema.entry("properties").or_insert_with(|| Map::new().into());
        Self { name: name.to_owned(), description: description.to_owned(), schema }
    }

    fn properties(&mut self) -> Option<&mut Map<String, Value>> {
        self.schema.get_mut("properties")?.as_object_mut()
    }
}

/// Some providers refuse a list of types, or a choice of constants. An optional argument needs no
/// `null`, and such a choice is an `enum`.
fn plain(schema: &mut Schema) {
    if let Some(first) = schema.pointer("/type/0").cloned() {
        schema.insert("type".to_owned(), first);
    }
    if let Some(Value::Array(choices)) = schema.remove("oneOf") {
        let words = choices.iter().filter_map(|choice| choice.get("const").cloned());
        schema.insert("type".to_owned(), "string".into());
        schema.insert("enum".to_owned(), words.collect());
    }
}
