//! `run` and `follow-up`.

use orrerix_engine::driver::Caller;
use orrerix_engine::{Control, ControlKind, GroupSpec, RunId, RunView, StepsSpec, Task};

use super::follow::{self, Until};
use super::pick::{self, Qualifying};
use super::{control, lead, trust};
use crate::Result;
use crate::args::{Changed, RunArgs, Way};
use crate::client::Client;
use crate::context::Context;
use crate::failure::Failure;
use crate::prepare::{self, Prepared};
use crate::protocol::Method;
use crate::terminal::{keyboard, print};

pub(super) async fn run(context: &Context, mut args: RunArgs) -> Result {
    if !args.more.is_empty() {
        return Err(Failure::invalid("the task is several arguments; put it in quotes"));
    }
    let task: Task = keyboard::prose(std::mem::take(&mut args.task))?;
    let (way, options) = args.split();
    let (client, id, remarks, detach) = match way {
        Way::Resume(run) => return lead::resume(context, &run, task, options).await,
        Way::Steps => {
            let Prepared { group, spec, caller, supplied, remarks, detach } =
                prepare::steps(context, options, task)?;
            trust::ensure_commands(context, &group.project.root, &supplied, None).await?;
            let (client, id) = start(context, group, spec, caller).await?;
            (client, id, remarks, detach)
        }
        Way::Describe => {
            let Prepared { group, spec, caller, supplied, remarks, detach } =
                prepare::describe(context, options, Some(task))?;
            trust::ensure_commands(context, &group.project.root, &supplied, None).await?;
            let cast = format!("{} (lead: {})", place(&group), spec.lead);
            let method = Method::StartDescribe { group: group.into(), lead: spec.into(), caller };
            let (client, id) = announce(context, method, &cast).await?;
            (client, id, remarks, detach)
        }
    };
    remarks.iter().for_each(print::progress);
    let until = if detach { Until::Started } else { Until::Answered };
    let view = follow::follow(context, client, id, until).await?;
    follow::conclude(context, &view)
}

fn place(group: &GroupSpec) -> String {
    let root = &group.project.root;
    match &group.project.base {
        Some(base) => format!("in {root}, from {} at {:.10}", base.name, base.commit),
        None => format!("in {root}, a plain folder, whose files are changed in place"),
    }
}

async fn announce(context: &Context, start: Method, cast: &str) -> Result<(Client, RunId)> {
    let client = Client::connect(&context.home).await?;
    let id = client.call(start).await?;
    print::progress(format_args!("Run {id} {cast}"));
    Ok((client, id))
}

/// Starts the run, and says from what and with whom.
pub(crate) async fn start(
    context: &Context,
    group: GroupSpec,
    steps: StepsSpec,
    caller: Caller,
) -> Result<(Client, RunId)> {
    let cast = [
        ("plan", steps.plan.as_ref()),
        ("work", Some(&steps.work)),
        ("review", steps.review.as_ref()),
    ];
    let cast = cast.into_iter().filter_map(|(name, step)| Some(format!("{name}: {}", step?.agent)));
    let cast = format!("{} ({})", place(&group), cast.collect::<Vec<_>>().join(", "));
    let method = Method::Start { group: group.into(), steps: steps.into(), caller };
    announce(context, method, &cast).await
}

/// Starts a run that goes on from an ended one, by a control of this kind.
pub(super) async fn carry_on(
    context: &Context,
    run: Changed,
    kind: ControlKind,
    control: Control,
    detach: bool,
) -> Result {
    let mut client = Client::connect(&context.home).await?;
    let test = |view: &RunView| view.controls.contains(&kind);
    let before =
        pick::to_change(context, &mut client, run, Qualifying { unfinished: false, test }).await?;
    let next = control::send(context, &client, &before, control).await?;
    print::progress(format_args!("Run {} goes on from run {}", next.id, before.id));
    let until = if detach { Until::Started } else { Until::Answered };
    let view = follow::follow(context, client, next.id, until).await?;
    follow::conclude(context, &view)
}
