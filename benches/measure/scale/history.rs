//! A project with many approved runs behind it, none of which has been dismissed from the inbox.

use futures::{StreamExt, TryStreamExt};
use orrerix_engine::driver::Caller;
use orrerix_engine::{RunOptions, RunState};

use super::{Column, print_table};
use crate::figure::{Figure, time, timed};
use crate::input::source::small_repository;
use crate::rig::frontend::Frontend;
use crate::rig::library;
use crate::rig::puppet::Order;
use crate::rig::sandbox::{Finish, Sandbox};
use crate::rig::terminal::MARK;
use crate::{Result, ensure};

const AT_ONCE: usize = 200;

pub(super) fn measure() -> Result {
    print_table("Past runs", &[("10", 10), ("10,000", 10_000)], column)
}

fn column(runs: usize, column: &mut Column) -> Result {
    let sandbox = small_repository()?;
    column.once("Library: running them all", time(|| fill(&sandbox, runs))?);
    column.repeat("`list`, which has to start the daemon", || {
        let took = time(|| sandbox.orrerix(&["list"]).finish())?;
        sandbox.orrerix(&["daemon", "stop"]).finish().map(|_| took)
    })?;
    let mut frontend = Frontend::connect(&sandbox)?;
    let (took, mut worker) = timed(|| sandbox.start(&["run", "Go"]))?;
    column.once("From `run` to its open pane", Figure::Time(took));
    worker.ask(&Order::Say(MARK.to_owned()))?;
    column.commands(&sandbox, &["status", "list", "list --all", "inbox"])?;
    column.repeat("Socket: the newest run", || time(|| frontend.newest_run()))?;
    column.ui("UI: from its start to the live pane", &sandbox.orrerix(&[]))?;
    column.once("`inbox --clear`", time(|| sandbox.orrerix(&["inbox", "--clear"]).finish())?);
    Ok(())
}

fn fill(sandbox: &Sandbox, runs: usize) -> Result {
    let project = orrerix_git::inspect(&sandbox.project, None, &sandbox.env)?.project;
    let (task, cli) = ("Fix the login form".parse()?, Some("puppet".parse()?));
    let (group, steps) = RunOptions::default().complete(task, project, Default::default(), cli)?;
    library::drive(sandbox, async |driver| {
        let run = async |_| {
            let id = driver.run(group.clone(), steps.clone(), Caller::default()).await?;
            let ended = driver.wait(id).await?;
            ensure(ended.state == RunState::Approved, ended.chip)
        };
        futures::stream::iter(0..runs).map(run).buffer_unordered(AT_ONCE).try_collect().await
    })
}
