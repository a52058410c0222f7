//! One frontend's connection. A slow one holds up nothing but itself.
//!
//! Requests are taken in order. What needs the store or the driver is answered later, so that keys
//! never wait behind it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use orrerix_engine::driver::Showing;
use orrerix_engine::{GroupId, PaneId, RunId};
use serde_json::Value;
use tokio::io::BufReader;
use tokio::net::UnixStream;
use tokio::sync::oneshot;
use tokio::sync::oneshot::error::TryRecvError;
use tokio::task::JoinHandle;

use super::clients::Seat;
use super::outlet::{Outlet, Responder};
use super::{Daemon, streams};
use crate::protocol::{
    DaemonStatus, Fault, Hello, MEND_DAEMON, Method, RELEASE, Request, VERSION, Welcome,
    not_for_agents,
};

struct Connection {
    daemon: Arc<Daemon>,
    outlet: Outlet,
    /// The pane that the frontend runs in.
    inside: Option<PaneId>,
    /// Whether it had exited by the time that we looked for its pane, and so may have had one.
    is_untraced: bool,
    /// It has one once it has said `hello`.
    seat: Option<Seat>,
    streams: BTreeMap<Topic, JoinHandle<()>>,
    showing: BTreeMap<GroupId, Showing>,
    /// Each closes once the last control of its group has taken effect.
    last_controls: BTreeMap<GroupId, oneshot::Receiver<()>>,
}

/// What a stream of pushes is about. A connection has one for each at most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Runs,
    Run(RunId),
    Pane(PaneId),
}

pub(super) async fn serve(stream: UnixStream, pid: Option<u32>, daemon: Arc<Daemon>) {
    let (reader, writer) = stream.into_split();
    let mut connection = Connection {
        inside: pid.and_then(|pid| daemon.terminals.pane_of(pid)),
        is_untraced: pid.is_some_and(has_exited),
        daemon,
        outlet: Outlet::new(writer),
        seat: None,
        streams: BTreeMap::new(),
        showing: BTreeMap::new(),
        last_controls: BTreeMap::new(),
    };
    let mut reader = BufReader::new(reader);
    loop {
        let request = match orrerix_pty::line::read(&mut reader).await {
            Ok(line) if line.is_empty() => return,
            Ok(line) if line.trim_ascii().is_empty() => continue,
            Ok(line) => parse(&line),
            Err(why) if why.kind() == ErrorKind::InvalidData => {
                let responder = connection.outlet.responder(Some(Value::Null)).await;
                return responder.refuse(Fault::new(Fault::NOT_A_REQUEST, why));
            }
            Err(_) => return,
        };
        match request {
            Ok(Request { id, method, .. }) => {
                let responder = connection.outlet.responder(id).await;
                connection.take(method, responder).await;
            }
            Err((id, fault)) => {
                tracing::info!("a request could not be read (code {})", fault.code);
                connection.outlet.responder(id).await.refuse(fault);
            }
        }
    }
}

/// The id to answer under, and the answer.
type Unreadable = (Option<Value>, Fault);

fn has_exited(pid: u32) -> bool {
    let pid = pid.try_into().ok().and_then(rustix::process::Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

fn parse(line: &[u8]) -> Result<Request, Unreadable> {
    serde_json::from_slice(line).or_else(|why| {
        let nameless = |code, why: String| (Some(Value::Null), Fault::new(code, why));
        let mut request: Value = serde_json::from_slice(line)
            .map_err(|why| nameless(Fault::NOT_JSON, format!("the line is not JSON: {why}")))?;
        let id = request.get("id").cloned();
        let (Some("2.0"), Some(method)) = (request["jsonrpc"].as_str(), request["method"].as_str())
        else {
            let why = r#"a request is one object with "jsonrpc": "2.0" and a "method""#;
            return Err((id.or(Some(Value::Null)), Fault::new(Fault::NOT_A_REQUEST, why)));
        };
        let fault = if why.to_string().starts_with(&format!("unknown variant `{method}`")) {
            Fault::new(Fault::NO_SUCH_METHOD, format!("orrerix {RELEASE} has no method `{method}`"))
        } else {
            Fault::new(Fault::WRONG_PARAMS, format!("the params do not fit `{method}`: {why}"))
        };
        // Libraries differ on whether no params are `{}` or left out.
        let none = Value::Object(serde_json::Map::new());
        request["params"] = match &request["params"] {
            Value::Null => none,
            params if *params == none => Value::Null,
            _ => return Err((id, fault)),
        };
        serde_json::from_value(request).map_err(|_| (id, fault))
    })
}

impl Connection {
    async fn take(&mut self, method: Method, responder: Responder) {
        if let Some(pane) = self.inside.filter(|_| !method.only_reads()) {
            return responder.refuse(Fault::refused(not_for_agents(pane)));
        } else if self.is_untraced && !method.only_reads() {
            tracing::warn!("a request was refused, because its sender had exited");
            return responder.refuse(Fault::refused(
                "the process that connected has exited, so it cannot be told from an agent's; \
                 let it wait for an answer",
            ));
        }
        let (daemon, outlet) = (Arc::clone(&self.daemon), self.outlet.clone());
        match method {
            Method::Hello(Hello { protocol }) => {
                return responder.respond(self.greet(protocol).await);
            }
            Method::DaemonStatus => {
                return responder
                    .give(DaemonStatus { running: true, pid: Some(std::process::id()) });
            }
            Method::DaemonStop => {
                responder.give(());
                // The answer must be out before the daemon is, unless the frontend does not read.
                let _ = tokio::time::timeout(Duration::from_secs(1), outlet.flush()).await;
                return daemon.stop.notify_one();
            }
            _ if self.seat.is_none() => {
                return responder.refuse(Fault::refused("send `hello` first"));
            }
            Method::StartTask(task) => return responder.later(daemon.start_task(*task)),
            Method::Start { group, steps, caller } => {
                return responder
                    .later(async move { daemon.driver.run(*group, *steps, caller).await });
            }
            Method::StartDescribe { group, lead, caller } => {
                return responder
                    .later(async move { daemon.driver.describe(*group, *lead, caller).await });
            }
            Method::StartWorkflow { group, workflow, caller } => {
                return responder.later(async move {
                    daemon.driver.run_workflow(*group, *workflow, caller).await
                });
            }
            Method::Control { run, control, env } => {
                let (done, next) = oneshot::channel();
                self.last_controls.retain(|_, last| last.try_recv() == Err(TryRecvError::Empty));
                let before = self.last_controls.insert(run.group, next);
                return responder.later(async move {
                    let _done = done;
                    if let Some(before) = before {
                        let _ = before.await;
                    }
                    daemon.control(run, control, env).await
                });
            }
            Method::List { filter } => {
                return responder.later(async move { daemon.list(vec![filter]).await });
            }
            Method::Follow { run, cursor } => {
                let stream = streams::updates(daemon, run, cursor, responder, outlet);
                return self.open(Topic::Run(run), stream).await;
            }
            Method::Unfollow { run } => self.close(Topic::Run(run)).await,
            Method::WatchRuns { first } => {
                return self
                    .open(Topic::Runs, streams::runs(daemon, first, responder, outlet))
                    .await;
            }
            Method::UnwatchRuns => self.close(Topic::Runs).await,
            Method::Show { group } => {
                self.showing.entry(group).or_insert_with(|| daemon.driver.show(group));
            }
            Method::Hide { group } => drop(self.showing.remove(&group)),
            Method::Text { pane } => {
                let text = tokio::task::spawn_blocking(move || daemon.terminals.text(pane));
                return responder.later(async { text.await.map_err(Fault::refused) });
            }
            Method::History { pane } => {
                let screen = tokio::task::spawn_blocking(move || daemon.terminals.history(pane));
                return responder.later(async { screen.await.map_err(Fault::refused) });
            }
            Method::Watch { pane } => {
                self.close(Topic::Pane(pane)).await;
                let viewer = daemon.terminals.watch(pane);
                responder.give(viewer.is_some());
                if let Some(viewer) = viewer {
                    self.open(Topic::Pane(pane), streams::screens(pane, viewer, outlet)).await;
                }
                return;
            }
            Method::Unwatch { pane } => self.close(Topic::Pane(pane)).await,
            Method::Input { pane, bytes } => daemon.terminals.input(pane, &bytes),
            Method::Resize { pane, size } => daemon.terminals.resize(pane, size),
        }
        responder.give(());
    }

    async fn greet(&mut self, protocol: u32) -> Result<Welcome, Fault> {
        if protocol != VERSION {
            tracing::warn!("a frontend that speaks protocol {protocol} was turned away");
            let why = format!(
                "the daemon is orrerix {RELEASE}, which speaks protocol {VERSION} and not \
                 {protocol}; {MEND_DAEMON}"
            );
            return Err(Fault::new(Fault::OTHER_VERSION, why));
        }
        if self.seat.is_none() {
            self.seat = Some(self.daemon.clients.admit().await?);
        }
        Ok(Welcome { version: RELEASE.to_owned(), pane: self.inside })
    }

    async fn open(&mut self, topic: Topic, stream: impl Future<Output = ()> + Send + 'static) {
        self.close(topic).await;
        self.streams.retain(|_, stream| !stream.is_finished());
        self.streams.insert(topic, tokio::spawn(stream));
    }

    /// Once this returns, the stream sends no more.
    async fn close(&mut self, topic: Topic) {
        if let Some(stream) = self.streams.remove(&topic) {
            stream.abort();
            let _ = stream.await;
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.streams.values().for_each(JoinHandle::abort);
    }
}
