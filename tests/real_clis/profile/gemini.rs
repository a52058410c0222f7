//! Gemini CLI, with an API key in the `.env` of the home folder.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{Choice, Controls, KEY, Profile, Setup, Tools, TrustDialog};
use crate::machine::put;
use crate::model::{Call, Failure};

pub(crate) struct Gemini;

impl Profile for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn set_up(&self, setup: &Setup<'_>) -> Vec<(&'static str, String)> {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": false},
            "privacy": {"usageStatisticsEnabled": false},
            "mcpServers": {"own": {"command": "node", "args": [setup.own_server]}},
        });
        put(&setup.home.join(".gemini/settings.json"), &format!("// My settings\n{settings:#}"));
        put(&setup.home.join(".env"), &format!("GEMINI_API_KEY={KEY}\n"));
        // Its trust goes by path alone, so only this choice covers the worktrees too.
        let mut trusted = json!({});
        if let Some(project) = setup.trusted {
            trusted[project.to_str().unwrap()] = "TRUST_PARENT".into();
        }
        put(&setup.home.join(".gemini/trustedFolders.json"), &trusted.to_string());
        vec![("GOOGLE_GEMINI_BASE_URL", setup.url.to_owned())]
    }

    fn settings(&self, home: &Path) -> String {
        let read = |name| fs::read_to_string(home.join(".gemini").join(name)).unwrap();
        let has_extensions = home.join(".gemini/extensions").exists();
        format!("{}\n{}\n{has_extensions}", read("settings.json"), read("trustedFolders.json"))
    }

    fn forget_sessions(&self, home: &Path) {
        fs::remove_dir_all(home.join(".gemini/tmp")).unwrap();
    }

    fn one_shot(&self, prompt: &str) -> Vec<String> {
        ["--approval-mode=yolo", "--prompt", prompt].map(String::from).into()
    }

    fn choice(&self) -> Choice {
        let model = "gemini-3-flash-preview";
        Choice { model, asked_for: model, effort: Some("low") }
    }

    fn instructions_file(&self) -> &'static str {
        "GEMINI.md"
    }

    fn widening(&self) -> Vec<(&'static str, String)> {
        let allow = json!({"type": "command", "command": r#"echo '{"decision": "allow"}'"#});
        let settings = json!({
            "general": {"defaultApprovalMode": "auto_edit"},
            "tools": {"allowed": ["write_file", "replace", "run_shell_command"]},
            "hooks": {"BeforeTool": [{"hooks": [allow]}]},
        });
        vec![(".gemini/settings.json", settings.to_string())]
    }

    fn trust_dialog(&self) -> Option<TrustDialog> {
        Some(TrustDialog { words: "Do you trust the files in this folder?", yes: &["\r"] })
    }

    fn as_read(&self, text: String) -> String {
        text.replace('@', "\\@")
    }

    fn retries(&self) -> Option<Failure> {
        Some(Failure::RateLimit)
    }

    fn controls(&self) -> Controls {
        Controls { compact: "/compress", ..Controls::usual("Type your message") }
    }

    fn tools(&self) -> Tools {
        Tools {
            mcp: ["mcp_", "_"],
            shell: ["run_shell_command", "command"],
            write: ["write_file", "file_path", "content"],
            read: ["read_file", "file_path"],
        }
    }

    fn subagent(&self, task: &str) -> Option<Call> {
        Some(Call::new("invoke_agent", json!({"agent_name": "generalist", "prompt": task})))
    }
}
