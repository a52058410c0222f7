//! The terminal that a pane's program talks to. It alone answers the program's queries, so each
//! gets one reply however many viewers there are.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use alacritty_terminal::event::{Event, EventListener, WindowSize};
use alacritty_terminal::grid::{Dimensions, Row};
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::{Config, Osc52, Term, TermMode};
use alacritty_terminal::vte::ansi::{self, Processor, Rgb};
use orrerix_engine::driver::Environment;

use super::bounded::Bounded;
use super::palette::Palette;
use super::{Color, Cursor, CursorShape, Modes, Mouse, Run, Screen, Size, Style};
use crate::cli::View;
use crate::lock;

/// How many cells of scrollback a pane may hold. Each takes 24 bytes.
const HISTORY_CELLS: usize = 400_000;
/// The parser keeps all of an unfinished title or link, so one is cut off after this many bytes.
const LONGEST_SEQUENCE: usize = 256 << 10;

pub(crate) struct Emulator {
    term: Term<Inbox>,
    parser: Processor,
    inbox: Inbox,
    size: Size,
    palette: Palette,
    title: String,
    since_escape: usize,
}

#[derive(Clone, Default)]
struct Inbox(Arc<Mutex<Vec<Event>>>);

impl EventListener for Inbox {
    fn send_event(&self, event: Event) {
        if !matches!(event, Event::MouseCursorDirty | Event::CursorBlinkingChange) {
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
    Config {
        scrolling_history: thousands * 1_000,
        osc52: Osc52::Disabled,
        // No program can ask for this shape, so it stands for none having been chosen.
        default_cursor_style: ansi::CursorStyle {
            shape: ansi::CursorShape::HollowBlock,
            blinking: false,
        },
        ..Config::default()
    }
}

impl Emulator {
    /// A terminal that is as light or dark as that of the person with this environment.
    pub(crate) fn new(env: &Environment) -> Self {
        let (size, inbox) = (Size::default(), Inbox::default());
        Self {
            term: Term::new(config(size), &Extent(size), inbox.clone()),
            parser: Processor::new(),
            inbox,
            size,
            palette: Palette::of(env),
            title: String::new(),
            since_escape: 0,
        }
    }

    /// Takes the program's output, and gives the replies to the queries in it.
    pub(crate) fn feed(&mut self, mut bytes: &[u8]) -> Vec<u8> {
        self.since_escape = if bytes.contains(&0x1b) { 0 } else { self.since_escape + bytes.len() };
        let term = &mut Bounded::new(&mut self.term, bytes.len() + self.parser.sync_bytes_count());
        if self.since_escape > LONGEST_SEQUENCE {
            // CAN ends any sequence, and between two characters of plain text it does nothing.
            let split = bytes.iter().take_while(|byte| **byte & 0xc0 == 0x80).count();
            self.parser.advance(term, &bytes[..split]);
            self.parser.advance(term, b"\x18");
            (bytes, self.since_escape) = (&bytes[split..], 0);
        }
        self.parser.advance(term, bytes);
        self.replies()
    }

    /// When output that is held back for a synchronized update must be shown all the same.
    pub(crate) fn sync_deadline(&self) -> Option<Instant> {
        self.parser.sync_timeout().sync_timeout()
    }

    /// Shows the output that was held back, and gives the replies to the queries in it.
    pub(crate) fn end_sync(&mut self) -> Vec<u8> {
        let held = self.parser.sync_bytes_count();
        self.parser.stop_sync(&mut Bounded::new(&mut self.term, held));
        self.replies()
    }

    fn replies(&mut self) -> Vec<u8> {
        let mut replies = String::new();
        for event in lock(&self.inbox.0).drain(..) {
            match event {
                Event::PtyWrite(reply) => replies.push_str(&reply),
                Event::ColorRequest(index, reply) => {
                    replies.push_str(&reply(self.palette.color(index)))
                }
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
        self.size = size.nearest();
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
        self.picture(self.visible())
    }

    /// The screen below all of its scrollback, with no cursor.
    pub(crate) fn history(&self) -> Screen {
        let grid = self.term.grid();
        let lines = grid.topmost_line().0..=grid.bottommost_line().0;
        Screen { cursor: None, ..self.picture(lines.map(|line| &grid[Line(line)])) }
    }

    fn picture<'a>(&self, rows: impl Iterator<Item = &'a Row<Cell>>) -> Screen {
        let rows: Vec<_> = rows.collect();
        let shape = match self.term.cursor_style().shape {
            ansi::CursorShape::Block => Some(CursorShape::Block),
            ansi::CursorShape::Underline => Some(CursorShape::Underline),
            ansi::CursorShape::Beam => Some(CursorShape::Bar),
            ansi::CursorShape::HollowBlock | ansi::CursorShape::Hidden => None,
        };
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
            rows: rows.iter().copied().map(runs).collect(),
            wrapped: (0..rows.len()).filter(|at| wraps(rows[*at])).collect(),
            cursor: cursor.filter(|_| has(TermMode::SHOW_CURSOR)).map(|(col, row)| Cursor {
                col,
                row,
                shape,
            }),
            modes: Modes {
                application_cursor: has(TermMode::APP_CURSOR),
                alternate_scroll: has(TermMode::ALT_SCREEN | TermMode::ALTERNATE_SCROLL),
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
    let shows = |cell: &Cell| {
        let behind = cell.bg != ansi::Color::Named(ansi::NamedColor::Background);
        cell.c != ' ' || behind || !cell.flags.is_empty() || cell.extra.is_some()
    };
    let used = row[..].iter().rposition(shows).map_or(0, |last| last + 1);
    for (col, cell) in (0..).zip(&row[..Column(used)]) {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn fed(bytes: impl AsRef<[u8]>) -> Emulator {
        let mut emulator = Emulator::new(&Environment::default());
        emulator.feed(bytes.as_ref());
        emulator
    }

    #[test]
    fn a_query_gets_one_reply_wherever_it_is_split() {
        let output = b"ab\x1b[6n\x1b]11;?\x07";
        for split in 0..output.len() {
            let mut emulator = Emulator::new(&Environment::default());
            let replies = [emulator.feed(&output[..split]), emulator.feed(&output[split..])];
            assert_eq!(replies.concat(), b"\x1b[1;3R\x1b]11;rgb:0000/0000/0000\x07");
        }
    }

    #[test]
    fn a_program_is_told_of_a_light_terminal() {
        let mut emulator = Emulator::new(&[("COLORFGBG", "0;default;15")].into_iter().collect());
        let replies = emulator.feed(b"\x1b]10;?\x07\x1b]11;?\x07");
        assert_eq!(replies, b"\x1b]10;rgb:0000/0000/0000\x07\x1b]11;rgb:ffff/ffff/ffff\x07");
    }

    #[test]
    fn a_screen_keeps_styles_wide_characters_wraps_and_the_cursor() {
        let long = "x".repeat(150);
        let output = format!("\x1b[1;31mred\x1b[0m 日本e\u{301}\r\n{long}\x1b[6 q\x1b[?1002h");
        let screen = fed(output).screen();
        let runs: Vec<_> = screen.rows[0].iter().map(|run| (run.col, run.text.as_str())).collect();
        assert_eq!(runs, [(0, "red"), (3, " 日"), (6, "本"), (8, "e\u{301}")]);
        assert_eq!(screen.rows[0][0].style.fg, Some(Color::Indexed(1)));
        assert_eq!((&screen.wrapped[..], screen.modes.mouse), (&[1][..], Mouse::Drags));
        assert_eq!(screen.cursor, Some(Cursor { col: 10, row: 2, shape: Some(CursorShape::Bar) }));
        assert_eq!(serde_json::from_value::<Screen>(serde_json::json!(screen)).unwrap(), screen);
    }

    #[test]
    fn the_history_starts_with_what_has_scrolled_away() {
        let emulator = fed((1..=100).map(|line| format!("{line}\r\n")).collect::<String>());
        let (history, screen) = (emulator.history(), emulator.screen());
        assert_eq!((history.rows.len(), history.rows[0][0].text.as_str()), (101, "1"));
        assert!(history.rows.ends_with(&screen.rows));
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

    #[test]
    fn a_few_bytes_cannot_fill_the_memory() {
        let title = "é".repeat(100_000);
        let marks = "e\u{301}\x1b[65535b\r\n".repeat(100);
        let emulator = fed(format!("\x1b]0;{title}\x07\x1b]8;;{title}\x07link\r\n{marks}"));
        assert_eq!(emulator.title.len(), 1_024);
        assert!(emulator.term.grid().display_iter().all(|cell| cell.hyperlink().is_none()));
        assert!(emulator.text().starts_with("link") && emulator.text().len() < 1_000);
    }

    #[test]
    fn any_output_in_any_pieces_is_shown_as_by_the_bare_terminal_and_without_controls() {
        use proptest::prelude::*;
        let pieces = &[
            "\x1b",
            "\x1b[",
            "\x1b[",
            "\x1b[?",
            "\x1b]0;",
            "\x1b(0",
            "\x07",
            "1",
            "2",
            "6",
            "7",
            "1049",
            ";",
            "@",
            "A",
            "B",
            "C",
            "D",
            "H",
            "J",
            "K",
            "L",
            "M",
            "P",
            "S",
            "T",
            "X",
            "Z",
            "b",
            "h",
            "l",
            "m",
            "r",
            "\r\n",
            "\t",
            "\x08",
            "日",
            "e\u{301}",
            "a long row of plain words ",
        ];
        let step = (crate::random::mix(pieces, 60), 0..60_u16, 0..12_u16);
        crate::random::check(prop::collection::vec(step, 1..4), |steps| {
            let (mut ours, mut bare) = (fed(""), fed(""));
            for (output, cols, rows) in steps {
                ours.resize(Size { cols, rows });
                bare.resize(Size { cols, rows });
                for piece in output.as_bytes().chunks(7) {
                    ours.feed(piece);
                    bare.parser.advance(&mut bare.term, piece);
                }
                prop_assert_eq!(ours.screen(), bare.screen());
                prop_assert!(!ours.text().contains(|c: char| c.is_control() && c != '\n'));
            }
            Ok(())
        });
    }
}
