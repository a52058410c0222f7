//! A chain of steps, and looking at it once it has completed.

use super::{Column, print_table};
use crate::Result;
use crate::figure::{Figure, time, timed};
use crate::input::graph::Graph;
use crate::rig::frontend::Frontend;
use crate::rig::library;
use crate::rig::process::memory;
use crate::rig::sandbox::{Finish, Sandbox};
use crate::rig::terminal::Terminal;

pub(super) fn measure() -> Result {
    print_table("Steps in a workflow", &[("5", 5), ("5,000", 5_000)], column)
}

fn column(steps: usize, column: &mut Column) -> Result {
    let (sandbox, graph) = (Sandbox::new()?, Graph::chain(steps));
    let (file, mut frontend) = (graph.save(&sandbox)?, Frontend::connect(&sandbox)?);
    let check = || time(|| sandbox.orrerix(&["workflow", "check", file]).finish());
    column.repeat("`workflow check`", check)?;
    column
        .repeat("Library: running it", || Ok(Figure::Time(library::run_workflow(&graph)?.wall)))?;
    column.once("`workflow run`, a real pane a step", time(|| sandbox.play(file, steps))?);
    column.once("The daemon's peak memory", Figure::Bytes(memory(frontend.daemon)?.peak));
    column.commands(&sandbox, &["status", "log"])?;
    column.repeat("Socket: the run", || time(|| frontend.newest_run()))?;
    column.repeat("UI: from its start to the graph", || {
        let graph = timed(|| {
            let mut terminal = Terminal::open(&sandbox.orrerix(&["attach"]))?;
            terminal.await_text("completed")?;
            terminal.press(b"\x1dw")?;
            terminal.await_text("✓").map(|()| terminal)
        });
        Ok(Figure::Time(graph?.0))
    })
}
