//! Every process that a pane started ends with it, and no other does. Only Linux can find them all.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use libtest_mimic::Trial;
use orrerix_engine::driver::Agents;
use orrerix_engine::{Process, Signal};
use rustix::process::{self as os, Pid};

use crate::rig::{Pane, Rig};

/// Makes the test program a host that can be killed, with its files in this folder.
pub(crate) const HOST_IN: &str = "PANES_TEST_HOST_IN";

/// Starts a job, an orphan in a new session and one with no environment too. All ignore a hang-up.
const DETACH: &str = r#"trap '' HUP; echo $$ >pids
    sleep 600 & echo $! >>pids
    (setsid sh -c 'echo $$ >>pids; exec sleep 600' &)
    (env -i setsid sh -c 'trap "" TERM; echo $$ >bare; exec sleep 600' &)
    until [ -s bare ] && [ $(wc -l <pids) = 3 ]; do sleep 0.01; done; cat bare >>pids
    echo detached;"#;

pub(crate) fn trials() -> Vec<Trial> {
    crate::trials![
        closing_ends_all_that_a_pane_started_and_nothing_else,
        what_a_program_leaves_behind_is_gone_before_it_has_exited,
        a_report_gets_through_while_a_server_runs,
        a_killed_host_leaves_no_process,
        a_killed_keeper_leaves_none_that_can_be_traced,
        reaping_goes_by_pid_and_start_time,
        shutting_down_closes_every_pane_and_opens_no_more,
    ];
    trials().into_iter().map(|trial| trial.with_ignored_flag(!cfg!(target_os = "linux"))).collect()
}

fn stat(pid: u32, field: usize) -> Option<String> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.split(' ').nth(field).map(str::to_owned)
}

fn lives(pid: u32) -> bool {
    stat(pid, 0).is_some_and(|state| state != "Z")
}

fn kill(pid: u32) {
    os::kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), os::Signal::KILL).unwrap();
}

fn pids(list: &str) -> Vec<u32> {
    list.split_whitespace().map(|pid| pid.parse().unwrap()).collect()
}

async fn detached(rig: &Rig) -> (Pane, Process, Vec<u32>) {
    let mut pane = rig.command(&format!("{DETACH} exec sleep 600"));
    let process = pane.opened().await;
    pane.shows("detached").await;
    (pane, process, pids(&rig.read("pids")))
}

pub(crate) fn host(folder: &Path) -> ! {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let rig = Rig::inside(tempfile::tempdir_in(folder).unwrap(), "data");
        let _pane = detached(&rig).await;
        let line = rig.read("pids").replace('\n', " ") + "\n";
        std::io::Write::write_all(&mut std::io::stdout(), line.as_bytes()).unwrap();
        std::future::pending().await
    })
}

async fn closing_ends_all_that_a_pane_started_and_nothing_else() {
    let rig = Rig::new();
    let mut other = rig.command("exec sleep 600");
    let bystander = other.opened().await.pid;
    let (mut pane, process, pids) = detached(&rig).await;
    assert_eq!(process.pid, pids[0]);
    assert!(pids.iter().all(|pid| rig.terminals.pane_of(*pid) == Some(pane.id)));
    assert_eq!(rig.terminals.pane_of(std::process::id()), None);
    pane.close().await;
    assert!(!pids.into_iter().any(lives));
    assert!(lives(bystander));
}

async fn what_a_program_leaves_behind_is_gone_before_it_has_exited() {
    let rig = Rig::new();
    assert_eq!(rig.command(&format!("{DETACH} exit 4")).exited().await.code, Some(4));
    assert!(!pids(&rig.read("pids")).into_iter().any(lives));
}

async fn a_report_gets_through_while_a_server_runs() {
    let rig = Rig::new();
    let script = "sleep 600 & echo $! >pids; orrerix report done; wait";
    rig.custom(script, None).await.call().await;
    assert!(lives(pids(&rig.read("pids"))[0]));
}

async fn a_killed_host_leaves_no_process() {
    let folder = tempfile::tempdir().unwrap();
    let mut host = Command::new(std::env::current_exe().unwrap());
    let mut host = host.env(HOST_IN, folder.path()).stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(host.stdout.take().unwrap()).read_line(&mut line).unwrap();
    let mut pids = pids(&line);
    pids.push(stat(pids[0], 1).unwrap().parse().unwrap());
    assert!(pids.len() == 5 && pids.iter().copied().all(lives));
    host.kill().unwrap();
    host.wait().unwrap();
    while pids.iter().copied().any(lives) {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

async fn a_killed_keeper_leaves_none_that_can_be_traced() {
    let rig = Rig::new();
    let (mut pane, process, mut pids) = detached(&rig).await;
    // With no keeper, parent or environment, nothing ties this one to its pane.
    kill(pids.pop().unwrap());
    kill(stat(process.pid, 1).unwrap().parse().unwrap());
    assert_eq!(pane.exited().await.code, None);
    assert!(!pids.into_iter().any(lives));
}

async fn reaping_goes_by_pid_and_start_time() {
    let (rig, later) = (Rig::new(), Rig::new());
    let (_pane, process, pids) = detached(&rig).await;
    later.terminals.reap(Process { started: process.started - 1, ..process }).await;
    assert!(pids.iter().copied().all(lives));
    later.terminals.reap(process).await;
    assert!(!pids[..3].iter().copied().any(lives));
    rig.terminals.shutdown().await;
}

async fn shutting_down_closes_every_pane_and_opens_no_more() {
    let rig = Rig::new();
    let (mut pane, _, pids) = detached(&rig).await;
    let mut unopened = rig.command("sleep 600");
    rig.terminals.shutdown().await;
    assert!(!pids.into_iter().any(lives));
    pane.exited().await;
    unopened.exited().await;
    assert!(matches!(rig.command("true").signal().await, Signal::OpenFailed(_)));
}
