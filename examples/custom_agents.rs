//! A port of one's own: agents that are functions, not terminals, on the real store and git.
//!
//! `think` is where a call to a model's API would go.
//!
//! `cargo run --example custom_agents -- DATA_FOLDER PROJECT`

#![allow(clippy::print_stdout, reason = "an example prints")]

use std::collections::HashMap;
use std::error::Error;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use orrerix_engine::driver::{Agents, Caller, Driver, PaneLink, Ports};
use orrerix_engine::{
    Delivery, Entry, Exit, Launch, PaneId, PaneRole, Recipe, Report, ReportOutcome, RunOptions,
    Signal, ToolCall,
};
use orrerix_git::GitWorkspaces;
use orrerix_store::SqliteStore;

/// One turn of an agent.
fn think(launch: &Launch, brief: &str) -> std::io::Result<Report> {
    let file = launch.workspace.dir.join("GREETING");
    if launch.agent_role() == Some(PaneRole::Reviewer) {
        return Ok(match std::fs::read_to_string(file)?.ends_with('\n') {
            true => Report::new(ReportOutcome::Approved, "It greets."),
            false => Report::new(ReportOutcome::RequestChanges, "End it with a newline."),
        });
    }
    std::fs::write(file, if brief.contains("with a newline") { "Hello\n" } else { "Hello" })?;
    Ok(Report::new(ReportOutcome::Done, "I wrote GREETING."))
}

type Open = HashMap<PaneId, (Launch, PaneLink)>;

#[derive(Default)]
struct Functions(Mutex<Open>);

impl Functions {
    fn panes(&self) -> MutexGuard<'_, Open> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Agents for Functions {
    fn open(&self, launch: Launch, _: Arc<Caller>, link: PaneLink) {
        if launch.agent_role().is_none() {
            return link.signal(Signal::OpenFailed("this host runs no commands".to_owned()));
        }
        let (pane, brief) = (launch.pane, launch.brief().cloned());
        self.panes().insert(pane, (launch, link));
        brief.into_iter().for_each(|brief| self.deliver(pane, brief));
    }

    fn deliver(&self, pane: PaneId, brief: Delivery) {
        let Some((launch, link)) = self.panes().get(&pane).cloned() else { return };
        link.signal(Signal::Delivered(brief.id));
        // No method may keep the driver waiting.
        tokio::spawn(async move {
            match think(&launch, &brief.text) {
                Ok(report) => drop(link.call(ToolCall::Report(report)).await),
                Err(why) => link.signal(Signal::Failed(why.to_string())),
            }
        });
    }

    // A turn here is over too soon to be interrupted.
    fn interrupt(&self, _: PaneId) {}

    fn close(&self, pane: PaneId) {
        if let Some((_, link)) = self.panes().remove(&pane) {
            link.signal(Signal::Exited(Exit::default()));
        }
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [data, dir] = &args[..] else { return Err("give DATA_FOLDER PROJECT".into()) };
    let (data, caller) = (std::path::absolute(data)?, Caller::new(std::env::vars_os()));
    let project = orrerix_git::inspect(dir.as_ref(), None, &caller.env)?.project;
    let (task, cli) = ("Add a greeting".parse()?, Some("functions".parse()?));
    let (group, steps) = RunOptions::default().complete(task, project, Recipe::default(), cli)?;

    let store = Arc::new(SqliteStore::open(&data)?);
    let workspaces = Arc::new(GitWorkspaces::new(data.to_path_buf()));
    let mut ports = Ports::new(store, Arc::new(Functions::default()), workspaces);
    ports.observer = Arc::new(|entry: &Entry| println!("{entry}"));
    let driver = Driver::start(ports).await?;
    let view = driver.wait(driver.run(group, steps, caller).await?).await?;
    driver.shutdown().await;
    println!("{}", view.chip);
    Ok(())
}
