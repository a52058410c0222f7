//! A pane's task: it moves bytes between the terminal, the emulator and the occupant's rules.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use orrerix_engine::driver::{Caller, PaneLink};
use orrerix_engine::{Exit, Launch, Process, Signal};
use pty_process::{OwnedReadPty, OwnedWritePty};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{mpsc, watch};

use super::{Effects, Handle, Message, Occupant, text};
use crate::folders::{self, Folders};
use crate::process::{self, Keeper, News};
use crate::{Size, lock};

/// The least time between two [`Signal::Active`].
const ACTIVE_EVERY: Duration = Duration::from_secs(10);
/// How long after output the screen is saved, for the case that the host is killed.
const SAVE_AFTER: Duration = Duration::from_secs(2);
/// How long the terminal is read after its processes have gone, if something else holds it open.
const DRAIN_WITHIN: Duration = Duration::from_millis(500);
/// More reads than a full terminal takes, in case a process that could not be ended writes on.
const LAST_READS: usize = 256;
/// How many bytes are read before the task lets go. Until then its runtime may look at no other
/// socket, so keys and hooks wait.
const MOST_IN_A_ROW: usize = 24 << 10;
/// How many bytes may wait for a program that does not read, before its queries go unanswered.
const MOST_UNREAD: usize = 1 << 20;
/// The same, before a person's further keys are dropped.
const MOST_UNREAD_KEYS: usize = 16 << 20;

/// What a pane starts from.
pub(super) struct Birth {
    pub(super) launch: Launch,
    pub(super) caller: Arc<Caller>,
    pub(super) link: PaneLink,
    pub(super) folders: Arc<Folders>,
    pub(super) handle: Arc<Handle>,
    pub(super) changed: watch::Sender<()>,
}

struct Life {
    pane: Birth,
    occupant: Box<dyn Occupant>,
    keeper: Keeper,
    writer: OwnedWritePty,
    effects: Effects,
    /// Keys that the terminal has not taken yet.
    unread: VecDeque<u8>,
    is_closing: bool,
    active: Instant,
    save_at: Option<Instant>,
    /// A hash of the saved screen. A blinking title is output, and changes none of it.
    saved: Option<u64>,
    /// What a full-screen program showed when it was closed, since it wipes that on its way out.
    parting: Option<String>,
}

impl Birth {
    pub(super) async fn live(self, inbox: mpsc::UnboundedReceiver<Message>) -> Signal {
        let (job, occupant) = match self.prepare() {
            Ok(prepared) => prepared,
            Err(why) => return Signal::OpenFailed(why.to_string()),
        };
        let (mut keeper, pty) = match Keeper::spawn(Path::new(&self.folders.host), Size::default())
        {
            Ok(opened) => opened,
            Err(why) => return Signal::OpenFailed(format!("cannot open a terminal: {why}")),
        };
        let _ = self.handle.keeper.set(keeper.pid);
        let process = match keeper.run(&job).await {
            Ok(process) => process,
            Err(why) => return Signal::OpenFailed(why),
        };
        drop(job);
        self.link.signal(Signal::Opened(process));
        let (reader, writer) = pty.into_split();
        let life = Life {
            pane: self,
            occupant,
            keeper,
            writer,
            effects: Effects::default(),
            unread: VecDeque::new(),
            is_closing: false,
            active: Instant::now(),
            save_at: None,
            saved: None,
            parting: None,
        };
        life.run(process, reader, inbox).await
    }
}

impl Life {
    async fn run(
        mut self,
        process: Process,
        mut reader: OwnedReadPty,
        mut inbox: mpsc::UnboundedReceiver<Message>,
    ) -> Signal {
        let mut buffer = vec![0; 16 << 10];
        let (mut is_readable, mut in_a_row) = (true, 0);
        let mut alarm = std::pin::pin!(tokio::time::sleep(Duration::ZERO));
        let news = loop {
            let due = self.advance().map(tokio::time::Instant::from_std);
            // An alarm that rings early does no harm, and setting one costs more than that.
            if let Some(due) = due.filter(|due| alarm.is_elapsed() || *due < alarm.deadline()) {
                alarm.as_mut().reset(due);
            }
            tokio::select! {
                read = reader.read(&mut buffer), if is_readable => match read {
                    Ok(count @ 1..) => {
                        self.printed(&buffer[..count]);
                        in_a_row += count;
                        if in_a_row >= MOST_IN_A_ROW {
                            in_a_row = 0;
                            tokio::task::yield_now().await;
                        }
                    }
                    // On Linux the end of a terminal's output is an error.
                    _ => is_readable = false,
                },
                written = self.writer.write(self.unread.as_slices().0), if !self.unread.is_empty() => {
                    self.unread.drain(..written.unwrap_or(self.unread.len()));
                }
                Some(message) = inbox.recv() => self.take(message),
                () = &mut alarm, if due.is_some() => {}
                news = self.keeper.news() => break news,
            }
        };
        drop(inbox);
        let code = match news {
            Some(News::Gone(code)) => code,
            _ => {
                process::reap(process).await;
                None
            }
        };
        for _ in 0..LAST_READS {
            let read = tokio::time::timeout(DRAIN_WITHIN, reader.read(&mut buffer)).await;
            let Ok(Ok(count @ 1..)) = read else { break };
            self.printed(&buffer[..count]);
        }
        self.finish(code)
    }

    /// Does all that is due, and says when more will be.
    fn advance(&mut self) -> Option<Instant> {
        let now = Instant::now();
        let mut sync = lock(&self.pane.handle.emulator).sync_deadline();
        if sync.take_if(|sync| *sync <= now).is_some() {
            let replies = lock(&self.pane.handle.emulator).end_sync();
            self.shown(now, &replies);
        }
        if self.save_at.take_if(|at| *at <= now).is_some() && !self.is_closing {
            self.save(&self.pane.handle.text());
        }
        let mut due = None;
        if !self.is_closing {
            let is_flushed = self.unread.is_empty() && self.effects.keys.is_empty();
            let screen = &self.pane.handle.emulator;
            due = self.occupant.advance(now, screen, is_flushed, &mut self.effects);
        }
        self.carry_out();
        [due, sync, self.save_at].into_iter().flatten().min()
    }

    fn carry_out(&mut self) {
        self.effects.signals.drain(..).for_each(|signal| self.pane.link.signal(signal));
        self.unread.extend(std::mem::take(&mut self.effects.keys));
        self.effects.replies.drain(..).for_each(|reply| reply.send(()).unwrap_or_default());
    }

    fn printed(&mut self, bytes: &[u8]) {
        let replies = lock(&self.pane.handle.emulator).feed(bytes);
        self.shown(Instant::now(), &replies);
    }

    fn shown(&mut self, now: Instant, replies: &[u8]) {
        // A command has no input, and the terminal would echo the replies into its output.
        if self.unread.len() < MOST_UNREAD && self.pane.handle.access.is_some() {
            self.unread.extend(replies);
        }
        self.pane.changed.send_replace(());
        self.occupant.printed(now);
        self.save_at.get_or_insert(now + SAVE_AFTER);
        if now >= self.active + ACTIVE_EVERY {
            self.active = now;
            self.effects.signals.push(Signal::Active);
        }
    }

    fn take(&mut self, message: Message) {
        match message {
            Message::Close if !self.is_closing => {
                let emulator = lock(&self.pane.handle.emulator);
                self.parting = emulator.is_alternate().then(|| emulator.text());
                self.is_closing = true;
                self.keeper.close();
            }
            Message::Resize(size) => {
                let size = lock(&self.pane.handle.emulator).resize(size);
                let _ = self.writer.resize(pty_process::Size::new(size.rows, size.cols));
                self.pane.changed.send_replace(());
            }
            Message::Keys(_) if self.unread.len() > MOST_UNREAD_KEYS => {}
            // Hooks still tell of tokens on the way out.
            message if !self.is_closing || matches!(message, Message::Hook { .. }) => {
                self.occupant.take(Instant::now(), message, &mut self.effects);
            }
            _ => {}
        }
    }

    fn save(&mut self, text: &str) {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(text);
        if self.saved.replace(hash) == Some(hash) {
            return;
        }
        let path = self.pane.folders.screen(self.pane.launch.pane);
        if let Err(why) = folders::write(&path, text.as_bytes()) {
            tracing::warn!("the screen is not saved: {why}");
        }
    }

    fn finish(mut self, code: Option<i32>) -> Signal {
        lock(&self.pane.handle.emulator).end_sync();
        self.pane.changed.send_replace(());
        let text = self.parting.take().unwrap_or_else(|| self.pane.handle.text());
        self.save(&text);
        let exit = Exit { code, tail: text::tail(&text).to_owned() };
        let last = self.occupant.exited(exit, &mut self.effects);
        self.carry_out();
        last
    }
}
