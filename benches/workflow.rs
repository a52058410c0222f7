//! Times workflows through the driver and SQLite, with every commit synced and agents that answer
//! at once: a chain of 1,000 steps, and a fan of 200 between a first step and a last.
//!
//! `cargo bench -p orrerix-bin --bench workflow`

#![allow(clippy::print_stdout, reason = "a benchmark prints")]

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use orrerix_engine::driver::{Agents, Caller, Driver, PaneLink, Ports};
use orrerix_engine::{
    Delivery, Exit, Launch, PaneId, Process, Profile, Project, Report, ReportOutcome, RunOptions,
    RunState, Signal, ToolCall, WorkflowSpec,
};
use orrerix_git::GitWorkspaces;
use orrerix_store::SqliteStore;
use serde_json::{Value, json};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: usize = 7;

#[derive(Default)]
struct Instantly(Mutex<HashMap<PaneId, PaneLink>>);

#[async_trait::async_trait]
impl Agents for Instantly {
    fn open(&self, launch: Launch, _: Arc<Caller>, link: PaneLink) {
        self.0
            .lock()
            .into_iter()
            .for_each(|mut links| drop(links.insert(launch.pane, link.clone())));
        link.signal(Signal::Opened(Process { pid: launch.pane.number, started: 0 }));
        let report = ToolCall::Report(Report::new(ReportOutcome::Done, "An answer."));
        tokio::spawn(async move { link.call(report).await });
    }

    fn close(&self, pane: PaneId) {
        let link = self.0.lock().ok().and_then(|mut links| links.remove(&pane));
        link.into_iter().for_each(|link| link.signal(Signal::Exited(Exit::default())));
    }

    fn deliver(&self, _: PaneId, _: Delivery) {}
    fn interrupt(&self, _: PaneId) {}
}

fn step(number: usize, needs: impl IntoIterator<Item = usize>) -> Value {
    let needs: Vec<_> = needs.into_iter().map(|need| format!("s{need}")).collect();
    json!({ "id": format!("s{number}"), "task": "Answer.", "input_from": needs })
}

/// From the request to start until the run has ended. That includes its first and last snapshot.
async fn time(steps: &[Value]) -> Result<Duration> {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (data, folder) = (scratch.path().join("data"), scratch.path().join("project"));
    std::fs::create_dir(&folder)?;
    let caller = Caller::new(std::env::vars_os());
    let (store, agents) = (Arc::new(SqliteStore::open(&data)?), Arc::new(Instantly::default()));
    let driver =
        Driver::start(Ports::new(store, agents, Arc::new(GitWorkspaces::new(data)))).await?;
    let options = RunOptions { max_agents: Some(12.try_into()?), ..RunOptions::default() };
    let group = options.group(Project { root: folder.into(), base: None });
    let file = json!({ "name": "bench", "budget": { "max_concurrency": 200 }, "steps": steps });
    let spec = WorkflowSpec::new(
        serde_json::from_value(file)?,
        BTreeMap::new(),
        Profile::built_in(&"agent".parse()?),
    )?;

    let start = Instant::now();
    let ended = driver.wait(driver.run_workflow(group, spec, caller).await?).await?;
    let took = start.elapsed();
    driver.shutdown().await;
    if ended.state == RunState::Completed { Ok(took) } else { Err(ended.chip.into()) }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result {
    let chain: Vec<_> =
        (0..1_000_usize).map(|number| step(number, number.checked_sub(1))).collect();
    let fan = (1..=200).map(|number| step(number, [0]));
    let fan: Vec<_> = [step(0, [])].into_iter().chain(fan).chain([step(201, 1..=200)]).collect();
    for (what, steps) in
        [("one step", vec![step(0, [])]), ("chain of 1,000", chain), ("fan of 200", fan)]
    {
        let mut times = Vec::new();
        for _ in 0..ROUNDS {
            times.push(time(&steps).await?);
        }
        times.sort_unstable();
        println!("{what:15} median {:7.1} ms", times[ROUNDS / 2].as_secs_f64() * 1e3);
    }
    Ok(())
}
