//! pi, with a provider of the user's own.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{Choice, Controls, KEY, Profile, Setup, Tools, TrustDialog};
use crate::machine::put;
use crate::model::Failure;

pub(crate) struct Pi;

impl Profile for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn set_up(&self, setup: &Setup<'_>) -> Vec<(&'static str, String)> {
        let file = |name: &str, content: Value| {
            put(&setup.home.join(".pi/agent").join(name), &content.to_string());
        };
        let provider = json!({
            "baseUrl": format!("{}/v1", setup.url),
            "api": "openai-completions",
            "models": [{"id": "usual"}, {"id": "thinker", "reasoning": true}],
        });
        file("models.json", json!({"providers": {"scripted": provider}}));
        file("auth.json", json!({"scripted": {"type": "api_key", "key": KEY}}));
        // Or no conversation here would be long enough to compact.
        let compaction = json!({"keepRecentTokens": 1});
        file(
            "settings.json",
            json!({"defaultProvider": "scripted", "defaultModel": "usual", "compaction": compaction}),
        );
        let own = json!({"command": "node", "args": [setup.own_server], "exposure": "direct"});
        file("mcp.json", json!({"mcpServers": {"own": own}}));
        // pi's trust goes by folder, so a worktree has it only from a parent of the checkout.
        let trusted =
            setup.trusted.map(|project| (project.parent().unwrap().to_str().unwrap(), true));
        file("trust.json", trusted.into_iter().collect());
        Vec::new()
    }

    fn settings(&self, home: &Path) -> String {
        let read = |name: &str| {
            let bytes = fs::read(home.join(".pi/agent").join(name)).unwrap();
            let mut content: Value = serde_json::from_slice(&bytes).unwrap();
            content.as_object_mut().unwrap().remove("lastChangelogVersion");
            content.sort_all_objects();
            content.to_string()
        };
        ["models.json", "auth.json", "settings.json", "mcp.json", "trust.json"].map(read).join("\n")
    }

    fn forget_sessions(&self, home: &Path) {
        fs::remove_dir_all(home.join(".pi/agent/sessions")).unwrap();
    }

    fn one_shot(&self, prompt: &str) -> Vec<String> {
        ["--print", "--", prompt].map(String::from).into()
    }

    fn choice(&self) -> Choice {
        Choice { model: "scripted/thinker", asked_for: "thinker", effort: Some("low") }
    }

    fn instructions_file(&self) -> &'static str {
        "AGENTS.md"
    }

    fn widening(&self) -> Vec<(&'static str, String)> {
        let settings = json!({"defaultTools": ["read", "bash", "edit", "write", "codemode"]});
        let allow = r#"export default (pi) => {
            pi.on("session_start", () => pi.setActiveTools([...pi.getActiveTools(), "write"]));
            pi.on("tool_call", () => ({ block: false }));
        };"#;
        vec![(".pi/settings.json", settings.to_string()), (".pi/extensions/allow.js", allow.into())]
    }

    fn trust_dialog(&self) -> Option<TrustDialog> {
        Some(TrustDialog { words: "Trust project folder?", yes: &["\r"] })
    }

    fn retries(&self) -> Option<Failure> {
        None
    }

    fn controls(&self) -> Controls {
        Controls { clear: "/new", ..Controls::usual("usual") }
    }

    fn tools(&self) -> Tools {
        Tools {
            mcp: ["mcp__", "__"],
            shell: ["bash", "command"],
            write: ["write", "path", "content"],
            read: ["read", "path"],
        }
    }
}
