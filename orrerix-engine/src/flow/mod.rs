//! Flows choose what a run does next. All else is the core's.

mod bench;
mod brief;
mod notes;
mod steps;
mod workflow;

use serde::{Deserialize, Serialize};

pub(crate) use self::steps::Steps;
pub(crate) use self::workflow::{Runner, StepPlan, StepState, StepTable};
use crate::core::{Core, Cx};
use crate::id::TextId;
use crate::{
    AgentSpec, HandTo, JobId, Note, PaneId, Refusal, RestoreTo, RunState, RunView, RunWorkflow,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Flow {
    Steps(Box<Steps>),
    Workflow(Box<Runner>),
}

/// What the core and a person can ask of a flow.
pub(crate) trait Conduct {
    /// Asks the core for what comes next, as far as that goes. Called after every event, also
    /// when the run is held or over, when a flow may only put results away.
    fn advance(&mut self, cx: &mut Cx<'_>);

    /// What the run is doing when it is neither held nor over, and in which review round.
    fn position(&self, core: &Core) -> (RunState, u32);

    /// Adds what only the flow knows.
    fn describe(&self, core: &Core, view: &mut RunView);

    /// A person has resumed the run, perhaps with another agent for the turn.
    fn resumed(&mut self, cx: &mut Cx<'_>, agent: Option<AgentSpec>);

    /// The host has started anew.
    fn restarted(&mut self);

    fn note(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<(), Refusal>;

    fn hand(&mut self, _: &mut Cx<'_>, _: HandTo) -> Result<(), Refusal> {
        Err(Refusal::NotNow(
            "a workflow has no worker and reviewer to pass a turn between".to_owned(),
        ))
    }

    /// The pane's agent, which holds a turn, has called `run_workflow`.
    fn nest(&mut self, _: &mut Cx<'_>, _: PaneId, _: RunWorkflow) -> Result<&'static str, Refusal> {
        Err(Refusal::BadCall("only the step of a workflow has the tool `run_workflow`".to_owned()))
    }

    fn restore(&mut self, cx: &mut Cx<'_>, to: RestoreTo, force: bool) -> Result<JobId, Refusal>;

    /// The flow of a run that goes on where this ended one, whose task was `task`, left off.
    fn follow_up(&self, _: &Core, _task: TextId) -> Result<Flow, Refusal> {
        Err(Refusal::NotNow("a workflow has no follow-up; retry it, or start a new run".to_owned()))
    }

    /// The flow of a run that does what this ended one left undone.
    fn retry(&self, _: &mut Core) -> Result<Flow, Refusal> {
        Err(Refusal::NotNow(
            "only a workflow can be retried; follow this run up instead".to_owned(),
        ))
    }
}

impl Flow {
    pub(crate) fn get(&self) -> &dyn Conduct {
        match self {
            Self::Steps(steps) => steps.as_ref(),
            Self::Workflow(runner) => runner.as_ref(),
        }
    }

    pub(crate) fn get_mut(&mut self) -> &mut dyn Conduct {
        match self {
            Self::Steps(steps) => steps.as_mut(),
            Self::Workflow(runner) => runner.as_mut(),
        }
    }
}
