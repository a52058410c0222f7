//! The form in which a workflow is written. The comments here are what an editor shows.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::read::{self, Origin};
use super::{
    BUILT_IN_PROFILES, DEFAULT_ATTEMPTS, DEFAULT_CONCURRENCY, MAX_ATTEMPTS, MAX_CONCURRENCY,
    MAX_NAME, MAX_STEPS, MAX_TIMEOUT_SECS, ResultSchema, Schedule, StepWork, Workflow,
    WorkflowStep, problem,
};
use crate::Span;

/// A saved set of steps for agents and commands, with what each needs from the others.
#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WorkflowFile<'a> {
    /// Where an editor finds this schema. orrerix ignores it.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    schema: Option<&'a str>,
    /// The name that the workflow is run by. Without one, it is the file's name less its extension.
    #[schemars(length(min = 1, max = MAX_NAME))]
    name: Option<&'a str>,
    /// What the workflow is for, as `orrerix workflow list` shows it.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    description: &'a str,
    /// With `rounds`, a step waits for the whole round before its own. With `eager`, it starts as
    /// soon as its own needs are met.
    #[serde(default)]
    schedule: Schedule,
    /// Limits for the whole run.
    budget: Option<FileBudget>,
    /// Descriptions and defaults of inputs, by name. A task or gate uses one as `{{args.NAME}}`,
    /// and a command as `$ORRERIX_ARG_NAME`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    inputs: BTreeMap<&'a str, FileInput<'a>>,
    /// The steps. Their order here makes none wait for another: `needs` and `input_from` do.
    #[schemars(length(min = 1, max = MAX_STEPS))]
    steps: Vec<FileStep<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct FileBudget {
    /// How many tokens the run's agents may use together. No limit by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<NonZeroU64>,
    /// How many agents the run may start, retries included. No limit by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_children: Option<NonZeroU32>,
    /// How many steps may run at once.
    #[schemars(range(max = MAX_CONCURRENCY), extend("default" = DEFAULT_CONCURRENCY))]
    max_concurrency: Option<NonZeroU32>,
    /// How many seconds the run may take. The clock stops while it is paused or waits only on
    /// gates. No limit by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = MAX_TIMEOUT_SECS))]
    timeout_secs: Option<u64>,
}

/// A value that the workflow asks for.
#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct FileInput<'a> {
    /// What to give. It is shown when the input is missing.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    description: &'a str,
    /// The value when none is given. Without a default, the input is required.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("type" = ["string", "integer", "boolean"]))]
    default: Option<&'a str>,
}

/// One step: a `task` for an agent, or a command to `run`.
#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline, extend("oneOf" = [{ "required": ["task"] }, { "required": ["run"] }]))]
struct FileStep<'a> {
    /// A name that no other step has: one line, without `/`.
    #[schemars(length(min = 1, max = MAX_NAME))]
    id: &'a str,
    /// The profile of the step's agent: `explore` reads, `reviewer` and `tester` also run tests,
    /// and `edit` writes. Or one from `agent.subagent_profiles` in your settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("default" = BUILT_IN_PROFILES[0], "examples" = BUILT_IN_PROFILES))]
    agent: Option<&'a str>,
    /// What the agent is to do. `{{args.NAME}}` stands for an input.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    task: Option<&'a str>,
    /// A shell command, in place of `task` and `agent`. Nothing is substituted in it: an input
    /// reaches it as `$ORRERIX_ARG_NAME`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    run: Option<&'a str>,
    /// The ids of steps that must complete first. Their answers are not passed on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    needs: Vec<&'a str>,
    /// The ids of steps whose answers this one is given. It waits for them too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    input_from: Vec<&'a str>,
    /// A question that a person must approve before the step starts. `{{args.NAME}}` stands for an
    /// input.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1), extend("type" = "string"))]
    gate: Option<&'a str>,
    /// How many seconds the step may take. No limit by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = MAX_TIMEOUT_SECS))]
    timeout_secs: Option<u64>,
    /// How often the step is tried after a temporary failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    retry: Option<FileRetry>,
    /// A JSON Schema that the step's answer must match. It is Draft 7 unless it has a `$schema`,
    /// and a `$ref` must point inside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    result_schema: Option<&'a ResultSchema>,
    /// When a lead runs the workflow: the item of its checklist that the step completes or blocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("type" = ["string", "integer"]))]
    work_item_id: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct FileRetry {
    /// How many attempts the step has, the first included.
    #[schemars(range(max = MAX_ATTEMPTS), extend("default" = DEFAULT_ATTEMPTS))]
    max_attempts: Option<NonZeroU32>,
}

fn seconds(span: Span) -> u64 {
    span.as_millis() / 1_000
}

impl<'a> FileStep<'a> {
    fn of(step: &'a WorkflowStep, all: &'a [WorkflowStep]) -> Self {
        let ids = |steps: &[usize]| steps.iter().map(|step| all[*step].id.as_str()).collect();
        let (agent, task, run) = match &step.work {
            StepWork::Agent { profile, task } => {
                (Some(profile.as_str()), Some(task.as_str()), None)
            }
            StepWork::Command(command) => (None, None, Some(command.as_str())),
        };
        let retry = FileRetry { max_attempts: Some(step.max_attempts) };
        Self {
            id: step.id.as_str(),
            agent,
            task,
            run,
            needs: ids(&step.needs),
            input_from: ids(&step.input_from),
            gate: step.gate.as_deref(),
            timeout_secs: step.timeout.map(seconds),
            retry: (step.max_attempts != DEFAULT_ATTEMPTS).then_some(retry),
            result_schema: step.result_schema.as_ref(),
            work_item_id: step.work_item_id.as_deref(),
        }
    }
}

impl Serialize for Workflow {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let inputs = self.inputs.iter().map(|input| {
            let (description, default) = (&input.description, input.default.as_deref());
            (input.name.as_str(), FileInput { description, default })
        });
        let file = WorkflowFile {
            schema: None,
            name: Some(&self.name),
            description: &self.description,
            schedule: self.schedule,
            budget: Some(FileBudget {
                max_tokens: self.budget.max_tokens,
                max_children: self.budget.max_children,
                max_concurrency: Some(self.budget.max_concurrency),
                timeout_secs: self.budget.timeout.map(seconds),
            }),
            inputs: inputs.collect(),
            steps: self.steps.iter().map(|step| FileStep::of(step, &self.steps)).collect(),
        };
        file.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Workflow {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let workflow = read::workflow(&Value::deserialize(from)?, "workflow", Origin::Serde);
        workflow.map_err(|problems| serde::de::Error::custom(problem::summary(problems)))
    }
}

impl JsonSchema for Workflow {
    fn schema_name() -> Cow<'static, str> {
        "Workflow".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        WorkflowFile::json_schema(generator)
    }
}
