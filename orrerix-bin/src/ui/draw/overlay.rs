//! Questions, menus, text boxes and the command line.

use ratatui::layout::{Constraint, Margin, Rect, Size};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Clear, Widget};
use unicode_width::UnicodeWidthStr;

use super::{Canvas, cells, take_rows};
use crate::ui::app::{App, CommandLine, Menu, Overlay, Popup, Prompt, Question, Regions, Target};
use crate::ui::text::{Pager, column, fit, lines, span};
use crate::ui::theme::{ACCENT, BAD, DIM, HEADING, MARKED, PLAIN, STRONG, WAITING};

/// The widths of a box for a few words, and of one for a text.
const NARROW: u16 = 76;
const WIDE: u16 = 104;
/// What a box's border and padding take of its width.
const FRAME: u16 = 4;

pub(super) fn draw(app: &App, overlay: &Overlay, regions: &Regions, canvas: &mut Canvas) {
    let room = regions.page.union(regions.checklist);
    match overlay {
        Overlay::Question(it) => question(it, room, canvas),
        Overlay::Menu(it) => menu(it, room, canvas),
        Overlay::Prompt(it) => prompt(it, room, canvas),
        Overlay::Popup(it) => popup(it, room, canvas),
        Overlay::CommandLine(it) => command_line(app, it, room, regions.status, canvas),
    }
}

fn centred(room: Rect, width: u16, rows: u16) -> Rect {
    room.centered(Constraint::Length(width), Constraint::Length(rows.saturating_add(2)))
}

/// Draws an empty box, and gives its inside.
fn frame(title: &str, style: Style, area: Rect, canvas: &mut Canvas) -> Rect {
    // Slivers of the page beside it would read as a part of it, and a wide character reach into it.
    let margin = area.outer(Margin::new(FRAME / 2, 0));
    Clear.render(margin.intersection(canvas.cells.area), &mut canvas.cells);
    let mut block = Block::bordered().border_type(BorderType::Rounded).border_style(style);
    if !title.is_empty() {
        block = block.title(fit(
            span(format!(" {title} "), style.bold()).into(),
            area.width.saturating_sub(2).into(),
        ));
    }
    block.render(area, &mut canvas.cells);
    canvas.hit(area, Target::Overlay);
    area.inner(Margin::new(FRAME / 2, 1))
}

/// A box with a text, and `below` rows free under it, which it gives.
fn text_box(
    title: &str,
    style: Style,
    body: &Pager,
    size: (u16, u16),
    room: Rect,
    canvas: &mut Canvas,
) -> Rect {
    let (width, below) = (size.0.min(room.width), size.1);
    let page = body.page(Size::new(width - FRAME, room.height.saturating_sub(2 + below)));
    let area = centred(room, width, cells(page.len()) + below);
    let mut inside = frame(title, style, area, canvas);
    let rows = take_rows(&mut inside, cells(page.len()));
    canvas.lines(page, rows);
    if let Some(percent) = body.progress() {
        let mut border = Rect { y: area.bottom() - 1, height: 1, ..inside };
        canvas.right(span(format!(" ↑↓ {percent}% "), style), &mut border);
    }
    inside
}

fn popup(popup: &Popup, room: Rect, canvas: &mut Canvas) {
    text_box(&popup.title, ACCENT, &popup.body, (WIDE, 0), room, canvas);
}

fn question(question: &Question, room: Rect, canvas: &mut Canvas) {
    let width = if question.is_plan() { WIDE } else { NARROW }.min(room.width);
    let needed: usize = question.choices.iter().map(|choice| choice.label.width() + 5).sum();
    let stacked = needed > usize::from(width - FRAME) + 1;
    let below = 1 + if stacked { cells(question.choices.len()) } else { 1 };
    let mut area = text_box(&question.title, WAITING, &question.body, (width, below), room, canvas);
    take_rows(&mut area, 1);
    let mut row = take_rows(&mut area, 1);
    for (at, choice) in question.choices.iter().enumerate() {
        let style = if at == question.marked { MARKED.bold() } else { PLAIN };
        let taken = canvas.left(span(format!("[ {} ]", choice.label), style), &mut row);
        canvas.hit(taken, Target::Choice(at));
        canvas.left(span(" ", PLAIN), &mut row);
        if stacked {
            row = take_rows(&mut area, 1);
        }
    }
}

/// As many rows as fit, with the marked one among them.
fn choices(rows: Vec<Line<'static>>, marked: Option<usize>, area: Rect, canvas: &mut Canvas) {
    let first = (marked.unwrap_or(0) + 1).saturating_sub(area.height.into());
    for ((at, mut line), row) in rows.into_iter().enumerate().skip(first).zip(area.rows()) {
        if Some(at) == marked {
            line.spans.iter_mut().for_each(|span| span.style = PLAIN);
            canvas.cells.set_style(row.outer(Margin::new(1, 0)), MARKED);
        }
        canvas.line(line, row);
        canvas.hit(row, Target::Choice(at));
    }
}

fn menu(menu: &Menu, room: Rect, canvas: &mut Canvas) {
    let rows = menu.entries.iter().map(|entry| {
        let key = entry.key.map(|key| span(format!("{key}  "), HEADING));
        key.into_iter().chain([span(&entry.label, PLAIN)]).collect::<Line<'_>>()
    });
    let rows: Vec<_> = rows.collect();
    let width = rows.iter().map(Line::width).chain([menu.title.width()]).max().unwrap_or(0);
    let mut area = centred(room, cells(width).saturating_add(FRAME), cells(rows.len()));
    if let Some(anchor) = menu.anchor {
        area = Rect { x: anchor.x, y: anchor.y + 1, ..area }.clamp(room);
    }
    let inside = frame(&menu.title, ACCENT, area, canvas);
    choices(rows, Some(menu.marked), inside, canvas);
}

fn reason(error: Option<&str>, width: u16, room: Rect) -> Vec<Line<'static>> {
    let lines = lines(error.unwrap_or_default(), BAD);
    lines.iter().flat_map(|line| line.wrap(width)).take((room.height / 2).into()).collect()
}

fn prompt(prompt: &Prompt, room: Rect, canvas: &mut Canvas) {
    let width = NARROW.min(room.width);
    let error = reason(prompt.error.as_deref(), width - FRAME, room);
    let least = if prompt.editor.is_box() { 3 } else { 1 };
    let rows = prompt.editor.height(width - FRAME, room.height / 3).max(least);
    let mut inside =
        frame(prompt.title, ACCENT, centred(room, width, rows + cells(error.len())), canvas);
    prompt.editor.draw(true, take_rows(&mut inside, rows), &mut canvas.cells);
    canvas.lines(error, inside);
}

/// It takes the place of the status line, with its completions or its error above it.
fn command_line(app: &App, line: &CommandLine, room: Rect, mut row: Rect, canvas: &mut Canvas) {
    Clear.render(row, &mut canvas.cells);
    canvas.left(span(" ❯ ", HEADING), &mut row);
    line.editor.draw(true, row, &mut canvas.cells);
    let width = WIDE.min(room.width);
    let above = |rows: usize| {
        let height = cells(rows).min(12).saturating_add(2).min(room.height);
        Rect { y: room.bottom() - height, height, width, ..room }
    };
    let (error, completions) =
        (reason(line.error.as_deref(), width - FRAME, room), app.completions(&line.editor.text()));
    if !error.is_empty() {
        let inside = frame("", BAD, above(error.len()), canvas);
        canvas.lines(error, inside);
    } else if !completions.is_empty() {
        let widest = completions.iter().map(|it| it.words.width()).max().unwrap_or(0).min(40);
        let rows = completions
            .iter()
            .map(|it| vec![column(&it.words, widest + 2, STRONG), span(&it.about, DIM)].into());
        let inside = frame("", ACCENT, above(completions.len()), canvas);
        choices(rows.collect(), line.marked, inside, canvas);
    }
}
