//! Codex.
//!
//! A worker runs outside codex's sandbox, which would stop a commit, a build that fills a cache
//! and any risky command that the person has approved. Planners and reviewers run inside it.

mod launch;
mod screen;
mod tools;
mod transcript;

use std::time::{Duration, Instant};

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
    enforced: "every tool call is gated; planner and reviewer also run in its sandbox",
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

/// How long requests may keep failing before the person is told. codex itself never gives up on
/// a provider that it cannot reach.
const OUTAGE: Duration = Duration::from_secs(180);

#[derive(Default)]
struct Codex {
    hooks: Hooks,
    transcript: Transcript,
    /// Since when every request of this turn has failed.
    failing_since: Option<Instant>,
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

impl Codex {
    /// Takes the error of the latest event, or that it had none.
    fn outage(&mut self, now: Instant, error: Option<String>) -> Option<Sign> {
        self.failing_since = error.as_ref().map(|_| self.failing_since.unwrap_or(now));
        error.filter(|_| self.failing_since.is_some_and(|at| now >= at + OUTAGE)).map(Sign::Failed)
    }
}

impl Cli for Codex {
    fn launch(&mut self, setup: &Setup<'_>) -> Result<Plan, Error> {
        launch::plan(setup)
    }

    fn manner(&self) -> Manner {
        // No hook runs before its first prompt.
        Manner { ready: Ready::Screen, ..Manner::USUAL }
    }

    fn hook(&mut self, name: &str, payload: &str) -> serde_json::Result<Heard> {
        let event: Event = serde_json::from_str(payload)?;
        let tool = |call: &Payload| tools::tool_use(call, &self.transcript);
        let mut heard = self.hooks.hear(name, event.common, tool);
        heard.signs.extend(event.token_usage.map(|tokens| Sign::Used(tokens.into())));
        heard.signs.extend(self.outage(Instant::now(), event.error));
        heard.signs.extend(match name {
            "Stop" => Some(Sign::Ended),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unbroken_outage_is_a_failure() {
        let (mut codex, start) = (Codex::default(), Instant::now());
        let down = || Some("connection refused".to_owned());
        assert_eq!(codex.outage(start, down()), None);
        assert_eq!(codex.outage(start + OUTAGE / 2, None), None);
        assert_eq!(codex.outage(start + OUTAGE, down()), None);
        assert_eq!(codex.outage(start + OUTAGE * 2, down()), down().map(Sign::Failed));
    }
}
