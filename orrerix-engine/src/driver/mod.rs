//! The ports, and the one loop that joins them to the state machine.

mod caller;
mod link;
mod ports;

use serde::{Deserialize, Serialize};

pub use self::caller::{Caller, CliSettings, Environment};
pub use self::link::{Link, PaneLink};
pub use self::ports::{
    Agents, Clock, Commit, Cursor, Notifier, PortError, Ports, RunFilter, Store, SystemClock,
    Workspaces,
};
use crate::Refusal;

/// Why the driver could not do what was asked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Error {
    /// The engine refused.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The store failed, so nothing has happened.
    #[error("nothing was done, because the store failed: {0}")]
    Store(String),
    /// A job on the workspace failed.
    #[error("{0}")]
    Workspace(String),
    /// The driver has been shut down.
    #[error("orrerix is shutting down")]
    Stopped,
}
