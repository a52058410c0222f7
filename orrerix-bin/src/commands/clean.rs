//! `clean`: remove what finished runs have left, where that loses no work.

use std::collections::BTreeSet;

use orrerix_engine::driver::RunFilter;
use orrerix_engine::{Control, ControlKind, RunId, RunView};
use serde::Serialize;

use super::{control, pick};
use crate::Result;
use crate::client::Client;
use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::terminal::{print, story};

#[derive(Default, Serialize)]
struct Cleaning {
    removed: Vec<Removed>,
    kept: Vec<Kept>,
}

#[derive(Serialize)]
struct Removed {
    run: RunId,
    title: String,
    bytes: u64,
    /// The refs that keep the last snapshot of each workspace, if it was removed by force.
    snapshots: Vec<String>,
    /// What else a person should know, such as how to get that snapshot back.
    remarks: Vec<String>,
}

#[derive(Serialize)]
struct Kept {
    run: RunId,
    title: String,
    bytes: u64,
    reason: String,
}

pub(super) async fn clean(context: &Context, force: Option<String>) -> Result {
    let mut client = Client::connect(&context.home).await?;
    client.ensure_person()?;
    let filter = match &force {
        Some(run) => {
            let group = pick::named(&mut client, run).await?.id.group;
            RunFilter { prefix: Some(group.to_string()), ..RunFilter::default() }
        }
        None => RunFilter { project: Some(context.root()?), ..RunFilter::default() },
    };
    // The runs of a group share one workspace, which is its newest run's.
    let (mut runs, mut groups) = (client.list(filter).await?, BTreeSet::new());
    runs.retain(|view| groups.insert(view.id.group) && !view.work.cleaned);
    // A lead that has only talked leaves nothing, and its conversation can still be continued.
    runs.retain(|view| force.is_some() || view.lead.is_none() || !view.workspaces.is_empty());

    let (mut cleaning, mut exit) = (Cleaning::default(), Exit::Success);
    for view in runs.iter().rev() {
        let (run, title) = (view.id, view.title.clone());
        let stays = match force {
            Some(_) if !view.state.has_ended() => {
                return Err(Failure::new(format!(
                    "run {run} has not ended; `orrerix stop {run}` first"
                )));
            }
            Some(_) => Ok(None),
            None => assess(context, view),
        };
        let removed = match stays {
            Ok(Some((reason, bytes))) => {
                cleaning.kept.push(Kept { run, title, bytes, reason });
                continue;
            }
            Ok(None) => remove(context, &mut client, view, force.is_some()).await,
            Err(why) => Err(why),
        };
        match removed {
            Ok(removed) => cleaning.removed.push(removed),
            // One run's trouble is no reason to leave the others.
            Err(why) => {
                exit = Failure::new(format!("run {run} could not be removed: {why}")).report()
            }
        }
    }
    if context.json {
        print::json(&cleaning)?;
    } else {
        show(&cleaning, exit);
    }
    Ok(exit)
}

/// Why the run must stay, if any of its workspaces must, and the room that they all take.
fn assess(context: &Context, view: &RunView) -> Result<Option<(String, u64)>> {
    let (mut reasons, mut bytes) = (Vec::new(), 0);
    for part in view.clone().into_each_workspace() {
        let found = context.workspaces().assess(&part, &context.env)?;
        bytes += found.bytes;
        reasons.extend(found.reason.map(|reason| match &part.branch {
            Some(branch) if view.workspaces.len() > 1 && view.state.has_ended() => {
                format!("{reason} ({branch})")
            }
            _ => reason.to_string(),
        }));
    }
    reasons.dedup();
    Ok((!reasons.is_empty()).then(|| (reasons.join("; "), bytes)))
}

async fn remove(
    context: &Context,
    client: &mut Client,
    view: &RunView,
    force: bool,
) -> Result<Removed> {
    if view.controls.contains(&ControlKind::Close) {
        control::send(context, client, view, Control::Close { pane: None }).await?;
    }
    let (run, title) = (view.id, view.title.clone());
    let mut whole = Removed { run, title, bytes: 0, snapshots: Vec::new(), remarks: Vec::new() };
    for part in view.clone().into_each_workspace() {
        let orrerix_git::Removed { bytes, kept, remarks, .. } =
            context.workspaces().remove(&part, force, &context.env)?;
        whole.bytes += bytes;
        whole.remarks.extend(remarks);
        if let Some(kept) = kept {
            whole
                .remarks
                .push(format!("its last snapshot is kept; to get it back: {}", kept.command));
            whole.snapshots.push(kept.reference);
        }
    }
    control::send(context, client, view, Control::Cleaned).await?;
    Ok(whole)
}

fn show(Cleaning { removed, kept }: &Cleaning, exit: Exit) {
    let line = |verb: &str, run: RunId, bytes, title: &str, remarks: &[String]| {
        print::result(format_args!("{verb:8}{run}  {:>9}  {title}", print::size(bytes)));
        remarks.iter().for_each(|remark| print::result(format_args!("{:8}{remark}", "")));
    };
    removed.iter().for_each(|it| line("removed", it.run, it.bytes, &it.title, &it.remarks));
    kept.iter().for_each(|it| {
        line("kept", it.run, it.bytes, &it.title, &[format!("because {}", it.reason)])
    });
    if !kept.is_empty() {
        let why = "remove an ended run anyway, and keep its last snapshot";
        story::suggest(&[("orrerix clean --force RUN".to_owned(), why.to_owned())]);
    } else if removed.is_empty() && exit == Exit::Success {
        print::result("There is nothing to remove.");
    }
}
