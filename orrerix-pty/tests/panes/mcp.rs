//! The MCP server, as a client of either protocol generation sees it.

use std::process::Stdio;

use orrerix_engine::{Program, Report, ReportOutcome, Role, ToolCall};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use crate::rig::{self, Pane, Rig};

crate::trials![
    a_client_that_initializes_is_served,
    a_client_that_discovers_is_served,
    a_client_that_discovers_and_then_initializes_is_served,
];

struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    /// What the newer generation sends with every request.
    meta: Option<Value>,
    pane: Pane,
    _rig: Rig,
}

impl Client {
    async fn of_a_reviewer() -> Self {
        let rig = Rig::new();
        let caller =
            rig.scripted("mine", "printf %s $ORRERIX_PANE >credential; echo ready; read a");
        let mut reviewer = rig::agent("mine", None);
        reviewer.role = Role::Reviewer;
        let mut pane = rig.open(caller, Program::Agent(reviewer));
        pane.opened().await;
        pane.shows("ready").await;
        let mut server = Command::new(std::env::current_exe().unwrap())
            .args(["--orrerix-entry", "mcp"])
            .env("ORRERIX_PANE", rig.read("credential"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap()).lines();
        Self { server, replies, meta: None, pane, _rig: rig }
    }

    async fn send(&mut self, message: Value) {
        let input = self.server.stdin.as_mut().unwrap();
        input.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    async fn ask(&mut self, method: &str, mut params: Value) -> Value {
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).await;
        serde_json::from_str(&self.replies.next_line().await.unwrap().unwrap()).unwrap()
    }

    async fn discover(&mut self) {
        self.meta = Some(json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {},
        }));
        let reply = self.ask("server/discover", json!({})).await;
        assert!(reply["result"]["capabilities"]["tools"].is_object(), "{reply}");
    }

    async fn initialize(&mut self) {
        self.meta = None;
        let client = json!({"name": "test", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let reply = self.ask("initialize", params).await;
        assert_eq!(reply["result"]["serverInfo"]["name"], "orrerix", "{reply}");
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await;
    }

    async fn use_the_tools(mut self) {
        let listed = self.ask("tools/list", json!({})).await;
        let outcomes = &listed["result"]["tools"][0]["inputSchema"]["properties"]["outcome"];
        assert_eq!(outcomes["enum"], json!(["approved", "request-changes", "blocked"]), "{listed}");
        assert_eq!(self.ask("no/such", json!({})).await["error"]["code"], -32601);

        let report = |outcome| json!({"name": "report", "arguments": {"outcome": outcome}});
        let refused = self.ask("tools/call", report("late")).await;
        assert_eq!(refused["result"]["isError"], true, "{refused}");
        let taken = self.ask("tools/call", report("approved")).await;
        assert_eq!(taken["result"]["content"][0]["text"], "Taken.", "{taken}");
        let approved = ToolCall::Report(Report::new(ReportOutcome::Approved, ""));
        assert_eq!(self.pane.call().await, approved);
        assert!(self.server.wait().await.unwrap().success());
    }
}

async fn a_client_that_initializes_is_served() {
    let mut client = Client::of_a_reviewer().await;
    client.initialize().await;
    client.use_the_tools().await;
}

async fn a_client_that_discovers_is_served() {
    let mut client = Client::of_a_reviewer().await;
    client.discover().await;
    client.use_the_tools().await;
}

async fn a_client_that_discovers_and_then_initializes_is_served() {
    let mut client = Client::of_a_reviewer().await;
    client.discover().await;
    client.initialize().await;
    client.use_the_tools().await;
}
