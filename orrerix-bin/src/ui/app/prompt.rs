//! A box that asks for a text, and where that text goes.

use orrerix_engine::{Control, Invalid, RequestId, RunId};

use super::{App, Overlay};
use crate::ui::message::Job;
use crate::ui::text::Editor;

pub(crate) struct Prompt {
    pub(crate) title: &'static str,
    pub(crate) editor: Editor,
    pub(crate) error: Option<String>,
    purpose: Purpose,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Purpose {
    Note(RunId),
    /// A note, after which the run goes on.
    Reply(RunId),
    FollowUp(RunId),
    Reject(RunId, RequestId),
    Replan(RunId, RequestId),
    ResumeWith(RunId),
    PresetName,
}

impl App {
    pub(super) fn prompt(&mut self, purpose: Purpose) {
        let words = |placeholder| Editor::lines("").or(placeholder);
        let (title, editor) = match purpose {
            Purpose::Note(_) => ("Add a note", words("For the working agent, and the later ones")),
            Purpose::Reply(_) => ("Reply and resume", words("The agent gets this as a note")),
            Purpose::FollowUp(_) => ("Follow up", words("What to do next, on the same branch")),
            Purpose::Reject(..) => ("Reject", words("Why not? The agent is told. It may be empty")),
            Purpose::Replan(..) => ("Keep planning", words("What should change in the plan?")),
            Purpose::ResumeWith(_) => {
                let installed = self.form.installed().join(", ");
                (
                    "Resume on another CLI",
                    Editor::line("").or(format!("CLI or CLI:MODEL, of {installed}")),
                )
            }
            Purpose::PresetName => {
                ("Save the instructions as", Editor::line(self.form.preset().unwrap_or_default()))
            }
        };
        self.overlay = Some(Overlay::Prompt(Prompt { title, editor, error: None, purpose }));
    }

    pub(super) fn send_prompt(&mut self) {
        let Some(Overlay::Prompt(prompt)) = &self.overlay else { return };
        let (purpose, text) = (prompt.purpose, prompt.editor.text());
        self.sent = self.overlay.take();
        if let Err(why) = self.submit(purpose, &text) {
            self.fail(why.to_string());
        }
    }

    fn submit(&mut self, purpose: Purpose, text: &str) -> Result<(), Invalid> {
        match purpose {
            Purpose::Note(run) => self.control(run, Control::Note { text: text.parse()? }),
            Purpose::Reply(run) => {
                self.control(run, Control::Note { text: text.parse()? });
                self.control(run, Control::Resume { agent: None });
            }
            Purpose::FollowUp(run) => self.control(run, Control::FollowUp { task: text.parse()? }),
            Purpose::Reject(run, request) | Purpose::Replan(run, request) => {
                let why = (!text.trim().is_empty()).then(|| text.parse()).transpose()?;
                self.control(run, Control::Reject { request: Some(request), why });
            }
            Purpose::ResumeWith(run) => {
                self.control(run, Control::Resume { agent: Some(text.trim().parse()?) });
            }
            Purpose::PresetName => {
                self.job(Job::SavePreset(text.trim().to_owned(), self.form.instructions()));
                self.form.expect_preset(text.trim());
            }
        }
        Ok(())
    }
}
