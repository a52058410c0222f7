//! What every flow shares: panes, turns, commands, jobs, requests, holds, clocks and notices.
//!
//! A flow is a function that is asked again after each event. It calls [`Cx::turn`],
//! [`Cx::command`], [`Cx::job`] or [`Cx::gate`] for the thing that it needs next. Each of them
//! starts that thing if it is not under way, and gives its result once there is one. A resume, a
//! restart and a lost session therefore need no code in a flow: the core forgets that the thing
//! was under way, and the next call starts it again.

mod alarm;
mod calls;
mod checklist;
mod command;
mod control;
mod cut_short;
mod errand;
mod hold;
mod job;
mod pane;
mod planning;
mod request;
mod room;
mod signal;
mod standing;
mod table;
mod turn;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::checklist::Checklist;
pub(crate) use self::command::{Failure, Order};
pub(crate) use self::errand::Errand;
pub(crate) use self::hold::{Cause, Ending, Hold, Pace, Trouble, Wait, WaitsOn};
pub(crate) use self::job::Site;
pub(crate) use self::pane::{Life, Occupant, Pane};
pub(crate) use self::request::{Answer, Request};
pub(crate) use self::table::Table;
pub(crate) use self::turn::{Briefing, Excuse, Said, TurnEnd};
use crate::flow::StepTable;
use crate::id::TextId;
use crate::time::Stopwatch;
use crate::{
    Action, ApprovalMode, Bounds, Entry, ErrandId, Fact, FsPath, GroupId, GroupSpec, JobId,
    JobResult, Notice, NoticeId, PaneId, RunId, RunState, Span, Timestamp, TreeId, Usage,
};

/// The state of a group that belongs to no one run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Core {
    pub(crate) id: GroupId,
    pub(crate) spec: GroupSpec,
    /// Where the host keeps documents. It is not stored, so that the data folder can move.
    pub(crate) documents: FsPath,
    pub(crate) ledger: Ledger,
    pub(crate) panes: Table<PaneId, Pane>,
    /// The panes that are busy, so that an event's cost does not grow with the finished ones.
    /// While an event is handled it may also hold some that no longer are.
    pub(crate) busy: BTreeSet<PaneId>,
    pub(crate) texts: Table<TextId, Arc<str>>,
    /// The size of them all. None is ever removed.
    pub(crate) text_bytes: usize,
    pub(crate) notices: Table<NoticeId, Notice>,
    pub(crate) errands: Table<ErrandId, Errand>,
    /// The steps of its workflows, which are too many for their run's own record.
    pub(crate) steps: StepTable,
    /// It has one row, once the group has had a checklist.
    pub(crate) checklists: Table<(), Checklist>,
}

/// A group's counters and switches.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ledger {
    serial: u64,
    pub(crate) runs: u32,
    pub(crate) panes: u32,
    pub(crate) steps: u32,
    pub(crate) workspaces: u32,
    pub(crate) mode: ApprovalMode,
    pub(crate) planning: bool,
    pub(crate) shown: bool,
    /// When agents were started in the last hour, if that is limited.
    spawns: VecDeque<Timestamp>,
    /// The work that was last applied to the person's checkout, from each workspace.
    pub(crate) applied: BTreeMap<u32, TreeId>,
    pub(crate) cleaned: bool,
}

/// The part of a run that is the same in every flow.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) id: RunId,
    pub(crate) task: TextId,
    pub(crate) bounds: Bounds,
    pub(crate) started: Timestamp,
    /// When it last changed. After a crash, its clock is stopped here.
    pub(crate) changed: Timestamp,
    pub(crate) hold: Option<Hold>,
    pub(crate) ending: Option<Ending>,
    pub(crate) clock: Stopwatch,
    pub(crate) pace: Pace,
    /// The reading of the clock at which the flow wants to be asked again.
    pub(crate) wake: Option<Span>,
    /// The moment at which it wants that, whether or not the clock runs.
    pub(crate) wake_at: Option<Timestamp>,
    /// Whether it has a lead with no task in progress, so that the clock stands.
    pub(crate) idle: bool,
    /// The notice that says so, while Plan mode is all that keeps the run from going on.
    pub(crate) plan_wait: Option<NoticeId>,
    /// The notices of the tasks that its lead has finished, until they are dismissed.
    pub(crate) tidings: Vec<NoticeId>,
    /// Whether the host has restarted and no person has acted since. No pane may open then.
    pub(crate) asleep: bool,
    pub(crate) usage: Option<Usage>,
    /// What had been spent when time and tokens were last granted.
    granted: (Span, u64),
    /// Whether any agent has ever run for it.
    pub(crate) has_opened: bool,
    /// The jobs under way, and the results that the flow has not yet taken.
    pub(crate) jobs: BTreeMap<JobId, Option<JobResult>>,
    pub(crate) requests: Vec<Request>,
    requests_made: u32,
    /// Tool calls that were approved too late, each good for one more attempt.
    grants: Vec<request::Call>,
    pub(crate) messages: Vec<TextId>,
    /// How many of the messages came before the last resume.
    pub(crate) messages_read: usize,
    /// What the journal last said of it.
    entered: Option<(RunState, u32)>,
}

impl Run {
    pub(crate) fn new(id: RunId, task: TextId, bounds: Bounds, now: Timestamp) -> Self {
        Self {
            id,
            task,
            bounds,
            started: now,
            changed: now,
            hold: None,
            ending: None,
            clock: Stopwatch::default(),
            pace: Pace::Single,
            wake: None,
            wake_at: None,
            idle: false,
            plan_wait: None,
            tidings: Vec::new(),
            asleep: false,
            usage: None,
            granted: (Span::default(), 0),
            has_opened: false,
            jobs: BTreeMap::new(),
            requests: Vec::new(),
            requests_made: 0,
            grants: Vec::new(),
            messages: Vec::new(),
            messages_read: 0,
            entered: None,
        }
    }
}

/// What handling an event has produced so far.
#[derive(Debug, Default)]
pub(crate) struct Effects {
    pub(crate) actions: Vec<Action>,
    pub(crate) journal: Vec<Entry>,
}

/// One run at one moment, with all that it may touch.
pub(crate) struct Cx<'a> {
    pub(crate) now: Timestamp,
    pub(crate) core: &'a mut Core,
    pub(crate) run: &'a mut Run,
    pub(crate) out: &'a mut Effects,
}

impl Core {
    pub(crate) fn new(id: GroupId, spec: GroupSpec, documents: FsPath) -> Self {
        Self {
            id,
            ledger: Ledger { mode: spec.approval_mode, ..Ledger::default() },
            spec,
            documents,
            panes: Table::default(),
            busy: BTreeSet::new(),
            texts: Table::default(),
            text_bytes: 0,
            notices: Table::default(),
            errands: Table::default(),
            steps: StepTable::default(),
            checklists: Table::default(),
        }
    }

    fn serial(&mut self) -> u64 {
        self.ledger.serial = self.ledger.serial.saturating_add(1);
        self.ledger.serial
    }

    pub(crate) fn keep_text(&mut self, text: &str) -> TextId {
        let id = TextId(self.serial());
        self.text_bytes += text.len();
        self.texts.insert(id, text.into());
        id
    }

    pub(crate) fn text(&self, id: TextId) -> &str {
        self.texts.get(id).map_or("", |text| text)
    }

    pub(crate) fn documents_of(&self, run: RunId) -> FsPath {
        self.documents.join(run.to_string()).into()
    }

    pub(crate) fn pane_mut(&mut self, id: PaneId) -> Option<&mut Pane> {
        let pane = self.panes.get_mut(id)?;
        self.busy.insert(id);
        Some(pane)
    }

    /// Whether the pane's present program has taken any text.
    pub(crate) fn has_been_prompted(&self, pane: PaneId) -> bool {
        self.panes.get(pane).and_then(Pane::agent).is_some_and(|agent| agent.prompted)
    }

    /// The panes that have a process or something to finish.
    pub(crate) fn busy_panes(&self) -> impl Iterator<Item = &Pane> {
        self.busy.iter().filter_map(|id| self.panes.get(*id)).filter(|pane| pane.is_busy())
    }

    pub(crate) fn busy_panes_of(&self, run: RunId) -> impl Iterator<Item = &Pane> {
        self.busy_panes().filter(move |pane| pane.run == run)
    }
}

impl Cx<'_> {
    pub(crate) fn act(&mut self, action: Action) {
        self.out.actions.push(action);
    }

    pub(crate) fn record(&mut self, fact: Fact) {
        let step = fact.pane().and_then(|pane| self.core.panes.get(pane)?.name().cloned());
        self.record_of(step, fact);
    }

    pub(crate) fn record_of(&mut self, step: Option<String>, fact: Fact) {
        self.out.journal.push(Entry { run: self.run.id, at: self.now, step, fact });
    }

    /// Tells the journal what the run is doing, if that is new.
    pub(crate) fn enter(&mut self, (state, round): (RunState, u32)) {
        if self.run.entered.replace((state, round)) != Some((state, round)) {
            self.record(Fact::Entered { state, round });
        }
    }

    pub(crate) fn remark(&mut self, text: impl Into<String>) {
        self.record(Fact::Remark { text: text.into() });
    }

    fn each_busy_pane(&mut self, mut change: impl FnMut(&mut Self, PaneId)) {
        let panes: Vec<_> = self.core.busy_panes_of(self.run.id).map(|pane| pane.id).collect();
        for pane in panes {
            change(self, pane);
        }
    }
}
