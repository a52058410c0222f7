//! The `orrerix` command: a daemon that owns panes and runs, and the commands that talk to it.

mod acp;
mod args;
mod client;
mod commands;
mod context;
mod daemon;
mod demo;
mod failure;
mod prepare;
mod protocol;
mod terminal;
mod ui;
mod unattended;

use std::process::ExitCode;

use crate::args::{Command, DaemonCommand};
use crate::context::Context;
use crate::failure::{Exit, Failure};

fn main() -> ExitCode {
    orrerix_pty::intercept();
    let args = args::parse();
    let result = match args.command {
        Some(Command::Report(words)) => return words.answer("report"),
        Some(Command::Tool(words)) => return words.answer("tool"),
        Some(Command::ScriptedAgent) => demo::agent::serve(),
        Some(Command::Daemon(DaemonCommand::Serve { detach })) => daemon::serve(detach),
        command => Context::new(args.dir, args.json).and_then(|context| {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let serves_editor = matches!(command, Some(Command::Acp(_)));
            let result = runtime.block_on(commands::dispatch(&context, command));
            if serves_editor {
                // A read of standard input cannot be cancelled, and must not be waited for.
                runtime.shutdown_background();
            }
            result
        }),
    };
    result.unwrap_or_else(Failure::report).into()
}

type Result<T = Exit> = std::result::Result<T, Failure>;
