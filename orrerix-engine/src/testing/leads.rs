//! Random Describe it runs, and what their leads and persons do.

use proptest::collection;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use super::invariants::require;
use super::moves::any_move;
use super::{Move, Step, Violation, World, literal, specs};
use crate::{
    Attendance, Control, DescribeSpec, Event, Fact, GroupSpec, HelperStatus, Intent, PlanMode,
    Recipe, Reply, Role, RunOptions, RunView, Signal, TaskStatus, ToolCall, Verdict, When,
};

/// Leads with any limits and checks, attended or headless, in repositories and plain folders.
pub fn leads() -> impl Strategy<Value = (GroupSpec, DescribeSpec)> {
    let attendance =
        select(vec![Attendance::Pane, Attendance::Pane, Attendance::Editor, Attendance::Headless]);
    let choices = (specs(), attendance, proptest::bool::weighted(0.2), any::<bool>());
    choices.prop_filter_map("a whole spec", |((group, steps), attendance, planning, continues)| {
        let task = (attendance == Attendance::Headless).then_some(steps.task);
        let (project, cli) = (group.project.clone(), Some(steps.work.agent.cli));
        let (_, mut lead) =
            RunOptions::default().describe(task, project, Recipe::default(), cli).ok()?;
        (lead.rounds, lead.bounds, lead.recipe) = (steps.rounds, steps.bounds, steps.recipe);
        (lead.attendance, lead.planning, lead.auto_continue.on) = (attendance, planning, continues);
        Some((group, lead))
    })
}

/// Histories of this many moves, among which are a lead's and those of its person.
pub fn lead_moves(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Move>> {
    let one = prop_oneof![
        60 => any_move(),
        22 => calls().prop_map(Move::LeadCalls),
        12 => signals().prop_map(Move::LeadSignals),
        6 => controls().prop_map(Move::Control),
    ];
    // Without these, an idle lead would be closed at once and would be taken to give no signals.
    (collection::vec(one, count), proptest::bool::weighted(0.8)).prop_map(|(moves, signals)| {
        let session = signals.then(|| Move::LeadSignals(Signal::Session(literal("lead"))));
        [Move::Show(true), Move::Settle].into_iter().chain(session).chain(moves).collect()
    })
}

fn calls() -> impl Strategy<Value = ToolCall> {
    let (worker, reviewer) = (
        json!({ "role": "worker", "task": "Work" }),
        json!({ "role": "reviewer", "task": "Review" }),
    );
    let tasks = |status: &str| {
        json!({ "tasks": [
            { "id": "a", "title": "One", "status": status },
            { "id": "b", "title": "Two", "status": "in_progress" },
        ] })
    };
    let steps = json!([
        { "id": "a", "task": "Look", "work_item_id": "a" },
        { "id": "mend", "task": "Mend", "agent": "edit", "input_from": ["a"], "gate": "Go on?" },
    ]);
    let calls = [
        ("spawn_agent", worker.clone()),
        ("spawn_agent", json!({ "role": "worker", "task": "Work", "work_item_id": "a" })),
        ("spawn_agent", json!({ "role": "worker", "task": "Help", "in": "worker-1" })),
        ("spawn_agent", json!({ "role": "worker", "task": "Work", "base": "unknown" })),
        ("spawn_agent", json!({ "role": "planner", "task": "Plan" })),
        ("spawn_agent", reviewer.clone()),
        ("fanout", json!({ "agents": [worker, reviewer] })),
        ("fanout", json!({ "agents": [worker, reviewer] })),
        ("send_input", json!({ "id": "worker-1", "text": "Mend it" })),
        ("send_input", json!({ "id": "worker-1", "text": "Mend it" })),
        ("send_input", json!({ "id": "reviewer-1", "text": "Look again" })),
        ("get_output", json!({ "id": "worker-1" })),
        ("close_agent", json!({ "id": "worker-1" })),
        ("close_agent", json!({ "id": "workflow-1" })),
        ("run_workflow", json!({ "steps": steps })),
        ("write_tasks", tasks("pending")),
        ("write_tasks", tasks("cancelled")),
        ("propose_plan", json!({ "plan": "A plan" })),
        ("propose_plan", json!({ "plan": "A plan" })),
        ("report", json!({ "outcome": "done", "summary": "Words" })),
    ];
    select(
        calls
            .into_iter()
            .filter_map(|(name, args)| ToolCall::parse(name, args).ok())
            .collect::<Vec<_>>(),
    )
}

fn signals() -> impl Strategy<Value = Signal> {
    let rare = select(vec![
        Signal::Prompted(Some("continue".to_owned())),
        Signal::Prompted(None),
        Signal::Said("Which one?".to_owned()),
        Signal::Compacted,
        Signal::Stopped,
    ]);
    prop_oneof![Just(Signal::TurnEnded), rare]
}

fn controls() -> impl Strategy<Value = Control> {
    select(vec![
        Control::Say { text: literal("Go on"), when: When::NextTurn },
        Control::Say { text: literal("Mind the tests"), when: When::Now },
        Control::Plan { mode: PlanMode::Enter },
        Control::Plan { mode: PlanMode::Clear },
        Control::Approve { request: None, fresh: true },
        Control::AutoContinue { on: true },
        Control::CloseHelper { id: "worker-1".to_owned() },
        Control::Reopen { attendance: Attendance::Pane },
    ])
}

fn is_at_work(status: HelperStatus) -> bool {
    matches!(status, HelperStatus::Waiting | HelperStatus::Working | HelperStatus::Checking)
}

impl World {
    /// What must hold of Plan mode, and of a lead's helpers and checklist.
    pub(super) fn check_lead(
        &mut self,
        was: Option<&RunView>,
        view: &RunView,
        step: &Step,
    ) -> Result<(), Violation> {
        if let Some(was) = was.filter(|was| was.planning && view.planning) {
            let acts = matches!(&step.event, Event::Attempt(_, attempt) if match &attempt.intent {
                // Telling which other commands only read takes the very rules that are being judged.
                Intent::Command(text) => text.starts_with("make"),
                other => matches!(other, Intent::Edit(_) | Intent::Delegate),
            });
            let denied =
                matches!(step.outcome.reply, Ok(Reply::Verdict(Verdict::Deny(_))) | Err(_));
            let opened =
                view.helpers.iter().any(|new| was.helpers.iter().all(|old| old.id != new.id));
            require((!acts || denied) && !opened, Violation::PlanModeBreached)?;
        }
        let working = |role| {
            let helpers = view
                .helpers
                .iter()
                .filter(move |it| it.role == Some(role) && it.status == HelperStatus::Working);
            helpers.filter_map(|helper| helper.branch.as_ref())
        };
        let clash =
            working(Role::Worker).any(|branch| working(Role::Reviewer).any(|it| it == branch));
        require(!clash, Violation::TwoTurns)?;
        let ended = step.outcome.journal.iter().any(|entry| entry.fact == Fact::TaskEnded);
        let idle = ended || view.lead.as_ref().is_some_and(|lead| !lead.on_task);
        require(
            !idle || !view.helpers.iter().any(|it| is_at_work(it.status)),
            Violation::OffTheClock,
        )?;
        let items = view.checklist.iter().flat_map(|list| &list.tasks);
        let begun = items.filter(|item| item.status == TaskStatus::InProgress).count();
        require(begun <= 1, Violation::LimitPassed("items in progress"))?;
        for workspace in view.workspaces.iter().filter(|it| it.work.commit.is_some()) {
            let work = workspace.work.rounds.last();
            let checked = workspace
                .checks
                .iter()
                .all(|it| it.passed == Some(true) && it.tree.as_ref() == work);
            require(
                checked && self.files_in(workspace.work.number).branch() == work,
                Violation::OtherContent,
            )?;
        }
        Ok(())
    }
}
