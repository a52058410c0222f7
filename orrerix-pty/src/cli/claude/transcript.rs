//! What only claude's transcript tells: tokens, and when a usage limit resets.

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
    pub(super) fn read(&mut self, line: &str) -> Option<Sign> {
        let line: Line = serde_json::from_str(line).ok()?;
        let Message { id, usage, content } = line.message;
        if line.error.as_deref() == Some(RATE_LIMIT) && !line.is_sidechain {
            let seconds = line.quota_limits.and_then(|quota| quota.resets_at);
            return Some(Sign::Limit {
                words: content.into_iter().filter_map(|block| block.text).collect(),
                resets_at: seconds.map(|seconds| Timestamp(seconds.saturating_mul(1000))),
            });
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
        (more != Usage::default()).then_some(Sign::Used(more))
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
        assert_eq!(transcript.read(&line(1)), Some(Sign::Used(first)));
        assert_eq!(transcript.read(&line(1)), None);
        let rest = Usage { output: 19, ..Usage::default() };
        assert_eq!(transcript.read(&line(20)), Some(Sign::Used(rest)));
    }
}
