//! The loop: take what has arrived, handle it, commit once, and only then reply and act.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::follow::Listener;
use super::{Caller, Changes, Commit, Error, Ports};
use crate::{
    Action, Document, Entry, ErrandId, Event, Group, GroupId, GroupSpec, JobId, RecordKey, Reply,
    RequestId, RunId, RunView, Span, Timestamp, WorkspaceId,
};

/// How many messages may share one commit.
const BATCH: usize = 1_024;
/// How long to wait before the store is tried again with what it failed to take.
const RETRY: Duration = Duration::from_secs(1);

/// By how much the time of day may differ from the time that has passed before it has jumped.
const JUMP: Span = Span::seconds(2);
/// The timer stands while the machine sleeps, so a moment in the day is not left to it for longer.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(super) type Responder = oneshot::Sender<Result<Reply, Error>>;

pub(super) enum Message {
    Event(Envelope),
    /// Answered with nothing if the group is not in memory, where the store has the truth.
    View(RunId, oneshot::Sender<Option<RunView>>),
    /// Answered as things stood at the last commit.
    IsWorking(RunId, oneshot::Sender<bool>),
    Watch(GroupId, oneshot::Sender<watch::Receiver<()>>),
    WatchAll(oneshot::Sender<Changes>),
    /// One frontend more shows the group, or one fewer.
    Show(GroupId, bool),
    Shutdown(oneshot::Sender<()>),
}

pub(super) struct Envelope {
    pub(super) group: GroupId,
    pub(super) event: Event,
    /// Makes the group, for the event that starts its first run.
    pub(super) spec: Option<Box<GroupSpec>>,
    pub(super) caller: Option<Arc<Caller>>,
    /// An event that nobody waits for cannot be sent again, so it is kept until it is stored.
    pub(super) responder: Option<Responder>,
}

impl Envelope {
    pub(super) fn new(group: GroupId, event: Event) -> Self {
        Self { group, event, spec: None, caller: None, responder: None }
    }
}

/// A group that has something under way.
#[derive(Default)]
pub(super) struct Active {
    /// Empty after a failed commit, until it is loaded again.
    group: Option<Group>,
    pub(super) caller: Option<Arc<Caller>>,
    viewers: usize,
    /// The newest job of each workspace. The next one there waits for it.
    pub(super) last_jobs: BTreeMap<WorkspaceId, JoinHandle<()>>,
    pub(super) jobs_running: usize,
    pub(super) awaiting_job: BTreeMap<JobId, Responder>,
    pub(super) awaiting_verdict: BTreeMap<(RunId, RequestId), Responder>,
}

/// What the events of one batch have produced.
#[derive(Default)]
struct Batch {
    changes: BTreeMap<GroupId, (BTreeSet<RecordKey>, Vec<Entry>)>,
    actions: Vec<(GroupId, Action)>,
    replies: Vec<(GroupId, Responder, Result<Reply, Error>)>,
    unawaited: Vec<Envelope>,
    /// Whether a clock was due. It is again once its group has been loaded anew.
    ticked: bool,
}

pub(super) struct RunLoop {
    pub(super) ports: Ports,
    pub(super) sender: mpsc::WeakUnboundedSender<Message>,
    pub(super) active: BTreeMap<GroupId, Active>,
    pub(super) watchers: BTreeMap<GroupId, watch::Sender<()>>,
    pub(super) listeners: Vec<Listener>,
    idle: watch::Sender<bool>,
    /// Events that come before any that arrive from now on.
    pub(super) backlog: Vec<Envelope>,
    pub(super) unwritten: BTreeMap<(RunId, String), (ErrandId, Document)>,
    retry_at: Option<Instant>,
    /// When the present turn began, by the timer and by the time of day.
    began: (Instant, Timestamp),
    pub(super) outage: watch::Sender<Option<String>>,
}

impl RunLoop {
    pub(super) fn new(
        ports: Ports,
        sender: mpsc::WeakUnboundedSender<Message>,
        idle: watch::Sender<bool>,
        outage: watch::Sender<Option<String>>,
        unsettled: Vec<GroupId>,
    ) -> Self {
        Self {
            began: (Instant::now(), ports.clock.now()),
            outage,
            ports,
            sender,
            active: BTreeMap::new(),
            watchers: BTreeMap::new(),
            listeners: Vec::new(),
            idle,
            backlog: unsettled.into_iter().map(|id| Envelope::new(id, Event::Restarted)).collect(),
            unwritten: BTreeMap::new(),
            retry_at: None,
        }
    }

    pub(super) async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Message>) {
        let mut messages = Vec::new();
        loop {
            let wake = self.next_wake();
            tokio::select! {
                biased;
                count = inbox.recv_many(&mut messages, BATCH) => if count == 0 { return },
                () = sleep_until(wake) => {}
            }
            if let Some(done) = self.turn(messages.drain(..)).await {
                drop(inbox);
                let _ = done.send(());
                return;
            }
        }
    }

    fn next_wake(&self) -> Option<Instant> {
        let (now, time) = (Instant::now(), self.ports.clock.now());
        if self.retry_at.is_some() || !self.backlog.is_empty() {
            return self.retry_at.or(Some(now));
        }
        let deadlines = self.active.values().filter_map(|active| active.group.as_ref()?.deadline());
        deadlines
            .min()
            .and_then(|deadline| now.checked_add(LONGEST_WAIT.min(deadline.since(time).into())))
    }

    /// Begins a turn, and has each group told first of any jump of the clock since the last.
    fn read_clock(&mut self) {
        let (instant, now) = (Instant::now(), self.ports.clock.now());
        let (then, time) = std::mem::replace(&mut self.began, (instant, now));
        let passed = instant.duration_since(then).as_millis().try_into().unwrap_or(u64::MAX);
        let expected = time + Span::millis(passed);
        if now.since(expected).max(expected.since(now)) <= JUMP {
            return;
        }
        // Either of these that still waits to be stored covers all the time up to now.
        let covers = |it: &&Envelope| matches!(it.event, Event::Restarted | Event::ClockJumped(_));
        let covered: BTreeSet<_> = self.backlog.iter().filter(covers).map(|it| it.group).collect();
        let groups = self.active.keys().filter(|id| !covered.contains(id));
        self.backlog.splice(..0, groups.map(|id| Envelope::new(*id, Event::ClockJumped(expected))));
    }

    /// One round of the loop. It gives the sender of a shutdown.
    async fn turn(
        &mut self,
        messages: impl Iterator<Item = Message>,
    ) -> Option<oneshot::Sender<()>> {
        self.read_clock();
        let mut envelopes = std::mem::take(&mut self.backlog);
        let (mut views, mut watches, mut shutdown) = (Vec::new(), Vec::new(), None);
        for message in messages {
            match message {
                Message::Event(envelope) => {
                    if let (Event::Worked(..), Some(active)) =
                        (&envelope.event, self.active.get_mut(&envelope.group))
                    {
                        active.jobs_running = active.jobs_running.saturating_sub(1);
                    }
                    envelopes.push(envelope);
                }
                Message::View(run, reply) => views.push((run, reply)),
                Message::IsWorking(run, reply) => {
                    let group =
                        self.active.get(&run.group).and_then(|active| active.group.as_ref());
                    let _ = reply.send(group.is_some_and(|group| group.is_working(run)));
                }
                Message::Watch(group, reply) => watches.push((group, reply)),
                Message::WatchAll(reply) => {
                    let (listener, changes) = Listener::new();
                    self.listeners.push(listener);
                    let _ = reply.send(changes);
                }
                Message::Show(group, more) => {
                    let viewers = &mut self.active.entry(group).or_default().viewers;
                    *viewers = if more { *viewers + 1 } else { viewers.saturating_sub(1) };
                    envelopes.push(Envelope::new(group, Event::Shown(*viewers > 0)));
                }
                Message::Shutdown(done) => shutdown = Some(done),
            }
        }
        let now = self.began.1;
        let due = self.active.iter().filter(|(_, active)| {
            active.group.as_ref().is_none_or(|group| group.deadline().is_some_and(|at| at <= now))
        });
        envelopes.extend(due.map(|(id, _)| Envelope::new(*id, Event::Tick)));

        self.retry_at = None;
        let mut batch = Batch::default();
        for envelope in envelopes {
            self.handle(envelope, &mut batch).await;
        }
        self.finish(batch).await;
        if self.retry_at.is_none() {
            self.end_outage();
        }

        for (run, reply) in views {
            let group = self.active.get(&run.group).and_then(|active| active.group.as_ref());
            let _ = reply.send(group.and_then(|group| group.view(run, now)));
        }
        for (group, reply) in watches {
            self.watchers.retain(|_, watchers| !watchers.is_closed());
            let _ = reply.send(self.watchers.entry(group).or_default().subscribe());
        }
        self.active.retain(|_, active| {
            active.jobs_running > 0 || !active.group.as_ref().is_some_and(Group::is_settled)
        });
        let idle = self.active.is_empty() && self.backlog.is_empty();
        self.idle.send_if_modified(|was| std::mem::replace(was, idle) != idle);
        shutdown
    }

    async fn handle(&mut self, envelope: Envelope, batch: &mut Batch) {
        let Envelope { group: id, event, spec, caller, responder } = envelope;
        let again = responder.is_none().then(|| Envelope::new(id, event.clone()));
        batch.ticked |= event == Event::Tick;
        let again = again.filter(|again| again.event != Event::Tick);
        let known = self.active.contains_key(&id);
        let mut group = match (spec, self.active.get_mut(&id).and_then(|it| it.group.take())) {
            (_, Some(group)) => group,
            (Some(spec), None) => Group::new(id, *spec, self.ports.store.documents()),
            (None, None) => match super::load(self.ports.store.as_ref(), id).await {
                Ok(group) => group,
                Err(error) => {
                    // A group that was in use will be readable again. One that is gone or damaged
                    // must not keep the loop awake.
                    if known && matches!(error, Error::Store(_)) {
                        self.backlog.extend(again);
                        self.retry_later();
                    } else {
                        self.active.remove(&id);
                    }
                    tracing::warn!("group {id} could not be loaded: {error}");
                    if let Some(responder) = responder {
                        let _ = responder.send(Err(error));
                    }
                    return;
                }
            },
        };
        let active = self.active.entry(id).or_default();
        if let Event::Worked(_, job, result) = &event
            && let Some(responder) = active.awaiting_job.remove(job)
        {
            let result = result.as_ref().clone().map(|_| Reply::Accepted).map_err(Error::Workspace);
            batch.replies.push((id, responder, result));
        }
        let takes_over = active.caller.is_none()
            || matches!(&event, Event::Control(_, control) if control.can_open_panes());
        let outcome = group.handle(self.began.1, event);
        active.group = Some(group);
        if caller.is_some() && takes_over && outcome.reply.is_ok() {
            active.caller = caller;
        }
        if !outcome.changed.is_empty() {
            let (changed, journal) = batch.changes.entry(id).or_default();
            changed.extend(outcome.changed);
            journal.extend(outcome.journal);
        }
        batch.actions.extend(outcome.actions.into_iter().map(|action| (id, action)));
        batch.replies.extend(responder.map(|to| (id, to, outcome.reply.map_err(Error::from))));
        batch.unawaited.extend(again);
    }

    async fn finish(&mut self, batch: Batch) {
        let groups: Vec<_> = batch.changes.keys().copied().collect();
        let commits = batch.changes.into_iter().filter_map(|(id, (changed, journal))| {
            Some(Commit::of(self.active.get(&id)?.group.as_ref()?, changed, journal))
        });
        let commits: Vec<_> = commits.collect();
        let runs: Vec<_> = commits.iter().flat_map(|it| &it.runs).map(|run| run.id).collect();
        let journal: Vec<_> = commits.iter().flat_map(|it| &it.journal).cloned().collect();
        let stored =
            if commits.is_empty() { Ok(()) } else { self.ports.store.commit(commits).await };
        if let Err(why) = stored {
            tracing::warn!("a commit failed, and will be tried again: {why}");
            for active in self.active.iter_mut().filter(|(id, _)| groups.contains(id)) {
                active.1.group = None;
            }
            for (id, responder, reply) in batch.replies {
                let lost = groups.contains(&id);
                let _ =
                    responder.send(if lost { Err(Error::Store(why.to_string())) } else { reply });
            }
            if !batch.unawaited.is_empty() || !self.backlog.is_empty() || batch.ticked {
                self.begin_outage(&runs, &why);
            }
            self.backlog.extend(batch.unawaited);
            return self.retry_later();
        }
        journal.iter().for_each(|entry| self.ports.observer.observe(entry));
        let mut replies = Vec::new();
        for (id, responder, reply) in batch.replies {
            match (&reply, self.active.get_mut(&id)) {
                (Ok(Reply::Pending(run, request)), Some(active)) => {
                    active.awaiting_verdict.insert((*run, *request), responder);
                }
                (Ok(Reply::Working(job)), Some(active)) => {
                    active.awaiting_job.insert(*job, responder);
                }
                _ => replies.push((responder, reply)),
            }
        }
        // An agent hears that its report was taken before its pane is closed for it.
        for (responder, reply) in replies {
            let _ = responder.send(reply);
        }
        self.carry_out(batch.actions).await;
        for watchers in groups.iter().filter_map(|id| self.watchers.get(id)) {
            watchers.send_replace(());
        }
        if !runs.is_empty() {
            self.listeners.retain(|listener| listener.tell(&runs));
        }
    }

    pub(super) fn retry_later(&mut self) {
        self.retry_at = Some(Instant::now() + RETRY);
    }
}

async fn sleep_until(wake: Option<Instant>) {
    match wake {
        // The timer would round this up to its next millisecond.
        Some(wake) if wake <= Instant::now() => {}
        Some(wake) => tokio::time::sleep_until(wake).await,
        None => std::future::pending().await,
    }
}
