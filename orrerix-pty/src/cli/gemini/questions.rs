//! The questions that it asks in any mode, whatever a hook has said: before it edits a build
//! file, before a build that follows, and about a command that repeats words from some output.
//!
//! The engine has ruled on those calls, and no hook can answer, so the answer is a key.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

/// The call that a question is about.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Subject {
    command: Option<String>,
    file_path: Option<PathBuf>,
}

/// The calls and questions of one turn.
#[derive(Default)]
pub(super) struct Questions {
    /// The calls that the gate has allowed and that have not been asked about.
    allowed: Vec<Subject>,
    /// Whether each question so far was about one of those. The screen does not say which is up.
    all_allowed: Option<bool>,
}

impl Questions {
    /// Takes the arguments of a call that the gate has allowed.
    pub(super) fn allowed(&mut self, input: &Value) {
        let command = input["command"].as_str().map(str::to_owned);
        self.allowed
            .push(Subject { command, file_path: input["file_path"].as_str().map(Into::into) });
    }

    /// Takes a question that is about to be shown, and says whether it is ours to answer.
    pub(super) fn is_formality(&mut self, asked: &Subject) -> bool {
        // The model may give a path from the workspace, and the question has the whole.
        let is_file = |given: &Path| {
            let given = given.strip_prefix(".").unwrap_or(given);
            asked.file_path.as_ref().is_some_and(|whole| whole.ends_with(given))
        };
        let call = self.allowed.iter().rposition(|call| {
            (call.command.is_some() && call.command == asked.command)
                || call.file_path.as_deref().is_some_and(is_file)
        });
        let is_allowed = call.map(|at| self.allowed.remove(at)).is_some();
        self.all_allowed = Some(is_allowed && self.all_allowed != Some(false));
        self.are_formalities()
    }

    pub(super) fn are_formalities(&self) -> bool {
        self.all_allowed == Some(true)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_questions_about_allowed_calls_are_ours_to_answer() {
        let asks = |questions: &mut Questions, subject: Value| {
            questions.is_formality(&serde_json::from_value(subject).unwrap())
        };
        let questions = &mut Questions::default();
        assert!(!questions.are_formalities());
        questions.allowed(&json!({"file_path": "./package.json"}));
        questions.allowed(&json!({"command": "make"}));
        assert!(asks(questions, json!({"filePath": "/work/package.json"})));
        assert!(asks(questions, json!({"command": "make"})));
        assert!(!asks(questions, json!({"command": "make"})), "it was allowed once");
        questions.allowed(&json!({"command": "make test"}));
        assert!(!asks(questions, json!({"command": "make test"})), "the other may still be up");
    }
}
