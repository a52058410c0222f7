//! A host that is a real driver on a runtime of its own. Killing it drops the runtime.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::machine::Machine;
use super::{Breach, Reached};
use crate::driver::{Caller, Clock, Driver, Ports, RunFilter, Showing, Store};
use crate::testing::cast::Cast;
use crate::testing::host::Host;
use crate::testing::{Files, Move};
use crate::{
    Control, DescribeSpec, Event, Fact, Group, GroupSpec, RunId, RunView, Signal, Span, StepsSpec,
    Timestamp, ToolCall, WorkflowSpec,
};

/// How long a host that dies at a crash point stays down.
const DOWNTIME: Span = Span::minutes(90);

pub(super) enum Start {
    Steps(Box<(GroupSpec, StepsSpec)>),
    Workflow(Box<(GroupSpec, WorkflowSpec)>),
    Lead(Box<(GroupSpec, DescribeSpec)>),
}

/// One life of the host.
struct Life {
    driver: Driver,
    showing: Option<Showing>,
    /// What has been asked and not answered, with the length of the journal then.
    asked: Vec<(Event, usize, JoinHandle<bool>)>,
    runtime: Runtime,
}

pub(super) struct Rig {
    machine: Arc<Machine>,
    life: Life,
    cast: Cast,
    files: BTreeMap<u32, Files>,
    run: RunId,
    /// For how long the hosts have been awake.
    awake: Duration,
    /// Whether the driver is left no time for an event before the next.
    pub(super) busy: bool,
    /// The run as it stands, unless anything may have changed since it was seen.
    seen: Option<RunView>,
}

fn failed(why: impl ToString) -> Breach {
    Breach::Rig(why.to_string())
}

impl Life {
    fn begin(machine: &Arc<Machine>, now: Timestamp) -> Result<Self, Breach> {
        let runtime = Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build()
            .map_err(failed)?;
        let mut ports = Ports::new(machine.clone(), machine.clone(), machine.clone());
        (ports.notifier, ports.clock) = (machine.clone(), machine.clone());
        let driver = runtime.block_on(async {
            machine.state().epoch = Some((Instant::now(), now));
            Driver::start(ports).await
        });
        Ok(Self { driver: driver.map_err(failed)?, showing: None, asked: Vec::new(), runtime })
    }
}

impl Rig {
    pub(super) fn start(start: Start) -> Result<Self, Breach> {
        let machine = Arc::<Machine>::default();
        let life = Life::begin(&machine, Timestamp(1_800_000_000_000))?;
        let (driver, caller) = (&life.driver, Caller::default());
        let run = match start {
            Start::Steps(specs) => {
                machine.state().audit.plan_is_gated = specs.1.approve_plan;
                life.runtime.block_on(driver.run(specs.0, specs.1, caller))
            }
            Start::Workflow(specs) => {
                let gated =
                    specs.1.parts.workflow.steps().iter().filter(|step| step.gate.is_some());
                machine.state().audit.gated = gated.map(|step| step.id.to_string()).collect();
                life.runtime.block_on(driver.run_workflow(specs.0, specs.1, caller))
            }
            Start::Lead(specs) => {
                // The workflow that a lead runs in its moves has a gate on this step.
                machine.state().audit.gated.insert("mend".to_owned());
                life.runtime.block_on(driver.describe(specs.0, specs.1, caller))
            }
        };
        let (run, cast, files) = (run.map_err(failed)?, Cast::default(), BTreeMap::new());
        let mut rig = Self {
            machine,
            life,
            cast,
            files,
            run,
            awake: Duration::ZERO,
            busy: false,
            seen: None,
        };
        rig.let_run(Span::millis(1));
        rig.machine.state().audit.reached.crash_points = 0;
        Ok(rig)
    }

    pub(super) fn light_fuse(&mut self, points: Option<u64>) {
        self.machine.state().fuse = points;
    }

    pub(super) fn set_full(&mut self, full: bool) {
        self.machine.store.set_full(full);
    }

    fn require(&self, holds: bool, breach: impl FnOnce() -> Breach) {
        self.machine.state().audit.require(holds, breach);
    }

    fn now(&self) -> Timestamp {
        let _inside = self.life.runtime.enter();
        self.machine.now()
    }

    /// Lets the host run for so long, and takes note of what it has done. The clock moves only once
    /// nothing else can, so even the shortest time is enough for all that is due.
    fn let_run(&mut self, span: Span) {
        self.life.runtime.block_on(async { tokio::time::sleep(span.into()).await });
        (self.awake, self.seen) = (self.awake + span.into(), None);
        let (actions, dead) = {
            let mut state = self.machine.state();
            let started =
                state.audit.journal.iter().rfind(|it| matches!(it.fact, Fact::Started { .. }));
            self.run = started.map_or(self.run, |entry| entry.run);
            (std::mem::take(&mut state.actions), state.dead)
        };
        if let Err(violation) = actions.iter().try_for_each(|action| self.cast.take(action)) {
            self.require(false, || violation.into());
        }
        if dead {
            self.kill(DOWNTIME);
        }
    }

    /// Takes the answers that have come, and says whether the last thing asked was accepted.
    fn collect_answers(&mut self) -> bool {
        let (Life { asked, runtime, .. }, mut accepted) = (&mut self.life, false);
        let unanswered = asked.last().is_none_or(|(.., answer)| !answer.is_finished());
        for (event, entries, answer) in asked.extract_if(.., |(.., answer)| answer.is_finished()) {
            accepted = runtime.block_on(answer).unwrap_or(false);
            if accepted {
                self.machine.state().audit.acknowledged(&event, entries);
            }
        }
        accepted && !unanswered
    }

    /// Every run, as the store has it.
    fn stored_runs(&self) -> Result<Vec<RunView>, Breach> {
        let store = &self.machine.store;
        let records = self.life.runtime.block_on(store.load(self.run.group)).map_err(failed)?;
        let group = Group::restore(records, store.documents()).map_err(failed)?;
        Ok(group.runs().filter_map(|run| group.view(run, self.now())).collect())
    }

    fn revive(&mut self, downtime: Span) -> Result<(), Breach> {
        self.machine.state().dead = true;
        self.collect_answers();
        let (runs, now) = (self.stored_runs()?, self.now() + downtime);
        let mut state = self.machine.state();
        state.audit.crashed(&runs);
        state.actions.clear();
        let gone = (std::mem::take(&mut state.links), std::mem::take(&mut state.jobs));
        drop(state);
        drop(gone);
        self.cast.crash();
        self.life = Life::begin(&self.machine, now)?;
        self.machine.state().dead = false;
        Ok(())
    }

    /// Has a lead, if there is one, give a worker and a reviewer a task.
    pub(super) fn delegate(&mut self) {
        let agents = serde_json::json!({ "agents": [
            { "role": "worker", "task": "Work" },
            { "role": "reviewer", "task": "Review" },
        ] });
        if let Ok(call) = ToolCall::parse("fanout", agents) {
            [Move::Settle, Move::LeadCalls(call)].into_iter().for_each(|one| self.play(one));
        }
    }

    /// The host does what it is asked, and no agent or person does anything, for at most so long.
    pub(super) fn leave_alone(&mut self, most: Span) {
        let (mut passed, mut span) = (Span::default(), Span::seconds(2));
        let view = loop {
            self.pass(span, true);
            let view = self.look();
            if view.is_at_rest() || passed >= most {
                break view;
            }
            (passed, span) = (passed.plus(span), Span::minutes(61));
            // A command that has no time limit may rightly run for ever.
            let commands = self.cast.programs.iter().filter(|(_, role)| role.is_none());
            for pane in commands
                .map(|(pane, _)| *pane)
                .filter(|_| !view.steps.is_empty())
                .collect::<Vec<_>>()
            {
                self.tell(Event::Signal(pane, Signal::Exited(crate::Exit::default())));
            }
        };
        let told =
            view.hold.is_none() || view.needs_you.iter().any(|notice| notice.reason.is_some());
        self.require(view.is_at_rest() && told, || Breach::SilentWait(view.chip.clone()));
        self.machine.state().audit.at_rest(&view);
    }

    pub(super) fn finish(mut self) -> Result<Reached, Breach> {
        self.pass(Span::seconds(2), true);
        let view = self.look();
        self.require(view.state.has_ended(), || Breach::NeverEnds(view.chip.clone()));
        self.machine.state().audit.at_rest(&view);
        let listed = self.life.runtime.block_on(self.life.driver.list(RunFilter::default()));
        for run in listed.map_err(failed)? {
            let run = run.map_err(failed)?;
            let (worked, awake) = (run.worked_secs, self.awake.as_secs());
            // A jump of the clock that is too small to be told from drift counts as time.
            self.require(worked <= awake + 10, || Breach::Overcharged(worked, awake));
            let written = self.machine.store.document(run.id, "task.md").is_some();
            self.require(written, || Breach::Unwritten(run.id, "task.md".to_owned()));
        }
        let mut state = self.machine.state();
        state.audit.breach.take().map_or_else(|| Ok(std::mem::take(&mut state.audit.reached)), Err)
    }
}

impl Host for Rig {
    fn cast(&mut self) -> &mut Cast {
        &mut self.cast
    }

    fn workspace(&mut self, number: u32) -> &mut Files {
        self.files.entry(number).or_default()
    }

    fn run(&self) -> RunId {
        self.run
    }

    fn look(&mut self) -> RunView {
        loop {
            if let Some(view) = &self.seen {
                return view.clone();
            }
            self.let_run(Span::millis(1));
            // A host that dies in the meantime never answers.
            let (life, run) = (&self.life, self.run);
            let asked = async {
                tokio::time::timeout(Duration::from_millis(1), life.driver.view(run)).await
            };
            if let Ok(Ok(view)) = life.runtime.block_on(asked) {
                self.machine.state().audit.saw(&view);
                self.seen = Some(view);
            }
        }
    }

    fn tell(&mut self, event: Event) -> bool {
        self.cast.see(&event);
        self.seen = None;
        let (life, mut state) = (&mut self.life, self.machine.state());
        state.audit.sending(&event);
        let (driver, link) = (life.driver.clone(), |pane| state.links.get(&pane).cloned());
        let answer = match event.clone() {
            Event::Control(run, control) => {
                // It answers only once its job is done, which takes a later move.
                let waits = matches!(control, Control::Restore { .. });
                Some(life.runtime.spawn(async move {
                    driver.control(run, control, Caller::default()).await.is_ok() && !waits
                }))
            }
            Event::Call(pane, call) => link(pane)
                .map(|link| life.runtime.spawn(async move { link.call(call).await.is_ok() })),
            Event::Attempt(pane, attempt) => link(pane)
                .map(|link| life.runtime.spawn(async move { link.attempt(*attempt).await }))
                .and(None),
            Event::Signal(pane, signal) => link(pane).map(|link| link.signal(signal)).and(None),
            Event::Worked(_, job, result) => {
                state.jobs.remove(&job).map(|to| to.send(*result)).and(None)
            }
            Event::Shown(shown) => {
                life.showing = shown.then(|| driver.show(self.run.group));
                None
            }
            _ => None,
        };
        let asks = answer.is_some();
        life.asked.extend(answer.map(|answer| (event, state.audit.journal.len(), answer)));
        drop(state);
        if !self.busy {
            self.let_run(Span::millis(1));
        }
        self.collect_answers() && asks
    }

    fn pass(&mut self, span: Span, settling: bool) {
        self.let_run(span);
        while settling && !self.cast.owed.is_empty() {
            self.settle();
            self.let_run(Span::millis(1));
        }
    }

    fn jump(&mut self, span: Span, forwards: bool) {
        if let Some((_, time)) = &mut self.machine.state().epoch {
            *time = if forwards {
                *time + span
            } else {
                Timestamp(time.0.saturating_sub(span.as_millis()))
            };
        }
        self.seen = None;
    }

    fn kill(&mut self, downtime: Span) {
        if let Err(breach) = self.revive(downtime) {
            self.require(false, || breach);
        }
        self.let_run(Span::millis(1));
    }
}
