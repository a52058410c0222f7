//! One launch of one pane: a task that owns its terminal, and a handle to send it messages.

mod attempt;
mod builtin;
mod conduct;
mod custom;
mod draft;
mod json;
mod launch;
mod life;
mod text;
mod transcript;

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use orrerix_engine::driver::{Caller, PaneLink};
use orrerix_engine::{Attempt, Delivery, Exit, Launch, PaneRole, Signal};
use tokio::sync::{SetOnce, mpsc, oneshot, watch};

pub(crate) use self::text::glimpse;
use crate::endpoint::Pace;
use crate::folders::Folders;
use crate::screen::Emulator;
use crate::{Screen, Size, Viewer, lock};

/// What a pane's task is told. A reply that is dropped means no.
pub(crate) enum Message {
    Deliver(Delivery),
    Withdraw,
    Interrupt,
    Close,
    /// A person's keys.
    Keys(Vec<u8>),
    Resize(Size),
    /// The agent has asked for our tools.
    Equipped,
    /// The agent is about to call one of our tools.
    Calling {
        is_report: bool,
        reply: oneshot::Sender<()>,
    },
    ReportRefused,
    /// The reply is what the hook prints.
    Hook {
        event: String,
        payload: String,
        reply: oneshot::Sender<String>,
    },
    /// The reply is what to ask the engine, or the reason to deny without asking.
    Gate {
        event: String,
        payload: String,
        reply: oneshot::Sender<Result<(Attempt, OpenGate), String>>,
    },
    /// A tool may run. The reply comes when no key of ours could reach a dialog that it opens.
    Allowed {
        payload: String,
        reply: oneshot::Sender<()>,
    },
    GateClosed,
    /// A plugin waits for the next text.
    Listen(oneshot::Sender<String>),
}

/// Stands for a gate that waits for its verdict, until it is dropped.
pub(crate) struct OpenGate(mpsc::UnboundedSender<Message>);

impl Drop for OpenGate {
    fn drop(&mut self) {
        let _ = self.0.send(Message::GateClosed);
    }
}

/// What an agent needs to answer. A command has none.
pub(crate) struct Access {
    pub(crate) secret: String,
    pub(crate) role: PaneRole,
    pub(crate) link: PaneLink,
    /// How many tool calls have been allowed and have not returned.
    pub(crate) calls: AtomicUsize,
    pub(crate) pace: Mutex<Pace>,
    /// When its CLI first asked for the tools.
    pub(crate) equipped: SetOnce<tokio::time::Instant>,
}

/// The outside of a pane.
pub(crate) struct Handle {
    pub(crate) access: Option<Access>,
    messages: mpsc::UnboundedSender<Message>,
    emulator: Arc<Mutex<Emulator>>,
    changes: watch::Receiver<()>,
    keeper: OnceLock<u32>,
    ended: SetOnce<()>,
}

/// A pane's handle, and its life, which gives its last signal.
pub(crate) fn new(
    launch: Launch,
    caller: Arc<Caller>,
    link: PaneLink,
    folders: Arc<Folders>,
) -> (Arc<Handle>, impl Future<Output = Signal>) {
    let (messages, inbox) = mpsc::unbounded_channel();
    let (changed, changes) = watch::channel(());
    let access = launch.agent_role().map(|role| {
        let secret = uuid::Uuid::new_v4().simple().to_string();
        Access {
            secret,
            role,
            link: link.clone(),
            calls: AtomicUsize::new(0),
            pace: Mutex::default(),
            equipped: SetOnce::new(),
        }
    });
    let emulator = Arc::new(Mutex::new(Emulator::new(&caller.env)));
    let (keeper, ended) = (OnceLock::new(), SetOnce::new());
    let handle = Arc::new(Handle { access, messages, emulator, changes, keeper, ended });
    let birth = life::Birth { launch, caller, link, folders, handle: handle.clone(), changed };
    (handle, birth.live(inbox))
}

impl Handle {
    /// Does nothing once the pane has ended.
    pub(crate) fn send(&self, message: Message) {
        let _ = self.messages.send(message);
    }

    pub(crate) async fn ask<T>(
        &self,
        message: impl FnOnce(oneshot::Sender<T>) -> Message,
    ) -> Option<T> {
        let (reply, replied) = oneshot::channel();
        self.send(message(reply));
        replied.await.ok()
    }

    pub(crate) fn text(&self) -> String {
        lock(&self.emulator).text()
    }

    pub(crate) fn history(&self) -> Screen {
        lock(&self.emulator).history()
    }

    pub(crate) fn viewer(&self) -> Viewer {
        Viewer::new(self.emulator.clone(), self.changes.clone())
    }

    /// The pid of its keeper, which is above all of its processes.
    pub(crate) fn keeper(&self) -> Option<u32> {
        self.keeper.get().copied()
    }

    pub(crate) fn set_ended(&self) {
        let _ = self.ended.set(());
    }

    /// Returns once its last signal has been given.
    pub(crate) async fn ended(&self) {
        self.ended.wait().await;
    }
}

/// What the rules for an agent ask of its pane.
#[derive(Debug, Default)]
struct Effects {
    /// For the engine, before the keys are written.
    signals: Vec<Signal>,
    /// For the terminal.
    keys: Vec<u8>,
    /// For those who wait until the signals have gone out.
    replies: Vec<oneshot::Sender<()>>,
}

/// Who is in a pane, and so which rules decide what is typed there.
trait Occupant: Send {
    /// Takes a message that is not about the terminal itself.
    fn take(&mut self, now: Instant, message: Message, out: &mut Effects);

    /// The program has printed something.
    fn printed(&mut self, _now: Instant) {}

    /// Does what is due, and says when to be asked again if nothing happens until then.
    /// `is_flushed` is whether the terminal has taken all keys so far.
    fn advance(
        &mut self,
        _now: Instant,
        _screen: &Mutex<Emulator>,
        _is_flushed: bool,
        _out: &mut Effects,
    ) -> Option<Instant> {
        None
    }

    /// The program has ended. Gives the last signal.
    fn exited(&mut self, exit: Exit, _out: &mut Effects) -> Signal {
        Signal::Exited(exit)
    }
}

/// A command, which takes no input.
struct Command;

impl Occupant for Command {
    fn take(&mut self, _: Instant, _: Message, _: &mut Effects) {}
}
