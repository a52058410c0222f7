//! The Quick task form.

use orrerix_engine::{ControlKind, RunView};
use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Canvas, cells, rows, take_columns, take_rows};
use crate::ui::app::{App, Field, Form, Input, Row, Target};
use crate::ui::text::{lines, span};
use crate::ui::theme::{ACCENT, BAD, DIM, HEADING, MARKED, Mark, PLAIN, STRONG};

const LABEL: u16 = 22;
const MODEL: u16 = 32;
const WIDEST: u16 = 104;

pub(super) fn draw(app: &App, area: Rect, canvas: &mut Canvas) {
    let (form, mut rows) = (&app.form, app.form_rows());
    let mut area = area.centered_horizontally(Constraint::Max(WIDEST)).inner(Margin::new(1, 0));
    // The reason and the button are always in sight, below the rows that scroll.
    let create = rows.pop();
    let error = lines(form.error.as_deref().unwrap_or_default(), BAD);
    let error = error.iter().flat_map(|line| line.wrap(area.width));
    let error: Vec<_> = error.take((area.height / 3).into()).collect();
    let room = area.height.saturating_sub(1 + cells(error.len()));
    let heights: Vec<_> =
        rows.iter().enumerate().map(|(at, row)| height(form, at, row, area.width, room)).collect();
    let mut list = take_rows(&mut area, room.min(heights.iter().sum::<u16>() + 1));
    canvas.lines(error.clone(), take_rows(&mut area, cells(error.len())));

    let focus = rows.iter().position(|row| row.fields.contains(&form.focus));
    let first_within = |last: usize| {
        (0..last).find(|top| heights[*top..=last].iter().sum::<u16>() <= room).unwrap_or(last)
    };
    let top = form.top.get().min(first_within(rows.len() - 1));
    let top = focus.map_or(top, |focus| top.clamp(first_within(focus), focus));
    form.top.set(top);
    let mut drawn = top;
    for (row, height) in rows.iter().zip(&heights).skip(top) {
        if *height > list.height {
            break;
        }
        let mut area = take_rows(&mut list, *height);
        let above = take_rows(&mut area, u16::from(has_gap(drawn, row)));
        match row.fields[0] {
            Field::Resume(run) => unfinished(app, app.runs.get(&run), above, area, canvas),
            _ => fields(form, row, area, canvas),
        }
        drawn += 1;
    }
    let mut last = take_rows(&mut area, 1);
    let more = [(top > 0, "↑ more "), (drawn < rows.len(), "↓ more")];
    canvas.right(
        more.into_iter().filter(|it| it.0).map(|it| span(it.1, DIM)).collect::<Line<'_>>(),
        &mut last,
    );
    create.iter().for_each(|row| fields(form, row, last, canvas));
}

/// The first row has the heading of the unfinished runs there, if it is one of them.
fn has_gap(at: usize, row: &Row) -> bool {
    at == 0 || row.apart
}

fn height(form: &Form, at: usize, row: &Row, width: u16, room: u16) -> u16 {
    let own = match (row.fields[0], form.inputs.get(&row.fields[0])) {
        (field, Some(Input::Text(editor))) if editor.is_box() => {
            let rows = editor.height(width.saturating_sub(LABEL + 2), (room / 3).max(3));
            if field == Field::Task { rows.max(3) } else { rows }
        }
        _ => 1,
    };
    own + u16::from(has_gap(at, row))
}

fn button(label: &str, focused: bool, style: Style) -> Span<'static> {
    span(format!("[ {label} ]"), if focused { MARKED.bold() } else { style })
}

fn unfinished(app: &App, view: Option<&RunView>, above: Rect, mut row: Rect, canvas: &mut Canvas) {
    let (Some(view), (shown, count)) = (view, app.unfinished()) else { return };
    let more = if count > shown.len() {
        format!("  {} of {count}; the list of runs has all", shown.len())
    } else {
        String::new()
    };
    canvas.line(vec![span("Unfinished runs", STRONG), span(more, DIM)], above);
    let resume =
        if view.controls.contains(&ControlKind::Resume) { "Resume here" } else { "   Open    " };
    for (label, field) in [("Stop", Field::Stop(view.id)), (resume, Field::Resume(view.id))] {
        let style = if app.form.focus == field { MARKED.bold() } else { PLAIN };
        let taken =
            canvas.right(vec![span(" ", PLAIN), span(format!("[{label}]"), style)], &mut row);
        canvas.hit(taken, Target::Field(field));
    }
    canvas.left(vec![Mark::from(view).span(), span(" ", PLAIN)], &mut row);
    canvas.line(rows::run(view, row.width.into()), row);
}

fn fields(form: &Form, row: &Row, mut area: Rect, canvas: &mut Canvas) {
    let width = LABEL.min(area.width / 3);
    let label = take_columns(&mut area, width);
    canvas.line(
        span(row.label, if row.fields.contains(&form.focus) { HEADING } else { PLAIN }),
        label,
    );
    for &field in &row.fields {
        let focused = form.focus == field;
        let style = if focused { MARKED } else { PLAIN };
        let taken = match (field, form.inputs.get(&field)) {
            (_, Some(Input::Text(editor))) => {
                let (name, after) = match field {
                    Field::Model(_) => ("model ", 18),
                    Field::Effort(_) => ("effort ", 0),
                    _ => ("", 0),
                };
                canvas.left(span(name, if focused { HEADING } else { PLAIN }), &mut area);
                let most = if after > 0 { MODEL } else { u16::MAX };
                let width = area.width.saturating_sub(after).min(most);
                let mut place = take_columns(&mut area, width);
                canvas.fill(
                    &span("▏", if focused { ACCENT } else { DIM }),
                    take_columns(&mut place, 1),
                );
                editor.draw(focused, place, &mut canvas.cells);
                place
            }
            (Field::How, Some(Input::Choice { options, at })) => {
                let option = |(place, option): (usize, &String)| match place == *at {
                    true => [span(format!("(•) {option}"), style.bold()), span("   ", PLAIN)],
                    false => [span(format!("( ) {option}"), PLAIN), span("   ", PLAIN)],
                };
                canvas.left(
                    options.iter().enumerate().flat_map(option).collect::<Line<'_>>(),
                    &mut area,
                )
            }
            (_, Some(Input::Choice { options, at })) => {
                let width = options.iter().map(|it| it.chars().count()).max().unwrap_or(0).min(22);
                let picked = options.get(*at).map_or("none installed", String::as_str);
                let mut place = take_columns(&mut area, cells(width.max(picked.len().min(22)) + 4));
                let arrows = if focused { style } else { DIM };
                canvas.left(
                    vec![span("‹ ", arrows), span(picked, style), span(" ›", arrows)],
                    &mut place,
                )
            }
            (_, Some(Input::Switch(on))) => {
                canvas.left(span(if *on { "[x]" } else { "[ ]" }, style), &mut area)
            }
            (Field::SavePreset, None) => canvas.left(button("Save as…", focused, PLAIN), &mut area),
            (Field::DeletePreset, None) => canvas.left(button("Delete", focused, PLAIN), &mut area),
            (_, None) => canvas.left(
                button(if form.starting { "Starting…" } else { "Create" }, focused, HEADING),
                &mut area,
            ),
        };
        canvas.hit(taken, Target::Field(field));
        take_columns(&mut area, 2);
    }
}
