//! A lead's helpers, which are agents and workflows.
//!
//! | A helper is | Until | Then it is |
//! |---|---|---|
//! | waiting | its desk lets it start, and it has a place | working |
//! | working | it reports, or its last step ends | checking |
//! | working | it is blocked, dies or stays silent | failed, and the lead is told |
//! | checking | its desk has saved and judged the work | idle, and the lead is told; or working on a failed check |
//! | idle, failed, closed | the lead sends it more | waiting |

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::attend::moment;
use super::mail::{Haste, Moment, Sender};
use super::{Lead, project};
use crate::core::{Cause, Core, Cx, Excuse, Pace, Said, Trouble, TurnEnd};
use crate::flow::casting::Casting;
use crate::flow::workflow::Scheduler;
use crate::id::TextId;
use crate::text::quote;
use crate::{
    Fact, HelperStatus, HoldReason, PaneId, ReportOutcome, Role, SessionId, Span, Workspace,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Helper {
    pub(super) id: String,
    pub(super) title: String,
    /// The most that it may do. A workflow gives no verdict, so it is a worker or a planner.
    pub(super) rights: Role,
    /// Where it works. With none, it is in the person's project.
    pub(super) desk: Option<u32>,
    pub(super) status: HelperStatus,
    /// What the lead was last told of it.
    pub(super) outcome: Option<TextId>,
    pub(super) body: Body,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Body {
    Agent(Box<Seat>),
    Workflow(Box<Scheduler>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Seat {
    pub(super) casting: Casting,
    pub(super) pane: Option<PaneId>,
    /// The session that its pane starts from.
    pub(super) inherited: Option<SessionId>,
    /// The task that it was opened with, and the one that it has now.
    pub(super) first: TextId,
    pub(super) task: TextId,
    /// How often the lead has added to that task.
    pub(super) additions: u8,
    /// Whether it has the turn because a check has failed on its work.
    pub(super) mending: bool,
    pub(super) item: Option<String>,
    /// Its report, while it is checking.
    pub(super) said: Option<Said>,
}

impl Helper {
    pub(super) fn seat(&self) -> Option<&Seat> {
        match &self.body {
            Body::Agent(seat) => Some(seat),
            Body::Workflow(_) => None,
        }
    }

    pub(super) fn seat_mut(&mut self) -> Option<&mut Seat> {
        match &mut self.body {
            Body::Agent(seat) => Some(seat),
            Body::Workflow(_) => None,
        }
    }

    pub(super) fn workflow(&self) -> Option<&Scheduler> {
        match &self.body {
            Body::Workflow(scheduler) => Some(scheduler),
            Body::Agent(_) => None,
        }
    }

    pub(super) fn pane(&self) -> Option<PaneId> {
        self.seat()?.pane
    }

    /// Its own pane, or those of its steps that are under way.
    pub(super) fn panes<'a>(&'a self, core: &'a Core) -> impl Iterator<Item = PaneId> {
        self.pane().into_iter().chain(self.workflow().into_iter().flat_map(|it| it.panes(core)))
    }

    /// Whether the lead is still to hear from it.
    pub(super) fn is_at_work(&self) -> bool {
        matches!(
            self.status,
            HelperStatus::Waiting | HelperStatus::Working | HelperStatus::Checking
        )
    }

    pub(super) fn has_failed_steps(&self) -> bool {
        self.workflow().is_some_and(Scheduler::has_failed)
    }

    /// What it is to do. For a workflow, that is its name.
    pub(super) fn task(&self, core: &mut Core) -> TextId {
        self.seat().map_or_else(|| core.keep_text(&self.title), |seat| seat.task)
    }

    /// Lets go of its checklist item, unless that is still to be done.
    pub(super) fn unlink(&mut self, core: &Core) {
        let is_open = |id: &String| {
            let item = core.checklist().and_then(|list| list.item(id));
            item.is_some_and(|(item, _)| item.status.is_unfinished())
        };
        self.seat_mut().into_iter().for_each(|seat| seat.item = seat.item.take().filter(is_open));
    }

    /// The same agent and session, for another run. A workflow ends with its run.
    pub(super) fn carried_on(&self, core: &Core) -> Option<Self> {
        let seat = self.seat()?;
        let agent = seat.pane.and_then(|pane| core.panes.get(pane)?.agent());
        let inherited = agent.map_or(&seat.inherited, |agent| &agent.session).clone();
        Some(Self {
            status: if self.is_at_work() { HelperStatus::Closed } else { self.status },
            body: Body::Agent(Box::new(Seat { pane: None, inherited, said: None, ..seat.clone() })),
            ..self.clone()
        })
    }

    pub(super) fn set(&mut self, cx: &mut Cx<'_>, status: HelperStatus, detail: &str) {
        self.status = status;
        cx.record(Fact::Helper { id: self.id.clone(), status, detail: quote(detail) });
    }

    /// Ends whatever it is doing, and its processes.
    pub(super) fn close(&mut self, cx: &mut Cx<'_>) {
        match &mut self.body {
            Body::Workflow(scheduler) => scheduler.cancel(cx, None, "its workflow was cancelled"),
            Body::Agent(seat) => {
                seat.said = None;
                for pane in seat.pane.into_iter() {
                    cx.take_turn_away(pane);
                    cx.close(pane);
                }
            }
        }
        self.set(cx, HelperStatus::Closed, "");
    }

    pub(super) fn hold_over_cut_calls(&self, cx: &mut Cx<'_>) {
        self.workflow().into_iter().for_each(|scheduler| scheduler.hold_over_cut_calls(cx));
    }

    /// Whether it gets on without a person, and when it wants to be asked again.
    pub(super) fn pace(&self, cx: &Cx<'_>) -> (Pace, Option<Span>) {
        match &self.body {
            _ if self.status != HelperStatus::Working => (Pace::Single, None),
            Body::Workflow(scheduler) => scheduler.pace(cx),
            Body::Agent(seat) => {
                let pane = seat.pane.and_then(|pane| cx.core.panes.get(pane));
                let moves =
                    pane.filter(|pane| pane.life.is_open() && !cx.run.waits_on_person(pane));
                let agent = moves.and_then(|pane| pane.agent());
                let moves = agent.is_some_and(|agent| agent.turn.is_some() && !agent.may_rest());
                (if moves { Pace::Moving } else { Pace::Single }, None)
            }
        }
    }
}

impl Lead {
    pub(super) fn has_helpers_at_work(&self) -> bool {
        self.helpers.iter().any(Helper::is_at_work)
    }

    /// Moves each helper as far as it can go by itself. Says whether any has changed its status.
    pub(super) fn move_helpers(&mut self, cx: &mut Cx<'_>) -> bool {
        let mut moved = false;
        for at in 0..self.helpers.len() {
            let helper = &self.helpers[at];
            let (status, free) = (helper.status, helper.desk.is_none());
            match status {
                _ if cx.run.is_halted() => return false,
                HelperStatus::Waiting if free => self.start(cx, at),
                HelperStatus::Working => drop(self.poll(cx, at)),
                HelperStatus::Checking if free || helper.rights == Role::Planner => {
                    self.conclude(cx, at, None)
                }
                _ => {}
            }
            if cx.run.is_halted() {
                self.sitting.culprit = Some(self.helpers[at].id.clone());
            }
            moved |= self.helpers[at].status != status;
        }
        moved && !cx.run.is_halted()
    }

    pub(super) fn start(&mut self, cx: &mut Cx<'_>, at: usize) {
        self.write_long_passages(cx, at);
        self.helpers[at].set(cx, HelperStatus::Working, "");
    }

    fn poll(&mut self, cx: &mut Cx<'_>, at: usize) -> Option<()> {
        let (number, writes) = (self.helpers[at].desk, self.helpers[at].rights == Role::Worker);
        let workspace = match self.desk_mut(number) {
            Some(desk) => desk.lend(cx, writes)?,
            None => project(cx.core),
        };
        let Body::Workflow(scheduler) = &mut self.helpers[at].body else {
            return self.poll_agent(cx, at, &workspace);
        };
        scheduler.run(cx, &workspace);
        let (over, wrote) = (scheduler.is_over(), std::mem::take(&mut scheduler.wrote));
        if over {
            self.helpers[at].status = HelperStatus::Checking;
        } else if wrote && let Some(desk) = self.desk_mut(number) {
            desk.dossier.save(cx, false);
        }
        Some(())
    }

    fn poll_agent(&mut self, cx: &mut Cx<'_>, at: usize, workspace: &Arc<Workspace>) -> Option<()> {
        let helper = &mut self.helpers[at];
        let (id, seat) = (helper.id.clone(), helper.seat_mut()?);
        let turn = seat.pane.and_then(|pane| cx.turn_of(pane)).cloned();
        if turn.is_none() && !cx.find_place(seat.pane) {
            return None;
        }
        let pane = *seat.pane.get_or_insert_with(|| {
            let Casting { role, agent, .. } = seat.casting.clone();
            let pane = cx.add_agent(workspace, role, agent, seat.inherited.take());
            cx.assign_helper(pane, id);
            pane
        });
        if let Some(turn) = turn {
            // A person can still approve the call that has blocked it.
            if turn.is_blocked() && cx.has_request(pane) {
                return None;
            } else if turn.excuse == Some(Excuse::Asked)
                && turn.is_under_way()
                && cx.agent(pane)?.may_rest()
                && !cx.has_request(pane)
            {
                cx.finish_turn(pane);
                self.await_answer(cx, at);
                return Some(());
            }
        }
        let run = cx.run.id;
        match cx.turn(pane, |core, reader| self.brief(core, run, at, workspace, reader))? {
            TurnEnd::Report(said) if said.outcome == ReportOutcome::Blocked => {
                cx.finish_turn(pane);
                let why = format!("It is blocked: {}", cx.core.text(said.summary));
                self.fail(cx, at, &why);
            }
            TurnEnd::Report(said) => {
                cx.finish_turn(pane);
                self.helpers[at].status = HelperStatus::Checking;
                self.helpers[at].seat_mut()?.said = Some(said);
            }
            TurnEnd::Trouble(trouble) if needs_person(&trouble) => {
                let detail = format!("[{}] {}", self.helpers[at].id, trouble.detail);
                cx.hold(Trouble { detail, ..trouble });
            }
            TurnEnd::Trouble(trouble) => {
                if trouble.reason == HoldReason::Quiet {
                    cx.interrupt(pane);
                }
                cx.finish_turn(pane);
                self.fail(cx, at, &trouble.detail);
            }
        }
        Some(())
    }

    /// A lead that took the helper's message for news would think it still at work.
    fn await_answer(&mut self, cx: &mut Cx<'_>, at: usize) {
        let helper = &mut self.helpers[at];
        helper.set(cx, HelperStatus::Idle, "it waits for the lead's answer");
        let letter = format!(
            "Your helper `{}` has stopped without a report, to wait for the answer to its message. \
             It goes on only after `send_input`.",
            helper.id
        );
        let in_turn = self.sitting.pane.is_some_and(|lead| moment(cx, lead) == Moment::InTurn);
        let haste = if in_turn { Haste::Aside } else { Haste::Wake };
        self.sitting.mail.post(cx.core, Sender::Helper(helper.id.clone()), haste, &letter);
    }

    /// Tells the lead that a helper has not done its task.
    pub(super) fn fail(&mut self, cx: &mut Cx<'_>, at: usize, why: &str) {
        let helper = &mut self.helpers[at];
        match &mut helper.body {
            Body::Agent(seat) => cx.finish_item(seat.item.as_deref(), Err(why)),
            Body::Workflow(scheduler) => scheduler.cancel(cx, None, why),
        }
        helper.set(cx, HelperStatus::Failed, why);
        let opening = format!(
            "Your helper `{}` has stopped without finishing. Whatever it changed is kept.",
            helper.id
        );
        let why = cx.core.keep_text(why);
        let letter = self.letter(cx, &opening, "Why", "failure", why);
        self.post_outcome(cx, at, &letter);
    }

    /// Tells the lead what a helper has reported, or how its workflow has come out.
    pub(super) fn conclude(&mut self, cx: &mut Cx<'_>, at: usize, remark: Option<&str>) {
        let letter = self.outcome_letter(cx, at, remark);
        let helper = &mut self.helpers[at];
        let (status, detail) = match &mut helper.body {
            Body::Workflow(scheduler) if scheduler.has_failed() => {
                (HelperStatus::Failed, "a step has failed")
            }
            Body::Workflow(_) => (HelperStatus::Idle, "every step has completed"),
            Body::Agent(seat) => {
                let said = seat.said.take();
                cx.finish_item(seat.item.as_deref(), Ok(said.as_ref().map(|said| said.summary)));
                let named = said.as_ref().and_then(|said| said.pull_request.clone());
                self.sitting.pull_request = named.or(self.sitting.pull_request.take());
                (HelperStatus::Idle, said.map_or("", |said| said.outcome.as_str()))
            }
        };
        helper.set(cx, status, detail);
        self.post_outcome(cx, at, &letter);
    }

    fn post_outcome(&mut self, cx: &mut Cx<'_>, at: usize, letter: &str) {
        let from = Sender::Helper(self.helpers[at].id.clone());
        self.helpers[at].outcome = Some(self.sitting.mail.post(cx.core, from, Haste::Wake, letter));
    }
}

/// A lead can do nothing about a limit or a missing sign-in, and would only spend tokens on trying.
fn needs_person(trouble: &Trouble) -> bool {
    matches!(trouble.reason, HoldReason::UsageLimit | HoldReason::AgentError)
        && trouble.cause == Cause::Lasting
}
