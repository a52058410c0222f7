//! A run in words: what happened, where the work is, and which command comes next.

use anstyle::Style;
use orrerix_engine::{
    ControlKind, Entry, Fact, HelperStatus, HoldReason, HoldView, RunState, RunView, StepStatus,
};

use super::print::{self, BAD, DIM, GOOD, PLAIN, STRONG, WAITING};

/// How much of a fact a line of progress shows, in characters.
const PROGRESS_WIDTH: usize = 160;
/// A longer workflow is only summed up.
const LISTED_STEPS: usize = 40;
const LABEL_WIDTH: usize = 10;

/// Prints one line of live progress.
pub(crate) fn progress(entry: &Entry) {
    let style = match entry.fact {
        // The start and the last lines say these at length.
        Fact::Started { .. } | Fact::Ended { .. } => return,
        // When a pane's processes happen to be gone is of no interest as the run goes.
        Fact::Closed { .. } | Fact::LeadTurn { .. } => return,
        // The helper's own line tells of its task.
        Fact::Helper { status: HelperStatus::Working, ref detail, .. } if detail.is_empty() => {
            return;
        }
        // A step's own lines tell of these.
        Fact::Opened { .. } | Fact::Running { .. } | Fact::Ran { .. } if entry.step.is_some() => {
            return;
        }
        Fact::Step { status: StepStatus::Failed, .. }
        | Fact::Helper { status: HelperStatus::Failed, .. } => BAD,
        Fact::Entered { .. } | Fact::Step { .. } | Fact::Helper { .. } => STRONG,
        Fact::Held { .. } | Fact::Requested { .. } => WAITING,
        _ => PLAIN,
    };
    let whole = entry.to_string();
    let first = whole.lines().next().unwrap_or_default();
    let width =
        if matches!(entry.fact, Fact::Prepared { .. }) { usize::MAX } else { PROGRESS_WIDTH };
    let mut line: String = first.chars().take(width).collect();
    if line.len() < whole.trim_end().len() {
        line.push_str(" …");
    }
    print::styled_progress(&[(DIM, &print::local(entry.at, "%H:%M:%S  ")), (style, &line)]);
}

/// Prints that a run has begun to wait for the store, of which its journal can say nothing.
pub(crate) fn outage(before: Option<&RunView>, now: Option<&RunView>) {
    fn of(view: Option<&RunView>) -> Option<&HoldView> {
        view?.hold.as_ref().filter(|hold| hold.reason == HoldReason::Storage)
    }
    if let (None, Some(hold)) = (of(before), of(now)) {
        print::styled_progress(&[(WAITING, &hold.detail)]);
    }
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
        (_, RunState::Failed) => (BAD, "has failed".to_owned()),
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
        let gate =
            request.step.as_ref().filter(|_| request.pane.is_none() && !view.steps.is_empty());
        let step = gate.map(|step| format!("[{step}] ")).unwrap_or_default();
        labelled(&format!("Asks {}", request.id), &format!("{step}{}", request.text));
    }
    let told =
        usize::from(view.hold.as_ref().is_some_and(|hold| hold.reason == HoldReason::Message));
    view.messages.iter().skip(told).for_each(|message| labelled("Message", message));
    if view.planning && !view.state.has_ended() {
        labelled("Mode", &format!("Plan mode, and then {}", view.approval_mode));
    }
    for helper in &view.helpers {
        labelled("Helper", &format!("{}  {}  {}", helper.id, helper.status, helper.title));
    }
    if let Some(list) = &view.checklist {
        let summary = list.summary.as_ref().map(|summary| format!(" · {summary}"));
        labelled("Checklist", &format!("{}{}", list.count, summary.unwrap_or_default()));
    }
    if view.steps.len() <= LISTED_STEPS {
        let width = view.steps.iter().map(|step| step.id.chars().count()).max().unwrap_or(0);
        view.steps
            .iter()
            .for_each(|step| labelled("Step", &format!("{:width$}  {}", step.id, step.status)));
    }
    let cleaned = view
        .work
        .cleaned
        .then(|| ("Cleaned", "its worktree, branch and snapshots have been removed".to_owned()));
    view.account()
        .iter()
        .chain(&cleaned)
        .chain(more)
        .for_each(|(label, text)| labelled(label, text));
    labelled("Documents", &view.documents.to_string());
}

/// Prints what an ended workflow has to show: the answers of the steps that no other needs.
pub(crate) fn answers(view: &RunView) {
    for step in
        view.steps.iter().filter(|step| step.last && view.state.has_ended() && view.lead.is_none())
    {
        if let Some(answer) = step.answer.as_ref().filter(|answer| !answer.trim().is_empty()) {
            print::styled(&[(STRONG, &format!("{}:", step.id))]);
            print::result(format_args!("{}\n", answer.trim_end()));
        }
    }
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
        _ if view.lead.is_some() && !view.is_unfinished() => return after_task(view),
        (_, state) if state.has_ended() && !view.steps.is_empty() => {
            let changed = view.work.stat.is_some_and(|stat| stat.files > 0);
            let steps = [
                (
                    view.controls.contains(&ControlKind::Retry),
                    "workflow retry",
                    "run the unfinished steps again",
                ),
                (changed, "diff", "read what it changed"),
                (
                    changed && state.has_succeeded() && view.branch.is_some(),
                    "apply",
                    "bring it into your checkout",
                ),
                (!changed, "log", "see what each step said"),
            ];
            steps
                .into_iter()
                .filter(|(fits, ..)| *fits)
                .map(|(_, verb, why)| (verb, "", why))
                .collect()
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
        _ if !view.requests.is_empty() => return after_request(view),
        _ => vec![("wait", "", "follow it"), ("attach", "", "see and type into its panes")],
    };
    spelled_out(view, steps)
}

/// What can be done with the work of a lead's helpers.
pub(crate) fn about_work(view: &RunView) -> Vec<(String, String)> {
    let work = view.work.rounds.last().filter(|work| Some(*work) != view.work.start.as_ref());
    let finished = view.finished_work().filter(|work| Some(*work) != view.work.applied.as_ref());
    let steps = [
        work.map(|_| ("diff", "", "read the change")),
        finished.map(|_| ("apply", "", "bring it into your checkout; or merge the branch")),
    ];
    spelled_out(view, steps.into_iter().flatten().collect())
}

/// For a lead that has no task in progress.
fn after_task(view: &RunView) -> Vec<(String, String)> {
    let more = if view.remaining_work.is_some() { " continue" } else { " \"…\"" };
    let allows = |control| view.controls.contains(&control);
    let steps = [
        allows(ControlKind::FollowUp).then_some(("run --resume", more, "ask the lead for more")),
        allows(ControlKind::Say).then_some(("attach", "", "talk to the lead")),
    ];
    [about_work(view), spelled_out(view, steps.into_iter().flatten().collect())].concat()
}

fn after_request(view: &RunView) -> Vec<(String, String)> {
    let proposal = view.lead.as_ref().and_then(|lead| lead.proposal);
    let proposal = view.requests.iter().find(|request| Some(request.id) == proposal);
    let Some(request) = proposal.or(view.requests.first()) else { return Vec::new() };
    let id = if view.requests.len() > 1 { format!(" {}", request.id) } else { String::new() };
    let (yes, no) = match request.pane {
        Some(_) => ("let the call run", "refuse it"),
        None if !view.steps.is_empty() && proposal.is_none() => {
            ("let the step run", "fail it, and skip what needs it")
        }
        None => ("start the work", "have it planned again"),
    };
    let reject = format!("{id} --why \"…\"");
    spelled_out(view, vec![("approve", &id, yes), ("reject", &reject, no)])
}

fn after_hold(view: &RunView, hold: &HoldView) -> Vec<(String, String)> {
    let answerable = !view.requests.is_empty() && hold.reason != HoldReason::PlanMode;
    if answerable && !view.controls.contains(&ControlKind::Resume) {
        return after_request(view);
    }
    let live = view.panes.iter().any(|pane| (pane.working || pane.asking) && pane.pid.is_some());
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
        HoldReason::Storage => return spelled_out(view, vec![("wait", "", "follow it")]),
        HoldReason::PlanMode => vec![("plan", " exit", "turn Plan mode off, and go on")],
        HoldReason::Blocked | HoldReason::Message | HoldReason::NoReport if view.lead.is_some() => {
            vec![("say", " \"…\"", "answer the lead, and go on"), resume]
        }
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
