//! Undoes what opencode's start-up writes into a project's own files, which is no part of the work.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cli::jsonc;

/// The settings that it puts [`SCHEMA`] into, where they name none.
const SETTINGS: [&str; 4] =
    ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];
const SCHEMA: &str = "{\n  \"$schema\": \"https://opencode.ai/config.json\",";

/// The files in which it records the version of [`LIBRARY`] that it installs.
const MANIFESTS: [&str; 2] = [".opencode/package.json", ".opencode/package-lock.json"];
const LIBRARY: &str = "@opencode-ai/plugin";

/// Those files as they were before the start.
#[derive(Default)]
pub(super) struct Rewrites {
    settings: Vec<(PathBuf, String)>,
    manifests: Vec<(PathBuf, String)>,
    has_started: bool,
}

impl Rewrites {
    pub(super) fn before_start(folder: &Path) -> Self {
        let read = |names: &[&str]| {
            let paths = names.iter().map(|name| folder.join(name));
            paths.filter_map(|path| text(&path).map(|was| (path, was))).collect()
        };
        Self { settings: read(&SETTINGS), manifests: read(&MANIFESTS), has_started: false }
    }

    /// Call it whenever opencode has read its settings. A file that anyone else changed is kept.
    pub(super) fn undo(&mut self) {
        for (path, was) in &self.settings {
            let rest = was.trim_start_matches('\u{feff}').trim_start().strip_prefix('{');
            restore(path, was, |text| rest.is_some() && text.strip_prefix(SCHEMA) == rest);
        }
        // After the first time, a change in these may be the agent's.
        for (path, was) in self.manifests.drain(..) {
            restore(&path, &was, |text| text != was && text.contains(LIBRARY));
        }
        self.has_started = true;
    }
}

/// For an opencode that ended before it loaded our plugin.
impl Drop for Rewrites {
    fn drop(&mut self) {
        if !self.has_started {
            self.undo();
        }
    }
}

fn text(path: &Path) -> Option<String> {
    String::from_utf8(jsonc::content(path).ok()?).ok()
}

fn restore(path: &Path, was: &str, is_rewritten: impl Fn(&str) -> bool) {
    if text(path).is_some_and(|text| is_rewritten(&text))
        && let Err(why) = fs::write(path, was)
    {
        tracing::warn!("cannot undo opencode's change to {}: {why}", path.display());
    }
}
