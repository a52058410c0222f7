//! The same for a workflow.

use std::collections::{BTreeMap, BTreeSet};

use orrerix_engine::{
    AgentSpec, CommandLine, FsPath, Project, Recipe, RunOptions, StartMode, Task, Workflow,
    WorkflowSpec,
};
use orrerix_store::{Found, ProjectSettings, Settings, Source};

use super::{Prepared, any_cli, library, no_cli};
use crate::Result;
use crate::context::Context;
use crate::failure::Failure;

pub(crate) struct WorkflowRequest {
    /// Its name, or its file.
    pub(crate) workflow: String,
    pub(crate) args: Vec<(String, String)>,
    /// The value of the one input that `args` leave out.
    pub(crate) text: Option<Task>,
    pub(crate) worktree: bool,
}

/// Also gives the file to name to `trust`, if that would not find the workflow by itself.
pub(crate) fn workflow(
    context: &Context,
    chosen: RunOptions,
    WorkflowRequest { workflow, args, text, worktree }: WorkflowRequest,
) -> Result<(Prepared<WorkflowSpec>, Option<String>)> {
    let settings = Settings::load(&context.home)?;
    if chosen.base.is_some() && !worktree {
        return Err(Failure::invalid("--base says what a worktree is cut from; add --worktree"));
    }
    let options = chosen.over(settings.defaults.clone());
    if options.approval_mode == Some(StartMode::Plan) {
        return Err(Failure::invalid(
            "a workflow has no plan to approve; choose another --approval-mode",
        ));
    }
    let (mut remarks, mut picked) = (Vec::new(), Vec::new());
    let project = project(context, worktree, options.base.as_deref(), &mut remarks)?;
    let root = project.root.clone();
    let found = context.workflows(&settings, &root).find(&workflow, &context.dir)?;
    let inputs = inputs(&found.workflow, args, text)?;
    found.workflow.bind(&inputs)?;

    let caller = context.caller(&settings, &root)?;
    let named = options.cli.clone().or_else(|| any_cli(&caller, &mut picked).map(AgentSpec::from));
    let agent = named.map(|agent| AgentSpec { effort: options.effort.clone(), ..agent });
    let profiles = settings.profiles(agent.as_ref());
    let recipe = if worktree { ProjectSettings::load(&root)?.recipe() } else { Recipe::default() };
    let (supplied, file) = supplied(context, &root, &found, workflow)?;
    let supplied = [recipe.setup.clone(), supplied].concat();
    let spec = WorkflowSpec::new(found.workflow, inputs, profiles);
    let spec = spec.map_err(|why| if agent.is_none() { no_cli() } else { why.into() })?;
    let clis: BTreeSet<_> = spec.agents().map(|agent| &agent.cli).collect();
    clis.iter().try_for_each(|cli| orrerix_pty::locate(cli, &caller).map(drop))?;
    remarks.extend(picked.into_iter().filter(|_| !clis.is_empty()));

    let library = library(context, &settings, &root)?;
    let spec = spec.with_library(library).set_up_by(recipe).within(options.bounds());
    let group = options.group(project);
    let group = if worktree { group } else { group.in_place() };
    let detach = options.detach == Some(true);
    Ok((Prepared { group, spec, caller, supplied, remarks, detach }, file))
}

/// Only a worktree needs a repository with a commit.
fn project(
    context: &Context,
    worktree: bool,
    base: Option<&str>,
    remarks: &mut Vec<String>,
) -> Result<Project> {
    match orrerix_git::inspect(&context.dir, base.filter(|_| worktree), &context.env) {
        Ok(found) if worktree && found.project.base.is_none() => Err(Failure::new(format!(
            "{} is no git repository, so it can have no worktree; leave --worktree out",
            found.project.root
        ))),
        Ok(found) => {
            if worktree && found.uncommitted {
                remarks.push("Your uncommitted changes are left behind.".to_owned());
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
        let pairs = workflow.inputs().iter().map(|input| format!("{}=VALUE", input.name));
        return Err(Failure::invalid(match pairs.collect::<Vec<_>>().join(" ") {
            none if none.is_empty() => "the workflow has no input; leave the text out".to_owned(),
            pairs => format!(
                "there is not just one input that the text could be; give them as the arguments {pairs}"
            ),
        }));
    };
    given.insert(input.name.clone(), text.to_string());
    Ok(given)
}

/// The workflow's commands, if it is the repository that supplies them; and the file to name to
/// `trust`, if that would not find it by itself.
fn supplied(
    context: &Context,
    root: &FsPath,
    found: &Found,
    named: String,
) -> Result<(Vec<CommandLine>, Option<String>)> {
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
