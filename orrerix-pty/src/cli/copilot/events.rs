//! Its transcript, which has what no hook tells: tokens, the model's words, compactions,
//! interrupts and a turn's failure.

use std::time::Duration;

use jiff::SignedDuration;
use orrerix_engine::{Timestamp, Usage};
use serde::Deserialize;

use crate::cli::Sign;
use crate::cli::provider::moment;

#[derive(Deserialize)]
struct Line {
    /// Set on a subagent's lines.
    #[serde(rename = "agentId")]
    agent: Option<String>,
    timestamp: Option<String>,
    #[serde(flatten)]
    event: Event,
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "data", rename_all_fields = "camelCase")]
enum Event {
    #[serde(rename = "session.usage_record")]
    Used { usage: Tokens },
    #[serde(rename = "user.message")]
    Prompt { content: String, source: Option<String> },
    #[serde(rename = "assistant.message")]
    Said { content: String },
    #[serde(rename = "session.compaction_complete")]
    Compacted { success: bool },
    #[serde(rename = "abort")]
    Abort {},
    #[serde(rename = "session.error")]
    Error { error_type: String, message: String },
}

/// The input includes what was read from the cache and written to it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
}

/// The error of one request, which it may yet repeat.
#[derive(Deserialize)]
pub(super) struct Attempted {
    message: String,
}

impl Attempted {
    /// It would retry even a quota that is used up, for most of a minute, and show nothing.
    pub(super) fn sign(self) -> Sign {
        #[derive(Deserialize)]
        struct Body {
            code: Option<String>,
            message: String,
        }
        match serde_json::from_str(&self.message) {
            Ok(Body { code: Some(code), message }) if code == "insufficient_quota" => {
                Sign::Limit { words: message, resets_at: None }
            }
            Ok(Body { message, .. }) => Sign::retrying(message),
            Err(_) => Sign::retrying(self.message.trim_matches('"').to_owned()),
        }
    }
}

/// Lines reach the file late, so one may tell of the end of a turn before the one `prompted_at`.
pub(super) fn sign(line: &str, prompted_at: Timestamp) -> Option<Sign> {
    let line: Line = serde_json::from_str(line).ok()?;
    let said = line.timestamp.and_then(|said| said.parse().ok());
    Some(match line.event {
        Event::Used { usage } => {
            let (cache_read, cache_write) = (usage.cache_read_tokens, usage.cache_write_tokens);
            let input = usage.input_tokens.saturating_sub(cache_read).saturating_sub(cache_write);
            Sign::Used(Usage { input, output: usage.output_tokens, cache_write, cache_read })
        }
        _ if line.agent.is_some() => return None,
        Event::Prompt { source: Some(source), .. } if !is_shown(&source) => return None,
        Event::Prompt { content, .. } => Sign::Accepted(Some(content)),
        Event::Said { content } => Sign::Said(content),
        Event::Compacted { success } => success.then_some(Sign::Compacted)?,
        _ if said.and_then(moment).is_some_and(|said| said < prompted_at) => return None,
        Event::Abort {} => Sign::Interrupted,
        Event::Error { error_type, message } if matches!(&*error_type, "rate_limit" | "quota") => {
            let resets_at = said.and_then(|said| reset(&message, said));
            Sign::Limit { words: message, resets_at }
        }
        Event::Error { message, .. } => Sign::Failed(message),
    })
}

/// Whether it shows a message from this source as a prompt. Others are its own words to its model.
fn is_shown(source: &str) -> bool {
    source == "user"
        || ["command-", "schedule-", "autopilot-"].iter().any(|it| source.starts_with(it))
}

/// Reads "… for your limit to reset in 2 hours 5 minutes …", which is rounded to the minute.
fn reset(message: &str, said: jiff::Timestamp) -> Option<Timestamp> {
    let rest = message.split_once("reset in ")?.1;
    let wait: SignedDuration = rest.split('.').next()?.split(" or ").next()?.parse().ok()?;
    moment(said.checked_add(wait).ok()?.checked_add(Duration::from_secs(60)).ok()?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sign(line: &str) -> Option<Sign> {
        super::sign(line, Timestamp(0))
    }

    #[test]
    fn an_interrupt_that_is_written_late_does_not_stop_the_next_turn() {
        let line = r#"{"type": "abort", "data": {}, "timestamp": "1970-01-01T00:00:02Z"}"#;
        assert_eq!(super::sign(line, Timestamp(1_000)), Some(Sign::Interrupted));
        assert_eq!(super::sign(line, Timestamp(3_000)), None);
    }

    #[test]
    fn what_it_tells_its_model_unseen_is_no_prompt() {
        for (source, is_prompt) in
            [("user", true), ("command-7", true), ("system", false), ("skill-pdf", false)]
        {
            let line = json!({"type": "user.message", "data": {"content": "go", "source": source}});
            let accepted = is_prompt.then(|| Sign::Accepted(Some("go".to_owned())));
            assert_eq!(sign(&line.to_string()), accepted, "{source}");
        }
    }

    #[test]
    fn a_subagents_tokens_count_and_its_errors_do_not() {
        let line = |kind, data| json!({"type": kind, "data": data, "agentId": "two"}).to_string();
        let usage = json!({"inputTokens": 1130, "outputTokens": 20, "cacheReadTokens": 1000, "cacheWriteTokens": 30});
        assert_eq!(
            sign(&line("session.usage_record", json!({"usage": usage}))),
            Some(Sign::Used(Usage { input: 100, output: 20, cache_write: 30, cache_read: 1000 }))
        );
        let error = json!({"errorType": "query", "message": "no"});
        assert_eq!(sign(&line("session.error", error)), None);
    }

    #[test]
    fn a_limit_has_its_reset_time_where_the_message_gives_one() {
        for (end, minutes) in [
            (" in 2 hours 5 minutes or switch to auto model to continue.", Some(126)),
            (" in 1 minute. Learn More", Some(2)),
            (".", None),
        ] {
            let words = format!("Please wait for your limit to reset{end}");
            let data = json!({"errorType": "rate_limit", "message": words});
            let line =
                json!({"type": "session.error", "data": data, "timestamp": "1970-01-01T00:00:00Z"});
            let resets_at = minutes.map(|minutes| Timestamp(minutes * 60_000));
            assert_eq!(sign(&line.to_string()), Some(Sign::Limit { words, resets_at }));
        }
    }
}
