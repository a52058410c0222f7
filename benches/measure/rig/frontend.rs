//! A client of the daemon's socket. The daemon stays for as long as one is connected.

use std::io::BufReader;
use std::path::PathBuf;

use orrerix_engine::{PaneId, RunView};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::puppet::Wire;
use super::sandbox::{Finish, Sandbox};
use crate::Result;

pub(crate) struct Frontend {
    wire: Wire,
    pub(crate) daemon: u32,
}

#[derive(Deserialize)]
struct Started {
    socket: PathBuf,
    pid: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outcome<T> {
    Result(T),
    Error { message: String },
}

#[derive(Deserialize)]
struct Response<T> {
    #[serde(flatten)]
    outcome: Outcome<T>,
}

#[derive(Deserialize)]
struct Listing {
    runs: Vec<RunView>,
}

impl Frontend {
    /// Starts the daemon if need be.
    pub(crate) fn connect(sandbox: &Sandbox) -> Result<Self> {
        let started = sandbox.orrerix(&["daemon", "start", "--json"]).finish()?;
        let Started { socket, pid } = serde_json::from_str(&started)?;
        let wire = Wire(BufReader::new(orrerix_pty::socket::connect(&socket)?));
        let mut frontend = Self { wire, daemon: pid };
        frontend.call::<IgnoredAny>("hello", json!({ "protocol": 1 }))?;
        Ok(frontend)
    }

    pub(crate) fn call<T: DeserializeOwned>(&mut self, method: &str, params: Value) -> Result<T> {
        self.wire
            .send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))?;
        match self.wire.receive::<Response<T>>()?.outcome {
            Outcome::Result(result) => Ok(result),
            Outcome::Error { message } => Err(message.into()),
        }
    }

    pub(crate) fn newest_run(&mut self) -> Result<RunView> {
        let mut listing: Listing = self.call("run.list", json!({ "filter": { "limit": 1 } }))?;
        Ok(listing.runs.pop().ok_or("there is no run")?)
    }

    pub(crate) fn newest_pane(&mut self) -> Result<PaneId> {
        Ok(self.newest_run()?.panes.last().ok_or("the run has no pane")?.id)
    }
}
