//! How far a run and its group may go.

use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Invalid;
use crate::Span;
use crate::textual::words;

macro_rules! ranged {
    ($(#[$meta:meta])* $name:ident($inner:ty as $serde:literal): $range:expr, $default:expr, $rule:literal) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = $serde)]
        pub struct $name($inner);

        impl $name {
            /// The value itself.
            pub const fn get(self) -> $inner {
                self.0
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self($default)
            }
        }

        impl TryFrom<$inner> for $name {
            type Error = Invalid;

            fn try_from(value: $inner) -> Result<Self, Invalid> {
                if $range.contains(&value) {
                    Ok(Self(value))
                } else {
                    Err(Invalid::new(format!("{value} is out of range; {}", $rule)))
                }
            }
        }

        impl FromStr for $name {
            type Err = Invalid;

            fn from_str(text: &str) -> Result<Self, Invalid> {
                let unreadable = |_| Invalid::new(format!("`{text}` cannot be read; {}", $rule));
                text.parse::<$inner>().map_err(unreadable)?.try_into()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

ranged! {
    /// How many reviews a run may have: 1 to 3, and 3 by default.
    Rounds(u32 as "u32"): 1..=3, 3, "choose 1 to 3 review rounds"
}

ranged! {
    /// How many agents of a group may live at once: 1 to 12, and 4 by default.
    MaxAgents(u32 as "u32"): 1..=12, 4, "choose 1 to 12 live agents"
}

ranged! {
    /// How long a run may work before it holds: 5 minutes to 24 hours, and 4 hours by default.
    TimeBound(Span as "Span"): Span::minutes(5)..=Span::minutes(1440), Span::minutes(240),
    "choose a time bound of 5 to 1440 minutes, written like 45m or 4h"
}

ranged! {
    /// How long a command may run or a pane may idle: 1 second to 24 hours, 30 minutes by default.
    TimeLimit(Span as "Span"): Span::seconds(1)..=Span::minutes(1440), Span::minutes(30),
    "choose a time of 1 second to 24 hours, written like 90s, 45m or 4h"
}

words! {
    /// What a run does when an agent's provider reports a usage limit.
    #[derive(Default)]
    pub enum OnLimit {
        /// It holds until a person resumes it.
        #[default]
        Hold = "hold",
        /// It holds, and goes on by itself once the limit has reset.
        Wait = "wait",
    }
}

/// What a run may spend. Each resume grants the time and the tokens afresh.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Bounds {
    /// How long it may work. Time spent held is not counted.
    pub time: Option<TimeBound>,
    /// How many tokens its agents may use, cache reads aside.
    pub tokens: Option<NonZeroU64>,
    /// What it does at a provider's usage limit.
    pub on_limit: OnLimit,
}

/// The limits on a group's agents.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Limits {
    /// How many may live at once.
    pub max_agents: MaxAgents,
    /// How long one may sit without a turn before it is closed. Its session is reopened on demand.
    pub idle_kill: Option<TimeLimit>,
    /// How many may be started in any hour.
    pub max_spawns_per_hour: Option<NonZeroU32>,
}
