//! Tool calls that wait for a person.

use orrerix_engine::{
    Action, ApprovalMode, Attempt, Control, Event, HoldReason, Intent, Refusal, Reply, Role,
    RunState, Span, Verdict,
};
use serde_json::json;

use crate::support::*;

const APPROVE: Control = Control::Approve { request: None, fresh: false };
const ALLOWED: Reply = Reply::Verdict(Verdict::Allow);

fn edit(run: &mut Run, role: Role, file: &str) -> Reply {
    let dir = run.view().workdir.unwrap();
    let attempt = Attempt {
        tool: "Write".into(),
        intent: Intent::Edit(vec![dir.join(file).into()]),
        digest: "same".into(),
        cwd: dir,
        home: None,
        scratch: Vec::new(),
        patience: Span::minutes(5),
    };
    let pane = run.pane(role).unwrap();
    let reply = run.send(Event::Attempt(pane, Box::new(attempt))).unwrap();
    run.settle();
    reply
}

fn rulings(run: &Run) -> Vec<Verdict> {
    let ruling = |action: &Action| match action {
        Action::Rule(.., verdict) => Some(verdict.clone()),
        _ => None,
    };
    run.actions().filter_map(ruling).collect()
}

fn asking() -> Run {
    let mut run = start(json!({ "approval_mode": "default" }));
    assert!(matches!(edit(&mut run, Worker, "a.rs"), Reply::Pending(..)));
    assert_has(&run.held_on(HoldReason::Approval), "The worker (agent) asks to");
    run
}

#[test]
fn an_allowed_call_changes_no_record() {
    let mut run = start(json!({}));
    assert_eq!(edit(&mut run, Worker, "a.rs"), ALLOWED);
    assert_eq!(run.history().last().unwrap().outcome.changed, []);
}

#[test]
fn an_answer_in_time_reaches_the_waiting_cli_and_the_run_goes_on() {
    let mut run = asking();
    run.control(APPROVE).unwrap();
    edit(&mut run, Worker, "b.rs");
    run.control(Control::Reject { request: None, why: "Not that file.".parse().ok() }).unwrap();
    let [Verdict::Allow, Verdict::Deny(why)] = &rulings(&run)[..] else {
        panic!("{:?}", rulings(&run))
    };
    assert_has(why, "Not that file.");
    assert_eq!(
        (run.state(), run.texts(Worker).len(), run.announced().len()),
        (RunState::Working, 1, 2)
    );
}

#[test]
fn an_unanswered_request_is_a_no_and_a_late_yes_grants_that_call_once() {
    let mut run = asking();
    run.wait(Span::minutes(5));
    assert!(matches!(rulings(&run)[..], [Verdict::Deny(_)]));
    run.signal(Worker, orrerix_engine::Signal::TurnEnded).unwrap();
    run.report(Worker, Blocked, "I may not write a.rs.").unwrap();
    run.held_on(HoldReason::Approval);
    run.control(APPROVE).unwrap();
    assert_has(&run.last_text(Worker), "Make exactly the same call again");
    assert_eq!((run.state(), run.texts(Worker).len()), (RunState::Working, 2));
    assert_ne!(edit(&mut run, Worker, "b.rs"), ALLOWED);
    assert_eq!(edit(&mut run, Worker, "a.rs"), ALLOWED);
    assert_ne!(edit(&mut run, Worker, "a.rs"), ALLOWED);
    assert!(matches!(run.control(APPROVE), Err(Refusal::WhichRequest(open)) if open.len() == 2));
}

#[test]
fn a_worker_that_finishes_without_the_call_does_not_wait_for_it() {
    let mut run = asking();
    run.wait(Span::minutes(5));
    run.work("I did without it.");
    assert_eq!((run.state(), run.view().needs_you.len()), (RunState::Reviewing, 0));
}

#[test]
fn a_request_outlives_a_crash_and_nothing_reopens_until_it_is_answered() {
    let mut run = asking();
    run.crash(Span::minutes(60));
    run.settle();
    run.held_on(HoldReason::Approval);
    assert_eq!(run.launches(Worker).len(), 1);
    run.control(APPROVE).unwrap();
    assert_eq!(edit(&mut run, Worker, "a.rs"), ALLOWED);
}

#[test]
fn the_mode_applies_from_the_next_call_and_never_lets_a_reviewer_edit() {
    let mut run = start(json!({ "approval_mode": "default" }));
    run.control(Control::Mode { mode: ApprovalMode::Yolo }).unwrap();
    assert_eq!(edit(&mut run, Worker, "a.rs"), ALLOWED);
    run.work("Done.");
    assert!(matches!(edit(&mut run, Reviewer, "a.rs"), Reply::Verdict(Verdict::Deny(_))));
}
