//! Many runs, and agents that do too much.

use orrerix_engine::{RunState, RunView};

use super::{agents_alive, sized, unattended};
use crate::support::{Rig, assert_has, read};

/// The daemon's memory in KiB, and how many descriptors it has open.
fn footprint(pid: u32) -> (usize, usize) {
    let status = read(format!("/proc/{pid}/status"));
    let memory = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    let descriptors = std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
    (memory.trim().trim_end_matches(" kB").parse().unwrap(), descriptors)
}

#[test]
fn many_runs_at_once_in_one_repository_all_end_approved_on_branches_of_their_own() {
    let (rig, count) = (unattended(), sized(6, 100));
    let running: Vec<_> = (0..count).map(|_| rig.spawn("run 'Add lines' --json")).collect();
    let ended = running.into_iter().map(|run| run.end().with(0).json::<RunView>());
    let branches: std::collections::BTreeSet<_> = ended.map(|view| view.branch.unwrap()).collect();
    assert_eq!(branches.len(), count);
}

#[test]
#[cfg(target_os = "linux")]
fn runs_in_a_row_leave_no_descriptor_process_or_memory_behind() {
    let (rig, count) = (unattended(), sized(10, 1_000));
    let some = |count| {
        for _ in 0..count {
            let view: RunView = rig.orrerix("run 'Add a line' --no-review --json").with(0).json();
            rig.ok(&format!("clean --force {}", view.id));
        }
        let pid = rig.daemon_pid().unwrap();
        (pid, footprint(pid))
    };
    let (before, (memory, descriptors)) = some(count / 5);
    let (after, now) = some(count - count / 5);
    println!("after {} runs {:?}, after {count} {now:?}", count / 5, (memory, descriptors));
    assert_eq!(before, after);
    // A pane or a connection may be on its way out, and the store's cache fills up to 2 MiB.
    assert!(
        now.1 <= descriptors + 6 && now.0 <= memory + 4_096,
        "{memory} KiB, {descriptors}: {now:?}"
    );
    rig.ok("daemon stop");
    assert_eq!(agents_alive(&rig), "");
}

#[test]
fn an_agent_that_floods_its_pane_and_calls_tools_in_a_loop_keeps_nobody_from_stopping_it() {
    let rig = Rig::new();
    rig.start("'Make noise'");
    let mut worker = rig.agent("worker");
    worker.brief();
    let calls = r#"for n in $(seq 101); do orrerix tool message '{"text": "Again"}'; done"#;
    let (_, words) = worker.try_sh(&format!("yes >/dev/tty 2>&1 & {calls}"));
    assert_has(&words, "has had 100 messages");
    worker.sh("(while :; do orrerix report nonsense; done) >/dev/null 2>&1 &");
    assert_eq!(rig.status().needs_you.len(), 1);
    rig.ok("stop");
    worker.ends();
    assert_eq!(rig.status().state, RunState::Stopped);
}
