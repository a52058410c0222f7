//! The binary under kills, a full disk, load and hostile text.
//!
//! `ORRERIX_TEST_SCALE=full` runs these at the sizes that `docs/reliability.md` states.

mod boundaries;
mod disk;
mod kills;
mod limits;
mod load;
mod past;
mod peers;

use crate::support::{Rig, write};

fn sized(quick: usize, full: usize) -> usize {
    if std::env::var_os("ORRERIX_TEST_SCALE").is_some_and(|scale| scale == "full") {
        full
    } else {
        quick
    }
}

/// A repository whose agents need no test to play them.
fn unattended() -> Rig {
    let rig = Rig::new();
    let agent = rig.root.join("eager.bash");
    write(&agent, include_str!("eager.bash"));
    rig.configure(
        &format!(
            "[defaults]\ncli = 'eager'\n[cli.eager]\ncommand = ['bash', '{}']",
            agent.display()
        ),
        "",
    );
    rig
}

/// The command lines of the processes that this test's panes have started.
fn agents_alive(rig: &Rig) -> String {
    rig.sh(&format!("ps -eo args | grep '{}/[e]ager' || true", rig.root.display()))
}
