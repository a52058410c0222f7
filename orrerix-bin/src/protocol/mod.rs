//! What a frontend and the daemon say to each other: JSON-RPC 2.0, one message a line.
//!
//! The doc comments in this folder are published, as `orrerix schema protocol`.

mod method;
mod push;
mod schema;

use orrerix_engine::PaneId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::method::{
    DaemonStatus, Hello, Listing, Method, NewTask, Started, Way, Welcome,
};
pub(crate) use self::push::Push;
pub(crate) use self::schema::schema;

/// Raised whenever a frontend that follows the docs could be misunderstood.
pub(crate) const VERSION: u32 = 1;

/// This build's release.
pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) enum JsonRpc {
    #[serde(rename = "2.0")]
    V2,
}

/// What a frontend sends.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Request {
    pub(crate) jsonrpc: JsonRpc,
    /// It comes back in the response. A request without one gets no response.
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<Value>,
    #[serde(flatten)]
    pub(crate) method: Method,
}

fn even_null<'de, D: serde::Deserializer<'de>>(id: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(id).map(Some)
}

/// What the daemon sends unasked.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Notification {
    pub(crate) jsonrpc: JsonRpc,
    #[serde(flatten)]
    pub(crate) push: Push,
}

/// The answer to a request. Answers need not come in the order of their requests.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Response")]
pub(crate) struct Response<T> {
    pub(crate) jsonrpc: JsonRpc,
    /// The request's, or null if that could not be read.
    pub(crate) id: Value,
    #[serde(flatten)]
    pub(crate) answer: Answer<T>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Answer<T> {
    Result(T),
    Error(Fault),
}

/// Why a request was not carried out.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Fault {
    /// 1: refused or failed. 2: a wrong value, or an invalid settings file. 3: another version of
    /// the protocol. Or one of JSON-RPC's own.
    pub(crate) code: i32,
    /// The cause and the mend, for a person.
    pub(crate) message: String,
}

impl Fault {
    pub(crate) const REFUSED: i32 = 1;
    pub(crate) const INVALID: i32 = 2;
    pub(crate) const OTHER_VERSION: i32 = 3;
    pub(crate) const NOT_JSON: i32 = -32_700;
    pub(crate) const NOT_A_REQUEST: i32 = -32_600;
    pub(crate) const NO_SUCH_METHOD: i32 = -32_601;
    pub(crate) const WRONG_PARAMS: i32 = -32_602;

    pub(crate) fn new(code: i32, why: impl std::fmt::Display) -> Self {
        Self { code, message: why.to_string() }
    }

    pub(crate) fn refused(why: impl std::fmt::Display) -> Self {
        Self::new(Self::REFUSED, why)
    }
}

/// What to do about a daemon of another build.
pub(crate) const MEND_DAEMON: &str = "let its runs finish, or use `orrerix daemon stop`, which \
                                      holds them until you resume them; no run is lost";

/// Why a command that changes something is refused inside a pane.
pub(crate) fn not_for_agents(pane: PaneId) -> String {
    format!(
        "this command is a person's, and it was typed inside pane {pane}; an agent may use \
         `report`, `tool` and the commands that only read"
    )
}
