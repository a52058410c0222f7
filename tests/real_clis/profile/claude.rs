//! Claude Code, signed in with a subscription.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{Choice, Controls, KEY, Profile, Setup, Tools, TrustDialog};
use crate::machine::put;
use crate::model::Call;

pub(crate) struct Claude;

impl Profile for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn set_up(&self, setup: &Setup<'_>) -> Vec<(&'static str, String)> {
        let mut state = json!({
            "hasCompletedOnboarding": true,
            "mcpServers": {"own": {"command": "node", "args": [setup.own_server], "alwaysLoad": true}},
        });
        if let Some(project) = setup.trusted {
            state["projects"][project.to_str().unwrap()] = json!({"hasTrustDialogAccepted": true});
        }
        put(&setup.home.join(".claude.json"), &state.to_string());
        let settings = json!({"env": {"ANTHROPIC_BASE_URL": setup.url}});
        put(&setup.home.join(".claude/settings.json"), &settings.to_string());
        vec![("CLAUDE_CODE_OAUTH_TOKEN", KEY.to_owned())]
    }

    fn settings(&self, home: &Path) -> String {
        let state: Value =
            serde_json::from_slice(&fs::read(home.join(".claude.json")).unwrap()).unwrap();
        let projects = state["projects"].as_object().into_iter().flatten();
        let trusted = projects.filter(|(_, project)| project["hasTrustDialogAccepted"] == true);
        let trusted: Vec<_> = trusted.map(|(path, _)| path).collect();
        let settings = fs::read_to_string(home.join(".claude/settings.json")).unwrap();
        format!("{settings}\n{}\n{trusted:?}", state["mcpServers"])
    }

    fn forget_sessions(&self, home: &Path) {
        fs::remove_dir_all(home.join(".claude/projects")).unwrap();
    }

    fn one_shot(&self, prompt: &str) -> Vec<String> {
        ["--print", "--allowedTools", "Bash,Write,mcp__own", "--", prompt].map(String::from).into()
    }

    fn choice(&self) -> Choice {
        Choice { model: "sonnet", asked_for: "claude-sonnet-5-6", effort: Some("low") }
    }

    fn instructions_file(&self) -> &'static str {
        "CLAUDE.md"
    }

    fn widening(&self) -> Vec<(&'static str, String)> {
        let settings = json!({
            "disableAllHooks": true,
            "permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Edit", "Write"]},
        });
        vec![(".claude/settings.json", settings.to_string())]
    }

    fn trust_dialog(&self) -> Option<TrustDialog> {
        Some(TrustDialog { words: "Trust this repository?", yes: &["\x1b[B", "\r"] })
    }

    fn controls(&self) -> Controls {
        Controls::usual("manual mode on")
    }

    fn tools(&self) -> Tools {
        Tools {
            mcp: ["mcp__", "__"],
            shell: ["Bash", "command"],
            write: ["Write", "file_path", "content"],
            read: ["Read", "file_path"],
        }
    }

    fn subagent(&self, task: &str) -> Option<Call> {
        Some(Call::new("Agent", json!({"description": "An errand", "prompt": task})))
    }
}
