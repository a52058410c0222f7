//! The host's side of the endpoint.

use std::io;
use std::sync::Weak;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use orrerix_engine::{Signal, ToolCall, ToolReply, ToolSpec, Verdict};
use serde::Serialize;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};

use super::{Envelope, Request};
use crate::cli::{EQUIPPED, RETURNED};
use crate::pane::{Access, Handle, Message, glimpse};
use crate::terminals::Shared;
use crate::{line, lock, socket};

const CLOSED: &str = "this pane has been closed";

/// How long a CLI's first request is held back for its MCP client. A hook waits no longer.
const EQUIPPED_WITHIN: Duration = Duration::from_secs(9);
/// How long the client is given to take in the list of tools. Nothing says when it has.
const TAKING_IN: Duration = Duration::from_millis(250);

/// Answers connections until the task is aborted.
pub(crate) async fn serve(listener: UnixListener, shared: Weak<Shared>) {
    loop {
        match socket::accept(&listener).await {
            Ok((stream, pid)) => drop(tokio::spawn(connection(stream, pid, shared.clone()))),
            Err(why) => {
                tracing::warn!("cannot accept an agent's connection: {why}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn connection(
    mut stream: UnixStream,
    pid: Option<u32>,
    shared: Weak<Shared>,
) -> io::Result<()> {
    let (reader, mut writer) = stream.split();
    let mut reader = BufReader::new(reader);
    let line = line::read(&mut reader).await;
    let reply = async {
        let line = line.map_err(|why| why.to_string())?;
        let Envelope { pane, secret, request } = serde_json::from_slice(&line)
            .map_err(|why| format!("the request cannot be read: {why}"))?;
        let panes = shared.upgrade().ok_or(CLOSED)?;
        let handle = panes.handle(pane).ok_or(CLOSED)?;
        // Agents run as one user and can read each other's environment, so a secret is not all.
        let borrowed = || pid.and_then(|pid| panes.pane_of(pid)).is_some_and(|own| own != pane);
        let access = handle.access.as_ref().filter(|access| access.secret == secret && !borrowed());
        let access = access.ok_or("this credential is not that of your pane")?;
        drop(panes);
        respond(&shared, &handle, access, request).await
    };
    let reply = tokio::select! {
        biased;
        reply = reply => reply,
        // The asker has gone, as a hook does when its turn is interrupted.
        _ = reader.read_u8() => return Ok(()),
    };
    let mut line = serde_json::to_vec(&reply)?;
    line.push(b'\n');
    writer.write_all(&line).await
}

async fn respond(
    shared: &Weak<Shared>,
    pane: &Handle,
    access: &Access,
    request: Request,
) -> Result<Value, String> {
    fn json(reply: impl Serialize) -> Result<Value, String> {
        serde_json::to_value(reply).map_err(|why| why.to_string())
    }
    match request {
        Request::Tools => {
            let _ = access.equipped.set(tokio::time::Instant::now());
            pane.send(Message::Equipped);
            json(ToolSpec::of(access.role))
        }
        Request::Hook { event, .. } if event == EQUIPPED => {
            // A CLI that never asks starts all the same, and its missing report holds the run.
            if let Ok(asked) = tokio::time::timeout(EQUIPPED_WITHIN, access.equipped.wait()).await {
                tokio::time::sleep_until(*asked + TAKING_IN).await;
            }
            json("")
        }
        Request::Call { name, arguments } => {
            let mut reply = call(pane, access, &name, arguments).await?;
            let screen = reply.screen_of.and_then(|pane| shared.upgrade()?.text(pane));
            if let Some(end) = screen.map(|text| glimpse(&text)).filter(|end| !end.is_empty()) {
                reply.result = format!("{}\n\nIts pane ends with:\n{end}", reply.result);
            }
            json(reply)
        }
        Request::Hook { event, .. } if event == RETURNED => {
            let open = access.calls.fetch_update(Relaxed, Relaxed, |open| open.checked_sub(1));
            if open == Ok(1) {
                access.link.signal(Signal::CallsEnded);
            }
            json("")
        }
        Request::Hook { event, payload } => {
            json(pane.ask(|reply| Message::Hook { event, payload, reply }).await.ok_or(CLOSED)?)
        }
        Request::Gate { event, payload } => json(gate(pane, access, event, payload).await?),
        Request::Listen => json(pane.ask(Message::Listen).await.ok_or(CLOSED)?),
    }
}

async fn call(
    pane: &Handle,
    access: &Access,
    name: &str,
    arguments: Value,
) -> Result<ToolReply, String> {
    lock(&access.pace).admit(name, Instant::now())?;
    let call = ToolCall::parse(name, arguments).map_err(|why| why.to_string())?;
    if ToolSpec::of(access.role).iter().all(|tool| tool.name != name) {
        return Err(format!("a {} has no tool `{name}`", access.role));
    }
    let is_report = matches!(call, ToolCall::Report(_));
    // The pane first gives the signals that must come before the call.
    pane.ask(|reply| Message::Calling { is_report, reply }).await.ok_or(CLOSED)?;
    let reply = access.link.call(call).await.map_err(|why| why.to_string());
    if is_report && reply.is_err() {
        pane.send(Message::ReportRefused);
    }
    reply
}

async fn gate(
    pane: &Handle,
    access: &Access,
    event: String,
    payload: String,
) -> Result<Verdict, String> {
    let asked = pane.ask(|reply| Message::Gate { event, payload: payload.clone(), reply }).await;
    let (attempt, _open) = asked.ok_or(CLOSED)??;
    let verdict = access.link.attempt(attempt).await;
    if verdict == Verdict::Allow {
        access.calls.fetch_add(1, Relaxed);
        pane.ask(|reply| Message::Allowed { payload, reply }).await.ok_or(CLOSED)?;
    }
    Ok(verdict)
}
