//! What each of its tools would do.

use std::path::{Path, PathBuf};

use orrerix_engine::{FsPath, Intent};
use serde_json::Value;

use crate::cli::patch::patched;
use crate::cli::sign::is_below;
use crate::cli::{SERVER, ToolUse};

/// These touch only its own records or the web.
const HARMLESS: [&str; 27] = [
    "ask_user",
    "exit_plan_mode",
    "fetch_copilot_cli_documentation",
    "get_context_remaining",
    "list_agents",
    "list_bash",
    "new_context",
    "read_agent",
    "read_bash",
    "read_inbox",
    "read_memories",
    "report_intent",
    "send_inbox",
    "session_artifacts",
    "session_history",
    "session_store_sql",
    "skill",
    "sql",
    "stop_bash",
    "store_memory",
    "task_complete",
    "tool_search_tool",
    "update_todo",
    "vote_memory",
    "web_fetch",
    "web_search",
    "write_agent",
];

/// Which of our tools this is, if it is one.
pub(super) fn ours(name: &str) -> Option<&str> {
    name.strip_prefix(SERVER)?.strip_prefix('-')
}

/// `notes` is the session's own folder, where it tells its model to keep plans and scratch files.
pub(super) fn call(name: String, input: Value, cwd: Option<PathBuf>, notes: &Path) -> ToolUse {
    // Some versions give the arguments as JSON inside a string.
    let input = input.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(input);
    let intent = match intent(&name, &input) {
        Some(Intent::Edit(paths)) if paths.iter().all(|at| is_below(at, notes)) => Intent::Harmless,
        intent => intent.unwrap_or(Intent::Foreign),
    };
    ToolUse { name, intent, input, cwd }
}

fn intent(name: &str, input: &Value) -> Option<Intent> {
    let text = |key: &str| input[key].as_str();
    let path = || text("path").map(|path| vec![FsPath::from(path)]);
    Some(match name {
        "bash" => Intent::Command(text("command")?.to_owned()),
        "write_bash" => Intent::Command(text("input")?.to_owned()),
        "view" => Intent::Read(path()?),
        "str_replace_editor" if text("command") == Some("view") => Intent::Read(path()?),
        "create" | "edit" | "str_replace_editor" => Intent::Edit(path()?),
        "apply_patch" => {
            let paths = patched(input.as_str().or(text("input"))?);
            (!paths.is_empty()).then_some(Intent::Edit(paths))?
        }
        "grep" | "rg" | "glob" => Intent::Read(match &input["paths"] {
            Value::Array(paths) => paths.iter().filter_map(Value::as_str).map(Into::into).collect(),
            one => vec![one.as_str().unwrap_or(".").into()],
        }),
        "lsp" => {
            let file = vec![text("file").unwrap_or(".").into()];
            if text("operation")? == "rename" { Intent::Edit(file) } else { Intent::Read(file) }
        }
        "task" => Intent::Delegate,
        _ if reads_github(name) => Intent::Harmless,
        _ if HARMLESS.contains(&name) || ours(name).is_some() => Intent::Harmless,
        _ => return None,
    })
}

/// Whether this is a tool of its built-in GitHub server that only reads.
fn reads_github(name: &str) -> bool {
    name.strip_prefix("github-mcp-server-").is_some_and(|tool| {
        (tool.ends_with("_read") && !tool.starts_with("mark_"))
            || ["get_", "list_", "search_"].iter().any(|it| tool.starts_with(it))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_tool_has_its_intent() {
        let paths = |paths: &[&str]| paths.iter().copied().map(FsPath::from).collect();
        let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n+*** Add File: c\n";
        for (name, input, intent) in [
            ("bash", json!({"command": "ls"}), Intent::Command("ls".to_owned())),
            ("bash", json!(r#"{"command": "ls"}"#), Intent::Command("ls".to_owned())),
            ("bash", json!({}), Intent::Foreign),
            ("rg", json!({"paths": ["a", "b"]}), Intent::Read(paths(&["a", "b"]))),
            ("glob", json!({"pattern": "*"}), Intent::Read(paths(&["."]))),
            ("apply_patch", json!(patch), Intent::Edit(paths(&["a", "b"]))),
            ("apply_patch", json!("nonsense"), Intent::Foreign),
            ("create", json!({"path": "/notes/plan.md"}), Intent::Harmless),
            ("edit", json!({"path": "/notes/../a"}), Intent::Edit(paths(&["/notes/../a"]))),
            ("orrerix-report", json!({}), Intent::Harmless),
            ("lsp", json!({"operation": "rename", "file": "a"}), Intent::Edit(paths(&["a"]))),
            ("lsp", json!({"operation": "workspaceSymbol"}), Intent::Read(paths(&["."]))),
            ("send_inbox", json!({}), Intent::Harmless),
            ("github-mcp-server-issue_read", json!({}), Intent::Harmless),
            ("github-mcp-server-merge_pull_request", json!({}), Intent::Foreign),
            ("github-mcp-server-mark_all_notifications_read", json!({}), Intent::Foreign),
            ("task", json!({}), Intent::Delegate),
            ("own-lookup", json!({}), Intent::Foreign),
        ] {
            assert_eq!(
                call(name.to_owned(), input, None, "/notes".as_ref()).intent,
                intent,
                "{name}"
            );
        }
    }
}
