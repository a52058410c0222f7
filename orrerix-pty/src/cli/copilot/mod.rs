//! GitHub Copilot CLI. Our hooks are a plugin that only this launch loads.
//!
//! It is given no leave to run tools. Each call is let through by the gate's `allow`, which also
//! settles its own questions about commands, paths and URLs.

mod events;
mod tools;

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use orrerix_engine::{Exit, SessionId, Timestamp, Verdict};
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Builtin, Cli, Heard, Manner, Plan, Ready, SERVER, Setup, Shows, Sign, View, jsonc};
use crate::{Error, process};

pub(super) const COPILOT: Builtin = Builtin {
    name: "copilot",
    install: "npm install -g @github/copilot",
    tested: "1.0.102",
    enforced: "every tool call is gated; all but a worker are denied writes",
    markers: &[
        "COPILOT_CLI",
        "COPILOT_AGENT_SESSION_ID",
        "COPILOT_CLI_BINARY_VERSION",
        "COPILOT_CLI_RESOLVED_DIST_DIR",
        "COPILOT_LOADER_PID",
    ],
    ruling,
    new: || Box::new(Copilot::default()),
};

const GATE: &str = "preToolUse";
const HOOKS: [&str; 5] =
    ["sessionStart", "userPromptSubmitted", "agentStop", "notification", "errorOccurred"];

/// A list of folders, with commas between them, whose instruction files it reads.
const INSTRUCTIONS: &str = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";

/// The files in a repository that it takes settings from.
const REPOSITORY_SETTINGS: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

#[derive(Default)]
struct Copilot {
    /// The user's own folder of settings and sessions.
    home: PathBuf,
    /// The prompt that a hook has told of and the transcript has yet to.
    hooked_prompt: Option<String>,
    /// When that hook ran.
    prompted_at: Timestamp,
    /// Whether the agent has called `report` since its last prompt.
    has_reported: bool,
}

/// What its hooks are given.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    session_id: SessionId,
    /// Set where a subagent acts, which has a session id of its own.
    agent_id: Option<String>,
    #[serde(default)]
    timestamp: Timestamp,
    cwd: Option<PathBuf>,
    prompt: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_args: Value,
    #[serde(rename = "notification_type")]
    notification: Option<String>,
    #[serde(default)]
    message: String,
    error: Option<events::Attempted>,
    error_context: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    disable_all_hooks: bool,
}

fn ruling(verdict: &Verdict) -> String {
    match verdict {
        Verdict::Allow => json!({"permissionDecision": "allow"}),
        Verdict::Deny(why) => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": why})
        }
    }
    .to_string()
}

impl Copilot {
    /// `disableAllHooks` stops a plugin's hooks too, and no option overrides it.
    fn check_hooks_are_on(&self, setup: &Setup<'_>) -> Result<(), Error> {
        let folders = [&setup.launch.workspace.dir, &setup.launch.project];
        let repository = folders.into_iter().flat_map(|at| REPOSITORY_SETTINGS.map(|f| at.join(f)));
        let user = ["settings.json", "config.json"].map(|file| self.home.join(file));
        repository.chain(user).try_for_each(|path| match jsonc::read(&path) {
            Ok(Settings { disable_all_hooks: true }) => {
                Err(jsonc::hooks_are_off("copilot", "disableAllHooks", &path))
            }
            Err(Error::Io { action, path, cause }) if cause.kind() == ErrorKind::FileTooLarge => {
                Err(Error::Io { action, path, cause })
            }
            // It passes over a file that it cannot read.
            _ => Ok(()),
        })
    }

    fn session_folder(&self, session: &SessionId) -> PathBuf {
        self.home.join("session-state").join(session.as_str())
    }
}

/// Whether a live process has the session in this folder open.
fn is_in_use(folder: &Path) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        let name = entry.file_name();
        let pid = name.to_str().and_then(|name| name.strip_prefix("inuse.")?.strip_suffix(".lock"));
        pid.and_then(|pid| process::find(pid.parse().ok()?)).is_some()
    })
}

/// Writes the plugin, and gives its folder.
fn write_plugin(setup: &Setup<'_>) -> Result<String, Error> {
    // A timeout is no refusal, so leave it to the gate to keep the time.
    let timeout = setup.hook_timeout.as_secs() + 86_400;
    let mut hooks =
        json!({GATE: [{"type": "command", "bash": setup.gate(GATE), "timeoutSec": timeout}]});
    if let Some(command) = setup.after_tool() {
        hooks["postToolUse"] = json!([{"type": "command", "bash": command}]);
        hooks["postToolUseFailure"] = hooks["postToolUse"].clone();
    }
    for event in HOOKS {
        hooks[event] = json!([{"type": "command", "bash": setup.hook(event)}]);
    }
    let manifest = json!({"name": SERVER, "version": "1.0.0", "hooks": "hooks.json"});
    setup.write("copilot/plugin/plugin.json", manifest.to_string())?;
    setup.write("copilot/plugin/hooks.json", json!({"version": 1, "hooks": hooks}).to_string())?;
    Ok(format!("{}/copilot/plugin", setup.folder))
}

/// Writes the role's instructions, and gives the user's list of folders with ours added.
fn write_instructions(setup: &Setup<'_>) -> Result<OsString, Error> {
    if setup.folder.contains(',') {
        return Err(Error::Launch(format!(
            "copilot cannot read instructions from {}, because of the comma; keep orrerix's data \
             in a folder without one",
            setup.folder
        )));
    }
    setup.write("copilot/role/orrerix.instructions.md", &setup.agent.instructions)?;
    let mut folders = OsString::from(format!("{}/copilot/role", setup.folder));
    if let Some(own) = setup.env.get(INSTRUCTIONS).filter(|own| !own.is_empty()) {
        folders.extend([",".as_ref(), own]);
    }
    Ok(folders)
}

impl Cli for Copilot {
    fn launch(&mut self, setup: &Setup<'_>) -> Result<Plan, Error> {
        let usual = || Path::new(setup.env.get("HOME").unwrap_or_default()).join(".copilot");
        let home = setup.env.get("COPILOT_HOME").filter(|home| !home.is_empty());
        self.home = setup.launch.workspace.dir.join(home.map_or_else(usual, PathBuf::from));
        self.check_hooks_are_on(setup)?;

        let server = json!({"type": "local", "command": setup.host, "args": setup.mcp_args(), "tools": ["*"]});
        let servers = json!({"mcpServers": {SERVER: server}}).to_string();
        let mut plan = Plan::default();
        plan.args(["--no-ask-user", "--plugin-dir", &write_plugin(setup)?]);
        plan.args(["--additional-mcp-config", &servers]);
        plan.env(INSTRUCTIONS, write_instructions(setup)?);
        if !setup.may_edit() {
            plan.args(["--deny-tool=write"]);
        }
        if setup.trusts_folder {
            // Nothing narrower skips its question about the folder. The gate still has its veto.
            plan.env("COPILOT_ALLOW_ALL", "true");
        }
        let choice = &setup.agent.agent;
        plan.args(choice.model.iter().map(|model| format!("--model={model}")));
        plan.args(choice.effort.iter().map(|effort| format!("--reasoning-effort={effort}")));
        match &setup.agent.session {
            // It would ask whether to share the session. Asked for none, it ends as for a lost one.
            Some(session) if is_in_use(&self.session_folder(session)) => {
                plan.args([format!("--resume={}", Uuid::nil())]);
            }
            Some(session) => plan.args([format!("--resume={session}")]),
            // The user's `defaultMode` could be `plan`, in which a worker cannot edit.
            None => plan.args(["--mode=interactive"]),
        }
        Ok(plan)
    }

    fn manner(&self) -> Manner {
        Manner {
            // No hook runs before the first prompt.
            ready: Ready::Equipped,
            warm_up: Duration::from_millis(500),
            start_within: Duration::from_secs(60),
            box_marks: &['❯', '┃'],
            // Escape would put an unanswered prompt back in the input box, ahead of the next text.
            interrupt: &["\x03"],
            ..Manner::USUAL
        }
    }

    fn hook(&mut self, event: &str, payload: &str) -> serde_json::Result<Heard> {
        let payload: Payload = serde_json::from_str(payload)?;
        let folder = self.session_folder(&payload.session_id);
        let tool = payload
            .tool_name
            .map(|name| tools::call(name, payload.tool_args, payload.cwd, &folder));
        let transcript = Sign::Transcript(folder.join("events.jsonl"));
        let asks = matches!(
            payload.notification.as_deref(),
            Some("permission_prompt" | "elicitation_dialog")
        );
        let signs = match event {
            _ if payload.agent_id.is_some() => Vec::new(),
            // A copy that the agent starts lacks the plugin, so another session is the person's.
            "sessionStart" => vec![Sign::Switched, transcript],
            "userPromptSubmitted" => {
                self.hooked_prompt.clone_from(&payload.prompt);
                (self.prompted_at, self.has_reported) = (payload.timestamp, false);
                vec![Sign::Switched, transcript, Sign::Accepted(payload.prompt)]
            }
            "agentStop" => vec![Sign::Ended],
            "notification" if asks => vec![Sign::Asking(payload.message)],
            "errorOccurred" if payload.error_context.as_deref() == Some("model_call") => {
                payload.error.map(events::Attempted::sign).into_iter().collect()
            }
            _ => Vec::new(),
        };
        self.has_reported |=
            tool.as_ref().is_some_and(|tool| tools::ours(&tool.name) == Some("report"));
        Ok(Heard { session: Some(payload.session_id), signs, tool, ..Heard::default() })
    }

    fn transcript(&mut self, line: &str) -> Vec<Sign> {
        let sign = events::sign(line, self.prompted_at).filter(|sign| match sign {
            // A text that joins a running tool raises no hook. Any other has been told already.
            Sign::Accepted(prompt) => self.hooked_prompt.take() != *prompt,
            _ => true,
        });
        sign.into_iter().collect()
    }

    fn look(&mut self, view: &View<'_>) -> Shows {
        // The input box is shaded if the terminal has told its colours in time, and else ruled.
        let is_rule = |row: &&str| row.starts_with("───") || row.starts_with("╹▀");
        if view.bottom(1).any(|row| row.starts_with('╰')) {
            return Shows::Dialog;
        }
        // Only its own status is drawn below the input box.
        let Some(rows) = view.bottom(6).position(|row| is_rule(&row)) else {
            return Shows::Unknown;
        };
        let says = |words: &str| view.bottom(rows).any(|row| row.contains(words));
        if says("Waiting for background") {
            // A server that outlives the report holds nothing up.
            if self.has_reported { Shows::Prompt } else { Shows::Busy }
        } else if says("esc interrupt") || says("esc edit prompt") {
            Shows::Busy
        } else if says("/ commands") || says("@ files") {
            Shows::Prompt
        } else {
            Shows::Unknown
        }
    }

    fn lost_session(&self, exit: &Exit) -> bool {
        exit.tail.contains("No session, task, or name matched")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shows(cli: &mut Copilot, screen: &str) -> Shows {
        let rows: Vec<_> = screen.lines().map(str::to_owned).collect();
        cli.look(&View { rows: &rows, ..View::default() })
    }

    fn hook(cli: &mut Copilot, event: &str, mut payload: Value) -> Vec<Sign> {
        payload["sessionId"] = "one".into();
        cli.hook(event, &payload.to_string()).unwrap().signs
    }

    #[test]
    fn only_the_status_below_the_input_box_says_what_it_does() {
        let cli = &mut Copilot::default();
        let screen = |status| format!("● Working esc esc interrupt\n╰──╯\n────\n❯\n────\n{status}");
        assert_eq!(shows(cli, &screen("Interactive · / commands · ? help")), Shows::Prompt);
        assert_eq!(shows(cli, &screen("◎ Working · 102 B esc esc interrupt")), Shows::Busy);
        assert_eq!(shows(cli, &screen("ctrl+c again to exit")), Shows::Unknown);
        assert_eq!(shows(cli, "╻▄▄▄\n┃\n╹▀▀▀\n Interactive · / commands"), Shows::Prompt);
        assert_eq!(shows(cli, "│ ❯ 1. Yes │\n╰────╯"), Shows::Dialog);
    }

    #[test]
    fn a_background_job_keeps_it_busy_only_until_it_has_reported() {
        let cli = &mut Copilot::default();
        let screen = "────\n● Waiting for background shells esc esc interrupt";
        assert_eq!(shows(cli, screen), Shows::Busy);
        hook(cli, GATE, json!({"toolName": "orrerix-report", "toolArgs": {}}));
        assert_eq!(shows(cli, screen), Shows::Prompt);
    }

    #[test]
    fn a_prompt_is_accepted_once_whether_or_not_a_hook_tells_of_it() {
        let cli = &mut Copilot::default();
        let line = json!({"type": "user.message", "data": {"content": "go"}}).to_string();
        let accepted = Sign::Accepted(Some("go".to_owned()));
        assert!(hook(cli, "userPromptSubmitted", json!({"prompt": "go"})).contains(&accepted));
        assert_eq!(cli.transcript(&line), []);
        assert_eq!(cli.transcript(&line), [accepted]);
    }

    #[test]
    fn a_subagent_neither_starts_nor_ends_the_turn() {
        let cli = &mut Copilot::default();
        for event in ["userPromptSubmitted", "agentStop"] {
            assert_eq!(hook(cli, event, json!({"agentId": "two", "prompt": "look"})), []);
        }
    }
}
