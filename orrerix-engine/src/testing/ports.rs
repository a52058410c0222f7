//! Ports in memory, for tests of a driver and of what is built on one.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::Files;
use super::world::DOCUMENTS;
use crate::driver::{
    Agents, Caller, Clock, Commit, Cursor, Notifier, PaneLink, PortError, Ports, RunFilter, Store,
    Workspaces,
};
use crate::{
    Delivery, Document, Entry, FsPath, GroupId, JobResult, Launch, Notice, PaneId, Process, Record,
    RecordKey, RunId, RunSummary, Span, Timestamp, WorkOrder,
};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a driver has asked of the agents or told the person. The test plays the agents.
#[non_exhaustive]
pub enum Told {
    /// Open a pane, and answer through the link.
    Open(Box<Launch>, Arc<Caller>, PaneLink),
    /// Give a pane a text.
    Deliver(PaneId, Delivery),
    /// Forget a pane's waiting texts.
    Withdraw(PaneId),
    /// Interrupt a pane.
    Interrupt(PaneId),
    /// Close a pane.
    Close(PaneId),
    /// End a leftover process.
    Reap(Process),
    /// A notice.
    Announce(Box<Notice>),
}

/// All five ports. The clock is tokio's, so a test that pauses that has a virtual one.
pub struct MemoryPorts {
    /// The store. It outlives a driver, so that a second one can be started on it.
    pub store: Arc<MemoryStore>,
    /// What the driver has asked, in order.
    pub told: mpsc::UnboundedReceiver<Told>,
    stage: Arc<Stage>,
}

struct Stage {
    told: mpsc::UnboundedSender<Told>,
    files: Mutex<BTreeMap<GroupId, Files>>,
    epoch: Instant,
}

impl Default for MemoryPorts {
    fn default() -> Self {
        let (sender, told) = mpsc::unbounded_channel();
        let stage = Stage { told: sender, files: Mutex::default(), epoch: Instant::now() };
        Self { store: Arc::default(), told, stage: Arc::new(stage) }
    }
}

impl MemoryPorts {
    /// The ports, for [`Driver::start`](crate::driver::Driver::start).
    pub fn ports(&self) -> Ports {
        let mut ports = Ports::new(self.store.clone(), self.stage.clone(), self.stage.clone());
        (ports.notifier, ports.clock) = (self.stage.clone(), self.stage.clone());
        ports
    }

    /// Gives a file in a group's workspace new content.
    pub fn edit(&self, group: GroupId, name: &str) {
        lock(&self.stage.files).entry(group).or_default().edit(name);
    }
}

impl Stage {
    fn tell(&self, told: Told) {
        // A test need not listen.
        let _ = self.told.send(told);
    }
}

#[async_trait]
impl Agents for Stage {
    fn open(&self, launch: Launch, caller: Arc<Caller>, link: PaneLink) {
        self.tell(Told::Open(Box::new(launch), caller, link));
    }

    fn deliver(&self, pane: PaneId, delivery: Delivery) {
        self.tell(Told::Deliver(pane, delivery));
    }

    fn withdraw(&self, pane: PaneId) {
        self.tell(Told::Withdraw(pane));
    }

    fn interrupt(&self, pane: PaneId) {
        self.tell(Told::Interrupt(pane));
    }

    fn close(&self, pane: PaneId) {
        self.tell(Told::Close(pane));
    }

    async fn reap(&self, process: Process) {
        self.tell(Told::Reap(process));
    }
}

#[async_trait]
impl Workspaces for Stage {
    async fn work(&self, order: WorkOrder, _: Arc<Caller>) -> JobResult {
        lock(&self.files).entry(order.run.group).or_default().work(&order)
    }
}

#[async_trait]
impl Notifier for Stage {
    async fn announce(&self, notice: Notice, _: Arc<Caller>) {
        self.tell(Told::Announce(Box::new(notice)));
    }
}

impl Clock for Stage {
    fn now(&self) -> Timestamp {
        let elapsed = self.epoch.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        Timestamp(1_800_000_000_000) + Span::millis(elapsed)
    }
}

/// A store that can be made to fail.
#[derive(Debug, Default)]
pub struct MemoryStore(Mutex<Shelves>);

#[derive(Debug, Default)]
struct Shelves {
    full: bool,
    groups_made: u32,
    commits: usize,
    /// Each group's records, and whether it is settled.
    groups: BTreeMap<GroupId, (BTreeMap<RecordKey, Record>, bool)>,
    runs: Vec<RunSummary>,
    journal: Vec<Entry>,
    documents: BTreeMap<(RunId, String), Arc<str>>,
}

impl MemoryStore {
    /// While it is full, every commit and every document fails.
    pub fn set_full(&self, full: bool) {
        lock(&self.0).full = full;
    }

    /// How many transactions it has taken.
    pub fn commits(&self) -> usize {
        lock(&self.0).commits
    }

    /// A document's text.
    pub fn document(&self, run: RunId, name: &str) -> Option<Arc<str>> {
        lock(&self.0).documents.get(&(run, name.to_owned())).cloned()
    }

    fn with_room(&self) -> Result<MutexGuard<'_, Shelves>, PortError> {
        Some(lock(&self.0)).filter(|shelves| !shelves.full).ok_or_else(|| "the disk is full".into())
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn new_group(&self) -> Result<GroupId, PortError> {
        let mut shelves = lock(&self.0);
        loop {
            shelves.groups_made += 1;
            if !shelves.groups.contains_key(&GroupId(shelves.groups_made)) {
                return Ok(GroupId(shelves.groups_made));
            }
        }
    }

    async fn commit(&self, commits: Vec<Commit>) -> Result<(), PortError> {
        let mut shelves = self.with_room()?;
        shelves.commits += 1;
        for commit in commits {
            let (records, settled) = shelves.groups.entry(commit.group).or_default();
            *settled = commit.settled;
            records.extend(commit.put.into_iter().map(|record| (record.key(), record)));
            commit.delete.iter().for_each(|key| drop(records.remove(key)));
            shelves.journal.extend(commit.journal);
            for run in commit.runs {
                match shelves.runs.iter_mut().rfind(|known| known.id == run.id) {
                    Some(known) => *known = run,
                    None => shelves.runs.push(run),
                }
            }
        }
        Ok(())
    }

    async fn load(&self, group: GroupId) -> Result<Vec<Record>, PortError> {
        let shelves = lock(&self.0);
        Ok(shelves
            .groups
            .get(&group)
            .iter()
            .flat_map(|(records, _)| records.values().cloned())
            .collect())
    }

    async fn unsettled(&self) -> Result<Vec<GroupId>, PortError> {
        Ok(lock(&self.0)
            .groups
            .iter()
            .filter(|(_, (_, settled))| !settled)
            .map(|(id, _)| *id)
            .collect())
    }

    async fn runs(&self, filter: RunFilter) -> Result<Vec<RunSummary>, PortError> {
        let passes = |run: &&RunSummary| {
            filter.project.iter().all(|project| *project == run.project)
                && filter.prefix.iter().all(|prefix| run.id.to_string().starts_with(prefix))
                && !(filter.unfinished && run.ended)
                && (run.needs_you || !filter.needs_you)
        };
        let limit = filter.limit.map_or(usize::MAX, |limit| limit as usize);
        Ok(lock(&self.0).runs.iter().rev().filter(passes).take(limit).cloned().collect())
    }

    async fn journal(
        &self,
        run: RunId,
        after: Cursor,
        limit: u32,
    ) -> Result<Vec<(Cursor, Entry)>, PortError> {
        let shelves = lock(&self.0);
        let entries = (1..).map(Cursor).zip(&shelves.journal);
        let entries = entries.filter(|(cursor, entry)| *cursor > after && entry.run == run);
        Ok(entries.take(limit as usize).map(|(cursor, entry)| (cursor, entry.clone())).collect())
    }

    fn documents(&self) -> FsPath {
        DOCUMENTS.into()
    }

    async fn write(&self, document: Document) -> Result<(), PortError> {
        self.with_room()?.documents.insert((document.run, document.name), document.text);
        Ok(())
    }
}
