//! A key from the terminal to a pane's program and its echo back, in the UI and in tmux. Both show
//! two panes side by side, of which the other is quiet or prints as fast as it can.

use std::process::Command;
use std::time::Duration;

use super::{Target, print_row};
use crate::figure::{Figure, percentile, race, time};
use crate::input::graph::{Graph, TASK, step_id};
use crate::rig::puppet::{ECHOES, Order, Puppet};
use crate::rig::sandbox::Sandbox;
use crate::rig::terminal::{MARK, Terminal};
use crate::rig::tmux::Tmux;
use crate::{Result, ensure};

const ROUNDS: usize = 3;
const KEYS: usize = 100;
/// About as fast as a key repeats.
const BETWEEN_KEYS: Duration = Duration::from_millis(30);
const REST: Duration = Duration::from_secs(1);

pub(super) fn measure() -> Result {
    for (floods, work) in [(false, "A key's echo"), (true, "A key's echo beside a flooding pane")] {
        let [ours, tmux] = race(ROUNDS, [&mut || in_orrerix(floods), &mut || in_tmux(floods)])?;
        print_row(work, ours[0], ("tmux", tmux[0]), Target::None);
        print_row("Its 95th percentile", ours[1], ("tmux", tmux[1]), Target::None);
    }
    Ok(())
}

fn in_orrerix(floods: bool) -> Result<[Figure; 2]> {
    let sandbox = Sandbox::new()?;
    let file = Graph::row(2, &TASK).save(&sandbox)?;
    let mut panes = [sandbox.start(&["workflow", "run", file])?, sandbox.puppet()?];
    panes.sort_by_key(|pane| pane.is.step.clone());
    panes.iter_mut().try_for_each(Puppet::read_brief)?;
    let attach = sandbox.orrerix(&["attach", "--role", &step_id(0)]);
    let (figures, mut terminal) = type_keys(&attach, &mut panes, floods)?;
    ensure(terminal.watch(REST)? == floods, "the UI must draw while a pane prints, and only then")?;
    Ok(figures)
}

fn in_tmux(floods: bool) -> Result<[Figure; 2]> {
    let sandbox = Sandbox::new()?;
    let (tmux, typist) = Tmux::start(&sandbox)?;
    let mut panes = [typist, tmux.open("split-window -dh")?];
    Ok(type_keys(&tmux.command("attach"), &mut panes, floods)?.0)
}

/// Gives the median and the 95th percentile.
fn type_keys(
    attach: &Command,
    [typist, other]: &mut [Puppet; 2],
    floods: bool,
) -> Result<([Figure; 2], Terminal)> {
    typist.ask(&Order::Say(MARK.to_owned()))?;
    typist.tell(&Order::Echo)?;
    let mut terminal = Terminal::showing(attach)?;
    if floods {
        other.tell(&Order::Flood)?;
    }
    terminal.watch(REST)?;
    let mut times = Vec::new();
    for (key, echo) in ECHOES.into_iter().cycle().take(KEYS) {
        times.push(time(|| terminal.press(&[key]).and_then(|()| terminal.await_text(echo)))?);
        terminal.watch(BETWEEN_KEYS)?;
    }
    Ok(([50, 95].map(|percent| percentile(&mut times, percent)), terminal))
}
