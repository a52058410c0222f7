//! The terminal UI, which is a client of the daemon like any other.
//!
//! ```text
//! keys, pushes, results ──Message──▶ app ──Effect, Wants──▶ host ──▶ daemon, files, clipboard
//!                                     └────────▶ draw ──cells──┘
//! ```
//!
//! `app` is plain state and `draw` a function of it, so every screen can be had from values. Only
//! `host` reads or writes, and it has no timer: with nothing happening, nothing runs.

mod app;
mod draw;
mod host;
mod keys;
mod message;
#[cfg(test)]
mod tests;
mod text;
mod theme;

use std::io::{self, IsTerminal};

use orrerix_engine::RunView;

pub(crate) use self::app::Opening;
use crate::Result;
use crate::context::Context;
use crate::failure::Failure;

pub(crate) fn ensure_terminal(otherwise: &str) -> Result<()> {
    match io::stdin().is_terminal() && io::stdout().is_terminal() {
        true => Ok(()),
        false => Err(Failure::new(format!("this needs a terminal; {otherwise}"))),
    }
}

/// Shows the UI until the person leaves. Gives the run that it opened on or else was last at, as
/// that then stands.
pub(crate) async fn open(context: &Context, opening: Opening) -> Result<Option<RunView>> {
    let visited = opening.run().filter(|_| !matches!(opening, Opening::Run(..)));
    let mut app = host::run(context, opening).await?;
    let run = visited.or(app.desk.map(|desk| desk.run));
    Ok(run.and_then(|run| app.runs.remove(&run)))
}
