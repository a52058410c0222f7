//! Work on files and repositories. All of it may block.

use std::path::{Path, PathBuf};

use orrerix_engine::driver::Caller;
use orrerix_engine::{CommandLine, Control, FsPath, GroupSpec, RunId, RunOptions, RunView, When};
use orrerix_store::{Presets, Settings, Source, Trust};

use super::documents;
use crate::Result;
use crate::context::Context;
use crate::prepare::{self, Prepared, WorkflowRequest};
use crate::protocol::Method;
use crate::ui::message::{Job, Message, Recipes, Stock};

pub(super) fn run(context: &Context, job: Job) -> Message {
    attempt(context, job).unwrap_or_else(|why| Message::Failed(why.to_string()))
}

fn attempt(context: &Context, job: Job) -> Result<Message> {
    let (home, done) =
        (&context.home, |words: &str| Message::Done { words: words.to_owned(), then: Vec::new() });
    Ok(match job.clone() {
        Job::Prepare { dir, options, task: Some(task) } => {
            let prepared = prepare::steps(&within(context, &dir), *options, task)?;
            start(context, job, prepared, |group, steps, caller| Method::Start {
                group,
                steps,
                caller,
            })?
        }
        Job::Prepare { dir, options, task: None } => {
            let prepared = prepare::describe(&within(context, &dir), *options, None)?;
            start(context, job, prepared, |group, lead, caller| Method::StartDescribe {
                group,
                lead,
                caller,
            })?
        }
        Job::Workflow { root, lead: Some(lead), name, request } => {
            offer(context, job, &root, lead, &name, &request)?
        }
        Job::Workflow { root, lead: None, name, request } => {
            let context = &within(context, &root);
            let request = workflow_request(context, &root, name, &request)?;
            let (prepared, _) = prepare::workflow(context, RunOptions::default(), request)?;
            start(context, job, prepared, |group, workflow, caller| Method::StartWorkflow {
                group,
                workflow,
                caller,
            })?
        }
        Job::Trust { root, commands, then } => {
            Trust::new(home).trust_commands(&root, &commands)?;
            attempt(context, *then)?
        }
        Job::Apply(view) => apply(context, &view)?,
        Job::Read { ticket, view, topic, version } => {
            Message::Read { ticket, document: documents::read(context, &view, topic, version) }
        }
        Job::Stock => Message::Stock(Box::new(stock(context))),
        Job::Recipes(root) => Message::Recipes(recipes(context, &root)),
        Job::SavePreset(name, preset) => {
            Presets::new(home).save(&name, preset)?;
            attempt(context, Job::Stock)?
        }
        Job::DeletePreset(name) => {
            Presets::new(home).delete(&name)?;
            attempt(context, Job::Stock)?
        }
        Job::SaveAutoContinue(on) => {
            Settings::save_auto_continue(home, on)?;
            done("Saved in your settings.")
        }
    })
}

/// As if the command had been typed in this folder, which may start with `~`.
fn within(context: &Context, dir: &Path) -> Context {
    let dir = match (dir.strip_prefix("~"), context.env.get("HOME")) {
        (Ok(rest), Some(home)) => PathBuf::from(home).join(rest),
        _ => context.dir.join(dir),
    };
    Context { dir, ..context.clone() }
}

/// The question that has to come before the job, if any.
fn distrust(
    context: &Context,
    job: Job,
    root: &FsPath,
    commands: &[CommandLine],
) -> Result<Option<Message>> {
    let commands = Trust::new(&context.home).untrusted(root, commands)?;
    Ok((!commands.is_empty()).then(|| Message::Untrusted {
        root: root.clone(),
        commands,
        job: Box::new(job),
    }))
}

fn start<Spec>(
    context: &Context,
    job: Job,
    Prepared { group, spec, caller, supplied, remarks, .. }: Prepared<Spec>,
    method: impl FnOnce(Box<GroupSpec>, Box<Spec>, Caller) -> Method,
) -> Result<Message> {
    Ok(match distrust(context, job, &group.project.root, &supplied)? {
        Some(question) => question,
        None => Message::Prepared {
            start: Box::new(method(group.into(), spec.into(), caller)),
            remarks,
        },
    })
}

/// Gives a lead the workflows as they are now, and asks it to run one.
fn offer(
    context: &Context,
    job: Job,
    root: &FsPath,
    lead: RunId,
    name: &str,
    request: &str,
) -> Result<Message> {
    let settings = Settings::load(&context.home)?;
    let found = context.workflows(&settings, root).find(name, root)?;
    let supplied = found.workflow.commands().filter(|_| found.source == Source::Project);
    if let Some(question) = distrust(context, job, root, &supplied.cloned().collect::<Vec<_>>())? {
        return Ok(question);
    }
    let name = found.workflow.name();
    let inputs: Vec<_> = found.workflow.inputs().iter().map(|input| input.name.as_str()).collect();
    let inputs = if inputs.is_empty() {
        String::new()
    } else {
        format!(" Its inputs are: {}.", inputs.join(", "))
    };
    // The first line becomes the title of the task.
    let asked = if request.is_empty() { String::new() } else { format!(": {request}") };
    let text =
        format!("Run `{name}`{asked}\n\nIt is a saved workflow, so use run_workflow.{inputs}");
    let offer = Control::Offer { library: prepare::library(context, &settings, root)? };
    let say = Control::Say { text: text.parse()?, when: When::NextTurn };
    Ok(Message::Done {
        words: format!("The agent is asked to run {name}."),
        then: vec![(lead, offer), (lead, say)],
    })
}

/// With no agent to read it, a request is `KEY=VALUE` words, or else the text of the one input.
fn workflow_request(
    context: &Context,
    root: &FsPath,
    workflow: String,
    words: &str,
) -> Result<WorkflowRequest> {
    let found = context.workflows(&Settings::load(&context.home)?, root).find(&workflow, root)?;
    let is_input = |key: &str| found.workflow.inputs().iter().any(|input| input.name == key);
    let pair = |word: &String| {
        let (key, value) = word.split_once('=').filter(|(key, _)| is_input(key))?;
        Some((key.to_owned(), value.to_owned()))
    };
    let (args, text) = match shlex::split(words).and_then(|words| words.iter().map(pair).collect())
    {
        Some(pairs) => (pairs, None),
        None => (Vec::new(), Some(words.parse()?)),
    };
    Ok(WorkflowRequest { workflow, args, text, worktree: false })
}

fn apply(context: &Context, view: &RunView) -> Result<Message> {
    let checkout = &view.project.root;
    let words = match context.workspaces().apply(view, checkout, &context.env)?.files.len() {
        0 => format!("The work is already in {checkout}"),
        1 => format!("Applied 1 file, uncommitted, to {checkout}"),
        count => format!("Applied {count} files, uncommitted, to {checkout}"),
    };
    Ok(Message::Done {
        words,
        then: vec![(view.id, Control::Applied { workspace: view.work.number })],
    })
}

/// Broken settings must not keep a person from their runs, so this never fails.
pub(super) fn stock(context: &Context) -> Stock {
    let (settings, presets) = (Settings::load(&context.home), Presets::new(&context.home).list());
    let problem = settings.as_ref().err().or(presets.as_ref().err()).map(ToString::to_string);
    let settings = settings.unwrap_or_default();
    let caller = Caller { env: context.env.clone(), clis: settings.cli, trusts_folder: false };
    Stock {
        defaults: settings.defaults,
        clis: orrerix_pty::installed(&caller),
        presets: presets.unwrap_or_default(),
        problem,
    }
}

fn recipes(context: &Context, root: &FsPath) -> Recipes {
    let listing =
        context.workflows(&Settings::load(&context.home).unwrap_or_default(), root).list();
    Recipes {
        found: listing.found,
        broken: listing.broken.iter().map(ToString::to_string).collect(),
    }
}
