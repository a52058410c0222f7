//! The rule below the page, which says what matters most now.

use orrerix_engine::{Fact, RunState, RunView, StepView};
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use super::{Canvas, cells, take_rows};
use crate::commands::pick::pane_name;
use crate::ui::app::{App, Page, Target, plan_request, who_asks};
use crate::ui::keys::{Action, RunAction};
use crate::ui::text::{Para, span};
use crate::ui::theme::{self, ACCENT, DIM, Mark, PLAIN, STRONG, WAITING};

/// Only a remark may take more rows.
pub(super) fn draw(app: &App, mut row: Rect, canvas: &mut Canvas) {
    let line = match (&app.flash, &app.page, app.shown()) {
        (Some(flash), ..) => {
            let mut rows = Para::new(flash, STRONG).wrap(row.width.saturating_sub(4));
            rows.truncate(3);
            let mut area =
                Rect { y: row.bottom() - cells(rows.len()), height: cells(rows.len()), ..row };
            Clear.render(area.intersection(canvas.cells.area), &mut canvas.cells);
            row = take_rows(&mut area, 1);
            canvas.lines(rows.split_off(1), area.inner(Margin::new(2, 0)));
            rows.remove(0)
        }
        (_, Page::Form, _) => span(app.form.focus.help(), DIM).into(),
        (_, _, Some(view)) => {
            let waits = view.hold.is_some() || !view.requests.is_empty();
            let action = if waits { Action::Run(RunAction::Answer) } else { Action::Log };
            canvas.hit(row, Target::Action(action));
            of_run(app, view)
        }
        _ => Line::default(),
    };
    if line.width() > 0 {
        canvas.left(span("─ ", DIM), &mut row);
        canvas.left(line, &mut row);
        canvas.left(span(" ", PLAIN), &mut row);
    }
    canvas.fill(&span("─", DIM), row);
}

fn of_run(app: &App, view: &RunView) -> Line<'static> {
    let line = |mark: Mark, what: String, style: Style, words: &str| {
        let words = words.split_whitespace().take(80).collect::<Vec<_>>().join(" ");
        let gap = if words.is_empty() { "" } else { "  " };
        Line::from(vec![
            mark.span(),
            span(format!(" {what}{gap}"), style.bold()),
            span(words, PLAIN),
        ])
    };
    let lead = view.lead.as_ref();
    if plan_request(view).is_some() {
        return line(Mark::NeedsYou, "A plan waits for your approval".to_owned(), WAITING, "");
    }
    if let Some(request) = view.requests.first() {
        let more = match view.requests.len() {
            1 => String::new(),
            count => format!(" (1 of {count})"),
        };
        // A tool request starts by saying who asks, too.
        let text = request.pane.and_then(|_| request.text.split_once(") asks "));
        let text = text.map_or(request.text.as_str(), |(_, what)| what);
        return line(Mark::NeedsYou, who_asks(view, request) + &more, WAITING, text);
    }
    if let Some(hold) = &view.hold {
        return line(Mark::NeedsYou, format!("Held: {}", hold.reason), WAITING, &hold.detail);
    }
    if let Some(pane) = view.panes.iter().find(|pane| pane.asking) {
        return line(
            Mark::NeedsYou,
            format!("{} waits for you in its pane", pane_name(pane)),
            WAITING,
            "",
        );
    }
    if view.state.has_ended() {
        let stat = view.work.stat.filter(|stat| stat.files > 0).map(|stat| stat.to_string());
        let applied = view.work.applied.as_ref().map(|_| "applied".to_owned());
        let failed = |step: &StepView| Some(format!("{}: {}", step.id, step.error.as_ref()?));
        let failure = view.failure.clone().or_else(|| view.steps.iter().find_map(failed));
        let parts: Vec<_> =
            [failure, stat, applied, view.branch.clone()].into_iter().flatten().collect();
        return line(view.into(), view.state.to_string(), theme::of_run(view), &parts.join(" · "));
    }
    if let Some(hint) = lead.and_then(|lead| lead.hint.as_ref()) {
        return span(hint, WAITING).into();
    }
    if let Some(queued) = lead.map(|lead| lead.queued).filter(|queued| *queued > 0) {
        return span(format!("{queued} queued for the agent's next turn"), ACCENT).into();
    }
    if view.state == RunState::Idle && view.is_at_rest() {
        return match &view.report {
            _ if view.planning => {
                span("Plan mode: tell the agent what to plan, or to change", DIM).into()
            }
            Some(report) => line(Mark::Done, "task done".to_owned(), theme::GOOD, report),
            None => span("Tell the agent what you want done", DIM).into(),
        };
    }
    // What the panes show is not said again, and a wait that was told of is over by now.
    let mut told = app.desk.iter().flat_map(|desk| &desk.journal).filter(|entry| {
        !matches!(
            entry.fact,
            Fact::Said { .. }
                | Fact::Prompted { .. }
                | Fact::LeadTurn { .. }
                | Fact::Closed { .. }
                | Fact::Briefed { .. }
                | Fact::Held { .. }
                | Fact::Requested { .. }
        )
    });
    told.next_back().map(|entry| span(entry.to_string(), DIM).into()).unwrap_or_default()
}
