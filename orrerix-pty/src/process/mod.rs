//! A pane's processes: starting them under a keeper, finding them, and ending them all.

mod keeper;
mod table;

use std::collections::HashSet;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use orrerix_engine::driver::Environment;
use orrerix_engine::{FsPath, Process};
use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::time::Instant;

pub(crate) use self::keeper::keep;
pub(crate) use self::table::find;
use crate::endpoint::ENTRY;
use crate::{Size, lock};

/// What a keeper is to run.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) program: FsPath,
    /// Not paths, but like paths they may hold any bytes.
    pub(crate) args: Vec<FsPath>,
    pub(crate) env: Environment,
    pub(crate) folder: FsPath,
    /// Without this it has no input and no controlling terminal, so it can ask nothing.
    pub(crate) interactive: bool,
}

/// What a keeper tells the host.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum News {
    Started(Process),
    Failed(String),
    /// The program ended with this code, and all that it started is gone.
    Gone(Option<i32>),
}

/// The host's hold on a keeper, which ends its pane once this is closed or dropped.
pub(crate) struct Keeper {
    pub(crate) pid: u32,
    news: Lines<BufReader<OwnedReadHalf>>,
    leash: Option<OwnedWriteHalf>,
}

impl Keeper {
    /// Opens a terminal with a keeper on it, which waits for [`Keeper::run`].
    pub(crate) fn spawn(host: &Path, size: Size) -> io::Result<(Self, pty_process::Pty)> {
        // A new terminal is not close-on-exec at first, and must not leak into another pane.
        static SPAWNING: Mutex<()> = Mutex::new(());
        let _alone = lock(&SPAWNING);

        let (pty, pts) = pty_process::open().map_err(io::Error::other)?;
        pty.resize(pty_process::Size::new(size.rows, size.cols)).map_err(io::Error::other)?;
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let (news, leash) = UnixStream::from_std(ours)?.into_split();
        let mut child = tokio::process::Command::new(host)
            .args([ENTRY, "keeper"])
            .stdin(OwnedFd::from(theirs))
            .stdout(pts.as_fd().try_clone_to_owned()?)
            .stderr(Stdio::null())
            .spawn()?;
        let pid = child.id().unwrap_or_default();
        tokio::spawn(async move { child.wait().await });
        Ok((Self { pid, news: BufReader::new(news).lines(), leash: Some(leash) }, pty))
    }

    /// Starts the program, or says why not.
    pub(crate) async fn run(&mut self, job: &Job) -> Result<Process, String> {
        let mut line = serde_json::to_vec(job).map_err(|why| why.to_string())?;
        line.push(b'\n');
        let started = async {
            self.leash.as_mut()?.write_all(&line).await.ok()?;
            self.news().await
        };
        match tokio::time::timeout(Duration::from_secs(30), started).await {
            Ok(Some(News::Started(process))) => Ok(process),
            Ok(Some(News::Failed(why))) => Err(why),
            _ => Err("the host program did not start as the pane's keeper; its `main` must first \
                      call `orrerix_pty::intercept`"
                .to_owned()),
        }
    }

    /// `None` if the keeper has died. It may be cancelled.
    pub(crate) async fn news(&mut self) -> Option<News> {
        serde_json::from_str(&self.news.next_line().await.ok()??).ok()
    }

    pub(crate) fn close(&mut self) {
        self.leash = None;
    }
}

/// Ends a set of processes, each as gently as it allows.
struct Ending {
    since: Instant,
    /// What has been found, since a process cannot be traced once its parent has gone.
    known: HashSet<(u32, u64)>,
    sent: HashSet<(u32, i32)>,
}

impl Ending {
    const TERM_AFTER: Duration = Duration::from_millis(500);
    const KILL_AFTER: Duration = Duration::from_secs(2);
    /// Another user's process, or one stuck in the kernel, must not keep a pane open for ever.
    const GIVE_UP_AFTER: Duration = Duration::from_secs(10);
    /// How long to wait between rounds.
    const PAUSE: Duration = Duration::from_millis(20);

    fn new() -> Self {
        Self { since: Instant::now(), known: HashSet::new(), sent: HashSet::new() }
    }

    /// Signals the processes that `belongs` picks and their descendants, and says whether there
    /// is any left to wait for.
    fn round(&mut self, belongs: impl Fn(&table::Entry) -> bool) -> bool {
        let signal = match self.since.elapsed() {
            waited if waited < Self::TERM_AFTER => Signal::HUP,
            waited if waited < Self::KILL_AFTER => Signal::TERM,
            _ => Signal::KILL,
        };
        let known = |entry: &table::Entry| self.known.contains(&(entry.pid, entry.started));
        let family = table::family(|entry| known(entry) || belongs(entry));
        for entry in &family {
            self.known.insert((entry.pid, entry.started));
            if self.sent.insert((entry.pid, signal.as_raw())) || signal == Signal::KILL {
                entry.signal(signal);
                entry.signal(Signal::CONT);
            }
        }
        !family.is_empty() && !self.is_overdue()
    }

    fn is_overdue(&self) -> bool {
        self.since.elapsed() > Self::GIVE_UP_AFTER
    }
}

/// Ends a pane's program with no help from its keeper, and what can still be traced to it: its
/// descendants, its session, and the processes that have its mark in their environment.
pub(crate) async fn reap(process: Process) {
    let mark = keeper::mark(process);
    let mut ending = Ending::new();
    loop {
        let mark = mark.clone();
        let round = tokio::task::spawn_blocking(move || {
            let lives = find(process.pid).is_some_and(|entry| entry.started == process.started);
            let left = ending.round(|entry| {
                (lives && (entry.pid == process.pid || entry.session == process.pid))
                    || (entry.started >= process.started && entry.has_variable(&mark))
            });
            left.then_some(ending)
        });
        match round.await {
            Ok(Some(unfinished)) => ending = unfinished,
            _ => return,
        }
        tokio::time::sleep(Ending::PAUSE).await;
    }
}

/// `pid` and the processes above it, nearest first.
pub(crate) fn lineage(pid: u32) -> impl Iterator<Item = u32> {
    // A parent that exits during the walk leaves its children to another, so the walk starts anew.
    let mut again = Some(pid);
    let parent = move |at: &u32| match find(*at) {
        Some(entry) => Some(entry.parent).filter(|parent| *parent > 1),
        None => again.take(),
    };
    // The table can change while it is read, so the walk has a bound.
    std::iter::successors(Some(pid), parent).take(4_096)
}
