//! Who does a step.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Invalid;
use crate::textual::{checked_text, words};

words! {
    /// What an agent is there to do. The role decides what it may change.
    #[non_exhaustive]
    pub enum Role {
        /// Reads the project and writes a plan. It changes nothing.
        Planner = "planner",
        /// Does the task.
        Worker = "worker",
        /// Reads the work and runs its tests. It edits nothing.
        Reviewer = "reviewer",
        /// Is told the task, and has helpers do it. It edits nothing.
        Lead = "lead",
    }
}

impl Role {
    /// Whether it may do all that `other` may.
    pub(crate) fn covers(self, other: Self) -> bool {
        matches!((self, other), (Self::Worker, _) | (_, Self::Planner)) || self == other
    }
}

/// These words become arguments of a program, so none may pass for an option.
fn check_word(what: &str, text: &str) -> Result<(), String> {
    let odd = text.starts_with('-') || text.contains(|c: char| c.is_control());
    if text.is_empty() || text.len() > 256 || odd {
        let rule = "it takes 1 to 256 characters on one line, and cannot start with `-`";
        return Err(format!("{:?} cannot be {what}: {rule}", crate::text::title(text)));
    }
    Ok(())
}

checked_text! {
    /// The name of an agent CLI, built in or configured.
    CliName, |text| {
        check_word("the name of a CLI", text)?;
        if text.contains(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)) {
            return Err(format!(
                "`{text}` cannot be the name of a CLI: use letters, digits, `-`, `_` and `.`"
            ));
        }
        Ok(())
    }
}

checked_text! {
    /// A model, as its CLI names it.
    ModelName, |text| check_word("the name of a model", text)
}

checked_text! {
    /// A reasoning effort, as its CLI names it.
    Effort, |text| check_word("a reasoning effort", text)
}

checked_text! {
    /// An agent CLI's own name for a conversation.
    SessionId, |text| check_word("a session id", text)
}

/// A CLI, and what it should run on. People write it as `CLI` or `CLI:MODEL`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AgentSpec {
    /// The CLI.
    pub cli: CliName,
    /// The model, if not the CLI's own choice.
    pub model: Option<ModelName>,
    /// The reasoning effort, if not the CLI's own choice.
    pub effort: Option<Effort>,
}

impl From<CliName> for AgentSpec {
    fn from(cli: CliName) -> Self {
        Self { cli, model: None, effort: None }
    }
}

impl FromStr for AgentSpec {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (cli, model) = text.split_once(':').map_or((text, None), |(cli, m)| (cli, Some(m)));
        Ok(Self { cli: cli.parse()?, model: model.map(str::parse).transpose()?, effort: None })
    }
}

impl fmt::Display for AgentSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.cli)?;
        self.model.iter().try_for_each(|model| write!(f, ":{model}"))
    }
}
