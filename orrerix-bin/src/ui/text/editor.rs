//! Text that the person types.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::widgets::Widget;
use ratatui_textarea::{CursorMove, TextArea, WrapMode};

use super::{Para, fit, span};
use crate::ui::keys::Key;
use crate::ui::theme::{DIM, PLAIN};

/// A line or a box of text, with the usual Emacs keys.
#[derive(Clone)]
pub(crate) struct Editor {
    area: Box<TextArea<'static>>,
}

impl Editor {
    pub(crate) fn line(text: &str) -> Self {
        Self::new(WrapMode::None, text)
    }

    pub(crate) fn lines(text: &str) -> Self {
        Self::new(WrapMode::WordOrGlyph, text)
    }

    fn new(wrap: WrapMode, text: &str) -> Self {
        let mut area = Box::<TextArea<'_>>::default();
        area.set_wrap_mode(wrap);
        area.set_cursor_line_style(PLAIN);
        area.set_selection_style(PLAIN.reversed());
        area.set_placeholder_style(DIM);
        let mut editor = Self { area };
        editor.paste(text);
        editor
    }

    /// Shows these words while it is empty.
    pub(crate) fn or(mut self, placeholder: impl AsRef<str>) -> Self {
        self.area.set_placeholder_text(span(placeholder, PLAIN).content);
        self
    }

    pub(crate) fn is_box(&self) -> bool {
        self.area.wrap_mode() != WrapMode::None
    }

    pub(crate) fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub(crate) fn set(&mut self, text: &str) {
        self.area.clear();
        self.paste(text);
    }

    pub(crate) fn paste(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        self.area.insert_str(if self.is_box() {
            text
        } else {
            text.trim_end_matches('\n').replace('\n', " ")
        });
    }

    pub(crate) fn key(&mut self, Key { code, with }: Key) {
        let ctrl = with == KeyModifiers::CONTROL;
        match code {
            KeyCode::Enter => self.paste("\n"),
            KeyCode::Char('j' | 'm') if ctrl => self.paste("\n"),
            KeyCode::Char('u') if ctrl => drop(self.area.delete_line_by_head()),
            KeyCode::Char('z' | '_') if ctrl => drop(self.area.undo()),
            _ => drop(self.area.input(KeyEvent::new(code, with))),
        }
    }

    /// Moves the cursor a row up or down, and says whether there was one.
    pub(crate) fn climb(&mut self, direction: isize) -> bool {
        let before = self.area.cursor();
        self.area.move_cursor(if direction < 0 { CursorMove::Up } else { CursorMove::Down });
        self.area.cursor() != before
    }

    /// How many rows it would fill, up to `most`.
    pub(crate) fn height(&self, width: u16, most: u16) -> u16 {
        let rows = self.rows(width.saturating_sub(1)).take(most.into()).count();
        if self.is_box() { u16::try_from(rows).unwrap_or(most) } else { 1 }
    }

    fn rows(&self, width: u16) -> impl Iterator<Item = ratatui::text::Line<'static>> {
        // No screen holds more of one line.
        let start = |line: &String| Para::new(&line[..line.floor_char_boundary(4_096)], PLAIN);
        self.area.lines().iter().flat_map(move |line| start(line).wrap(width))
    }

    /// With a cursor if it has the focus, and otherwise from its start.
    pub(crate) fn draw(&self, focused: bool, area: Rect, frame: &mut Buffer) {
        if focused {
            self.area.render(area, frame);
        } else if self.area.is_empty() {
            span(self.area.placeholder_text(), DIM).render(area, frame);
        } else if self.is_box() {
            self.rows(area.width).zip(area.rows()).for_each(|(line, row)| line.render(row, frame));
        } else {
            fit(span(self.text(), PLAIN).into(), area.width.into()).render(area, frame);
        }
    }
}
