//! Frontends, daemons and stores that misbehave.

use std::io::Write;

use orrerix_engine::{HoldReason, RunState};
use serde_json::json;

use crate::support::{Rig, assert_has};

#[test]
fn a_frontend_that_asks_on_and_reads_nothing_holds_up_no_run_and_no_stop() {
    let rig = Rig::new();
    let run = rig.start("'Add a file'").id;
    let mut deaf = orrerix_pty::socket::connect(&rig.socket()).unwrap();
    let request = |method: &str, params| {
        format!("{}\n", json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))
    };
    let opening = request("hello", json!({ "protocol": 1 }))
        + &request("run.follow", json!({ "run": run }))
        + &request("runs.watch", json!({}))
        + &request("pane.watch", json!({ "pane": format!("{run}.1") }));
    deaf.write_all(opening.as_bytes()).unwrap();
    // Until neither direction of the socket takes any more.
    deaf.set_write_timeout(Some(std::time::Duration::from_millis(300))).unwrap();
    let list = request("run.list", json!({}));
    assert!((0..100_000).any(|_| deaf.write_all(list.as_bytes()).is_err()));

    rig.agent("worker").work("seq 100000 >/dev/tty; touch new");
    rig.agent("reviewer").answer("approved", "Good.");
    rig.ok("wait");
    rig.ok("daemon stop");
}

#[test]
fn an_agent_that_never_reads_can_be_told_paused_and_stopped() {
    let rig = Rig::new();
    let deaf = r#"stty raw -echo; printf '\e[?2004h'; exec sleep 600"#;
    rig.configure(&format!("[cli.deaf]\ncommand = ['bash', '-c', {deaf:?}]"), "");
    rig.start("Task --cli deaf");
    let note = format!("note {}", "x".repeat(20_000));
    (0..10).for_each(|_| drop(rig.ok(&note)));
    rig.ok("pause");
    rig.held_on(HoldReason::Paused);
    rig.ok("resume");
    rig.ok("stop");
    assert_eq!(rig.status().state, RunState::Stopped);
}

#[test]
fn daemons_that_are_started_at_once_take_turns_and_leave_the_first_ones_agent_alone() {
    let rig = Rig::new();
    rig.start("'Add a file' --no-review");
    let (first, mut worker) = (rig.daemon_pid(), rig.agent("worker"));
    let mut rivals = [(); 3].map(|()| rig.spawn("daemon serve"));
    worker.work("touch new");
    rig.ok("wait");
    assert_eq!(rig.daemon_pid(), first);
    for rival in &mut rivals {
        assert!(rival.0.try_wait().unwrap().is_none());
        rival.0.kill().unwrap();
        rival.0.wait().unwrap();
    }
}

#[test]
fn a_store_that_is_damaged_in_any_way_is_named_and_is_whole_again_once_it_is_put_back() {
    let rig = Rig::new();
    let run = rig.approved("'Add a file'", "touch new").id;
    rig.ok("daemon stop");
    let data = |text: &str| rig.sh(&format!("cd $ORRERIX_HOME/data; {text}"));
    // This folds the log into the store, as a daemon that went on for longer would.
    drop(orrerix_store::SqliteStore::open(&rig.root.join("orrerix/data")).unwrap());
    data("cp orrerix.db ../sound");
    for damage in [
        "head -c 6000 ../sound > orrerix.db",
        "yes | head -c 100 | dd of=orrerix.db conv=notrunc",
        "yes | head -c 4096 | dd of=orrerix.db bs=4096 seek=1 conv=notrunc",
    ] {
        let before = data(&format!("cp ../sound orrerix.db; {damage}; cksum orrerix.db"));
        for line in ["list", "run Task"] {
            assert_has(&rig.fails(line, 1), "orrerix.db is damaged");
        }
        assert_eq!(data("cksum orrerix.db"), before, "{damage}");
    }
    data("cp ../sound orrerix.db");
    assert_eq!(rig.status().id, run);
}
