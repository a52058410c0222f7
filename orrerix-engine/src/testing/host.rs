//! How moves are played, the same against a bare group and against a driver.

use proptest::sample::Index;

use super::cast::{Cast, Owed};
use super::{Files, Move};
use crate::{
    Attempt, Control, ControlKind, Event, Exit, HoldReason, Intent, PaneId, PaneRole, PlanMode,
    Process, Report, ReportOutcome, Role, RunId, RunView, Signal, Span, ToolCall,
};

pub(super) trait Host {
    fn cast(&mut self) -> &mut Cast;

    fn workspace(&mut self, number: u32) -> &mut Files;

    /// The newest run.
    fn run(&self) -> RunId;

    fn look(&mut self) -> RunView;

    /// Sends an event, and says whether it is known to have been accepted.
    fn tell(&mut self, event: Event) -> bool;

    /// Lets time pass, perhaps `settling` whatever is asked for on the way.
    fn pass(&mut self, span: Span, settling: bool);

    fn jump(&mut self, span: Span, forwards: bool);

    /// Kills the host, and starts another after `downtime`.
    fn kill(&mut self, downtime: Span);

    fn play(&mut self, one: Move) {
        let programs = &self.cast().programs;
        let panes: Vec<PaneId> = programs.keys().copied().collect();
        let lead =
            programs.iter().rfind(|(_, role)| **role == Some(Role::Lead)).map(|(pane, _)| *pane);
        let pane = |which: Index| (!panes.is_empty()).then(|| *which.get(&panes));
        let event = match one {
            Move::Settle => return self.settle(),
            Move::Answer(which) => self.next_owed(which).map(|owed| self.answer(owed)),
            Move::Fail(which) => self.next_owed(which).and_then(|owed| self.failure(owed)),
            Move::Proceed { well, edits } => self.proceed(well, edits),
            Move::Call(which, call) => pane(which).map(|pane| Event::Call(pane, call)),
            Move::LeadCalls(call) => lead.map(|pane| Event::Call(pane, call)),
            Move::LeadSignals(signal) => lead.map(|pane| Event::Signal(pane, signal)),
            Move::Signal(which, signal) => pane(which).map(|pane| Event::Signal(pane, signal)),
            Move::Attempt(which) => {
                pane(which).map(|pane| attempt(pane, Intent::Edit(vec!["/etc/motd".into()])))
            }
            Move::RunTests(which) => {
                pane(which).map(|pane| attempt(pane, Intent::Command("make test".to_owned())))
            }
            Move::Edit(name) => return self.foremost_files().edit(name),
            Move::LoseWorktree => return self.foremost_files().lose(),
            Move::Control(control) => Some(Event::Control(self.run(), control)),
            Move::Help => return self.help(),
            Move::Show(shown) => Some(Event::Shown(shown)),
            Move::Wait(span) => return self.pass(span, false),
            Move::Jump { by, forwards } => return self.jump(by, forwards),
            Move::Crash(downtime) => return self.kill(downtime),
        };
        event.into_iter().for_each(|event| _ = self.tell(event));
    }

    fn foremost_files(&mut self) -> &mut Files {
        let number = self.look().work.number;
        self.workspace(number)
    }

    /// The workspace that a pane was last opened in.
    fn files_of(&mut self, pane: PaneId) -> &mut Files {
        let (all, dir) = (self.look().workspaces, self.cast().folders.get(&pane));
        let own = all.iter().find(|it| it.work.workspace.as_ref().map(|it| &it.dir) == dir);
        self.workspace(own.map_or(0, |it| it.work.number))
    }

    /// Does what is owed without fault, and gives the event that says so.
    fn answer(&mut self, owed: Owed) -> Event {
        match owed {
            Owed::Opened(pane) => {
                Event::Signal(pane, Signal::Opened(Process { pid: 100 + pane.number, started: 0 }))
            }
            Owed::Delivered(pane, delivery) => Event::Signal(pane, Signal::Delivered(delivery)),
            Owed::Exited(pane) => Event::Signal(pane, Signal::Exited(Exit::default())),
            Owed::Job(order) => {
                let result = self.workspace(order.workspace.number).work(&order);
                Event::Worked(order.run, order.id, Box::new(result))
            }
            Owed::Errand(errand) => Event::ErrandDone(errand),
        }
    }

    fn settle(&mut self) {
        while let Some(owed) = self.cast().owed.pop_front() {
            let event = self.answer(owed);
            self.tell(event);
        }
    }

    /// Takes something that is owed. Each pane's answers keep their order, and so do the jobs'.
    fn next_owed(&mut self, which: Index) -> Option<Owed> {
        let lane = |owed: &Owed| (owed.pane(), matches!(owed, Owed::Job(_)));
        let owed = &mut self.cast().owed;
        let chosen = lane(owed.get(which.index(owed.len().max(1)))?);
        owed.remove(owed.iter().position(|owed| lane(owed) == chosen)?)
    }

    fn failure(&mut self, owed: Owed) -> Option<Event> {
        let why = "It failed".to_owned();
        Some(match owed {
            Owed::Opened(pane) => Event::Signal(pane, Signal::OpenFailed(why)),
            Owed::Delivered(pane, delivery) => {
                Event::Signal(pane, Signal::Unconfirmed { delivery, screen: why })
            }
            Owed::Job(order) => Event::Worked(order.run, order.id, Box::new(Err(why))),
            Owed::Exited(_) | Owed::Errand(_) => {
                self.cast().owed.push_back(owed);
                return None;
            }
        })
    }

    fn proceed(&mut self, well: bool, edits: bool) -> Option<Event> {
        let view = self.look();
        let programs = &self.cast().programs;
        let working = view.panes.iter().filter(|it| it.working && programs.contains_key(&it.id));
        let pane = working.min_by_key(|pane| pane.role == PaneRole::Lead)?;
        let outcome = match pane.role {
            _ if pane.cli.is_none() => {
                let exit = Exit { code: Some(i32::from(!well)), tail: "Output".to_owned() };
                return Some(Event::Signal(pane.id, Signal::Exited(exit)));
            }
            PaneRole::Lead => {
                // It reports if it can, and otherwise ends its turn.
                let on_task = view.lead.iter().all(|lead| lead.on_task) && view.hold.is_none();
                let reported = on_task && self.tell(report(pane.id, ReportOutcome::Done));
                return (!reported).then_some(Event::Signal(pane.id, Signal::TurnEnded));
            }
            PaneRole::Reviewer if well => ReportOutcome::Approved,
            PaneRole::Reviewer => ReportOutcome::RequestChanges,
            role => {
                if edits && role != PaneRole::Planner {
                    self.files_of(pane.id).edit("src/login.rs");
                }
                ReportOutcome::Done
            }
        };
        Some(report(pane.id, outcome))
    }

    fn help(&mut self) {
        let view = self.look();
        if view.needs_you.is_empty() {
            return;
        }
        if view.hold.as_ref().is_some_and(|hold| hold.reason == HoldReason::CannotOpen) {
            // A workflow's steps wait for a place by themselves.
            if view.steps.is_empty() && view.lead.is_none() {
                self.tell(Event::Control(self.run(), Control::Close { pane: None }));
            }
            self.pass(Span::minutes(60), true);
        }
        let control = match view.requests.first() {
            _ if view.controls.contains(&ControlKind::Resume) => Control::Resume { agent: None },
            _ if view.planning && view.lead.iter().all(|lead| lead.proposal.is_none()) => {
                Control::Plan { mode: PlanMode::Exit }
            }
            _ if let Some(request) = view.lead.as_ref().and_then(|lead| lead.proposal) => {
                Control::Approve { request: Some(request), fresh: false }
            }
            _ if view.needs_you.iter().any(|notice| notice.reason.is_none()) => Control::Dismiss,
            Some(request) => Control::Approve { request: Some(request.id), fresh: false },
            None => {
                for pane in view.panes.iter().filter(|pane| pane.asking) {
                    self.tell(Event::Signal(pane.id, Signal::DialogClosed));
                }
                return;
            }
        };
        self.tell(Event::Control(self.run(), control));
    }

    /// See [`World::cooperate`](super::World::cooperate).
    fn cooperate(&mut self) {
        if self.look().lead.is_some() {
            self.tell(Event::Shown(false));
        }
        for _ in 0..100 {
            self.settle();
            self.pass(Span::seconds(2), true);
            let view = self.look();
            if view.state.has_ended() {
                return;
            }
            let proceed = Move::Proceed { well: true, edits: true };
            self.play(if view.needs_you.is_empty() { proceed } else { Move::Help });
        }
    }
}

fn report(pane: PaneId, outcome: ReportOutcome) -> Event {
    Event::Call(pane, ToolCall::Report(Report::new(outcome, "Words")))
}

fn attempt(pane: PaneId, intent: Intent) -> Event {
    let attempt = Attempt {
        tool: "Tool".to_owned(),
        intent,
        digest: String::new(),
        cwd: "/repo".into(),
        home: None,
        scratch: Vec::new(),
        patience: Span::minutes(5),
    };
    Event::Attempt(pane, Box::new(attempt))
}
