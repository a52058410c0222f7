//! A run, started and steered with the `orrerix` program as a person would.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::process::Output;
use std::thread;

use orrerix_engine::{
    Entry, Fact, HoldReason, HoldView, PaneRole, PaneView, Role, RunState, RunView,
};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::machine::{Machine, stdout};
use crate::model::Request;
use crate::person::Person;
use crate::wait::{PATIENCE, eventually};

const ORRERIX: &str = env!("CARGO_BIN_EXE_orrerix");

/// The task of every run.
pub(crate) const TASK: &str = "Add a greeting";

/// The newest run on a machine, which it reads as. A failing test prints its journal and panes.
pub(crate) struct Run {
    machine: Machine,
    /// The CLIs' settings before orrerix first ran.
    settings: Vec<String>,
}

impl Deref for Run {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl DerefMut for Run {
    fn deref_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }
}

impl Run {
    /// Starts `orrerix run` with these options.
    #[track_caller]
    pub(crate) fn start(machine: Machine, options: &[&str]) -> Self {
        Self::start_by(machine, &[&["run", "--detach"], options, &[TASK]].concat())
    }

    /// Starts a run with any command.
    #[track_caller]
    pub(crate) fn start_by(machine: Machine, arguments: &[&str]) -> Self {
        let run = Self { settings: machine.settings(), machine };
        run.orrerix(arguments);
        run
    }

    /// Opens a lead that has no task, with its person at the pane.
    pub(crate) fn open_lead(machine: Machine, cli: &str) -> (Self, Person) {
        let run = Self { settings: machine.settings(), machine };
        let mut person = Person::at(&run);
        person.open_lead(&run, cli);
        (run, person)
    }

    /// Runs a command that must succeed, and gives what it printed.
    #[track_caller]
    pub(crate) fn orrerix(&self, arguments: &[&str]) -> String {
        stdout(&self.output(arguments))
    }

    fn output(&self, arguments: &[&str]) -> Output {
        let mut command = self.command("timeout");
        command.args(["--foreground", &PATIENCE.as_secs().to_string(), ORRERIX]).args(arguments);
        command.output().unwrap()
    }

    /// Runs a command that takes the run's id first.
    #[track_caller]
    pub(crate) fn control(&self, verb: &str, arguments: &[&str]) -> String {
        self.orrerix(&[&[verb, &self.view().id.to_string()], arguments].concat())
    }

    #[track_caller]
    pub(crate) fn view(&self) -> RunView {
        serde_json::from_str(&self.orrerix(&["status", "--json"])).unwrap()
    }

    #[track_caller]
    pub(crate) fn pane(&self, role: Role) -> PaneView {
        self.view().panes.into_iter().rfind(|pane| pane.role == PaneRole::from(role)).unwrap()
    }

    /// A path in the run's worktree.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.view().workdir.unwrap().join(name)
    }

    /// Waits until the agent in this role sends the model these words as something new.
    #[track_caller]
    pub(crate) fn asked(&self, role: Role, words: &str) -> Request {
        self.model.asked(role, words)
    }

    #[track_caller]
    fn at_rest(&self) -> RunView {
        let output = self.output(&["wait", "--json"]);
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("the run did not come to rest: {output:?}"))
    }

    /// Waits until the run rests, which must be in a hold for this reason.
    #[track_caller]
    pub(crate) fn held(&self, reason: HoldReason) -> HoldView {
        let view = self.at_rest();
        let hold = view.hold.unwrap_or_else(|| panic!("the run is {}, not held", view.state));
        assert_eq!(hold.reason, reason, "{}", hold.detail);
        hold
    }

    /// Waits until the run rests, which must be in this state.
    #[track_caller]
    pub(crate) fn ended(&self, state: RunState) -> RunView {
        let view = self.at_rest();
        assert_eq!(view.state, state, "{:?}", view.hold);
        view
    }

    /// The files in which the run's branch differs from the default one.
    pub(crate) fn changed_files(&self) -> Vec<String> {
        let branch = self.view().branch.unwrap();
        self.git(&["diff", "--name-only", "main", &branch]).lines().map(str::to_owned).collect()
    }

    /// A file as the run's branch has it.
    pub(crate) fn committed(&self, name: &str) -> String {
        self.git(&["show", &format!("{}:{name}", self.view().branch.unwrap())])
    }

    fn daemon(&self) -> Option<Pid> {
        let status: Value =
            serde_json::from_str(&self.orrerix(&["daemon", "status", "--json"])).unwrap();
        Pid::from_raw(status["pid"].as_i64()?.try_into().ok()?)
    }

    /// Ends the daemon as a crash would.
    pub(crate) fn kill_daemon(&self) {
        let daemon = self.daemon().expect("no daemon runs");
        kill_process(daemon, Signal::KILL).unwrap();
        eventually("the daemon is gone", || self.processes().iter().all(|(pid, _)| *pid != daemon));
    }

    /// Makes the daemon hang. It goes on when the result is dropped.
    pub(crate) fn freeze_daemon(&self) -> Frozen {
        let daemon = self.daemon().expect("no daemon runs");
        kill_process(daemon, Signal::STOP).unwrap();
        Frozen(daemon)
    }

    /// Waits until nothing runs on the machine but the daemon.
    #[track_caller]
    pub(crate) fn leaves_no_process(&self) {
        let daemon = self.daemon();
        eventually("every agent's processes are gone", || {
            self.processes().iter().all(|(pid, _)| Some(*pid) == daemon)
        });
    }

    /// Asserts that the ended run has left nothing but its work: no process, no change to a CLI's
    /// settings, and no file in the checkout or the worktree that is not on the branch.
    #[track_caller]
    pub(crate) fn leaves_no_trace(&self) {
        self.leaves_no_process();
        assert_eq!(self.machine.settings(), self.settings);
        assert_eq!(self.git(&["status", "--porcelain", "--ignored"]), "");
        let workdir = self.path("");
        assert_eq!(self.git(&["-C", workdir.to_str().unwrap(), "status", "--porcelain"]), "");
    }

    /// Steps into the worker's pane, and presses these keys once it shows these words.
    #[track_caller]
    pub(crate) fn press(&self, shown: &str, keys: &[&str]) {
        let (mut person, pane) = (Person::at(self), self.pane(Role::Worker).id);
        person.sees(pane, shown);
        person.press(pane, keys);
    }

    /// Its journal so far.
    pub(crate) fn facts(&self) -> Vec<Fact> {
        let entry = |line| serde_json::from_str::<Entry>(line).unwrap().fact;
        self.orrerix(&["log", "--json"]).lines().map(entry).collect()
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if !thread::panicking() {
            return;
        }
        eprintln!("Processes: {:#?}", self.processes());
        let screens =
            ["lead", "planner", "worker", "reviewer"].map(|role| vec!["screen", "--role", role]);
        for arguments in [vec!["log"], vec!["status"]].iter().chain(&screens) {
            let printed = String::from_utf8_lossy(&self.output(arguments).stdout).into_owned();
            eprintln!("$ orrerix {}", arguments.join(" "));
            printed
                .lines()
                .filter(|line| !line.is_empty())
                .for_each(|line| eprintln!("{line:.160}"));
        }
    }
}

pub(crate) struct Frozen(Pid);

impl Drop for Frozen {
    fn drop(&mut self) {
        let _ = kill_process(self.0, Signal::CONT);
    }
}
