//! Which step comes next, and what a budget allows.

use std::ops::Range;
use std::sync::Arc;

use super::Scheduler;
use super::scope::{Origin, Scope};
use super::table::{Phase, Queue, Work};
use crate::core::{Core, Cx, Pace, Pane};
use crate::text::quote;
use crate::{Fact, Schedule, Span, StepStatus, Workspace};

impl Scheduler {
    /// Moves each step as far as it can go now. Says whether any did.
    pub(super) fn go_on(&mut self, cx: &mut Cx<'_>, workspace: &Arc<Workspace>) -> bool {
        let mut moved = false;
        for step in self.active.clone() {
            moved |= !cx.run.is_halted() && self.poll(cx, workspace, step).is_some();
        }
        // An answer that has come in counts, even if the budget has been spent on it.
        moved || cx.run.is_halted() || self.enforce_budgets(cx) || self.start_one(cx)
    }

    /// The earliest round that the scope has steps left in. A step that still waits is in a later
    /// round than one that it waits for, so it is enough to look at the others.
    pub(super) fn round_of(&self, core: &Core, scope: &Scope) -> Option<u32> {
        let own = self.active.iter().filter(|step| scope.steps.contains(step));
        let active = own.filter_map(|step| Some(core.steps.plan(*step)?.round));
        let heads =
            [Queue::Gate, Queue::Run].map(|queue| core.steps.head(scope.steps.start, queue));
        active.chain(heads.into_iter().flatten().map(|(round, _)| round)).min()
    }

    fn next_in(&self, core: &Core, scope: &Scope, queue: Queue) -> Option<u32> {
        let (round, step) = core.steps.head(scope.steps.start, queue)?;
        (scope.schedule == Schedule::Eager || Some(round) == self.round_of(core, scope))
            .then_some(step)
    }

    fn running(&self, core: &Core) -> impl Iterator<Item = u32> {
        self.active
            .iter()
            .copied()
            .filter(move |step| core.steps.phase(*step) == Some(&Phase::Running))
    }

    fn has_room(&self, core: &Core, step: u32) -> bool {
        self.lineage(core, step).all(|scope| {
            let running = self.running(core).filter(|other| self.is_under(core, *other, scope));
            running.count() < scope.budget.max_concurrency.get() as usize
        })
    }

    /// Asks one gate, or starts one step. The deepest workflows come first: others wait for them.
    fn start_one(&mut self, cx: &mut Cx<'_>) -> bool {
        if cx.core.ledger.planning {
            return false;
        }
        let open = || self.scopes().rev().filter(|scope| scope.unfinished > 0);
        let gated = open().find_map(|scope| self.next_in(cx.core, scope, Queue::Gate));
        if let Some(step) = gated.filter(|_| cx.has_room_for_gate()) {
            cx.core.steps.change(step, |state| state.phase = Phase::Asked(None));
            self.active.push(step);
            return true;
        }
        let mut queued = open().filter_map(|scope| self.next_in(cx.core, scope, Queue::Run));
        let next = queued.find(|step| self.has_room(cx.core, *step));
        drop(queued);
        next.and_then(|step| self.start(cx, step)).is_some()
    }

    fn start(&mut self, cx: &mut Cx<'_>, step: u32) -> Option<()> {
        let (plan, state) = (cx.core.steps.plan(step)?.clone(), cx.core.steps.state(step)?);
        let is_agent = matches!(plan.work, Work::Agent { .. });
        // A step that comes back from its own workflow goes on with the same attempt.
        let (returning, pane) = (state.returning, state.pane);
        if is_agent && !cx.find_place(pane) {
            return None;
        }
        if is_agent && !returning {
            let scopes: Vec<_> =
                self.lineage(cx.core, step).map(|scope| scope.steps.start).collect();
            let spent = |scope: &Scope| {
                scope.budget.max_children.filter(|most| scope.children >= most.get())
            };
            if let Some(most) = scopes.iter().find_map(|scope| spent(self.scope(*scope))) {
                self.end_step(
                    cx,
                    step,
                    Phase::Failed(format!("the budget of {most} agents is spent")),
                );
                return Some(());
            }
            scopes.into_iter().for_each(|scope| self.scope_mut(scope).children += 1);
        }
        let clock = cx.run.clock.read(cx.now);
        let mut attempts = 0;
        cx.core.steps.change(step, |state| {
            state.attempts += u32::from(!std::mem::take(&mut state.returning));
            state.began.get_or_insert(clock);
            (state.phase, attempts) = (Phase::Running, state.attempts);
        });
        self.active.push(step);
        let detail =
            if attempts > 1 && !returning { format!("attempt {attempts}") } else { String::new() };
        cx.record_of(Some(plan.name.clone()), Fact::Step { status: StepStatus::Running, detail });
        self.write_long_texts(cx, step);
        Some(())
    }

    /// Gives a step its last phase, and passes that on to the steps that need it.
    pub(super) fn end_step(&mut self, cx: &mut Cx<'_>, step: u32, phase: Phase) {
        let mut ending = vec![(step, phase)];
        while let Some((step, phase)) = ending.pop() {
            let Some((plan, state)) =
                cx.core.steps.plan(step).cloned().zip(cx.core.steps.state(step).cloned())
            else {
                continue;
            };
            if state.phase.is_over() {
                continue;
            }
            self.active.retain(|active| *active != step);
            match state.phase {
                Phase::Asked(gate) => cx.withdraw_gate(gate),
                Phase::Delegating => {
                    let steps =
                        state.nested.into_iter().flat_map(|it| self.scope(it).steps.clone());
                    ending.extend(steps.map(|under| {
                        (under, cut_off(cx.core, under, "the step that started it has ended"))
                    }));
                }
                _ => {}
            }
            if let Some(pane) = state.pane {
                cx.take_turn_away(pane);
                cx.close(pane);
                self.wrote |= self.may_write(&plan.work);
            }
            let completed = matches!(phase, Phase::Completed(_));
            let (status, detail) = match &phase {
                Phase::Completed(_) => (StepStatus::Completed, String::new()),
                Phase::Failed(why) => (StepStatus::Failed, quote(why)),
                _ => (StepStatus::Skipped, String::new()),
            };
            match &phase {
                Phase::Completed(answer) => cx.finish_item(plan.item.as_deref(), Ok(*answer)),
                Phase::Failed(why) => cx.finish_item(plan.item.as_deref(), Err(why)),
                _ => {}
            }
            cx.record_of(Some(plan.name.clone()), Fact::Step { status, detail });
            cx.core.steps.change(step, |state| state.phase = phase);
            for &dependant in plan.dependants.iter().rev() {
                match (cx.core.steps.phase(dependant), cx.core.steps.plan(dependant)) {
                    (Some(&Phase::Waiting(unmet)), Some(next)) if completed => {
                        let next = if unmet > 1 { Phase::Waiting(unmet - 1) } else { next.ready() };
                        cx.core.steps.change(dependant, |state| state.phase = next);
                    }
                    _ => ending.push((dependant, Phase::Skipped)),
                }
            }
            let scope = self.scope_mut(plan.scope);
            scope.unfinished = scope.unfinished.saturating_sub(1);
            scope.failed |= !completed;
        }
    }

    fn may_write(&self, work: &Work) -> bool {
        match work {
            Work::Agent { profile, .. } => self
                .repertoire
                .profiles
                .get(profile)
                .is_some_and(|it| it.role == crate::Role::Worker),
            Work::Command(_) => true,
        }
    }

    fn tokens(&self, cx: &Cx<'_>, scope: &Scope) -> u64 {
        if scope.origin == Origin::Person {
            return cx.run.usage.unwrap_or_default().charged();
        }
        let under = self.scopes().filter(|it| self.is_under(cx.core, it.steps.start, scope));
        let panes = under
            .flat_map(|it| it.steps.clone())
            .filter_map(|step| cx.core.steps.state(step)?.pane);
        panes
            .filter_map(|pane| cx.agent(pane)?.usage)
            .fold(0, |sum, used| sum.saturating_add(used.charged()))
    }

    /// When the run's clock has reached the end of a scope's time.
    fn scope_deadline(scope: &Scope) -> Option<Span> {
        Some(scope.began.plus(scope.budget.timeout?))
    }

    /// Ends the first workflow that has spent its time or its tokens. Says whether there was one.
    fn enforce_budgets(&mut self, cx: &mut Cx<'_>) -> bool {
        let clock = cx.run.clock.read(cx.now);
        let spent = self.scopes().filter(|scope| scope.unfinished > 0).find_map(|scope| {
            let time = scope
                .budget
                .timeout
                .filter(|_| Self::scope_deadline(scope).is_some_and(|end| end <= clock));
            let tokens =
                scope.budget.max_tokens.filter(|most| self.tokens(cx, scope) >= most.get());
            let what =
                time.map(|time| time.to_string()).or(tokens.map(|most| format!("{most} tokens")))?;
            Some((scope.steps.clone(), format!("the budget of {what} is spent")))
        });
        let Some((steps, why)) = spent else { return false };
        cx.remark(format!("{}: {why}", self.scope(steps.start).name));
        self.cut_off(cx, steps, &why);
        true
    }

    /// Ends a workflow before its steps have.
    pub(super) fn cut_off(&mut self, cx: &mut Cx<'_>, steps: Range<u32>, why: &str) {
        for step in steps {
            self.end_step(cx, step, cut_off(cx.core, step, why));
        }
    }

    /// Whether anything moves besides what waits on a person, and when to ask again.
    pub(in crate::flow) fn pace(&self, cx: &Cx<'_>) -> (Pace, Option<Span>) {
        let (mut pace, mut wakes) = (Pace::Single, Vec::new());
        for &step in &self.active {
            let Some(state) = cx.core.steps.state(step) else { continue };
            let pane = state.pane.and_then(|pane| cx.core.panes.get(pane));
            pace = pace.max(match state.phase {
                Phase::Running if pane.is_some_and(|pane| cx.run.waits_on_person(pane)) => {
                    Pace::Stalled
                }
                Phase::Running if pane.and_then(Pane::agent).is_some_and(|it| it.may_rest()) => {
                    Pace::Single
                }
                Phase::Running | Phase::Resting(_) => Pace::Moving,
                _ => Pace::Single,
            });
            wakes.extend(step_deadline(cx.core, step));
            if let Phase::Resting(until) = state.phase {
                wakes.push(until);
            }
        }
        wakes.extend(
            self.scopes().filter(|scope| scope.unfinished > 0).filter_map(Self::scope_deadline),
        );
        // One that has come while the workspace was not to be had must not hide a later one.
        let clock = cx.run.clock.read(cx.now);
        (pace, wakes.into_iter().filter(|wake| *wake > clock).min())
    }
}

/// When the run's clock has reached the end of a step's time, which all of its attempts share.
pub(super) fn step_deadline(core: &Core, step: u32) -> Option<Span> {
    Some(core.steps.state(step)?.began?.plus(core.steps.plan(step)?.timeout?))
}

/// The last phase of a step whose workflow ends before it does.
fn cut_off(core: &Core, step: u32, why: &str) -> Phase {
    match core.steps.state(step).is_some_and(|state| state.began.is_some()) {
        true => Phase::Failed(why.to_owned()),
        false => Phase::Skipped,
    }
}
