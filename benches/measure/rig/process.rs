//! What Linux tells of a process.

use std::fs;
use std::time::Duration;

use crate::Result;

/// What the threads that a process has now have done so far.
#[derive(Default)]
pub(crate) struct Effort {
    pub(crate) cpu: Duration,
    /// How often one was given a CPU.
    pub(crate) wake_ups: u64,
}

pub(crate) fn effort(pid: u32) -> Result<Effort> {
    // The time of a running thread is brought up to date only when it lets go of the CPU.
    std::thread::yield_now();
    let mut effort = Effort::default();
    for thread in fs::read_dir(format!("/proc/{pid}/task"))? {
        let line = fs::read_to_string(thread?.path().join("schedstat"))?;
        let [running, _, turns] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(format!("not a schedstat: {line}").into());
        };
        effort.cpu += Duration::from_nanos(running.parse()?);
        effort.wake_ups += turns.parse::<u64>()?;
    }
    Ok(effort)
}

/// In bytes.
#[derive(Default)]
pub(crate) struct Memory {
    /// The most that it has had resident.
    pub(crate) peak: u64,
    /// What it has now, but for the pages of its program and of other files.
    pub(crate) own: u64,
}

pub(crate) fn memory(pid: u32) -> Result<Memory> {
    let file = format!("/proc/{pid}/status");
    Ok(Memory { peak: kibibytes(&file, "VmHWM")? << 10, own: kibibytes(&file, "RssAnon")? << 10 })
}

/// The bytes that it has in memory, with a share of those that it has in common with others.
pub(crate) fn share_of_memory(pid: u32) -> Result<u64> {
    Ok(kibibytes(&format!("/proc/{pid}/smaps_rollup"), "Pss")? << 10)
}

/// Reads a line such as `Pss: 120 kB`.
pub(crate) fn kibibytes(file: &str, name: &str) -> Result<u64> {
    let text = fs::read_to_string(file)?;
    let amount =
        text.lines().find_map(|it| it.strip_prefix(name)?.strip_prefix(':')?.strip_suffix("kB"));
    Ok(amount.ok_or_else(|| format!("{file} has no {name}"))?.trim().parse()?)
}
