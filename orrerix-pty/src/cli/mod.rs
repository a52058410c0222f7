//! What differs between the built-in agent CLIs, and nothing else.
//!
//! A CLI is one module with a [`Builtin`], listed in [`BUILTINS`], and a type that implements
//! [`Cli`]. That type builds a launch, and translates what its CLI says into [`Sign`]s and
//! [`Shows`]. It never types, waits or signals: when a text may be typed, what confirms it, what
//! a turn's end means and which session is the pane's are decided once, in `pane::conduct`.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod hooks;
mod jsonc;
mod opencode;
mod patch;
mod pi;
mod provider;
mod setup;
mod sign;

use std::time::Duration;

use orrerix_engine::{Exit, Verdict};

pub(crate) use self::provider::may_pass;
pub(crate) use self::setup::{Plan, Setup};
pub(crate) use self::sign::{Heard, Shows, Sign, ToolUse, View};
use crate::Error;

/// The built-in CLIs, in the order in which one is picked for a user who named none: claude,
/// codex, opencode, pi, copilot, gemini.
pub(crate) const BUILTINS: &[&Builtin] = &[
    &claude::CLAUDE,
    &codex::CODEX,
    &opencode::OPENCODE,
    &pi::PI,
    &copilot::COPILOT,
    &gemini::GEMINI,
];

/// The name of our MCP server, which CLIs put in front of the names of its tools.
pub(crate) const SERVER: &str = "orrerix";

/// The hook event for a tool call that has returned. It is the same for every CLI.
pub(crate) const RETURNED: &str = "returned";

/// The hook event that is answered only once the CLI has asked for our tools.
pub(crate) const EQUIPPED: &str = "equipped";

/// The built-in CLI with this name.
pub(crate) fn builtin(name: &str) -> Option<&'static Builtin> {
    BUILTINS.iter().copied().find(|cli| cli.name == name)
}

/// What is known of a CLI without launching it.
pub(crate) struct Builtin {
    /// What users call it, and the name of its program.
    pub(crate) name: &'static str,
    /// The command that installs it.
    pub(crate) install: &'static str,
    /// The version that the module was tested against.
    pub(crate) tested: &'static str,
    /// What holds its roles and approval modes, for `doctor`.
    pub(crate) enforced: &'static str,
    /// Variables by which it tells its children that they run inside it. No pane inherits them.
    pub(crate) markers: &'static [&'static str],
    /// What its pre-tool hook prints for a verdict. The hook then exits 0. This runs in the
    /// hook's own process, which must be able to deny with no host to ask.
    pub(crate) ruling: fn(&Verdict) -> String,
    /// Makes the translator for one launch.
    pub(crate) new: fn() -> Box<dyn Cli>,
}

/// The `ruling` of a CLI whose plugin starts with [`Setup::prelude`].
pub(crate) fn plugin_ruling(verdict: &Verdict) -> String {
    serde_json::to_string(verdict).unwrap_or_default()
}

/// One launch of one CLI. It may keep what it needs between calls, which never overlap.
pub(crate) trait Cli: Send {
    /// Writes the launch's files and says how to start the program. It is called first, once.
    fn launch(&mut self, setup: &Setup<'_>) -> Result<Plan, Error>;

    /// How the CLI takes input. It is asked once, after [`Cli::launch`].
    fn manner(&self) -> Manner;

    /// Translates a hook call. `event` is what was given to [`Setup::hook`] or [`Setup::gate`],
    /// and `payload` is the hook's standard input. The CLI's hook waits until the signs have
    /// taken effect. A gate whose payload gives an error, or no tool, is denied.
    fn hook(&mut self, event: &str, payload: &str) -> serde_json::Result<Heard>;

    /// The engine has allowed the call whose gate had this payload.
    fn allowed(&mut self, _payload: &str) {}

    /// Translates one whole line of the file named by [`Sign::Transcript`]. New lines are read
    /// before each hook and call, after output, and at the exit. The lines that a reopened
    /// session already had come through here too, so that totals and seen ids can be noted, but
    /// their signs are dropped.
    fn transcript(&mut self, _line: &str) -> Vec<Sign> {
        Vec::new()
    }

    /// Says what the pane shows, after output and before any key is sent. Go by the title and
    /// by the CLI's own furniture: what a model or a command printed must never match.
    fn look(&mut self, view: &View<'_>) -> Shows;

    /// Whether the program ended because the session to reopen is missing or in use. It is asked
    /// only if the launch had a session and no prompt was accepted.
    fn lost_session(&self, _exit: &Exit) -> bool {
        false
    }

    /// Keeps the CLI from acting on parts of a typed text, such as `@file`. The text has its
    /// prefix and no control characters.
    fn escape(&self, text: String) -> String {
        text
    }
}

/// How a CLI takes input.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Manner {
    /// What shows that it has started and will not lose a text.
    pub(crate) ready: Ready,
    /// How long after that, and after a start-up dialog, it may still discard input.
    pub(crate) warm_up: Duration,
    /// How long it may take to start, or to accept its first text, while it shows nothing,
    /// something that moves, or its prompt. Any other still screen is a dialog sooner.
    pub(crate) start_within: Duration,
    /// How texts reach it.
    pub(crate) input: Input,
    /// What stands before the first row of its input box.
    pub(crate) box_marks: &'static [char],
    /// How the hint begins that an empty box may show.
    pub(crate) box_hint: Option<&'static str>,
    /// Whether it may be given a text during a turn. If so, it must confirm that one too.
    pub(crate) mid_turn: bool,
    /// The keys that stop a turn. They are sent 150 ms apart, and only during a turn.
    pub(crate) interrupt: &'static [&'static str],
}

impl Manner {
    /// Ready by a hook, a paste and Enter in one write, texts at any time, and Escape.
    pub(crate) const USUAL: Self = Self {
        ready: Ready::Sign,
        warm_up: Duration::ZERO,
        start_within: Duration::from_secs(30),
        input: Input::Paste { enter_after: Duration::ZERO },
        box_marks: &['❯'],
        box_hint: None,
        mid_turn: true,
        interrupt: &["\x1b"],
    };
}

/// What shows that a CLI has started. An accepted prompt always does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ready {
    /// [`Sign::Ready`].
    Sign,
    /// The first [`Shows::Prompt`].
    Screen,
    /// The same, once it has asked for our tools.
    Equipped,
}

/// How texts reach a CLI.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    /// As a bracketed paste, then Enter.
    Paste {
        /// The pause that it needs between the two.
        enter_after: Duration,
    },
    /// Its plugin calls `listen` of [`Setup::prelude`] and submits each text. Nothing is typed,
    /// so a half-typed line holds nothing up.
    Plugin,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::random::{check, mix};

    /// Pieces of what the CLIs draw around a conversation.
    const FURNITURE: &[&str] = &[
        "\n",
        "\n",
        "\n",
        "\n───\n",
        "❯",
        "›",
        "•",
        "✻",
        "╰",
        "╹▀",
        "│",
        "● ",
        " ",
        " · ",
        "(",
        "/",
        ".",
        "1. ",
        "2. Stop",
        "99999999999",
        "attempt ",
        "s • esc to interrupt)",
        " (esc to cancel",
        "\n│Usage limit reached for ",
        "Access resets at ",
        "3:04 PM ",
        "GMT",
        "+",
        ":",
        "\n│2. Stop\n╰",
    ];

    #[test]
    fn any_screen_is_read_and_none_is_taken_for_a_question_that_enter_may_answer() {
        check((mix(&["✦", "◇", "✋", "◐"], 2), mix(FURNITURE, 40)), |(title, text)| {
            let rows: Vec<_> = text.lines().map(str::to_owned).collect();
            let view = View { title: &title, rows: &rows, takes_paste: true };
            for cli in BUILTINS {
                prop_assert_ne!((cli.new)().look(&view), Shows::Formality);
            }
            prop_assert!(view.quote().chars().count() <= 1_630);
            Ok(())
        });
    }
}
