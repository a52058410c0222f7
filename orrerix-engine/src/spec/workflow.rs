//! A workflow with all that it needs in order to run.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AgentSpec, Bounds, Invalid, Recipe, Role};
use crate::text::list;
use crate::{Bound, StepWork, Workflow};

/// A way to start the agent of a step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    /// Whose rights it has: a planner reads, a reviewer also runs tests, and a worker edits.
    pub role: Role,
    /// Its CLI, model and effort.
    pub agent: AgentSpec,
    /// Added to each of its briefs. Empty adds nothing.
    pub instructions: String,
}

impl Profile {
    /// The four that every workflow can use, on this agent.
    pub fn built_in(agent: &AgentSpec) -> BTreeMap<String, Self> {
        let profiles = [
            ("explore", Role::Planner, "Find things out, and cite the file and line of each."),
            ("reviewer", Role::Reviewer, "Check each claim against the source before you make it."),
            ("tester", Role::Reviewer, "Run things rather than guess, and quote what they print."),
            ("edit", Role::Worker, "Keep the change focused, and run the tests that bear on it."),
        ];
        let profile = |(name, role, words): (&str, _, &str)| {
            (name.to_owned(), Self { role, agent: agent.clone(), instructions: words.to_owned() })
        };
        profiles.into_iter().map(profile).collect()
    }
}

/// A workflow run, as a person asks for it. The run keeps its own copy of all of this.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Parts", into = "Parts")]
pub struct WorkflowSpec {
    pub(crate) parts: Parts,
    pub(crate) bound: Bound,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Parts {
    pub(crate) workflow: Workflow,
    pub(crate) args: BTreeMap<String, String>,
    pub(crate) profiles: BTreeMap<String, Profile>,
    #[serde(default)]
    pub(crate) library: Vec<Workflow>,
    #[serde(default)]
    pub(crate) recipe: Recipe,
    #[serde(default)]
    pub(crate) bounds: Bounds,
}

impl WorkflowSpec {
    /// A run that is bounded only by the workflow's budget.
    ///
    /// # Errors
    /// If an input is missing or unknown, or a step names a profile that is not given.
    pub fn new(
        workflow: Workflow,
        args: BTreeMap<String, String>,
        profiles: BTreeMap<String, Profile>,
    ) -> Result<Self, Invalid> {
        Parts {
            workflow,
            args,
            profiles,
            library: Vec::new(),
            recipe: Recipe::default(),
            bounds: Bounds::default(),
        }
        .try_into()
    }

    /// Lets its steps start these workflows by name. Their commands must be trusted already.
    #[must_use]
    pub fn with_library(mut self, library: Vec<Workflow>) -> Self {
        self.parts.library = library;
        self
    }

    /// Has its worktree, if its project has a base, set up by this recipe. It runs no checks.
    #[must_use]
    pub fn set_up_by(mut self, recipe: Recipe) -> Self {
        self.parts.recipe = recipe;
        self
    }

    /// Has it hold at these bounds. Passing the workflow's own budget fails it instead.
    #[must_use]
    pub fn within(mut self, bounds: Bounds) -> Self {
        self.parts.bounds = bounds;
        self
    }

    /// The agents that its own steps run on.
    pub fn agents(&self) -> impl Iterator<Item = &AgentSpec> {
        profiles_of(&self.parts.workflow)
            .filter_map(|name| Some(&self.parts.profiles.get(name)?.agent))
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.parts.bounds
    }

    /// What stands for the task in lists and documents.
    pub(crate) fn task(&self) -> String {
        let Parts { workflow, args, .. } = &self.parts;
        let args: String = args.iter().map(|(key, value)| format!(" {key}={value}")).collect();
        format!("{}{args}\n\n{}", workflow.name(), workflow.description()).trim_end().to_owned()
    }
}

fn profiles_of(workflow: &Workflow) -> impl Iterator<Item = &str> {
    workflow.steps().iter().filter_map(|step| match &step.work {
        StepWork::Agent { profile, .. } => Some(profile.as_str()),
        StepWork::Command(_) => None,
    })
}

impl TryFrom<Parts> for WorkflowSpec {
    type Error = Invalid;

    fn try_from(parts: Parts) -> Result<Self, Invalid> {
        if let Some(name) =
            profiles_of(&parts.workflow).find(|name| !parts.profiles.contains_key(*name))
        {
            let known = list(parts.profiles.keys());
            return Err(Invalid::new(format!("there is no profile `{name}`; use one of: {known}")));
        }
        Ok(Self { bound: parts.workflow.bind(&parts.args)?, parts })
    }
}

impl From<WorkflowSpec> for Parts {
    fn from(spec: WorkflowSpec) -> Self {
        spec.parts
    }
}
