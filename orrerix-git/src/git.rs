//! Running git in the caller's environment, with no way to ask a person anything.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::str::FromStr;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use orrerix_engine::driver::Environment;
use rustix::fs::Access;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::error::{About, Error, Result};

/// Variables that would change what a path means, or what a patch looks like.
const UNWANTED: [&str; 8] = [
    "GIT_ATTR_SOURCE",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GPG_TTY",
];

const UNATTENDED: [(&str, &str); 7] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    // Otherwise `git status` rewrites the person's index.
    ("GIT_OPTIONAL_LOCKS", "0"),
    // Some refusals can be told apart only by their words.
    ("LANGUAGE", "C"),
];

/// No hook or file watcher takes part in our bookkeeping, and no line ending makes it fail.
const BOOKKEEPING: [&str; 3] =
    ["core.hooksPath=/dev/null", "core.fsmonitor=false", "core.safecrlf=false"];

/// The caller's git.
#[derive(Debug, Clone)]
pub(crate) struct Git<'a> {
    program: PathBuf,
    pub(crate) env: &'a Environment,
}

pub(crate) fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

impl<'a> Git<'a> {
    pub(crate) fn find(env: &'a Environment) -> Result<Self> {
        let folders = env.get("PATH").into_iter().flat_map(std::env::split_paths);
        let mut programs = folders.filter(|dir| dir.is_absolute()).map(|dir| dir.join("git"));
        let program = programs.find(|program| is_program(program)).ok_or(Error::NoGit)?;
        Ok(Self { program, env })
    }

    /// A command that runs in `dir` with the person's settings as they are, and `settings` on top.
    pub(crate) fn call_with(
        &self,
        dir: &Path,
        settings: impl IntoIterator<Item = impl AsRef<OsStr>>,
        name: &'static str,
    ) -> Call {
        let mut command = Command::new(&self.program);
        let wanted = self.env.iter().filter(|(name, _)| UNWANTED.iter().all(|it| name != it));
        command.env_clear().envs(wanted).envs(UNATTENDED).current_dir(dir);
        for setting in settings {
            command.arg("-c").arg(setting);
        }
        command.arg(name).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Call { command, name, input: None }
    }

    /// A command of our own bookkeeping that runs in `dir`.
    pub(crate) fn call(&self, dir: &Path, settings: &[&str], name: &'static str) -> Call {
        self.call_with(dir, BOOKKEEPING.iter().chain(settings), name)
    }
}

/// One git command, ready to run.
#[must_use]
pub(crate) struct Call {
    command: Command,
    name: &'static str,
    input: Option<Vec<u8>>,
}

impl Call {
    pub(crate) fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub(crate) fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.command.stdin(Stdio::piped());
        self.input = Some(input.into());
        self
    }

    fn dir(&self) -> &Path {
        self.command.get_current_dir().unwrap_or(Path::new("."))
    }

    fn spawn(&mut self) -> Result<Child> {
        self.command.spawn().about("run git in", self.dir())
    }

    fn failure(&self, said: &[u8]) -> Error {
        Error::Git { command: self.name, output: String::from_utf8_lossy(said).trim().to_owned() }
    }

    fn output(&mut self) -> Result<Output> {
        let mut child = self.spawn()?;
        let feed = child.stdin.take().zip(self.input.take());
        thread::scope(|scope| {
            if let Some((mut stdin, input)) = feed {
                // If git stops reading, its exit status says why.
                scope.spawn(move || stdin.write_all(&input));
            }
            child.wait_with_output().about("run git in", self.dir())
        })
    }

    /// Gives what it printed.
    pub(crate) fn run(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output.stderr)) }
    }

    /// Gives what it printed, less the last line ending.
    pub(crate) fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?).trim_end().to_owned())
    }

    /// Gives the one value that it printed.
    pub(crate) fn parse<T: FromStr<Err: Display>>(self) -> Result<T> {
        let name = self.name;
        parse(name, &self.run()?)
    }

    /// For a command whose exit status 1 means "no": gives the answer, and what it printed.
    pub(crate) fn ask(mut self) -> Result<(bool, Vec<u8>)> {
        let output = self.output()?;
        match output.status.code() {
            Some(code @ (0 | 1)) => Ok((code == 0, output.stdout)),
            _ => Err(self.failure(&output.stderr)),
        }
    }

    /// Gives the one value that it printed, unless it answered "no".
    pub(crate) fn find<T: FromStr<Err: Display>>(self) -> Result<Option<T>> {
        let name = self.name;
        let (found, printed) = self.ask()?;
        found.then(|| parse(name, &printed)).transpose()
    }

    /// Passes on what it prints, however much that is.
    pub(crate) fn stream(mut self, out: &mut dyn Write) -> Result<()> {
        let mut child = self.spawn()?;
        let stdout = child.stdout.take();
        let (copied, output) = thread::scope(|scope| {
            let waiter = scope.spawn(|| child.wait_with_output());
            let copied = stdout.map(|mut stdout| io::copy(&mut stdout, out)).transpose();
            (copied, waiter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        copied.map_err(Error::Output)?;
        let output = output.about("run git in", self.dir())?;
        if output.status.success() { Ok(()) } else { Err(self.failure(&output.stderr)) }
    }

    /// For a command that starts the person's own programs, which may hang or leave others
    /// running: ends them all after `limit`, and does not wait for their output to close.
    /// Gives what it printed. Output goes through nameless files in the folder `scratch`.
    pub(crate) fn run_within(mut self, limit: Duration, scratch: &Path) -> Result<Vec<u8>> {
        let open = || {
            let file = tempfile::tempfile_in(scratch)?;
            io::Result::Ok((file.try_clone()?, file))
        };
        let ((stdout, mut printed), (stderr, mut said)) =
            (open().about("write in", scratch)?, open().about("write in", scratch)?);
        self.command.stdout(stdout).stderr(stderr).process_group(0);
        let mut child = self.spawn()?;
        let group = Pid::from_child(&child);
        let (ended, watch) = mpsc::channel::<()>();
        let watchdog = thread::spawn(move || {
            watch.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)
                && kill_process_group(group, Signal::KILL).is_ok()
        });
        let status = child.wait().about("run git in", self.dir())?;
        drop(ended);
        let file = if status.success() { &mut printed } else { &mut said };
        let mut output = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut output)).about("read in", scratch)?;
        if status.success() {
            return Ok(output);
        }
        if watchdog.join().unwrap_or_default() {
            output.extend(format!("\nIt was ended after {} s.", limit.as_secs()).bytes());
        }
        Err(self.failure(&output))
    }
}

/// Reads a value that the git command `name` printed.
pub(crate) fn parse<T: FromStr<Err: Display>>(name: &'static str, printed: &[u8]) -> Result<T> {
    let value = String::from_utf8_lossy(printed).trim().parse();
    value.map_err(|error: T::Err| Error::Git { command: name, output: error.to_string() })
}
