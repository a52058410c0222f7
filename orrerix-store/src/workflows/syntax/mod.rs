//! The three ways to write a workflow. Each is parsed into the same tree.

mod json;
mod toml;
mod yaml;

use std::ops::Range;
use std::path::Path;

use serde_json::{Number, Value};

use super::report::Fault;
use super::tree::{Kind, Node};
use crate::text_file::{NO_BREAK_SPACE, parse_deep};

/// How many lists and tables may lie inside each other.
const MAX_DEPTH: usize = 64;
#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Toml,
    Json,
    Yaml,
}

impl Syntax {
    /// The one that a file's extension names, in any case.
    pub(super) fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "toml" => Some(Self::Toml),
            "json" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }

    /// Stops at the first fault of syntax, as what follows one cannot be trusted.
    pub(super) fn parse(self, text: &str) -> Result<Node, Fault> {
        let parser = match self {
            Self::Toml => toml::parse,
            Self::Json => json::parse,
            Self::Yaml => yaml::parse,
        };
        match parse_deep(text, parser) {
            Ok(parsed) => parsed.map_err(|fault| name_unseen_space(fault, text)),
            Err(why) => {
                Err(Fault { span: None, message: format!("cannot start to read it: {why}") })
            }
        }
    }
}

fn name_unseen_space(mut fault: Fault, text: &str) -> Fault {
    let before = fault.span.as_ref().and_then(|span| text.get(..span.start));
    let line = before.and_then(|before| text.lines().nth(before.matches('\n').count()));
    if line.is_some_and(|line| line.contains('\u{a0}')) {
        fault.message.push_str(NO_BREAK_SPACE);
    }
    fault
}

fn too_deep(span: Option<Range<usize>>) -> Fault {
    Fault { span, message: format!("this nests deeper than {MAX_DEPTH} levels; flatten it") }
}

fn number(number: Option<Number>, span: &Range<usize>) -> Result<Kind, Fault> {
    number.map(|number| Kind::Scalar(Value::Number(number))).ok_or_else(|| Fault {
        span: Some(span.clone()),
        message: "this number is out of range; use a smaller one, or put it in quotes".to_owned(),
    })
}
