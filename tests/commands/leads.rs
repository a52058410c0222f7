//! `run --describe`: a lead and its helpers, played by the test.

use orrerix_engine::{HoldReason, RunKind, RunState, RunView, StopReason};
use serde_json::{Value, json};

use crate::support::{Agent, Rig, assert_has, read, write};

#[track_caller]
fn tool(agent: &mut Agent, name: &str, arguments: Value) -> Value {
    let printed = agent.sh(&call(name, &arguments));
    serde_json::from_str(&printed).unwrap()
}

#[track_caller]
fn refusal(agent: &mut Agent, name: &str, arguments: Value) -> String {
    let (code, printed) = agent.try_sh(&call(name, &arguments));
    assert_eq!(code, 1, "{printed}");
    printed
}

fn call(name: &str, arguments: &Value) -> String {
    format!("orrerix tool {name} {}", shlex::try_quote(&arguments.to_string()).unwrap())
}

/// The lead opens a worker, which runs this shell text and reports. Gives what the lead is told.
#[track_caller]
fn delegate(rig: &Rig, lead: &mut Agent, arguments: Value, work: &str) -> String {
    tool(lead, "spawn_agent", arguments);
    rig.agent("worker").work(work);
    lead.brief()
}

fn started(rig: &Rig, arguments: &str) -> Agent {
    rig.start(&format!("--describe {arguments}"));
    let mut lead = rig.agent("lead");
    lead.brief();
    lead
}

#[test]
fn a_lead_has_work_done_checked_and_reviewed_and_it_is_applied() {
    let rig = Rig::new();
    let line = "run --describe 'Add a line' --check 'grep -q seven app.txt'";
    let running = rig.spawn(line);
    let mut lead = rig.agent("lead");
    assert_has(&lead.brief(), "Add a line");
    assert_eq!(lead.sh("pwd"), rig.dir.to_str().unwrap());
    let opened = tool(&mut lead, "spawn_agent", json!({ "role": "worker", "task": "Add seven" }));
    assert_eq!(opened["id"], "worker-1");
    let mut worker = rig.agent("worker");
    worker.work("echo eight >> app.txt");
    assert_has(&worker.work("sed -i s/eight/seven/ app.txt"), "A check failed");
    assert_has(&lead.brief(), "Its branch is orrerix/add-seven");

    tool(&mut lead, "spawn_agent", json!({ "role": "reviewer", "task": "Review it" }));
    let mut reviewer = rig.agent("reviewer");
    assert_eq!(reviewer.sh("pwd"), worker.sh("pwd"));
    assert_has(&refusal(&mut reviewer, "close_agent", json!({ "id": "lead" })), "close_agent");
    reviewer.answer("approved", "Good.");
    assert_has(&lead.brief(), "`reviewer-1` reports `approved`");
    lead.report("done", "It is on orrerix/add-seven.");
    let ended = running.end().with(0);
    assert_eq!(rig.sh("git status --porcelain"), "");
    let after = rig.session(&["diff", "apply", "clean"]);
    insta::assert_snapshot!(rig.transcript(line, &ended) + &after);
    assert_has(&read(rig.dir.join("app.txt")), "seven");
}

#[test]
fn the_work_of_several_workers_is_shown_applied_and_cleaned_branch_by_branch() {
    let rig = Rig::new();
    let mut lead = started(&rig, "'Add two files'");
    for name in ["a", "b"] {
        let worker =
            json!({ "role": "worker", "task": "Add a file", "branch": format!("file {name}1") });
        delegate(&rig, &mut lead, worker, &format!("echo {name} > {name}.txt"));
    }
    let stacked = json!({ "role": "worker", "task": "Go on", "base": "orrerix/file-a1" });
    delegate(&rig, &mut lead, stacked, "cp a.txt c.txt");
    tool(&mut lead, "spawn_agent", json!({ "role": "worker", "task": "x", "base": "nowhere" }));
    assert_has(&lead.brief(), "`nowhere` is no branch");
    lead.report("done", "Done.");
    rig.ok("wait");

    assert_has(&rig.fails("apply", 1), "--branch: orrerix/file-a1, orrerix/file-b1, orrerix/go-on");
    assert_has(&rig.fails("diff --branch nope", 1), "has no branch `nope`");
    assert_has(&rig.ok("diff --branch worker-2"), "+++ b/b.txt");
    rig.ok("apply --branch file-a1");
    rig.ok("apply --branch orrerix/go-on");
    assert_has(&rig.ok("clean"), "neither merged nor applied (orrerix/file-b1)");
    rig.ok("apply");
    assert_eq!(rig.sh("cat a.txt b.txt c.txt"), "a\nb\na");
    assert_has(&rig.ok("clean"), "removed");
    assert_eq!(rig.sh("git for-each-ref --format='%(refname)'"), "refs/heads/main");
}

#[test]
fn work_is_applied_in_the_middle_of_a_task_and_again_when_it_has_been_undone() {
    let rig = Rig::new();
    let mut lead = started(&rig, "'Add a file'");
    tool(&mut lead, "spawn_agent", json!({ "role": "worker", "task": "Add a file" }));
    let mut worker = rig.agent("worker");
    worker.work("touch new");
    tool(&mut lead, "spawn_agent", json!({ "role": "reviewer", "task": "Review it" }));
    lead.brief();
    rig.agent("reviewer").answer("request-changes", "Nobody needs it.");
    lead.brief();
    let applied = rig.ok("apply");
    assert_has(&applied, "asked for changes");
    assert!(!applied.contains("orrerix clean"), "{applied}");

    tool(&mut lead, "send_input", json!({ "id": "worker-1", "text": "Take it out" }));
    worker.work("rm new");
    assert_has(&lead.brief(), "It changes no file.");
    assert_eq!(rig.sh("git diff --stat main orrerix/add-file"), "");
    rig.ok("apply");
    assert_eq!(rig.sh("git status --porcelain"), "");
}

#[test]
fn json_has_the_remaining_work_and_resume_goes_on_with_checklist_and_worktree() {
    let rig = Rig::new();
    rig.configure("[defaults]\ncli = 'puppet'\n[agent]\nauto_continue = true", "");
    let running = rig.spawn("run --describe 'Do two things' --json");
    let mut lead = rig.agent("lead");
    lead.brief();
    let tasks =
        json!([{ "title": "One", "status": "pending" }, { "title": "Two", "status": "pending" }]);
    let ids =
        tool(&mut lead, "write_tasks", json!({ "goal": "Both", "tasks": tasks }))["tasks"].clone();
    let linked = json!({ "role": "worker", "task": "Do one", "work_item_id": ids[0]["id"] });
    delegate(&rig, &mut lead, linked, "touch one");
    lead.report("done", "One is done.");
    let first: RunView = running.end().with(0).json();
    let left = first.remaining_work.unwrap();
    assert_eq!((first.kind, left.stop_reason), (RunKind::Describe, StopReason::TurnEnded));
    assert_eq!(json!(left.tasks), json!([{ "id": "t2", "title": "Two", "status": "pending" }]));

    let running = rig.spawn(&format!("run --describe --resume {} 'Continue' --json", first.id));
    let mut lead = rig.agent("lead");
    assert_has(&lead.brief(), "- `t2` [pending] Two");
    let linked =
        json!({ "role": "worker", "task": "Do two", "work_item_id": "t2", "in": "worker-1" });
    delegate(&rig, &mut lead, linked, "mv one two");
    lead.report("done", "Both are done.");
    let second: Value = running.end().with(0).json();
    assert_eq!(second.get("remaining_work"), None);
    assert_eq!(second["checklist"]["summary"], "Tasks complete");
    rig.ok("apply");
    assert_eq!(rig.sh("git status --porcelain"), "?? two");
}

#[test]
fn a_plan_is_proposed_rejected_approved_afresh_and_saved_out_of_gits_sight() {
    let rig = Rig::new();
    let mut lead = started(&rig, "'Validate input' --approval-mode plan");
    let worker = json!({ "role": "worker", "task": "Do it" });
    assert_has(&refusal(&mut lead, "spawn_agent", worker.clone()), "`propose_plan`");
    tool(&mut lead, "propose_plan", json!({ "plan": "# Rewrite all" }));
    assert_has(&rig.held_on(HoldReason::Gate), "# Rewrite all");
    rig.ok("reject --why 'Too much.'");
    assert_has(&lead.brief(), "Too much.");
    tool(&mut lead, "propose_plan", json!({ "plan": "# Check the name\n\nOnly that." }));
    assert_has(&rig.ok("mode yolo"), "once Plan mode ends");
    rig.ok("approve --fresh");
    lead.ends();
    let mut lead = rig.agent("lead");
    let told = lead.brief();
    assert_has(&told, "Implement the plan.");
    assert_has(&told, "Only that.");
    let view = rig.status();
    assert_eq!((view.planning, view.approval_mode.as_str()), (false, "yolo"));
    assert_eq!(read(&*view.lead.unwrap().plan.unwrap()), "# Check the name\n\nOnly that.\n");
    assert_has(&rig.sh("ls .orrerix/plans"), "check-name-");
    assert_eq!(rig.sh("git status --porcelain"), "");
    assert_has(&delegate(&rig, &mut lead, worker, "touch checked"), "checked (added)");
}

#[test]
fn a_plain_folder_is_changed_in_place_until_it_becomes_a_repository() {
    let rig = Rig::in_folder("notes".as_ref());
    let mut lead = started(&rig, "'Tidy up' --approval-mode plan");
    tool(&mut lead, "propose_plan", json!({ "plan": "Tidy." }));
    rig.ok("approve");
    lead.brief();
    let opened =
        tool(&mut lead, "spawn_agent", json!({ "role": "worker", "task": "Tidy", "branch": "b" }));
    assert_has(opened["result"].as_str().unwrap(), "`branch` and `base` were ignored");
    rig.agent("worker").work("touch tidy");
    assert_has(&lead.brief(), "It changes 1 file, +0 -0: tidy (added)");
    assert!(rig.dir.join("tidy").exists());

    rig.sh("git init -q -b main && git add app.txt && git commit -qm Start");
    let told = delegate(
        &rig,
        &mut lead,
        json!({ "role": "worker", "task": "More" }),
        "test ! -e tidy; touch more",
    );
    assert_has(&told, "Its branch is orrerix/more");
    assert!(!rig.dir.join("more").exists());
}

#[test]
fn a_lead_runs_a_workflow_that_was_saved_after_it_opened() {
    let rig = Rig::new();
    let mut lead = started(&rig, "'Look around'");
    write(
        &rig.dir.join(".orrerix/workflows/look.toml"),
        "[[steps]]\nid = 'see'\ntask = 'See {{args.what}}'",
    );
    rig.ok("say 'Run look'");
    assert_has(&lead.brief(), "Run look");
    let started =
        tool(&mut lead, "run_workflow", json!({ "name": "look", "args": { "what": "all" } }));
    assert_eq!(started["id"], "workflow-1");
    assert_has(&rig.agent("step").answer("done", "All is well."), "See all");
    let told = lead.brief();
    assert_has(&told, "`workflow-1` (look) has completed");
    assert_has(&told, "All is well.");
}

#[test]
fn a_killed_daemon_holds_the_task_and_resume_reopens_lead_and_helper() {
    let rig = Rig::new();
    let mut lead = started(&rig, "'Add a file'");
    tool(&mut lead, "spawn_agent", json!({ "role": "worker", "task": "Add it" }));
    let mut worker = rig.agent("worker");
    worker.brief();
    worker.sh("touch half");
    rig.kill_daemon();
    rig.held_on(HoldReason::Restart);
    assert_has(&rig.ok("diff"), "half");

    let id = rig.status().id;
    let running = rig.spawn(&format!("run --resume {id} 'Go on, please'"));
    let [mut lead, mut worker] = rig.agents(["lead", "worker"]);
    let told = lead.brief();
    assert_has(&told, "Go on, please");
    assert_has(&told, "`worker-1` is working");
    assert_has(&worker.work("test -e half"), "was interrupted");
    while !lead.brief().contains("reports `done`") {}
    lead.report("done", "Done.");
    running.end().with(0);
    assert_eq!(rig.status().state, RunState::Done);
}

#[test]
fn plan_mode_holds_a_steps_run_until_it_is_turned_off() {
    let rig = Rig::new();
    let run = rig.start("'Add a file' --no-review").id;
    let mut worker = rig.agent("worker");
    assert_has(&rig.ok("mode plan"), &format!("orrerix plan {run} exit"));
    worker.work("touch new");
    rig.held_on(HoldReason::PlanMode);
    assert_has(&rig.fails("resume", 1), "orrerix plan exit");
    assert_has(&rig.fails("say hello", 1), "has no lead");
    assert_has(&rig.fails(&format!("run --resume {run} More"), 1), "has no lead to resume");
    rig.ok("plan exit");
    rig.ok("wait");
}
