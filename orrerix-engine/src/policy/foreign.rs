//! Tools that we know nothing of but their names.

use std::path::Path;

use super::effect::{Effect, among};
use crate::Role;

const CHANGES: &str = "add apply create delete edit move push remove set update write";

fn says(name: &str, list: &str) -> bool {
    name.split(' ').any(|word| among(word.strip_suffix('s').unwrap_or(word), list))
}

/// Whether the name plainly says that the tool only reads.
pub(super) fn only_reads(tool: &str) -> bool {
    let name = words(tool);
    says(&name, "get list read search view status") && !says(&name, CHANGES)
}

/// What a name such as `mcp__github__merge_pull_request` or `addLabels` plainly says.
pub(super) fn effect(tool: &str, role: Role, workspace: &Path) -> Effect {
    let name = words(tool).replace("merge request", "mr").replace("pull request", "pr");
    let says = |list| says(&name, list);
    let changes = says(CHANGES);
    if only_reads(tool) {
        Effect::Run(workspace.to_owned())
    } else if says("merge accept automerge") && says("pr mr pull pullrequest") {
        Effect::MERGE
    } else if says("close") && says("issue pr mr pull pullrequest ticket") {
        Effect::CLOSE
    } else if says("label") && (changes || says("issue pr mr")) {
        Effect::LABEL
    } else if says("tag release") && says("create delete push") || name.ends_with("git tag") {
        Effect::TAG
    } else if role != Role::Worker && says("file directory") && changes {
        Effect::Write(workspace.to_owned())
    } else {
        Effect::Run(workspace.to_owned())
    }
}

/// The name in lower case, with a space between its words.
fn words(name: &str) -> String {
    let mut words = String::new();
    let mut after_lower_case = false;
    for c in name.chars() {
        if after_lower_case && c.is_ascii_uppercase() {
            words.push(' ');
        }
        words.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        after_lower_case = c.is_ascii_lowercase();
    }
    words
}
