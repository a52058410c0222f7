//! The daemon's log, which is its stderr, so that a panic's words are there too.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use orrerix_store::Home;

use crate::daemon::log_path;

/// The size past which the log is set aside, in place of the one before it.
const LIMIT: u64 = 4 << 20;

/// How many lines are logged between two looks at its size.
const BETWEEN_LOOKS: u32 = 1_000;

/// Sends all further words to the log.
pub(in crate::daemon) fn begin(home: &Home) -> io::Result<()> {
    let (path, lines) = (log_path(home), AtomicU32::new(1));
    reopen(&path)?;
    let writer = move || {
        if lines.fetch_add(1, Ordering::Relaxed).is_multiple_of(BETWEEN_LOOKS) {
            // If it cannot be set aside, it grows until it can.
            let _ = reopen(&path);
        }
        io::stderr()
    };
    // Without this, a full disk would make each line a panic.
    let log = tracing_subscriber::fmt().log_internal_errors(false);
    log.with_writer(writer).with_target(false).init();
    Ok(())
}

fn reopen(path: &Path) -> io::Result<()> {
    if path.metadata().is_ok_and(|log| log.len() > LIMIT) {
        std::fs::rename(path, path.with_extension("log.old"))?;
    }
    Ok(rustix::stdio::dup2_stderr(File::options().append(true).create(true).open(path)?)?)
}
