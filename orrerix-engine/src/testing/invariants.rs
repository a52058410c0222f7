//! What must hold after every event. It is judged from outside, by events, actions and views.

use super::order::Order;
use super::world::DOCUMENTS;
use super::{Step, World, literal};
use crate::{
    Action, Attendance, Bounds, Control, ControlKind, Event, Fact, Group, GroupSpec, HandTo,
    Limits, PaneId, PaneRole, Record, Reply, ReportOutcome, Role, Rounds, RunState, RunView, Span,
    Timestamp, ToolCall, When, WorkflowSpec,
};

/// An invariant that did not hold.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// One turn at a time.
    #[error("two panes of a Steps run are working, or a worker and a reviewer on one branch")]
    TwoTurns,
    /// Nothing approves but the reviewer's `approved`.
    #[error("the run is approved, and the reviewer's last word on this work was not `approved`")]
    Unapproved,
    /// Checks, verdict and branch are about one tree.
    #[error("the tree that was checked, reviewed and committed is not the same")]
    OtherContent,
    /// Limits are never passed.
    #[error("the limit on {0} was passed")]
    LimitPassed(&'static str),
    /// A hold stops new turns, and so does an ending.
    #[error("a turn began in a run that is held or over")]
    TurnAtRest,
    /// Ended runs stay ended.
    #[error("a run that had ended as {0} has changed its state")]
    Revived(RunState),
    /// Extra ticks change nothing.
    #[error("a second tick at the same time did something")]
    TickMattered,
    /// What is stored is the whole state.
    #[error("the changed records do not make the same group: {0}")]
    NotStored(String),
    /// It never waits in silence.
    #[error("the run waits, and neither an agent, a job nor the needs-you list shows for what")]
    SilentWait,
    /// The view offers just what is allowed.
    #[error("the view and the engine disagree on whether `{0}` is allowed")]
    WrongMenu(ControlKind),
    /// A refusal has no effect.
    #[error("a refused control changed the group")]
    RefusalMattered,
    /// No step starts before its needs have completed and its round has come.
    #[error("the step `{0}` started too early")]
    TooEarly(String),
    /// No step starts before its gate has been approved.
    #[error("the step `{0}` started behind a shut gate")]
    GateSkipped(String),
    /// No step finishes twice.
    #[error("the step `{0}` was over, and has moved again")]
    FinishedTwice(String),
    /// Plan mode lets nothing be changed, run or opened.
    #[error("an edit, a command or a new helper got past Plan mode")]
    PlanModeBreached,
    /// Helpers work only within a task, whose limits bound them.
    #[error("a helper is at work, and no task is in progress")]
    OffTheClock,
    /// A pane has one program at a time.
    #[error("pane {0} was opened while it had a program")]
    OpenedTwice(PaneId),
}

/// What the invariants remember between events.
#[derive(Debug, Clone, Default)]
pub(super) struct Watch {
    /// Whether it has seen the group from its first event on.
    from_the_start: bool,
    limits: Limits,
    bounds: Bounds,
    rounds: Rounds,
    spawns: Vec<Timestamp>,
    /// Seconds and tokens spent when they were last granted.
    granted: (u64, u64),
    /// Findings written since the rounds were last granted.
    reviews: u32,
    documents: Vec<String>,
    approving: bool,
    order: Option<Order>,
}

impl Watch {
    pub(super) fn of_workflow(self, spec: &WorkflowSpec) -> Self {
        Self { order: Some(Order::new(spec)), ..self }
    }

    /// The hour in which spawns are counted goes on while the machine sleeps.
    pub(super) fn follow_clock(&mut self, from: Timestamp, to: Timestamp) {
        self.spawns.iter_mut().filter(|_| to < from).for_each(|at| at.follow((from, to)));
    }

    pub(super) fn new(group: &GroupSpec, bounds: Bounds, rounds: Rounds) -> Self {
        Self { from_the_start: true, limits: group.limits, bounds, rounds, ..Self::default() }
    }
}

pub(super) fn require(holds: bool, otherwise: Violation) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn works(view: &RunView, role: Role) -> Option<PaneId> {
    view.panes
        .iter()
        .find(|pane| pane.working && pane.role == PaneRole::from(role))
        .map(|pane| pane.id)
}

impl World {
    pub(super) fn check(&mut self, before: &Group, step: &Step) -> Result<(), Violation> {
        let view = self.view();
        if self.watch.from_the_start {
            self.check_history(before, &view, step)?;
        }
        for old in before.runs().filter_map(|run| before.view(run, self.now)) {
            let state = self.group.view(old.id, self.now).map(|new| new.state);
            require(
                !old.state.has_ended() || state == Some(old.state),
                Violation::Revived(old.state),
            )?;
        }

        let mut again = self.group.clone();
        let tick = again.handle(self.now, Event::Tick);
        let idle = tick.actions.is_empty() && tick.journal.is_empty() && tick.changed.is_empty();
        require(idle && again == self.group, Violation::TickMattered)?;
        require(self.restored()? == self.group, Violation::NotStored("they differ".to_owned()))?;

        let due = before.deadline().is_some_and(|deadline| deadline <= self.now);
        if matches!(step.event, Event::Control(..)) && step.outcome.reply.is_err() && !due {
            require(
                *before == self.group && step.outcome.actions.is_empty(),
                Violation::RefusalMattered,
            )?;
        }
        let at_work =
            view.panes.iter().any(|pane| pane.working && self.cast.programs.contains_key(&pane.id));
        let visible = match view.state {
            RunState::Held => view.needs_you.iter().any(|notice| notice.reason.is_some()),
            RunState::Idle if view.is_at_rest() => true,
            state => {
                state.has_ended()
                    || at_work
                    || !self.cast.owed.is_empty()
                    || self.group.deadline().is_some_and(|at| at <= self.now + Span::seconds(32))
            }
        };
        require(visible, Violation::SilentWait)?;
        self.check_menu(&view)
    }

    /// The invariants that depend on earlier events.
    fn check_history(
        &mut self,
        before: &Group,
        view: &RunView,
        step: &Step,
    ) -> Result<(), Violation> {
        let was = before.view(self.run, self.now);
        match &mut self.watch.order {
            Some(order) => order.check(was.as_ref(), view, step)?,
            None if view.lead.is_some() => {}
            None => require(
                view.panes.iter().filter(|pane| pane.working).count() <= 1,
                Violation::TwoTurns,
            )?,
        }
        if view.lead.is_none() {
            self.check_approval(was.as_ref(), view, step)?;
        }
        self.check_lead(was.as_ref(), view, step)?;
        self.check_limits(was.as_ref(), view, step)
    }

    pub(super) fn restored(&self) -> Result<Group, Violation> {
        let failed = |why: &dyn std::fmt::Display| Violation::NotStored(why.to_string());
        let json = serde_json::to_string(&self.stored.values().collect::<Vec<_>>());
        let records: Vec<Record> =
            json.and_then(|json| serde_json::from_str(&json)).map_err(|why| failed(&why))?;
        Group::restore(records, DOCUMENTS.into()).map_err(|why| failed(&why))
    }

    fn check_approval(
        &mut self,
        was: Option<&RunView>,
        view: &RunView,
        step: &Step,
    ) -> Result<(), Violation> {
        if let (Event::Call(pane, ToolCall::Report(report)), Ok(_)) =
            (&step.event, &step.outcome.reply)
        {
            let has_turn = was.and_then(|was| works(was, Role::Reviewer)) == Some(*pane);
            self.watch.approving = has_turn && report.outcome == ReportOutcome::Approved.as_str();
        }
        self.watch.approving &= works(view, Role::Worker).is_none();
        let finished = matches!(view.state, RunState::Approved | RunState::Done);
        if !finished || was.is_some_and(|was| was.state.has_ended()) {
            return Ok(());
        }
        require(
            (view.state == RunState::Approved) == view.rounds.is_some(),
            Violation::Unapproved,
        )?;
        require(view.state == RunState::Done || self.watch.approving, Violation::Unapproved)?;
        let work = view.work.rounds.last();
        let same = view.review.iter().all(|review| review.tree.as_ref() == work)
            && view
                .checks
                .iter()
                .all(|check| check.passed == Some(true) && check.tree.as_ref() == work)
            && (view.branch.is_none() || self.files.branch() == work);
        require(same, Violation::OtherContent)
    }

    fn check_limits(
        &mut self,
        was: Option<&RunView>,
        view: &RunView,
        step: &Step,
    ) -> Result<(), Violation> {
        let (watch, outcome) = (&mut self.watch, &step.outcome);
        let tokens = view.usage.unwrap_or_default().charged();
        let grants = matches!(
            step.event,
            Event::Control(_, Control::Resume { .. } | Control::Hand { .. } | Control::Say { .. })
        ) && outcome.journal.iter().any(|entry| entry.fact == Fact::Resumed)
            || outcome.journal.iter().any(|entry| entry.fact == Fact::TaskBegan);
        if matches!(outcome.reply, Ok(Reply::Started(_))) {
            (watch.granted, watch.reviews) = ((0, 0), 0);
            watch.documents.clear();
        } else if grants {
            watch.granted = (view.worked_secs, tokens);
            watch.reviews %= watch.rounds.get();
        }
        for action in &outcome.actions {
            match action {
                Action::Open(launch)
                    if launch.agent_role().is_some_and(|role| role != PaneRole::Lead) =>
                {
                    watch.spawns.push(self.now)
                }
                Action::Write(_, it)
                    if it.name.starts_with("round-") && step.event != Event::Restarted =>
                {
                    require(
                        !watch.documents.contains(&it.name),
                        Violation::LimitPassed("rewriting findings"),
                    )?;
                    watch.documents.push(it.name.clone());
                    watch.reviews += u32::from(view.lead.is_none());
                }
                _ => {}
            }
        }
        let limit = |holds, on| require(holds, Violation::LimitPassed(on));
        limit(
            self.cast.programs.values().flatten().filter(|role| **role != Role::Lead).count()
                <= watch.limits.max_agents.get() as usize,
            "live agents",
        )?;
        let recent =
            watch.spawns.iter().filter(|at| self.now.since(**at) < Span::minutes(60)).count();
        limit(
            watch.limits.max_spawns_per_hour.is_none_or(|most| recent <= most.get() as usize),
            "spawns",
        )?;
        limit(
            watch.reviews <= watch.rounds.get() && view.round <= view.rounds.unwrap_or(1),
            "rounds",
        )?;
        let allowed = watch.bounds.time.map_or(u64::MAX, |time| time.get().as_millis() / 1_000);
        limit(view.worked_secs.saturating_sub(watch.granted.0) <= allowed, "time")?;
        let agent_works = view.hold.is_none()
            && view.state != RunState::Idle
            && view.panes.iter().any(|pane| pane.working && pane.cli.is_some());
        let spent = watch
            .bounds
            .tokens
            .is_some_and(|most| tokens.saturating_sub(watch.granted.1) >= most.get());
        limit(!(spent && agent_works && self.cast.owed.is_empty()), "tokens")?;

        let rested = |view: &RunView| {
            // A lead goes on talking while a plan or a helper's request waits for an answer.
            let talks = view.lead.is_some() && !view.controls.contains(&ControlKind::Resume);
            (view.is_at_rest() && !talks) || view.state.has_ended()
        };
        let began = outcome
            .journal
            .iter()
            .any(|entry| matches!(entry.fact, Fact::Opened { .. } | Fact::Briefed { .. }));
        let asked = matches!(&step.event, Event::Control(_, control) if control.can_open_panes());
        require(
            !(began && was.is_some_and(rested) && rested(view) && !asked),
            Violation::TurnAtRest,
        )
    }

    fn check_menu(&self, view: &RunView) -> Result<(), Violation> {
        let request = view.requests.first().map(|request| request.id);
        let controls = [
            (ControlKind::Pause, Control::Pause),
            (ControlKind::Resume, Control::Resume { agent: None }),
            (ControlKind::Answer, Control::Reject { request, why: None }),
            (ControlKind::HandToWorker, Control::Hand { to: HandTo::Worker }),
            (ControlKind::HandToReviewer, Control::Hand { to: HandTo::Reviewer }),
            (ControlKind::Stop, Control::Stop),
            (ControlKind::Retry, Control::Retry),
            (ControlKind::Say, Control::Say { text: literal("More"), when: When::NextTurn }),
            (ControlKind::Reopen, Control::Reopen { attendance: Attendance::Pane }),
            (ControlKind::FollowUp, Control::FollowUp { task: literal("More") }),
        ];
        controls.into_iter().try_for_each(|(kind, control)| {
            let reply =
                self.group.clone().handle(self.now, Event::Control(self.run, control)).reply;
            require(reply.is_ok() == view.controls.contains(&kind), Violation::WrongMenu(kind))
        })
    }
}
