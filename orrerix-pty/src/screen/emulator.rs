//! The terminal that a pane's program talks to. It alone answers the program's queries, so each
//! gets one reply however many viewers there are.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use alacritty_terminal::event::{Event, EventListener, WindowSize};
use alacritty_terminal::grid::{Dimensions, Row};
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::{Config, Osc52, Term, TermMode};
use alacritty_terminal::vte::ansi::{self, NamedColor, Processor, Rgb};

use super::{Color, Cursor, Modes, Mouse, Run, Screen, Size, Style};
use crate::cli::View;
use crate::lock;

/// How many cells of scrollback a pane may hold. Each takes 24 bytes.
const HISTORY_CELLS: usize = 400_000;
/// The parser keeps all of an unfinished title or link, so one is cut off after this many bytes.
const LONGEST_SEQUENCE: usize = 256 << 10;
/// How many combining marks one cell may gather.
const MOST_MARKS: usize = 32;

pub(crate) struct Emulator {
    term: Term<Inbox>,
    parser: Processor,
    inbox: Inbox,
    size: Size,
    title: String,
    since_escape: usize,
}

#[derive(Clone, Default)]
struct Inbox(Arc<Mutex<Vec<Event>>>);

impl EventListener for Inbox {
    fn send_event(&self, event: Event) {
        if !matches!(event, Event::MouseCursorDirty | Event::Bell | Event::CursorBlinkingChange) {
            lock(&self.0).push(event);
        }
    }
}

/// A size as the emulator asks for it.
struct Extent(Size);

impl Dimensions for Extent {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.0.rows.into()
    }

    fn columns(&self) -> usize {
        self.0.cols.into()
    }
}

/// A screen's text, kept so that a [`View`] can be had without the emulator.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Glance {
    title: String,
    rows: Vec<String>,
    takes_paste: bool,
}

impl Glance {
    pub(crate) fn view(&self) -> View<'_> {
        let Self { title, rows, takes_paste } = self;
        View { title, rows, takes_paste: *takes_paste }
    }
}

fn config(size: Size) -> Config {
    // Scrollback is allocated a thousand rows at a time.
    let thousands = (HISTORY_CELLS / usize::from(size.cols) / 1_000).clamp(1, 5);
    Config { scrolling_history: thousands * 1_000, osc52: Osc52::Disabled, ..Config::default() }
}

impl Emulator {
    pub(crate) fn new() -> Self {
        let (size, inbox) = (Size::default(), Inbox::default());
        let term = Term::new(config(size), &Extent(size), inbox.clone());
        Self { term, parser: Processor::new(), inbox, size, title: String::new(), since_escape: 0 }
    }

    /// Takes the program's output, and gives the replies to the queries in it.
    pub(crate) fn feed(&mut self, mut bytes: &[u8]) -> Vec<u8> {
        self.since_escape = if bytes.contains(&0x1b) { 0 } else { self.since_escape + bytes.len() };
        if self.since_escape > LONGEST_SEQUENCE {
            // CAN ends any sequence, and between two characters of plain text it does nothing.
            let split = bytes.iter().take_while(|byte| **byte & 0xc0 == 0x80).count();
            self.parser.advance(&mut self.term, &bytes[..split]);
            self.parser.advance(&mut self.term, b"\x18");
            (bytes, self.since_escape) = (&bytes[split..], 0);
        }
        self.parser.advance(&mut self.term, bytes);
        let cursor = self.term.grid().cursor.point;
        let row = &mut self.term.grid_mut()[cursor.line];
        for cell in &mut row[Column(cursor.column.saturating_sub(2))..cursor.column + 1] {
            if cell.zerowidth().is_some_and(|marks| marks.len() > MOST_MARKS) {
                cell.extra = None;
            }
        }
        self.replies()
    }

    /// When output that is held back for a synchronized update must be shown all the same.
    pub(crate) fn sync_deadline(&self) -> Option<Instant> {
        self.parser.sync_timeout().sync_timeout()
    }

    /// Shows the output that was held back, and gives the replies to the queries in it.
    pub(crate) fn end_sync(&mut self) -> Vec<u8> {
        self.parser.stop_sync(&mut self.term);
        self.replies()
    }

    fn replies(&mut self) -> Vec<u8> {
        let mut replies = String::new();
        for event in lock(&self.inbox.0).drain(..) {
            match event {
                Event::PtyWrite(reply) => replies.push_str(&reply),
                Event::ColorRequest(index, reply) => replies.push_str(&reply(palette(index))),
                Event::TextAreaSizeRequest(reply) => replies.push_str(&reply(WindowSize {
                    num_lines: self.size.rows,
                    num_cols: self.size.cols,
                    cell_width: 8,
                    cell_height: 16,
                })),
                Event::Title(title) => self.title = title,
                Event::ResetTitle => self.title.clear(),
                _ => {}
            }
        }
        replies.into_bytes()
    }

    /// Takes the nearest size that a pane may have, and gives it.
    pub(crate) fn resize(&mut self, size: Size) -> Size {
        self.size = Size { cols: size.cols.clamp(20, 400), rows: size.rows.clamp(4, 200) };
        self.term.set_options(config(self.size));
        self.term.grid_mut().truncate();
        self.term.resize(Extent(self.size));
        self.size
    }

    pub(crate) fn takes_paste(&self) -> bool {
        self.term.mode().contains(TermMode::BRACKETED_PASTE)
    }

    /// Whether it shows the screen that has no scrollback and is lost when the program leaves it.
    pub(crate) fn is_alternate(&self) -> bool {
        self.term.mode().contains(TermMode::ALT_SCREEN)
    }

    fn visible(&self) -> impl Iterator<Item = &Row<Cell>> {
        (0..self.size.rows).map(|line| &self.term.grid()[Line(line.into())])
    }

    pub(crate) fn glance(&self) -> Glance {
        let text = |row| {
            let mut text = String::new();
            push_row(row, &mut text);
            text.truncate(text.trim_end().len());
            text
        };
        Glance {
            title: self.title.clone(),
            rows: self.visible().map(text).collect(),
            takes_paste: self.takes_paste(),
        }
    }

    /// The scrollback and the screen as plain text, with wrapped lines joined.
    pub(crate) fn text(&self) -> String {
        let grid = self.term.grid();
        let mut text = String::new();
        for line in grid.topmost_line().0..=grid.bottommost_line().0 {
            let row = &grid[Line(line)];
            push_row(row, &mut text);
            if !wraps(row) {
                text.truncate(text.trim_end_matches(' ').len());
                text.push('\n');
            }
        }
        text.truncate(text.trim_end().len());
        text
    }

    pub(crate) fn screen(&self) -> Screen {
        let has = |mode| self.term.mode().contains(mode);
        let mice = [
            (TermMode::MOUSE_MOTION, Mouse::Motion),
            (TermMode::MOUSE_DRAG, Mouse::Drags),
            (TermMode::MOUSE_REPORT_CLICK, Mouse::Clicks),
        ];
        let point = self.term.grid().cursor.point;
        let cursor = point.column.0.try_into().ok().zip(point.line.0.try_into().ok());
        Screen {
            size: self.size,
            rows: self.visible().map(runs).collect(),
            cursor: cursor
                .filter(|_| has(TermMode::SHOW_CURSOR))
                .map(|(col, row)| Cursor { col, row }),
            modes: Modes {
                application_cursor: has(TermMode::APP_CURSOR),
                application_keypad: has(TermMode::APP_KEYPAD),
                bracketed_paste: has(TermMode::BRACKETED_PASTE),
                focus: has(TermMode::FOCUS_IN_OUT),
                mouse: mice.into_iter().find(|(mode, _)| has(*mode)).map_or(Mouse::Off, |m| m.1),
                sgr_mouse: has(TermMode::SGR_MOUSE),
            },
        }
    }
}

fn wraps(row: &Row<Cell>) -> bool {
    row.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE))
}

fn is_spacer(cell: &Cell) -> bool {
    cell.flags.intersects(Flags::WIDE_CHAR_SPACER | Flags::LEADING_WIDE_CHAR_SPACER)
}

fn push_cell(cell: &Cell, text: &mut String) {
    if cell.c.is_control() || cell.flags.contains(Flags::HIDDEN) {
        text.push(' ');
    } else {
        text.push(cell.c);
        text.extend(cell.zerowidth().unwrap_or_default());
    }
}

fn push_row(row: &Row<Cell>, text: &mut String) {
    let cells = &row[..];
    let used = cells.iter().rposition(|cell| cell.c != ' ').map_or(0, |last| last + 1);
    let cells = if wraps(row) { cells } else { &cells[..used] };
    cells.iter().filter(|cell| !is_spacer(cell)).for_each(|cell| push_cell(cell, text));
}

fn runs(row: &Row<Cell>) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    let mut ended = true;
    for (col, cell) in (0..).zip(&row[..]) {
        if is_spacer(cell) {
            ended = true;
            continue;
        }
        let style = style(cell);
        if ended || runs.last().is_none_or(|run| run.style != style) {
            runs.push(Run { col, text: String::new(), style });
        }
        runs.last_mut().into_iter().for_each(|run| push_cell(cell, &mut run.text));
        ended = false;
    }
    runs.retain_mut(|run| {
        if run.style == Style::default() {
            run.text.truncate(run.text.trim_end_matches(' ').len());
        }
        !run.text.is_empty()
    });
    runs
}

fn style(cell: &Cell) -> Style {
    let color = |color| match color {
        ansi::Color::Spec(Rgb { r, g, b }) => Some(Color::Rgb(r, g, b)),
        ansi::Color::Indexed(index) => Some(Color::Indexed(index)),
        ansi::Color::Named(name) => u8::try_from(name as usize).ok().map(Color::Indexed),
    };
    Style {
        fg: color(cell.fg),
        bg: color(cell.bg),
        bold: cell.flags.contains(Flags::BOLD),
        dim: cell.flags.contains(Flags::DIM),
        italic: cell.flags.contains(Flags::ITALIC),
        underline: cell.flags.intersects(Flags::ALL_UNDERLINES),
        inverse: cell.flags.contains(Flags::INVERSE),
        strike: cell.flags.contains(Flags::STRIKEOUT),
    }
}

/// The colours that a program is told of: light on dark, with the usual 256.
fn palette(index: usize) -> Rgb {
    let grey = |level| Rgb { r: level, g: level, b: level };
    match u8::try_from(index) {
        Ok(index @ 0..16) => {
            let (off, on) = if index < 8 { (0, 205) } else { (85, 255) };
            let part = |bit: u8| if index & bit == 0 { off } else { on };
            Rgb { r: part(1), g: part(2), b: part(4) }
        }
        Ok(index @ 16..232) => {
            let part = |unit: u8| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / unit % 6)];
            Rgb { r: part(36), g: part(6), b: part(1) }
        }
        Ok(index) => grey(8 + 10 * (index - 232)),
        Err(_) if index == NamedColor::Background as usize => grey(0),
        Err(_) => grey(229),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fed(bytes: impl AsRef<[u8]>) -> Emulator {
        let mut emulator = Emulator::new();
        emulator.feed(bytes.as_ref());
        emulator
    }

    #[test]
    fn a_query_gets_one_reply_wherever_it_is_split() {
        let output = b"ab\x1b[6n\x1b]11;?\x07";
        for split in 0..output.len() {
            let mut emulator = Emulator::new();
            let replies = [emulator.feed(&output[..split]), emulator.feed(&output[split..])];
            assert_eq!(replies.concat(), b"\x1b[1;3R\x1b]11;rgb:0000/0000/0000\x07");
        }
    }

    #[test]
    fn a_painted_screen_shows_the_same_and_can_be_reset() {
        let first =
            fed("\x1b[1;31mred\x1b[0m 日本e\u{301}\r\n\x1b[48;2;1;2;3;93m  x\x1b[?1002h\x1b[?1h");
        let second =
            fed("\x1b[1;31mred\x1b[0m 日本e\u{301}\x1b[9;9H\x1b[38;5;99;7m!\x1b[?1000h\x1b[?25l");
        let (first, second) = (first.screen(), second.screen());
        let mut terminal = fed("left over\r\n\r\n\r\nfrom before");
        terminal.feed(&first.paint(None));
        assert_eq!(terminal.screen(), first);
        let change = second.paint(Some(&first));
        terminal.feed(&change);
        assert_eq!(terminal.screen(), second);
        assert!(!String::from_utf8(change).unwrap().contains("red"));
        terminal.feed(Screen::RESET);
        assert_eq!(terminal.screen().modes, Modes::default());
        assert_eq!(serde_json::from_value::<Screen>(serde_json::json!(first)).unwrap(), first);
    }

    #[test]
    fn the_text_of_a_run_is_never_painted_as_an_escape() {
        let text = "\x1b]2;title\x07\u{9b}6n".to_owned();
        let rows = vec![vec![Run { col: 0, text, style: Style::default() }]];
        let terminal = fed(Screen { rows, ..Screen::default() }.paint(None));
        assert_eq!((terminal.text().as_str(), terminal.title.as_str()), (" ]2;title  6n", ""));
    }

    #[test]
    fn scrollback_is_bounded_at_every_size() {
        let mut emulator = fed("line\r\n".repeat(3_000));
        for (cols, rows) in [(0, 0), (80, 24), (u16::MAX, u16::MAX)] {
            emulator.resize(Size { cols, rows });
            emulator.feed("line\r\n".repeat(6_000).as_bytes());
            let grid = emulator.term.grid();
            assert!(grid.history_size() >= 1_000);
            assert!(grid.total_lines() * grid.columns() * size_of::<Cell>() < 12 << 20);
        }
    }

    #[test]
    fn an_endless_sequence_is_cut_off() {
        let mut emulator = fed("\x1b]52;");
        for _ in 0..=LONGEST_SEQUENCE / 4_096 {
            emulator.feed(&[b'a'; 4_096]);
        }
        emulator.feed(b"\r\nseen");
        assert!(emulator.text().ends_with("\nseen"));
    }
}
