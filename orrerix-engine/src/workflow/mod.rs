//! The workflow format: a fixed set of steps, what each needs, and the inputs that fill them in.
//!
//! | File | Job |
//! |---|---|
//! | `read` | Turns a parsed document into a [`Workflow`], or into all of its problems |
//! | `fields` | Takes typed values out of that document |
//! | `order` | Rounds and cycles |
//! | `inputs` | Placeholders and arguments |
//! | `result_schema` | The shape of a step's answer |
//! | `file` | The form in which a workflow is written, and its JSON Schema |

mod fields;
mod file;
mod inputs;
mod order;
mod problem;
mod read;
mod result_schema;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::inputs::{Bound, Input};
pub use self::problem::{PathPart, Problem};
use self::read::Origin;
pub use self::result_schema::ResultSchema;
use crate::textual::{checked_text, words};
use crate::{CommandLine, Invalid, Span};

/// The profiles that need no settings. The first is that of a step that names none.
pub const BUILT_IN_PROFILES: [&str; 4] = ["explore", "reviewer", "tester", "edit"];

const MAX_STEPS: usize = 10_000;
const MAX_CONCURRENCY: u32 = 256;
const MAX_ATTEMPTS: u32 = 100;
const MAX_TIMEOUT_SECS: u32 = 30 * 24 * 60 * 60;
const MAX_NAME: usize = 128;

const DEFAULT_CONCURRENCY: NonZeroU32 = NonZeroU32::new(4).unwrap();
const DEFAULT_ATTEMPTS: NonZeroU32 = NonZeroU32::new(3).unwrap();

fn check_name(what: &str, text: &str) -> Result<(), String> {
    let odd = text.trim() != text || text.contains(|c: char| c == '/' || c.is_control());
    if text.is_empty() || text.chars().count() > MAX_NAME || odd {
        return Err(format!(
            "{} cannot be {what}; use 1 to {MAX_NAME} characters on one line, with no `/` and no \
             space at either end",
            problem::quoted(text)
        ));
    }
    Ok(())
}

checked_text! {
    /// The name of a step in its workflow: up to 128 characters on one line, without `/`.
    StepId, |text| check_name("the id of a step", text)
}

words! {
    /// When a step whose needs are met may start.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Schedule {
        /// Once every step of the round before has finished.
        #[default]
        Rounds = "rounds",
        /// At once.
        Eager = "eager",
    }
}

/// What a run of a workflow may spend. A limit that is absent does not apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Budget {
    /// How many tokens its agents may use together.
    pub max_tokens: Option<NonZeroU64>,
    /// How many agents it may start, retries included.
    pub max_children: Option<NonZeroU32>,
    /// How many steps may run at once.
    pub max_concurrency: NonZeroU32,
    /// How long it may take.
    pub timeout: Option<Span>,
}

impl Default for Budget {
    fn default() -> Self {
        let max_concurrency = DEFAULT_CONCURRENCY;
        Self { max_tokens: None, max_children: None, max_concurrency, timeout: None }
    }
}

/// What a step does.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepWork {
    /// It gives an agent a task.
    Agent {
        /// A built-in profile, or one from the user's settings.
        profile: String,
        /// What the agent is to do.
        task: String,
    },
    /// It runs a line in the shell.
    Command(CommandLine),
}

/// One step. It names other steps by their index in [`Workflow::steps`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WorkflowStep {
    /// Its name, which no other step has.
    pub id: StepId,
    /// What it does.
    pub work: StepWork,
    /// The steps that must complete first, each once. Those of `input_from` are among them.
    pub needs: Vec<usize>,
    /// The steps whose answers it is given, each once, in the order written.
    pub input_from: Vec<usize>,
    /// One more than the latest round among its needs, or 1 if it has none.
    pub round: u32,
    /// A question that a person must approve before it starts.
    pub gate: Option<String>,
    /// How long it may take.
    pub timeout: Option<Span>,
    /// How often it may be tried, the first time included.
    pub max_attempts: NonZeroU32,
    /// The shape that its answer must have.
    pub result_schema: Option<ResultSchema>,
    /// The item of a lead's checklist that its result completes or blocks.
    pub work_item_id: Option<String>,
}

/// A workflow with at least one step, unique ids and no cycle. It is valid by construction, also
/// when deserialised. Its serde form and its JSON Schema are those of a workflow file.
///
/// ```
/// use orrerix_engine::{StepWork, Workflow};
///
/// let workflow: Workflow = serde_json::from_value(serde_json::json!({ "steps": [
///     { "id": "look", "task": "Find what calls {{args.function}}." },
///     { "id": "test", "run": "cargo test", "needs": ["look"] },
/// ]}))?;
/// let bound = workflow.bind(&[("function".to_owned(), "parse".to_owned())].into())?;
///
/// let StepWork::Agent { task, .. } = &bound.steps[0].work else { unreachable!() };
/// assert_eq!(task, "Find what calls parse.");
/// assert_eq!(bound.steps[1].round, 2);
/// assert_eq!(bound.env["ORRERIX_ARG_FUNCTION"], "parse");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Workflow {
    name: String,
    description: String,
    schedule: Schedule,
    budget: Budget,
    inputs: Vec<Input>,
    steps: Vec<WorkflowStep>,
}

impl Workflow {
    /// The workflow in a parsed file. It is called `name` unless it names itself, and its steps
    /// may use the built-in profiles and the configured `profiles`.
    ///
    /// # Errors
    /// Every problem in the document; there is at least one.
    pub fn from_document(
        document: &Value,
        name: &str,
        profiles: &[String],
    ) -> Result<Self, Vec<Problem>> {
        read::workflow(document, name, Origin::File { profiles })
    }

    /// A workflow called `inline`, from a list of steps that an agent passes. Take its steps
    /// [as written](Self::as_written). Their profiles are not checked.
    ///
    /// # Errors
    /// If a step is invalid, or would run a command.
    pub fn inline(steps: Value) -> Result<Self, Invalid> {
        let document = Value::Object([("steps".to_owned(), steps)].into_iter().collect());
        read::workflow(&document, "inline", Origin::Agent).map_err(problem::summary)
    }

    /// The name that it is run by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is for. It may be empty.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// When its steps start.
    pub fn schedule(&self) -> Schedule {
        self.schedule
    }

    /// What a run of it may spend.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// Its steps in the order written, with their placeholders still in them.
    pub fn steps(&self) -> &[WorkflowStep] {
        &self.steps
    }

    /// Each input that it declares or uses as `{{args.KEY}}`, sorted by name.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The commands that its steps run.
    pub fn commands(&self) -> impl Iterator<Item = &CommandLine> {
        self.steps.iter().filter_map(|step| match &step.work {
            StepWork::Command(command) => Some(command),
            StepWork::Agent { .. } => None,
        })
    }

    /// Its steps with nothing substituted.
    pub fn as_written(&self) -> Bound {
        Bound { steps: self.steps.clone(), env: BTreeMap::new() }
    }
}
