//! A connection to the daemon. Any number of requests can be in flight while pushes arrive.

mod wire;

use std::io::ErrorKind;
use std::sync::Arc;

use orrerix_engine::driver::RunFilter;
use orrerix_engine::{PaneId, RunView};
use orrerix_store::Home;
use serde::de::DeserializeOwned;
use tokio::net::UnixStream;
use tokio::sync::mpsc;

use self::wire::Wire;
use crate::failure::Failure;
use crate::protocol::{
    Hello, Listing, MEND_DAEMON, Method, Push, RELEASE, VERSION, Welcome, not_for_agents,
};
use crate::terminal::print;
use crate::{Result, daemon};

/// How many daemons may exit between our connecting and their answering, before we give up.
const ATTEMPTS: usize = 5;

pub(crate) struct Client {
    wire: Arc<Wire>,
    pushes: mpsc::UnboundedReceiver<Result<Push>>,
    /// The pane that this process runs in.
    inside: Option<PaneId>,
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
        let hello = client.try_call(Method::Hello(Hello { protocol: VERSION }));
        let Some(Welcome { version, pane }) = hello.await? else { return Ok(None) };
        // The commands send whole specs, of which another release could silently drop a part.
        if version != RELEASE {
            return Err(Failure::new(format!(
                "the daemon is orrerix {version}, and this is {RELEASE}; {MEND_DAEMON}"
            )));
        }
        client.inside = pane;
        Ok(Some(client))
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
        let (wire, pushes) = Wire::open(UnixStream::from_std(stream)?);
        Ok(Some(Self { wire, pushes, inside: None }))
    }

    /// For commands that change things without the daemon's help.
    pub(crate) fn ensure_person(&self) -> Result<()> {
        self.inside.map_or(Ok(()), |pane| Err(Failure::new(not_for_agents(pane))))
    }

    /// Sends a request that gets no answer, not even a refusal.
    pub(crate) fn tell(&self, method: Method) {
        self.wire.send(None, method);
    }

    /// Sends a request at once. The future only waits for the answer, and may be dropped.
    pub(crate) fn call<T: DeserializeOwned>(
        &self,
        method: Method,
    ) -> impl Future<Output = Result<T>> + Send + use<T> {
        let answer = self.try_call(method);
        async move {
            answer.await?.ok_or_else(|| {
                Failure::new(
                    "the daemon went away before it answered; `orrerix status` tells what was done",
                )
            })
        }
    }

    /// The same, but it gives nothing if the daemon has gone.
    pub(crate) fn try_call<T: DeserializeOwned>(
        &self,
        method: Method,
    ) -> impl Future<Output = Result<Option<T>>> + Send + use<T> {
        let answer = self.wire.ask(method);
        async move {
            let Ok(answer) = answer.await else { return Ok(None) };
            Ok(Some(serde_json::from_str(answer?.get())?))
        }
    }

    /// The next thing that the daemon sends unasked, or nothing once it has gone. Dropping the
    /// future loses nothing.
    pub(crate) async fn next(&mut self) -> Result<Option<Push>> {
        self.pushes.recv().await.transpose()
    }

    /// The same, if one has arrived already.
    pub(crate) fn try_next(&mut self) -> Result<Option<Push>> {
        self.pushes.try_recv().ok().transpose()
    }

    /// The runs that pass a filter. Those that cannot be read are named on stderr.
    pub(crate) async fn list(&self, filter: RunFilter) -> Result<Vec<RunView>> {
        let listing: Listing = self.call(Method::List { filter }).await?;
        listing.unreadable.iter().for_each(|why| print::error(why));
        Ok(listing.runs)
    }
}
