//! The panes of one host.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fmt, fs, io};

use async_trait::async_trait;
use orrerix_engine::driver::{Agents, Caller, PaneLink};
use orrerix_engine::{Delivery, GroupId, Launch, PaneId, Process, Signal};
use tokio::net::UnixListener;
use tokio::task::AbortHandle;

use crate::folders::Folders;
use crate::pane::{self, Handle, Message};
use crate::{Error, Screen, Size, Viewer, endpoint, lock, process, socket};

/// What [`Terminals`] needs from its host.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Config {
    /// A folder for the panes' files and saved screens. It is made, private, if it is missing.
    pub data: PathBuf,
    /// An executable whose `main` first calls [`intercept`](crate::intercept): as a rule, the
    /// host's own.
    pub host: PathBuf,
}

impl Config {
    /// With this [`data`](Self::data) folder and this [`host`](Self::host).
    pub fn new(data: impl Into<PathBuf>, host: impl Into<PathBuf>) -> Self {
        Self { data: data.into(), host: host.into() }
    }
}

/// Runs agents and commands in terminals. Clones share their panes, which close when the last
/// clone is dropped.
#[derive(Clone)]
pub struct Terminals(Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) folders: Arc<Folders>,
    runtime: tokio::runtime::Handle,
    server: AbortHandle,
    panes: Mutex<Panes>,
}

#[derive(Default)]
struct Panes {
    open: HashMap<PaneId, Arc<Handle>>,
    is_shut_down: bool,
}

impl Terminals {
    /// Opens the endpoint through which agents answer. No process starts until a pane does.
    ///
    /// # Errors
    /// If the data folder cannot be written, the host is missing, or this is no tokio runtime.
    pub fn new(config: Config) -> Result<Self, Error> {
        let runtime = tokio::runtime::Handle::try_current().map_err(|_| {
            Error::Launch("`Terminals::new` must be called inside a tokio runtime".to_owned())
        })?;
        let folders = Arc::new(Folders::new(&config.data, &config.host)?);
        let path = Path::new(&folders.socket);
        let listener = socket::bind(path)
            .and_then(|listener| listener.set_nonblocking(true).map(|()| listener))
            .and_then(UnixListener::from_std)
            .map_err(Error::io("listen on", path))?;
        // The server must not see the panes before they exist, and learns of them through this.
        let (introduce, introduced) = tokio::sync::oneshot::channel();
        let server = runtime.spawn(async {
            if let Ok(shared) = introduced.await {
                endpoint::serve(listener, shared).await;
            }
        });
        let server = server.abort_handle();
        let shared = Arc::new(Shared { folders, runtime, server, panes: Mutex::default() });
        let _ = introduce.send(Arc::downgrade(&shared));
        Ok(Self(shared))
    }

    /// Closes every pane, and returns when their processes are gone. No pane opens after this.
    pub async fn shutdown(&self) {
        let open: Vec<_> = {
            let mut panes = lock(&self.0.panes);
            panes.is_shut_down = true;
            panes.open.values().cloned().collect()
        };
        open.iter().for_each(|pane| pane.send(Message::Close));
        for pane in open {
            pane.ended().await;
        }
    }

    /// A pane's scrollback and screen as plain text. For a pane that is not open, also one of an
    /// earlier host, it is what was last saved: at its close, or some seconds after its output.
    pub fn text(&self, pane: PaneId) -> Option<String> {
        self.0.text(pane)
    }

    /// An open pane's screen, with its scrollback as further rows above it.
    pub fn history(&self, pane: PaneId) -> Option<Screen> {
        self.0.handle(pane).map(|pane| pane.history())
    }

    /// Removes the saved screens and files of a group whose panes are closed.
    pub fn forget(&self, group: GroupId) {
        match fs::remove_dir_all(self.0.folders.group(group)) {
            Err(why) if why.kind() != io::ErrorKind::NotFound => {
                tracing::warn!("cannot remove the panes' files of {group}: {why}");
            }
            _ => {}
        }
    }

    /// The open pane that started this process, however it has detached itself since.
    pub fn pane_of(&self, pid: u32) -> Option<PaneId> {
        self.0.pane_of(pid)
    }

    /// Follows the screen of an open pane.
    pub fn watch(&self, pane: PaneId) -> Option<Viewer> {
        self.0.handle(pane).map(|pane| pane.viewer())
    }

    /// Passes on a person's keys. While they leave a line half typed, no text is delivered.
    pub fn input(&self, pane: PaneId, keys: &[u8]) {
        self.send(pane, Message::Keys(keys.to_vec()));
    }

    /// Gives a pane the nearest [`Size`] that it may have.
    pub fn resize(&self, pane: PaneId, size: Size) {
        self.send(pane, Message::Resize(size));
    }

    fn send(&self, pane: PaneId, message: Message) {
        if let Some(pane) = self.0.handle(pane) {
            pane.send(message);
        }
    }
}

impl Shared {
    pub(crate) fn handle(&self, pane: PaneId) -> Option<Arc<Handle>> {
        lock(&self.panes).open.get(&pane).cloned()
    }

    pub(crate) fn text(&self, pane: PaneId) -> Option<String> {
        match self.handle(pane) {
            Some(pane) => Some(pane.text()),
            None => fs::read_to_string(self.folders.screen(pane)).ok(),
        }
    }

    pub(crate) fn pane_of(&self, pid: u32) -> Option<PaneId> {
        let keepers: HashMap<_, _> = {
            let panes = lock(&self.panes);
            panes.open.iter().filter_map(|(id, pane)| Some((pane.keeper()?, *id))).collect()
        };
        if keepers.is_empty() {
            return None;
        }
        process::lineage(pid).find_map(|pid| keepers.get(&pid).copied())
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.server.abort();
        lock(&self.panes).open.values().for_each(|pane| pane.send(Message::Close));
    }
}

#[async_trait]
impl Agents for Terminals {
    fn open(&self, launch: Launch, caller: Arc<Caller>, link: PaneLink) {
        let id = launch.pane;
        let mut panes = lock(&self.0.panes);
        if panes.is_shut_down || panes.open.contains_key(&id) {
            let why = if panes.is_shut_down { "orrerix is shutting down" } else { "it is open" };
            drop(panes);
            return link.signal(Signal::OpenFailed(why.to_owned()));
        }
        let (handle, life) = pane::new(launch, caller, link.clone(), self.0.folders.clone());
        panes.open.insert(id, handle.clone());
        let shared = Arc::downgrade(&self.0);
        let life = self.0.runtime.spawn(life);
        self.0.runtime.spawn(async move {
            // A task that panics drops its keeper, and that ends the pane's processes.
            let last = life.await.unwrap_or_else(|why| {
                Signal::Exited(orrerix_engine::Exit { code: None, tail: why.to_string() })
            });
            // The last signal can lead straight to another launch of this pane.
            if let Some(shared) = shared.upgrade() {
                lock(&shared.panes).open.remove(&id);
            }
            link.signal(last);
            handle.set_ended();
        });
    }

    fn deliver(&self, pane: PaneId, delivery: Delivery) {
        self.send(pane, Message::Deliver(delivery));
    }

    fn withdraw(&self, pane: PaneId) {
        self.send(pane, Message::Withdraw);
    }

    fn interrupt(&self, pane: PaneId) {
        self.send(pane, Message::Interrupt);
    }

    fn close(&self, pane: PaneId) {
        self.send(pane, Message::Close);
    }

    async fn reap(&self, process: Process) {
        process::reap(process).await;
    }
}

impl fmt::Debug for Terminals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Terminals({} open)", lock(&self.0.panes).open.len())
    }
}
