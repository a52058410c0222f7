//! One open request, and the answers that a test can give to it.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use axum::response::Response;
use orrerix_engine::{ReportOutcome, Role, Usage};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::COST;
use super::server::Inbox;
use super::wire::{Answer, Call, Failure, Prompt, Wire};
use crate::profile::Profile;
use crate::wait::eventually;

/// A request and the way back to its sender.
pub(super) struct Exchange {
    pub(super) profile: &'static dyn Profile,
    pub(super) wire: &'static dyn Wire,
    pub(super) path: String,
    pub(super) prompt: Prompt,
    pub(super) reply: oneshot::Sender<Response>,
}

impl Exchange {
    /// Whose standing instructions the request carries.
    pub(super) fn role(&self) -> Option<Role> {
        [Role::Planner, Role::Worker, Role::Reviewer, Role::Lead]
            .into_iter()
            .find(|role| self.prompt.text.contains(&format!("You are the {role} in an orrerix")))
    }

    pub(super) fn follows_report(&self) -> bool {
        self.prompt.last_calls.contains(&self.profile.our_tool("report"))
    }

    pub(super) fn answer(self, answer: &Answer, cost: Usage) {
        // The CLI may have been closed meanwhile.
        let _ = self.reply.send(self.wire.answer(&self.path, &self.prompt, answer, cost));
    }
}

/// A request that waits for its answer. It reads as the [`Prompt`] that the CLI sent.
///
/// The answers that call a tool wait for the same agent's next request, whose `news` has the
/// result.
#[must_use = "an unanswered request stalls its CLI"]
pub(crate) struct Request {
    exchange: Exchange,
    inbox: Arc<Inbox>,
}

impl Deref for Request {
    type Target = Prompt;

    fn deref(&self) -> &Prompt {
        &self.exchange.prompt
    }
}

impl Request {
    pub(super) fn new(exchange: Exchange, inbox: Arc<Inbox>) -> Self {
        Self { exchange, inbox }
    }

    pub(super) fn role(&self) -> Option<Role> {
        self.exchange.role()
    }

    /// The CLI that sent it.
    pub(crate) fn profile(&self) -> &'static dyn Profile {
        self.exchange.profile
    }

    /// Ends the CLI's turn with these words.
    pub(crate) fn say(self, text: &str) {
        self.exchange.answer(&Answer::Say(text.to_owned()), COST);
    }

    /// The same, as if the conversation were long enough for a summary to be shorter.
    pub(crate) fn say_after_much(self, text: &str) {
        self.exchange.answer(&Answer::Say(text.to_owned()), Usage { input: 30_000, ..COST });
    }

    /// Calls a tool, and does not wait for its result.
    pub(crate) fn begin(self, call: Call) {
        self.exchange.answer(&Answer::Call(call), COST);
    }

    #[track_caller]
    pub(crate) fn call(self, call: Call) -> Self {
        let (role, inbox) = (self.exchange.role(), Arc::clone(&self.inbox));
        self.begin(call);
        inbox.next(role, "")
    }

    #[track_caller]
    pub(crate) fn shell(self, command: &str) -> Self {
        let call = self.profile().shell(command);
        self.call(call)
    }

    /// Creates a file with the CLI's own tool for that.
    #[track_caller]
    pub(crate) fn write(self, path: &Path, text: &str) -> Self {
        let call = self.profile().write(path, text);
        self.call(call)
    }

    /// Reads a file as this CLI's models do.
    #[track_caller]
    pub(crate) fn read(self, path: &Path) -> Self {
        let call = self.profile().read(path);
        self.call(call)
    }

    /// A call of one of our tools, which must be among those that the model can see.
    #[track_caller]
    fn our_call(&self, tool: &str, arguments: Value) -> Call {
        let name = self.profile().our_tool(tool);
        let offered: Vec<_> = self.tools.iter().map(|tool| &tool.name).collect();
        assert!(offered.contains(&&name), "{name} is not among {offered:?}");
        Call::new(name, arguments)
    }

    /// Calls one of our tools.
    #[track_caller]
    pub(crate) fn tool(self, tool: &str, arguments: Value) -> Self {
        let call = self.our_call(tool, arguments);
        self.call(call)
    }

    #[track_caller]
    pub(crate) fn report(self, outcome: ReportOutcome, summary: &str) {
        let call = self.our_call("report", json!({"outcome": outcome, "summary": summary}));
        self.begin(call);
    }

    /// Refuses this request, and all later ones until [`Model::recover`](super::Model::recover).
    pub(crate) fn fail(self, failure: Failure) {
        self.inbox.set_failure(Some(failure));
        let _ = self.exchange.reply.send(self.exchange.wire.fail(failure));
    }

    /// Waits until the CLI hangs up without its answer.
    #[track_caller]
    pub(crate) fn abandoned(self) {
        eventually("the CLI gives up its request", || self.exchange.reply.is_closed());
    }

    /// Asserts that the news holds these words.
    #[track_caller]
    pub(crate) fn showing(self, words: &str) -> Self {
        assert!(self.news.contains(words), "{words:?} is not in:\n{}", self.news);
        self
    }
}
