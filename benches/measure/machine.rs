//! The hardware, and the version of every program that takes part.

use std::fs;
use std::process::Command;

use crate::Result;
use crate::rig::peers;
use crate::rig::process::kibibytes;
use crate::rig::sandbox::{Finish, Sandbox};

const PYTHON_VERSIONS: &str = "\
import importlib.metadata as it, platform, sqlite3
names = ['dbos', 'langgraph', 'langgraph-checkpoint-sqlite']
print(*(f'{name} {it.version(name)},' for name in names), end=' ')
print(f'on Python {platform.python_version()} and SQLite {sqlite3.sqlite_version}')";

const NODE_VERSIONS: &str = "\
['xstate', 'takt'].map((name) => `${name} ${require(`./node_modules/${name}/package.json`).version}, `)
  .join('') + `on Node ${process.versions.node}`";

pub(crate) fn describe() -> Result<String> {
    let sandbox = Sandbox::new()?;
    let cpus = fs::read_to_string("/proc/cpuinfo")?;
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let (model, cores) = (model.map_or("CPU", |it| it.1), std::thread::available_parallelism()?);
    let memory = kibibytes("/proc/meminfo", "MemTotal")? >> 20;
    let disk = sandbox.command("df").args(["--output=fstype", "."]).finish()?;
    let disk = disk.lines().last().unwrap_or_default();
    let lines = [
        format!("{cores} cores of {model}, {memory} GiB, {disk}"),
        sandbox.command("uname").arg("-srm").finish()?,
        sandbox.orrerix(&["--version"]).finish()?,
        Command::new("rustc").arg("--version").finish()?,
        sandbox.python().args(["-c", PYTHON_VERSIONS]).finish()?,
        sandbox.command("node").args(["-p", NODE_VERSIONS]).current_dir(peers()).finish()?,
        sandbox.command("tmux").arg("-V").finish()?,
        sandbox.git("--version").finish()?,
    ];
    Ok(lines.map(|line| format!("- {}", line.trim())).join("\n"))
}
