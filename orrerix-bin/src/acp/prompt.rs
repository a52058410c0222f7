//! An editor's prompt as the text that a lead gets.

use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource};
use orrerix_engine::Note;

use crate::Result;
use crate::failure::Failure;

/// A mention stays in its sentence, and the content that came with it follows the whole.
pub(super) fn text(prompt: Vec<ContentBlock>) -> Result<Note> {
    let (mut words, mut attached) = (String::new(), String::new());
    for block in prompt {
        let part = match block {
            ContentBlock::Text(block) => block.text,
            ContentBlock::ResourceLink(link) => format!("[{}]({})", link.name, link.uri),
            ContentBlock::Resource(embedded) => match embedded.resource {
                EmbeddedResourceResource::TextResourceContents(it) => {
                    attached +=
                        &format!("\n\n<context uri=\"{}\">\n{}\n</context>", it.uri, it.text);
                    format!("<{}>", it.uri)
                }
                // The lead can open that itself.
                EmbeddedResourceResource::BlobResourceContents(it)
                    if it.uri.starts_with("file:") =>
                {
                    format!("<{}>", it.uri)
                }
                _ => return Err(only_text()),
            },
            _ => return Err(only_text()),
        };
        let joins = words.ends_with(|c: char| !c.is_whitespace())
            && part.starts_with(|c: char| c.is_alphanumeric() || "[<".contains(c));
        words.extend(joins.then_some(' '));
        words += &part;
    }
    Ok((words + &attached).parse()?)
}

fn only_text() -> Failure {
    Failure::invalid("a lead takes only text; save the attachment as a file, and name that file")
}
