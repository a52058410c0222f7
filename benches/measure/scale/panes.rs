//! A workflow whose commands all run at once, each in its pane.

use serde_json::json;

use super::{Column, print_table};
use crate::Result;
use crate::figure::{Figure, time, timed};
use crate::input::graph::{Graph, Work};
use crate::input::source::small_repository;
use crate::rig::frontend::Frontend;
use crate::rig::process::share_of_memory;
use crate::rig::puppet;
use crate::rig::sandbox::Finish;
use crate::rig::terminal::MARK;

pub(super) fn measure() -> Result {
    print_table("Open panes", &[("1", 1), ("100", 100)], column)
}

fn column(count: usize, column: &mut Column) -> Result {
    let sandbox = small_repository()?;
    let line = format!(
        "echo {MARK}; exec {}",
        shlex::try_join(puppet::command()?.iter().map(String::as_str))?
    );
    let file = Graph::row(count, &Work::Run(line)).save(&sandbox)?;
    let mut frontend = Frontend::connect(&sandbox)?;
    let (took, panes) = timed(|| {
        sandbox.orrerix(&["workflow", "run", file, "--worktree", "--detach"]).finish()?;
        (0..count).map(|_| sandbox.puppet()).collect::<Result<Vec<_>>>()
    })?;
    column.once("From `workflow run` until all are open", Figure::Time(took));
    let ours = panes.iter().map(|pane| pane.is.parent).chain([frontend.daemon]);
    let memory = ours.map(share_of_memory).sum::<Result<_>>()?;
    column.once("Memory of the daemon and the panes' keepers", Figure::Bytes(memory));
    column.commands(&sandbox, &["status", "screen"])?;
    let pane = json!({ "pane": frontend.newest_pane()? });
    column.repeat("Socket: a pane's text", || {
        time(|| frontend.call::<String>("pane.text", pane.clone()))
    })?;
    column.ui("UI: from its start to a pane", &sandbox.orrerix(&["attach"]))?;

    let mut worker = sandbox.start(&["run", "Go", "--cli", "claude"])?;
    let call = json!({ "command": "cargo test" });
    column.repeat("A hook in one more", || worker.gate("Bash", &call))?;
    column.once("`daemon stop`", time(|| sandbox.orrerix(&["daemon", "stop"]).finish())?);
    Ok(())
}
