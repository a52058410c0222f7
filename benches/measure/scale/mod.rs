//! Each feature through each interface, on a small input and on large ones.

mod checklist;
mod history;
mod hook;
mod panes;
mod run;
mod workflow;

use std::process::Command;
use std::time::{Duration, Instant};

use crate::figure::{Figure, percentile, time, timed};
use crate::rig::sandbox::{Finish, Sandbox};
use crate::rig::terminal::Terminal;
use crate::{Part, Result};

pub(crate) const PARTS: &[Part] = &[
    ("scale/hook", hook::measure),
    ("scale/workflow", workflow::measure),
    ("scale/checklist", checklist::measure),
    ("scale/history", history::measure),
    ("scale/run", run::measure),
    ("scale/panes", panes::measure),
];

/// What can be done again is, until it has taken this long or been done [`MOST_ROUNDS`] times.
const ENOUGH: Duration = Duration::from_secs(1);
const FEWEST_ROUNDS: usize = 3;
const MOST_ROUNDS: usize = 101;

/// The figures for one size of input.
#[derive(Default)]
struct Column(Vec<(String, Figure)>);

impl Column {
    fn once(&mut self, what: &str, figure: Figure) {
        self.0.push((what.to_owned(), figure));
    }

    fn repeat(&mut self, what: &str, mut take: impl FnMut() -> Result<Figure>) -> Result {
        let (start, mut samples) = (Instant::now(), Vec::new());
        while samples.len() < FEWEST_ROUNDS
            || samples.len() < MOST_ROUNDS && start.elapsed() < ENOUGH
        {
            samples.push(take().map_err(|why| format!("{what}: {why}"))?);
        }
        self.once(what, percentile(&mut samples, 50));
        Ok(())
    }

    fn commands(&mut self, sandbox: &Sandbox, lines: &[&str]) -> Result {
        lines.iter().try_for_each(|line| {
            let args: Vec<_> = line.split(' ').collect();
            self.repeat(&format!("`{line}`"), || time(|| sandbox.orrerix(&args).finish()))
        })
    }

    /// From the start of the UI until it has drawn the mark.
    fn ui(&mut self, what: &str, command: &Command) -> Result {
        self.repeat(what, || Ok(Figure::Time(timed(|| Terminal::showing(command))?.0)))
    }
}

/// Measures a column for each of the named sizes.
fn print_table<Size: Copy>(
    title: &str,
    sizes: &[(&str, Size)],
    measure: fn(Size, &mut Column) -> Result,
) -> Result {
    let (mut heading, mut rows) = (format!("| {title} |"), Vec::<String>::new());
    for (name, size) in sizes {
        let mut column = Column::default();
        measure(*size, &mut column)?;
        heading += &format!(" {name} |");
        rows.extend(column.0.iter().skip(rows.len()).map(|(what, _)| format!("| {what} |")));
        rows.iter_mut().zip(column.0).for_each(|(row, (_, it))| *row += &format!(" {it} |"));
    }
    println!("\n{heading}\n|---|{}\n{}", "--:|".repeat(sizes.len()), rows.join("\n"));
    Ok(())
}
