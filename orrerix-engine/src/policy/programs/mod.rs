//! What programs do with their arguments. One that is not known here is an ordinary program: it
//! may read whatever it is given, and is trusted to write only where it runs.

mod args;
mod builtins;
mod editors;
mod files;
mod forge;
mod git;
mod push;
mod readers;
mod system;
mod toolchains;
mod wrappers;

use self::args::Args;
pub(super) use self::builtins::assign;
use super::effect::{DOWNLOADED, Effect, UNKNOWN, among, is_unknown};
use super::trace::Trace;

const SYSTEM_FOLDERS: &str = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin";

/// One run of a program.
struct Call<'a> {
    /// The program, without its folder.
    name: &'a str,
    args: &'a [String],
    /// Its standard input.
    input: &'a str,
}

impl Call<'_> {
    fn is(&self, names: &str) -> bool {
        among(self.name, names)
    }

    /// Whether an argument is one of these, whole.
    fn has(&self, words: &str) -> bool {
        self.args.iter().any(|arg| among(arg, words))
    }
}

/// Notes a call's effects, and says whether the program is one of the family.
type Family = fn(&mut Trace<'_>, &Call<'_>) -> bool;

const FAMILIES: [Family; 7] = [
    wrappers::follow,
    readers::follow,
    editors::follow,
    files::follow,
    git::follow,
    forge::follow,
    system::follow,
];

/// Follows a program with its arguments.
pub(super) fn run(trace: &mut Trace<'_>, command: &[String], input: &str) {
    let [program, args @ ..] = command else { return };
    if !trace.afford(command.iter().map(|word| 8 + word.len()).sum::<usize>() + input.len()) {
        return;
    }
    let (folder, name) = program.rsplit_once('/').unwrap_or(("/bin", program));
    let call = Call { name, args, input };
    if name.starts_with(is_unknown) {
        return trace.note(if name.contains(DOWNLOADED) {
            Effect::RUN_DOWNLOAD
        } else {
            Effect::Unreadable
        });
    } else if name == "orrerix" {
        let harmless = "report tool status list log diff screen inbox schema --help --version";
        return if args.first().is_some_and(|verb| among(verb, harmless)) {
            trace.print(UNKNOWN)
        } else {
            trace.runs()
        };
    } else if !among(folder, SYSTEM_FOLDERS) {
        wrappers::script_file(trace, command, input, false);
    }
    trace.deeper(|trace| {
        if builtins::follow(trace, &call) {
            return;
        }
        let printed = trace.capture(|trace| {
            let asks = matches!(args, [only] if among(only, "--version --help"));
            if !asks && !FAMILIES.iter().any(|follow| follow(trace, &call)) {
                toolchains::follow(trace, &call);
            }
        });
        let otherwise = if input.contains(DOWNLOADED) { DOWNLOADED } else { UNKNOWN };
        trace.print(if printed.is_empty() { otherwise } else { &printed });
    });
}

fn ordinary(trace: &mut Trace<'_>, call: &Call<'_>) {
    trace.runs();
    reads_arguments(trace, call);
    let outputs =
        "-o --output --out --outfile --outdir --out-dir --outDir --output-dir --target-dir";
    let given =
        call.args.windows(2).filter(|pair| among(&pair[0], outputs)).map(|pair| pair[1].as_str());
    let joined = call
        .args
        .iter()
        .filter_map(|arg| arg.split_once('='))
        .filter(|(name, _)| among(name, outputs));
    trace.note_each(
        Effect::Build,
        given.chain(joined.map(|(_, path)| path)).filter(|path| !path.starts_with(is_unknown)),
    );
    if call.has("--fix --write --in-place --apply --bless --updateSnapshot --update-snapshots --snapshot-update") {
        trace.changes_project();
    }
}

/// Takes each argument for a file that may be read, also in `--key=FILE` and `@FILE`.
fn reads_arguments(trace: &mut Trace<'_>, call: &Call<'_>) {
    let paths = call.args.iter().map(|arg| arg.rsplit(['=', '@']).next().unwrap_or(arg));
    trace.note_each(Effect::Read, paths.filter(|path| !path.starts_with('-')));
}

/// The first two operands, which for most tools say what is asked of them.
fn verbs<'a>(call: &Call<'a>, valued: &str) -> (&'a str, &'a str) {
    let args = Args::new(call.args, valued);
    let toolchain = usize::from(args.operand(0).starts_with('+'));
    (args.operand(toolchain), args.operand(toolchain + 1))
}
