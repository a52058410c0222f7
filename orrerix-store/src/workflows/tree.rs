//! A parsed document that remembers where each part of it was written.

use std::collections::BTreeMap;
use std::ops::Range;

use orrerix_engine::PathPart;
use serde_json::Value;

use super::report::Fault;
use crate::text_file::shown;

/// A value and its bytes in the text. The value of a key starts at that key.
pub(super) struct Node {
    pub(super) span: Range<usize>,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    Scalar(Value),
    List(Vec<Node>),
    Table(Table),
}

/// The entries of a table, and what was wrong with those that it could not take.
#[derive(Default)]
pub(super) struct Table {
    entries: BTreeMap<String, Node>,
    faults: Vec<Fault>,
}

impl Table {
    pub(super) fn insert(&mut self, key: &str, key_span: Range<usize>, mut value: Node) {
        if self.entries.contains_key(key) {
            return self.refuse(key_span, repeated(key));
        }
        value.span = key_span.start..value.span.end.max(key_span.end);
        self.entries.insert(key.to_owned(), value);
    }

    pub(super) fn refuse(&mut self, key_span: Range<usize>, message: String) {
        self.faults.push(Fault { span: Some(key_span), message });
    }
}

pub(super) fn repeated(key: &str) -> String {
    format!("duplicate key `{}`; keep one of the two", shown(key, 64))
}

impl Node {
    /// The document without its places. The faults of its keys are added to `faults`.
    pub(super) fn to_value(&self, faults: &mut Vec<Fault>) -> Value {
        match &self.kind {
            Kind::Scalar(value) => value.clone(),
            Kind::List(items) => items.iter().map(|item| item.to_value(faults)).collect(),
            Kind::Table(table) => {
                faults.extend_from_slice(&table.faults);
                table.entries.iter().map(|(key, node)| (key, node.to_value(faults))).collect()
            }
        }
    }

    /// Where a part was written. The document as a whole has no place.
    pub(super) fn locate(&self, path: &[PathPart]) -> Option<Range<usize>> {
        let on_the_way = path.iter().scan(self, |node, part| {
            *node = match (&node.kind, part) {
                (Kind::List(items), PathPart::Index(index)) => items.get(*index)?,
                (Kind::Table(table), PathPart::Key(key)) => table.entries.get(key)?,
                _ => return None,
            };
            Some(node.span.clone())
        });
        on_the_way.last()
    }
}
