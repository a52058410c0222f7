//! What reaches an agent after its brief: notes, interrupts, reminders and follow-ups.

use orrerix_engine::ReportOutcome::Done;
use orrerix_engine::Role::Worker;
use orrerix_engine::{HoldReason, RunState};

use super::{finish, lone_worker, long_text};
use crate::profile::Profile;

pub(crate) fn long_notes_and_follow_ups_arrive_whole(cli: &'static dyn Profile) {
    let (run, worker) = lone_worker(cli);
    let (note, as_read) = long_text(cli, "Note");
    run.control("note", &[&note]);
    // The note joins the turn, or else begins the next.
    worker.say("I will wait for the note.");
    let worker = run.asked(Worker, "Note 001").showing(&as_read);
    assert_eq!(worker.text.matches("Note 200").count(), 1);
    finish(&run, worker);
    run.leaves_no_process();

    let (task, as_read) = long_text(cli, "Wish");
    run.control("follow-up", &[&task, "--detach"]);
    let worker = run.asked(Worker, "Wish 001").showing(&as_read);
    assert!(worker.text.contains("Note 200"), "the history is lost");
    worker.write(&run.path("wish.txt"), "granted\n").report(Done, "Granted.");
    run.ended(RunState::Done);
    assert_eq!(run.changed_files(), ["greeting.txt", "wish.txt"]);
    run.leaves_no_trace();
}

pub(crate) fn a_pause_interrupts_and_a_forgotten_report_holds(cli: &'static dyn Profile) {
    let (run, worker) = lone_worker(cli);
    let pid = run.pane(Worker).pid;
    run.control("pause", &[]);
    run.held(HoldReason::Paused);
    worker.abandoned();

    run.control("resume", &[]);
    let worker = run.asked(Worker, "has been resumed");
    assert_eq!(run.pane(Worker).pid, pid, "the pane was closed");

    // A provider's words in a command's output and in the model's own are no signal.
    let limit = "You've hit your usage limit. API Error: 429 Quota exceeded";
    worker.shell(&format!("echo \"{limit}\"")).say(limit);
    run.asked(Worker, "You stopped without calling `report`").say("I am done.");
    run.held(HoldReason::NoReport);

    run.control("resume", &[]);
    finish(&run, run.asked(Worker, "has been resumed"));
}
