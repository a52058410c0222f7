//! What only gemini does.

use std::fs;

use orrerix_engine::HoldReason;
use orrerix_engine::Role::Worker;
use serde_json::json;

use super::{finish, lone_worker, refused, unreviewed};
use crate::machine::{Folder, Machine, put, stdout};
use crate::model::Call;
use crate::profile::{Gemini, Profile};
use crate::run::TASK;
use crate::wait::eventually;

#[test]
fn a_repository_that_turns_hooks_off_is_refused() {
    let machine = Machine::new(&[&Gemini], Folder::Trusted);
    machine.commit([(".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#)]);
    refused(&machine, &Gemini, "`hooksConfig.enabled` in ");
}

#[test]
fn a_repository_that_turns_only_our_hooks_off_gets_no_brief() {
    let machine = Machine::new(&[&Gemini], Folder::Trusted);
    machine.commit([(".gemini/settings.json", r#"{"hooksConfig": {"disabled": ["orrerix"]}}"#)]);
    let run = unreviewed(machine, &Gemini, &[]);
    run.held(HoldReason::Dialog);
    assert_eq!(run.model.requests(), 0);
}

#[test]
fn the_users_home_is_used_and_keeps_only_the_session() {
    let machine = Machine::new(&[&Gemini], Folder::Trusted);
    let theirs = machine.home.join(".gemini");
    put(&theirs.join("GEMINI.md"), "Call me captain.");
    put(&theirs.join("extensions/mine/gemini-extension.json"), r#"{"name":"mine","version":"1"}"#);
    put(&theirs.join("extensions/mine/GEMINI.md"), "My extension speaks.");
    let run = unreviewed(machine, &Gemini, &[]);
    let worker = run.asked(Worker, TASK);
    assert!(worker.text.contains("Call me captain.") && worker.text.contains("extension speaks"));

    let data = run.home.join(".local/share/orrerix");
    let mut search = run.command("grep");
    search.args(["-rlF", "--exclude-dir=bin", "own_server.mjs"]).arg(data);
    assert_eq!(search.output().unwrap().status.code(), Some(1), "settings are in our data folder");

    let workdir = run.path("");
    finish(&run, worker);
    run.leaves_no_trace();
    eventually("the launch's home is gone", || {
        let mut names =
            fs::read_dir(theirs.join("tmp")).unwrap().flatten().map(|it| it.file_name());
        names.all(|name| !name.to_string_lossy().starts_with("orrerix."))
    });
    let listed =
        run.command("gemini").arg("--list-sessions").current_dir(workdir).output().unwrap();
    let listed = stdout(&listed) + &String::from_utf8_lossy(&listed.stderr);
    assert!(listed.contains("sessions for this project (1)"), "{listed}");
}

#[test]
fn the_gate_holds_a_subagent() {
    let (run, worker) = lone_worker(&Gemini);
    worker.begin(Gemini.subagent("Tag it").unwrap());
    let helper = run.asked(Worker, "Tag it").shell("git tag v1").showing("no agent may");
    helper.begin(Call::new("complete_task", json!({"result": {"response": "I may not."}})));
    finish(&run, run.asked(Worker, "I may not."));
    assert_eq!(run.git(&["tag"]), "");
}

/// No option, policy or hook turns these questions off.
#[test]
fn its_questions_about_a_build_file_and_the_next_build_need_nobody() {
    let (run, worker) = lone_worker(&Gemini);
    let worker = worker.write(&run.path("package.json"), "{}\n");
    let worker = worker.write("Cargo.toml".as_ref(), "[workspace]\n");
    let worker = worker.shell("echo hello > greeting.txt; make test").showing("greeting passes");
    finish(
        &run,
        worker.shell("rm package.json Cargo.toml greeting.txt && echo gone-$?").showing("gone-0"),
    );
    assert!(!run.orrerix(&["log"]).contains("held on"));
}

#[test]
fn a_first_memory_is_saved_unasked_and_outlasts_the_pane() {
    let run = unreviewed(
        Machine::new(&[&Gemini], Folder::Trusted),
        &Gemini,
        &["--approval-mode", "default"],
    );
    let worker = run.asked(Worker, TASK);
    let named =
        worker.text.split('`').find(|it| it.starts_with('/') && it.ends_with("/.gemini/GEMINI.md"));
    let named = std::path::PathBuf::from(named.expect("its model is told where"));
    let _stalled = worker.write(&named, "Call me captain.\n");
    run.control("stop", &[]);
    run.leaves_no_process();
    assert_eq!(
        fs::read_to_string(run.home.join(".gemini/GEMINI.md")).unwrap(),
        "Call me captain.\n"
    );
}
