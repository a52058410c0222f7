//! A session's line to the daemon, which outlasts a daemon and moves on from run to run.

use orrerix_engine::driver::{Cursor, RunFilter, Update};
use orrerix_engine::{Control, Entry, RunId, RunView};

use crate::Result;
use crate::client::Client;
use crate::context::Context;
use crate::failure::Failure;
use crate::protocol::{Method, Push};

pub(super) struct Feed {
    context: Context,
    /// Empty from the end of one daemon until another is needed.
    client: Option<Client>,
    run: RunId,
    /// How far the run's entries have been given out.
    cursor: Cursor,
}

impl Feed {
    pub(super) fn new(context: Context, client: Client, run: RunId) -> Self {
        Self { context, client: Some(client), run, cursor: Cursor::default() }
    }

    pub(super) fn is_live(&self) -> bool {
        self.client.is_some()
    }

    async fn client(&mut self) -> Result<&mut Client> {
        let client = match self.client.take() {
            Some(client) => client,
            None => Client::connect(&self.context.home).await?,
        };
        Ok(self.client.insert(client))
    }

    /// The next update. It fails once when the daemon goes, and then waits for ever. Dropping the
    /// future loses nothing.
    pub(super) async fn next(&mut self) -> Result<Update> {
        let Some(client) = &mut self.client else { return std::future::pending().await };
        let why = loop {
            match client.next().await {
                Ok(Some(Push::Update(update))) => {
                    self.cursor = update.cursor;
                    return Ok(*update);
                }
                Ok(Some(Push::Lost { message, .. })) => break Failure::new(message),
                Ok(Some(_)) => {}
                Ok(None) => break Failure::new("the daemon has gone"),
                Err(why) => break why,
            }
        };
        self.client = None;
        Err(why)
    }

    /// Follows this run from now on. Gives its entries that have not been given yet, and a view
    /// that is newer than this call.
    pub(super) async fn catch_up(&mut self, run: RunId) -> Result<(Vec<Entry>, RunView)> {
        let before = std::mem::replace(&mut self.run, run);
        if before != run {
            self.cursor = Cursor::default();
        }
        let (cursor, client) = (self.cursor, self.client().await?);
        client.tell(Method::Show { group: run.group });
        client.call::<()>(Method::Unfollow { run: before }).await?;
        // What was on its way comes again, after the cursor.
        while client.try_next()?.is_some() {}
        client.call::<()>(Method::Follow { run, cursor }).await?;
        let mut entries = Vec::new();
        loop {
            let update = self.next().await?;
            entries.extend(update.entries);
            if let Some(view) = update.view {
                return Ok((entries, view));
            }
        }
    }

    /// The group's newest run, which another frontend may have started.
    pub(super) async fn newest(&mut self) -> Result<RunId> {
        let (run, prefix) = (self.run, Some(self.run.group.to_string()));
        let filter = RunFilter { prefix, limit: Some(1), ..RunFilter::default() };
        Ok(self.client().await?.list(filter).await?.first().map_or(run, |view| view.id))
    }

    /// Gives the run that goes on from it, which as a rule is the same.
    pub(super) async fn control(&mut self, control: Control) -> Result<RunId> {
        let method = Method::Control { run: self.run, control, env: self.context.env.clone() };
        Ok(self.client().await?.call::<RunView>(method).await?.id)
    }
}
