//! Random histories. A move is chosen among what is possible at its moment, so that histories
//! reach deep states, and it still means something after proptest has dropped the moves before it.

use proptest::collection;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::literal;
use crate::{
    ApprovalMode, Control, Exit, HandTo, Message, PlanMode, Report, RestoreTo, Signal, Span,
    Timestamp, ToolCall, Usage,
};

/// One thing that an agent, a person, the host or time does.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Move {
    /// The host does all that it has been asked.
    Settle,
    /// The host does one of those things.
    Answer(Index),
    /// One of those things fails.
    Fail(Index),
    /// Whoever has the turn ends it well, or with findings or a failed check.
    Proceed {
        /// Whether it goes well.
        well: bool,
        /// Whether a worker changes a file first.
        edits: bool,
    },
    /// Some agent calls a tool, whether or not it should.
    Call(Index, ToolCall),
    /// The lead, if there is one, calls a tool.
    LeadCalls(ToolCall),
    /// Its pane gives a signal.
    LeadSignals(Signal),
    /// Some pane gives a signal.
    Signal(Index, Signal),
    /// Some agent tries to write outside its workspace.
    Attempt(Index),
    /// Some agent starts the project's tests.
    RunTests(Index),
    /// A file changes.
    Edit(&'static str),
    /// The worktree is deleted.
    LoseWorktree,
    /// The person does something, whether or not it applies.
    Control(Control),
    /// The person does what the run asks of them.
    Help,
    /// A frontend shows the panes, or ceases to.
    Show(bool),
    /// Time passes, and no tick is sent until it has.
    Wait(Span),
    /// The machine sleeps, or its clock is set.
    Jump {
        /// By how much the clock jumps.
        by: Span,
        /// Whether it jumps forwards, as after a sleep.
        forwards: bool,
    },
    /// The host is killed, and comes back after a while.
    Crash(Span),
}

/// Histories of this many moves.
pub fn moves(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Move>> {
    collection::vec(any_move(), count)
}

pub(super) fn any_move() -> impl Strategy<Value = Move> {
    let some = any::<Index>;
    let spans = || select(vec![1, 45, 400, 3_700, 20_000]).prop_map(Span::seconds);
    prop_oneof![
        20 => Just(Move::Settle),
        12 => some().prop_map(Move::Answer),
        1 => some().prop_map(Move::Fail),
        22 => (any::<bool>(), proptest::bool::weighted(0.8)).prop_map(|(well, edits)| Move::Proceed { well, edits }),
        4 => (some(), calls()).prop_map(|(pane, call)| Move::Call(pane, call)),
        9 => (some(), signals()).prop_map(|(pane, signal)| Move::Signal(pane, signal)),
        3 => some().prop_map(Move::Attempt),
        2 => some().prop_map(Move::RunTests),
        2 => select(vec!["src/login.rs", "tests/login.rs", "new.txt"]).prop_map(Move::Edit),
        1 => prop_oneof![Just(Move::LoseWorktree), any::<bool>().prop_map(Move::Show)],
        7 => controls().prop_map(Move::Control),
        12 => Just(Move::Help),
        4 => spans().prop_map(Move::Wait),
        2 => spans().prop_map(Move::Crash),
        1 => (spans(), any::<bool>()).prop_map(|(by, forwards)| Move::Jump { by, forwards }),
    ]
}

fn calls() -> impl Strategy<Value = ToolCall> {
    let report = |outcome: &str| {
        ToolCall::Report(Report {
            outcome: outcome.to_owned(),
            summary: "Words".to_owned(),
            pull_request: None,
        })
    };
    let mut calls = ["done", "blocked", "approved", "request-changes", "LGTM"].map(report).to_vec();
    calls.push(ToolCall::Message(Message { text: "A question".to_owned() }));
    let steps = serde_json::json!([{ "id": "a", "task": "Look" }, { "id": "b", "task": "Sum up", "input_from": ["a"] }]);
    let nested = ToolCall::parse("run_workflow", serde_json::json!({ "steps": steps }));
    calls.extend(nested.iter().chain(&nested).cloned());
    select(calls)
}

fn signals() -> impl Strategy<Value = Signal> {
    let words = || "Words".to_owned();
    select(vec![
        Signal::Session(literal("session")),
        Signal::SessionLost,
        Signal::Active,
        Signal::TurnEnded,
        Signal::TurnEnded,
        Signal::TurnEnded,
        Signal::Dialog(words()),
        Signal::DialogClosed,
        Signal::Failed(words()),
        Signal::Faltered(words()),
        Signal::CallsEnded,
        Signal::UsageLimit { words: words(), resets_at: None },
        Signal::UsageLimit { words: words(), resets_at: Some(Timestamp(1_800_003_000_000)) },
        Signal::Used(Usage { input: 900, output: 100, cache_write: 0, cache_read: 50_000 }),
        Signal::Exited(Exit { code: Some(1), tail: words() }),
    ])
}

fn controls() -> impl Strategy<Value = Control> {
    let common = select(vec![
        Control::Pause,
        Control::Resume { agent: None },
        Control::Resume { agent: Some(literal("other")) },
        Control::Note { text: literal("A note") },
        Control::Hand { to: HandTo::Worker },
        Control::Hand { to: HandTo::Reviewer },
        Control::Close { pane: None },
        Control::Approve { request: None, fresh: false },
        Control::Reject { request: None, why: None },
        Control::Mode { mode: ApprovalMode::Default },
        Control::FollowUp { task: literal("More") },
        Control::Restore { to: RestoreTo::Work, workspace: None, force: true },
        Control::Restore { to: RestoreTo::Round(0), workspace: None, force: true },
        Control::Plan { mode: PlanMode::Enter },
        Control::Plan { mode: PlanMode::Exit },
        Control::Dismiss,
        Control::Retry,
    ]);
    prop_oneof![30 => common, 1 => Just(Control::Stop)]
}
