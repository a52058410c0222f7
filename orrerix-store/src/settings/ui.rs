//! The user's `[ui]` table.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::text_file::shown;

/// The `[ui]` table.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct UiSettings {
    /// The one key that does not go to the agent, such as `ctrl-g` or `alt-o`. `ctrl-]` by default.
    pub prefix: Prefix,
    /// Whether the terminal UI takes the mouse. On by default.
    pub mouse: bool,
}

impl Default for UiSettings {
    fn default() -> Self {
        Self { prefix: Prefix::Ctrl(']'), mouse: true }
    }
}

/// A key that every terminal can tell from all others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub enum Prefix {
    /// This character with Ctrl.
    Ctrl(char),
    /// This character with Alt.
    Alt(char),
}

impl TryFrom<String> for Prefix {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let lower = name.to_lowercase();
        let (modifier, key) = lower.split_once(['-', '+']).unwrap_or_default();
        let key = if key == "space" { Some(' ') } else { key.parse().ok() };
        let refuse = |why| Err(format!("`{}` cannot be the prefix: {why}", shown(&name, 64)));
        match (modifier, key) {
            ("ctrl" | "c", Some('h' | 'i' | 'j' | 'm' | '[')) | ("alt" | "m", Some('[')) => {
                refuse("terminals send the same for another key; choose one like \"ctrl-g\"")
            }
            ("ctrl" | "c", Some(key @ ('a'..='z' | ' ' | '\\' | ']' | '^' | '_'))) => {
                Ok(Self::Ctrl(key))
            }
            ("alt" | "m", Some(key @ ' '..='~')) => Ok(Self::Alt(key)),
            _ => refuse("write it like \"ctrl-g\", \"ctrl-space\" or \"alt-o\""),
        }
    }
}
