//! Programs that only read, but for an option or two.

use super::args::Args;
use super::wrappers::run_with;
use super::{Call, reads_arguments};
use crate::policy::effect::{Effect, SECRET, UNKNOWN, among};
use crate::policy::trace::Trace;

/// They show nothing of what is in a file.
const BLIND: &str = "
    arch cal df du expr file free getconf groups id jobs locale lsof nproc pgrep ps seq sleep stat
    sw_vers tput tty type uname uptime wc whereis whoami yes";

const READERS: &str = "
    b2sum base32 base64 bat bc cksum cloc cmp column comm expand fmt fold hexdump join jq less md5
    md5sum more nl nm objdump od paste readelf rev sha1sum sha256sum sha512sum shasum strings tokei
    zcat zgrep zipinfo";

/// What they print is, near enough, some of what they were given.
const FILTERS: &str = "cat head tail tac sort uniq shuf";

const SEARCH_VALUED: &str = "
    -A -B -C -e -f -m --after-context --before-context --context --exclude --exclude-dir --file
    --glob --include --max-count --max-depth --pre --regexp --type --type-not";

pub(super) fn follow(trace: &mut Trace<'_>, call: &Call<'_>) -> bool {
    let args = Args::new(call.args, "");
    match call.name {
        _ if call.is(BLIND) => {}
        _ if call.is(READERS) => reads_arguments(trace, call),
        _ if call.is(FILTERS) => filter(trace, call),
        "grep" | "egrep" | "fgrep" | "rg" | "ag" | "ack" => search(trace, call),
        "find" => find(trace, call),
        "fd" | "fdfind" => fd(trace, call),
        "ls" => match args.operands[..] {
            [] => trace.print(&format!("./{UNKNOWN}\n")),
            _ => args.operands.iter().for_each(|path| trace.print(&format!("{path}\n"))),
        },
        "tree" => trace.note_each(Effect::Write, Args::new(call.args, "-o -I -P").values("-o")),
        "diff" => {
            let deeply = args.has("-r --recursive");
            trace.note_each(if deeply { Effect::Search } else { Effect::Read }, &args.operands);
        }
        "cut" => {
            reads_arguments(trace, call);
            // A piece of a path in this folder is most likely another.
            if call.input.starts_with("./") {
                trace.print(call.input);
            }
        }
        "tr" => trace.print(if call.input.starts_with("./") { call.input } else { "" }),
        "xxd" => {
            let args = Args::new(call.args, "-c -g -l -n -o -s");
            trace.note_each(Effect::Read, [args.operand(0)]);
            trace.note_each(Effect::Write, args.from(1));
        }
        "date" if args.has("--set") || call.has("-s") => trace.note(Effect::PRIVILEGE),
        "date" => trace.print(&format!("1{UNKNOWN}")),
        "hostname" if args.operands.is_empty() => {}
        "which" => args.operands.iter().for_each(|name| trace.print(&format!("/usr/bin/{name}\n"))),
        "realpath" | "readlink" => trace.print(&trace.path(args.operand(0)).to_string_lossy()),
        "dirname" => trace.print(match args.operand(0).trim_end_matches('/').rsplit_once('/') {
            Some(("", _)) => "/",
            Some((folder, _)) => folder,
            None if args.operand(0).starts_with(UNKNOWN) => UNKNOWN,
            None => ".",
        }),
        "basename" => trace.print(args.operand(0).rsplit('/').next().unwrap_or_default()),
        "printenv" => {
            if args.operands.iter().any(|name| trace.get(name).as_deref() == Some(SECRET)) {
                trace.note(Effect::CREDENTIALS);
            }
        }
        _ => return false,
    }
    true
}

fn filter(trace: &mut Trace<'_>, call: &Call<'_>) {
    let valued = match call.name {
        "head" | "tail" => "-c -n",
        "sort" => "-k -o -S -t -T --output",
        "shuf" => "-n -o --output",
        "uniq" => "-f -s -w",
        _ => "",
    };
    let args = Args::new(call.args, valued);
    trace.note_each(Effect::Read, &args.operands);
    trace.note_each(Effect::Write, args.values("-o --output"));
    if call.name == "uniq" {
        trace.note_each(Effect::Write, args.from(1));
    } else if args.has("--compress-program") {
        trace.runs();
    }
    if args.operands.is_empty() {
        trace.print(call.input);
    }
    for file in &args.operands {
        let content = if *file == "-" { call.input.to_owned() } else { trace.content(file) };
        trace.print(&content);
    }
}

fn search(trace: &mut Trace<'_>, call: &Call<'_>) {
    let grep = call.name.ends_with("grep");
    let more = if grep { "" } else { "-g -j -M -r -t -T" };
    let args = Args::new(call.args, &format!("{SEARCH_VALUED} {more}"));
    let first = usize::from(!args.has("-e -f --regexp --file --files"));
    let deeply = !grep || args.has("-r -R --recursive");
    if args.has("--pre --pager --hostname-bin") {
        trace.runs();
    }
    trace.note_each(Effect::Read, args.values("-f --file"));
    if args.from(first).is_empty() && (!deeply || !call.input.is_empty()) {
        return trace.print(call.input);
    }
    let paths = args.paths_from(first);
    if !args.has("--files") {
        trace.note_each(if deeply { Effect::Search } else { Effect::Read }, paths);
    }
    if args.has("-l -L --files --files-with-matches --files-without-match") {
        paths.iter().for_each(|path| trace.print(&format!("{path}/{UNKNOWN}\n")));
    }
}

fn find(trace: &mut Trace<'_>, call: &Call<'_>) {
    let words =
        &call.args[call.args.iter().take_while(|word| among(word, "-H -L -P -E")).count()..];
    let is_root = |word: &&String| !word.starts_with('-') && !among(word, "( !");
    let (roots, mut expression) = words.split_at(words.iter().take_while(is_root).count());
    let pattern = expression.windows(2).find(|pair| among(&pair[0], "-name -iname"));
    let plain = !call.has("-o -or ! -not");
    let name = pattern.filter(|_| plain).map_or(UNKNOWN, |pair| &pair[1]);
    let here = [".".to_owned()];
    let roots = if roots.is_empty() { &here } else { roots };
    if !trace.afford(roots.len() * name.len()) {
        return;
    }
    let found: Vec<_> =
        roots.iter().map(|root| format!("{}/{name}", root.trim_end_matches('/'))).collect();
    found.iter().for_each(|path| trace.print(&format!("{path}\n")));
    while let Some(word) = expression.split_off_first().filter(|_| trace.afford(found.len())) {
        match word.as_str() {
            "-delete" => trace.note_each(Effect::Remove, &found),
            "-fls" | "-fprint" | "-fprint0" | "-fprintf" => {
                trace.note_each(Effect::Write, expression.first())
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let command;
                (command, expression) = expression
                    .split_at(expression.iter().take_while(|word| !among(word, "; +")).count());
                found.iter().for_each(|path| run_with(trace, command, "{}", path));
            }
            _ => {}
        }
    }
}

fn fd(trace: &mut Trace<'_>, call: &Call<'_>) {
    let own = call.args.iter().take_while(|word| !among(word, "-x -X --exec --exec-batch")).count();
    let args = Args::new(&call.args[..own], "-d -e -E -t --exclude --extension --max-depth --type");
    let mut command = call.args.get(own + 1..).unwrap_or_default().to_vec();
    if args.has("-x -X --exec --exec-batch") {
        trace.note(Effect::Unreadable);
    } else if !command.is_empty() && !command.iter().any(|word| word.contains("{}")) {
        command.push("{}".to_owned());
    }
    for root in args.paths_from(1) {
        let found = format!("{root}/{UNKNOWN}");
        trace.print(&format!("{found}\n"));
        run_with(trace, &command, "{}", &found);
    }
}
