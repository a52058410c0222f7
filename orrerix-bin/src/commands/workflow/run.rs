//! `workflow run`: all that can be wrong is found before anything runs.

use std::collections::{BTreeMap, BTreeSet};

use orrerix_engine::{
    AgentSpec, CommandLine, FsPath, Project, Recipe, RunId, StartMode, Task, Workflow, WorkflowSpec,
};
use orrerix_store::{Found, ProjectSettings, Settings, Source};

use crate::Result;
use crate::args::WorkflowRun;
use crate::client::Client;
use crate::commands::follow::{self, Until};
use crate::commands::trust;
use crate::context::Context;
use crate::failure::Failure;
use crate::prepare::{any_cli, library, no_cli};
use crate::protocol::Method;
use crate::terminal::{keyboard, print};

pub(super) async fn run(context: &Context, args: WorkflowRun) -> Result {
    let settings = Settings::load(&context.home)?;
    let chosen = args.common.options();
    if chosen.base.is_some() && !args.worktree {
        return Err(Failure::invalid("--base says what a worktree is cut from; add --worktree"));
    }
    let options = chosen.over(settings.defaults.clone());
    if options.approval_mode == Some(StartMode::Plan) {
        return Err(Failure::invalid(
            "a workflow has no plan to approve; choose another --approval-mode",
        ));
    }
    let project = project(context, args.worktree, options.base.as_deref())?;
    let root = project.root.clone();
    let workflows = context.workflows(&settings, &root);
    let found = workflows.find(&args.workflow, &context.dir)?;
    let text = args.text.map(keyboard::prose::<Task>).transpose()?;
    let inputs = inputs(&found.workflow, args.args, text)?;
    found.workflow.bind(&inputs)?;

    let caller = context.caller(&settings, &root)?;
    let mut remarks = Vec::new();
    let named = options.cli.clone().or_else(|| any_cli(&caller, &mut remarks).map(AgentSpec::from));
    let agent = named.map(|agent| AgentSpec { effort: options.effort.clone(), ..agent });
    let profiles = settings.profiles(agent.as_ref());
    let recipe =
        if args.worktree { ProjectSettings::load(&root)?.recipe() } else { Recipe::default() };
    let (supplied, file) = supplied(context, &root, &found, &args.workflow)?;
    let supplied = [recipe.setup.clone(), supplied].concat();
    let spec = WorkflowSpec::new(found.workflow, inputs, profiles);
    let spec = spec.map_err(|why| if agent.is_none() { no_cli() } else { why.into() })?;
    let clis: BTreeSet<_> = spec.agents().map(|agent| &agent.cli).collect();
    clis.iter().try_for_each(|cli| orrerix_pty::locate(cli, &caller).map(drop))?;
    remarks.retain(|_| !clis.is_empty());
    trust::ensure_commands(context, &root, &supplied, file).await?;

    let library = library(context, &settings, &root)?;
    let workflow = Box::new(spec.with_library(library).set_up_by(recipe).within(options.bounds()));
    let group = options.group(project);
    let group = Box::new(if args.worktree { group } else { group.in_place() });
    let place = match &group.project.base {
        Some(base) => format!("from {} at {:.10}", base.name, base.commit),
        None => "in its own files".to_owned(),
    };

    let client = Client::connect(&context.home).await?;
    let id: RunId = client.call(Method::StartWorkflow { group, workflow, caller }).await?;
    print::progress(format_args!("Run {id} in {root}, {place}"));
    remarks.iter().for_each(print::progress);
    let until = if options.detach == Some(true) { Until::Started } else { Until::Answered };
    follow::conclude(context, &follow::follow(context, client, id, until).await?)
}

/// Only a worktree needs a repository with a commit.
fn project(context: &Context, worktree: bool, base: Option<&str>) -> Result<Project> {
    match orrerix_git::inspect(&context.dir, base.filter(|_| worktree), &context.env) {
        Ok(found) if worktree && found.project.base.is_none() => Err(Failure::new(format!(
            "{} is no git repository, so it can have no worktree; leave --worktree out",
            found.project.root
        ))),
        Ok(found) => {
            if worktree && found.uncommitted {
                print::progress("Your uncommitted changes are left behind.");
            }
            Ok(found.project)
        }
        Err(orrerix_git::Error::NoCommits(root)) if !worktree => Ok(Project { root, base: None }),
        Err(why) => Err(why.into()),
    }
}

/// Free text goes to the one input that needs a value, or else to the only one there is.
fn inputs(
    workflow: &Workflow,
    pairs: Vec<(String, String)>,
    text: Option<Task>,
) -> Result<BTreeMap<String, String>> {
    let mut given = BTreeMap::new();
    for (key, value) in pairs {
        if given.insert(key.clone(), value).is_some() {
            return Err(Failure::invalid(format!("--arg {key} is given twice; keep one")));
        }
    }
    let Some(text) = text else { return Ok(given) };
    let mut open: Vec<_> =
        workflow.inputs().iter().filter(|it| !given.contains_key(&it.name)).collect();
    if open.len() > 1 {
        open.retain(|input| input.default.is_none());
    }
    let [input] = open[..] else {
        let name = print::quoted(workflow.name());
        return Err(Failure::invalid(format!(
            "there is not just one input that the text could be; give each as --arg KEY=VALUE, \
             and see `orrerix workflow check {name}` for their names"
        )));
    };
    given.insert(input.name.clone(), text.to_string());
    Ok(given)
}

/// The workflow's commands, if it is the repository that supplies them; and the file to name to
/// `trust`, if that would not find it by itself.
fn supplied<'a>(
    context: &Context,
    root: &FsPath,
    found: &Found,
    named: &'a str,
) -> Result<(Vec<CommandLine>, Option<&'a str>)> {
    let commands: Vec<_> = found.workflow.commands().cloned().collect();
    let file = found.path.as_ref().filter(|_| found.source == Source::File && !commands.is_empty());
    let in_folder = |file: &std::path::Path| {
        file.canonicalize().is_ok_and(|file| {
            [".orrerix", ".orek"].iter().any(|it| file.starts_with(root.join(it)))
        })
    };
    Ok(match file {
        None if found.source == Source::Project => (commands, None),
        Some(file) if in_folder(file) || orrerix_git::is_tracked(root, file, &context.env)? => {
            (commands, Some(named))
        }
        _ => (Vec::new(), None),
    })
}
