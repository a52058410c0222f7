//! What a person asks for. Every type here is valid by construction, also when deserialised.

mod agent;
mod describe;
mod limits;
mod options;
mod workflow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::agent::{AgentSpec, CliName, Effort, ModelName, Role, SessionId};
pub use self::describe::{Attendance, AutoContinue, DescribeSpec};
pub use self::limits::{Bounds, Limits, MaxAgents, OnLimit, Rounds, TimeBound, TimeLimit};
pub use self::options::{Preset, RunOptions, StartMode};
pub use self::workflow::{Profile, WorkflowSpec};
use crate::Project;
use crate::textual::{checked_text, words};

/// The most bytes in a task, a note, or an agent's report.
pub const MAX_TEXT: usize = 1 << 20;

/// A value that cannot be used. The message names the cause and the mend.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(String);

impl Invalid {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

fn check_prose(what: &str, text: &str, mend: &str) -> Result<(), String> {
    if text.len() > MAX_TEXT {
        Err(format!("the {what} is longer than 1 MiB; put the bulk in a file and name that file"))
    } else if text.trim().is_empty() {
        Err(format!("the {what} is empty; {mend}"))
    } else {
        Ok(())
    }
}

checked_text! {
    /// What a person wants done, in their own words: not blank, and at most [`MAX_TEXT`] bytes.
    Task, |text| check_prose("task", text, "say in your own words what you want done")
}

checked_text! {
    /// A person's words to a run under way: not blank, and at most [`MAX_TEXT`] bytes.
    Note, |text| check_prose("note", text, "say what the agent should know")
}

checked_text! {
    /// A line for the shell, such as a check.
    CommandLine, |text| {
        if text.trim().is_empty() {
            Err("the command is empty; give a shell command, such as `cargo test`".to_owned())
        } else if text.len() > 16_384 || text.contains('\0') {
            Err("a command may have 16 KiB and no NUL; move it into a script".to_owned())
        } else {
            Ok(())
        }
    }
}

words! {
    /// When an agent must ask a person before it uses a tool.
    #[derive(Default)]
    pub enum ApprovalMode {
        /// Asks before every edit and every command that does more than read.
        Default = "default",
        /// Allows edits in the workspace and ordinary commands, and asks about risky ones.
        #[default]
        AutoReview = "auto_review",
        /// Never asks.
        Yolo = "yolo",
    }
}

/// What the runs of a group share.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GroupSpec {
    /// Where the work happens.
    pub project: Project,
    /// How many agents may live, and for how long.
    pub limits: Limits,
    /// The approval mode that the group starts in.
    pub approval_mode: ApprovalMode,
    /// The branch that no agent may push to, if not `main` and `master`.
    pub default_branch: Option<String>,
}

impl GroupSpec {
    /// Has the work done in the project's own files, with no branch and no worktree.
    #[must_use]
    pub fn in_place(mut self) -> Self {
        self.project.base = None;
        self
    }
}

/// One step of a Steps run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StepSpec {
    /// Who takes the step.
    pub agent: AgentSpec,
    /// The person's own instructions, added to those of the role. Empty adds nothing.
    pub instructions: String,
}

/// A Steps run: an optional plan, the work, and optional rounds of review.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StepsSpec {
    /// What to do.
    pub task: Task,
    /// The planning step, if there is one.
    pub plan: Option<StepSpec>,
    /// Whether a plan waits for a person before the work starts.
    pub approve_plan: bool,
    /// The working step.
    pub work: StepSpec,
    /// The review step, if there is one.
    pub review: Option<StepSpec>,
    /// How many reviews the run may have before it holds.
    pub rounds: Rounds,
    /// How much time and how many tokens it may take before it holds.
    pub bounds: Bounds,
    /// How to make the workspace usable, and how to check the work in it.
    pub recipe: Recipe,
}

/// The project's own way to set up a workspace and to check work. A run keeps the recipe that it
/// started with, so an agent cannot change what it is judged by.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Recipe {
    /// Patterns, as in `.gitignore`, for untracked files to copy into a new worktree.
    pub copy: Vec<String>,
    /// Commands that run in a new worktree before any agent does.
    pub setup: Vec<CommandLine>,
    /// Commands that must pass before each review, and before `done` when there is none.
    pub checks: Vec<CommandLine>,
    /// How long any one of those commands may take.
    pub time_limit: TimeLimit,
}
