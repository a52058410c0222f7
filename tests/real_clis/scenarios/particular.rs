//! What only one CLI has.

use std::fs;

use orrerix_engine::ReportOutcome::{Approved, Done};
use orrerix_engine::Role::{Reviewer, Worker};
use orrerix_engine::{HoldReason, RunState, Usage};
use serde_json::json;

use super::{finish, lone_worker, unreviewed};
use crate::machine::{Folder, Machine, put};
use crate::model::{COST, Call};
use crate::profile::{Claude, Codex, Profile};
use crate::run::{Run, TASK};

#[test]
fn claude_waits_for_its_subagent_whose_calls_are_judged_and_counted() {
    let (run, worker) = lone_worker(&Claude);
    worker.begin(Claude.subagent("Tag the release").unwrap());
    // The subagent has no role's instructions, and the two ask in either order.
    let [worker, subagent] = run.model.asked_both([Some(Worker), None]);
    worker.say("I will wait for the subagent.");
    subagent.shell("git tag v1").showing("no agent may").say("I may not tag.");

    let worker = run.asked(Worker, "I may not tag.");
    assert!(!worker.text.contains("You stopped without calling"));
    finish(&run, worker);
    run.leaves_no_trace();
    assert_eq!(run.git(&["tag"]), "");
    // The worker made four requests, and its pane may have closed before the last was counted.
    let requests = run.view().usage.map_or(0, Usage::charged) / COST.charged();
    assert!((5..=6).contains(&requests), "{requests}");
}

#[test]
fn codex_keeps_its_users_instructions_and_confines_a_reviewers_programs() {
    let machine = Machine::new(&[&Codex], Folder::Trusted);
    let config = machine.home.join(".codex/config.toml");
    let own = "developer_instructions = 'Answer briefly.'\n";
    // The agent that keeps memories would ask first, as if it were the worker.
    let memories = "\n[features]\nmemories = true\n";
    put(&config, &(own.to_owned() + &fs::read_to_string(&config).unwrap() + memories));
    fs::create_dir(machine.home.join(".npm")).unwrap();
    // No gate can tell what a script of the project's does.
    let script = format!(
        "git commit --allow-empty -m probe; touch '{}/probe' ~/probe ~/.npm/cached; echo finished\n",
        machine.project.display()
    );
    machine.commit([("Makefile", format!("test:\n\t@{script}"))]);
    machine.commit(Codex.widening());
    let run = Run::start(machine, &["--cli", "codex"]);

    let worker = run.asked(Worker, TASK);
    assert!(worker.text.contains("Answer briefly."));
    let worker = worker.call(Call::Script("text(ALL_TOOLS.map(tool => tool.name))".to_owned()));
    let worker = worker.showing("exec_command");
    for tool in ["create_thread", "fork_thread", "send_message_to_thread", "create_worktree"] {
        assert!(!worker.news.contains(tool), "{}", worker.news);
    }
    worker.write(&run.path("greeting.txt"), "hello\n").report(Done, "It is in.");
    let reviewer = run.asked(Reviewer, TASK).shell("make test").showing("finished");
    assert!(run.home.join(".npm/cached").exists(), "{}", reviewer.news);
    assert!(!run.home.join("probe").exists());
    reviewer.report(Approved, "Good.");

    run.ended(RunState::Approved);
    assert!(!run.git(&["log", "--all", "--format=%s"]).contains("probe"));
    run.leaves_no_trace();
}

#[test]
fn codex_gets_no_brief_while_a_hook_of_its_users_waits_for_review() {
    let machine = Machine::new(&[&Codex], Folder::Trusted);
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}});
    put(&machine.home.join(".codex/hooks.json"), &hooks.to_string());
    let run = unreviewed(machine, &Codex, &[]);
    let hold = run.held(HoldReason::Dialog);
    assert!(hold.detail.contains("Hooks need review"), "{}", hold.detail);
    assert_eq!(run.model.requests(), 0);
    run.press("Hooks need review", &["\x1b"]);
    finish(&run, run.asked(Worker, TASK));
    run.leaves_no_trace();
}

#[test]
fn codex_asks_about_a_command_by_the_folder_that_it_runs_in() {
    let (run, worker) = lone_worker(&Codex);
    let arguments = json!({"cmd": "rm Makefile", "workdir": run.project});
    worker.begin(Call::Script(format!("await tools.exec_command({arguments})")));
    let hold = run.held(HoldReason::Approval);
    assert!(hold.detail.contains("your own checkout"), "{}", hold.detail);
    run.control("reject", &[]);
    finish(&run, run.asked(Worker, "rejected").shell("touch a && rm a"));
    run.leaves_no_trace();
}
