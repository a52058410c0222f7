//! What each of its tools would do.

use std::path::Path;

use orrerix_engine::{FsPath, Intent};
use serde_json::Value;

use crate::cli::sign::is_below;
use crate::cli::{SERVER, ToolUse};

/// The tools that write files.
pub(super) const EDITORS: [&str; 2] = ["write_file", "replace"];

/// The file in its home with what it is to remember in every project.
pub(super) const MEMORY: &str = "GEMINI.md";

/// These touch only its own records or the web.
const HARMLESS: [&str; 14] = [
    "activate_skill",
    "ask_user",
    "complete_task",
    "enter_plan_mode",
    "exit_plan_mode",
    "get_internal_docs",
    "google_web_search",
    "list_background_processes",
    "list_mcp_resources",
    "read_background_output",
    "read_mcp_resource",
    "update_topic",
    "web_fetch",
    "write_todos",
];

/// `notes` is the folder where it tells its model to keep memories and scratch files.
pub(super) fn call(name: String, input: Value, notes: Option<&Path>) -> ToolUse {
    // That is `tmp/<project>` in its home.
    let memory = notes.and_then(|notes| Some(notes.parent()?.with_file_name(MEMORY)));
    let is_note =
        |path: &FsPath| notes.into_iter().chain(memory.as_deref()).any(|kept| is_below(path, kept));
    let intent = match intent(&name, &input) {
        Some(Intent::Edit(paths)) if paths.iter().all(is_note) => Intent::Harmless,
        intent => intent.unwrap_or(Intent::Foreign),
    };
    let cwd = input["dir_path"].as_str().filter(|_| matches!(intent, Intent::Command(_)));
    ToolUse { name, intent, cwd: cwd.map(Into::into), input }
}

fn intent(name: &str, input: &Value) -> Option<Intent> {
    let text = |key: &str| input[key].as_str();
    let is_ours = name.starts_with(&format!("mcp_{SERVER}_"));
    Some(match name {
        "run_shell_command" => Intent::Command(text("command")?.to_owned()),
        "read_file" => Intent::Read(vec![text("file_path")?.into()]),
        "list_directory" | "glob" | "grep_search" => {
            Intent::Read(vec![text("dir_path").unwrap_or(".").into()])
        }
        "read_many_files" => {
            let patterns = input["include"].as_array()?.iter().filter_map(Value::as_str);
            Intent::Read(patterns.map(Into::into).collect())
        }
        "invoke_agent" => Intent::Delegate,
        _ if EDITORS.contains(&name) => Intent::Edit(vec![text("file_path")?.into()]),
        _ if is_ours || HARMLESS.contains(&name) || name.starts_with("tracker_") => {
            Intent::Harmless
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tool(name: &str, input: Value) -> ToolUse {
        call(name.to_owned(), input, Some("/home/tmp/notes".as_ref()))
    }

    #[test]
    fn each_tool_has_its_intent() {
        for (name, input, intent) in [
            ("replace", json!({"file_path": "a"}), Intent::Edit(vec!["a".into()])),
            ("write_file", json!({"file_path": "/home/tmp/notes/memory/a"}), Intent::Harmless),
            ("write_file", json!({"file_path": "/home/GEMINI.md"}), Intent::Harmless),
            (
                "write_file",
                json!({"file_path": "GEMINI.md"}),
                Intent::Edit(vec!["GEMINI.md".into()]),
            ),
            ("write_file", json!({}), Intent::Foreign),
            ("grep_search", json!({"pattern": "a"}), Intent::Read(vec![".".into()])),
            ("mcp_orrerix_report", json!({}), Intent::Harmless),
            ("invoke_agent", json!({}), Intent::Delegate),
            ("mcp_own_lookup", json!({}), Intent::Foreign),
        ] {
            assert_eq!(tool(name, input).intent, intent, "{name}");
        }
    }

    #[test]
    fn only_a_command_runs_in_the_folder_that_it_names() {
        let input = json!({"command": "ls", "dir_path": "src"});
        assert_eq!(tool("run_shell_command", input.clone()).cwd, Some("src".into()));
        assert_eq!(tool("list_directory", input).cwd, None);
    }
}
