//! `demo`: a whole run on a scratch project, with a scripted agent in place of a model.

pub(crate) mod agent;
mod project;

use orrerix_engine::driver::{Caller, CliSettings};
use orrerix_engine::{CliName, Control, Recipe, RunOptions};

use crate::Result;
use crate::client::Client;
use crate::commands::follow::{self, Until};
use crate::commands::{control, run};
use crate::context::Context;
use crate::failure::Exit;
use crate::terminal::{print, story};

const AGENT: &str = "scripted";

/// Makes the scripted agent known, as a custom agent like any other.
pub(crate) fn add_agent(caller: &mut Caller) -> Result<CliName> {
    // Every pane has this build on its PATH, but the program is looked for on the caller's.
    let program = std::env::current_exe()?.to_string_lossy().into_owned();
    let command = vec![program, "scripted-agent".to_owned()];
    let name: CliName = AGENT.parse()?;
    caller.clis.entry(name.clone()).or_insert(CliSettings { command, ..CliSettings::default() });
    Ok(name)
}

pub(crate) async fn run(context: &Context) -> Result {
    print::progress(
        "This is a demo. The agent is scripted: no model is called and no account is needed.\n\
         The panes, tools, worktree, check and store are the ones that a real run uses.\n",
    );
    let dir = project::create(&context.env)?;
    let project = orrerix_git::inspect(&dir, None, &context.env)?.project;
    let mut caller = Caller { env: context.env.clone(), ..Caller::default() };
    let agent = add_agent(&mut caller)?;
    let options = RunOptions { plan: Some(true), ..RunOptions::default() };
    let recipe = Recipe { checks: vec![project::CHECK.parse()?], ..Recipe::default() };
    let (group, steps) = options.complete(project::TASK.parse()?, project, recipe, Some(agent))?;
    let (client, id) = run::start(context, group, steps, caller).await?;
    let view = follow::follow(context, client, id, Until::Answered).await?;
    if context.json || Exit::of(&view) != Exit::Success {
        return follow::conclude(context, &view);
    }
    // The person has watched it end, so it does not need them.
    control::send(context, &Client::connect(&context.home).await?, &view, Control::Dismiss).await?;
    print::progress("");
    story::tell(&view, &[]);
    let step = |command: String, why: &str| (command, why.to_owned());
    story::suggest(&[
        step(format!("orrerix diff {id}"), "read the change"),
        step(format!("orrerix screen {id} --role worker"), "see what the worker's pane showed"),
    ]);
    print::result(
        "\nThat agent was scripted. For a real task, go to a repository of yours and type:\n  \
         orrerix run \"describe what you want done\"",
    );
    Ok(Exit::Success)
}
