//! What a pane's program has drawn. Only cells cross over, and never its escapes.

use orrerix_pty::{Color as PaneColor, Style as PaneStyle};
use ratatui::layout::Position;
use ratatui::style::{Color, Modifier, Style};
use unicode_width::UnicodeWidthStr;

use super::{Canvas, cells};
use crate::ui::app::{Desk, Tile, cells_of, top_row};

pub(super) fn draw(desk: &Desk, &Tile { pane, body, .. }: &Tile<'_>, canvas: &mut Canvas) {
    let scrollback = desk.scrollback.as_ref().filter(|scrollback| scrollback.pane == pane.id);
    let (screen, top) = match (scrollback, desk.screens.get(&pane.id)) {
        (Some(scrollback), _) => (&scrollback.screen, scrollback.top),
        (None, Some(screen)) => (screen, top_row(screen, body.height)),
        (None, None) => return,
    };
    let wanted = canvas.cells.area.top()..canvas.cells.area.bottom();
    let rows = screen.rows.iter().skip(top).zip(body.top()..body.bottom());
    for (runs, y) in rows.filter(|(_, y)| wanted.contains(y)) {
        for run in runs {
            let style = style(run.style);
            for (col, symbol) in cells_of(run).take_while(|(col, _)| *col < body.width) {
                // Half of a wide character would spill into the neighbour.
                let spills = col + 1 == body.width && symbol.width() > 1;
                if let Some(cell) = canvas.cells.cell_mut((body.x + col, y)) {
                    cell.set_symbol(if spills { " " } else { symbol }).set_style(style);
                }
            }
        }
    }
    if let Some(selection) = scrollback.and_then(|scrollback| scrollback.selection()) {
        let is_selected =
            |at: &Position| selection.contains(&(top + usize::from(at.y - body.y), at.x - body.x));
        for at in body.positions().filter(is_selected) {
            canvas
                .cells
                .cell_mut(at)
                .into_iter()
                .for_each(|cell| cell.modifier.toggle(Modifier::REVERSED));
        }
    }
    let typed_into = desk.focus == Some(pane.id) && scrollback.is_none() && pane.pid.is_some();
    if let Some(cursor) = screen.cursor.filter(|_| typed_into) {
        let row = cells(usize::from(cursor.row).saturating_sub(top));
        let at = Position::new(body.x.saturating_add(cursor.col), body.y.saturating_add(row));
        canvas.cursor = body.contains(at).then_some((at, cursor.shape));
    }
}

fn style(PaneStyle { fg, bg, bold, dim, italic, underline, inverse, strike }: PaneStyle) -> Style {
    let color = |color| match color {
        PaneColor::Indexed(index) => Color::Indexed(index),
        PaneColor::Rgb(r, g, b) => Color::Rgb(r, g, b),
    };
    let flags = [
        (bold, Modifier::BOLD),
        (dim, Modifier::DIM),
        (italic, Modifier::ITALIC),
        (underline, Modifier::UNDERLINED),
        (inverse, Modifier::REVERSED),
        (strike, Modifier::CROSSED_OUT),
    ];
    let add_modifier = flags.into_iter().filter(|(on, _)| *on).map(|(_, flag)| flag).collect();
    Style { fg: fg.map(color), bg: bg.map(color), add_modifier, ..Style::new() }
}
