//! The means of working orrerix through each of its interfaces, and of working the peers.

pub(crate) mod agent;
pub(crate) mod frontend;
pub(crate) mod library;
pub(crate) mod process;
pub(crate) mod puppet;
pub(crate) mod sandbox;
pub(crate) mod terminal;
pub(crate) mod tmux;

use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};

use crate::Result;

/// The variable that names the folder in which the peers are installed.
pub(crate) const PEERS: &str = "ORRERIX_BENCH_PEERS";

/// How long anything is waited for.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) fn peers() -> PathBuf {
    std::env::var_os(PEERS).unwrap_or_default().into()
}

fn is_readable_within(source: &impl AsFd, time: Duration) -> Result<bool> {
    Ok(poll(&mut [PollFd::new(source, PollFlags::IN)], Some(&time.try_into()?))? > 0)
}
