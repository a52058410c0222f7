//! Every way out leaves the terminal usable.

use orrerix_engine::{HoldReason, RunState};
use rustix::process::Signal;

use super::at_work;
use crate::support::window::{ESC, Window};
use crate::support::{Rig, assert_has, signal};

#[test]
fn quitting_with_work_under_way_leaves_it_running_or_pauses_it() {
    let rig = Rig::new();
    let (mut window, _worker) = at_work(&rig, "Task");
    window.command("q").sees("Quit with work under way?").press(ESC).loses("Quit with");
    assert_eq!(window.command("q").sees("[ Leave it running ]").press("\r").ends(), Some(0));
    assert_eq!(rig.status().state, RunState::Working);

    let mut window = Window::open(&rig, "");
    assert_eq!(
        window.sees("ready").command("q").sees("[ Pause it ]").press("\t\r").ends(),
        Some(0)
    );
    assert_eq!(rig.status().hold.unwrap().reason, HoldReason::Paused);
    assert_eq!(Window::open(&rig, "").sees("held: paused").command("q").ends(), Some(0));
}

#[test]
fn a_signal_ends_it_and_the_run_goes_on() {
    let rig = Rig::new();
    let (_window, _worker) = at_work(&rig, "Task");
    for (sent, code) in
        [(Signal::TERM, 143), (Signal::HUP, 129), (Signal::QUIT, 131), (Signal::INT, 0)]
    {
        let mut window = Window::open(&rig, "attach");
        signal(window.sees("ready").pid(), sent);
        assert_eq!(window.ends(), Some(code));
    }
    assert_eq!(rig.status().state, RunState::Working);
}

#[test]
fn a_lost_daemon_is_named_and_a_new_one_resumes_the_run() {
    let rig = Rig::new();
    let (mut window, _worker) = at_work(&rig, "Task");
    rig.kill_daemon();
    window.sees("The daemon has gone").press("\r").sees("held: restart").command("r");
    let mut worker = rig.agent("worker");
    worker.sh("printf again > /dev/tty");
    window.sees("again");
    rig.kill_daemon();
    assert_eq!(window.sees("The daemon has gone").press(ESC).ends(), Some(0));
}

#[test]
fn a_followed_run_opens_the_ui_and_goes_on_after_it() {
    let rig = Rig::new();
    let mut window = Window::open(&rig, "run Task --no-review");
    let mut worker = rig.agent("worker");
    worker.answer("blocked", "Which?");
    window.sees("[a]ttach").press("a\r").sees("━ worker").command("r");
    worker.brief();
    window.sees("quick · working").command("q").loses("━ worker");
    worker.sh("echo x > x");
    worker.report("done", "");
    assert_eq!(window.ends(), Some(0));
    assert_has(&window.text(), "is done");
}

#[test]
fn it_needs_a_terminal_and_survives_any_size() {
    let rig = Rig::new();
    let (mut window, _worker) = at_work(&rig, "Task");
    for line in ["", "chat", "attach"] {
        assert_has(&rig.fails(line, 1), "needs a terminal");
    }
    window.resize(30, 5);
    window.sees("too small").resize(80, 24);
    window.sees("ready");
}
