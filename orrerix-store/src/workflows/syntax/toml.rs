//! TOML. A date or a time reads as its text.

use serde_json::Number;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{MAX_DEPTH, number, too_deep};
use crate::workflows::report::Fault;
use crate::workflows::tree::{Kind, Node, Table, repeated};

pub(super) fn parse(text: &str) -> Result<Node, Fault> {
    let top = DeTable::parse(text).map_err(|error| {
        let blamed = error.span().and_then(|span| text.get(span));
        let message = match (error.message(), blamed) {
            ("duplicate key", Some(key)) => repeated(key),
            (why, _) if why.contains("recurs") => return too_deep(error.span()),
            (why, _) => format!("this is not valid TOML: {why}"),
        };
        Fault { span: error.span(), message }
    })?;
    node(&Spanned::new(top.span(), DeValue::Table(top.into_inner())), text, 0)
}

fn node(value: &Spanned<DeValue<'_>>, text: &str, depth: usize) -> Result<Node, Fault> {
    let span = value.span();
    let kind = match value.get_ref() {
        DeValue::String(string) => Kind::Scalar(string.as_ref().into()),
        DeValue::Boolean(truth) => Kind::Scalar((*truth).into()),
        DeValue::Datetime(_) => Kind::Scalar(text.get(span.clone()).into()),
        DeValue::Integer(whole) => number(
            i64::from_str_radix(whole.as_str(), whole.radix()).ok().map(Number::from),
            &span,
        )?,
        DeValue::Float(float) => {
            number(float.as_str().parse().ok().and_then(Number::from_f64), &span)?
        }
        _ if depth == MAX_DEPTH => return Err(too_deep(Some(span))),
        DeValue::Array(items) => Kind::List(
            items.iter().map(|item| node(item, text, depth + 1)).collect::<Result<_, _>>()?,
        ),
        DeValue::Table(entries) => {
            let mut table = Table::default();
            for (key, value) in entries {
                table.insert(key.get_ref(), key.span(), node(value, text, depth + 1)?);
            }
            Kind::Table(table)
        }
    };
    Ok(Node { span, kind })
}
