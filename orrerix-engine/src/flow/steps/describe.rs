//! A Steps run's part of its view.

use super::Steps;
use crate::core::{Core, Life};
use crate::text::quote;
use crate::{ControlKind, HandTo, RunState, RunView};

impl Steps {
    pub(super) fn fill_in(&self, core: &Core, view: &mut RunView) {
        let progress = &self.progress;
        view.rounds = self.reviewer.as_ref().map(|_| self.rounds.get());
        let counted = matches!(
            view.state,
            RunState::Working | RunState::Checking | RunState::Reviewing | RunState::Fixing
        );
        view.chip = match (&view.hold, view.rounds.filter(|_| counted)) {
            (Some(hold), _) => format!("quick · held: {}", hold.reason),
            (None, Some(rounds)) => format!("quick {}/{rounds} · {}", view.round, view.state),
            (None, None) => format!("quick · {}", view.state),
        };
        let worker = self.worker.pane.and_then(|pane| core.panes.get(pane));
        let closing = worker.is_some_and(|pane| matches!(pane.life, Life::Closing(_)));
        view.turn_to(self.dossier.describe(core, closing));
        view.pull_request.clone_from(&progress.pull_request);
        view.report = progress.answer.map(|answer| quote(core.text(answer)));
        if view.state.has_ended() {
            view.controls.push(ControlKind::FollowUp);
        } else {
            let hands = [
                (HandTo::Worker, ControlKind::HandToWorker),
                (HandTo::Reviewer, ControlKind::HandToReviewer),
            ];
            let possible = hands.into_iter().filter(|(to, _)| self.hand_obstacle(*to).is_none());
            view.controls.extend(possible.map(|(_, control)| control));
        }
    }
}
