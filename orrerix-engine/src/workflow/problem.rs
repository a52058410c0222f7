//! What is wrong with a document, where, and what its author probably meant.

use std::fmt;

use crate::Invalid;

/// One move from the top of a document towards a value in it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum PathPart {
    /// To the value of this key of a table.
    Key(String),
    /// To this item of a list, from 0.
    Index(usize),
}

/// One thing that is wrong with a workflow. It is displayed with its path, as in
/// `steps[1].task: …`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The value to blame. It is empty for the document as a whole.
    pub path: Vec<PathPart>,
    /// The cause and the mend, on one line and with no control character.
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, part) in self.path.iter().enumerate() {
            match part {
                PathPart::Key(key) if depth == 0 => write!(f, "{}", shown(key, 64))?,
                PathPart::Key(key) => write!(f, ".{}", shown(key, 64))?,
                PathPart::Index(index) => write!(f, "[{index}]")?,
            }
        }
        write!(f, "{}{}", if self.path.is_empty() { "" } else { ": " }, self.message)
    }
}

/// How many lines a message that lists problems has at most.
const LISTED: usize = 20;

/// One line for each of the first problems, and a count of the others.
pub(super) fn listed(mut problems: impl Iterator<Item = impl fmt::Display>) -> String {
    let mut lines: Vec<_> = problems.by_ref().take(LISTED).map(|one| one.to_string()).collect();
    match problems.count() {
        0 => {}
        more => lines.push(format!("and {more} more")),
    }
    lines.join("\n")
}

pub(super) fn summary(problems: Vec<Problem>) -> Invalid {
    Invalid::new(listed(problems.iter()))
}

/// The start of a text, with nothing in it that a terminal would obey.
pub(super) fn shown(text: &str, limit: usize) -> String {
    let plain = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    plain.take(limit).chain(text.chars().nth(limit).map(|_| '…')).collect()
}

pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", shown(text, super::MAX_NAME))
}

/// Names the likely word among the `known`. If none is like `word`, it lists them as `what`.
pub(super) fn hint<'a>(
    word: &str,
    what: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> String {
    let word = shown(word, super::MAX_NAME).to_lowercase();
    let scored =
        known.clone().map(|name| (strsim::jaro_winkler(&word, &name.to_lowercase()), name));
    match scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, likely)) => format!("did you mean {}?", quoted(likely)),
        None => {
            let first = known.clone().take(LISTED).map(|name| shown(name, super::MAX_NAME));
            let names: Vec<_> =
                first.chain(known.skip(LISTED).take(1).map(|_| "…".into())).collect();
            format!("{what} are: {}", names.join(", "))
        }
    }
}
