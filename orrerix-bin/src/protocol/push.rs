//! What the daemon sends unasked.

use orrerix_engine::driver::Update;
use orrerix_engine::{PaneId, RunId};
use orrerix_pty::Screen;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Listing;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "method", content = "params")]
pub(crate) enum Push {
    /// A run that is followed has changed. No entry is skipped or sent twice.
    #[serde(rename = "run.update")]
    Update(Box<Update>),
    /// A run can no longer be followed.
    #[serde(rename = "run.lost")]
    Lost { run: RunId, message: String },
    /// These runs have changed or started.
    #[serde(rename = "runs.changed")]
    Runs(Listing),
    /// What a pane shows now. A frontend that reads slowly skips screens.
    #[serde(rename = "pane.screen")]
    Screen { pane: PaneId, screen: Box<Screen> },
    /// The program of a watched pane has ended, and so has the watch.
    #[serde(rename = "pane.closed")]
    Closed { pane: PaneId },
}
