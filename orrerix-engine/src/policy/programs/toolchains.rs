//! Build tools, package managers and formatters. Building, testing and installing a project's own
//! packages are ordinary; this tells the calls that rewrite its sources or reach beyond it.

use super::args::Args;
use super::{Call, ordinary, run, verbs};
use crate::policy::effect::{Effect, among};
use crate::policy::trace::Trace;

const NODE: &str = "npm pnpm yarn bun";

/// Programs, and the verbs with which they do the same as each other.
type Verbs = [(&'static str, &'static str)];

/// They run the rest of their arguments as a command.
const RUNNERS: &Verbs = &[
    (NODE, "dlx exec x"),
    ("bundle direnv mise", "exec"),
    ("conda hatch micromamba pdm pipenv pipx poetry rye uv", "run"),
];

/// They change a manifest, a lock file or the sources.
const EDITS: &Verbs = &[
    ("cargo", "add fix generate-lockfile init remove rm update upgrade"),
    (NODE, "add dedupe init remove rm un uninstall up update upgrade"),
    ("bundle composer pdm pipenv poetry rye uv", "add init lock remove require update"),
    ("go", "fix generate get"),
];

const INSTALLS: &Verbs = &[
    ("cargo", "binstall install uninstall"),
    ("gem go pipx", "install uninstall"),
    (NODE, "global link"),
    ("rustup", "default self uninstall update"),
];

const RELEASES: &Verbs = &[
    ("bun cargo flit hatch npm pdm pnpm poetry uv yarn", "deprecate publish unpublish yank"),
    ("gem twine", "push upload"),
    ("mvn mvnw gradle gradlew", "deploy publish"),
];

/// They only print what they know.
const LOOKS: &Verbs = &[
    (NODE, "explain ls list why"),
    ("pip pip3", "freeze list show"),
    ("go", "doc version"),
    ("cargo", "locate-project version"),
];

/// They rewrite sources unless one of `CHECKS` is given.
const FORMATS: &Verbs =
    &[("cargo dart deno dotnet dprint go mix ruff taplo terraform tofu zig", "fmt format")];
const FORMATTERS: &str = "black isort rustfmt stylua";
const CHECKS: &str =
    "--check -check --check-only --diff --dry-run --verify-no-changes --emit=stdout";

/// They rewrite sources when one of these options is given.
const WRITE_OPTIONS: &Verbs = &[
    ("gofmt gofumpt goimports prettier shfmt", "-w --write"),
    ("autoflake autopep8 clang-format swift-format yapf", "-i --in-place"),
    ("rubocop", "-a -A --autocorrect --autocorrect-all"),
    ("jest vitest", "-u --update"),
];

/// What they print is meant for `eval`, and only sets variables.
const VERSION_MANAGERS: &str = "conda direnv fnm micromamba mise nodenv opam pyenv rbenv ssh-agent";

/// Takes any program.
pub(super) fn follow(trace: &mut Trace<'_>, call: &Call<'_>) {
    let folders = match call.name {
        "make" | "ninja" | "go" | "pnpm" | "poetry" | "uv" => "-C --dir --directory",
        _ if call.is(NODE) => "--cwd --prefix",
        _ => "",
    };
    trace.apart(|trace| {
        Args::new(call.args, folders).values(folders).for_each(|dir| trace.enter(dir));
        tool(trace, call, &format!("{folders} --filter --workspace"));
    });
}

fn tool(trace: &mut Trace<'_>, call: &Call<'_>, valued: &str) {
    let (verb, object) = verbs(call, valued);
    let does =
        |table: &Verbs| table.iter().any(|(names, verbs)| call.is(names) && among(verb, verbs));
    let after_verb =
        &call.args[call.args.iter().position(|arg| arg == verb).map_or(0, |at| at + 1)..];
    if does(LOOKS) {
        return;
    } else if call.is("npx bunx pnpx uvx") || does(RUNNERS) {
        trace.runs();
        let words = if does(RUNNERS) { after_verb } else { call.args };
        let (_, command) =
            Args::leading(words, "-n -p --extra --from --group --package --python --with");
        return run(trace, command, call.input);
    } else if call.name == "uv" && verb == "pip" {
        return run(trace, &[&["pip".to_owned()], after_verb].concat(), call.input);
    }
    ordinary(trace, call);
    if call.is(VERSION_MANAGERS) {
        trace.print("\n");
    }

    let args = Args::new(call.args, valued);
    let checks = call.has(CHECKS);
    let writes = WRITE_OPTIONS.iter().any(|(names, options)| call.is(names) && args.has(options));
    if writes || call.is(FORMATTERS) && !checks {
        trace.note_each(Effect::Write, args.paths_from(0));
    }
    let installs = call.is(NODE) && among(verb, "i install");
    let global = call.is(NODE) && args.has("-g --global") && (installs || does(EDITS));
    let pip = call.name.starts_with("pip") && among(verb, "install uninstall");
    let script = if among(verb, "run run-script") { object } else { verb };
    let is_formatting = script.split([':', '-', '_']).any(|word| among(word, "fix fmt format"))
        && !script.contains("check");
    if global
        || does(INSTALLS) && !args.has("--root")
        || pip && args.has("--break-system-packages --system --user")
    {
        trace.note(Effect::INSTALL);
    } else if does(RELEASES) && !checks {
        trace.note(Effect::RELEASE);
    } else if call.is(NODE) && verb == "version" && !object.is_empty() {
        trace.changes_project();
        if !args.has("--no-git-tag-version") {
            trace.note(Effect::TAG);
        }
    } else if call.name == "cargo" && verb == "release" && args.has("-x --execute") {
        trace.note(Effect::TAG);
    } else if call.name == "make" && args.operands.contains(&"install") {
        let settings = args.operands.iter().filter_map(|word| word.split_once('='));
        let roots: Vec<_> =
            settings.filter(|(name, _)| among(name, "DESTDIR PREFIX prefix")).collect();
        trace.note_each(Effect::Build, [roots.first().map_or("/usr/local", |(_, root)| root)]);
    } else if call.is("pre-commit lefthook husky") && verb == "install" {
        trace.note_each(Effect::Write, [".git/hooks"]);
    } else if call.is("npm pnpm yarn pip pip3")
        && verb == "config"
        && among(object, "delete set unset")
    {
        trace.note(Effect::Risky("change your own settings for a tool"));
    } else if call.name == "cargo" && verb == "new" {
        trace.note_each(Effect::Write, [object]);
    } else if installs && !object.is_empty()
        || !checks && (does(EDITS) || does(FORMATS))
        || !checks && is_formatting && (call.is(NODE) || call.is("make just task"))
        || matches!(
            (call.name, verb, object),
            ("go", "mod", "tidy" | "edit" | "vendor")
                | ("cargo", "insta", "accept")
                | ("npm", "audit", "fix")
        )
    {
        trace.changes_project();
    }
    if pip {
        trace.note_each(
            Effect::Build,
            Args::new(call.args, "-t --prefix --target").values("-t --prefix --target"),
        );
    }
    trace.note_each(
        Effect::Build,
        Args::new(call.args, "--root").values("--root").filter(|_| does(INSTALLS)),
    );
}
