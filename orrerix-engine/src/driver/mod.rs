//! The ports, and the one loop that joins them to the state machine.
//!
//! Give [`Driver::start`] one adapter for each of the [`Ports`]. The driver keeps in memory only
//! the groups that have something under way, and sleeps until a message or a deadline comes.
//!
//! It commits, and then acts: what the events of one batch have changed goes to the [`Store`] in
//! one transaction, before any reply or effect. If that fails, the groups are loaded again and
//! whoever asked is told. What an adapter has signalled is kept, and tried again every second;
//! meanwhile working runs show as held on `storage`.
//!
//! Here the ports are the `testing` feature's, and the code plays the agent. The crates
//! `orrerix-pty`, `orrerix-git` and `orrerix-store` have real ones.
//!
//! ```
//! use orrerix_engine::driver::{Caller, Driver};
//! use orrerix_engine::testing::{MemoryPorts, Told, sample};
//! use orrerix_engine::{Report, ReportOutcome, RunOptions, RunState, ToolCall};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut memory = MemoryPorts::default();
//! let driver = Driver::start(memory.ports()).await?;
//! let (group, steps) = sample(RunOptions { no_review: Some(true), ..RunOptions::default() });
//! let run = driver.run(group, steps, Caller::default()).await?;
//!
//! if let Some(Told::Open(_, _, worker)) = memory.told.recv().await {
//!     memory.edit(run.group, "src/login.rs");
//!     worker.call(ToolCall::Report(Report::new(ReportOutcome::Done, "Fixed."))).await?;
//! }
//! assert_eq!(driver.wait(run).await?.state, RunState::Done);
//! # Ok(())
//! # }
//! ```

mod caller;
mod effects;
mod follow;
mod handle;
mod link;
mod outage;
mod ports;
mod run_loop;

use serde::{Deserialize, Serialize};

pub use self::caller::{Caller, CliSettings, Environment};
pub use self::follow::{Changes, Follower, Update};
pub use self::handle::{Driver, Showing};
pub use self::link::{Link, PaneLink};
pub use self::ports::{
    Agents, Clock, Commit, Cursor, Notifier, Observer, PortError, Ports, RunFilter, Store,
    SystemClock, Workspaces,
};
use crate::{Group, GroupId, Refusal, RunId};

/// Why the driver could not do what was asked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Error {
    /// The engine refused.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The store failed, so nothing has happened.
    #[error("the store failed, so nothing was done: {0}")]
    Store(String),
    /// What is stored of a group does not make one.
    #[error("run {0} cannot be opened: {1}")]
    Unreadable(GroupId, String),
    /// A job on the workspace failed.
    #[error("{0}")]
    Workspace(String),
    /// The driver has been shut down.
    #[error("orrerix is shutting down")]
    Stopped,
}

impl From<PortError> for Error {
    fn from(why: PortError) -> Self {
        Self::Store(why.to_string())
    }
}

async fn load(store: &dyn Store, group: GroupId) -> Result<Group, Error> {
    let records = store.load(group).await?;
    if records.is_empty() {
        return Err(Refusal::UnknownRun(RunId { group, number: 1 }).into());
    }
    Group::restore(records, store.documents())
        .map_err(|why| Error::Unreadable(group, why.to_string()))
}
