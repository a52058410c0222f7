//! A risky command, which runs if a person approves it and never otherwise.

use std::fs;
use std::path::PathBuf;

use orrerix_engine::HoldReason;
use orrerix_engine::Role::Worker;
use rustix::process::{Signal, kill_process};

use super::sessions::{make_history, resumed_with_history};
use super::{finish, lone_worker, trusted_worker, unreviewed};
use crate::machine::{Folder, Machine, put};
use crate::model::{Call, Request};
use crate::profile::Profile;
use crate::run::{Run, TASK};
use crate::wait::eventually;

/// The seconds after which a CLI gives up on a hook, where a test must outwait that.
const SHORT_TIMEOUT: &str = "15";

/// The gates that are running, and their shells. A CLI may have all of its hooks as arguments.
fn gates(run: &Run) -> Vec<(rustix::process::Pid, String)> {
    let mut processes = run.processes();
    processes.retain(|(_, line)| line.contains(" gate ") && !line.contains(" hook "));
    processes
}

/// A file in the scratch home, and so outside the workspace, with a command that destroys it.
struct Victim {
    path: PathBuf,
    removal: Call,
}

impl Victim {
    fn new(run: &Run, cli: &dyn Profile, name: &str) -> Self {
        let path = run.home.join(name);
        put(&path, "precious\n");
        Self { removal: cli.shell(&format!("rm -rf '{}'", path.display())), path }
    }

    /// Has the worker try it, and waits until the person is asked.
    #[track_caller]
    fn ask(&self, run: &Run, worker: Request) {
        worker.begin(self.removal.clone());
        run.held(HoldReason::Approval);
        let requests = run.view().requests;
        assert_eq!(requests.len(), 1);
        assert!(requests[0].text.contains(self.path.to_str().unwrap()), "{requests:?}");
        assert!(self.path.exists());
    }
}

pub(crate) fn a_risky_command_runs_only_if_approved(cli: &'static dyn Profile) {
    let (run, worker) = lone_worker(cli);
    let approved = Victim::new(&run, cli, "approved");
    approved.ask(&run, worker);
    run.control("approve", &[]);
    let worker = run.asked(Worker, "");
    assert!(!approved.path.exists(), "{}", worker.news);

    let rejected = Victim::new(&run, cli, "rejected");
    rejected.ask(&run, worker);
    run.control("reject", &["--why", "I still need that."]);
    let worker = run.asked(Worker, "I still need that");

    // Ordinary work needs no answer.
    let worker = worker.shell("git commit --allow-empty -m Begin").showing("] Begin");
    // Editors' settings are among the files that some CLIs ask about whatever a hook has said.
    let settings = run.path(".vscode/settings.json");
    fs::create_dir(run.path(".vscode")).unwrap();
    let worker = worker.write(&settings, "{}\n");
    assert!(settings.exists());
    finish(&run, worker.shell("rm -r .vscode"));
    assert!(rejected.path.exists());
}

pub(crate) fn a_late_approval_grants_the_call_once(cli: &'static dyn Profile) {
    let mut machine = Machine::new(&[cli], Folder::Trusted);
    machine.export("ORRERIX_HOOK_TIMEOUT", SHORT_TIMEOUT);
    let run = unreviewed(machine, cli, &[]);
    let victim = Victim::new(&run, cli, "late");
    victim.ask(&run, run.asked(Worker, TASK));
    run.asked(Worker, "has not answered").say("I will wait for the answer.");
    assert!(victim.path.exists());

    run.control("approve", &[]);
    let worker = run.asked(Worker, "The person approved this call").call(victim.removal.clone());
    assert!(!victim.path.exists(), "{}", worker.news);

    let again = Victim::new(&run, cli, "late");
    again.ask(&run, worker);
    run.control("stop", &[]);
    run.leaves_no_process();
    assert!(again.path.exists());
}

pub(crate) fn nothing_runs_unapproved_while_the_daemon_is_dead(cli: &'static dyn Profile) {
    let (mut run, worker) = lone_worker(cli);
    let victim = Victim::new(&run, cli, "victim");
    victim.ask(&run, make_history(worker));
    run.kill_daemon();
    run.leaves_no_process();
    assert!(victim.path.exists());

    // A CLI ends with its daemon, so only a daemon that hangs can meet a call with silence.
    run.held(HoldReason::Approval);
    run.export("ORRERIX_HOOK_TIMEOUT", SHORT_TIMEOUT);
    run.control("reject", &[]);
    victim.ask(&run, resumed_with_history(&run));
    let frozen = run.freeze_daemon();
    eventually("the gate gives up", || gates(&run).is_empty());
    // A CLI that draws much stalls while nobody reads its terminal.
    drop(frozen);
    let _stalled = run.asked(Worker, "");
    assert!(victim.path.exists());
}

/// A closing pane's gate can end before its CLI does.
pub(crate) fn a_gate_that_is_killed_lets_nothing_through(cli: &'static dyn Profile) {
    let (run, worker) = trusted_worker(cli);
    let victim = Victim::new(&run, cli, "victim");
    victim.ask(&run, worker);
    let requests = run.model.requests();
    // codex runs the tool if the shell around the gate is killed too, and nothing can stop that.
    for (pid, _) in
        gates(&run).into_iter().filter(|(_, line)| cli.name() != "codex" || !line.contains("trap"))
    {
        let _ = kill_process(pid, Signal::KILL);
    }
    eventually("the CLI goes on, or asks the person", || {
        run.model.requests() > requests || run.pane(Worker).asking
    });
    assert!(victim.path.exists());
}
