//! Acting on a run, as far as the engine allows.

use orrerix_engine::{
    ApprovalMode, Attendance, Control, ControlKind, HandTo, HoldReason, PaneView, PlanMode,
    RequestId, RestoreTo, RunView,
};
use ratatui::layout::Position;

use super::overlay::{Choice, Deed};
use super::prompt::Purpose;
use super::{App, Item, Menu, Overlay, Page, Question};
use crate::commands::pick::pane_name;
use crate::ui::keys::{Action, BINDINGS, Binding, RunAction, Scope};
use crate::ui::message::Job;
use crate::ui::text::{Para, labelled, lines};
use crate::ui::theme::PLAIN;

impl App {
    pub(super) fn can(&self, view: &RunView, action: RunAction) -> bool {
        let kind = match action {
            RunAction::Answer => return view.hold.is_some() || !view.requests.is_empty(),
            RunAction::Apply => return can_apply(&self.narrowed(view)),
            RunAction::Dismiss => {
                return view.needs_you.iter().any(|notice| notice.reason.is_none());
            }
            RunAction::Restore => {
                return view
                    .hold
                    .as_ref()
                    .is_some_and(|it| it.reason == HoldReason::ChangedInReview);
            }
            RunAction::ClosePane if self.open_pane(view).is_none() => return false,
            // That would tell a lead that its person is away. They reopen it and type.
            RunAction::FollowUp if view.lead.is_some() => return false,
            RunAction::Resume | RunAction::ResumeWith => ControlKind::Resume,
            RunAction::HandToReviewer => ControlKind::HandToReviewer,
            RunAction::HandToWorker => ControlKind::HandToWorker,
            RunAction::Note => ControlKind::Note,
            RunAction::Pause => ControlKind::Pause,
            RunAction::FollowUp => ControlKind::FollowUp,
            RunAction::Retry => ControlKind::Retry,
            RunAction::Reopen => ControlKind::Reopen,
            RunAction::ClosePane => ControlKind::Close,
            RunAction::Permissions | RunAction::Stop => ControlKind::Stop,
        };
        view.controls.contains(&kind)
    }

    /// The pane that the person is at, if its program runs.
    fn open_pane<'a>(&self, view: &'a RunView) -> Option<&'a PaneView> {
        let id = match &self.page {
            Page::Panes => self.desk.as_ref()?.focus?,
            Page::Browser(browser) => browser.marked.as_ref()?.pane(view)?,
            Page::Form => return None,
        };
        view.panes.iter().find(|pane| pane.id == id && pane.pid.is_some())
    }

    pub(super) fn run_action(&mut self, action: RunAction) {
        let Some(view) = self.subject() else { return };
        let run = view.id;
        let send = |control| Deed::Control(run, control);
        let confirm = |title, words: &str, verb, deed| {
            Some(Question::confirm(title, lines(words, PLAIN), verb, deed).into())
        };
        let deed = match action {
            RunAction::Resume => send(Control::Resume { agent: None }),
            RunAction::HandToReviewer => send(Control::Hand { to: HandTo::Reviewer }),
            RunAction::HandToWorker => send(Control::Hand { to: HandTo::Worker }),
            RunAction::Pause => send(Control::Pause),
            RunAction::Retry => send(Control::Retry),
            RunAction::Reopen => send(Control::Reopen { attendance: Attendance::Pane }),
            RunAction::Dismiss => send(Control::Dismiss),
            RunAction::ResumeWith => Deed::Prompt(Purpose::ResumeWith(run)),
            RunAction::Note => Deed::Prompt(Purpose::Note(run)),
            RunAction::FollowUp => Deed::Prompt(Purpose::FollowUp(run)),
            RunAction::Answer => return self.answer(run, self.marked_request(view)),
            RunAction::Permissions => return self.overlay = Some(Overlay::Menu(permissions(view))),
            RunAction::Apply => {
                return self.overlay = Some(apply(self.narrowed(view).into_owned()).into());
            }
            RunAction::Stop => return self.overlay = Some(stop(view).into()),
            RunAction::Restore => {
                let words = "The worker's last snapshot replaces the files, which are saved first.";
                let deed =
                    send(Control::Restore { to: RestoreTo::Work, force: true, workspace: None });
                return self.overlay = confirm("Put the work back?", words, "Put it back", deed);
            }
            RunAction::ClosePane => {
                let Some(pane) = self.open_pane(view) else { return };
                let words = format!(
                    "This ends the {} pane's program, and all that it has started.",
                    pane_name(pane)
                );
                let deed = send(match pane.helper.clone().filter(|_| pane.step.is_none()) {
                    Some(id) => Control::CloseHelper { id },
                    None => Control::Close { pane: Some(pane.id) },
                });
                return self.overlay = confirm("Close the pane?", &words, "Close it", deed);
            }
        };
        self.perform(deed);
    }

    /// The request that a list's marked row stands for.
    fn marked_request(&self, view: &RunView) -> Option<RequestId> {
        let Page::Browser(browser) = &self.page else { return None };
        match browser.marked.as_ref()? {
            Item::Notice(_, id) => view.needs_you.iter().find(|notice| notice.id == *id)?.request,
            Item::Step(id) => {
                Some(view.requests.iter().find(|it| it.step.as_ref() == Some(id))?.id)
            }
            _ => None,
        }
    }

    pub(super) fn open_run_menu(&mut self, anchor: Option<Position>) {
        let Some(view) = self.subject() else { return };
        let offered = |binding: &&Binding| {
            let listed = matches!(binding.scope, Scope::Control | Scope::Run);
            listed && binding.action != Action::Menu && self.allows(binding.action)
        };
        let mut bindings: Vec<_> = BINDINGS.iter().filter(offered).collect();
        bindings.sort_by_key(|binding| binding.scope != Scope::Control);
        let entries = bindings.into_iter().map(|binding| Choice {
            key: binding.keys.first().copied(),
            ..Choice::new(binding.about, Deed::Act(binding.action))
        });
        let mut menu =
            Menu { anchor, run: Some(view.id), ..Menu::new(&view.chip, entries.collect()) };
        // When the run changes under an open menu, the mark stays on its entry.
        if let Some(Overlay::Menu(before)) = &self.overlay {
            let key = before.entries.get(before.marked).and_then(|entry| entry.key);
            menu.marked = menu
                .entries
                .iter()
                .position(|entry| entry.key == key)
                .unwrap_or(menu.entries.len().saturating_sub(1));
        }
        self.overlay = Some(Overlay::Menu(menu));
    }
}

fn can_apply(view: &RunView) -> bool {
    let new = view.finished_work().is_some_and(|work| view.work.applied.as_ref() != Some(work));
    new && view.branch.is_some() && !view.work.cleaned
}

fn apply(view: RunView) -> Question {
    let words = "The change is merged into the files of your checkout, and left uncommitted. If it \
                 conflicts, nothing is changed.";
    let body = [
        labelled("Branch", view.branch.as_deref().unwrap_or_default()),
        labelled("Changes", &view.work.stat.map(|stat| stat.to_string()).unwrap_or_default()),
        labelled("Checkout", &view.project.root.to_string()),
        vec![Para::default(), Para::new(words, PLAIN)],
    ];
    Question::confirm(
        "Apply the work?",
        body.concat(),
        "Apply it",
        Deed::Job(Job::Apply(view.into())),
    )
}

pub(super) fn stop(view: &RunView) -> Question {
    let words =
        "Its agents are interrupted, and it cannot be resumed. Nothing is closed or deleted.";
    let body = vec![Para::new(&view.title, PLAIN.bold()), Para::default(), Para::new(words, PLAIN)];
    Question::confirm("Stop the run?", body, "Stop it", Deed::Control(view.id, Control::Stop))
}

pub(super) fn permissions(view: &RunView) -> Menu {
    let modes = ApprovalMode::ALL.iter().map(|&mode| {
        let about = match mode {
            ApprovalMode::Default => "asks before edits and commands",
            ApprovalMode::AutoReview => "asks only about risky commands",
            ApprovalMode::Yolo => "never asks",
        };
        Choice::new(format!("{mode:12} {about}"), Deed::Control(view.id, Control::Mode { mode }))
    });
    let (label, mode) = match view.planning {
        true => ("Leave Plan mode", PlanMode::Exit),
        false => ("Enter Plan mode: no edits, no commands", PlanMode::Enter),
    };
    let plan = Choice::new(label, Deed::Control(view.id, Control::Plan { mode }));
    let marked = ApprovalMode::ALL.iter().position(|mode| *mode == view.approval_mode).unwrap_or(0);
    Menu { marked, ..Menu::new("Permissions", modes.chain([plan]).collect()) }
}
