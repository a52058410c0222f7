//! Holds and endings.
//!
//! A run is held in one of two ways. A stored [`Hold`] lasts until a person resumes the run. An
//! open request, or a dialog in the pane that has the turn, holds it for as long as that stands.

use serde::{Deserialize, Serialize};

use super::{Core, Cx, Run};
use crate::{Fact, HoldReason, NoticeId, PaneId, Refusal, RequestId, RunState, Timestamp};

/// A reason to hold.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Trouble {
    pub(crate) reason: HoldReason,
    pub(crate) detail: String,
    /// When a provider says that its limit resets.
    pub(crate) resets_at: Option<Timestamp>,
    /// When the run goes on by itself.
    pub(crate) lifts_at: Option<Timestamp>,
}

impl Trouble {
    pub(crate) fn new(reason: HoldReason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into(), resets_at: None, lifts_at: None }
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
        hold.chain(requests).chain(dialogs)
    }

    /// The reason of a stored hold that will not lift by itself.
    pub(crate) fn needs_resume(&self) -> Option<HoldReason> {
        let trouble = &self.hold.as_ref()?.trouble;
        trouble.lifts_at.is_none().then_some(trouble.reason)
    }

    /// Whether it is neither held nor over.
    pub(crate) fn is_working(&self, core: &Core) -> bool {
        self.ending.is_none() && self.waits(core).next().is_none()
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

    pub(super) fn hold_if_out_of_tokens(&mut self) -> bool {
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
        self.run.hold = None;
        self.record(Fact::Resumed);
        self.each_busy_pane(|cx, pane| {
            cx.brief_again(pane);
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
        self.run.hold = None;
        let notice = NoticeId(self.core.serial());
        self.run.ending = Some(Ending { state, at: self.now, failure, notice, dismissed: false });
        self.record(Fact::Ended { state });
    }

    pub(crate) fn close_panes(&mut self) {
        self.each_busy_pane(Self::close);
    }
}
