//! The pages that have tabs: lists to pick from, and texts to read.

use std::borrow::Cow;
use std::cell::Cell;

use orrerix_engine::{Attendance, Control, ControlKind, FsPath, RunView};

use super::details::Log;
use super::{App, CommandLine, Item, Overlay, Page};
use crate::ui::keys::{Action, Motion, RunAction, round_the_ring};
use crate::ui::message::{Document, Job, Topic};
use crate::ui::text::{Pager, Text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tab {
    Runs,
    Inbox,
    Sessions,
    Overview,
    Tasks,
    Agents,
    Recipes,
    Plan,
    Findings,
    Diff,
    Log,
}

impl Tab {
    /// The tabs that stand in one row with it.
    pub(crate) fn row(self) -> &'static [Self] {
        use Tab::*;
        match self {
            Runs | Inbox | Sessions => &[Runs, Inbox, Sessions],
            Overview | Tasks | Agents | Recipes => &[Overview, Tasks, Agents, Recipes],
            Plan | Findings | Diff | Log => &[Plan, Findings, Diff, Log],
        }
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Runs => "Runs",
            Self::Inbox => "Needs you",
            Self::Sessions => "Sessions",
            Self::Overview => "Overview",
            Self::Tasks => "Tasks",
            Self::Agents => "Runs & Agents",
            Self::Recipes => "Recipes",
            Self::Plan => "Plan",
            Self::Findings => "Findings",
            Self::Diff => "Diff",
            Self::Log => "Log",
        }
    }

    /// Whether it is about all runs, and not about the one on the desk.
    pub(crate) fn spans_runs(self) -> bool {
        self.row().contains(&Self::Runs)
    }

    pub(crate) fn is_list(self) -> bool {
        self.spans_runs() || matches!(self, Self::Tasks | Self::Agents | Self::Recipes)
    }

    fn topic(self) -> Option<Topic> {
        match self {
            Self::Plan => Some(Topic::Plan),
            Self::Findings => Some(Topic::Findings),
            Self::Diff => Some(Topic::Diff),
            _ => None,
        }
    }
}

pub(crate) struct Browser {
    pub(crate) tab: Tab,
    /// A list's marked row. It is kept by what it is, so that news cannot move it.
    pub(crate) marked: Option<Item>,
    /// Where that was, for when it goes.
    place: usize,
    /// The first row that was last drawn.
    pub(crate) top: Cell<usize>,
    pub(crate) pager: Pager,
    /// The versions of a document, and which of them is shown.
    pub(crate) versions: Vec<String>,
    pub(crate) version: usize,
    /// Whether the person picked that version.
    picked: bool,
    /// Which helper's workspace, if not the last that was worked in.
    workspace: Option<usize>,
    /// The lowest ticket whose document is still of use.
    awaits: u64,
    /// The list of runs that it was opened from.
    before: Option<Box<Browser>>,
}

impl Browser {
    pub(super) fn allows(&self, action: Action, view: Option<&RunView>) -> bool {
        match action {
            Action::Enter | Action::Details => self.marked.is_some(),
            Action::Round(_) => self.versions.len() > 1,
            Action::Skip(_) => self.tab.topic().is_some(),
            Action::Workspace => {
                self.tab == Tab::Diff && view.is_some_and(|it| it.workspaces.len() > 1)
            }
            Action::Tab(at) => at < self.tab.row().len(),
            _ => true,
        }
    }

    pub(super) fn take(&mut self, ticket: u64, document: Document) {
        if self.awaits <= ticket && self.tab.topic() == Some(document.topic) {
            (self.awaits, self.versions, self.version) =
                (ticket, document.versions, document.version);
            self.pager.replace(document.text);
        }
    }
}

impl App {
    /// The project that commands and recipes are about.
    pub(super) fn root(&self) -> FsPath {
        self.subject().map_or(&self.here, |view| &view.project.root).clone()
    }

    /// The run, as if the workspace whose diff is shown were its only one.
    pub(crate) fn narrowed<'a>(&self, view: &'a RunView) -> Cow<'a, RunView> {
        let Page::Browser(browser) = &self.page else { return Cow::Borrowed(view) };
        match browser.workspace.and_then(|at| view.workspaces.get(at)) {
            Some(workspace) => Cow::Owned(view.clone().in_workspace(workspace)),
            None => Cow::Borrowed(view),
        }
    }

    /// Opens on the tab that has the most to show.
    pub(super) fn open_board(&mut self) {
        let has_steps = self.subject().is_some_and(|view| !view.steps.is_empty());
        self.open_tab(if has_steps { Tab::Agents } else { Tab::Overview });
    }

    pub(super) fn open_tab(&mut self, tab: Tab) {
        if let Some(run) = self.subject().map(|view| view.id).filter(|_| !tab.spans_runs()) {
            self.take_up(run);
        }
        let before = match std::mem::replace(&mut self.page, Page::Form) {
            Page::Browser(_) if tab.spans_runs() => None,
            Page::Browser(list) if list.tab.spans_runs() => Some(list),
            Page::Browser(other) => other.before,
            _ => None,
        };
        let mut browser = Browser {
            tab,
            marked: self.desk.as_ref().map(|desk| Item::Run(desk.run)).filter(|_| tab.spans_runs()),
            place: 0,
            top: Cell::new(0),
            pager: Pager::default(),
            versions: Vec::new(),
            version: 0,
            picked: false,
            workspace: None,
            awaits: self.tickets + 1,
            before,
        };
        if tab == Tab::Log {
            browser.pager.scroll(Motion::End);
        }
        (self.page, self.overlay) = (Page::Browser(Box::new(browser)), None);
        if tab == Tab::Recipes {
            self.job(Job::Recipes(self.root()));
        }
        self.refresh(true);
    }

    /// Brings the text on the screen up to date. A diff is costly, so only if the work has changed.
    pub(super) fn refresh(&mut self, work_changed: bool) {
        let (Page::Browser(browser), Some(view)) = (&self.page, self.current()) else { return };
        let text: Box<dyn Text> = match (browser.tab, browser.tab.topic()) {
            (Tab::Diff, _) if !work_changed => return,
            (_, Some(topic)) => {
                let version = browser.picked.then_some(browser.version);
                return self.read(self.narrowed(view).into_owned(), topic, version);
            }
            (Tab::Overview, _) => Box::new(Self::overview(view)),
            (Tab::Log, _) => {
                Box::new(Log(self.desk.iter().flat_map(|it| &it.journal).cloned().collect()))
            }
            _ => return,
        };
        if let Some(browser) = self.browser() {
            browser.pager.replace(text);
        }
    }

    pub(super) fn read(&mut self, view: RunView, topic: Topic, version: Option<usize>) {
        self.tickets += 1;
        self.job(Job::Read { ticket: self.tickets, view: Box::new(view), topic, version });
    }

    /// Keeps a list's mark on its row, or where that row was.
    pub(super) fn keep_selection(&mut self) {
        self.move_selection(Motion::Rows(0));
    }

    fn move_selection(&mut self, motion: Motion) {
        let Page::Browser(browser) = &self.page else { return };
        let rows = self.listed(browser.tab);
        let at = rows.iter().position(|row| Some(&row.item) == browser.marked.as_ref());
        let place = motion.in_list(at.unwrap_or(browser.place), rows.len());
        let marked = rows.into_iter().nth(place).map(|row| row.item);
        if let Some(browser) = self.browser() {
            (browser.place, browser.marked) = (place, marked);
        }
    }

    pub(super) fn browser_action(&mut self, action: Action) {
        let workspaces = self.current().map(|view| {
            let last = view.workspaces.iter().position(|it| it.work.number == view.work.number);
            (last.unwrap_or(0), view.workspaces.len())
        });
        let Page::Browser(browser) = &mut self.page else { return };
        let (row, marked) = (browser.tab.row(), browser.marked.clone());
        match action {
            Action::Move(motion) if browser.tab.is_list() => self.move_selection(motion),
            Action::Move(motion) => browser.pager.scroll(motion),
            Action::Skip(direction) => browser.pager.skip(direction),
            Action::Step(direction) => {
                let at = row.iter().position(|tab| *tab == browser.tab).unwrap_or(0);
                self.open_tab(row[round_the_ring(at, direction, row.len())]);
            }
            Action::Tab(at) => row.get(at).into_iter().for_each(|tab| self.open_tab(*tab)),
            Action::Round(_) | Action::Workspace => {
                browser.picked = action != Action::Workspace;
                if let Action::Round(direction) = action {
                    browser.version =
                        round_the_ring(browser.version, direction, browser.versions.len());
                } else if let Some((last, count)) = workspaces {
                    browser.workspace =
                        Some(round_the_ring(browser.workspace.unwrap_or(last), 1, count));
                }
                browser.awaits = self.tickets + 1;
                browser.pager.scroll(Motion::Start);
                self.refresh(true);
            }
            Action::Reload => self.refresh(true),
            Action::Copy => {
                let text = browser.pager.text().plain();
                self.copy(text);
            }
            Action::Details => marked.iter().for_each(|item| self.show_details(item)),
            Action::Enter => marked.into_iter().for_each(|item| self.enter(item)),
            Action::Back => match browser.before.take() {
                Some(before) => self.page = Page::Browser(before),
                None if self.desk.is_some() => self.page = Page::Panes,
                None => self.open_form(),
            },
            _ => {}
        }
    }

    fn enter(&mut self, item: Item) {
        let is_session = self.browser().is_some_and(|browser| browser.tab == Tab::Sessions);
        if let Item::Recipe(name) = &item {
            return self.overlay =
                Some(Overlay::CommandLine(CommandLine::new(&format!("%{name} "))));
        }
        let Some(view) = self.subject() else { return self.show_details(&item) };
        let run = view.id;
        let waits = match &item {
            Item::Notice(_, id) => {
                view.needs_you.iter().any(|it| it.id == *id && it.reason.is_some())
            }
            Item::Step(id) => {
                view.requests.iter().any(|it| it.pane.is_none() && it.step.as_ref() == Some(id))
            }
            _ => false,
        };
        match (item.pane(view), &item) {
            _ if waits => self.run_action(RunAction::Answer),
            _ if is_session && view.controls.contains(&ControlKind::Reopen) => {
                self.control(run, Control::Reopen { attendance: Attendance::Pane });
            }
            (pane @ Some(_), _) | (pane, Item::Run(_) | Item::Notice(..)) => {
                self.open_run(run, pane)
            }
            (None, _) => self.show_details(&item),
        }
    }
}
