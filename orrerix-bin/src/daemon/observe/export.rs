//! Sending spans as OTLP over HTTP, from a thread that nothing waits for.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span};
use orrerix_store::ObserveSettings;
use prost::Message;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use ureq::tls::{RootCerts, TlsConfig};

use super::spans::attribute;
use crate::protocol::RELEASE;

/// How many spans may wait for a slow collector, and how many go in one request.
const WAITING: usize = 8_192;
const BATCH: usize = 512;

const PATIENCE: Duration = Duration::from_secs(10);

/// Where traces go.
#[derive(PartialEq, Eq)]
pub(super) struct Collector {
    url: String,
    headers: BTreeMap<String, String>,
}

impl Collector {
    pub(super) fn of(settings: ObserveSettings) -> Option<Self> {
        let endpoint = settings.otlp_endpoint?;
        let root = endpoint.trim_end_matches('/').trim_end_matches("/v1/traces");
        Some(Self { url: format!("{root}/v1/traces"), headers: settings.otlp_headers })
    }

    fn post(&self, agent: &ureq::Agent, spans: Vec<Span>) -> Result<(), ureq::Error> {
        let (name, version) = ("orrerix".to_owned(), RELEASE.to_owned());
        let attributes =
            vec![attribute("service.name", &*name), attribute("service.version", RELEASE)];
        let scope = Some(InstrumentationScope { name, version, ..InstrumentationScope::default() });
        let resource_spans = vec![ResourceSpans {
            resource: Some(Resource { attributes, ..Resource::default() }),
            scope_spans: vec![ScopeSpans { scope, spans, ..ScopeSpans::default() }],
            ..ResourceSpans::default()
        }];
        let request = agent.post(&self.url).content_type("application/x-protobuf");
        let request = self.headers.iter().fold(request, |it, (name, value)| it.header(name, value));
        let body = ExportTraceServiceRequest { resource_spans }.encode_to_vec();
        match request.send(body)?.status() {
            status if status.is_success() => Ok(()),
            redirect => Err(ureq::Error::StatusCode(redirect.as_u16())),
        }
    }
}

pub(super) struct Exporter {
    queue: mpsc::Sender<(Arc<Collector>, Span)>,
    thread: JoinHandle<()>,
}

impl Exporter {
    pub(super) fn start() -> Self {
        let (queue, waiting) = mpsc::channel(WAITING);
        Self { queue, thread: tokio::task::spawn_blocking(|| export(waiting)) }
    }

    /// A span that finds no room is dropped. The log then has the collector's failure already.
    pub(super) fn send(&self, to: &Arc<Collector>, span: Span) {
        let _ = self.queue.try_send((Arc::clone(to), span));
    }

    pub(super) async fn finish(self) {
        drop(self.queue);
        let _ = self.thread.await;
    }
}

fn export(mut waiting: mpsc::Receiver<(Arc<Collector>, Span)>) {
    #[allow(deprecated, reason = "the other provider is a large C library to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider);
    // A redirect would take the headers, which hold keys, to another host.
    let config = ureq::Agent::config_builder().max_redirects(0).tls_config(tls.build());
    let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
    let (mut batch, mut failing) = (Vec::new(), false);
    while waiting.blocking_recv_many(&mut batch, BATCH) > 0 {
        while let Some((to, _)) = batch.first() {
            let to = Arc::clone(to);
            let spans = batch.extract_if(.., |(other, _)| *other == to).map(|(_, span)| span);
            let sent = to.post(&agent, spans.collect());
            match (&sent, std::mem::replace(&mut failing, sent.is_err())) {
                (Err(why), false) => tracing::warn!(
                    "traces are dropped until observe.otlp_endpoint takes them: {why}"
                ),
                (Ok(()), true) => tracing::info!("traces are being sent again"),
                _ => {}
            }
        }
    }
}
