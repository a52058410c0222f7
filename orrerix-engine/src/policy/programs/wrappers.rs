//! Programs that run other programs: shells, interpreters, `env`, `xargs` and their kind.

use super::args::Args;
use super::{Call, assign, ordinary, run};
use crate::policy::effect::{DOWNLOADED, Effect, UNKNOWN, among, is_unknown};
use crate::policy::trace::Trace;

const SHELLS: &str = "sh bash zsh dash ksh ash fish";

/// Each with its options that take a value, and the number of operands before the command.
const PLAIN: [(&str, &str, usize); 9] = [
    ("builtin busybox caffeinate command nohup setsid unbuffer", "", 0),
    ("exec", "-a", 0),
    ("ionice nice", "-c -n --adjustment", 0),
    ("stdbuf", "-e -i -o", 0),
    ("time", "-f -o --format --output", 0),
    ("timeout gtimeout", "-k -s --kill-after --signal", 1),
    ("taskset", "", 1),
    ("strace ltrace valgrind xvfb-run", "-e -o -p -s", 0),
    ("sudo doas pkexec run0", "-C -D -g -h -p -u --group --user", 0),
];

pub(super) fn follow(trace: &mut Trace<'_>, call: &Call<'_>) -> bool {
    if let Some((_, valued, skipped)) = PLAIN.iter().find(|(names, ..)| call.is(names)) {
        let (options, rest) = Args::leading(call.args, valued);
        if call.is("sudo doas pkexec run0") {
            trace.note(Effect::PRIVILEGE);
        } else if call.is("time strace ltrace") {
            trace.note_each(Effect::Write, options.values("-o --output"));
        }
        if call.name == "command" && options.has("-v -V") {
            rest.iter().for_each(|name| trace.print(&format!("/usr/bin/{name}\n")));
        } else {
            run(trace, rest.get(*skipped..).unwrap_or_default(), call.input);
        }
        return true;
    }
    match call.name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        name if among(name, SHELLS) => shell(trace, call),
        "python" | "pypy" | "node" | "ruby" | "perl" | "php" => interpreter(trace, call),
        "env" => env(trace, call),
        "xargs" => xargs(trace, call),
        "su" | "runuser" => {
            trace.note(Effect::PRIVILEGE);
            let command = Args::new(call.args, "-c --command").value("-c --command");
            trace.apart(|trace| trace.text(command.unwrap_or_default(), call.input));
        }
        "flock" => {
            let (_, rest) = Args::leading(call.args, "-E -w --timeout");
            trace.note_each(Effect::Build, rest.first());
            match rest.get(1..).unwrap_or_default() {
                [option, text] if option == "-c" => {
                    trace.apart(|trace| trace.text(text, call.input))
                }
                command => run(trace, command, call.input),
            }
        }
        "watch" => {
            let (_, rest) = Args::leading(call.args, "-n --interval");
            trace.apart(|trace| trace.text(&rest.join(" "), ""));
        }
        _ => return false,
    }
    true
}

fn shell(trace: &mut Trace<'_>, call: &Call<'_>) {
    let (options, rest) = Args::leading(call.args, "-o -O --rcfile");
    if options.has("-n") {
        return trace.note_each(Effect::Read, rest);
    }
    trace.apart(|trace| match rest {
        [text, arguments @ ..] if options.has("-c") => {
            trace.shell.arguments = arguments.into();
            trace.text(text, call.input);
        }
        [file, ..] if !options.has("-s") && !among(file, "- /dev/stdin") => {
            script_file(trace, rest, call.input, true);
        }
        _ => {
            trace.runs();
            trace.shell.arguments = [].into();
            trace.text(call.input, "");
        }
    });
}

/// Runs a file. We see into it only if the same command wrote it, and then only if it `is_shell`
/// or its first line says so.
pub(super) fn script_file(trace: &mut Trace<'_>, command: &[String], input: &str, is_shell: bool) {
    let Some(file) = command.first() else { return };
    trace.runs();
    trace.note_each(Effect::Read, if is_shell { command } else { &command[..1] });
    let content = if file == "/dev/stdin" { input.to_owned() } else { trace.content(file) };
    let first_line = content.lines().next().unwrap_or_default();
    if content.starts_with(DOWNLOADED) {
        trace.note(Effect::RUN_DOWNLOAD);
    } else if !content.starts_with(is_unknown)
        && (is_shell || first_line.starts_with("#!") && first_line.ends_with("sh"))
    {
        trace.apart(|trace| {
            trace.shell.arguments = command.into();
            trace.text(&content, input);
        });
    }
}

fn interpreter(trace: &mut Trace<'_>, call: &Call<'_>) {
    let python = call.name.starts_with("py");
    if let Some(at) =
        call.args.iter().take_while(|arg| arg.starts_with('-')).position(|arg| arg == "-m")
        && python
    {
        trace.runs();
        return run(trace, &call.args[at + 1..], call.input);
    }
    let inline = if python { "-c" } else { "-e -E --eval" };
    let valued = if python { "-c -W -X" } else { "-e -E --eval -I -M -r" };
    let (options, rest) = Args::leading(call.args, valued);
    let code = match (options.value(inline), rest.first()) {
        (Some(code), _) => code.to_owned(),
        (None, Some(file)) if file != "-" => trace.content(file),
        _ => call.input.to_owned(),
    };
    if code.starts_with(DOWNLOADED) {
        trace.note(Effect::RUN_DOWNLOAD);
    }
    if call.is("perl ruby") && options.has("-i") {
        trace.changes_project();
        trace.note_each(Effect::Write, rest);
    }
    ordinary(trace, call);
}

fn env(trace: &mut Trace<'_>, call: &Call<'_>) {
    let (options, rest) = Args::leading(call.args, "-C -S -u --chdir --split-string --unset");
    let rest = rest.strip_prefix(&["-".to_owned()]).unwrap_or(rest);
    let (assignments, command) =
        rest.split_at(rest.iter().take_while(|word| word.contains('=')).count());
    trace.apart(|trace| {
        options.values("-C --chdir").for_each(|dir| trace.enter(dir));
        assignments.iter().for_each(|assignment| assign(trace, assignment));
        match options.value("-S --split-string") {
            Some(text) => trace.text(&format!("{text} {}", command.join(" ")), call.input),
            None => run(trace, command, call.input),
        }
    });
}

fn xargs(trace: &mut Trace<'_>, call: &Call<'_>) {
    let valued = "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs";
    let (options, command) = Args::leading(call.args, valued);
    trace.note_each(Effect::Read, options.values("-a --arg-file"));
    let input = if call.input.trim().is_empty() || options.has("-a --arg-file") {
        UNKNOWN
    } else {
        call.input
    };
    match options.value("-I -J --replace").or(options.has("-i --replace").then_some("{}")) {
        Some(mark) => input.lines().for_each(|line| run_with(trace, command, mark, line)),
        None if command.is_empty() => trace.print(input),
        None => {
            let items = input.split_whitespace().map(str::to_owned);
            run(trace, &command.iter().cloned().chain(items).collect::<Vec<_>>(), "");
        }
    }
}

/// Runs a command with `value` in place of each `mark`.
pub(super) fn run_with(trace: &mut Trace<'_>, command: &[String], mark: &str, value: &str) {
    let size = command.iter().map(|word| 8 + word.len() + word.matches(mark).count() * value.len());
    if trace.afford(size.sum()) {
        run(trace, &command.iter().map(|word| word.replace(mark, value)).collect::<Vec<_>>(), "");
    }
}
