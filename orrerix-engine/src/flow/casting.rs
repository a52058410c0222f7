//! Profiles and saved workflows, as a run keeps them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::core::Core;
use crate::id::TextId;
use crate::text::{list, title};
use crate::{AgentSpec, Bound, Profile, Role, RunWorkflow, StepWork, Workflow};

/// A way to start an agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Casting {
    pub(super) role: Role,
    pub(super) agent: AgentSpec,
    pub(super) instructions: Option<TextId>,
}

impl Casting {
    pub(super) fn new(core: &mut Core, role: Role, agent: AgentSpec, words: &str) -> Self {
        let instructions = (!words.trim().is_empty()).then(|| core.keep_text(words));
        Self { role, agent, instructions }
    }
}

/// The profiles and the workflows that a run's agents may start by name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Repertoire {
    pub(super) profiles: BTreeMap<String, Casting>,
    /// The workflows, as JSON. They are seldom needed, and too large for the run's own record.
    library: TextId,
}

fn as_json(library: &[Workflow]) -> String {
    serde_json::to_string(library).unwrap_or_default()
}

impl Repertoire {
    /// A profile with a lead's role would have tools that only a lead's flow answers.
    pub(super) fn new(
        core: &mut Core,
        profiles: &BTreeMap<String, Profile>,
        library: &[Workflow],
    ) -> Self {
        let cast = profiles.iter().map(|(name, Profile { role, agent, instructions })| {
            let role = if *role == Role::Lead { Role::Planner } else { *role };
            (name.clone(), Casting::new(core, role, agent.clone(), instructions))
        });
        Self { profiles: cast.collect(), library: core.keep_text(&as_json(library)) }
    }

    pub(super) fn library(&self, core: &Core) -> Vec<Workflow> {
        serde_json::from_str(core.text(self.library)).unwrap_or_default()
    }

    pub(super) fn replace_library(&mut self, core: &mut Core, library: &[Workflow]) {
        let json = as_json(library);
        if json != core.text(self.library) {
            self.library = core.keep_text(&json);
        }
    }

    /// The rights that a step needs, if its profile is known.
    pub(super) fn rights_for(&self, work: &StepWork) -> Option<Role> {
        match work {
            StepWork::Agent { profile, .. } => self.profiles.get(profile).map(|it| it.role),
            StepWork::Command(_) => Some(Role::Worker),
        }
    }

    /// The workflow that an agent asks for, which can grant these `rights`. It must not get done by
    /// others what it may not have done.
    pub(super) fn find(
        &self,
        core: &Core,
        request: RunWorkflow,
        rights: Role,
    ) -> Result<(Workflow, Bound), String> {
        let name = request.name.filter(|name| !name.is_empty());
        let (workflow, bound) = match (name, request.steps.filter(|steps| !steps.is_empty())) {
            (Some(name), None) => {
                let library = self.library(core);
                let workflow = library.iter().find(|it| it.name() == name).ok_or_else(|| {
                    let known = list(library.iter().map(Workflow::name));
                    format!("there is no workflow `{}`; you can start: {known}", title(&name))
                })?;
                (workflow.clone(), workflow.bind(&request.args).map_err(|why| why.to_string())?)
            }
            (None, Some(steps)) => {
                let workflow = Workflow::inline(steps.into_iter().map(Value::Object).collect())
                    .map_err(|why| why.to_string())?;
                let bound = workflow.as_written();
                (workflow, bound)
            }
            _ => return Err("give either `name` with its `args`, or `steps`".to_owned()),
        };
        for step in &bound.steps {
            core.link(step.work_item_id.as_deref())
                .map_err(|why| format!("step `{}`: {why}", step.id))?;
            if !self.rights_for(&step.work).is_some_and(|needed| rights.covers(needed)) {
                let usable = self.profiles.iter().filter(|(_, it)| rights.covers(it.role));
                return Err(format!(
                    "the step `{}` is not one that you may start; the profiles open to you are: {}",
                    step.id,
                    list(usable.map(|(name, _)| name))
                ));
            }
        }
        Ok((workflow, bound))
    }
}

/// Moves whatever runs on the CLI of `from` to another agent.
pub(super) fn recast<'a>(
    all: impl Iterator<Item = &'a mut Casting>,
    from: &AgentSpec,
    to: &AgentSpec,
) {
    all.filter(|it| it.agent.cli == from.cli).for_each(|it| it.agent = to.clone());
}
