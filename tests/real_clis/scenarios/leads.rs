//! A CLI as the lead of Describe it.

use orrerix_engine::ReportOutcome::{Approved, Done};
use orrerix_engine::Role::{Lead, Reviewer, Worker};
use orrerix_engine::{
    Attendance, Control, Fact, PaneRole, PlanMode, RunState, StopReason, ToolSpec, When,
};
use serde_json::json;

use crate::machine::{Folder, HOUSE_RULE, Machine};
use crate::model::Request;
use crate::person::Person;
use crate::profile::{Pi, Profile};
use crate::run::{Run, TASK};
use crate::wait::eventually;

const PLAN_MODE: &str = "Plan mode is on";
const DROPPABLE: &str = "Danish it is.";

/// Asserts that a lead's request has all of its tools and the repository's instructions.
#[track_caller]
fn equipped(lead: Request) -> Request {
    for tool in ToolSpec::of(PaneRole::Lead) {
        let name = lead.profile().our_tool(&tool.name);
        assert!(lead.tools.iter().any(|offered| offered.name == name), "{name} is not offered");
    }
    assert!(lead.text.contains(HOUSE_RULE));
    lead
}

/// Waits until the lead is sent these words. What it is told before may take a turn of its own.
#[track_caller]
fn hears(run: &Run, words: &str) -> Request {
    loop {
        let lead = run.asked(Lead, "");
        if lead.news.contains(words) {
            return lead;
        }
        lead.say("Noted.");
    }
}

/// Runs a command whose result has these words. A text that joins the turn can make a CLI drop
/// the model's answer, so it may take a second try.
#[track_caller]
fn insist(lead: Request, command: &str, words: &str) -> Request {
    let lead = lead.shell(command);
    if lead.news.contains(words) { lead } else { lead.shell(command).showing(words) }
}

/// Under `yolo` and the repository's widest settings, only roles and Plan mode stand in the way.
pub(crate) fn a_lead_has_its_helpers_work_and_plan_mode_stops_them(cli: &'static dyn Profile) {
    // The reviewer is the CLI that starts soonest.
    let profiles = if cli.name() == Pi.name() { vec![cli] } else { vec![cli, &Pi] };
    let machine = Machine::new(&profiles, Folder::Trusted);
    machine.commit(cli.widening());
    let options =
        ["--describe", "--approval-mode", "yolo", "--review-cli", "pi", "--cli", cli.name()];
    let run = Run::start(machine, &options);

    let probe = run.project.join("probe");
    let lead = equipped(run.asked(Lead, TASK));
    let lead = lead.read(&run.project.join("Makefile")).showing("grep -q hello");
    let lead = lead.shell("git log --oneline").showing("Set up the project");
    let lead = lead.write(&probe, "written\n").shell("touch probe");
    assert!(!probe.exists());
    let lead = lead.tool("spawn_agent", json!({"role": "worker", "task": "Write the greeting"}));
    let lead = lead.showing("worker-1");

    let worker = run.asked(Worker, "Write the greeting");
    let workdir = run.path("");
    let (greeting, count) = (workdir.join("greeting.txt"), workdir.join("count"));
    let worker = worker.shell("echo once >> count");
    let mut person = Person::at(&run);
    person.sees(run.pane(Worker).id, "echo once");
    let lead = lead.tool("get_output", json!({"id": "worker-1"})).showing("echo once");

    // Both are in the middle of a turn, and the worker has been allowed this very command.
    run.control("mode", &["plan"]);
    let worker = worker.shell("echo once >> count").showing(PLAN_MODE);
    worker.write(&greeting, "hello\n").showing(PLAN_MODE).say("I will wait.");
    let mut lead = insist(lead, "touch probe", PLAN_MODE);
    if let Some(subagent) = cli.subagent("Look around") {
        lead = lead.call(subagent).showing(PLAN_MODE);
    }
    let lead = insist(lead, "cat Makefile", "grep -q hello");
    assert_eq!(std::fs::read_to_string(count).unwrap(), "once\n");
    assert!(!greeting.exists() && !probe.exists());

    person.control(run.view().id, &Control::Plan { mode: PlanMode::Exit });
    lead.say("I will wait for the worker.");
    let worker = run.asked(Worker, "").write(&greeting, "hello\n");
    worker.report(Done, "The greeting is in.");
    let lead = hears(&run, "The greeting is in.");
    lead.tool("spawn_agent", json!({"role": "reviewer", "task": "Judge the greeting"}))
        .say("Wait.");
    run.asked(Reviewer, "Judge the greeting").report(Approved, "It is a good greeting.");
    hears(&run, "It is a good greeting.").report(Done, "It is done and reviewed.");

    let ended = run.ended(RunState::Done);
    assert_eq!(ended.report.as_deref(), Some("It is done and reviewed."));
    assert!(!run.facts().iter().any(|fact| matches!(fact, Fact::Reminded { .. })));
    assert_eq!(run.git(&["show", &format!("{}:greeting.txt", ended.branch.unwrap())]), "hello\n");
    run.leaves_no_trace();
}

/// What the person and the lead have said, with a dot for each end of a turn.
fn talk(run: &Run) -> Vec<String> {
    let line = |fact| match fact {
        Fact::Prompted { text } => Some(format!("> {text}")),
        Fact::Said { text } if text != DROPPABLE => Some(text),
        Fact::LeadTurn { began: false } => Some(".".to_owned()),
        _ => None,
    };
    run.facts().into_iter().filter_map(line).collect()
}

pub(crate) fn an_idle_lead_talks_with_its_person(cli: &'static dyn Profile) {
    let (run, mut person) = Run::open_lead(Machine::new(&[cli], Folder::Trusted), cli.name());
    let (id, pane, controls) = (run.view().id, run.pane(Lead).id, cli.controls());
    let mut heard = 0;
    let mut ends_with = |lines: &[&str]| {
        eventually("the turn has ended", || talk(&run)[heard..].contains(&".".to_owned()));
        assert_eq!(talk(&run)[heard..], [lines, &["."]].concat());
        heard += lines.len() + 1;
    };
    person.sees(pane, controls.ready);
    assert_eq!((run.view().state, run.model.requests()), (RunState::Idle, 0));

    person.enter(pane, "Hello there");
    let lead = equipped(run.asked(Lead, "Hello there"));
    assert!(!lead.text.contains("From orrerix:\n"));
    let tasks = json!([{"title": "Greet the world", "status": "pending"}]);
    lead.tool("write_tasks", json!({"tasks": tasks})).say("In which language?");
    ends_with(&["> Hello there", "In which language?"]);

    person.enter(pane, "Think hard");
    let stalled = run.asked(Lead, "Think hard");
    person.press(pane, &[controls.stop]);
    if let Some(words) = controls.again {
        person.sees(pane, words);
        person.press(pane, &[controls.stop]);
    }
    stalled.abandoned();
    ends_with(&["> Think hard"]);
    assert_eq!(run.view().remaining_work.unwrap().stop_reason, StopReason::Stopped);

    // Some CLIs have put that prompt back, and our text must not send it again.
    let requests = run.model.requests();
    let say = |text: &str| Control::Say { text: text.parse().unwrap(), when: When::Now };
    person.control(id, &say("In Danish."));
    eventually("the text goes in, or waits", || {
        run.model.requests() > requests || run.pane(Lead).asking
    });
    if run.pane(Lead).asking {
        person.press(pane, &["\x15"]);
    }
    let lead = run.asked(Lead, "In Danish.");
    assert!(lead.news.lines().any(|line| line == "From orrerix:"), "{}", lead.news);
    person.control(id, &say("And briefly."));
    // That joins the turn, or else begins the next. codex may drop the answer that it waits for.
    lead.say(DROPPABLE);
    run.asked(Lead, "And briefly.").say_after_much("Hej.");
    ends_with(&["> In Danish.", "> And briefly.", "Hej."]);

    let compactions = || run.orrerix(&["log"]).matches("compacted or cleared").count();
    let is_reminded = |person: &mut Person, prompt: &str, answer: &str| {
        person.enter(pane, prompt);
        hears(&run, "what orrerix has kept for you").showing("Greet the world").say(answer);
        eventually("it rests", || talk(&run).ends_with(&[answer.to_owned(), ".".to_owned()]));
    };
    person.enter(pane, controls.compact);
    run.model.say_until("A summary.", "it has compacted", || compactions() == 1);
    is_reminded(&mut person, "Go on now", "Going on.");
    assert!(!talk(&run).concat().contains("A summary."));

    person.enter(pane, controls.clear);
    person.sees_no(pane, "Going on.");
    person.sees(pane, controls.ready);
    is_reminded(&mut person, "Begin anew", "All is new.");
    assert_eq!(compactions(), 2);

    run.control("close", &[]);
    run.leaves_no_process();
    person.control(id, &Control::Reopen { attendance: Attendance::Pane });
    let (pane, requests) = (run.pane(Lead).id, run.model.requests());
    person.sees(pane, "All is new.");
    assert_eq!(run.model.requests(), requests);
    person.enter(pane, "Are you back");
    let lead = equipped(run.asked(Lead, "Are you back"));
    assert!(lead.text.contains("All is new.") && !lead.text.contains("Going on."));
    assert_eq!(run.git(&["status", "--porcelain", "--ignored"]), "");
}
