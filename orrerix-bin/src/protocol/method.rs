//! What a frontend can ask for, and what it gets.

use orrerix_engine::driver::{Caller, Cursor, Environment, RunFilter};
use orrerix_engine::{
    Control, DescribeSpec, FsPath, GroupId, GroupSpec, PaneId, RunId, RunOptions, RunView,
    StepsSpec, Task, WorkflowSpec,
};
use orrerix_pty::{Screen, Size};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "method", content = "params", deny_unknown_fields)]
pub(crate) enum Method {
    /// Names the version of the protocol that the frontend speaks. It comes before all other
    /// requests but the two about the daemon.
    #[serde(rename = "hello")]
    Hello(Hello),
    /// Asks for the daemon's pid. It works in every version.
    #[serde(rename = "daemon.status")]
    DaemonStatus,
    /// Stops the daemon, in every version. The connection closes when it is gone.
    #[serde(rename = "daemon.stop")]
    DaemonStop,
    /// Starts a run as `orrerix run` would, with the user's settings and the project's.
    #[serde(rename = "task.start")]
    StartTask(Box<NewTask>),
    /// Starts a Steps run from whole specs. No settings are read, and no trust is asked for.
    #[serde(rename = "run.start")]
    Start { group: Box<GroupSpec>, steps: Box<StepsSpec>, caller: Caller },
    /// The same for a lead.
    #[serde(rename = "describe.start")]
    StartDescribe { group: Box<GroupSpec>, lead: Box<DescribeSpec>, caller: Caller },
    /// The same for a workflow.
    #[serde(rename = "workflow.start")]
    StartWorkflow { group: Box<GroupSpec>, workflow: Box<WorkflowSpec>, caller: Caller },
    /// Acts on a run. Panes that open because of it get `env`. The controls that one connection
    /// sends to one group take effect in that order.
    #[serde(rename = "run.control")]
    Control { run: RunId, control: Control, env: Environment },
    /// Lists the runs that pass a filter, newest first.
    #[serde(rename = "run.list")]
    List {
        #[serde(default)]
        filter: RunFilter,
    },
    /// Has `run.update` sent for a run: its journal after `cursor`, or from its start, and then
    /// each change.
    #[serde(rename = "run.follow")]
    Follow {
        run: RunId,
        #[serde(default)]
        cursor: Cursor,
    },
    /// Ends that.
    #[serde(rename = "run.unfollow")]
    Unfollow { run: RunId },
    /// Has `runs.changed` sent: first with the runs that pass any of these filters, and then with
    /// each run that changes or starts, whether it passes one or not.
    #[serde(rename = "runs.watch")]
    WatchRuns {
        #[serde(default)]
        first: Vec<RunFilter>,
    },
    /// Ends that.
    #[serde(rename = "runs.unwatch")]
    UnwatchRuns,
    /// Keeps an idle lead, and the panes of ended runs, open for as long as this connection is. A
    /// group's id is the first eight characters of the ids of its runs.
    #[serde(rename = "group.show")]
    Show { group: GroupId },
    /// Ends that.
    #[serde(rename = "group.hide")]
    Hide { group: GroupId },
    /// Asks for a pane's scrollback and screen as plain text, whether it is open or closed.
    #[serde(rename = "pane.text")]
    Text { pane: PaneId },
    /// Asks for an open pane's screen, with its scrollback as further rows above it.
    #[serde(rename = "pane.history")]
    History { pane: PaneId },
    /// Has `pane.screen` sent until the pane's present program ends, and then `pane.closed`.
    #[serde(rename = "pane.watch")]
    Watch { pane: PaneId },
    /// Ends that.
    #[serde(rename = "pane.unwatch")]
    Unwatch { pane: PaneId },
    /// Types into a pane.
    #[serde(rename = "pane.input")]
    Input { pane: PaneId, bytes: Vec<u8> },
    /// Gives a pane another size, for all who watch it.
    #[serde(rename = "pane.resize")]
    Resize { pane: PaneId, size: Size },
}

impl Method {
    /// Whether an agent may ask for it from inside a pane.
    pub(crate) fn only_reads(&self) -> bool {
        matches!(
            self,
            Self::Hello(_)
                | Self::DaemonStatus
                | Self::List { .. }
                | Self::Follow { .. }
                | Self::Unfollow { .. }
                | Self::WatchRuns { .. }
                | Self::UnwatchRuns
                | Self::Text { .. }
                | Self::History { .. }
                | Self::Watch { .. }
                | Self::Unwatch { .. }
        )
    }
}

/// The result of each method, by its name. The others give null.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) struct Results {
    hello: Welcome,
    #[serde(rename = "daemon.status")]
    status: DaemonStatus,
    #[serde(rename = "task.start")]
    task: Started,
    #[serde(rename = "run.start")]
    steps: RunId,
    #[serde(rename = "describe.start")]
    lead: RunId,
    #[serde(rename = "workflow.start")]
    workflow: RunId,
    /// The run as it then stands. For a follow-up, a retry or a lead that is opened again, it is
    /// the new run.
    #[serde(rename = "run.control")]
    control: RunView,
    #[serde(rename = "run.list")]
    list: Listing,
    /// Null if none was saved.
    #[serde(rename = "pane.text")]
    text: Option<String>,
    /// Null if the pane is not open.
    #[serde(rename = "pane.history")]
    history: Option<Screen>,
    /// Whether the pane is open. If it is not, nothing is sent.
    #[serde(rename = "pane.watch")]
    watch: bool,
}

/// Unlike other params, these may have unknown fields, which a later version may have added.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Hello {
    pub(crate) protocol: u32,
}

/// A task, and what the person has chosen for it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewTask {
    /// The absolute path of a folder of the project.
    pub(crate) dir: FsPath,
    /// The variables that its panes get. The agent CLIs are looked for on their `PATH`.
    pub(crate) env: Environment,
    #[serde(default)]
    pub(crate) kind: Way,
    /// What to do. A lead that has none opens idle.
    #[serde(default)]
    pub(crate) task: Option<Task>,
    #[serde(default)]
    pub(crate) options: RunOptions,
}

/// Who chooses the next move.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Way {
    /// The engine: plan, work and review.
    #[default]
    Steps,
    /// A lead.
    Describe,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Started {
    pub(crate) run: RunId,
    /// What the person should be told, such as which CLI was picked for them.
    pub(crate) remarks: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Welcome {
    /// The daemon's release.
    pub(crate) version: String,
    /// The pane that the frontend runs in, if it is one of this daemon's. It may then only read.
    pub(crate) pane: Option<PaneId>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DaemonStatus {
    pub(crate) running: bool,
    pub(crate) pid: Option<u32>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Listing {
    pub(crate) runs: Vec<RunView>,
    /// What is wrong with each run that could not be read.
    pub(crate) unreadable: Vec<String>,
}
