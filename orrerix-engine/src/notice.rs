//! The needs-you list, and the account of a run that its items give.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::list;
use crate::{
    HoldReason, NoticeId, RequestId, RunId, RunState, RunView, Span, StepStatus, Timestamp,
};

/// An item of the needs-you list: one for each ending, finished task, hold and request. It leaves the list when
/// its hold is lifted or its request is answered. The others stay until they are dismissed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Notice {
    /// Its id within the run's group.
    pub id: NoticeId,
    /// The run.
    pub run: RunId,
    /// When it was raised.
    pub at: Timestamp,
    /// The state that the run was in.
    pub state: RunState,
    /// What the run waits for, unless it has ended.
    pub reason: Option<HoldReason>,
    /// The request to answer, if that is what it waits for.
    pub request: Option<RequestId>,
    /// The branch of the work.
    pub branch: Option<String>,
    /// One line: what happened, and to which task.
    pub title: String,
    /// The particulars, and [`RunView::account`].
    pub body: String,
}

impl Notice {
    pub(crate) fn new(
        id: NoticeId,
        at: Timestamp,
        view: &RunView,
        wait: Option<(HoldReason, &str, Option<RequestId>)>,
    ) -> Self {
        let state = if view.state.has_ended() { view.state } else { RunState::Done };
        let what = wait.map_or(state.to_string(), |(reason, ..)| format!("held: {reason}"));
        let detail = wait.map(|(_, detail, _)| detail).or(view.failure.as_deref());
        let account = view.account().into_iter().map(|(label, text)| format!("{label}: {text}"));
        Self {
            id,
            run: view.id,
            at,
            state: view.state,
            reason: wait.map(|(reason, ..)| reason),
            request: wait.and_then(|(.., request)| request),
            branch: view.branch.clone(),
            title: format!("{what} · {}", view.title),
            body: detail
                .map(str::to_owned)
                .into_iter()
                .chain(account)
                .collect::<Vec<_>>()
                .join("\n"),
        }
    }
}

impl RunView {
    /// Where the work is, how it was judged and what it cost, as labelled lines for a person.
    pub fn account(&self) -> Vec<(&'static str, String)> {
        let finished = matches!(self.state, RunState::Approved | RunState::Done);
        let checks = self.checks.iter().map(|check| {
            let result = check.passed.map_or("not run", |ok| if ok { "passed" } else { "failed" });
            format!("`{}` {result}", check.command)
        });
        let checks = match list(checks) {
            none if none.is_empty() => finished.then(|| "none ran".to_owned()),
            some => Some(some),
        };
        // A hold at the review limit has the reviewer's words in its detail.
        let quoted = self.hold.as_ref().is_some_and(|hold| hold.reason == HoldReason::ReviewLimit);
        let review = self.review.as_ref().filter(|_| !quoted).map(|review| {
            let colon = if review.summary.is_empty() { "" } else { ": " };
            format!("{}{colon}{}", review.outcome, review.summary)
        });
        let led = self.lead.is_some();
        let report =
            self.report.clone().filter(|it| (led || self.rounds.is_none()) && !it.is_empty());
        let stale =
            self.review.as_ref().is_some_and(|it| it.tree.as_ref() != self.work.rounds.last());
        let others = self.workspaces.iter().filter(|other| other.work.number != self.work.number);
        let others = others.filter_map(|other| other.work.workspace.as_ref()?.branch.as_ref());
        let left = self.checklist.iter().flat_map(|list| &list.tasks);
        let left = left
            .filter(|task| task.status.is_unfinished())
            .map(|task| format!("{} ({})", task.title, task.status));
        let unfinished = self.lead.as_ref().is_some_and(|lead| !lead.on_task)
            && self.branch.is_some()
            && self.work.stat.is_some_and(|stat| stat.files > 0)
            && self.finished_work().is_none();
        let unfinished = unfinished
            .then(|| "no helper has seen these changes through, so `apply` leaves them".to_owned());
        let silent = |pane: &crate::PaneView| pane.cli.is_some() && pane.usage.is_none();
        let tokens = match self.usage {
            None if !self.panes.iter().any(silent) => "no tokens".to_owned(),
            None => "tokens unknown".to_owned(),
            Some(usage) if self.panes.iter().any(silent) => format!("at least {usage}"),
            Some(usage) => usage.to_string(),
        };
        let tally = StepStatus::ALL.iter().filter_map(|status| {
            let count = self.steps.iter().filter(|step| step.status == *status).count();
            (count > 0).then(|| format!("{count} {status}"))
        });
        let failed = self
            .steps
            .iter()
            .filter_map(|step| Some(format!("{}: {}", step.id, step.error.as_ref()?)));
        let some = |text: String| Some(text).filter(|text| !text.is_empty());
        let lines = [
            ("Steps", some(list(tally))),
            ("Failed", some(failed.take(5).collect::<Vec<_>>().join("\n"))),
            ("Branch", self.branch.clone()),
            ("Also", some(list(others))),
            ("Folder", self.workdir.as_ref().map(ToString::to_string)),
            (
                "Changes",
                self.work
                    .stat
                    .filter(|stat| stat.files > 0 || self.steps.is_empty())
                    .map(|stat| stat.to_string()),
            ),
            ("Unfinished", unfinished),
            ("Checks", checks),
            ("Pull request", self.pull_request.clone()),
            (if led { "Lead" } else { "Worker" }, report),
            (if led && stale { "Earlier review" } else { "Reviewer" }, review),
            ("Left open", some(list(left))),
            ("Spent", Some(format!("{}, {tokens}", Span::seconds(self.worked_secs)))),
        ];
        lines.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
    }
}
