//! A scripted model on loopback, worked like a puppet.
//!
//! Each request of a CLI comes to the test as a [`Request`], in the same words whatever the wire
//! format, and stays open until the test answers it. To stall, a test just keeps the request.

mod anthropic;
mod chat;
mod gemini;
mod request;
mod responses;
mod server;
mod wire;

use std::sync::Arc;

use orrerix_engine::{Role, Usage};

pub(crate) use self::request::Request;
use self::server::{Inbox, Server};
pub(crate) use self::wire::{Call, Failure};
use crate::profile::Profile;
use crate::wait::eventually;

/// What the model says that each of a test's answers cost. Answers that no test gave are free.
pub(crate) const COST: Usage = Usage { input: 100, output: 20, cache_write: 0, cache_read: 1000 };

/// The model of one test. It serves until it is dropped.
pub(crate) struct Model {
    server: Server,
    inbox: Arc<Inbox>,
}

impl Model {
    pub(crate) fn start(profiles: &[&'static dyn Profile]) -> Self {
        let (server, inbox) = Server::start(profiles);
        Self { server, inbox }
    }

    /// The base URL for this CLI, before any `/v1`.
    pub(crate) fn url(&self, profile: &dyn Profile) -> String {
        format!("http://{}/{}", self.server.address, profile.name())
    }

    /// Waits until the agent in this role sends the model these words as something new.
    #[track_caller]
    pub(crate) fn asked(&self, role: Role, words: &str) -> Request {
        self.inbox.next(Some(role), words)
    }

    /// The same for a CLI that runs without orrerix.
    #[track_caller]
    pub(crate) fn asked_bare(&self, words: &str) -> Request {
        self.inbox.next(None, words)
    }

    #[track_caller]
    pub(crate) fn asked_by_anyone(&self) -> Request {
        self.inbox.any()
    }

    /// Waits for one request from each of two agents that work at the same time.
    #[track_caller]
    pub(crate) fn asked_both(&self, roles: [Option<Role>; 2]) -> [Request; 2] {
        let mut both = [self.inbox.any(), self.inbox.any()];
        both.sort_by_key(|request| request.role() != roles[0]);
        assert_eq!(both.each_ref().map(Request::role), roles);
        both
    }

    /// Gives these words to each request until `is_done`, which is asked again and again.
    #[track_caller]
    pub(crate) fn say_until(&self, words: &str, what: &str, mut is_done: impl FnMut() -> bool) {
        eventually(what, || {
            is_done() || {
                self.inbox.waiting().into_iter().for_each(|request| request.say(words));
                false
            }
        });
    }

    /// How many requests have come so far, not counting those for titles and the like.
    pub(crate) fn requests(&self) -> usize {
        self.inbox.received()
    }

    /// Ends the failure that [`Request::fail`] began.
    pub(crate) fn recover(&self) {
        self.inbox.set_failure(None);
    }
}
