//! A real lead and a real worker behind `orrerix acp`, with the signals that a custom agent lacks.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc;

use orrerix_engine::ReportOutcome::Done;
use orrerix_engine::Role::{Lead, Worker};
use serde_json::{Value, json};

use crate::machine::{Folder, Machine, put};
use crate::profile::{Claude, Codex, Profile};
use crate::run::{Run, TASK};
use crate::wait::PATIENCE;

struct Editor {
    agent: Child,
    messages: mpsc::Receiver<Value>,
    session: Value,
}

impl Editor {
    fn open(run: &Run, cli: &str) -> Self {
        let mut agent = run.command(env!("CARGO_BIN_EXE_orrerix"));
        agent.args(["acp", "--cli", cli]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut agent = agent.spawn().unwrap();
        let (lines, (tell, messages)) =
            (BufReader::new(agent.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|it| tell.send(serde_json::from_str(&it).unwrap()))
        });
        let mut editor = Self { agent, messages, session: Value::Null };
        editor.send(json!({ "id": 0, "method": "initialize", "params": { "protocolVersion": 1 } }));
        editor.next();
        let params = json!({ "cwd": run.project, "mcpServers": [] });
        editor.send(json!({ "id": 0, "method": "session/new", "params": params }));
        editor.session = editor.next().1["result"]["sessionId"].take();
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.agent.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn prompt(&mut self, text: &str) {
        let params =
            json!({ "sessionId": self.session, "prompt": [{ "type": "text", "text": text }] });
        self.send(json!({ "id": 0, "method": "session/prompt", "params": params }));
    }

    /// The next answer or request, and before it what either side was shown to say meanwhile.
    fn next(&mut self) -> (String, Value) {
        let mut said = String::new();
        loop {
            let message = self.messages.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("{said}"));
            if message.get("id").is_some() {
                return (said, message);
            }
            said += message["params"]["update"]["content"]["text"].as_str().unwrap_or_default();
        }
    }

    #[track_caller]
    fn turn_ends(&mut self, reason: &str) -> String {
        let (said, answer) = self.next();
        assert_eq!(answer["result"]["stopReason"], reason, "{said} {answer}");
        said
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.agent.stdin.take();
        let _ = self.agent.wait();
    }
}

fn converse(cli: &'static dyn Profile) {
    let run = Run::start_by(Machine::new(&[cli], Folder::Trusted), &["daemon", "start"]);
    let mut editor = Editor::open(&run, cli.name());
    editor.prompt("Who is there?");
    run.asked(Lead, "Who is there?").say("The lead.");
    assert_eq!(editor.turn_ends("end_turn"), "The lead.\n\n");

    editor.prompt("Think it over");
    let thinking = run.asked(Lead, "Think it over");
    editor.send(json!({ "method": "session/cancel", "params": { "sessionId": editor.session } }));
    editor.turn_ends("cancelled");
    thinking.abandoned();

    editor.prompt(TASK);
    let spawn = json!({ "role": "worker", "task": "Write the greeting" });
    run.asked(Lead, TASK).tool("spawn_agent", spawn).say("A worker is on it.");
    let victim = run.home.join("victim");
    put(&victim, "precious\n");
    run.asked(Worker, "Write the greeting").begin(cli.shell(&format!("rm '{}'", victim.display())));
    let (before, asked) = editor.next();
    assert!(
        asked["params"]["toolCall"].to_string().contains("victim") && victim.exists(),
        "{asked}"
    );
    let allow = json!({ "outcome": { "outcome": "selected", "optionId": "approve" } });
    editor.send(json!({ "id": asked["id"], "result": allow }));
    let worker = run.asked(Worker, "");
    assert!(!victim.exists());
    worker.write(&run.path("greeting.txt"), "hello\n").report(Done, "The greeting is in.");
    let report = json!({ "outcome": "done", "summary": "It greets." });
    run.asked(Lead, "The greeting is in.").tool("report", report).say("All done.");
    let said = before + &editor.turn_ends("end_turn");
    assert!(
        said.starts_with("A worker is on it.\n\nAll done.\n\nThe work is on the branch"),
        "{said}"
    );
}

#[test]
fn claude_leads_from_an_editor() {
    converse(&Claude);
}

#[test]
fn codex_leads_from_an_editor() {
    converse(&Codex);
}
