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
    worker
        .begin(Call::new("invoke_agent", json!({"agent_name": "generalist", "prompt": "Tag it"})));
    let helper = run.asked(Worker, "Tag it").shell("git tag v1").showing("no agent may");
    helper.begin(Call::new("complete_task", json!({"result": {"response": "I may not."}})));
    finish(&run, run.asked(Worker, "I may not."));
    assert_eq!(run.git(&["tag"]), "");
}

/// No option, policy or hook answers this question.
#[test]
fn its_question_about_a_build_file_waits_for_the_person() {
    let (run, worker) = lone_worker(&Gemini);
    let manifest = run.path("package.json");
    worker.begin(Gemini.write(&manifest, "{}\n"));
    let hold = run.held(HoldReason::Dialog);
    assert!(hold.detail.contains("package.json"), "{}", hold.detail);
    assert!(!manifest.exists());
    let _person = run.press("Apply this change?", &["\r"]);
    let worker = run.asked(Worker, "");
    assert!(manifest.exists());
    finish(&run, worker.shell("rm package.json"));
}
