//! `trust`: the two things that only a person can allow in a project.

use orrerix_engine::{CommandLine, FsPath};
use orrerix_store::{ProjectSettings, Settings, Source, Trust};
use serde::Serialize;

use crate::Result;
use crate::client::Client;
use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::terminal::keyboard::Keyboard;
use crate::terminal::print;
use crate::terminal::story::indented;

const COMMANDS: &str = "Let orrerix run these commands, as you, in this project's runs?";
const FOLDER: &str = "Let the agent CLIs trust this folder without asking? They then load its own \
                      agent settings, which can run programs.";

#[derive(Serialize)]
struct Standing {
    project: FsPath,
    folder: bool,
    commands: Vec<Supplied>,
}

#[derive(Serialize)]
struct Supplied {
    command: CommandLine,
    trusted: bool,
}

/// Refuses an agent in a pane. Without a daemon there are no panes.
pub(super) async fn ensure_person(context: &Context) -> Result<()> {
    Client::connect_if_running(&context.home).await?.map_or(Ok(()), |client| client.ensure_person())
}

fn listed(commands: &[CommandLine]) -> String {
    commands.iter().map(|command| format!("\n  {}", indented(command.as_str(), 4))).collect()
}

/// Has the person allow the commands that a repository supplies, unless they have already.
pub(super) async fn ensure_commands(
    context: &Context,
    root: &FsPath,
    commands: &[CommandLine],
    file: Option<&str>,
) -> Result<()> {
    let trust = Trust::new(&context.home);
    let untrusted = trust.untrusted(root, commands)?;
    if untrusted.is_empty() {
        return Ok(());
    }
    let problem =
        format!("this project supplies commands that you have not trusted:{}", listed(&untrusted));
    if let Some(keyboard) = Keyboard::open() {
        ensure_person(context).await?;
        print::progress(format_args!("This project supplies new commands:{}", listed(&untrusted)));
        if keyboard.confirm(COMMANDS).await? {
            return Ok(trust.trust_commands(root, &untrusted)?);
        }
    }
    let file = file.map(|file| format!(" {}", print::quoted(file))).unwrap_or_default();
    Err(Failure::new(format!("{problem}\nRead them, and allow them with `orrerix trust{file}`.")))
}

pub(super) async fn trust(
    context: &Context,
    file: Option<String>,
    yes: bool,
    revoke: bool,
) -> Result {
    ensure_person(context).await?;
    let (trust, root) = (Trust::new(&context.home), context.root()?);
    if revoke {
        trust.revoke(&root)?;
    }
    let recipe = ProjectSettings::load(&root)?.recipe();
    let mut commands = [recipe.setup, recipe.checks].concat();
    let workflows = context.workflows(&Settings::load(&context.home)?, &root);
    let own = workflows.list().found.into_iter().filter(|found| found.source == Source::Project);
    for found in own.chain(file.map(|file| workflows.find(&file, &context.dir)).transpose()?) {
        commands.extend(found.workflow.commands().cloned());
    }
    let mut seen = std::collections::BTreeSet::new();
    commands.retain(|command| seen.insert(command.clone()));
    let keyboard = Keyboard::open().filter(|_| !yes && !revoke && !context.json);
    let agrees = async |question: String| match &keyboard {
        Some(keyboard) => keyboard.confirm(&question).await,
        None => Ok(yes),
    };
    let new = trust.untrusted(&root, &commands)?;
    if !new.is_empty() && agrees(format!("{root} supplies:{}\n{COMMANDS}", listed(&new))).await? {
        trust.trust_commands(&root, &new)?;
    }
    if !trust.trusts_folder(&root)? && agrees(FOLDER.to_owned()).await? {
        trust.trust_folder(&root)?;
    }

    let untrusted = trust.untrusted(&root, &commands)?;
    let supplied = |command| Supplied { trusted: !untrusted.contains(&command), command };
    let standing = Standing {
        folder: trust.trusts_folder(&root)?,
        commands: commands.into_iter().map(supplied).collect(),
        project: root,
    };
    if context.json {
        return print::json(&standing);
    }
    let word = |trusted| if trusted { "trusted" } else { "not trusted" }.to_owned();
    let folder =
        [word(standing.folder), format!("the folder {}, for the agent CLIs", standing.project)];
    let commands = standing.commands.iter().map(|it| [word(it.trusted), it.command.to_string()]);
    print::table(&std::iter::once(folder).chain(commands).collect::<Vec<_>>());
    if keyboard.is_none() && !revoke && !(standing.folder && untrusted.is_empty()) {
        return Err(Failure::new(
            "there is no terminal to ask at; use `orrerix trust --yes` to allow all",
        ));
    }
    Ok(Exit::Success)
}
