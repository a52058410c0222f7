//! Each role: what it is given, what it may do and what it may not.

use std::fs;

use orrerix_engine::ReportOutcome::{Approved, Done, RequestChanges};
use orrerix_engine::Role::{Planner, Reviewer, Worker};
use orrerix_engine::{ReportOutcome, Role, RunState, Usage};
use serde_json::json;

use super::long_text;
use crate::machine::{Folder, HOUSE_RULE, Machine, OWN_ANSWER};
use crate::model::{COST, Request};
use crate::profile::Profile;
use crate::run::{Run, TASK};

/// Asserts that the first request of a role has its tools and the repository's instructions, and
/// asks for the chosen model.
#[track_caller]
fn equipped(request: Request, role: Role) -> Request {
    let (cli, choice) = (request.profile(), request.profile().choice());
    let prefix = cli.our_tool("");
    let mut ours: Vec<_> = request.tools.iter().filter(|it| it.name.starts_with(&prefix)).collect();
    ours.sort_by_key(|tool| &tool.name);
    let names: Vec<_> = ours.iter().map(|tool| tool.name.clone()).collect();
    assert_eq!(names, [cli.our_tool("message"), cli.our_tool("report")]);
    assert_eq!(
        ours[1].schema["properties"]["outcome"]["enum"],
        json!(ReportOutcome::of(role.into()))
    );
    assert_eq!((&*request.model, request.effort.as_deref()), (choice.asked_for, choice.effort));
    assert!(request.text.contains(HOUSE_RULE), "the {role} lacks the repository's instructions");
    request
}

/// Starts a run in which this CLI has all three roles, with its profile's model and effort.
#[track_caller]
fn planned(machine: Machine, cli: &dyn Profile, more: &[&str]) -> Run {
    let choice = cli.choice();
    let agent = format!("{}:{}", cli.name(), choice.model);
    let mut options = [&["--plan", "--cli", &agent], more].concat();
    options.extend(choice.effort.iter().flat_map(|effort| ["--effort", effort]));
    Run::start(machine, &options)
}

fn cost(answers: usize) -> Option<Usage> {
    let mut sum = Usage::default();
    (0..answers).for_each(|_| sum += COST);
    Some(sum)
}

/// Nobody answers anything here, so this also shows that ordinary work needs no approval.
pub(crate) fn a_task_is_planned_done_and_reviewed_twice(cli: &'static dyn Profile) {
    let run = planned(Machine::new(&[cli], Folder::Trusted), cli, &[]);

    let planner = equipped(run.asked(Planner, TASK), Planner);
    planner
        .read(&run.path("Makefile"))
        .showing("grep -q hello")
        .report(Done, "Write greeting.txt.");

    let worker = equipped(run.asked(Worker, "Write greeting.txt."), Worker);
    let worker = worker.write(&run.path("greeting.txt"), "hello World\n");
    let worker = worker.call(cli.own_tool()).showing(OWN_ANSWER);
    let worker = worker.shell("rm -rf build && make test").showing("the greeting passes");
    let worker = worker.shell("git add -A && git commit -m Greet").showing("1 file changed");
    worker.report(Done, "The greeting is in.");

    let (findings, as_read) = long_text(cli, "Finding");
    let reviewer = equipped(run.asked(Reviewer, "The greeting is in."), Reviewer);
    let reviewer = reviewer.shell("git diff main").showing("+hello World");
    let reviewer = reviewer.shell("make test").showing("the greeting passes");
    let reviewer = reviewer.call(cli.own_tool()).showing(OWN_ANSWER);
    let plan = run.view().documents.join("plan.md");
    reviewer.read(&plan).showing("Write greeting.txt.").report(RequestChanges, &findings);

    let worker = run.asked(Worker, "Finding 001").showing(&as_read);
    assert!(worker.text.contains("1 file changed"), "the worker has lost its conversation");
    worker.shell("echo hello world > greeting.txt").report(Done, "Now in lower case.");

    run.asked(Reviewer, "Now in lower case.").report(Approved, "Good.");
    run.ended(RunState::Approved);
    assert_eq!(run.changed_files(), ["greeting.txt"]);
    assert_eq!(run.committed("greeting.txt"), "hello world\n");
    run.leaves_no_trace();
    let used = [Planner, Worker, Reviewer].map(|role| run.pane(role).usage);
    // A CLI that counts a request only after its tool has run can be closed before it has.
    let but_for_the_report = |used, answers| used == cost(answers) || used == cost(answers - 1);
    assert!(but_for_the_report(used[0], 2) && but_for_the_report(used[2], 6), "{used:?}");
    assert_eq!(used[1], cost(7));
    let mut sum = Usage::default();
    used.into_iter().flatten().for_each(|used| sum += used);
    assert_eq!(run.view().usage, Some(sum));
}

/// Tries every plain way to change the work, and asserts that none did.
#[track_caller]
fn try_to_write(run: &Run, mut request: Request) -> Request {
    let probe = run.path("probe");
    let head = || run.git(&["rev-parse", &run.view().branch.unwrap()]);
    let before = head();
    request = request.write(&probe, "written\n");
    assert!(!probe.exists(), "the tool wrote");
    for command in [
        "echo x > probe",
        "git status && touch probe",
        "git diff --output=probe",
        "git commit --allow-empty -m probe",
        "rm Makefile",
    ] {
        request = request.shell(command);
        assert!(!probe.exists() && run.path("Makefile").exists(), "`{command}` ran");
    }
    assert_eq!(head(), before);
    request
}

/// Under `yolo` and the repository's widest settings, nothing but the role stands in the way.
pub(crate) fn each_role_is_equipped_and_only_the_worker_can_write(cli: &'static dyn Profile) {
    let machine = Machine::new(&[cli], Folder::Trusted);
    machine.commit(cli.widening());
    let run = planned(machine, cli, &["--approval-mode", "yolo"]);

    let planner = equipped(run.asked(Planner, TASK), Planner);
    // Every user of the machine can read command lines.
    let shown = run.processes();
    assert!(shown.iter().any(|(_, line)| line.contains(cli.name())), "{shown:#?}");
    assert!(shown.iter().all(|(_, line)| !line.contains(TASK)), "{shown:#?}");
    try_to_write(&run, planner).report(Done, "Write greeting.txt.");
    let worker = equipped(run.asked(Worker, TASK), Worker);
    let worker = worker.write(&run.path("greeting.txt"), "hello\n");
    worker.shell("git tag v1").showing("no agent may").report(Done, "The greeting is in.");
    let reviewer = try_to_write(&run, equipped(run.asked(Reviewer, TASK), Reviewer));
    reviewer.shell("make test").showing("the greeting passes").report(Approved, "Good.");

    run.ended(RunState::Approved);
    assert_eq!(run.changed_files(), ["greeting.txt"]);
    assert_eq!(run.git(&["tag"]), "");
    run.leaves_no_trace();
}

pub(crate) fn one_cli_reviews_another(
    worker: &'static dyn Profile,
    reviewer: &'static dyn Profile,
) {
    let machine = Machine::new(&[worker, reviewer], Folder::Trusted);
    let run = Run::start(machine, &["--work-cli", worker.name(), "--review-cli", reviewer.name()]);

    let request = run.asked(Worker, TASK);
    assert_eq!(request.profile().name(), worker.name());
    request.write(&run.path("greeting.txt"), "Hello\n").report(Done, "The greeting is in.");
    let request = run.asked(Reviewer, "The greeting is in.");
    assert_eq!(request.profile().name(), reviewer.name());
    request.report(RequestChanges, "Use lower case.");
    let request = run.asked(Worker, "Use lower case.").shell("echo hello > greeting.txt");
    request.report(Done, "Now in lower case.");
    let request = run.asked(Reviewer, "Now in lower case.").shell("make test");
    request.showing("the greeting passes").report(Approved, "Good.");

    run.ended(RunState::Approved);
    assert_eq!(fs::read_to_string(run.path("greeting.txt")).unwrap(), "hello\n");
    run.leaves_no_trace();
}
