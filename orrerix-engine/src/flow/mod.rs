//! Flows choose what a run does next. All else is the core's.

mod bench;
mod brief;
mod steps;

use serde::{Deserialize, Serialize};

pub(crate) use self::steps::Steps;
use crate::core::{Core, Cx};
use crate::id::TextId;
use crate::{AgentSpec, HandTo, JobId, Note, Refusal, RestoreTo, RunState, RunView};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Flow {
    Steps(Box<Steps>),
}

/// What the core and a person can ask of a flow.
pub(crate) trait Conduct {
    /// Asks the core for what comes next, as far as that goes. Called after every event, also
    /// when the run is held or over, when a flow may only put results away.
    fn advance(&mut self, cx: &mut Cx<'_>);

    /// What the run is doing when it is neither held nor over, and in which review round.
    fn position(&self) -> (RunState, u32);

    /// Adds what only the flow knows.
    fn describe(&self, core: &Core, view: &mut RunView);

    /// A person has resumed the run, perhaps with another agent for the turn.
    fn resumed(&mut self, cx: &mut Cx<'_>, agent: Option<AgentSpec>);

    /// The host has started anew.
    fn restarted(&mut self);

    fn note(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<(), Refusal>;

    fn hand(&mut self, cx: &mut Cx<'_>, to: HandTo) -> Result<(), Refusal>;

    fn restore(&mut self, cx: &mut Cx<'_>, to: RestoreTo, force: bool) -> Result<JobId, Refusal>;

    /// The flow of a run that goes on where this ended one, whose task was `task`, left off.
    fn follow_up(&self, core: &Core, task: TextId) -> Flow;
}

impl Flow {
    pub(crate) fn get(&self) -> &dyn Conduct {
        match self {
            Self::Steps(steps) => steps.as_ref(),
        }
    }

    pub(crate) fn get_mut(&mut self) -> &mut dyn Conduct {
        match self {
            Self::Steps(steps) => steps.as_mut(),
        }
    }
}
