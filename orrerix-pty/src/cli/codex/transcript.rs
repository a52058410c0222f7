//! What only codex's transcript tells: that a turn has failed, when a usage limit resets,
//! where a command runs, and what the model says on its way.

use std::path::{Component, Path, PathBuf};

use orrerix_engine::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::cli::Sign;

#[derive(Default)]
pub(super) struct Transcript {
    /// When the last of the windows that are used up resets.
    resets_at: Option<Timestamp>,
    /// The folders that the model's latest calls name for their commands.
    workdirs: Vec<PathBuf>,
    /// Whether those calls have been answered, so that the next begins a new list.
    is_answered: bool,
}

#[derive(Deserialize)]
struct Line {
    payload: Event,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    TokenCount {
        rate_limits: Limits,
    },
    TaskComplete {
        error: Failure,
    },
    /// A script, or the JSON arguments of one call.
    #[serde(alias = "function_call")]
    CustomToolCall {
        name: String,
        #[serde(alias = "arguments")]
        input: String,
    },
    #[serde(alias = "function_call_output")]
    CustomToolCallOutput {},
    ItemCompleted {
        item: Item,
    },
}

/// What it has shown. A summary for a compaction is the model's message too, but is not shown.
#[derive(Deserialize)]
#[serde(tag = "type")]
enum Item {
    AgentMessage { content: Vec<Part> },
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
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
            // A script that is waited for goes on running its commands.
            Event::CustomToolCall { name, .. } if name == "wait" => None,
            Event::CustomToolCall { input, .. } => {
                if std::mem::take(&mut self.is_answered) {
                    self.workdirs.clear();
                }
                self.workdirs.extend(workdirs(&input));
                None
            }
            Event::CustomToolCallOutput {} => {
                self.is_answered = true;
                None
            }
            Event::ItemCompleted { item: Item::AgentMessage { content } } => {
                Some(Sign::Said(content.into_iter().filter_map(|part| part.text).collect()))
            }
            Event::TaskComplete { error: Failure { message, codex_error_info: kind } } => {
                // Of usage, of requests per minute, or of what a key or its owners may spend.
                let is_limit = kind.as_str().is_some_and(|name| name.ends_with("_limit_exceeded"))
                    || kind["response_too_many_failed_attempts"]["http_status_code"] == 429;
                Some(match is_limit {
                    true => Sign::Limit { words: message, resets_at: self.resets_at },
                    false => Sign::Failed(message),
                })
            }
        }
    }

    /// Where the command at the gate runs, given the turn's folder, which is all that a hook is
    /// told. Where calls name several folders, one outside the turn's is assumed.
    pub(super) fn workdir(&self, turn: &Path) -> PathBuf {
        let named: Vec<_> = self.workdirs.iter().map(|folder| turn.join(folder)).collect();
        let leaves = |folder: &&PathBuf| {
            !folder.starts_with(turn) || folder.components().any(|it| it == Component::ParentDir)
        };
        let agreed = named.first().filter(|first| named.iter().all(|other| other == *first));
        named.iter().find(leaves).or(agreed).map_or(turn.to_owned(), PathBuf::clone)
    }
}

/// The quoted values of `workdir` in JSON or JavaScript. One that a script computes is not seen.
fn workdirs(source: &str) -> impl Iterator<Item = PathBuf> {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    source.split("workdir").skip(1).filter_map(|rest| {
        let value = rest.trim_start_matches(QUOTES).trim_start().strip_prefix([':', '='])?;
        let mut value = value.trim_start().chars();
        let quote = value.next().filter(|quote| QUOTES.contains(quote))?;
        Some(value.as_str().split_once(quote)?.0.into())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_command_runs_in_the_folder_that_its_call_names() {
        let mut transcript = Transcript::default();
        for (kind, field, source, folder) in [
            ("function_call", "arguments", r#"{"cmd": "ls", "workdir": "src"}"#, "/w/src"),
            ("custom_tool_call", "input", "a({workdir:'/w'}); b({workdir: `/else`})", "/else"),
            ("custom_tool_call", "input", "a({workdir:'x'}); b({workdir:'y'})", "/w"),
            ("custom_tool_call", "input", "const workdir = '../up'", "/w/../up"),
            ("custom_tool_call", "input", "a({cmd: 'ls'})", "/w"),
        ] {
            let call = json!({"type": kind, "name": "exec", field: source});
            transcript.read(&json!({"payload": call}).to_string());
            assert_eq!(transcript.workdir("/w".as_ref()), Path::new(folder), "{source}");
            transcript.read(&json!({"payload": {"type": format!("{kind}_output")}}).to_string());
        }
    }

    #[test]
    fn a_limit_on_spending_or_on_requests_is_a_limit_and_a_full_context_is_none() {
        let limit = || Sign::Limit { words: "No".into(), resets_at: None };
        for (kind, sign) in [
            ("project_spend_limit_exceeded", limit()),
            ("rate_limit_exceeded", limit()),
            ("context_window_exceeded", Sign::Failed("No".into())),
        ] {
            let error = json!({"message": "No", "codex_error_info": kind});
            let line = json!({"payload": {"type": "task_complete", "error": error}});
            assert_eq!(Transcript::default().read(&line.to_string()), Some(sign), "{kind}");
        }
    }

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
