//! Drawing a screen on a real terminal.

use std::fmt::{self, Write};

use super::{Color, Modes, Mouse, Run, Screen, Style};

impl Screen {
    /// The escapes that undo every mode and style that [`Screen::paint`] can set.
    pub const RESET: &'static [u8] = b"\x1b[?1l\x1b>\x1b[?2004l\x1b[?1004l\x1b[?1003l\x1b[?1002l\
        \x1b[?1000l\x1b[?1006l\x1b[0m\x1b[?7h\x1b[?25h\x1b[?2026l";

    /// The escapes that draw this screen from a terminal's top left corner and set its input
    /// modes. Given the screen that the terminal shows now, they redraw only the rows that
    /// differ. Whatever the runs hold is drawn as text.
    pub fn paint(&self, previous: Option<&Self>) -> Vec<u8> {
        let mut out = String::new();
        // Writing to a string cannot fail.
        let _ = self.draw(previous.filter(|previous| previous.size == self.size), &mut out);
        out.into_bytes()
    }

    fn draw(&self, previous: Option<&Self>, out: &mut String) -> fmt::Result {
        // Without wrapping, a terminal that is narrower than the pane only cuts the rows off.
        out.push_str("\x1b[?2026h\x1b[?25l\x1b[?7l\x1b[0m");
        if previous.is_none() {
            out.push_str("\x1b[H\x1b[J");
        }
        for (index, row) in self.rows.iter().enumerate() {
            let before = previous.and_then(|previous| previous.rows.get(index));
            if before.map_or(!row.is_empty(), |before| before != row) {
                draw_row(index + 1, row, out)?;
            }
        }
        if previous.is_none_or(|previous| previous.modes != self.modes) {
            set_modes(self.modes, previous.map(|previous| previous.modes), out)?;
        }
        if let Some(cursor) = self.cursor {
            let (row, col) = (u32::from(cursor.row) + 1, u32::from(cursor.col) + 1);
            write!(out, "\x1b[{row};{col}H\x1b[?25h")?;
        }
        out.write_str("\x1b[?7h\x1b[?2026l")
    }
}

fn draw_row(number: usize, row: &[Run], out: &mut String) -> fmt::Result {
    write!(out, "\x1b[{number}H\x1b[2K")?;
    for run in row {
        // Terminals disagree on the width of some characters, so each run is placed anew.
        write!(out, "\x1b[{}G", u32::from(run.col) + 1)?;
        set_style(run.style, out)?;
        out.extend(run.text.chars().map(|c| if c.is_control() { ' ' } else { c }));
    }
    out.write_str("\x1b[0m")
}

fn set_style(style: Style, out: &mut String) -> fmt::Result {
    let Style { fg, bg, bold, dim, italic, underline, inverse, strike } = style;
    out.push_str("\x1b[0");
    let flags = [(bold, 1), (dim, 2), (italic, 3), (underline, 4), (inverse, 7), (strike, 9)];
    for (_, code) in flags.into_iter().filter(|(set, _)| *set) {
        write!(out, ";{code}")?;
    }
    for (color, base) in [(fg, 30), (bg, 40)] {
        match color {
            None => {}
            Some(Color::Indexed(index @ 0..8)) => write!(out, ";{}", base + index)?,
            Some(Color::Indexed(index @ 8..16)) => write!(out, ";{}", base + 52 + index)?,
            Some(Color::Indexed(index)) => write!(out, ";{};5;{index}", base + 8)?,
            Some(Color::Rgb(r, g, b)) => write!(out, ";{};2;{r};{g};{b}", base + 8)?,
        }
    }
    out.write_char('m')
}

fn set_modes(modes: Modes, previous: Option<Modes>, out: &mut String) -> fmt::Result {
    let numbered = |modes: Modes| {
        [
            (1, modes.application_cursor),
            (2004, modes.bracketed_paste),
            (1004, modes.focus),
            (1000, modes.mouse == Mouse::Clicks),
            (1002, modes.mouse == Mouse::Drags),
            (1003, modes.mouse == Mouse::Motion),
            (1006, modes.sgr_mouse),
        ]
    };
    // Turning one mouse mode off turns all of them off, so what goes off goes first.
    for (wanted, letter) in [(false, 'l'), (true, 'h')] {
        for mode in numbered(modes).into_iter().filter(|(_, on)| *on == wanted) {
            if previous.is_none_or(|previous| !numbered(previous).contains(&mode)) {
                write!(out, "\x1b[?{}{letter}", mode.0)?;
            }
        }
    }
    out.write_str(if modes.application_keypad { "\x1b=" } else { "\x1b>" })
}
