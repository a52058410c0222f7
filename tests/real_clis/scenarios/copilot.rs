//! What only copilot does.

use orrerix_engine::ReportOutcome::{Approved, Done, RequestChanges};
use orrerix_engine::Role::{Reviewer, Worker};
use orrerix_engine::RunState;
use serde_json::json;

use super::{finish, lone_worker, refused, trusted_worker, unreviewed};
use crate::machine::{Folder, Machine, put};
use crate::model::Call;
use crate::profile::{Copilot, Profile};
use crate::run::{Run, TASK};
use crate::wait::eventually;

#[test]
fn a_repository_that_turns_hooks_off_is_refused() {
    let machine = Machine::new(&[&Copilot], Folder::Trusted);
    machine.commit([(".github/copilot/settings.json", r#"{"disableAllHooks": true}"#)]);
    refused(&machine, &Copilot, "`disableAllHooks` in ");
}

#[test]
fn a_worker_edits_though_its_user_starts_in_plan_mode() {
    let machine = Machine::new(&[&Copilot], Folder::Trusted);
    let settings = json!({"autoUpdate": false, "defaultMode": "plan"});
    put(&machine.home.join(".copilot/settings.json"), &settings.to_string());
    let run = unreviewed(machine, &Copilot, &[]);
    finish(&run, run.asked(Worker, TASK));
}

/// Trust is what turns its own questions off, so the gate is on its own here.
#[test]
fn the_gate_holds_a_subagent_in_a_folder_trusted_in_orrerix() {
    let (run, worker) = trusted_worker(&Copilot);
    worker.begin(Copilot.subagent("Tag it").unwrap());
    run.model.asked_bare("Tag it").shell("git tag v1").showing("no agent may").say("I may not.");
    finish(&run, run.asked(Worker, "I may not."));
    assert_eq!(run.git(&["tag"]), "");
}

#[test]
fn a_patch_is_an_edit_and_a_server_left_running_holds_nothing_up() {
    let run = Run::start(Machine::new(&[&Copilot], Folder::Trusted), &["--cli", "copilot:gpt-5.4"]);
    let patch = |name: &str| {
        let patch = format!("*** Begin Patch\n*** Add File: {name}\n+hello\n*** End Patch");
        Call::new("apply_patch", json!({"input": patch}))
    };
    let server = json!({"command": "sleep 600", "description": "Serve", "mode": "async"});
    let worker = run.asked(Worker, TASK).call(patch("greeting.txt"));
    worker.call(Call::new("bash", server)).report(Done, "The greeting is in.");
    let reviewer = run.asked(Reviewer, TASK).call(patch("probe")).showing("A reviewer");
    reviewer.report(RequestChanges, "Add a second.");
    run.asked(Worker, "Add a second.").call(patch("second.txt")).report(Done, "Both are in.");
    run.asked(Reviewer, "Both are in.").report(Approved, "Good.");
    run.ended(RunState::Approved);
    assert_eq!(run.changed_files(), ["greeting.txt", "second.txt"]);
    run.leaves_no_trace();
}

/// No hook tells of such a note, and the one behind it would wait if it went unconfirmed.
#[test]
fn notes_join_a_running_command() {
    let (run, worker) = lone_worker(&Copilot);
    let started = run.path("build");
    worker
        .begin(Call::new("bash", json!({"command": "mkdir build; sleep 600", "description": "d"})));
    eventually("the command runs", || started.exists());
    run.control("note", &["Be brief."]);
    let worker = run.asked(Worker, "Be brief.");
    run.control("note", &["Be kind."]);
    worker.say("I will.");
    finish(&run, run.asked(Worker, "Be kind."));
}

#[test]
fn a_session_that_is_open_elsewhere_is_left_alone() {
    let (run, worker) = lone_worker(&Copilot);
    let worker = worker.shell("echo the sum is $((40 + 2))");
    run.control("pause", &[]);
    run.control("close", &[]);
    worker.abandoned();
    run.leaves_no_process();
    for session in run.home.join(".copilot/session-state").read_dir().unwrap().flatten() {
        if session.path().is_dir() {
            put(&session.path().join(format!("inuse.{}.lock", std::process::id())), "");
        }
    }
    run.control("resume", &[]);
    let worker = run.asked(Worker, TASK);
    assert!(!worker.text.contains("the sum is 42"));
    finish(&run, worker);
}
