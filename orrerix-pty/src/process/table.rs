//! The system's table of processes.

use std::collections::HashSet;

use rustix::process::{Pid, Signal, kill_process};

pub(crate) use self::system::find;

/// One process.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry {
    pub(super) pid: u32,
    pub(super) parent: u32,
    pub(super) session: u32,
    /// Greater for a process that started later since the last boot, and unlike any of another boot.
    pub(super) started: u64,
    /// It has ended, and only waits for its parent to notice.
    is_dead: bool,
}

impl Entry {
    pub(super) fn signal(&self, signal: Signal) {
        if let Some(pid) = self.pid.try_into().ok().and_then(Pid::from_raw) {
            // It may have just ended, which is what was wanted.
            let _ = kill_process(pid, signal);
        }
    }

    /// Whether it was started with this `NAME=value`, as far as the system tells.
    pub(super) fn has_variable(&self, variable: &str) -> bool {
        std::fs::read(format!("/proc/{}/environ", self.pid))
            .is_ok_and(|all| all.split(|byte| *byte == 0).any(|one| one == variable.as_bytes()))
    }
}

/// The live processes that `belongs` picks, with their descendants. This process is never one.
pub(super) fn family(belongs: impl Fn(&Entry) -> bool) -> Vec<Entry> {
    let others = system::all().into_iter().filter(|entry| entry.pid != std::process::id());
    let (mut family, mut rest): (Vec<_>, Vec<_>) = others.partition(belongs);
    let mut seen = 0;
    while seen < family.len() {
        let parents: HashSet<_> = family[seen..].iter().map(|entry| entry.pid).collect();
        seen = family.len();
        family.extend(rest.extract_if(.., |entry| parents.contains(&entry.parent)));
    }
    family.retain(|entry| !entry.is_dead);
    family
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs;
    use std::sync::LazyLock;

    use super::Entry;

    /// Start times count ticks from the boot, so their top bits are made to name the boot.
    static BOOT: LazyLock<u64> = LazyLock::new(|| {
        let id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        id.get(..6).and_then(|id| u64::from_str_radix(id, 16).ok()).unwrap_or_default() << 39
    });

    pub(crate) fn find(pid: u32) -> Option<Entry> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name comes second, in parentheses, and may hold anything.
        let after_name = stat.rsplit(|byte| *byte == b')').next()?;
        let fields: Vec<_> = str::from_utf8(after_name).ok()?.split_ascii_whitespace().collect();
        Some(Entry {
            pid,
            parent: fields.get(1)?.parse().ok()?,
            session: fields.get(3)?.parse().ok()?,
            started: *BOOT | fields.get(19)?.parse::<u64>().ok()?,
            // A process whose first thread has ended shows as dead while the others run on.
            is_dead: matches!(*fields.first()?, "Z" | "X") && matches!(*fields.get(17)?, "0" | "1"),
        })
    }

    pub(super) fn all() -> Vec<Entry> {
        let names = fs::read_dir("/proc").into_iter().flatten().flatten();
        names.filter_map(|name| find(name.file_name().to_str()?.parse().ok()?)).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::process::Command;

    use rustix::process::{Pid, getsid};

    use super::Entry;

    pub(crate) fn find(pid: u32) -> Option<Entry> {
        ps(&["-p", &pid.to_string()]).pop()
    }

    pub(super) fn all() -> Vec<Entry> {
        ps(&["-A"])
    }

    fn ps(which: &[&str]) -> Vec<Entry> {
        let mut ps = Command::new("/bin/ps");
        ps.env_clear().env("TZ", "UTC").args(which).args(["-o", "pid=,ppid=,stat=,lstart="]);
        let listed = ps.output().map(|output| output.stdout).unwrap_or_default();
        String::from_utf8_lossy(&listed).lines().filter_map(parse).collect()
    }

    /// Reads a line such as `71 1 Ss Sat Jan  2 14:35:09 2027`.
    fn parse(line: &str) -> Option<Entry> {
        let fields: Vec<_> = line.split_ascii_whitespace().collect();
        let [pid, parent, state, _, month, day, time, year] = fields[..] else { return None };
        let month = "JanFebMarAprMayJunJulAugSepOctNovDec".find(month)? / 3;
        let session = getsid(Pid::from_raw(pid.parse().ok()?)).ok()?;
        Some(Entry {
            pid: pid.parse().ok()?,
            parent: parent.parse().ok()?,
            session: session.as_raw_nonzero().get().try_into().ok()?,
            started: format!("{year}{month:02}{day:0>2}{}", time.replace(':', "")).parse().ok()?,
            is_dead: state.starts_with('Z'),
        })
    }
}
