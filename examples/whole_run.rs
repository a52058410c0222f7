//! A whole run on the four libraries, with no daemon and no installed `orrerix`.
//!
//! `cargo run --example whole_run -- DATA_FOLDER PROJECT CLI "the task"`

#![allow(clippy::print_stdout, reason = "an example prints")]

use std::error::Error;
use std::sync::Arc;

use orrerix_engine::driver::{Caller, Cursor, Driver, Notifier, Ports, SystemClock};
use orrerix_engine::{Notice, Recipe, RunOptions};
use orrerix_git::GitWorkspaces;
use orrerix_pty::{Config, Terminals};
use orrerix_store::{Home, Settings, SqliteStore};

struct Print;

#[async_trait::async_trait]
impl Notifier for Print {
    async fn announce(&self, notice: Notice, _: Arc<Caller>) {
        println!("{:?}\n{:?}", notice.title, notice.body);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    // Hooks and the MCP server are this program, run again.
    orrerix_pty::intercept();
    tokio::runtime::Runtime::new()?.block_on(run())
}

async fn run() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [data, dir, cli, task] = &args[..] else { return Err("give DATA PROJECT CLI TASK".into()) };
    let home = Home::at(std::path::absolute(data)?);
    let caller = Caller {
        env: std::env::vars_os().collect(),
        clis: Settings::load(&home)?.cli,
        trusts_folder: false,
    };
    let project = orrerix_git::inspect(dir.as_ref(), None, &caller.env)?.project;
    let (group, steps) = RunOptions::default().complete(
        task.parse()?,
        project,
        Recipe::default(),
        Some(cli.parse()?),
    )?;

    let store = Arc::new(SqliteStore::open(home.data())?);
    let terminals =
        Terminals::new(Config { data: home.data().join("panes"), host: std::env::current_exe()? })?;
    let driver = Driver::start(Ports {
        store,
        agents: Arc::new(terminals.clone()),
        workspaces: Arc::new(GitWorkspaces::new(home.data().to_owned())),
        notifier: Arc::new(Print),
        clock: Arc::new(SystemClock),
        host: Arc::new(caller.clone()),
    })
    .await?;

    let run = driver.run(group, steps, caller).await?;
    let mut follower = driver.follow(run, Cursor::default()).await?;
    let view = loop {
        let update = follower.next().await?;
        update.entries.iter().for_each(|entry| println!("{:?}", entry.to_string()));
        if let Some(view) = update.view.filter(|view| view.is_at_rest()) {
            break view;
        }
    };
    driver.shutdown().await;
    terminals.shutdown().await;
    println!("{}", view.chip);
    Ok(())
}
