//! The commands that speak to a lead: `say`, and `run --resume`.

use orrerix_engine::driver::RunFilter;
use orrerix_engine::{
    Control, ControlKind, Note, PlanMode, RunOptions, RunView, StartMode, Task, When,
};
use orrerix_store::Settings;

use super::follow::{self, Until};
use super::{control, pick};
use crate::args::Changed;
use crate::client::Client;
use crate::context::Context;
use crate::failure::Failure;
use crate::terminal::print;
use crate::{Result, prepare};

pub(super) fn mode_control(mode: StartMode) -> Control {
    match mode.approval_mode() {
        Some(mode) => Control::Mode { mode },
        None => Control::Plan { mode: PlanMode::Enter },
    }
}

pub(super) async fn say(context: &Context, run: Changed, text: Note, now: bool) -> Result {
    let (mut client, view) = control::connect(context, run, ControlKind::Say).await?;
    offer_workflows(context, &mut client, &view).await?;
    let when = if now { When::Now } else { When::NextTurn };
    control::act(context, client, &view, Control::Say { text, when }).await
}

/// Lets the lead run the workflows as they are saved now.
async fn offer_workflows(context: &Context, client: &mut Client, view: &RunView) -> Result<()> {
    if view.controls.contains(&ControlKind::Say) {
        let library =
            prepare::library(context, &Settings::load(&context.home)?, &view.project.root)?;
        control::send(context, client, view, Control::Offer { library }).await?;
    }
    Ok(())
}

/// Gives a task to the conversation that a run is part of, and follows it.
pub(super) async fn resume(
    context: &Context,
    run: &str,
    task: Task,
    options: RunOptions,
) -> Result {
    let mut client = Client::connect(&context.home).await?;
    let named = pick::named(&mut client, run).await?;
    if named.lead.is_none() {
        let id = named.id;
        return Err(Failure::new(format!(
            "run {id} has no lead to resume; use `orrerix resume {id}` or `orrerix follow-up {id}`"
        )));
    }
    let group = RunFilter {
        prefix: Some(named.id.group.to_string()),
        limit: Some(1),
        ..RunFilter::default()
    };
    let mut view = client.list(group).await?.pop().unwrap_or(named);
    let (before, approval_mode, detach) = (view.id, options.approval_mode, options.detach);
    if view.state.has_ended() {
        view = control::send(context, &client, &view, Control::FollowUp { task: task.clone() })
            .await?;
    }
    offer_workflows(context, &mut client, &view).await?;
    let say = Control::Say { text: task.as_str().parse()?, when: When::NextTurn };
    for control in
        approval_mode.map(mode_control).into_iter().chain((view.id == before).then_some(say))
    {
        control::send(context, &client, &view, control).await?;
    }
    print::progress(match view.id {
        id if id == before => format!("The lead of run {id} is given your text"),
        id => format!("Run {id} goes on with the agents and limits of run {before}"),
    });
    if options != (RunOptions { approval_mode, detach, ..RunOptions::default() }) {
        print::progress("Of your options, only --approval-mode and --detach apply to it.");
    }
    let until = if detach == Some(true) { Until::Started } else { Until::Answered };
    follow::conclude(context, &follow::follow(context, client, view.id, until).await?)
}
