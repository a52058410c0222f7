//! A person's notes to a run.

use serde::{Deserialize, Serialize};

use super::brief::{Brief, INLINE, write_if_long};
use crate::core::{Core, Cx};
use crate::id::TextId;
use crate::text::quote;
use crate::{Fact, Note, Refusal};

/// How many a run keeps. A new session is given them all.
const LIMIT: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Notes(Vec<TextId>);

impl Notes {
    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    /// Keeps a note, and gives the text to type into a pane that is at work.
    pub(super) fn add(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<String, Refusal> {
        if self.count() >= LIMIT {
            let mend = "attach to the pane and tell the agent there";
            return Err(Refusal::NotNow(format!("a run takes {LIMIT} notes; {mend}")));
        }
        let kept = cx.core.keep_text(note.as_str());
        self.0.push(kept);
        let name = format!("note-{}.md", self.count());
        write_if_long(cx, name.clone(), kept, INLINE);
        cx.record(Fact::Noted { text: quote(note.as_str()) });

        let documents = cx.core.documents_of(cx.run.id);
        let mut text = Brief::new("The person has added a note to the run.", &documents);
        text.quote_short("The note", &name, note.as_str());
        Ok(text.finish("Take the note into account first."))
    }

    /// Makes documents of the long ones, for a run that has taken them over.
    pub(super) fn write_long(&self, cx: &mut Cx<'_>) {
        (1..).zip(&self.0).for_each(|(number, note)| {
            write_if_long(cx, format!("note-{number}.md"), *note, INLINE)
        });
    }

    /// Adds to a brief all but the first `known`.
    pub(super) fn tell(&self, core: &Core, brief: &mut Brief<'_>, known: usize) {
        for (number, note) in (1..).zip(&self.0).skip(known) {
            brief.quote_short(
                "A note from the person",
                &format!("note-{number}.md"),
                core.text(*note),
            );
        }
    }
}
