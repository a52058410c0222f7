//! The ports of a simulated host, which can die at any of their calls.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::audit::Audit;
use crate::driver::{
    Agents, Caller, Clock, Commit, Cursor, Notifier, PaneLink, PortError, RunFilter, Store,
    Workspaces,
};
use crate::testing::MemoryStore;
use crate::{
    Action, Delivery, Document, Entry, FsPath, GroupId, JobId, JobResult, Launch, Notice, PaneId,
    Process, Record, RunId, RunSummary, Span, Timestamp, WorkOrder,
};

/// What outlasts a host, and what its ports have been asked.
#[derive(Default)]
pub(super) struct Machine {
    pub(super) store: MemoryStore,
    state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) audit: Audit,
    /// The effects that the rig has yet to take note of.
    pub(super) actions: Vec<Action>,
    pub(super) links: BTreeMap<PaneId, PaneLink>,
    pub(super) jobs: BTreeMap<JobId, oneshot::Sender<JobResult>>,
    /// How many crash points the host will get past.
    pub(super) fuse: Option<u64>,
    /// Whether it has been killed. Nothing that it does from then on has any effect.
    pub(super) dead: bool,
    /// The time of day at a reading of the host's timer.
    pub(super) epoch: Option<(Instant, Timestamp)>,
}

impl State {
    /// Passes a crash point, and says whether the host lives.
    fn survives(&mut self) -> bool {
        self.audit.reached.crash_points += u64::from(!self.dead);
        self.dead |= self.fuse == Some(0);
        self.fuse = self.fuse.and_then(|left| left.checked_sub(1));
        !self.dead
    }
}

impl Machine {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has an effect between two crash points.
    fn effect(&self, effect: impl FnOnce(&mut State)) {
        let mut state = self.state();
        if state.survives() {
            effect(&mut state);
            state.survives();
        }
    }

    fn act(&self, action: Action, also: impl FnOnce(&mut State)) {
        self.effect(|state| {
            state.audit.acted(&action);
            state.actions.push(action);
            also(state);
        });
    }

    /// Passes a crash point, from which a host that dies never returns.
    async fn pass(&self) {
        if !self.state().survives() {
            std::future::pending::<()>().await;
        }
    }
}

impl Clock for Machine {
    fn now(&self) -> Timestamp {
        let Some((instant, time)) = self.state().epoch else { return Timestamp(0) };
        time + Span::millis(instant.elapsed().as_millis().try_into().unwrap_or(u64::MAX))
    }
}

#[async_trait]
impl Store for Machine {
    async fn new_group(&self) -> Result<GroupId, PortError> {
        self.store.new_group().await
    }

    async fn commit(&self, commits: Vec<Commit>) -> Result<(), PortError> {
        self.pass().await;
        let journal: Vec<_> = commits.iter().flat_map(|commit| commit.journal.clone()).collect();
        self.store.commit(commits).await?;
        journal.into_iter().for_each(|entry| self.state().audit.stored(entry));
        self.pass().await;
        Ok(())
    }

    async fn load(&self, group: GroupId) -> Result<Vec<Record>, PortError> {
        self.store.load(group).await
    }

    async fn unsettled(&self) -> Result<Vec<GroupId>, PortError> {
        self.store.unsettled().await
    }

    async fn runs(&self, filter: RunFilter) -> Result<Vec<RunSummary>, PortError> {
        self.store.runs(filter).await
    }

    async fn journal(
        &self,
        run: RunId,
        after: Cursor,
        limit: u32,
    ) -> Result<Vec<(Cursor, Entry)>, PortError> {
        self.store.journal(run, after, limit).await
    }

    fn documents(&self) -> FsPath {
        self.store.documents()
    }

    async fn write(&self, document: Document) -> Result<(), PortError> {
        self.pass().await;
        self.store.write(document).await?;
        self.pass().await;
        Ok(())
    }
}

#[async_trait]
impl Agents for Machine {
    fn open(&self, launch: Launch, _: Arc<Caller>, link: PaneLink) {
        let pane = launch.pane;
        self.act(Action::Open(Box::new(launch)), |state| drop(state.links.insert(pane, link)));
    }

    fn deliver(&self, pane: PaneId, delivery: Delivery) {
        self.act(Action::Deliver(pane, delivery), |_| {});
    }

    fn withdraw(&self, pane: PaneId) {
        self.act(Action::Withdraw(pane), |_| {});
    }

    fn interrupt(&self, pane: PaneId) {
        self.act(Action::Interrupt(pane), |_| {});
    }

    fn close(&self, pane: PaneId) {
        self.act(Action::Close(pane), |_| {});
    }

    async fn reap(&self, process: Process) {
        self.effect(|state| state.audit.reaped(process));
    }
}

#[async_trait]
impl Workspaces for Machine {
    async fn work(&self, order: WorkOrder, _: Arc<Caller>) -> JobResult {
        let (id, (answer, result)) = (order.id, oneshot::channel());
        self.act(Action::Work(Box::new(order)), |state| drop(state.jobs.insert(id, answer)));
        match result.await {
            Ok(result) => result,
            Err(_) => std::future::pending().await,
        }
    }
}

#[async_trait]
impl Notifier for Machine {
    async fn announce(&self, notice: Notice, _: Arc<Caller>) {
        self.effect(|state| state.audit.announced(&notice));
    }
}
