//! Past a limit comes a refusal, from processes that cannot have much memory.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use orrerix_engine::RunState;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;

use crate::support::{Ended, ORRERIX, Rig, Running, assert_has};

/// Runs `orrerix` with 512 MiB, and so also a daemon that it starts and that daemon's panes.
fn capped(rig: &Rig, line: &str) -> Ended {
    capped_with(rig, "", line)
}

fn capped_with(rig: &Rig, variables: &str, line: &str) -> Ended {
    let text = format!("ulimit -d 524288; {variables} '{ORRERIX}' {line}");
    Running::start(rig.program("bash").args(["-c", &text])).end()
}

/// Sends a line, and gives the one that answers it.
fn ask(mut stream: &UnixStream, line: impl std::fmt::Display) -> String {
    // The other end may refuse a line before it has read all of it.
    let _ = stream.write_all(format!("{line}\n").as_bytes());
    BufReader::new(stream).lines().next().unwrap().unwrap()
}

#[test]
fn input_without_end_is_refused() {
    let rig = Rig::new();
    assert_has(&capped(&rig, "run - </dev/zero").with(2).stderr, "1 MiB");
    assert_has(&capped(&rig, "acp </dev/zero").with(1).stderr, "32 MiB at most");
    assert_has(&capped(&rig, "--orrerix-entry mcp </dev/zero").with(1).stderr, "32 MiB at most");

    capped(&rig, "run Task --detach").with(0);
    let mut worker = rig.agent("worker");
    worker.brief();
    for reader in ["report done -", "tool message -", "--orrerix-entry gate claude 9000 Tool"] {
        assert_has(&worker.try_sh(&format!("orrerix {reader} </dev/zero")).1, "32 MiB at most");
    }
    assert_eq!(rig.status().state, RunState::Working);
}

#[test]
fn doctor_stops_reading_a_version_that_has_no_end() {
    let rig = Rig::new();
    rig.sh("mkdir ../bin; ln -s $(command -v git bash yes) ../bin");
    rig.configure("[cli.claude]\ncommand = ['bash', '-c', 'yes 9.0.1']", "");
    let report = capped_with(&rig, "PATH=$PWD/../bin", "doctor").with(0).stdout;
    assert!(report.contains("claude") && !report.contains("9.0.1"), "{report}");
}

#[test]
fn a_message_of_very_many_values_is_refused_on_both_sockets() {
    let rig = Rig::new();
    capped(&rig, "run Task --detach").with(0);
    let credential = rig.agent("worker").sh("echo $ORRERIX_PANE");
    let endpoint = credential.splitn(3, ':').last().unwrap();
    let message = format!(r#"{{"params": [{}0]}}"#, "[0],".repeat(3_000_000));
    for socket in [rig.socket(), endpoint.into()] {
        let stream = orrerix_pty::socket::connect(&socket).unwrap();
        assert_has(&ask(&stream, &message), "1000000 JSON values at most");
    }
}

#[test]
fn a_call_past_the_pace_is_refused_and_a_report_is_still_taken() {
    let rig = Rig::new();
    rig.start("Task --no-review");
    let mut worker = rig.agent("worker");
    worker.brief();
    let credential = worker.sh("touch new; echo $ORRERIX_PANE");
    let [pane, secret, socket] = credential.splitn(3, ':').collect::<Vec<_>>()[..] else {
        panic!("{credential}")
    };
    let call = json!({ "call": { "name": "none", "arguments": {} } });
    let call = json!({ "pane": pane, "secret": secret, "request": call });
    let mut answers =
        (0..3_000).map(|_| ask(&orrerix_pty::socket::connect(socket.as_ref()).unwrap(), &call));
    assert!(answers.position(|it| it.contains("1000 calls in a minute")) >= Some(1_000));
    worker.report("done", "It is done.");
    rig.ok("wait");
}

#[test]
fn a_repositorys_link_to_a_device_is_not_read_to_its_end() {
    let rig = Rig::new();
    rig.sh("mkdir .gemini .claude
        for it in .gitattributes .gitignore opencode.json {.gemini,.claude}/settings.json; do
            ln -s /dev/zero $it
        done
        git add .; git commit -qm Links");
    let fakes =
        ["gemini", "copilot", "opencode"].map(|it| format!("[cli.{it}]\ncommand = ['false']"));
    rig.configure(&fakes.join("\n"), "");
    capped(&rig, "run Task --cli puppet --no-review --detach").with(0);
    let mut worker = rig.agent("worker");
    for cli in ["gemini", "copilot"] {
        let refused = rig.orrerix(&format!("run Task --cli {cli}")).with(1);
        assert_has(&refused.stdout, "settings.json: it is larger than 4 MiB");
    }
    assert_has(&rig.orrerix("run Task --cli opencode").with(3).stdout, "pane-closed");
    worker.work("touch new");
    rig.ok(&format!("wait {}", worker.run));
    #[cfg(target_os = "linux")]
    if let Some(pid) = rig.daemon_pid() {
        // A read that fails for want of memory would go unnoticed.
        let peak = rig.sh(&format!("awk '/VmHWM/ {{ print $2 }}' /proc/{pid}/status"));
        assert!(peak.parse::<u32>().unwrap() < 200_000, "{peak} KiB");
    }
}

#[test]
fn a_thousand_frontends_fit_whatever_the_shell_allows_and_one_more_is_refused() {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    let current = Some(maximum.unwrap_or(u64::MAX).min(10_240));
    setrlimit(Resource::Nofile, Rlimit { current, maximum }).unwrap();
    let rig = Rig::new();
    rig.sh(&format!("ulimit -Sn 256; '{ORRERIX}' run Task --detach"));
    let mut worker = rig.agent("worker");
    let hello =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "hello", "params": { "protocol": 1 } });
    let mut seated = Vec::new();
    while seated.len() < 1_000 {
        let stream = orrerix_pty::socket::connect(&rig.socket()).unwrap();
        // The command that started the run may not have given up its seat yet.
        seated.extend(ask(&stream, &hello).contains("version").then_some(stream));
    }
    assert_has(&rig.fails("list", 1), "1000 frontends are connected");
    worker.work("touch new");
    rig.agent("reviewer").brief();
    rig.ok("daemon stop");
}

#[test]
#[cfg(target_os = "linux")]
fn arguments_that_the_system_does_not_take_are_named() {
    let rig = Rig::new();
    let long = "x".repeat(1_040_000);
    rig.configure(&format!("[cli.long]\ncommand = ['true']\nargs = ['{long}']"), "");
    assert_has(&rig.orrerix("run Task --cli long").with(1).stdout, "shorten its `args`");
}

#[test]
fn a_diff_too_large_for_a_terminal_still_goes_into_a_pipe() {
    let rig = Rig::new();
    // The setting leaves the snapshot to git, which is quicker than a debug build.
    let line = "x".repeat(999);
    rig.approved("Task", &format!("git config core.fileMode false; for it in $(seq 70); do yes {line} | head -1000 > $it; done"));
    assert!(
        rig.sh(&format!("'{ORRERIX}' diff | wc -c")).trim().parse::<u32>().unwrap() > 70_000_000
    );
    crate::support::Terminal::open(&rig, "diff").expect("larger than 64 MiB");
}
