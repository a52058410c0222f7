//! Reopening an agent's conversation.

use orrerix_engine::HoldReason;
use orrerix_engine::Role::Worker;

use super::{finish, lone_worker};
use crate::model::Request;
use crate::profile::Profile;
use crate::run::{Run, TASK};

/// Only a command's output holds this, so only a conversation with its history can.
const SUM: &str = "the sum is 42";

/// Gives the conversation something to remember.
#[track_caller]
pub(super) fn make_history(worker: Request) -> Request {
    worker.shell("echo the sum is $((40 + 2))").showing(SUM)
}

/// Waits for the resumed worker, which must have what [`make_history`] gave it.
#[track_caller]
pub(super) fn resumed_with_history(run: &Run) -> Request {
    let worker = run.asked(Worker, "has been resumed");
    assert!(worker.text.contains(SUM), "the history is lost:\n{}", worker.news);
    worker
}

pub(crate) fn a_session_outlives_the_daemon_and_a_lost_one_starts_afresh(
    cli: &'static dyn Profile,
) {
    let (run, worker) = lone_worker(cli);
    let worker = make_history(worker);
    // A copy of the CLI has a session too, which is not the one to reopen.
    let copy = run.script(cli.name(), &cli.one_shot("Count the sheep"));
    worker.begin(cli.shell(&format!("sh {} </dev/null", copy.display())));
    run.model.asked_by_anyone().showing("Count the sheep").say("There are nine.");
    let worker = run.asked(Worker, "There are nine.");
    let stalled = worker.shell("setsid sleep 600 >/dev/null 2>&1 &");
    run.kill_daemon();
    run.held(HoldReason::Restart);
    stalled.abandoned();
    run.leaves_no_process();

    run.control("resume", &[]);
    let worker = resumed_with_history(&run);

    run.control("pause", &[]);
    run.control("close", &[]);
    worker.abandoned();
    run.leaves_no_process();
    cli.forget_sessions(&run.home);
    run.control("resume", &[]);
    let worker = run.asked(Worker, TASK);
    assert!(!worker.text.contains(SUM));
    assert!(run.orrerix(&["log"]).contains("session could not be reopened"));
    finish(&run, worker);
    run.leaves_no_trace();
}
