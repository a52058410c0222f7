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

pub(super) fn man(folder: Option<PathBuf>) -> Result {
    let Some(folder) = folder else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Args::command().disable_help_subcommand(true)).render(&mut page)?;
        print::result(String::from_utf8_lossy(&page).trim_end());
        return Ok(Exit::Success);
    };
    std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Args::command(), &folder))
        .map_err(|why| Failure::new(format!("cannot write in {}: {why}", folder.display())))?;
    print::progress(format_args!("The manual pages are in {}.", folder.display()));
    Ok(Exit::Success)
}
