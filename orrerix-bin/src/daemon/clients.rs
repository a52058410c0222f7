//! Who keeps the daemon alive.

use std::time::Duration;

use tokio::sync::watch;

/// How long the daemon stays once nothing needs it, so that a script's next command finds it.
const LINGER: Duration = Duration::from_secs(5);

/// How many frontends are connected, until the daemon closes to new ones.
pub(super) struct Clients(watch::Sender<Option<usize>>);

/// Counts one frontend for as long as it lives.
pub(super) struct Seat(watch::Sender<Option<usize>>);

impl Clients {
    pub(super) fn new() -> Self {
        Self(watch::Sender::new(Some(0)))
    }

    /// In a daemon that is leaving this never returns. The frontend then sees its connection close
    /// before any answer, and starts the next daemon.
    pub(super) async fn admit(&self) -> Seat {
        if !self.0.send_if_modified(|count| count.as_mut().map(|count| *count += 1).is_some()) {
            std::future::pending::<()>().await;
        }
        Seat(self.0.clone())
    }

    pub(super) fn close(&self) {
        self.0.send_replace(None);
    }

    /// Closes and returns, once there has been no client and the driver has been idle for a while.
    pub(super) async fn unneeded(&self, mut idle: watch::Receiver<bool>) {
        let mut clients = self.0.subscribe();
        loop {
            let free = *idle.borrow_and_update() & (*clients.borrow_and_update() == Some(0));
            tokio::select! {
                biased;
                alive = idle.changed() => if alive.is_err() { return },
                _ = clients.changed() => {}
                () = tokio::time::sleep(LINGER), if free => {
                    if self.0.send_if_modified(|count| count.take_if(|it| *it == 0).is_some()) {
                        return;
                    }
                }
            }
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.send_modify(|count| count.iter_mut().for_each(|count| *count -= 1));
    }
}
