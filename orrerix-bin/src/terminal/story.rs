//! A run in words: what happened, where the work is, and which command comes next.

use anstyle::Style;
use orrerix_engine::{ControlKind, Entry, Fact, HoldReason, HoldView, RunState, RunView};

use super::print::{self, BAD, DIM, GOOD, PLAIN, STRONG, WAITING};

/// How much of a fact a line of progress shows, in characters.
const PROGRESS_WIDTH: usize = 160;
const LABEL_WIDTH: usize = 10;

/// Prints one line of live progress.
pub(crate) fn progress(entry: &Entry) {
    let style = match entry.fact {
        // The start and the last lines say these at length.
        Fact::Started { .. } | Fact::Ended { .. } => return,
        // When a pane's processes happen to be gone is of no interest as the run goes.
        Fact::Closed { .. } => return,
        Fact::Entered { .. } => STRONG,
        Fact::Held { .. } | Fact::Requested { .. } => WAITING,
        _ => PLAIN,
    };
    let whole = entry.fact.to_string();
    let first = whole.lines().next().unwrap_or_default();
    let width =
        if matches!(entry.fact, Fact::Prepared { .. }) { usize::MAX } else { PROGRESS_WIDTH };
    let mut line: String = first.chars().take(width).collect();
    if line.len() < whole.trim_end().len() {
        line.push_str(" …");
    }
    print::styled_progress(&[(DIM, &print::local(entry.at, "%H:%M:%S  ")), (style, &line)]);
}

pub(crate) fn indented(text: &str, width: usize) -> String {
    let lines = text.trim_end().lines().enumerate().map(|(at, line)| {
        if at == 0 || line.is_empty() { line.to_owned() } else { format!("{:width$}{line}", "") }
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn labelled(label: &str, text: &str) {
    let label = format!("  {label:width$} ", width = LABEL_WIDTH - 1);
    print::styled(&[(DIM, &label), (PLAIN, &indented(text, LABEL_WIDTH + 2))]);
}

fn headline(view: &RunView) -> (Style, String) {
    match (&view.hold, view.state) {
        (Some(hold), _) => (WAITING, format!("is held: {}", hold.reason)),
        (_, RunState::Stopped) if view.failure.is_some() => (BAD, "could not start".to_owned()),
        (_, RunState::Stopped) => (STRONG, "is stopped".to_owned()),
        (_, state) if state.has_ended() => (GOOD, format!("is {state}")),
        (_, state) => (STRONG, format!("is {state}")),
    }
}

/// Prints the run, with `more` labelled lines after its account.
pub(crate) fn tell(view: &RunView, more: &[(&str, String)]) {
    let (style, what) = headline(view);
    print::styled(&[
        (style, &format!("Run {} {what}", view.id)),
        (PLAIN, &format!(" · {}", view.title)),
    ]);
    if let Some(failure) = &view.failure {
        labelled("Why", failure);
    }
    if let Some(hold) = &view.hold {
        if !view.requests.iter().any(|request| request.text == hold.detail) {
            labelled("Why", &hold.detail);
        }
        let day_and_time = |at| print::local(at, "%a %H:%M");
        hold.resets_at.into_iter().for_each(|at| labelled("Resets", &day_and_time(at)));
        hold.lifts_at.into_iter().for_each(|at| labelled("Goes on", &day_and_time(at)));
    }
    for request in &view.requests {
        labelled(&format!("Asks {}", request.id), &request.text);
    }
    let told =
        usize::from(view.hold.as_ref().is_some_and(|hold| hold.reason == HoldReason::Message));
    view.messages.iter().skip(told).for_each(|message| labelled("Message", message));
    view.account().iter().chain(more).for_each(|(label, text)| labelled(label, text));
    labelled("Documents", &view.documents.to_string());
}

/// Prints the commands that make sense now, the likeliest first.
pub(crate) fn suggest(steps: &[(String, String)]) {
    let width = steps.iter().map(|(command, _)| command.chars().count()).max().unwrap_or(0);
    for (at, (command, why)) in steps.iter().enumerate() {
        let label = if at == 0 { "Next: " } else { "      " };
        print::styled(&[(STRONG, &label), (PLAIN, &format!("{command:width$}  ")), (DIM, why)]);
    }
}

pub(crate) fn next_steps(view: &RunView) -> Vec<(String, String)> {
    let steps = match (&view.hold, view.state) {
        (Some(hold), _) => return after_hold(view, hold),
        _ if view.work.cleaned => Vec::new(),
        (_, RunState::Stopped) if view.failure.is_some() => {
            let doctor = ("orrerix doctor".to_owned(), "check the agent CLIs".to_owned());
            return vec![
                doctor,
                ("orrerix clean".to_owned(), "remove the unused worktree".to_owned()),
            ];
        }
        (_, RunState::Stopped) => {
            vec![
                ("diff", "", "read the work so far"),
                ("follow-up", " \"…\"", "have it carried on"),
            ]
        }
        (_, state) if state.has_ended() => {
            let applied = view.work.applied.is_some()
                && view.work.applied.as_ref() == view.work.rounds.last();
            let mut steps = vec![("diff", "", "read the change")];
            if view.branch.is_some() && !applied {
                steps.push(("apply", "", "bring it into your checkout; or merge the branch"));
            }
            if view.controls.contains(&ControlKind::FollowUp) {
                steps.push(("follow-up", " \"…\"", "ask for more"));
            }
            steps
        }
        _ => vec![("wait", "", "follow it"), ("attach", "", "see and type into its panes")],
    };
    spelled_out(view, steps)
}

fn after_hold(view: &RunView, hold: &HoldView) -> Vec<(String, String)> {
    if let Some(request) =
        view.requests.first().filter(|_| !view.controls.contains(&ControlKind::Resume))
    {
        let id = if view.requests.len() > 1 { format!(" {}", request.id) } else { String::new() };
        let (yes, no) = match request.pane {
            Some(_) => ("let the call run", "refuse it"),
            None => ("start the work", "have it planned again"),
        };
        let reject = format!("{id} --why \"…\"");
        return spelled_out(view, vec![("approve", &id, yes), ("reject", &reject, no)]);
    }
    let live = view.panes.iter().any(|pane| pane.working && pane.pid.is_some());
    let (resume, stop) = (("resume", "", "go on"), ("stop", "", "end it, and keep the work"));
    let mut steps = match hold.reason {
        HoldReason::Dialog if live => vec![("attach", "", "answer it in the pane")],
        HoldReason::UsageLimit => {
            let first = if hold.lifts_at.is_some() { ("wait", "", "follow it") } else { resume };
            vec![first, ("resume", " --cli CLI", "go on with another CLI")]
        }
        HoldReason::ReviewLimit => vec![
            ("resume", "", "send the findings to the worker, with fresh rounds"),
            ("diff", "", "read the work"),
        ],
        HoldReason::Blocked | HoldReason::Message => {
            vec![("note", " \"…\"", "give your answer"), ("resume", "", "and then go on")]
        }
        HoldReason::ChangedInReview => {
            vec![("restore", "", "put the work back"), ("resume", "", "and then go on")]
        }
        HoldReason::AgentError | HoldReason::NoReport | HoldReason::Quiet if live => {
            vec![("attach", "", "look at the pane"), resume]
        }
        _ => vec![resume],
    };
    steps.push(stop);
    spelled_out(view, steps)
}

fn spelled_out(view: &RunView, steps: Vec<(&str, &str, &str)>) -> Vec<(String, String)> {
    let spell = |(verb, rest, why): (&str, &str, &str)| {
        (format!("orrerix {verb} {}{rest}", view.id), why.to_owned())
    };
    steps.into_iter().map(spell).collect()
}
