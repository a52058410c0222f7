//! `git push`: where it would land.

use super::Call;
use super::args::Args;
use super::git::current_branch;
use crate::policy::effect::{Effect, among, is_unknown};
use crate::policy::trace::Trace;

const FORCE: Effect = Effect::Risky("force-push");
const DELETE: Effect = Effect::Risky("delete a branch on the remote");
const UNNAMED: Effect = Effect::Forbidden {
    what: "push to a branch that may be the default one",
    instead: "Write out the branch's name, as in `git push origin NAME`.",
};

pub(super) fn follow(trace: &mut Trace<'_>, call: &Call<'_>) {
    let args = Args::new(call.args, "-o --exec --push-option --receive-pack --repo");
    if args.has("-n --dry-run") {
        return trace.runs();
    }
    let pushes_option = |words: &[&str]| {
        args.values("-o --push-option").any(|option| words.iter().any(|word| option.contains(word)))
    };
    let effects = [
        (args.has("--all --branches --mirror"), Effect::PUSH_DEFAULT),
        (args.has("--tags --follow-tags") || args.operand(1) == "tag", Effect::TAG),
        (args.has("-f --force --force-with-lease"), FORCE),
        (args.has("-d --delete --prune"), DELETE),
        (pushes_option(&[".auto_merge", ".merge_when"]), Effect::MERGE),
        (pushes_option(&[".label=", ".unlabel="]), Effect::LABEL),
    ];
    effects.into_iter().filter(|(does, _)| *does).for_each(|(_, effect)| trace.note(effect));
    match args.from(1) {
        [] if args.has("--all --branches --mirror --tags") => {}
        [] => refspec(trace, "HEAD"),
        refspecs => refspecs.iter().for_each(|one| refspec(trace, one)),
    }
}

pub(super) fn refspec(trace: &mut Trace<'_>, refspec: &str) {
    trace.note(Effect::Publish("push"));
    if refspec.starts_with('+') {
        trace.note(FORCE);
    } else if refspec.starts_with(':') {
        trace.note(DELETE);
    }
    let target = refspec.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
    let target = if among(target, "HEAD @") { current_branch(trace) } else { target.to_owned() };
    let branch = target.trim_start_matches("refs/heads/");
    if trace.is_default_branch(branch) {
        trace.note(Effect::PUSH_DEFAULT);
    } else if branch.starts_with("refs/tags/") || is_version(&target) {
        trace.note(Effect::TAG);
    } else if branch.is_empty() || branch.starts_with(is_unknown) || branch.contains('*') {
        trace.note(UNNAMED);
    }
}

/// A name such as `v1.2.0` is far more often a tag than a branch.
fn is_version(name: &str) -> bool {
    let number = name.strip_prefix('v').unwrap_or(name).split('-').next().unwrap_or_default();
    number.contains('.') && number.split('.').all(|part| part.parse::<u32>().is_ok())
}
