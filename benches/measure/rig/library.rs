//! The driver on SQLite, with every commit synced. Its agents are in this process and answer at
//! once, and its workspaces are in memory.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use orrerix_engine::driver::{Caller, Driver, Ports};
use orrerix_engine::testing::{MemoryPorts, Told};
use orrerix_engine::{
    Exit, PaneRole, Process, Profile, Project, Report, ReportOutcome, RunOptions, RunState, Signal,
    ToolCall, WorkflowSpec,
};
use orrerix_store::SqliteStore;

use super::process;
use super::sandbox::Sandbox;
use crate::input::graph::Graph;
use crate::{Result, ensure};

/// Hands `work` a driver on the sandbox's store.
pub(crate) fn drive<T>(
    sandbox: &Sandbox,
    work: impl AsyncFnOnce(&Driver) -> Result<T>,
) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
        let (memory, store) = (MemoryPorts::default(), SqliteStore::open(sandbox.orrerix.data())?);
        let Ports { agents, workspaces, .. } = memory.ports();
        let driver = Driver::start(Ports::new(Arc::new(store), agents, workspaces)).await?;
        tokio::spawn(answer(memory));
        let made = work(&driver).await;
        driver.idle().wait_for(|idle| *idle).await?;
        driver.shutdown().await;
        made
    })
}

async fn answer(mut memory: MemoryPorts) {
    let (mut links, mut reports) = (HashMap::new(), FuturesUnordered::new());
    loop {
        let told = tokio::select! {
            biased;
            Some(told) = memory.told.recv() => told,
            Some(_) = reports.next() => continue,
            else => return,
        };
        match told {
            Told::Open(launch, _, link) => {
                link.signal(Signal::Opened(Process { pid: launch.pane.number, started: 0 }));
                links.insert(launch.pane, link.clone());
                if launch.agent_role() == Some(PaneRole::Worker) {
                    memory.edit(launch.pane.group, "src/login.rs");
                }
                let outcome = match launch.agent_role() {
                    Some(PaneRole::Reviewer) => ReportOutcome::Approved,
                    _ => ReportOutcome::Done,
                };
                let report = ToolCall::Report(Report::new(outcome, "An answer."));
                reports.push(async move { link.call(report).await });
            }
            Told::Close(pane) => {
                links
                    .remove(&pane)
                    .iter()
                    .for_each(|it| it.signal(Signal::Exited(Exit::default())));
            }
            _ => {}
        }
    }
}

pub(crate) struct Cost {
    pub(crate) wall: Duration,
    pub(crate) cpu: Duration,
}

/// What a workflow costs on a new store, from the request to start it until it has completed.
pub(crate) fn run_workflow(graph: &Graph) -> Result<Cost> {
    let sandbox = Sandbox::new()?;
    let options = RunOptions { max_agents: Some(12.try_into()?), ..RunOptions::default() };
    let group = options.group(Project { root: sandbox.project.clone().into(), base: None });
    let workflow = serde_json::from_value(serde_json::to_value(graph)?)?;
    let spec = WorkflowSpec::new(workflow, BTreeMap::new(), Profile::built_in(&"agent".parse()?))?;
    drive(&sandbox, async |driver| {
        let (before, start) = (process::effort(std::process::id())?, Instant::now());
        let ended = driver.wait(driver.run_workflow(group, spec, Caller::default()).await?).await?;
        let (wall, after) = (start.elapsed(), process::effort(std::process::id())?);
        ensure(ended.state == RunState::Completed, ended.chip)?;
        Ok(Cost { wall, cpu: after.cpu.saturating_sub(before.cpu) })
    })
}
