//! The driver on ports in memory, with a virtual clock.

use std::sync::Arc;
use std::time::Duration;

use orrerix_engine::driver::{Caller, Cursor, Driver, Error, PaneLink, RunFilter, Workspaces};
use orrerix_engine::testing::{MemoryPorts, Told};
use orrerix_engine::{
    Attempt, Control, Entry, Exit, Fact, HoldReason, Intent, JobResult, Process, Refusal, Report,
    ReportOutcome, RunId, RunState, Signal, Span, ToolCall, Verdict, WorkOrder,
};
use serde_json::{Value, json};

use crate::support::{Approved, Done, specs};

struct Rig {
    ports: MemoryPorts,
    driver: Driver,
}

fn caller(key: &str) -> Caller {
    Caller {
        env: [("KEY", key), ("GIT_DIR", "/elsewhere")].into_iter().collect(),
        ..Caller::default()
    }
}

fn report(outcome: ReportOutcome) -> ToolCall {
    ToolCall::Report(Report::new(outcome, "Words"))
}

impl Rig {
    async fn new() -> Self {
        let ports = MemoryPorts::default();
        Self { driver: Driver::start(ports.ports()).await.unwrap(), ports }
    }

    async fn run(&self, options: Value) -> RunId {
        let (group, steps) = specs(options);
        self.driver.run(group, steps, caller("first")).await.unwrap()
    }

    /// Plays the next pane that is opened.
    async fn opened(&mut self) -> (PaneLink, Arc<Caller>) {
        loop {
            if let Some(Told::Open(launch, caller, link)) = self.ports.told.recv().await {
                link.signal(Signal::Opened(Process { pid: launch.pane.number, started: 0 }));
                return (link, caller);
            }
        }
    }

    async fn hold(&self, run: RunId) -> Option<HoldReason> {
        self.driver.wait(run).await.unwrap().hold.map(|hold| hold.reason)
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_goes_to_its_end_and_the_driver_falls_idle() {
    let mut rig = Rig::new().await;
    let run = rig.run(json!({})).await;
    let (worker, _) = rig.opened().await;
    assert_eq!(rig.ports.store.document(run, "task.md").as_deref(), Some("Fix login"));
    rig.ports.edit(run.group, "a.rs");
    worker.call(report(Done)).await.unwrap();
    let (reviewer, _) = rig.opened().await;
    reviewer.call(report(Approved)).await.unwrap();
    assert_eq!(rig.driver.wait(run).await.unwrap().state, RunState::Approved);
    assert!(!*rig.driver.idle().borrow());
    [worker, reviewer].iter().for_each(|link| link.signal(Signal::Exited(Exit::default())));
    rig.driver.idle().wait_for(|idle| *idle).await.unwrap();

    let stored =
        rig.driver.list(RunFilter { needs_you: true, ..RunFilter::default() }).await.unwrap();
    assert!(matches!(&stored[..], [Ok(view)] if view.state == RunState::Approved));
}

#[tokio::test(start_paused = true)]
async fn a_deadline_wakes_it_and_nothing_else_does() {
    let mut rig = Rig::new().await;
    let run = rig.run(json!({ "time_bound": 5 })).await;
    let _worker = rig.opened().await;
    assert_eq!(rig.hold(run).await, Some(HoldReason::TimeBound));
    tokio::time::sleep(Duration::from_secs(1)).await;
    let commits = rig.ports.store.commits();
    tokio::time::sleep(Duration::from_secs(86_400)).await;
    assert_eq!(rig.ports.store.commits(), commits);
}

struct Stuck;

#[async_trait::async_trait]
impl Workspaces for Stuck {
    async fn work(&self, _: WorkOrder, _: Arc<Caller>) -> JobResult {
        std::future::pending().await
    }
}

#[tokio::test(start_paused = true)]
async fn a_job_that_never_ends_holds_the_run_after_an_hour() {
    let memory = MemoryPorts::default();
    let mut ports = memory.ports();
    ports.workspaces = Arc::new(Stuck);
    let rig = Rig { driver: Driver::start(ports).await.unwrap(), ports: memory };
    let (start, run) = (tokio::time::Instant::now(), rig.run(json!({})).await);
    let hold = rig.driver.wait(run).await.unwrap().hold.unwrap();
    assert_eq!((hold.reason, start.elapsed().as_secs()), (HoldReason::Setup, 3_600));
    assert!(hold.detail.contains("an hour"), "{}", hold.detail);
}

#[tokio::test(start_paused = true)]
async fn when_a_commit_fails_nothing_happens_and_no_signal_is_lost() {
    let mut rig = Rig::new().await;
    let run = rig.run(json!({})).await;
    let (worker, _) = rig.opened().await;
    rig.driver.view(run).await.unwrap();
    rig.ports.store.set_full(true);
    let refused = rig.driver.control(run, Control::Stop, Caller::default()).await;
    assert_eq!(refused, Err(Error::Store("the disk is full".into())));
    assert!(worker.call(report(Done)).await.is_err());
    worker.signal(Signal::Exited(Exit::default()));
    tokio::time::sleep(Duration::from_secs(30)).await;
    let Ok(Told::Announce(notice)) = rig.ports.told.try_recv() else { panic!("nobody is told") };
    assert!(notice.body.contains("the disk is full") && rig.ports.told.is_empty());
    assert_eq!(rig.driver.view(run).await.unwrap().chip, "quick · held: storage");

    rig.ports.store.set_full(false);
    assert_eq!(rig.hold(run).await, Some(HoldReason::PaneClosed));
}

#[tokio::test(start_paused = true)]
async fn a_new_driver_reaps_and_holds_and_a_resume_brings_its_own_environment() {
    let mut rig = Rig::new().await;
    let run = rig.run(json!({})).await;
    let (_, first) = rig.opened().await;
    assert_eq!((first.env.get("KEY"), first.env.get("GIT_DIR")), (Some("first".as_ref()), None));
    rig.driver.shutdown().await;
    assert_eq!(rig.driver.view(run).await, Err(Error::Stopped));

    rig.driver = Driver::start(rig.ports.ports()).await.unwrap();
    assert_eq!(rig.driver.view(run).await.unwrap().state, RunState::Held);
    assert!(matches!(rig.ports.told.try_recv(), Ok(Told::Reap(Process { pid: 1, .. }))));
    rig.driver.control(run, Control::Resume { agent: None }, caller("second")).await.unwrap();
    assert_eq!(rig.opened().await.1.env.get("KEY"), Some("second".as_ref()));
}

#[tokio::test(start_paused = true)]
async fn events_that_arrive_together_share_a_commit() {
    let mut rig = Rig::new().await;
    let run = rig.run(json!({})).await;
    let (worker, _) = rig.opened().await;
    let before = rig.ports.store.commits();
    (0..100).for_each(|_| worker.signal(Signal::Active));
    rig.driver.view(run).await.unwrap();
    assert_eq!(rig.ports.store.commits(), before + 1);
}

#[tokio::test(start_paused = true)]
async fn an_attempt_waits_for_the_person_and_is_denied_when_the_driver_goes() {
    let mut rig = Rig::new().await;
    let run = rig.run(json!({ "approval_mode": "default" })).await;
    let (worker, _) = rig.opened().await;
    let attempt = || {
        let (worker, intent) =
            (worker.clone(), Intent::Edit(vec!["/repo-worktrees/fix-login/a".into()]));
        let (tool, digest, cwd, patience) =
            ("Write".into(), String::new(), "/".into(), Span::minutes(5));
        let attempt =
            Attempt { tool, intent, digest, cwd, home: None, scratch: Vec::new(), patience };
        tokio::spawn(async move { worker.attempt(attempt).await })
    };
    let first = attempt();
    assert_eq!(rig.hold(run).await, Some(HoldReason::Approval));
    rig.driver
        .control(run, Control::Approve { request: None, fresh: false }, Caller::default())
        .await
        .unwrap();
    assert_eq!(first.await.unwrap(), Verdict::Allow);

    let second = attempt();
    assert_eq!(rig.hold(run).await, Some(HoldReason::Approval));
    rig.driver.shutdown().await;
    assert!(matches!(second.await.unwrap(), Verdict::Deny(_)));
}

#[tokio::test(start_paused = true)]
async fn a_follower_that_reads_late_gets_every_entry_in_order() {
    let mut rig = Rig::new().await;
    let run = rig.run(json!({})).await;
    let _worker = rig.opened().await;
    let mut follower = rig.driver.follow(run, Cursor::default()).await.unwrap();
    for _ in 0..400 {
        for control in [Control::Pause, Control::Resume { agent: None }] {
            rig.driver.control(run, control, Caller::default()).await.unwrap();
        }
    }
    rig.driver.control(run, Control::Stop, Caller::default()).await.unwrap();
    let mut facts = Vec::new();
    loop {
        let update = follower.next().await.unwrap();
        facts.extend(update.entries.into_iter().map(|entry| entry.fact));
        if update.view.is_some() {
            break;
        }
    }
    assert_eq!(facts.iter().filter(|fact| **fact == Fact::Resumed).count(), 400);
    assert_eq!(facts.last(), Some(&Fact::Ended { state: RunState::Stopped }));
}

#[tokio::test(start_paused = true)]
async fn an_observer_sees_only_what_is_stored_and_changes_name_each_run_once() {
    let (memory, seen) = (MemoryPorts::default(), Arc::new(std::sync::Mutex::new(Vec::new())));
    let (mut ports, own) = (memory.ports(), Arc::clone(&seen));
    ports.observer = Arc::new(move |entry: &Entry| own.lock().unwrap().push(entry.clone()));
    let mut rig = Rig { driver: Driver::start(ports).await.unwrap(), ports: memory };
    let mut changes = rig.driver.changes().await.unwrap();
    let (first, second) = (rig.run(json!({})).await, rig.run(json!({})).await);
    let _workers = (rig.opened().await, rig.opened().await);
    rig.driver.view(second).await.unwrap();
    assert_eq!(changes.next().await.unwrap(), [first, second].into());

    rig.ports.store.set_full(true);
    rig.driver.control(first, Control::Stop, Caller::default()).await.unwrap_err();
    rig.ports.store.set_full(false);
    rig.driver.control(second, Control::Pause, Caller::default()).await.unwrap();
    assert_eq!(changes.next().await.unwrap(), [second].into());
    for run in [first, second] {
        let mut follower = rig.driver.follow(run, Cursor::default()).await.unwrap();
        let stored = follower.next().await.unwrap().entries;
        assert!(seen.lock().unwrap().iter().filter(|entry| entry.run == run).eq(&stored));
    }
    rig.driver.shutdown().await;
    assert_eq!(changes.next().await, Err(Error::Stopped));
}

#[tokio::test(start_paused = true)]
async fn a_plain_folder_has_one_run_at_work_even_if_two_start_at_once_or_one_is_resumed() {
    let Rig { driver, ports: _ports } = Rig::new().await;
    let (group, steps) = specs(json!({}));
    let start = || driver.run(group.clone().in_place(), steps.clone(), Caller::default());
    let control = |run, control| driver.control(run, control, Caller::default());
    let in_use = |run| Some(Error::Refused(Refusal::FolderInUse(run)));
    let (first, second) = tokio::join!(biased; start(), start());
    let first = first.unwrap();
    assert_eq!(second.err(), in_use(first));

    control(first, Control::Pause).await.unwrap();
    let second = start().await.unwrap();
    assert_eq!(control(first, Control::Resume { agent: None }).await.err(), in_use(second));
    control(second, Control::Stop).await.unwrap();
    control(first, Control::Resume { agent: None }).await.unwrap();
}
