//! Codex.
//!
//! A worker runs outside codex's sandbox, which would stop a commit, a build that fills a cache
//! and any risky command that the person has approved. The other roles run inside it.

mod launch;
mod screen;
mod tools;
mod transcript;

use orrerix_engine::{Exit, Usage, Verdict};
use serde::Deserialize;

use self::transcript::Transcript;
use super::hooks::{self, Hooks, Payload};
use super::{Builtin, Cli, Heard, Manner, Plan, Ready, Setup, Shows, Sign, View};
use crate::Error;

pub(super) const CODEX: Builtin = Builtin {
    name: "codex",
    install: "npm install -g @openai/codex",
    tested: "0.177.4",
    enforced: "every tool call is gated; all but a worker also run in its sandbox",
    markers: &[
        "CODEX_CI",
        "CODEX_PERMISSION_PROFILE",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        "CODEX_SESSION_ID",
        "CODEX_THREAD_ID",
    ],
    // codex takes an explicit yes for a failed hook.
    ruling: |verdict| match verdict {
        Verdict::Allow => String::new(),
        Verdict::Deny(_) => hooks::ruling(verdict),
    },
    new: || Box::<Codex>::default(),
};

#[derive(Default)]
struct Codex {
    hooks: Hooks,
    transcript: Transcript,
}

#[derive(Deserialize)]
struct Event {
    #[serde(flatten)]
    common: Payload,
    error: Option<String>,
    token_usage: Option<Tokens>,
}

/// Its input count includes both cache counts.
#[derive(Deserialize)]
struct Tokens {
    input_tokens: u64,
    #[serde(default)]
    cached_input_tokens: u64,
    #[serde(default)]
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let (cache_read, cache_write) =
            (tokens.cached_input_tokens, tokens.cache_write_input_tokens);
        let input = tokens.input_tokens.saturating_sub(cache_read).saturating_sub(cache_write);
        Self { input, output: tokens.output_tokens, cache_write, cache_read }
    }
}

impl Cli for Codex {
    fn launch(&mut self, setup: &Setup<'_>) -> Result<Plan, Error> {
        launch::plan(setup)
    }

    fn manner(&self) -> Manner {
        // No hook runs before its first prompt. It draws an input box before its start-up dialogs,
        // but asks for tools only after them.
        Manner {
            ready: Ready::Equipped,
            box_marks: &['›'],
            box_hint: Some("Ask Codex to do"),
            ..Manner::USUAL
        }
    }

    fn hook(&mut self, name: &str, payload: &str) -> serde_json::Result<Heard> {
        let event: Event = serde_json::from_str(payload)?;
        let tool = |call: &Payload| tools::tool_use(call, &self.transcript);
        // A copy that the agent starts lacks our hooks, so a new session is the person's `/new`.
        // A side conversation has no transcript.
        let is_switch = name == "SessionStart" && event.common.transcript_path.is_some();
        let mut heard = self.hooks.hear(name, event.common, tool);
        heard.signs.extend(is_switch.then_some(Sign::Switched));
        heard.signs.extend(event.token_usage.map(|tokens| Sign::Used(tokens.into())));
        heard.signs.extend(event.error.map(Sign::retrying));
        heard.signs.extend(match name {
            "Stop" => Some(Sign::Ended),
            "PostCompact" => Some(Sign::Compacted),
            "Interrupt" => Some(Sign::Interrupted),
            _ => None,
        });
        Ok(heard)
    }

    fn allowed(&mut self, payload: &str) {
        self.hooks.allowed(payload);
    }

    fn transcript(&mut self, line: &str) -> Vec<Sign> {
        self.transcript.read(line).into_iter().collect()
    }

    fn look(&mut self, view: &View<'_>) -> Shows {
        screen::look(view)
    }

    fn lost_session(&self, exit: &Exit) -> bool {
        ["No saved session found", "open in another app"].iter().any(|it| exit.tail.contains(it))
    }
}
