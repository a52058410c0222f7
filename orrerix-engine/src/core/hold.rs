//! Holds and endings.
//!
//! A run is held in one of two ways. A stored [`Hold`] lasts until a person resumes the run. An
//! open request, Plan mode, or a dialog in the pane that has the turn, holds it for as long as that stands.

use serde::{Deserialize, Serialize};

use super::{Core, Cx, Pane, Run};
use crate::{
    Fact, HoldReason, NoticeId, PaneId, PaneRole, Refusal, RequestId, RunState, Timestamp,
};

/// How many finished tasks of one lead stay on the needs-you list.
const TIDINGS: usize = 20;

/// A reason to hold.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Trouble {
    pub(crate) reason: HoldReason,
    pub(crate) detail: String,
    pub(crate) cause: Cause,
    /// When a provider says that its limit resets.
    pub(crate) resets_at: Option<Timestamp>,
    /// When the run goes on by itself.
    pub(crate) lifts_at: Option<Timestamp>,
}

/// What a flow that can try again needs to know about a trouble.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    /// It takes a person.
    Lasting,
    /// Another attempt may well not meet it.
    Passing,
    /// The agent has had its chances to report properly.
    WrongReports,
}

/// What a request or a dialog means for the rest of a run. Its flow says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Pace {
    /// Nothing else is under way: the run is held, and its clock stands.
    Single,
    /// Nothing else can move, so the run is held; but its clock runs on.
    Stalled,
    /// Other things go on.
    Moving,
}

impl Trouble {
    pub(crate) fn caused(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }

    pub(crate) fn new(reason: HoldReason, detail: impl Into<String>) -> Self {
        Self {
            reason,
            detail: detail.into(),
            cause: Cause::Lasting,
            resets_at: None,
            lifts_at: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Hold {
    pub(crate) trouble: Trouble,
    pub(crate) notice: NoticeId,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub(crate) state: RunState,
    pub(crate) at: Timestamp,
    /// Why it could not start, if that is why it ended.
    pub(crate) failure: Option<String>,
    pub(crate) notice: NoticeId,
    /// Whether a person has taken its notice off the list.
    pub(crate) dismissed: bool,
}

/// One thing for which a run waits on a person.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wait<'a> {
    pub(crate) reason: HoldReason,
    pub(crate) detail: &'a str,
    pub(crate) notice: NoticeId,
    pub(crate) on: WaitsOn,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum WaitsOn {
    Resume,
    PlanMode,
    Request(RequestId),
    Pane(PaneId),
}

impl Run {
    /// All that the run waits for. The first is the reason that it shows.
    pub(crate) fn waits<'a>(&'a self, core: &'a Core) -> impl Iterator<Item = Wait<'a>> {
        let hold = self.hold.iter().map(|Hold { trouble, notice }| Wait {
            reason: trouble.reason,
            detail: &trouble.detail,
            notice: *notice,
            on: WaitsOn::Resume,
        });
        let requests =
            self.requests.iter().filter(|request| request.is_open()).map(|request| Wait {
                reason: request.pane().map_or(HoldReason::Gate, |_| HoldReason::Approval),
                detail: &request.text,
                notice: request.notice,
                on: WaitsOn::Request(request.id),
            });
        let dialogs =
            core.busy_panes_of(self.id).filter(|_| self.hold.is_none()).filter_map(|pane| {
                let agent = pane.agent()?;
                agent.turn.as_ref().filter(|turn| turn.is_under_way())?;
                let dialog = agent.dialog.as_ref()?;
                let (detail, notice) = (dialog.text.as_str(), dialog.notice);
                Some(Wait {
                    reason: HoldReason::Dialog,
                    detail,
                    notice,
                    on: WaitsOn::Pane(pane.id),
                })
            });
        let plan_mode = self.plan_wait.map(|notice| Wait {
            reason: HoldReason::PlanMode,
            detail: super::planning::WAITING,
            notice,
            on: WaitsOn::PlanMode,
        });
        hold.chain(plan_mode).chain(requests).chain(dialogs)
    }

    /// Whether the pane has a request or a dialog open.
    pub(crate) fn waits_on_person(&self, pane: &Pane) -> bool {
        pane.agent().is_some_and(|agent| agent.dialog.is_some())
            || self.requests.iter().any(|request| request.pane() == Some(pane.id))
    }

    /// The reason of a stored hold that will not lift by itself.
    pub(crate) fn needs_resume(&self) -> Option<HoldReason> {
        let trouble = &self.hold.as_ref()?.trouble;
        trouble.lifts_at.is_none().then_some(trouble.reason)
    }

    /// Whether it is neither held nor over.
    pub(crate) fn is_working(&self, core: &Core) -> bool {
        !self.is_halted() && (self.pace == Pace::Moving || self.waits(core).next().is_none())
    }

    pub(crate) fn clock_runs(&self, core: &Core) -> bool {
        !self.idle && (self.is_working(core) || (!self.is_halted() && self.pace == Pace::Stalled))
    }

    /// Whether it has a stored hold or is over, so that nothing new may begin.
    pub(crate) fn is_halted(&self) -> bool {
        self.ending.is_some() || self.hold.is_some()
    }
}

impl Cx<'_> {
    pub(crate) fn ensure_unfinished(&self) -> Result<(), Refusal> {
        self.run.ending.as_ref().map_or(Ok(()), |end| Err(Refusal::Ended(self.run.id, end.state)))
    }

    /// Holds the run until a person resumes it. An earlier hold that needs them too stays.
    pub(crate) fn hold(&mut self, trouble: Trouble) {
        if self.run.needs_resume().is_none() && self.run.ending.is_none() {
            self.run.hold = Some(Hold { trouble, notice: NoticeId(self.core.serial()) });
        }
    }

    /// Holds the run, and stops its panes from spending any more.
    pub(super) fn halt(&mut self, reason: HoldReason, detail: String) {
        self.each_busy_pane(Self::interrupt);
        self.hold(Trouble::new(reason, detail));
    }

    pub(crate) fn hold_if_out_of_tokens(&mut self) -> bool {
        let spent = self.run.usage.unwrap_or_default().charged().saturating_sub(self.run.granted.1);
        let passed = self.run.bounds.tokens.filter(|budget| spent >= budget.get());
        if let Some(budget) = passed {
            let detail = format!("The run has used {spent} tokens of its budget of {budget}.");
            self.halt(HoldReason::TokenBudget, detail);
        }
        passed.is_some()
    }

    /// Takes the stored hold away. Each turn that has no report is briefed again.
    pub(crate) fn lift(&mut self) {
        (self.run.hold, self.run.asleep) = (None, false);
        self.record(Fact::Resumed);
        self.each_busy_pane(|cx, pane| {
            // Other steps and helpers have been working all along.
            let one_of_many = cx.core.panes.get(pane).is_some_and(|pane| pane.name().is_some());
            if !one_of_many || cx.turn_of(pane).is_none_or(|turn| turn.stalled) {
                cx.brief_again(pane);
            }
            // Files may have changed since a check passed, so it runs again.
            if cx.role(pane) == Some(PaneRole::Check) {
                cx.discard_command(pane);
            }
            cx.touch(pane);
        });
    }

    /// Grants time and tokens afresh.
    pub(crate) fn grant(&mut self) {
        let tokens = self.run.usage.unwrap_or_default().charged();
        self.run.granted = (self.run.clock.read(self.now), tokens);
        self.run.messages_read = self.run.messages.len();
    }

    pub(crate) fn end(&mut self, state: RunState, failure: Option<String>) {
        self.take_turns_away();
        self.run.requests.clear();
        (self.run.hold, self.run.plan_wait) = (None, None);
        let notice = NoticeId(self.core.serial());
        self.run.ending = Some(Ending { state, at: self.now, failure, notice, dismissed: false });
        self.record(Fact::Ended { state });
    }

    /// Ends a run of which there is nothing to tell, and closes its panes.
    pub(crate) fn end_quietly(&mut self) {
        self.close_panes();
        self.end(RunState::Done, None);
        self.run.ending.iter_mut().for_each(|ending| ending.dismissed = true);
    }

    /// Puts a finished task on the needs-you list, from which the oldest drop out in the end.
    pub(crate) fn add_tiding(&mut self) {
        self.run.tidings.drain(..self.run.tidings.len().saturating_sub(TIDINGS - 1));
        self.run.tidings.push(NoticeId(self.core.serial()));
    }

    pub(crate) fn close_panes(&mut self) {
        self.each_busy_pane(Self::close);
    }
}
