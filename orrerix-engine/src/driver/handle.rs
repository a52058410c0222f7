//! What a frontend holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::{Mutex, MutexGuard, mpsc, oneshot, watch};
use tokio::task::JoinSet;

use super::run_loop::{Envelope, Message, RunLoop};
use super::{Caller, Changes, Cursor, Error, Follower, Ports, RunFilter};
use crate::{
    Control, DescribeSpec, Event, GroupId, GroupSpec, Project, Refusal, Reply, RunId, RunKind,
    RunView, StepsSpec, WorkflowSpec,
};

/// How many runs of a list are read at once, so that the store does not rest between two.
const READERS: usize = 4;

/// A running driver. Clones share it, and it stops when the last is dropped.
///
/// Only one driver may use a store at a time: it takes whatever it finds under way there to have
/// been left by a host that stopped.
#[derive(Debug, Clone)]
pub struct Driver {
    sender: mpsc::UnboundedSender<Message>,
    pub(super) ports: Ports,
    idle: watch::Receiver<bool>,
    outage: watch::Receiver<Option<String>>,
    /// Held from finding a plain folder free until the run that takes it is stored.
    doorway: Arc<Mutex<()>>,
}

/// Says, for as long as it lives, that a frontend shows a group's panes.
#[derive(Debug)]
#[must_use]
pub struct Showing(mpsc::UnboundedSender<Message>, GroupId);

impl Driver {
    /// Starts the loop on the current tokio runtime. Runs that an earlier host left working are
    /// held, and their agents ended, before anything else is answered.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub async fn start(ports: Ports) -> Result<Self, Error> {
        let unsettled = ports.store.unsettled().await?;
        let (sender, inbox) = mpsc::unbounded_channel();
        let (says_idle, idle) = watch::channel(unsettled.is_empty());
        let (says_outage, outage) = watch::channel(None);
        tokio::spawn(
            RunLoop::new(ports.clone(), sender.downgrade(), says_idle, says_outage, unsettled)
                .run(inbox),
        );
        Ok(Self { sender, ports, idle, outage, doorway: Arc::default() })
    }

    async fn ask<T>(
        &self,
        message: impl FnOnce(oneshot::Sender<T>) -> Message,
    ) -> Result<T, Error> {
        let (responder, reply) = oneshot::channel();
        self.sender.send(message(responder)).map_err(|_| Error::Stopped)?;
        reply.await.map_err(|_| Error::Stopped)
    }

    async fn send(&self, envelope: Envelope, caller: Caller) -> Result<Reply, Error> {
        let caller = Some(Arc::new(caller));
        self.ask(|to| Message::Event(Envelope { caller, responder: Some(to), ..envelope })).await?
    }

    /// Starts a Steps run in a new group, and returns once that is stored.
    ///
    /// # Errors
    /// If another run is working in the same plain folder, or the store fails.
    pub async fn run(
        &self,
        group: GroupSpec,
        steps: StepsSpec,
        caller: Caller,
    ) -> Result<RunId, Error> {
        let _room = self.take_room(&group.project, None).await?;
        self.begin(group, Event::Start(Box::new(steps)), caller).await
    }

    /// Refuses a plain folder in which another group than `own` is working.
    async fn take_room(
        &self,
        project: &Project,
        own: Option<GroupId>,
    ) -> Result<Option<MutexGuard<'_, ()>>, Error> {
        if project.base.is_some() {
            return Ok(None);
        }
        let (doorway, project) = (self.doorway.lock().await, Some(project.root.clone()));
        let filter = RunFilter { project, unfinished: true, ..RunFilter::default() };
        for other in self.ports.store.runs(filter).await? {
            if Some(other.id.group) != own
                && self.ask(|to| Message::IsWorking(other.id, to)).await?
            {
                return Err(Refusal::FolderInUse(other.id).into());
            }
        }
        Ok(Some(doorway))
    }

    /// Opens a lead in a new group, and returns once that is stored. One that is idle is closed
    /// after a few seconds unless it is [shown](Self::show).
    ///
    /// # Errors
    /// If it has a task and another run is working in the same plain folder, or the store fails.
    pub async fn describe(
        &self,
        group: GroupSpec,
        lead: DescribeSpec,
        caller: Caller,
    ) -> Result<RunId, Error> {
        let _room = match lead.task {
            Some(_) => self.take_room(&group.project, None).await?,
            None => None,
        };
        self.begin(group, Event::StartDescribe(Box::new(lead)), caller).await
    }

    /// Starts a workflow in a new group, and returns once that is stored.
    ///
    /// # Errors
    /// If the store fails.
    pub async fn run_workflow(
        &self,
        group: GroupSpec,
        workflow: WorkflowSpec,
        caller: Caller,
    ) -> Result<RunId, Error> {
        self.begin(group, Event::StartWorkflow(Box::new(workflow)), caller).await
    }

    async fn begin(&self, group: GroupSpec, start: Event, caller: Caller) -> Result<RunId, Error> {
        let id = self.ports.store.new_group().await?;
        let start = Envelope::new(id, start);
        self.send(Envelope { spec: Some(Box::new(group)), ..start }, caller).await?;
        Ok(RunId { group: id, number: 1 })
    }

    /// Acts on a run, and gives the run as it then stands: for a follow-up, the new one. A restore
    /// has finished by then, and the other controls have been stored.
    ///
    /// # Errors
    /// If the engine refuses, or the store or the restore fails. A Steps run cannot go on while
    /// another run is working in its plain folder.
    pub async fn control(
        &self,
        run: RunId,
        control: Control,
        caller: Caller,
    ) -> Result<RunView, Error> {
        let goes_on = matches!(
            control,
            Control::Resume { .. } | Control::Hand { .. } | Control::FollowUp { .. }
        );
        let before = if goes_on { Some(self.view(run).await?) } else { None };
        let _room = match before.filter(|view| view.kind == RunKind::Steps) {
            Some(view) => self.take_room(&view.project, Some(run.group)).await?,
            None => None,
        };
        match self.send(Envelope::new(run.group, Event::Control(run, control)), caller).await? {
            Reply::Started(new) => self.view(new).await,
            _ => self.view(run).await,
        }
    }

    /// A run as it stands.
    ///
    /// # Errors
    /// If there is no such run, or it cannot be read.
    pub async fn view(&self, run: RunId) -> Result<RunView, Error> {
        let (known, now) = (self.ask(|to| Message::View(run, to)).await?, self.ports.clock.now());
        let mut view = match known {
            Some(view) => view,
            None => {
                let group = super::load(self.ports.store.as_ref(), run.group).await?;
                group.view(run, now).ok_or(Refusal::UnknownRun(run))?
            }
        };
        self.outage.borrow().iter().for_each(|detail| super::outage::show(&mut view, detail, now));
        Ok(view)
    }

    /// The runs that pass a filter, newest first. One that cannot be read hides no other.
    ///
    /// # Errors
    /// If the store cannot be searched.
    pub async fn list(&self, filter: RunFilter) -> Result<Vec<Result<RunView, Error>>, Error> {
        if filter.needs_you {
            // Any answer from the loop comes after the holds that a restart has to raise.
            self.ask(|to| Message::Watch(GroupId(0), to)).await?;
        }
        let runs: Vec<_> = self.ports.store.runs(filter).await?.iter().map(|run| run.id).collect();
        let mut readers = JoinSet::new();
        for (place, share) in runs.chunks(runs.len().div_ceil(READERS).max(1)).enumerate() {
            let (driver, share) = (self.clone(), share.to_vec());
            readers.spawn(async move {
                let mut views = Vec::new();
                for run in share {
                    views.push(driver.view(run).await);
                }
                (place, views)
            });
        }
        let shares = BTreeMap::from_iter(readers.join_all().await);
        Ok(shares.into_values().flatten().collect())
    }

    /// Follows a run from a place in its journal. The default cursor is its start.
    ///
    /// # Errors
    /// If the driver has been shut down.
    pub async fn follow(&self, run: RunId, cursor: Cursor) -> Result<Follower, Error> {
        let changes = self.ask(|to| Message::Watch(run.group, to)).await?;
        Ok(Follower::new(self.clone(), run, cursor, changes))
    }

    /// Tells which runs change or start from now on. Ask for it before a [list](Self::list), and
    /// nothing falls between the two.
    ///
    /// # Errors
    /// If the driver has been shut down.
    pub async fn changes(&self) -> Result<Changes, Error> {
        self.ask(Message::WatchAll).await
    }

    /// Waits until a run has ended or needs a person.
    ///
    /// # Errors
    /// As for [`Driver::view`].
    pub async fn wait(&self, run: RunId) -> Result<RunView, Error> {
        let mut changes = self.ask(|to| Message::Watch(run.group, to)).await?;
        loop {
            // The view of a workflow is as long as the workflow, so none is made while it works.
            if !self.ask(|to| Message::IsWorking(run, to)).await? {
                let view = self.view(run).await?;
                if view.is_at_rest() {
                    return Ok(view);
                }
            }
            changes.changed().await.map_err(|_| Error::Stopped)?;
        }
    }

    /// Keeps the panes of the group's ended runs open until the result is dropped.
    pub fn show(&self, group: GroupId) -> Showing {
        let _ = self.sender.send(Message::Show(group, true));
        Showing(self.sender.clone(), group)
    }

    /// Whether no group has anything under way, now and as that changes.
    pub fn idle(&self) -> watch::Receiver<bool> {
        self.idle.clone()
    }

    /// Stores what has arrived and stops the loop. Panes are the adapter's to end. The next driver
    /// on this store holds the runs that were working.
    pub async fn shutdown(&self) {
        let _ = self.ask(Message::Shutdown).await;
    }
}

impl Drop for Showing {
    fn drop(&mut self) {
        let _ = self.0.send(Message::Show(self.1, false));
    }
}
