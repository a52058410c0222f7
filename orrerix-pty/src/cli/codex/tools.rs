//! What codex's tools would do.

use orrerix_engine::Intent;

use super::transcript::Transcript;
use crate::cli::ToolUse;
use crate::cli::hooks::Payload;
use crate::cli::patch::patched;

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
        // `web.run`, its web search.
        | "webrun"
        | "get_goal"
        | "get_context_remaining"
        | "new_context"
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn its_web_search_and_its_own_records_are_harmless() {
        for (name, expected) in [
            ("webrun", Intent::Harmless),
            ("get_goal", Intent::Harmless),
            ("get_context_remaining", Intent::Harmless),
            ("create_goal", Intent::Foreign),
            ("mcp__web__run", Intent::Foreign),
        ] {
            let call = json!({"session_id": "s", "tool_name": name});
            assert_eq!(intent(&serde_json::from_value(call).unwrap()), expected, "{name}");
        }
    }
}
