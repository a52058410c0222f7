//! A store that takes nothing. The runs that wait for it cannot say so themselves, since saying so
//! would have to be stored, so the driver says it for them.

use std::sync::Arc;

use super::run_loop::RunLoop;
use super::{PortError, load};
use crate::{HoldReason, HoldView, Notice, NoticeId, RunId, RunState, RunView, Span, Timestamp};

/// Shows a run that would be working as held, for this reason.
pub(super) fn show(view: &mut RunView, detail: &str, now: Timestamp) {
    if view.state.has_ended() || view.is_at_rest() {
        return;
    }
    let (reason, lifts_at) = (HoldReason::Storage, Some(now + Span::seconds(1)));
    let flow = view.chip.split(' ').next().unwrap_or_default();
    view.chip = format!("{flow} · held: {reason}");
    view.hold = Some(HoldView { reason, detail: detail.to_owned(), resets_at: None, lifts_at });
    view.state = RunState::Held;
}

impl RunLoop {
    /// What has happened in these runs cannot be stored. The person is told once.
    pub(super) fn begin_outage(&mut self, runs: &[RunId], why: &PortError) {
        let detail = format!(
            "Nothing can be stored, so the run stands still: {why}\nIt goes on by itself once that is mended."
        );
        if self.outage.send_replace(Some(detail.clone())).is_some() {
            return;
        }
        self.tell_frontends(runs);
        let Some(&run) = runs.first() else { return };
        let caller = self.active.get(&run.group).and_then(|active| active.caller.as_ref());
        let (caller, ports) = (Arc::clone(caller.unwrap_or(&self.ports.host)), self.ports.clone());
        tokio::spawn(async move {
            let (group, now) = (load(ports.store.as_ref(), run.group).await, ports.clock.now());
            if let Some(mut view) = group.ok().and_then(|group| group.view(run, now)) {
                show(&mut view, &detail, now);
                let wait = Some((HoldReason::Storage, detail.as_str(), None));
                ports.notifier.announce(Notice::new(NoticeId(0), now, &view, wait), caller).await;
            }
        });
    }

    pub(super) fn end_outage(&mut self) {
        if self.outage.send_if_modified(|outage| outage.take().is_some()) {
            self.tell_frontends(&[]);
        }
    }

    fn tell_frontends(&mut self, runs: &[RunId]) {
        self.listeners.retain(|listener| listener.tell(runs));
        self.watchers.values().for_each(|watchers| watchers.send_replace(()));
    }
}
