//! What codex's tools would do.

use orrerix_engine::{FsPath, Intent};

use super::transcript::Transcript;
use crate::cli::ToolUse;
use crate::cli::hooks::Payload;

/// The lines of a patch that name a file.
const HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

pub(super) fn tool_use(call: &Payload, transcript: &Transcript) -> ToolUse {
    let (name, input) = (call.tool_name.clone(), call.tool_input.clone());
    let cwd = match call.cwd.as_deref() {
        Some(turn) if name == "Bash" => Some(transcript.workdir(turn)),
        _ => call.cwd.clone(),
    };
    ToolUse { name, intent: intent(call), input, cwd }
}

fn intent(call: &Payload) -> Intent {
    let command = call.argument("command");
    match call.tool_name.as_str() {
        "Bash" => command.map_or(Intent::Foreign, |text| Intent::Command(text.into())),
        "apply_patch" => Intent::Edit(patched(command.unwrap_or_default())),
        "view_image" => Intent::Read(call.argument("path").into_iter().map(Into::into).collect()),
        "update_plan"
        | "web_search"
        | "tool_search"
        | "wait"
        | "send_message_to_user_async"
        | "request_user_input"
        | "request_user_input_async"
        | "list_mcp_resources"
        | "list_mcp_resource_templates"
        | "read_mcp_resource" => Intent::Harmless,
        name if name.starts_with("clock") || call.is_our_tool() => Intent::Harmless,
        _ => Intent::Foreign,
    }
}

/// codex takes a header with space around it too.
fn patched(patch: &str) -> Vec<FsPath> {
    let path = |line: &str| {
        HEADERS.iter().find_map(|header| Some(line.trim().strip_prefix(header)?.trim().into()))
    };
    patch.lines().filter_map(path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_edits_every_file_that_it_names() {
        let patch = "*** Begin Patch\n*** Add File: a b\n+*** Add File: text\n \
                     *** Update File: c\n*** Move to: ../d\n@@\n-x\n*** Delete File: /e\n*** End Patch";
        assert_eq!(patched(patch), ["a b", "c", "../d", "/e"].map(FsPath::from));
    }
}
