//! The stages in which an agent or a person has the turn. Each gives the next stage, or `None`
//! while it waits.

use std::sync::Arc;

use super::{Assignment, Stage, Steps};
use crate::core::{Answer, Cx, Said, Trouble, TurnEnd};
use crate::flow::Conduct;
use crate::flow::brief::{INLINE, plan_question, write_if_long};
use crate::flow::dossier::paths;
use crate::text::quote;
use crate::{HoldReason, ReportOutcome, RunState, Workspace};

impl Steps {
    pub(super) fn step(&mut self, cx: &mut Cx<'_>) -> Option<()> {
        let workspace = self.dossier.bench.ready(cx)?;
        cx.enter(self.position(cx.core));
        self.progress.stage = match self.progress.stage.clone() {
            Stage::Baseline => self.baseline(cx)?,
            Stage::Plan { .. } => self.plan(cx, &workspace)?,
            Stage::AfterPlan => self.after_plan(cx, &workspace)?,
            Stage::PlanGate => self.plan_gate(cx)?,
            Stage::Work(assignment) => self.do_work(cx, &workspace, assignment)?,
            Stage::AfterWork(finished) => self.after_work(cx, finished)?,
            Stage::Unchanged => self.unchanged(cx, &workspace)?,
            Stage::Check(index) => self.check(cx, &workspace, index)?,
            Stage::Review if self.progress.rested => self.after_rest(cx)?,
            Stage::Review => Stage::AfterReview(self.turn(cx, &workspace)?),
            Stage::AfterReview(said) => self.after_review(cx, &said)?,
            Stage::Seal => self.seal(cx)?,
        };
        Some(())
    }

    /// Has the stage's role take a turn, and gives its report unless that holds the run.
    fn turn(&mut self, cx: &mut Cx<'_>, workspace: &Arc<Workspace>) -> Option<Said> {
        let (role, run, task) = (self.role(), cx.run.id, cx.run.task);
        let notes = self.progress.notes.count();
        let seat = self.seat_mut(role)?;
        let pane = *seat.pane.get_or_insert_with(|| {
            if let Some(words) = seat.casting.instructions {
                write_if_long(cx, format!("{role}-instructions.md"), words, INLINE);
            }
            cx.add_agent(workspace, role, seat.casting.agent.clone(), seat.inherited.take())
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
        self.dossier.begin(cx, self.earlier_tasks.is_empty() && self.planner.is_none())?;
        for (number, task) in (1..).zip(&self.earlier_tasks) {
            write_if_long(cx, format!("earlier-task-{number}.md"), *task, INLINE);
        }
        self.progress.plan.into_iter().for_each(|plan| cx.write("plan.md", plan));
        self.progress.findings.into_iter().for_each(|findings| cx.write("round-0.md", findings));
        self.progress.notes.write_long(cx);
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
            && let Some(after) = self.dossier.bench.snapshot(
                cx,
                &mut self.dossier.job,
                self.dossier.start.as_ref(),
            )?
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
        let answer = cx.gate(&mut self.progress.gate, "plan", |cx| plan_question(cx, plan))?;
        // The person may have taken days over it.
        self.dossier.bench.doubt();
        let Answer::Rejected { why } = answer else { return Some(Stage::Work(Assignment::Task)) };
        self.progress.plans_rejected += 1;
        cx.write(format!("plan-rejected-{}.md", self.progress.plans_rejected), plan);
        why.into_iter().for_each(|why| write_if_long(cx, "objection.md".to_owned(), why, INLINE));
        Some(Stage::Plan { objection: why })
    }

    fn do_work(
        &mut self,
        cx: &mut Cx<'_>,
        workspace: &Arc<Workspace>,
        assignment: Assignment,
    ) -> Option<Stage> {
        self.dossier.is_written_to();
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

    fn seal(&mut self, cx: &mut Cx<'_>) -> Option<Stage> {
        let state = if self.reviewer.is_some() { RunState::Approved } else { RunState::Done };
        self.dossier.seal(cx, cx.run.task)?;
        cx.end(state, None);
        None
    }
}
