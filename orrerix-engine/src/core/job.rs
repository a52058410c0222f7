//! Jobs on a workspace.

use serde::{Deserialize, Serialize};

use super::{Core, Cx};
use crate::{Action, Base, Job, JobId, JobResult, Project, WorkOrder, WorkspaceId};

/// One of a group's workspaces, and what it is cut from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Site {
    pub(crate) number: u32,
    pub(crate) base: Option<Base>,
}

impl Core {
    /// The one workspace of a Steps run or of a workflow.
    pub(crate) fn own_site(&self) -> Site {
        Site { number: 0, base: self.spec.project.base.clone() }
    }
}

impl Cx<'_> {
    /// Orders a job unless the one that `slot` remembers is under way, and gives its result once
    /// it has one.
    pub(crate) fn job(
        &mut self,
        site: &Site,
        slot: &mut Option<JobId>,
        job: impl FnOnce() -> Job,
    ) -> Option<JobResult> {
        if slot.is_some_and(|id| self.run.jobs.contains_key(&id)) {
            return self.job_result(slot);
        }
        *slot = Some(self.order(site, job()));
        None
    }

    pub(crate) fn order(&mut self, site: &Site, job: Job) -> JobId {
        let id = JobId(self.core.serial());
        self.run.jobs.insert(id, None);
        let project =
            Project { root: self.core.spec.project.root.clone(), base: site.base.clone() };
        self.act(Action::Work(Box::new(WorkOrder {
            id,
            run: self.run.id,
            workspace: WorkspaceId { group: self.core.id, number: site.number },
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
