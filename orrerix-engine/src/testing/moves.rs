//! Random histories. A move is chosen among what is possible at its moment, so that histories
//! reach deep states, and it still means something after proptest has dropped the moves before it.

use proptest::collection;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::world::Owed;
use super::{World, literal};
use crate::{
    ApprovalMode, Attempt, Control, ControlKind, Event, Exit, HandTo, HoldReason, Intent, Message,
    PaneId, PaneRole, PlanMode, Report, ReportOutcome, RestoreTo, Role, Signal, Span, Timestamp,
    ToolCall, Usage,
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

impl World {
    /// Makes a move, as far as it is possible now.
    pub fn play(&mut self, one: Move) {
        let panes: Vec<PaneId> = self.programs.keys().copied().collect();
        let pane = |which: Index| (!panes.is_empty()).then(|| *which.get(&panes));
        let event = match one {
            Move::Settle => return self.settle(),
            Move::Answer(which) => {
                return self.next_owed(which).into_iter().for_each(|it| self.answer(it));
            }
            Move::Fail(which) => self.next_owed(which).and_then(|owed| self.failure(owed)),
            Move::Proceed { well, edits } => self.proceed(well, edits),
            Move::Call(which, call) => pane(which).map(|pane| Event::Call(pane, call)),
            Move::LeadCalls(call) => self.pane(Role::Lead).map(|pane| Event::Call(pane, call)),
            Move::LeadSignals(signal) => {
                let open = self.pane(Role::Lead).filter(|pane| self.programs.contains_key(pane));
                open.map(|pane| Event::Signal(pane, signal))
            }
            Move::Signal(which, signal) => pane(which).map(|pane| Event::Signal(pane, signal)),
            Move::Attempt(which) => {
                pane(which).map(|pane| attempt(pane, Intent::Edit(vec!["/etc/motd".into()])))
            }
            Move::RunTests(which) => {
                pane(which).map(|pane| attempt(pane, Intent::Command("make test".to_owned())))
            }
            Move::Edit(name) => return self.files_in(self.view().work.number).edit(name),
            Move::LoseWorktree => return self.files_in(self.view().work.number).lose(),
            Move::Control(control) => Some(Event::Control(self.run, control)),
            Move::Help => return self.help(),
            Move::Show(shown) => Some(Event::Shown(shown)),
            Move::Wait(span) => {
                self.now = self.now + span;
                Some(Event::Tick)
            }
            Move::Crash(downtime) => return self.crash(downtime),
        };
        if let Some(event) = event {
            let _ = self.send(event);
        }
    }

    /// Takes something that is owed. Each pane's answers keep their order, and so do the jobs'.
    fn next_owed(&mut self, which: Index) -> Option<Owed> {
        let lane = |owed: &Owed| (owed.pane(), matches!(owed, Owed::Job(_)));
        let chosen = lane(self.owed.get(which.index(self.owed.len().max(1)))?);
        self.owed.remove(self.owed.iter().position(|owed| lane(owed) == chosen)?)
    }

    fn failure(&mut self, owed: Owed) -> Option<Event> {
        let why = "It failed".to_owned();
        Some(match owed {
            Owed::Opened(pane) => Event::Signal(pane, Signal::OpenFailed(why)),
            Owed::Delivered(pane, delivery) => {
                Event::Signal(pane, Signal::Unconfirmed { delivery, screen: why })
            }
            Owed::Job(order) => Event::Worked(order.run, order.id, Box::new(Err(why))),
            Owed::Exited(_) | Owed::Errand(_) => {
                self.owed.push_back(owed);
                return None;
            }
        })
    }

    fn proceed(&mut self, well: bool, edits: bool) -> Option<Event> {
        let view = self.view();
        let working =
            view.panes.iter().filter(|it| it.working && self.programs.contains_key(&it.id));
        let pane = working.min_by_key(|pane| pane.role == PaneRole::Lead)?;
        let outcome = match pane.role {
            _ if pane.cli.is_none() => {
                let exit = Exit { code: Some(i32::from(!well)), tail: "Output".to_owned() };
                return Some(Event::Signal(pane.id, Signal::Exited(exit)));
            }
            PaneRole::Lead => return Some(self.lead_proceeds(&view, pane.id)),
            PaneRole::Reviewer if well => ReportOutcome::Approved,
            PaneRole::Reviewer => ReportOutcome::RequestChanges,
            role => {
                if edits && role != PaneRole::Planner {
                    self.files_of(pane.id).edit("src/login.rs");
                }
                ReportOutcome::Done
            }
        };
        Some(Event::Call(pane.id, ToolCall::Report(Report::new(outcome, "Words"))))
    }

    fn help(&mut self) {
        let view = self.view();
        if view.needs_you.is_empty() {
            return;
        }
        if view.hold.as_ref().is_some_and(|hold| hold.reason == HoldReason::CannotOpen) {
            // A workflow's steps wait for a place by themselves.
            if view.steps.is_empty() && view.lead.is_none() {
                let _ = self.control(Control::Close { pane: None });
            }
            self.wait(Span::minutes(60));
        }
        let control = match view.requests.first() {
            _ if view.controls.contains(&ControlKind::Resume) => Control::Resume { agent: None },
            _ if view.planning && view.lead.iter().all(|lead| lead.proposal.is_none()) => {
                Control::Plan { mode: PlanMode::Exit }
            }
            _ if let Some(request) = view.lead.as_ref().and_then(|lead| lead.proposal) => {
                Control::Approve { request: Some(request), fresh: false }
            }
            _ if view.needs_you.iter().any(|notice| notice.reason.is_none()) => Control::Dismiss,
            Some(request) => Control::Approve { request: Some(request.id), fresh: false },
            None => {
                for pane in view.panes.iter().filter(|pane| pane.asking) {
                    let _ = self.send(Event::Signal(pane.id, Signal::DialogClosed));
                }
                return;
            }
        };
        let _ = self.send(Event::Control(self.run, control));
    }

    /// Stops all faults: the host, the agents and the person each do their part, for at most 100
    /// rounds. Any run should end well before that, as nobody shows an idle lead any more.
    pub fn cooperate(&mut self) {
        if self.view().lead.is_some() {
            let _ = self.send(Event::Shown(false));
        }
        for _ in 0..100 {
            self.settle();
            self.wait(Span::seconds(2));
            if self.view().state.has_ended() {
                return;
            }
            self.play(if !self.view().needs_you.is_empty() {
                Move::Help
            } else {
                Move::Proceed { well: true, edits: true }
            });
        }
    }
}

fn attempt(pane: PaneId, intent: Intent) -> Event {
    let attempt = Attempt {
        tool: "Tool".to_owned(),
        intent,
        digest: String::new(),
        cwd: "/repo".into(),
        home: None,
        scratch: Vec::new(),
        patience: Span::minutes(5),
    };
    Event::Attempt(pane, Box::new(attempt))
}
