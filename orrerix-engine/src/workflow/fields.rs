//! Takes typed values out of a document. A wrong value is noted, and the reading goes on.

use std::num::{NonZeroU32, NonZeroU64};

use serde_json::{Map, Value};

use super::problem::{PathPart, Problem, hint, quoted};
use crate::MAX_TEXT;

/// A value, and where it is in its document.
#[derive(Clone)]
pub(super) struct Field<'a> {
    pub(super) value: &'a Value,
    pub(super) path: Vec<PathPart>,
}

impl<'a> Field<'a> {
    pub(super) fn child(&self, part: PathPart, value: &'a Value) -> Self {
        Self { value, path: self.path.iter().cloned().chain([part]).collect() }
    }

    /// The value of a key, even if that is null.
    pub(super) fn entry(&self, key: &str) -> Option<Self> {
        self.value.get(key).map(|value| self.child(PathPart::Key(key.to_owned()), value))
    }

    /// The value of a key. Null counts as absent.
    pub(super) fn get(&self, key: &str) -> Option<Self> {
        self.entry(key).filter(|field| !field.value.is_null())
    }

    fn subject(&self) -> String {
        match self.path.as_slice() {
            [.., PathPart::Key(key)] => quoted(key),
            [.., PathPart::Key(key), PathPart::Index(_)] => format!("each item of {}", quoted(key)),
            _ => "a workflow".to_owned(),
        }
    }
}

/// The problems found so far. A method that gives nothing has noted why.
#[derive(Default)]
pub(super) struct Problems(pub(super) Vec<Problem>);

impl Problems {
    pub(super) fn note(&mut self, field: &Field<'_>, message: impl Into<String>) {
        self.0.push(Problem { path: field.path.clone(), message: message.into() });
    }

    pub(super) fn checked<T>(
        &mut self,
        field: &Field<'_>,
        result: Result<T, impl ToString>,
    ) -> Option<T> {
        result.map_err(|why| self.note(field, why.to_string())).ok()
    }

    fn expected<T>(&mut self, field: &Field<'_>, wanted: &str, found: Option<T>) -> Option<T> {
        if found.is_none() {
            let instead = match field.value {
                Value::Null => "it is empty".to_owned(),
                Value::Bool(_) | Value::Number(_) => format!("it is {}", field.value),
                Value::String(text) => format!("it is the text {}", quoted(text)),
                Value::Array(_) => "it is a list".to_owned(),
                Value::Object(_) => "it is a table".to_owned(),
            };
            self.note(field, format!("{} must be {wanted}, but {instead}", field.subject()));
        }
        found
    }

    pub(super) fn any_table<'a>(&mut self, field: &Field<'a>) -> Option<&'a Map<String, Value>> {
        self.expected(field, "a table of keys", field.value.as_object())
    }

    /// Whether the value is a table. Each key in it that is not `known` is a problem.
    pub(super) fn table(&mut self, field: &Field<'_>, known: &[&str]) -> bool {
        let Some(table) = self.any_table(field) else { return false };
        for (key, value) in table.iter().filter(|(key, _)| !known.contains(&key.as_str())) {
            let message = match misplaced(key) {
                Some(place) => format!("{} cannot be set here; {place}", quoted(key)),
                None => {
                    let hint = hint(key, "the keys here", known.iter().copied());
                    format!("unknown key {}; {hint}", quoted(key))
                }
            };
            self.note(&field.child(PathPart::Key(key.clone()), value), message);
        }
        true
    }

    pub(super) fn list<'a>(&mut self, field: &Field<'a>, wanted: &str) -> Vec<Field<'a>> {
        let items = self.expected(field, wanted, field.value.as_array()).into_iter().flatten();
        items.enumerate().map(|(index, item)| field.child(PathPart::Index(index), item)).collect()
    }

    /// A whole number or a truth value counts as its text, as in `id: 1` or `default = true`. A
    /// fraction does not: by now, `1.10` has lost its last digit.
    pub(super) fn text(&mut self, field: &Field<'_>) -> Option<String> {
        let text = match field.value {
            Value::String(text) => Some(text.clone()),
            Value::Bool(truth) => Some(truth.to_string()),
            Value::Number(number) if !number.is_f64() => Some(number.to_string()),
            _ => None,
        };
        let text = self.expected(field, "text in quotes", text)?;
        if text.len() > MAX_TEXT {
            let mend = "put the bulk in a file and name that file";
            self.note(field, format!("{} is longer than 1 MiB; {mend}", field.subject()));
            return None;
        }
        Some(text)
    }

    /// A text that is not blank.
    pub(super) fn prose(&mut self, field: &Field<'_>, mend: &str) -> Option<String> {
        let text = if field.value.is_null() { String::new() } else { self.text(field)? };
        if text.trim().is_empty() {
            self.note(field, format!("{} is empty; {mend}", field.subject()));
            return None;
        }
        Some(text)
    }

    pub(super) fn large_count(&mut self, field: &Field<'_>) -> Option<NonZeroU64> {
        self.expected(field, "a whole number above 0", whole(field.value))
    }

    pub(super) fn count(&mut self, field: &Field<'_>, max: u32) -> Option<NonZeroU32> {
        let count = whole(field.value).and_then(|count| NonZeroU32::try_from(count).ok());
        let wanted = format!("a whole number from 1 to {max}");
        self.expected(field, &wanted, count.filter(|count| count.get() <= max))
    }
}

/// As in JSON Schema, `2.0` and `2e5` are whole numbers.
fn whole(value: &Value) -> Option<NonZeroU64> {
    let exact = |number: &f64| number.fract() == 0.0 && *number < 1e15;
    let written_as_fraction = || value.as_f64().filter(exact).map(|number| number as u64);
    value.as_u64().or_else(written_as_fraction).and_then(NonZeroU64::new)
}

/// Where a key belongs, if it is a natural one to try in the wrong place.
fn misplaced(key: &str) -> Option<&'static str> {
    Some(match key {
        "model" | "reasoning_effort" | "cli" => {
            "set it on a profile under [agent.subagent_profiles.NAME] in your settings, and name \
             that profile as the step's `agent`"
        }
        "max_attempts" => "it belongs under a step's `retry`",
        "max_tokens" | "max_children" | "max_concurrency" => "it belongs under `budget`",
        "timeout_secs" => "it belongs under `budget`, or in a step",
        "name" => "a workflow has its `name` at the top, and a step has an `id`",
        "schedule" => "it belongs at the top of the file, before any table",
        "depends_on" | "after" => "list the steps to wait for as a step's `needs`",
        "prompt" => "give the instruction as a step's `task`",
        "command" => "give the command as a step's `run`",
        _ => return None,
    })
}
