//! The layout that all briefs share.

use std::fmt::{Display, Write};
use std::path::Path;

use crate::text;

/// How much of one text a brief carries, in characters.
pub(super) const INLINE: usize = 20_000;

/// A brief being written. It starts with our own words, so that no CLI takes it for a command.
pub(super) struct Brief<'a> {
    text: String,
    documents: &'a Path,
}

impl<'a> Brief<'a> {
    pub(super) fn new(opening: &str, documents: &'a Path) -> Self {
        Self { text: opening.to_owned(), documents }
    }

    pub(super) fn paragraph(&mut self, words: impl Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.text, "\n\n{words}");
    }

    pub(super) fn heading(&mut self, title: &str) {
        self.paragraph(format_args!("## {title}"));
    }

    /// Somebody's text, under a heading that names the document which holds all of it.
    pub(super) fn quote(&mut self, title: &str, document: &str, words: &str) {
        let path = self.documents.join(document);
        self.paragraph(format_args!("## {title} ({})", path.display()));
        self.excerpt(words, &path);
    }

    /// Somebody's text, which is a document only if it is too long to stand here whole.
    pub(super) fn quote_short(&mut self, title: &str, document: &str, words: &str) {
        self.heading(title);
        self.excerpt(words, &self.documents.join(document));
    }

    fn excerpt(&mut self, words: &str, whole: &Path) {
        match text::head(words, INLINE) {
            None if words.trim().is_empty() => self.paragraph("(Nothing was said.)"),
            None => self.paragraph(words.trim_matches(['\r', '\n'])),
            Some(head) => {
                self.paragraph(head);
                self.paragraph(format_args!("[Cut short. Read all of it in {}]", whole.display()));
            }
        }
    }

    pub(super) fn finish(mut self, how_to_report: &str) -> String {
        self.heading("When you have finished");
        self.paragraph(format_args!("You must end by calling `report`. {how_to_report}"));
        self.text
    }
}
