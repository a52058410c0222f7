//! What the wire formats have in common.

use std::sync::atomic::{AtomicU64, Ordering};

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use orrerix_engine::Usage;
use serde_json::Value;

/// One provider's way of asking and answering.
pub(super) trait Wire: Sync {
    /// Whether a request to this path is in this format.
    fn serves(&self, path: &str) -> bool;

    fn read(&self, path: &str, body: &Value) -> Prompt;

    fn answer(&self, path: &str, prompt: &Prompt, answer: &Answer, cost: Usage) -> Response;

    fn fail(&self, failure: Failure) -> Response;
}

/// What a CLI sent.
#[derive(Debug, Clone, Default)]
pub(crate) struct Prompt {
    /// The model that it asks for.
    pub(crate) model: String,
    /// The reasoning effort that it asks for.
    pub(crate) effort: Option<String>,
    /// All of the text: instructions, messages, calls and their results.
    pub(crate) text: String,
    /// The text since the model last spoke: tool results and new messages.
    pub(crate) news: String,
    /// The tools that the model can see without searching for them.
    pub(crate) tools: Vec<Tool>,
    /// The tools that the model called when it last spoke.
    pub(super) last_calls: Vec<String>,
    /// For a request that is no part of the agent's work, such as for a title, the answer.
    pub(super) aside: Option<&'static str>,
}

#[derive(Debug, Clone)]
pub(crate) struct Tool {
    /// With its namespace and a dot before it, where the format has namespaces.
    pub(crate) name: String,
    /// The JSON Schema of its arguments.
    pub(crate) schema: Value,
}

#[derive(Debug, Clone)]
pub(super) enum Answer {
    Say(String),
    Call(Call),
}

/// A call of one of the tools that a CLI offers.
#[derive(Debug, Clone)]
pub(crate) enum Call {
    /// A tool by its [name](Tool::name), with its arguments.
    Function(String, Value),
    /// JavaScript that calls tools. Only the OpenAI responses format has it.
    Script(String),
}

impl Call {
    pub(crate) fn new(name: impl Into<String>, arguments: Value) -> Self {
        Self::Function(name.into(), arguments)
    }

    /// For the formats that have no scripts.
    pub(super) fn function(&self) -> (&str, &Value) {
        match self {
            Self::Function(name, arguments) => (name, arguments),
            Self::Script(script) => panic!("this wire format cannot carry the script {script}"),
        }
    }
}

/// Why a provider refuses a request.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Failure {
    /// The account's allowance is spent until then.
    UsageLimit(Timestamp),
    /// The key is not valid.
    SignIn,
    /// There is no such model.
    UnknownModel,
    /// Too many requests in this minute.
    RateLimit,
    /// The provider is down.
    Outage,
}

impl Failure {
    /// The provider's own sentence.
    pub(crate) const fn words(self) -> &'static str {
        match self {
            Self::UsageLimit(_) => "The usage limit has been reached",
            Self::SignIn => "Invalid API key",
            Self::UnknownModel => "The model does not exist",
            Self::RateLimit => "Too many requests",
            Self::Outage => "The service is unavailable",
        }
    }

    pub(super) const fn status(self) -> StatusCode {
        match self {
            Self::UsageLimit(_) | Self::RateLimit => StatusCode::TOO_MANY_REQUESTS,
            Self::Outage => StatusCode::SERVICE_UNAVAILABLE,
            Self::SignIn => StatusCode::UNAUTHORIZED,
            Self::UnknownModel => StatusCode::NOT_FOUND,
        }
    }

    /// The response with this body, and with `retry-after` for a limit.
    pub(super) fn response(self, headers: &[(&'static str, String)], body: &Value) -> Response {
        let mut response =
            (self.status(), [(CONTENT_TYPE, "application/json")], body.to_string()).into_response();
        let wait = match self {
            Self::UsageLimit(reset) => Some(("retry-after", seconds_until(reset).to_string())),
            _ => None,
        };
        for (name, value) in headers.iter().chain(&wait) {
            response.headers_mut().insert(*name, value.parse().unwrap());
        }
        response
    }
}

pub(super) fn seconds_until(then: Timestamp) -> i64 {
    then.as_second() - Timestamp::now().as_second()
}

/// An id that no other answer or call has.
pub(super) fn fresh_id(prefix: &str) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    format!("{prefix}_{:024}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// A whole stream of server-sent events. An event is named after its `type`, if it has one.
pub(super) fn stream(events: &[Value], end: &str) -> Response {
    let events = events.iter().map(|event| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    });
    ([(CONTENT_TYPE, "text/event-stream")], events.collect::<String>() + end).into_response()
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// Every string within these values, one to a line.
pub(super) fn strings<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    let text = |value: &'a Value| match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(list) => strings(list),
        Value::Object(fields) => strings(fields.values()),
        _ => String::new(),
    };
    values.into_iter().map(text).collect()
}

/// The model's last entry in a conversation, and all that came after it.
pub(super) fn split_at_last(
    entries: &[Value],
    is_the_models: impl Fn(&Value) -> bool,
) -> (&Value, &[Value]) {
    match entries.iter().rposition(is_the_models) {
        Some(last) => (&entries[last], &entries[last + 1..]),
        None => (&Value::Null, entries),
    }
}
