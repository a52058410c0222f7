//! Token counts.

use std::fmt;
use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Tokens that an agent's provider counted. The four counts do not overlap.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Input that was neither read from nor written to the provider's cache.
    pub input: u64,
    /// Output, with reasoning.
    pub output: u64,
    /// Input that was written to the cache.
    pub cache_write: u64,
    /// Input that was read from the cache.
    pub cache_read: u64,
}

impl Usage {
    /// What counts against a budget. Cache reads do not: they repeat the conversation at every
    /// request, and would use up any budget while little new is said.
    pub const fn charged(self) -> u64 {
        self.input.saturating_add(self.output).saturating_add(self.cache_write)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.cache_write = self.cache_write.saturating_add(more.cache_write);
        self.cache_read = self.cache_read.saturating_add(more.cache_read);
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tokens", self.charged())?;
        match self.cache_read {
            0 => Ok(()),
            read => write!(f, " (and {read} read from cache)"),
        }
    }
}
