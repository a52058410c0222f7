//! Traces, the daemon's log and `notify.command`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;
use std::time::Duration;

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::trace::v1::Span;
use orrerix_engine::HoldReason;
use prost::Message;

use crate::support::{Rig, Running, assert_has, read, write};

const SECRET: &str = "hunter2";

/// An OTLP receiver on loopback.
struct Receiver {
    url: String,
    /// Each request's head and body.
    requests: mpsc::Receiver<(String, Vec<u8>)>,
}

impl Receiver {
    fn new() -> Self {
        Self::answering("200 OK")
    }

    fn answering(status: &str) -> Self {
        let answer = format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, (got, requests)) =
            (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().map(BufReader::new) {
                let lines =
                    (&mut stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty());
                let head = lines.collect::<Vec<_>>().join("\n");
                let length = head.lines().find_map(|it| it.strip_prefix("content-length: "));
                let mut body = vec![0; length.map_or(0, |it| it.parse().unwrap())];
                if stream.read_exact(&mut body).is_ok() && got.send((head, body)).is_ok() {
                    let _ = stream.get_mut().write_all(answer.as_bytes());
                }
            }
        });
        Self { url, requests }
    }

    fn serve(&self, rig: &Rig) {
        let observe = format!("otlp_endpoint = '{}'\notlp_headers = {{ x-key = 'k1' }}", self.url);
        rig.configure(&format!("[defaults]\ncli = 'puppet'\n[observe]\n{observe}"), "");
    }

    /// The spans that come, up to and with one of this name.
    fn until(&self, name: &str) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        while spans.iter().all(|span| span.name != name) {
            let (head, body) = self.requests.recv_timeout(Duration::from_secs(120)).unwrap();
            for part in ["POST /v1/traces ", "content-type: application/x-protobuf", "x-key: k1"] {
                assert_has(&head, part);
            }
            assert!(!String::from_utf8_lossy(&body).contains(SECRET));
            let request = ExportTraceServiceRequest::decode(&body[..]).unwrap();
            spans.extend(
                request
                    .resource_spans
                    .into_iter()
                    .flat_map(|it| it.scope_spans)
                    .flat_map(|it| it.spans),
            );
        }
        spans
    }
}

/// The trace as an outline, in the order in which its spans began.
fn tree(spans: &[Span]) -> String {
    fn add(spans: &[Span], parent: &[u8], depth: usize, lines: &mut Vec<String>) {
        let mut children: Vec<_> = spans.iter().filter(|it| it.parent_span_id == parent).collect();
        children.sort_by_key(|span| &span.span_id);
        for span in children {
            assert!(span.start_time_unix_nano <= span.end_time_unix_nano);
            let shown = [
                "outcome",
                "passed",
                "state",
                "status",
                "kind",
                "cli",
                "approved",
                "total",
                "completed",
            ];
            let values = shown.iter().filter_map(|name| {
                let found =
                    span.attributes.iter().find(|it| it.key == format!("orrerix.{name}"))?;
                Some(match found.value.as_ref()?.value.as_ref()? {
                    Value::StringValue(text) => format!(" {name}={text}"),
                    Value::BoolValue(flag) => format!(" {name}={flag}"),
                    Value::IntValue(number) => format!(" {name}={number}"),
                    other => panic!("{other:?}"),
                })
            });
            let failed = if span.status.is_some() { " ERROR" } else { "" };
            lines.push(format!(
                "{}{}{}{failed}",
                "  ".repeat(depth),
                span.name,
                values.collect::<String>()
            ));
            add(spans, &span.span_id, depth + 1, lines);
        }
    }
    assert_eq!(spans.iter().map(|span| &span.trace_id).collect::<BTreeSet<_>>().len(), 1);
    let mut lines = Vec::new();
    add(spans, &[], 0, &mut lines);
    assert_eq!(lines.len(), spans.len(), "a span has no parent, or came twice: {spans:#?}");
    lines.join("\n")
}

fn log(rig: &Rig) -> String {
    let status = rig.ok("daemon status");
    read(status.split_once("Its log is ").unwrap().1.trim_end())
}

#[test]
fn a_run_is_one_trace_across_two_daemons_and_no_words_leave_with_it() {
    let (rig, receiver) = (Rig::new(), Receiver::new());
    receiver.serve(&rig);
    let run = rig.start(&format!("'Use {SECRET}' --check 'true {SECRET}'")).id;
    let mut worker = rig.agent("worker");
    worker.work("echo x > x");
    let mut reviewer = rig.agent("reviewer");
    reviewer.answer("blocked", SECRET);
    rig.held_on(HoldReason::Blocked);
    rig.ok("daemon stop");
    rig.ok("resume");
    rig.agent("reviewer").answer("approved", SECRET);
    insta::assert_snapshot!(tree(&receiver.until("run")), @r"
    run state=approved kind=steps
      turn worker outcome=done cli=puppet
      command check passed=true
      turn reviewer outcome=blocked cli=puppet ERROR
      hold blocked
      turn reviewer outcome=approved cli=puppet
    ");

    let log = log(&rig);
    for line in [
        concat!("orrerix ", env!("CARGO_PKG_VERSION"), " started on"),
        "the daemon stops, because it was asked to",
        &format!("run {run}: held reason=\"blocked\""),
    ] {
        assert_has(&log, line);
    }
    assert!(!log.contains(SECRET), "{log}");
}

#[test]
fn a_workflows_steps_and_gates_are_spans() {
    let (rig, receiver) = (Rig::new(), Receiver::new());
    receiver.serve(&rig);
    let steps = "[[steps]]\nid = 'look'\ntask = 'Look'\n\
                 [[steps]]\nid = 'build'\nrun = 'false'\nneeds = ['look']\ngate = 'Build?'";
    write(&rig.root.join("flow.toml"), &format!("name = 'flow'\n{steps}"));
    rig.ok("workflow run ../flow.toml --detach");
    rig.agent("step").answer("done", SECRET);
    rig.held_on(HoldReason::Gate);
    rig.ok("approve");
    insta::assert_snapshot!(tree(&receiver.until("run")), @r"
    run state=failed kind=workflow ERROR
      step look status=completed
        turn step outcome=done cli=puppet
      request approved=true
      step build status=failed ERROR
        command step passed=false ERROR
    ");
}

#[test]
fn a_leads_turns_helpers_and_checklist_changes_are_spans() {
    let (rig, receiver) = (Rig::new(), Receiver::new());
    receiver.serve(&rig);
    rig.start("--describe Task");
    let mut lead = rig.agent("lead");
    lead.brief();
    lead.sh(&format!(
        r#"orrerix tool write_tasks '{{"tasks":[{{"title":"{SECRET}","status":"pending"}}]}}'"#
    ));
    // It is sent while the run goes on.
    let mut spans = receiver.until("checklist");
    assert_eq!(spans.last().unwrap().events[0].name, "checklist");
    let item = rig.status().checklist.unwrap().tasks.remove(0).id;
    lead.sh(&format!(r#"orrerix tool spawn_agent '{{"role":"worker","task":"{SECRET}","work_item_id":"{item}"}}'"#));
    let mut worker = rig.agent("worker");
    worker.work("echo x > x");
    lead.answer("done", SECRET);
    spans.extend(receiver.until("run"));
    insta::assert_snapshot!(tree(&spans), @r"
    run state=done kind=describe
      task
        turn lead cli=puppet
        checklist total=1 completed=0
        helper worker-1 status=idle
          turn worker outcome=done cli=puppet
        checklist total=1 completed=1
      checklist total=1 completed=1
    ");
}

#[test]
fn without_an_endpoint_nothing_is_sent() {
    let (rig, receiver) = (Rig::new(), Receiver::new());
    let mut start = rig.command("daemon start");
    Running::start(start.env("OTEL_EXPORTER_OTLP_ENDPOINT", &receiver.url)).end().with(0);
    rig.approved("Unseen", "echo x > x");
    // The receiver is there to be reached: it gets the next run, and that alone.
    receiver.serve(&rig);
    let seen = rig.approved("Seen", "echo y > y").id.to_string();
    let spans = receiver.until("run");
    assert!(spans.iter().all(|span| format!("{:?}", span.attributes).contains(&seen)));
}

#[test]
fn a_collector_that_never_answers_or_is_not_there_holds_nothing_up() {
    let rig = Rig::new();
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let observe = format!("[observe]\notlp_endpoint = 'http://{}'", mute.local_addr().unwrap());
    rig.configure(&format!("[defaults]\ncli = 'puppet'\n{observe}"), "");
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.work("echo x > x");
    let unanswered = mute.accept().unwrap();
    rig.agent("reviewer").answer("approved", "Good.");
    rig.ok("wait");
    drop((mute, unanswered));
    rig.ok("daemon stop");
    assert_eq!(log(&rig).matches("traces are dropped").count(), 1, "{}", log(&rig));

    rig.configure("[observe]\notlp_endpoint = 'localhost:4318'", "");
    assert_has(&rig.fails("run Task", 2), "such as http://localhost:4318");
}

#[test]
fn a_collector_that_redirects_is_logged_as_taking_nothing() {
    let (rig, receiver) = (Rig::new(), Receiver::answering("308 Moved\r\nlocation: /other"));
    receiver.serve(&rig);
    rig.approved("Task", "echo x > x");
    receiver.until("run");
    rig.ok("daemon stop");
    assert_has(&log(&rig), "traces are dropped");
}

#[test]
fn a_slip_in_the_settings_silences_no_notice_and_is_not_quoted_in_the_log() {
    let rig = Rig::new();
    rig.configure("[defaults]\ncli = 'puppet'", "command = ['sh', '-c', 'cat > ~/told']");
    rig.start("Task --no-review");
    let mut worker = rig.agent("worker");
    worker.brief();
    write(&rig.settings(), &format!("[observe]\notlp_headers = '{SECRET}'"));
    let gone = rig.daemon_watch();
    worker.sh("echo x > x");
    worker.report("done", "Done.");
    gone();
    assert_has(&read(rig.root.join("home/told")), r#""state":"done""#);
    let log = log(&rig);
    assert!(log.contains("the settings are invalid") && !log.contains(SECRET), "{log}");
}

#[test]
fn a_notify_command_is_found_at_home_and_its_failure_is_only_logged() {
    let rig = Rig::new();
    write(&rig.root.join("home/tell"), "#!/bin/sh\ncat > ~/told; exit 7\n");
    rig.sh("chmod +x ~/tell");
    rig.configure("[defaults]\ncli = 'puppet'", "command = ['~/tell']");
    let run = rig.approved("Task", "echo x > x").id;
    rig.daemon_watch()();
    assert_has(&read(rig.root.join("home/told")), r#""state":"approved""#);
    assert_has(
        &log(&rig),
        &format!("`notify.command` was not told about run {run}: it ended with exit status: 7"),
    );
}
