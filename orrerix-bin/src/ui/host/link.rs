//! The connection to the daemon, kept in step with what the UI wants of it.

use futures::FutureExt;
use orrerix_engine::RunView;
use orrerix_engine::driver::RunFilter;
use orrerix_store::Home;

use super::Pending;
use crate::Result;
use crate::client::Client;
use crate::failure::Failure;
use crate::protocol::{Method, Push};
use crate::ui::app::screen_of_text;
use crate::ui::message::{Message, Wants};

/// How many runs are listed beside those that are unfinished or need the person.
const RECENT: u32 = 200;

pub(super) struct Link {
    pub(super) client: Client,
    /// What has been asked of this daemon.
    has: Wants,
}

impl Link {
    /// Connects, and gives the runs as they stand. `also` finds one that may be older.
    pub(super) async fn open(home: &Home, also: Option<String>) -> Result<(Self, Vec<RunView>)> {
        let mut client = Client::connect(home).await?;
        client.ensure_person()?;
        let mut first = vec![
            RunFilter { unfinished: true, ..RunFilter::default() },
            RunFilter { needs_you: true, ..RunFilter::default() },
            RunFilter { limit: Some(RECENT), ..RunFilter::default() },
        ];
        first.extend(also.is_some().then(|| RunFilter { prefix: also, ..RunFilter::default() }));
        client.call::<()>(Method::WatchRuns { first }).await?;
        match client.next().await? {
            Some(Push::Runs(listing)) => Ok((Self { client, has: Wants::default() }, listing.runs)),
            _ => Err(Failure::new("the daemon went away before it answered; try again")),
        }
    }

    pub(super) fn keep_up(&mut self, wants: Wants, pending: &mut Pending) {
        let (has, client) = (&self.has, &self.client);
        wants.groups.difference(&has.groups).for_each(|&group| client.tell(Method::Show { group }));
        has.groups.difference(&wants.groups).for_each(|&group| client.tell(Method::Hide { group }));
        if has.journal.map(|(run, _)| run) != wants.journal.map(|(run, _)| run) {
            has.journal.into_iter().for_each(|(run, _)| client.tell(Method::Unfollow { run }));
            wants
                .journal
                .into_iter()
                .for_each(|(run, cursor)| client.tell(Method::Follow { run, cursor }));
        }
        for &pane in has.panes.keys().filter(|pane| !wants.panes.contains_key(pane)) {
            client.tell(Method::Unwatch { pane });
        }
        for (&pane, &(pid, size)) in &wants.panes {
            let before = has.panes.get(&pane).copied();
            if before == Some((pid, size)) {
                continue;
            }
            if pid.is_none() {
                let parting = move |text: Result<Option<String>>| {
                    let screen = screen_of_text(&text.ok()??, size);
                    Some(Message::Parting { pane, screen: Box::new(screen) })
                };
                pending.push(client.call(Method::Text { pane }).map(parting).boxed_local());
                continue;
            }
            client.tell(Method::Resize { pane, size });
            if before.is_none_or(|(before, _)| before != pid) {
                client.tell(Method::Watch { pane });
            }
        }
        self.has = wants;
    }
}
