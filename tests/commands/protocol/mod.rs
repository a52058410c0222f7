//! The daemon's socket, as another program's frontend uses it.

mod frontend;
mod schemas;

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use self::frontend::Frontend;
use crate::support::{Rig, assert_has, write};

#[test]
fn wrong_requests_get_errors_and_the_connection_stays() {
    let rig = Rig::new();
    let mut frontend = Frontend::ungreeted(&rig);
    assert_eq!(frontend.refused("run.list", json!({})), (1, "send `hello` first".to_owned()));
    frontend.call("hello", json!({ "protocol": 1 }));
    for (line, id, code) in [
        ("nonsense", Value::Null, -32_700),
        ("[1, 2]", Value::Null, -32_600),
        (r#"{"id": "a", "method": "hello"}"#, json!("a"), -32_600),
        (r#"{"jsonrpc": "2.0", "id": "b", "method": "no.such"}"#, json!("b"), -32_601),
        (r#"{"jsonrpc": "2.0", "id": "c", "method": "pane.text"}"#, json!("c"), -32_602),
        (
            r#"{"jsonrpc": "2.0", "id": "d", "method": "daemon.status", "params": {}}"#,
            json!("d"),
            0,
        ),
        (r#"{"jsonrpc": "2.0", "id": "e", "method": "run.list"}"#, json!("e"), 0),
        (r#"{"jsonrpc": "2.0", "id": null, "method": "run.list"}"#, Value::Null, 0),
    ] {
        frontend.write(line);
        let answer = frontend.first(|_| true);
        assert_eq!((&answer["id"], answer["error"]["code"].as_i64().unwrap_or(0)), (&id, code));
    }
    // A request without an id gets no answer.
    frontend.write(r#"{"jsonrpc": "2.0", "method": "daemon.status"}"#);
    let id = frontend.send("run.follow", json!({ "run": "00000001" }));
    let answer = frontend.first(|_| true);
    assert_eq!(
        (&answer["id"], &answer["error"]["message"]),
        (&id.into(), &"there is no run 00000001".into())
    );
}

#[test]
fn a_misspelt_param_is_refused_and_not_taken_for_one_left_out() {
    let rig = Rig::new();
    let mut frontend = Frontend::new(&rig);
    let (run, approve) = ("00000001", json!({ "control": "approve", "id": "r2" }));
    for (method, params, field) in [
        ("run.follow", json!({ "run": run, "after": 7 }), "after"),
        ("run.list", json!({ "filter": { "dir": "/app" } }), "dir"),
        ("run.control", json!({ "run": run, "env": [], "control": approve }), "id"),
    ] {
        let request = json!({ "jsonrpc": "2.0", "id": field, "method": method, "params": params });
        frontend.write(&request.to_string());
        let error = frontend.first(|it| it["id"] == field)["error"].take();
        assert_eq!(error["code"], -32_602);
        assert_has(error["message"].as_str().unwrap(), &format!("unknown field `{field}`"));
    }
}

#[test]
fn a_daemon_that_is_leaving_welcomes_nobody() {
    let rig = Rig::new();
    // The notice of the run's hold keeps the daemon until the test lets it go.
    rig.sh("mkfifo ../gate");
    let command = format!("command = ['cat', '{}/gate']", rig.root.display());
    rig.configure("[defaults]\ncli = 'puppet'", &command);
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    let line = orrerix_pty::socket::connect(&rig.socket()).unwrap();
    let mut answers = BufReader::new(&line).lines();
    writeln!(&line, r#"{{"jsonrpc":"2.0","id":1,"method":"daemon.stop"}}"#).unwrap();
    answers.next().unwrap().unwrap();
    let gate = std::fs::File::create(rig.root.join("gate")).unwrap();
    writeln!(&line, r#"{{"jsonrpc":"2.0","id":2,"method":"hello","params":{{"protocol":1}}}}"#)
        .unwrap();
    drop(gate);
    assert_eq!(answers.next().and_then(Result::ok), None);
}

#[test]
fn a_frontend_of_another_version_is_told_what_to_do_and_the_run_goes_on() {
    let rig = Rig::new();
    rig.start("Task --no-review");
    let mut stranger = Frontend::ungreeted(&rig);
    let (code, message) = stranger.refused("hello", json!({ "protocol": 99, "new": true }));
    assert_eq!(code, 3);
    assert_has(&message, "orrerix daemon stop");
    assert_eq!(stranger.call("daemon.status", Value::Null)["running"], true);
    let mut worker = rig.agent("worker");
    worker.brief();
    worker.sh("echo kept > kept.txt");

    let gone = rig.daemon_watch();
    stranger.call("daemon.stop", Value::Null);
    gone();
    rig.held_on(orrerix_engine::HoldReason::Restart);
    rig.ok("resume");
    rig.agent("worker").work("test -f kept.txt");
    rig.ok("wait");
}

#[test]
fn a_daemon_of_another_release_is_named_and_sent_nothing() {
    let rig = Rig::new();
    orrerix_store::Home::at(rig.root.join("orrerix")).create().unwrap();
    let listener = orrerix_pty::socket::bind(&rig.socket()).unwrap();
    let command = rig.spawn("run Task");
    let (mut line, _) = listener.accept().unwrap();
    let mut requests = BufReader::new(line.try_clone().unwrap()).lines();
    let hello: Value = serde_json::from_str(&requests.next().unwrap().unwrap()).unwrap();
    let welcome = json!({ "version": "0.0.1", "pane": null });
    writeln!(line, "{}", json!({ "jsonrpc": "2.0", "id": hello["id"], "result": welcome }))
        .unwrap();
    let error = command.end().with(1).stderr;
    assert_has(&error, "the daemon is orrerix 0.0.1");
    assert_has(&error, "orrerix daemon stop");
    assert!(requests.next().is_none());
}

#[test]
fn a_task_is_refused_for_what_the_command_would_refuse_it() {
    let rig = Rig::new();
    let mut frontend = Frontend::new(&rig);
    let env = frontend.env.clone();
    let mut start = |more: Value| {
        let mut params = json!({ "dir": rig.dir, "env": env, "task": "Task" });
        params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let (code, message) = frontend.refused("task.start", params);
        format!("{code} {message}")
    };
    assert_has(&start(json!({ "dir": "app" })), "2 `dir` is app");
    assert_has(&start(json!({ "task": null })), "2 a Steps run needs a `task`");
    assert_has(&start(json!({ "options": { "cli": "nobody" } })), "nobody");
    write(&rig.dir.join(".orrerix/config.toml"), "check = ['make test']");
    assert_has(&start(json!({})), "1 this project supplies commands that you have not trusted");
    assert_eq!(frontend.call("run.list", json!({}))["runs"], json!([]));
}

#[test]
fn a_cursor_gives_each_entry_once_also_across_daemons() {
    let rig = Rig::new();
    let mut frontend = Frontend::new(&rig);
    let run = frontend.start(&rig, "Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    frontend.call("run.follow", json!({ "run": run }));
    let first = frontend.pushed("run.update", |_| true);
    frontend.call("run.unfollow", json!({ "run": run }));
    frontend.drain("run.update");
    // None waits for the answer before it, and each would be refused out of its turn.
    let controls = ["pause", "resume", "pause", "resume", "stop"];
    for id in controls.map(|control| frontend.control(&run, json!({ "control": control }))) {
        let answer = frontend.answer(id);
        assert_eq!(answer["result"]["id"], run, "{answer}");
    }
    assert_eq!(frontend.drain("run.update"), [] as [Value; 0]);
    worker.ends();
    rig.ok("daemon stop");

    let mut frontend = Frontend::new(&rig);
    frontend.call("run.follow", json!({ "run": run, "cursor": first["cursor"] }));
    let second = frontend.pushed("run.update", |_| true);
    let seen = [&first, &second].map(|update| update["entries"].as_array().unwrap().clone());
    let log = rig.ok("log --json");
    let log: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(seen.concat(), log);
    assert_eq!(second["view"]["state"], "stopped");
}

#[test]
fn a_watcher_of_runs_hears_of_each_start_and_change() {
    let rig = Rig::new();
    let mut frontend = Frontend::new(&rig);
    let old = frontend.start(&rig, "Old");
    let mut worker = rig.agent("worker");
    worker.brief();
    frontend.call("runs.watch", json!({ "first": [{ "unfinished": true }, { "limit": 5 }] }));
    let first = frontend.pushed("runs.changed", |_| true);
    assert!(matches!(&first["runs"].as_array().unwrap()[..], [view] if view["id"] == old));

    let new = rig.start("New").id.to_string();
    let has = |test: fn(&Value) -> bool| {
        let new = new.clone();
        move |it: &Value| {
            it["runs"].as_array().unwrap().iter().any(|it| it["id"] == new && test(it))
        }
    };
    frontend.pushed("runs.changed", has(|view| view["panes"][0]["pid"].is_u64()));
    let mut second = rig.agent("worker");
    second.answer("blocked", "No access.");
    frontend.pushed("runs.changed", has(|view| view["needs_you"][0]["reason"] == "blocked"));
    frontend.call("runs.unwatch", Value::Null);
    frontend.drain("runs.changed");
    rig.ok(&format!("stop {new}"));
    assert_eq!(frontend.drain("runs.changed"), [] as [Value; 0]);
}

#[test]
fn panes_are_watched_together_and_keys_pass_a_flood_that_nobody_reads() {
    let rig = Rig::new();
    let mut frontend = Frontend::new(&rig);
    let mut open = |task| {
        let run = frontend.start(&rig, task);
        let mut agent = rig.agent("worker");
        agent.brief();
        let listing = frontend.call("run.list", json!({ "filter": { "prefix": run } }));
        let pane = listing["runs"][0]["panes"][0]["id"].clone();
        assert_eq!(frontend.call("pane.watch", json!({ "pane": pane })), true);
        (run, pane, agent)
    };
    let ((loud_run, loud, mut flooder), (run, quiet, mut typist)) = (open("Loud"), open("Quiet"));
    frontend.call("pane.resize", json!({ "pane": loud, "size": { "cols": 400, "rows": 200 } }));
    // Far more than the socket holds.
    flooder
        .sh("for _ in {1..30}; do head -c 60000 /dev/urandom | base64 >/dev/tty; sleep 0.02; done");
    frontend.send("pane.input", json!({ "pane": quiet, "bytes": b"hello!" }));
    assert_eq!(typist.sh("typed_until '!' | tee /dev/tty"), "hello!");
    frontend.pushed("pane.screen", |it| it["pane"] == quiet && it.to_string().contains("hello!"));
    frontend.pushed("pane.screen", |it| it["pane"] == loud && it["screen"]["size"]["cols"] == 400);
    assert_has(frontend.call("pane.text", json!({ "pane": quiet })).as_str().unwrap(), "hello!");

    frontend.call("pane.unwatch", json!({ "pane": loud }));
    frontend.control(&loud_run, json!({ "control": "stop" }));
    flooder.ends();
    frontend.call("group.show", json!({ "group": run }));
    let stop = frontend.control(&run, json!({ "control": "stop" }));
    assert!(frontend.answer(stop)["result"]["panes"][0]["pid"].is_u64());
    typist.sh("true");
    frontend.call("group.hide", json!({ "group": run }));
    typist.ends();
    assert_eq!(frontend.pushed("pane.closed", |_| true)["pane"], quiet);
}

#[test]
fn keys_and_other_requests_pass_one_that_is_stuck() {
    let rig = Rig::new();
    let mut frontend = Frontend::new(&rig);
    let run = frontend.start(&rig, "Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    // This git waits until the test lets it go.
    write(&rig.root.join("bin/git"), "#!/bin/sh\nread _ < \"${0%/*}/gate\"; exit 1\n");
    rig.sh("chmod +x ../bin/git; mkfifo ../bin/gate");
    let env = json!([["PATH", rig.root.join("bin")]]);
    let stuck = frontend.send("task.start", json!({ "dir": rig.dir, "env": env, "task": "Stuck" }));
    let mut gate = std::fs::File::create(rig.root.join("bin/gate")).unwrap();

    frontend.call(
        "pane.input",
        json!({ "pane": format!("{}.1", run.as_str().unwrap()), "bytes": b"go!" }),
    );
    assert_eq!(worker.sh("typed_until '!'"), "go!");
    assert_eq!(frontend.call("run.list", json!({}))["runs"][0]["id"], run);
    std::fs::remove_file(rig.root.join("bin/gate")).unwrap();
    writeln!(gate).unwrap();
    assert_eq!(frontend.answer(stuck)["error"]["code"], 1);
}

#[test]
fn a_request_past_the_limit_is_refused_and_one_before_the_end_of_input_is_answered() {
    let rig = Rig::new();
    rig.ok("daemon start");
    let exchange = |input: &[u8]| {
        let mut line = orrerix_pty::socket::connect(&rig.socket()).unwrap();
        line.write_all(input).unwrap();
        line.shutdown(std::net::Shutdown::Write).unwrap();
        std::io::read_to_string(line).unwrap()
    };
    assert_has(&exchange(&vec![b'x'; 32 << 20]), "32 MiB at most");
    let hello = json!({ "jsonrpc": "2.0", "method": "hello", "params": { "protocol": 1 } });
    let list = json!({ "jsonrpc": "2.0", "id": 1, "method": "run.list" });
    assert_has(&exchange(format!("{hello}\r\n\n{list}").as_bytes()), r#""runs":[]"#);
}
