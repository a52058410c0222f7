//! Runs and their parts, in words.

use std::borrow::Cow;

use orrerix_engine::{
    Entry, Fact, HelperStatus, HelperView, HoldView, PaneView, RequestView, RunView, StepStatus,
    StepView, StepWork, TaskView,
};
use orrerix_store::Found;

use super::{App, Item, Popup, plan_request};
use crate::commands::pick::pane_name;
use crate::terminal::print::local;
use crate::ui::text::{Para, Text, column, graph, labelled, lines, markdown, span};
use crate::ui::theme::{self, BAD, DIM, Mark, PLAIN, STRONG, WAITING};

/// The name of a run's repository or folder.
pub(crate) fn project_of(view: &RunView) -> Cow<'_, str> {
    view.project.root.file_name().unwrap_or(view.project.root.as_os_str()).to_string_lossy()
}

/// `CLI` or `CLI:MODEL`, or nothing for a command.
pub(crate) fn agent_of(pane: &PaneView) -> String {
    let model = pane.model.iter().map(|model| format!(":{model}"));
    pane.cli.iter().map(ToString::to_string).chain(model).collect()
}

pub(crate) fn who_asks(view: &RunView, request: &RequestView) -> String {
    match (view.panes.iter().find(|pane| Some(pane.id) == request.pane), &request.step) {
        (Some(pane), _) => format!("{} asks", pane_name(pane)),
        _ if Some(request.id) == plan_request(view) => "A plan waits".to_owned(),
        (None, Some(step)) => format!("{step} waits at its gate"),
        (None, None) => "The run asks".to_owned(),
    }
}

pub(super) fn hold_lines(hold: &HoldView) -> Vec<Para> {
    let times = [("Resets", hold.resets_at), ("Goes on", hold.lifts_at)].into_iter();
    let times = times.filter_map(|(label, at)| Some(labelled(label, &local(at?, "%a %H:%M"))));
    lines(&hold.detail, PLAIN).into_iter().chain(times.flatten()).collect()
}

/// The parts that are not empty, with a blank line between them.
fn sections(parts: impl IntoIterator<Item = Vec<Para>>) -> Vec<Para> {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join(&Para::default())
}

fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Vec<Para> {
    facts.into_iter().filter_map(|(label, text)| Some(labelled(label, &text?))).flatten().collect()
}

fn titled(title: impl AsRef<str>, style: ratatui::style::Style, body: Vec<Para>) -> Vec<Para> {
    [vec![Para::new(title, style.bold())], body].concat()
}

impl App {
    /// The task, what the run waits for, and its account.
    pub(super) fn overview(view: &RunView) -> Vec<Para> {
        let task = if view.lead.is_some() { &view.title } else { &view.task };
        let asked = |hold: &&HoldView| view.requests.iter().all(|it| it.text != hold.detail);
        let hold = view.hold.iter().filter(asked);
        let hold =
            hold.map(|hold| titled(format!("Held: {}", hold.reason), WAITING, hold_lines(hold)));
        let requests = view.requests.iter();
        let requests =
            requests.map(|it| titled(who_asks(view, it), WAITING, lines(&it.text, PLAIN)));
        let failure =
            view.failure.iter().map(|why| titled("It could not start", BAD, lines(why, PLAIN)));
        let state = Para {
            body: vec![
                span(&view.chip, theme::of_run(view)),
                span(format!("  run {}", view.id), DIM),
            ],
            ..labelled("State", "-").remove(0)
        };
        let plan_mode = if view.planning { "Plan mode, and then " } else { "" };
        let lead = view.lead.as_ref();
        let own = [
            ("Project", Some(view.project.root.to_string())),
            ("Permissions", Some(format!("{plan_mode}{}", view.approval_mode))),
            ("Goal", view.checklist.as_ref().map(|list| list.goal.clone())),
            ("Checklist", view.checklist.as_ref().map(|list| list.count.clone())),
            ("Plan", lead.and_then(|lead| lead.plan.as_ref()).map(ToString::to_string)),
            ("Messages", Some(view.messages.join("\n"))),
        ];
        let account = view.account().into_iter().map(|(label, text)| (label, Some(text)));
        let all = [vec![state], facts(own.into_iter().chain(account))].concat();
        sections(
            [lines(task, STRONG)]
                .into_iter()
                .chain(hold)
                .chain(requests)
                .chain(failure)
                .chain([all]),
        )
    }

    /// All that there is to say of a list's row, and a title for it.
    pub(crate) fn details(&self, item: &Item) -> Option<(String, Vec<Para>)> {
        let view = self.current();
        Some(match item {
            Item::Run(run) | Item::Notice(run, _) => {
                let view = self.runs.get(run)?;
                // The ending of a lead's earlier task is told only by its notice.
                let mut endings = view.needs_you.iter().filter(|it| it.reason.is_none());
                if !view.is_unfinished() {
                    endings.next_back();
                }
                let past = endings.find(|notice| Item::Notice(*run, notice.id) == *item);
                (
                    format!("Run {run}"),
                    past.map_or_else(|| Self::overview(view), |it| lines(&it.body, PLAIN)),
                )
            }
            Item::Task(id) => {
                let task = view?.checklist.as_ref()?.tasks.iter().find(|task| task.id == *id)?;
                (format!("Task {id}"), self.task(view?, task))
            }
            Item::Pane(id) => {
                let pane = view?.panes.iter().find(|pane| pane.id == *id)?;
                (
                    pane_name(pane).to_owned(),
                    sections([pane_facts(pane), self.last_words(Some(pane))]),
                )
            }
            Item::Helper(id) => {
                (id.clone(), self.helper(view?, view?.helpers.iter().find(|it| it.id == *id)?))
            }
            Item::Step(id) => {
                (id.clone(), step(view?, view?.steps.iter().find(|step| step.id == *id)?))
            }
            Item::Recipe(name) => (
                name.clone(),
                recipe(self.recipes.found.iter().find(|it| it.workflow.name() == name)?),
            ),
            Item::Broken(at) => {
                ("It cannot be used".to_owned(), lines(self.recipes.broken.get(*at)?, PLAIN))
            }
        })
    }

    pub(super) fn show_details(&mut self, item: &Item) {
        self.overlay = self.details(item).map(|(title, body)| Popup::new(title, body).into());
    }

    fn facts_so_far(&self) -> impl DoubleEndedIterator<Item = &Fact> {
        self.desk.iter().flat_map(|desk| &desk.journal).map(|entry| &entry.fact)
    }

    fn last_words(&self, of: Option<&PaneView>) -> Vec<Para> {
        let words = self.facts_so_far().rev().find_map(|fact| match fact {
            Fact::Reported { pane, summary, .. } if Some(*pane) == of.map(|it| it.id) => {
                Some(summary)
            }
            _ => None,
        });
        words.map(|words| markdown::render(words)).unwrap_or_default()
    }

    fn task(&self, view: &RunView, task: &TaskView) -> Vec<Para> {
        let own = facts([
            ("Status", Some(task.status.to_string())),
            ("Reason", task.blocked_reason.clone()),
        ]);
        let linked = view.helpers.iter().filter(|it| it.work_item_id.as_ref() == Some(&task.id));
        let linked = linked
            .map(|it| titled(format!("Linked work: {}", it.id), PLAIN, self.helper(view, it)));
        sections([lines(&task.title, STRONG), own].into_iter().chain(linked))
    }

    fn helper(&self, view: &RunView, helper: &HelperView) -> Vec<Para> {
        let pane = view.panes.iter().find(|pane| Some(pane.id) == helper.pane);
        let own = facts([
            ("Task", Some(helper.title.clone())),
            ("Status", Some(helper.status.to_string())),
            ("Runs on", pane.map(agent_of)),
            ("Branch", helper.branch.clone()),
            ("Item", helper.work_item_id.clone()),
            ("Used", pane.and_then(|pane| pane.usage).map(|usage| usage.to_string())),
        ]);
        let outcome = self.facts_so_far().rev().find_map(|fact| match fact {
            Fact::Helper { id, status: HelperStatus::Idle | HelperStatus::Failed, detail } => {
                (*id == helper.id).then(|| labelled("Outcome", detail))
            }
            _ => None,
        });
        sections([[own, outcome.unwrap_or_default()].concat(), self.last_words(pane)])
    }
}

fn pane_facts(pane: &PaneView) -> Vec<Para> {
    facts([
        ("Runs on", Some(agent_of(pane))),
        ("Program", Some(pane.pid.map_or("closed".to_owned(), |pid| format!("pid {pid}")))),
        ("Used", pane.usage.map(|usage| usage.to_string())),
    ])
}

fn step(view: &RunView, step: &StepView) -> Vec<Para> {
    let pane = view.panes.iter().find(|pane| Some(pane.id) == step.pane);
    let gate = view.requests.iter().find(|it| it.step.as_ref() == Some(&step.id));
    let tries =
        if step.attempts > 1 { format!(", attempt {}", step.attempts) } else { String::new() };
    let own = facts([
        ("Status", Some(format!("{}{tries}", step.status))),
        ("Runs on", pane.map(agent_of)),
        ("Asks", gate.map(|gate| gate.text.clone())),
        ("Error", step.error.clone()),
    ]);
    let answer = step.answer.as_deref().unwrap_or_default();
    let is_command = pane.is_some_and(|pane| pane.cli.is_none());
    sections([own, if is_command { lines(answer, PLAIN) } else { markdown::render(answer) }])
}

fn recipe(Found { workflow, source, path, .. }: &Found) -> Vec<Para> {
    let place = path.as_ref().map_or(source.to_string(), |path| path.display().to_string());
    let inputs = workflow.inputs().iter().map(|input| {
        let default =
            input.default.as_ref().map_or("required".to_owned(), |it| format!("default: {it}"));
        ("Input", Some(format!("{} ({default}) {}", input.name, input.description)))
    });
    let mut order: Vec<_> = workflow.steps().iter().enumerate().collect();
    order.sort_by_key(|(_, step)| step.round);
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, (at, _))| places[*at] = place);
    let needs = order.iter().map(|(_, step)| step.needs.iter().map(|need| places[*need]).collect());
    let width = order.iter().map(|(_, step)| step.id.as_str().len()).max().unwrap_or(0).min(24);
    let mut picture = Vec::new();
    for ((_, step), node) in order.iter().zip(graph::draw(&needs.collect::<Vec<_>>())) {
        let how = match &step.work {
            StepWork::Agent { profile, .. } => profile.to_string(),
            StepWork::Command(line) => format!("$ {line}"),
            _ => String::new(),
        };
        let mark = if step.gate.is_some() { Mark::NeedsYou } else { Mark::Pending };
        let gate = if step.gate.is_some() { ", after a gate" } else { "" };
        let name = column(step.id.as_str(), width + 2, PLAIN);
        picture.extend(
            node.link.map(|link| Para { literal: true, ..Para::new(link.trim_end(), DIM) }),
        );
        let lead = vec![span(node.left, DIM), mark.span(), span(node.right, DIM), name];
        picture.push(Para { lead, ..Para::new(how + gate, DIM) });
    }
    sections([
        lines(workflow.description(), PLAIN),
        facts([("From", Some(place))].into_iter().chain(inputs)),
        picture,
    ])
}

/// A run's journal.
pub(super) struct Log(pub(super) Vec<Entry>);

impl Text for Log {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn para(&self, at: usize) -> Cow<'_, Para> {
        let entry = &self.0[at];
        let style = match entry.fact {
            Fact::Step { status: StepStatus::Failed, .. }
            | Fact::Ran { passed: false, .. }
            | Fact::Denied { .. } => BAD,
            Fact::Held { .. } | Fact::Requested { .. } | Fact::Message { .. } => WAITING,
            Fact::Entered { .. } | Fact::Step { .. } | Fact::Ended { .. } => STRONG,
            _ => PLAIN,
        };
        let lead = vec![span(local(entry.at, "%H:%M:%S  "), DIM)];
        Cow::Owned(Para { lead, ..Para::new(entry.to_string(), style) })
    }
}
