//! Carrying actions out on the ports.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::timeout;

use super::link::Line;
use super::run_loop::{Envelope, RunLoop};
use super::{Caller, Workspaces};
use crate::{Action, Document, ErrandId, Event, GroupId, JobResult, Reply, WorkOrder};

const JOB_LIMIT: Duration = Duration::from_secs(60 * 60);
const STUCK: &str = "it has not ended in an hour; see whether git, or a filter that it starts, waits \
                     for something, and end that process";

/// Does a job in a task of its own, so that an adapter that panics or hangs holds one run and no more.
async fn work(workspaces: Arc<dyn Workspaces>, order: WorkOrder, caller: Arc<Caller>) -> JobResult {
    let job = async move { timeout(JOB_LIMIT, workspaces.work(order, caller)).await };
    let ended = tokio::spawn(job).await.map_err(|why| why.to_string())?;
    ended.map_err(|_| STUCK.to_owned())?
}

impl RunLoop {
    pub(super) async fn carry_out(&mut self, actions: Vec<(GroupId, Action)>) {
        for (errand, document) in std::mem::take(&mut self.unwritten).into_values() {
            self.write(errand, document).await;
        }
        // Nothing may be saved or resumed while an old agent still writes in its workspace.
        let mut reaping = JoinSet::new();
        for (_, action) in &actions {
            if let Action::Reap(_, process) = *action {
                let agents = Arc::clone(&self.ports.agents);
                reaping.spawn(async move { agents.reap(process).await });
            }
        }
        reaping.join_all().await;
        for (id, action) in actions {
            let (agents, line) = (&self.ports.agents, Line::new(id, self.sender.clone()));
            let active = self.active.entry(id).or_default();
            let caller = Arc::clone(active.caller.as_ref().unwrap_or(&self.ports.host));
            match action {
                Action::Open(launch) => {
                    let link = line.to_pane(launch.pane);
                    agents.open(*launch, caller, link);
                }
                Action::Deliver(pane, delivery) => agents.deliver(pane, delivery),
                Action::Withdraw(pane) => agents.withdraw(pane),
                Action::Interrupt(pane) => agents.interrupt(pane),
                Action::Close(pane) => agents.close(pane),
                Action::Reap(errand, _) => {
                    self.backlog.push(Envelope::new(id, Event::ErrandDone(errand)))
                }
                Action::Rule(run, request, verdict) => {
                    if let Some(responder) = active.awaiting_verdict.remove(&(run, request)) {
                        let _ = responder.send(Ok(Reply::Verdict(verdict)));
                    }
                }
                Action::Work(order) => {
                    let (workspaces, place) = (self.ports.workspaces.clone(), order.workspace);
                    let before = active.last_jobs.remove(&place);
                    active.jobs_running += 1;
                    active.last_jobs.insert(
                        place,
                        tokio::spawn(async move {
                            if let Some(before) = before {
                                let _ = before.await;
                            }
                            let WorkOrder { run, id, .. } = *order;
                            let result = work(workspaces, *order, caller).await;
                            line.tell(Event::Worked(run, id, Box::new(result)));
                        }),
                    );
                }
                Action::Write(errand, document) => self.write(errand, document).await,
                Action::Announce(errand, notice) => {
                    let notifier = Arc::clone(&self.ports.notifier);
                    let announcing =
                        tokio::spawn(async move { notifier.announce(*notice, caller).await });
                    tokio::spawn(async move {
                        let _ = announcing.await;
                        line.tell(Event::ErrandDone(errand));
                    });
                }
            }
        }
    }

    async fn write(&mut self, errand: ErrandId, document: Document) {
        let key = (document.run, document.name.clone());
        match self.ports.store.write(document.clone()).await {
            Ok(()) => {
                self.unwritten.remove(&key);
                self.backlog.push(Envelope::new(key.0.group, Event::ErrandDone(errand)));
            }
            Err(why) => {
                tracing::warn!("{} of run {} could not be written: {why}", key.1, key.0);
                self.unwritten.insert(key, (errand, document));
                self.retry_later();
            }
        }
    }
}
