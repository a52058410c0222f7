//! All that the UI knows, and how each [`Message`] changes it. Nothing here reads or writes.

mod act;
mod browser;
mod command;
mod control;
mod desk;
mod details;
mod form;
mod help;
mod items;
mod keyboard;
mod mouse;
mod news;
mod overlay;
mod panes;
mod picture;
mod prompt;
mod questions;
mod scrollback;
mod tiles;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crossterm::event::{Event, KeyEventKind};
use orrerix_engine::{Control, FsPath, PaneId, RunId, RunOptions, RunView};
use orrerix_pty::Size;
use ratatui::layout::{Position, Rect};

pub(super) use self::browser::{Browser, Tab};
pub(super) use self::command::CommandLine;
pub(super) use self::desk::Desk;
pub(super) use self::details::{agent_of, project_of, who_asks};
pub(super) use self::form::{Field, Form, Input, Row};
pub(super) use self::items::{Item, Listed};
pub(super) use self::mouse::Target;
pub(super) use self::overlay::{Menu, Overlay, Popup, Question};
pub(super) use self::picture::{cells_of, screen_of_text, top_row};
pub(super) use self::prompt::Prompt;
pub(super) use self::questions::plan_request;
pub(super) use self::scrollback::Scrollback;
pub(super) use self::tiles::{Regions, Tile};
use super::keys::Key;
use super::message::{Effect, Job, Message, Recipes, Stock, Wants};
use crate::protocol::Push;

/// What the UI opens on.
#[derive(Debug, Clone)]
pub(crate) enum Opening {
    /// This project's newest live run, or else the form.
    Home,
    /// A new lead, with these choices.
    Chat(Box<RunOptions>),
    /// A run, on this pane or else following the turn.
    Run(RunId, Option<PaneId>),
    /// A run, for a command that goes on afterwards. Leaving asks nothing.
    Visit(RunId),
    /// The same, until the dialog that holds it has been answered.
    Dialog(RunId),
}

impl Opening {
    pub(crate) fn run(&self) -> Option<RunId> {
        match *self {
            Self::Run(run, _) | Self::Visit(run) | Self::Dialog(run) => Some(run),
            Self::Home | Self::Chat(_) => None,
        }
    }
}

pub(super) struct App {
    pub(super) prefix: Key,
    /// The project that the UI was opened in.
    pub(super) here: FsPath,
    pub(super) area: Rect,
    pub(super) runs: BTreeMap<RunId, RunView>,
    pub(super) recipes: Recipes,
    pub(super) page: Page,
    /// The run whose panes are, or were last, on the screen.
    pub(super) desk: Option<Desk>,
    /// It keeps its text while other pages are shown.
    pub(super) form: Form,
    pub(super) overlay: Option<Overlay>,
    /// Whether the last key was the prefix.
    pub(super) prefixed: bool,
    /// A line for the person, until their next key.
    pub(super) flash: Option<String>,
    /// What the mouse can hit, as last drawn. Later ones lie on top.
    pub(super) targets: Vec<(Rect, Target)>,
    opening: Opening,
    /// The leads that have been on the screen. An idle one lives only while it is shown.
    leads: BTreeSet<RunId>,
    /// Where the last text was typed. It comes back if the text is refused.
    sent: Option<Overlay>,
    /// What the run that is being started is to be told first.
    first_controls: Vec<Control>,
    tickets: u64,
    /// Whether the terminal has said that the person is in another window.
    away: bool,
    /// Where the mouse button that is down was pressed.
    pressed: Option<Position>,
    /// Whether the screen may no longer show all this.
    stale: bool,
    /// The rows that are out of date if nothing else is, because a pane has printed there.
    stale_rows: Option<Rect>,
    effects: Vec<Effect>,
}

pub(super) enum Page {
    Form,
    Panes,
    Browser(Box<Browser>),
}

impl App {
    pub(super) fn new(
        prefix: Key,
        here: FsPath,
        area: Rect,
        stock: Stock,
        opening: Opening,
    ) -> Self {
        let chosen = match &opening {
            Opening::Chat(chosen) => chosen.as_ref().clone(),
            _ => RunOptions::default(),
        };
        Self {
            prefix,
            area,
            runs: BTreeMap::new(),
            recipes: Recipes::default(),
            page: Page::Form,
            desk: None,
            form: Form::new(here.clone(), stock, chosen),
            overlay: None,
            prefixed: false,
            flash: None,
            targets: Vec::new(),
            here,
            opening,
            leads: BTreeSet::new(),
            sent: None,
            first_controls: Vec::new(),
            tickets: 0,
            away: false,
            pressed: None,
            stale: true,
            stale_rows: None,
            effects: Vec::new(),
        }
    }

    /// Goes to its first page, given the runs as they stand.
    pub(super) fn begin(&mut self, runs: Vec<RunView>) -> Vec<Effect> {
        self.runs.extend(runs.into_iter().map(|view| (view.id, view)));
        match self.opening {
            Opening::Home => {
                let is_live = |view: &RunView| {
                    let open = view.panes.iter().any(|pane| pane.pid.is_some());
                    let moving = open || !view.is_at_rest() || !view.requests.is_empty();
                    moving && !view.state.has_ended() && view.project.root == self.here
                };
                let live = self.newest(is_live).first().map(|view| view.id);
                live.into_iter().for_each(|run| self.open_run(run, None));
            }
            Opening::Chat(_) => self.create(),
            Opening::Run(run, pane) => self.open_run(run, pane),
            Opening::Visit(run) | Opening::Dialog(run) => self.open_run(run, None),
        }
        self.settle()
    }

    pub(super) fn update(&mut self, message: Message) -> Vec<Effect> {
        match message {
            Message::Terminal(Event::Key(key)) if key.kind == KeyEventKind::Release => {}
            Message::Terminal(Event::Key(key)) => self.press(key.into()),
            Message::Terminal(Event::Paste(text)) => self.paste(&text),
            Message::Terminal(Event::Mouse(mouse)) => self.mouse(mouse),
            Message::Terminal(Event::FocusGained) => self.window_focus(true),
            Message::Terminal(Event::FocusLost) => self.window_focus(false),
            Message::Terminal(Event::Resize(width, height)) => {
                (self.area, self.stale) = (Rect::new(0, 0, width, height), true);
            }
            Message::Push(Push::Screen { pane, screen }) | Message::Parting { pane, screen } => {
                self.take_screen(pane, *screen);
            }
            news => {
                self.stale = true;
                self.hear(news);
            }
        }
        self.settle()
    }

    /// Draws the consequences of whatever has changed.
    fn settle(&mut self) -> Vec<Effect> {
        if let Some(desk) = &mut self.desk
            && let Some(view) = self.runs.get(&desk.run)
        {
            self.stale |= desk.follow_the_turn(view);
            self.leads.extend(view.lead.is_some().then_some(view.id));
        }
        self.offer_plan();
        self.fit_scrollback();
        self.keep_selection();
        self.keep_form_focus();
        std::mem::take(&mut self.effects)
    }

    /// A key that only goes to an agent changes nothing until its echo comes.
    pub(super) fn is_stale(&self) -> bool {
        self.stale || self.stale_rows.is_some()
    }

    /// The whole rows that are to be drawn again. There are none if only the cursor has moved.
    pub(super) fn take_stale(&mut self) -> Rect {
        let (all, rows) = (std::mem::take(&mut self.stale), self.stale_rows.take());
        rows.filter(|_| !all).unwrap_or(self.area)
    }

    pub(super) fn wants(&self) -> Wants {
        let living = |run: &&RunId| self.runs.get(run).is_some_and(|it| !it.state.has_ended());
        let shown = self.leads.iter().filter(living).chain(self.desk.iter().map(|desk| &desk.run));
        let tiles = self.tiles().into_iter().filter(|tile| !tile.body.is_empty());
        let room = |body: Rect| Size { cols: body.width, rows: body.height };
        Wants {
            groups: shown.map(|run| run.group).collect(),
            journal: self.desk.as_ref().map(|desk| (desk.run, desk.cursor)),
            panes: tiles.map(|tile| (tile.pane.id, (tile.pane.pid, room(tile.body)))).collect(),
        }
    }

    /// The run on the desk.
    pub(super) fn current(&self) -> Option<&RunView> {
        self.runs.get(&self.desk.as_ref()?.run)
    }

    /// The run that the page is about.
    pub(super) fn shown(&self) -> Option<&RunView> {
        match &self.page {
            Page::Browser(browser) if browser.tab.spans_runs() => None,
            Page::Form => None,
            _ => self.current(),
        }
    }

    /// The run that a key would act on: in a list of runs, the marked one.
    pub(super) fn subject(&self) -> Option<&RunView> {
        match &self.page {
            Page::Browser(browser) if browser.tab.spans_runs() => {
                self.runs.get(&browser.marked.as_ref()?.run()?)
            }
            _ => self.shown(),
        }
    }

    /// The runs that pass a test, newest first.
    pub(super) fn newest(&self, test: impl Fn(&RunView) -> bool) -> Vec<&RunView> {
        let mut runs: Vec<_> = self.runs.values().filter(|view| test(view)).collect();
        runs.sort_by_key(|view| Reverse(view.started_at));
        runs
    }

    /// Puts a run on the desk, where it stays as it is if it lies there already.
    fn take_up(&mut self, run: RunId) -> &mut Desk {
        self.desk.take_if(|desk| desk.run != run);
        self.desk.get_or_insert_with(|| Desk::new(run))
    }

    fn open_run(&mut self, run: RunId, pane: Option<PaneId>) {
        let desk = self.take_up(run);
        pane.into_iter().for_each(|pane| desk.choose(pane));
        self.page = Page::Panes;
    }

    fn control(&mut self, run: RunId, control: Control) {
        self.effects.push(Effect::Control(run, control));
    }

    fn start(&mut self, job: Job, first_controls: Vec<Control>) {
        self.first_controls = first_controls;
        self.job(job);
    }

    fn job(&mut self, job: Job) {
        self.effects.push(Effect::Job(job));
    }
}
