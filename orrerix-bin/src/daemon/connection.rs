//! One frontend's connection. A slow one holds up nothing but itself.

use std::sync::Arc;

use orrerix_engine::driver::{Follower, Showing};
use orrerix_engine::{Control, PaneId};
use orrerix_pty::Viewer;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::OwnedWriteHalf;
use tokio::sync::Mutex;
use tokio::task::{AbortHandle, JoinSet};

use super::Daemon;
use crate::protocol::{
    Answer, DaemonStatus, Fault, JsonRpc, Listing, MAX_REQUEST, Method, Notification, Push,
    Request, Response, VERSION, Welcome, not_for_agents,
};

struct Connection {
    daemon: Arc<Daemon>,
    outlet: Outlet,
    /// The pane that the frontend runs in.
    inside: Option<PaneId>,
    greeted: bool,
    streams: JoinSet<()>,
    watching: Option<AbortHandle>,
    showing: Vec<Showing>,
}

#[derive(Clone)]
struct Outlet(Arc<Mutex<OwnedWriteHalf>>);

impl Outlet {
    /// Says whether the frontend is still there.
    async fn send(&self, message: &impl Serialize) -> bool {
        let Ok(mut line) = serde_json::to_vec(message) else { return false };
        line.push(b'\n');
        let writer = Arc::clone(&self.0).lock_owned().await;
        // In a task of its own, so that ending a stream cannot leave half a line.
        let write = |mut writer: tokio::sync::OwnedMutexGuard<OwnedWriteHalf>| async move {
            writer.write_all(&line).await.is_ok()
        };
        tokio::spawn(write(writer)).await.unwrap_or(false)
    }

    async fn push(&self, push: Push) -> bool {
        self.send(&Notification { jsonrpc: JsonRpc::V2, push }).await
    }
}

pub(super) async fn serve(stream: UnixStream, pid: Option<u32>, daemon: Arc<Daemon>) {
    let (reader, writer) = stream.into_split();
    let mut connection = Connection {
        inside: pid.and_then(|pid| daemon.terminals.pane_of(pid)),
        daemon,
        outlet: Outlet(Arc::new(Mutex::new(writer))),
        greeted: false,
        streams: JoinSet::new(),
        watching: None,
        showing: Vec::new(),
    };
    let (mut reader, mut line) = (BufReader::new(reader), Vec::new());
    while (&mut reader).take(MAX_REQUEST as u64).read_until(b'\n', &mut line).await.is_ok() {
        let whole = line.ends_with(b"\n");
        if line.is_empty() || !connection.take(&line).await || !whole {
            break;
        }
        line = Vec::new();
    }
}

#[derive(Deserialize)]
struct OnlyId {
    id: Value,
}

impl Connection {
    async fn take(&mut self, line: &[u8]) -> bool {
        let (id, answer) = match serde_json::from_slice::<Request>(line) {
            Ok(request) => (request.id, self.answer(request.method).await),
            Err(why) => {
                let id = serde_json::from_slice(line).map_or(Value::Null, |OnlyId { id }| id);
                let message = format!("the request cannot be read: {why}");
                (id, Err(Fault { code: Fault::UNREADABLE, message }))
            }
        };
        let answer = answer.map_or_else(Answer::Error, Answer::Result);
        self.outlet.send(&Response { jsonrpc: JsonRpc::V2, id, answer }).await
    }

    async fn answer(&mut self, method: Method) -> Result<Value, Fault> {
        if let Some(pane) = self.inside.filter(|_| !method.only_reads()) {
            return Err(Fault::refused(not_for_agents(pane)));
        }
        let Daemon { driver, terminals, stop, clients } = self.daemon.as_ref();
        while self.streams.try_join_next().is_some() {}
        match method {
            Method::Hello { protocol: VERSION } => {
                if !std::mem::replace(&mut self.greeted, true) {
                    clients.send_modify(|count| *count += 1);
                }
                let version = env!("CARGO_PKG_VERSION").to_owned();
                return json(Welcome { version, pane: self.inside });
            }
            Method::Hello { protocol } => {
                return Err(Fault::refused(format!(
                    "the daemon is orrerix {}, which speaks protocol {VERSION} and not {protocol}; \
                     let its runs finish, or use `orrerix daemon stop`, which holds them to resume",
                    env!("CARGO_PKG_VERSION")
                )));
            }
            Method::DaemonStatus => {
                return json(DaemonStatus { running: true, pid: Some(std::process::id()) });
            }
            Method::DaemonStop => stop.notify_one(),
            _ if !self.greeted => return Err(Fault::refused("send `hello` first")),
            Method::Start { group, steps, caller } => {
                return json(driver.run(*group, *steps, caller).await.map_err(Fault::refused)?);
            }
            Method::StartDescribe { group, lead, caller } => {
                return json(driver.describe(*group, *lead, caller).await.map_err(Fault::refused)?);
            }
            Method::StartWorkflow { group, workflow, caller } => {
                return json(
                    driver.run_workflow(*group, *workflow, caller).await.map_err(Fault::refused)?,
                );
            }
            Method::Control { run, control, caller } => {
                let cleaned = control == Control::Cleaned;
                let view = driver.control(run, control, caller).await.map_err(Fault::refused)?;
                if cleaned {
                    terminals.forget(run.group);
                }
                return json(view);
            }
            Method::List { filter } => {
                let mut listing = Listing { runs: Vec::new(), unreadable: Vec::new() };
                for run in driver.list(filter).await.map_err(Fault::refused)? {
                    match run {
                        Ok(view) => listing.runs.push(view),
                        Err(why) => listing.unreadable.push(why.to_string()),
                    }
                }
                return json(listing);
            }
            Method::Follow { run, cursor } => {
                let follower = driver.follow(run, cursor).await.map_err(Fault::refused)?;
                self.streams.spawn(push_updates(follower, self.outlet.clone()));
            }
            Method::Show { group } => self.showing.push(driver.show(group)),
            Method::Text { pane } => return json(terminals.text(pane)),
            Method::Watch { pane } => {
                self.watching.take().iter().for_each(AbortHandle::abort);
                let stream =
                    terminals.watch(pane).map(|it| push_screens(pane, it, self.outlet.clone()));
                self.watching = stream.map(|stream| self.streams.spawn(stream));
            }
            Method::Input { pane, bytes } => terminals.input(pane, &bytes),
            Method::Resize { pane, size } => terminals.resize(pane, size),
        }
        Ok(Value::Null)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.greeted {
            self.daemon.clients.send_modify(|count| *count -= 1);
        }
    }
}

fn json(result: impl Serialize) -> Result<Value, Fault> {
    serde_json::to_value(result).map_err(Fault::refused)
}

async fn push_updates(mut follower: Follower, outlet: Outlet) {
    loop {
        match follower.next().await {
            Ok(update) => {
                // A view is as long as its workflow, so a large one is sent less often.
                let steps = update.view.as_ref().map_or(0, |view| view.steps.len());
                if !outlet.push(Push::Update(Box::new(update))).await {
                    return;
                }
                if steps > 100 {
                    tokio::time::sleep(std::time::Duration::from_micros(steps as u64 * 100)).await;
                }
            }
            // The frontend learns from the closed connection that the daemon is gone.
            Err(orrerix_engine::driver::Error::Stopped) => return,
            Err(why) => {
                outlet.push(Push::Lost { message: why.to_string() }).await;
                return;
            }
        }
    }
}

async fn push_screens(pane: PaneId, mut viewer: Viewer, outlet: Outlet) {
    while let Some(screen) = viewer.next().await
        && outlet.push(Push::Screen { pane, screen: Box::new(screen) }).await
    {}
}
