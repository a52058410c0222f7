//! The settings files: a user's, which may set anything, and a project's, which may set little.

mod project;
mod ui;
mod user;

use std::num::NonZeroU8;

use orrerix_engine::AutoContinue;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::project::{CopyPattern, ProjectAgentSettings, ProjectSettings};
pub use self::ui::{Prefix, UiSettings};
pub use self::user::{AgentSettings, NotifySettings, ObserveSettings, Profile, Settings};

/// The size of the largest settings file that is read.
const LIMIT_MIB: u64 = 1;

/// How often an agent is told to go on with unfinished tasks: 1 to 255, and 8 by default.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "i64")]
#[schemars(extend("minimum" = 1, "maximum" = 255))]
pub struct Continuations(NonZeroU8);

impl Continuations {
    /// The number itself.
    pub const fn get(self) -> NonZeroU8 {
        self.0
    }
}

impl Default for Continuations {
    fn default() -> Self {
        Self(AutoContinue::default().limit)
    }
}

impl TryFrom<i64> for Continuations {
    type Error = String;

    fn try_from(count: i64) -> Result<Self, String> {
        let valid = u8::try_from(count).ok().and_then(NonZeroU8::new);
        valid.map(Self).ok_or_else(|| format!("{count} is out of range; choose 1 to 255 attempts"))
    }
}
