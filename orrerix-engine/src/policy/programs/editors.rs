//! `sed`, `awk` and `yq`, which read or write as their scripts and options say.

use super::Call;
use super::args::Args;
use crate::policy::effect::{Effect, is_unknown};
use crate::policy::trace::Trace;

pub(super) fn follow(trace: &mut Trace<'_>, call: &Call<'_>) -> bool {
    match call.name {
        "sed" | "gsed" => sed(trace, call),
        "awk" | "gawk" | "mawk" => awk(trace, call),
        "yq" => {
            let args = Args::new(call.args, "-I -o -p");
            let writes = args.has("-i --inplace --in-place -s --split-exp");
            trace
                .note_each(if writes { Effect::Write } else { Effect::Read }, args.operands.last());
        }
        _ => return false,
    }
    true
}

fn sed(trace: &mut Trace<'_>, call: &Call<'_>) {
    // On macOS, `-i` has a word of its own for the suffix, which is mostly empty.
    let words: Vec<_> = call.args.iter().filter(|word| !word.is_empty()).cloned().collect();
    let words: Vec<_> = words
        .into_iter()
        .map(|word| if word.starts_with("-i") { "-i".to_owned() } else { word })
        .collect();
    let args = Args::new(&words, "-e -f -l --expression --file");
    let first = usize::from(!args.has("-e -f --expression --file"));
    let in_place = args.has("-i -I --in-place");
    trace.note_each(if in_place { Effect::Write } else { Effect::Read }, args.from(first));
    if args.has("-f --file") {
        trace.runs();
    }
    for script in args.values("-e --expression").chain(args.operands.iter().copied().take(first)) {
        if sed_script(trace, script).is_none() {
            trace.runs();
        }
    }
}

/// Notes the files that a script names. It gives nothing if the script runs a program or is not
/// understood.
fn sed_script(trace: &mut Trace<'_>, mut script: &str) -> Option<()> {
    loop {
        let between = |c: char| {
            c.is_ascii_digit() || c.is_whitespace() || is_unknown(c) || "$,~+!;{}IM".contains(c)
        };
        let mut chars = script.trim_start_matches(between).chars();
        let Some(command) = chars.next() else { return Some(()) };
        script = chars.as_str();
        match command {
            '/' => script = past(script, '/')?,
            '\\' => script = chars.next().and_then(|delimiter| past(chars.as_str(), delimiter))?,
            's' | 'y' => {
                let delimiter = chars.next()?;
                // A flag `w` or `e` is left, and read as the command that does the same.
                script = past(past(chars.as_str(), delimiter)?, delimiter)?
                    .trim_start_matches(|c: char| c.is_ascii_digit() || "gpiImM".contains(c));
            }
            'a' | 'c' | 'i' | '#' | 'r' | 'R' | 'w' | 'W' => {
                let line;
                (line, script) = script.split_once('\n').unwrap_or((script, ""));
                match command {
                    'w' | 'W' => trace.note_each(Effect::Write, [line.trim()]),
                    'r' | 'R' => trace.note_each(Effect::Read, [line.trim()]),
                    _ => {}
                }
            }
            ':' | 'b' | 't' | 'T' => script = script.trim_start_matches(|c| c != ';' && c != '\n'),
            _ if "=dDFgGhHlnNpPqQxz".contains(command) => {}
            _ => return None,
        }
    }
}

/// What follows the first `delimiter` that is not escaped.
fn past(text: &str, delimiter: char) -> Option<&str> {
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            '\\' => drop(chars.next()),
            c if c == delimiter => return Some(chars.as_str()),
            _ => {}
        }
    }
}

fn awk(trace: &mut Trace<'_>, call: &Call<'_>) {
    let args = Args::new(call.args, "-f -F -i -v --file --include");
    let first = usize::from(!args.has("-f --file"));
    let in_place = args.values("-i --include").any(|library| library.starts_with("inplace"));
    trace.note_each(if in_place { Effect::Write } else { Effect::Read }, args.from(first));
    let program = if first == 1 { args.operand(0) } else { "" };
    let mut prints =
        program.split([';', '}', '\n']).filter_map(|statement| statement.split_once("print"));
    // Every other piece between quotes is a string.
    let sends =
        prints.any(|(_, rest)| rest.split('"').step_by(2).any(|code| code.contains(['>', '|'])));
    if sends
        || first == 0
        || ["system", "getline", "@load"].iter().any(|word| program.contains(word))
    {
        trace.runs();
    }
    let targets = program
        .split('>')
        .skip(1)
        .filter_map(|rest| rest.trim_start().strip_prefix('"')?.split('"').next());
    trace.note_each(Effect::Write, targets.filter(|_| sends));
}
