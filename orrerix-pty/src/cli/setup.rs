//! What a CLI's module is given to build a launch from, and what it gives back.

use std::ffi::OsString;
use std::time::Duration;

use orrerix_engine::driver::Environment;
use orrerix_engine::{AgentLaunch, Launch, Role};
use serde_json::Value;

use crate::Error;
use crate::endpoint::{self, ENTRY};

/// All that is known of a launch. The paths that are text here are absolute.
pub(crate) struct Setup<'a> {
    /// The pane, its project and its workspace.
    pub(crate) launch: &'a Launch,
    /// The role, model, effort, session, instructions and documents. Its `brief` is not for the
    /// line, which any user of the machine can read: it is delivered like every later text.
    pub(crate) agent: &'a AgentLaunch,
    /// Whether the person has said that the CLI may skip its question about trusting the folder.
    pub(crate) trusts_folder: bool,
    /// The environment that the program gets, before [`Plan::env`].
    pub(crate) env: &'a Environment,
    /// The pane's private folder, which exists and outlasts the launch.
    pub(crate) folder: &'a str,
    /// The host's executable.
    pub(crate) host: &'a str,
    /// The secret value of [`endpoint::CREDENTIAL`], which is in `env`. Hooks and the MCP server
    /// need that variable, so pass it on where the CLI filters theirs. Keep it out of arguments.
    pub(crate) credential: &'a str,
    /// The timeout to give the CLI for a gate, in whole seconds. The gate denies before that.
    pub(crate) hook_timeout: Duration,
}

/// How to start a CLI. Its line is the program, `args`, the user's own arguments, then `last`.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// Subcommands and options.
    pub(crate) args: Vec<OsString>,
    /// What must end the line, such as `--` and what follows it.
    pub(crate) last: Vec<OsString>,
    /// Variables to set.
    pub(crate) env: Vec<(OsString, OsString)>,
}

impl Plan {
    /// Adds to `args`.
    pub(crate) fn args(&mut self, args: impl IntoIterator<Item = impl Into<OsString>>) {
        self.args.extend(args.into_iter().map(Into::into));
    }

    /// Adds to `env`.
    pub(crate) fn env(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.env.push((name.into(), value.into()));
    }
}

impl Setup<'_> {
    /// The arguments that make [`Setup::host`] our MCP server, on standard input and output.
    pub(crate) fn mcp_args(&self) -> [&'static str; 2] {
        [ENTRY, "mcp"]
    }

    /// The shell command for a hook that tells us of `event`. It always exits 0.
    pub(crate) fn hook(&self, event: &str) -> String {
        format!("{} {ENTRY} hook {}", quoted(self.host), quoted(event))
    }

    /// The shell command for a hook that runs after each tool, whether that failed or not. Only a
    /// workflow's step has one: nobody else needs to know, and each costs a process.
    pub(crate) fn after_tool(&self) -> Option<String> {
        self.launch.step.as_ref().map(|_| self.hook(super::RETURNED))
    }

    /// Whether the agent keeps its CLI's tools for editing files.
    pub(crate) fn may_edit(&self) -> bool {
        self.agent.role == Role::Worker
    }

    /// Whether anybody wants to know what its model says. Only a lead speaks to a person.
    pub(crate) fn is_lead(&self) -> bool {
        self.agent.role == Role::Lead
    }

    /// Our tools that this agent has.
    pub(crate) fn tools(&self) -> Vec<orrerix_engine::ToolSpec> {
        self.launch.agent_role().map(orrerix_engine::ToolSpec::of).unwrap_or_default()
    }

    /// The shell command for the hook that runs before each tool. It prints the CLI's `ruling`
    /// and exits 0, or exits 2 if it cannot run at all.
    pub(crate) fn gate(&self, event: &str) -> String {
        let args = self.gate_args().join(" ");
        // A pane is closed with HUP, and a CLI that outlives its hook may take that for a yes.
        format!("trap '' HUP; {} {args} {} || exit 2", quoted(self.host), quoted(event))
    }

    fn gate_args(&self) -> [String; 4] {
        let wait = endpoint::gate_wait(self.hook_timeout).as_millis();
        [ENTRY.to_owned(), "gate".to_owned(), self.agent.agent.cli.to_string(), wait.to_string()]
    }

    /// The start of a plugin that is an ES module. It defines `tell`, `ask`, `returned` and
    /// `listen`, which are described in `prelude.js`.
    pub(crate) fn prelude(&self) -> String {
        let entry = serde_json::json!({
            "host": self.host,
            "hook": [ENTRY, "hook"],
            "gate": self.gate_args(),
            "listen": [ENTRY, "listen"],
            "returned": self.after_tool().map(|_| super::RETURNED),
        });
        format!("const ENTRY = {entry};\n{}", include_str!("prelude.js"))
    }

    /// Writes a plugin that has [`Setup::prelude`] and `launch`, as `LAUNCH`, before its `source`.
    pub(crate) fn plugin(&self, name: &str, launch: &Value, source: &str) -> Result<String, Error> {
        self.write(name, format!("{}\nconst LAUNCH = {launch};\n\n{source}", self.prelude()))
    }

    /// Writes a file below [`Setup::folder`], with any folders in `name`, and gives its path.
    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<String, Error> {
        let path = format!("{}/{name}", self.folder);
        crate::folders::write(path.as_ref(), content.as_ref())?;
        Ok(path)
    }

    /// The session to reopen, or a new id for a CLI that lets us choose.
    pub(crate) fn session_or_new(&self) -> String {
        let new = || uuid::Uuid::new_v4().to_string();
        self.agent.session.as_ref().map_or_else(new, ToString::to_string)
    }
}

/// One word for a POSIX shell.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
