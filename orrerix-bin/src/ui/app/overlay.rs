//! What lies on top of a page, and takes the keys until it is closed.

use orrerix_engine::{Control, PaneId, RequestId, RunId};
use ratatui::layout::Position;

use super::prompt::Purpose;
use super::{App, CommandLine, Item, Prompt};
use crate::ui::keys::{Action, Key, round_the_ring};
use crate::ui::message::Job;
use crate::ui::text::{Pager, Para};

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
    /// Quits, after asking what becomes of the work that is under way.
    Leave,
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
                menu.marked = motion.in_list(menu.marked, menu.entries.len());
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
            (Overlay::Prompt(_), Action::Enter) => self.send_prompt(),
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
}
