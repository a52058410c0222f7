//! Following a pane's screen.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::{Emulator, Screen};
use crate::lock;

/// The least time between two screens for one viewer.
const FRAME: Duration = Duration::from_millis(12);

/// The screens of one launch of a pane. A slow viewer misses screens, and holds nothing up.
pub struct Viewer {
    emulator: Arc<Mutex<Emulator>>,
    changes: watch::Receiver<()>,
    last: Option<(Screen, Instant)>,
}

impl Viewer {
    pub(crate) fn new(emulator: Arc<Mutex<Emulator>>, mut changes: watch::Receiver<()>) -> Self {
        changes.mark_changed();
        Self { emulator, changes, last: None }
    }

    /// The present screen, once it differs from the one given before. `None` when the pane has
    /// closed and its last screen has been given. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<Screen> {
        if let Some((_, given)) = self.last.as_ref().filter(|(_, given)| given.elapsed() < FRAME) {
            sleep_until(*given + FRAME).await;
        }
        loop {
            self.changes.changed().await.ok()?;
            let screen = lock(&self.emulator).screen();
            if self.last.as_ref().is_none_or(|(last, _)| *last != screen) {
                self.last = Some((screen.clone(), Instant::now()));
                return Some(screen);
            }
            sleep_until(Instant::now() + FRAME).await;
        }
    }
}

impl std::fmt::Debug for Viewer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Viewer").finish_non_exhaustive()
    }
}
