//! A group as records: small pieces that can be stored one at a time.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Group, Slot};
use crate::core::{Checklist, Core, Errand, Ledger, Pane};
use crate::flow::{StepPlan, StepState};
use crate::id::TextId;
use crate::{ErrandId, FsPath, GroupId, GroupSpec, Notice, NoticeId, PaneId};

/// The version of the records' serialised form.
const FORMAT: u32 = 1;

/// Names a record within its group. Its `Display` form is unique, short and stable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum RecordKey {
    /// The group's spec, which is written once.
    Group,
    /// The group's counters and switches.
    Ledger,
    /// The group's checklist.
    Checklist,
    /// A run, by its number.
    Run(u32),
    /// A pane, by its number.
    Pane(u32),
    /// What a workflow's step is to do, which is written once.
    StepPlan(u32),
    /// How far that step has come.
    Step(u32),
    /// A long text, which is written once.
    Text(u64),
    /// An item of the needs-you list.
    Notice(u64),
    /// A document or an announcement that is still owed.
    Errand(u64),
}

impl fmt::Display for RecordKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Group => f.write_str("group"),
            Self::Ledger => f.write_str("ledger"),
            Self::Checklist => f.write_str("checklist"),
            Self::Run(number) => write!(f, "run/{number}"),
            Self::Pane(number) => write!(f, "pane/{number}"),
            Self::StepPlan(number) => write!(f, "step-plan/{number}"),
            Self::Step(number) => write!(f, "step/{number}"),
            Self::Text(number) => write!(f, "text/{number}"),
            Self::Notice(number) => write!(f, "notice/{number}"),
            Self::Errand(number) => write!(f, "errand/{number}"),
        }
    }
}

/// One piece of a group's state. Store it in a self-describing format such as JSON; what is in it
/// is the engine's own affair.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Record(Body);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Body {
    Group { format: u32, id: GroupId, spec: GroupSpec },
    Ledger(Ledger),
    Checklist(Checklist),
    Run(Box<Slot>),
    Pane(Pane),
    StepPlan(u32, Arc<StepPlan>),
    Step(u32, StepState),
    Text(TextId, Arc<str>),
    Notice(Notice),
    Errand(ErrandId, Errand),
}

impl Record {
    /// Its name within its group.
    pub fn key(&self) -> RecordKey {
        match &self.0 {
            Body::Group { .. } => RecordKey::Group,
            Body::Ledger(_) => RecordKey::Ledger,
            Body::Checklist(_) => RecordKey::Checklist,
            Body::Run(slot) => RecordKey::Run(slot.run.id.number),
            Body::Pane(pane) => RecordKey::Pane(pane.id.number),
            Body::StepPlan(number, _) => RecordKey::StepPlan(*number),
            Body::Step(number, _) => RecordKey::Step(*number),
            Body::Text(id, _) => RecordKey::Text(id.0),
            Body::Notice(notice) => RecordKey::Notice(notice.id.0),
            Body::Errand(id, _) => RecordKey::Errand(id.0),
        }
    }
}

/// Why some records do not make a group.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RestoreError {
    /// A later release wrote them.
    #[error("it was stored in format {0}, by a newer orrerix; upgrade to open it")]
    Newer(u32),
    /// One is missing.
    #[error("its record `{0}` is missing")]
    Missing(RecordKey),
}

impl Group {
    /// The record with this key, if the group has one.
    pub fn record(&self, key: RecordKey) -> Option<Record> {
        let core = &self.core;
        let pane = |number| PaneId { group: core.id, number };
        Some(Record(match key {
            RecordKey::Group => {
                Body::Group { format: FORMAT, id: core.id, spec: core.spec.clone() }
            }
            RecordKey::Ledger => Body::Ledger(core.ledger.clone()),
            RecordKey::Checklist => Body::Checklist(core.checklists.get(())?.clone()),
            RecordKey::Run(number) => {
                Body::Run(Box::new(self.runs.get((number as usize).checked_sub(1)?)?.clone()))
            }
            RecordKey::Pane(number) => Body::Pane(core.panes.get(pane(number))?.clone()),
            RecordKey::StepPlan(number) => {
                Body::StepPlan(number, core.steps.plans.get(number)?.clone())
            }
            RecordKey::Step(number) => Body::Step(number, core.steps.state(number)?.clone()),
            RecordKey::Text(id) => Body::Text(TextId(id), core.texts.get(TextId(id))?.clone()),
            RecordKey::Notice(id) => Body::Notice(core.notices.get(NoticeId(id))?.clone()),
            RecordKey::Errand(id) => {
                Body::Errand(ErrandId(id), core.errands.get(ErrandId(id))?.clone())
            }
        }))
    }

    /// All of its records.
    pub fn snapshot(&self) -> Vec<Record> {
        let core = &self.core;
        let keys = [RecordKey::Group, RecordKey::Ledger, RecordKey::Checklist]
            .into_iter()
            .chain(self.runs().map(|run| RecordKey::Run(run.number)))
            .chain(core.panes.keys().map(|pane| RecordKey::Pane(pane.number)))
            .chain(
                core.steps
                    .plans
                    .keys()
                    .flat_map(|it| [RecordKey::StepPlan(it), RecordKey::Step(it)]),
            )
            .chain(core.texts.keys().map(|id| RecordKey::Text(id.0)))
            .chain(core.notices.keys().map(|id| RecordKey::Notice(id.0)))
            .chain(core.errands.keys().map(|id| RecordKey::Errand(id.0)));
        keys.filter_map(|key| self.record(key)).collect()
    }

    /// The group that these records, in any order, were taken from. If its host has stopped in
    /// between, its first event should be [`Event::Restarted`](crate::Event::Restarted).
    ///
    /// # Errors
    /// If a newer release wrote them, or one that the group cannot do without is missing.
    pub fn restore(mut records: Vec<Record>, documents: FsPath) -> Result<Self, RestoreError> {
        records.sort_by_key(Record::key);
        let mut records = records.into_iter().map(|record| record.0);
        let mut core = match records.next() {
            Some(Body::Group { format: FORMAT, id, spec }) => Core::new(id, spec, documents),
            Some(Body::Group { format, .. }) => return Err(RestoreError::Newer(format)),
            _ => return Err(RestoreError::Missing(RecordKey::Group)),
        };
        let Some(Body::Ledger(ledger)) = records.next() else {
            return Err(RestoreError::Missing(RecordKey::Ledger));
        };
        core.ledger = ledger;
        let mut runs = Vec::new();
        for record in records {
            match record {
                Body::Group { .. } | Body::Ledger(_) => {}
                Body::Checklist(checklist) => core.checklists.load((), checklist),
                Body::Run(slot) => runs.push(*slot),
                Body::Pane(pane) => {
                    core.busy.extend(pane.is_busy().then_some(pane.id));
                    core.panes.load(pane.id, pane);
                }
                Body::StepPlan(number, plan) => core.steps.plans.load(number, plan),
                Body::Step(number, state) => core.steps.load(number, state),
                Body::Text(id, text) => {
                    core.text_bytes += text.len();
                    core.texts.load(id, text);
                }
                Body::Notice(notice) => core.notices.load(notice.id, notice),
                Body::Errand(id, errand) => core.errands.load(id, errand),
            }
        }
        let group = Self { core, runs, unstored: false };
        group.first_missing().map_or(Ok(group), |key| Err(RestoreError::Missing(key)))
    }

    /// Runs, panes and steps are numbered without gaps, and the ledger has their counts.
    fn first_missing(&self) -> Option<RecordKey> {
        let (ledger, group) = (&self.core.ledger, self.core.id);
        let numbers = self.runs().map(|run| Some(run.number)).chain(std::iter::repeat(None));
        let run = (1..=ledger.runs).zip(numbers).find(|(number, found)| Some(*number) != *found);
        let pane = (1..=ledger.panes)
            .find(|&number| self.core.panes.get(PaneId { group, number }).is_none());
        run.map(|(number, _)| RecordKey::Run(number)).or(pane.map(RecordKey::Pane)).or_else(|| {
            let steps = &self.core.steps;
            let plan = (0..ledger.steps).find(|step| steps.plans.get(*step).is_none());
            plan.map(RecordKey::StepPlan)
                .or((0..ledger.steps).find(|it| steps.state(*it).is_none()).map(RecordKey::Step))
        })
    }

    pub(super) fn collect_changes(&mut self, changed: &mut Vec<RecordKey>) {
        let core = &mut self.core;
        changed.extend(core.panes.take_written().map(|pane| RecordKey::Pane(pane.number)));
        changed.extend(core.steps.plans.take_written().map(RecordKey::StepPlan));
        changed.extend(core.steps.take_written().map(RecordKey::Step));
        changed.extend(core.checklists.take_written().map(|()| RecordKey::Checklist));
        changed.extend(core.texts.take_written().map(|id| RecordKey::Text(id.0)));
        changed.extend(core.notices.take_written().map(|id| RecordKey::Notice(id.0)));
        changed.extend(core.errands.take_written().map(|id| RecordKey::Errand(id.0)));
        if changed.is_empty() {
            return;
        }
        if std::mem::take(&mut self.unstored) {
            changed.extend([RecordKey::Group, RecordKey::Ledger]);
        }
        changed.sort_unstable();
        changed.dedup();
        core.busy.retain(|id| core.panes.get(*id).is_some_and(Pane::is_busy));
    }
}
