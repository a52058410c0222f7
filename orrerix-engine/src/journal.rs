//! The history of a run. It is for people and tools to read; no state is ever rebuilt from it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApprovalMode, CliName, CommandLine, CommitId, DiffStat, FsPath, HandTo, HelperStatus,
    HoldReason, PaneId, PaneRole, ReportOutcome, RequestId, RunId, RunState, StepStatus, Timestamp,
    TreeId,
};

/// One line of a run's journal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Entry {
    /// The run.
    pub run: RunId,
    /// When it happened.
    pub at: Timestamp,
    /// The workflow's step, or the lead's helper, that it concerns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// What happened.
    #[serde(flatten)]
    pub fact: Fact,
}

/// Something that happened. Long texts are cut short here; the run's documents have them whole.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "fact", rename_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field is named by its variant's sentence")]
pub enum Fact {
    /// The run began, on the task with this `title`.
    Started { title: String },
    /// Its workspace stands in `dir`, on `branch`.
    Prepared { dir: FsPath, branch: Option<String> },
    /// It went into `state`, in review round `round`.
    Entered { state: RunState, round: u32 },
    /// An agent of `role` was started on `cli`, in a session that is `reopened` or new.
    Opened { pane: PaneId, role: PaneRole, cli: CliName, reopened: bool },
    /// An agent that was open already was given a brief.
    Briefed { pane: PaneId, role: PaneRole },
    /// An agent that ended its turn without a report was asked for one.
    Reminded { pane: PaneId, role: PaneRole },
    /// An agent reported.
    Reported { pane: PaneId, role: PaneRole, outcome: ReportOutcome, summary: String },
    /// An agent sent the person a message.
    Message { pane: PaneId, role: PaneRole, text: String },
    /// An agent's processes ended.
    Closed { pane: PaneId, role: PaneRole },
    /// The workspace was saved as `tree`, which differs from the base by `stat`.
    Snapshot { tree: TreeId, stat: DiffStat },
    /// A check or set-up command began.
    Running { pane: PaneId, purpose: PaneRole, command: CommandLine },
    /// A check or set-up command ended.
    Ran { pane: PaneId, purpose: PaneRole, command: CommandLine, passed: bool },
    /// The run's branch holds the work, at `commit`.
    Sealed { commit: CommitId },
    /// A snapshot was put back, and what it `replaced` was saved.
    Restored { replaced: TreeId },
    /// A gate or a tool call began to wait for a person.
    Requested { request: RequestId, text: String },
    /// A person answered it.
    Answered { request: RequestId, approved: bool },
    /// An agent was refused a tool by the rules.
    Denied { pane: PaneId, role: PaneRole, tool: String, why: String },
    /// The run was held.
    Held { reason: HoldReason, detail: String },
    /// It went on.
    Resumed,
    /// A person added a note.
    Noted { text: String },
    /// A person passed the turn on.
    Handed { to: HandTo },
    /// A person changed the approval mode.
    Mode { mode: ApprovalMode },
    /// Plan mode was turned `on` or off.
    Planning { on: bool },
    /// A person said this to the lead, in its pane or through a control.
    Prompted { text: String },
    /// The lead said this to its person. It is cut short only past 100,000 characters.
    Said { text: String },
    /// The lead began a turn, or ended one.
    LeadTurn { began: bool },
    /// The lead was told to go on with its checklist, for the `attempt`th time out of `limit`.
    Continued { attempt: u8, limit: u8 },
    /// A lead's task began, with its clock.
    TaskBegan,
    /// It ended.
    TaskEnded,
    /// The helper or workflow `id` came to have `status`. `detail` is its task or its result.
    Helper { id: String, status: HelperStatus, detail: String },
    /// The checklist changed, and now has this many items, in all and of each status. `summary`
    /// says so in words.
    Checklist { total: usize, completed: usize, blocked: usize, cancelled: usize, summary: String },
    /// Something that a person should know, and need not act on.
    Remark { text: String },
    /// The step came to have `status`, for the reason in `detail` if that is not empty.
    Step { status: StepStatus, detail: String },
    /// The run ended in `state`.
    Ended { state: RunState },
}

impl Fact {
    pub(crate) const fn pane(&self) -> Option<PaneId> {
        match *self {
            Self::Opened { pane, .. }
            | Self::Briefed { pane, .. }
            | Self::Reminded { pane, .. }
            | Self::Reported { pane, .. }
            | Self::Message { pane, .. }
            | Self::Closed { pane, .. }
            | Self::Running { pane, .. }
            | Self::Ran { pane, .. }
            | Self::Denied { pane, .. } => Some(pane),
            _ => None,
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.step.iter().try_for_each(|step| write!(f, "[{step}] "))?;
        self.fact.fmt(f)
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started { title } => write!(f, "started: {title}"),
            Self::Prepared { dir, branch: Some(branch) } => write!(f, "branch {branch} in {dir}"),
            Self::Prepared { dir, branch: None } => write!(f, "working in place in {dir}"),
            Self::Entered { state: RunState::Planning, .. } => f.write_str("planning"),
            Self::Entered { state, round } => write!(f, "{state}, round {round}"),
            Self::Opened { role, cli, reopened: false, .. } => write!(f, "{role} opened on {cli}"),
            Self::Opened { role, cli, .. } => write!(f, "{role} reopened its session on {cli}"),
            Self::Briefed { role, .. } => write!(f, "{role} briefed"),
            Self::Reminded { role, .. } => write!(f, "{role} reminded to report"),
            Self::Reported { role, outcome, summary, .. } if summary.is_empty() => {
                write!(f, "{role} reported {outcome}")
            }
            Self::Reported { role, outcome, summary, .. } => {
                write!(f, "{role} reported {outcome}: {summary}")
            }
            Self::Message { role, text, .. } => write!(f, "message from the {role}: {text}"),
            Self::Closed { role, .. } => write!(f, "{role} closed"),
            Self::Snapshot { tree, stat } => write!(f, "snapshot {tree:.10}: {stat}"),
            Self::Running { purpose, command, .. } => write!(f, "{purpose} running: {command}"),
            Self::Ran { purpose, command, passed, .. } => {
                write!(f, "{purpose} {}: {command}", if *passed { "passed" } else { "failed" })
            }
            Self::Sealed { commit } => {
                write!(f, "the branch holds the work at {commit:.10}")
            }
            Self::Restored { replaced } => {
                write!(f, "restored; what it replaced is snapshot {replaced:.10}")
            }
            Self::Requested { request, text } => write!(f, "request {request}: {text}"),
            Self::Answered { request, approved } => {
                write!(f, "request {request} {}", if *approved { "approved" } else { "rejected" })
            }
            Self::Denied { role, tool, why, .. } => write!(f, "{role} was refused {tool}: {why}"),
            Self::Held { reason, detail } => write!(f, "held on {reason}: {detail}"),
            Self::Resumed => f.write_str("resumed"),
            Self::Noted { text } => write!(f, "note: {text}"),
            Self::Handed { to } => write!(f, "handed to the {to}"),
            Self::Mode { mode } => write!(f, "approval mode is now {mode}"),
            Self::Planning { on } => write!(f, "Plan mode is {}", if *on { "on" } else { "off" }),
            Self::Prompted { text } => write!(f, "you: {text}"),
            Self::Said { text } => write!(f, "lead: {text}"),
            Self::LeadTurn { began: true } => f.write_str("the lead began a turn"),
            Self::LeadTurn { began: false } => f.write_str("the lead ended its turn"),
            Self::Continued { attempt, limit } => {
                write!(f, "Auto-continue: {attempt} of {limit}")
            }
            Self::TaskBegan => f.write_str("a task began"),
            Self::TaskEnded => f.write_str("the task ended"),
            Self::Helper { id, status, detail } if detail.is_empty() => write!(f, "{id} {status}"),
            Self::Helper { id, status, detail } => write!(f, "{id} {status}: {detail}"),
            Self::Checklist { summary, .. } => f.write_str(summary),
            Self::Remark { text } => f.write_str(text),
            Self::Step { status, detail } if detail.is_empty() => write!(f, "{status}"),
            Self::Step { status, detail } => write!(f, "{status}: {detail}"),
            Self::Ended { state } => write!(f, "{state}"),
        }
    }
}
