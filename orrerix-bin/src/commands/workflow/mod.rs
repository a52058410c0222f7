//! `workflow list`, `check`, `run` and `retry`.

mod run;
mod show;

use orrerix_engine::{Control, ControlKind};

use crate::Result;
use crate::args::WorkflowCommand;
use crate::context::Context;

pub(super) async fn workflow(context: &Context, command: WorkflowCommand) -> Result {
    match command {
        WorkflowCommand::List => show::list(context),
        WorkflowCommand::Check { workflow } => show::check(context, &workflow),
        WorkflowCommand::Run(args) => run::run(context, *args).await,
        WorkflowCommand::Retry { run, detach } => {
            super::run::carry_on(context, run, ControlKind::Retry, Control::Retry, detach).await
        }
    }
}
