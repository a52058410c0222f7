//! Keeps the trace of each run that has somewhere to go, off the driver's loop.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Place;
use std::sync::Arc;
use std::time::Duration;

use opentelemetry_proto::tonic::common::v1::KeyValue;
use orrerix_engine::driver::{Cursor, PortError, RunFilter, Store};
use orrerix_engine::{Entry, Fact, Group, RunId};
use tokio::sync::{mpsc, oneshot};

use super::export::{Collector, Exporter};
use super::spans::{Trace, attribute};
use crate::daemon::settings::LastGood;

/// How long a daemon that stops waits for a collector.
const LAST_CALL: Duration = Duration::from_secs(2);

pub(super) struct Tracer(mpsc::UnboundedSender<Message>);

enum Message {
    Entry(Box<Entry>),
    /// It is dropped once all before it has been sent.
    Flush(oneshot::Sender<()>),
}

struct Traces {
    settings: Arc<LastGood>,
    store: Arc<dyn Store>,
    /// The settings are read when this daemon first hears of a run.
    runs: BTreeMap<RunId, Known>,
    exporter: Option<Exporter>,
}

struct Known {
    traced: Option<(Arc<Collector>, Trace)>,
    /// It is then forgotten when another run starts, and taken up again if more is heard of it.
    ended: bool,
}

impl Tracer {
    pub(super) fn start(settings: Arc<LastGood>, store: Arc<dyn Store>) -> Self {
        let (sender, mut inbox) = mpsc::unbounded_channel();
        let mut traces = Traces { settings, store, runs: BTreeMap::new(), exporter: None };
        tokio::spawn(async move {
            while let Some(message) = inbox.recv().await {
                match message {
                    Message::Entry(entry) => traces.take(&entry).await,
                    Message::Flush(done) => {
                        if let Some(exporter) = traces.exporter.take() {
                            exporter.finish().await;
                        }
                        drop(done);
                    }
                }
            }
        });
        Self(sender)
    }

    pub(super) fn note(&self, entry: &Entry) {
        let _ = self.0.send(Message::Entry(Box::new(entry.clone())));
    }

    pub(super) async fn finish(&self) {
        let (done, sent) = oneshot::channel();
        let _ = self.0.send(Message::Flush(done));
        let _ = tokio::time::timeout(LAST_CALL, sent).await;
    }
}

impl Traces {
    async fn take(&mut self, entry: &Entry) {
        let starts = matches!(entry.fact, Fact::Started { .. });
        if starts {
            self.runs.retain(|_, known| !known.ended);
        }
        let known = match self.runs.entry(entry.run) {
            Place::Occupied(place) => place.into_mut(),
            Place::Vacant(place) => {
                let traced = take_up(&self.settings, self.store.as_ref(), entry).await;
                let failed = |why| tracing::warn!("run {} is not traced: {why}", entry.run);
                let ended = !starts && has_ended(self.store.as_ref(), entry.run).await;
                place.insert(Known { traced: traced.map_err(failed).ok().flatten(), ended })
            }
        };
        known.ended |= matches!(entry.fact, Fact::Ended { .. });
        let Some((collector, trace)) = &mut known.traced else { return };
        let mut spans = trace.take(entry);
        if let (Fact::Ended { .. }, Some(run)) = (&entry.fact, spans.last_mut()) {
            run.attributes.extend(totals(self.store.as_ref(), entry).await.unwrap_or_default());
        }
        for span in spans {
            self.exporter.get_or_insert_with(Exporter::start).send(collector, span);
        }
    }
}

async fn has_ended(store: &dyn Store, run: RunId) -> bool {
    let filter = RunFilter { prefix: Some(run.to_string()), ..RunFilter::default() };
    store.runs(filter).await.is_ok_and(|runs| runs.iter().any(|it| it.id == run && it.ended))
}

/// The trace as it stood before this entry. An earlier daemon has sent what ended by then.
async fn take_up(
    settings: &LastGood,
    store: &dyn Store,
    next: &Entry,
) -> Result<Option<(Arc<Collector>, Trace)>, PortError> {
    let Some(collector) = Collector::of(settings.load().observe) else { return Ok(None) };
    let mut trace = Trace::default();
    let journal = store.journal(next.run, Cursor::default(), u32::MAX).await?;
    for (_, entry) in journal.iter().take_while(|(_, entry)| entry != next) {
        trace.take(entry);
    }
    Ok(Some((Arc::new(collector), trace)))
}

/// What only the run itself says, and not its journal.
async fn totals(store: &dyn Store, last: &Entry) -> Option<Vec<KeyValue>> {
    let group = Group::restore(store.load(last.run.group).await.ok()?, store.documents()).ok()?;
    let view = group.view(last.run, last.at)?;
    let tokens = view.usage.into_iter().flat_map(|usage| {
        [
            attribute("orrerix.tokens.input", usage.input),
            attribute("orrerix.tokens.output", usage.output),
            attribute("orrerix.tokens.cache_write", usage.cache_write),
            attribute("orrerix.tokens.cache_read", usage.cache_read),
        ]
    });
    let own = [
        attribute("orrerix.kind", view.kind.as_str()),
        attribute("orrerix.worked_secs", view.worked_secs),
    ];
    Some(own.into_iter().chain(tokens).collect())
}

#[cfg(test)]
mod tests {
    use orrerix_engine::testing::{MemoryStore, sample};
    use orrerix_engine::{Control, Event, GroupId, RunOptions, Timestamp};
    use orrerix_store::Home;

    use super::*;

    #[tokio::test]
    async fn only_runs_that_have_ended_are_forgotten() {
        let home = tempfile::tempdir().unwrap();
        let mut traces = Traces {
            settings: Arc::new(LastGood::new(Home::at(home.path()))),
            store: Arc::new(MemoryStore::default()),
            runs: BTreeMap::new(),
            exporter: None,
        };
        for (id, control) in [(1, Control::Pause), (2, Control::Stop), (3, Control::Pause)] {
            let (spec, steps) = sample(RunOptions::default());
            let mut group = Group::new(GroupId(id), spec, "/documents".into());
            let run = RunId { group: GroupId(id), number: 1 };
            for event in [Event::Start(Box::new(steps)), Event::Control(run, control)] {
                for entry in group.handle(Timestamp(0), event).journal {
                    traces.take(&entry).await;
                }
            }
        }
        assert_eq!(traces.runs.keys().map(|run| run.group.0).collect::<Vec<_>>(), [1, 3]);
    }
}
