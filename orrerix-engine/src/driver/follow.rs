//! Hearing of changes. Whoever listens slowly misses nothing and delays nobody.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::{Cursor, Driver, Error};
use crate::{Entry, RunId, RunView};

/// How many journal entries one [`Update`] carries.
const PAGE: u32 = 500;

/// What has happened to a run since the last update.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Update {
    /// The run.
    pub run: RunId,
    /// The new entries of its journal.
    pub entries: Vec<Entry>,
    /// Where to follow it from to get only later entries.
    pub cursor: Cursor,
    /// The run, once the entries have caught up with it. If the last of them are newer than it,
    /// another update follows at once.
    pub view: Option<RunView>,
}

/// Follows one run. [`Driver::follow`] makes one.
#[derive(Debug)]
pub struct Follower {
    driver: Driver,
    run: RunId,
    cursor: Cursor,
    changes: watch::Receiver<()>,
    /// Whether the last page was full.
    is_behind: bool,
}

impl Follower {
    pub(super) fn new(
        driver: Driver,
        run: RunId,
        cursor: Cursor,
        mut changes: watch::Receiver<()>,
    ) -> Self {
        changes.mark_changed();
        Self { driver, run, cursor, changes, is_behind: false }
    }

    /// The next update. The first comes at once, and later ones when the run's group has changed.
    /// Dropping the future before it is ready loses nothing.
    ///
    /// # Errors
    /// As for [`Driver::view`].
    pub async fn next(&mut self) -> Result<Update, Error> {
        let mut seen = self.changes.clone();
        seen.changed().await.map_err(|_| Error::Stopped)?;
        // The view comes first, so that no entry that led to it can be missing. It can be as long as
        // the whole journal, so none is made for a page that is likely to be full.
        let view = if self.is_behind { None } else { Some(self.driver.view(self.run).await?) };
        let page = self.driver.ports.store.journal(self.run, self.cursor, PAGE).await?;
        self.is_behind = page.len() >= PAGE as usize;
        let view = view.filter(|_| !self.is_behind);
        if view.is_some() {
            self.changes = seen;
        }
        self.cursor = page.last().map_or(self.cursor, |(cursor, _)| *cursor);
        let entries = page.into_iter().map(|(_, entry)| entry).collect();
        Ok(Update { run: self.run, entries, cursor: self.cursor, view })
    }
}

/// Tells which runs have changed, of all that there are. [`Driver::changes`] makes one.
#[derive(Debug)]
pub struct Changes {
    runs: Arc<Mutex<BTreeSet<RunId>>>,
    bell: watch::Receiver<()>,
}

/// The loop's end of a [`Changes`].
pub(super) struct Listener {
    runs: Arc<Mutex<BTreeSet<RunId>>>,
    bell: watch::Sender<()>,
}

impl Listener {
    pub(super) fn new() -> (Self, Changes) {
        let (runs, (bell, heard)) = (Arc::default(), watch::channel(()));
        (Self { runs: Arc::clone(&runs), bell }, Changes { runs, bell: heard })
    }

    /// Says whether anyone still listens.
    pub(super) fn tell(&self, runs: &[RunId]) -> bool {
        self.runs.lock().unwrap_or_else(PoisonError::into_inner).extend(runs);
        self.bell.send(()).is_ok()
    }
}

impl Changes {
    /// The runs that have changed or started since the last call, as soon as there is one.
    /// Dropping the future before it is ready loses nothing.
    ///
    /// # Errors
    /// If the driver has been shut down.
    pub async fn next(&mut self) -> Result<BTreeSet<RunId>, Error> {
        loop {
            self.bell.changed().await.map_err(|_| Error::Stopped)?;
            let runs =
                std::mem::take(&mut *self.runs.lock().unwrap_or_else(PoisonError::into_inner));
            if !runs.is_empty() {
                return Ok(runs);
            }
        }
    }
}
