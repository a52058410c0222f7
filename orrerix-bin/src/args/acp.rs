//! The options of `acp`.

use orrerix_engine::{AgentSpec, Effort, RunOptions, StartMode};

use super::one_of;

/// All else comes from `[defaults]` in the user's settings.
#[derive(Debug, clap::Args)]
pub(crate) struct AcpArgs {
    /// The lead, and its helpers too [default: the first CLI that is installed]
    #[arg(long, value_name = "CLI[:MODEL]")]
    cli: Option<AgentSpec>,
    /// The workers
    #[arg(long, value_name = "CLI[:MODEL]")]
    work_cli: Option<AgentSpec>,
    /// The reviewers
    #[arg(long, value_name = "CLI[:MODEL]")]
    review_cli: Option<AgentSpec>,
    /// The reasoning effort, as the CLI names it
    #[arg(long)]
    effort: Option<Effort>,
    /// The mode that a new session starts in [default: auto_review]
    #[arg(long, value_name = "MODE", value_parser = one_of(StartMode::ALL, StartMode::as_str))]
    approval_mode: Option<StartMode>,
}

impl AcpArgs {
    pub(crate) fn options(self) -> RunOptions {
        let Self { cli, work_cli, review_cli, effort, approval_mode } = self;
        RunOptions { cli, work_cli, review_cli, effort, approval_mode, ..RunOptions::default() }
    }
}
