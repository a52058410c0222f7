//! From cells to the bytes that make a terminal show them.

use std::io;

use crossterm::cursor::{Hide, MoveTo, SetCursorStyle, Show};
use crossterm::queue;
use crossterm::terminal::{BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate};
use orrerix_pty::CursorShape;
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::{Buffer, Cell};

use crate::ui::draw::Cursor;

/// What the terminal shows. A new one knows nothing, and must be given a whole frame.
#[derive(Default)]
pub(super) struct Painter {
    cells: Buffer,
    cursor: Cursor,
}

/// Whether terminals differ on how wide it is, as they do on emoji and on joined characters.
fn is_disputed(cell: &Cell) -> bool {
    cell.symbol().len() > 3
}

impl Painter {
    /// What to write so that these whole rows are shown: nothing, if they are already.
    pub(super) fn paint(&mut self, mut cells: Buffer, cursor: Cursor) -> io::Result<Vec<u8>> {
        let mut out = Vec::new();
        queue!(out, BeginSynchronizedUpdate, Hide)?;
        let (is_first, width) = (self.cells.area.is_empty(), usize::from(cells.area.width));
        if is_first {
            self.cells = Buffer::empty(cells.area);
            queue!(out, Clear(ClearType::All))?;
        }
        let first = usize::from(cells.area.y) * width;
        let Some(shown) = self.cells.content.get_mut(first..first + cells.content.len()) else {
            return Ok(Vec::new());
        };
        if *shown == cells.content && cursor == self.cursor && !is_first {
            return Ok(Vec::new());
        }
        let rows = shown.chunks(width.max(1)).zip(cells.content.chunks(width.max(1)));
        for ((was, is), area) in rows.zip(cells.area.rows()).filter(|((was, is), _)| was != is) {
            let [mut was, is] = [was, is].map(|row| Buffer { area, content: row.to_vec() });
            // There is no knowing which cells the terminal has covered there.
            if was.content.iter().chain(&is.content).any(is_disputed) {
                queue!(out, MoveTo(0, area.y), Clear(ClearType::CurrentLine))?;
                was.reset();
            }
            // Each part starts with a move, so that what follows an emoji is in its own column.
            for part in was.diff(&is).split_inclusive(|(.., cell)| is_disputed(cell)) {
                CrosstermBackend::new(&mut out).draw(part.iter().copied())?;
            }
        }
        if let Some((at, shape)) = cursor {
            if self.cursor.map(|(_, shape)| shape) != Some(shape) {
                queue!(out, style(shape))?;
            }
            queue!(out, MoveTo(at.x, at.y), Show)?;
        }
        queue!(out, EndSynchronizedUpdate)?;
        shown.swap_with_slice(&mut cells.content);
        self.cursor = cursor;
        Ok(out)
    }
}

fn style(shape: Option<CursorShape>) -> SetCursorStyle {
    match shape {
        None => SetCursorStyle::DefaultUserShape,
        Some(CursorShape::Block) => SetCursorStyle::SteadyBlock,
        Some(CursorShape::Underline) => SetCursorStyle::SteadyUnderScore,
        Some(CursorShape::Bar) => SetCursorStyle::SteadyBar,
    }
}

#[cfg(test)]
mod tests {
    use alacritty_terminal::event::VoidListener;
    use alacritty_terminal::index::Line;
    use alacritty_terminal::term::test::TermSize;
    use alacritty_terminal::term::{Config, Term};
    use alacritty_terminal::vte::ansi::Processor;
    use ratatui::layout::Rect;
    use ratatui::style::Style;

    use super::*;

    /// The cells of a terminal that joins no characters, after it was shown each of these lines.
    fn shown(lines: &[&str]) -> Vec<char> {
        let mut term = Term::new(Config::default(), &TermSize::new(20, 2), VoidListener);
        let (mut painter, mut parser) = (Painter::default(), <Processor>::new());
        for line in lines {
            let mut cells = Buffer::empty(Rect::new(0, 0, 20, 2));
            cells.set_string(0, 0, line, Style::new());
            parser.advance(&mut term, &painter.paint(cells, None).unwrap());
        }
        term.grid()[Line(0)][..].iter().map(|cell| cell.c).collect()
    }

    #[test]
    fn an_emoji_of_another_width_moves_nothing_and_leaves_nothing_behind() {
        for emoji in ["👨\u{200d}👩\u{200d}👧", "👍🏽", "⚠\u{fe0f}", "🇩🇰"] {
            let line = format!("a {emoji}      z");
            assert_eq!(shown(&["0123456789", &line]), shown(&[&line]), "{emoji}");
            assert_eq!(shown(&[&line])[10], 'z', "{emoji}");
            assert_eq!(shown(&[&line, "b"]), shown(&["b"]), "{emoji}");
        }
    }
}
