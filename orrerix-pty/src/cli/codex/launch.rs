//! codex's command line. Each `-c` outranks the repository's settings and the user's, and a table
//! is merged with theirs.

use std::path::{Path, PathBuf};

use orrerix_engine::Role;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use sha2::{Digest, Sha256};
use toml::{Table, Value};

use crate::Error;
use crate::cli::{Plan, SERVER, Setup, jsonc};
use crate::endpoint::CREDENTIAL;

/// Each event that we hook, as settings name it and as the record of trusted hooks does.
const EVENTS: [(&str, &str); 8] = [
    ("SessionStart", "session_start"),
    ("UserPromptSubmit", "user_prompt_submit"),
    ("PreToolUse", "pre_tool_use"),
    ("PermissionRequest", "permission_request"),
    ("PostModelRequest", "post_model_request"),
    ("PostCompact", "post_compact"),
    ("Stop", "stop"),
    ("Interrupt", "interrupt"),
];

/// The longest timeout that codex grants an `Interrupt` hook, in seconds.
const INTERRUPT_TIMEOUT: u64 = 3;

/// An administrator's rules, which outrank every `-c`.
const REQUIREMENTS: &str = "/etc/codex/requirements.toml";

const CACHE_VARIABLES: [&str; 5] =
    ["XDG_CACHE_HOME", "CARGO_HOME", "CARGO_TARGET_DIR", "GOCACHE", "GOMODCACHE"];
const HOME_CACHES: [&str; 8] =
    [".cache", ".cargo", ".gradle", ".m2", ".npm", ".nuget", "go/pkg", "Library/Caches"];

pub(super) fn plan(setup: &Setup<'_>) -> Result<Plan, Error> {
    check_hooks_are_on(Path::new(REQUIREMENTS))?;
    let (agent, workspace) = (setup.agent, &setup.launch.workspace.dir);
    let mut plan = Plan::default();
    plan.args(agent.session.as_ref().map(|_| "resume"));
    // A shared server would run this pane's commands with another pane's environment.
    plan.args(["--no-daemon", "--cd"]);
    plan.args([workspace.as_os_str()]);
    plan.args(agent.agent.model.iter().flat_map(|model| ["--model", model.as_str()]));
    if let Some(effort) = &agent.agent.effort {
        set(&mut plan, "model_reasoning_effort", effort.as_str());
    }
    if setup.trusts_folder {
        let trusted = (text(&setup.launch.project)?, table([("trust_level", "trusted")]));
        set(&mut plan, "projects", table([trusted]));
    }
    let instructions = own_instructions(setup).map(|own| own + "\n\n").unwrap_or_default();
    set(&mut plan, "developer_instructions", instructions + &agent.instructions);
    set(&mut plan, "check_for_update_on_startup", false);
    set(&mut plan, "agents.enabled", false);
    // Its tools for starting and prompting other conversations give way to a server of this name.
    let no_server = table::<Value>([("command", "false".into()), ("enabled", false.into())]);
    set(&mut plan, "mcp_servers.codex_tui", no_server);
    // A background agent would rewrite them with this role's instructions, and through its gate.
    set(&mut plan, "features.memories", false);
    // What a model types into a command's terminal passes no hook.
    set(&mut plan, "features.unified_exec_tty", false);
    set(&mut plan, &format!("mcp_servers.{SERVER}"), server(setup));
    hook(&mut plan, setup);
    confine(&mut plan, setup)?;

    plan.last.push("--".into());
    plan.last.extend(agent.session.iter().map(|session| session.as_str().into()));
    Ok(plan)
}

fn server(setup: &Setup<'_>) -> Value {
    table::<Value>([
        ("command", setup.host.into()),
        ("args", setup.mcp_args().to_vec().into()),
        ("env_vars", vec![CREDENTIAL].into()),
        ("enabled", true.into()),
        // The first request waits for the tools, and has them without searching.
        ("required", true.into()),
        ("startup_timeout_sec", 60.into()),
        ("omit_tools_from", vec!["deferred", "code_mode"].into()),
        ("default_tools_approval_mode", "approve".into()),
    ])
}

fn check_hooks_are_on(requirements: &Path) -> Result<(), Error> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Requirements {
        allow_managed_hooks_only: bool,
        features: Features,
    }
    #[derive(Default, Deserialize)]
    struct Features {
        #[serde(alias = "codex_hooks")]
        hooks: Option<bool>,
    }
    let setting = match read(requirements).unwrap_or_default() {
        Requirements { allow_managed_hooks_only: true, .. } => "allow_managed_hooks_only",
        Requirements { features: Features { hooks: Some(false) }, .. } => "features.hooks",
        _ => return Ok(()),
    };
    Err(jsonc::hooks_are_off("codex", setting, requirements))
}

/// Adds our hooks, and vouches for exactly these. Any other new hook still needs the person.
fn hook(plan: &mut Plan, setup: &Setup<'_>) {
    set(plan, "features.hooks", true);
    let mut trusted = Table::new();
    let hooks = EVENTS.map(|(event, key)| {
        (event, key, if event == "PreToolUse" { setup.gate(event) } else { setup.hook(event) })
    });
    let after = setup.after_tool().map(|command| ("PostToolUse", "post_tool_use", command));
    for (event, key, command) in hooks.into_iter().chain(after) {
        let timeout = match event {
            "Interrupt" => INTERRUPT_TIMEOUT,
            _ => setup.hook_timeout.as_secs(),
        };
        // codex hashes this form, whose keys are in order.
        let form =
            json!({"async": false, "command": command, "timeout": timeout, "type": "command"});
        let digest = Sha256::digest(json!({"event_name": key, "hooks": [form]}).to_string());
        let digest: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        let state = table([("trusted_hash", format!("sha256:{digest}"))]);
        trusted.insert(format!("/<session-flags>/config.toml:{key}:0:0"), state);

        let hook = table::<Value>([
            ("type", "command".into()),
            ("command", command.into()),
            ("timeout", timeout.cast_signed().into()),
        ]);
        set(plan, &format!("hooks.{event}"), vec![table([("hooks", vec![hook])])]);
    }
    set(plan, "hooks.state", trusted);
}

/// Chooses the sandbox, and whether codex may ask to leave it.
fn confine(plan: &mut Plan, setup: &Setup<'_>) -> Result<(), Error> {
    let (launch, role) = (setup.launch, setup.agent.role);
    if role == Role::Worker {
        // Under `never`, codex would refuse `rm -rf` outright. Its question goes to our hook.
        plan.args(["--sandbox", "danger-full-access", "--ask-for-approval", "on-request"]);
        return Ok(());
    }
    let caches = caches(setup);
    // A rule of the user's or the repository's that allows a command also lifts the sandbox for
    // it, unless there is something that may not be read.
    let unreadable = setup.write("codex/unreadable", "")?;
    let mut access = vec![(":root", "read"), (&unreadable, "deny")];
    if role == Role::Reviewer {
        let caches = caches.iter().filter_map(|path| path.to_str());
        access.extend(caches.chain([":tmpdir", "/tmp"]).map(|path| (path, "write")));
        for kept in launch.workspace.git_dirs.iter().chain([&launch.project]) {
            access.push((text(kept)?, "read"));
        }
        access.push((text(&launch.workspace.dir)?, "write"));
    }
    // A repository could add to a profile whose name it knew.
    let name = format!("orrerix-{}", uuid::Uuid::new_v4().simple());
    let profile = [("filesystem", table(access)), ("network", table([("enabled", true)]))];
    set(plan, &format!("permissions.{name}"), table(profile));
    set(plan, "default_permissions", name);
    plan.args(["--ask-for-approval", "never"]);
    Ok(())
}

/// The folders outside the workspace that builds and tests write to.
fn caches(setup: &Setup<'_>) -> Vec<PathBuf> {
    let named = CACHE_VARIABLES.iter().filter_map(|name| setup.env.get(name)).map(PathBuf::from);
    let home = setup.env.get("HOME").map(Path::new);
    let usual = home.into_iter().flat_map(|home| HOME_CACHES.map(|name| home.join(name)));
    named.chain(usual).filter(|path| path.is_absolute() && path.is_dir()).collect()
}

/// The user's own added instructions, which ours would otherwise replace.
fn own_instructions(setup: &Setup<'_>) -> Option<String> {
    #[derive(Deserialize)]
    struct Config {
        developer_instructions: String,
    }
    let usual = || Some(Path::new(setup.env.get("HOME")?).join(".codex"));
    let home = setup.env.get("CODEX_HOME").map(PathBuf::from).or_else(usual)?;
    read::<Config>(&home.join("config.toml")).map(|config| config.developer_instructions)
}

/// A file that cannot be read is for codex to complain of.
fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    toml::from_slice(&jsonc::content(path).ok()?).ok()
}

fn set(plan: &mut Plan, key: &str, value: impl Into<Value>) {
    plan.args(["-c".to_owned(), format!("{key}={}", value.into())]);
}

/// Of entries with the same key, the last counts.
fn table<'a, V: Into<Value>>(entries: impl IntoIterator<Item = (&'a str, V)>) -> Value {
    Value::Table(entries.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect())
}

fn text(path: &Path) -> Result<&str, Error> {
    path.to_str().ok_or_else(|| {
        let path = path.display();
        Error::Launch(format!("codex takes only UTF-8 paths; rename {path}, or use another CLI"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requirements_that_turn_our_hooks_off_refuse_the_launch() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("requirements.toml");
        check_hooks_are_on(&file).unwrap();
        for (text, named) in [
            ("allowed_sandbox_modes = ['read-only']\n[features]\nhooks = true", None),
            ("allow_managed_hooks_only = true", Some("`allow_managed_hooks_only`")),
            ("[features]\nhooks = false", Some("`features.hooks`")),
        ] {
            std::fs::write(&file, text).unwrap();
            let refusal = check_hooks_are_on(&file).err().map(|why| why.to_string());
            assert_eq!(refusal.as_deref().and_then(|it| it.split(' ').next()), named);
        }
    }
}
