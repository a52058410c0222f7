//! What is asked of every CLI. Each scenario takes the CLI's profile.
//! `particular`, `copilot` and `gemini` have what is asked of one CLI alone.

pub(crate) mod approvals;
pub(crate) mod bare;
mod copilot;
mod editor;
pub(crate) mod errors;
mod gemini;
pub(crate) mod leads;
mod particular;
mod plugins;
pub(crate) mod roles;
pub(crate) mod sessions;
pub(crate) mod texts;
pub(crate) mod trust;
pub(crate) mod workflows;

use orrerix_engine::{ReportOutcome, Role, RunState};

use crate::machine::{Folder, Machine, stdout};
use crate::model::Request;
use crate::profile::Profile;
use crate::run::{Run, TASK};

/// Starts a run in which this CLI works and nobody reviews.
#[track_caller]
fn unreviewed(machine: Machine, cli: &dyn Profile, options: &[&str]) -> Run {
    Run::start(machine, &[&["--no-review", "--cli", cli.name()], options].concat())
}

/// Asserts that such a run does not start, and that its error has these words.
#[track_caller]
fn refused(machine: &Machine, cli: &dyn Profile, words: &str) {
    let mut command = machine.command(env!("CARGO_BIN_EXE_orrerix"));
    let output = command.args(["run", "--detach", "--cli", cli.name(), TASK]).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.code() == Some(1) && printed.contains(words), "{printed}");
}

/// Starts one in a trusted folder, up to the worker's first request.
#[track_caller]
fn lone_worker(cli: &'static dyn Profile) -> (Run, Request) {
    let run = unreviewed(Machine::new(&[cli], Folder::Trusted), cli, &[]);
    let request = run.asked(Role::Worker, TASK);
    (run, request)
}

/// The same in a folder that only orrerix has been told to trust.
#[track_caller]
fn trusted_worker(cli: &'static dyn Profile) -> (Run, Request) {
    let machine = Machine::new(&[cli], Folder::New);
    stdout(
        &machine.command(env!("CARGO_BIN_EXE_orrerix")).args(["trust", "--yes"]).output().unwrap(),
    );
    let run = unreviewed(machine, cli, &[]);
    let request = run.asked(Role::Worker, TASK);
    (run, request)
}

/// Has the worker do the task, and the run end with that and nothing else.
#[track_caller]
fn finish(run: &Run, worker: Request) {
    worker.write(&run.path("greeting.txt"), "hello\n").report(ReportOutcome::Done, "It is in.");
    run.ended(RunState::Done);
    assert_eq!(run.changed_files(), ["greeting.txt"]);
}

/// About 20 KB of numbered lines, with what a CLI might take for a command, a file or a key.
/// Also gives it as the model must get it.
fn long_text(cli: &dyn Profile, name: &str) -> (String, String) {
    let lines: String = (1..=400)
        .map(|line| format!("{name} {line:03}: naïve café, 日本語 & <b>\"q\"</b> $x\n"))
        .collect();
    let text = |escape| format!("!touch typed\n/clear\n{lines}{escape}[201~ See @Makefile");
    (text("\x1b"), cli.as_read(text("")))
}
