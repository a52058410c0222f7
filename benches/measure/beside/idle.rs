//! How often anything wakes while 20 runs are held with their panes open: the daemon and the panes'
//! keepers, beside a tmux server with 20 panes.

use std::time::Duration;

use super::{Target, print_row};
use crate::figure::Figure;
use crate::input::source::small_repository;
use crate::rig::frontend::Frontend;
use crate::rig::process::effort;
use crate::rig::tmux::Tmux;
use crate::{Result, ensure};

const RUNS: usize = 20;
/// Spare threads end after ten seconds without work.
const SETTLING: Duration = Duration::from_secs(15);
/// Longer than the driver sleeps while any timer is set.
const WATCHED: Duration = Duration::from_secs(65);

pub(super) fn measure() -> Result {
    let sandbox = small_repository()?;
    let (tmux, first) = Tmux::start(&sandbox)?;
    let (mut ours, theirs) = (vec![Frontend::connect(&sandbox)?.daemon], [first.is.parent]);
    let mut panes = vec![first];
    for _ in 0..RUNS {
        let mut worker = sandbox.start(&["run", "Go"])?;
        worker.read_brief()?;
        worker.hand_over("blocked")?;
        ours.push(worker.is.parent);
        panes.push(worker);
    }
    for _ in 1..RUNS {
        panes.push(tmux.open("new-window")?);
    }
    let wake_ups =
        |pids: &[u32]| -> Result<u64> { pids.iter().map(|pid| Ok(effort(*pid)?.wake_ups)).sum() };
    std::thread::sleep(SETTLING);
    let before = [wake_ups(&ours)?, wake_ups(&theirs)?];
    std::thread::sleep(WATCHED);
    let after = [wake_ups(&ours)?, wake_ups(&theirs)?];
    ensure(after[0] >= before[0], "a thread has ended meanwhile")?;
    let [ours, tmux] = [0, 1].map(|side| Figure::Count(after[side] - before[side]));
    let none = Target::AtMost(Figure::Count(0));
    print_row("Wake-ups in 65 s with 20 held runs", ours, ("tmux", tmux), none);
    Ok(())
}
