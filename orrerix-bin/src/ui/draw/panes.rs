//! A run's panes, and the checklist that is pinned below them.

use orrerix_engine::{ChecklistView, PaneRole, RunState, RunView, TaskStatus};
use ratatui::layout::{Margin, Rect};

use super::{Canvas, cells, rows, screen, take_columns, take_rows};
use crate::commands::pick::pane_name;
use crate::ui::app::{App, Desk, Regions, Tab, Target, Tile, agent_of};
use crate::ui::text::span;
use crate::ui::theme::{self, ACCENT, DIM, GOOD, HEADING, MARKED, PLAIN, STRONG, WAITING};

pub(super) fn draw(app: &App, regions: &Regions, canvas: &mut Canvas) {
    let (tiles, area) = (app.tiles(), regions.page);
    let Some((desk, view)) = app.desk.as_ref().zip(app.current()) else { return };
    if tiles.is_empty() {
        without_panes(app, view, area.inner(Margin::new(1, 1)), canvas);
    }
    for tile in &tiles {
        header(desk, view, tile, canvas);
        screen::draw(desk, tile, canvas);
        canvas.hit(tile.header, Target::Header(tile.pane.id));
        canvas.hit(tile.body, Target::Body(tile.pane.id));
        if tile.header.right() < area.right() {
            canvas.fill(&span("│", DIM), Rect { x: tile.header.right(), width: 1, ..area });
        }
    }
    if let Some(list) = view.checklist.as_ref().filter(|_| !regions.checklist.is_empty()) {
        checklist(list, regions.checklist, canvas);
    }
}

/// A workflow at its first gate, or a run whose worktree is being made.
fn without_panes(app: &App, view: &RunView, mut area: Rect, canvas: &mut Canvas) {
    let steps = app.listed(Tab::Agents);
    if steps.is_empty() {
        let words = if view.is_at_rest() { "No pane has been opened." } else { "Opening…" };
        canvas.line(span(words, DIM), area);
    }
    for listed in steps.iter().take(area.height.into()) {
        rows::draw(
            app,
            Tab::Agents,
            listed,
            false,
            take_rows(&mut area, rows::height(Tab::Agents, listed)),
            canvas,
        );
    }
}

fn header(desk: &Desk, view: &RunView, tile: &Tile<'_>, canvas: &mut Canvas) {
    let (pane, mut row) = (tile.pane, tile.header);
    let focused = desk.focus == Some(pane.id);
    let rule = if focused { span("━", ACCENT) } else { span("─", DIM) };
    let agent = Some(agent_of(pane)).filter(|agent| !agent.is_empty());
    let chip = match pane.working {
        true => span(format!(" {} ", view.chip), theme::of_run(view).reversed().bold()),
        false => span(format!("[{}]", view.chip), theme::of_run(view)),
    };
    let scrolled = desk.scrollback.as_ref().filter(|scrollback| scrollback.pane == pane.id);
    let opening = pane.working || (pane.role == PaneRole::Lead && view.state == RunState::Idle);
    let notes = [
        scrolled.map(|it| span(format!(" scrollback: {} up ", it.rows_back()), MARKED)),
        pane.asking.then(|| span(" waits for you ", WAITING.bold())),
        pane.pid.is_none().then(|| span(if opening { " opening " } else { " closed " }, DIM)),
        desk.zoomed.then(|| span(" zoomed ", ACCENT)),
        (tile.hidden > 0).then(|| span(format!(" {} more ", tile.hidden), DIM)),
    ];
    for note in notes.into_iter().flatten() {
        canvas.right(vec![note, rule.clone()], &mut row);
    }
    let name = span(format!(" {} ", pane_name(pane)), if focused { HEADING } else { STRONG });
    canvas.left(vec![rule.clone(), name], &mut row);
    // The chip comes before a long name of a model.
    let mut room = Rect { width: row.width.saturating_sub(cells(chip.width() + 1)), ..row };
    let named = canvas.left(span(agent.map(|it| it + " ").unwrap_or_default(), DIM), &mut room);
    take_columns(&mut row, named.width);
    canvas.left(vec![chip, span(" ", PLAIN)], &mut row);
    canvas.fill(&rule, row);
}

/// As many items as fit, from just before the one that is being worked on.
fn checklist(list: &ChecklistView, mut area: Rect, canvas: &mut Canvas) {
    canvas.hit(area, Target::Tab(Tab::Tasks));
    let mut row = take_rows(&mut area, 1);
    canvas.left(vec![span("─ ", DIM), span(format!("{} ", list.count), STRONG)], &mut row);
    for (words, style) in [(list.summary.as_ref(), GOOD.bold()), (Some(&list.goal), PLAIN)] {
        if let Some(words) = words.filter(|words| !words.is_empty()) {
            canvas.left(vec![span("· ", DIM), span(format!("{words} "), style)], &mut row);
        }
    }
    canvas.fill(&span("─", DIM), row);
    let (tasks, room) = (&list.tasks, usize::from(area.height));
    let going = tasks.iter().position(|task| task.status == TaskStatus::InProgress);
    let at = going.or(tasks.iter().position(|task| task.status.is_unfinished())).unwrap_or(0);
    let first = at.saturating_sub(usize::from(room > 2)).min(tasks.len().saturating_sub(room));
    for (task, row) in tasks[first..].iter().zip(area.inner(Margin::new(1, 0)).rows()) {
        canvas.line(rows::task(task), row);
    }
}
