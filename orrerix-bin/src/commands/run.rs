//! `run` and `follow-up`: all that can be wrong is found before anything is made.

use orrerix_engine::driver::Caller;
use orrerix_engine::{
    CliName, Control, ControlKind, GroupSpec, RunId, RunOptions, RunView, StepsSpec, Task,
};
use orrerix_git::Inspection;
use orrerix_store::{Presets, ProjectSettings, Settings};

use super::follow::{self, Until};
use super::pick::{self, Qualifying};
use super::{control, trust};
use crate::Result;
use crate::args::{Changed, RunArgs};
use crate::client::Client;
use crate::context::Context;
use crate::failure::Failure;
use crate::protocol::Method;
use crate::terminal::{keyboard, print};

pub(super) async fn run(context: &Context, mut args: RunArgs) -> Result {
    if !args.more.is_empty() {
        return Err(Failure::invalid("the task is several arguments; put it in quotes"));
    }
    let task: Task = keyboard::prose(std::mem::take(&mut args.task))?;
    let settings = Settings::load(&context.home)?;
    let preset = |options: RunOptions| -> Result<RunOptions> {
        let named = options.preset.as_deref().map(|name| Presets::new(&context.home).get(name));
        Ok(match named.transpose()? {
            Some(preset) => options.with_preset(preset),
            None => options,
        })
    };
    let (chosen, mut defaults) = (preset(args.options())?, settings.defaults.clone());
    defaults.preset.take_if(|_| chosen.preset.is_some());
    let names_checks = chosen.check.is_some();
    let mut options = chosen.over(preset(defaults)?);

    let base = options.base.clone().filter(|base| !base.is_empty());
    let Inspection { project, uncommitted } =
        orrerix_git::inspect(&context.dir, base.as_deref(), &context.env)?;
    let recipe = ProjectSettings::load(&project.root)?.recipe();
    // A default check is for projects that have none of their own.
    options.check.take_if(|_| !names_checks && !recipe.checks.is_empty());
    let caller = context.caller(&settings, &project.root)?;
    let mut remarks = Vec::new();
    let fallback = match options.work_cli.as_ref().or(options.cli.as_ref()) {
        Some(_) => None,
        None => Some(any_cli(&caller, &mut remarks).ok_or_else(no_cli)?),
    };
    match &project.base {
        Some(base) if uncommitted => remarks.push(format!(
            "Your uncommitted changes are left behind: the work starts from {} as committed.",
            base.name
        )),
        None if base.is_some() => remarks.push("A plain folder has no use for --base.".to_owned()),
        _ => {}
    }
    let mut supplied = if project.base.is_some() { recipe.setup.clone() } else { Vec::new() };
    supplied.extend(recipe.checks.iter().filter(|_| options.check.is_none()).cloned());
    let until = if options.detach == Some(true) { Until::Started } else { Until::Answered };

    let (group, steps) = options.complete(task, project, recipe, fallback)?;
    for step in
        [steps.plan.as_ref(), Some(&steps.work), steps.review.as_ref()].into_iter().flatten()
    {
        orrerix_pty::locate(&step.agent.cli, &caller)?;
    }
    if group.limits.max_agents.get() == 1 && steps.review.is_some() {
        remarks.push(
            "With one live agent, the run holds at each hand-over until you close a pane."
                .to_owned(),
        );
    }
    trust::ensure_commands(context, &group.project.root, &supplied, None).await?;
    let (client, id) = start(context, group, steps, caller).await?;
    remarks.iter().for_each(print::progress);
    let view = follow::follow(context, client, id, until).await?;
    follow::conclude(context, &view)
}

/// A CLI that is installed, for a person who named none. They are to be told which.
pub(super) fn any_cli(caller: &Caller, remarks: &mut Vec<String>) -> Option<CliName> {
    let cli = orrerix_pty::installed(caller).into_iter().next()?;
    remarks.push(format!("No CLI was named, so {cli} is used; choose another with --cli."));
    Some(cli)
}

pub(super) fn no_cli() -> Failure {
    Failure::new(
        "no agent CLI was found on your PATH; install claude, codex, opencode, pi, copilot or \
         gemini, or try `orrerix demo`, which needs none",
    )
}

/// Starts the run, and says from what and with whom.
pub(crate) async fn start(
    context: &Context,
    group: GroupSpec,
    steps: StepsSpec,
    caller: Caller,
) -> Result<(Client, RunId)> {
    let root = &group.project.root;
    let place = match &group.project.base {
        Some(base) => format!("in {root}, from {} at {:.10}", base.name, base.commit),
        None => format!("in {root}, a plain folder, whose files are changed in place"),
    };
    let cast = [
        ("plan", steps.plan.as_ref()),
        ("work", Some(&steps.work)),
        ("review", steps.review.as_ref()),
    ];
    let cast = cast.into_iter().filter_map(|(name, step)| Some(format!("{name}: {}", step?.agent)));
    let cast = cast.collect::<Vec<_>>().join(", ");

    let mut client = Client::connect(&context.home).await?;
    let id = client
        .call(Method::Start { group: Box::new(group), steps: Box::new(steps), caller })
        .await?;
    print::progress(format_args!("Run {id} {place} ({cast})"));
    Ok((client, id))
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
    let next = control::send(context, &mut client, &before, control).await?;
    print::progress(format_args!("Run {} goes on from run {}", next.id, before.id));
    let until = if detach { Until::Started } else { Until::Answered };
    let view = follow::follow(context, client, next.id, until).await?;
    follow::conclude(context, &view)
}
