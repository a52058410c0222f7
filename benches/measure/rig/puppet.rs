//! A real process in a real pane, which does as it is told over a socket. This is the end that
//! tells, and [`agent`](super::agent) is the other.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{PATIENCE, is_readable_within};
use crate::figure::Figure;
use crate::{Result, ensure};

/// The first argument that makes this program a puppet.
pub(crate) const ARGUMENT: &str = "--puppet";
/// The socket's name in HOME.
pub(super) const SOCKET: &str = "puppets";
/// The first argument of the helpers that a CLI is told to start.
pub(super) const ENTRY: &str = "--orrerix-entry";
/// The keys that [`Order::Echo`] answers, and with what. Nothing else prints these.
pub(crate) const ECHOES: [(u8, &str); 2] = [(1, "§"), (5, "¶")];

pub(crate) fn command() -> Result<[String; 2]> {
    Ok([std::env::current_exe()?.to_str().ok_or("its path is not text")?.into(), ARGUMENT.into()])
}

/// What a puppet says first.
#[derive(Serialize, Deserialize)]
pub(crate) struct Greeting {
    pub(crate) step: Option<String>,
    pub(crate) dir: PathBuf,
    /// The keeper of its pane, or the tmux server.
    pub(crate) parent: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    ReadBrief,
    /// Runs `orrerix` with these arguments and this input.
    Run(Vec<String>, String),
    /// Sends a request to its MCP server.
    Mcp(Value),
    /// Prints a text, and waits until the terminal has taken it in.
    Say(String),
    /// The same for a file.
    Cat(PathBuf),
    /// Answers keys, for ever.
    Echo,
    /// Prints as fast as it can, for ever.
    Flood,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Done {
    pub(crate) took: Duration,
    pub(crate) output: String,
}

/// A line of JSON at a time.
pub(super) struct Wire(pub(super) BufReader<UnixStream>);

impl Wire {
    pub(super) fn send(&mut self, message: &impl Serialize) -> Result {
        Ok(self.0.get_mut().write_all((serde_json::to_string(message)? + "\n").as_bytes())?)
    }

    pub(super) fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        ensure(self.0.read_line(&mut line)? > 0, "the other end has gone")?;
        Ok(serde_json::from_str(&line)?)
    }
}

pub(crate) struct Puppet {
    wire: Wire,
    pub(crate) is: Greeting,
}

impl Puppet {
    pub(super) fn accept(listener: &UnixListener) -> Result<Self> {
        ensure(is_readable_within(listener, PATIENCE)?, "no pane was opened")?;
        let (stream, _) = listener.accept()?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let mut wire = Wire(BufReader::new(stream));
        Ok(Self { is: wire.receive()?, wire })
    }

    /// Does not wait for it to be done, so it has to be the last order.
    pub(crate) fn tell(&mut self, order: &Order) -> Result {
        self.wire.send(order)
    }

    pub(crate) fn ask(&mut self, order: &Order) -> Result<Done> {
        self.tell(order)?;
        Ok(self.wire.receive::<std::result::Result<Done, String>>()??)
    }

    pub(crate) fn time(&mut self, order: &Order) -> Result<Figure> {
        Ok(Figure::Time(self.ask(order)?.took))
    }

    pub(crate) fn read_brief(&mut self) -> Result {
        self.ask(&Order::ReadBrief).map(drop)
    }

    /// Reports, and stays for more.
    pub(crate) fn hand_over(&mut self, outcome: &str) -> Result {
        self.ask(&Order::report(outcome)).map(drop)
    }

    /// Reports for the last time. Its pane may be closed before it could say that it has.
    pub(crate) fn report(mut self, outcome: &str) -> Result {
        self.tell(&Order::report(outcome))
    }

    /// Times the hook that claude runs before it uses a tool, which must be allowed.
    pub(crate) fn gate(&mut self, tool: &str, input: &Value) -> Result<Figure> {
        let call = json!({
            "session_id": "bench", "cwd": self.is.dir, "tool_name": tool, "tool_input": input,
        });
        let args = [ENTRY, "gate", "claude", "60000", "PreToolUse"];
        let Done { took, output } = self.ask(&Order::run(&args, call.to_string()))?;
        ensure(output.contains(r#""permissionDecision":"allow""#), output)?;
        Ok(Figure::Time(took))
    }
}

impl Order {
    pub(crate) fn run(args: &[&str], input: String) -> Self {
        Self::Run(args.iter().map(|arg| (*arg).to_owned()).collect(), input)
    }

    fn report(outcome: &str) -> Self {
        Self::run(&["report", outcome, "An answer."], String::new())
    }

    pub(crate) fn mcp_call(tool: &str, arguments: &Value) -> Self {
        Self::Mcp(json!({
            "jsonrpc": "2.0", "id": 1, "method": "tools/call",
            "params": { "name": tool, "arguments": arguments },
        }))
    }
}
