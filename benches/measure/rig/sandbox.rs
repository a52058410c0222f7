//! A scratch home with a project in it. Programs that are run there see nothing of the user's.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use orrerix_engine::driver::Environment;
use orrerix_store::Home;
use tempfile::TempDir;

use super::peers;
use super::puppet::{self, Puppet};
use crate::{Result, ensure};

pub(crate) const ORRERIX: &str = env!("CARGO_BIN_EXE_orrerix");

pub(crate) struct Sandbox {
    home: TempDir,
    pub(crate) project: PathBuf,
    pub(crate) orrerix: Home,
    pub(crate) env: Environment,
    puppets: UnixListener,
}

impl Sandbox {
    /// Its default agent is a puppet, and so is what stands in for claude.
    pub(crate) fn new() -> Result<Self> {
        let home = TempDir::with_prefix_in("scratch-", peers())?;
        let (project, orrerix) =
            (home.path().join("project"), Home::at(home.path().join("orrerix")));
        [&project, orrerix.config()].into_iter().try_for_each(fs::create_dir)?;
        let command = serde_json::to_string(&puppet::command()?)?;
        let settings = format!(
            "notify.desktop = false\ndefaults.cli = 'puppet'\n\
             cli.puppet.command = {command}\ncli.claude.command = {command}\n"
        );
        fs::write(orrerix.config_file(), settings)?;
        let git = "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n";
        fs::write(home.path().join(".gitconfig"), git)?;
        let variables = [
            ("PATH", std::env::var_os("PATH").unwrap_or_default()),
            ("HOME", home.path().into()),
            ("ORRERIX_HOME", orrerix.config().into()),
            ("GIT_CEILING_DIRECTORIES", home.path().into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "xterm-256color".into()),
        ];
        let puppets = orrerix_pty::socket::bind(&home.path().join(puppet::SOCKET))?;
        Ok(Self { home, project, orrerix, env: variables.into_iter().collect(), puppets })
    }

    /// A place beside the project.
    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.path().join(name)
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter()).current_dir(&self.project).stdin(Stdio::null());
        command
    }

    pub(crate) fn orrerix(&self, args: &[&str]) -> Command {
        let mut command = self.command(ORRERIX);
        command.args(args);
        command
    }

    pub(crate) fn git(&self, line: &str) -> Command {
        let mut command = self.command("git");
        command.args(line.split(' '));
        command
    }

    pub(crate) fn python(&self) -> Command {
        self.command(peers().join("venv/bin/python"))
    }

    pub(crate) fn takt(&self) -> Command {
        self.command(peers().join("node_modules/.bin/takt"))
    }

    /// Waits for the next agent to start.
    pub(crate) fn puppet(&self) -> Result<Puppet> {
        Puppet::accept(&self.puppets)
    }

    /// Has orrerix start a run with these arguments, and gives its first agent.
    pub(crate) fn start(&self, args: &[&str]) -> Result<Puppet> {
        self.orrerix(args).arg("--detach").finish()?;
        self.puppet()
    }

    /// Runs the workflow in `file` to its end, and has each of its steps report at once.
    pub(crate) fn play(&self, file: &str, steps: usize) -> Result {
        let mut run = self.orrerix(&["workflow", "run", file]);
        let mut run = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        for _ in 0..steps {
            let mut agent = self.puppet()?;
            agent.read_brief()?;
            agent.report("done")?;
        }
        ensure(run.wait()?.success(), "the workflow did not complete")
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // It fails only if there is no daemon left to stop.
        let _ = self.orrerix(&["daemon", "stop"]).output();
    }
}

pub(crate) trait Finish {
    /// Runs it to a good end, and gives what it printed.
    fn finish(&mut self) -> Result<String>;
}

impl Finish for Command {
    fn finish(&mut self) -> Result<String> {
        let output = self.output()?;
        if !output.status.success() {
            let (program, said) = (self.get_program(), String::from_utf8_lossy(&output.stderr));
            let args: Vec<_> = self.get_args().collect();
            return Err(format!("{program:?} {args:?}: {}\n{said}", output.status).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }
}
