//! How a user sets up each CLI, and what its models call its tools.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod pi;

use std::path::Path;

pub(crate) use self::claude::Claude;
pub(crate) use self::codex::Codex;
pub(crate) use self::copilot::Copilot;
pub(crate) use self::gemini::Gemini;
pub(crate) use self::opencode::Opencode;
pub(crate) use self::pi::Pi;
use crate::model::Call;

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
    fn tells_reset(&self) -> bool;

    /// A text of ours as its model gets it.
    fn as_read(&self, text: String) -> String {
        text
    }

    /// The name that its model sees for one of orrerix's tools.
    fn our_tool(&self, name: &str) -> String;

    /// A call of `lookup` on the user's own MCP server.
    fn own_tool(&self) -> Call;

    fn shell(&self, command: &str) -> Call;

    /// Creates a file. The path is absolute, and the text ends with a newline.
    fn write(&self, path: &Path, text: &str) -> Call;

    fn read(&self, path: &Path) -> Call;
}
