//! `completions` and `man`: the command line, described for other programs.

use std::path::PathBuf;

use clap::CommandFactory;

use crate::Result;
use crate::args::Args;
use crate::failure::{Exit, Failure};
use crate::terminal::print;

pub(super) fn completions(shell: clap_complete::Shell) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "orrerix", &mut script);
    print::result(String::from_utf8_lossy(&script).trim_end());
    Ok(Exit::Success)
}

/// The sections that the command line's own description has no place for.
const MORE: &str = r".SH EXIT STATUS
0 for success, or a run that is approved, done or completed.
1 for a failure or a refusal.
2 for wrong arguments or an invalid file.
3 for a run that is held and needs you.
4 for a run that was stopped.
.SH FILES
.TP
.I ~/.config/orrerix/config.toml
Your settings.
.TP
.I .orrerix/config.toml
A project's checks and set-up.
.TP
.I ~/.local/share/orrerix/
Runs, their documents, and the daemon's socket and log.
.SH ENVIRONMENT
.TP
.B ORRERIX_HOME
A folder for both settings and data, with a daemon of its own.
.TP
.B XDG_CONFIG_HOME, XDG_DATA_HOME
Where settings and data are otherwise.
";

pub(super) fn man(folder: Option<PathBuf>) -> Result {
    let mut page = Vec::new();
    clap_mangen::Man::new(Args::command().disable_help_subcommand(true)).render(&mut page)?;
    page.extend(MORE.as_bytes());
    let Some(folder) = folder else {
        print::result(String::from_utf8_lossy(&page).trim_end());
        return Ok(Exit::Success);
    };
    std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Args::command(), &folder))
        .and_then(|()| std::fs::write(folder.join("orrerix.1"), page))
        .map_err(|why| Failure::new(format!("cannot write in {}: {why}", folder.display())))?;
    print::progress(format_args!("The manual pages are in {}.", folder.display()));
    Ok(Exit::Success)
}
