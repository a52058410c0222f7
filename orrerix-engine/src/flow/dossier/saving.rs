//! The snapshots that keep work safe when nothing is going to judge it for now.

use serde::{Deserialize, Serialize};

use super::Dossier;
use crate::core::Cx;
use crate::flow::Restore;
use crate::{JobId, Refusal};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Saving {
    #[default]
    NothingNew,
    /// An agent that may write has been at work since the last snapshot.
    Unsaved,
    Ordered {
        job: JobId,
        /// Whether it could write no more by then.
        whole: bool,
    },
    /// The last was taken while it could still write.
    Partly,
}

impl Dossier {
    /// An agent that may write is at work.
    pub(in crate::flow) fn is_written_to(&mut self) {
        if !self.is_saving() {
            self.saving = Saving::Unsaved;
        }
    }

    /// Whether the last snapshot has all that has been written.
    pub(in crate::flow) fn is_saved(&self) -> bool {
        self.saving == Saving::NothingNew
    }

    pub(super) fn is_saving(&self) -> bool {
        matches!(self.saving, Saving::Ordered { .. })
    }

    /// Whether the workspace is the flow's to use, with no restore or safekeeping under way.
    pub(in crate::flow) fn is_at_hand(&self) -> bool {
        !self.bench.is_restoring() && !self.is_saving()
    }

    /// Takes a snapshot if there is something new, and another once the writers have `stopped`.
    pub(in crate::flow) fn save(&mut self, cx: &mut Cx<'_>, stopped: bool) {
        let due = self.saving == Saving::Unsaved || (self.saving == Saving::Partly && stopped);
        let previous = self.after_review.as_ref().or(self.start.as_ref());
        if due && let Some(job) = self.bench.save(cx, previous) {
            self.saving = Saving::Ordered { job, whole: stopped };
        }
    }

    /// Says whether such a snapshot has just come in, or has failed.
    pub(in crate::flow) fn collect_save(&mut self, cx: &mut Cx<'_>) -> bool {
        let Saving::Ordered { job, whole } = self.saving else { return false };
        let Some(snapshot) = self.bench.saved(cx, job) else { return false };
        self.saving = if whole { Saving::NothingNew } else { Saving::Partly };
        snapshot.into_iter().for_each(|snapshot| self.keep(snapshot));
        true
    }

    pub(in crate::flow) fn restarted(&mut self) {
        self.bench.restarted();
        if self.is_saving() {
            self.saving = Saving::Unsaved;
        }
    }

    pub(in crate::flow) fn restore(
        &mut self,
        cx: &mut Cx<'_>,
        order: Restore,
    ) -> Result<JobId, Refusal> {
        if self.is_saving() {
            return Err(Refusal::NotNow("the work is still being saved; try again".to_owned()));
        }
        self.bench.restore(cx, order, self.start.as_ref(), &self.snapshots)
    }
}
