//! Starting a daemon that keeps nothing of the command that started it.
//!
//! The starter takes `start.lock` and passes it on as the daemon's stdin, so that no second daemon
//! is started meanwhile even if the starter dies. It then reads the daemon's stderr: words there
//! say why the daemon failed, and an end without words says that it is ready.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use orrerix_store::Home;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::socket_path;
use crate::Result;
use crate::failure::{Exit, Failure};

/// What the daemon needs to find its folders, the desktop and a collector. Panes get their caller's variables,
/// so nobody's secrets have to stay in the daemon's own environment.
const KEPT: [&str; 11] = [
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "HOME",
    "PATH",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TMPDIR",
    "TZ",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
];

/// How long the daemon before this one may take to end its panes and save their work.
const HANDING_OVER: Duration = Duration::from_secs(60);
/// The most that macOS grants. A pane takes about four, and a shell's usual limit is 256 or 1,024.
const DESCRIPTORS: u64 = 10_240;

/// Returns once a daemon listens.
pub(crate) fn launch(home: &Home) -> Result<()> {
    home.create()?;
    let path = home.data().join("start.lock");
    let starting = File::create(&path)
        .map_err(|why| Failure::new(format!("cannot write {}: {why}", path.display())))?;
    starting.lock()?;
    if orrerix_pty::socket::connect(&socket_path(home)).is_ok() {
        return Ok(());
    }
    // A pipe that the daemon inherited would keep whoever reads it waiting for as long as it runs.
    close_fds::set_fds_cloexec(3, &[]);
    let kept = KEPT.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let own_home = std::env::var_os("ORRERIX_HOME").filter(|dir| !dir.is_empty());
    let mut starter = Command::new(std::env::current_exe()?)
        .args(["daemon", "serve", "--detach"])
        .env_clear()
        .envs(kept)
        .envs(own_home.map(std::path::absolute).transpose()?.map(|dir| ("ORRERIX_HOME", dir)))
        .current_dir("/")
        .stdin(starting)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut words = Vec::new();
    starter.stderr.take().map(|mut stderr| stderr.read_to_end(&mut words)).transpose()?;
    starter.wait()?;
    match String::from_utf8_lossy(&words).trim() {
        "" => Ok(()),
        words => Err(Failure::new(words.trim_start_matches("error: "))),
    }
}

/// Leaves the daemon with no parent, no terminal and no part in its starter's process group.
pub(super) fn detach() -> Result {
    rustix::process::setsid()?;
    Command::new(std::env::current_exe()?).args(["daemon", "serve"]).spawn()?;
    Ok(Exit::Success)
}

/// Waits until no other daemon lives, and keeps the next one waiting until the result is dropped.
pub(super) fn take_over(home: &Home) -> Result<File> {
    let path = home.data().join("daemon.lock");
    let lock = File::options().append(true).create(true).open(&path);
    let lock =
        lock.map_err(|why| Failure::new(format!("cannot write {}: {why}", path.display())))?;
    let (locked, wait) = std::sync::mpsc::channel();
    std::thread::spawn(move || locked.send(lock.lock().map(|()| lock)));
    let mut lock = wait.recv_timeout(HANDING_OVER).map_err(|_| {
        let pid = std::fs::read_to_string(&path).unwrap_or_default();
        Failure::new(format!(
            "another daemon (pid {pid}) has {} and is not leaving; if commands cannot reach it, \
             end it with `kill`, which holds its runs until you resume them",
            home.data().display()
        ))
    })??;
    // The pid only serves that message, and a full disk must not keep the daemon from starting.
    let _ = lock.set_len(0).and_then(|()| write!(lock, "{}", std::process::id()));
    Ok(lock)
}

/// Raises the limit on open files, as far as the system lets us.
pub(super) fn allow_descriptors() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = DESCRIPTORS.min(maximum.unwrap_or(u64::MAX));
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

/// Lets the starter go on, and sends all further words, a panic's too, to the log.
pub(super) fn announce_ready(home: &Home) -> Result<()> {
    super::observe::log::begin(home)?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok(())
}
