//! Named pipes in the place of `.gitignore` or `.gitattributes`. Git and gix open those files without
//! looking, and then wait for a writer for ever.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use walkdir::WalkDir;

/// How long work goes on before the first search for such pipes. The time doubles for each further one.
const SUSPICIOUS: Duration = Duration::from_secs(2);

/// How long a reader of a pipe that has been found may have to wait.
const BEAT: Duration = Duration::from_millis(5);

/// Until it is dropped, it makes each such pipe read as an empty file.
pub(crate) struct PipeWatch {
    _alive: Sender<()>,
}

impl PipeWatch {
    pub(crate) fn over(top: &Path) -> Self {
        let ((alive, watch), top) = (mpsc::channel(), top.to_owned());
        thread::spawn(move || {
            let (mut pipes, mut wait) = (Vec::new(), SUSPICIOUS);
            while release(&pipes, wait, &watch) {
                (pipes, wait) = (find(&top, &watch), wait * 2);
            }
        });
        Self { _alive: alive }
    }
}

fn goes_on(watch: &Receiver<()>, after: Duration) -> bool {
    watch.recv_timeout(after) == Err(RecvTimeoutError::Timeout)
}

fn find(top: &Path, watch: &Receiver<()>) -> Vec<PathBuf> {
    let entries = WalkDir::new(top).into_iter().take_while(|_| goes_on(watch, Duration::ZERO));
    let pipes = entries.flatten().filter(|it| it.file_type().is_fifo());
    let rules =
        pipes.filter(|it| it.file_name() == ".gitignore" || it.file_name() == ".gitattributes");
    rules.map(walkdir::DirEntry::into_path).collect()
}

/// For this long, ends the wait of whoever opens one of `pipes`. Says whether the work still goes on.
fn release(pipes: &[PathBuf], time: Duration, watch: &Receiver<()>) -> bool {
    if pipes.is_empty() {
        return goes_on(watch, time);
    }
    (0..time.as_millis() / BEAT.as_millis()).all(|_| {
        // This fails if nobody is reading.
        let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        pipes.iter().for_each(|pipe| drop(rustix::fs::open(pipe, flags, Mode::empty())));
        goes_on(watch, BEAT)
    })
}
