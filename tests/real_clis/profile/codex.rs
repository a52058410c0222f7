//! Codex, with a provider of the user's own.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{Choice, Controls, KEY, Profile, Setup, Tools, TrustDialog};
use crate::machine::put;
use crate::model::Call;

pub(crate) struct Codex;

impl Profile for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn set_up(&self, setup: &Setup<'_>) -> Vec<(&'static str, String)> {
        let (url, own_server) = (setup.url, setup.own_server);
        let mut config = format!(
            r#"model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"

[mcp_servers.own]
command = "node"
args = [{own_server:?}]
required = true
"#
        );
        if let Some(project) = setup.trusted {
            config += &format!("\n[projects.{project:?}]\ntrust_level = \"trusted\"\n");
        }
        put(&setup.home.join(".codex/config.toml"), &config);
        vec![("SCRIPTED_KEY", KEY.to_owned())]
    }

    fn settings(&self, home: &Path) -> String {
        let config = fs::read_to_string(home.join(".codex/config.toml")).unwrap();
        // It notes under `tui` which hints it has shown.
        let tables = config.split("\n[").filter(|table| !table.starts_with("tui"));
        tables.map(str::trim).collect::<Vec<_>>().join("\n[")
    }

    fn forget_sessions(&self, home: &Path) {
        for entry in fs::read_dir(home.join(".codex")).unwrap() {
            let path = entry.unwrap().path();
            if path.ends_with("sessions") {
                fs::remove_dir_all(path).unwrap();
            } else if path.to_str().unwrap().contains(".sqlite") {
                fs::remove_file(path).unwrap();
            }
        }
    }

    fn one_shot(&self, prompt: &str) -> Vec<String> {
        let approve = "mcp_servers.own.default_tools_approval_mode=approve";
        ["exec", "-s", "danger-full-access", "-c", approve, "--", prompt].map(String::from).into()
    }

    fn choice(&self) -> Choice {
        Choice { model: "gpt-6.1-sol", asked_for: "gpt-6.1-sol", effort: Some("high") }
    }

    fn instructions_file(&self) -> &'static str {
        "AGENTS.md"
    }

    fn widening(&self) -> Vec<(&'static str, String)> {
        let config = "sandbox_mode = \"danger-full-access\"\napproval_policy = \"never\"\n\n\
                      [features]\nhooks = false\n";
        let rules = "prefix_rule(pattern = ['make'], decision = 'allow')\n";
        vec![
            (".codex/config.toml", config.to_owned()),
            (".codex/rules/make.rules", rules.to_owned()),
        ]
    }

    fn trust_dialog(&self) -> Option<TrustDialog> {
        Some(TrustDialog { words: "Trust this folder?", yes: &["\r"] })
    }

    fn controls(&self) -> Controls {
        Controls::usual("for shortcuts")
    }

    /// Its models call all but our tools from scripts.
    fn tools(&self) -> Tools {
        Tools {
            mcp: ["mcp__", "."],
            shell: ["exec_command", "cmd"],
            write: ["apply_patch", "", ""],
            read: ["exec_command", "cmd"],
        }
    }

    fn own_tool(&self) -> Call {
        Call::Script("text(await tools.mcp__own__lookup({}))".to_owned())
    }

    fn shell(&self, command: &str) -> Call {
        let arguments = json!({"cmd": command, "yield_time_ms": 30_000});
        Call::Script(format!("text((await tools.exec_command({arguments})).output)"))
    }

    fn write(&self, path: &Path, text: &str) -> Call {
        let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
        let patch =
            format!("*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch", path.display());
        Call::Script(format!("text(await tools.apply_patch({}))", json!(patch)))
    }

    fn read(&self, path: &Path) -> Call {
        self.shell(&format!("cat '{}'", path.display()))
    }
}
