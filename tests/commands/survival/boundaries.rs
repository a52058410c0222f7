//! What must stay apart: users, panes, text and commands, secrets and the store.

use std::os::unix::process::CommandExt;

use orrerix_engine::RunView;
use rustix::process::Signal;

use crate::support::{Rig, Running, assert_has, read, signal};

const HOSTILE: &str = "--upload-pack=$(touch pwned) `touch pwned` ../../x @{u} '; touch pwned; ' \
    \u{1b}]0;title\u{7} \u{1b}[2J \u{9b}31m \u{1b}[201~";

#[test]
#[ignore = "only root can act as another user"]
fn another_user_can_reach_neither_the_socket_nor_the_data() {
    assert!(rustix::process::geteuid().is_root(), "run it as root, or pass `--skip another_user`");
    let rig = Rig::new();
    rig.start("'Keep a secret'");
    rig.agent("worker").brief();
    rig.sh("chmod a+rx .. $ORRERIX_HOME");
    let as_nobody = |text: &str| {
        Running::start(rig.program("bash").uid(65_534).gid(65_534).args(["-c", text])).end()
    };
    as_nobody("ls $ORRERIX_HOME").with(0);
    let connect = "perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(shift) or die $!'";
    for reach in ["ls", "cat", connect] {
        for file in ["", "orrerix.db", "daemon.sock", "daemon.log", "runs", "panes"] {
            assert_has(
                &as_nobody(&format!("{reach} $ORRERIX_HOME/data/{file}")).stderr,
                "Permission denied",
            );
        }
    }
}

#[test]
fn hostile_text_stays_text_in_branches_commits_notifications_and_the_terminal() {
    let rig = Rig::new();
    let told = rig.root.join("told");
    rig.sh(&format!("mkfifo {}", told.display()));
    rig.configure(
        "[defaults]\ncli = 'puppet'",
        &format!("command = ['sh', '-c', 'cat > {}']", told.display()),
    );
    let running = Running::start(rig.command("run --describe --").arg(HOSTILE));
    let mut lead = rig.agent("lead");
    assert_has(&lead.brief(), "--upload-pack=$(touch pwned)");
    for (tool, arguments) in [
        (
            "write_tasks",
            serde_json::json!({ "goal": HOSTILE, "tasks": [{ "title": HOSTILE, "status": "pending" }] }),
        ),
        (
            "spawn_agent",
            serde_json::json!({ "role": "worker", "task": HOSTILE, "branch": HOSTILE }),
        ),
    ] {
        lead.sh(&format!(
            "orrerix tool {tool} {}",
            shlex::try_quote(&arguments.to_string()).unwrap()
        ));
    }
    let mut worker = rig.agent("worker");
    worker.brief();
    worker.sh(r"printf '\e[2J' > $'\e[2J $(touch pwned)'");
    worker.report("done", HOSTILE);
    lead.brief();
    lead.report("done", HOSTILE);

    let notice: serde_json::Value = serde_json::from_str(&read(&told)).unwrap();
    assert_has(notice["body"].as_str().unwrap(), "$(touch pwned)");
    let ended = running.end().with(0);
    let view: RunView = rig.status();
    assert_eq!(view.branch.unwrap(), "orrerix/upload-pack-touch-pwned-touch");
    let shown = ["status", "log", "inbox", "list --all", "apply", "clean"].map(|line| rig.ok(line));
    for text in shown.iter().chain([&ended.stdout, &ended.stderr]) {
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
    assert_eq!(rig.sh("find .. -name pwned"), "");
}

#[test]
fn no_secret_from_the_environment_reaches_the_data_folder() {
    let rig = Rig::new();
    let running = Running::start(
        rig.command("run 'Add a file' --check true").env("API_KEY", "hunter2-secret"),
    );
    let mut worker = rig.agent("worker");
    worker.work("test $API_KEY = hunter2-secret && touch new");
    let mut reviewer = rig.agent("reviewer");
    reviewer.brief();
    let search = "grep -rlaD skip hunter2 $ORRERIX_HOME $TMPDIR $HOME . || true";
    assert_eq!(rig.sh(search), "");
    reviewer.report("approved", "Good.");
    running.end().with(0);
    rig.ok("daemon stop");
    assert_eq!(rig.sh(search), "");
}

#[test]
fn no_secret_reaches_what_is_written_for_a_built_in_cli_or_logged_of_a_failure() {
    let rig = Rig::new();
    let clis = ["claude", "codex", "opencode", "pi", "copilot", "gemini"];
    let fakes = clis.map(|cli| format!("[cli.{cli}]\ncommand = ['false']"));
    rig.configure(&fakes.join("\n"), "command = ['false']");
    for cli in clis {
        let mut run = rig.command(&format!("run Task --cli {cli}"));
        run.env("API_KEY", "hunter2").env("OPENCODE_CONFIG_CONTENT", r#"{"key": "hunter2"}"#);
        assert_has(&Running::start(&mut run).end().with(3).stdout, "pane-closed");
    }
    rig.ok("daemon stop");
    assert_has(&read(rig.root.join("orrerix/data/daemon.log")), "pane-closed");
    // The link to this program is not searched.
    assert_eq!(rig.sh("grep -rlaD skip --exclude-dir bin hunter2 .. || true"), "");
}

#[test]
fn an_agent_that_exits_before_it_is_traced_is_not_taken_for_the_person() {
    let rig = Rig::new();
    rig.start("'Add a file' --no-review");
    let (daemon, mut worker) = (rig.daemon_pid().unwrap(), rig.agent("worker"));
    worker.brief();
    let stop = r#"{"jsonrpc": "2.0", "method": "daemon.stop"}"#;
    let send = "perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(shift)->say(shift) or die'";
    signal(daemon, Signal::STOP);
    let sent = worker.try_sh(&format!("{send} {} '{stop}'", rig.socket().display()));
    signal(daemon, Signal::CONT);
    assert_eq!(sent, (0, String::new()));
    rig.sh("until grep -qE 'had exited|stops' $ORRERIX_HOME/data/daemon.log; do sleep 0.02; done");
    assert_eq!(rig.daemon_pid(), Some(daemon));
    worker.sh("orrerix status");
}

#[test]
fn the_store_is_no_part_of_the_work_in_a_folder_that_holds_it() {
    let mut rig = Rig::in_folder("app".as_ref());
    rig.dir.clone_from(&rig.root);
    rig.approved("'Add a file'", "touch new");
    let changes: serde_json::Value = rig.orrerix("diff --json").with(0).json();
    assert_eq!(changes["files"], serde_json::json!([{ "path": "new", "kind": "added" }]));
    rig.ok("restore --round 0 --force");
    rig.ok("daemon stop");
    assert_has(&rig.ok("log"), "approved");
}
