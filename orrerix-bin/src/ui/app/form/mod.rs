//! The Quick task form.

mod fields;
mod values;

use std::cell::Cell;
use std::collections::BTreeMap;

use orrerix_engine::{Control, ControlKind, FsPath, Preset, RunId, RunOptions, RunView};

pub(crate) use self::fields::{Field, Row};
pub(crate) use self::values::Input;
use super::overlay::Deed;
use super::prompt::Purpose;
use super::{App, Page, Question, Tab, control};
use crate::ui::keys::{Action, Motion, round_the_ring};
use crate::ui::message::Job;
use crate::ui::text::{Editor, lines};
use crate::ui::theme::PLAIN;

/// How many unfinished runs stand above the form. The list of runs has them all.
const UNFINISHED: usize = 5;

pub(crate) struct Form {
    pub(crate) inputs: BTreeMap<Field, Input>,
    pub(crate) focus: Field,
    /// Why the last start failed.
    pub(crate) error: Option<String>,
    pub(crate) starting: bool,
    /// The first row that was last drawn.
    pub(crate) top: Cell<usize>,
    /// The run that it has started, whose task it still holds in case that fails.
    pub(super) started: Option<RunId>,
    here: FsPath,
    /// What the command line chose, some of which has no field.
    chosen: RunOptions,
    presets: BTreeMap<String, Preset>,
    /// The preset that is being saved.
    expected: Option<String>,
}

impl Form {
    pub(crate) fn editor(&self) -> Option<&Editor> {
        match self.inputs.get(&self.focus)? {
            Input::Text(editor) => Some(editor),
            _ => None,
        }
    }

    pub(super) fn focused_mut(&mut self) -> Option<&mut Input> {
        self.inputs.get_mut(&self.focus)
    }

    pub(super) fn allows(&self, action: Action) -> bool {
        let input = self.inputs.get(&self.focus);
        match action {
            Action::Enter => self.editor().is_none_or(|editor| !editor.is_box()),
            Action::Change(_) => !matches!(input, Some(Input::Text(_))),
            _ => true,
        }
    }
}

impl App {
    /// The runs above the form, and how many there are in all.
    pub(crate) fn unfinished(&self) -> (Vec<&RunView>, usize) {
        let mut runs = self.newest(RunView::is_unfinished);
        let count = runs.len();
        runs.sort_by_key(|view| view.hold.is_none());
        runs.truncate(UNFINISHED);
        (runs, count)
    }

    pub(crate) fn form_rows(&self) -> Vec<Row> {
        let runs = self.unfinished().0.into_iter();
        let runs = runs.map(|view| Row::new("", [Field::Resume(view.id), Field::Stop(view.id)]));
        runs.chain(self.form.rows()).collect()
    }

    /// An unfinished run can leave the form while its button has the focus.
    pub(super) fn keep_form_focus(&mut self) {
        if let Field::Resume(run) | Field::Stop(run) = self.form.focus
            && self.unfinished().0.iter().all(|view| view.id != run)
        {
            self.form.focus = Field::How;
        }
    }

    pub(super) fn open_form(&mut self) {
        if self.form.started.take().is_some() {
            self.form.set_text(Field::Task, "");
        }
        self.page = Page::Form;
        self.job(Job::Stock);
    }

    pub(super) fn create(&mut self) {
        match self.form.job(self.form.is_steps()) {
            _ if self.form.starting => {}
            Ok(job) => {
                (self.form.starting, self.form.error) = (true, None);
                self.start(job, Vec::new());
            }
            Err((field, why)) => (self.form.focus, self.form.error) = (field, Some(why)),
        }
    }

    pub(super) fn form_action(&mut self, action: Action) {
        let (rows, focus) = (self.form_rows(), self.form.focus);
        let is_button = !self.form.inputs.contains_key(&focus);
        let fields: Vec<_> = rows.iter().flat_map(|row| &row.fields).copied().collect();
        match action {
            Action::Back if self.desk.is_some() => self.page = Page::Panes,
            Action::Back => self.open_tab(Tab::Runs),
            Action::Enter if is_button => self.push(focus),
            Action::Enter | Action::Create => self.create(),
            Action::Change(direction) if !is_button => self.form.change(direction),
            Action::Step(direction) | Action::Change(direction) => {
                let at = fields.iter().position(|field| *field == focus).unwrap_or(0);
                self.form.focus = fields[round_the_ring(at, direction, fields.len())];
            }
            Action::Move(Motion::Rows(direction)) => {
                if let Some(Input::Text(editor)) = self.form.focused_mut()
                    && editor.climb(direction)
                {
                    return;
                }
                let at = rows.iter().position(|row| row.fields.contains(&focus)).unwrap_or(0);
                let next = rows.get(at.saturating_add_signed(direction));
                self.form.focus = next.map_or(focus, |row| row.fields[0]);
            }
            _ => {}
        }
    }

    pub(super) fn click_field(&mut self, field: Field) {
        let had_focus = std::mem::replace(&mut self.form.focus, field) == field;
        match self.form.inputs.get(&field) {
            None => self.push(field),
            Some(Input::Switch(_)) => self.form.change(1),
            Some(Input::Choice { .. }) if had_focus || field == Field::How => self.form.change(1),
            Some(_) => {}
        }
    }

    fn push(&mut self, button: Field) {
        match button {
            Field::Resume(run) => {
                if self.runs.get(&run).is_some_and(|it| it.controls.contains(&ControlKind::Resume))
                {
                    self.control(run, Control::Resume { agent: None });
                }
                self.open_run(run, None);
            }
            Field::Stop(run) => {
                self.overlay = self.runs.get(&run).map(|it| control::stop(it).into())
            }
            Field::SavePreset if self.form.instructions() == Preset::default() => {
                self.flash =
                    Some("There is nothing to save: type some instructions first.".to_owned());
            }
            Field::SavePreset => self.prompt(Purpose::PresetName),
            Field::DeletePreset => {
                let Some(name) = self.form.preset() else {
                    return self.flash = Some("Pick the preset to delete first.".to_owned());
                };
                let words =
                    lines(&format!("`{name}` is removed for all your repositories."), PLAIN);
                let deed = Deed::Job(Job::DeletePreset(name.to_owned()));
                self.overlay =
                    Some(Question::confirm("Delete the preset?", words, "Delete it", deed).into());
            }
            _ => self.create(),
        }
    }
}
