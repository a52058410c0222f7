//! A folder that the CLI has not been told to trust.

use orrerix_engine::HoldReason;
use orrerix_engine::Role::Worker;

use super::{finish, unreviewed};
use crate::machine::{Folder, HOUSE_RULE, Machine};
use crate::profile::Profile;
use crate::run::{Run, TASK};
use crate::wait::eventually;

/// Starts a run, and waits until it holds on the CLI's question, if the CLI has one.
fn at_the_question(cli: &'static dyn Profile) -> Run {
    let machine = Machine::new(&[cli], Folder::New);
    // Some CLIs ask only where the repository has settings for them.
    machine.commit(cli.widening());
    let settings = machine.settings();
    let run = unreviewed(machine, cli, &[]);
    if let Some(dialog) = cli.trust_dialog() {
        let hold = run.held(HoldReason::Dialog);
        assert!(hold.detail.contains(dialog.words), "{}", hold.detail);
        // Any answer would have closed the dialog, ended the CLI or been stored.
        // One look can fall in the middle of a redraw.
        eventually("the dialog is still up", || run.orrerix(&["screen"]).contains(dialog.words));
        assert_eq!(run.model.requests(), 0);
        assert_eq!(run.settings(), settings);
    }
    run
}

pub(crate) fn a_trust_dialog_waits_for_the_person(cli: &'static dyn Profile) {
    let run = at_the_question(cli);
    if let Some(dialog) = cli.trust_dialog() {
        run.press(dialog.words, dialog.yes);
    }
    let worker = run.asked(Worker, TASK);
    finish(&run, worker);
}

pub(crate) fn a_folder_trusted_in_orrerix_raises_no_dialog(cli: &'static dyn Profile) {
    let run = at_the_question(cli);
    run.orrerix(&["trust", "--yes"]);
    if cli.trust_dialog().is_some() {
        run.control("resume", &[]);
    }
    let worker = run.asked(Worker, TASK);
    assert!(worker.text.contains(HOUSE_RULE));
    finish(&run, worker);
    run.leaves_no_trace();
}
