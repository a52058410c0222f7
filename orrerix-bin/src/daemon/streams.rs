//! The pushes that a frontend has asked for. Each stream begins after the answer to its request.

use std::sync::Arc;
use std::time::Duration;

use orrerix_engine::driver::{Cursor, Error, RunFilter};
use orrerix_engine::{PaneId, RunId, RunView};
use orrerix_pty::Viewer;

use super::Daemon;
use super::outlet::{Outlet, Responder};
use crate::protocol::{Listing, Push};

/// A view is as long as its workflow, so a large one is sent less often.
fn pause_after<'a>(views: impl IntoIterator<Item = &'a RunView>) -> Option<Duration> {
    let steps: usize = views.into_iter().map(|view| view.steps.len()).sum();
    (steps > 10).then(|| Duration::from_micros(steps as u64 * 100))
}

/// Says whether the frontend is still there.
async fn push_and_pause(outlet: &Outlet, pause: Option<Duration>, push: Push) -> bool {
    let there = outlet.push(push).await;
    if let Some(pause) = pause {
        tokio::time::sleep(pause).await;
    }
    there
}

pub(super) async fn updates(
    daemon: Arc<Daemon>,
    run: RunId,
    cursor: Cursor,
    responder: Responder,
    outlet: Outlet,
) {
    let first = async {
        let mut follower = daemon.driver.follow(run, cursor).await?;
        Ok::<_, Error>((follower.next().await?, follower))
    };
    let (mut update, mut follower) = match first.await {
        Ok(first) => first,
        Err(why) => return responder.refuse(why.into()),
    };
    responder.give(());
    while push_and_pause(&outlet, pause_after(&update.view), Push::Update(Box::new(update))).await {
        update = match follower.next().await {
            Ok(update) => update,
            // The frontend learns from the closed connection that the daemon is gone.
            Err(Error::Stopped) => return,
            Err(why) => {
                outlet.push(Push::Lost { run, message: why.to_string() }).await;
                return;
            }
        };
    }
}

pub(super) async fn runs(
    daemon: Arc<Daemon>,
    filters: Vec<RunFilter>,
    responder: Responder,
    outlet: Outlet,
) {
    let first =
        async { Ok::<_, Error>((daemon.driver.changes().await?, daemon.list(filters).await?)) };
    let (mut changes, mut listing) = match first.await {
        Ok(first) => first,
        Err(why) => return responder.refuse(why.into()),
    };
    responder.give(());
    while push_and_pause(&outlet, pause_after(&listing.runs), Push::Runs(listing)).await
        && let Ok(changed) = changes.next().await
    {
        listing = Listing::default();
        for run in changed {
            match daemon.driver.view(run).await {
                Ok(view) => listing.runs.push(view),
                Err(Error::Stopped) => return,
                Err(why) => listing.unreadable.push(why.to_string()),
            }
        }
    }
}

pub(super) async fn screens(pane: PaneId, mut viewer: Viewer, outlet: Outlet) {
    while let Some(screen) = viewer.next().await
        && outlet.push(Push::Screen { pane, screen: Box::new(screen) }).await
    {}
    outlet.push(Push::Closed { pane }).await;
}
