//! A provider that refuses.

use jiff::{SignedDuration, Timestamp};
use orrerix_engine::HoldReason;
use orrerix_engine::Role::Worker;

use super::{finish, lone_worker};
use crate::model::Failure;
use crate::profile::Profile;

/// A CLI that is left to retry a refused key makes at least this many requests.
const ALL_RETRIES: usize = 10;

pub(crate) fn a_limit_and_errors_hold_until_resumed(cli: &'static dyn Profile) {
    let (run, worker) = lone_worker(cli);
    let resume = || {
        run.model.recover();
        run.control("resume", &[]);
        run.asked(Worker, "has been resumed")
    };

    let reset = Timestamp::now() + SignedDuration::from_hours(2);
    worker.fail(Failure::UsageLimit(reset));
    let hold = run.held(HoldReason::UsageLimit);
    assert!(hold.detail.contains("limit"), "{}", hold.detail);
    if cli.tells_reset() {
        let told = hold.resets_at.expect("the hold names no reset").0.cast_signed();
        // Some providers give it as a delay, which a CLI adds to its own clock.
        assert!((told - reset.as_millisecond()).abs() < 120_000, "{told} is not {reset}");
    }

    // The words of the limit are still on the screen, and must not hold the run again.
    let worker = resume().shell("true");
    let before = run.model.requests();
    worker.fail(Failure::SignIn);
    let hold = run.held(HoldReason::AgentError);
    let names_it = ["401", Failure::SignIn.words()].iter().any(|it| hold.detail.contains(it));
    assert!(names_it, "{}", hold.detail);
    assert!(run.model.requests() - before < ALL_RETRIES, "the hold waited for every retry");

    let worker = resume();
    let model = worker.model.clone();
    worker.fail(Failure::UnknownModel);
    let hold = run.held(HoldReason::AgentError);
    assert!(hold.detail.contains("model") || hold.detail.contains(&model), "{}", hold.detail);

    finish(&run, resume());
    run.leaves_no_trace();
}

/// A CLI that soon gives up holds the run as any error does.
pub(crate) fn retries_that_go_on_hold_until_one_succeeds(cli: &'static dyn Profile) {
    let (run, worker) = lone_worker(cli);
    worker.fail(cli.retries().unwrap_or(Failure::Outage));
    let hold = run.held(cli.retries().map_or(HoldReason::AgentError, |_| HoldReason::Dialog));
    let words = cli.retries().map_or(Failure::Outage.words(), |_| "Its requests keep failing");
    assert!(hold.detail.contains(words), "{}", hold.detail);
    run.model.recover();
    if cli.retries().is_none() {
        run.control("resume", &[]);
    }
    finish(&run, run.asked(Worker, ""));
}
