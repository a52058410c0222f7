//! A Steps run from its start to `clean`, by the size of the repository and of the change.

use std::time::Duration;

use super::{Column, print_table};
use crate::Result;
use crate::figure::{Figure, time, timed};
use crate::input::Random;
use crate::input::source::{file_name, let_files_age, repository, text, write};
use crate::rig::frontend::Frontend;
use crate::rig::puppet::Puppet;
use crate::rig::sandbox::Finish;
use crate::rig::terminal::{MARK, Terminal};

#[derive(Clone, Copy)]
struct Size {
    files: usize,
    rewritten: usize,
    /// Of each file that is rewritten.
    bytes: usize,
}

pub(super) fn measure() -> Result {
    let small = Size { files: 200, rewritten: 3, bytes: 2_000 };
    let sizes = [
        ("200 files", small),
        ("100,000 files", Size { files: 100_000, ..small }),
        ("A diff of 50 MB", Size { rewritten: 200, bytes: 250_000, ..small }),
    ];
    print_table("A run's work", &sizes, column)
}

/// From the start of one agent's `orrerix report` until the other has read its brief.
fn hand_over(from: &mut Puppet, outcome: &str, to: &mut Puppet) -> Result<Figure> {
    time(|| from.hand_over(outcome).and_then(|()| to.read_brief()))
}

fn column(Size { files, rewritten, bytes }: Size, column: &mut Column) -> Result {
    let sandbox = repository(files, 1_000)?;
    let _daemon = Frontend::connect(&sandbox)?;
    let (took, mut worker) = timed(|| sandbox.start(&["run", "Go"]))?;
    column.once("From `run` to its open pane", Figure::Time(took));
    worker.read_brief()?;
    let (dir, mut random) = (worker.is.dir.clone(), Random(7));
    let mut rewrite = |count| -> Result {
        for number in 0..count {
            write(&dir.join(file_name(number)), &text(&mut random, bytes))?;
        }
        let_files_age();
        rustix::fs::sync();
        Ok(())
    };

    write(&dir.join("first.rs"), MARK)?;
    rewrite(rewritten)?;
    let (took, mut reviewer) = timed(|| {
        let mut reviewer = worker.hand_over("done").and_then(|()| sandbox.puppet())?;
        reviewer.read_brief().map(|()| reviewer)
    })?;
    column.once("Hand-over to a new reviewer", Figure::Time(took));
    column.once(
        "Hand-over back to the worker",
        hand_over(&mut reviewer, "request-changes", &mut worker)?,
    );
    rewrite(1)?;
    column.once("Hand-over of one more edit", hand_over(&mut worker, "done", &mut reviewer)?);
    let end = || reviewer.report("approved").and_then(|()| sandbox.orrerix(&["wait"]).finish());
    column.once("From the approval to the run's end", time(end)?);

    column.commands(&sandbox, &["status", "diff", "diff --json"])?;
    column.repeat("UI: from `d` to the diff", || {
        let mut terminal = Terminal::open(&sandbox.orrerix(&["attach"]))?;
        terminal.watch(Duration::from_millis(200))?;
        time(|| terminal.press(b"\x1dd").and_then(|()| terminal.await_text(MARK)))
    })?;
    for command in ["apply", "clean"] {
        column.once(&format!("`{command}`"), time(|| sandbox.orrerix(&[command]).finish())?);
    }
    Ok(())
}
