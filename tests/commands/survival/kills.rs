//! `kill -9` at random moments.

use std::time::Duration;

use orrerix_engine::{HoldReason, RunState, RunView};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{agents_alive, sized, unattended};
use crate::support::{Rig, assert_has};

/// Follows the run to its end, and resumes it each time that a restart holds it. `meanwhile` is
/// called before each wait.
fn see_through(rig: &Rig, id: &str, mut meanwhile: impl FnMut()) -> RunView {
    loop {
        meanwhile();
        let view: RunView = rig.orrerix(&format!("wait {id} --json")).json();
        let Some(hold) = &view.hold else { return view };
        assert_eq!(hold.reason, HoldReason::Restart, "{}", hold.detail);
        assert!(view.panes.iter().all(|pane| pane.pid.is_none()));
        rig.ok(&format!("resume {id}"));
    }
}

#[test]
fn whenever_the_daemon_is_killed_the_run_ends_approved_with_all_that_was_acknowledged() {
    let (rig, mut dice) = (unattended(), TestRunner::deterministic());
    let mut left = sized(12, 500);
    while left > 0 {
        let id = rig.start("'Add lines' --plan --check 'ls work-*'").id.to_string();
        let mut notes = Vec::new();
        let view = see_through(&rig, &id, || {
            // This is the fault, and no wait: any moment must do.
            let moment = (0..150_u64).new_tree(&mut dice).unwrap().current();
            let note = format!("Note number {left}.");
            if left > 0 && rig.orrerix(&format!("note {id} '{note}'")).code == 0 {
                notes.push(note);
                std::thread::sleep(Duration::from_millis(moment));
                rig.kill_daemon();
                left -= 1;
            }
        });

        assert_eq!(view.state, RunState::Approved);
        let (branch, work) = (view.branch.as_ref().unwrap(), view.finished_work().unwrap());
        assert_eq!(rig.sh(&format!("git rev-parse {branch}^{{tree}}")), work.as_str());
        assert_eq!(view.review.as_ref().unwrap().tree.as_ref(), Some(work));
        let log = rig.ok(&format!("log {id}"));
        notes.iter().for_each(|note| assert_has(&log, note));
        assert_eq!(log.matches("planner reported").count(), 1, "{log}");
        assert!(
            view.documents.join("plan.md").exists() && view.documents.join("approval.md").exists()
        );
    }
    rig.ok("daemon stop");
    assert_eq!(agents_alive(&rig), "");
    assert_eq!(rig.sh("git fsck --no-dangling 2>&1; git status --porcelain"), "");
}
