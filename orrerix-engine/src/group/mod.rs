//! The state machine.

mod control;
mod record;
mod show;

use serde::{Deserialize, Serialize};

pub use self::record::{Record, RecordKey, RestoreError};
use crate::core::{Core, Cx, Effects, Life, Run, Wait, WaitsOn};
use crate::flow::{Conduct, Flow, Lead, Runner, Steps};
use crate::policy::Ruling;
use crate::text::title;
use crate::{
    Attempt, Bounds, Event, Fact, FsPath, GroupId, GroupSpec, Notice, Outcome, PaneId, Refusal,
    Reply, RunId, Task, Timestamp, Verdict,
};

/// Panes that share limits and an approval mode, with their runs: the unit of state.
///
/// [`Group::handle`] is the only way to change one. It does no input or output, and the same
/// events at the same times always give the same outcomes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Group {
    core: Core,
    /// Run number `n` is at index `n - 1`.
    runs: Vec<Slot>,
    /// Whether [`RecordKey::Group`] has yet to be reported as changed.
    unstored: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Slot {
    run: Run,
    flow: Flow,
}

/// What one call of `handle` has done so far.
struct Pass {
    now: Timestamp,
    out: Effects,
    changed: Vec<RecordKey>,
}

impl Group {
    /// An empty group. Each of its runs keeps its documents in a folder under `documents`.
    pub fn new(id: GroupId, spec: GroupSpec, documents: FsPath) -> Self {
        Self { core: Core::new(id, spec, documents), runs: Vec::new(), unstored: true }
    }

    /// Its id.
    pub fn id(&self) -> GroupId {
        self.core.id
    }

    /// Takes one event, after dealing with any clock that was due by `now`.
    pub fn handle(&mut self, now: Timestamp, event: Event) -> Outcome {
        let mut pass = Pass { now, out: Effects::default(), changed: Vec::new() };
        let from = if let Event::ClockJumped(from) = event { from } else { now };
        if from != now
            || self.runs.iter().any(|slot| slot.run.ending.is_none() && slot.run.changed > now)
        {
            self.follow_clock(&mut pass, from);
        }
        // Downtime counts against no clock.
        if !matches!(event, Event::Restarted) {
            self.ring_alarms(&mut pass);
        }
        let reply = self.dispatch(&mut pass, event);
        let Pass { out: Effects { actions, journal }, mut changed, .. } = pass;
        self.collect_changes(&mut changed);
        Outcome { reply, actions, journal, changed }
    }

    /// When the group next needs an [`Event::Tick`], if ever.
    pub fn deadline(&self) -> Option<Timestamp> {
        self.runs.iter().filter_map(|slot| slot.run.next_alarm(&self.core)).map(|(at, _)| at).min()
    }

    /// Whether a run is neither held, idle nor over. It is far cheaper to ask than a view.
    pub fn is_working(&self, run: RunId) -> bool {
        self.slot(run).is_ok_and(|slot| !slot.run.idle && slot.run.is_working(&self.core))
    }

    /// Whether nothing is under way: no program, job, errand or clock. A settled group changes
    /// only when a person acts, and need not be kept in memory or told of a restart.
    pub fn is_settled(&self) -> bool {
        let rests = |Slot { run, .. }: &Slot| {
            run.jobs.values().all(Option::is_some) && !run.clock_runs(&self.core)
        };
        self.core.busy_panes().all(|pane| pane.life == Life::Closed)
            && self.core.errands.is_empty()
            && !self.core.ledger.shown
            && self.runs.iter().all(rests)
            && self.deadline().is_none()
    }

    /// A run that has last changed after `from` knows that the clock has read at least that.
    fn follow_clock(&mut self, pass: &mut Pass, from: Timestamp) {
        let now = pass.now;
        if from != now {
            pass.now = from;
            self.ring_alarms(pass);
            pass.now = now;
        }
        for Slot { run, .. } in self.runs.iter_mut().filter(|slot| slot.run.ending.is_none()) {
            let from = from.max(run.changed);
            Cx { now, core: &mut self.core, run, out: &mut pass.out }.follow_clock(from);
        }
        self.change_all(pass, |run| run.ending.is_none(), |_, _| {});
    }

    /// Each alarm rings at its own time, so that it makes no difference when ticks arrive.
    fn ring_alarms(&mut self, pass: &mut Pass) {
        let now = pass.now;
        loop {
            let next = self.runs.iter().filter_map(|Slot { run, .. }| {
                run.next_alarm(&self.core).map(|(at, alarm)| (at.max(run.changed), alarm, run.id))
            });
            let Some((at, alarm, run)) = next.min().filter(|(at, ..)| *at <= now) else { break };
            pass.now = at;
            // The run exists, and nothing else can be refused here.
            let _ = self.change(pass, run, |cx, _| {
                cx.ring(alarm);
                Ok(())
            });
        }
        pass.now = now;
    }

    fn dispatch(&mut self, pass: &mut Pass, event: Event) -> Result<Reply, Refusal> {
        match event {
            Event::Start(spec) => {
                self.ensure_room()?;
                let (task, bounds) = (spec.task.clone(), spec.bounds);
                let flow = Flow::Steps(Box::new(Steps::new(&mut self.core, *spec)));
                return self.start(pass, task.as_str(), bounds, flow);
            }
            Event::StartDescribe(spec) => {
                self.ensure_room()?;
                let (task, bounds) = (spec.task.clone(), spec.bounds);
                let flow = Flow::Describe(Box::new(Lead::new(&mut self.core, *spec)));
                return self.start(
                    pass,
                    task.as_ref().map_or(Lead::NO_TASK, Task::as_str),
                    bounds,
                    flow,
                );
            }
            Event::StartWorkflow(spec) => {
                self.ensure_room()?;
                let (task, bounds) = (spec.task(), spec.bounds());
                let flow = Flow::Workflow(Box::new(Runner::new(&mut self.core, &spec)));
                return self.start(pass, &task, bounds, flow);
            }
            Event::Control(run, control) => return self.control(pass, run, control),
            Event::Signal(pane, signal) => {
                self.change(pass, self.run_of(pane)?, |cx, flow| {
                    if cx.life(pane).is_open() {
                        flow.hear(cx, pane, &signal);
                    }
                    cx.signal(pane, signal);
                    Ok(())
                })?;
                // A run may have been waiting for another run's pane to go.
                if self.core.panes.get(pane).is_some_and(|pane| pane.life == Life::Closed) {
                    self.change_all(pass, |run| run.ending.is_none(), |_, _| {});
                }
            }
            Event::Call(pane, call) => {
                // A refused report is counted, so the run changes either way.
                let reply = self.change(pass, self.run_of(pane)?, |cx, flow| {
                    let reply = cx.admit(pane, &call).and_then(|()| flow.call(cx, pane, call));
                    Ok(reply.inspect(|_| cx.called(pane)))
                })?;
                return reply.map(Reply::Tool);
            }
            Event::Attempt(pane, attempt) => return self.attempt(pass, pane, *attempt),
            Event::Worked(run, job, result) => {
                if matches!(self.slot(run)?.run.jobs.get(&job), Some(None)) {
                    self.change(pass, run, |cx, _| Ok(cx.run.jobs.insert(job, Some(*result))))?;
                }
            }
            Event::ErrandDone(errand) => drop(self.core.errands.remove(errand)),
            Event::Shown(shown) if shown != self.core.ledger.shown => {
                self.core.ledger.shown = shown;
                pass.changed.push(RecordKey::Ledger);
                self.change_all(pass, |run| run.ending.is_some() || run.idle, |_, _| {});
            }
            Event::Restarted => {
                self.core.ledger.shown = false;
                let owed = self.core.errands.keys().filter_map(|id| self.core.errand_action(id));
                pass.out.actions.extend(owed);
                self.change_all(pass, |_| true, |cx, flow| flow.restart(cx));
            }
            Event::Shown(_) | Event::ClockJumped(_) | Event::Tick => {}
        }
        Ok(Reply::Accepted)
    }

    /// A new run would share the workspace of those before it.
    fn ensure_room(&self) -> Result<(), Refusal> {
        let unfinished = self.runs.iter().find(|slot| slot.run.ending.is_none());
        unfinished.map_or(Ok(()), |slot| Err(Refusal::NotEnded(slot.run.id)))
    }

    fn start(
        &mut self,
        pass: &mut Pass,
        task: &str,
        bounds: Bounds,
        flow: Flow,
    ) -> Result<Reply, Refusal> {
        // Their agents would count against the limit, and have the sessions open.
        self.put_runs_away(pass);
        self.core.ledger.runs = self.core.ledger.runs.saturating_add(1);
        let id = RunId { group: self.core.id, number: self.core.ledger.runs };
        let run = Run::new(id, self.core.keep_text(task), bounds, pass.now);
        self.runs.push(Slot { run, flow });
        self.change(pass, id, |cx, _| {
            cx.record(Fact::Started { title: title(task) });
            cx.write("task.md", cx.run.task);
            Ok(Reply::Started(id))
        })
    }

    /// Closes the panes of the runs, which have all ended, and dismisses their notices.
    fn put_runs_away(&mut self, pass: &mut Pass) {
        self.change_all(
            pass,
            |_| true,
            |cx, _| {
                cx.close_panes();
                cx.run.ending.iter_mut().for_each(|ending| ending.dismissed = true);
                cx.run.tidings.clear();
            },
        );
    }

    fn attempt(
        &mut self,
        pass: &mut Pass,
        pane: PaneId,
        attempt: Attempt,
    ) -> Result<Reply, Refusal> {
        let run = self.run_of(pane)?;
        match self.core.judge(pane, &attempt)? {
            Ruling::Allow => {
                if self.core.takes_note_of(pane, &attempt.intent) {
                    self.change(pass, run, |cx, _| {
                        cx.allowed(pane, attempt);
                        Ok(())
                    })?;
                }
                Ok(Reply::Verdict(Verdict::Allow))
            }
            Ruling::Deny(why) => {
                self.change(pass, run, |cx, _| Ok(cx.deny(pane, &attempt.tool, why)))
            }
            Ruling::Park => self.change(pass, run, |cx, _| {
                let why = cx.park(pane);
                Ok(cx.deny(pane, &attempt.tool, why))
            }),
            Ruling::Ask(would) => {
                self.change(pass, run, |cx, _| Ok(cx.request(pane, attempt, &would)))
            }
        }
    }

    fn index(&self, id: RunId) -> Result<usize, Refusal> {
        let index = (id.number as usize).checked_sub(1).filter(|index| *index < self.runs.len());
        index.filter(|_| id.group == self.core.id).ok_or(Refusal::UnknownRun(id))
    }

    fn slot(&self, id: RunId) -> Result<&Slot, Refusal> {
        Ok(&self.runs[self.index(id)?])
    }

    /// The run of a pane that has a program.
    fn run_of(&self, id: PaneId) -> Result<RunId, Refusal> {
        let pane = self.core.panes.get(id).filter(|pane| pane.life != Life::Closed);
        pane.map(|pane| pane.run).ok_or(Refusal::PaneNotOpen(id))
    }

    /// Changes one run, and then lets all that follows from the change happen.
    fn change<T>(
        &mut self,
        pass: &mut Pass,
        id: RunId,
        change: impl FnOnce(&mut Cx<'_>, &mut dyn Conduct) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let index = self.index(id)?;
        let Slot { run, flow } = &mut self.runs[index];
        // A run's time never goes back, whatever the host's clock does.
        let now = pass.now.max(run.changed);
        let cx = &mut Cx { now, core: &mut self.core, run, out: &mut pass.out };
        let result = change(cx, flow.get_mut())?;
        flow.get_mut().advance(cx);
        settle(cx, flow.get());
        pass.changed.extend([RecordKey::Ledger, RecordKey::Run(id.number)]);
        Ok(result)
    }

    fn change_all(
        &mut self,
        pass: &mut Pass,
        which: impl Fn(&Run) -> bool,
        change: impl Fn(&mut Cx<'_>, &mut dyn Conduct),
    ) {
        let runs = self.runs.iter().filter(|slot| which(&slot.run)).map(|slot| slot.run.id);
        for run in runs.collect::<Vec<_>>() {
            // The run exists, and nothing else can be refused here.
            let _ = self.change(pass, run, |cx, flow| {
                change(cx, flow);
                Ok(())
            });
        }
    }
}

/// Brings a run's clock, panes, journal and notices in line with its state.
fn settle(cx: &mut Cx<'_>, flow: &dyn Conduct) {
    cx.run.changed = cx.now;
    cx.run.clock.set_running(cx.run.clock_runs(cx.core), cx.now);
    // The flow has just been asked, so a wish for now or earlier would only ring for ever.
    cx.run.wake.take_if(|wake| *wake <= cx.run.clock.read(cx.now));
    cx.run.wake_at.take_if(|at| *at <= cx.now);
    if cx.run.ending.is_some() && !cx.core.ledger.shown {
        cx.close_panes();
    }

    if cx.run.ending.is_some()
        || !cx.run.tidings.is_empty()
        || !cx.core.notices.is_empty()
        || cx.run.waits(cx.core).next().is_some()
    {
        settle_notices(cx, flow);
    }
}

/// A notice is on the list for exactly as long as its cause stands.
fn settle_notices(cx: &mut Cx<'_>, flow: &dyn Conduct) {
    let (core, run) = (&*cx.core, &*cx.run);
    let ending = run.ending.iter().filter(|ending| !ending.dismissed).map(|end| end.notice);
    let endings = ending.chain(run.tidings.iter().copied()).map(|notice| (notice, None));
    let causes: Vec<(_, Option<Wait<'_>>)> =
        endings.chain(run.waits(core).map(|wait| (wait.notice, Some(wait)))).collect();
    let own = core.notices.values().filter(|notice| notice.run == run.id).map(|notice| notice.id);
    let moot: Vec<_> = own.filter(|id| causes.iter().all(|(cause, _)| cause != id)).collect();
    let new = causes.into_iter().filter(|(id, _)| core.notices.get(*id).is_none());
    let new: Vec<_> = new
        .map(|(id, wait)| {
            let request = wait.and_then(|wait| match wait.on {
                WaitsOn::Request(request) => Some(request),
                WaitsOn::Resume | WaitsOn::PlanMode | WaitsOn::Pane(_) => None,
            });
            // A request has its own line in the journal.
            let held = wait.filter(|_| request.is_none());
            let held =
                held.map(|wait| Fact::Held { reason: wait.reason, detail: wait.detail.into() });
            let wait = wait.map(|wait| (wait.reason, wait.detail, request));
            (Notice::new(id, cx.now, &show::view(core, run, flow, cx.now), wait), held)
        })
        .collect();
    moot.into_iter().for_each(|id| cx.core.remove_notice(id));
    for (notice, held) in new {
        held.into_iter().for_each(|fact| cx.record(fact));
        cx.raise(notice);
    }
}
