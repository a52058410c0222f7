//! A person at a pane, by way of the daemon's socket as any frontend would be.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use orrerix_engine::{Control, PaneId, RunId};
use serde_json::{Value, json};

use crate::machine::{Machine, stdout};
use crate::wait::{PATIENCE, eventually};

/// They leave when it is dropped.
pub(crate) struct Person {
    line: BufReader<UnixStream>,
    /// Their variables.
    env: Value,
}

impl Person {
    pub(crate) fn at(machine: &Machine) -> Self {
        let mut command = machine.command(env!("CARGO_BIN_EXE_orrerix"));
        let daemon = stdout(&command.args(["daemon", "start", "--json"]).output().unwrap());
        let daemon: Value = serde_json::from_str(&daemon).unwrap();
        let line =
            orrerix_pty::socket::connect(daemon["socket"].as_str().unwrap().as_ref()).unwrap();
        line.set_read_timeout(Some(PATIENCE)).unwrap();
        let env =
            command.get_envs().map(|(name, value)| json!([name.to_str(), value.unwrap().to_str()]));
        let mut person = Self { line: BufReader::new(line), env: env.collect() };
        person.call("hello", json!({"protocol": 1}));
        person
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({"jsonrpc": "2.0", "id": 1, "method": method});
        request["params"] = params;
        writeln!(self.line.get_mut(), "{request}").unwrap();
        let mut line = String::new();
        self.line.read_line(&mut line).unwrap();
        let mut response: Value = serde_json::from_str(&line).unwrap();
        response.get_mut("result").unwrap_or_else(|| panic!("{method}: {line}")).take()
    }

    /// Opens a lead with no task, and keeps it open.
    pub(crate) fn open_lead(&mut self, machine: &Machine, cli: &str) {
        let params = json!({"dir": machine.project, "env": self.env, "kind": "describe", "options": {"cli": cli}});
        let run: RunId =
            serde_json::from_value(self.call("task.start", params)["run"].take()).unwrap();
        self.call("group.show", json!({"group": run.group}));
    }

    #[track_caller]
    pub(crate) fn control(&mut self, run: RunId, control: &Control) {
        self.call("run.control", json!({"run": run, "control": control, "env": self.env}));
    }

    fn text(&mut self, pane: PaneId) -> String {
        self.call("pane.text", json!({"pane": pane})).as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub(crate) fn sees(&mut self, pane: PaneId, words: &str) {
        eventually(&format!("the pane shows {words:?}"), || self.text(pane).contains(words));
    }

    #[track_caller]
    pub(crate) fn sees_no(&mut self, pane: PaneId, words: &str) {
        eventually(&format!("{words:?} has left the pane"), || !self.text(pane).contains(words));
    }

    /// Presses each key once the pane has changed after the one before.
    #[track_caller]
    pub(crate) fn press(&mut self, pane: PaneId, keys: &[&str]) {
        for key in keys {
            let before = self.text(pane);
            self.call("pane.input", json!({"pane": pane, "bytes": key.as_bytes()}));
            eventually("the pane takes the key", || self.text(pane) != before);
        }
    }

    /// Types a line and sends it.
    #[track_caller]
    pub(crate) fn enter(&mut self, pane: PaneId, line: &str) {
        let shown = self.text(pane).matches(line).count();
        self.press(pane, &[line]);
        eventually("the line is typed", || self.text(pane).matches(line).count() > shown);
        // No hand is as fast, so a CLI would take an Enter that came at once for part of a paste.
        std::thread::sleep(std::time::Duration::from_millis(400));
        self.press(pane, &["\r"]);
    }
}
