//! Commands with a person at the keyboard.

use orrerix_engine::{HoldReason, RunState};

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

#[test]
fn attach_shows_the_working_pane_passes_keys_and_follows_the_turn() {
    let rig = Rig::new();
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    worker.sh(r"printf 'earlier-output\r\n\e]52;c;c2VjcmV0\a' > /dev/tty");
    assert_has(&rig.fails("attach", 1), "needs a terminal");
    let mut terminal = Terminal::open(&rig, "attach");
    let mut shown = terminal.expect("earlier-output");
    terminal.type_keys("héllo\x03\x1d\x1d\r");
    assert_eq!(worker.sh(r"typed_until $'\r'"), "héllo\x03\x1d\r");
    assert_eq!(worker.sh("stty size < /dev/tty"), "29 100");
    worker.sh("echo x > x");
    worker.report("done", "");

    let mut reviewer = rig.agent("reviewer");
    reviewer.brief();
    reviewer.sh("echo reviewer-output > /dev/tty");
    shown += &terminal.expect("reviewer-output");
    assert!(!shown.contains("\x1b]52"), "a pane must not reach the clipboard");
    reviewer.report("approved", "");
    terminal.expect("quick · approved");
    assert_eq!(reviewer.sh("echo open"), "open", "panes stay open while they are shown");

    terminal.type_keys("\x1dd");
    terminal.expect("\x1b[?1049l");
    assert_eq!(terminal.exit_code(), Some(0));
    [worker, reviewer].into_iter().for_each(|agent| agent.ends());
    assert_eq!(rig.status().state, RunState::Approved);
}

#[test]
fn findings_wait_visibly_for_a_half_typed_line() {
    let rig = Rig::new();
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.work("echo x > x");
    let mut reviewer = rig.agent("reviewer");
    let mut terminal = Terminal::open(&rig, "attach --role worker");
    terminal.expect("worker");
    terminal.type_keys("half a");
    worker.sh("typed_until 'half a'");
    reviewer.answer("request-changes", "The findings.");
    rig.held_on(HoldReason::Dialog);
    terminal.type_keys(" line\r");
    assert_eq!(worker.sh(r"typed_until $'\r'"), " line\r");
    assert_has(&worker.brief(), "The findings.");
    terminal.hang_up();
}
