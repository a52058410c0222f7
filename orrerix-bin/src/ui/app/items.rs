//! What each list holds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use orrerix_engine::{NoticeId, PaneId, RunId, RunView, StepView};

use super::{App, Tab};
use crate::ui::text::graph::{self, Node};

/// A row of a list. All but runs, notices and recipes are those of the run on the desk.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Item {
    Run(RunId),
    Notice(RunId, NoticeId),
    Task(String),
    Pane(PaneId),
    Helper(String),
    Step(String),
    Recipe(String),
    /// A recipe's file that cannot be used.
    Broken(usize),
}

pub(crate) struct Listed {
    pub(crate) item: Item,
    /// A step's part of its workflow's graph.
    pub(crate) node: Option<Node>,
}

impl From<Item> for Listed {
    fn from(item: Item) -> Self {
        Self { item, node: None }
    }
}

impl Item {
    pub(super) fn run(&self) -> Option<RunId> {
        match self {
            Self::Run(run) | Self::Notice(run, _) => Some(*run),
            _ => None,
        }
    }

    /// The pane in which it is, or was, worked on.
    pub(super) fn pane(&self, view: &RunView) -> Option<PaneId> {
        match self {
            Self::Pane(pane) => Some(*pane),
            Self::Helper(id) => view.helpers.iter().find(|helper| helper.id == *id)?.pane,
            Self::Step(id) => view.steps.iter().find(|step| step.id == *id)?.pane,
            Self::Task(id) => {
                view.helpers.iter().rfind(|it| it.work_item_id.as_ref() == Some(id))?.pane
            }
            _ => None,
        }
    }
}

impl App {
    pub(crate) fn listed(&self, tab: Tab) -> Vec<Listed> {
        let items: Vec<_> = match (tab, self.current()) {
            (Tab::Runs, _) => {
                let mut runs = self.newest(|_| true);
                runs.sort_by_key(|view| view.state.has_ended());
                runs.iter().map(|view| Item::Run(view.id)).collect()
            }
            (Tab::Sessions, _) => {
                // A conversation that was reopened is the same one.
                let mut groups = BTreeSet::new();
                let leads = self.newest(|view| view.lead.is_some()).into_iter();
                leads
                    .filter(|view| groups.insert(view.id.group))
                    .map(|view| Item::Run(view.id))
                    .collect()
            }
            (Tab::Inbox, _) => {
                let mut notices: Vec<_> =
                    self.runs.values().flat_map(|view| &view.needs_you).collect();
                notices.sort_by_key(|notice| (notice.reason.is_none(), Reverse(notice.at)));
                notices.iter().map(|notice| Item::Notice(notice.run, notice.id)).collect()
            }
            (Tab::Recipes, _) => {
                let found =
                    self.recipes.found.iter().map(|it| Item::Recipe(it.workflow.name().to_owned()));
                found.chain((0..self.recipes.broken.len()).map(Item::Broken)).collect()
            }
            (Tab::Tasks, Some(view)) => {
                let tasks = view.checklist.iter().flat_map(|list| &list.tasks);
                tasks.map(|task| Item::Task(task.id.clone())).collect()
            }
            (Tab::Agents, Some(view)) => return agents(view),
            _ => Vec::new(),
        };
        items.into_iter().map(Listed::from).collect()
    }
}

/// The run's own panes and steps, and then each helper with the steps that it has.
fn agents(view: &RunView) -> Vec<Listed> {
    let own = view.panes.iter().filter(|pane| pane.step.is_none() && pane.helper.is_none());
    let mut rows: Vec<Listed> = own.map(|pane| Item::Pane(pane.id).into()).collect();
    let mut workflows = BTreeMap::<_, Vec<_>>::new();
    for step in &view.steps {
        workflows
            .entry(step.id.rsplit_once('/').map_or("", |(owner, _)| owner))
            .or_default()
            .push(step);
    }
    rows.extend(workflows.remove("").into_iter().flat_map(graph_of));
    for helper in &view.helpers {
        rows.push(Item::Helper(helper.id.clone()).into());
        rows.extend(workflows.remove(helper.id.as_str()).into_iter().flat_map(graph_of));
    }
    rows.extend(workflows.into_values().flat_map(graph_of));
    rows
}

fn graph_of(mut steps: Vec<&StepView>) -> Vec<Listed> {
    steps.sort_by_key(|step| step.round);
    let places: BTreeMap<_, _> =
        steps.iter().enumerate().map(|(at, step)| (&step.id, at)).collect();
    let needs =
        |step: &&StepView| step.needs.iter().filter_map(|id| places.get(id).copied()).collect();
    let nodes = graph::draw(&steps.iter().map(needs).collect::<Vec<_>>());
    let row = |(step, node): (&&StepView, _)| Listed {
        item: Item::Step(step.id.clone()),
        node: Some(node),
    };
    steps.iter().zip(nodes).map(row).collect()
}
