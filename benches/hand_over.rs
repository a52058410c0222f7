//! Times a hand-over through the binary: from the moment an agent starts `orrerix report` until
//! the next agent, whose pane is open already, has read its whole brief. Between the two lie the
//! daemon, synced commits, a document, and a snapshot of a repository of 200 files.
//!
//! `cargo bench -p orrerix-bin --bench hand_over`
//!
//! This program is also both agents.

#![allow(clippy::print_stdout, reason = "a benchmark prints")]

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use rustix::termios::{self, OptionalActions};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Each grant of three rounds gives five hand-overs.
const GRANTS: usize = 40;

fn main() -> Result {
    match std::env::var_os("HAND_OVER_LOG") {
        Some(log) => agent(Path::new(&log)),
        None => measure(),
    }
}

fn note(log: &Path, what: &str) -> Result {
    let line = format!("{what} {}\n", SystemTime::now().duration_since(UNIX_EPOCH)?.as_micros());
    Ok(File::options().append(true).create(true).open(log)?.write_all(line.as_bytes())?)
}

fn agent(log: &Path) -> Result {
    let mut modes = termios::tcgetattr(io::stdin())?;
    modes.make_raw();
    termios::tcsetattr(io::stdin(), OptionalActions::Now, &modes)?;
    io::stdout().write_all(b"\x1b[?2004h").and_then(|()| io::stdout().flush())?;
    let works = std::env::var("ORRERIX_ROLE")? == "worker";
    let (mut input, mut pasted, mut turns) = (io::stdin().lock(), Vec::new(), 0);
    while input.read_until(b'\r', &mut pasted)? > 0 {
        if !pasted.ends_with(b"\x1b[201~\r") {
            continue;
        }
        note(log, if turns == 0 { "opened" } else { "briefed" })?;
        pasted.clear();
        turns += 1;
        if works {
            fs::write("file-0.txt", format!("turn {turns}\n"))?;
        }
        note(log, "reporting")?;
        let outcome = if works { "done" } else { "request-changes" };
        Command::new("orrerix").args(["report", outcome, "Words."]).output()?;
    }
    Ok(())
}

fn measure() -> Result {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (home, repo, log) =
        (scratch.path().join("home"), scratch.path().join("repo"), scratch.path().join("log"));
    [&home, &repo].into_iter().try_for_each(fs::create_dir)?;
    for number in 0..200 {
        fs::write(repo.join(format!("file-{number}.txt")), format!("line {number}\n").repeat(400))?;
    }
    let git = "git init -q && git add . && git -c user.name=b -c user.email=b@example.com commit -qm Start";
    Command::new("sh").args(["-c", git]).current_dir(&repo).status()?;
    let settings = format!(
        "[notify]\ndesktop = false\n[cli.bench]\ncommand = [{:?}]\n",
        std::env::current_exe()?
    );
    fs::write(home.join("config.toml"), settings)?;
    let orrerix = |args: &[&str], expected: i32| -> Result {
        let mut command = Command::new(env!("CARGO_BIN_EXE_orrerix"));
        let output = command
            .args(args)
            .current_dir(&repo)
            .env("ORRERIX_HOME", &home)
            .env("HAND_OVER_LOG", &log)
            .output()?;
        let words = String::from_utf8_lossy(&output.stderr);
        if output.status.code() == Some(expected) {
            Ok(())
        } else {
            Err(format!("{args:?}: {words}").into())
        }
    };

    orrerix(&["run", "Go round", "--cli", "bench"], 3)?;
    for _ in 0..GRANTS {
        note(&log, "resuming")?;
        orrerix(&["resume"], 0)?;
        orrerix(&["wait"], 3)?;
    }
    let mut commands = Vec::new();
    for _ in 0..200 {
        let start = Instant::now();
        orrerix(&["list"], 0)?;
        commands.push(start.elapsed().as_micros());
    }
    orrerix(&["daemon", "stop"], 0)?;

    let log = fs::read_to_string(log)?;
    let moments = log
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(what, at)| Ok((what, at.parse()?)));
    let moments = moments.collect::<Result<Vec<(&str, u128)>>>()?;
    let pairs =
        moments.windows(2).filter(|pair| (pair[0].0, pair[1].0) == ("reporting", "briefed"));
    report("hand-over", pairs.map(|pair| pair[1].1.saturating_sub(pair[0].1)).collect());
    report("orrerix list", commands);
    Ok(())
}

fn report(what: &str, mut micros: Vec<u128>) {
    micros.sort_unstable();
    let at = |percent: usize| {
        micros.get(micros.len() * percent / 100).map_or(f64::NAN, |it| *it as f64 / 1e3)
    };
    println!(
        "{what:14} median {:6.2} ms, 95th percentile {:6.2} ms, of {}",
        at(50),
        at(95),
        micros.len()
    );
}
