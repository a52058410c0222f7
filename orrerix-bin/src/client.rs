//! A connection to the daemon.

use std::collections::VecDeque;
use std::io::ErrorKind;

use orrerix_engine::RunView;
use orrerix_engine::driver::RunFilter;
use orrerix_store::Home;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};

use crate::failure::Failure;
use crate::protocol::{
    Answer, JsonRpc, Listing, Method, Push, Request, Response, VERSION, Welcome, not_for_agents,
};
use crate::terminal::print;
use crate::{Result, daemon};

/// How many daemons may exit between our connecting and their answering, before we give up.
const ATTEMPTS: usize = 5;

pub(crate) struct Client {
    reader: Lines<BufReader<OwnedReadHalf>>,
    writer: OwnedWriteHalf,
    sent: u64,
    /// What was pushed while a response was awaited.
    pushed: VecDeque<Push>,
    welcome: Option<Welcome>,
}

#[derive(Deserialize)]
struct Kind {
    method: Option<IgnoredAny>,
}

impl Client {
    /// Connects, and starts the daemon if none runs.
    pub(crate) async fn connect(home: &Home) -> Result<Self> {
        for _ in 0..ATTEMPTS {
            if let Some(client) = Self::connect_if_running(home).await? {
                return Ok(client);
            }
            daemon::launch(home)?;
        }
        let log = daemon::log_path(home);
        Err(Failure::new(format!("the daemon keeps exiting; see {}", log.display())))
    }

    pub(crate) async fn connect_if_running(home: &Home) -> Result<Option<Self>> {
        let Some(mut client) = Self::dial(home)? else { return Ok(None) };
        client.welcome = client.try_call(Method::Hello { protocol: VERSION }).await?;
        Ok(client.welcome.is_some().then_some(client))
    }

    /// Connects without a greeting, which a daemon of any release allows for status and stop.
    pub(crate) fn dial(home: &Home) -> Result<Option<Self>> {
        let path = daemon::socket_path(home);
        let stream = match orrerix_pty::socket::connect(&path) {
            Ok(stream) => stream,
            Err(why)
                if matches!(why.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) =>
            {
                return Ok(None);
            }
            Err(why) => return Err(Failure::new(format!("cannot open {}: {why}", path.display()))),
        };
        stream.set_nonblocking(true)?;
        let (reader, writer) = UnixStream::from_std(stream)?.into_split();
        let reader = BufReader::new(reader).lines();
        Ok(Some(Self { reader, writer, sent: 0, pushed: VecDeque::new(), welcome: None }))
    }

    /// For commands that change things without the daemon's help.
    pub(crate) fn ensure_person(&self) -> Result<()> {
        let pane = self.welcome.as_ref().and_then(|welcome| welcome.pane);
        pane.map_or(Ok(()), |pane| Err(Failure::new(not_for_agents(pane))))
    }

    pub(crate) async fn call<T: DeserializeOwned>(&mut self, method: Method) -> Result<T> {
        self.try_call(method).await?.ok_or_else(|| {
            Failure::new(
                "the daemon went away before it answered; `orrerix status` tells what was done",
            )
        })
    }

    /// Gives nothing if the daemon has gone.
    pub(crate) async fn try_call<T: DeserializeOwned>(
        &mut self,
        method: Method,
    ) -> Result<Option<T>> {
        self.sent += 1;
        let mut line =
            serde_json::to_vec(&Request { jsonrpc: JsonRpc::V2, id: self.sent.into(), method })?;
        line.push(b'\n');
        if self.writer.write_all(&line).await.is_err() {
            return Ok(None);
        }
        while let Ok(Some(line)) = self.reader.next_line().await {
            if serde_json::from_str::<Kind>(&line)?.method.is_some() {
                self.pushed.push_back(serde_json::from_str(&line)?);
                continue;
            }
            return match serde_json::from_str::<Response<T>>(&line)?.answer {
                Answer::Result(result) => Ok(Some(result)),
                Answer::Error(fault) => Err(Failure::new(fault.message)),
            };
        }
        Ok(None)
    }

    /// The next thing that the daemon sends unasked, or nothing once it has gone. Dropping the
    /// future loses nothing.
    pub(crate) async fn next(&mut self) -> Result<Option<Push>> {
        let push = match self.pushed.pop_front() {
            Some(push) => push,
            None => match self.reader.next_line().await {
                // A daemon that is killed can leave half a line.
                Ok(Some(line)) => match serde_json::from_str(&line) {
                    Err(why) if why.is_eof() => return Ok(None),
                    push => push?,
                },
                Ok(None) | Err(_) => return Ok(None),
            },
        };
        match push {
            Push::Lost { message } => Err(Failure::new(message)),
            push => Ok(Some(push)),
        }
    }

    /// The runs that pass a filter. Those that cannot be read are named on stderr.
    pub(crate) async fn list(&mut self, filter: RunFilter) -> Result<Vec<RunView>> {
        let listing: Listing = self.call(Method::List { filter }).await?;
        listing.unreadable.iter().for_each(|why| print::error(why));
        Ok(listing.runs)
    }
}
