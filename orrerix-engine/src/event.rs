//! Everything that can happen to a group.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::textual::words;
use crate::{
    AgentSpec, ApprovalMode, Attempt, Attendance, DeliveryId, DescribeSpec, ErrandId, JobId,
    JobResult, Note, PaneId, RequestId, RunId, SessionId, StepsSpec, Task, Timestamp, ToolCall,
    TreeId, Usage, Workflow, WorkflowSpec,
};

/// The one input of [`Group::handle`](crate::Group::handle).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A person starts a Steps run.
    Start(Box<StepsSpec>),
    /// A person opens a lead.
    StartDescribe(Box<DescribeSpec>),
    /// A person starts a workflow.
    StartWorkflow(Box<WorkflowSpec>),
    /// A person acts on a run.
    Control(RunId, Control),
    /// The agent adapter saw something in a pane.
    Signal(PaneId, Signal),
    /// An agent calls one of our tools.
    Call(PaneId, ToolCall),
    /// An agent's CLI is about to run one of its own tools, and waits for a verdict.
    Attempt(PaneId, Box<Attempt>),
    /// A job on a workspace has finished.
    Worked(RunId, JobId, Box<JobResult>),
    /// A document has been written, a notice announced, or a leftover process ended.
    ErrandDone(ErrandId),
    /// A frontend began to show the group's panes, or the last one ceased to. An ended run's
    /// panes stay open only while they are shown.
    Shown(bool),
    /// The host has started anew, and whatever was under way is gone.
    Restarted,
    /// The host's clock has jumped from this reading to the present one: the machine has slept, or
    /// the clock has been set. That time counts against no limit. A jump back needs no telling.
    ClockJumped(Timestamp),
    /// Time has passed. Send it at [`Group::deadline`](crate::Group::deadline); more do no harm.
    Tick,
}

words! {
    /// The two roles between which a person can pass the turn.
    pub enum HandTo {
        /// Back to the worker, without waiting for a verdict.
        Worker = "worker",
        /// To the reviewer, without waiting for the worker's report.
        Reviewer = "reviewer",
    }
}

words! {
    /// What a person does to Plan mode.
    pub enum PlanMode {
        /// Turn it on. Edits, commands, checklist changes and new helpers are refused.
        Enter = "enter",
        /// Turn it off without approving anything.
        Exit = "exit",
        /// Turn it off, and forget the approved plan. Its file stays.
        Clear = "clear",
    }
}

words! {
    /// When a lead gets a person's words.
    #[derive(Default)]
    pub enum When {
        /// As soon as its CLI takes them, in the middle of a turn too.
        Now = "now",
        /// Once its turn has ended.
        #[default]
        NextTurn = "next-turn",
    }
}

/// Which snapshot to put back.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RestoreTo {
    /// The worker's last.
    Work,
    /// The worker's last in this round. Round 0 is the content before any work.
    Round(u32),
    /// Any that the journal names.
    Tree(TreeId),
}

/// What a person can do to a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "control", rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Control {
    /// Interrupt the agent, stop the clocks and hold.
    Pause,
    /// Go on from a hold, with time and tokens granted afresh.
    Resume {
        /// Another agent to take over the turn, in a new session.
        agent: Option<AgentSpec>,
    },
    /// Interrupt the agent and end the run. Nothing is deleted.
    Stop,
    /// Tell the working agent something, and the agents of the later steps too.
    Note {
        /// The words.
        text: Note,
    },
    /// Take the turn from one agent and give it to the other. It resumes a held run.
    Hand {
        /// Who gets the turn.
        to: HandTo,
    },
    /// End a pane's processes.
    Close {
        /// The pane, or all of the run's.
        pane: Option<PaneId>,
    },
    /// Close one of a lead's helpers, or cancel a workflow that it has started. The lead is not
    /// woken.
    CloseHelper {
        /// Its id.
        id: String,
    },
    /// Say something to a lead, as if typed into its pane. It resumes a held run.
    Say {
        /// The words.
        text: Note,
        /// When the lead gets them.
        #[serde(default)]
        when: When,
    },
    /// Turn Plan mode on or off for the whole group, from the next tool call on.
    Plan {
        /// Which.
        mode: PlanMode,
    },
    /// Say whether a lead continues unfinished checklist items by itself.
    AutoContinue {
        /// Whether it does.
        on: bool,
    },
    /// Replace the workflows that a lead may run.
    Offer {
        /// The workflows. Their commands must be trusted already.
        library: Vec<Workflow>,
    },
    /// Say yes to a gate, a proposed plan or a tool request.
    Approve {
        /// Which one. It may be left out when only one is open.
        request: Option<RequestId>,
        /// Whether a lead starts on its plan in a new conversation.
        #[serde(default)]
        fresh: bool,
    },
    /// Say no to a gate, a proposed plan or a tool request.
    Reject {
        /// Which one. It may be left out when only one is open.
        request: Option<RequestId>,
        /// The reason, for the agent.
        why: Option<Note>,
    },
    /// Change the group's approval mode, from the next tool call on, or from the end of Plan mode.
    Mode {
        /// The new mode.
        mode: ApprovalMode,
    },
    /// Start a new run on this ended run's workspace and sessions. A lead's is headless.
    FollowUp {
        /// What to do next.
        task: Task,
    },
    /// Open this ended run's lead again, idle, as a new run with the same conversation, helpers,
    /// checklist and modes.
    Reopen {
        /// Where its person now is. It cannot be headless.
        attendance: Attendance,
    },
    /// Start a failed or stopped workflow again as a new run, which keeps the finished answers.
    Retry,
    /// Put a snapshot back into the workspace of a held or ended run.
    Restore {
        /// Which snapshot.
        to: RestoreTo,
        /// Into which of a lead's workspaces, by [`WorkView::number`](crate::WorkView::number), if
        /// not the one that was last worked in.
        #[serde(default)]
        workspace: Option<u32>,
        /// Needed where the workspace is the person's own folder.
        force: bool,
    },
    /// Take the run's ending, and those of its lead's tasks, off the needs-you list.
    Dismiss,
    /// Record that the work has been applied to the person's checkout.
    Applied {
        /// Whose, by [`WorkView::number`](crate::WorkView::number).
        #[serde(default)]
        workspace: u32,
    },
    /// Record that the group's workspace and snapshots have been removed.
    Cleaned,
}

impl Control {
    /// Whether panes may open because of it. They get the environment of whoever sent it.
    pub const fn can_open_panes(&self) -> bool {
        matches!(
            self,
            Self::Resume { .. }
                | Self::Hand { .. }
                | Self::Approve { .. }
                | Self::Reject { .. }
                | Self::FollowUp { .. }
                | Self::Reopen { .. }
                | Self::Say { .. }
                | Self::Plan { .. }
                | Self::Retry
        )
    }
}

/// A process, named so that a later process with the same pid is not taken for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// Its pid.
    pub pid: u32,
    /// When it started, in whatever form the adapter can compare after a restart.
    pub started: u64,
}

/// How a pane's program ended.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Exit {
    /// Its exit code, unless a signal ended it.
    pub code: Option<i32>,
    /// The end of what it printed, as plain text.
    pub tail: String,
}

/// What the agent adapter tells the engine about a pane.
///
/// Each launch gives exactly one of `OpenFailed`, `SessionLost` and `Exited`, as its last signal,
/// and only when all of the pane's processes are gone.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Signal {
    /// The program runs.
    Opened(Process),
    /// The program could not be started, for this reason.
    OpenFailed(String),
    /// The CLI's conversation has this id, and can be reopened by it.
    Session(SessionId),
    /// The session that the launch asked for is missing or in use, and the program has ended.
    SessionLost,
    /// The agent has this text. It comes before any call that the text causes.
    Delivered(DeliveryId),
    /// The text was typed, but nothing shows that a turn began. It will not be typed again.
    Unconfirmed {
        /// Which text.
        delivery: DeliveryId,
        /// What the pane shows.
        screen: String,
    },
    /// A lead's CLI has taken a prompt that a person typed there, with its text if the CLI says.
    Prompted(Option<String>),
    /// A lead has said this to its person, in the open. The last words of a turn come before
    /// its `TurnEnded`.
    Said(String),
    /// A lead's CLI has replaced the conversation with a summary, or a person has cleared it.
    Compacted,
    /// A person has stopped the turn with a key in the pane. No `TurnEnded` follows.
    Stopped,
    /// The pane printed or did something. Once in half a minute is often enough.
    Active,
    /// The CLI has dealt with all that was delivered, has nothing running in the background that
    /// will wake it, and waits for input.
    TurnEnded,
    /// Only a person in the pane can move it on: it shows a dialog, or holds a half-typed line
    /// that a delivery would spoil. The text says which, and quotes the screen.
    Dialog(String),
    /// The CLI keeps trying a request that fails, and may yet get through. The text says so, and
    /// quotes the screen. It holds the run as a dialog does.
    Retrying(String),
    /// The dialog or the retrying is over.
    DialogClosed,
    /// The turn failed for good: no sign-in, an unknown model, a provider's error.
    Failed(String),
    /// The turn failed in a way that may pass, such as an overloaded provider or a lost connection.
    Faltered(String),
    /// Every tool call that was allowed has returned. Only a workflow's step needs to say so.
    CallsEnded,
    /// The provider refuses more work for now.
    UsageLimit {
        /// What it said.
        words: String,
        /// When the limit resets, if it said.
        resets_at: Option<Timestamp>,
    },
    /// The agent has used this many more tokens.
    Used(Usage),
    /// The program has ended.
    Exited(Exit),
}
