//! The Quick task form.

use orrerix_engine::{HoldReason, RunState};

use crate::support::window::{DOWN, ESC, RIGHT, UP, Window};
use crate::support::{Rig, assert_has, read, write};

const CREATE: &str = "\x13";

/// The form on Steps, with this task typed.
fn with_task(rig: &Rig, task: &str) -> Window {
    let mut window = Window::open(rig, "");
    window.sees("(•) Describe it").press(RIGHT).press("\t").press(task).sees("(•) Steps");
    window
}

#[test]
fn a_steps_run_goes_from_the_form_through_a_review_into_the_checkout() {
    let rig = Rig::new();
    let mut window = with_task(&rig, "Add a seventh\rline");
    window.press(CREATE).sees("quick 1/3 · working");
    let mut worker = rig.agent("worker");
    assert_has(&worker.work("echo Seven >> app.txt"), "Add a seventh\nline");
    let mut reviewer = rig.agent("reviewer");
    reviewer.answer("request-changes", "## Blocking\n\n* Use **lower** case.");
    window.sees("quick 2/3 · fixing").command("f").sees("• Use lower case.");
    worker.work("sed -i s/Seven/seven/ app.txt");
    reviewer.answer("approved", "Now it is right.");
    window.sees("Now it is right.").sees("[quick · approved]");

    window.press("d").sees("7 +seven").press("]").sees("7 +Seven").press("]").sees("7 -Seven");
    window.press("A").sees("Apply the work?").press("y").sees("Applied 1 file");
    assert!(read(rig.dir.join("app.txt")).ends_with("six\nseven\n"));

    window.press("F").sees("Follow up").press("\r").sees("the task is empty");
    window.press("And an eighth\r").sees("app › And an eighth");
    assert_has(&rig.agent("worker").brief(), "And an eighth");
}

#[test]
fn a_failed_start_comes_back_with_the_reason_and_the_text() {
    let rig = Rig::new();
    // A program that passes for one until it is started.
    write(&rig.root.join("broken"), "#!/no/such/shell\n");
    rig.sh("chmod +x ../broken");
    rig.configure(
        &format!(
            "[defaults]\ncli = 'broken'\n[cli.broken]\ncommand = ['{}/broken']",
            rig.root.display()
        ),
        "",
    );
    let mut window = with_task(&rig, "");
    window.press(CREATE).sees("the task is empty").press("Keep these words");
    window.click(0, "240 minutes").press("3\r").sees("5 to 1440 minutes").press("0");
    window.click(0, "the default branch").press("nowhere\r").sees("`nowhere`");
    window.press("\x15\r").loses("`nowhere`").sees("/broken").sees("Keep these words");
    assert_eq!(rig.status().state, RunState::Stopped);
}

#[test]
fn presets_are_saved_picked_and_deleted() {
    let rig = Rig::new();
    rig.ok("preset save careful --review-instructions 'Read it twice.'");
    let mut window = with_task(&rig, "Task");
    window.click(0, "‹ none ›").press(RIGHT).sees("Read it twice.");
    window
        .press(UP)
        .press(" Then once more.")
        .click(0, "Save as…")
        .sees("Save the instructions as");
    window.press("\x15thorough\r").sees("‹ thorough ›");
    assert_has(&rig.ok("preset list"), "Read it twice. Then once more.");
    window.click(0, "Delete").sees("Delete the preset?").press("y").sees("‹ none ›");
    assert!(!rig.ok("preset list").contains("thorough"));

    window.press(CREATE);
    rig.agent("worker").work("echo x > x");
    assert_has(&rig.agent("reviewer").brief(), "Then once more.");
}

#[test]
fn a_projects_commands_wait_for_trust() {
    let rig = Rig::new();
    write(&rig.dir.join(".orrerix/config.toml"), "setup = ['touch set-up']");
    let mut window = with_task(&rig, "Task");
    window.press(CREATE).sees("$ touch set-up").press("\r").loses("$ touch set-up");
    assert_has(&rig.ok("list --all"), "There are no runs");
    window.press(CREATE).sees("$ touch set-up").press("y");
    rig.agent("worker").sh("test -f set-up");
}

#[test]
fn unfinished_runs_are_resumed_here_or_stopped() {
    let rig = Rig::new();
    let older = rig.start("Older").id;
    let _first = rig.agent("worker");
    rig.start("Newer");
    let _second = rig.agent("worker");
    rig.ok("daemon stop");
    rig.held_on(HoldReason::Restart);

    let mut window = Window::open(&rig, "");
    window.sees("Unfinished runs").sees("quick · held: restart");
    window.press(UP).press(UP).press("\t\r").sees("Stop the run?").press("y").loses("Older");
    assert_has(&rig.ok(&format!("status {older}")), "is stopped");
    window.press(UP).press(DOWN).click(0, "Resume here").sees("app › Newer");
    assert_has(&rig.agent("worker").brief(), "Newer");
    window.command("c").sees("Quick task").press(ESC).sees("app › Newer");
}
