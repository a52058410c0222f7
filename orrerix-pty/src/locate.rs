//! Finding the program of a CLI.

use std::path::{Path, PathBuf};

use orrerix_engine::CliName;
use orrerix_engine::driver::Caller;
use rustix::fs::{Access, access};

use crate::cli::{BUILTINS, builtin};
use crate::{Error, environment};

/// The program that a pane would run for this CLI: the one in the caller's settings, or else the
/// built-in CLI's own on their PATH. A command may start with `~/`.
///
/// # Errors
/// If the CLI is neither built in nor configured, or its program cannot be run.
pub fn locate(cli: &CliName, caller: &Caller) -> Result<PathBuf, Error> {
    let name = cli.clone();
    match (caller.clis.get(cli).and_then(|cli| cli.command.first()), builtin(cli.as_str())) {
        (Some(program), _) => find(program, caller).map_err(|problem| Error::BadCommand {
            name,
            program: program.clone(),
            problem,
        }),
        (None, Some(builtin)) => find(builtin.name, caller)
            .map_err(|_| Error::NotInstalled { name, install: builtin.install }),
        (None, None) => {
            Err(Error::UnknownCli { name, known: known(caller).map(str::to_owned).collect() })
        }
    }
}

/// The CLIs that [`locate`] finds: the built-in ones in the order claude, codex, opencode, pi,
/// copilot, gemini, and then the caller's own.
pub fn installed(caller: &Caller) -> Vec<CliName> {
    let names = known(caller).filter_map(|name| name.parse().ok());
    names.filter(|name| locate(name, caller).is_ok()).collect()
}

pub(crate) fn known(caller: &Caller) -> impl Iterator<Item = &str> {
    let configured = caller.clis.iter().filter(|(_, settings)| !settings.command.is_empty());
    let custom = configured.map(|(name, _)| name.as_str()).filter(|name| builtin(name).is_none());
    BUILTINS.iter().map(|cli| cli.name).chain(custom)
}

/// Relative paths are never followed: they would lead into the workspace, which agents write.
fn find(program: &str, caller: &Caller) -> Result<PathBuf, &'static str> {
    let runs = |path: &Path| path.is_file() && access(path, Access::EXEC_OK).is_ok();
    if !program.contains('/') {
        let folders = std::env::split_paths(environment::path(&caller.env));
        let mut paths = folders.filter(|folder| folder.is_absolute()).map(|at| at.join(program));
        return paths.find(|path| runs(path)).ok_or("is not on your PATH");
    }
    match environment::expand_home(program.as_ref(), &caller.env) {
        path if path.is_relative() => Err("is a relative path, and must be a whole one"),
        path if !path.exists() => Err("does not exist"),
        path if !runs(&path) => Err("is not an executable file"),
        path => Ok(path),
    }
}
