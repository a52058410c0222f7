//! What a frontend and the daemon say to each other: JSON-RPC 2.0, one message a line.

use orrerix_engine::driver::{Caller, Cursor, RunFilter, Update};
use orrerix_engine::{
    Control, DescribeSpec, GroupId, GroupSpec, PaneId, RunId, RunView, StepsSpec, WorkflowSpec,
};
use orrerix_pty::{Screen, Size};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Raised whenever a frontend and a daemon could misunderstand each other.
pub(crate) const VERSION: u32 = 1;

/// The longest request. A task of 1 MiB can grow sixfold in JSON, and an environment comes too.
pub(crate) const MAX_REQUEST: usize = 32 << 20;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) enum JsonRpc {
    #[default]
    #[serde(rename = "2.0")]
    V2,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) jsonrpc: JsonRpc,
    pub(crate) id: Value,
    #[serde(flatten)]
    pub(crate) method: Method,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "method", content = "params")]
pub(crate) enum Method {
    /// Comes before all others but the two about the daemon. Gives [`Welcome`].
    #[serde(rename = "hello")]
    Hello { protocol: u32 },
    /// Gives [`DaemonStatus`].
    #[serde(rename = "daemon.status")]
    DaemonStatus,
    /// The connection closes when the daemon is gone.
    #[serde(rename = "daemon.stop")]
    DaemonStop,
    /// Gives the run's id.
    #[serde(rename = "run.start")]
    Start { group: Box<GroupSpec>, steps: Box<StepsSpec>, caller: Caller },
    /// Gives the run's id.
    #[serde(rename = "describe.start")]
    StartDescribe { group: Box<GroupSpec>, lead: Box<DescribeSpec>, caller: Caller },
    /// Gives the run's id.
    #[serde(rename = "workflow.start")]
    StartWorkflow { group: Box<GroupSpec>, workflow: Box<WorkflowSpec>, caller: Caller },
    /// Gives the run object.
    #[serde(rename = "run.control")]
    Control { run: RunId, control: Control, caller: Caller },
    /// Gives [`Listing`].
    #[serde(rename = "run.list")]
    List { filter: RunFilter },
    /// Sends [`Push::Update`] from now on.
    #[serde(rename = "run.follow")]
    Follow { run: RunId, cursor: Cursor },
    /// Keeps the group's panes open for as long as this connection is.
    #[serde(rename = "group.show")]
    Show { group: GroupId },
    /// Gives the pane's text, or null if it has none.
    #[serde(rename = "pane.text")]
    Text { pane: PaneId },
    /// Sends [`Push::Screen`] for this pane from now on, in place of any other.
    #[serde(rename = "pane.watch")]
    Watch { pane: PaneId },
    #[serde(rename = "pane.input")]
    Input { pane: PaneId, bytes: Vec<u8> },
    #[serde(rename = "pane.resize")]
    Resize { pane: PaneId, size: Size },
}

impl Method {
    /// Whether an agent may ask for it from inside a pane.
    pub(crate) fn only_reads(&self) -> bool {
        matches!(
            self,
            Self::Hello { .. }
                | Self::DaemonStatus
                | Self::List { .. }
                | Self::Follow { .. }
                | Self::Text { .. }
                | Self::Watch { .. }
        )
    }
}

/// What the daemon sends unasked.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "method", content = "params")]
pub(crate) enum Push {
    #[serde(rename = "run.update")]
    Update(Box<Update>),
    /// The run can no longer be followed.
    #[serde(rename = "run.lost")]
    Lost { message: String },
    #[serde(rename = "pane.screen")]
    Screen { pane: PaneId, screen: Box<Screen> },
}

#[derive(Debug, Serialize)]
pub(crate) struct Notification {
    pub(crate) jsonrpc: JsonRpc,
    #[serde(flatten)]
    pub(crate) push: Push,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Response<T> {
    pub(crate) jsonrpc: JsonRpc,
    pub(crate) id: Value,
    #[serde(flatten)]
    pub(crate) answer: Answer<T>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Answer<T> {
    Result(T),
    Error(Fault),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub(crate) code: i32,
    pub(crate) message: String,
}

impl Fault {
    pub(crate) const UNREADABLE: i32 = -32_600;
    pub(crate) const REFUSED: i32 = 1;

    pub(crate) fn refused(why: impl std::fmt::Display) -> Self {
        Self { code: Self::REFUSED, message: why.to_string() }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Welcome {
    /// The daemon's release.
    pub(crate) version: String,
    /// The pane that the frontend runs in, if it is one of this daemon's.
    pub(crate) pane: Option<PaneId>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct DaemonStatus {
    pub(crate) running: bool,
    pub(crate) pid: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub(crate) runs: Vec<RunView>,
    /// What is wrong with each run that could not be read.
    pub(crate) unreadable: Vec<String>,
}

/// Why a command that changes something is refused inside a pane.
pub(crate) fn not_for_agents(pane: PaneId) -> String {
    format!(
        "this command is a person's, and it was typed inside pane {pane}; an agent may use \
         `report`, `tool` and the commands that only read"
    )
}
