//! A pane, and the life of the program in it.
//!
//! | From | On | To |
//! |---|---|---|
//! | closed | a turn or a command is due | opening |
//! | opening | `Opened` | live |
//! | opening, live | we close it | closing |
//! | any but closed | `OpenFailed`, `SessionLost`, `Exited`, a restart | closed |
//!
//! Only a closed pane is opened, so no signal can be taken for that of an earlier program.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Cx;
use super::command::Execution;
use super::turn::Turn;
use crate::{
    Action, AgentSpec, Delivery, DeliveryId, FsPath, Launch, NoticeId, PaneId, PaneRole, Process,
    Program, ResultSchema, Role, RunId, SessionId, Timestamp, Usage, Workspace,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pane {
    pub(crate) id: PaneId,
    pub(crate) run: RunId,
    /// The workflow's step that it works on.
    pub(crate) step: Option<String>,
    /// The id of the lead's helper that it holds.
    pub(crate) helper: Option<String>,
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) life: Life,
    pub(crate) occupant: Occupant,
    /// When it last gave a sign of life, or was given something to do.
    pub(crate) active: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Life {
    Closed,
    Opening,
    Live(Process),
    Closing(Option<Process>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Occupant {
    Agent(Box<Agent>),
    Command(PaneRole, Option<Execution>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Agent {
    /// Whose rights it has.
    pub(crate) role: Role,
    pub(crate) spec: AgentSpec,
    pub(crate) session: Option<SessionId>,
    pub(crate) usage: Option<Usage>,
    pub(crate) turn: Option<Turn>,
    pub(crate) dialog: Option<Dialog>,
    /// The last text sent, until it is confirmed or given up.
    pub(crate) in_flight: Option<DeliveryId>,
    /// Whether its present program has taken any text.
    pub(super) prompted: bool,
    /// Whether its CLI is between turns, as far as is known.
    pub(crate) resting: bool,
    /// Whether it has called no tool since its flow began to watch for one.
    pub(crate) toolless: bool,
    /// The shape that its answer must have.
    pub(super) schema: Option<ResultSchema>,
    /// A step's calls that may have effects and have not returned, and those that never will.
    pub(super) calls: Vec<String>,
    pub(super) cut_short: Vec<String>,
}

/// Something in a pane that only a person can answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Dialog {
    pub(crate) text: String,
    pub(crate) notice: NoticeId,
}

impl Agent {
    /// Whether it is between turns, and no text is on its way to it.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.resting && self.in_flight.is_none()
    }

    /// Whether it rests although it holds a turn, and is right to.
    pub(crate) fn may_rest(&self) -> bool {
        let excused = self.turn.as_ref().is_some_and(|turn| turn.excuse.is_some());
        self.is_at_rest() && (excused || self.role == Role::Lead)
    }

    /// Whether the text has been neither confirmed nor replaced by a later brief.
    pub(super) fn awaits(&self, delivery: DeliveryId) -> bool {
        let replaced =
            self.turn.as_ref().and_then(|turn| turn.brief).is_some_and(|it| it > delivery);
        self.in_flight.is_some() && !replaced
    }
}

impl Life {
    /// Whether it has a program that is meant to stay.
    pub(crate) fn is_open(self) -> bool {
        matches!(self, Self::Opening | Self::Live(_))
    }

    pub(crate) fn process(self) -> Option<Process> {
        match self {
            Self::Live(process) | Self::Closing(Some(process)) => Some(process),
            Self::Closed | Self::Opening | Self::Closing(None) => None,
        }
    }
}

impl Pane {
    /// What tells it from the others, in a run where many work at once.
    pub(crate) fn name(&self) -> Option<&String> {
        self.step.as_ref().or(self.helper.as_ref())
    }

    pub(crate) fn role(&self) -> PaneRole {
        match &self.occupant {
            _ if self.step.is_some() => PaneRole::Step,
            Occupant::Agent(agent) => agent.role.into(),
            Occupant::Command(role, _) => *role,
        }
    }

    pub(crate) fn agent(&self) -> Option<&Agent> {
        match &self.occupant {
            Occupant::Agent(agent) => Some(agent),
            Occupant::Command(..) => None,
        }
    }

    pub(super) fn agent_mut(&mut self) -> Option<&mut Agent> {
        match &mut self.occupant {
            Occupant::Agent(agent) => Some(agent),
            Occupant::Command(..) => None,
        }
    }

    /// Whether a flow waits for it.
    pub(crate) fn has_work(&self) -> bool {
        match &self.occupant {
            Occupant::Agent(agent) => agent.turn.is_some(),
            Occupant::Command(_, execution) => execution.is_some(),
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.life != Life::Closed || self.has_work()
    }
}

impl Cx<'_> {
    fn add_pane(&mut self, workspace: &Arc<Workspace>, occupant: Occupant) -> PaneId {
        self.core.ledger.panes = self.core.ledger.panes.saturating_add(1);
        let id = PaneId { group: self.core.id, number: self.core.ledger.panes };
        let workspace = Arc::clone(workspace);
        let (run, active) = (self.run.id, self.now);
        self.core.panes.insert(
            id,
            Pane {
                id,
                run,
                step: None,
                helper: None,
                workspace,
                life: Life::Closed,
                occupant,
                active,
            },
        );
        id
    }

    /// Makes a pane for an agent. Its program starts with its first turn.
    pub(crate) fn add_agent(
        &mut self,
        workspace: &Arc<Workspace>,
        role: Role,
        spec: AgentSpec,
        session: Option<SessionId>,
    ) -> PaneId {
        let agent = Agent {
            role,
            spec,
            session,
            usage: None,
            turn: None,
            dialog: None,
            in_flight: None,
            prompted: false,
            resting: true,
            toolless: false,
            schema: None,
            calls: Vec::new(),
            cut_short: Vec::new(),
        };
        self.add_pane(workspace, Occupant::Agent(Box::new(agent)))
    }

    /// Makes a pane for commands.
    pub(crate) fn add_shell(&mut self, workspace: &Arc<Workspace>, role: PaneRole) -> PaneId {
        self.add_pane(workspace, Occupant::Command(role, None))
    }

    /// Gives a new pane to a workflow's step.
    pub(crate) fn assign(&mut self, pane: PaneId, step: String, schema: Option<ResultSchema>) {
        if let Some(pane) = self.core.pane_mut(pane) {
            pane.step = Some(step);
            pane.agent_mut().into_iter().for_each(|agent| agent.schema.clone_from(&schema));
        }
    }

    /// Gives a new pane to a lead's helper.
    pub(crate) fn assign_helper(&mut self, pane: PaneId, helper: String) {
        if let Some(pane) = self.core.pane_mut(pane) {
            pane.helper = Some(helper);
        }
    }

    pub(crate) fn role(&self, pane: PaneId) -> Option<PaneRole> {
        self.core.panes.get(pane).map(Pane::role)
    }

    pub(super) fn is_step(&self, pane: PaneId) -> bool {
        self.role(pane) == Some(PaneRole::Step)
    }

    pub(crate) fn agent(&self, pane: PaneId) -> Option<&Agent> {
        self.core.panes.get(pane)?.agent()
    }

    pub(crate) fn agent_mut(&mut self, pane: PaneId) -> Option<&mut Agent> {
        self.core.pane_mut(pane)?.agent_mut()
    }

    pub(crate) fn life(&self, pane: PaneId) -> Life {
        self.core.panes.get(pane).map_or(Life::Closed, |pane| pane.life)
    }

    pub(super) fn touch(&mut self, pane: PaneId) {
        if let Some(pane) = self.core.pane_mut(pane) {
            pane.active = self.now;
        }
    }

    pub(super) fn open(&mut self, id: PaneId, program: Program, env: Vec<(String, String)>) {
        let project = self.core.spec.project.root.clone();
        let Some(pane) = self.core.pane_mut(id) else { return };
        pane.life = Life::Opening;
        pane.active = self.now;
        let workspace = Workspace::clone(&pane.workspace);
        let launch = Launch {
            pane: id,
            run: pane.run,
            project,
            workspace,
            step: pane.step.clone(),
            env,
            program,
        };
        self.act(Action::Open(Box::new(launch)));
    }

    /// Ends the pane's program, if it has one. A turn that it holds stays with the pane.
    pub(crate) fn close(&mut self, id: PaneId) {
        if !self.life(id).is_open() {
            return;
        }
        if let Some(pane) = self.core.pane_mut(id) {
            pane.life = Life::Closing(pane.life.process());
        }
        self.forget_program(id);
        self.act(Action::Close(id));
    }

    /// Closes the panes in a folder so that each starts again, with the turn or command that it had.
    pub(crate) fn reopen_panes(&mut self, dir: &FsPath) {
        self.each_busy_pane(|cx, pane| {
            if cx.core.panes.get(pane).is_some_and(|pane| pane.workspace.dir != *dir) {
                return;
            }
            cx.brief_again(pane);
            cx.cancel_command(pane);
            if !cx.is_step(pane) {
                cx.discard_command(pane);
            }
            cx.close(pane);
        });
    }

    /// Puts another agent in the pane. It starts a new session with the next brief.
    pub(crate) fn replace_agent(&mut self, pane: PaneId, spec: AgentSpec) {
        self.brief_again(pane);
        self.close(pane);
        if let Some(agent) = self.agent_mut(pane) {
            agent.spec = spec;
            agent.session = None;
        }
    }

    /// Drops what made sense only while the pane's program ran.
    pub(super) fn forget_program(&mut self, pane: PaneId) {
        self.drop_requests(pane);
        self.stall(pane);
        if let Some(agent) = self.agent_mut(pane) {
            agent.dialog = None;
            agent.in_flight = None;
            agent.prompted = false;
        }
    }

    pub(super) fn delivery(&mut self, pane: PaneId, text: String) -> Delivery {
        let id = DeliveryId(self.core.serial());
        if let Some(agent) = self.agent_mut(pane) {
            agent.in_flight = Some(id);
        }
        self.touch(pane);
        Delivery { id, text }
    }

    pub(crate) fn deliver(&mut self, pane: PaneId, text: String) {
        let delivery = self.delivery(pane, text);
        self.act(Action::Deliver(pane, delivery));
    }

    /// Takes back the texts that the pane's agent does not have yet.
    pub(super) fn withdraw(&mut self, pane: PaneId) {
        if self.agent_mut(pane).and_then(|agent| agent.in_flight.take()).is_some() {
            self.act(Action::Withdraw(pane));
        }
    }

    /// Stops what the pane does for a flow: an agent is interrupted, and a command is ended.
    pub(crate) fn interrupt(&mut self, pane: PaneId) {
        self.cancel_command(pane);
        if !self.life(pane).is_open() || self.agent(pane).is_none_or(|agent| agent.turn.is_none()) {
            return;
        }
        self.stop_waiting(|request| request.pane() == Some(pane));
        self.stall(pane);
        if let Some(agent) = self.agent_mut(pane) {
            agent.in_flight = None;
        }
        self.act(Action::Interrupt(pane));
    }
}
