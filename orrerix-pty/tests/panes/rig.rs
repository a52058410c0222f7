//! A host, a workspace and a stand-in for the engine.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use orrerix_engine::driver::{self, Agents, Caller, CliSettings, Link};
use orrerix_engine::{
    AgentLaunch, Attempt, Delivery, DeliveryId, Exit, GroupId, Launch, PaneId, Process, Program,
    Refusal, Role, RunId, Signal, ToolCall, ToolReply, Verdict, Workspace,
};
use orrerix_pty::{Config, Screen, Terminals};
use tempfile::TempDir;
use tokio::sync::{mpsc, oneshot};

pub(crate) const GROUP: GroupId = GroupId(0xabc);

/// Starts a script that reads keys as they come and takes pastes.
pub(crate) const RAW: &str = r"stty raw -echo opost; printf '\033[?2004h';";

pub(crate) struct Rig {
    pub(crate) terminals: Terminals,
    pub(crate) caller: Caller,
    pub(crate) work: PathBuf,
    pub(crate) root: TempDir,
    panes: AtomicU32,
}

/// What the engine would have been told.
#[derive(Debug)]
pub(crate) enum Told {
    Signal(Signal),
    Call(ToolCall),
    Attempt(Attempt, oneshot::Sender<Verdict>),
}

pub(crate) struct Pane {
    pub(crate) id: PaneId,
    terminals: Terminals,
    told: mpsc::UnboundedReceiver<Told>,
}

struct Recorder(mpsc::UnboundedSender<Told>);

#[async_trait]
impl Link for Recorder {
    fn signal(&self, signal: Signal) {
        if signal != Signal::Active {
            let _ = self.0.send(Told::Signal(signal));
        }
    }

    async fn call(&self, call: ToolCall) -> Result<ToolReply, driver::Error> {
        if matches!(&call, ToolCall::Report(report) if report.outcome == "late") {
            return Err(Refusal::NotYourTurn.into());
        }
        let mut reply = ToolReply::from("Taken.");
        if let ToolCall::GetOutput(helper) = &call {
            (reply.id, reply.screen_of) = (Some(helper.id.clone()), helper.id.parse().ok());
        }
        let _ = self.0.send(Told::Call(call));
        Ok(reply)
    }

    async fn attempt(&self, attempt: Attempt) -> Verdict {
        let (verdict, given) = oneshot::channel();
        let _ = self.0.send(Told::Attempt(attempt, verdict));
        given.await.unwrap_or(Verdict::Deny("nobody answered".to_owned()))
    }
}

pub(crate) fn delivery(id: u64, text: &str) -> Delivery {
    Delivery { id: DeliveryId(id), text: text.to_owned() }
}

pub(crate) fn terminals(data: &Path) -> Terminals {
    Terminals::new(Config::new(data, std::env::current_exe().unwrap())).unwrap()
}

pub(crate) fn agent(cli: &str, brief: Option<&str>) -> AgentLaunch {
    let mut launch = AgentLaunch::new(Role::Worker, cli.parse().unwrap(), "/nowhere".into());
    launch.instructions = "Work well.".to_owned();
    launch.brief = brief.map(|text| delivery(1, text));
    launch
}

impl Rig {
    pub(crate) fn new() -> Self {
        Self::with_data("data")
    }

    pub(crate) fn with_data(data: impl AsRef<Path>) -> Self {
        Self::inside(tempfile::tempdir().unwrap(), data)
    }

    pub(crate) fn inside(root: TempDir, data: impl AsRef<Path>) -> Self {
        let work = root.path().canonicalize().unwrap().join("work");
        fs::create_dir(&work).unwrap();
        let env = [("PATH", "/usr/bin:/bin".as_ref()), ("HOME", root.path())].into_iter().collect();
        let terminals = terminals(&root.path().join(data));
        Self { terminals, caller: Caller { env, ..Caller::default() }, work, root, panes: 0.into() }
    }

    pub(crate) fn open(&self, caller: Caller, program: Program) -> Pane {
        let id = PaneId { group: GROUP, number: self.panes.fetch_add(1, Ordering::Relaxed) + 1 };
        let dir = self.work.as_path().into();
        let workspace = Workspace { dir, branch: None, git_dirs: Vec::new(), base_tree: None };
        let (tell, told) = mpsc::unbounded_channel();
        let launch = Launch::new(id, RunId { group: GROUP, number: 1 }, workspace, program);
        self.terminals.open(launch, Arc::new(caller), Arc::new(Recorder(tell)));
        Pane { id, terminals: self.terminals.clone(), told }
    }

    pub(crate) fn command(&self, line: &str) -> Pane {
        self.open(self.caller.clone(), Program::Command(line.parse().unwrap()))
    }

    /// The rig's caller, for whom `cli` is this shell script.
    pub(crate) fn scripted(&self, cli: &str, script: &str) -> Caller {
        let command = ["sh", "-c", script, cli].map(str::to_owned).into();
        let clis = [(cli.parse().unwrap(), CliSettings { command, ..CliSettings::default() })];
        Caller { clis: clis.into(), ..self.caller.clone() }
    }

    /// Opens a custom agent that is this shell script.
    pub(crate) async fn custom(&self, script: &str, brief: Option<&str>) -> Pane {
        let mut pane =
            self.open(self.scripted("mine", script), Program::Agent(agent("mine", brief)));
        pane.opened().await;
        pane
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.work.join(name)).unwrap()
    }
}

impl Pane {
    pub(crate) async fn told(&mut self) -> Told {
        self.told.recv().await.expect("the pane has given its last signal")
    }

    pub(crate) async fn signal(&mut self) -> Signal {
        match self.told().await {
            Told::Signal(signal) => signal,
            other => panic!("expected a signal, and got {other:?}"),
        }
    }

    pub(crate) async fn call(&mut self) -> ToolCall {
        match self.told().await {
            Told::Call(call) => call,
            other => panic!("expected a call, and got {other:?}"),
        }
    }

    pub(crate) async fn opened(&mut self) -> Process {
        match self.signal().await {
            Signal::Opened(process) => process,
            other => panic!("expected the pane to open, and got {other:?}"),
        }
    }

    pub(crate) async fn delivered(&mut self, id: u64) {
        assert_eq!(self.signal().await, Signal::Delivered(DeliveryId(id)));
    }

    pub(crate) async fn exited(&mut self) -> Exit {
        match self.signal().await {
            Signal::Opened(_) => Box::pin(self.exited()).await,
            Signal::Exited(exit) => exit,
            other => panic!("expected the pane to exit, and got {other:?}"),
        }
    }

    pub(crate) async fn close(&mut self) -> Exit {
        self.terminals.close(self.id);
        self.exited().await
    }

    pub(crate) fn deliver(&self, id: u64, text: &str) {
        self.terminals.deliver(self.id, delivery(id, text));
    }

    pub(crate) fn keys(&self, keys: &str) {
        self.terminals.input(self.id, keys.as_bytes());
    }

    /// Waits until the open pane has printed this text.
    pub(crate) async fn shows(&self, text: &str) -> Screen {
        let mut viewer = self.terminals.watch(self.id).expect("the pane is open");
        while let Some(screen) = viewer.next().await {
            if screen.rows.iter().flatten().any(|run| run.text.contains(text)) {
                return screen;
            }
        }
        panic!("{text:?} never showed in {:?}", self.terminals.text(self.id));
    }
}
