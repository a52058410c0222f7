//! The test's end of `editor.mjs`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{ORRERIX, Rig};

pub(super) struct Editor {
    node: Child,
    seen: mpsc::Receiver<Value>,
    /// The updates that have come and have not been taken.
    updates: Vec<Value>,
    pub(super) session: Value,
}

impl Editor {
    pub(super) fn start(rig: &Rig) -> Self {
        let script = super::script(rig, "editor.mjs", include_str!("editor.mjs"));
        let mut node = rig.program("node");
        node.arg(script).args([ORRERIX, "acp"]).current_dir("/");
        let mut node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (tell, seen)) =
            (BufReader::new(node.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|it| tell.send(serde_json::from_str(&it).unwrap()))
        });
        let mut editor = Self { node, seen, updates: Vec::new(), session: Value::Null };
        let hello = editor.call("initialize", json!({ "protocolVersion": 1 }));
        assert_eq!(
            (&hello["protocolVersion"], &hello["agentCapabilities"]["loadSession"]),
            (&1.into(), &true.into())
        );
        editor
    }

    /// With a new session.
    pub(super) fn open(rig: &Rig) -> Self {
        let mut editor = Self::start(rig);
        let new = editor.call("session/new", json!({ "cwd": rig.dir, "mcpServers": [] }));
        assert_eq!(new["modes"]["currentModeId"], "auto_review");
        editor.session = new["sessionId"].clone();
        editor
    }

    pub(super) fn order(&mut self, order: Value) {
        writeln!(self.node.stdin.as_mut().unwrap(), "{order}").unwrap();
    }

    pub(super) fn request(&mut self, method: &str, mut params: Value) {
        if !self.session.is_null() {
            params["sessionId"] = self.session.clone();
        }
        self.order(json!({ "request": method, "params": params }));
    }

    /// The next thing that passes a test. Only updates may come before it.
    #[track_caller]
    fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let seen = self.seen.recv_timeout(Duration::from_secs(120));
            let seen = seen.unwrap_or_else(|_| panic!("nothing came after {:#?}", self.updates));
            self.updates.extend(seen.get("update").cloned());
            if wanted(&seen) {
                return seen;
            }
            assert!(seen.get("update").is_some(), "{seen} came after {:#?}", self.updates);
        }
    }

    /// The next `result`, `error`, `permission`, `withdrawn` or `exit`.
    #[track_caller]
    pub(super) fn next(&mut self, kind: &str) -> Value {
        self.until(|seen| seen.get(kind).is_some())[kind].take()
    }

    /// Waits for an update that has this text.
    #[track_caller]
    pub(super) fn shows(&mut self, text: &str) {
        if !self.updates.iter().any(|update| update.to_string().contains(text)) {
            self.until(|seen| seen["update"].to_string().contains(text));
        }
    }

    #[track_caller]
    pub(super) fn call(&mut self, method: &str, params: Value) -> Value {
        self.request(method, params);
        self.next("result")
    }

    pub(super) fn prompt(&mut self, text: &str) {
        self.request("session/prompt", json!({ "prompt": [{ "type": "text", "text": text }] }));
    }

    #[track_caller]
    pub(super) fn turn_ends(&mut self, reason: &str) {
        assert_eq!(self.next("result")["stopReason"], reason, "after {:#?}", self.updates);
    }

    /// The updates so far, one a line. They are forgotten.
    pub(super) fn transcript(&mut self) -> String {
        let text = |value: &Value| value.as_str().unwrap_or_default().trim().replace('\n', " ⏎ ");
        let line = |update: Value| {
            let entries = update["entries"].as_array().into_iter().flatten();
            let entries =
                entries.map(|it| format!("{} ({})", text(&it["content"]), text(&it["status"])));
            let parts =
                ["sessionUpdate", "status", "title", "currentModeId"].map(|it| text(&update[it]));
            let content =
                [&update["content"]["text"], &update["content"][0]["content"]["text"]].map(text);
            let parts = parts.into_iter().chain(content).chain(entries).filter(|it| !it.is_empty());
            parts.collect::<Vec<_>>().join(" | ") + "\n"
        };
        self.updates.drain(..).map(line).collect()
    }
}

impl Drop for Editor {
    /// The agent must have gone before the daemon is stopped, or it could start another.
    fn drop(&mut self) {
        self.node.stdin.take();
        let _ = self.node.wait();
    }
}
