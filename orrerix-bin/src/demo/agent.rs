//! The demo's agent. It keeps the contract of a custom agent, and follows a script that knows one
//! project. What it reports, it has found by running that project.

use std::fs;
use std::io::{self, BufRead, Write};
use std::process::{Command, Output};

use orrerix_engine::{ReportOutcome, Role};

use crate::Result;
use crate::failure::Exit;
use crate::terminal::keyboard::RawMode;
use crate::terminal::print::harmless;

const PASTE_END: &[u8] = b"\x1b[201~\r";
const WRONG: &str = "echo $((sum / ($# + 1)))";
const RIGHT: &str = "echo $((sum / $#))";
const GUARD: &str = "[ $# -gt 0 ] || { echo 'usage: mean.sh NUMBER...' >&2; exit 2; }\nsum=0";
const GUARD_TEST: &str = "sh mean.sh 2>&1 | grep -q '^usage:'\n";

pub(crate) fn serve() -> Result {
    let role: Role = std::env::var("ORRERIX_ROLE").unwrap_or_default().parse()?;
    let _raw = RawMode::enter()?;
    say(&format!("The demo's scripted {role}. No model is called."))?;
    write!(io::stdout(), "\x1b[?2004h").and_then(|()| io::stdout().flush())?;
    let (mut input, mut pasted) = (io::stdin().lock(), Vec::new());
    while input.read_until(b'\r', &mut pasted)? > 0 {
        if !pasted.ends_with(PASTE_END) {
            continue;
        }
        say(&format!("\nGot a brief of {} bytes.", std::mem::take(&mut pasted).len()))?;
        let (outcome, summary) = match role {
            Role::Planner => plan(),
            Role::Worker => work(),
            _ => review(),
        }
        .unwrap_or_else(|why| {
            (ReportOutcome::Blocked, format!("I know only the demo's project: {why}"))
        });
        say(&format!("$ orrerix report {outcome}\n{summary}"))?;
        let reported =
            Command::new("orrerix").args(["report", outcome.as_str(), &summary]).output()?;
        show(&reported)?;
    }
    Ok(Exit::Success)
}

type Turn = io::Result<(ReportOutcome, String)>;

fn plan() -> Turn {
    let printed = String::from_utf8_lossy(&sh("sh mean.sh 2 4 6")?.stdout).trim().to_owned();
    let line = fs::read_to_string("mean.sh")?.lines().position(|line| line == WRONG);
    let line = line.ok_or_else(|| io::Error::other("mean.sh is not as I expect"))? + 1;
    let plan =
        format!("Line {line} divides by one too many, which gives {printed}. Divide by the count.");
    Ok((ReportOutcome::Done, plan))
}

fn work() -> Turn {
    let script = fs::read_to_string("mean.sh")?;
    let summary = if script.contains(WRONG) {
        fs::write("mean.sh", script.replace(WRONG, RIGHT))?;
        "mean.sh now divides by the number of its arguments."
    } else if script.contains(GUARD) {
        "There was nothing left to change."
    } else {
        fs::write("mean.sh", script.replace("sum=0", GUARD))?;
        fs::File::options().append(true).open("test.sh")?.write_all(GUARD_TEST.as_bytes())?;
        "With no arguments it now prints its usage, and test.sh covers that."
    };
    sh("git --no-pager diff")?;
    Ok((ReportOutcome::Done, summary.to_owned()))
}

fn review() -> Turn {
    let right = sh("sh mean.sh 2 4 6")?.stdout == b"4\n";
    let guarded = sh("sh mean.sh")?.stderr.starts_with(b"usage:");
    let (outcome, words) = match (right, guarded) {
        (true, true) => {
            (ReportOutcome::Approved, "The mean is right, and no arguments give the usage.")
        }
        (true, false) => {
            (ReportOutcome::RequestChanges, "With no arguments, mean.sh now divides by zero.")
        }
        (false, _) => (ReportOutcome::RequestChanges, "The mean of 2, 4 and 6 is still not 4."),
    };
    Ok((outcome, words.to_owned()))
}

fn sh(line: &str) -> io::Result<Output> {
    say(&format!("$ {line}"))?;
    let output = Command::new("sh").args(["-c", line]).output()?;
    show(&output)?;
    Ok(output)
}

fn show(output: &Output) -> io::Result<()> {
    say(String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).trim_end())
}

fn say(text: &str) -> io::Result<()> {
    write!(io::stdout(), "{}\r\n", harmless(text).replace('\n', "\r\n"))
}
