//! Plan mode: a switch of the whole group, which is looked at for each tool call.
//!
//! An agent that has had a call refused is *parked*. It keeps its turn, is not reminded to report,
//! and is briefed again when Plan mode ends.

use super::{Cx, Excuse};
use crate::{Fact, NoticeId, PaneId, PaneRole, Refusal};

/// Why a run is held on `plan-mode`.
pub(super) const WAITING: &str = "Plan mode is on, so no agent may edit or run anything. The work \
    goes on once it is off.";

const TO_A_LEAD: &str = "Plan mode is on, so edits, commands that do more than read, checklist \
    changes and new helpers are refused. Read, search and ask what you need, then put your plan to \
    the person with `propose_plan`.";

const TO_OTHERS: &str = "Plan mode is on, so edits and commands that do more than read are \
    refused. Do not try again or look for another way. Stop here, without a report: you are \
    briefed again when Plan mode ends.";

/// For a person who asks for what must wait.
pub(super) fn refusal() -> Refusal {
    let mend = "approve a plan, or turn it off with `orrerix plan exit`";
    Refusal::NotNow(format!("this waits while Plan mode is on; {mend}"))
}

impl Cx<'_> {
    pub(crate) fn set_planning(&mut self, on: bool) {
        if std::mem::replace(&mut self.core.ledger.planning, on) == on {
            return;
        }
        self.record(Fact::Planning { on });
        if !on {
            self.run.asleep = false;
            self.each_busy_pane(|cx, pane| {
                if cx.turn_of(pane).is_some_and(|turn| turn.excuse == Some(Excuse::PlanMode)) {
                    cx.brief_again(pane);
                }
            });
        }
    }

    /// Refuses a call of one of our own tools, if Plan mode is on.
    pub(crate) fn ensure_not_planning(&mut self, pane: PaneId) -> Result<(), Refusal> {
        if self.core.ledger.planning { Err(Refusal::BadCall(self.park(pane))) } else { Ok(()) }
    }

    /// Notes that Plan mode has refused the pane's agent something, and gives the words for it.
    pub(crate) fn park(&mut self, pane: PaneId) -> String {
        if self.role(pane) == Some(PaneRole::Lead) {
            return TO_A_LEAD.to_owned();
        }
        self.turn_mut(pane).into_iter().for_each(|turn| turn.excuse = Some(Excuse::PlanMode));
        TO_OTHERS.to_owned()
    }

    /// Says whether the run waits for Plan mode to end, which a person must then be told.
    pub(crate) fn wait_on_plan_mode(&mut self, waits: bool) {
        if !(waits && self.core.ledger.planning && self.run.ending.is_none()) {
            self.run.plan_wait = None;
        } else if self.run.plan_wait.is_none() {
            self.run.plan_wait = Some(NoticeId(self.core.serial()));
        }
    }
}
