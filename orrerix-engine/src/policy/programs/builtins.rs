//! The commands that a shell carries out itself.

use super::args::Args;
use super::{Call, wrappers};
use crate::policy::effect::{Effect, SECRET, UNKNOWN, among};
use crate::policy::trace::Trace;

/// Variables through which a program that only reads can be made to run another.
const HOOKS: &str = "
    BASH_ENV DYLD_INSERT_LIBRARIES ENV GH_PAGER GIT_EXTERNAL_DIFF GIT_PAGER GIT_SSH GIT_SSH_COMMAND
    LD_PRELOAD LESSOPEN MANPAGER PAGER PATH RIPGREP_CONFIG_PATH";

/// Carries out `NAME=value`.
pub(in crate::policy) fn assign(trace: &mut Trace<'_>, assignment: &str) {
    let Some((name, value)) = assignment.split_once('=') else { return };
    if (among(name, HOOKS) || name.starts_with("GIT_CONFIG")) && !matches!(value, "" | "cat") {
        trace.runs();
    }
    trace.set(name, value);
}

pub(super) fn follow(trace: &mut Trace<'_>, call: &Call<'_>) -> bool {
    let (options, operands) = Args::leading(call.args, "");
    match call.name {
        "cd" | "pushd" | "popd" => {
            let dir = match operands.first().map(String::as_str) {
                _ if call.name == "popd" => trace.get("OLDPWD"),
                Some("-") => trace.get("OLDPWD"),
                Some(dir) => Some(dir.to_owned()),
                None => trace.get("HOME"),
            };
            trace.enter(dir.as_deref().unwrap_or(UNKNOWN));
        }
        "pwd" => trace.print(&format!("{}\n", trace.shell.cwd.display())),
        "export" | "declare" | "local" | "readonly" | "typeset" => {
            operands.iter().for_each(|assignment| assign(trace, assignment));
        }
        "unset" => operands.iter().for_each(|name| trace.set(name, "")),
        "read" | "mapfile" | "readarray" | "getopts" => {
            // Where it has several lines or fields, the text does not tell which a variable gets.
            let line = call.input.trim();
            let one = !line.is_empty() && !line.contains(char::is_whitespace);
            let names = Args::new(call.args, "-d -n -N -p -t -u").operands;
            names.iter().for_each(|name| trace.set(name, if one { line } else { UNKNOWN }));
        }
        "shift" => trace.shell.arguments = [].into(),
        "set" if call.has("--") => trace.shell.arguments = [].into(),
        "echo" | "printf" => {
            if call.args.iter().any(|arg| arg.contains(SECRET)) {
                trace.note(Effect::CREDENTIALS);
            }
            let text = match operands {
                [format, values @ ..]
                    if call.name == "printf" && among(format, r"%s %s\n %s\0") =>
                {
                    values.join("\n")
                }
                [format, ..] if call.name == "printf" && format.contains('%') => UNKNOWN.to_owned(),
                _ => operands.join(" "),
            };
            let escapes = call.name == "printf" || options.has("-e");
            trace.print(&if escapes { text.replace(r"\n", "\n") } else { text });
            trace.print("\n");
        }
        "eval" => trace.text(&call.args.join(" "), call.input),
        "trap" if operands.len() > 1 && operands[0] != "-" => {
            trace.apart(|trace| trace.text(&operands[0], ""))
        }
        "source" | "." => wrappers::script_file(trace, operands, call.input, true),
        // An alias may stand for anything.
        "alias" if !operands.is_empty() => trace.note(Effect::Unreadable),
        _ => {
            return call.is(": [ alias break continue exit false hash let return set shopt test trap true ulimit umask wait");
        }
    }
    true
}
