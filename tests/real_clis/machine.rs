//! A user's machine in a scratch folder: a home, a repository and the CLIs' own settings.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::model::Model;
use crate::profile::{Profile, Setup};

/// What the repository's instruction files say.
pub(crate) const HOUSE_RULE: &str = "Greetings in this project are in lower case.";
/// What the tool of the user's own MCP server says.
pub(crate) const OWN_ANSWER: &str = "the user's own server answers";

/// The project: `make test` builds into an ignored folder and checks the greeting.
const MAKEFILE: &str = "test:\n\
    \tmkdir -p build && cp greeting.txt build/\n\
    \t@grep -q hello build/greeting.txt && echo the greeting passes\n";

/// Whether the user has already told their CLIs to trust the repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Folder {
    Trusted,
    New,
}

/// Everything that one test runs in. Dropping it ends all that was started in it.
pub(crate) struct Machine {
    pub(crate) model: Model,
    pub(crate) home: PathBuf,
    pub(crate) project: PathBuf,
    profiles: Vec<&'static dyn Profile>,
    env: Vec<(&'static str, OsString)>,
    root: TempDir,
}

impl Machine {
    pub(crate) fn new(profiles: &[&'static dyn Profile], folder: Folder) -> Self {
        assert_only_loopback();
        let installed = PathBuf::from(
            env::var_os("ORRERIX_TEST_CLIS").expect("run this suite with .ci/real-clis"),
        );
        let programs = installed.join("node_modules/.bin");
        for name in profiles.iter().map(|profile| profile.name()) {
            assert!(programs.join(name).exists(), "{name} is missing from {}", programs.display());
        }
        fs::create_dir_all(installed.join("scratch")).unwrap();
        let root = tempfile::Builder::new().prefix("t").tempdir_in(installed.join("scratch"));
        let root = root.unwrap();
        let [home, project, temp] = ["home", "project", "tmp"].map(|name| {
            fs::create_dir(root.path().join(name)).unwrap();
            root.path().join(name)
        });
        let path = [programs, installed.join("node-bin"), "/usr/bin".into(), "/bin".into()];
        let env = vec![
            ("HOME", home.clone().into()),
            ("TMPDIR", temp.into()),
            // Shared, because some CLIs unpack hundreds of megabytes there when they first run.
            ("XDG_CACHE_HOME", installed.join("unpacked").into()),
            ("PATH", env::join_paths(path).unwrap()),
            // Or the tests' notices would appear on the desktop of whoever runs them.
            ("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", home.display()).into()),
            ("SHELL", "/bin/bash".into()),
            ("TERM", "xterm-256color".into()),
            ("LANG", "C.UTF-8".into()),
        ];
        let model = Model::start(profiles);
        let mut machine = Self { model, home, project, profiles: profiles.to_vec(), env, root };
        machine.set_up_clis(folder);
        machine.set_up_project();
        machine
    }

    fn set_up_clis(&mut self, folder: Folder) {
        let own_server = self.home.join("own_server.mjs");
        put(&own_server, include_str!("own_server.mjs"));
        for &profile in &self.profiles {
            let exported = profile.set_up(&Setup {
                home: &self.home,
                url: &self.model.url(profile),
                trusted: (folder == Folder::Trusted).then_some(&self.project),
                own_server: &own_server,
            });
            self.env.extend(exported.into_iter().map(|(name, value)| (name, value.into())));
        }
    }

    fn set_up_project(&self) {
        put(&self.home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
        self.git(&["init", "--initial-branch=main"]);
        let rules = self.profiles.iter().map(|profile| (profile.instructions_file(), HOUSE_RULE));
        self.commit(rules.chain([("Makefile", MAKEFILE), (".gitignore", "/build\n")]));
    }

    /// Adds these files, by path and content, to the repository's default branch.
    pub(crate) fn commit<T: AsRef<str>>(&self, files: impl IntoIterator<Item = (&'static str, T)>) {
        for (path, text) in files {
            put(&self.project.join(path), text.as_ref());
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message=Set up the project"]);
    }

    /// Sets a variable for the programs that are started from now on.
    pub(crate) fn export(&mut self, name: &'static str, value: &str) {
        self.env.push((name, value.into()));
    }

    /// A program in the repository, with the user's variables and none of the test's own.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter().cloned());
        command.current_dir(&self.project).stdin(Stdio::null());
        command
    }

    /// Writes a script that runs a program with the user's variables, which a CLI keeps from its
    /// commands, on top of those that it inherits.
    pub(crate) fn script(&self, program: &str, arguments: &[String]) -> PathBuf {
        // opencode's settings for the launch are inherited, and have our plugin.
        let variables = self.env.iter().filter(|(name, _)| *name != "OPENCODE_CONFIG_CONTENT");
        let variables = variables.map(|(name, value)| format!("{name}={}", value.display()));
        let words = variables.chain([program.to_owned()]).chain(arguments.iter().cloned());
        let path = self.home.join("script.sh");
        put(&path, &words.fold("exec env".to_owned(), |line, word| format!("{line} '{word}'")));
        path
    }

    #[track_caller]
    pub(crate) fn git(&self, arguments: &[&str]) -> String {
        stdout(&self.command("git").args(arguments).output().unwrap())
    }

    /// The settings of all of its CLIs.
    pub(crate) fn settings(&self) -> Vec<String> {
        self.profiles.iter().map(|profile| profile.settings(&self.home)).collect()
    }

    /// The live processes that were started in it, with their command lines. They are known by
    /// their home folder, which no other process has.
    pub(crate) fn processes(&self) -> Vec<(Pid, String)> {
        let mark = format!("HOME={}", self.home.display());
        let process = |entry: fs::DirEntry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let environment = fs::read(entry.path().join("environ")).ok()?;
            environment.split(|&byte| byte == 0).find(|&variable| variable == mark.as_bytes())?;
            let line = fs::read(entry.path().join("cmdline")).ok()?;
            Some((pid, String::from_utf8_lossy(&line).replace('\0', " ")))
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(process).collect()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        for (pid, _) in self.processes() {
            let _ = kill_process(pid, Signal::KILL);
        }
        if thread::panicking() {
            self.root.disable_cleanup(true);
            eprintln!("The test's files are kept in {}", self.root.path().display());
        }
    }
}

/// A real CLI must never be able to reach its real provider, or anything else.
fn assert_only_loopback() {
    let devices = fs::read_to_string("/proc/self/net/dev").unwrap();
    let names = devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
    // Some kernels give each namespace these tunnel stubs, which are down and lead nowhere.
    let stubs = [
        "erspan0", "gre0", "gretap0", "ip6gre0", "ip6tnl0", "ip6_vti0", "ip_vti0", "sit0", "tunl0",
    ];
    let names: Vec<_> = names.filter(|name| !stubs.contains(name)).collect();
    assert_eq!(names, ["lo"], "this suite needs a network of only loopback: use .ci/real-clis");
}

/// Writes a file, and the folders above it.
pub(crate) fn put(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// What a program printed, which must have succeeded.
#[track_caller]
pub(crate) fn stdout(output: &Output) -> String {
    let (out, errors) = (String::from_utf8_lossy(&output.stdout), &output.stderr);
    assert!(output.status.success(), "{}\n{out}{}", output.status, String::from_utf8_lossy(errors));
    out.into_owned()
}
