//! The layout that all briefs share.

use std::fmt::{Display, Write};
use std::path::Path;

use crate::core::{Core, Cx};
use crate::id::TextId;
use crate::text;

/// How much of one text a brief carries, in characters.
pub(super) const INLINE: usize = 20_000;
/// Most briefs fit in so many bytes.
const USUAL: usize = 4 << 10;

/// Makes a text a document if a brief with so much room would have to cut it short.
pub(super) fn write_if_long(cx: &mut Cx<'_>, name: String, words: TextId, room: usize) {
    if text::head(cx.core.text(words), room).is_some() {
        cx.write(name, words);
    }
}

/// What a person is asked about the plan that is the document `plan.md`.
pub(super) fn plan_question(cx: &Cx<'_>, plan: TextId) -> String {
    let path = cx.core.documents_of(cx.run.id).join("plan.md");
    let words = text::quote(cx.core.text(plan));
    format!("Start the work on this plan? It is in {}\n\n{words}", path.display())
}

/// A brief being written. It starts with our own words, so that no CLI takes it for a command.
pub(super) struct Brief<'a> {
    text: String,
    documents: &'a Path,
}

impl<'a> Brief<'a> {
    pub(super) fn new(opening: &str, documents: &'a Path) -> Self {
        Self { text: String::with_capacity(USUAL) + opening, documents }
    }

    pub(super) fn paragraph(&mut self, words: impl Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.text, "\n\n{words}");
    }

    pub(super) fn resumed(&mut self) {
        self.paragraph(
            "This turn was interrupted and has been resumed. Some of it may be done already, so \
             look before you repeat anything.",
        );
    }

    pub(super) fn heading(&mut self, title: &str) {
        self.paragraph(format_args!("## {title}"));
    }

    /// Somebody's text, under a heading that names the document which holds all of it.
    pub(super) fn quote(&mut self, title: &str, document: &str, words: &str) {
        let path = self.documents.join(document);
        self.paragraph(format_args!("## {title} ({})", path.display()));
        self.excerpt(words, &path, INLINE);
    }

    /// Somebody's text, which is a document only if it is too long to stand here whole.
    pub(super) fn quote_short(&mut self, title: &str, document: &str, words: &str) {
        self.quote_within(title, document, words, INLINE);
    }

    /// The same, where there is room for only so many characters.
    pub(super) fn quote_within(&mut self, title: &str, document: &str, words: &str, room: usize) {
        self.heading(title);
        self.excerpt(words, &self.documents.join(document), room);
    }

    fn excerpt(&mut self, words: &str, whole: &Path, room: usize) {
        match text::head(words, room) {
            None if words.trim().is_empty() => self.paragraph("(Nothing was said.)"),
            None => self.paragraph(words.trim_matches(['\r', '\n'])),
            Some(head) => {
                self.paragraph(head);
                self.paragraph(format_args!("[Cut short. Read all of it in {}]", whole.display()));
            }
        }
    }

    /// The checklist item that the reader works on, if that is still there.
    pub(super) fn item(&mut self, core: &Core, id: Option<&str>) {
        let Some((item, earlier)) = id.and_then(|id| core.checklist()?.item(id)) else { return };
        self.heading("The checklist item that this is for");
        self.paragraph(&item.title);
        item.blocked_reason
            .iter()
            .for_each(|why| self.paragraph(format_args!("It was blocked: {why}")));
        if let Some(earlier) = earlier {
            self.paragraph(format_args!(
                "An earlier result for it: {}",
                text::quote(core.text(earlier))
            ));
        }
    }

    /// The text as it stands, for a reader who owes no report for it.
    pub(super) fn into_text(self) -> String {
        self.text
    }

    pub(super) fn finish(mut self, how_to_report: &str) -> String {
        self.heading("When you have finished");
        self.paragraph(format_args!("You must end by calling `report`. {how_to_report}"));
        self.text
    }
}
