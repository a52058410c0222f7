//! One function for each stage. Each gives the next stage, or `None` while it waits.

use std::sync::Arc;

use super::{Assignment, Checked, Judgement, Saving, Stage, Steps, Survey, touched, write_if_long};
use crate::core::{Answer, Cx, Said, Trouble, TurnEnd};
use crate::flow::Conduct;
use crate::flow::bench::failed;
use crate::text::{counted, list, quote, quote_end, title};
use crate::{
    ChangeKind, Fact, FileChange, HoldReason, Job, JobOutput, Purpose, ReportOutcome, RunState,
    Snapshot, Workspace,
};

/// How many times in a row the checks may fail before the run holds.
const CHECK_FAILURES: u32 = 3;

impl Steps {
    pub(super) fn step(&mut self, cx: &mut Cx<'_>) -> Option<()> {
        let workspace = self.bench.ready(cx)?;
        cx.enter(self.position());
        self.progress.stage = match self.progress.stage.clone() {
            Stage::Baseline => self.baseline(cx)?,
            Stage::Plan { .. } => self.plan(cx, &workspace)?,
            Stage::AfterPlan => self.after_plan(cx, &workspace)?,
            Stage::PlanGate => self.plan_gate(cx)?,
            Stage::Work(assignment) => self.do_work(cx, &workspace, assignment)?,
            Stage::AfterWork(finished) => self.after_work(cx, finished)?,
            Stage::Unchanged => self.unchanged(cx, &workspace)?,
            Stage::Check(index) => self.check(cx, &workspace, index)?,
            Stage::AfterChecks => self.after_checks(cx)?,
            Stage::Review => Stage::AfterReview(self.turn(cx, &workspace)?),
            Stage::AfterReview(said) => self.after_review(cx, &said)?,
            Stage::Seal => self.seal(cx, &workspace)?,
        };
        Some(())
    }

    /// Has the stage's role take a turn, and gives its report unless that holds the run.
    fn turn(&mut self, cx: &mut Cx<'_>, workspace: &Arc<Workspace>) -> Option<Said> {
        let (role, run, task) = (self.role(), cx.run.id, cx.run.task);
        let notes = self.progress.notes.len();
        let seat = self.seat_mut(role)?;
        let pane = *seat.pane.get_or_insert_with(|| {
            if let Some(words) = seat.instructions {
                write_if_long(cx, format!("{role}-instructions.md"), words);
            }
            cx.add_agent(workspace, role, seat.agent.clone(), seat.inherited.take())
        });
        let mut briefed = false;
        let end = cx.turn(pane, |core, reader| {
            briefed = true;
            self.brief(core, run, task, workspace, reader)
        });
        let seat = self.seat_mut(role)?;
        if briefed {
            seat.notes_given = notes;
        }
        match end? {
            TurnEnd::Report(said) if said.outcome == ReportOutcome::Blocked => {
                let detail =
                    format!("The {role} is blocked: {}", quote(cx.core.text(said.summary)));
                cx.hold(Trouble::new(HoldReason::Blocked, detail));
            }
            TurnEnd::Report(said) => {
                seat.notes_done = seat.notes_given;
                cx.finish_turn(pane);
                return Some(said);
            }
            TurnEnd::Trouble(trouble) => {
                let first = !cx.run.has_opened && self.earlier_tasks.is_empty();
                if first && trouble.reason == HoldReason::CannotOpen {
                    cx.end(RunState::Stopped, Some(trouble.detail));
                } else {
                    cx.hold(trouble);
                }
            }
        }
        None
    }

    fn baseline(&mut self, cx: &mut Cx<'_>) -> Option<Stage> {
        let fresh = self.bench.recipe.setup.is_empty() && self.earlier_tasks.is_empty();
        self.progress.start = if fresh && self.planner.is_none() {
            self.bench.workspace.as_ref()?.base_tree.clone()
        } else {
            self.bench.snapshot(cx, &mut self.progress.job, None)?.map(|snapshot| snapshot.tree)
        };
        for (number, task) in (1..).zip(&self.earlier_tasks) {
            write_if_long(cx, format!("earlier-task-{number}.md"), *task);
        }
        Some(match self.planner {
            Some(_) => Stage::Plan { objection: None },
            None => Stage::Work(Assignment::Task),
        })
    }

    fn plan(&mut self, cx: &mut Cx<'_>, workspace: &Arc<Workspace>) -> Option<Stage> {
        let plan = self.turn(cx, workspace)?.summary;
        self.progress.plan = Some(plan);
        cx.write("plan.md", plan);
        cx.close(self.planner.as_ref()?.pane?);
        Some(Stage::AfterPlan)
    }

    fn after_plan(&mut self, cx: &mut Cx<'_>, workspace: &Workspace) -> Option<Stage> {
        // In a plain folder the person may be writing too, so a change would prove nothing.
        if workspace.branch.is_some()
            && let Some(after) =
                self.bench.snapshot(cx, &mut self.progress.job, self.progress.start.as_ref())?
            && !after.since_previous.is_empty()
        {
            let detail = format!(
                "Files changed while the planner, which may change nothing, had the turn: {}. \
                 Restore to undo that, or resume to keep them.",
                paths(&after.since_previous)
            );
            cx.hold(Trouble::new(HoldReason::ChangedInReview, detail));
        }
        Some(if self.approve_plan { Stage::PlanGate } else { Stage::Work(Assignment::Task) })
    }

    fn plan_gate(&mut self, cx: &mut Cx<'_>) -> Option<Stage> {
        let plan = self.progress.plan?;
        let answer = cx.gate(&mut self.progress.gate, "plan", |cx| {
            let path = cx.core.documents_of(cx.run.id).join("plan.md");
            let words = quote(cx.core.text(plan));
            format!("Start the work on this plan? It is in {}\n\n{words}", path.display())
        })?;
        // The person may have taken days over it.
        self.bench.doubt();
        let Answer::Rejected { why } = answer else { return Some(Stage::Work(Assignment::Task)) };
        self.progress.plans_rejected += 1;
        cx.write(format!("plan-rejected-{}.md", self.progress.plans_rejected), plan);
        why.into_iter().for_each(|why| write_if_long(cx, "objection.md".to_owned(), why));
        Some(Stage::Plan { objection: why })
    }

    fn do_work(
        &mut self,
        cx: &mut Cx<'_>,
        workspace: &Arc<Workspace>,
        assignment: Assignment,
    ) -> Option<Stage> {
        self.progress.saving = Saving::Unsaved;
        self.progress.handed_over = false;
        let said = self.turn(cx, workspace)?;
        let progress = &mut self.progress;
        progress.reports += 1;
        progress.answer = Some(said.summary);
        cx.write(format!("report-{}.md", progress.reports), said.summary);
        if let Some(named) = said.pull_request {
            progress.pull_request = Some(named.trim().to_owned());
        }
        Some(Stage::AfterWork(Some(assignment)))
    }

    /// Takes a snapshot as the worker's. It was compared with what the last review left.
    pub(super) fn keep_work(&mut self, snapshot: Snapshot) {
        let progress = &mut self.progress;
        progress.byproducts.note_logs(&snapshot.since_base);
        progress.survey = Survey {
            stat: Some(snapshot.stat),
            files: changes(&snapshot.since_base),
            since_review: changes(&snapshot.since_previous),
            tests_touched: changes(touched::tests(&snapshot.since_base, &self.bench.recipe.checks)),
        };
        progress.snapshots.truncate(progress.reviews as usize);
        progress.snapshots.push(snapshot.tree);
    }

    fn after_work(&mut self, cx: &mut Cx<'_>, finished: Option<Assignment>) -> Option<Stage> {
        let progress = &mut self.progress;
        let previous = progress.after_review.as_ref().or(progress.start.as_ref());
        let snapshot = self.bench.snapshot(cx, &mut progress.job, previous)?;
        progress.saving = Saving::NothingNew;
        let changed = snapshot.as_ref().is_none_or(|snapshot| {
            snapshot.since_previous.iter().any(|change| !progress.byproducts.holds(&change.path))
        });
        snapshot.into_iter().for_each(|snapshot| self.keep_work(snapshot));
        let empty = self.work().is_some() && self.work() == self.progress.start.as_ref();
        let progress = &mut self.progress;
        progress.checked = None;
        if empty && !progress.empty_waived && !progress.handed_over {
            return Some(Stage::Unchanged);
        }
        if changed {
            progress.empty_fixes = 0;
        } else if finished == Some(Assignment::Findings) {
            progress.empty_fixes += 1;
        }
        if progress.empty_fixes > 1 {
            progress.empty_fixes = 0;
            self.hold_unchanged(cx, "has twice answered the findings without changing anything.");
        }
        Some(Stage::Check(0))
    }

    fn unchanged(&mut self, cx: &mut Cx<'_>, workspace: &Workspace) -> Option<Stage> {
        let mut what = "says that it is done, but nothing has changed.".to_owned();
        let since = cx.run.started;
        // This is only a hint, so it does not matter if the look fails.
        if workspace.branch.is_some()
            && let Ok(JobOutput::Strays(strays)) =
                cx.job(&mut self.progress.job, || Job::FindStrays { since })?
            && !strays.is_empty()
        {
            let strays = list(strays);
            what +=
                &format!(" Your main checkout has changed, so it may have worked there: {strays}.");
        }
        self.hold_unchanged(cx, &what);
        self.progress.empty_waived = true;
        // The person may bring the work over before they resume.
        Some(Stage::AfterWork(None))
    }

    fn hold_unchanged(&self, cx: &mut Cx<'_>, what: &str) {
        let said = self.progress.answer.map(|answer| quote(cx.core.text(answer)));
        let detail = format!("The worker {what} It said: {}", said.unwrap_or_default());
        cx.hold(Trouble::new(HoldReason::NoChange, detail));
    }

    fn check(
        &mut self,
        cx: &mut Cx<'_>,
        workspace: &Arc<Workspace>,
        index: usize,
    ) -> Option<Stage> {
        let (recipe, progress) = (&self.bench.recipe, &mut self.progress);
        let Some(line) = recipe.checks.get(index) else { return Some(Stage::AfterChecks) };
        let result = cx.command(
            &mut progress.check_pane,
            Purpose::Check,
            workspace,
            line,
            recipe.time_limit,
        )?;
        let Err(failure) = result else { return Some(Stage::Check(index + 1)) };
        cx.write("check.log", failure.output);
        progress.check_failures += 1;
        if progress.check_failures >= CHECK_FAILURES {
            progress.check_failures = 0;
            let detail = format!(
                "The checks have failed {CHECK_FAILURES} times in a row. `{line}` {}:\n{}",
                failure.how,
                quote_end(cx.core.text(failure.output))
            );
            cx.hold(Trouble::new(HoldReason::Checks, detail));
        }
        progress.failed_check = Some(failure);
        progress.fixing = true;
        Some(Stage::Work(Assignment::FailedCheck))
    }

    fn after_checks(&mut self, cx: &mut Cx<'_>) -> Option<Stage> {
        // A check may format or generate files, and those are part of what is judged.
        if !self.bench.recipe.checks.is_empty() {
            let before = self.work().cloned();
            if let Some(snapshot) =
                self.bench.snapshot(cx, &mut self.progress.job, before.as_ref())?
            {
                self.progress.byproducts.note(&snapshot.since_previous);
                let by_worker = std::mem::take(&mut self.progress.survey.since_review);
                self.keep_work(snapshot);
                let since_review = &mut self.progress.survey.since_review;
                *since_review = match since_review.is_empty() {
                    true => by_worker,
                    false => format!("{by_worker}; by the checks: {since_review}"),
                };
            }
            self.progress.checked = Some(Checked { tree: self.work().cloned() });
            self.progress.failed_check = None;
            self.progress.check_failures = 0;
        }
        Some(if self.reviewer.is_some() { Stage::Review } else { Stage::Seal })
    }

    fn after_review(&mut self, cx: &mut Cx<'_>, said: &Said) -> Option<Stage> {
        let tree = self.work().cloned();
        let progress = &mut self.progress;
        let after = self.bench.snapshot(cx, &mut progress.job, tree.as_ref())?;
        let differences = after.iter().flat_map(|after| &after.since_previous);
        let (added, mut spoiled): (Vec<_>, Vec<_>) =
            differences.partition(|change| change.kind == ChangeKind::Added);
        spoiled.retain(|change| !progress.byproducts.holds(&change.path));
        let words = quote(cx.core.text(said.summary));
        if !spoiled.is_empty() && !progress.handed_over {
            let detail = format!(
                "The work changed while it was being reviewed, so the verdict ({}) is void: {}. \
                 Restore brings the work back. Resume has it reviewed as it then stands. \
                 The reviewer said: {words}",
                said.outcome,
                changes(spoiled)
            );
            cx.hold(Trouble::new(HoldReason::ChangedInReview, detail));
            return Some(Stage::AfterWork(None));
        }
        // After a hand-over the worker may have gone on writing, and new files may be its own.
        let left = if progress.handed_over { Vec::new() } else { added };
        progress.byproducts.note(left.iter().copied());
        progress.leftovers = paths(left);
        progress.after_review = after.map(|after| after.tree);
        progress.verdict = Some(Judgement { outcome: said.outcome, summary: said.summary, tree });
        if said.outcome == ReportOutcome::Approved {
            cx.write("approval.md", said.summary);
            return Some(Stage::Seal);
        }
        progress.reviews += 1;
        progress.rounds_used += 1;
        progress.findings = Some(said.summary);
        progress.answer = None;
        progress.fixing = true;
        cx.write(format!("round-{}.md", progress.reviews), said.summary);
        if progress.rounds_used >= self.rounds.get() {
            let rounds = counted(self.rounds.get() as usize, "round");
            let detail = format!("The reviewer still wants changes after {rounds}: {words}");
            cx.hold(Trouble::new(HoldReason::ReviewLimit, detail));
        }
        Some(Stage::Work(Assignment::Findings))
    }

    fn seal(&mut self, cx: &mut Cx<'_>, workspace: &Workspace) -> Option<Stage> {
        let state = if self.reviewer.is_some() { RunState::Approved } else { RunState::Done };
        if let Some(tree) = self.work().cloned().filter(|_| workspace.branch.is_some()) {
            let message = commit_message(cx.core.text(cx.run.task));
            let job = || Job::Seal { workspace: workspace.clone(), tree, message };
            match cx.job(&mut self.progress.job, job)? {
                Ok(JobOutput::Sealed(commit)) => {
                    cx.record(Fact::Sealed { commit: commit.clone() });
                    self.progress.commit = Some(commit);
                }
                other => {
                    failed(cx, "commit the work to its branch", other);
                    return None;
                }
            }
        }
        cx.end(state, None);
        None
    }
}

/// The task says why; the worker's last report tells only of its last round.
fn commit_message(task: &str) -> String {
    let subject = title(task);
    let whole =
        quote(task).replace("\r\n", "\n").replace(|c: char| c.is_control() && c != '\n', " ");
    match whole.strip_prefix(&subject).unwrap_or(&whole).trim() {
        "" => format!("{subject}\n"),
        body => format!("{subject}\n\n{body}\n"),
    }
}

fn paths<'a>(changes: impl IntoIterator<Item = &'a FileChange>) -> String {
    list(changes.into_iter().map(|change| &change.path))
}

fn changes<'a>(changes: impl IntoIterator<Item = &'a FileChange>) -> String {
    list(changes.into_iter().map(|change| format!("{} ({})", change.path, change.kind)))
}
