//! GitHub and GitLab, through `gh`, `glab`, `hub` and their web APIs.

use super::args::Args;
use super::{Call, reads_arguments};
use crate::policy::effect::{DOWNLOADED, Effect, UNKNOWN, among};
use crate::policy::trace::Trace;

const VALUED: &str = "
    -b -B -f -F -H -l -m -q -R -t -X --add-label --base --body --body-file --description --field
    --header --hostname --input --jq --label --message --method --raw-field --remove-label --repo
    --title --unlabel";

pub(super) fn follow(trace: &mut Trace<'_>, call: &Call<'_>) -> bool {
    if !call.is("gh glab hub") {
        return false;
    }
    let args = Args::new(call.args, VALUED);
    reads_arguments(trace, call);
    match (args.operand(0), args.operand(1)) {
        _ if args.has("--help") => {}
        ("api", endpoint) => {
            let mut fields: Vec<_> = args.values("-f -F --field --raw-field").collect();
            let body = args
                .value("--input")
                .map(|file| if file == "-" { call.input.to_owned() } else { trace.content(file) });
            fields.extend(body.as_deref());
            api(trace, args.value("-X --method"), endpoint, &fields);
            trace.print(DOWNLOADED);
        }
        ("auth", "token" | "git-credential") => trace.note(Effect::CREDENTIALS),
        ("auth", "status") if call.has("-t --show-token") => trace.note(Effect::CREDENTIALS),
        ("" | "help" | "search" | "status" | "version", _) => {}
        (_, verb) if among(verb, "checks diff get list ls show status trace view watch") => {}
        ("pr" | "mr", "merge" | "accept") | ("merge", _) => trace.note(Effect::MERGE),
        ("pr" | "mr" | "issue", "close" | "delete") => trace.note(Effect::CLOSE),
        ("label", _) => trace.note(Effect::LABEL),
        ("release", "create" | "new" | "delete") => trace.note(Effect::TAG),
        ("pr" | "mr" | "issue", _)
            if args.has("-l --add-label --label --remove-label --unlabel") =>
        {
            trace.note(Effect::LABEL)
        }
        ("pr" | "mr" | "issue", _) if args.has("--auto-merge") => trace.note(Effect::MERGE),
        ("pr" | "mr" | "issue", "approve" | "comment" | "note" | "review") => trace.runs(),
        ("pr" | "mr", "checkout") | ("co", _) => trace.changes_project(),
        ("pr" | "mr" | "issue", "create" | "edit" | "new" | "ready" | "update")
        | ("pull-request", _) => {
            trace.note(Effect::Publish("open or edit a pull request or an issue"));
        }
        ("repo", "clone") => trace.note_each(Effect::Write, &args.paths_from(3)[..1]),
        ("repo", "sync") if args.operands.len() > 2 => trace.note(Effect::PUSH_DEFAULT),
        ("run" | "release", "download") => {
            trace.note_each(
                Effect::Write,
                [Args::new(call.args, "-D --dir").value("-D --dir").unwrap_or(".")],
            );
        }
        ("run", "rerun") => trace.note(Effect::Publish("start CI again")),
        (noun, verb) if noun.contains(UNKNOWN) || verb.contains(UNKNOWN) => {
            trace.note(Effect::Unreadable)
        }
        _ => trace.note(Effect::REMOTE),
    }
    true
}

/// A request to either forge's API. Each field is `name=value` or some JSON.
pub(super) fn api(trace: &mut Trace<'_>, method: Option<&str>, endpoint: &str, fields: &[&str]) {
    let method =
        method.unwrap_or(if fields.is_empty() { "GET" } else { "POST" }).to_ascii_uppercase();
    let (path, query) = endpoint.split_once('?').unwrap_or((endpoint, ""));
    if path.ends_with("graphql") {
        return graphql(trace, &fields.concat());
    } else if among(&method, "GET HEAD") {
        return;
    }
    // The names of the owner and the repository say nothing of what is done.
    let segments: Vec<_> = path.split('/').collect();
    let own = segments.iter().position(|segment| *segment == "repos").map_or(0, |at| at + 3);
    let segments = segments.get(own..).unwrap_or_default();
    let at = |names| segments.iter().any(|segment| among(segment, names));
    let settings: Vec<_> = fields
        .iter()
        .flat_map(|field| field.split(if field.trim_start().starts_with('{') { ',' } else { '\0' }))
        .chain(query.split('&'))
        .map(|field| field.replace(['{', '}', '"', ' ', '\n'], "").replacen(':', "=", 1))
        .collect();
    let sets = |starts: &[&str]| {
        settings.iter().any(|field| starts.iter().any(|start| field.starts_with(start)))
    };
    let branch = settings.iter().find_map(|field| field.strip_prefix("branch="));
    let moves_default =
        path.split_once("refs/heads/").is_some_and(|(_, name)| trace.is_default_branch(name));
    let effect = if moves_default
        || at("contents") && branch.is_none_or(|name| trace.is_default_branch(name))
    {
        Effect::PUSH_DEFAULT
    } else if at("merge merges") {
        Effect::MERGE
    } else if at("labels") || sets(&["labels", "add_labels", "remove_labels"]) {
        Effect::LABEL
    } else if at("tags releases") || sets(&["ref=refs/tags/"]) {
        Effect::TAG
    } else if sets(&["state=close", "state_event=close"]) {
        Effect::CLOSE
    } else if method == "DELETE" || !at("pulls issues merge_requests") {
        Effect::REMOTE
    } else if at("comments discussions notes reviews") {
        return trace.runs();
    } else {
        Effect::Publish("open or edit a pull request or an issue")
    };
    trace.note(effect);
}

fn graphql(trace: &mut Trace<'_>, query: &str) {
    let calls =
        |names| query.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| among(word, names));
    if !calls("mutation") {
        // A query in a file may be anything.
        if query.contains("=@") || query.contains(&format!("query={UNKNOWN}")) || query == UNKNOWN {
            trace.note(Effect::Unreadable);
        }
    } else if calls(
        "mergePullRequest enablePullRequestAutoMerge enqueuePullRequest mergeBranch mergeRequestAccept",
    ) {
        trace.note(Effect::MERGE);
    } else if calls("closeIssue closePullRequest deleteIssue CLOSED") {
        trace.note(Effect::CLOSE);
    } else if calls(
        "addLabelsToLabelable removeLabelsFromLabelable clearLabelsFromLabelable createLabel labelIds",
    ) {
        trace.note(Effect::LABEL);
    } else if query.contains("refs/tags/") {
        trace.note(Effect::TAG);
    } else if calls(
        "addComment addPullRequestReview addPullRequestReviewThreadReply resolveReviewThread",
    ) {
        trace.runs();
    } else {
        trace.note(Effect::REMOTE);
    }
}
