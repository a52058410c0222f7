//! `orrerix` in a terminal emulator, for tests that go by what is on the screen.

use std::io::{Read, Write};
use std::process::Child;
use std::sync::mpsc;

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::{NamedColor, Processor, Rgb};
use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use rustix::event::{PollFd, PollFlags};
use rustix::termios::{LocalModes, tcgetattr};

use super::{ORRERIX, PATIENCE, Rig};

pub(crate) const PREFIX: &str = "\x1d";
/// In the form that cannot be taken for the start of the next key.
pub(crate) const ESC: &str = "\x1b[27u";
pub(crate) const UP: &str = "\x1b[A";
pub(crate) const DOWN: &str = "\x1b[B";
pub(crate) const RIGHT: &str = "\x1b[C";

pub(crate) struct Window {
    pty: Pty,
    child: Child,
    term: Term<Events>,
    parser: Processor,
    events: mpsc::Receiver<Event>,
    background: u8,
    /// All that the program has written.
    pub(crate) written: Vec<u8>,
    pub(crate) clipboard: Option<String>,
}

struct Events(mpsc::Sender<Event>);

impl EventListener for Events {
    fn send_event(&self, event: Event) {
        let _ = self.0.send(event);
    }
}

impl Window {
    /// A dark one of 80 by 24.
    pub(crate) fn open(rig: &Rig, line: &str) -> Self {
        Self::open_with(rig, line, &[], 0)
    }

    /// With more variables, and a background of this grey.
    pub(crate) fn open_with(rig: &Rig, line: &str, env: &[(&str, &str)], background: u8) -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(24, 80)).unwrap();
        let command = Command::new(ORRERIX).args(shlex::split(line).unwrap()).current_dir(&rig.dir);
        let child =
            command.env_clear().envs(rig.env()).envs(env.iter().copied()).spawn(pts).unwrap();
        let (sender, events) = mpsc::channel();
        let config = Config { kitty_keyboard: true, ..Config::default() };
        let term = Term::new(config, &TermSize::new(80, 24), Events(sender));
        let parser = Processor::new();
        Self { pty, child, term, parser, events, background, written: Vec::new(), clipboard: None }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn resize(&mut self, cols: u16, rows: u16) {
        self.term.resize(TermSize::new(cols.into(), rows.into()));
        self.pty.resize(Size::new(rows, cols)).unwrap();
    }

    /// Says whether there was more.
    #[track_caller]
    fn read(&mut self, awaited: &str) -> bool {
        let mut ready = [PollFd::new(&self.pty, PollFlags::IN)];
        let ready = rustix::event::poll(&mut ready, Some(&PATIENCE.try_into().unwrap())).unwrap();
        assert!(ready > 0, "expected {awaited} in:\n{}", self.text());
        let mut bytes = [0; 16_384];
        let count = self.pty.read(&mut bytes).unwrap_or(0);
        self.written.extend(&bytes[..count]);
        self.parser.advance(&mut self.term, &bytes[..count]);
        while let Ok(event) = self.events.try_recv() {
            match event {
                Event::PtyWrite(reply) => _ = self.press(&reply),
                Event::ColorRequest(index, reply) => {
                    let behind = index == NamedColor::Background as usize;
                    let grey = if behind { self.background } else { !self.background };
                    self.press(&reply(Rgb { r: grey, g: grey, b: grey }));
                }
                Event::ClipboardStore(_, text) => self.clipboard = Some(text),
                _ => {}
            }
        }
        count > 0
    }

    pub(crate) fn text(&self) -> String {
        let row = |line| {
            let cells = self.term.grid()[Line(line)][..].iter();
            let text: String = cells
                .filter(|it| !it.flags.contains(Flags::WIDE_CHAR_SPACER))
                .map(|it| it.c)
                .collect();
            text.trim_end().to_owned() + "\n"
        };
        (0..self.term.screen_lines().try_into().unwrap()).map(row).collect()
    }

    #[track_caller]
    pub(crate) fn until(&mut self, awaited: &str, test: impl Fn(&Self) -> bool) -> &mut Self {
        while !test(self) {
            assert!(self.read(awaited), "it ended, and expected {awaited} in:\n{}", self.text());
        }
        self
    }

    #[track_caller]
    pub(crate) fn sees(&mut self, text: &str) -> &mut Self {
        self.until(&format!("{text:?}"), |window| window.text().contains(text))
    }

    #[track_caller]
    pub(crate) fn loses(&mut self, text: &str) -> &mut Self {
        self.until(&format!("no {text:?}"), |window| !window.text().contains(text))
    }

    pub(crate) fn press(&mut self, keys: &str) -> &mut Self {
        // A program that has ended cannot be answered.
        let _ = self.pty.write_all(keys.as_bytes());
        self
    }

    /// Keys after the prefix.
    pub(crate) fn command(&mut self, keys: &str) -> &mut Self {
        self.press(PREFIX).press(keys)
    }

    /// The column and the row, from 0, at which a text first stands.
    #[track_caller]
    pub(crate) fn place_of(&mut self, text: &str) -> (usize, usize) {
        let screen = self.sees(text).text();
        let find =
            |(row, line): (usize, &str)| Some((line[..line.find(text)?].chars().count(), row));
        screen.lines().enumerate().find_map(find).unwrap()
    }

    #[track_caller]
    pub(crate) fn cell_of(&mut self, text: &str) -> Cell {
        let (col, row) = self.place_of(text);
        self.term.grid()[Line(row.try_into().unwrap())][Column(col)].clone()
    }

    /// One report of the mouse, in xterm's numbers: 0 is the left button, 2 the right, 32 a drag
    /// and 64 the wheel going up. `end` is `m` for a release.
    pub(crate) fn mouse(&mut self, button: u8, (col, row): (usize, usize), end: char) -> &mut Self {
        self.press(&format!("\x1b[<{button};{};{}{end}", col + 1, row + 1))
    }

    #[track_caller]
    pub(crate) fn click(&mut self, button: u8, text: &str) -> &mut Self {
        let place = self.place_of(text);
        self.mouse(button, place, 'M').mouse(button, place, 'm')
    }

    /// The cursor's column and row, if it is shown.
    pub(crate) fn cursor(&self) -> Option<(usize, usize)> {
        let point = self.term.grid().cursor.point;
        let shown = self.term.mode().contains(TermMode::SHOW_CURSOR);
        shown.then(|| (point.column.0, point.line.0.try_into().unwrap()))
    }

    /// Waits for the end, and asserts that the terminal is as a shell needs it.
    #[track_caller]
    pub(crate) fn ends(&mut self) -> Option<i32> {
        while self.read("the end") {}
        assert_eq!(*self.term.mode(), TermMode::default(), "{}", self.text());
        let modes = tcgetattr(&self.pty).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ECHO | LocalModes::ICANON));
        self.child.wait().unwrap().code()
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
