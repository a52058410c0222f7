//! Where a user's settings and data live.

use std::path::{Path, PathBuf};

use orrerix_engine::driver::Environment;

use crate::{Error, Result, disk};

/// A user's two folders: one of settings, which they edit, and one of data, which is ours.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    config: PathBuf,
    data: PathBuf,
}

impl Home {
    /// The home that these variables name: `ORRERIX_HOME`, or else `orrerix` in the XDG config and
    /// data folders. A relative `ORRERIX_HOME` starts from the current folder. Nothing is created.
    ///
    /// # Errors
    /// If they name none.
    pub fn locate(env: &Environment) -> Result<Self> {
        let path = |name| env.get(name).filter(|value| !value.is_empty()).map(Path::new);
        if let Some(dir) = path("ORRERIX_HOME") {
            return std::path::absolute(dir).map(Self::at).map_err(Error::io("find", dir));
        }
        // XDG says to ignore a relative path.
        let absolute = |name| path(name).filter(|dir| dir.is_absolute());
        let xdg = |name, usual| {
            let base = absolute(name).map(Path::to_owned);
            let base = base.or_else(|| Some(absolute("HOME")?.join(usual)));
            base.map(|base| base.join("orrerix")).ok_or(Error::NoHome)
        };
        Ok(Self {
            config: xdg("XDG_CONFIG_HOME", ".config")?,
            data: xdg("XDG_DATA_HOME", ".local/share")?,
        })
    }

    /// The home with its settings in `dir` and its data in `dir/data`.
    pub fn at(dir: impl AsRef<Path>) -> Self {
        Self { config: dir.as_ref().to_owned(), data: dir.as_ref().join("data") }
    }

    /// The folder of the user's settings and presets.
    pub fn config(&self) -> &Path {
        &self.config
    }

    /// The user's `config.toml`, which need not exist.
    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// The folder of the store, the runs' documents and what the user trusts.
    pub fn data(&self) -> &Path {
        &self.data
    }

    /// Makes the data folder, and sees to it that only this user can enter it.
    ///
    /// # Errors
    /// If it cannot be made, or belongs to another user.
    pub fn create(&self) -> Result<()> {
        disk::create_private_dir(&self.data)
    }
}
