//! The questions that a run, or leaving it, puts to the person.

use orrerix_engine::{
    Control, ControlKind, HoldReason, HoldView, RequestId, RequestView, RunId, RunKind, RunView,
};

use super::desk::Typing;
use super::details::{hold_lines, who_asks};
use super::overlay::{Choice, Deed, Matter};
use super::prompt::Purpose;
use super::{App, Opening, Overlay, Page, Question, project_of};
use crate::ui::keys::{Action, RunAction};
use crate::ui::message::{Effect, Topic};
use crate::ui::text::{Para, lines, markdown, span};
use crate::ui::theme::{DIM, Mark, PLAIN};

/// The request that a plan waits on.
pub(crate) fn plan_request(view: &RunView) -> Option<RequestId> {
    let gate = view.requests.iter().find(|it| view.kind == RunKind::Steps && it.pane.is_none());
    gate.map(|gate| gate.id).or(view.lead.as_ref().and_then(|lead| lead.proposal))
}

impl Matter {
    pub(super) fn is_open(self, view: &RunView) -> bool {
        match self {
            Self::Hold => view.hold.is_some(),
            Self::Request(id) | Self::Plan(id) => view.requests.iter().any(|it| it.id == id),
        }
    }
}

impl App {
    /// Asks about this request, or else about whatever the run waits for first.
    pub(super) fn answer(&mut self, run: RunId, request: Option<RequestId>) {
        let Some(view) = self.runs.get(&run) else { return };
        let named = view.requests.iter().find(|it| Some(it.id) == request);
        let question = match (named.or(view.requests.first()), &view.hold) {
            (Some(request), _) if Some(request.id) == plan_request(view) => plan(view, request),
            (Some(request), _) => gate(view, request),
            (None, Some(hold)) => self.hold(view, hold),
            (None, None) => return,
        };
        self.overlay = Some(question.into());
        self.read_plan();
    }

    /// A new plan comes up by itself, but never into the middle of something.
    pub(super) fn offer_plan(&mut self) {
        let request = self.current().and_then(plan_request);
        let Some(desk) = &mut self.desk else { return };
        let busy = self.overlay.is_some() || self.prefixed || desk.scrollback.is_some();
        let free = matches!(self.page, Page::Panes) && !busy && desk.typing != Typing::MidLine;
        if free && request.is_some() && std::mem::replace(&mut desk.offered, request) != request {
            let run = desk.run;
            self.stale = true;
            self.answer(run, request);
        }
    }

    /// The request holds only the start of a long plan.
    pub(super) fn read_plan(&mut self) {
        let Some(Overlay::Question(question)) = &mut self.overlay else { return };
        let Some((run, Matter::Plan(request))) = question.about else { return };
        question.awaits = question.awaits.min(self.tickets + 1);
        self.desk
            .iter_mut()
            .filter(|desk| desk.run == run)
            .for_each(|it| it.offered = Some(request));
        if let Some(view) = self.runs.get(&run).cloned() {
            self.read(view, Topic::Plan, None);
        }
    }

    fn hold(&self, view: &RunView, hold: &HoldView) -> Question {
        let waiting = view.panes.iter().filter(|pane| pane.pid.is_some());
        let pane = waiting.max_by_key(|pane| (pane.asking, pane.working));
        let look =
            pane.map(|pane| Choice::new("Go to the pane", Deed::Open(view.id, Some(pane.id))));
        let act = |label, action| {
            self.can(view, action).then(|| Choice::new(label, Deed::Act(Action::Run(action))))
        };
        let resume = act("Resume", RunAction::Resume);
        let reply = Choice::new("Reply…", Deed::Prompt(Purpose::Reply(view.id)));
        let reply = self.can(view, RunAction::Note).then_some(reply);
        let other = act("Use another CLI…", RunAction::ResumeWith);
        let choices = match hold.reason {
            HoldReason::Dialog => [look, resume],
            HoldReason::Blocked | HoldReason::Message => [reply, resume],
            // A wrong model or a missing sign-in would only fail again.
            HoldReason::UsageLimit
            | HoldReason::PaneClosed
            | HoldReason::AgentError
            | HoldReason::CannotOpen => [resume, other],
            HoldReason::ChangedInReview => [act("Put the work back…", RunAction::Restore), resume],
            HoldReason::PlanMode => [act("Permissions…", RunAction::Permissions), resume],
            HoldReason::ReviewLimit => {
                [resume, Some(Choice::new("Read the findings", Deed::Act(Action::Findings)))]
            }
            _ => [resume, look],
        };
        let rest = [act("Stop…", RunAction::Stop), Some(Choice::new("Not now", Deed::Nothing))];
        let choices = choices.into_iter().chain(rest).flatten().collect();
        let question = Question::new(format!("Held: {}", hold.reason), hold_lines(hold), choices);
        Question { about: Some((view.id, Matter::Hold)), ..question }
    }

    pub(super) fn ask_to_quit(&mut self) {
        if !self.form.has_unsent_task() {
            return self.ask_to_leave_work();
        }
        let words = lines("The task that you have typed in the form is not kept.", PLAIN);
        self.overlay =
            Some(Question::confirm("Quit without starting it?", words, "Quit", Deed::Leave).into());
    }

    pub(super) fn ask_to_leave_work(&mut self) {
        let working =
            self.newest(|it| !it.is_at_rest() && it.controls.contains(&ControlKind::Pause));
        if working.is_empty() || matches!(self.opening, Opening::Visit(_) | Opening::Dialog(_)) {
            return self.effects.push(Effect::Quit);
        }
        let row = |view: &&RunView| Para {
            lead: vec![Mark::from(*view).span(), span(" ", PLAIN)],
            ..vec![span(&view.title, PLAIN), span(format!("  {}", project_of(view)), DIM)].into()
        };
        let words = "Work that is left running goes on without you, and `orrerix` brings you back.";
        let body = working.iter().map(row).chain([Para::default(), Para::new(words, PLAIN)]);
        let it = if working.len() == 1 { "it" } else { "them" };
        let pausing = working.iter().map(|view| view.id).collect();
        let choices = vec![
            Choice::new(format!("Leave {it} running"), Deed::Quit { pausing: Vec::new() }),
            Choice::new(format!("Pause {it}"), Deed::Quit { pausing }),
            Choice::new("Stay", Deed::Nothing),
        ];
        self.overlay =
            Some(Question::new("Quit with work under way?", body.collect(), choices).into());
    }
}

fn plan(view: &RunView, request: &RequestView) -> Question {
    let (run, id) = (view.id, request.id);
    let approve = |fresh| Deed::Control(run, Control::Approve { request: Some(id), fresh });
    // A lead is told in its pane what to change. A planner's pane has closed.
    let keep = match view.lead {
        Some(_) => Deed::Control(run, Control::Reject { request: Some(id), why: None }),
        None => Deed::Prompt(Purpose::Replan(run, id)),
    };
    let mut choices =
        vec![Choice::new("Keep planning", keep.clone()), Choice::new("Approve", approve(false))];
    choices.extend(
        view.lead.is_some().then(|| Choice::new("Approve, in a fresh conversation", approve(true))),
    );
    let question =
        Question::new("Start the work on this plan?", markdown::render(&request.text), choices);
    Question { escape: keep, about: Some((run, Matter::Plan(id))), ..question }
}

/// A step's gate, or a tool call.
fn gate(view: &RunView, request: &RequestView) -> Question {
    let (run, id) = (view.id, request.id);
    let choices = vec![
        Choice::new("Not now", Deed::Nothing),
        Choice::new(
            "Approve",
            Deed::Control(run, Control::Approve { request: Some(id), fresh: false }),
        ),
        Choice::new("Reject…", Deed::Prompt(Purpose::Reject(run, id))),
    ];
    // It is shown to the letter, since Markdown could hide a part of a command.
    let question = Question::new(who_asks(view, request), lines(&request.text, PLAIN), choices);
    Question { yes: Some(1), no: Some(2), about: Some((run, Matter::Request(id))), ..question }
}
