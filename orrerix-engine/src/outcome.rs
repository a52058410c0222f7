//! What handling one event gives.

use serde::{Deserialize, Serialize};

use crate::{
    Action, Entry, HoldReason, JobId, PaneId, RecordKey, RequestId, RunId, RunState, ToolReply,
    Verdict,
};

/// The result of one event. Store `changed` and `journal` first; then reply and act.
///
/// Clocks that were due are dealt with before the event, so a refused event can still come with
/// actions and changes. The refused event itself changes nothing, but for the count of an agent's
/// wrong reports.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Outcome {
    /// The answer for whoever sent the event.
    pub reply: Result<Reply, Refusal>,
    /// The effects to carry out, in order.
    pub actions: Vec<Action>,
    /// What happened, for the history.
    pub journal: Vec<Entry>,
    /// The records to store again, or to delete where [`Group::record`](crate::Group::record)
    /// has none.
    pub changed: Vec<RecordKey>,
}

/// The answer to an event that was accepted.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// There is nothing to add.
    Accepted,
    /// A run has started.
    Started(RunId),
    /// The result of a tool call.
    Tool(ToolReply),
    /// The verdict on an attempt.
    Verdict(Verdict),
    /// A person must decide on the attempt. The verdict follows as [`Action::Rule`].
    Pending(RunId, RequestId),
    /// What the person asked for is done when this job is.
    Working(JobId),
}

/// Why an event was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Refusal {
    /// The group has no such run.
    #[error("there is no run {0}")]
    UnknownRun(RunId),
    /// The run has no such pane, or the pane has no program.
    #[error("pane {0} is not open")]
    PaneNotOpen(PaneId),
    /// The run is over.
    #[error("run {0} has ended ({1})")]
    Ended(RunId, RunState),
    /// The run is not over.
    #[error("run {0} has not ended; let it finish, or stop it first")]
    NotEnded(RunId),
    /// A plain folder has room for one run at a time.
    #[error(
        "run {0} is working in this folder, and two runs would mix their changes; let it finish, or stop it"
    )]
    FolderInUse(RunId),
    /// The run is working.
    #[error("run {0} is not held; it is {1}")]
    NotHeld(RunId, RunState),
    /// The run is held already.
    #[error("run {0} is already held ({1})")]
    AlreadyHeld(RunId, HoldReason),
    /// The run waits for an answer, which resuming is not.
    #[error("run {0} waits for an answer; approve or reject request {1}")]
    NeedsAnswer(RunId, RequestId),
    /// The run waits for a person in one of its panes.
    #[error("pane {0} waits for you; attach to it and answer there, or close it and resume")]
    NeedsPerson(PaneId),
    /// No such request is open.
    #[error("run {0} has no such open request")]
    NoRequest(RunId),
    /// More than one request is open.
    #[error("several requests are open; name one of {}", crate::text::list(.0))]
    WhichRequest(Vec<RequestId>),
    /// The control does not apply as things stand. The text says why.
    #[error("{0}")]
    NotNow(String),
    /// The agent reported without holding the turn.
    #[error("you do not hold the turn, so this report moved nothing; wait for your next brief")]
    NotYourTurn,
    /// The agent's call is wrong in itself. The text says how to mend it.
    #[error("{0}")]
    BadCall(String),
}
