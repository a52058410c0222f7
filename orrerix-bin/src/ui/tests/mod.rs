//! The UI from plain values: each screen, and what it asks of its host.

mod commands;
mod looks;
mod random;
mod runs;
mod screens;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use orrerix_engine::{Control, Preset, RunView};
use orrerix_store::Prefix;
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::app::{App, Opening, screen_of_text};
use super::draw::draw;
use super::keys::BINDINGS;
use super::message::{Document, Effect, Job, Message, Stock};
use super::text::Text;
use super::theme::Theme;
use crate::protocol::{Listing, Push};

/// An app, with the test as its host.
struct Scene {
    app: App,
    effects: Vec<Effect>,
    /// What a terminal shows that is sent only the rows which the app calls stale.
    shown: Buffer,
}

impl Scene {
    fn new(runs: Vec<RunView>, opening: Opening) -> Self {
        let careful = Preset { review: "Read it twice.".to_owned(), ..Preset::default() };
        let stock = Stock {
            clis: ["claude", "codex"].map(|cli| cli.parse().unwrap()).into(),
            presets: [("careful".to_owned(), careful)].into(),
            ..Stock::default()
        };
        let area = Rect::new(0, 0, 80, 24);
        let mut app = App::new(Prefix::Ctrl(']').into(), "/repo".into(), area, stock, opening);
        let mut scene = Self { effects: app.begin(runs), app, shown: Buffer::default() };
        scene.show();
        scene
    }

    /// On this run's panes, among the other sample runs.
    fn on(view: RunView) -> Self {
        let opening = Opening::Run(view.id, None);
        let mut runs = runs::all();
        runs.push(view);
        Self::new(runs, opening)
    }

    fn send(&mut self, message: Message) -> &mut Self {
        self.effects.extend(self.app.update(message));
        self.show();
        self
    }

    fn show(&mut self) {
        if self.app.is_stale() {
            let rows = self.app.take_stale();
            let canvas = draw(&self.app, rows, Theme::Dark);
            self.shown.resize(self.app.area);
            let places = rows.positions();
            places.for_each(|at| self.shown[at] = canvas.cells[at].clone());
            self.app.targets = canvas.targets;
        }
    }

    fn sized(&mut self, width: u16, height: u16) -> &mut Self {
        self.send(Message::Terminal(Event::Resize(width, height)))
    }

    /// `^` is the prefix. Enter, Tab, Esc and the arrows are themselves.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let key = match key {
                '^' => KeyEvent::new(KeyCode::Char(']'), KeyModifiers::CONTROL),
                '\r' => KeyCode::Enter.into(),
                '\t' => KeyCode::Tab.into(),
                '\x1b' => KeyCode::Esc.into(),
                '↑' => KeyCode::Up.into(),
                '↓' => KeyCode::Down.into(),
                '←' => KeyCode::Left.into(),
                '→' => KeyCode::Right.into(),
                key => KeyCode::Char(key).into(),
            };
            self.send(Message::Terminal(Event::Key(key)));
        }
        self
    }

    fn changes(&mut self, view: RunView) -> &mut Self {
        self.send(Message::Push(Push::Runs(Listing { runs: vec![view], unreadable: Vec::new() })))
    }

    /// Answers the last request for a document.
    fn reads(&mut self, versions: &[&str], version: usize, text: impl Text + 'static) -> &mut Self {
        let asked = self.effects.iter().rev().find_map(|effect| match effect {
            Effect::Job(Job::Read { ticket, topic, .. }) => Some((*ticket, *topic)),
            _ => None,
        });
        let (ticket, topic) = asked.unwrap();
        let versions = versions.iter().map(ToString::to_string).collect();
        let document = Document { topic, versions, version, text: Box::new(text) };
        self.send(Message::Read { ticket, document })
    }

    /// The controls that have been sent since this was last asked.
    fn controls(&mut self) -> Vec<Control> {
        let control = |effect| match effect {
            Effect::Control(_, control) => Some(control),
            _ => None,
        };
        self.effects.drain(..).filter_map(control).collect()
    }

    /// Has each pane that is wanted show its size, and these words.
    fn fill_panes(&mut self, words: &str) -> &mut Self {
        for (pane, (_, size)) in self.app.wants().panes {
            let text = format!("Pane {pane} has {} by {}.\n{words}", size.cols, size.rows);
            let screen = Box::new(screen_of_text(&text, size));
            self.send(Message::Push(Push::Screen { pane, screen }));
        }
        self
    }

    /// The screen as text, with the times that depend on the zone masked.
    fn picture(&mut self) -> String {
        let cells = &self.fill_panes("> 日本語").shown;
        let row = |row: &[Cell]| {
            let mut text = String::new();
            for (at, cell) in row.iter().enumerate() {
                text += if text.width() > at { "" } else { cell.symbol() };
            }
            text.trim_end().to_owned() + "\n"
        };
        let text: String = cells.content.chunks(cells.area.width.into()).map(row).collect();
        [(r"\d\d:\d\d", "hh:mm"), (r"[A-Z][a-z]{2} \d\d hh", "Mmm dd hh")].iter().fold(
            text,
            |text, (time, by)| {
                regex_lite::Regex::new(time).unwrap().replace_all(&text, *by).into_owned()
            },
        )
    }
}

#[test]
fn no_key_has_two_meanings_in_one_scope() {
    let keys: Vec<_> =
        BINDINGS.iter().flat_map(|it| it.keys.iter().map(|key| (it.scope, key))).collect();
    for (at, key) in keys.iter().enumerate() {
        assert!(!keys[..at].contains(key), "{key:?}");
    }
}
