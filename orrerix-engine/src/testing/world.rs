//! A host in memory, with a clock that moves only when it is told to.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::invariants::Watch;
use super::{Files, Violation};
use crate::{
    Action, Control, DeliveryId, DescribeSpec, ErrandId, Event, Exit, Group, GroupId, GroupSpec,
    Notice, Outcome, PaneId, Process, Program, Record, RecordKey, Refusal, Reply, Report,
    ReportOutcome, Role, Rounds, RunId, RunView, Signal, Span, StepsSpec, Timestamp, ToolCall,
    WorkOrder, WorkflowSpec,
};

pub(super) const DOCUMENTS: &str = "/data/runs";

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

/// What the world has been asked for and has not yet answered.
#[derive(Debug, Clone)]
pub(super) enum Owed {
    Opened(PaneId),
    Delivered(PaneId, DeliveryId),
    Exited(PaneId),
    Job(Box<WorkOrder>),
    Errand(ErrandId),
}

impl Owed {
    pub(super) fn pane(&self) -> Option<PaneId> {
        match self {
            Self::Opened(pane) | Self::Delivered(pane, _) | Self::Exited(pane) => Some(*pane),
            Self::Job(_) | Self::Errand(_) => None,
        }
    }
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
    /// The panes that have a program, with the role of an agent.
    pub(super) programs: BTreeMap<PaneId, Option<Role>>,
    pub(super) owed: VecDeque<Owed>,
    pub(super) watch: Watch,
    history: Vec<Step>,
    violation: Option<Violation>,
}

impl World {
    /// Starts a run. Nothing that it asks for has been done yet; see [`World::settle`].
    pub fn start(group: GroupSpec, steps: StepsSpec) -> Self {
        let watch = Watch::new(&group, steps.bounds, steps.rounds);
        Self::begin(group, watch, Event::Start(Box::new(steps)))
    }

    /// The same for a workflow.
    pub fn start_workflow(group: GroupSpec, workflow: WorkflowSpec) -> Self {
        let watch = Watch::new(&group, workflow.bounds(), Rounds::default()).of_workflow(&workflow);
        Self::begin(group, watch, Event::StartWorkflow(Box::new(workflow)))
    }

    /// The same for a lead. No frontend shows it yet.
    pub fn start_describe(group: GroupSpec, lead: DescribeSpec) -> Self {
        let watch = Watch::new(&group, lead.bounds, lead.rounds);
        Self::begin(group, watch, Event::StartDescribe(Box::new(lead)))
    }

    fn begin(group: GroupSpec, watch: Watch, start: Event) -> Self {
        let id = GroupId(0x0abc_1234);
        let mut world = Self {
            files: Files::default(),
            worktrees: BTreeMap::new(),
            watch,
            group: Group::new(id, group, DOCUMENTS.into()),
            run: RunId { group: id, number: 1 },
            now: Timestamp(1_800_000_000_000),
            stored: BTreeMap::new(),
            programs: BTreeMap::new(),
            owed: VecDeque::new(),
            history: Vec::new(),
            violation: None,
        };
        let _ = world.send(start);
        world
    }

    /// The group.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The workspace that a pane was last opened in, for its agent to edit.
    pub fn files_of(&mut self, pane: PaneId) -> &mut Files {
        let dir = self.actions().rev().find_map(|action| match action {
            Action::Open(launch) if launch.pane == pane => Some(&launch.workspace.dir),
            _ => None,
        });
        let all = self.view().workspaces;
        let own = all.iter().find(|it| it.work.workspace.as_ref().map(|it| &it.dir) == dir);
        self.files_in(own.map_or(0, |it| it.work.number))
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
        if let Event::Signal(
            pane,
            Signal::Exited(_) | Signal::OpenFailed(_) | Signal::SessionLost,
        ) = event
        {
            self.programs.remove(&pane);
            self.owed.retain(|owed| owed.pane() != Some(pane));
        }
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
        let asked = outcome.actions.iter().try_for_each(|action| self.take(action));
        let step = Step { at: self.now, event, outcome };
        let checked = asked.and_then(|()| self.check(&before, &step));
        let reply = step.outcome.reply.clone();
        if self.violation.is_none() {
            self.violation = checked.err();
            self.history.push(step);
        }
        reply
    }

    fn take(&mut self, action: &Action) -> Result<(), Violation> {
        match action {
            Action::Open(launch) => {
                let agent = match &launch.program {
                    Program::Agent(agent) => Some(agent),
                    Program::Command(_) => None,
                };
                if self.programs.insert(launch.pane, agent.map(|agent| agent.role)).is_some() {
                    return Err(Violation::OpenedTwice(launch.pane));
                }
                let brief = agent.and_then(|agent| agent.brief.as_ref());
                self.owed.push_back(Owed::Opened(launch.pane));
                self.owed.extend(brief.map(|brief| Owed::Delivered(launch.pane, brief.id)));
            }
            Action::Deliver(pane, delivery) => {
                self.owed.push_back(Owed::Delivered(*pane, delivery.id))
            }
            Action::Withdraw(pane) | Action::Interrupt(pane) | Action::Close(pane) => {
                self.owed.retain(|owed| !matches!(owed, Owed::Delivered(to, _) if to == pane));
                self.owed.extend(matches!(action, Action::Close(_)).then_some(Owed::Exited(*pane)));
            }
            Action::Work(order) => self.owed.push_back(Owed::Job(order.clone())),
            Action::Write(errand, _) | Action::Announce(errand, _) => {
                self.owed.push_back(Owed::Errand(*errand));
            }
            Action::Reap(_) | Action::Rule(..) => {}
        }
        Ok(())
    }

    pub(super) fn answer(&mut self, owed: Owed) {
        let event = match owed {
            Owed::Opened(pane) => Event::Signal(
                pane,
                Signal::Opened(Process { pid: 100 + pane.number, started: self.now.0 }),
            ),
            Owed::Delivered(pane, delivery) => Event::Signal(pane, Signal::Delivered(delivery)),
            Owed::Exited(pane) => Event::Signal(pane, Signal::Exited(Exit::default())),
            Owed::Job(order) => {
                let result = self.files_in(order.workspace.number).work(&order);
                Event::Worked(order.run, order.id, Box::new(result))
            }
            Owed::Errand(errand) => Event::ErrandDone(errand),
        };
        let _ = self.send(event);
    }

    /// Does all that has been asked, in order and without fault, until nothing more is.
    pub fn settle(&mut self) {
        while let Some(owed) = self.owed.pop_front() {
            self.answer(owed);
        }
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
        let command = self.programs.iter().find(|(_, role)| role.is_none()).map(|(pane, _)| *pane);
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
        self.programs.clear();
        self.owed.clear();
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
