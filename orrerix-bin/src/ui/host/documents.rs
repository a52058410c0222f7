//! Reading a run's plan, findings and diff.

use std::fs;

use orrerix_engine::RunView;

use crate::context::Context;
use crate::terminal::print::ShownPatch;
use crate::ui::message::{Document, Topic};
use crate::ui::text::{Patch, Text, lines, markdown};
use crate::ui::theme::DIM;

/// Without a `version`: the latest plan or findings, and the whole diff.
pub(super) fn read(
    context: &Context,
    view: &RunView,
    topic: Topic,
    version: Option<usize>,
) -> Document {
    let (mut texts, otherwise) = match topic {
        Topic::Plan => (plans(view), "This run has no plan."),
        Topic::Findings => (findings(view), "There has been no review yet."),
        Topic::Diff => return diff(context, view, version.unwrap_or(0)),
    };
    let versions: Vec<_> = texts.iter().map(|(name, _)| name.clone()).collect();
    let version = version.unwrap_or(usize::MAX).min(versions.len().saturating_sub(1));
    let text = match texts.is_empty() {
        true => lines(otherwise, DIM),
        false => markdown::render(&texts.swap_remove(version).1),
    };
    Document { topic, versions, version, text: Box::new(text) }
}

fn document(view: &RunView, name: &str) -> Option<String> {
    fs::read_to_string(view.documents.join(name)).ok()
}

/// `STEM-1.md`, `STEM-2.md` and so on, each under its label and number.
fn numbered(view: &RunView, stem: &str, label: &str) -> Vec<(String, String)> {
    let one = |number: u32| {
        Some((format!("{label} {number}"), document(view, &format!("{stem}-{number}.md"))?))
    };
    (1..).map_while(one).collect()
}

fn plans(view: &RunView) -> Vec<(String, String)> {
    let latest = document(view, "plan.md").map(|plan| ("the plan".to_owned(), plan));
    numbered(view, "plan-rejected", "rejected").into_iter().chain(latest).collect()
}

fn findings(view: &RunView) -> Vec<(String, String)> {
    let mut all = numbered(view, "round", "round");
    all.extend(document(view, "approval.md").map(|words| ("approval".to_owned(), words)));
    if all.is_empty() {
        all.extend(
            view.review.iter().map(|review| (review.outcome.to_string(), review.summary.clone())),
        );
    }
    all
}

/// Version 0 is the whole of the work, and the others are its rounds.
fn diff(context: &Context, view: &RunView, version: usize) -> Document {
    let rounds = (1..=view.work.rounds.len()).map(|round| format!("round {round}"));
    let versions: Vec<_> = ["all of it".to_owned()].into_iter().chain(rounds).collect();
    let (version, mut patch) = (version.min(versions.len() - 1), ShownPatch::default());
    let round = u32::try_from(version).ok().filter(|round| *round > 0);
    let text: Box<dyn Text> = match context.workspaces().diff(view, round, &context.env, &mut patch)
    {
        Ok(()) if patch.0.is_empty() => Box::new(lines("Nothing has changed.", DIM)),
        Ok(()) => Box::new(Patch::new(String::from_utf8_lossy(&patch.0).into_owned())),
        Err(why) => Box::new(lines(&format!("There is no diff: {why}"), DIM)),
    };
    Document { topic: Topic::Diff, versions, version, text }
}
