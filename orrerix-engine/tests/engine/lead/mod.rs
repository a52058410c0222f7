//! Describe it, Plan mode and the checklist. Each test is named for the rule that it pins.

mod briefs;
mod capacity;
mod checklist;
mod closing;
mod continuing;
mod desks;
mod helpers;
mod mail;
mod plan_mode;
mod reopening;
mod replies;
mod resting;
mod tasks;
mod workflows;

use orrerix_engine::testing::World;
use orrerix_engine::{
    Control, DescribeSpec, Event, Fact, GroupSpec, HelperStatus, Intent, LeadView, PaneId,
    PlanMode, Recipe, Refusal, Reply, Report, ReportOutcome, Role, RunOptions, Signal, Span,
    ToolCall, ToolReply, Verdict, When,
};
use serde_json::{Value, json};

use crate::support::*;

const LEAD: Role = Role::Lead;

/// A lead with these options, which is headless if it has a task.
fn describe(options: Value, task: Option<&str>) -> (GroupSpec, DescribeSpec) {
    let (group, steps) = specs(json!({}));
    let options: RunOptions = serde_json::from_value(options).unwrap();
    let task = task.map(|task| task.parse().unwrap());
    options.describe(task, group.project, Recipe::default(), Some(steps.work.agent.cli)).unwrap()
}

/// An open lead that gives signals, and that a frontend shows unless it is headless.
fn open_with((group, lead): (GroupSpec, DescribeSpec)) -> Run {
    let shown = lead.task.is_none();
    let mut run = Run(World::start_describe(group, lead));
    run.send_and_settle(Event::Shown(shown)).unwrap();
    run.has_session(LEAD, "lead");
    run
}

fn open(options: Value) -> Run {
    open_with(describe(options, None))
}

/// A lead that has just been asked for something in its pane.
fn asked(options: Value) -> Run {
    let mut run = open(options);
    run.prompt("Fix the login");
    run
}

/// A lead that has opened `worker-1`, and has ended its turn.
fn delegating(options: Value) -> Run {
    let mut run = asked(options);
    run.spawn("worker");
    run.end_turn();
    run
}

impl Run {
    fn lead(&self) -> LeadView {
        self.view().lead.unwrap()
    }

    fn prompt(&mut self, text: &str) {
        self.signal(LEAD, Signal::Prompted(Some(text.to_owned()))).unwrap();
    }

    fn say(&mut self, text: &str, when: When) {
        self.control(Control::Say { text: text.parse().unwrap(), when }).unwrap();
    }

    fn end_turn(&mut self) {
        self.signal(LEAD, Signal::TurnEnded).unwrap();
    }

    fn plan_mode(&mut self, mode: PlanMode) {
        self.control(Control::Plan { mode }).unwrap();
    }

    /// How many texts the lead has been sent.
    fn letters(&self) -> usize {
        self.texts(LEAD).len()
    }

    fn try_tool(&mut self, name: &str, arguments: Value) -> Result<ToolReply, Refusal> {
        match self.call(LEAD, ToolCall::parse(name, arguments).unwrap())? {
            Reply::Tool(reply) => Ok(reply),
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    fn tool(&mut self, name: &str, arguments: Value) -> ToolReply {
        self.try_tool(name, arguments).unwrap()
    }

    /// Makes a call that must be refused and change nothing, and gives the reason.
    #[track_caller]
    fn refused(&mut self, name: &str, arguments: Value) -> String {
        let (before, steps) = (self.view(), self.history().len());
        let why = self.try_tool(name, arguments).unwrap_err().to_string();
        let mut after = self.view();
        after.updated_at = before.updated_at;
        assert_eq!(after, before);
        assert!(self.history()[steps..].iter().all(|step| step.outcome.actions.is_empty()));
        why
    }

    #[track_caller]
    fn spawn(&mut self, role: &str) -> String {
        self.tool("spawn_agent", json!({ "role": role, "task": "Mend the login" })).id.unwrap()
    }

    #[track_caller]
    fn send_input(&mut self, id: &str, text: &str) {
        self.tool("send_input", json!({ "id": id, "text": text }));
    }

    #[track_caller]
    fn done(&mut self, summary: &str) {
        self.report(LEAD, Done, summary).unwrap();
        let _ = self.signal(LEAD, Signal::TurnEnded);
    }

    /// The pane of a helper or of a step.
    #[track_caller]
    fn pane_of(&self, id: &str) -> PaneId {
        let mut panes = self.view().panes.into_iter();
        panes.rfind(|it| it.helper.as_deref().or(it.step.as_deref()) == Some(id)).unwrap().id
    }

    #[track_caller]
    fn status(&self, id: &str) -> HelperStatus {
        self.view().helpers.iter().find(|helper| helper.id == id).unwrap().status
    }

    #[track_caller]
    fn told(&self, id: &str) -> Vec<&str> {
        self.texts_to(Some(self.pane_of(id)))
    }

    #[track_caller]
    fn last_told(&self, id: &str) -> &str {
        self.told(id).pop().unwrap()
    }

    fn is_live(&self, id: &str) -> bool {
        self.view().panes.iter().any(|pane| pane.id == self.pane_of(id) && pane.pid.is_some())
    }

    #[track_caller]
    fn signals(&mut self, id: &str, signal: Signal) {
        let pane = self.pane_of(id);
        self.send_and_settle(Event::Signal(pane, signal)).unwrap();
    }

    fn calls(&mut self, id: &str, call: ToolCall) -> Result<Reply, Refusal> {
        let pane = self.pane_of(id);
        self.send_and_settle(Event::Call(pane, call))
    }

    #[track_caller]
    fn reports(&mut self, id: &str, outcome: ReportOutcome, summary: &str) {
        self.calls(id, ToolCall::Report(Report::new(outcome, summary))).unwrap();
    }

    fn edits(&mut self, id: &str, file: &str) {
        let pane = self.pane_of(id);
        self.files_of(pane).edit(file);
    }

    /// The worker changes a file and reports.
    #[track_caller]
    fn finishes(&mut self, id: &str) {
        self.edits(id, "src/login.rs");
        self.reports(id, Done, "It is mended.");
    }

    /// Runs shell text in a pane, and gives the reason if that is denied.
    fn denial(&mut self, pane: PaneId, command: &str) -> Option<String> {
        match self.attempts(pane, "Bash", Intent::Command(command.to_owned())) {
            Reply::Verdict(Verdict::Allow) => None,
            Reply::Verdict(Verdict::Deny(why)) => Some(why),
            other => panic!("{other:?}"),
        }
    }

    /// Writes a checklist whose items `t1`, `t2` and so on have these statuses.
    #[track_caller]
    fn write_tasks(&mut self, statuses: &[&str]) {
        let item = |(number, status): (u32, &&str)| json!({ "title": format!("Item {number}"), "status": status, "blocked_reason": "No key" });
        let tasks: Vec<_> = (1..).zip(statuses).map(item).collect();
        self.tool("write_tasks", json!({ "goal": "A working login", "tasks": tasks }));
    }

    fn item_statuses(&self) -> Vec<&'static str> {
        let items = self.view().checklist.into_iter().flat_map(|list| list.tasks);
        items.map(|item| item.status.as_str()).collect()
    }
}
