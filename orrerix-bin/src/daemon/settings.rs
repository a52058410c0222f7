//! The user's settings, for what the daemon does with nobody there to read an error.

use std::sync::{Mutex, PoisonError};

use orrerix_store::{Home, Settings};

/// A slip in the file must not silence the notices and traces of runs that are under way.
pub(super) struct LastGood {
    home: Home,
    settings: Mutex<Settings>,
}

impl LastGood {
    pub(super) fn new(home: Home) -> Self {
        Self { settings: Mutex::new(Settings::load(&home).unwrap_or_default()), home }
    }

    /// The settings as they are, or as they last were valid.
    pub(super) fn load(&self) -> Settings {
        let mut last = self.settings.lock().unwrap_or_else(PoisonError::into_inner);
        match Settings::load(&self.home) {
            Ok(settings) => *last = settings,
            // The error can quote a key, and every command shows it.
            Err(_) => tracing::warn!("the settings are invalid, so the last valid ones are used"),
        }
        last.clone()
    }
}
