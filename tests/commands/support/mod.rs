//! A person's machine: a home, a repository, and settings that name a scripted agent.

mod puppet;
mod terminal;
pub(crate) mod window;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use orrerix_engine::{HoldReason, RunView};
use rustix::process::{Pid, Signal};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

pub(crate) use self::puppet::Agent;
use self::puppet::Stage;
pub(crate) use self::terminal::Terminal;

pub(crate) const ORRERIX: &str = env!("CARGO_BIN_EXE_orrerix");

/// How long to wait for what must happen, before a test fails.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Rig {
    /// Where commands are typed.
    pub(crate) dir: PathBuf,
    pub(crate) root: PathBuf,
    stage: Stage,
    _scratch: TempDir,
}

/// A command that has ended.
#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) struct Running(pub(crate) Child);

impl Running {
    pub(crate) fn start(command: &mut Command) -> Self {
        Self(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    pub(crate) fn given(mut self, input: &[u8]) -> Self {
        // A command may refuse its input before it has read all of it.
        let _ = self.0.stdin.take().unwrap().write_all(input);
        self
    }

    pub(crate) fn end(self) -> Ended {
        let (done, output) = std::sync::mpsc::channel();
        std::thread::spawn(move || done.send(self.0.wait_with_output().unwrap()));
        let output = output.recv_timeout(PATIENCE).expect("the command does not end");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ended {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ended {
    #[track_caller]
    pub(crate) fn with(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub(crate) fn json<T: DeserializeOwned>(&self) -> T {
        serde_json::from_str(&self.stdout).unwrap_or_else(|why| panic!("{why}: {self:?}"))
    }
}

impl Rig {
    /// In a repository `app` with one commit on `main`.
    pub(crate) fn new() -> Self {
        Self::in_repository("app".as_ref())
    }

    pub(crate) fn in_repository(name: &OsStr) -> Self {
        let rig = Self::in_folder(name);
        rig.sh("git init -q -b main && git add . && git commit -qm 'Start'");
        rig
    }

    /// In a plain folder that has `app.txt`.
    pub(crate) fn in_folder(name: &OsStr) -> Self {
        let scratch = tempfile::Builder::new().prefix("orrerix-test-").tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let rig = Self { dir: root.join(name), root, stage: Stage::new(), _scratch: scratch };
        write(&rig.dir.join("app.txt"), "one\ntwo\nthree\nfour\nfive\nsix\n");
        write(&rig.root.join("home/.gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
        write(&rig.root.join("puppet.bash"), include_str!("puppet.bash"));
        fs::create_dir(rig.root.join("tmp")).unwrap();
        rig.configure("[defaults]\ncli = 'puppet'", "");
        rig
    }

    /// Writes the user's settings. `notify` goes into that section.
    pub(crate) fn configure(&self, settings: &str, notify: &str) {
        let agent =
            format!("['bash', '{}/puppet.bash', '{}']", self.root.display(), self.stage.port);
        let agents = format!("[cli.puppet]\ncommand = {agent}\n[cli.second]\ncommand = {agent}");
        write(
            &self.settings(),
            &format!("{settings}\n[notify]\ndesktop = false\n{notify}\n{agents}\n"),
        );
    }

    pub(crate) fn settings(&self) -> PathBuf {
        self.root.join("orrerix/config.toml")
    }

    fn env(&self) -> [(&'static str, OsString); 9] {
        [
            ("PATH", std::env::var_os("PATH").unwrap()),
            ("HOME", self.root.join("home").into()),
            ("ORRERIX_HOME", self.root.join("orrerix").into()),
            ("TMPDIR", self.root.join("tmp").into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_CEILING_DIRECTORIES", self.root.clone().into()),
            ("TERM", "xterm-256color".into()),
            ("TZ", "UTC".into()),
            (
                "DBUS_SESSION_BUS_ADDRESS",
                format!("unix:path={}/no-bus", self.root.display()).into(),
            ),
        ]
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env()).current_dir(&self.dir);
        command
    }

    /// `orrerix` with these arguments, split as a shell would.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = self.program(ORRERIX);
        command.args(shlex::split(line).unwrap());
        command
    }

    pub(crate) fn spawn(&self, line: &str) -> Running {
        Running::start(&mut self.command(line))
    }

    pub(crate) fn orrerix(&self, line: &str) -> Ended {
        self.spawn(line).end()
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> String {
        self.orrerix(line).with(0).stdout
    }

    /// Runs a command that must fail with this status, and gives its error.
    #[track_caller]
    pub(crate) fn fails(&self, line: &str, code: i32) -> String {
        self.orrerix(line).with(code).stderr
    }

    /// Runs shell text in the person's folder.
    #[track_caller]
    pub(crate) fn sh(&self, text: &str) -> String {
        Running::start(self.program("bash").args(["-ec", text]))
            .end()
            .with(0)
            .stdout
            .trim_end()
            .to_owned()
    }

    /// Starts a run with these arguments and leaves it running.
    #[track_caller]
    pub(crate) fn start(&self, arguments: &str) -> RunView {
        self.orrerix(&format!("run --detach --json {arguments}")).with(0).json()
    }

    /// The next agent to open, which must have this role.
    #[track_caller]
    pub(crate) fn agent(&self, role: &str) -> Agent {
        self.stage.next(role)
    }

    /// The agents of these roles, which open in any order.
    #[track_caller]
    pub(crate) fn agents<const N: usize>(&self, roles: [&str; N]) -> [Agent; N] {
        let mut opened = roles.map(|role| self.stage.any(role));
        opened.sort_by_key(|agent| roles.iter().position(|role| *role == agent.role));
        assert_eq!(opened.each_ref().map(|agent| agent.role.as_str()), roles);
        opened
    }

    /// The agents of these steps, which open in any order.
    #[track_caller]
    pub(crate) fn steps<const N: usize>(&self, ids: [&str; N]) -> [Agent; N] {
        let mut opened =
            ids.map(|_| self.agent("step")).map(|mut it| (it.sh("echo $ORRERIX_STEP"), it));
        opened.sort_by_key(|(id, _)| ids.iter().position(|wanted| wanted == id));
        assert_eq!(opened.each_ref().map(|(id, _)| id.as_str()), ids);
        opened.map(|(_, agent)| agent)
    }

    /// A run in which the worker ran this shell text and the reviewer approved.
    #[track_caller]
    pub(crate) fn approved(&self, arguments: &str, work: &str) -> RunView {
        let run = self.start(arguments).id;
        self.agent("worker").work(work);
        let mut reviewer = self.agent("reviewer");
        reviewer.answer("approved", "Good.");
        reviewer.ends();
        self.orrerix(&format!("wait {run} --json")).with(0).json()
    }

    #[track_caller]
    pub(crate) fn status(&self) -> RunView {
        self.orrerix("status --json").with(0).json()
    }

    /// Waits for the newest run to hold for this reason, and gives the detail.
    #[track_caller]
    pub(crate) fn held_on(&self, reason: HoldReason) -> String {
        let hold = self.orrerix("wait --json").with(3).json::<RunView>().hold.unwrap();
        assert_eq!(hold.reason, reason, "{}", hold.detail);
        hold.detail
    }

    pub(crate) fn daemon_pid(&self) -> Option<u32> {
        let status: serde_json::Value = self.orrerix("daemon status --json").with(0).json();
        status["pid"].as_u64().map(|pid| pid.try_into().unwrap())
    }

    /// Ends the daemon as a power cut would.
    pub(crate) fn kill_daemon(&self) {
        // With nothing under way, it may have left by itself.
        let Some(pid) = self.daemon_pid() else { return };
        let gone = self.daemon_watch();
        signal(pid, Signal::KILL);
        gone();
    }

    /// Gives a function that waits until the present daemon is gone.
    pub(crate) fn daemon_watch(&self) -> impl FnOnce() + use<> {
        let line = orrerix_pty::socket::connect(&self.socket());
        move || {
            let Ok(mut line) = line else { return };
            line.set_read_timeout(Some(PATIENCE)).unwrap();
            let end = std::io::Read::read(&mut line, &mut [0]);
            assert!(
                !end.is_err_and(|why| why.kind() == std::io::ErrorKind::WouldBlock),
                "it stays"
            );
        }
    }

    pub(crate) fn socket(&self) -> PathBuf {
        orrerix_store::Home::at(self.root.join("orrerix")).data().join("daemon.sock")
    }

    /// Output with all that differs from one test run to the next replaced.
    pub(crate) fn steady(&self, text: &str) -> String {
        let filters = [
            (r"orrerix-demo-\w+", "orrerix-demo"),
            (r"\b[0-9a-f]{40}\b|\b[0-9a-f]{10}\b", "[hash]"),
            (r"\b[0-9a-f]{8}\b", "[ run  ]"),
            (r"(\d{4}-\d\d-\d\d |[A-Z][a-z]{2} \d\d )?\d\d:\d\d(:\d\d)?", "[time]"),
            (r"(Spent:? +)\w+", "$1[time]"),
            (r"pid \d+", "pid [pid]"),
            (r" +\d+(\.\d)? (B|KiB|MiB)\b", "  [size]"),
        ];
        let text = text.replace(self.root.to_str().unwrap(), "");
        filters.into_iter().fold(text, |text, (pattern, by)| {
            regex_lite::Regex::new(pattern).unwrap().replace_all(&text, by).into_owned()
        })
    }

    /// A command and all that it printed, for a snapshot.
    pub(crate) fn transcript(&self, line: &str, ended: &Ended) -> String {
        self.steady(&format!(
            "$ orrerix {line}\n{}{}[exit {}]\n\n",
            ended.stderr, ended.stdout, ended.code
        ))
    }

    pub(crate) fn session(&self, lines: &[&str]) -> String {
        lines.iter().map(|line| self.transcript(line, &self.orrerix(line))).collect()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.command("daemon stop").current_dir("/").output();
    }
}

pub(crate) fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[track_caller]
pub(crate) fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

pub(crate) fn signal(pid: u32, signal: Signal) {
    rustix::process::kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), signal).unwrap();
}

/// Whether a process runs. One that has ended and awaits its parent does not.
pub(crate) fn is_running(pid: u32) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    state.stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
