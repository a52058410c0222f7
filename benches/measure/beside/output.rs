//! A pane that nobody watches takes 50 MB from `cat`, and both must then show the same. Its memory
//! is by how much the peak of the daemon, or of the tmux server, has grown.

use std::cell::OnceCell;

use serde_json::json;

use super::{Target, print_row};
use crate::figure::{Figure, race};
use crate::input::output::agent_session;
use crate::rig::frontend::Frontend;
use crate::rig::process::memory;
use crate::rig::puppet::{Order, Puppet};
use crate::rig::sandbox::{Finish, Sandbox};
use crate::rig::terminal::SIZE;
use crate::rig::tmux::Tmux;
use crate::{Result, ensure};

const ROUNDS: usize = 7;
const BYTES: usize = 50_000_000;
const LINES_COMPARED: usize = 1_000;

pub(super) fn measure() -> Result {
    let holder = Sandbox::new()?;
    let file = holder.path("output");
    std::fs::write(&file, agent_session(BYTES))?;
    rustix::fs::sync();
    let take = |pane: &mut Puppet, host: u32| -> Result<_> {
        let before = memory(host)?.peak;
        let took = pane.time(&Order::Cat(file.clone()))?;
        Ok([took, Figure::Bytes(memory(host)?.peak.saturating_sub(before))])
    };
    let first = OnceCell::new();
    let compare = |text: String| {
        let lines = text.trim_end().lines().rev().take(LINES_COMPARED);
        let lines: Vec<_> = lines.map(|line| line.trim_end().to_owned()).collect();
        ensure(*first.get_or_init(|| lines.clone()) == lines, "the screens differ")
    };
    let mut ours = || {
        let sandbox = Sandbox::new()?;
        let (mut pane, mut frontend) =
            (sandbox.start(&["run", "Go"])?, Frontend::connect(&sandbox)?);
        let id = frontend.newest_pane()?;
        frontend.call::<()>("pane.resize", json!({ "pane": id, "size": SIZE }))?;
        pane.read_brief()?;
        let figures = take(&mut pane, frontend.daemon)?;
        compare(frontend.call("pane.text", json!({ "pane": id }))?).map(|()| figures)
    };
    let mut theirs = || {
        let sandbox = Sandbox::new()?;
        let (tmux, mut pane) = Tmux::start(&sandbox)?;
        let server = pane.is.parent;
        let figures = take(&mut pane, server)?;
        compare(tmux.command("capture-pane -p -S -").finish()?).map(|()| figures)
    };
    let [ours, tmux] = race(ROUNDS, [&mut ours, &mut theirs])?;
    print_row("A pane takes 50 MB", ours[0], ("tmux", tmux[0]), Target::Ratio(3.0));
    let bound = Target::AtMost(Figure::Bytes(16 << 20));
    print_row("Memory of that pane", ours[1], ("tmux", tmux[1]), bound);
    Ok(())
}
