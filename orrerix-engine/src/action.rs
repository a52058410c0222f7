//! Everything that the engine asks its host to do.

use std::sync::Arc;

use crate::{
    AgentSpec, CommandLine, DeliveryId, ErrandId, FsPath, Notice, PaneId, PaneRole, Process,
    RequestId, Role, RunId, SessionId, Verdict, WorkOrder, Workspace,
};

/// An effect. The host carries actions out in order, once the changed records are safely stored.
///
/// A later release adds one only for a feature that a host must ask for, so others can be ignored.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Start a program in a pane. Its earlier program, if it had one, is gone.
    Open(Box<Launch>),
    /// Give a text to a pane's agent: once, after the earlier ones, and only when that is safe.
    Deliver(PaneId, Delivery),
    /// Forget the texts that still wait for the pane.
    Withdraw(PaneId),
    /// Forget the texts that still wait for the pane, and stop what its agent is doing.
    Interrupt(PaneId),
    /// End every process of the pane.
    Close(PaneId),
    /// End a process that an earlier host left behind, with all that it started, and answer with
    /// [`Event::ErrandDone`](crate::Event::ErrandDone). It must be gone before later actions.
    Reap(ErrandId, Process),
    /// Answer the attempt that was left [`Pending`](crate::Reply::Pending).
    Rule(RunId, RequestId, Verdict),
    /// Do a job on a workspace, and answer with [`Event::Worked`](crate::Event::Worked).
    Work(Box<WorkOrder>),
    /// Write a document, and answer with [`Event::ErrandDone`](crate::Event::ErrandDone).
    /// It must be in place before later actions, whose briefs may name it.
    Write(ErrandId, Document),
    /// Tell the person, and answer with [`Event::ErrandDone`](crate::Event::ErrandDone).
    Announce(ErrandId, Box<Notice>),
}

/// What to start in a pane.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// The pane.
    pub pane: PaneId,
    /// The run that it works for.
    pub run: RunId,
    /// The top of the person's own checkout or folder, which is what they trust or do not.
    pub project: FsPath,
    /// Where it starts.
    pub workspace: Workspace,
    /// The workflow's step that it works on, if it does.
    pub step: Option<String>,
    /// Variables to add to its environment.
    pub env: Vec<(String, String)>,
    /// What it runs.
    pub program: Program,
}

impl Launch {
    /// One for an adapter's own tests, in a workspace that is also the project.
    pub fn new(pane: PaneId, run: RunId, workspace: Workspace, program: Program) -> Self {
        let project = workspace.dir.clone();
        Self { pane, run, project, workspace, step: None, env: Vec::new(), program }
    }

    /// Its agent's first text. A command has none, and nor has an agent that opens idle.
    pub fn brief(&self) -> Option<&Delivery> {
        match &self.program {
            Program::Agent(agent) => agent.brief.as_ref(),
            Program::Command(_) => None,
        }
    }

    /// What its agent is told that it is, and so which tools it has. A command has none.
    pub fn agent_role(&self) -> Option<PaneRole> {
        match &self.program {
            Program::Agent(_) if self.step.is_some() => Some(PaneRole::Step),
            Program::Agent(agent) => Some(agent.role.into()),
            Program::Command(_) => None,
        }
    }
}

/// What a pane runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Program {
    /// An agent CLI.
    Agent(AgentLaunch),
    /// A line for `sh -c`. Its pane gets no tools and no deliveries.
    Command(CommandLine),
}

/// How to start an agent.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentLaunch {
    /// What it may do. A workflow's step has the rights of the role that its profile names.
    pub role: Role,
    /// Its CLI and model.
    pub agent: AgentSpec,
    /// The conversation to reopen, if not a new one.
    pub session: Option<SessionId>,
    /// The role's standing instructions, to add to the CLI's own.
    pub instructions: String,
    /// The run's documents, which the agent must be able to read.
    pub documents: FsPath,
    /// Its first text, unless it is to open idle.
    pub brief: Option<Delivery>,
}

impl AgentLaunch {
    /// One for an adapter's own tests: a new conversation, with no instructions and no brief.
    pub fn new(role: Role, agent: AgentSpec, documents: FsPath) -> Self {
        Self { role, agent, session: None, instructions: String::new(), documents, brief: None }
    }
}

/// A text for an agent: a brief, a note or a reminder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delivery {
    /// To be confirmed with [`Signal::Delivered`](crate::Signal::Delivered).
    pub id: DeliveryId,
    /// The text. It holds the words of people and agents as they came, control characters too.
    pub text: String,
}

/// A file in a run's own folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Document {
    /// The run.
    pub run: RunId,
    /// The file's name, which the engine chose and which has no folder in it.
    pub name: String,
    /// All of its content.
    pub text: Arc<str>,
}
