//! Agent CLIs and commands in real terminals: the [`Agents`](orrerix_engine::driver::Agents) port
//! of orrerix.
//!
//! A host calls [`intercept`] first in `main`, and gives a [`Terminals`] to the driver:
//!
//! ```no_run
//! use orrerix_pty::{Config, Terminals};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     orrerix_pty::intercept();
//!     let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
//!     runtime.block_on(async {
//!         let config = Config::new("panes", std::env::current_exe()?);
//!         let terminals = Terminals::new(config)?;
//!         // Run a driver with `Arc::new(terminals.clone())` as its `agents`.
//!         terminals.shutdown().await;
//!         Ok(())
//!     })
//! }
//! ```
//!
//! Nothing has to be installed, because the host's own executable plays every helper:
//!
//! ```text
//! host ── keeper ── agent CLI ─┬─ MCP server ─┐
//!  ▲                           ├─ hooks ──────┤
//!  │                           └─ `orrerix report`
//!  └────────── private socket, one secret for each launch
//! ```
//!
//! The keeper adopts whatever the pane's program leaves behind, and ends it all when the pane is
//! closed or the host dies. That needs Linux; elsewhere a process that has left both the pane's
//! session and its parent is not found.

mod cli;
mod endpoint;
mod entry;
mod environment;
mod error;
mod folders;
pub mod line;
mod locate;
mod pane;
mod process;
#[cfg(test)]
mod random;
mod screen;
pub mod socket;
mod survey;
mod terminals;

pub use self::endpoint::answer;
pub use self::entry::intercept;
pub use self::error::Error;
pub use self::locate::{installed, locate};
pub use self::screen::{
    Color, Cursor, CursorShape, Modes, Mouse, Run, Screen, Size, Style, Viewer, is_light,
};
pub use self::survey::{Support, survey};
pub use self::terminals::{Config, Terminals};

/// Locks a mutex whose content stays usable if a holder panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
