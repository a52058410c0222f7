//! The line above the page: the repository, the task and the chips.

use orrerix_engine::{ApprovalMode, RunView};
use ratatui::layout::{Margin, Rect};

use super::Canvas;
use crate::ui::app::{App, Page, Target, project_of};
use crate::ui::keys::{Action, RunAction};
use crate::ui::text::span;
use crate::ui::theme::{self, ACCENT, BAD, DIM, HEADING, Mark, STRONG, WAITING};

/// The room that the repository and the task should have.
const TITLE: usize = 28;
/// With less room than this beside the repository, the task is left out.
const STUB: usize = 10;

pub(super) fn draw(app: &App, area: Rect, canvas: &mut Canvas) {
    let (view, mut row) = (app.shown(), area.inner(Margin::new(1, 0)));
    let mut chips = Vec::new();
    let chip = |words: &str, style| span(format!(" [{words}]"), style);
    if let Some(view) = view {
        let in_headers = matches!(app.page, Page::Panes) && !view.panes.is_empty();
        let continues = view.lead.as_ref().is_some_and(|lead| lead.auto_continue.on);
        let modes = Action::Run(RunAction::Permissions);
        chips.extend((!in_headers).then(|| (chip(&view.chip, theme::of_run(view)), Action::Task)));
        chips.extend(view.checklist.iter().map(|list| (chip(&list.chip, ACCENT), Action::Board)));
        chips.extend(view.planning.then(|| (chip("plan", WAITING.bold()), modes)));
        if !view.planning && !view.state.has_ended() {
            let style = if view.approval_mode == ApprovalMode::Yolo { BAD } else { DIM };
            chips.push((chip(view.approval_mode.as_str(), style), modes));
        }
        chips.extend(
            continues.then(|| (chip("auto-continue", ACCENT), Action::Command("/auto-continue "))),
        );
    }
    let elsewhere = |it: &&RunView| !it.is_at_rest() && Some(it.id) != view.map(|view| view.id);
    let working = app.runs.values().filter(elsewhere).count();
    let waiting: usize = app.runs.values().map(|view| view.needs_you.len()).sum();
    let more = if view.is_some() { " more" } else { "" };
    let verb = if waiting == 1 { "needs" } else { "need" };
    let counts = [
        (Mark::Working, working, format!("{more} working"), Action::Runs),
        (Mark::NeedsYou, waiting, format!(" {verb} you"), Action::Inbox),
    ];
    let counts = counts.into_iter().filter(|(_, count, ..)| *count > 0);
    // The counts lose their words before the title loses its own.
    let wanted =
        chips.iter().map(|(chip, _)| chip.width()).chain(counts.clone().map(|it| it.2.len() + 5));
    let roomy = wanted.sum::<usize>() + TITLE <= usize::from(row.width);
    chips.extend(counts.map(|(mark, count, words, action)| {
        let (mark, words) = (mark.span(), if roomy { words } else { String::new() });
        (span(format!("  {mark} {count}{words}"), mark.style.bold()), action)
    }));
    for (chip, action) in chips.into_iter().rev() {
        let taken = canvas.right(chip, &mut row);
        canvas.hit(taken, Target::Action(action));
    }
    let (place, what) = match (view, &app.page) {
        (Some(view), _) => (project_of(view).into_owned(), view.title.as_str()),
        (None, Page::Form) => ("orrerix".to_owned(), "Quick task"),
        (None, _) => ("orrerix".to_owned(), "All repositories"),
    };
    let mut spans = vec![span(place, HEADING), span(" › ", DIM), span(what, STRONG)];
    if usize::from(row.width) < spans[0].width() + STUB {
        spans.truncate(1);
    }
    canvas.line(spans, row);
    canvas.hit(row, Target::Action(Action::Task));
}
