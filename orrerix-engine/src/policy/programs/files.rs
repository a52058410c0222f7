//! Programs that make, move, fetch and remove files.

use super::args::Args;
use super::{Call, forge, reads_arguments};
use crate::policy::effect::{DOWNLOADED, Effect, UNKNOWN, among};
use crate::policy::trace::Trace;

const CURL_VALUED: &str = "
    -A -b -c -d -D -e -F -H -m -o -T -u -w -x -X --cookie-jar --data --data-binary --data-raw
    --data-urlencode --dump-header --form --header --json --output --output-dir --request
    --upload-file --url";

pub(super) fn follow(trace: &mut Trace<'_>, call: &Call<'_>) -> bool {
    let args = Args::new(call.args, "");
    match call.name {
        "rm" | "rmdir" | "unlink" | "shred" | "trash" => {
            trace.note_each(Effect::Remove, &args.operands)
        }
        "mkdir" => trace.note_each(Effect::Build, Args::new(call.args, "-m --mode").operands),
        "touch" | "mkfifo" => {
            trace.note_each(Effect::Write, Args::new(call.args, "-d -m -r -t").operands)
        }
        "truncate" => trace.note_each(Effect::Write, Args::new(call.args, "-r -s --size").operands),
        "tee" | "sponge" => {
            trace.note_each(Effect::Write, &args.operands);
            trace.print(call.input);
            for file in &args.operands {
                if trace.afford(call.input.len()) {
                    trace.files.insert(trace.path(file), call.input.to_owned());
                }
            }
        }
        "mktemp" => mktemp(trace, call),
        "chmod" | "chown" | "chgrp" | "chattr" | "setfacl" => {
            let mode = args.operand(0);
            let special =
                mode.len() == 4 && mode.starts_with(['2', '4', '6']) || mode.contains("+s");
            if call.name == "chmod" && special || mode.split(':').next() == Some("root") {
                trace.note(Effect::PRIVILEGE);
            }
            // A mode such as `-x` passes for an option.
            trace.note_each(Effect::Write, args.from(usize::from(args.operands.len() > 1)));
        }
        "cp" | "mv" | "ln" | "install" | "rsync" | "scp" => copy(trace, call),
        "dd" => {
            trace.note_each(
                Effect::Read,
                call.args.iter().filter_map(|arg| arg.strip_prefix("if=")),
            );
            trace.note_each(
                Effect::Write,
                call.args.iter().filter_map(|arg| arg.strip_prefix("of=")),
            );
        }
        "tar" => tar(trace, call),
        "zip" => {
            trace.note_each(Effect::Write, [args.operand(0)]);
            trace.note_each(Effect::Search, args.from(1));
        }
        "unzip" if args.has("-l -p -t -v -Z") => {}
        "unzip" => {
            trace.note_each(Effect::Write, [Args::new(call.args, "-d").value("-d").unwrap_or(".")])
        }
        "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" | "zstd" => {
            let reads = args.has("-c -l -t --list --stdout --test");
            trace.note_each(if reads { Effect::Read } else { Effect::Write }, &args.operands);
        }
        "patch" if args.has("--dry-run") => {}
        "patch" | "apply_patch" | "applypatch" => patch(trace, call),
        "vi" | "vim" | "nvim" | "nano" | "ed" | "ex" | "emacs" | "dos2unix" | "unix2dos" => {
            trace.note_each(Effect::Write, args.paths_from(0));
        }
        "curl" | "wget" => download(trace, call),
        _ => return false,
    }
    true
}

fn mktemp(trace: &mut Trace<'_>, call: &Call<'_>) {
    let args = Args::new(call.args, "-p --suffix");
    let in_temp = args.operands.is_empty() || args.has("-t --tmpdir");
    let folder = args.value("-p --tmpdir").or(in_temp.then_some("/tmp"));
    // No name that we know of starts like this one.
    let made =
        folder.map_or(args.operand(0).to_owned(), |folder| format!("{folder}/mktemp-{UNKNOWN}"));
    trace.note_each(Effect::Write, [&made]);
    trace.print(&made);
}

fn copy(trace: &mut Trace<'_>, call: &Call<'_>) {
    let args = Args::new(
        call.args,
        match call.name {
            "rsync" => "-e -f --exclude --exclude-from --filter --include --rsh",
            "scp" => "-F -i -J -o -P",
            "install" => "-g -m -o -t --mode --target-directory",
            _ => "-S -t --target-directory",
        },
    );
    let (target, sources) = match (args.value("-t --target-directory"), &args.operands[..]) {
        (Some(target), sources) => (target, sources),
        (None, folders) if call.name == "install" && args.has("-d") => {
            return trace.note_each(Effect::Build, folders);
        }
        (None, sources @ [_]) => (".", sources),
        (None, [sources @ .., target]) => (*target, sources),
        (None, []) => return,
    };
    let is_remote = |path: &&str| path.split('/').next().is_some_and(|start| start.contains(':'));
    if call.is("rsync scp") && args.operands.iter().any(is_remote) {
        trace.note(Effect::REMOTE);
    }
    match call.name {
        "mv" => trace.note_each(Effect::Remove, sources),
        "ln" => trace.note_each(Effect::Read, sources),
        _ => trace.note_each(Effect::Search, sources),
    }
    if args.has("--remove-source-files") {
        trace.note_each(Effect::Remove, sources);
    }
    if call.args.iter().any(|arg| arg.starts_with("--del")) {
        trace.note_each(Effect::Remove, [format!("{target}/*")]);
    }
    trace.note_each(Effect::Write, [target]);
}

fn tar(trace: &mut Trace<'_>, call: &Call<'_>) {
    // The first word holds options even without a dash.
    let mut words = call.args.to_vec();
    words
        .iter_mut()
        .take(1)
        .filter(|word| !word.starts_with('-'))
        .for_each(|word| word.insert(0, '-'));
    let args = Args::new(&words, "-C -f -I -T -X --directory --exclude --file");
    if args.has("-I --checkpoint-action --to-command --use-compress-program") {
        trace.runs();
    }
    let packs = args.has("-c -r -u --append --create --delete --update");
    let archive = args.values("-f --file").filter(|file| *file != "-");
    trace.note_each(if packs { Effect::Write } else { Effect::Read }, archive);
    trace.apart(|trace| {
        args.values("-C --directory").for_each(|dir| trace.enter(dir));
        if packs {
            trace.note_each(
                if args.has("--remove-files") { Effect::Remove } else { Effect::Search },
                &args.operands,
            );
        } else if args.has("-x --extract --get") && !args.has("-O --to-stdout") {
            trace.changes_project();
        }
    });
}

fn patch(trace: &mut Trace<'_>, call: &Call<'_>) {
    if call.name == "patch" {
        let args = Args::new(call.args, "-d -i -o -p --directory --input --output");
        trace.note_each(Effect::Write, args.values("-o --output").chain([args.operand(0)]));
        return trace.note_each(Effect::Write, [args.value("-d --directory").unwrap_or(".")]);
    }
    let text = call.args.first().map_or(call.input, String::as_str);
    let headings = text.lines().filter_map(|line| line.strip_prefix("*** ")?.split_once(": "));
    let files: Vec<_> = headings.map(|(_, file)| file.trim()).collect();
    trace.note_each(Effect::Write, if files.is_empty() { vec!["."] } else { files });
}

fn download(trace: &mut Trace<'_>, call: &Call<'_>) {
    trace.runs();
    trace.print(DOWNLOADED);
    reads_arguments(trace, call);
    let curl = call.name == "curl";
    let wget_valued = "-o -O -P --directory-prefix --header --method --output-document";
    let args = Args::new(call.args, if curl { CURL_VALUED } else { wget_valued });
    let url =
        args.value("--url").or(args.operands.iter().copied().find(|word| word.contains("://")));
    let url = url.unwrap_or(args.operand(0));
    let named = args.value(if curl { "-o --output" } else { "-O --output-document" });
    let own_name = if curl { args.has("-O --remote-name") } else { !args.has("--spider") };
    let folder = args.value("--output-dir -P --directory-prefix").unwrap_or(".");
    let file = match named {
        Some(file) => Some(file.to_owned()).filter(|file| file != "-"),
        None => {
            own_name.then(|| format!("{folder}/{}", url.rsplit('/').next().unwrap_or_default()))
        }
    };
    if let Some(file) = file {
        trace.note_each(Effect::Write, [&file]);
        trace.files.insert(trace.path(&file), DOWNLOADED.to_owned());
    }
    let logs = args.values(if curl { "-c -D --cookie-jar --dump-header" } else { "-o" });
    trace.note_each(Effect::Write, logs.filter(|file| *file != "-"));

    let host = url.trim_start_matches("https://").split('/').next().unwrap_or_default();
    if among(host, "api.github.com gitlab.com") {
        let fields: Vec<_> =
            args.values("-d -F --data --data-binary --data-raw --form --json").collect();
        forge::api(trace, args.value("-X --request --method"), url, &fields);
    }
}
