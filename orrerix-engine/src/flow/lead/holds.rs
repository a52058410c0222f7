//! What the lead is told of a hold, and of its end.

use serde::{Deserialize, Serialize};

use super::Lead;
use super::mail::{Haste, Sender};
use crate::core::{Cx, Trouble};
use crate::{HoldReason, NoticeId, PaneId};

/// The stored hold that the run was last seen in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Held {
    notice: NoticeId,
    /// Whether it is over once the person types to the lead.
    pub(super) soft: bool,
    /// Whether it came in the middle of the lead's turn.
    pub(super) cut_off: bool,
}

impl Lead {
    /// Holds the run over something that the lead knows of already.
    pub(super) fn hold_for_lead(&mut self, cx: &mut Cx<'_>, trouble: Trouble, soft: bool) {
        cx.hold(trouble);
        self.claim_hold(cx, soft);
    }

    /// Notes that the lead has just held the run.
    pub(super) fn claim_hold(&mut self, cx: &Cx<'_>, soft: bool) {
        let held = |notice| Held { notice, soft, cut_off: self.sitting.was_in_turn };
        self.sitting.held = cx.run.hold.as_ref().map(|hold| held(hold.notice));
    }

    /// Tells the lead of a hold that it has not caused, unless the person wants all to stand still.
    pub(super) fn tell_of_hold(&mut self, cx: &mut Cx<'_>, pane: PaneId) {
        let Some(hold) = &cx.run.hold else { return };
        if self.sitting.held.as_ref().is_some_and(|held| held.notice == hold.notice) {
            return;
        }
        let text = format!(
            "The run is held ({}), and the person has been told. {}\n\nYou cannot open or prompt \
             helpers until they resume it. End your turn; you are told when they have.",
            hold.trouble.reason, hold.trouble.detail
        );
        let tells = hold.trouble.reason != HoldReason::Paused && cx.life(pane).is_open();
        let cut_off =
            self.sitting.was_in_turn || self.sitting.held.as_ref().is_some_and(|it| it.cut_off);
        self.sitting.held = Some(Held { notice: hold.notice, soft: false, cut_off });
        if tells && self.sitting.on_task {
            cx.deliver(pane, text);
        }
    }

    pub(super) fn after_hold(&mut self, cx: &mut Cx<'_>, held: &Held) {
        self.stir();
        if self.sitting.on_task || held.cut_off {
            let text = "The run was held, and has been resumed. Go on from where you were. Helpers \
                that were at work go on by themselves, and report to you.";
            self.sitting.mail.post(cx.core, Sender::Nudge, Haste::Wake, text);
        }
    }
}
