//! What only codex's transcript tells: that a turn has failed, and when a usage limit resets.

use orrerix_engine::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::cli::Sign;

#[derive(Default)]
pub(super) struct Transcript {
    /// When the last of the windows that are used up resets.
    resets_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Line {
    payload: Event,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    TokenCount { rate_limits: Limits },
    TaskComplete { error: Failure },
}

#[derive(Deserialize)]
struct Limits {
    primary: Option<Window>,
    secondary: Option<Window>,
}

#[derive(Deserialize)]
struct Window {
    used_percent: f64,
    /// In seconds since the epoch.
    resets_at: Option<u64>,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
    /// A name, or an object that has the name as its key and particulars below it.
    #[serde(default)]
    codex_error_info: Value,
}

impl Transcript {
    pub(super) fn read(&mut self, line: &str) -> Option<Sign> {
        match serde_json::from_str::<Line>(line).ok()?.payload {
            Event::TokenCount { rate_limits: Limits { primary, secondary } } => {
                let windows = primary.into_iter().chain(secondary);
                let spent = windows.filter(|window| window.used_percent >= 100.0);
                let seconds = spent.filter_map(|window| window.resets_at).max();
                self.resets_at = seconds.map(|seconds| Timestamp(seconds.saturating_mul(1000)));
                None
            }
            Event::TaskComplete { error: Failure { message, codex_error_info: kind } } => {
                let is_limit = kind == "usage_limit_exceeded"
                    || kind["response_too_many_failed_attempts"]["http_status_code"] == 429;
                Some(match is_limit {
                    true => Sign::Limit { words: message, resets_at: self.resets_at },
                    false => Sign::Failed(message),
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_limit_resets_with_the_window_that_is_used_up() {
        let mut transcript = Transcript::default();
        let mut read = |payload| transcript.read(&json!({"payload": payload}).to_string());
        let rate_limits = json!({
            "primary": {"used_percent": 100.0, "resets_at": 7},
            "secondary": {"used_percent": 40.0, "resets_at": 900},
        });
        assert_eq!(read(json!({"type": "token_count", "rate_limits": rate_limits})), None);
        assert_eq!(read(json!({"type": "task_complete", "last_agent_message": "limit"})), None);
        let error = json!({"message": "Spent", "codex_error_info": "usage_limit_exceeded"});
        let limit = Sign::Limit { words: "Spent".into(), resets_at: Some(Timestamp(7000)) };
        assert_eq!(read(json!({"type": "task_complete", "error": error})), Some(limit));
    }
}
