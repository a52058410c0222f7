//! The `workflow` commands.

use std::ffi::OsString;

use super::Changed;
use super::run::Common;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum WorkflowCommand {
    /// Show the workflows of this project, your own and the built-in ones
    List,
    /// Show a workflow's order, inputs and gates, or all that is wrong with it; nothing runs
    Check {
        /// Its name, or its file
        #[arg(value_name = "NAME|FILE")]
        workflow: String,
    },
    /// Run a workflow, and follow it until it ends or needs you
    Run(Box<WorkflowRun>),
    /// Start a failed or stopped workflow again, keeping the answers that it has
    Retry {
        #[command(flatten)]
        run: Changed,
        /// Return as soon as the run has started
        #[arg(long)]
        detach: bool,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct WorkflowRun {
    /// Its name, or its file
    #[arg(value_name = "NAME|FILE")]
    pub(crate) workflow: String,
    /// The value of its one input that is still missing, or `-` to read that from stdin
    pub(crate) text: Option<OsString>,
    /// The value of an input; may be repeated
    #[arg(long = "arg", value_name = "KEY=VALUE", value_parser = pair)]
    pub(crate) args: Vec<(String, String)>,
    /// Work on a new branch in a worktree, and not in the project's own files
    #[arg(long)]
    pub(crate) worktree: bool,
    #[command(flatten)]
    pub(crate) common: Common,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("write it as KEY=VALUE")
}
