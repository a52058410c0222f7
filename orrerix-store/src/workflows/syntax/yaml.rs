//! YAML 1.2, in which `no` and `on` are text. Aliases are expanded within limits.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, Location, MessageFormatter, Spanned, UserMessageFormatter};

use super::{MAX_DEPTH, too_deep};
use crate::workflows::report::Fault;
use crate::workflows::tree::{Kind, Node, Table, repeated};

/// With its aliases expanded, a document may have this many values and this much text.
const MAX_VALUES: usize = 100_000;
const MAX_TEXT_MIB: usize = 4;

const QUOTE_BRACES: &str = "a value that starts with `{{` needs quotes around it";

pub(super) fn parse(text: &str) -> Result<Node, Fault> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_VALUES,
            max_total_scalar_bytes: MAX_TEXT_MIB << 20,
            // Many steps that share one anchor are no bomb, and the other limits hold.
            enforce_alias_anchor_ratio: false,
        },
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        reject_unsupported_tags: true,
        with_snippet: false,
    };
    let top = serde_saphyr::from_str_with_options(text, options);
    Ok(node(top.map_err(|error| fault(&error, text))?, text))
}

fn fault(error: &Error, text: &str) -> Fault {
    // An error of syntax has no offset in bytes, only one in characters.
    let span = error.location().map(|location| {
        bytes(&location).unwrap_or_else(|| {
            let start = text.char_indices().nth(location.span().offset() as usize);
            start.map_or(text.len()..text.len(), |(at, first)| at..at + first.len_utf8())
        })
    });
    let message = match (error.budget_breach(), error.original_error()) {
        (Some(BudgetBreach::Depth { .. }), _) => return too_deep(span),
        (Some(_), _) => format!(
            "with its aliases expanded, this is past the limit of {MAX_VALUES} values and \
             {MAX_TEXT_MIB} MiB of text; use fewer aliases"
        ),
        (_, Error::DuplicateMappingKey { key: Some(key), .. }) => repeated(key),
        (_, Error::MultipleDocuments { .. }) => {
            "a second document starts here; keep one workflow in each file".to_owned()
        }
        (_, error) => {
            let line = error
                .location()
                .and_then(|at| text.lines().nth((at.line() as usize).checked_sub(1)?));
            let why = UserMessageFormatter.format_message(error);
            if why.contains("recursion limit") {
                return too_deep(span);
            }
            match line.and_then(|line| line.split_once(": ")) {
                Some((_, value)) if value.starts_with("{{") => {
                    format!("this is not valid YAML: {QUOTE_BRACES}")
                }
                Some((_, value))
                    if value.contains(": ") && !value.starts_with(['"', '\'', '{']) =>
                {
                    format!(
                        "this is not valid YAML: {why}; a value that holds `: ` needs quotes around it"
                    )
                }
                _ => format!("this is not valid YAML: {why}"),
            }
        }
    };
    Fault { span, message }
}

fn bytes(location: &Location) -> Option<Range<usize>> {
    let start = usize::try_from(location.span().byte_offset()?).ok()?;
    Some(start..start + usize::try_from(location.span().byte_len()?).ok()?)
}

fn node(yaml: Spanned<Yaml>, text: &str) -> Node {
    let span = bytes(&yaml.defined).unwrap_or_default();
    let kind = match yaml.value {
        Yaml::Scalar(value) => Kind::Scalar(match text.get(span.clone()) {
            Some(written) if value.is_number() && !value.is_f64() && !is_decimal(written) => {
                written.into()
            }
            _ => value,
        }),
        Yaml::List(items) => Kind::List(items.into_iter().map(|item| node(item, text)).collect()),
        Yaml::Table(entries) => {
            let mut table = Table::default();
            for (key, value) in entries {
                let Node { span, kind } = node(key, text);
                match kind {
                    Kind::Scalar(Value::String(key)) => table.insert(&key, span, node(value, text)),
                    Kind::Table(_) => {
                        table.refuse(span, format!("this key is not text; {QUOTE_BRACES}"))
                    }
                    _ => table.refuse(span, "this key is not text; put it in quotes".to_owned()),
                }
            }
            Kind::Table(table)
        }
    };
    Node { span, kind }
}

/// Whether a whole number is written as a count is, like `200_000`. Others, like `0x1F`, `+4930` or
/// `2024_01`, are more likely names, and stay as they were written.
fn is_decimal(written: &str) -> bool {
    written.bytes().all(|byte| byte.is_ascii_digit() || b"-_".contains(&byte))
        && written.split('_').skip(1).all(|group| group.len() == 3)
}

/// Any YAML value, with the place of each part and with keys of any kind.
enum Yaml {
    Scalar(Value),
    List(Vec<Spanned<Yaml>>),
    Table(Vec<(Spanned<Yaml>, Spanned<Yaml>)>),
}

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! scalars {
    ($($visit:ident($type:ty)),+) => {$(
        fn $visit<E>(self, value: $type) -> Result<Yaml, E> {
            Ok(Yaml::Scalar(value.into()))
        }
    )+};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Yaml;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text in quotes, a list, a table or a number of up to 64 bits")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Yaml::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Yaml::Table)
    }
}
