//! opencode, driven by a plugin that it loads for one launch.
//!
//! The plugin adds our agent to the settings once all others have been read, and submits each
//! text through opencode's own client, which opens no port.

mod rewrites;
#[cfg(test)]
mod tests;
mod tools;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use orrerix_engine::{Exit, ModelName, SessionId, Timestamp, ToolSpec, Usage};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::rewrites::Rewrites;
use super::{
    Builtin, Cli, Heard, Input, Manner, Plan, Ready, SERVER, Setup, Shows, Sign, View,
    plugin_ruling, provider,
};
use crate::Error;

pub(super) const OPENCODE: Builtin = Builtin {
    name: "opencode",
    install: "npm install -g opencode-ai",
    tested: "1.19.5",
    enforced: "every tool call is gated; only a worker has edit tools",
    markers: &["OPENCODE", "OPENCODE_PID", INSIDE],
    ruling: plugin_ruling,
    new: || Box::new(Opencode::default()),
};

/// The variable that holds settings for one launch.
const SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";
/// The variable that the plugin gives to the agent's commands.
const INSIDE: &str = "ORRERIX_IN_OPENCODE";
/// The longest wait for a retry, in milliseconds, that counts as work and not as a usage limit.
const BRIEF_WAIT: i64 = 60_000;

#[derive(Default)]
struct Opencode {
    /// Our tools, as opencode names them.
    ours: Vec<String>,
    rewrites: Rewrites,
    /// The session that has had the last prompt.
    main: Option<SessionId>,
    /// The sessions that are at work: the main one, its helpers and copies of the CLI.
    busy: BTreeSet<SessionId>,
    /// The dialogs that are open, by id.
    questions: BTreeSet<String>,
    /// Word that the conversation is too long, which ends the turn unless a compaction follows.
    overflow: Option<String>,
    was_aborted: bool,
}

/// What the plugin sends.
#[derive(Deserialize)]
struct Message {
    session: Option<SessionId>,
    #[serde(flatten)]
    event: Event,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Event {
    Loaded,
    Prompt { text: String, switched: bool },
    Said { text: String },
    Busy,
    Idle,
    Tool { name: String, input: Value, cwd: Option<PathBuf> },
    Step { tokens: Tokens },
    Retry(Retry),
    Error { name: String, words: String, status: Option<u16> },
    Compacted,
    Asking { id: String, words: String },
    Answered { id: String },
}

#[derive(Deserialize)]
struct Tokens {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: Cache,
}

#[derive(Deserialize)]
struct Cache {
    read: u64,
    write: u64,
}

/// A failed request that opencode will make again at `next`, which is `wait` milliseconds away.
#[derive(Deserialize)]
struct Retry {
    words: String,
    attempt: u32,
    next: Timestamp,
    wait: i64,
    /// It is a limit of opencode's own plans.
    offers_upgrade: bool,
}

impl Retry {
    /// opencode sleeps through any `retry-after`, even one of days, and calls that work.
    fn sign(self) -> Sign {
        // Its own waits double from 2 s, with up to a quarter added. A longer one is the provider's.
        let is_providers = self.wait > 1_250 << self.attempt.min(16);
        let is_limit =
            self.wait > BRIEF_WAIT || self.offers_upgrade || provider::is_spent(&self.words);
        if is_limit {
            return Sign::Limit { words: self.words, resets_at: is_providers.then_some(self.next) };
        }
        let wait = Duration::from_millis(self.wait.try_into().unwrap_or(0));
        Sign::Retrying { words: self.words, wait }
    }
}

impl Cli for Opencode {
    fn launch(&mut self, setup: &Setup<'_>) -> Result<Plan, Error> {
        let agent = setup.agent;
        let is_on = |value: &OsStr| value == "1" || value.eq_ignore_ascii_case("true");
        if setup.env.get("OPENCODE_PURE").is_some_and(is_on) {
            let why = "OPENCODE_PURE keeps opencode from loading orrerix's plugin; unset it";
            return Err(Error::Launch(why.to_owned()));
        }
        let named = |tool: ToolSpec| format!("{SERVER}_{}", tool.name);
        self.ours = setup.tools().into_iter().map(named).collect();
        let mut permission: Map<_, _> =
            self.ours.iter().map(|tool| (tool.clone(), "allow".into())).collect();
        if !setup.may_edit() {
            permission.insert("edit".to_owned(), "deny".into());
        }
        let launch = json!({
            "server": SERVER,
            "mcp": setup.mcp_args(),
            "tools": self.ours,
            "permission": permission,
            "instructions": setup.write("orrerix.md", &agent.instructions)?,
            "model": agent.agent.model.as_ref().map(model).transpose()?,
            "effort": agent.agent.effort,
            "session": agent.session,
            "marker": INSIDE,
            "speaks": setup.is_lead(),
        });
        let plugin = setup.plugin("orrerix.js", &launch, include_str!("plugin.js"))?;

        let mut plan = Plan::default();
        plan.env(SETTINGS, with_plugin(setup.env.get(SETTINGS).unwrap_or_default(), &plugin)?);
        plan.env("OPENCODE_DISABLE_AUTOUPDATE", "1");
        // `OPENCODE_EXPERIMENTAL` would turn it on, and our tools would be hidden behind a script's.
        plan.env("OPENCODE_EXPERIMENTAL_CODE_MODE", "false");
        if let Some(session) = &agent.session {
            plan.args(["--session", session.as_str()]);
        }
        self.rewrites = Rewrites::before_start(&setup.launch.workspace.dir);
        Ok(plan)
    }

    fn manner(&self) -> Manner {
        Manner {
            // The plugin loads sooner, but only a drawn interface follows it to a new session.
            ready: Ready::Screen,
            // Before it loads a plugin, opencode may install its plugin library from npm.
            start_within: Duration::from_secs(90),
            input: Input::Plugin,
            interrupt: &["\x1b", "\x1b"],
            ..Manner::USUAL
        }
    }

    fn hook(&mut self, _: &str, payload: &str) -> serde_json::Result<Heard> {
        let Message { session, event } = serde_json::from_str(payload)?;
        let mut heard = Heard { session: session.clone(), ..Heard::default() };
        let is_main = session == self.main;
        match event {
            Event::Loaded => self.rewrites.undo(),
            Event::Prompt { text, switched } => {
                (self.main, self.overflow, self.was_aborted) = (session, None, false);
                heard.signs.extend(switched.then_some(Sign::Switched));
                heard.signs.push(Sign::Accepted(Some(text)));
            }
            Event::Said { text } => heard.signs.push(Sign::Said(text)),
            Event::Busy => {
                // It is said again at each step, even while a dialog is open.
                let is_news = session.is_some_and(|session| self.busy.insert(session));
                heard.signs.extend(is_news.then_some(Sign::Working));
            }
            Event::Idle => {
                let was_busy = session.is_some_and(|session| self.busy.remove(&session));
                heard.signs.extend((is_main && was_busy).then(|| self.ending()));
            }
            Event::Tool { name, input, cwd } => {
                heard.tool = Some(tools::tool_use(name, input, cwd, &self.ours)?);
            }
            // Forking a session announces its old steps again.
            Event::Step { .. } if !session.is_some_and(|id| self.busy.contains(&id)) => {}
            Event::Step { tokens: Tokens { input, output, reasoning, cache } } => {
                let output = output.saturating_add(reasoning);
                let (cache_write, cache_read) = (cache.write, cache.read);
                heard.signs.push(Sign::Used(Usage { input, output, cache_write, cache_read }));
            }
            Event::Retry(retry) => {
                let sign = retry.sign();
                if matches!(sign, Sign::Limit { .. }) {
                    // The run decides when to go on, so opencode must not wake by itself.
                    "stop".clone_into(&mut heard.reply);
                }
                heard.signs.push(sign);
            }
            Event::Error { .. } | Event::Compacted if !is_main && self.main.is_some() => {}
            Event::Error { name, words, status } => match name.as_str() {
                "MessageAbortedError" => self.was_aborted = true,
                "ContextOverflowError" => self.overflow = Some(words),
                _ if words.starts_with("Model not found") => {
                    let hint = "It says the same of a provider that it is not signed in to.";
                    heard.signs.push(Sign::Failed(format!("{words} {hint}")));
                }
                _ => heard.signs.push(provider::failure(words, status, None)),
            },
            Event::Compacted => {
                self.overflow = None;
                heard.signs.push(Sign::Compacted);
            }
            Event::Asking { id, words } => {
                self.questions.insert(id);
                heard.signs.push(Sign::Asking(words));
            }
            Event::Answered { id } => {
                let was_last = self.questions.remove(&id) && self.questions.is_empty();
                heard.signs.extend(was_last.then_some(Sign::Working));
            }
        }
        Ok(heard)
    }

    fn look(&mut self, view: &View<'_>) -> Shows {
        // The input box has this lower edge, and under it is nothing that a model printed.
        let Some(edge) = view.rows.iter().rposition(|row| row.trim_start().starts_with('╹'))
        else {
            return Shows::Unknown;
        };
        let is_hint = |row: &String| row.contains("esc interrupt") || row.contains("to interrupt");
        if view.rows[edge..].iter().any(is_hint) {
            Shows::Busy
        } else if self.busy.is_empty() {
            Shows::Prompt
        } else {
            // The person may be looking at another session.
            Shows::Unknown
        }
    }

    fn lost_session(&self, exit: &Exit) -> bool {
        exit.tail.contains("Session not found")
    }
}

impl Opencode {
    /// How the turn came out, once its session is idle.
    fn ending(&mut self) -> Sign {
        self.questions.clear();
        match self.overflow.take() {
            _ if self.was_aborted => Sign::Interrupted,
            Some(words) => Sign::Failed(words),
            None if self.busy.is_empty() => Sign::Ended,
            None => Sign::Waiting,
        }
    }
}

/// A model in the two forms that opencode takes.
fn model(name: &ModelName) -> Result<Value, Error> {
    let (provider, model) = name.as_str().split_once('/').ok_or_else(|| {
        Error::Launch(format!(
            "opencode names a model as PROVIDER/MODEL, and `{name}` has no provider; \
             `opencode models` lists them"
        ))
    })?;
    Ok(json!({"name": name, "parts": {"providerID": provider, "modelID": model}}))
}

/// The user's own settings for the launch, with our plugin after theirs. The rest of the text
/// stays as it is, since the order of permission rules matters.
fn with_plugin(settings: &OsStr, plugin: &str) -> Result<String, Error> {
    let wrong = |why: &dyn std::fmt::Display| {
        Error::Launch(format!("cannot add to {SETTINGS}: {why}; mend that variable or unset it"))
    };
    let root = CstRootNode::parse(&settings.to_string_lossy(), &ParseOptions::default())
        .map_err(|why| wrong(&why))?;
    let plugins = root.object_value_or_create().and_then(|all| all.array_value_or_create("plugin"));
    plugins.ok_or_else(|| wrong(&"it is no object with a list as `plugin`"))?.append(plugin.into());
    Ok(root.to_string())
}
