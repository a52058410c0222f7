//! What only its transcript tells: tokens, the model's words, compactions, interrupts and a
//! turn's failure.

use std::collections::HashSet;

use orrerix_engine::Usage;
use serde::Deserialize;

use crate::cli::Sign;

/// What it puts in the model's mouth after a summary. Its hook for compactions runs before every
/// request, whether or not one follows.
const AFTER_SUMMARY: &str = "Got it. Thanks for the additional context!";

/// A message is written again whenever it grows, so each is known by its id.
#[derive(Default)]
pub(super) struct Transcript {
    counted: HashSet<String>,
    heard: HashSet<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line {
    Gemini { id: String, content: Option<Content>, tokens: Option<Tokens> },
    Error { content: String },
    Info { content: String },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    /// As the model answered.
    Text(String),
    /// As a history is written anew.
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
}

/// The input includes what was cached.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: u64,
    output: u64,
    cached: u64,
    thoughts: u64,
    tool: u64,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        Self {
            input: tokens.input.saturating_sub(tokens.cached).saturating_add(tokens.tool),
            output: tokens.output.saturating_add(tokens.thoughts),
            cache_write: 0,
            cache_read: tokens.cached,
        }
    }
}

impl Content {
    fn sign(self) -> Option<Sign> {
        match self {
            Self::Text(text) => (!text.is_empty()).then_some(Sign::Said(text)),
            Self::Parts(parts) => {
                (parts.first()?.text.as_deref() == Some(AFTER_SUMMARY)).then_some(Sign::Compacted)
            }
        }
    }
}

impl Transcript {
    pub(super) fn read(&mut self, line: &str) -> Vec<Sign> {
        match serde_json::from_str(line) {
            Ok(Line::Gemini { id, content, tokens }) => {
                let used = tokens.filter(|_| self.counted.insert(id.clone()));
                let told = content.and_then(Content::sign).filter(|_| self.heard.insert(id));
                used.map(|tokens| Sign::Used(tokens.into())).into_iter().chain(told).collect()
            }
            Ok(Line::Info { content }) if content == "Request cancelled." => {
                vec![Sign::Interrupted]
            }
            // Its other errors, such as a server's failure to start, end no turn.
            Ok(Line::Error { content }) if content.starts_with("[API Error") => {
                let is_limit = ["RESOURCE_EXHAUSTED", "quota"].iter().any(|w| content.contains(w));
                vec![match is_limit {
                    true => Sign::Limit { words: content, resets_at: None },
                    false => Sign::Failed(content),
                }]
            }
            _ => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_message_is_heard_once_and_counted_once_it_has_its_tokens() {
        let mut transcript = Transcript::default();
        let line = |tokens| {
            json!({"type": "gemini", "id": "a", "content": "Hello", "tokens": tokens}).to_string()
        };
        let counted = line(json!({"input": 1100, "cached": 1000, "output": 20, "thoughts": 5}));
        let usage = Usage { input: 100, output: 25, cache_write: 0, cache_read: 1000 };
        assert_eq!(transcript.read(&line(Value::Null)), [Sign::Said("Hello".to_owned())]);
        assert_eq!(transcript.read(&counted), [Sign::Used(usage)]);
        assert_eq!(transcript.read(&counted), []);
    }
}
