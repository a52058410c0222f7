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
use orrerix_store::Home;

use self::outline::Outline;
use self::tracer::Tracer;

pub(super) struct Witness {
    log: log::Log,
    tracer: Tracer,
}

impl Witness {
    pub(super) fn new(home: &Home, store: Arc<dyn Store>) -> Self {
        Self { log: log::Log::new(home), tracer: Tracer::start(home.clone(), store) }
    }

    /// Gives the traces that are on their way a moment to get out.
    pub(super) async fn finish(&self) {
        self.tracer.finish().await;
    }
}

impl Observer for Witness {
    fn observe(&self, entry: &Entry) {
        self.log.note(entry);
        self.tracer.note(entry);
    }
}
