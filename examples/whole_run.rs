//! A whole run on the four libraries, with no daemon and no installed `orrerix`.
//!
//! `cargo run --example whole_run -- HOME_FOLDER PROJECT CLI "the task"`

#![allow(clippy::print_stdout, reason = "an example prints")]

use std::error::Error;
use std::sync::Arc;

use orrerix_engine::driver::{Caller, Driver, Ports};
use orrerix_engine::{Entry, Recipe, RunOptions};
use orrerix_git::GitWorkspaces;
use orrerix_pty::{Config, Terminals};
use orrerix_store::{Home, Settings, SqliteStore};

fn main() -> Result<(), Box<dyn Error>> {
    // Hooks and the MCP server are this program, run again.
    orrerix_pty::intercept();
    tokio::runtime::Runtime::new()?.block_on(run())
}

async fn run() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [home, dir, cli, task] = &args[..] else { return Err("give HOME PROJECT CLI TASK".into()) };
    let home = Home::at(std::path::absolute(home)?);
    let mut caller = Caller::new(std::env::vars_os());
    caller.clis = Settings::load(&home)?.cli;
    let project = orrerix_git::inspect(dir.as_ref(), None, &caller.env)?.project;
    let (task, cli) = (task.parse()?, Some(cli.parse()?));
    let (group, steps) = RunOptions::default().complete(task, project, Recipe::default(), cli)?;

    let store = Arc::new(SqliteStore::open(home.data())?);
    let config = Config::new(home.data().join("panes"), std::env::current_exe()?);
    let terminals = Arc::new(Terminals::new(config)?);
    let workspaces = Arc::new(GitWorkspaces::new(home.data().to_owned()));
    let mut ports = Ports::new(store, terminals.clone(), workspaces);
    // Agents' words can hold escapes, which `{:?}` makes harmless.
    ports.observer = Arc::new(|entry: &Entry| println!("{:?}", entry.to_string()));

    let driver = Driver::start(ports).await?;
    let view = driver.wait(driver.run(group, steps, caller).await?).await?;
    driver.shutdown().await;
    terminals.shutdown().await;
    println!("{}", view.chip);
    Ok(())
}
