//! Whole runs, pinned line by line.

use std::fmt::Write;

use insta::assert_snapshot;
use orrerix_engine::{Action, Control, Event, Job, Program, Signal, Span, ToolCall};
use serde_json::json;

use crate::support::*;

fn job(job: &Job) -> String {
    match job {
        Job::Prepare { name, known: None, .. } => format!("make the workspace {name}"),
        Job::Prepare { .. } => "see that the workspace stands".to_owned(),
        Job::Snapshot { .. } => "snapshot".to_owned(),
        Job::Seal { tree, message, .. } => format!("commit {tree:.4} as {message:?}"),
        other => format!("{other:?}"),
    }
}

fn action(action: &Action) -> String {
    match action {
        Action::Open(launch) => match &launch.program {
            Program::Agent(it) => {
                let session = it.session.as_ref().map_or("a new session", |id| id.as_str());
                let role = launch.agent_role().unwrap();
                format!("open pane {}: {role} on {}, {session}", launch.pane.number, it.agent)
            }
            Program::Command(line) => format!("open pane {}: {line}", launch.pane.number),
        },
        Action::Deliver(pane, it) => format!("tell pane {}: {:.50}…", pane.number, it.text),
        Action::Interrupt(pane) => format!("interrupt pane {}", pane.number),
        Action::Close(pane) => format!("close pane {}", pane.number),
        Action::Reap(_, process) => format!("reap pid {}", process.pid),
        Action::Work(order) => job(&order.job),
        Action::Write(_, document) => format!("write {}", document.name),
        Action::Announce(_, notice) => format!("announce {}\n{}", notice.title, notice.body),
        other => format!("{other:?}"),
    }
}

/// Events, each followed by its facts (`#`) and actions (`>`). Those that gave neither are left out.
pub(crate) fn transcript(run: &Run) -> String {
    let mut text = String::new();
    for step in run.history() {
        if step.outcome.actions.is_empty() && step.outcome.journal.is_empty() {
            continue;
        }
        let event = match &step.event {
            Event::Start(_) | Event::StartWorkflow(_) => "start".to_owned(),
            Event::Control(_, control) => serde_json::to_string(control).unwrap(),
            Event::Signal(pane, Signal::Exited(exit)) => {
                format!("pane {} exits: {:?}", pane.number, exit.code)
            }
            Event::Call(pane, ToolCall::Report(it)) => {
                format!("pane {} reports {}", pane.number, it.outcome)
            }
            Event::Worked(..) => "the job is done".to_owned(),
            other => format!("{other:?}"),
        };
        writeln!(text, "{event}").unwrap();
        let facts = step.outcome.journal.iter().map(|entry| format!("# {entry}"));
        for line in facts.chain(step.outcome.actions.iter().map(|it| format!("> {}", action(it)))) {
            writeln!(text, "    {}", line.replace('\n', "\n      ")).unwrap();
        }
    }
    text
}

#[test]
fn plan_work_check_review_fix_approve() {
    let mut run = start(json!({ "plan": true, "check": ["make test"], "review_cli": "other:big" }));
    assert_eq!(run.chip(), "quick · planning");
    run.report(Planner, Done, "Trim the name.").unwrap();
    assert_eq!(run.chip(), "quick 1/3 · working");
    run.work("Trimmed it.");
    assert_eq!(run.chip(), "quick 1/3 · checking");
    run.end_command(0, "");
    assert_eq!(run.chip(), "quick 1/3 · reviewing");
    run.reject_work("Tabs remain.");
    assert_eq!(run.chip(), "quick 2/3 · fixing");
    run.wait(Span::seconds(90));
    run.work("Tabs too.");
    run.end_command(0, "");
    assert_eq!(run.chip(), "quick 2/3 · reviewing");
    run.approve_work();
    assert_eq!(run.chip(), "quick · approved");
    assert!(run.group().is_settled());
    assert_snapshot!(transcript(&run));
}

#[test]
fn work_without_a_review() {
    let mut run = start(json!({ "no_review": true }));
    assert_eq!(run.chip(), "quick · working");
    run.work("Trimmed it.");
    assert_eq!(run.chip(), "quick · done");
    assert_snapshot!(transcript(&run));
}

#[test]
fn the_last_round_a_crash_and_a_stop() {
    let mut run = start(json!({ "rounds": 1 }));
    run.has_session(Worker, "session-1");
    run.work("Trimmed it.");
    run.reject_work("Tabs remain.");
    assert_eq!(run.chip(), "quick · held: review-limit");
    run.resume();
    run.crash(Span::minutes(600));
    run.settle();
    run.resume();
    run.control(Control::Stop).unwrap();
    assert_eq!(run.chip(), "quick · stopped");
    assert_snapshot!(transcript(&run));
}
