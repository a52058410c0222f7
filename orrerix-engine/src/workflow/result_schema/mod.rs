//! The shape that a step's answer must have.

mod references;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternOptions, ReferencingError, ValidationError, Validator};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::references::References;
use super::fields::{Field, Problems};
use super::problem::{self, PathPart, listed, shown};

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
        if !References::of(&Field { value: &self.0, path: Vec::new() }).affordable(&self.0, &answer)
        {
            let mend = "give a shorter one that nests less deeply";
            return Err(format!(
                "the answer takes too much work to check against the schema; {mend}"
            ));
        }
        let validator = compile(&self.0).map_err(|error| reason(&error))?;
        let reasons = listed(validator.iter_errors(&answer).map(|error| reason_at(&error, "")));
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
        References::of(field).check(field, problems).then_some(())?;
        if let Err(error) = compile(field.value) {
            let message = format!("the result schema cannot be used: {}", flaw(&error));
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

/// The reason, and the place that it is about unless that is `here`.
fn reason_at(error: &ValidationError<'_>, here: &str) -> String {
    match error.instance_path().as_str() {
        place if place == here => reason(error),
        place => format!("at {}: {}", shown(place, 200), reason(error)),
    }
}

/// The library's own words, with a long value left out so that the reason is not cut off.
fn reason(error: &ValidationError<'_>) -> String {
    let value = shown(&error.instance().to_string(), 60);
    let reason = match error.kind() {
        ValidationErrorKind::Enum { options } => format!("{value} is not one of {options}"),
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => {
            let firsts = context.iter().filter_map(|errors| errors.first()).take(4);
            let placed =
                |first: &ValidationError<'_>| reason_at(first, error.instance_path().as_str());
            let firsts: Vec<_> = firsts.map(placed).collect();
            format!("it has none of the allowed shapes: {}", firsts.join("; "))
        }
        _ => error.masked_with(value).to_string(),
    };
    shown(&reason, 400)
}

/// Why a schema does not compile.
fn flaw(error: &ValidationError<'_>) -> String {
    match error.kind() {
        ValidationErrorKind::Format { format } if format == "regex" => {
            format!(
                "{}; write a valid pattern, with no look-around or back-reference",
                reason(error)
            )
        }
        ValidationErrorKind::Referencing(ReferencingError::UnknownSpecification { .. }) => {
            "`$schema` names no known draft; use the address of Draft 4, 6, 7, 2019-09 or 2020-12, \
             or remove it"
                .to_owned()
        }
        _ => reason(error),
    }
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
