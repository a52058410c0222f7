//! What a repository says about itself: `.orrerix/config.toml` and `.worktreeinclude`.

use std::path::Path;

use orrerix_engine::{CommandLine, Recipe};
use schemars::JsonSchema;
use serde::Deserialize;

use super::user::is_run_option;
use super::{Continuations, LIMIT_MIB};
use crate::text_file::{self, shown};
use crate::{Error, Result};

/// A project's settings. Its JSON schema is that of `.orrerix/config.toml`.
///
/// Whoever can commit to the repository wrote these. They cannot name an approval mode, a preset
/// or an agent, and their commands are to run only once [`Trust`](crate::Trust) has them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(description = "A project's .orrerix/config.toml.")]
#[non_exhaustive]
pub struct ProjectSettings {
    /// Commands that the work must pass.
    pub check: Vec<CommandLine>,
    /// Commands that run in a new worktree before any agent does.
    pub setup: Vec<CommandLine>,
    /// Untracked files to copy into a new worktree, as well as those in `.worktreeinclude`.
    pub copy: Vec<CopyPattern>,
    /// How agents go on by themselves.
    pub agent: ProjectAgentSettings,
}

/// A project's `[agent]` table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ProjectAgentSettings {
    /// How often an agent is told to go on for one request, in place of the user's number.
    pub max_auto_continuation_attempts: Option<Continuations>,
}

/// A pattern, as in `.gitignore`, for files inside the repository.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct CopyPattern(String);

impl CopyPattern {
    /// The pattern itself.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for CopyPattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let path = pattern.strip_prefix('!').unwrap_or(&pattern);
        let negation = &pattern[..pattern.len() - path.len()];
        if path.trim().is_empty() || path.contains(['\0', '\n']) {
            Err("a pattern takes one line and cannot be empty; write one like \".env\"".to_owned())
        } else if path.starts_with("~/") || path.trim_end().split('/').any(|part| part == "..") {
            Err(format!(
                "`{}` leads out of the repository, and only files inside it are copied; name the \
                 file from the top of the repository, or fetch it with a `setup` command",
                shown(&pattern, 120)
            ))
        } else if let Some(rest) = path.strip_prefix("./") {
            // To git, `./name` matches nothing, and `/name` is what people mean by it.
            Ok(Self(format!("{negation}/{rest}")))
        } else {
            Ok(Self(pattern))
        }
    }
}

impl ProjectSettings {
    /// Reads the two files under the top of a checkout or folder. Either may be missing. The
    /// patterns of `.worktreeinclude` come first in `copy`.
    ///
    /// # Errors
    /// If one cannot be read, is larger than 1 MiB, or holds what a project may not set.
    pub fn load(root: impl AsRef<Path>) -> Result<Self> {
        let root = root.as_ref();
        let file = root.join(".orrerix/config.toml");
        let mut settings: Self = text_file::read_toml(&file, LIMIT_MIB, misplaced)?;
        settings.copy.splice(..0, included(&root.join(".worktreeinclude"))?);
        Ok(settings)
    }

    /// How to set up a workspace and check the work in it.
    pub fn recipe(&self) -> Recipe {
        Recipe {
            copy: self.copy.iter().map(|pattern| pattern.0.clone()).collect(),
            setup: self.setup.clone(),
            checks: self.check.clone(),
            ..Recipe::default()
        }
    }
}

fn included(file: &Path) -> Result<Vec<CopyPattern>> {
    let text = text_file::read(file, LIMIT_MIB)?;
    let lines = text.split('\n');
    // As in `.gitignore`, a space at the end counts only after a backslash.
    lines
        .map(|line| if line.ends_with("\\ ") { line } else { line.trim_end() })
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
        .map(|(line, number)| {
            line.to_owned().try_into().map_err(|why| Error::invalid(file, Some(number), why))
        })
        .collect()
}

fn misplaced(key: &str) -> Option<String> {
    let place = match key {
        "check" | "setup" | "copy" => return Some("move it above the [agent] heading".to_owned()),
        "max_auto_continuation_attempts" => return Some("it belongs under [agent]".to_owned()),
        "preset" | "presets" => "save presets with `orrerix preset save`",
        "defaults"
        | "exec"
        | "cli"
        | "notify"
        | "observe"
        | "ui"
        | "default_approval_mode"
        | "auto_continue"
        | "subagent_profiles" => "move it to your own orrerix/config.toml",
        _ if is_run_option(key) => "move it under [defaults] in your own orrerix/config.toml",
        _ => return None,
    };
    Some(format!("that choice is each user's and never a repository's, so {place}"))
}
