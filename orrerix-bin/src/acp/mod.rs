//! `acp`: an editor talks to a lead over the Agent Client Protocol.
//!
//! A session is a group, and one more client of the daemon. Nothing outside this folder knows the
//! protocol.

mod feed;
mod modes;
mod permission;
mod prompt;
mod session;
mod sessions;
mod stdio;
mod updates;

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    CancelNotification, ClientRequest, SessionId, SessionNotification, SessionUpdate,
};
use agent_client_protocol::{Agent, Error, ErrorCode, on_receive_notification, on_receive_request};
use orrerix_engine::RunOptions;
use serde::Serialize;
use serde_json::Value;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use self::sessions::Sessions;
use self::stdio::stdio;
use crate::Result;
use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::protocol::Fault;

/// The way to the editor, for one session.
#[derive(Clone)]
struct Editor {
    line: ConnectionTo<agent_client_protocol::Client>,
    session: SessionId,
}

impl Editor {
    fn show(&self, update: SessionUpdate) {
        // An editor that has gone is noticed where its input ends.
        let _ = self.line.send_notification(SessionNotification::new(self.session.clone(), update));
    }

    fn say(&self, text: &str) {
        self.show(updates::words(text));
    }
}

/// The duty to answer one of the editor's requests.
struct Reply(Box<agent_client_protocol::v1::Responder<Value>>);

impl Reply {
    fn send(self, answer: Result<impl Serialize>) {
        let answer = answer.and_then(|answer| Ok(serde_json::to_value(answer)?));
        // Editors show an error's message, and not its data.
        let failed = |why: Failure| match why.into() {
            Fault { code: Fault::INVALID, message } => {
                Error::new(ErrorCode::INVALID_PARAMS, message)
            }
            Fault { message, .. } => Error::new(ErrorCode::INTERNAL_ERROR, message),
        };
        let _ = self.0.respond_with_result(answer.map_err(failed));
    }

    fn refuse(self, error: Error) {
        let _ = self.0.respond_with_error(error);
    }
}

enum Incoming {
    Request(Box<ClientRequest>, Reply),
    Cancel(SessionId),
}

/// Serves until the editor closes its end or ends us. Work under way is then paused.
pub(crate) async fn serve(context: &Context, options: RunOptions) -> Result {
    let (mut terminate, mut interrupt, mut hangup) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
        signal(SignalKind::hangup())?,
    );
    let (requests, mut incoming) = mpsc::unbounded_channel();
    let cancels = requests.clone();
    let mut sessions = Sessions::new(context, options);
    let served = Agent
        .v1()
        .name("orrerix")
        .on_receive_request(
            async move |request: ClientRequest, responder, _| {
                let _ =
                    requests.send(Incoming::Request(Box::new(request), Reply(responder.into())));
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async move |cancel: CancelNotification, _| {
                let _ = cancels.send(Incoming::Cancel(cancel.session_id));
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_with(stdio(), async |line| {
            loop {
                tokio::select! {
                    biased;
                    Some(incoming) = incoming.recv() => sessions.take(&line, incoming).await,
                    () = line.incoming_closed() => return Ok(()),
                    _ = terminate.recv() => return Ok(()),
                    _ = interrupt.recv() => return Ok(()),
                    _ = hangup.recv() => return Ok(()),
                }
            }
        })
        .await;
    sessions.close_all().await;
    served.map_err(|why| Failure::new(format!("the connection to the editor failed: {why}")))?;
    Ok(Exit::Success)
}
