//! Gemini CLI, with an API key in the `.env` of the home folder.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{Choice, KEY, Profile, Setup, TrustDialog};
use crate::machine::put;
use crate::model::Call;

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

    fn tells_reset(&self) -> bool {
        true
    }

    fn as_read(&self, text: String) -> String {
        text.replace('@', "\\@")
    }

    fn our_tool(&self, name: &str) -> String {
        format!("mcp_orrerix_{name}")
    }

    fn own_tool(&self) -> Call {
        Call::new("mcp_own_lookup", json!({}))
    }

    fn shell(&self, command: &str) -> Call {
        Call::new("run_shell_command", json!({"command": command}))
    }

    fn write(&self, path: &Path, text: &str) -> Call {
        Call::new("write_file", json!({"file_path": path, "content": text}))
    }

    fn read(&self, path: &Path) -> Call {
        Call::new("read_file", json!({"file_path": path}))
    }
}
