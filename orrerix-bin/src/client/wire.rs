//! A client's socket: lines out without waiting, and lines in to whoever waits for each.

use std::collections::{BTreeMap, VecDeque};
use std::io::ErrorKind;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{Notify, mpsc, oneshot};

use crate::Result;
use crate::protocol::{Fault, JsonRpc, Method, Push, Request};

type Pushes = mpsc::UnboundedSender<Result<Push>>;

pub(super) struct Wire {
    writer: OwnedWriteHalf,
    state: Mutex<State>,
    /// Rung when the socket has not taken all that was sent.
    stalled: Notify,
}

#[derive(Default)]
struct State {
    asked: u64,
    waiting: BTreeMap<u64, oneshot::Sender<Result<Box<RawValue>>>>,
    unsent: VecDeque<u8>,
    gone: bool,
}

/// A push or a response.
#[derive(Deserialize)]
struct Line {
    method: Option<IgnoredAny>,
    id: Option<u64>,
    result: Option<Box<RawValue>>,
    error: Option<Fault>,
}

impl Wire {
    /// The socket stays open until the pushes are dropped and every request has its answer.
    pub(super) fn open(stream: UnixStream) -> (Arc<Self>, mpsc::UnboundedReceiver<Result<Push>>) {
        let (reader, writer) = stream.into_split();
        let wire = Arc::new(Self { writer, state: Mutex::default(), stalled: Notify::new() });
        let (sender, pushes) = mpsc::unbounded_channel();
        let own = Arc::clone(&wire);
        tokio::spawn(async move {
            tokio::select! {
                () = own.read(reader, &sender) => {}
                never = own.write() => match never {},
            }
            *own.state() = State { gone: true, ..State::default() };
        });
        (wire, pushes)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn ask(&self, method: Method) -> oneshot::Receiver<Result<Box<RawValue>>> {
        let (sender, answer) = oneshot::channel();
        let mut state = self.state();
        if !state.gone {
            state.asked += 1;
            let id = state.asked;
            state.waiting.insert(id, sender);
            drop(state);
            self.send(Some(id), method);
        }
        answer
    }

    pub(super) fn send(&self, id: Option<u64>, method: Method) {
        let request = Request { jsonrpc: JsonRpc::V2, id: id.map(Into::into), method };
        match serde_json::to_vec(&request) {
            Ok(mut line) => {
                line.push(b'\n');
                self.state().unsent.extend(line);
                if !self.flush() {
                    self.stalled.notify_one();
                }
            }
            Err(why) => self.answer(id, Err(why.into())),
        }
    }

    /// Says whether nothing is left to send.
    fn flush(&self) -> bool {
        let unsent = &mut self.state().unsent;
        while !unsent.is_empty() {
            match self.writer.try_write(unsent.as_slices().0) {
                Ok(count) => drop(unsent.drain(..count)),
                Err(why) if why.kind() == ErrorKind::WouldBlock => return false,
                // The daemon has gone, which reading finds out after its last words.
                Err(_) => unsent.clear(),
            }
        }
        true
    }

    async fn write(&self) -> std::convert::Infallible {
        loop {
            self.stalled.notified().await;
            while self.writer.writable().await.is_ok() && !self.flush() {}
        }
    }

    fn answer(&self, id: Option<u64>, answer: Result<Box<RawValue>>) {
        if let Some(waiter) = id.and_then(|id| self.state().waiting.remove(&id)) {
            let _ = waiter.send(answer);
        }
    }

    async fn read(&self, reader: OwnedReadHalf, pushes: &Pushes) {
        let mut lines = BufReader::with_capacity(1 << 16, reader).lines();
        loop {
            let unawaited = async {
                pushes.closed().await;
                if !self.state().waiting.is_empty() {
                    std::future::pending::<()>().await;
                }
            };
            let line = tokio::select! {
                line = lines.next_line() => line,
                () = unawaited => return,
            };
            // A daemon that is killed can leave half a line.
            let Ok(Some(text)) = line else { return };
            let Ok(Line { method, id, result, error }) = serde_json::from_str(&text) else {
                return;
            };
            match (method, error) {
                (Some(_), _) => drop(pushes.send(serde_json::from_str(&text).map_err(Into::into))),
                // The request was too long to be read, and the daemon hangs up.
                (None, Some(fault)) if id.is_none() => {
                    let newest = self.state().waiting.keys().next_back().copied();
                    self.answer(newest, Err(fault.into()));
                }
                (None, Some(fault)) => self.answer(id, Err(fault.into())),
                (None, None) => self.answer(id, Ok(result.unwrap_or_default())),
            }
        }
    }
}
