//! The way from a pane back to the engine.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::{mpsc, oneshot};

use super::Error;
use super::run_loop::{Envelope, Message};
use crate::{Attempt, Event, GroupId, PaneId, Reply, Signal, ToolCall, ToolReply, Verdict};

/// What an [`Agents`](super::Agents) adapter tells the engine about one launch of one pane. The
/// driver hands one out with each launch; an adapter's own tests can make theirs.
pub type PaneLink = Arc<dyn Link>;

/// See [`PaneLink`]. Signals and calls reach the engine in the order in which they are made.
#[async_trait]
pub trait Link: Send + Sync {
    /// Tells the engine something, without waiting.
    fn signal(&self, signal: Signal);

    /// Passes on the agent's call of one of our tools. It returns once the result is stored.
    async fn call(&self, call: ToolCall) -> Result<ToolReply, Error>;

    /// Asks whether the CLI may run one of its own tools. It can take as long as the attempt's
    /// patience, and any failure is a denial.
    async fn attempt(&self, attempt: Attempt) -> Verdict;
}

/// A way to one group that does not keep the driver alive.
pub(super) struct Line {
    group: GroupId,
    sender: mpsc::WeakUnboundedSender<Message>,
}

struct PaneLine(Line, PaneId);

impl Line {
    pub(super) fn new(group: GroupId, sender: mpsc::WeakUnboundedSender<Message>) -> Self {
        Self { group, sender }
    }

    pub(super) fn to_pane(&self, pane: PaneId) -> PaneLink {
        Arc::new(PaneLine(Self::new(self.group, self.sender.clone()), pane))
    }

    fn send(&self, envelope: Envelope) {
        // Once the driver is gone, the next one treats all that was under way as lost.
        if let Some(sender) = self.sender.upgrade() {
            let _ = sender.send(Message::Event(envelope));
        }
    }

    pub(super) fn tell(&self, event: Event) {
        self.send(Envelope::new(self.group, event));
    }

    async fn ask(&self, event: Event) -> Result<Reply, Error> {
        let (responder, reply) = oneshot::channel();
        self.send(Envelope { responder: Some(responder), ..Envelope::new(self.group, event) });
        reply.await.map_err(|_| Error::Stopped)?
    }
}

#[async_trait]
impl Link for PaneLine {
    fn signal(&self, signal: Signal) {
        self.0.tell(Event::Signal(self.1, signal));
    }

    async fn call(&self, call: ToolCall) -> Result<ToolReply, Error> {
        match self.0.ask(Event::Call(self.1, call)).await? {
            Reply::Tool(reply) => Ok(reply),
            _ => Err(Error::Stopped),
        }
    }

    async fn attempt(&self, attempt: Attempt) -> Verdict {
        match self.0.ask(Event::Attempt(self.1, Box::new(attempt))).await {
            Ok(Reply::Verdict(verdict)) => verdict,
            Ok(_) => Verdict::Deny("orrerix gave no verdict on this call.".to_owned()),
            Err(why) => Verdict::Deny(format!("orrerix could not allow this call: {why}.")),
        }
    }
}
