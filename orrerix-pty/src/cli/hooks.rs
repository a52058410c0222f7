//! The hook format that claude and codex share.

use std::collections::VecDeque;
use std::path::PathBuf;

use orrerix_engine::{SessionId, Verdict};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Heard, SERVER, Sign, ToolUse};

/// How many calls may be between their gate and their CLI's own question at once.
const MOST_PASSING: usize = 64;

/// The fields that mean the same in both CLIs. Each event has some of them.
#[derive(Debug, Deserialize)]
pub(super) struct Payload {
    pub(super) session_id: SessionId,
    pub(super) transcript_path: Option<PathBuf>,
    pub(super) cwd: Option<PathBuf>,
    /// Why a session starts.
    source: Option<String>,
    pub(super) prompt: Option<String>,
    pub(super) last_assistant_message: Option<String>,
    #[serde(default)]
    pub(super) tool_name: String,
    #[serde(default)]
    pub(super) tool_input: Value,
}

impl Payload {
    /// A text among the tool's arguments.
    pub(super) fn argument(&self, name: &str) -> Option<&str> {
        self.tool_input.get(name)?.as_str()
    }

    pub(super) fn is_our_tool(&self) -> bool {
        let tool = self.tool_name.strip_prefix("mcp__").and_then(|name| name.strip_prefix(SERVER));
        tool.is_some_and(|tool| tool.starts_with("__"))
    }

    /// What names a call in both of its hooks. Only the second may have a command's description.
    fn call(&self) -> (String, Value) {
        let input = self.tool_input.get("command").unwrap_or(&self.tool_input);
        (self.tool_name.clone(), input.clone())
    }
}

/// Translates the events that both CLIs have.
///
/// Both may go on to ask their own question about a call that our gate has let through. The
/// engine has ruled on that call, so the question is answered with yes.
#[derive(Debug, Default)]
pub(super) struct Hooks {
    /// The latest calls that were allowed. A CLI also asks about one whose gate has died.
    passing: VecDeque<(String, Value)>,
}

impl Hooks {
    pub(super) fn allowed(&mut self, payload: &str) {
        if let Ok(payload) = serde_json::from_str::<Payload>(payload) {
            self.passing.truncate(MOST_PASSING);
            self.passing.push_front(payload.call());
        }
    }

    pub(super) fn hear(
        &mut self,
        event: &str,
        payload: Payload,
        tool: impl FnOnce(&Payload) -> ToolUse,
    ) -> Heard {
        let mut heard = Heard { session: Some(payload.session_id.clone()), ..Heard::default() };
        match event {
            "SessionStart" => {
                let is_switch =
                    matches!(payload.source.as_deref(), Some("clear" | "resume" | "fork"));
                heard.signs.extend(is_switch.then_some(Sign::Switched));
                heard.signs.extend(payload.transcript_path.map(Sign::Transcript));
                heard.signs.push(Sign::Ready);
            }
            "UserPromptSubmit" => heard.signs.push(Sign::Accepted(payload.prompt)),
            "PreToolUse" if !payload.tool_name.is_empty() => {
                // An earlier yes is none for this call, over which the mode may have changed.
                self.passing.retain(|call| *call != payload.call());
                heard.tool = Some(tool(&payload));
            }
            "Stop" => heard.signs.extend(payload.last_assistant_message.map(Sign::LastWords)),
            "PermissionRequest" if self.passing.contains(&payload.call()) => {
                let output = json!({"hookEventName": event, "decision": {"behavior": "allow"}});
                heard.reply = json!({"hookSpecificOutput": output}).to_string();
            }
            "PermissionRequest" => {
                heard.signs.push(Sign::Asking(format!("may it use {}?", payload.tool_name)));
            }
            _ => {}
        }
        heard
    }
}

/// What `PreToolUse` prints to decide a call.
pub(super) fn ruling(verdict: &Verdict) -> String {
    let (decision, reason) = match verdict {
        Verdict::Allow => ("allow", "Allowed by orrerix"),
        Verdict::Deny(reason) => ("deny", reason.as_str()),
    };
    let output = json!({
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    });
    json!({"hookSpecificOutput": output}).to_string()
}

#[cfg(test)]
mod tests {
    use orrerix_engine::Intent;

    use super::*;

    fn hear(hooks: &mut Hooks, event: &str, input: Value) -> Heard {
        let payload = json!({"session_id": "s", "tool_name": "Bash", "tool_input": input});
        hooks.hear(event, serde_json::from_value(payload).unwrap(), |_| ToolUse {
            name: String::new(),
            intent: Intent::Foreign,
            input: Value::Null,
            cwd: None,
        })
    }

    #[test]
    fn only_a_question_about_an_allowed_call_is_answered() {
        let mut hooks = Hooks::default();
        hear(&mut hooks, "PreToolUse", json!({"command": "rm -rf build"}));

        let same = json!({"command": "rm -rf build", "description": "Clean"});
        assert_eq!(hear(&mut hooks, "PermissionRequest", same.clone()).reply, "");
        let call = json!({"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "rm -rf build"}});
        hooks.allowed(&call.to_string());
        let heard = hear(&mut hooks, "PermissionRequest", same.clone());
        assert!(heard.reply.contains(r#""behavior":"allow""#) && heard.signs.is_empty());
        hear(&mut hooks, "PreToolUse", same.clone());
        assert_eq!(hear(&mut hooks, "PermissionRequest", same).reply, "", "the yes is spent");

        let heard = hear(&mut hooks, "PermissionRequest", json!({"command": "rm -rf src"}));
        assert_eq!(heard.reply, "");
        assert_eq!(heard.signs, [Sign::Asking("may it use Bash?".to_owned())]);
    }
}
