//! The daemon's log, which is its stderr, so that a panic's words are there too.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use orrerix_engine::Entry;
use orrerix_store::Home;

use super::Outline;
use crate::daemon::log_path;

/// The size past which the log is set aside, in place of the one before it.
const LIMIT: u64 = 4 << 20;

/// How many entries are logged between two looks at its size.
const BETWEEN_LOOKS: u32 = 1_000;

/// Sends all further words to the log.
pub(in crate::daemon) fn begin(home: &Home) -> io::Result<()> {
    reopen(&log_path(home))?;
    // Without this, a full disk would make each line a panic.
    let log = tracing_subscriber::fmt().log_internal_errors(false);
    log.with_writer(io::stderr).with_target(false).init();
    Ok(())
}

fn reopen(path: &Path) -> io::Result<()> {
    if path.metadata().is_ok_and(|log| log.len() > LIMIT) {
        std::fs::rename(path, path.with_extension("log.old"))?;
    }
    Ok(rustix::stdio::dup2_stderr(File::options().append(true).create(true).open(path)?)?)
}

pub(super) struct Log {
    path: PathBuf,
    entries: AtomicU32,
}

impl Log {
    pub(super) fn new(home: &Home) -> Self {
        Self { path: log_path(home), entries: AtomicU32::new(1) }
    }

    pub(super) fn note(&self, entry: &Entry) {
        tracing::info!("run {}: {}", entry.run, Outline::of(entry));
        if self.entries.fetch_add(1, Ordering::Relaxed).is_multiple_of(BETWEEN_LOOKS)
            && let Err(why) = reopen(&self.path)
        {
            tracing::warn!("the log could not be set aside: {why}");
        }
    }
}
