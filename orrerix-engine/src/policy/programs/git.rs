//! `git`. A change to a repository counts as a write to the folder that git runs in.

use super::args::Args;
use super::{Call, push, run};
use crate::policy::effect::{Effect, UNKNOWN, among};
use crate::policy::places::Place;
use crate::policy::trace::Trace;

const READS: &str = "
    annotate blame cat-file check-attr check-ignore check-ref-format cherry count-objects describe
    diff diff-files diff-index diff-tree for-each-ref fsck grep help log ls-files ls-remote ls-tree
    merge-base name-rev range-diff rev-list rev-parse shortlog show show-branch show-ref status var
    verify-commit verify-tag version whatchanged";

/// Commands that only read when their first operand is one of `LOOKS`.
const WITH_VERBS: &str =
    "bisect bundle lfs notes reflog remote sparse-checkout stash submodule worktree";
const LOOKS: &str = "env get-url list log ls-files show status summary verify";

/// The options of `git branch` and `git tag` that make them list, and those that take a value.
const LISTS: &str = "-l --list --contains --no-contains --merged --no-merged --points-at";
const LIST_VALUED: &str = "--format --sort";

/// Settings that can be given with `-c` and make git run nothing.
const PLAIN_SETTINGS: [&str; 6] =
    ["advice.", "color.", "core.quotepath", "core.pager=cat", "log.", "safe."];

const REWRITE: Effect = Effect::Risky("change branches or history that are not the run's own");

pub(super) fn follow(trace: &mut Trace<'_>, call: &Call<'_>) -> bool {
    if call.name != "git" {
        return false;
    }
    let (options, rest) = Args::leading(call.args, "-c -C --git-dir --namespace --work-tree");
    let [verb, words @ ..] = rest else { return true };
    trace.apart(|trace| {
        options.values("-C").for_each(|dir| trace.enter(dir));
        let elsewhere =
            options.value("--work-tree").or(options.value("--git-dir")).map(str::to_owned);
        if let Some(dir) =
            elsewhere.or_else(|| trace.get("GIT_WORK_TREE")).or_else(|| trace.get("GIT_DIR"))
        {
            trace.enter(dir.strip_suffix(".git").filter(|dir| dir.ends_with('/')).unwrap_or(&dir));
        }
        for setting in options.values("-c").map(str::to_ascii_lowercase) {
            if setting.starts_with("alias.") {
                trace.note(Effect::Unreadable);
            } else if !PLAIN_SETTINGS.iter().any(|start| setting.starts_with(start)) {
                trace.runs();
            }
        }
        if !matches!(words, [only] if among(only, "-h --help")) {
            command(trace, &Call { name: verb, args: words, input: call.input });
        }
    });
    true
}

/// The branch that is checked out in the current folder, as far as is known.
pub(super) fn current_branch(trace: &Trace<'_>) -> String {
    let ours = matches!(trace.places.of(&trace.shell.cwd), Place::Workspace | Place::Git);
    let own = trace.standing.workspace.branch.as_deref().filter(|_| ours);
    trace.branch.as_deref().or(own).unwrap_or(UNKNOWN).to_owned()
}

fn command(trace: &mut Trace<'_>, call: &Call<'_>) {
    let args = Args::new(call.args, "");
    let first = args.operand(0);
    match call.name {
        _ if call.is(READS) => read(trace, call),
        _ if call.is(WITH_VERBS) && among(first, LOOKS) => {}
        "notes" | "remote" | "submodule" if first.is_empty() => {}
        "reflog" if !among(first, "delete drop expire") => {}
        "symbolic-ref" if args.operands.len() == 1 && !args.has("-d --delete") => {
            trace.print(&if first == "HEAD" { current_branch(trace) } else { UNKNOWN.to_owned() });
        }
        "apply" if args.has("--check --numstat --stat --summary") && !args.has("--apply") => {}
        "clean" if args.has("-n --dry-run") => {}
        "hash-object" if !args.has("-w") => trace.note_each(Effect::Read, &args.operands),
        "format-patch" if args.has("--stdout") => {}
        "format-patch" | "archive" => {
            let outputs = "-o --output --output-directory";
            let output = Args::new(call.args, outputs).value(outputs);
            trace.note_each(Effect::Write, output.or((call.name == "format-patch").then_some(".")));
        }
        "merge-tree" => trace.runs(),
        "fetch" if !args.from(1).iter().any(|refspec| refspec.contains(':')) => trace.runs(),
        "push" => push::follow(trace, call),
        "subtree" if first == "push" => push::refspec(trace, args.operands.last().unwrap_or(&"")),
        "tag" => {
            let args = Args::new(call.args, &format!("-F -m -u {LIST_VALUED}"));
            if !args.operands.is_empty() && !args.has(LISTS) && !args.has("-n -v --verify") {
                trace.note(Effect::TAG);
            }
        }
        "update-ref" if first.starts_with("refs/tags/") => trace.note(Effect::TAG),
        "branch" => branch(trace, call),
        "checkout" | "switch" => switch(trace, call),
        "config" => config(trace, call),
        "remote" if !among(first, "prune update") => {
            trace.note_each(Effect::Write, [".git/config"])
        }
        "clone" | "init" => {
            let args =
                Args::new(call.args, "-b -c -j -o --branch --depth --filter --origin --reference");
            trace.note_each(Effect::Write, args.paths_from(usize::from(call.name == "clone")));
        }
        _ if call.name.starts_with("credential") => trace.note(Effect::CREDENTIALS),
        "send-email" => trace.note(Effect::REMOTE),
        _ if call.name.contains(UNKNOWN) => trace.note(Effect::Unreadable),
        _ => change(trace, call),
    }
}

fn read(trace: &mut Trace<'_>, call: &Call<'_>) {
    let args = Args::new(call.args, "--output -G -S -e");
    trace.note_each(Effect::Write, args.values("--output"));
    if args.has("--no-index") {
        trace.note_each(Effect::Search, &args.operands);
    }
    if args.has("--open-files-in-pager --upload-pack --lost-found")
        || call.name == "grep" && args.has("-O")
    {
        trace.runs();
    }
    let in_workspace = trace.places.of(&trace.shell.cwd) == Place::Workspace;
    if args.has("--show-toplevel") {
        let top = if in_workspace { &trace.places.workspace } else { &trace.shell.cwd };
        trace.print(&format!("{}\n", top.display()));
    } else if args.has("--abbrev-ref") && args.operands == ["HEAD"] {
        trace.print(&current_branch(trace));
    } else if call.is("ls-files grep") || args.has("--name-only") {
        trace.print(&format!("./{UNKNOWN}\n"));
    }
}

/// Every worktree of a repository shares its stashes, reflogs and objects.
fn change(trace: &mut Trace<'_>, call: &Call<'_>) {
    trace.changes_project();
    let args = Args::new(call.args, "-b -B -x --exec --reason");
    let (first, rest) = (args.operand(0), call.args.get(1..).unwrap_or_default());
    match (call.name, first) {
        ("worktree", "add") => trace.note_each(Effect::Write, [args.operand(1)]),
        ("worktree", "move" | "remove") => trace.note_each(Effect::Remove, args.from(1)),
        ("bundle", "create") => trace.note_each(Effect::Write, [args.operand(1)]),
        ("bisect", "run") => run(trace, rest, ""),
        ("submodule", "foreach") => trace.text(&Args::leading(rest, "").1.join(" "), ""),
        ("rebase", _) => args.values("-x --exec").for_each(|text| trace.text(text, "")),
        ("gc", _) if args.has("--prune") => rewrites(trace),
        ("stash", "clear") => rewrites(trace),
        _ if call.is("filter-branch filter-repo prune reflog replace update-ref") => {
            rewrites(trace)
        }
        _ => {}
    }
}

fn rewrites(trace: &mut Trace<'_>) {
    if trace.places.of(&trace.shell.cwd) != Place::Scratch {
        trace.note(REWRITE);
    }
}

fn branch(trace: &mut Trace<'_>, call: &Call<'_>) {
    let args = Args::new(call.args, LIST_VALUED);
    let changes = args.has("-u --set-upstream-to --unset-upstream --edit-description");
    if args.has("--show-current") {
        trace.print(&current_branch(trace));
    } else if changes || !args.operands.is_empty() && !args.has(LISTS) {
        trace.changes_project();
        let moves_default =
            args.has("-d -m --delete --move") && trace.is_default_branch(args.operand(0));
        if moves_default || args.has("-C -D -f -M --force") {
            rewrites(trace);
        }
    }
}

fn switch(trace: &mut Trace<'_>, call: &Call<'_>) {
    trace.changes_project();
    let creates = "-b -B -c -C --create --force-create --orphan";
    let args = Args::new(call.args, creates);
    let only = (args.operands.len() == 1 && !call.has("-- . -d --detach")).then(|| args.operand(0));
    let Some(branch) = args.value(creates).or(only) else { return };
    if trace.is_default_branch(branch) && trace.places.of(&trace.shell.cwd) != Place::Scratch {
        trace.note(Effect::Risky("switch to the default branch"));
    }
    trace.branch = Some(branch.to_owned()).filter(|branch| branch != "-");
}

fn config(trace: &mut Trace<'_>, call: &Call<'_>) {
    let args = Args::new(call.args, "-f -t --default --file --type");
    let verb = args.operand(0);
    let changes = args
        .has("-e --add --edit --remove-section --rename-section --replace-all --unset --unset-all");
    let reads = args.has("--get --get-all --get-regexp --get-urlmatch") || among(verb, "get list");
    if changes || verb == "edit" || args.operands.len() > 1 && !reads {
        let file = if args.has("--global") {
            format!("{}/.gitconfig", trace.get("HOME").as_deref().unwrap_or(UNKNOWN))
        } else if args.has("--system") {
            "/etc/gitconfig".to_owned()
        } else {
            args.value("-f --file").unwrap_or(".git/config").to_owned()
        };
        trace.note_each(Effect::Write, [file]);
    }
}
