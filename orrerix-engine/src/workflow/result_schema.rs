//! The shape that a step's answer must have.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::{Field, Problems};
use super::problem::{self, PathPart, listed, quoted, shown};

/// How deep a schema may nest. A stored run holds it some levels down, and must stay readable.
const MAX_DEPTH: usize = 48;

/// A JSON Schema that compiles and refers to nothing outside itself. It is read as Draft 7 unless
/// it has a `$schema`. It is stored as that schema, and displayed as indented JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct ResultSchema(Arc<Value>);

impl ResultSchema {
    /// The JSON in an answer: without the white space and the one Markdown code fence around it.
    pub fn json_of(answer: &str) -> &str {
        let answer = answer.trim();
        let unfenced = ['`', '~'].into_iter().find_map(|mark| {
            let fence = &answer[..answer.len() - answer.trim_start_matches(mark).len()];
            let inside =
                answer.strip_prefix(fence)?.strip_suffix(fence).filter(|_| fence.len() >= 3)?;
            let is_language = |line: &str| line.trim().chars().all(|c| c.is_ascii_alphanumeric());
            let body = match inside.split_once('\n') {
                Some((first, body)) if is_language(first) => body,
                _ => inside.strip_prefix("json").unwrap_or(inside),
            };
            Some(body.trim())
        });
        unfenced.unwrap_or(answer)
    }

    /// Checks [the JSON in an answer](Self::json_of), `format` included.
    ///
    /// # Errors
    /// The reasons, one a line: the first 20, and a count of the rest.
    pub fn check(&self, answer: &str) -> Result<(), String> {
        let answer: Value = serde_json::from_str(Self::json_of(answer)).map_err(|error| {
            format!("the answer is not JSON ({error}); give one JSON value and nothing else")
        })?;
        let validator = compile(&self.0).map_err(|error| reason(&error))?;
        let reasons =
            validator.iter_errors(&answer).map(|error| match error.instance_path().as_str() {
                "" => reason(&error),
                place => format!("at {}: {}", shown(place, 200), reason(&error)),
            });
        let reasons = listed(reasons);
        if reasons.is_empty() { Ok(()) } else { Err(reasons) }
    }

    pub(super) fn read(field: &Field<'_>, problems: &mut Problems) -> Option<Self> {
        if !field.value.is_object() && !field.value.is_boolean() {
            let message = "`result_schema` must be a JSON Schema, written as a table with keys \
                           such as `type` and `required`";
            problems.note(field, message);
            return None;
        }
        if nests_deeper(field.value, MAX_DEPTH) {
            problems.note(
                field,
                format!("the schema nests deeper than {MAX_DEPTH} levels; flatten it"),
            );
            return None;
        }
        let before = problems.0.len();
        check_references(field, problems);
        if problems.0.len() > before {
            return None;
        }
        if let Err(error) = compile(field.value) {
            let message = format!("the result schema cannot be used: {}", reason(&error));
            problems.note(&follow(field, error.instance_path().as_str()), message);
            return None;
        }
        // Whether a map keeps its order depends on the features that other crates turn on.
        let mut schema = field.value.clone();
        schema.sort_all_objects();
        Some(Self(Arc::new(schema)))
    }
}

fn compile(schema: &Value) -> Result<Validator, ValidationError<'static>> {
    let options = jsonschema::options()
        .offline()
        .should_validate_formats(true)
        .with_pattern_options(PatternOptions::regex());
    match schema.get("$schema") {
        Some(_) => options.build(schema),
        None => options.with_draft(Draft::Draft7).build(schema),
    }
}

/// The library's own words, with a long value left out so that the reason is not cut off.
fn reason(error: &ValidationError<'_>) -> String {
    let value = shown(&error.instance().to_string(), 60);
    shown(&error.masked_with(value).to_string(), 400)
}

fn nests_deeper(value: &Value, levels: usize) -> bool {
    let deeper = |child| levels == 0 || nests_deeper(child, levels - 1);
    match value {
        Value::Array(items) => items.iter().any(deeper),
        Value::Object(entries) => entries.values().any(deeper),
        _ => false,
    }
}

/// The value that a JSON pointer leads to, or the last one on the way there.
fn follow<'a>(from: &Field<'a>, pointer: &str) -> Field<'a> {
    let mut field = from.clone();
    for token in pointer.split('/').skip(1) {
        let item = token.parse().ok().and_then(|index: usize| {
            Some(field.child(PathPart::Index(index), field.value.get(index)?))
        });
        match item.or_else(|| field.entry(&token.replace("~1", "/").replace("~0", "~"))) {
            Some(next) => field = next,
            None => break,
        }
    }
    field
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

/// The validator is offline and fetches nothing in any case. This finds the line to blame.
fn check_references(root: &Field<'_>, problems: &mut Problems) {
    let mut schemas = Vec::new();
    subschemas(root, &mut schemas);
    let ids: Vec<_> =
        schemas.iter().filter_map(|schema| schema.value.get("$id")?.as_str()).collect();
    for schema in &schemas {
        for keyword in ["$ref", "$dynamicRef", "$recursiveRef"] {
            let Some(field) = schema.get(keyword) else { continue };
            let Some(target) = field.value.as_str() else { continue };
            let (document, _) = target.split_once('#').unwrap_or((target, ""));
            if !document.is_empty()
                && !ids.iter().any(|id| id.trim_end_matches('#').ends_with(document))
            {
                let message = format!(
                    "the `{keyword}` to {} points outside the schema, and nothing is read or \
                     fetched; copy that part under `definitions`, and refer to it as \
                     `#/definitions/NAME`",
                    quoted(target)
                );
                problems.note(&field, message);
            }
        }
    }
}

impl fmt::Display for ResultSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl<'de> Deserialize<'de> for ResultSchema {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (value, mut problems) = (Value::deserialize(from)?, Problems::default());
        let schema = Self::read(&Field { value: &value, path: Vec::new() }, &mut problems);
        schema.ok_or_else(|| serde::de::Error::custom(problem::summary(problems.0)))
    }
}

impl JsonSchema for ResultSchema {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "ResultSchema".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": ["object", "boolean"] })
    }
}
