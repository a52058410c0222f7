//! A Steps run's part of its view.

use super::{Saving, Steps};
use crate::core::{Core, Life};
use crate::text::quote;
use crate::{CheckView, ControlKind, HandTo, ReviewView, RunState, RunView};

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
        self.bench.describe(view);
        view.work.start.clone_from(&progress.start);
        view.work.rounds.clone_from(&progress.snapshots);
        view.work.stat = progress.survey.stat;
        let worker = self.worker.pane.and_then(|pane| core.panes.get(pane));
        view.work.saving = match progress.saving {
            Saving::Ordered { .. } => true,
            Saving::Partly => worker.is_some_and(|pane| matches!(pane.life, Life::Closing(_))),
            Saving::NothingNew | Saving::Unsaved => false,
        };
        view.pull_request.clone_from(&progress.pull_request);
        view.report = progress.answer.map(|answer| quote(core.text(answer)));
        view.review = progress.verdict.as_ref().map(|verdict| ReviewView {
            outcome: verdict.outcome,
            summary: quote(core.text(verdict.summary)),
            tree: verdict.tree.clone(),
        });
        let checks = &self.bench.recipe.checks;
        let failed = progress.failed_check.as_ref().map(|failure| &failure.line);
        let failed_at = checks.iter().position(|check| Some(check) == failed);
        view.checks = (0..)
            .zip(checks)
            .map(|(at, command)| CheckView {
                command: command.clone(),
                passed: match failed_at {
                    Some(failed_at) => (at <= failed_at).then_some(at < failed_at),
                    None => progress.checked.as_ref().map(|_| true),
                },
                tree: progress.checked.as_ref().and_then(|checked| checked.tree.clone()),
            })
            .collect();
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
