//! A user's saved instructions.

use std::collections::BTreeMap;
use std::path::PathBuf;

use orrerix_engine::Preset;

use crate::{Error, Home, Result, disk, text_file};

const LIMIT_MIB: u64 = 8;

const HEADING: &str = "# `orrerix preset save` and `orrerix preset delete` rewrite this file, and keep no comments.\n\n";

/// The presets in `presets.toml`, beside the user's settings.
///
/// Every method reads the file afresh, and fails if it is broken: such a file is never written
/// over. Any number of processes may change presets at once.
#[derive(Debug, Clone)]
pub struct Presets {
    home: Home,
}

impl Presets {
    /// The presets of this home.
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone() }
    }

    /// All of them, by name.
    pub fn list(&self) -> Result<BTreeMap<String, Preset>> {
        text_file::read_toml(&self.file(), LIMIT_MIB, |_| None)
    }

    /// The one with this name.
    ///
    /// # Errors
    /// If there is none. The error lists those that there are.
    pub fn get(&self, name: &str) -> Result<Preset> {
        take(&mut self.list()?, name)
    }

    /// Adds one, or replaces the one with this name.
    ///
    /// # Errors
    /// If the name is not 1 to 64 characters on one line, or all presets together would pass 8 MiB.
    pub fn save(&self, name: &str, preset: Preset) -> Result<()> {
        let odd = name.trim() != name || name.contains(char::is_control);
        if odd || !(1..=64).contains(&name.chars().count()) {
            return Err(Error::PresetName);
        }
        self.change(|presets| {
            presets.insert(name.to_owned(), preset);
            Ok(())
        })
    }

    /// Removes the one with this name.
    ///
    /// # Errors
    /// If there is none. The error lists those that there are.
    pub fn delete(&self, name: &str) -> Result<()> {
        self.change(|presets| take(presets, name).map(drop))
    }

    fn file(&self) -> PathBuf {
        self.home.config().join("presets.toml")
    }

    fn change(
        &self,
        change: impl FnOnce(&mut BTreeMap<String, Preset>) -> Result<()>,
    ) -> Result<()> {
        disk::create_dir(self.home.config())?;
        let _held = disk::lock(self.home.config())?;
        let (file, mut presets) = (self.file(), self.list()?);
        change(&mut presets)?;
        let refuse = |problem| Error::invalid(&file, None, problem);
        let tables = toml::to_string(&presets).map_err(|error| refuse(error.to_string()))?;
        let text = format!("{HEADING}{tables}");
        if text.len() as u64 > LIMIT_MIB << 20 {
            let mend = "shorten this one, or delete another";
            return Err(refuse(format!("the presets would pass {LIMIT_MIB} MiB; {mend}")));
        }
        disk::replace(&file, text.as_bytes())
    }
}

fn take(presets: &mut BTreeMap<String, Preset>, name: &str) -> Result<Preset> {
    presets.remove(name).ok_or_else(|| Error::UnknownPreset {
        name: text_file::shown(name, 64),
        known: presets.keys().cloned().collect(),
    })
}
