//! A pane's picture: its cells, the part that fits, and what stands for it once the pane is closed.

use orrerix_pty::{Run, Screen, Size, Style};
use unicode_width::UnicodeWidthChar;

use crate::ui::text::Para;
use crate::ui::theme::PLAIN;

/// Each cell of a run with its column: a character, and the marks that combine with it.
pub(crate) fn cells_of(run: &Run) -> impl Iterator<Item = (u16, &str)> {
    let (mut rest, mut col) = (run.text.as_str(), run.col);
    std::iter::from_fn(move || {
        let mut chars = rest.char_indices();
        let width = if chars.next()?.1.width() == Some(2) { 2 } else { 1 };
        let end = chars.find(|(_, it)| it.width() != Some(0)).map_or(rest.len(), |(at, _)| at);
        let cell = (col, &rest[..end]);
        (rest, col) = (&rest[end..], col.saturating_add(width));
        Some(cell)
    })
}

pub(super) fn used_rows(screen: &Screen) -> usize {
    let last = screen.rows.iter().rposition(|row| !row.is_empty());
    last.max(screen.cursor.map(|cursor| cursor.row.into())).map_or(0, |last| last + 1)
}

/// The first row to show of a screen that may be taller than its room.
pub(crate) fn top_row(screen: &Screen, height: u16) -> usize {
    let cursor = screen.cursor.map_or(usize::MAX, |cursor| cursor.row.into());
    used_rows(screen).saturating_sub(height.into()).min(cursor)
}

/// A closed pane's text as a picture of this width, with as many rows as it takes.
pub(crate) fn screen_of_text(text: &str, size: Size) -> Screen {
    let mut screen = Screen { size, ..Screen::default() };
    for line in text.lines() {
        // CLIs shade the edge of a box with these. Without their colours they are glaring bars.
        let line = if line.chars().all(|it| "▀▄╹╻ ".contains(it)) { "" } else { line };
        // A rule that was drawn for a wider pane is still one rule.
        let is_rule = line.chars().all(|it| it == '─');
        let end = line.char_indices().nth(size.cols.into()).filter(|_| is_rule);
        let (line, first) = (end.map_or(line, |(at, _)| &line[..at]), screen.rows.len());
        for row in (Para { literal: true, ..Para::new(line, PLAIN) }).wrap(size.cols) {
            screen.rows.push(vec![Run { col: 0, text: row.to_string(), style: Style::default() }]);
        }
        screen.wrapped.extend(first..screen.rows.len() - 1);
    }
    screen
}
