//! The terminal UI, typed into in a real terminal.

mod answers;
mod form;
mod lead;
mod leaving;
mod panes;

use crate::support::window::Window;
use crate::support::{Agent, Rig};

/// A run whose worker has its brief, and the UI on its pane.
fn at_work(rig: &Rig, arguments: &str) -> (Window, Agent) {
    rig.start(arguments);
    let mut worker = rig.agent("worker");
    worker.brief();
    worker.sh(r"printf 'ready\r\n' > /dev/tty");
    let mut window = Window::open(rig, "");
    window.sees("ready");
    (window, worker)
}
