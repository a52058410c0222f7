//! What the driver needs from the world. Each adapter crate implements one of these.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Caller, PaneLink};
use crate::{
    Delivery, Document, Entry, FsPath, Group, GroupId, JobResult, Launch, Notice, PaneId, Process,
    Record, RecordKey, RunId, RunSummary, Timestamp, WorkOrder,
};

/// Why a port could not do what was asked, in words for a person.
pub type PortError = Box<dyn std::error::Error + Send + Sync>;

/// The adapters that a driver runs on. [`Ports::new`] takes the three that a run cannot do without,
/// and the other fields can be set afterwards.
#[derive(Clone)]
#[non_exhaustive]
pub struct Ports {
    /// Keeps groups, journals and documents.
    pub store: Arc<dyn Store>,
    /// Runs agents and commands.
    pub agents: Arc<dyn Agents>,
    /// Makes and saves workspaces.
    pub workspaces: Arc<dyn Workspaces>,
    /// Tells the person. By default nobody is told, and items only wait on the needs-you list.
    pub notifier: Arc<dyn Notifier>,
    /// Sees what happens in every run. By default nobody does.
    pub observer: Arc<dyn Observer>,
    /// Tells the time. By default it is the [`SystemClock`].
    pub clock: Arc<dyn Clock>,
    /// Stands in for a group's caller after a restart, until a person acts. It is used to save
    /// interrupted work and to announce holds, and never for a pane.
    pub host: Arc<Caller>,
}

impl std::fmt::Debug for Ports {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ports").finish_non_exhaustive()
    }
}

impl Ports {
    /// These adapters, and the defaults for the rest.
    pub fn new(
        store: Arc<dyn Store>,
        agents: Arc<dyn Agents>,
        workspaces: Arc<dyn Workspaces>,
    ) -> Self {
        Self {
            store,
            agents,
            workspaces,
            notifier: Arc::new(Nobody),
            observer: Arc::new(|_: &Entry| {}),
            clock: Arc::new(SystemClock),
            host: Arc::default(),
        }
    }
}

/// All that some events changed in one group.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Commit {
    /// The group.
    pub group: GroupId,
    /// Whether the group has nothing under way, so that a new host need not load it.
    pub settled: bool,
    /// Records to store under their [`Record::key`], replacing what is there.
    pub put: Vec<Record>,
    /// Records to remove. Some may never have been stored.
    pub delete: Vec<RecordKey>,
    /// Entries to append to the journal.
    pub journal: Vec<Entry>,
    /// What [`Store::runs`] gives from now on for the runs that changed.
    pub runs: Vec<RunSummary>,
}

impl Commit {
    /// One for a store's own tests, which settles the group and changes nothing else.
    pub fn new(group: GroupId) -> Self {
        let (put, delete, journal, runs) = Default::default();
        Self { group, settled: true, put, delete, journal, runs }
    }

    /// What to store for these [outcomes](crate::Outcome) of a group, which is as they left it.
    pub fn of(
        group: &Group,
        changed: impl IntoIterator<Item = RecordKey>,
        journal: Vec<Entry>,
    ) -> Self {
        let (mut put, mut delete, mut runs) = (Vec::new(), Vec::new(), Vec::new());
        for key in changed {
            if let RecordKey::Run(number) = key {
                runs.extend(group.summary(RunId { group: group.id(), number }));
            }
            match group.record(key) {
                Some(record) => put.push(record),
                None => delete.push(key),
            }
        }
        Self { group: group.id(), settled: group.is_settled(), put, delete, journal, runs }
    }
}

/// Which runs to list. A run must meet every condition that is set.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunFilter {
    /// Its project has this root.
    pub project: Option<FsPath>,
    /// Its id, as text, starts with this.
    pub prefix: Option<String>,
    /// It has not ended.
    pub unfinished: bool,
    /// It has an item on the needs-you list.
    pub needs_you: bool,
    /// It is among this many of the newest that meet the other conditions.
    pub limit: Option<u32>,
}

/// A place in the journal. Later entries have greater cursors, and all are above the default.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Cursor(pub u64);

/// Durable storage.
#[async_trait]
pub trait Store: Send + Sync {
    /// An id that no stored group has, and that this store has not given out before.
    async fn new_group(&self) -> Result<GroupId, PortError>;

    /// Stores all of the commits or none, and returns once they would survive a loss of power.
    async fn commit(&self, commits: Vec<Commit>) -> Result<(), PortError>;

    /// A group's records, in any order; none if there is no such group.
    async fn load(&self, group: GroupId) -> Result<Vec<Record>, PortError>;

    /// The groups whose last commit was not `settled`.
    async fn unsettled(&self) -> Result<Vec<GroupId>, PortError>;

    /// The runs that pass the filter, the last to be first stored coming first.
    async fn runs(&self, filter: RunFilter) -> Result<Vec<RunSummary>, PortError>;

    /// Up to `limit` of a run's entries that come after `after`, oldest first.
    async fn journal(
        &self,
        run: RunId,
        after: Cursor,
        limit: u32,
    ) -> Result<Vec<(Cursor, Entry)>, PortError>;

    /// The folder that holds one folder of documents for each run, named by the run's id.
    fn documents(&self) -> FsPath;

    /// Writes a document durably, so that a reader sees the old text or the new and never a part.
    async fn write(&self, document: Document) -> Result<(), PortError>;
}

/// Programs in panes. No method but `reap` waits: each starts its work, and calls for one pane
/// take effect in the order in which they were made. Calls for a pane that is not open do nothing.
#[async_trait]
pub trait Agents: Send + Sync {
    /// See [`Action::Open`](crate::Action::Open). All that follows is told through `link`.
    fn open(&self, launch: Launch, caller: Arc<Caller>, link: PaneLink);

    /// See [`Action::Deliver`](crate::Action::Deliver).
    fn deliver(&self, pane: PaneId, delivery: Delivery);

    /// See [`Action::Withdraw`](crate::Action::Withdraw). An adapter that keeps no texts waiting
    /// has nothing to do.
    fn withdraw(&self, _pane: PaneId) {}

    /// See [`Action::Interrupt`](crate::Action::Interrupt).
    fn interrupt(&self, pane: PaneId);

    /// See [`Action::Close`](crate::Action::Close).
    fn close(&self, pane: PaneId);

    /// See [`Action::Reap`](crate::Action::Reap). Returns once the process is gone. An adapter
    /// whose agents cannot outlive their host has nothing to do.
    async fn reap(&self, _process: Process) {}
}

/// Branches, worktrees and snapshots.
#[async_trait]
pub trait Workspaces: Send + Sync {
    /// Does a job. The driver gives each workspace's jobs one at a time, in order; jobs of different
    /// workspaces run together, also in one repository. After an hour it drops the future, and takes the
    /// job to have failed; work that outlives its future must keep the next job out by itself.
    async fn work(&self, order: WorkOrder, caller: Arc<Caller>) -> JobResult;
}

/// The way to a person who is not looking.
#[async_trait]
pub trait Notifier: Send + Sync {
    /// Tells the person of a new item on the needs-you list. A failure is the notifier's own.
    async fn announce(&self, notice: Notice, caller: Arc<Caller>);
}

struct Nobody;

#[async_trait]
impl Notifier for Nobody {
    async fn announce(&self, _: Notice, _: Arc<Caller>) {}
}

/// A witness of every run, for logs, traces and metrics. Any `Fn(&Entry)` is one.
pub trait Observer: Send + Sync {
    /// Sees each entry of each journal, in order, once it is stored. Every run waits for this to
    /// return, so slow work belongs on the far side of a channel.
    fn observe(&self, entry: &Entry);
}

impl<F: Fn(&Entry) + Send + Sync> Observer for F {
    fn observe(&self, entry: &Entry) {
        self(entry);
    }
}

/// The time of day. Where it moves by more than tokio's timer does, the driver takes it to have
/// jumped, as it does when the machine sleeps, and counts that time against no limit.
pub trait Clock: Send + Sync {
    /// The present moment.
    fn now(&self) -> Timestamp;
}

/// The operating system's clock.
#[derive(Debug, Clone, Copy, Default)]
pub struct SystemClock;

impl Clock for SystemClock {
    #[expect(clippy::disallowed_methods, reason = "this is where time enters")]
    fn now(&self) -> Timestamp {
        let since = std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH);
        Timestamp(since.map_or(0, |since| since.as_millis().try_into().unwrap_or(u64::MAX)))
    }
}
