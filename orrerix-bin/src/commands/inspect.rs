//! The commands that only read: `list`, `status`, `log`, `inbox` and `screen`.

use futures::{TryStreamExt, stream};
use orrerix_engine::driver::RunFilter;
use orrerix_engine::{Control, PaneId, PaneRole, PaneView, RunState, RunView, TreeId};
use serde::Serialize;

use super::follow::Feed;
use super::{control, pick};
use crate::Result;
use crate::args::Read;
use crate::client::Client;
use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::protocol::Method;
use crate::terminal::print::{self, DIM, PLAIN, STRONG};
use crate::terminal::story;

/// Controls that arrive together share a commit.
const DISMISSED_AT_ONCE: usize = 128;

pub(super) async fn list(context: &Context, all: bool) -> Result {
    let client = Client::connect(&context.home).await?;
    let mut runs = client.list(RunFilter { unfinished: !all, ..RunFilter::default() }).await?;
    runs.retain(|view| all || view.is_unfinished());
    if context.json {
        return print::json(&runs);
    }
    if runs.is_empty() {
        print::result(if all {
            "There are no runs. Start one with `orrerix run \"your task\"`."
        } else {
            "There are no unfinished runs. `orrerix list --all` shows those that have ended."
        });
    }
    let row = |view: &RunView| {
        let started = print::local(view.started_at, "%b %d %H:%M");
        [
            view.id.to_string(),
            started,
            view.chip.clone(),
            view.project.root.to_string(),
            view.title.clone(),
        ]
    };
    print::table(&runs.iter().map(row).collect::<Vec<_>>());
    Ok(Exit::Success)
}

/// The run object, with what only a look at its folder can tell.
#[derive(Serialize)]
struct Status<'a> {
    #[serde(flatten)]
    view: &'a RunView,
    /// Whether the workspace no longer holds what was last checked or reviewed.
    stale: bool,
}

/// The content that the run's standing verdict or passed checks are about.
fn judged_tree(view: &RunView) -> Option<&TreeId> {
    let checked = view.checks.first().and_then(|check| check.tree.as_ref());
    match view.state {
        _ if view.work.cleaned => None,
        RunState::Approved | RunState::Done if view.lead.is_none() => view.work.rounds.last(),
        _ => checked.or(view.review.as_ref().and_then(|review| review.tree.as_ref())),
    }
}

pub(super) async fn status(context: &Context, run: Read) -> Result {
    let mut client = Client::connect(&context.home).await?;
    let view = pick::to_read(context, &mut client, run).await?;
    let mut more = vec![("Chip", view.chip.clone())];
    let mut stale = false;
    if let Some(judged) = judged_tree(&view) {
        let now = context.workspaces().current(&view, &context.env);
        stale = now.as_ref().is_ok_and(|now| now.as_ref().is_some_and(|now| now != judged));
        let since = match now {
            Ok(Some(_)) if stale => "stale: the files have changed since".to_owned(),
            Ok(Some(_)) => "the files are unchanged since".to_owned(),
            Ok(None) => "the worktree is gone, and the snapshot is kept".to_owned(),
            Err(why) => format!("the files could not be compared: {why}"),
        };
        more.push(("Judged", format!("tree {judged:.10}; {since}")));
    }
    if context.json {
        return print::json(&Status { view: &view, stale });
    }
    let worth_a_line =
        |pane: &&PaneView| pane.step.is_none() || pane.pid.is_some() || pane.usage.is_some();
    more.extend(view.panes.iter().filter(worth_a_line).map(|pane| ("Pane", describe(pane))));
    story::tell(&view, &more);
    story::suggest(&story::next_steps(&view));
    Ok(Exit::Success)
}

fn describe(pane: &PaneView) -> String {
    let mut parts = vec![pick::pane_name(pane).to_owned()];
    parts.extend(pane.cli.iter().map(|cli| match &pane.model {
        Some(model) => format!("{cli}:{model}"),
        None => cli.to_string(),
    }));
    parts.push(pane.pid.map_or("closed".to_owned(), |pid| format!("pid {pid}")));
    parts.extend(pane.working.then(|| "has the turn".to_owned()));
    parts.extend(pane.usage.map(|usage| usage.to_string()));
    parts.join(", ")
}

pub(super) async fn log(context: &Context, run: Read, follow: bool) -> Result {
    let mut client = Client::connect(&context.home).await?;
    let run = pick::to_read(context, &mut client, run).await?.id;
    let mut feed = Feed::open(&context.home, client, run).await?;
    loop {
        let update = feed.next().await?;
        for entry in &update.entries {
            if context.json {
                print::json(entry)?;
            } else {
                let at = print::local(entry.at, "%Y-%m-%d %H:%M:%S  ");
                print::styled(&[
                    (DIM, &at),
                    (PLAIN, &story::indented(&entry.to_string(), at.len())),
                ]);
            }
        }
        if update.view.is_some_and(|view| !follow || view.is_at_rest()) {
            return Ok(Exit::Success);
        }
    }
}

pub(super) async fn inbox(context: &Context, clear: bool) -> Result {
    let client = Client::connect(&context.home).await?;
    let mut runs = client.list(RunFilter { needs_you: true, ..RunFilter::default() }).await?;
    let ended =
        runs.iter_mut().filter(|view| clear && view.needs_you.iter().any(|it| it.reason.is_none()));
    let dismiss = async |view: &mut RunView| -> Result<()> {
        *view = control::send(context, &client, view, Control::Dismiss).await?;
        Ok(())
    };
    stream::iter(ended.map(Ok)).try_for_each_concurrent(DISMISSED_AT_ONCE, dismiss).await?;
    runs.retain(|view| !view.needs_you.is_empty());
    // What waits for an answer comes before what only tells of an ending.
    runs.sort_by_key(|view| view.needs_you.iter().all(|notice| notice.reason.is_none()));
    if context.json {
        return print::json(&runs.iter().flat_map(|view| &view.needs_you).collect::<Vec<_>>());
    }
    if runs.is_empty() {
        print::result("Nothing needs you.");
    }
    for (at, view) in runs.iter().enumerate() {
        for notice in &view.needs_you {
            let gap = if at == 0 { "" } else { "\n" };
            let when = print::local(notice.at, "  %b %d %H:%M");
            print::styled(&[
                (STRONG, &format!("{gap}{}  {}", view.id, notice.title)),
                (DIM, &when),
            ]);
            print::result(format_args!("  {}", story::indented(&notice.body, 2)));
        }
        story::suggest(story::next_steps(view).get(..1).unwrap_or_default());
    }
    Ok(Exit::Success)
}

#[derive(Serialize)]
struct PaneText {
    pane: PaneId,
    role: PaneRole,
    text: String,
}

pub(super) async fn screen(context: &Context, run: Read, role: Option<String>) -> Result {
    let mut client = Client::connect(&context.home).await?;
    let view = pick::to_read(context, &mut client, run).await?;
    let pane = match role {
        Some(role) => pick::pane(&view, &role)?,
        None => pick::foremost_pane(&view)
            .ok_or_else(|| Failure::new(format!("run {} has opened no pane", view.id)))?,
    };
    let text: Option<String> = client.call(Method::Text { pane: pane.id }).await?;
    let text = text.ok_or_else(|| {
        let why = if view.work.cleaned { "the run has been cleaned" } else { "none was saved" };
        Failure::new(format!("the {} pane has no screen: {why}", pane.role.as_str()))
    })?;
    if context.json {
        return print::json(&PaneText { pane: pane.id, role: pane.role, text });
    }
    print::result(text.trim_end());
    Ok(Exit::Success)
}
