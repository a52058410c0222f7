//! Gemini CLI. Our hooks, server and instructions are an extension, in a home made for the launch.
//!
//! It runs with its own questions off, so the gate is all that stands before a tool. A text is
//! therefore typed only once a hook has shown that the extension is loaded.

mod home;
mod questions;
mod screen;
mod tools;
mod transcript;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use orrerix_engine::{Exit, SessionId, Verdict};
use serde::Deserialize;
use serde_json::{Value, json};

use self::home::Home;
use self::questions::{Questions, Subject};
use self::transcript::Transcript;
use super::{Builtin, Cli, Heard, Input, Manner, Plan, Ready, SERVER, Setup, Shows, Sign, View};
use crate::Error;
use crate::endpoint::CREDENTIAL;

pub(super) const GEMINI: Builtin = Builtin {
    name: "gemini",
    install: "npm install -g @google/gemini-cli",
    tested: "0.72.0",
    enforced: "every tool call is gated; only a worker has edit tools",
    markers: &[
        "GEMINI_CLI",
        "GEMINI_CLI_IN_SHELL",
        "GEMINI_CLI_NESTED_SESSION",
        "GEMINI_CLI_NO_RELAUNCH",
    ],
    ruling,
    new: || Box::new(Gemini::default()),
};

const GATE: &str = "BeforeTool";
const HOOKS: [&str; 4] = ["SessionStart", "BeforeAgent", "AfterAgent", "Notification"];

/// The gate's timeout, which the longest of Node's timers can hold. It runs the tool once that has
/// passed, even if it was stalled itself and the gate, which keeps its own time, has long said no.
const NEVER: Duration = Duration::from_secs(24 * 86_400);

#[derive(Default)]
struct Gemini {
    /// Kept for as long as the CLI runs in it.
    home: Option<Home>,
    is_reopened: bool,
    /// Whether the process that now runs has called a hook of ours.
    is_hooked: bool,
    transcript: Transcript,
    questions: Questions,
}

/// What its hooks are given.
#[derive(Deserialize)]
struct Payload {
    session_id: SessionId,
    #[serde(default)]
    transcript_path: PathBuf,
    source: Option<String>,
    prompt: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    message: String,
    /// What a question is about.
    #[serde(default)]
    details: Subject,
}

fn ruling(verdict: &Verdict) -> String {
    match verdict {
        Verdict::Allow => json!({"decision": "allow"}),
        Verdict::Deny(why) => json!({"decision": "deny", "reason": why}),
    }
    .to_string()
}

fn write_extension(setup: &Setup<'_>, home: &Home) -> Result<(), Error> {
    // It may be set to keep variables from hooks and servers.
    let env = json!({CREDENTIAL: setup.credential});
    // With one name for all, settings cannot turn the gate off and leave the others on.
    let hook = |command: String, timeout: Duration| {
        let timeout = timeout.as_secs() * 1_000;
        let hook = json!({"type": "command", "name": SERVER, "command": command, "timeout": timeout, "env": env});
        json!([{"hooks": [hook]}])
    };
    // It runs the tool if the hook is killed, as happens when a pane closes. But it takes standard
    // error for the answer when there is no other, so a refusal goes there first.
    let refusal = ruling(&Verdict::Deny("This call was not run: orrerix gave no answer.".into()));
    let gate = format!("echo '{refusal}' >&2; exec 2>/dev/null; {}", setup.gate(GATE));
    let mut hooks = json!({GATE: hook(gate, NEVER)});
    if let Some(command) = setup.after_tool() {
        hooks["AfterTool"] = hook(command, Duration::from_secs(60));
    }
    for event in HOOKS {
        hooks[event] = hook(setup.hook(event), Duration::from_secs(60));
    }
    let mut excluded = vec!["ask_user", "enter_plan_mode"];
    if !setup.may_edit() {
        excluded.extend(tools::EDITORS);
    }
    let manifest = json!({
        "name": SERVER,
        "version": "1.0.0",
        "contextFileName": "role.md",
        "excludeTools": excluded,
        "mcpServers": {SERVER: {"command": setup.host, "args": setup.mcp_args(), "env": env}},
    });
    home.add_to_extension("gemini-extension.json", &manifest.to_string())?;
    home.add_to_extension("hooks/hooks.json", &json!({"hooks": hooks}).to_string())?;
    home.add_to_extension("role.md", &setup.agent.instructions)
}

/// A session's transcript, and those of its subagents, which are in a folder beside it.
fn transcripts(payload: &Payload) -> impl Iterator<Item = Sign> + use<> {
    let helpers = fs::read_dir(payload.transcript_path.with_file_name(payload.session_id.as_str()));
    let helpers = helpers.into_iter().flatten().flatten().map(|entry| entry.path());
    helpers.map(Sign::SubagentTranscript).chain([Sign::Transcript(payload.transcript_path.clone())])
}

impl Cli for Gemini {
    fn launch(&mut self, setup: &Setup<'_>) -> Result<Plan, Error> {
        let mut plan = Plan::default();
        let home = Home::new(setup, &mut plan)?;
        write_extension(setup, &home)?;
        self.home = Some(home);
        self.is_reopened = setup.agent.session.is_some();
        plan.args(["--approval-mode=yolo"]);
        plan.args(setup.agent.agent.model.iter().map(|model| format!("--model={model}")));
        // We choose no id: it restarts itself when a folder is trusted, and would find it taken.
        plan.args(setup.agent.session.iter().map(|session| format!("--resume={session}")));
        Ok(plan)
    }

    fn manner(&self) -> Manner {
        Manner {
            ready: Ready::Screen,
            // It begins to load a session's history just after its first hook.
            warm_up: if self.is_reopened { Duration::from_secs(1) } else { Duration::ZERO },
            start_within: Duration::from_secs(60),
            input: Input::Paste { enter_after: Duration::from_millis(300) },
            box_marks: &['*', '>'],
            box_hint: Some("Type your message"),
            // It would only queue the text, and an interrupt would put it back in the input box.
            mid_turn: false,
            ..Manner::USUAL
        }
    }

    fn hook(&mut self, event: &str, payload: &str) -> serde_json::Result<Heard> {
        let payload: Payload = serde_json::from_str(payload)?;
        self.is_hooked = true;
        let signs = match event {
            "SessionStart" if payload.source.as_deref() == Some("clear") => vec![Sign::Switched],
            // The id and the transcript can both change before the first prompt.
            "SessionStart" => return Ok(Heard::default()),
            "BeforeAgent" => {
                self.questions = Questions::default();
                transcripts(&payload).chain([Sign::Accepted(payload.prompt.clone())]).collect()
            }
            "AfterAgent" => transcripts(&payload).chain([Sign::Ended]).collect(),
            "Notification" if self.questions.is_formality(&payload.details) => Vec::new(),
            "Notification" => vec![Sign::Asking(payload.message)],
            _ => transcripts(&payload).collect(),
        };
        // A transcript is in `chats`, in the project's own folder for notes and long outputs.
        let notes = payload.transcript_path.parent().and_then(Path::parent);
        let tool = payload.tool_name.map(|name| tools::call(name, payload.tool_input, notes));
        Ok(Heard { session: Some(payload.session_id), signs, tool, ..Heard::default() })
    }

    fn allowed(&mut self, payload: &str) {
        if let Ok(payload) = serde_json::from_str::<Payload>(payload) {
            self.questions.allowed(&payload.tool_input);
        }
    }

    fn transcript(&mut self, line: &str) -> Vec<Sign> {
        self.transcript.read(line)
    }

    fn look(&mut self, view: &View<'_>) -> Shows {
        // The settings of a folder that has just been trusted may keep our extension out.
        self.is_hooked &= !screen::is_restarting(view);
        match screen::shows(view, jiff::Timestamp::now()) {
            Shows::Prompt if !self.is_hooked => Shows::Unguarded,
            Shows::Dialog if self.questions.are_formalities() && screen::offers_once(view) => {
                Shows::Formality
            }
            shows => shows,
        }
    }

    fn lost_session(&self, exit: &Exit) -> bool {
        exit.tail.contains("Error resuming session")
    }

    /// It takes any `@word` for a file to search for and inline, unless a backslash comes first.
    fn escape(&self, text: String) -> String {
        text.replace("\\@", "@").replace('@', "\\@")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_no_text_until_the_running_process_has_called_a_hook() {
        let mut cli = Gemini::default();
        let look = |cli: &mut Gemini, row: &str| {
            cli.look(&View { title: "◇  Ready", rows: &[row.to_owned()], ..View::default() })
        };
        let prompt = "*   Type your message or @path/to/file";
        assert_eq!(look(&mut cli, prompt), Shows::Unguarded);
        cli.hook("SessionStart", r#"{"session_id": "a", "source": "startup"}"#).unwrap();
        assert_eq!(look(&mut cli, prompt), Shows::Prompt);
        look(&mut cli, "Gemini CLI is restarting to apply the trust changes...");
        assert_eq!(look(&mut cli, prompt), Shows::Unguarded);
    }
}
