//! From a run's journal to the spans of its trace.
//!
//! Ids follow from the journal alone, so a later daemon that reads it goes on with the same trace.

use std::collections::BTreeMap;

use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::trace::v1::span::{Event, SpanKind};
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use orrerix_engine::{
    CliName, Entry, Fact, HelperStatus, HoldReason, PaneId, PaneRole, ReportOutcome, RequestId,
    RunState, StepStatus,
};
use serde_json::Value;

use super::Outline;

/// How many events a span keeps. It counts the rest.
const EVENTS: usize = 128;

/// What an open span stands for. A child sorts before its parent.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Checklist,
    Hold,
    Request(RequestId),
    /// An agent's turn, or a command.
    Pane(PaneId),
    LeadTurn,
    /// A workflow's step, or a lead's helper.
    Step(String),
    Task,
    Run,
}

#[derive(Default)]
pub(super) struct Trace {
    id: u128,
    /// How many entries it has taken. The one that begins a span gives it its id.
    entries: u64,
    open: BTreeMap<Key, Span>,
    clis: BTreeMap<PaneId, CliName>,
    lead: Option<CliName>,
    ended: Vec<Span>,
}

pub(super) fn attribute(key: &str, value: impl Into<Value>) -> KeyValue {
    let value = match value.into() {
        Value::String(text) => Some(any_value::Value::StringValue(text)),
        Value::Bool(flag) => Some(any_value::Value::BoolValue(flag)),
        number => number.as_i64().map(any_value::Value::IntValue),
    };
    KeyValue { key: key.to_owned(), value: Some(AnyValue { value }), ..KeyValue::default() }
}

fn attributes(entry: &Entry) -> Vec<KeyValue> {
    let fields = Outline::of(entry).fields.into_iter();
    fields.map(|(name, value)| attribute(&format!("orrerix.{name}"), value)).collect()
}

fn nanos(entry: &Entry) -> u64 {
    entry.at.0.saturating_mul(1_000_000)
}

impl Trace {
    /// Takes the run's next entry, and gives the spans that end with it, the run's own last.
    pub(super) fn take(&mut self, entry: &Entry) -> Vec<Span> {
        self.entries += 1;
        match &entry.fact {
            Fact::Started { .. } => {
                let seed = u128::from(entry.at.0) << 64
                    | u128::from(entry.run.number) << 32
                    | u128::from(entry.run.group.0);
                // Samplers take an id's last bytes to be random. An odd factor keeps ids apart.
                self.id = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
                self.begin(Key::Run, "run".to_owned(), entry);
            }
            _ if self.open.is_empty() => {}
            Fact::Ended { state } => {
                self.end_all(|key| *key != Key::Run, entry);
                self.end(&Key::Run, entry, *state == RunState::Failed);
            }
            _ => self.within_run(entry),
        }
        std::mem::take(&mut self.ended)
    }

    fn within_run(&mut self, entry: &Entry) {
        match &entry.fact {
            Fact::Opened { role: PaneRole::Lead, cli, .. } => self.lead = Some(cli.clone()),
            Fact::Opened { pane, cli, .. } => drop(self.clis.insert(*pane, cli.clone())),
            _ => {}
        }
        let step = Key::Step(entry.step.clone().unwrap_or_default());
        match &entry.fact {
            Fact::Opened { pane, role, .. } | Fact::Briefed { pane, role }
                if *role != PaneRole::Lead =>
            {
                let cli = self.clis.get(pane).map(|cli| attribute("orrerix.cli", cli.as_str()));
                let span = self.begin(Key::Pane(*pane), format!("turn {role}"), entry);
                span.attributes.retain(|it| it.key != "orrerix.cli");
                span.attributes.extend(cli);
            }
            Fact::Reported { pane, role, outcome, .. } if *role != PaneRole::Lead => {
                self.end(&Key::Pane(*pane), entry, *outcome == ReportOutcome::Blocked);
            }
            Fact::Closed { role: PaneRole::Lead, .. } => self.end(&Key::LeadTurn, entry, false),
            Fact::Closed { pane, .. } => self.end(&Key::Pane(*pane), entry, false),
            Fact::Handed { .. } => self.end_all(|key| matches!(key, Key::Pane(_)), entry),
            Fact::Running { pane, purpose, .. } => {
                self.begin(Key::Pane(*pane), format!("command {purpose}"), entry);
            }
            Fact::Ran { pane, passed, .. } => self.end(&Key::Pane(*pane), entry, !passed),
            Fact::LeadTurn { began: true } => {
                let cli = self.lead.as_ref().map(|cli| attribute("orrerix.cli", cli.as_str()));
                self.begin(Key::LeadTurn, "turn lead".to_owned(), entry).attributes.extend(cli);
            }
            Fact::LeadTurn { began: false } => drop(self.close(&Key::LeadTurn, entry)),
            Fact::TaskBegan => drop(self.begin(Key::Task, "task".to_owned(), entry)),
            Fact::TaskEnded => self.end(&Key::Task, entry, false),
            Fact::Step { status: StepStatus::Running, .. } if !self.open.contains_key(&step) => {
                let name = format!("step {}", entry.step.as_deref().unwrap_or_default());
                self.begin(step, name, entry);
            }
            Fact::Step { status, .. }
                if *status != StepStatus::Running && self.open.contains_key(&step) =>
            {
                // One that is pending again has failed an attempt.
                self.end(&step, entry, matches!(status, StepStatus::Failed | StepStatus::Pending));
            }
            Fact::Helper { id, status, .. } => match (Key::Step(id.clone()), status) {
                (key, HelperStatus::Idle | HelperStatus::Failed | HelperStatus::Closed) => {
                    self.end(&key, entry, *status == HelperStatus::Failed);
                }
                (key, _) if self.open.contains_key(&key) => {}
                (key, _) => drop(self.begin(key, format!("helper {id}"), entry)),
            },
            Fact::Requested { request, .. } => {
                self.begin(Key::Request(*request), "request".to_owned(), entry);
            }
            Fact::Answered { request, .. } => self.end(&Key::Request(*request), entry, false),
            // The journal does not say when a dialog is over.
            Fact::Held { reason, .. } if *reason != HoldReason::Dialog => {
                self.begin(Key::Hold, format!("hold {reason}"), entry);
            }
            Fact::Resumed => self.end(&Key::Hold, entry, false),
            // A span of its own, since an event waits for its span to end.
            Fact::Checklist { .. } => {
                self.begin(Key::Checklist, "checklist".to_owned(), entry).events.push(event(entry));
                self.end(&Key::Checklist, entry, false);
            }
            Fact::Said { .. } | Fact::Remark { .. } => {}
            _ => match self.around(&Key::Checklist, entry) {
                Some(span) if span.events.len() < EVENTS => span.events.push(event(entry)),
                Some(span) => {
                    span.dropped_events_count = span.dropped_events_count.saturating_add(1)
                }
                None => {}
            },
        }
    }

    /// The innermost open span that an entry belongs to, other than `own`.
    fn around(&mut self, own: &Key, entry: &Entry) -> Option<&mut Span> {
        let path = entry.step.as_deref();
        let steps = std::iter::successors(path, |path| Some(path.rsplit_once('/')?.0));
        let keys = steps.map(|step| Key::Step(step.to_owned())).chain([Key::Task, Key::Run]);
        let key = keys.filter(|key| key != own).find(|key| self.open.contains_key(key))?;
        self.open.get_mut(&key)
    }

    fn begin(&mut self, key: Key, name: String, entry: &Entry) -> &mut Span {
        self.close(&key, entry);
        let mut attributes = attributes(entry);
        attributes.push(attribute("orrerix.run", entry.run.to_string()));
        let span = Span {
            trace_id: self.id.to_be_bytes().into(),
            span_id: self.entries.to_be_bytes().into(),
            parent_span_id: self
                .around(&key, entry)
                .map(|it| it.span_id.clone())
                .unwrap_or_default(),
            name,
            kind: SpanKind::Internal.into(),
            start_time_unix_nano: nanos(entry),
            attributes,
            ..Span::default()
        };
        self.open.entry(key).or_insert(span)
    }

    /// Ends a span with what the entry says of it.
    fn end(&mut self, key: &Key, entry: &Entry, failed: bool) {
        let Some(span) = self.close(key, entry) else { return };
        let newer = attributes(entry);
        span.attributes.retain(|old| newer.iter().all(|new| new.key != old.key));
        span.attributes.extend(newer);
        span.status =
            failed.then(|| Status { code: StatusCode::Error.into(), ..Status::default() });
    }

    fn end_all(&mut self, which: impl Fn(&Key) -> bool, entry: &Entry) {
        for key in self.open.keys().filter(|key| which(key)).cloned().collect::<Vec<_>>() {
            self.close(&key, entry);
        }
    }

    fn close(&mut self, key: &Key, entry: &Entry) -> Option<&mut Span> {
        self.ended.push(Span { end_time_unix_nano: nanos(entry), ..self.open.remove(key)? });
        self.ended.last_mut()
    }
}

fn event(entry: &Entry) -> Event {
    let name = Outline::of(entry).fact;
    Event { time_unix_nano: nanos(entry), name, attributes: attributes(entry), ..Event::default() }
}
