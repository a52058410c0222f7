//! What happened, without anything that a person, an agent or a project wrote.

use std::fmt;

use orrerix_engine::Entry;
use serde_json::Value;

/// The fields of facts that hold ids, counts and our own words. A new field is left out until it
/// is named here.
const SHARED: [&str; 25] = [
    "approved",
    "attempt",
    "began",
    "blocked",
    "cancelled",
    "cli",
    "completed",
    "id",
    "limit",
    "mode",
    "on",
    "outcome",
    "pane",
    "passed",
    "purpose",
    "reason",
    "reopened",
    "request",
    "role",
    "round",
    "state",
    "status",
    "step",
    "to",
    "total",
];

pub(super) struct Outline {
    /// The kind of fact, as `log --json` has it.
    pub(super) fact: String,
    pub(super) fields: Vec<(String, Value)>,
}

impl Outline {
    pub(super) fn of(entry: &Entry) -> Self {
        let all = match serde_json::to_value(entry) {
            Ok(Value::Object(all)) => all,
            _ => serde_json::Map::new(),
        };
        let fact = all.get("fact").and_then(Value::as_str).unwrap_or_default().to_owned();
        let fields = all.into_iter().filter(|(name, _)| SHARED.contains(&name.as_str()));
        Self { fact, fields: fields.collect() }
    }
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fact)?;
        self.fields.iter().try_for_each(|(name, value)| write!(f, " {name}={value}"))
    }
}
