//! The line above the page, and the two below it.

use orrerix_engine::{ApprovalMode, Fact, RunState, RunView, StepView};
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use super::{Canvas, cells, take_rows};
use crate::commands::pick::pane_name;
use crate::ui::app::{App, Page, Tab, Target, plan_request, project_of, who_asks};
use crate::ui::keys::{Action, Binding, RunAction};
use crate::ui::text::{Para, span};
use crate::ui::theme::{self, ACCENT, BAD, DIM, HEADING, MARKED, Mark, PLAIN, STRONG, WAITING};

/// The room that the repository and the task should have.
const TITLE: usize = 28;
/// With less room than this beside the repository, the task is left out.
const STUB: usize = 10;

/// The run that the page is about.
fn shown(app: &App) -> Option<&RunView> {
    match &app.page {
        Page::Browser(browser) if browser.tab.spans_runs() => None,
        Page::Form => None,
        _ => app.current(),
    }
}

pub(super) fn title(app: &App, area: Rect, canvas: &mut Canvas) {
    let (view, mut row) = (shown(app), area.inner(Margin::new(1, 0)));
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

/// What matters most now, in the rule below the page. Only a remark may take more rows.
pub(super) fn status(app: &App, mut row: Rect, canvas: &mut Canvas) {
    let line = match (&app.flash, &app.page, shown(app)) {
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
                | Fact::Held { .. }
                | Fact::Requested { .. }
        )
    });
    told.next_back().map(|entry| span(entry.to_string(), DIM).into()).unwrap_or_default()
}

fn hint(binding: &Binding, words: &str) -> Line<'static> {
    let key = binding.keys.first().map(ToString::to_string).unwrap_or_default();
    let urgent = matches!(binding.action, Action::Run(RunAction::Answer));
    let (key_style, style) = if urgent { (WAITING.bold(), WAITING) } else { (HEADING, PLAIN) };
    vec![span(format!(" {key}"), key_style), span(format!(" {words} "), style)].into()
}

fn leads_here(app: &App, action: Action) -> bool {
    let Page::Browser(browser) = &app.page else { return false };
    match action {
        Action::Board => browser.tab.row().contains(&Tab::Overview),
        Action::Diff => browser.tab == Tab::Diff,
        Action::Runs => browser.tab == Tab::Runs,
        Action::Inbox => browser.tab == Tab::Inbox,
        _ => false,
    }
}

/// The keys that apply now, as many as fit.
pub(super) fn hints(app: &App, mut row: Rect, canvas: &mut Canvas) {
    if app.prefixed || app.needs_prefix() {
        let key: Span<'_> =
            span(format!(" {} ", app.prefix), if app.prefixed { MARKED.bold() } else { HEADING });
        canvas.left(vec![key, span(if app.prefixed { "    " } else { "then" }, DIM)], &mut row);
    }
    for (action, words) in [(Action::Help, "keys"), (Action::Quit, "quit")] {
        if let Some(binding) = app.bindings().filter(|it| it.action == action).last() {
            let taken = canvas.right(hint(binding, words), &mut row);
            canvas.hit(taken, Target::Action(action));
        }
    }
    // A menu shows the keys of its entries itself.
    let is_hint = |binding: &&Binding| {
        !binding.hint.is_empty()
            && !leads_here(app, binding.action)
            && (app.overlay.is_none() || binding.scope == app.scopes()[0])
    };
    let mut said = Vec::new();
    for binding in app.bindings().filter(is_hint) {
        let words = app.hint_for(binding);
        let line = hint(binding, words);
        if !said.contains(&words) && cells(line.width()) <= row.width {
            said.push(words);
            let taken = canvas.left(line, &mut row);
            canvas.hit(taken, Target::Action(binding.action));
        }
    }
}
