//! Commands with a person at the keyboard.

use crate::support::{Rig, Terminal, assert_has, write};

#[test]
fn ctrl_c_pauses_the_run() {
    let rig = Rig::new();
    let mut terminal = Terminal::open(&rig, "run Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    terminal.expect("worker opened");
    terminal.type_keys("\x03");
    terminal.expect("is held: paused");
    terminal.expect("orrerix resume");
    assert_eq!(terminal.exit_code(), Some(3));
    assert_eq!(worker.sh("echo alive"), "alive");
}

#[test]
fn a_closed_terminal_leaves_the_run_going() {
    let rig = Rig::new();
    let mut terminal = Terminal::open(&rig, "run Task --no-review");
    let mut worker = rig.agent("worker");
    terminal.expect("worker opened");
    terminal.hang_up();
    worker.work("echo x > x");
    assert_has(&rig.ok("wait"), "is done");
}

#[test]
fn gates_and_holds_are_asked_on_the_spot_and_keys_typed_earlier_answer_nothing() {
    let rig = Rig::new();
    let mut terminal = Terminal::open(&rig, "run Task --approve-plan --no-review");
    let mut planner = rig.agent("planner");
    terminal.type_keys("y\n");
    terminal.expect("y\r\n");
    planner.answer("done", "Rewrite it all.");
    assert_has(&terminal.expect("Approve?"), "Rewrite it all.");
    terminal.type_keys("n\n");
    terminal.expect("Why not?");
    terminal.type_keys("Too much.\n");
    assert_has(&rig.agent("planner").answer("done", "Add a line."), "Too much.");
    terminal.expect("Approve?");
    terminal.type_keys("y\n");

    let mut worker = rig.agent("worker");
    worker.answer("blocked", "Which line?");
    terminal.expect("[r]esume");
    terminal.type_keys("n\n");
    terminal.expect("Your note:");
    terminal.type_keys("The last.\n");
    terminal.expect("[r]esume");
    terminal.type_keys("r\n");
    assert_has(&worker.answer("blocked", "Which file?"), "The last.");

    // An answer from elsewhere settles the question too.
    terminal.expect("[r]esume");
    rig.ok("resume");
    worker.work("echo x > x");
    assert_eq!(terminal.exit_code(), Some(0));
}

#[test]
fn progress_waits_until_a_question_has_been_answered() {
    let rig = Rig::new();
    let mut terminal = Terminal::open(&rig, "run Task --approve-plan");
    rig.agent("planner").answer("done", "Add a line.");
    terminal.expect("[l]eave it?");
    rig.ok("note 'Mind the tests'");
    rig.ok("status");
    terminal.type_keys("what\n");
    assert_eq!(terminal.expect("what").trim(), "");
    terminal.expect("Mind the tests");
}

#[test]
fn a_repositorys_commands_are_shown_and_asked_about() {
    let rig = Rig::new();
    write(&rig.dir.join(".orrerix/config.toml"), "check = ['test -f x']");
    for (answer, code) in [("\n", 1), ("y\n", 0)] {
        let mut terminal = Terminal::open(&rig, "run Task --detach");
        assert_has(&terminal.expect("[y/N]"), "test -f x");
        terminal.type_keys(answer);
        assert_eq!(terminal.exit_code(), Some(code));
    }
    let mut terminal = Terminal::open(&rig, "trust");
    assert_has(&terminal.expect("[y/N]"), "trust this folder");
    terminal.type_keys("n\n");
    terminal.expect("not trusted  the folder");
    assert_eq!(terminal.exit_code(), Some(0));
}
