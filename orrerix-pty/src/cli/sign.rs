//! The common vocabulary into which each CLI's hooks, transcript and screen are translated.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use orrerix_engine::{Intent, SessionId, Timestamp, Usage};
use serde_json::Value;

/// What one hook call said.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Heard {
    /// The session that it speaks of. The first one named is the pane's. Of any other, such as a
    /// copy of the CLI that the agent started, only the tool and [`Sign::Used`] count.
    pub(crate) session: Option<SessionId>,
    /// What happened, in order.
    pub(crate) signs: Vec<Sign>,
    /// The tool that is about to run, if the hook is a gate.
    pub(crate) tool: Option<ToolUse>,
    /// What a hook that is no gate prints.
    pub(crate) reply: String,
}

/// Something that a CLI did. Repeating one does no harm, but for `Used`, `Accepted`, `Said` and
/// `Compacted`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Sign {
    /// It has passed its start-up dialogs and takes input.
    Ready,
    /// The person began another conversation in this pane, so [`Heard::session`] is now the pane's.
    Switched,
    /// It writes this file, whose lines go to [`Cli::transcript`](super::Cli::transcript). The
    /// file need not exist yet.
    Transcript(PathBuf),
    /// One of its subagents writes this file, of which only the tokens count.
    SubagentTranscript(PathBuf),
    /// It took a prompt from us or a person, with this text if it says. Only a text with our
    /// prefix, or an unknown one, confirms a delivery.
    Accepted(Option<String>),
    /// Its model said this in the open: no thought, no summary, and nothing of a subagent's.
    Said(String),
    /// The turn ends with these words, whose `Said` may be yet to come.
    LastWords(String),
    /// It has replaced the conversation with a summary.
    Compacted,
    /// A request has failed, and it may make it again. That is over once the model answers.
    Retrying {
        /// The error.
        words: String,
        /// How long it waits first, if it says.
        wait: Duration,
    },
    /// A turn is under way, and waits on no person. A gate implies it.
    Working,
    /// It asks the person something, in these words, which may be empty. That is over at any sign
    /// of a turn going on or ending, or at `Prompt` or `Busy` after a `Dialog` or a key.
    Asking(String),
    /// The turn is over.
    Ended,
    /// The turn is over, but a helper or a background job will start another.
    Waiting,
    /// The turn was stopped by a key.
    Interrupted,
    /// The turn failed for good, in these words of the CLI. The user's `limit_wordings` can make
    /// a usage limit of it. An `Ended` just before or after is ignored.
    Failed(String),
    /// The turn failed on a usage limit.
    Limit {
        /// What the CLI said.
        words: String,
        /// When the limit resets, if it said.
        resets_at: Option<Timestamp>,
    },
    /// It used this many more tokens.
    Used(Usage),
}

impl Sign {
    /// [`Sign::Retrying`], where the CLI does not say when.
    pub(crate) fn retrying(words: String) -> Self {
        Self::Retrying { words, wait: Duration::ZERO }
    }
}

/// A call of one of the CLI's own tools.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ToolUse {
    /// The tool, as the CLI names it.
    pub(crate) name: String,
    /// What it would do. Paths are as the model gave them, and are resolved later.
    pub(crate) intent: Intent,
    /// The arguments that an approval is tied to. Those of a command are ignored: its text counts.
    pub(crate) input: Value,
    /// Where it runs, if the CLI says. It may be relative to the workspace.
    pub(crate) cwd: Option<PathBuf>,
}

/// What a CLI's screen and title say about it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Shows {
    /// Nothing certain. Hooks alone decide, and no Enter is repeated.
    #[default]
    Unknown,
    /// Its input box, with no turn under way. If this lasts for seconds, the turn has ended.
    Prompt,
    /// Its input box, with no sign yet that our gate is in place. It is given no key, not even a
    /// person's.
    Unguarded,
    /// A turn under way.
    Busy,
    /// A turn that keeps retrying an error which will not pass, with the CLI's words for it. The
    /// turn has failed, and is interrupted.
    Failing(String),
    /// A turn that retries an error which may pass, with the CLI's words for it.
    Retrying(String),
    /// A dialog or a menu, which a key would answer.
    Dialog,
    /// Its own question about a call that our gate has allowed, where Enter allows it once.
    Formality,
    /// A menu that a provider's refusal has opened. It is left at once, so that the CLI can take a
    /// text when the run goes on.
    Refusal {
        /// [`Sign::Failed`] or [`Sign::Limit`].
        sign: Sign,
        /// The key that ends the turn and chooses nothing else.
        stop: char,
    },
}

/// A pane's screen as text.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct View<'a> {
    /// The window title.
    pub(crate) title: &'a str,
    /// The visible rows, from the top, without trailing spaces.
    pub(crate) rows: &'a [String],
    /// Whether bracketed paste is on. Nothing is pasted until it is.
    pub(crate) takes_paste: bool,
}

impl<'a> View<'a> {
    /// The last `count` rows that are not blank, from the bottom up, trimmed.
    pub(crate) fn bottom(&self, count: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.rows.iter().rev().map(|row| row.trim()).filter(|row| !row.is_empty()).take(count)
    }

    /// Whether some row holds this text.
    pub(crate) fn contains(&self, text: &str) -> bool {
        self.rows.iter().any(|row| row.contains(text))
    }

    /// The lower part of the screen, for a person to read.
    pub(crate) fn quote(&self) -> String {
        let worded = |row: &&str| row.contains(char::is_alphanumeric);
        let mut room = 1_600_usize;
        let fits = |row: &&str| room.checked_sub(row.chars().count()).map(|r| room = r).is_some();
        let unframed = self.bottom(40).map(|row| row.trim_matches(['│', '┃', ' ']));
        let mut rows: Vec<_> = unframed.filter(worded).take(30).take_while(fits).collect();
        rows.reverse();
        if rows.is_empty() { "(nothing)".to_owned() } else { rows.join("\n") }
    }
}

/// Whether a path, as it is written, names something in a folder.
pub(super) fn is_below(path: &Path, folder: &Path) -> bool {
    let rest = path.strip_prefix(folder).ok().filter(|_| folder.is_absolute());
    rest.is_some_and(|rest| rest.components().all(|part| part != Component::ParentDir))
}
