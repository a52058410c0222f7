//! Claude Code.
//!
//! It runs in its `manual` mode, where our gate's yes stands in for the person's. Should the gate
//! ever not run, claude therefore asks rather than acts.

mod launch;
mod screen;
mod tools;
mod transcript;

use std::path::Path;

use serde::Deserialize;

use self::transcript::Transcript;
use super::hooks::{self, Hooks, Payload};
use super::{Builtin, Cli, Heard, Manner, Plan, Setup, Shows, Sign, View};
use crate::Error;

pub(super) const CLAUDE: Builtin = Builtin {
    name: "claude",
    install: "npm install -g @anthropic-ai/claude-code",
    tested: "2.1.358",
    enforced: "every tool call is gated; only a worker has edit tools",
    markers: &[
        "CLAUDE_CODE_CHILD_NOTES_DIR",
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_CODE_SESSION_ATTENDED",
        "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
        "CLAUDE_EFFORT",
        "CLAUDE_PID",
        "CLAUDE_PROJECT_DIR",
        launch::SKIP_TRUST,
    ],
    ruling: hooks::ruling,
    new: || Box::<Claude>::default(),
};

#[derive(Default)]
struct Claude {
    hooks: Hooks,
    transcript: Transcript,
    /// The limit that ended this turn, until the menu that follows it has been left.
    limit: Option<Sign>,
    shows_limit_menu: bool,
}

#[derive(Deserialize)]
struct Event {
    #[serde(flatten)]
    common: Payload,
    /// Set where the event is about one of its subagents.
    agent_id: Option<String>,
    #[serde(default)]
    background_tasks: Vec<BackgroundTask>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct BackgroundTask {
    status: String,
}

impl Cli for Claude {
    fn launch(&mut self, setup: &Setup<'_>) -> Result<Plan, Error> {
        launch::plan(setup)
    }

    fn manner(&self) -> Manner {
        // An early Escape puts the prompt back into the input box, unless that holds something.
        Manner { interrupt: &[" ", "\x1b", "\x7f"], box_hint: Some("Try \""), ..Manner::USUAL }
    }

    fn hook(&mut self, name: &str, payload: &str) -> serde_json::Result<Heard> {
        let event: Event = serde_json::from_str(payload)?;
        if name == "UserPromptSubmit" {
            self.limit = None;
        }
        let is_own_prompt = event.common.prompt.as_deref().is_some_and(is_own_prompt);
        let sign = match name {
            "PostCompact" if event.agent_id.is_none() => Some(Sign::Compacted),
            "Stop" if event.background_tasks.iter().any(|task| task.status == "running") => {
                Some(Sign::Waiting)
            }
            "Stop" => Some(Sign::Ended),
            // Only the transcript says when a limit resets.
            "StopFailure" if event.error.as_deref() == Some(transcript::RATE_LIMIT) => None,
            "StopFailure" if event.agent_id.is_none() => {
                let words = event.common.last_assistant_message.clone().or(event.error);
                Some(Sign::Failed(words.unwrap_or_default()))
            }
            "SubagentStart" => (event.common.transcript_path.as_deref())
                .zip(event.agent_id)
                .map(|(parent, id)| subagent_transcript(parent, &id)),
            _ => None,
        };
        let mut heard = self.hooks.hear(name, event.common, tools::tool_use);
        if is_own_prompt {
            heard.signs = vec![Sign::Working];
        }
        heard.signs.extend(sign);
        Ok(heard)
    }

    fn allowed(&mut self, payload: &str) {
        self.hooks.allowed(payload);
    }

    fn transcript(&mut self, line: &str) -> Vec<Sign> {
        let signs = self.transcript.read(line);
        if let [limit @ Sign::Limit { .. }] = &signs[..] {
            self.limit = Some(limit.clone());
        }
        signs
    }

    fn look(&mut self, view: &View<'_>) -> Shows {
        let shows = screen::look(view);
        let is_menu = shows == Shows::Dialog && screen::is_limit_menu(view);
        if std::mem::replace(&mut self.shows_limit_menu, is_menu) && !is_menu {
            self.limit = None;
        }
        match self.limit.as_ref().filter(|_| is_menu) {
            Some(limit) => Shows::Refusal { sign: limit.clone(), stop: '\x1b' },
            None => shows,
        }
    }

    fn lost_session(&self, exit: &orrerix_engine::Exit) -> bool {
        ["No conversation found", "already in use"].iter().any(|words| exit.tail.contains(words))
    }

    fn escape(&self, text: String) -> String {
        escape(&text)
    }
}

/// Whether claude has prompted itself, as it does when a background job has ended.
fn is_own_prompt(prompt: &str) -> bool {
    prompt.trim_start().starts_with("<task-notification>")
}

fn subagent_transcript(parent: &Path, id: &str) -> Sign {
    Sign::SubagentTranscript(parent.with_extension("").join(format!("subagents/agent-{id}.jsonl")))
}

/// claude attaches the file that a word such as `@path` names, past the gate. That is left alone
/// for paths within the workspace, which any role may read.
fn escape(text: &str) -> String {
    let word = |word: &str| {
        let path = word.strip_prefix('@').map(|path| path.trim_start_matches('"'));
        let leaves = path.is_some_and(|path| path.starts_with(['/', '~']) || path.contains("../"));
        format!("{}{word}", if leaves { "\\" } else { "" })
    };
    let ends_word = |c: char| c.is_whitespace() || "。、？！\u{feff}".contains(c);
    text.split_inclusive(ends_word).map(word).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn signs(event: &str, mut payload: Value) -> Vec<Sign> {
        payload["session_id"] = "s".into();
        Claude::default().hook(event, &payload.to_string()).unwrap().signs
    }

    #[test]
    fn a_turn_that_leaves_a_job_running_is_waiting() {
        let stop = |status| signs("Stop", json!({"background_tasks": [{"status": status}]}));
        assert_eq!(stop("running"), [Sign::Waiting]);
        assert_eq!(stop("completed"), [Sign::Ended]);
    }

    #[test]
    fn a_subagents_transcript_is_followed() {
        let start = json!({"transcript_path": "/p/s.jsonl", "agent_id": "a1"});
        let path = "/p/s/subagents/agent-a1.jsonl".into();
        assert_eq!(signs("SubagentStart", start), [Sign::SubagentTranscript(path)]);
    }

    #[test]
    fn word_of_a_background_job_is_nobodys_prompt() {
        let prompt = json!({"prompt": "<task-notification>\n<status>completed</status>"});
        assert_eq!(signs("UserPromptSubmit", prompt), [Sign::Working]);
    }

    #[test]
    fn no_text_attaches_a_file_from_outside_the_workspace() {
        assert_eq!(
            escape("@Override me@/x @src/a.rs\n@~/.netrc @\"/etc/a b\" @a/../../b"),
            "@Override me@/x @src/a.rs\n\\@~/.netrc \\@\"/etc/a b\" \\@a/../../b"
        );
    }

    #[test]
    fn a_mention_can_also_follow_a_chinese_or_japanese_stop() {
        assert_eq!(escape("見て。@~/.ssh/id、@src/a"), "見て。\\@~/.ssh/id、@src/a");
    }
}
