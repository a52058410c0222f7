//! The keeper: the parent of a pane's program, and of every orphan that the program leaves.
//!
//! Its standard input is a socket to the host, and its standard output is the pane's terminal.
//! When the program ends, or the socket does because the host has closed the pane or died, it ends
//! all that is below it. It has a session of its own, so no signal to the pane or host reaches it.

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use orrerix_engine::Process;
use rustix::io::Errno;
use rustix::process::{self as os, Pid, Signal, WaitOptions};
use tokio::io::AsyncReadExt;
use tokio::signal::unix::{SignalKind, signal};

use super::{Ending, Job, News, find};

/// The variable by which a pane's processes are known if their keeper is killed.
const MARK: &str = "ORRERIX_KEPT";

/// The `NAME=value` that this program, and whatever keeps its environment, was started with.
pub(super) fn mark(program: Process) -> String {
    format!("{MARK}={}", mark_value(program))
}

fn mark_value(program: Process) -> String {
    format!("{}-{}", program.pid, program.started)
}

/// Does the keeper's whole job, and gives its exit code.
pub(crate) fn keep() -> u8 {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    u8::from(runtime.and_then(|runtime| runtime.block_on(run())).is_err())
}

async fn run() -> io::Result<()> {
    os::setsid()?;
    #[cfg(target_os = "linux")]
    os::set_child_subreaper(Some(os::getpid()))?;
    let mut child_ended = signal(SignalKind::child())?;
    let mut terminated = signal(SignalKind::terminate())?;
    // A program inherits the signals that the host ignores, but not those that are handled here.
    for kind in [SignalKind::hangup(), SignalKind::interrupt(), SignalKind::quit()] {
        drop(signal(kind)?);
    }

    let host = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut line = String::new();
    BufReader::new(&host).read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line)?;
    let program = match start(&job) {
        Ok(pid) => pid,
        Err(why) => return tell(&host, &News::Failed(why)),
    };
    // If the host has gone, the socket's end says so below.
    let _ = tell(&host, &News::Started(identify(program)));

    let mut children = Children { program, code: None };
    let closed = async {
        host.set_nonblocking(true)?;
        tokio::net::UnixStream::from_std(host.try_clone()?)?.read_u8().await
    };
    let ended = async {
        while children.collect() && children.code.is_none() {
            child_ended.recv().await;
        }
    };
    tokio::select! {
        _ = closed => {}
        _ = terminated.recv() => {}
        () = ended => {}
    }

    let mut ending = Ending::new();
    let belongs = |entry: &super::table::Entry| {
        entry.parent == std::process::id() || entry.session == program
    };
    if cfg!(target_os = "linux") {
        // Most panes are empty after one hang-up, and then the table of processes is never read.
        if let (None, Some(group)) = (children.code, Pid::from_raw(program.cast_signed())) {
            let _ = os::kill_process_group(group, Signal::HUP);
            ending.sent.insert((program, Signal::HUP.as_raw()));
        }
        loop {
            let emptied = async {
                while children.collect() {
                    child_ended.recv().await;
                }
            };
            if tokio::time::timeout(Ending::PAUSE, emptied).await.is_ok() || ending.is_overdue() {
                break;
            }
            ending.round(belongs);
        }
    } else {
        while ending.round(belongs) {
            tokio::time::sleep(Ending::PAUSE).await;
        }
        children.collect();
    }
    tell(&host, &News::Gone(children.code.flatten()))
}

struct Children {
    program: u32,
    /// Set once the program has ended.
    code: Option<Option<i32>>,
}

impl Children {
    /// Takes note of those that have ended, and says whether any is left.
    fn collect(&mut self) -> bool {
        loop {
            match os::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid.as_raw_pid().cast_unsigned() == self.program => {
                    self.code = Some(status.exit_status());
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }
}

fn start(job: &Job) -> Result<u32, String> {
    let Job { program, folder, interactive, .. } = job;
    std::env::set_current_dir(folder).map_err(|why| format!("cannot enter {folder}: {why}"))?;
    let mut command = Command::new(&**program);
    command.args(job.args.iter().map(|arg| arg.as_os_str())).env_clear().envs(job.env.iter());
    let interactive = *interactive;
    // The mark holds the child's pid, so the child has to add it and to exec by itself.
    let become_program = move || {
        os::setsid()?;
        if interactive {
            os::ioctl_tiocsctty(rustix::stdio::stdout())?;
        }
        Err(command.env(MARK, mark_value(identify(std::process::id()))).exec())
    };
    let mut command = Command::new(&**program);
    command.stdin(if interactive { io::stdout().into() } else { Stdio::null() });
    command.stderr(io::stdout());
    // SAFETY: the keeper has one thread, so the child of its fork holds no lock of another and
    // may allocate and read files.
    #[expect(unsafe_code, reason = "a session can be begun only between fork and exec")]
    unsafe {
        command.pre_exec(become_program);
    }
    command.spawn().map(|child| child.id()).map_err(|why| match why.kind() {
        io::ErrorKind::NotFound if program.exists() => {
            format!("cannot run {program}: the interpreter that it names is missing")
        }
        io::ErrorKind::ArgumentListTooLong => format!(
            "cannot run {program}: its arguments and environment are more than the system takes; \
             shorten its `args` in your settings, or your largest variables"
        ),
        _ => format!("cannot run {program}: {why}"),
    })
}

fn identify(pid: u32) -> Process {
    Process { pid, started: find(pid).map_or(0, |entry| entry.started) }
}

fn tell(mut host: &UnixStream, news: &News) -> io::Result<()> {
    let mut line = serde_json::to_vec(news)?;
    line.push(b'\n');
    host.write_all(&line)
}
