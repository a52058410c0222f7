//! The Describe it flow: a lead talks with its person, and has helpers do what they ask.
//!
//! | The run is | On | Then |
//! |---|---|---|
//! | idle | the lead opens or prompts a helper | a task is in progress, with time and tokens granted afresh |
//! | on a task | the lead reports `done` | idle, with an item on the needs-you list; over if it is headless |
//! | on a task | the lead's pane is closed, a restart | held |
//! | idle | the lead's pane is closed or not shown, a restart | over, with nothing to tell |
//! | either | the lead's program exits or fails | held |
//!
//! All that the lead is told goes through its `mail`. Each `helper` works at a `desk`, which is a
//! workspace with its snapshots, checks and verdicts, or else only reads in the person's project.

mod attend;
mod briefs;
mod controls;
mod describe;
mod desk;
mod helper;
mod holds;
mod mail;
mod pace;
mod plan;
mod rest;
mod spawn;
mod tools;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::attend::gives_signals;
use self::desk::Desk;
use self::helper::Helper;
use self::holds::Held;
use self::mail::Mail;
use self::plan::Plan;
use self::rest::Continuing;
use super::casting::{Casting, Repertoire};
use super::{Conduct, Flow, Restore};
use crate::core::{Core, Cx, Trouble};
use crate::id::TextId;
use crate::{
    AgentSpec, Attendance, AutoContinue, Control, DescribeSpec, Fact, JobId, Note, PaneId,
    PlanMode, Recipe, Refusal, Role, Rounds, RunState, RunView, SessionId, Signal, Timestamp,
    ToolCall, ToolReply, Workspace,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lead {
    agent: AgentSpec,
    attendance: Attendance,
    /// The planner, the worker and the reviewer that it can open.
    roles: [Casting; 3],
    repertoire: Repertoire,
    rounds: Rounds,
    recipe: Recipe,
    auto_continue: AutoContinue,
    /// Whether the project was a plain folder when that was last looked at.
    plain: bool,
    helpers: Vec<Helper>,
    /// How many helpers of each role or profile there have been, which numbers their ids.
    opened: BTreeMap<String, u32>,
    desks: Vec<Desk>,
    /// The number of the desk that was last worked at.
    foremost: Option<u32>,
    plan: Plan,
    sitting: Sitting,
}

/// What belongs to one run. A lead that is reopened starts without any of it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Sitting {
    pane: Option<PaneId>,
    /// The session that its pane starts from.
    inherited: Option<SessionId>,
    /// Whether the lead has been opened before, in this run or an earlier one.
    has_past: bool,
    on_task: bool,
    /// What the person last asked for, if that is known.
    request: Option<TextId>,
    /// Whether the lead has reported on that, and has heard nothing from them since.
    answered: bool,
    report: Option<TextId>,
    pull_request: Option<String>,
    /// How many documents of findings, and of other kinds, have been numbered.
    findings: u32,
    documents: u32,
    mail: Mail,
    /// Whether the lead is in a turn, as the journal last said and as it was before this event.
    in_turn: bool,
    was_in_turn: bool,
    /// Whether a helper or a desk gets on without a person.
    moving: bool,
    /// The question that the lead's last words ended in.
    question: Option<String>,
    reminded: bool,
    /// Why the lead is not to be nudged, if a person has stopped it or what it waited for.
    stopped: Option<Trouble>,
    continuing: Continuing,
    held: Option<Held>,
    /// The helper that has held the run.
    culprit: Option<String>,
    /// Since when nobody has shown the idle lead.
    alone_since: Option<Timestamp>,
}

impl Lead {
    /// Stands for the task of a run that is given its tasks later.
    pub(crate) const NO_TASK: &str = "A task given in its pane";

    pub(crate) fn new(core: &mut Core, spec: DescribeSpec) -> Self {
        let roles =
            [(Role::Planner, spec.plan), (Role::Worker, spec.work), (Role::Reviewer, spec.review)];
        core.ledger.planning = spec.planning;
        Self {
            agent: spec.lead,
            // With no task it has nothing to do unless a person is there.
            attendance: match (&spec.task, spec.attendance) {
                (None, Attendance::Headless) => Attendance::Pane,
                (_, attendance) => attendance,
            },
            roles: roles
                .map(|(role, step)| Casting::new(core, role, step.agent, &step.instructions)),
            repertoire: Repertoire::new(core, &spec.profiles, &spec.library),
            rounds: spec.rounds,
            recipe: spec.recipe,
            auto_continue: spec.auto_continue,
            plain: core.spec.project.base.is_none(),
            helpers: Vec::new(),
            opened: BTreeMap::new(),
            desks: Vec::new(),
            foremost: None,
            plan: Plan::default(),
            sitting: Sitting { on_task: spec.task.is_some(), ..Sitting::default() },
        }
    }

    /// The same conversation, helpers and desks, for a run that has a task or not.
    fn carried_on(&self, core: &Core, attendance: Attendance, on_task: bool) -> Flow {
        let agent = self.sitting.pane.and_then(|pane| core.panes.get(pane)?.agent());
        let inherited = agent.and_then(|agent| agent.session.clone());
        Flow::Describe(Box::new(Self {
            attendance,
            helpers: self.helpers.iter().filter_map(|helper| helper.carried_on(core)).collect(),
            desks: self.desks.iter().map(Desk::carried_on).collect(),
            plan: self.plan.carried_on(),
            sitting: Sitting { inherited, has_past: true, on_task, ..Sitting::default() },
            ..self.clone()
        }))
    }

    /// The lead's pane. Making it is the first thing that a run does.
    fn pane(&mut self, cx: &mut Cx<'_>) -> PaneId {
        if let Some(pane) = self.sitting.pane {
            return pane;
        }
        let session = self.sitting.inherited.take();
        let pane = cx.add_agent(&project(cx.core), Role::Lead, self.agent.clone(), session);
        self.sitting.pane = Some(pane);
        if cx.core.checklist().is_some_and(|list| list.unfinished().next().is_none()) {
            cx.clear_checklist();
        }
        if std::mem::take(&mut self.sitting.on_task) {
            self.begin_task(cx);
            self.post_task(cx);
        }
        pane
    }

    /// Starts the clock, unless a task is in progress. A lead cannot get itself fresh limits by
    /// reporting and going on, but we do not hear what is said to one that gives no signals.
    fn begin_task(&mut self, cx: &mut Cx<'_>) {
        if std::mem::replace(&mut self.sitting.on_task, true) {
            return;
        }
        cx.record(Fact::TaskBegan);
        (self.sitting.report, self.sitting.pull_request) = (None, None);
        if !(self.sitting.answered && self.sitting.pane.is_some_and(|it| gives_signals(cx, it))) {
            cx.grant();
            self.desks.iter_mut().for_each(Desk::begin_task);
            self.helpers.iter_mut().for_each(|helper| helper.unlink(cx.core));
        }
    }

    /// A name for a document that no other of this run has.
    fn document(&mut self, kind: &str) -> String {
        self.sitting.documents += 1;
        format!("{kind}-{}.md", self.sitting.documents)
    }

    /// All that follows from an event in a run that is not held.
    fn go_on(&mut self, cx: &mut Cx<'_>, pane: PaneId) -> Option<()> {
        let halted = |cx: &Cx<'_>| (!cx.run.is_halted()).then_some(());
        let held = self.sitting.held.take();
        self.sitting.culprit = None;
        self.take_turn_end(cx, pane);
        halted(cx)?;
        held.into_iter().for_each(|held| self.after_hold(cx, &held));
        if self.sitting.on_task && cx.hold_if_out_of_tokens() {
            return None;
        }
        self.follow_plan(cx, pane);
        while self.move_helpers(cx) | self.move_desks(cx) {}
        halted(cx)?;
        self.after_turn(cx, pane);
        halted(cx)?;
        self.send_mail(cx, pane);
        self.set_pace(cx, pane);
        self.close_if_alone(cx, pane);
        Some(())
    }
}

/// The person's own checkout or folder, for agents that only read there.
fn project(core: &Core) -> Arc<Workspace> {
    let dir = core.spec.project.root.clone();
    Arc::new(Workspace { dir, branch: None, git_dirs: Vec::new(), base_tree: None })
}

impl Conduct for Lead {
    fn advance(&mut self, cx: &mut Cx<'_>) {
        let pane = self.pane(cx);
        cx.run.wake_at = None;
        self.desks.iter_mut().for_each(|desk| desk.collect(cx));
        self.mark_turn(cx, pane);
        if cx.run.ending.is_none() {
            self.helpers.iter().for_each(|helper| helper.hold_over_cut_calls(cx));
            cx.hold_if_asleep();
        }
        if !cx.run.is_halted() && !cx.run.asleep {
            self.go_on(cx, pane);
        }
        if cx.run.is_halted() || cx.run.asleep {
            self.tell_of_hold(cx, pane);
            self.save_desks(cx);
        }
        if !cx.run.asleep || !cx.core.ledger.planning {
            cx.wait_on_plan_mode(self.waits_on_plan_mode(cx, pane));
        }
        self.mark_turn(cx, pane);
        (cx.run.idle, self.sitting.was_in_turn) = (!self.sitting.on_task, self.sitting.in_turn);
    }

    fn position(&self, _: &Core) -> (RunState, u32) {
        let state = if self.sitting.on_task { RunState::Running } else { RunState::Idle };
        (state, self.foremost().map_or(1, Desk::round).min(self.rounds.get()))
    }

    fn describe(&self, core: &Core, view: &mut RunView) {
        self.fill_in(core, view);
    }

    fn resumed(&mut self, cx: &mut Cx<'_>, agent: Option<AgentSpec>) {
        self.desks.iter_mut().for_each(|desk| desk.resumed(cx, self.rounds));
        agent.into_iter().for_each(|agent| self.recast(cx, agent));
    }

    fn restart(&mut self, cx: &mut Cx<'_>) {
        let over = self.is_at_leisure(cx);
        cx.restart();
        self.desks.iter_mut().for_each(|desk| desk.dossier.restarted());
        if over {
            cx.end_quietly();
        }
    }

    fn hear(&mut self, cx: &mut Cx<'_>, pane: PaneId, signal: &Signal) {
        if self.sitting.pane == Some(pane) && cx.run.ending.is_none() {
            self.hear_lead(cx, pane, signal);
        }
    }

    fn call(
        &mut self,
        cx: &mut Cx<'_>,
        pane: PaneId,
        call: ToolCall,
    ) -> Result<ToolReply, Refusal> {
        if self.sitting.pane == Some(pane) {
            self.lead_calls(cx, pane, call)
        } else {
            self.helper_calls(cx, pane, call)
        }
    }

    fn pause(&mut self, cx: &mut Cx<'_>) -> Result<(), Refusal> {
        self.pause_or_interrupt(cx)
    }

    fn stop(&mut self, cx: &mut Cx<'_>) {
        self.stop_and_tell(cx);
    }

    fn close(&mut self, cx: &mut Cx<'_>, pane: Option<PaneId>) -> Result<(), Refusal> {
        self.close_pane(cx, pane)
    }

    fn plan(&mut self, cx: &mut Cx<'_>, mode: PlanMode) {
        self.switch_plan_mode(cx, mode);
    }

    fn direct(&mut self, cx: &mut Cx<'_>, control: Control) -> Result<(), Refusal> {
        self.take_direction(cx, control)
    }

    fn note(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<(), Refusal> {
        self.add_note(cx, note)
    }

    fn restore(&mut self, cx: &mut Cx<'_>, order: Restore) -> Result<JobId, Refusal> {
        let desk = self.desk_mut(order.workspace.or(self.foremost));
        let none = || Refusal::NotNow("the run has no such work to restore".to_owned());
        desk.ok_or_else(none)?.dossier.restore(cx, order)
    }

    fn reopen(&self, core: &Core, attendance: Attendance) -> Result<Flow, Refusal> {
        if attendance == Attendance::Headless {
            return Err(Refusal::NotNow(
                "a headless lead needs a task; follow the run up".to_owned(),
            ));
        }
        Ok(self.carried_on(core, attendance, false))
    }

    fn follow_up(&self, core: &Core, _: TextId) -> Result<Flow, Refusal> {
        Ok(self.carried_on(core, Attendance::Headless, true))
    }
}
