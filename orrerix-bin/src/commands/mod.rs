//! The commands that a person types. Each is a client of the daemon and of the libraries.

mod attach;
mod clean;
pub(crate) mod control;
mod daemon;
mod doctor;
pub(crate) mod follow;
mod inspect;
mod lead;
mod manual;
pub(crate) mod pick;
mod preset;
pub(crate) mod run;
mod schema;
mod trust;
mod work;
mod workflow;

use orrerix_engine::{Control, ControlKind, HandTo};

use crate::args::Command;
use crate::context::Context;
use crate::failure::Failure;
use crate::terminal::keyboard::prose;
use crate::{Result, demo};

pub(crate) async fn dispatch(context: &Context, command: Option<Command>) -> Result {
    use control::simple;
    let Some(command) = command else { return attach::home(context).await };
    match command {
        Command::Demo => demo::run(context).await,
        Command::Run(args) => run::run(context, *args).await,
        Command::Chat(args) => attach::chat(context, *args).await,
        Command::List { all } => inspect::list(context, all).await,
        Command::Status(run) => inspect::status(context, run).await,
        Command::Wait(run) => follow::wait(context, run).await,
        Command::Log { run, follow } => inspect::log(context, run, follow).await,
        Command::Inbox { clear } => inspect::inbox(context, clear).await,
        Command::Attach { run, role } => attach::command(context, run, role).await,
        Command::Screen { run, role } => inspect::screen(context, run, role).await,
        Command::Pause(run) => simple(context, run, ControlKind::Pause, Control::Pause).await,
        Command::Resume { run, cli } => {
            simple(context, run, ControlKind::Resume, Control::Resume { agent: cli }).await
        }
        Command::Stop(run) => simple(context, run, ControlKind::Stop, Control::Stop).await,
        Command::Note(words) => {
            let (run, text) = words.split("the note")?;
            simple(context, run, ControlKind::Note, Control::Note { text: prose(text)? }).await
        }
        Command::Say { words, now } => {
            let (run, text) = words.split("the text")?;
            lead::say(context, run, prose(text)?, now).await
        }
        Command::Hand(words) => {
            let (run, to) = words.split("`worker` or `reviewer`")?;
            let to = to.to_string_lossy().parse()?;
            let kind = match to {
                HandTo::Worker => ControlKind::HandToWorker,
                HandTo::Reviewer => ControlKind::HandToReviewer,
            };
            simple(context, run, kind, Control::Hand { to }).await
        }
        Command::Mode(words) => {
            let (run, mode) = words.split("the mode")?;
            let control = lead::mode_control(mode.to_string_lossy().parse()?);
            // Any run that can be stopped has a mode to change.
            simple(context, run, ControlKind::Stop, control).await
        }
        Command::Plan(words) => {
            let (run, mode) = words.split("`enter`, `exit` or `clear`")?;
            let mode = mode.to_string_lossy().parse()?;
            simple(context, run, ControlKind::Stop, Control::Plan { mode }).await
        }
        Command::Close { run, pane } => control::close(context, run, pane).await,
        Command::Approve { run, id, fresh } => {
            control::answer(context, run, id, |request| Control::Approve { request, fresh }).await
        }
        Command::Reject { run, id, why } => {
            control::answer(context, run, id, |request| Control::Reject { request, why }).await
        }
        Command::Diff { run, round, branch } => work::diff(context, run, round, branch).await,
        Command::Apply { run, branch } => work::apply(context, run, branch).await,
        Command::Restore { run, round, snapshot, branch, force } => {
            work::restore(context, run, round, snapshot, branch, force).await
        }
        Command::FollowUp { words, detach } => {
            let (run, task) = words.split("the task")?;
            run::carry_on(
                context,
                run,
                ControlKind::FollowUp,
                Control::FollowUp { task: prose(task)? },
                detach,
            )
            .await
        }
        Command::Clean { force } => clean::clean(context, force).await,
        Command::Workflow(command) => workflow::workflow(context, command).await,
        Command::Schema { name } => schema::print(name),
        Command::Preset(command) => preset::preset(context, command).await,
        Command::Trust { file, yes, revoke } => trust::trust(context, file, yes, revoke).await,
        Command::Doctor => doctor::doctor(context).await,
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { folder } => manual::man(folder),
        Command::Acp(args) => crate::acp::serve(context, args.options()).await,
        Command::Daemon(command) => daemon::daemon(context, &command).await,
        Command::Report(_) | Command::Tool(_) | Command::ScriptedAgent => {
            Err(Failure::invalid("this command is for an agent in a pane"))
        }
    }
}
