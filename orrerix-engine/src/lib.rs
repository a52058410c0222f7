//! The rules of orrerix, as a state machine with no input or output of its own.
//!
//! A [`Group`] takes an [`Event`] and the time, and gives an [`Outcome`]: a reply, the
//! [`Action`]s to carry out, facts for the journal, and the records that changed. The host owns
//! everything else: terminals, git, storage and the clock.
//!
//! # A host in one loop
//!
//! 1. Call [`Group::handle`].
//! 2. Store the changed [records](Group::record) and the journal, in one transaction.
//! 3. Reply, and carry out the actions. What comes of them is the next events.
//! 4. Send [`Event::Tick`] at [`Group::deadline`], unless something else happens first.
//!
//! This host has a plain folder that it takes no snapshots of, and agents that answer at once:
//!
//! ```
//! use std::collections::VecDeque;
//!
//! use orrerix_engine::*;
//!
//! let project = Project { root: "/notes".into(), base: None };
//! let (task, cli) = ("Fix the typos".parse()?, "my-agent".parse()?);
//! let (spec, steps) = RunOptions::default().complete(task, project, Recipe::default(), Some(cli))?;
//! let mut group = Group::new(GroupId(1), spec, "/documents".into());
//!
//! let now = Timestamp(0);
//! let mut events = VecDeque::from([Event::Start(Box::new(steps))]);
//! while let Some(event) = events.pop_front() {
//!     for action in group.handle(now, event).actions {
//!         match action {
//!             Action::Work(order) => {
//!                 let dir = order.project.root;
//!                 let workspace = Workspace { dir, branch: None, git_dirs: vec![], base_tree: None };
//!                 let made = JobOutput::Prepared { workspace, rebuilt: false, remarks: vec![] };
//!                 events.push_back(Event::Worked(order.run, order.id, Box::new(Ok(made))));
//!             }
//!             Action::Open(launch) => {
//!                 let Program::Agent(agent) = launch.program else { continue };
//!                 let outcome = match agent.role {
//!                     Role::Reviewer => ReportOutcome::Approved,
//!                     _ => ReportOutcome::Done,
//!                 };
//!                 let report = ToolCall::Report(Report::new(outcome, "No typos are left."));
//!                 events.push_back(Event::Call(launch.pane, report));
//!             }
//!             Action::Close(pane) => {
//!                 events.push_back(Event::Signal(pane, Signal::Exited(Exit::default())));
//!             }
//!             Action::Write(errand, _) | Action::Announce(errand, _) => {
//!                 events.push_back(Event::ErrandDone(errand));
//!             }
//!             _ => {}
//!         }
//!     }
//! }
//!
//! let view = group.runs().next().and_then(|run| group.view(run, now));
//! assert_eq!(view.map(|view| view.chip).as_deref(), Some("quick · approved"));
//! assert!(group.is_settled());
//! # Ok::<(), Invalid>(())
//! ```
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `driver` | Traits for the adapters, and that loop on tokio |
//! | `testing` | A host in memory that checks the invariants, proptest strategies, and ports in memory |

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
mod workflow;

pub use self::action::{Action, AgentLaunch, Delivery, Document, Launch, Program};
pub use self::event::{Control, Event, Exit, HandTo, PlanMode, Process, RestoreTo, Signal, When};
pub use self::group::{Group, Record, RecordKey, RestoreError};
pub use self::id::{
    DeliveryId, ErrandId, GroupId, JobId, NoticeId, PaneId, RequestId, RunId, WorkspaceId,
};
pub use self::journal::{Entry, Fact};
pub use self::notice::Notice;
pub use self::outcome::{Outcome, Refusal, Reply};
pub use self::path::FsPath;
pub use self::policy::{Attempt, Intent, Verdict};
pub use self::spec::{
    AgentSpec, ApprovalMode, Attendance, AutoContinue, Bounds, CliName, CommandLine, DescribeSpec,
    Effort, GroupSpec, Invalid, Limits, MAX_TEXT, MaxAgents, ModelName, Note, OnLimit, Preset,
    Profile, Recipe, Role, Rounds, RunOptions, SessionId, StartMode, StepSpec, StepsSpec, Task,
    TimeBound, TimeLimit, WorkflowSpec,
};
pub use self::state::{HoldReason, PaneRole, RunKind, RunState, StepStatus};
pub use self::time::{Span, Timestamp};
pub use self::tools::{
    Fanout, Message, ProposePlan, Report, ReportOutcome, RunWorkflow, SendInput, SpawnAgent,
    TaskDraft, ToolCall, ToolReply, ToolSpec, WhichAgent, WriteTasks,
};
pub use self::usage::Usage;
pub use self::view::{
    CheckView, ChecklistView, ControlKind, HelperStatus, HelperView, HoldView, LeadView, PaneView,
    RemainingWork, RequestView, ReviewView, RunSchema, RunSummary, RunView, StepView, StopReason,
    TaskStatus, TaskView, WorkView, WorkspaceView,
};
pub use self::work::{
    Base, ChangeKind, CommitId, DiffStat, FileChange, Job, JobOutput, JobResult, Project, Snapshot,
    TreeId, WorkOrder, Workspace,
};
pub use self::workflow::{
    BUILT_IN_PROFILES, Bound, Budget, Input, PathPart, Problem, ResultSchema, Schedule, StepId,
    StepWork, Workflow, WorkflowStep,
};
