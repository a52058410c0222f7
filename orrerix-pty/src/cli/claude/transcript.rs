//! What only claude's transcript tells: tokens, what the model says on its way, and when a usage
//! limit resets.

use std::collections::HashMap;

use orrerix_engine::{Timestamp, Usage};
use serde::Deserialize;

use crate::cli::Sign;

/// claude's name for the error of a usage limit.
pub(super) const RATE_LIMIT: &str = "rate_limit";

#[derive(Default)]
pub(super) struct Transcript {
    /// What has been counted of each answer. Each of its blocks is a line with its usage so far.
    counted: HashMap<String, Usage>,
}

/// The line of an answer. No other kind has a message with an id and usage.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    message: Message,
    /// It is a subagent's.
    #[serde(default)]
    is_sidechain: bool,
    error: Option<String>,
    quota_limits: Option<Quota>,
}

#[derive(Deserialize)]
struct Message {
    id: String,
    usage: Tokens,
    content: Vec<Block>,
}

#[derive(Deserialize)]
struct Block {
    text: Option<String>,
}

#[derive(Deserialize)]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Quota {
    /// In seconds since the epoch.
    resets_at: Option<u64>,
}

impl Transcript {
    pub(super) fn read(&mut self, line: &str) -> Vec<Sign> {
        let Ok(line) = serde_json::from_str::<Line>(line) else { return Vec::new() };
        let Message { id, usage, content } = line.message;
        let words: String = content.into_iter().filter_map(|block| block.text).collect();
        if line.error.as_deref() == Some(RATE_LIMIT) && !line.is_sidechain {
            let seconds = line.quota_limits.and_then(|quota| quota.resets_at);
            let resets_at = seconds.map(|seconds| Timestamp(seconds.saturating_mul(1000)));
            return vec![Sign::Limit { words, resets_at }];
        }
        let counted = self.counted.entry(id).or_default();
        let beyond = |now: Option<u64>, counted| now.unwrap_or(0).saturating_sub(counted);
        let more = Usage {
            input: beyond(Some(usage.input_tokens), counted.input),
            output: beyond(Some(usage.output_tokens), counted.output),
            cache_write: beyond(usage.cache_creation_input_tokens, counted.cache_write),
            cache_read: beyond(usage.cache_read_input_tokens, counted.cache_read),
        };
        *counted += more;
        let used = (more != Usage::default()).then_some(Sign::Used(more));
        // What claude writes in the model's name, such as an error, has no usage.
        let is_said = !words.is_empty() && !line.is_sidechain && *counted != Usage::default();
        used.into_iter().chain(is_said.then_some(Sign::Said(words))).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_answer_of_several_lines_is_counted_once() {
        let line = |output: u64| {
            let usage = json!({
                "input_tokens": 100,
                "output_tokens": output,
                "cache_creation_input_tokens": 5,
                "cache_read_input_tokens": 1000,
            });
            json!({"message": {"id": "m", "usage": usage, "content": []}}).to_string()
        };
        let mut transcript = Transcript::default();
        let first = Usage { input: 100, output: 1, cache_write: 5, cache_read: 1000 };
        assert_eq!(transcript.read(&line(1)), [Sign::Used(first)]);
        assert_eq!(transcript.read(&line(1)), []);
        let rest = Usage { output: 19, ..Usage::default() };
        assert_eq!(transcript.read(&line(20)), [Sign::Used(rest)]);
    }
}
