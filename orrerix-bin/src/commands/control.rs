//! The commands that act on a run and return at once.

use orrerix_engine::{Control, ControlKind, PlanMode, RequestId, RunState, RunView};

use super::pick::{self, Qualifying};
use crate::Result;
use crate::args::Changed;
use crate::client::Client;
use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::protocol::Method;
use crate::terminal::{print, story};

pub(crate) async fn send(
    context: &Context,
    client: &Client,
    view: &RunView,
    control: Control,
) -> Result<RunView> {
    client.call(Method::Control { run: view.id, control, env: context.env.clone() }).await
}

pub(super) async fn connect(
    context: &Context,
    run: Changed,
    kind: ControlKind,
) -> Result<(Client, RunView)> {
    let mut client = Client::connect(&context.home).await?;
    let test = |view: &RunView| view.controls.contains(&kind);
    let qualifying = Qualifying { unfinished: kind != ControlKind::Close, test };
    let view = pick::to_change(context, &mut client, run, qualifying).await?;
    Ok((client, view))
}

pub(super) async fn act(
    context: &Context,
    client: Client,
    view: &RunView,
    control: Control,
) -> Result {
    let done = match &control {
        Control::Note { .. } if view.hold.is_some() => "has your note, for when it resumes",
        Control::Note { .. } => "has your note",
        Control::Say { .. } => "has your words",
        Control::Pause if view.state == RunState::Idle => "has had its lead interrupted",
        Control::Pause => "is paused",
        Control::Stop => "is stopped",
        Control::Close { .. } | Control::CloseHelper { .. } => "is closing what you named",
        Control::Plan { mode: PlanMode::Enter } => "is in Plan mode",
        Control::Plan { .. } => "is out of Plan mode",
        Control::Mode { .. } if view.planning => "has its new approval mode once Plan mode ends",
        Control::Mode { .. } => "has its new approval mode",
        Control::Approve { .. } | Control::Reject { .. } => "has your answer",
        _ => "goes on",
    };
    let after = send(context, &client, view, control).await?;
    if context.json {
        return print::json(&after);
    }
    print::result(format_args!("Run {} {done} ({}).", after.id, after.chip));
    let mut steps = story::next_steps(&after);
    steps.retain(|(command, _)| !command.starts_with("orrerix note"));
    story::suggest(steps.get(..1).unwrap_or_default());
    Ok(Exit::Success)
}

pub(super) async fn simple(
    context: &Context,
    run: Changed,
    kind: ControlKind,
    control: Control,
) -> Result {
    let (client, view) = connect(context, run, kind).await?;
    act(context, client, &view, control).await
}

pub(super) async fn close(context: &Context, run: Changed, pane: Option<String>) -> Result {
    let (run, pane) = pick::run_and_part(run, pane);
    let (client, view) = connect(context, run, ControlKind::Close).await?;
    let helper = view.helpers.iter().find(|helper| Some(&helper.id) == pane.as_ref());
    if let Some(helper) = helper.filter(|_| !view.state.has_ended()) {
        return act(context, client, &view, Control::CloseHelper { id: helper.id.clone() }).await;
    }
    let pane = pane.map(|name| pick::pane(&view, &name).map(|pane| pane.id)).transpose()?;
    act(context, client, &view, Control::Close { pane }).await
}

pub(super) async fn answer(
    context: &Context,
    run: Changed,
    id: Option<String>,
    answer: impl FnOnce(Option<RequestId>) -> Control,
) -> Result {
    let (run, id) = pick::run_and_part(run, id);
    let (client, view) = connect(context, run, ControlKind::Answer).await?;
    let request = id.map(|id| {
        let mut open = view.requests.iter();
        let found =
            open.find(|request| request.id.to_string() == id || request.step == Some(id.clone()));
        found.map(|request| request.id).ok_or_else(|| {
            let run = view.id;
            Failure::new(format!(
                "run {run} has no open request `{id}`; see `orrerix status {run}`"
            ))
        })
    });
    act(context, client, &view, answer(request.transpose()?)).await
}
