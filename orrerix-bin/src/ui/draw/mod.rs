//! From an [`App`] to cells.

mod browser;
mod form;
mod hints;
mod overlay;
mod panes;
mod rows;
mod screen;
mod status;
mod title;

use orrerix_pty::CursorShape;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::app::{App, Overlay, Page, Target};
use super::text::{Pager, Para, cells, fit};
use super::theme::{DIM, Theme};

/// The least that anything useful fits in.
const SMALLEST: (u16, u16) = (40, 10);

pub(super) type Cursor = Option<(Position, Option<CursorShape>)>;

/// One frame, or some of its rows.
pub(super) struct Canvas {
    pub(super) cells: Buffer,
    /// The focused pane's cursor. Text fields draw their own.
    pub(super) cursor: Cursor,
    pub(super) targets: Vec<(Rect, Target)>,
}

/// What falls outside `rows` is left out.
pub(super) fn draw(app: &App, rows: Rect, theme: Theme) -> Canvas {
    let mut canvas = Canvas { cells: Buffer::empty(rows), cursor: None, targets: Vec::new() };
    if app.area.width < SMALLEST.0 || app.area.height < SMALLEST.1 {
        let words = format!("The window is too small. It takes {}×{}.", SMALLEST.0, SMALLEST.1);
        canvas.lines(Para::new(words, DIM).wrap(app.area.width), app.area);
        return canvas;
    }
    let regions = app.regions();
    match &app.page {
        Page::Form => form::draw(app, regions.page, &mut canvas),
        Page::Panes => panes::draw(app, &regions, &mut canvas),
        Page::Browser(page) => browser::draw(app, page, regions.page, &mut canvas),
    }
    title::draw(app, regions.title, &mut canvas);
    status::draw(app, regions.status, &mut canvas);
    if let Some(top) = &app.overlay {
        canvas.cursor = None;
        canvas.hit(app.area, Target::Outside);
        if !matches!(top, Overlay::CommandLine(_)) {
            canvas.cells.set_style(regions.page.union(regions.checklist), DIM.not_bold());
        }
        overlay::draw(app, top, &regions, &mut canvas);
    }
    hints::draw(app, regions.hints, &mut canvas);
    theme.finish(&mut canvas.cells);
    canvas
}

/// Takes rows off the top of an area.
fn take_rows(area: &mut Rect, rows: u16) -> Rect {
    let taken = Rect { height: rows.min(area.height), ..*area };
    (area.y, area.height) = (area.y + taken.height, area.height - taken.height);
    taken
}

/// Takes columns off its left.
fn take_columns(area: &mut Rect, columns: u16) -> Rect {
    let taken = Rect { width: columns.min(area.width), ..*area };
    (area.x, area.width) = (area.x + taken.width, area.width - taken.width);
    taken
}

impl Canvas {
    fn hit(&mut self, area: Rect, target: Target) {
        self.targets.push((area, target));
    }

    /// One line, which ends in an ellipsis if it is too long.
    fn line(&mut self, line: impl Into<Line<'static>>, area: Rect) {
        fit(line.into(), area.width.into()).render(area, &mut self.cells);
    }

    fn lines(&mut self, lines: Vec<Line<'static>>, area: Rect) {
        lines
            .into_iter()
            .zip(area.rows())
            .for_each(|(line, row)| line.render(row, &mut self.cells));
    }

    /// Writes at the left of what remains of a row, and gives the place that it took.
    fn left(&mut self, line: impl Into<Line<'static>>, row: &mut Rect) -> Rect {
        let line = line.into();
        let taken = take_columns(row, cells(line.width()));
        self.line(line, taken);
        taken
    }

    /// The same at its right.
    fn right(&mut self, line: impl Into<Line<'static>>, row: &mut Rect) -> Rect {
        let line = line.into();
        let width = cells(line.width()).min(row.width);
        row.width -= width;
        let taken = Rect { x: row.right(), width, ..*row };
        self.line(line, taken);
        taken
    }

    fn fill(&mut self, with: &Span<'_>, area: Rect) {
        for at in area.intersection(self.cells.area).positions() {
            if let Some(cell) = self.cells.cell_mut(at) {
                cell.set_symbol(&with.content).set_style(with.style);
            }
        }
    }

    fn pager(&mut self, pager: &Pager, area: Rect) {
        self.lines(pager.page(area.as_size()), area);
    }
}
