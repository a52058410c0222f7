//! What the daemon tells of its runs to others than their person: its log, and traces.
//!
//! Both get only a fact's [`Outline`], so that they can be shared without a second look.

mod export;
pub(super) mod log;
mod outline;
mod spans;
mod tracer;

use std::sync::Arc;

use orrerix_engine::Entry;
use orrerix_engine::driver::{Observer, Store};

use self::outline::Outline;
use self::tracer::Tracer;
use super::settings::LastGood;

pub(super) struct Witness {
    tracer: Tracer,
}

impl Witness {
    pub(super) fn new(settings: Arc<LastGood>, store: Arc<dyn Store>) -> Self {
        Self { tracer: Tracer::start(settings, store) }
    }

    /// Gives the traces that are on their way a moment to get out.
    pub(super) async fn finish(&self) {
        self.tracer.finish().await;
    }
}

impl Observer for Witness {
    fn observe(&self, entry: &Entry) {
        tracing::info!("run {}: {}", entry.run, Outline::of(entry));
        self.tracer.note(entry);
    }
}
