//! The rules of orrerix, as a state machine with no input or output of its own.
//!
//! A [`Group`] takes an [`Event`] and the time, and gives an [`Outcome`]: a reply, the
//! [`Action`]s to carry out, facts for the journal, and the records that changed. The host owns
//! everything else: terminals, git, storage and the clock.
//!
//! | You want | Start at |
//! |---|---|
//! | The rules alone, in a loop of your own | The tutorial below |
//! | Whole runs, on adapters of ours or yours | The `driver` module, with the feature of that name |
//! | To test either with random runs, or to check an adapter | The `testing` module, with the feature of that name |
//!
//! # Tutorial
//!
//! ## 1. Say what is wanted
//!
//! [`RunOptions`] are a person's choices, of which any can be left out. Completing them gives a
//! [`GroupSpec`], for what all runs of a group share, and the spec of its first run. Every spec is
//! valid by construction, so text becomes one by `parse`.
//!
//! ```
//! use orrerix_engine::*;
//!
//! let project = Project { root: "/notes".into(), base: None };
//! let (task, cli) = ("Fix the typos".parse()?, Some("my-agent".parse()?));
//! let options = RunOptions { rounds: Some("2".parse()?), ..RunOptions::default() };
//! let (spec, steps) = options.complete(task, project, Recipe::default(), cli)?;
//! assert!(steps.plan.is_none() && steps.review.is_some());
//! assert!(" ".parse::<Task>().is_err());
//! # Ok::<(), Invalid>(())
//! ```
//!
//! That is a Steps run, in which the engine passes the work along. [`RunOptions::describe`] gives a
//! lead that opens its own helpers, and [`WorkflowSpec::new`] a saved graph of steps.
//!
//! ## 2. Loop
//!
//! 1. Call [`Group::handle`].
//! 2. Store the changed [records](Group::record) and the journal, in one transaction.
//! 3. Reply, and carry out the actions. What comes of them is the next events.
//! 4. Send [`Event::Tick`] at [`Group::deadline`], unless something else happens first.
//!
//! This host stores nothing, takes no snapshots, and has agents that answer at once:
//!
//! ```
//! # use std::collections::VecDeque;
//! # use orrerix_engine::*;
//! # let project = Project { root: "/notes".into(), base: None };
//! # let (task, cli) = ("Fix the typos".parse()?, Some("my-agent".parse()?));
//! # let (spec, steps) = RunOptions::default().complete(task, project, Recipe::default(), cli)?;
//! let mut group = Group::new(GroupId(1), spec, "/documents".into());
//! let now = Timestamp(0);
//! let mut events = VecDeque::from([Event::Start(Box::new(steps))]);
//! while let Some(event) = events.pop_front() {
//!     for action in group.handle(now, event).actions {
//!         events.push_back(match action {
//!             Action::Work(order) => order.finished(Ok(JobOutput::in_place("/notes".into()))),
//!             Action::Open(launch) => {
//!                 let outcome = match launch.agent_role() {
//!                     Some(PaneRole::Reviewer) => ReportOutcome::Approved,
//!                     _ => ReportOutcome::Done,
//!                 };
//!                 Event::Call(launch.pane, ToolCall::Report(Report::new(outcome, "No typos.")))
//!             }
//!             Action::Close(pane) => Event::Signal(pane, Signal::Exited(Exit::default())),
//!             Action::Write(errand, _) | Action::Announce(errand, _) => Event::ErrandDone(errand),
//!             _ => continue,
//!         });
//!     }
//! }
//!
//! let view = group.runs().find_map(|run| group.view(run, now));
//! assert_eq!(view.map(|view| view.chip).as_deref(), Some("quick · approved"));
//! assert!(group.is_settled());
//! # Ok::<(), Invalid>(())
//! ```
//!
//! ## 3. Show it, and let a person act
//!
//! A [`RunView`] has all that there is to show, with the [controls](RunView::controls) that apply
//! now. An event that does not apply gets a [`Refusal`], and changes nothing.
//!
//! ```
//! # use orrerix_engine::*;
//! # let project = Project { root: "/notes".into(), base: None };
//! # let (task, cli) = ("Fix the typos".parse()?, Some("my-agent".parse()?));
//! # let (spec, steps) = RunOptions::default().complete(task, project, Recipe::default(), cli)?;
//! # let (mut group, now) = (Group::new(GroupId(1), spec, "/documents".into()), Timestamp(0));
//! let Reply::Started(run) = group.handle(now, Event::Start(Box::new(steps))).reply? else {
//!     return Err("no run has started".into());
//! };
//! group.handle(now, Event::Control(run, Control::Pause)).reply?;
//! let view = group.view(run, now).ok_or("there is no such run")?;
//! assert!(view.state == RunState::Held && view.controls.contains(&ControlKind::Resume));
//!
//! let again = group.handle(now, Event::Control(run, Control::Pause));
//! assert_eq!(again.reply, Err(Refusal::AlreadyHeld(run, HoldReason::Paused)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! ## 4. Come back from a crash
//!
//! The records are the whole state, and any self-describing format holds them. Tell a restored
//! group that its host is new. It holds what was working, and launches nothing until a person
//! resumes it.
//!
//! ```
//! # use orrerix_engine::*;
//! # let project = Project { root: "/notes".into(), base: None };
//! # let (task, cli) = ("Fix the typos".parse()?, Some("my-agent".parse()?));
//! # let (spec, steps) = RunOptions::default().complete(task, project, Recipe::default(), cli)?;
//! # let (mut group, now) = (Group::new(GroupId(1), spec, "/documents".into()), Timestamp(0));
//! # group.handle(now, Event::Start(Box::new(steps))).reply?;
//! let stored = serde_json::to_string(&group.snapshot())?;
//!
//! let mut group = Group::restore(serde_json::from_str(&stored)?, "/documents".into())?;
//! group.handle(now, Event::Restarted).reply?;
//! let hold = group.runs().find_map(|run| group.view(run, now)?.hold);
//! assert_eq!(hold.map(|hold| hold.reason), Some(HoldReason::Restart));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # The states of a run
//!
//! These are all the changes of [`RunState`] that one event can make, for each [`RunKind`]. A run
//! that has ended stays so, and a follow-up is a new run in the same group.
//!
//! ```text
#![doc = include_str!("states.txt")]
//! ```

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
