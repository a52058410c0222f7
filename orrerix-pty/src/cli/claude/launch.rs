//! claude's command line, and the files that it names.

use serde_json::{Map, Value, json};

use crate::Error;
use crate::cli::{EQUIPPED, Plan, SERVER, Setup};

/// The one way to skip the question about the folder without storing an answer. claude still
/// ignores what the repository's settings would allow.
pub(super) const SKIP_TRUST: &str = "CLAUDE_CODE_SANDBOXED";

const NO_JOBS: &str = "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS";

/// Tools that wait for a person, leave the workspace, or start turns after the run has moved on.
const UNATTENDED: &str = "AskUserQuestion,EnterPlanMode,ExitPlanMode,EnterWorktree,ExitWorktree,\
                          CronCreate,ScheduleWakeup";
const EDITING: &str = "Edit,Write,NotebookEdit";

const TOLD: [&str; 6] = [
    "PostCompact",
    "UserPromptSubmit",
    "PermissionRequest",
    "SubagentStart",
    "Stop",
    "StopFailure",
];

pub(super) fn plan(setup: &Setup<'_>) -> Result<Plan, Error> {
    let agent = setup.agent;
    // Without `alwaysLoad`, the model would have to search for `report`.
    let server = json!({"command": setup.host, "args": setup.mcp_args(), "alwaysLoad": true});
    let servers = json!({"mcpServers": {SERVER: server}});
    let editing = (!setup.may_edit()).then_some(EDITING);
    let barred = [Some(UNATTENDED), editing, setup.is_lead().then_some("Monitor")];
    let barred = barred.into_iter().flatten().collect::<Vec<_>>().join(",");
    let opening = if agent.session.is_some() { "--resume" } else { "--session-id" };

    let mut plan = Plan::default();
    plan.args(["--mcp-config", &setup.write("mcp.json", servers.to_string())?]);
    plan.args(["--disallowedTools", &barred]);
    plan.args(["--settings", &setup.write("settings.json", settings(setup).to_string())?]);
    plan.args(["--append-system-prompt-file", &setup.write("role.md", &agent.instructions)?]);
    plan.args(["--permission-mode", "manual", opening, &setup.session_or_new()]);
    plan.args(agent.agent.model.iter().flat_map(|model| ["--model", model.as_str()]));
    plan.args(agent.agent.effort.iter().flat_map(|effort| ["--effort", effort.as_str()]));
    if setup.is_lead() {
        // Its helpers' reports wait for its turn to end, which a job that runs on would prevent.
        plan.env(NO_JOBS, "1");
    }
    if setup.trusts_folder {
        plan.env(SKIP_TRUST, "1");
    }
    Ok(plan)
}

/// These outrank the repository's settings and the user's, and their hooks run beside ours.
fn settings(setup: &Setup<'_>) -> Value {
    let timeout = setup.hook_timeout.as_secs();
    let hook = |event: &str, commands: &[String]| {
        let hook = |command| json!({"type": "command", "command": command, "timeout": timeout});
        (event.to_owned(), json!([{"hooks": commands.iter().map(hook).collect::<Vec<_>>()}]))
    };
    // Its first request waits for these hooks, but not for our server, and could lack `report`.
    let start = hook("SessionStart", &[setup.hook("SessionStart"), setup.hook(EQUIPPED)]);
    let after = ["PostToolUse", "PostToolUseFailure"]
        .map(|event| Some(hook(event, &[setup.after_tool()?])));
    let hooks: Map<_, _> = (TOLD.map(|event| hook(event, &[setup.hook(event)])).into_iter())
        .chain(after.into_iter().flatten())
        .chain([start, hook("PreToolUse", &[setup.gate("PreToolUse")])])
        .collect();
    json!({
        "hooks": hooks,
        "disableAllHooks": false,
        // Whether a run goes on after a limit is the person's choice, made with `--on-limit`.
        "autoContinueAtUsageLimit": false,
        // Each suggestion costs a request, and nobody is there to read it.
        "promptSuggestionEnabled": false,
    })
}
