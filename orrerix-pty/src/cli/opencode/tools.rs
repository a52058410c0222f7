//! What each of opencode's tools would do.

use std::path::PathBuf;

use orrerix_engine::Intent;
use serde::Deserialize;
use serde_json::Value;

use crate::cli::ToolUse;
use crate::cli::patch::patched;

/// Translates a call. `cwd` is the folder of a copy of the CLI, and `ours` names our own tools.
pub(super) fn tool_use(
    name: String,
    input: Value,
    mut cwd: Option<PathBuf>,
    ours: &[String],
) -> serde_json::Result<ToolUse> {
    let text = |key: &str| <&str>::deserialize(&input[key]);
    let intent = match name.as_str() {
        "bash" => {
            if let Ok(folder) = text("workdir") {
                cwd.get_or_insert_default().push(folder);
            }
            Intent::Command(text("command")?.to_owned())
        }
        "edit" | "write" => Intent::Edit(vec![text("filePath")?.into()]),
        "apply_patch" => Intent::Edit(patched(text("patchText")?)),
        "read" | "lsp" => Intent::Read(vec![text("filePath")?.into()]),
        "glob" | "grep" => Intent::Read(vec![text("path").unwrap_or(".").into()]),
        "task" => Intent::Delegate,
        // `invalid` only words a mistake.
        "invalid" | "question" | "skill" | "todowrite" | "webfetch" | "websearch" => {
            Intent::Harmless
        }
        "list_mcp_resources" | "list_mcp_resource_templates" | "read_mcp_resource" => {
            Intent::Harmless
        }
        _ if ours.contains(&name) => Intent::Harmless,
        _ => Intent::Foreign,
    };
    Ok(ToolUse { name, intent, input, cwd })
}
