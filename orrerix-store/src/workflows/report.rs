//! Shows the problems of a file, each with the line that it is about.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::text_file::shown;

/// How many problems are shown to a person.
const SHOWN: usize = 100;
/// How many characters of a long line are shown on either side of the place where a problem starts.
const CONTEXT: usize = 60;

/// One thing that is wrong with a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FileProblem {
    /// The path of the file.
    pub file: String,
    /// The line, from 1, where one is to blame.
    pub line: Option<usize>,
    /// The cause and the mend.
    pub message: String,
}

/// A problem, and the bytes of the text that it is about.
#[derive(Clone)]
pub(super) struct Fault {
    pub(super) span: Option<Range<usize>>,
    pub(super) message: String,
}

pub(super) fn error(path: &Path, text: &str, mut faults: Vec<Fault>) -> Error {
    faults.sort_by_key(|fault| fault.span.as_ref().map(|span| span.start));
    // A parser that runs out of text blames its very end, which a person sees as the last line.
    let text = text.trim_end();
    let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let file = path.display().to_string();
    let (mut problems, mut report) = (Vec::new(), Vec::new());
    for Fault { span, message } in faults {
        let line = span.as_ref().map(|span| line_ends.partition_point(|end| *end < span.start) + 1);
        let message = shown(&message, 4_000);
        if problems.len() < SHOWN {
            let file = shown(&file, 4_000);
            report.push(match line.zip(span) {
                Some((line, span)) => {
                    format!("{file}:{line}: {message}\n{}", snippet(text, line, span))
                }
                None => format!("{file}: {message}"),
            });
        }
        problems.push(FileProblem { file: file.clone(), line, message });
    }
    if problems.len() > SHOWN {
        report.push(format!("and {} more problems", problems.len() - SHOWN));
    }
    Error::InvalidWorkflow { problems, report: report.join("\n\n") }
}

/// The first line of a span, with the span underlined.
fn snippet(text: &str, line: usize, span: Range<usize>) -> String {
    let (before, after) = text.split_at(text.floor_char_boundary(span.start));
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after.split('\n').next().unwrap_or_default();
    let before = match before.char_indices().nth_back(CONTEXT) {
        Some((cut, _)) => format!("…{}", shown(&before[cut..], usize::MAX)),
        None => shown(before, usize::MAX),
    };
    let marked = shown(after[..after.floor_char_boundary(span.len())].trim_end(), CONTEXT);
    let source = format!("{before}{}", shown(after, CONTEXT));
    let end = source.floor_char_boundary(before.len() + marked.len());
    let mark = AnnotationKind::Primary.span(before.len()..end);
    let snippet = Snippet::source(&source).line_start(line).annotation(mark);
    Renderer::plain().term_width(1_000).render(&[Group::with_level(Level::ERROR).element(snippet)])
}
