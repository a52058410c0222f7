//! What is installed, and what can be relied on with each CLI.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use orrerix_engine::CliName;
use orrerix_engine::driver::Caller;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use crate::cli::builtin;
use crate::locate::known;
use crate::{Error, locate};

/// How long a CLI may take to print its version.
const PATIENCE: Duration = Duration::from_secs(20);

/// How many bytes of each of its outputs are read.
const LONGEST: u64 = 64 << 10;

const BY_SIGNALS: &str = "session, delivery, turn's end, dialogs, errors, usage limits, tokens";

/// One agent CLI, built in or configured.
#[derive(Debug)]
#[non_exhaustive]
pub struct Support {
    /// Its name.
    pub name: CliName,
    /// Its program, or why there is none.
    pub program: Result<PathBuf, Error>,
    /// The version that it printed. A custom agent is not asked.
    pub version: Option<String>,
    /// The version that orrerix was tested with. Any other is run all the same.
    pub tested: Option<&'static str>,
    /// What holds its roles and approval modes, besides the comparison of the files.
    pub enforced: &'static str,
    /// What orrerix learns of it.
    pub observed: &'static str,
}

/// Every CLI that the caller could name. Each built-in one that is there is asked its version.
pub async fn survey(caller: &Caller) -> Vec<Support> {
    let started = known(caller).filter_map(|name| name.parse::<CliName>().ok()).map(|name| {
        let (cli, program) = (builtin(name.as_str()), locate(&name, caller));
        let asked = program.as_ref().ok().filter(|_| cli.is_some());
        let version = asked.map(|program| tokio::spawn(version(command(&name, program, caller))));
        let support = Support {
            name,
            program,
            version: None,
            tested: cli.map(|cli| cli.tested),
            enforced: cli.map_or("nothing", |cli| cli.enforced),
            observed: cli.map_or("output, exit", |_| BY_SIGNALS),
        };
        (support, version)
    });
    let mut all = Vec::new();
    for (mut support, version) in started.collect::<Vec<_>>() {
        if let Some(version) = version {
            support.version = version.await.ok().flatten();
        }
        all.push(support);
    }
    all
}

fn command(name: &CliName, program: &Path, caller: &Caller) -> Command {
    let first = caller.clis.get(name).into_iter().flat_map(|cli| cli.command.iter().skip(1));
    let mut command = Command::new(program);
    // Not in a project, whose own settings a CLI might load.
    command.args(first).arg("--version").current_dir("/").env_clear().envs(caller.env.iter());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    command
}

/// The start of an output, which is then closed.
async fn start_of(output: Option<impl AsyncRead + Unpin>) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    output?.take(LONGEST).read_to_end(&mut start).await.ok().map(|_| start)
}

async fn version(mut command: Command) -> Option<String> {
    let mut child = command.spawn().ok()?;
    let (stdout, stderr) = (start_of(child.stdout.take()), start_of(child.stderr.take()));
    let ended = async { tokio::join!(stdout, stderr, child.wait()) };
    let (stdout, stderr, status) = tokio::time::timeout(PATIENCE, ended).await.ok()?;
    let printed = String::from_utf8_lossy(&[stdout?, stderr?].concat()).into_owned();
    let mut words =
        printed.split_whitespace().map(|it| it.trim_start_matches('v').trim_end_matches('.'));
    let is_version =
        |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
    words.find(is_version).filter(|_| status.is_ok_and(|it| it.success())).map(str::to_owned)
}
