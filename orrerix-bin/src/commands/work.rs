//! `diff`, `apply` and `restore`.

use std::io::{self, IsTerminal};

use orrerix_engine::{
    Control, ControlKind, DiffStat, Fact, FileChange, ReportOutcome, RestoreTo, RunKind, RunView,
    TreeId,
};
use serde::Serialize;

use super::control;
use super::follow::Feed;
use super::pick::{self, Qualifying};
use crate::Result;
use crate::args::{Branch, Changed, Read};
use crate::client::Client;
use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::terminal::print::{self, DIM, GOOD, PLAIN};
use crate::terminal::story;

#[derive(Serialize)]
struct Changes {
    from: TreeId,
    to: TreeId,
    files: Vec<FileChange>,
    stat: DiffStat,
}

pub(super) async fn diff(
    context: &Context,
    run: Read,
    round: Option<u32>,
    branch: Branch,
) -> Result {
    let mut client = Client::connect(&context.home).await?;
    let view = pick::to_read(context, &mut client, run).await?;
    drop(client);
    let view = pick::workspace(view, branch)?;
    if let (Some(branch), [_, _, ..]) = (&view.branch, &view.workspaces[..]) {
        print::progress(format_args!(
            "This is the work on {branch}; --branch shows the run's others."
        ));
    }
    let workspaces = context.workspaces();
    if context.json {
        let found = workspaces.changes(&view, round, &context.env)?;
        return print::json(&Changes {
            from: found.from,
            to: found.to,
            files: found.files,
            stat: found.stat,
        });
    }
    if !io::stdout().is_terminal() {
        // A patch has to keep every byte.
        workspaces.diff(&view, round, &context.env, &mut print::Verbatim)?;
        return Ok(Exit::Success);
    }
    let mut patch = print::ShownPatch::default();
    workspaces.diff(&view, round, &context.env, &mut patch)?;
    for line in String::from_utf8_lossy(&patch.0).lines() {
        let style = match line.as_bytes() {
            [b'+', ..] => print::ADDED,
            [b'-', ..] => print::REMOVED,
            [b' ', ..] => PLAIN,
            _ => DIM,
        };
        print::styled(&[(style, &line)]);
    }
    Ok(Exit::Success)
}

/// The run in each of its workspaces whose finished work has not been applied.
fn unapplied(view: &RunView) -> Vec<RunView> {
    let mut all = view.clone().into_each_workspace();
    all.retain(|view| {
        let work = view.finished_work().filter(|_| view.branch.is_some() && !view.work.cleaned);
        work.is_some() && work != view.work.applied.as_ref()
    });
    all
}

pub(super) async fn apply(context: &Context, run: Changed, branch: Branch) -> Result {
    let mut client = Client::connect(&context.home).await?;
    client.ensure_person()?;
    let test = |view: &RunView| {
        let taken_over = view.kind != RunKind::Workflow
            && view.state.has_ended()
            && !view.controls.contains(&ControlKind::FollowUp);
        !taken_over && !unapplied(view).is_empty()
    };
    let view =
        pick::to_change(context, &mut client, run, Qualifying { unfinished: false, test }).await?;
    let view = match &unapplied(&view)[..] {
        [one] if branch.branch.is_none() => one.clone(),
        several @ [_, _, ..] if branch.branch.is_none() => {
            let branches: Vec<_> =
                several.iter().filter_map(|view| view.branch.as_deref()).collect();
            let (id, branches) = (view.id, branches.join(", "));
            return Err(Failure::new(format!(
                "run {id} has work on several branches; name one with --branch: {branches}"
            )));
        }
        _ => pick::workspace(view, branch)?,
    };
    let checkout = context.root()?;
    let applied = context.workspaces().apply(&view, &checkout, &context.env)?;
    control::send(context, &client, &view, Control::Applied { workspace: view.work.number })
        .await?;
    if context.json {
        return print::json(
            &serde_json::json!({ "run": view.id, "checkout": checkout, "files": applied.files }),
        );
    }
    if applied.files.is_empty() {
        print::result(format_args!("{checkout} already has the work of run {}.", view.id));
    } else {
        print::styled(&[
            (GOOD, &format!("Applied run {}", view.id)),
            (PLAIN, &format!(" to {checkout}, uncommitted:")),
        ]);
        applied
            .files
            .iter()
            .for_each(|file| print::result(format_args!("  {:9}{}", file.kind, file.path)));
    }
    let review = view.review.as_ref().filter(|review| review.tree.as_ref() == view.finished_work());
    if review.is_some_and(|review| review.outcome == ReportOutcome::RequestChanges) {
        print::result("Its last review asked for changes, which have not been made.");
    }
    if view.state.has_ended() {
        story::suggest(&[("orrerix clean".to_owned(), "remove the run's worktree".to_owned())]);
    }
    Ok(Exit::Success)
}

pub(super) async fn restore(
    context: &Context,
    run: Changed,
    round: Option<u32>,
    snapshot: Option<String>,
    branch: Branch,
    force: bool,
) -> Result {
    let mut client = Client::connect(&context.home).await?;
    let test = |view: &RunView| view.is_at_rest() && !view.work.cleaned;
    let view =
        pick::to_change(context, &mut client, run, Qualifying { unfinished: false, test }).await?;
    let view = pick::workspace(view, branch)?;
    let to = match snapshot {
        Some(start) => RestoreTo::Tree(snapshot_named(context, &view, &start).await?),
        None => round.map_or(RestoreTo::Work, RestoreTo::Round),
    };
    let workspace = Some(view.work.number);
    let after = control::send(context, &client, &view, Control::Restore { to, workspace, force });
    let after = pick::workspace(
        after.await?,
        Branch { branch: view.branch.clone().filter(|_| view.lead.is_some()) },
    )?;
    if context.json {
        return print::json(&after);
    }
    after
        .workdir
        .iter()
        .for_each(|dir| print::result(format_args!("Restored the files in {dir}.")));
    let branch = after.branch.as_ref().filter(|_| after.lead.is_some());
    let branch = branch.map(|branch| format!(" --branch {branch}")).unwrap_or_default();
    let (id, force) = (after.id, if force { " --force" } else { "" });
    let resume = after.hold.iter().map(|_| (format!("orrerix resume {id}"), "go on".to_owned()));
    let undo = after.work.replaced.iter().map(|replaced| {
        (
            format!("orrerix restore {id} --snapshot {replaced:.10}{branch}{force}"),
            "undo this".to_owned(),
        )
    });
    story::suggest(&resume.chain(undo).collect::<Vec<_>>());
    Ok(Exit::Success)
}

/// The snapshot in the run's journal whose id starts like this.
async fn snapshot_named(context: &Context, view: &RunView, start: &str) -> Result<TreeId> {
    let mut feed =
        Feed::open(&context.home, Client::connect(&context.home).await?, view.id).await?;
    let mut trees = std::collections::BTreeSet::new();
    loop {
        let update = feed.next().await?;
        trees.extend(update.entries.into_iter().filter_map(|entry| match entry.fact {
            Fact::Snapshot { tree, .. } | Fact::Restored { replaced: tree } => Some(tree),
            _ => None,
        }));
        if update.view.is_some() {
            break;
        }
    }
    trees.retain(|tree| tree.as_str().starts_with(start));
    trees.pop_first().filter(|_| trees.is_empty()).ok_or_else(|| {
        Failure::new(format!("`{start}` does not name one snapshot; see `orrerix log {}`", view.id))
    })
}
