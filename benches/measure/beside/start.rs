//! A whole short command, from its start to its end, with a run at work and a tmux server up.

use serde_json::json;

use super::{Target, print_row};
use crate::Result;
use crate::figure::{Figure, median, race, time};
use crate::input::source::small_repository;
use crate::rig::sandbox::Finish;
use crate::rig::tmux::Tmux;

const ROUNDS: usize = 9;
/// The quick ones are run so often in each round.
const REPEATS: usize = 31;

pub(super) fn measure() -> Result {
    let sandbox = small_repository()?;
    let mut worker = sandbox.start(&["run", "Go", "--cli", "claude"])?;
    let (tmux, _pane) = Tmux::start(&sandbox)?;
    let call = json!({ "command": "cargo test --quiet && git commit -am 'Fix login'" });
    let quick = |take: &mut dyn FnMut() -> Result<Figure>| Ok([median(REPEATS, take)?]);
    let [[status], [hook], [tmux], [takt]] = race(
        ROUNDS,
        [
            &mut || quick(&mut || time(|| sandbox.orrerix(&["status"]).finish())),
            &mut || quick(&mut || worker.gate("Bash", &call)),
            &mut || quick(&mut || time(|| tmux.command("list-panes").finish())),
            &mut || Ok([time(|| sandbox.takt().arg("--version").finish())?]),
        ],
    )?;
    for (work, ours) in [("`orrerix status`", status), ("A hook that rules on a command", hook)] {
        print_row(work, ours, ("`takt --version`", takt), Target::Ratio(100.0));
        print_row(work, ours, ("`tmux list-panes`", tmux), Target::Ratio(0.5));
    }
    Ok(())
}
