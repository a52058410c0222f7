//! Who keeps the daemon alive.

use std::time::Duration;

use tokio::sync::watch;

use crate::protocol::Fault;

/// How many frontends may be connected. The other descriptors are kept for the runs.
const SEATS: usize = 1_000;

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
    pub(super) async fn admit(&self) -> Result<Seat, Fault> {
        let mut is_leaving = false;
        let is_seated = self.0.send_if_modified(|count| {
            is_leaving = count.is_none();
            count.as_mut().filter(|count| **count < SEATS).map(|count| *count += 1).is_some()
        });
        if is_leaving {
            std::future::pending::<()>().await;
        }
        is_seated.then(|| Seat(self.0.clone())).ok_or_else(|| {
            Fault::refused(format!(
                "{SEATS} frontends are connected; end some, or use `orrerix daemon stop`"
            ))
        })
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
