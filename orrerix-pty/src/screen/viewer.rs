//! Following a pane's screen.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::{Emulator, Screen};
use crate::lock;

/// The time between two screens for one viewer, while output goes on and on.
const FRAME: Duration = Duration::from_millis(20);
/// How many may follow each other at once after a pause. A key's echo can come in several writes.
const BURST: u32 = 4;

/// The screens of one launch of a pane. A slow viewer misses screens, and holds nothing up.
pub struct Viewer {
    emulator: Arc<Mutex<Emulator>>,
    changes: watch::Receiver<()>,
    last: Option<Screen>,
    /// When the looks taken so far will have been made up for, at one a frame.
    rested: Instant,
}

impl Viewer {
    pub(crate) fn new(emulator: Arc<Mutex<Emulator>>, mut changes: watch::Receiver<()>) -> Self {
        changes.mark_changed();
        Self { emulator, changes, last: None, rested: Instant::now() }
    }

    /// The present screen, once it differs from the one given before. `None` when the pane has
    /// closed and its last screen has been given. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<Screen> {
        loop {
            let owed = self.rested.saturating_duration_since(Instant::now());
            if let Some(excess) = owed.checked_sub(FRAME * (BURST - 1)) {
                sleep(excess).await;
            }
            self.changes.changed().await.ok()?;
            self.rested = self.rested.max(Instant::now()) + FRAME;
            let screen = lock(&self.emulator).screen();
            if self.last.as_ref() != Some(&screen) {
                return Some(self.last.insert(screen).clone());
            }
        }
    }
}

impl std::fmt::Debug for Viewer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Viewer").finish_non_exhaustive()
    }
}
