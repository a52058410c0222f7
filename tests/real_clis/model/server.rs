//! The HTTP server, and the queue between it and the test.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use orrerix_engine::{Role, Usage};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

use super::Request;
use super::anthropic::Anthropic;
use super::chat::Chat;
use super::gemini::Gemini;
use super::request::Exchange;
use super::responses::Responses;
use super::wire::{Answer, Failure, Wire};
use crate::profile::Profile;
use crate::wait::PATIENCE;

const WIRES: [&dyn Wire; 4] = [&Anthropic, &Responses, &Chat, &Gemini];

pub(super) struct Server {
    pub(super) address: SocketAddr,
    _runtime: Runtime,
}

/// The requests that the test has not yet seen.
pub(super) struct Inbox {
    profiles: Vec<&'static dyn Profile>,
    sender: mpsc::Sender<Exchange>,
    receiver: Mutex<mpsc::Receiver<Exchange>>,
    /// Requests that came while the test waited for another agent's.
    parked: Mutex<Vec<Exchange>>,
    received: AtomicUsize,
    failure: Mutex<Option<Failure>>,
}

impl Server {
    pub(super) fn start(profiles: &[&'static dyn Profile]) -> (Self, Arc<Inbox>) {
        let (sender, receiver) = mpsc::channel();
        let inbox = Arc::new(Inbox {
            profiles: profiles.to_vec(),
            sender,
            receiver: Mutex::new(receiver),
            parked: Mutex::default(),
            received: AtomicUsize::new(0),
            failure: Mutex::new(None),
        });
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
        let address = listener.local_addr().unwrap();
        let router = Router::new().fallback(serve).layer(DefaultBodyLimit::disable());
        runtime.spawn(axum::serve(listener, router.with_state(Arc::clone(&inbox))).into_future());
        (Self { address, _runtime: runtime }, inbox)
    }
}

async fn serve(State(inbox): State<Arc<Inbox>>, uri: Uri, body: Bytes) -> Response {
    let path = uri.path();
    let profile = inbox.profiles.iter().find(|cli| path.split('/').nth(1) == Some(cli.name()));
    let wire = WIRES.into_iter().find(|wire| wire.serves(path));
    let (Some(&profile), Some(wire), Ok(body)) = (profile, wire, serde_json::from_slice(&body))
    else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let prompt = wire.read(path, &body);
    if let Some(text) = prompt.aside {
        return wire.answer(path, &prompt, &Answer::Say(text.to_owned()), Usage::default());
    }
    inbox.received.fetch_add(1, Ordering::SeqCst);
    if let Some(failure) = *inbox.failure.lock().unwrap() {
        return wire.fail(failure);
    }
    let (reply, replied) = oneshot::channel();
    inbox.sender.send(Exchange { profile, wire, path: path.to_owned(), prompt, reply }).unwrap();
    match replied.await {
        Ok(response) => response,
        // An error would make the CLI ask again.
        Err(_) => std::future::pending().await,
    }
}

impl Inbox {
    /// The next request, which must be of this role and have these words among its news.
    ///
    /// After a `report`, a CLI asks the model once more, unless its pane closes first. Since that
    /// races with the next agent's start, such requests are answered here. A lead and its
    /// helpers ask in any order.
    #[track_caller]
    pub(super) fn next(self: &Arc<Self>, role: Option<Role>, words: &str) -> Request {
        loop {
            let mut parked = self.parked.lock().unwrap();
            let early = parked.extract_if(.., |exchange| exchange.role() == role).next();
            let next = || self.receiver.lock().unwrap().recv_timeout(PATIENCE).ok();
            let Some(exchange) = early.or_else(next) else {
                panic!("no request came from {role:?} with {words:?}");
            };
            if exchange.reply.is_closed() {
                continue;
            }
            if exchange.role() == role && exchange.prompt.news.contains(words) {
                return Request::new(exchange, Arc::clone(self));
            }
            let is_other =
                exchange.role() != role && [role, exchange.role()].contains(&Some(Role::Lead));
            if is_other && !exchange.follows_report() {
                parked.push(exchange);
                continue;
            }
            assert!(
                exchange.follows_report(),
                "waited for {role:?} to send {words:?}, but {:?} sent:\n{}",
                exchange.role(),
                exchange.prompt.news
            );
            exchange.answer(&Answer::Say("I have reported.".to_owned()), Usage::default());
        }
    }

    #[track_caller]
    pub(super) fn any(self: &Arc<Self>) -> Request {
        let exchange = self.receiver.lock().unwrap().recv_timeout(PATIENCE);
        Request::new(exchange.expect("no request came"), Arc::clone(self))
    }

    /// The next request, if one has come.
    pub(super) fn waiting(self: &Arc<Self>) -> Option<Request> {
        Some(Request::new(self.receiver.lock().unwrap().try_recv().ok()?, Arc::clone(self)))
    }

    pub(super) fn received(&self) -> usize {
        self.received.load(Ordering::SeqCst)
    }

    pub(super) fn set_failure(&self, failure: Option<Failure>) {
        *self.failure.lock().unwrap() = failure;
    }
}
