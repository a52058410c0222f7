//! The Steps flow: plan, work, check, review, fix.
//!
//! | Stage | Waits for | Then |
//! |---|---|---|
//! | `Baseline` | a snapshot, if set-up ran or a plan follows | `Plan` or `Work` |
//! | `Plan` | the planner | `AfterPlan` |
//! | `AfterPlan` | a snapshot, to see that it changed nothing | `PlanGate` or `Work` |
//! | `PlanGate` | a person | `Work`, or `Plan` again |
//! | `Work` | the worker | `AfterWork` |
//! | `AfterWork` | a snapshot | `Check`, or `Unchanged` |
//! | `Unchanged` | a look at the person's checkout | held; then `Check` |
//! | `Check` | each check, and a snapshot of what they leave | `Review` or `Seal`, or `Work` again |
//! | `Review` | the reviewer | `AfterReview` |
//! | `AfterReview` | a snapshot, to see that the work is unchanged | `Seal`, `Work`, or `AfterWork` |
//! | `Seal` | a commit | approved, or done |

mod advance;
mod briefs;
mod controls;
mod describe;
mod judge;

use serde::{Deserialize, Serialize};

use super::bench::Bench;
use super::casting::Casting;
use super::dossier::Dossier;
use super::notes::Notes;
use super::{Conduct, Flow, Restore};
use crate::core::{Core, Cx, Said};
use crate::id::TextId;
use crate::text::slug;
use crate::{
    AgentSpec, HandTo, JobId, Note, PaneId, Refusal, RequestId, RestoreTo, Role, Rounds, RunState,
    RunView, SessionId, StepSpec, StepsSpec, TreeId,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Steps {
    planner: Option<Seat>,
    worker: Seat,
    reviewer: Option<Seat>,
    approve_plan: bool,
    rounds: Rounds,
    dossier: Dossier,
    /// The tasks of the runs that this one follows up, oldest first.
    earlier_tasks: Vec<TextId>,
    progress: Progress,
}

/// Who takes a step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Seat {
    casting: Casting,
    pane: Option<PaneId>,
    /// The session that its pane starts from.
    inherited: Option<SessionId>,
    /// How many of the notes it has been given, and how many of those before its last report.
    notes_given: usize,
    notes_done: usize,
}

/// How far a run has come. A follow-up starts without any of it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Progress {
    stage: Stage,
    gate: Option<RequestId>,
    /// Reviews that asked for changes: in all, and since the rounds were last granted.
    reviews: u32,
    rounds_used: u32,
    /// The state to show between a worker's turn and the checks.
    fixing: bool,
    plan: Option<TextId>,
    plans_rejected: u32,
    /// The worker's reports so far, and the last of them.
    reports: u32,
    answer: Option<TextId>,
    findings: Option<TextId>,
    pull_request: Option<String>,
    notes: Notes,
    /// The content as the worker last left it, before any check, reviewer or person.
    own: Option<TreeId>,
    /// Whether the run has rested since the tree under review was taken.
    rested: bool,
    empty_fixes: u32,
    /// Whether a person has let an empty diff go on.
    empty_waived: bool,
    /// Whether the worker may still be writing, because a person took the turn from it.
    handed_over: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    #[default]
    Baseline,
    Plan {
        objection: Option<TextId>,
    },
    AfterPlan,
    PlanGate,
    Work(Assignment),
    /// With the assignment that the worker says is done, if it was the worker who ended the turn.
    AfterWork(Option<Assignment>),
    Unchanged,
    Check(usize),
    Review,
    AfterReview(Said),
    Seal,
}

/// Why the worker has the turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Assignment {
    Task,
    Findings,
    FailedCheck,
    SentBack,
}

impl Seat {
    fn new(core: &mut Core, role: Role, step: StepSpec) -> Self {
        Self {
            casting: Casting::new(core, role, step.agent, &step.instructions),
            pane: None,
            inherited: None,
            notes_given: 0,
            notes_done: 0,
        }
    }

    /// The same agent and session, for another run.
    fn handed_on(&self, core: &Core) -> Self {
        let agent = self.pane.and_then(|pane| core.panes.get(pane)?.agent());
        let inherited = agent.map_or(&self.inherited, |agent| &agent.session).clone();
        Self { pane: None, inherited, notes_given: 0, notes_done: 0, ..self.clone() }
    }
}

impl Steps {
    pub(crate) fn new(core: &mut Core, spec: StepsSpec) -> Self {
        Self {
            planner: spec.plan.map(|step| Seat::new(core, Role::Planner, step)),
            worker: Seat::new(core, Role::Worker, spec.work),
            reviewer: spec.review.map(|step| Seat::new(core, Role::Reviewer, step)),
            approve_plan: spec.approve_plan,
            rounds: spec.rounds,
            dossier: Dossier::new(Bench::new(
                slug(spec.task.as_str()),
                core.own_site(),
                spec.recipe,
            )),
            earlier_tasks: Vec::new(),
            progress: Progress::default(),
        }
    }

    fn seat(&self, role: Role) -> Option<&Seat> {
        match role {
            Role::Planner => self.planner.as_ref(),
            Role::Worker => Some(&self.worker),
            Role::Reviewer => self.reviewer.as_ref(),
            Role::Lead => None,
        }
    }

    fn seat_mut(&mut self, role: Role) -> Option<&mut Seat> {
        match role {
            Role::Planner => self.planner.as_mut(),
            Role::Worker => Some(&mut self.worker),
            Role::Reviewer => self.reviewer.as_mut(),
            Role::Lead => None,
        }
    }

    /// The role that has the turn, or that had it last if the stage is between turns.
    fn role(&self) -> Role {
        match self.progress.stage {
            Stage::Baseline if self.planner.is_some() => Role::Planner,
            Stage::Plan { .. } | Stage::AfterPlan | Stage::PlanGate => Role::Planner,
            Stage::Review | Stage::AfterReview(_) => Role::Reviewer,
            Stage::Seal if self.reviewer.is_some() => Role::Reviewer,
            _ => Role::Worker,
        }
    }

    fn round(&self) -> u32 {
        self.progress.rounds_used.saturating_add(1).min(self.rounds.get())
    }
}

impl Conduct for Steps {
    fn advance(&mut self, cx: &mut Cx<'_>) {
        self.collect_restore(cx);
        self.collect_save(cx);
        cx.wait_on_plan_mode(true);
        cx.hold_if_asleep();
        while cx.run.is_working(cx.core) && self.dossier.is_at_hand() && self.step(cx).is_some() {}
        if cx.run.is_halted() || cx.run.asleep {
            self.dossier.bench.collect(cx);
            self.save(cx);
        }
    }

    fn position(&self, _: &Core) -> (RunState, u32) {
        let state = match (self.role(), &self.progress.stage) {
            (Role::Planner, _) => RunState::Planning,
            (Role::Reviewer, _) => RunState::Reviewing,
            (_, Stage::Check(_) | Stage::Seal) if !self.dossier.bench.recipe.checks.is_empty() => {
                RunState::Checking
            }
            _ if self.progress.fixing => RunState::Fixing,
            _ => RunState::Working,
        };
        (state, self.round())
    }

    fn describe(&self, core: &Core, view: &mut RunView) {
        self.fill_in(core, view);
    }

    fn resumed(&mut self, cx: &mut Cx<'_>, agent: Option<AgentSpec>) {
        self.dossier.bench.doubt();
        // The person may have changed files while the run rested.
        match self.progress.stage {
            Stage::Check(_) => self.judge_anew(cx),
            Stage::Review => self.progress.rested = true,
            _ => {}
        }
        if self.progress.rounds_used >= self.rounds.get() {
            self.progress.rounds_used = 0;
        }
        if let Some((agent, seat)) = agent.zip(self.seat_mut(self.role())) {
            seat.inherited = None;
            seat.casting.agent = agent.clone();
            seat.pane.into_iter().for_each(|pane| cx.replace_agent(pane, agent.clone()));
        }
    }

    fn restart(&mut self, cx: &mut Cx<'_>) {
        cx.restart();
        self.dossier.restarted();
    }

    fn note(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<(), Refusal> {
        self.add_note(cx, note)
    }

    fn hand(&mut self, cx: &mut Cx<'_>, to: HandTo) -> Result<(), Refusal> {
        self.hand_over(cx, to)
    }

    fn restore(&mut self, cx: &mut Cx<'_>, order: Restore) -> Result<JobId, Refusal> {
        let own = self.progress.own.clone();
        let own = own.filter(|_| order.to == RestoreTo::Work && cx.run.ending.is_none());
        self.dossier.restore(cx, Restore { to: own.map_or(order.to, RestoreTo::Tree), ..order })
    }

    fn follow_up(&self, core: &Core, task: TextId) -> Result<Flow, Refusal> {
        let mut next = Self {
            planner: None,
            worker: self.worker.handed_on(core),
            reviewer: self.reviewer.as_ref().map(|seat| seat.handed_on(core)),
            dossier: self.dossier.handed_on(),
            progress: Progress::default(),
            ..self.clone()
        };
        next.progress.pull_request.clone_from(&self.progress.pull_request);
        if self.progress.stage != Stage::Seal {
            // A run that was stopped has not yet done what these say.
            (next.progress.plan, next.progress.findings) =
                (self.progress.plan, self.progress.findings);
            next.progress.notes.clone_from(&self.progress.notes);
        }
        next.earlier_tasks.push(task);
        Ok(Flow::Steps(Box::new(next)))
    }
}
