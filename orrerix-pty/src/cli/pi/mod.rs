//! pi, driven by an extension that it loads for one launch.
//!
//! pi asks for no permissions and has no sandbox, so its tool list and our veto are the layers.

#[cfg(test)]
mod tests;

use orrerix_engine::{Effort, Exit, Intent, SessionId, Timestamp, ToolSpec, Usage};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Builtin, Cli, Heard, Input, Manner, Plan, SERVER, Setup, Shows, Sign, ToolUse, View,
    plugin_ruling, provider,
};
use crate::Error;

pub(super) const PI: Builtin = Builtin {
    name: "pi",
    install: "npm install -g @earendil-works/pi-coding-agent",
    tested: "1.11.0",
    enforced: "every tool call is gated; only a worker has edit tools",
    markers: &[
        "PI_CODING_AGENT",
        "PI_SESSION_ID",
        "PI_SESSION_FILE",
        "PI_PROVIDER",
        "PI_MODEL",
        "PI_REASONING_LEVEL",
    ],
    ruling: plugin_ruling,
    new: || Box::new(Pi::default()),
};

#[derive(Default)]
struct Pi {
    /// Our tools, as pi names them.
    ours: Vec<String>,
    has_started: bool,
}

/// What the extension sends.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Event {
    Session { id: SessionId, switched: bool },
    Ready,
    Working,
    Prompt { text: String },
    Said { text: String },
    Compacted,
    Retrying { words: String },
    Tool { name: String, input: Value },
    Used { input: u64, output: u64, cache_read: u64, cache_write: u64 },
    Asking { words: String },
    Answered { idle: bool },
    Settled { aborted: bool, error: Option<Failure> },
}

/// The error of the last request, after pi's own retries.
#[derive(Deserialize)]
struct Failure {
    words: String,
    status: Option<u16>,
    resets_at: Option<Timestamp>,
}

impl Cli for Pi {
    fn launch(&mut self, setup: &Setup<'_>) -> Result<Plan, Error> {
        let agent = setup.agent;
        let named = |tool: ToolSpec| format!("mcp__{SERVER}__{}", tool.name);
        self.ours = setup.tools().into_iter().map(named).collect();
        let launch = json!({
            "server": SERVER,
            "mcp": setup.mcp_args(),
            "instructions": agent.instructions,
            "speaks": setup.is_lead(),
        });
        let extension = setup.plugin("orrerix.js", &launch, include_str!("extension.js"))?;

        let mut plan = Plan::default();
        plan.args(["--extension", &extension]);
        if setup.trusts_folder {
            plan.args(["--approve"]);
        }
        if !setup.may_edit() {
            plan.args(["--exclude-tools", "edit,write"]);
        }
        if let Some(model) = &agent.agent.model {
            plan.args(["--model", model.as_str()]);
        }
        if let Some(effort) = &agent.agent.effort {
            plan.args(["--thinking", level(effort)?]);
        }
        // `--session-id` would put an empty session in the place of a lost one.
        if let Some(session) = &agent.session {
            plan.args(["--session", session.as_str()]);
        }
        Ok(plan)
    }

    fn manner(&self) -> Manner {
        Manner { input: Input::Plugin, ..Manner::USUAL }
    }

    fn hook(&mut self, _: &str, payload: &str) -> serde_json::Result<Heard> {
        let mut heard = Heard::default();
        heard.signs = match serde_json::from_str(payload)? {
            Event::Session { id, switched } => {
                self.has_started = true;
                heard.session = Some(id);
                switched.then_some(Sign::Switched).into_iter().collect()
            }
            Event::Ready => vec![Sign::Ready],
            Event::Working | Event::Answered { idle: false } => vec![Sign::Working],
            Event::Prompt { text } => vec![Sign::Accepted(Some(text))],
            Event::Said { text } => vec![Sign::Said(text)],
            Event::Compacted => vec![Sign::Compacted],
            Event::Retrying { words } => vec![Sign::retrying(words)],
            Event::Tool { name, input } => {
                let intent = self.intent(&name, &input)?;
                heard.tool = Some(ToolUse { name, intent, input, cwd: None });
                Vec::new()
            }
            Event::Used { input, output, cache_read, cache_write } => {
                vec![Sign::Used(Usage { input, output, cache_write, cache_read })]
            }
            Event::Asking { words } => vec![Sign::Asking(words)],
            // `Ended` alone closes no question that came before the first prompt.
            Event::Answered { idle: true } => vec![Sign::Waiting, Sign::Ended],
            Event::Settled { aborted: true, .. } => vec![Sign::Interrupted],
            Event::Settled { error: Some(Failure { words, status, resets_at }), .. } => {
                vec![provider::failure(words, status, resets_at)]
            }
            Event::Settled { error: None, .. } => vec![Sign::Ended],
        };
        Ok(heard)
    }

    fn look(&mut self, view: &View<'_>) -> Shows {
        if !self.has_started && view.contains("Trust project folder?") {
            Shows::Dialog
        } else {
            Shows::Unknown
        }
    }

    fn lost_session(&self, exit: &Exit) -> bool {
        !self.has_started && exit.tail.contains("No session found matching")
    }
}

impl Pi {
    fn intent(&self, tool: &str, input: &Value) -> serde_json::Result<Intent> {
        let text = |key: &str| <&str>::deserialize(&input[key]);
        Ok(match tool {
            "bash" => Intent::Command(text("command")?.to_owned()),
            "edit" | "write" => Intent::Edit(vec![text("path")?.into()]),
            "read" | "grep" | "find" | "ls" => {
                Intent::Read(vec![text("path").unwrap_or(".").into()])
            }
            // A script can only call other tools, and each of those calls comes here too.
            "codemode" | "tool_search" => Intent::Harmless,
            _ if self.ours.iter().any(|ours| ours == tool) => Intent::Harmless,
            _ => Intent::Foreign,
        })
    }
}

/// pi only warns of a level that it does not know, and then thinks as it would by default.
fn level(effort: &Effort) -> Result<&'static str, Error> {
    const LEVELS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
    LEVELS.into_iter().find(|level| *level == effort.as_str()).ok_or_else(|| {
        let levels = LEVELS.join(", ");
        Error::Launch(format!("pi has no reasoning effort `{effort}`; use one of {levels}"))
    })
}
