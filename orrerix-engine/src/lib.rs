//! The rules of orrerix, as a state machine with no input or output of its own.

mod action;
mod core;
#[cfg(feature = "driver")]
pub mod driver;
mod event;
mod flow;
mod group;
mod id;
mod journal;
mod notice;
mod outcome;
mod path;
mod policy;
mod roles;
mod spec;
mod state;
#[cfg(feature = "testing")]
pub mod testing;
mod text;
mod textual;
mod time;
mod tools;
mod usage;
mod view;
mod work;

pub use self::action::{Action, AgentLaunch, Delivery, Document, Launch, Program, Purpose};
pub use self::event::{Control, Event, Exit, HandTo, Process, Signal};
pub use self::group::{Group, Record, RecordKey, RestoreError};
pub use self::id::{DeliveryId, ErrandId, GroupId, JobId, NoticeId, PaneId, RequestId, RunId};
pub use self::journal::{Entry, Fact};
pub use self::notice::Notice;
pub use self::outcome::{Outcome, Refusal, Reply};
pub use self::path::FsPath;
pub use self::policy::{Attempt, Intent, Verdict};
pub use self::spec::{
    AgentSpec, ApprovalMode, Bounds, CliName, CommandLine, Effort, GroupSpec, Invalid, Limits,
    MAX_TEXT, MaxAgents, ModelName, Note, OnLimit, Preset, Recipe, Role, Rounds, RunOptions,
    SessionId, StartMode, StepSpec, StepsSpec, Task, TimeBound, TimeLimit,
};
pub use self::state::{HoldReason, RunKind, RunState};
pub use self::time::{Span, Timestamp};
pub use self::tools::{Message, Report, ReportOutcome, ToolCall, ToolReply, ToolSpec};
pub use self::usage::Usage;
pub use self::view::{
    CheckView, ControlKind, HoldView, PaneRole, PaneView, RequestView, ReviewView, RunSchema,
    RunSummary, RunView, WorkView,
};
pub use self::work::{
    Base, ChangeKind, CommitId, DiffStat, FileChange, Job, JobOutput, JobResult, Project, Snapshot,
    TreeId, WorkOrder, Workspace,
};
