//! What each action does, and when it may.

use orrerix_engine::Control;

use super::overlay::Deed;
use super::{App, Browser, CommandLine, Overlay, Page, Popup, Tab};
use crate::ui::keys::Action;
use crate::ui::message::{Effect, Job};

impl App {
    /// Whether the action would do something now. Keys, hints and menus all go by this.
    pub(super) fn allows(&self, action: Action) -> bool {
        let subject = self.subject();
        match action {
            Action::Run(action) => subject.is_some_and(|view| self.can(view, action)),
            Action::Diff => {
                subject.is_some_and(|it| it.work.workspace.is_some() && !it.work.cleaned)
            }
            Action::Menu | Action::Task | Action::Plan | Action::Findings | Action::Log => {
                subject.is_some()
            }
            Action::Board => subject.is_some(),
            Action::Form => !matches!(self.page, Page::Form),
            Action::Runs | Action::Inbox | Action::Command(_) | Action::Help | Action::Quit => true,
            _ => match (&self.overlay, &self.page) {
                (Some(overlay), _) => overlay.allows(action),
                (None, Page::Form) => self.form.allows(action),
                (None, Page::Panes) => self.panes_allow(action),
                (None, Page::Browser(browser)) => browser.allows(action, subject),
            },
        }
    }

    pub(super) fn act(&mut self, action: Action) {
        match action {
            Action::Menu => self.open_run_menu(None),
            Action::Run(action) => {
                self.overlay = None;
                self.run_action(action);
            }
            Action::Task => {
                let popup = |view| Popup::new("The task", Self::overview(view)).into();
                self.overlay = self.subject().map(popup);
            }
            Action::Plan => self.open_tab(Tab::Plan),
            Action::Findings => self.open_tab(Tab::Findings),
            Action::Diff => self.open_tab(Tab::Diff),
            Action::Log => self.open_tab(Tab::Log),
            Action::Board => self.open_board(),
            Action::Runs => self.open_tab(Tab::Runs),
            Action::Inbox => self.open_tab(Tab::Inbox),
            Action::Form => self.open_form(),
            Action::Command(start) => {
                self.job(Job::Recipes(self.root()));
                self.overlay = Some(Overlay::CommandLine(CommandLine::new(start)));
            }
            Action::Help => self.overlay = Some(Popup::new("Keys", self.help()).into()),
            Action::Quit => self.ask_to_quit(),
            _ if self.overlay.is_some() => self.overlay_action(action),
            _ => match self.page {
                Page::Form => self.form_action(action),
                Page::Panes => self.pane_action(action),
                Page::Browser(_) => self.browser_action(action),
            },
        }
    }

    pub(super) fn perform(&mut self, deed: Deed) {
        match deed {
            Deed::Nothing => {}
            Deed::Act(action) if self.allows(action) => self.act(action),
            Deed::Act(_) => {}
            Deed::Control(run, control) => self.control(run, control),
            Deed::Job(job) => self.job(job),
            Deed::Prompt(purpose) => self.prompt(purpose),
            Deed::Open(run, pane) => self.open_run(run, pane),
            Deed::Show(item) => self.show_details(&item),
            Deed::Distrust => (self.form.starting, self.overlay) = (false, self.sent.take()),
            Deed::Reconnect => self.effects.push(Effect::Reconnect),
            Deed::Leave => self.ask_to_leave_work(),
            Deed::Quit { pausing } => {
                pausing.into_iter().for_each(|run| self.control(run, Control::Pause));
                self.effects.push(Effect::Quit);
            }
        }
    }

    pub(super) fn browser(&mut self) -> Option<&mut Browser> {
        match &mut self.page {
            Page::Browser(browser) => Some(browser),
            _ => None,
        }
    }
}
