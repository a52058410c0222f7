//! `orrerix report` and `orrerix tool`: our tools for an agent that has no MCP.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use orrerix_engine::{Report, ToolSpec};
use serde_json::Value;

use super::{Request, ask, call, read_input};

const USAGE: &str = "\
Usage: orrerix report done|blocked|approved|request-changes [SUMMARY | -] [--pull-request X]
       orrerix tool NAME [JSON | -]
       orrerix tool --list

An agent answers with these from inside its pane. `-` reads standard input.";

enum Failure {
    Usage(String),
    Refused(String),
}

/// Runs `report …` or `tool …` for the pane that this process is in; `args` start with that word.
/// It prints the result, or else the reason on standard error. The code is 1 if the call was
/// refused or this is no pane, and 2 if the arguments are wrong.
pub fn answer(args: &[OsString]) -> ExitCode {
    answer_code(args).into()
}

pub(crate) fn answer_code(args: &[OsString]) -> u8 {
    let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let args: Vec<&str> = args.iter().map(AsRef::as_ref).collect();
    let result = match args[..] {
        [_, "-h" | "--help"] | [_, _, "--help"] => Ok(USAGE.to_owned()),
        ["report", ref rest @ ..] => report(rest),
        ["tool", "--list"] => list(),
        ["tool", name] => tool(name, "{}"),
        ["tool", name, json] => text(json).and_then(|json| tool(name, &json)),
        _ => Err(Failure::Usage("give the tool's name, then its arguments as one word".to_owned())),
    };
    // The call has had its effect, whether or not anybody reads this.
    let (code, _) = match result {
        Ok(result) => (0, writeln!(io::stdout(), "{result}")),
        Err(Failure::Refused(why)) => (1, writeln!(io::stderr(), "error: {why}")),
        Err(Failure::Usage(why)) => (2, writeln!(io::stderr(), "error: {why}\n\n{USAGE}")),
    };
    code
}

/// A summary may start with a dash, as a list does, so only our own options are options.
fn report(args: &[&str]) -> Result<String, Failure> {
    let usage = |why: &str| Failure::Usage(why.to_owned());
    let (mut words, mut pull_request, mut json) = (Vec::new(), None, false);
    let mut args = args.iter().copied();
    while let Some(arg) = args.next() {
        match (arg, arg.strip_prefix("--pull-request=")) {
            ("--", _) => words.extend(args.by_ref()),
            ("--json", _) => json = true,
            ("--pull-request", _) => {
                pull_request =
                    Some(args.next().ok_or(usage("--pull-request needs a URL or a number"))?);
            }
            (_, Some(value)) => pull_request = Some(value),
            (word, None) => words.push(word),
        }
    }
    let (outcome, summary) = match words[..] {
        [] => return Err(usage("say how your turn came out")),
        [outcome] => (outcome, String::new()),
        [outcome, summary] => (outcome, text(summary)?),
        _ => return Err(usage("the summary is one argument; put it in quotes")),
    };
    let pull_request = pull_request.map(str::to_owned);
    let report = Report { outcome: outcome.to_owned(), summary, pull_request };
    let reply = call("report", serde_json::json!(report)).map_err(Failure::Refused)?;
    Ok(if json { serde_json::json!(reply).to_string() } else { reply.result })
}

fn tool(name: &str, json: &str) -> Result<String, Failure> {
    let arguments: Value = serde_json::from_str(json)
        .map_err(|why| Failure::Usage(format!("the arguments are not JSON: {why}")))?;
    let reply = call(name, arguments).map_err(Failure::Refused)?;
    Ok(serde_json::json!(reply).to_string())
}

fn list() -> Result<String, Failure> {
    let tools: Vec<ToolSpec> = ask(Request::Tools, None).map_err(Failure::Refused)?;
    Ok(serde_json::json!(tools).to_string())
}

fn text(arg: &str) -> Result<String, Failure> {
    if arg != "-" {
        return Ok(arg.to_owned());
    }
    let input = read_input()
        .map_err(|why| Failure::Refused(format!("cannot read standard input: {why}")))?;
    Ok(input.trim_start_matches('\u{feff}').to_owned())
}
