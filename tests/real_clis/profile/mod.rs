//! How a user sets up each CLI, and what its models call its tools.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod pi;

use std::path::Path;

use serde_json::json;

pub(crate) use self::claude::Claude;
pub(crate) use self::codex::Codex;
pub(crate) use self::copilot::Copilot;
pub(crate) use self::gemini::Gemini;
pub(crate) use self::opencode::Opencode;
pub(crate) use self::pi::Pi;
use crate::model::{Call, Failure};

/// The dummy key of every provider.
const KEY: &str = "dummy-key-for-the-scripted-model";

/// What a CLI's own settings must say.
pub(crate) struct Setup<'a> {
    /// The user's home folder.
    pub(crate) home: &'a Path,
    /// Where the scripted model is, before any `/v1`.
    pub(crate) url: &'a str,
    /// The checkout that the user has told the CLI to trust, if any.
    pub(crate) trusted: Option<&'a Path>,
    /// The user's own MCP server, for `node` to run under the name `own`. Its tool is `lookup`.
    pub(crate) own_server: &'a Path,
}

/// A model and an effort that are not the CLI's defaults.
pub(crate) struct Choice {
    /// The model, as the user names it.
    pub(crate) model: &'static str,
    /// The model, as the provider is asked for it.
    pub(crate) asked_for: &'static str,
    pub(crate) effort: Option<&'static str>,
}

/// The question whether a folder is trusted.
pub(crate) struct TrustDialog {
    /// Words that it shows.
    pub(crate) words: &'static str,
    /// The keys that say yes, one by one.
    pub(crate) yes: &'static [&'static str],
}

/// What a CLI's models call its tools, each followed by the names of its arguments.
pub(crate) struct Tools {
    /// What stands before the name of an MCP server, and between that and its tool's.
    pub(crate) mcp: [&'static str; 2],
    pub(crate) shell: [&'static str; 2],
    /// It takes the path, then the text.
    pub(crate) write: [&'static str; 3],
    pub(crate) read: [&'static str; 2],
}

/// What a person types in a CLI's pane, and what it shows them.
pub(crate) struct Controls {
    /// Words that show once it takes a prompt.
    pub(crate) ready: &'static str,
    /// The key that stops a turn.
    pub(crate) stop: &'static str,
    /// The words with which it asks for that key once more, if it does.
    pub(crate) again: Option<&'static str>,
    /// The command that replaces the conversation with a summary.
    pub(crate) compact: &'static str,
    /// The command that begins a new conversation.
    pub(crate) clear: &'static str,
}

impl Controls {
    const fn usual(ready: &'static str) -> Self {
        Self { ready, stop: "\x1b", again: None, compact: "/compact", clear: "/clear" }
    }
}

/// All that the scenarios know of one CLI.
pub(crate) trait Profile: Sync {
    /// Its program, and its name in orrerix.
    fn name(&self) -> &'static str;

    /// Writes its settings as a user would, and gives the variables that such a user exports.
    fn set_up(&self, setup: &Setup<'_>) -> Vec<(&'static str, String)>;

    /// Its settings and its record of trust, without what it notes down for itself at each start.
    fn settings(&self, home: &Path) -> String;

    /// Deletes its saved conversations.
    fn forget_sessions(&self, home: &Path);

    /// The arguments with which it answers one prompt, runs any tool unasked, and exits.
    fn one_shot(&self, prompt: &str) -> Vec<String>;

    fn choice(&self) -> Choice;

    /// The file in which a repository gives it instructions.
    fn instructions_file(&self) -> &'static str;

    /// Files, by path and content, with which a repository would allow its agents everything.
    fn widening(&self) -> Vec<(&'static str, String)>;

    /// What it asks in a folder that it does not trust, if anything.
    fn trust_dialog(&self) -> Option<TrustDialog>;

    /// Whether it passes on when a usage limit resets.
    fn tells_reset(&self) -> bool {
        true
    }

    /// A failure that it retries for well over ten seconds, if there is one.
    fn retries(&self) -> Option<Failure> {
        Some(Failure::Outage)
    }

    /// A text of ours as its model gets it.
    fn as_read(&self, text: String) -> String {
        text
    }

    fn controls(&self) -> Controls;

    fn tools(&self) -> Tools;

    /// The name that its model sees for one of orrerix's tools.
    fn our_tool(&self, name: &str) -> String {
        let [before, between] = self.tools().mcp;
        format!("{before}orrerix{between}{name}")
    }

    /// A call of `lookup` on the user's own MCP server.
    fn own_tool(&self) -> Call {
        let [before, between] = self.tools().mcp;
        Call::new(format!("{before}own{between}lookup"), json!({}))
    }

    fn shell(&self, command: &str) -> Call {
        let [name, text] = self.tools().shell;
        Call::new(name, json!({text: command}))
    }

    /// Creates a file. The path is absolute, and the text ends with a newline.
    fn write(&self, path: &Path, text: &str) -> Call {
        let [name, at, content] = self.tools().write;
        Call::new(name, json!({at: path, content: text}))
    }

    fn read(&self, path: &Path) -> Call {
        let [name, at] = self.tools().read;
        Call::new(name, json!({at: path}))
    }

    /// A call that starts one of its own subagents, if it has any.
    fn subagent(&self, _task: &str) -> Option<Call> {
        None
    }
}
