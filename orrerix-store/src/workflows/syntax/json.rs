//! JSON, with the comments and trailing commas that editors allow in settings files.

use jsonc_parser::ast::Value as Json;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::Value;

use super::{MAX_DEPTH, number, too_deep};
use crate::workflows::report::Fault;
use crate::workflows::tree::{Kind, Node, Table};

const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn parse(text: &str) -> Result<Node, Fault> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &OPTIONS);
    let parsed = parsed.map_err(|error| {
        let span = Some(bytes(error.range()));
        match error.kind() {
            ParseErrorKind::NestingDepthExceeded => too_deep(span),
            why => Fault { span, message: format!("this is not valid JSON: {why}") },
        }
    })?;
    parsed
        .value
        .map_or(Ok(Node { span: 0..0, kind: Kind::Scalar(Value::Null) }), |top| node(&top, 0))
}

fn bytes(range: Range) -> std::ops::Range<usize> {
    range.start..range.end
}

fn node(value: &Json<'_>, depth: usize) -> Result<Node, Fault> {
    let span = bytes(value.range());
    let kind = match value {
        Json::StringLit(string) => Kind::Scalar(string.value.as_ref().into()),
        Json::BooleanLit(truth) => Kind::Scalar(truth.value.into()),
        Json::NullKeyword(_) => Kind::Scalar(Value::Null),
        Json::NumberLit(digits) => number(digits.value.parse().ok(), &span)?,
        _ if depth == MAX_DEPTH => return Err(too_deep(Some(span))),
        Json::Array(array) => Kind::List(
            array.elements.iter().map(|item| node(item, depth + 1)).collect::<Result<_, _>>()?,
        ),
        Json::Object(object) => {
            let mut table = Table::default();
            for entry in &object.properties {
                table.insert(
                    entry.name.as_str(),
                    bytes(entry.name.range()),
                    node(&entry.value, depth + 1)?,
                );
            }
            Kind::Table(table)
        }
    };
    Ok(Node { span, kind })
}
