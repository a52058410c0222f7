//! This program as a [puppet](super::puppet), inside a pane.

use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::termios::{self, OptionalActions};
use serde_json::{Value, json};

use super::puppet::{Done, ECHOES, ENTRY, Greeting, Order, SOCKET, Wire};
use super::sandbox::ORRERIX;
use crate::figure::timed;
use crate::{Result, ensure, input};

pub(crate) fn serve() -> Result {
    // A command's pane has no input.
    if io::stdin().is_terminal() {
        let mut modes = termios::tcgetattr(io::stdin())?;
        let output_modes = modes.output_modes;
        modes.make_raw();
        modes.output_modes = output_modes;
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &modes)?;
        print("\x1b[?2004h")?;
    }
    let home = PathBuf::from(std::env::var_os("HOME").ok_or("there is no HOME")?);
    let mut wire = Wire(BufReader::new(orrerix_pty::socket::connect(&home.join(SOCKET))?));
    wire.send(&Greeting {
        step: std::env::var("ORRERIX_STEP").ok(),
        dir: std::env::current_dir()?,
        parent: std::os::unix::process::parent_id(),
    })?;
    let mut mcp = None;
    loop {
        let order = wire.receive()?;
        let done = timed(|| obey(order, &mut mcp)).map(|(took, output)| Done { took, output });
        wire.send(&done.map_err(|why| why.to_string()))?;
    }
}

fn obey(order: Order, mcp: &mut Option<McpServer>) -> Result<String> {
    match order {
        Order::ReadBrief => read_until(b'\r', |typed| typed.ends_with(b"\x1b[201~\r"))?,
        Order::Run(args, input) => return run(&args, &input),
        Order::Mcp(request) => {
            let server = mcp.take().map_or_else(McpServer::start, Ok)?;
            return mcp.insert(server).ask(&request);
        }
        Order::Say(text) => print(&text).and_then(|()| await_terminal())?,
        Order::Cat(file) => {
            ensure(Command::new("cat").arg(file).status()?.success(), "cat failed")?;
            await_terminal()?;
        }
        Order::Echo => {
            for key in io::stdin().lock().bytes() {
                let key = key?;
                if let Some((_, echo)) = ECHOES.iter().find(|(pressed, _)| *pressed == key) {
                    print(&format!("\r{echo}"))?;
                }
            }
        }
        Order::Flood => {
            let log = input::output::build_log();
            loop {
                print(&log)?;
            }
        }
    }
    Ok(String::new())
}

fn print(text: &str) -> Result {
    let mut out = io::stdout().lock();
    Ok(out.write_all(text.as_bytes()).and_then(|()| out.flush())?)
}

fn read_until(last: u8, is_whole: impl Fn(&[u8]) -> bool) -> Result {
    let mut typed = Vec::new();
    while !is_whole(&typed) {
        ensure(io::stdin().lock().read_until(last, &mut typed)? > 0, "the terminal has closed")?;
    }
    Ok(())
}

/// A terminal answers a query only after all that was printed before it.
fn await_terminal() -> Result {
    print("\x1b[5n")?;
    read_until(b'n', |typed| typed.ends_with(b"\x1b[0n"))
}

fn spawn(args: &[impl AsRef<std::ffi::OsStr>]) -> io::Result<Child> {
    Command::new(ORRERIX).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
}

fn run(args: &[String], input: &str) -> Result<String> {
    let mut child = spawn(args)?;
    child.stdin.take().ok_or("it has no input")?.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure(output.status.success(), format!("orrerix {args:?}: {}", output.status))?;
    Ok(String::from_utf8(output.stdout)?)
}

struct McpServer {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl McpServer {
    fn start() -> Result<Self> {
        let mut process = spawn(&[ENTRY, "mcp"])?;
        let replies = BufReader::new(process.stdout.take().ok_or("it has no output")?);
        let mut server = Self { process, replies };
        let params = json!({
            "protocolVersion": "2025-06-18", "capabilities": {},
            "clientInfo": { "name": "bench", "version": "1" },
        });
        server
            .ask(&json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params }))?;
        server.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(server)
    }

    fn send(&mut self, message: &Value) -> Result {
        let input = self.process.stdin.as_mut().ok_or("it has no input")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    fn ask(&mut self, request: &Value) -> Result<String> {
        self.send(request)?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        let is_good = reply.contains(r#""result":"#) && !reply.contains(r#""isError":true"#);
        if is_good { Ok(reply) } else { Err(reply.into()) }
    }
}
