//! Jobs on a workspace.

use super::Cx;
use crate::{Action, Job, JobId, JobResult, WorkOrder};

impl Cx<'_> {
    /// Orders a job unless the one that `slot` remembers is under way, and gives its result once
    /// it has one.
    pub(crate) fn job(
        &mut self,
        slot: &mut Option<JobId>,
        job: impl FnOnce() -> Job,
    ) -> Option<JobResult> {
        if slot.is_some_and(|id| self.run.jobs.contains_key(&id)) {
            return self.job_result(slot);
        }
        *slot = Some(self.order(job()));
        None
    }

    pub(crate) fn order(&mut self, job: Job) -> JobId {
        let id = JobId(self.core.serial());
        self.run.jobs.insert(id, None);
        let project = self.core.spec.project.clone();
        self.act(Action::Work(Box::new(WorkOrder {
            id,
            run: self.run.id,
            workspace: self.core.id.into(),
            project,
            job,
        })));
        id
    }

    /// Takes the result of the job that `slot` remembers, if it has one, and orders nothing.
    pub(crate) fn job_result(&mut self, slot: &mut Option<JobId>) -> Option<JobResult> {
        let id = slot.take_if(|id| matches!(self.run.jobs.get(id), Some(Some(_))))?;
        self.run.jobs.remove(&id)?
    }

    /// Gives up a job. Its result will be ignored.
    pub(crate) fn abandon(&mut self, slot: &mut Option<JobId>) {
        if let Some(id) = slot.take() {
            self.run.jobs.remove(&id);
        }
    }
}
