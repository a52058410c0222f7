//! One active step, asked again. Each function gives `None` while the step waits.

use std::sync::Arc;

use super::Scheduler;
use super::schedule::step_deadline;
use super::table::{Phase, StepPlan, Work};
use crate::core::{Answer, Cause, Cx, Order, Trouble, TurnEnd};
use crate::flow::casting::recast;
use crate::text::{list, quote, quote_end};
use crate::{
    AgentSpec, CommandLine, Fact, HoldReason, PaneId, PaneRole, ReportOutcome, ResultSchema, Span,
    StepStatus, Workspace,
};

/// The pause before a second attempt. It doubles with each further one, up to 32 times this.
const BACK_OFF: Span = Span::seconds(1);

impl Scheduler {
    pub(super) fn poll(
        &mut self,
        cx: &mut Cx<'_>,
        workspace: &Arc<Workspace>,
        step: u32,
    ) -> Option<()> {
        let (plan, clock) = (cx.core.steps.plan(step)?.clone(), cx.run.clock.read(cx.now));
        let next = match (cx.core.steps.phase(step)?.clone(), &plan.work) {
            (Phase::Asked(gate), _) => ask(cx, step, &plan, gate),
            (Phase::Running, Work::Agent { profile, .. }) => {
                self.run_agent(cx, workspace, step, &plan, profile)
            }
            (Phase::Running, Work::Command(line)) => {
                self.run_command(cx, workspace, step, &plan, line)
            }
            (Phase::Resting(until), _) => (until <= clock).then_some(Phase::Queued),
            (Phase::Delegating, _) => {
                let nested = self.scope(cx.core.steps.state(step)?.nested?);
                (nested.unfinished == 0).then_some(Phase::Queued)
            }
            _ => return None,
        };
        let late =
            plan.timeout.filter(|_| step_deadline(cx.core, step).is_some_and(|end| end <= clock));
        match (next, late) {
            (Some(last), _) if last.is_over() => self.end_step(cx, step, last),
            (_, Some(limit)) => self.end_step(
                cx,
                step,
                Phase::Failed(format!("it passed its time limit of {limit}")),
            ),
            (next, None) => {
                let next = next?;
                self.active.retain(|active| *active != step || next != Phase::Queued);
                cx.core.steps.change(step, |state| state.phase = next);
            }
        }
        Some(())
    }

    fn pane_of(
        cx: &mut Cx<'_>,
        step: u32,
        plan: &StepPlan,
        new: impl FnOnce(&mut Cx<'_>) -> PaneId,
    ) -> Option<PaneId> {
        cx.core.steps.state(step)?.pane.or_else(|| {
            let pane = new(cx);
            cx.assign(pane, plan.name.clone(), plan.schema.clone());
            cx.core.steps.change(step, |state| state.pane = Some(pane));
            Some(pane)
        })
    }

    fn run_agent(
        &mut self,
        cx: &mut Cx<'_>,
        workspace: &Arc<Workspace>,
        step: u32,
        plan: &StepPlan,
        profile: &str,
    ) -> Option<Phase> {
        let (casting, run) = (self.repertoire.profiles.get(profile)?, cx.run.id);
        let pane = Self::pane_of(cx, step, plan, |cx| {
            cx.add_agent(workspace, casting.role, casting.agent.clone(), None)
        })?;
        let brief =
            |core: &_, reader| self.brief(core, run, workspace, step, reader).unwrap_or_default();
        let trouble = match cx.turn(pane, brief)? {
            TurnEnd::Report(said) => {
                cx.finish_turn(pane);
                self.flag_unknown_usage(cx, step, pane);
                return Some(match said.outcome {
                    ReportOutcome::Blocked => Phase::Failed(format!(
                        "it is blocked: {}",
                        quote(cx.core.text(said.summary))
                    )),
                    _ => Phase::Completed(Some(said.summary)),
                });
            }
            TurnEnd::Trouble(trouble) => trouble,
        };
        let attempts = cx.core.steps.state(step)?.attempts;
        match trouble.cause {
            Cause::Passing if attempts < plan.max_attempts.get() => {
                cx.finish_turn(pane);
                cx.close(pane);
                let pause = Span::millis(BACK_OFF.as_millis() << attempts.saturating_sub(1).min(5));
                let detail = format!("trying again in {pause}. {}", trouble.detail);
                cx.record_of(
                    Some(plan.name.clone()),
                    Fact::Step { status: StepStatus::Pending, detail },
                );
                Some(Phase::Resting(cx.run.clock.read(cx.now).plus(pause)))
            }
            Cause::Passing | Cause::WrongReports => Some(Phase::Failed(trouble.detail)),
            Cause::Lasting => {
                cx.hold(Trouble {
                    detail: format!("[{}] {}", plan.name, trouble.detail),
                    ..trouble
                });
                None
            }
        }
    }

    fn flag_unknown_usage(&mut self, cx: &mut Cx<'_>, step: u32, pane: PaneId) {
        let budgeted = self.lineage(cx.core, step).any(|scope| scope.budget.max_tokens.is_some());
        if let Some(agent) = cx.agent(pane).filter(|agent| agent.usage.is_none())
            && budgeted
            && !std::mem::replace(&mut self.flagged_usage, true)
        {
            let cli = &agent.spec.cli;
            cx.remark(format!(
                "{cli} has reported no tokens, so the token budget cannot count its steps"
            ));
        }
    }

    fn run_command(
        &self,
        cx: &mut Cx<'_>,
        workspace: &Arc<Workspace>,
        step: u32,
        plan: &StepPlan,
        line: &CommandLine,
    ) -> Option<Phase> {
        let pane = Self::pane_of(cx, step, plan, |cx| cx.add_shell(workspace, PaneRole::Step))?;
        let mut started = false;
        let ran = cx.command(pane, |core| {
            started = true;
            let env = self
                .scope(plan.scope)
                .env
                .iter()
                .map(|(name, value)| (name.clone(), core.text(*value).to_owned()));
            Order { line: line.clone(), limit: None, env: env.collect() }
        });
        if started {
            cx.core.steps.change(step, |state| state.executing = true);
        }
        Some(match (ran?, &plan.schema) {
            (Err(failure), _) => {
                let output = quote_end(cx.core.text(failure.output));
                Phase::Failed(format!("`{line}` {}\n{output}", failure.how).trim_end().to_owned())
            }
            (Ok(output), None) => Phase::Completed(output),
            (Ok(output), Some(schema)) => {
                let printed = output.map_or("", |output| cx.core.text(output));
                match schema.check(printed) {
                    Err(why) => Phase::Failed(format!("its output does not fit the schema: {why}")),
                    Ok(()) => {
                        let json = ResultSchema::json_of(printed).to_owned();
                        Phase::Completed(Some(cx.core.keep_text(&json)))
                    }
                }
            }
        })
    }

    /// Holds the run over each command and call that has been cut short, and names them. If it is
    /// held already, they become part of that hold, so that one resume is the person's decision.
    pub(in crate::flow) fn hold_over_cut_calls(&self, cx: &mut Cx<'_>) {
        let mut told = Vec::new();
        for &step in &self.active {
            let Some((plan, state)) =
                cx.core.steps.plan(step).cloned().zip(cx.core.steps.state(step))
            else {
                continue;
            };
            let Some(pane) = state.pane else { continue };
            let calls = match &plan.work {
                Work::Agent { .. } => cx.take_cut_short(pane),
                Work::Command(line) => {
                    let cut = state.executing
                        && cx.core.panes.get(pane).is_some_and(|pane| !pane.has_work());
                    cut.then(|| line.to_string()).into_iter().collect()
                }
            };
            if !calls.is_empty() {
                told.push(format!(
                    "[{}] was cut short inside {}.",
                    plan.name,
                    list(calls.iter().map(|it| format!("`{it}`")))
                ));
                cx.core
                    .steps
                    .change(step, |state| (state.executing, state.cut_short) = (false, calls));
            }
        }
        if told.is_empty() {
            return;
        }
        let detail = format!(
            "{}\nThat may have had its effect. Look, and resume to run the step again.",
            told.join("\n")
        );
        match &mut cx.run.hold {
            Some(hold) if hold.trouble.lifts_at.is_none() => {
                hold.trouble.detail = format!("{}\n{detail}", hold.trouble.detail);
                if hold.trouble.reason == HoldReason::Restart {
                    hold.trouble.reason = HoldReason::Interrupted;
                }
            }
            _ => cx.hold(Trouble::new(HoldReason::Interrupted, detail)),
        }
    }

    /// Moves the steps that have stopped, and all later steps of their CLIs, to another agent.
    pub(in crate::flow) fn recast(&mut self, cx: &mut Cx<'_>, agent: &AgentSpec) {
        for pane in self.panes(cx.core).collect::<Vec<_>>() {
            let owed =
                cx.agent(pane).filter(|it| it.turn.as_ref().is_some_and(|turn| turn.is_due()));
            let Some(from) = owed.map(|it| it.spec.clone()) else { continue };
            recast(self.repertoire.profiles.values_mut(), &from, agent);
            cx.replace_agent(pane, agent.clone());
        }
    }
}

fn ask(
    cx: &mut Cx<'_>,
    step: u32,
    plan: &StepPlan,
    asked: Option<crate::RequestId>,
) -> Option<Phase> {
    let (mut gate, question) = (asked, plan.gate?);
    let answer = cx.gate(&mut gate, &plan.name, |cx| quote(cx.core.text(question)));
    if gate != asked {
        cx.core.steps.change(step, |state| state.phase = Phase::Asked(gate));
    }
    Some(match answer? {
        Answer::Approved { .. } => Phase::Queued,
        Answer::Rejected { why: None } => Phase::Failed("you rejected its gate".to_owned()),
        Answer::Rejected { why: Some(why) } => {
            Phase::Failed(format!("you rejected its gate: {}", quote(cx.core.text(why))))
        }
    })
}
