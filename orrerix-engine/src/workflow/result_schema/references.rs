//! Where the references of a schema lead, and how much work they make.
//!
//! The validator follows references with no limit. A few dozen that each use the next twice would
//! keep it busy for ever, and a long chain would overflow the stack. So the work is counted first.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::workflow::fields::{Field, Problems};
use crate::workflow::problem::{PathPart, quoted};

const KEYWORDS: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
const MAX_REFERENCES: usize = 100;
/// How often a part of the schema may be applied to a part of one answer.
const MAX_WORK: usize = 1_000_000;
/// How many of those may be under way at once, each inside the last.
const MAX_NESTED: usize = 256;

pub(super) struct References<'a> {
    /// Each reference in the schema.
    fields: Vec<Field<'a>>,
    /// By the text of a reference that stays inside the schema, the part that it leads to.
    targets: BTreeMap<&'a str, Option<&'a Value>>,
}

impl<'a> References<'a> {
    pub(super) fn of(root: &Field<'a>) -> Self {
        let mut schemas = Vec::new();
        subschemas(root, &mut schemas);
        let fields = schemas.iter().flat_map(|schema| KEYWORDS.map(|keyword| schema.get(keyword)));
        let fields: Vec<_> = fields.flatten().filter(|field| field.value.is_string()).collect();
        let with = |keys: &[&str], wanted: &dyn Fn(&str) -> bool| {
            let has =
                |schema: &&Value| keys.iter().filter_map(|key| schema[key].as_str()).any(wanted);
            schemas.iter().map(|schema| schema.value).find(has)
        };
        let targets = fields.iter().take(MAX_REFERENCES).filter_map(|field| {
            let text = field.value.as_str()?;
            let (address, fragment) = text.split_once('#').unwrap_or((text, ""));
            let document = match address {
                "" => root.value,
                _ => with(&["$id", "id"], &|id| id.trim_end_matches('#').ends_with(address))?,
            };
            let is_fragment = |anchor: &str| anchor.trim_start_matches('#') == fragment;
            let anchored = || with(&["$anchor", "$dynamicAnchor", "$id", "id"], &is_fragment);
            Some((text, document.pointer(fragment).or_else(anchored)))
        });
        Self { targets: targets.collect(), fields }
    }

    /// Whether they can be used. The validator is offline and fetches nothing in any case; this
    /// finds the line to blame.
    pub(super) fn check(&self, root: &Field<'_>, problems: &mut Problems) -> bool {
        let before = problems.0.len();
        for field in self.fields.iter().take(MAX_REFERENCES) {
            let text = field.value.as_str().unwrap_or_default();
            if !self.targets.contains_key(text) {
                let message = format!(
                    "the `$ref` to {} points outside the schema, and nothing is read or fetched; \
                     copy that part under `definitions`, and refer to it as `#/definitions/NAME`",
                    quoted(text)
                );
                problems.note(field, message);
            }
        }
        if self.fields.len() > MAX_REFERENCES {
            problems.note(root, format!("a schema may have {MAX_REFERENCES} `$ref`s; simplify it"));
        } else if !self.affordable(root.value, &Value::Null) {
            let message = "the `$ref`s of this schema go round in a circle, or make more than a \
                           million checks of one value; simplify it";
            problems.note(root, message);
        }
        problems.0.len() == before
    }

    /// Whether checking the answer stays within the limits, even if every branch is tried.
    pub(super) fn affordable(&self, schema: &Value, answer: &Value) -> bool {
        let (mut open, mut work) = (vec![(schema, answer, 0)], 0);
        while let Some((schema, answer, nested)) = open.pop() {
            for (keyword, value) in schema.as_object().into_iter().flatten() {
                for (part, answer) in self.applied(schema, keyword, value, answer) {
                    work += 1;
                    if work > MAX_WORK || nested == MAX_NESTED {
                        return false;
                    }
                    open.push((part, answer, nested + 1));
                }
            }
        }
        true
    }

    /// Each part of the schema that one keyword may apply, with the part of the answer for it.
    fn applied<'v>(
        &'v self,
        schema: &'v Value,
        keyword: &str,
        value: &'v Value,
        answer: &'v Value,
    ) -> Box<dyn Iterator<Item = (&'v Value, &'v Value)> + 'v> {
        let items = |list: &'v Value| list.as_array().into_iter().flatten();
        let entries = |table: &'v Value| table.as_object().into_iter().flatten();
        match keyword {
            "allOf" | "anyOf" | "oneOf" => Box::new(items(value).map(move |part| (part, answer))),
            "not" | "if" | "then" | "else" => Box::new([(value, answer)].into_iter()),
            "dependencies" | "dependentSchemas" => {
                Box::new(entries(value).map(move |(_, part)| (part, answer)))
            }
            "properties" => Box::new(
                entries(answer).filter_map(|(name, child)| Some((value.get(name)?, child))),
            ),
            "patternProperties" => {
                Box::new(entries(value).flat_map(move |(_, part)| {
                    entries(answer).map(move |(_, child)| (part, child))
                }))
            }
            "additionalProperties" | "unevaluatedProperties" | "propertyNames" => {
                let others =
                    entries(answer).filter(|(name, _)| schema["properties"].get(name).is_none());
                Box::new(others.map(move |(_, child)| (value, child)))
            }
            "items" | "prefixItems" if value.is_array() => {
                Box::new(items(value).zip(items(answer)))
            }
            "items" | "additionalItems" | "unevaluatedItems" | "contains" => {
                Box::new(items(answer).map(move |item| (value, item)))
            }
            _ => {
                let text = value.as_str().filter(|_| KEYWORDS.contains(&keyword));
                let target = text.and_then(|text| *self.targets.get(text)?);
                Box::new(target.map(|part| (part, answer)).into_iter())
            }
        }
    }
}

/// Every table in a schema that is itself a schema, and not data such as a `const`.
fn subschemas<'a>(field: &Field<'a>, found: &mut Vec<Field<'a>>) {
    for (index, item) in field.value.as_array().into_iter().flatten().enumerate() {
        subschemas(&field.child(PathPart::Index(index), item), found);
    }
    let Some(keywords) = field.value.as_object() else { return };
    found.push(field.clone());
    for (keyword, value) in keywords {
        let child = field.child(PathPart::Key(keyword.clone()), value);
        match keyword.as_str() {
            "const" | "default" | "enum" | "examples" => {}
            "$defs" | "definitions" | "dependencies" | "dependentSchemas" | "patternProperties"
            | "properties" => {
                for (name, schema) in value.as_object().into_iter().flatten() {
                    subschemas(&child.child(PathPart::Key(name.clone()), schema), found);
                }
            }
            _ => subschemas(&child, found),
        }
    }
}
