//! Flows choose what a run does next. All else is the core's.

mod bench;
mod brief;
mod casting;
mod dossier;
mod lead;
mod notes;
mod steps;
mod workflow;

use serde::{Deserialize, Serialize};

pub(crate) use self::lead::Lead;
pub(crate) use self::steps::Steps;
pub(crate) use self::workflow::{Runner, StepPlan, StepState, StepTable};
use crate::core::{Core, Cx};
use crate::id::TextId;
use crate::{
    AgentSpec, Attendance, Control, HandTo, JobId, Note, PaneId, PlanMode, Refusal, RestoreTo,
    RunState, RunView, Signal, ToolCall, ToolReply,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Flow {
    Steps(Box<Steps>),
    Describe(Box<Lead>),
    Workflow(Box<Runner>),
}

/// A person's order to put a snapshot back.
pub(crate) struct Restore {
    pub(crate) to: RestoreTo,
    pub(crate) workspace: Option<u32>,
    pub(crate) force: bool,
}

fn no_lead() -> Refusal {
    Refusal::NotNow("this run has no lead; only a Describe it run does".to_owned())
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
    fn restart(&mut self, cx: &mut Cx<'_>);

    /// An open pane gives a signal, which the core has yet to see.
    fn hear(&mut self, _: &mut Cx<'_>, _: PaneId, _: &Signal) {}

    /// An agent that may call our tools does.
    fn call(
        &mut self,
        cx: &mut Cx<'_>,
        pane: PaneId,
        call: ToolCall,
    ) -> Result<ToolReply, Refusal> {
        cx.call(pane, call)
    }

    fn pause(&mut self, cx: &mut Cx<'_>) -> Result<(), Refusal> {
        cx.pause()
    }

    fn stop(&mut self, cx: &mut Cx<'_>) {
        cx.end(RunState::Stopped, None);
    }

    /// A person closes one pane, or all.
    fn close(&mut self, cx: &mut Cx<'_>, pane: Option<PaneId>) -> Result<(), Refusal> {
        cx.close_by_hand(pane)
    }

    fn plan(&mut self, cx: &mut Cx<'_>, mode: PlanMode) {
        cx.set_planning(mode == PlanMode::Enter);
    }

    /// One of the controls that only a lead takes.
    fn direct(&mut self, _: &mut Cx<'_>, _: Control) -> Result<(), Refusal> {
        Err(no_lead())
    }

    fn note(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<(), Refusal>;

    fn hand(&mut self, _: &mut Cx<'_>, _: HandTo) -> Result<(), Refusal> {
        Err(Refusal::NotNow(
            "only a Steps run has a worker and a reviewer to pass a turn between".to_owned(),
        ))
    }

    fn restore(&mut self, cx: &mut Cx<'_>, order: Restore) -> Result<JobId, Refusal>;

    /// The flow of a run in which this ended one's lead is open again.
    fn reopen(&self, _: &Core, _: Attendance) -> Result<Flow, Refusal> {
        Err(no_lead())
    }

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
            Self::Describe(lead) => lead.as_ref(),
            Self::Workflow(runner) => runner.as_ref(),
        }
    }

    pub(crate) fn get_mut(&mut self) -> &mut dyn Conduct {
        match self {
            Self::Steps(steps) => steps.as_mut(),
            Self::Describe(lead) => lead.as_mut(),
            Self::Workflow(runner) => runner.as_mut(),
        }
    }
}
