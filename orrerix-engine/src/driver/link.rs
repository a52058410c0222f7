//! The way from a pane back to the engine.

use std::sync::Arc;

use async_trait::async_trait;

use super::Error;
use crate::{Attempt, Signal, ToolCall, ToolReply, Verdict};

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
