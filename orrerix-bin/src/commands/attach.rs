//! The commands that open the terminal UI: none at all, `chat` and `attach`.

use orrerix_engine::driver::RunFilter;
use orrerix_engine::{Attendance, Control, RunId, RunView};

use super::{control, pick};
use crate::Result;
use crate::args::{Chat, Read};
use crate::client::Client;
use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::terminal::story;
use crate::ui::{self, Opening};

pub(super) async fn home(context: &Context) -> Result {
    ui::ensure_terminal("`orrerix --help` lists the commands that need none")?;
    open(context, Opening::Home).await
}

pub(super) async fn chat(context: &Context, Chat { goes_on, common }: Chat) -> Result {
    ui::ensure_terminal("`orrerix run --describe` gives an agent a task without one")?;
    let opening = match goes_on {
        true => Opening::Run(newest_lead(context).await?, None),
        false => Opening::Chat(Box::new(common.options())),
    };
    open(context, opening).await
}

pub(super) async fn command(context: &Context, run: Read, role: Option<String>) -> Result {
    let mut client = Client::connect(&context.home).await?;
    let view = pick::to_read(context, &mut client, run).await?;
    let pane = role.map(|role| pick::pane(&view, &role).map(|pane| pane.id)).transpose()?;
    ui::ensure_terminal(&format!("`orrerix screen {}` prints a pane", view.id))?;
    open(context, Opening::Run(view.id, pane)).await
}

/// Leaves a few lines on the terminal about the run that the person was last at.
async fn open(context: &Context, opening: Opening) -> Result {
    let view = ui::open(context, opening).await?;
    match view {
        Some(view) if view.lead.is_some() && !view.is_unfinished() => {
            let mut steps = story::about_work(&view);
            if !steps.is_empty() {
                story::tell(&view, &[]);
            }
            steps.push(("orrerix chat --continue".to_owned(), "go on with it".to_owned()));
            story::suggest(&steps);
        }
        Some(view) => {
            story::tell(&view, &[]);
            story::suggest(&story::next_steps(&view));
        }
        None => {}
    }
    Ok(Exit::Success)
}

/// Shows a run that a command is following, and gives it as it stands afterwards.
pub(super) async fn visit(
    context: &Context,
    view: &RunView,
    opening: fn(RunId) -> Opening,
) -> Result<RunView> {
    ui::ensure_terminal(&format!("use `orrerix attach {}` in another", view.id))?;
    Ok(ui::open(context, opening(view.id)).await?.unwrap_or_else(|| view.clone()))
}

/// This project's newest Describe it run, opened again if it has ended.
async fn newest_lead(context: &Context) -> Result<RunId> {
    let (client, root) = (Client::connect(&context.home).await?, context.root()?);
    // It is nearly always among the last few, and listing all can take long.
    for limit in [Some(20), None] {
        let runs = client
            .list(RunFilter { project: Some(root.clone()), limit, ..RunFilter::default() })
            .await?;
        match runs.iter().find(|view| view.lead.is_some()) {
            Some(view) if view.state.has_ended() => {
                let reopen = Control::Reopen { attendance: Attendance::Pane };
                return Ok(control::send(context, &client, view, reopen).await?.id);
            }
            Some(view) => return Ok(view.id),
            None => {}
        }
    }
    Err(Failure::new(format!(
        "there has been no conversation in {root}; `orrerix chat` starts one"
    )))
}
