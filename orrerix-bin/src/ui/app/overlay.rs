//! What lies on top of a page, and takes the keys until it is closed.

use orrerix_engine::{Control, Invalid, PaneId, RequestId, RunId};
use ratatui::layout::Position;

use super::panes::round_the_ring;
use super::{App, CommandLine, Item};
use crate::ui::keys::{Action, Key, Motion};
use crate::ui::message::Job;
use crate::ui::text::{Editor, Pager, Para};

pub(crate) enum Overlay {
    Question(Box<Question>),
    Menu(Menu),
    Prompt(Prompt),
    CommandLine(CommandLine),
    Popup(Popup),
}

/// What a choice does.
#[derive(Clone)]
pub(super) enum Deed {
    Nothing,
    Act(Action),
    Control(RunId, Control),
    Job(Job),
    Prompt(Purpose),
    Open(RunId, Option<PaneId>),
    Show(Item),
    /// The job that needed trust is dropped.
    Distrust,
    Reconnect,
    Quit {
        pausing: Vec<RunId>,
    },
}

pub(crate) struct Choice {
    pub(crate) label: String,
    /// The key that does the same.
    pub(crate) key: Option<Key>,
    pub(super) deed: Deed,
}

impl Choice {
    pub(super) fn new(label: impl Into<String>, deed: Deed) -> Self {
        Self { label: label.into(), key: None, deed }
    }
}

/// A text, and choices of which the first is marked at first.
pub(crate) struct Question {
    pub(crate) title: String,
    pub(crate) body: Pager,
    pub(crate) choices: Vec<Choice>,
    pub(crate) marked: usize,
    pub(super) escape: Deed,
    /// The choices that `y` and `n` take. A question that opens unasked has neither.
    pub(super) yes: Option<usize>,
    pub(super) no: Option<usize>,
    /// It closes when this is settled, here or elsewhere.
    pub(super) about: Option<(RunId, Matter)>,
    /// The lowest ticket whose document may become its body.
    pub(super) awaits: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Matter {
    Hold,
    Request(RequestId),
    Plan(RequestId),
}

impl Question {
    pub(super) fn new(title: impl Into<String>, body: Vec<Para>, choices: Vec<Choice>) -> Self {
        Self {
            title: title.into(),
            body: body.into(),
            choices,
            marked: 0,
            escape: Deed::Nothing,
            yes: None,
            no: None,
            about: None,
            awaits: u64::MAX,
        }
    }

    /// One whose default is not to do it.
    pub(super) fn confirm(title: &str, body: Vec<Para>, verb: &str, deed: Deed) -> Self {
        let choices = vec![Choice::new("Cancel", Deed::Nothing), Choice::new(verb, deed)];
        Self { yes: Some(1), no: Some(0), ..Self::new(title, body, choices) }
    }

    /// Whether it puts a plan before the person.
    pub(crate) fn is_plan(&self) -> bool {
        matches!(self.about, Some((_, Matter::Plan(_))))
    }
}

pub(crate) struct Menu {
    pub(crate) title: String,
    pub(crate) entries: Vec<Choice>,
    pub(crate) marked: usize,
    /// Where the mouse asked for it.
    pub(crate) anchor: Option<Position>,
    /// Whose run menu it is, if it is one.
    pub(super) run: Option<RunId>,
}

impl Menu {
    pub(super) fn new(title: impl Into<String>, entries: Vec<Choice>) -> Self {
        Self { title: title.into(), entries, marked: 0, anchor: None, run: None }
    }
}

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

pub(crate) struct Popup {
    pub(crate) title: String,
    pub(crate) body: Pager,
}

impl Popup {
    pub(super) fn new(title: impl Into<String>, body: Vec<Para>) -> Self {
        Self { title: title.into(), body: body.into() }
    }
}

impl From<Popup> for Overlay {
    fn from(popup: Popup) -> Self {
        Self::Popup(popup)
    }
}

impl From<Question> for Overlay {
    fn from(question: Question) -> Self {
        Self::Question(Box::new(question))
    }
}

/// The place in a list of `count` that a motion leads to.
pub(super) fn moved(at: usize, motion: Motion, count: usize) -> usize {
    let rows = match motion {
        Motion::Rows(rows) => rows,
        Motion::Pages(pages) => pages * 10,
        Motion::Start => isize::MIN,
        Motion::End => isize::MAX,
    };
    at.saturating_add_signed(rows).min(count.saturating_sub(1))
}

impl Overlay {
    pub(super) fn allows(&self, action: Action) -> bool {
        match (self, action) {
            (Self::Question(question), Action::Yes) => question.yes.is_some(),
            (Self::Question(question), Action::No) => question.no.is_some(),
            (Self::Prompt(prompt), Action::NewLine) => prompt.editor.is_box(),
            _ => true,
        }
    }
}

impl App {
    pub(super) fn overlay_action(&mut self, action: Action) {
        let Some(overlay) = &mut self.overlay else { return };
        match (overlay, action) {
            (Overlay::Question(question), Action::Back) => {
                let deed = question.escape.clone();
                self.overlay = None;
                self.perform(deed);
            }
            (_, Action::Back) => self.overlay = None,
            (Overlay::Question(question), Action::Step(direction)) => {
                question.marked =
                    round_the_ring(question.marked, direction, question.choices.len());
            }
            (Overlay::Question(question), Action::Move(motion)) => question.body.scroll(motion),
            (Overlay::Question(question), _) => {
                let at = match action {
                    Action::Yes => question.yes,
                    Action::No => question.no,
                    _ => Some(question.marked),
                };
                at.into_iter().for_each(|at| self.take_choice(at));
            }
            (Overlay::Menu(menu), Action::Move(motion)) => {
                menu.marked = moved(menu.marked, motion, menu.entries.len());
            }
            (Overlay::Menu(menu), Action::Enter) => {
                let at = menu.marked;
                self.take_choice(at);
            }
            (Overlay::Popup(popup), Action::Move(motion)) => popup.body.scroll(motion),
            (Overlay::Popup(popup), Action::Copy) => {
                let text = popup.body.text().plain();
                self.copy(text);
            }
            (Overlay::Prompt(prompt), Action::NewLine) => prompt.editor.paste("\n"),
            (Overlay::Prompt(prompt), Action::Enter) => {
                let (purpose, text) = (prompt.purpose, prompt.editor.text());
                self.sent = self.overlay.take();
                if let Err(why) = self.submit(purpose, &text) {
                    self.fail(why.to_string());
                }
            }
            (Overlay::CommandLine(_), _) => self.command_line_action(action),
            _ => {}
        }
    }

    pub(super) fn take_choice(&mut self, at: usize) {
        let choices = match &self.overlay {
            Some(Overlay::Question(question)) => &question.choices,
            Some(Overlay::Menu(menu)) => &menu.entries,
            _ => return self.complete(Some(at)),
        };
        if let Some(deed) = choices.get(at).map(|choice| choice.deed.clone()) {
            self.overlay = None;
            self.perform(deed);
        }
    }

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
