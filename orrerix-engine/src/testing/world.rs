//! A host in memory, with a clock that moves only when it is told to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::cast::Cast;
use super::host::Host;
use super::invariants::Watch;
use super::{Files, Move, Violation};
use crate::driver::Commit;
use crate::{
    Action, Control, DescribeSpec, Event, Exit, Group, GroupId, GroupSpec, Notice, Outcome, PaneId,
    Program, Record, RecordKey, Refusal, Reply, Report, ReportOutcome, RestoreError, Role, Rounds,
    RunId, RunView, Signal, Span, StepsSpec, Timestamp, ToolCall, WorkflowSpec,
};

pub(super) const DOCUMENTS: &str = "/data/runs";
const GROUP: GroupId = GroupId(0x0abc_1234);

/// One event that a world has sent, and what came of it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// When.
    pub at: Timestamp,
    /// The event.
    pub event: Event,
    /// What the group made of it.
    pub outcome: Outcome,
}

/// One group, with panes, a workspace and a store that exist only here.
#[derive(Debug, Clone)]
pub struct World {
    /// The workspace, for agents to edit.
    pub files: Files,
    /// The worktrees of a lead's helpers, by number.
    pub(super) worktrees: BTreeMap<u32, Files>,
    pub(super) group: Group,
    pub(super) run: RunId,
    pub(super) now: Timestamp,
    /// The group's records, kept only by what each outcome says has changed.
    pub(super) stored: BTreeMap<RecordKey, Record>,
    pub(super) cast: Cast,
    pub(super) watch: Watch,
    history: Vec<Step>,
    violation: Option<Violation>,
}

impl World {
    /// Starts a run. Nothing that it asks for has been done yet; see [`World::settle`].
    pub fn start(group: GroupSpec, steps: StepsSpec) -> Self {
        Self::start_as(GROUP, group, Event::Start(Box::new(steps)))
    }

    /// The same for a workflow.
    pub fn start_workflow(group: GroupSpec, workflow: WorkflowSpec) -> Self {
        Self::start_as(GROUP, group, Event::StartWorkflow(Box::new(workflow)))
    }

    /// The same for a lead. No frontend shows it yet.
    pub fn start_describe(group: GroupSpec, lead: DescribeSpec) -> Self {
        Self::start_as(GROUP, group, Event::StartDescribe(Box::new(lead)))
    }

    /// The same in a group with this id, for several worlds whose records share a store.
    ///
    /// # Panics
    /// If the event starts no run.
    pub fn start_as(id: GroupId, group: GroupSpec, start: Event) -> Self {
        let watch = match &start {
            Event::Start(steps) => Watch::new(&group, steps.bounds, steps.rounds),
            Event::StartDescribe(lead) => Watch::new(&group, lead.bounds, lead.rounds),
            Event::StartWorkflow(workflow) => {
                Watch::new(&group, workflow.bounds(), Rounds::default()).of_workflow(workflow)
            }
            _ => Watch::default(),
        };
        let mut world = Self::around(Group::new(id, group, DOCUMENTS.into()), watch);
        let _ = world.send(start);
        world
    }

    /// Goes on at `now` from the records that a store has kept of an earlier world, as after a
    /// [crash](Self::crash). Invariants that depend on earlier events are not checked.
    ///
    /// # Errors
    /// If the records do not make a group.
    pub fn take_up(records: Vec<Record>, now: Timestamp) -> Result<Self, RestoreError> {
        let group = Group::restore(records.clone(), DOCUMENTS.into())?;
        let mut world = Self::around(group, Watch::default());
        world.stored.extend(records.into_iter().map(|record| (record.key(), record)));
        world.now = now;
        world.files = Files::used();
        let numbers = world.view().workspaces.into_iter().map(|it| it.work.number);
        world.worktrees.extend(numbers.map(|number| (number, Files::used())));
        world.crash(Span::default());
        Ok(world)
    }

    fn around(group: Group, watch: Watch) -> Self {
        Self {
            files: Files::default(),
            worktrees: BTreeMap::new(),
            watch,
            run: group.runs().last().unwrap_or(RunId { group: group.id(), number: 1 }),
            group,
            now: Timestamp(1_800_000_000_000),
            stored: BTreeMap::new(),
            cast: Cast::default(),
            history: Vec::new(),
            violation: None,
        }
    }

    /// The group.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The workspace that a pane was last opened in, for its agent to edit.
    pub fn files_of(&mut self, pane: PaneId) -> &mut Files {
        Host::files_of(self, pane)
    }

    /// The workspace with this number.
    pub fn files_in(&mut self, number: u32) -> &mut Files {
        if number == 0 { &mut self.files } else { self.worktrees.entry(number).or_default() }
    }

    /// The world's time.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// The newest run.
    #[expect(clippy::expect_used, reason = "a group never loses a run")]
    pub fn view(&self) -> RunView {
        self.group.view(self.run, self.now).expect("the run that the group started")
    }

    /// Every event so far, or up to the one that broke an invariant.
    pub fn history(&self) -> &[Step] {
        &self.history
    }

    /// All that a driver would have stored so far, in one piece.
    pub fn commit(&self) -> Commit {
        let outcomes = || self.history.iter().map(|step| &step.outcome);
        let changed: BTreeSet<_> = outcomes().flat_map(|it| &it.changed).copied().collect();
        Commit::of(&self.group, changed, outcomes().flat_map(|it| &it.journal).cloned().collect())
    }

    /// Every action so far.
    pub fn actions(&self) -> impl DoubleEndedIterator<Item = &Action> {
        self.history.iter().flat_map(|step| &step.outcome.actions)
    }

    /// The first invariant that was broken, if any was.
    pub fn violation(&self) -> Option<&Violation> {
        self.violation.as_ref()
    }

    /// The newest run's pane for a role.
    pub fn pane(&self, role: Role) -> Option<PaneId> {
        self.view()
            .panes
            .iter()
            .find(|pane| pane.role.as_str() == role.as_str())
            .map(|pane| pane.id)
    }

    /// Every text that the role's pane has been sent, oldest first.
    pub fn texts(&self, role: Role) -> Vec<&str> {
        self.texts_to(self.pane(role))
    }

    /// The same for any pane.
    pub fn texts_to(&self, wanted: Option<PaneId>) -> Vec<&str> {
        let sent = self.actions().filter_map(|action| match action {
            Action::Deliver(pane, delivery) => Some((*pane, delivery)),
            Action::Open(launch) => match &launch.program {
                Program::Agent(agent) => Some((launch.pane, agent.brief.as_ref()?)),
                Program::Command(_) => None,
            },
            _ => None,
        });
        sent.filter(|(pane, _)| Some(*pane) == wanted).map(|(_, it)| it.text.as_str()).collect()
    }

    /// The newest run's documents, by name.
    pub fn documents(&self) -> BTreeMap<&str, &Arc<str>> {
        let written = self.actions().filter_map(|action| match action {
            Action::Write(_, it) if it.run == self.run => Some((it.name.as_str(), &it.text)),
            _ => None,
        });
        written.collect()
    }

    /// Every notice that has been announced.
    pub fn announced(&self) -> Vec<&Notice> {
        let announced = self.actions().filter_map(|action| match action {
            Action::Announce(_, notice) => Some(notice.as_ref()),
            _ => None,
        });
        announced.collect()
    }

    /// Sends one event, notes what it asks for, and checks the invariants.
    ///
    /// # Errors
    /// If the group refuses it.
    pub fn send(&mut self, event: Event) -> Result<Reply, Refusal> {
        self.cast.see(&event);
        let before = self.group.clone();
        let outcome = self.group.handle(self.now, event.clone());
        if let Ok(Reply::Started(run)) = outcome.reply {
            self.run = run;
        }
        for key in &outcome.changed {
            match self.group.record(*key) {
                Some(record) => self.stored.insert(*key, record),
                None => self.stored.remove(key),
            };
        }
        let asked = outcome.actions.iter().try_for_each(|action| self.cast.take(action));
        let step = Step { at: self.now, event, outcome };
        let checked = asked.and_then(|()| self.check(&before, &step));
        let reply = step.outcome.reply.clone();
        if self.violation.is_none() {
            self.violation = checked.err();
            self.history.push(step);
        }
        reply
    }

    /// Makes a move, as far as it is possible now.
    pub fn play(&mut self, one: Move) {
        Host::play(self, one);
    }

    /// Stops all faults: the host, the agents and the person each do their part, for at most 100
    /// rounds. Any run should end well before that, as nobody shows an idle lead any more.
    pub fn cooperate(&mut self) {
        Host::cooperate(self);
    }

    /// Does all that has been asked, in order and without fault, until nothing more is.
    pub fn settle(&mut self) {
        Host::settle(self);
    }

    /// Sends one event, and settles.
    ///
    /// # Errors
    /// If the group refuses it.
    pub fn send_and_settle(&mut self, event: Event) -> Result<Reply, Refusal> {
        let reply = self.send(event);
        self.settle();
        reply
    }

    /// Acts on the newest run as a person, and settles.
    ///
    /// # Errors
    /// If the group refuses.
    pub fn control(&mut self, control: Control) -> Result<Reply, Refusal> {
        self.send_and_settle(Event::Control(self.run, control))
    }

    fn send_from(
        &mut self,
        role: Role,
        event: impl FnOnce(PaneId) -> Event,
    ) -> Result<Reply, Refusal> {
        let pane = self.pane(role).unwrap_or(PaneId { group: self.run.group, number: 0 });
        self.send_and_settle(event(pane))
    }

    /// Sends a signal from the role's pane, and settles.
    ///
    /// # Errors
    /// If the group refuses.
    pub fn signal(&mut self, role: Role, signal: Signal) -> Result<Reply, Refusal> {
        self.send_from(role, |pane| Event::Signal(pane, signal))
    }

    /// Calls a tool as the role's agent, and settles.
    ///
    /// # Errors
    /// If the group refuses.
    pub fn call(&mut self, role: Role, call: ToolCall) -> Result<Reply, Refusal> {
        self.send_from(role, |pane| Event::Call(pane, call))
    }

    /// Reports as the role's agent, and settles.
    ///
    /// # Errors
    /// If the group refuses.
    pub fn report(
        &mut self,
        role: Role,
        outcome: ReportOutcome,
        summary: &str,
    ) -> Result<Reply, Refusal> {
        self.call(role, ToolCall::Report(Report::new(outcome, summary)))
    }

    /// Ends the check or set-up command that is running, and settles. Says whether there was one.
    pub fn end_command(&mut self, code: i32, tail: &str) -> bool {
        let command =
            self.cast.programs.iter().find(|(_, role)| role.is_none()).map(|(pane, _)| *pane);
        let exit = Signal::Exited(Exit { code: Some(code), tail: tail.to_owned() });
        command.is_some_and(|pane| self.send_and_settle(Event::Signal(pane, exit)).is_ok())
    }

    /// Lets time pass, with a tick at each deadline on the way, and settles after each.
    pub fn wait(&mut self, span: Span) {
        let end = self.now + span;
        while let Some(deadline) = self.group.deadline().filter(|deadline| *deadline <= end) {
            self.now = self.now.max(deadline);
            let _ = self.send_and_settle(Event::Tick);
            if self.violation.is_some() {
                break;
            }
        }
        self.now = end;
    }

    /// Kills the host, and starts another after `downtime` from what was stored.
    pub fn crash(&mut self, downtime: Span) {
        self.cast.crash();
        self.now = self.now + downtime;
        match self.restored() {
            Ok(group) => self.group = group,
            Err(violation) => self.violation = self.violation.take().or(Some(violation)),
        }
        // A driver does not even load a settled group, so it must do without being told.
        if !self.group.is_settled() {
            let _ = self.send(Event::Restarted);
        }
    }
}

impl Host for World {
    fn cast(&mut self) -> &mut Cast {
        &mut self.cast
    }

    fn workspace(&mut self, number: u32) -> &mut Files {
        self.files_in(number)
    }

    fn run(&self) -> RunId {
        self.run
    }

    fn look(&mut self) -> RunView {
        self.view()
    }

    fn tell(&mut self, event: Event) -> bool {
        self.send(event).is_ok()
    }

    fn pass(&mut self, span: Span, settling: bool) {
        if settling {
            return self.wait(span);
        }
        self.now = self.now + span;
        self.tell(Event::Tick);
    }

    fn jump(&mut self, span: Span, forwards: bool) {
        let from = self.now;
        self.now =
            if forwards { from + span } else { Timestamp(from.0.saturating_sub(span.as_millis())) };
        self.watch.follow_clock(from, self.now);
        self.tell(Event::ClockJumped(from));
    }

    fn kill(&mut self, downtime: Span) {
        self.crash(downtime);
    }
}
