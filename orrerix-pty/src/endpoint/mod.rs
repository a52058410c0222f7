//! The way by which an agent answers: one request and one reply, each a line of JSON, on a
//! connection to the host's private socket.

mod answer;
mod hook;
mod mcp;
mod pace;
mod server;

use std::io::{self, BufRead, BufReader, Write};
use std::time::Duration;

use orrerix_engine::{PaneId, ToolReply};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::answer::answer;
pub(crate) use self::answer::answer_code;
pub(crate) use self::hook::{gate, hook, listen};
pub(crate) use self::mcp::mcp;
pub(crate) use self::pace::Pace;
pub(crate) use self::server::serve;
use crate::{line, socket};

/// The first argument of a re-executed host.
pub(crate) const ENTRY: &str = "--orrerix-entry";

/// The variable that holds `<pane>:<secret>:<socket>`. Some CLIs withhold variables from their
/// children that are named like secrets, so it is not.
pub(crate) const CREDENTIAL: &str = "ORRERIX_PANE";

#[derive(Serialize, Deserialize)]
struct Envelope {
    pane: PaneId,
    secret: String,
    request: Request,
}

/// Each is answered with a `Result` whose error is a reason in words.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    /// Gives the role's `ToolSpec`s.
    Tools,
    /// Gives a `ToolReply`.
    Call { name: String, arguments: Value },
    /// Gives what the hook prints.
    Hook { event: String, payload: String },
    /// Gives a `Verdict`.
    Gate { event: String, payload: String },
    /// Gives the next text for a plugin to submit.
    Listen,
}

/// The value of [`CREDENTIAL`].
pub(crate) fn credential(pane: PaneId, secret: &str, socket: &str) -> String {
    format!("{pane}:{secret}:{socket}")
}

/// How long a gate waits for the host. A CLI runs the tool if its hook times out, so this is less.
pub(crate) fn gate_wait(hook_timeout: Duration) -> Duration {
    hook_timeout - (hook_timeout / 5).min(Duration::from_secs(5))
}

/// How long the engine may wait for a person, so that its denial comes before the gate's own.
pub(crate) fn patience(hook_timeout: Duration) -> Duration {
    gate_wait(gate_wait(hook_timeout))
}

/// Asks the host of the pane that this process is in.
fn ask<T: DeserializeOwned>(request: Request, wait: Option<Duration>) -> Result<T, String> {
    let credential = std::env::var(CREDENTIAL).unwrap_or_default();
    let mut parts = credential.splitn(3, ':');
    let (Some(Ok(pane)), Some(secret), Some(path)) =
        (parts.next().map(str::parse), parts.next(), parts.next())
    else {
        return Err(format!(
            "this is how an agent answers, and works only inside its pane ({CREDENTIAL} is not \
             set); start one with `orrerix run`"
        ));
    };
    let exchange = || -> io::Result<Result<T, String>> {
        let mut line = serde_json::to_vec(&Envelope { pane, secret: secret.to_owned(), request })?;
        line.push(b'\n');
        if let Err(why) = line::check(&line) {
            return Ok(Err(why.to_string()));
        }
        let mut stream = socket::connect(path.as_ref())?;
        stream.set_read_timeout(wait)?;
        stream.set_write_timeout(wait)?;
        stream.write_all(&line)?;
        line.clear();
        if BufReader::new(stream).read_until(b'\n', &mut line)? == 0 {
            return Err(io::Error::other("it went away before it answered"));
        }
        Ok(serde_json::from_slice(&line)?)
    };
    exchange().unwrap_or_else(|why| match why.kind() {
        io::ErrorKind::WouldBlock => Err("orrerix did not answer in time".to_owned()),
        _ => Err(format!("orrerix cannot be reached: {why}")),
    })
}

fn call(name: &str, arguments: Value) -> Result<ToolReply, String> {
    ask(Request::Call { name: name.to_owned(), arguments }, None)
}

/// Standard input as text, unless no request could hold it.
fn read_input() -> io::Result<String> {
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut io::Read::take(io::stdin(), line::LONGEST as u64), &mut bytes)?;
    line::check(&bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
