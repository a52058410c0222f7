//! What follows when the lead's turn has ended and nothing is going to wake it.
//!
//! It is told to go on with its checklist if it continues by itself. Otherwise, in a task, it is
//! reminded once to report, and then the run holds: a task never stands still in silence.

use serde::{Deserialize, Serialize};

use super::Lead;
use super::attend::{gives_signals, is_at_rest};
use super::mail::{Haste, Sender};
use crate::core::{Core, Cx, Trouble};
use crate::{Attendance, Fact, HoldReason, PaneId, PaneRole, StopReason, TaskStatus};

/// After this many continuations in a row without a tool call, there are no more.
const TOOLLESS: u8 = 3;

/// What a last paragraph says when it waits for an answer without a question mark.
const OFFERS: [&str; 12] = [
    "let me know",
    "would you like",
    "if you'd like",
    "if you would like",
    "if you want",
    "want me to",
    "shall i ",
    "should i ",
    "please confirm",
    "please approve",
    "awaiting your",
    "waiting for your",
];

/// How far the lead has continued by itself since the person's last request.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Continuing {
    /// Whether the checklist belongs to that request.
    pub(super) current: bool,
    pub(super) attempts: u8,
    /// How many continuations in a row before the last called no tool.
    toolless: u8,
    stalled: bool,
}

/// The last paragraph of what a lead has said, if that asks the person something or offers to act.
pub(super) fn ends_in_question(text: &str) -> Option<&str> {
    let last = text.trim_end().rsplit("\n\n").next()?;
    let words = last.to_lowercase().replace('’', "'");
    let asks = |line: &str| {
        line.trim_end_matches([' ', '*', '_', ')', '"', '\r']).ends_with(['?', '？', '؟'])
    };
    (last.lines().any(asks) || OFFERS.iter().any(|offer| words.contains(offer))).then_some(last)
}

pub(super) fn says_continue(text: &str) -> bool {
    let first = text.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    first.is_some_and(|word| word.eq_ignore_ascii_case("continue"))
}

impl Lead {
    /// The lead has a new request of the person's.
    pub(super) fn begin_request(&mut self, cx: &mut Cx<'_>, pane: PaneId, continues: bool) {
        self.sitting.continuing = Continuing { current: continues, ..Continuing::default() };
        cx.agent_mut(pane).into_iter().for_each(|agent| agent.toolless = false);
    }

    /// Why a lead that has stopped does not go on with its checklist. `None` means that it does.
    pub(super) fn stop_reason(&self, core: &Core) -> Option<StopReason> {
        let (sitting, continuing) = (&self.sitting, &self.sitting.continuing);
        let left = || core.checklist().into_iter().flat_map(|list| list.unfinished());
        let by_itself = self.auto_continue.on && self.attendance == Attendance::Pane;
        Some(match () {
            () if left().next().is_none() => StopReason::TurnEnded,
            () if sitting.stopped.is_some() => StopReason::Stopped,
            () if left().all(|item| item.status == TaskStatus::Blocked) => StopReason::AllBlocked,
            () if sitting.question.is_some() || self.plan.is_pending() => StopReason::NeedsInput,
            () if continuing.stalled => StopReason::NoProgress,
            () if continuing.attempts >= self.auto_continue.limit.get() => {
                StopReason::ContinuationLimit
            }
            () if by_itself && continuing.current && !core.ledger.planning => return None,
            () => StopReason::TurnEnded,
        })
    }

    pub(super) fn after_turn(&mut self, cx: &mut Cx<'_>, pane: PaneId) {
        let rests =
            is_at_rest(cx, pane) || (!gives_signals(cx, pane) && self.sitting.stopped.is_some());
        let awaited =
            self.sitting.mail.wakes() || self.has_helpers_at_work() || self.plan.is_pending();
        if !rests || awaited || cx.has_request(pane) || !cx.life(pane).is_open() {
            return;
        }
        cx.complete_checklist();
        let toolless = cx.agent(pane).is_some_and(|agent| agent.toolless);
        let continuing = &mut self.sitting.continuing;
        continuing.stalled |= toolless && continuing.toolless + 1 >= TOOLLESS;
        let attended = self.attendance != Attendance::Headless;
        if self.stop_reason(cx.core).is_none() {
            self.continue_checklist(cx, pane, toolless);
        } else if !self.sitting.on_task || (attended && cx.core.ledger.planning) {
        } else if let Some(trouble) = self.sitting.stopped.clone() {
            self.hold_for_lead(cx, trouble, true);
        } else if let Some(question) = self.sitting.question.as_ref().filter(|_| attended) {
            let detail = format!("The lead asks, and waits in its pane: {question}");
            self.hold_for_lead(cx, Trouble::new(HoldReason::Message, detail), true);
        } else if std::mem::replace(&mut self.sitting.reminded, true) {
            let detail = "The lead ended its turn with no helper at work and no report, and again \
                when reminded. Tell it what to do, or resume.";
            self.hold_for_lead(cx, Trouble::new(HoldReason::NoReport, detail), true);
        } else {
            let text = if cx.core.ledger.planning {
                "You stopped in Plan mode without a proposal, and the person is away. Call \
                 `propose_plan`, or `report` with `blocked` and what you need to know."
            } else {
                "You stopped with no helper at work and without calling `report`, and the run is \
                 waiting for it. Call it now: `done`, with where the work is and what is left \
                 open, or `blocked`, with what you need."
            };
            cx.record(Fact::Reminded { pane, role: PaneRole::Lead });
            self.sitting.mail.post(cx.core, Sender::Nudge, Haste::Wake, text);
        }
    }

    fn continue_checklist(&mut self, cx: &mut Cx<'_>, pane: PaneId, was_toolless: bool) {
        let continuing = &mut self.sitting.continuing;
        continuing.attempts += 1;
        continuing.toolless = if was_toolless { continuing.toolless + 1 } else { 0 };
        cx.record(Fact::Continued {
            attempt: continuing.attempts,
            limit: self.auto_continue.limit.get(),
        });
        cx.agent_mut(pane).into_iter().for_each(|agent| agent.toolless = true);
        let text = "Auto-continue: your checklist has unfinished items, and the person has asked \
            that you keep going. Take the next one, or mark as blocked what cannot be done.";
        self.sitting.mail.post(cx.core, Sender::Nudge, Haste::Wake, text);
    }
}
