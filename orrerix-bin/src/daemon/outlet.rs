//! The way out to one frontend.
//!
//! Each stream has one message on its way at most, and makes the next only once that is written.
//! So a flood from one pane delays nothing by more than a screen, and a slow frontend is sent the
//! newest state and no backlog.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::OwnedWriteHalf;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use crate::protocol::{Answer, Fault, JsonRpc, Notification, Push, Response};

/// How many requests may await their answers, before no more are read.
const IN_FLIGHT: usize = 256;

/// A line, and something to drop once it is written.
type Parcel = (Vec<u8>, Box<dyn Send>);

#[derive(Clone)]
pub(super) struct Outlet {
    parcels: mpsc::UnboundedSender<Parcel>,
    room: Arc<Semaphore>,
}

/// The duty to answer one request.
pub(super) struct Responder {
    outlet: Outlet,
    id: Option<Value>,
    place: Option<OwnedSemaphorePermit>,
}

impl Outlet {
    /// The socket closes once every clone is dropped and all is written.
    pub(super) fn new(mut writer: OwnedWriteHalf) -> Self {
        let (parcels, mut queue) = mpsc::unbounded_channel::<Parcel>();
        tokio::spawn(async move {
            while let Some((line, _receipt)) = queue.recv().await
                && writer.write_all(&line).await.is_ok()
            {}
        });
        Self { parcels, room: Arc::new(Semaphore::new(IN_FLIGHT)) }
    }

    fn send(&self, message: &impl Serialize, receipt: impl Send + 'static) -> bool {
        let Ok(mut line) = serde_json::to_vec(message) else { return false };
        line.push(b'\n');
        self.parcels.send((line, Box::new(receipt))).is_ok()
    }

    /// Returns once it is written, and says whether the frontend is still there.
    pub(super) async fn push(&self, push: Push) -> bool {
        let (receipt, written) = oneshot::channel::<()>();
        let sent = self.send(&Notification { jsonrpc: JsonRpc::V2, push }, receipt);
        let _ = written.await;
        sent
    }

    /// Returns once all that came before is written.
    pub(super) async fn flush(&self) {
        let (receipt, written) = oneshot::channel::<()>();
        let _ = self.parcels.send((Vec::new(), Box::new(receipt)));
        let _ = written.await;
    }

    pub(super) async fn responder(&self, id: Option<Value>) -> Responder {
        let place = Arc::clone(&self.room).acquire_owned().await.ok();
        Responder { outlet: self.clone(), id, place }
    }
}

impl Responder {
    pub(super) fn respond(mut self, answer: Result<impl Serialize, Fault>) {
        self.send(answer);
    }

    fn send(&mut self, answer: Result<impl Serialize, Fault>) {
        if let Some(id) = self.id.take() {
            let answer = answer.map_or_else(Answer::Error, Answer::Result);
            self.outlet.send(&Response { jsonrpc: JsonRpc::V2, id, answer }, self.place.take());
        }
    }

    pub(super) fn give(self, result: impl Serialize) {
        self.respond(Ok(result));
    }

    pub(super) fn refuse(self, fault: Fault) {
        self.respond(Err::<(), _>(fault));
    }

    /// Answers when the work is done, which goes on even if the frontend leaves.
    pub(super) fn later<T: Serialize, E: Into<Fault>>(
        self,
        work: impl Future<Output = Result<T, E>> + Send + 'static,
    ) {
        tokio::spawn(async move { self.respond(work.await.map_err(Into::into)) });
    }
}

/// A stream can be ended before it has begun, and its request still gets an answer.
impl Drop for Responder {
    fn drop(&mut self) {
        if self.id.is_some() {
            self.send(Err::<(), _>(Fault::refused("the request was given up before it was done")));
        }
    }
}
