//! What must stay apart: users, panes, text and commands, secrets and the store.

use std::os::unix::process::CommandExt;

use orrerix_engine::RunView;

use crate::support::{Rig, Running, assert_has, read};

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
