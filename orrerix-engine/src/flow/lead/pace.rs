//! Whether a lead's run gets on by itself, waits for its person, or may end.

use super::Lead;
use super::attend::{gives_signals, is_at_rest};
use crate::core::{Cx, Life, Pace};
use crate::{PaneId, Span};

/// How long an idle lead stays open while no frontend shows it.
const ALONE: Span = Span::seconds(5);

impl Lead {
    /// Tells the core whether anything moves besides what waits on a person.
    pub(super) fn set_pace(&mut self, cx: &mut Cx<'_>, pane: PaneId) {
        let (mut pace, mut wake) = (Pace::Single, None::<Span>);
        for (own, due) in self.helpers.iter().map(|helper| helper.pace(cx)) {
            (pace, wake) = (pace.max(own), wake.into_iter().chain(due).min());
        }
        let mut panes = cx.core.busy_panes_of(cx.run.id);
        let hosts_work = cx.run.jobs.values().any(Option::is_none)
            || panes.any(|it| {
                it.agent().is_none() && it.life.is_open() || matches!(it.life, Life::Closing(_))
            });
        drop(panes);
        self.sitting.moving = pace == Pace::Moving || hosts_work;
        // One that gives no signals is taken to be waiting for its helpers, if it has any.
        let works = !is_at_rest(cx, pane)
            && (gives_signals(cx, pane) || !self.has_helpers_at_work())
            && cx.core.panes.get(pane).is_some_and(|pane| !cx.run.waits_on_person(pane));
        (cx.run.pace, cx.run.wake) =
            (if works || self.sitting.moving { Pace::Moving } else { pace }, wake);
    }

    /// Whether a task stands still because of Plan mode, with no proposal that would end that.
    pub(super) fn waits_on_plan_mode(&self, cx: &Cx<'_>, pane: PaneId) -> bool {
        let rests =
            is_at_rest(cx, pane) || (!gives_signals(cx, pane) && self.has_helpers_at_work());
        self.sitting.on_task
            && rests
            && !self.sitting.moving
            && !self.plan.is_pending()
            && cx.run.hold.is_none()
    }

    /// Whether nothing would be lost, and nobody left waiting, if the run ended now.
    pub(super) fn is_at_leisure(&self, cx: &Cx<'_>) -> bool {
        !self.sitting.on_task
            && !cx.run.is_halted()
            && cx.run.requests.is_empty()
            && !self.sitting.mail.wakes()
            && !self.plan.is_pending()
    }

    /// No hidden agent is left running.
    pub(super) fn close_if_alone(&mut self, cx: &mut Cx<'_>, pane: PaneId) {
        if cx.core.ledger.shown || !self.is_at_leisure(cx) || !is_at_rest(cx, pane) {
            self.sitting.alone_since = None;
            return;
        }
        let since = self.sitting.alone_since.map_or(cx.now, |since| since.min(cx.now));
        let end = *self.sitting.alone_since.insert(since) + ALONE;
        if end <= cx.now {
            cx.end_quietly();
        } else {
            cx.run.wake_at = Some(end);
        }
    }
}
