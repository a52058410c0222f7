//! The rows of the lists.

use orrerix_engine::{RunView, TaskStatus, TaskView};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, take_columns, take_rows};
use crate::commands::pick::pane_name;
use crate::terminal::print::local;
use crate::ui::app::{App, Item, Listed, Tab, agent_of, project_of, who_asks};
use crate::ui::text::{column, span};
use crate::ui::theme::{self, BAD, DIM, MARKED, Mark, PLAIN, STRONG, WAITING};

const DAY_AND_TIME: &str = "%b %d %H:%M";
/// In less room than this, a run's row has only its task.
const NARROW: usize = 40;

pub(super) fn height(tab: Tab, listed: &Listed) -> u16 {
    1 + u16::from(tab == Tab::Sessions || listed.node.as_ref().is_some_and(|it| it.link.is_some()))
}

pub(super) fn draw(
    app: &App,
    tab: Tab,
    listed: &Listed,
    marked: bool,
    mut area: Rect,
    canvas: &mut Canvas,
) {
    let Some((mark, mut spans)) = content(app, tab, &listed.item, usize::from(area.width)) else {
        return;
    };
    let nested = matches!(&listed.item, Item::Step(id) if id.contains('/'));
    take_columns(&mut area, if nested { 2 } else { 0 });
    let mut lead = vec![span(" ", PLAIN), mark.span(), span(" ", PLAIN)];
    if let Some(node) = &listed.node {
        node.link
            .iter()
            .for_each(|link| canvas.line(span(format!(" {link}"), DIM), take_rows(&mut area, 1)));
        lead = vec![span(format!(" {}", node.left), DIM), mark.span(), span(&node.right, DIM)];
    }
    let mut row = take_rows(&mut area, 1);
    canvas.left(lead, &mut row);
    if marked {
        spans.iter_mut().for_each(|span| span.style = PLAIN);
        canvas.cells.set_style(
            Rect { x: row.x.saturating_sub(1), width: row.width + 1, ..row },
            MARKED.not_dim(),
        );
    }
    canvas.line(spans, row);
    if let (Tab::Sessions, Item::Run(run)) = (tab, &listed.item) {
        app.runs.get(run).into_iter().for_each(|view| canvas.line(session(view), area));
    }
}

pub(super) fn task(task: &TaskView) -> Line<'static> {
    [vec![Mark::from(task.status).span(), span(" ", PLAIN)], task_words(task)].concat().into()
}

fn task_words(task: &TaskView) -> Vec<Span<'static>> {
    let style = match task.status {
        TaskStatus::InProgress => STRONG,
        TaskStatus::Completed => DIM,
        TaskStatus::Cancelled => DIM.crossed_out(),
        TaskStatus::Pending | TaskStatus::Blocked => PLAIN,
    };
    let reason = task.blocked_reason.iter().map(|why| span(format!("  blocked: {why}"), WAITING));
    [span(&task.title, style)].into_iter().chain(reason).collect()
}

/// The task, the repository and where it stands, in columns that fill `width`.
pub(super) fn run(view: &RunView, width: usize) -> Vec<Span<'static>> {
    if width < NARROW {
        return vec![column(&view.title, width, PLAIN)];
    }
    let (project, chip) = ((width / 7).clamp(8, 20), (width / 6 + 16).min(width / 2).min(32));
    vec![
        column(&view.title, width.saturating_sub(project + chip + 2), PLAIN),
        column(&format!(" {}", project_of(view)), project + 1, DIM),
        column(&format!(" {}", view.chip), chip + 1, theme::of_run(view)),
    ]
}

fn session(view: &RunView) -> Span<'static> {
    let lead =
        view.panes.iter().find(|pane| Some(pane.id) == view.lead.as_ref().and_then(|it| it.pane));
    let updated = view.ended_at.map_or("open now".to_owned(), |at| local(at, DAY_AND_TIME));
    span(format!("   {} · {} · {updated}", view.id, lead.map(agent_of).unwrap_or_default()), DIM)
}

fn content(app: &App, tab: Tab, item: &Item, width: usize) -> Option<(Mark, Vec<Span<'static>>)> {
    let view = app.current();
    let name = |name: &str| column(name, (width / 4).clamp(12, 28), STRONG);
    let status = |status: &str| column(&format!(" {status}"), 11, PLAIN);
    Some(match item {
        Item::Run(id) => {
            let view = app.runs.get(id)?;
            let timed = tab == Tab::Runs && width >= 76;
            let time = timed.then(|| span(local(view.started_at, DAY_AND_TIME), DIM));
            let spans = run(view, width.saturating_sub(if timed { 16 } else { 4 }));
            (view.into(), spans.into_iter().chain(time).collect())
        }
        Item::Notice(run, id) => {
            let view = app.runs.get(run)?;
            let notice = view.needs_you.iter().find(|notice| notice.id == *id)?;
            let request = view.requests.iter().find(|request| Some(request.id) == notice.request);
            let (mark, what) = match (request, notice.reason) {
                (Some(request), _) => (Mark::NeedsYou, span(who_asks(view, request), WAITING)),
                (None, Some(reason)) => (Mark::NeedsYou, span(format!("held: {reason}"), WAITING)),
                _ if view.state.has_ended() => {
                    (view.into(), span(view.state.as_str(), theme::of_run(view)))
                }
                _ => (Mark::Done, span("task done", theme::GOOD)),
            };
            let (project, first) = ((width / 7).clamp(8, 20), (width * 3 / 8).min(36));
            let spans = vec![
                column(&what.content, first, what.style),
                column(
                    &format!(" {}", view.title),
                    width.saturating_sub(project + first + 10),
                    PLAIN,
                ),
                column(&format!(" {}", project_of(view)), project, DIM),
                span(local(notice.at, " %H:%M"), DIM),
            ];
            (mark, spans)
        }
        Item::Task(id) => {
            let task = view?.checklist.as_ref()?.tasks.iter().find(|task| task.id == *id)?;
            let helpers = view?.helpers.iter().filter(|it| it.work_item_id.as_ref() == Some(id));
            let helpers = helpers.map(|helper| span(format!("  → {}", helper.id), DIM));
            (task.status.into(), task_words(task).into_iter().chain(helpers).collect())
        }
        Item::Pane(id) => {
            let pane = view?.panes.iter().find(|pane| pane.id == *id)?;
            let (mark, state) = match pane.pid {
                Some(_) if pane.asking => (Mark::NeedsYou, "asking"),
                Some(_) if pane.working => (Mark::Working, "working"),
                Some(_) => (Mark::Pending, "idle"),
                None => (Mark::Dropped, "closed"),
            };
            (mark, vec![name(pane_name(pane)), status(state), span(agent_of(pane), DIM)])
        }
        Item::Helper(id) => {
            let helper = view?.helpers.iter().find(|helper| helper.id == *id)?;
            (
                helper.status.into(),
                vec![name(id), status(helper.status.as_str()), span(&helper.title, DIM)],
            )
        }
        Item::Step(id) => {
            let step = view?.steps.iter().find(|step| step.id == *id)?;
            let answer = step
                .answer
                .as_deref()
                .and_then(|it| it.lines().find(|line| !line.trim().is_empty()));
            let gist = match (&step.error, answer) {
                (Some(error), _) => span(error, BAD),
                (None, answer) => span(
                    answer
                        .unwrap_or_default()
                        .trim_start_matches(['#', ' '])
                        .chars()
                        .take(200)
                        .collect::<String>(),
                    DIM,
                ),
            };
            let own = id.rsplit('/').next().unwrap_or(id);
            (step.status.into(), vec![name(own), status(step.status.as_str()), gist])
        }
        Item::Recipe(wanted) => {
            let found = app.recipes.found.iter().find(|it| it.workflow.name() == wanted)?;
            let count = found.workflow.steps().len();
            let steps = format!("{count} step{}", if count == 1 { "" } else { "s" });
            let source = column(&found.source.to_string(), 10, DIM);
            (
                Mark::Pending,
                vec![name(wanted), status(&steps), source, span(found.workflow.description(), DIM)],
            )
        }
        Item::Broken(at) => {
            (Mark::Failed, vec![span(app.recipes.broken.get(*at)?.lines().next()?, BAD)])
        }
    })
}
