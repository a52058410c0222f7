//! What orrerix keeps on disk: runs and their documents, settings, presets, trust and workflows.
//!
//! A [`Home`] says where all of it lives. [`SqliteStore`] is the driver's
//! [`Store`](orrerix_engine::driver::Store). The rest are small files, which any process may read
//! and change at any time, with or without a daemon.
//!
//! ```
//! use orrerix_store::{Home, ProjectSettings, Settings, SqliteStore};
//!
//! # let (dir, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! let home = Home::at(dir.path());
//! let store = SqliteStore::open(home.data())?;
//! let defaults = Settings::load(&home)?.defaults;
//! let recipe = ProjectSettings::load(project.path())?.recipe();
//! assert!(defaults.cli.is_none() && recipe.checks.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod disk;
mod error;
mod home;
mod presets;
mod settings;
mod sqlite;
mod text_file;
mod trust;
mod workflows;

pub use self::error::{Error, Result};
pub use self::home::Home;
pub use self::presets::Presets;
pub use self::settings::{
    AgentSettings, Continuations, CopyPattern, NotifySettings, ObserveSettings, Prefix, Profile,
    ProjectAgentSettings, ProjectSettings, Settings, UiSettings,
};
pub use self::sqlite::SqliteStore;
pub use self::trust::Trust;
pub use self::workflows::{FileProblem, Found, Listing, Source, Workflows};
