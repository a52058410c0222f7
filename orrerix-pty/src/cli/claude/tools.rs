//! What claude's tools would do.

use std::path::{Component, Path};

use orrerix_engine::Intent;

use crate::cli::ToolUse;
use crate::cli::hooks::Payload;

pub(super) fn tool_use(call: &Payload) -> ToolUse {
    let (name, input) = (call.tool_name.clone(), call.tool_input.clone());
    ToolUse { name, intent: intent(call), input, cwd: call.cwd.clone() }
}

fn intent(call: &Payload) -> Intent {
    let path = ["file_path", "notebook_path", "path"].iter().find_map(|name| call.argument(name));
    match call.tool_name.as_str() {
        "Bash" | "Monitor" => {
            call.argument("command").map_or(Intent::Foreign, |text| Intent::Command(text.into()))
        }
        "Read" | "Grep" | "Glob" => Intent::Read(vec![path.unwrap_or(".").into()]),
        "Write" | "Edit" if path.is_some_and(|path| is_memory(call, path.as_ref())) => {
            Intent::Harmless
        }
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => {
            Intent::Edit(path.into_iter().map(Into::into).collect())
        }
        // An isolated subagent gets a new worktree inside the person's checkout.
        "Agent" | "Task" if call.argument("isolation").is_some() => Intent::Edit(Vec::new()),
        "Agent" | "Task" => Intent::Delegate,
        // What a skill goes on to do comes to the gate by itself.
        "Skill" | "ToolSearch" | "ListAgents" | "ReportFindings" | "TodoWrite" | "TaskCreate"
        | "TaskGet" | "TaskList" | "TaskUpdate" | "TaskOutput" | "TaskStop" | "McpTaskCheck"
        | "CronList" | "WebFetch" | "WebSearch" | "LSP" => Intent::Harmless,
        "ListMcpResourcesTool" | "ReadMcpResourceTool" | "ReadMcpResourceDirTool" => {
            Intent::Harmless
        }
        _ if call.is_our_tool() => Intent::Harmless,
        _ => Intent::Foreign,
    }
}

/// Whether this is one of the notes that claude keeps for itself, in `projects/*/memory`.
fn is_memory(call: &Payload, path: &Path) -> bool {
    let projects = call.transcript_path.as_deref().and_then(|file| file.parent()?.parent());
    projects.and_then(|projects| path.strip_prefix(projects).ok()).is_some_and(|rest| {
        rest.iter().nth(1).is_some_and(|folder| folder == "memory")
            && rest.components().all(|part| matches!(part, Component::Normal(_)))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn tools_map_to_what_they_would_do() {
        let edit = |path: &str| Intent::Edit(vec![path.into()]);
        let escaping = "/c/projects/p/memory/../../../settings.json";
        for (tool, input, expected) in [
            ("Monitor", json!({"command": "tail -f log"}), Intent::Command("tail -f log".into())),
            ("Grep", json!({"pattern": "x"}), Intent::Read(vec![".".into()])),
            ("NotebookEdit", json!({"notebook_path": "a.ipynb"}), edit("a.ipynb")),
            ("Write", json!({"file_path": "/c/projects/q/memory/a.md"}), Intent::Harmless),
            ("Write", json!({"file_path": escaping}), edit(escaping)),
            ("Write", json!({}), Intent::Edit(Vec::new())),
            ("Agent", json!({"prompt": "Look"}), Intent::Delegate),
            ("mcp__orrerix__report", json!({}), Intent::Harmless),
            ("mcp__orrerix2__report", json!({}), Intent::Foreign),
        ] {
            let call = json!({
                "session_id": "s",
                "transcript_path": "/c/projects/p/s.jsonl",
                "tool_name": tool,
                "tool_input": input,
            });
            assert_eq!(intent(&serde_json::from_value(call).unwrap()), expected, "{tool} {input}");
        }
    }
}
