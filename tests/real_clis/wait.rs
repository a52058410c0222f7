//! How long the tests wait before they fail.

use std::thread;
use std::time::{Duration, Instant};

/// Far more than anything takes, also on a busy machine. Only a failing test waits it out.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

/// Waits for something that raises no event.
#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(50));
    }
}
