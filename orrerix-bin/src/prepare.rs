//! From a person's choices to a run that can start. All that can be wrong is found here, and
//! nothing is made, printed or asked.

mod workflow;

use std::collections::BTreeSet;

use orrerix_engine::driver::Caller;
use orrerix_engine::{
    AgentSpec, CliName, CommandLine, DescribeSpec, FsPath, GroupSpec, Project, RunOptions,
    StepsSpec, Task, Workflow,
};
use orrerix_git::Inspection;
use orrerix_store::{Found, Presets, ProjectSettings, Settings, Source, Trust};

pub(crate) use self::workflow::{WorkflowRequest, workflow};
use crate::Result;
use crate::context::Context;
use crate::failure::Failure;

/// A run that can start once `supplied` is trusted.
pub(crate) struct Prepared<Spec> {
    pub(crate) group: GroupSpec,
    pub(crate) spec: Spec,
    pub(crate) caller: Caller,
    /// The repository's commands that it would run.
    pub(crate) supplied: Vec<CommandLine>,
    /// What its person should be told once it has started.
    pub(crate) remarks: Vec<String>,
    /// Whether they do not want to follow it.
    pub(crate) detach: bool,
}

/// What both kinds of run start from.
struct Ground {
    settings: Settings,
    own: ProjectSettings,
    options: RunOptions,
    project: Project,
    caller: Caller,
    fallback: Option<CliName>,
    remarks: Vec<String>,
}

pub(crate) fn steps(
    context: &Context,
    chosen: RunOptions,
    task: Task,
) -> Result<Prepared<StepsSpec>> {
    let mut ground = Ground::survey(context, chosen)?;
    let Ground { options, project, own, fallback, .. } = &ground;
    let (group, spec) =
        options.clone().complete(task, project.clone(), own.recipe(), fallback.clone())?;
    let steps = [spec.plan.as_ref(), Some(&spec.work), spec.review.as_ref()];
    ground.locate(steps.into_iter().flatten().map(|step| &step.agent))?;
    if group.limits.max_agents.get() == 1 && spec.review.is_some() {
        let remark = "With one live agent, the run holds at each hand-over until you close a pane.";
        ground.remarks.push(remark.to_owned());
    }
    Ok(ground.into_run(group, spec))
}

/// A lead, which is headless if it has a `task`.
pub(crate) fn describe(
    context: &Context,
    chosen: RunOptions,
    task: Option<Task>,
) -> Result<Prepared<DescribeSpec>> {
    let ground = Ground::survey(context, chosen)?;
    let Ground { settings, options, project, own, fallback, .. } = &ground;
    let (group, mut spec) =
        options.clone().describe(task, project.clone(), own.recipe(), fallback.clone())?;
    ground.locate([&spec.lead, &spec.plan.agent, &spec.work.agent, &spec.review.agent])?;
    spec.profiles = settings.profiles(Some(&spec.lead));
    spec.library = library(context, settings, &project.root)?;
    spec.auto_continue = settings.auto_continue(own);
    Ok(ground.into_run(group, spec))
}

/// The workflows that an agent may start: those whose commands are the person's own, or trusted
/// by them.
pub(crate) fn library(
    context: &Context,
    settings: &Settings,
    root: &FsPath,
) -> Result<Vec<Workflow>> {
    let (trust, mut library) = (Trust::new(&context.home), Vec::new());
    for Found { workflow, source, .. } in context.workflows(settings, root).list().found {
        let commands: Vec<_> =
            workflow.commands().filter(|_| source == Source::Project).cloned().collect();
        if commands.is_empty() || trust.untrusted(root, &commands)?.is_empty() {
            library.push(workflow);
        }
    }
    Ok(library)
}

/// A CLI that is installed, for a person who named none. They are to be told which.
pub(crate) fn any_cli(caller: &Caller, remarks: &mut Vec<String>) -> Option<CliName> {
    let cli = orrerix_pty::installed(caller).into_iter().next()?;
    remarks.push(format!("No CLI was named, so {cli} is used; choose another with --cli."));
    Some(cli)
}

pub(crate) fn no_cli() -> Failure {
    Failure::new(
        "no agent CLI was found on your PATH; install claude, codex, opencode, pi, copilot or \
         gemini, or try `orrerix demo`, which needs none",
    )
}

impl Ground {
    fn survey(context: &Context, chosen: RunOptions) -> Result<Self> {
        let settings = Settings::load(&context.home)?;
        let presets = Presets::new(&context.home);
        let preset = |options: RunOptions| -> Result<RunOptions> {
            Ok(match options.preset.as_deref().map(|name| presets.get(name)).transpose()? {
                Some(preset) => options.with_preset(preset),
                None => options,
            })
        };
        let (chosen, mut defaults) = (preset(chosen)?, settings.defaults.clone());
        defaults.preset.take_if(|_| chosen.preset.is_some());
        let names_checks = chosen.check.is_some();
        let mut options = chosen.over(preset(defaults)?);

        let base = options.base.clone().filter(|base| !base.is_empty());
        let Inspection { project, uncommitted, .. } =
            orrerix_git::inspect(&context.dir, base.as_deref(), &context.env)?;
        let own = ProjectSettings::load(&project.root)?;
        // A default check is for projects that have none of their own.
        options.check.take_if(|_| !names_checks && !own.check.is_empty());
        let caller = context.caller(&settings, &project.root)?;
        let mut remarks = Vec::new();
        let fallback = match options.work_cli.as_ref().or(options.cli.as_ref()) {
            Some(_) => None,
            None => Some(any_cli(&caller, &mut remarks).ok_or_else(no_cli)?),
        };
        match &project.base {
            Some(base) if uncommitted => remarks.push(format!(
                "The work starts from {} as committed, without your uncommitted changes.",
                base.name
            )),
            None if base.is_some() => {
                remarks.push("A plain folder has no use for --base.".to_owned());
            }
            _ => {}
        }
        Ok(Self { settings, own, options, project, caller, fallback, remarks })
    }

    fn locate<'a>(&self, agents: impl IntoIterator<Item = &'a AgentSpec>) -> Result<()> {
        let clis: BTreeSet<_> = agents.into_iter().map(|agent| &agent.cli).collect();
        Ok(clis.into_iter().try_for_each(|cli| orrerix_pty::locate(cli, &self.caller).map(drop))?)
    }

    fn into_run<Spec>(self, group: GroupSpec, spec: Spec) -> Prepared<Spec> {
        let Self { own, options, project, caller, remarks, .. } = self;
        let setup = own.setup.into_iter().filter(|_| project.base.is_some());
        let checks = own.check.into_iter().filter(|_| options.check.is_none());
        let (supplied, detach) = (setup.chain(checks).collect(), options.detach == Some(true));
        Prepared { group, spec, caller, supplied, remarks, detach }
    }
}
