//! The options of `run`.

use std::ffi::OsString;
use std::num::{NonZeroU32, NonZeroU64};

use orrerix_engine::{
    AgentSpec, CommandLine, Effort, MaxAgents, OnLimit, Rounds, RunOptions, StartMode, TimeBound,
    TimeLimit,
};

use super::one_of;

const AGENT: &str = "CLI[:MODEL]";

#[derive(Debug, clap::Args)]
pub(crate) struct RunArgs {
    /// What you want done, in your own words, or `-` to read it from stdin
    pub(crate) task: OsString,
    #[arg(hide = true)]
    pub(crate) more: Vec<OsString>,
    #[command(flatten)]
    common: Common,
    /// Give the task to a lead, which decides on the steps and opens its own helpers
    #[arg(long, conflicts_with_all = ["plan", "approve_plan", "no_plan", "no_review", "review"])]
    describe: bool,
    /// Give it to the lead of this earlier run, in the same conversation
    #[arg(long, value_name = "RUN", conflicts_with_all = ["plan", "approve_plan", "no_plan", "no_review", "review"])]
    resume: Option<String>,

    /// Have a planner write a plan first
    #[arg(long, help_heading = "Steps")]
    plan: bool,
    /// Plan first, and wait for you to approve the plan
    #[arg(long, help_heading = "Steps")]
    approve_plan: bool,
    /// Leave the plan out, although your defaults ask for one
    #[arg(long, help_heading = "Steps", conflicts_with_all = ["plan", "approve_plan"])]
    no_plan: bool,
    /// Leave the review out
    #[arg(long, help_heading = "Steps")]
    no_review: bool,
    /// Have a review, although your defaults leave it out
    #[arg(long, help_heading = "Steps", conflicts_with = "no_review")]
    review: bool,
    /// A command that the work must pass, in place of the project's own; may be repeated
    #[arg(long, value_name = "CMD", help_heading = "Steps")]
    check: Vec<CommandLine>,

    /// The planner
    #[arg(long, value_name = AGENT, help_heading = "Agents")]
    plan_cli: Option<AgentSpec>,
    /// The worker
    #[arg(long, value_name = AGENT, help_heading = "Agents")]
    work_cli: Option<AgentSpec>,
    /// The reviewer
    #[arg(long, value_name = AGENT, help_heading = "Agents")]
    review_cli: Option<AgentSpec>,
    /// The planner's reasoning effort
    #[arg(long, value_name = "EFFORT", help_heading = "Agents")]
    plan_effort: Option<Effort>,
    /// The worker's reasoning effort
    #[arg(long, value_name = "EFFORT", help_heading = "Agents")]
    work_effort: Option<Effort>,
    /// The reviewer's reasoning effort
    #[arg(long, value_name = "EFFORT", help_heading = "Agents")]
    review_effort: Option<Effort>,

    /// Take the instructions that you leave out from this preset
    #[arg(long, value_name = "NAME", help_heading = "Instructions")]
    preset: Option<String>,
    #[command(flatten)]
    instructions: Instructions,

    /// How many reviews the run may have, 1 to 3; a lead's task gets one more [default: 3]
    #[arg(long, value_name = "N", help_heading = "Limits", allow_negative_numbers = true)]
    rounds: Option<Rounds>,
    /// How long one check or set-up command may take [default: 30m]
    #[arg(long, value_name = "TIME", help_heading = "Limits")]
    check_timeout: Option<TimeLimit>,
}

#[derive(Debug, clap::Args)]
#[command(mut_arg("detach", |detach| detach.hide(true)))]
pub(crate) struct Chat {
    /// Go back to this project's newest conversation, as it was set up
    #[arg(long = "continue", short, conflicts_with = "Common")]
    pub(crate) goes_on: bool,
    #[command(flatten)]
    pub(crate) common: Common,
}

/// The options that `run`, `chat` and `workflow run` share.
#[derive(Debug, clap::Args)]
pub(crate) struct Common {
    /// Return as soon as the run has started
    #[arg(long)]
    detach: bool,
    /// What to cut the run's branch from [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// The agent for every step [default: the first CLI that is installed]
    #[arg(long, value_name = AGENT, help_heading = "Agents")]
    cli: Option<AgentSpec>,
    /// The reasoning effort for every step, as the CLI names it
    #[arg(long, help_heading = "Agents")]
    effort: Option<Effort>,
    /// When agents must ask you [default: auto_review]
    #[arg(long, value_name = "MODE", help_heading = "Agents")]
    #[arg(value_parser = one_of(StartMode::ALL, StartMode::as_str))]
    approval_mode: Option<StartMode>,
    /// How long the run may work, 5m to 24h [default: 4h, and none for a workflow]
    #[arg(long, value_name = "TIME", help_heading = "Limits", allow_negative_numbers = true)]
    time_bound: Option<TimeBound>,
    /// How many tokens its agents may use, cache reads aside
    #[arg(long, value_name = "N", help_heading = "Limits", value_parser = count::<NonZeroU64>)]
    max_tokens: Option<NonZeroU64>,
    /// How many agents may live at once, 1 to 12 [default: 4]
    #[arg(long, value_name = "N", help_heading = "Limits", allow_negative_numbers = true)]
    max_agents: Option<MaxAgents>,
    /// Close an agent that has had no turn for this long
    #[arg(long, value_name = "TIME", help_heading = "Limits")]
    idle_kill: Option<TimeLimit>,
    /// How many agents may be started in any hour
    #[arg(long, value_name = "N", help_heading = "Limits", value_parser = count::<NonZeroU32>)]
    max_spawns_per_hour: Option<NonZeroU32>,
    /// At a provider's usage limit, hold for you or wait for the reset [default: hold]
    #[arg(long, value_name = "WHAT", help_heading = "Limits")]
    #[arg(value_parser = one_of(OnLimit::ALL, OnLimit::as_str))]
    on_limit: Option<OnLimit>,
}

impl Common {
    pub(crate) fn options(self) -> RunOptions {
        RunOptions {
            detach: self.detach.then_some(true),
            base: self.base,
            cli: self.cli,
            effort: self.effort,
            approval_mode: self.approval_mode,
            time_bound: self.time_bound,
            max_tokens: self.max_tokens,
            max_agents: self.max_agents,
            idle_kill: self.idle_kill,
            max_spawns_per_hour: self.max_spawns_per_hour,
            on_limit: self.on_limit,
            ..RunOptions::default()
        }
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Instructions")]
pub(crate) struct Instructions {
    /// Added to the planner's instructions
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) plan_instructions: Option<String>,
    /// Added to the worker's instructions
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) work_instructions: Option<String>,
    /// Added to the reviewer's instructions
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) review_instructions: Option<String>,
}

fn count<T: std::str::FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|_| "give a whole number from 1 up, or leave the option out for no limit")
}

/// A pair of flags, either of which may be given.
fn switch(on: bool, off: bool) -> Option<bool> {
    (on || off).then_some(on)
}

/// How a task is to be run.
pub(crate) enum Way {
    Steps,
    Describe,
    /// By the lead of this run.
    Resume(String),
}

impl RunArgs {
    pub(crate) fn split(self) -> (Way, RunOptions) {
        let fresh = if self.describe { Way::Describe } else { Way::Steps };
        let way = self.resume.map_or(fresh, Way::Resume);
        let options = RunOptions {
            plan: switch(self.plan, self.no_plan),
            approve_plan: switch(self.approve_plan, self.no_plan),
            no_review: switch(self.no_review, self.review),
            rounds: self.rounds,
            check: Some(self.check).filter(|checks| !checks.is_empty()),
            check_timeout: self.check_timeout,
            plan_cli: self.plan_cli,
            work_cli: self.work_cli,
            review_cli: self.review_cli,
            plan_effort: self.plan_effort,
            work_effort: self.work_effort,
            review_effort: self.review_effort,
            plan_instructions: self.instructions.plan_instructions,
            work_instructions: self.instructions.work_instructions,
            review_instructions: self.instructions.review_instructions,
            preset: self.preset,
            ..self.common.options()
        };
        (way, options)
    }
}
