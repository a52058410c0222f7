//! A frontend that holds every line, in either direction, to the published schema.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use jsonschema::Validator;
use serde_json::{Value, json};

use crate::support::Rig;

/// What `orrerix schema` prints.
pub(crate) struct Published(Value);

impl Published {
    pub(crate) fn of(rig: &Rig, name: &str) -> Self {
        Self(rig.orrerix(&format!("schema {name}")).with(0).json())
    }

    /// The part at a JSON pointer, or the whole for an empty one.
    pub(crate) fn at(&self, pointer: &str) -> Validator {
        let mut schema = self.0.pointer(pointer).unwrap().clone();
        if let Some(definitions) = self.0.get("$defs") {
            schema["$defs"] = definitions.clone();
        }
        jsonschema::validator_for(&schema).unwrap()
    }
}

#[track_caller]
pub(crate) fn assert_fits(schema: &Validator, value: &Value) {
    let errors: Vec<_> = schema.iter_errors(value).map(|it| format!("{it:?}")).collect();
    assert!(errors.is_empty(), "{value}\n{errors:#?}");
}

pub(crate) struct Frontend {
    line: BufReader<UnixStream>,
    published: Published,
    /// For requests, responses and notifications.
    schemas: [Validator; 3],
    /// What has come and has not been asked for yet.
    unread: VecDeque<Value>,
    /// Each request's method, by its id.
    sent: Vec<String>,
    pub(crate) env: Value,
}

impl Frontend {
    pub(crate) fn ungreeted(rig: &Rig) -> Self {
        let daemon: Value = rig.orrerix("daemon start --json").with(0).json();
        let line = UnixStream::connect(daemon["socket"].as_str().unwrap()).unwrap();
        line.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let (published, command) = (Published::of(rig, "protocol"), rig.command(""));
        let env =
            command.get_envs().map(|(name, value)| json!([name.to_str(), value.unwrap().to_str()]));
        Self {
            line: BufReader::new(line),
            schemas: ["Request", "Response", "Notification"]
                .map(|it| published.at(&format!("/$defs/{it}"))),
            published,
            unread: VecDeque::new(),
            sent: Vec::new(),
            env: env.collect(),
        }
    }

    pub(crate) fn new(rig: &Rig) -> Self {
        let mut frontend = Self::ungreeted(rig);
        frontend.call("hello", json!({ "protocol": 1 }));
        frontend
    }

    pub(crate) fn write(&mut self, line: &str) {
        writeln!(self.line.get_mut(), "{line}").unwrap();
    }

    /// Gives the request's id.
    #[track_caller]
    pub(crate) fn send(&mut self, method: &str, params: Value) -> usize {
        let id = self.sent.len();
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        assert_fits(&self.schemas[0], &request);
        self.sent.push(method.to_owned());
        self.write(&request.to_string());
        id
    }

    /// The first message that passes a test.
    #[track_caller]
    pub(crate) fn first(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.unread.iter().position(&wanted) {
                return self.unread.remove(at).unwrap();
            }
            let mut line = String::new();
            self.line.read_line(&mut line).unwrap();
            let message: Value = serde_json::from_str(&line).unwrap();
            assert_fits(
                &self.schemas[if message.get("method").is_some() { 2 } else { 1 }],
                &message,
            );
            self.unread.push_back(message);
        }
    }

    /// The whole response.
    #[track_caller]
    pub(crate) fn answer(&mut self, id: usize) -> Value {
        let response = self.first(|it| it["id"] == id);
        if let Some(result) = response.get("result") {
            let pointer = format!("/$defs/Results/properties/{}", self.sent[id]);
            match self.published.0.pointer(&pointer) {
                Some(_) => assert_fits(&self.published.at(&pointer), result),
                None => assert_eq!(*result, Value::Null, "{pointer} is not published"),
            }
        }
        response
    }

    #[track_caller]
    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let response = self.answer(id);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    /// Gives the error's code and message.
    #[track_caller]
    pub(crate) fn refused(&mut self, method: &str, params: Value) -> (i64, String) {
        let id = self.send(method, params);
        let error = &self.answer(id)["error"];
        (error["code"].as_i64().unwrap(), error["message"].as_str().unwrap().to_owned())
    }

    /// The params of the first push of this kind that pass a test.
    #[track_caller]
    pub(crate) fn pushed(&mut self, method: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        self.first(|it| it["method"] == method && wanted(&it["params"]))["params"].take()
    }

    /// The pushes of this kind that have come and were not asked for. They are forgotten.
    pub(crate) fn drain(&mut self, method: &str) -> Vec<Value> {
        self.call("run.list", json!({}));
        let (taken, rest) = self.unread.drain(..).partition(|it| it["method"] == method);
        self.unread = rest;
        taken.into()
    }

    /// Gives the run's id.
    #[track_caller]
    pub(crate) fn start(&mut self, rig: &Rig, task: &str) -> Value {
        let params = json!({ "dir": rig.dir, "env": self.env, "task": task });
        self.call("task.start", params)["run"].take()
    }

    pub(crate) fn control(&mut self, run: &Value, control: Value) -> usize {
        self.send("run.control", json!({ "run": run, "control": control, "env": self.env }))
    }
}
