//! A group's checklist: a goal and a flat list of items, which its lead writes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::{Core, Cx};
use crate::id::TextId;
use crate::text::{given, head, list, quote, title};
use crate::{ChecklistView, Fact, TaskDraft, TaskStatus, TaskView, WriteTasks};

const ITEMS: usize = 1_000;
/// In characters: of an id, and of a goal, a title or a reason.
const ID: usize = 64;
const TEXT: usize = 2_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Checklist {
    pub(crate) goal: String,
    pub(crate) items: Vec<TaskView>,
    /// What the last helper to work on an item reported, by the item's id.
    results: BTreeMap<String, TextId>,
    /// How many ids have been given out. None is given twice.
    named: u32,
    /// Whether the lead's turn has ended with nothing left to do.
    complete: bool,
}

impl Checklist {
    pub(crate) fn unfinished(&self) -> impl Iterator<Item = &TaskView> {
        self.items.iter().filter(|item| item.status.is_unfinished())
    }

    /// An item, with any earlier result.
    pub(crate) fn item(&self, id: &str) -> Option<(&TaskView, Option<TextId>)> {
        Some((self.items.iter().find(|item| item.id == id)?, self.results.get(id).copied()))
    }

    fn count(&self, status: TaskStatus) -> usize {
        self.items.iter().filter(|item| item.status == status).count()
    }

    /// Such as `Tasks 1/2 · 1 cancelled`.
    fn tally(&self) -> String {
        let tally = format!("Tasks {}/{}", self.count(TaskStatus::Completed), self.items.len());
        match self.count(TaskStatus::Cancelled) {
            0 => tally,
            cancelled => format!("{tally} · {cancelled} cancelled"),
        }
    }

    fn summary(&self) -> Option<&'static str> {
        self.complete.then(|| match self.count(TaskStatus::Completed) {
            0 => "Goal ended: all tasks cancelled",
            _ => "Tasks complete",
        })
    }

    pub(crate) fn view(&self) -> ChecklistView {
        let active = self.items.len() - self.count(TaskStatus::Cancelled);
        ChecklistView {
            goal: self.goal.clone(),
            tasks: self.items.clone(),
            count: self.tally(),
            chip: format!("tasks: {}/{active}", self.count(TaskStatus::Completed)),
            summary: self.summary().map(str::to_owned),
        }
    }

    /// The whole of it, for an agent to read.
    pub(crate) fn in_words(&self) -> String {
        let goal = (!self.goal.is_empty()).then(|| format!("Goal: {}", self.goal));
        let items = self.items.iter().map(|TaskView { id, title, status, blocked_reason }| {
            let reason = blocked_reason.as_ref().map(|why| format!(" (blocked by: {why})"));
            format!("- `{id}` [{status}] {title}{}", reason.unwrap_or_default())
        });
        goal.into_iter().chain(items).collect::<Vec<_>>().join("\n")
    }

    /// This list as the lead has written it anew. An item without an id that has the title of an
    /// old one is that one.
    fn rewritten(&self, WriteTasks { goal, tasks }: WriteTasks) -> Result<Self, String> {
        let goal = goal.map_or_else(|| Ok(self.goal.clone()), |goal| short("the goal", &goal))?;
        let mut taken = check_ids(&tasks)?;
        let mut namesakes = BTreeMap::<&str, VecDeque<&String>>::new();
        for old in self.items.iter().filter(|old| !taken.contains(&old.id)) {
            namesakes.entry(&old.title).or_default().push_back(&old.id);
        }
        taken.extend(self.items.iter().map(|old| old.id.clone()));
        let (mut named, mut items) = (self.named, Vec::new());
        for TaskDraft { id, title, status, blocked_reason } in tasks {
            let title = short("a title", &title)?;
            let reason = blocked_reason.filter(|_| status == TaskStatus::Blocked);
            let blocked_reason = reason.map(|why| short("a reason", &why)).transpose()?;
            if title.is_empty() {
                return Err("an item has no title; say what is to be done".to_owned());
            } else if status == TaskStatus::Blocked && blocked_reason.iter().all(String::is_empty) {
                return Err(format!(
                    "`{}` is blocked, so give it a `blocked_reason`",
                    self::title(&title)
                ));
            }
            let old = || namesakes.get_mut(title.as_str())?.pop_front().cloned();
            let id = given(id.as_deref()).map(str::to_owned).or_else(old).unwrap_or_else(|| {
                loop {
                    named += 1;
                    let id = format!("t{named}");
                    if !taken.contains(&id) {
                        break id;
                    }
                }
            });
            items.push(TaskView { id, title, status, blocked_reason });
        }
        let kept = items.iter().filter_map(|it| Some((it.id.clone(), *self.results.get(&it.id)?)));
        let next = Self { goal, results: kept.collect(), items, named, complete: false };
        match next.count(TaskStatus::InProgress) {
            0 | 1 => Ok(next),
            _ => {
                let all = next.items.iter().filter(|it| it.status == TaskStatus::InProgress);
                let all = list(all.map(|item| format!("`{}`", title(&item.title))));
                Err(format!(
                    "only one item can be `in_progress`, and these are: {all}; make the others `pending`"
                ))
            }
        }
    }
}

fn short(what: &str, text: &str) -> Result<String, String> {
    match head(text, TEXT) {
        Some(_) => Err(format!("{what} may have {TEXT} characters; shorten `{}`", title(text))),
        None => Ok(text.trim().to_owned()),
    }
}

fn check_ids(tasks: &[TaskDraft]) -> Result<BTreeSet<String>, String> {
    if tasks.len() > ITEMS {
        return Err(format!("a checklist may have {ITEMS} items; join some of them"));
    }
    let mut ids = BTreeSet::new();
    for id in tasks.iter().filter_map(|task| given(task.id.as_deref())) {
        if head(id, ID).is_some() || id.contains(char::is_control) {
            return Err(format!(
                "an id takes {ID} characters on one line; leave it out to be given one"
            ));
        } else if !ids.insert(id.to_owned()) {
            return Err(format!("two items have the id `{id}`; leave it out for a new item"));
        }
    }
    Ok(ids)
}

impl Core {
    /// The checklist, if it has items.
    pub(crate) fn checklist(&self) -> Option<&Checklist> {
        self.checklists.get(()).filter(|checklist| !checklist.items.is_empty())
    }

    /// The item that a helper or a step is to be linked to. With no checklist there is none.
    pub(crate) fn link(&self, id: Option<&str>) -> Result<Option<String>, String> {
        let Some((checklist, id)) = self.checklist().zip(given(id)) else { return Ok(None) };
        checklist.item(id).map(|(item, _)| Some(item.id.clone())).ok_or_else(|| {
            let ids: Vec<_> = checklist.items.iter().map(|item| item.id.as_str()).collect();
            format!("the checklist has no item `{}`; its ids are: {}", title(id), ids.join(", "))
        })
    }
}

impl Cx<'_> {
    fn store_checklist(&mut self, checklist: Checklist) {
        let words = match checklist.summary() {
            _ if checklist.items.is_empty() => "the checklist is cleared".to_owned(),
            Some(summary) => format!("{summary} ({})", checklist.tally()),
            None => checklist.tally(),
        };
        self.record(Fact::Checklist {
            total: checklist.items.len(),
            completed: checklist.count(TaskStatus::Completed),
            blocked: checklist.count(TaskStatus::Blocked),
            cancelled: checklist.count(TaskStatus::Cancelled),
            summary: words,
        });
        self.core.checklists.insert((), checklist);
    }

    /// Replaces the checklist, or says why not and changes nothing.
    pub(crate) fn write_checklist(&mut self, written: WriteTasks) -> Result<(), String> {
        let next =
            self.core.checklists.get(()).unwrap_or(&Checklist::default()).rewritten(written)?;
        self.store_checklist(next);
        Ok(())
    }

    pub(crate) fn clear_checklist(&mut self) {
        if let Some(&Checklist { named, .. }) = self.core.checklist() {
            self.store_checklist(Checklist { named, ..Checklist::default() });
        }
    }

    /// Completes the checklist if nothing is left of it.
    pub(crate) fn complete_checklist(&mut self) {
        let due = |it: &&Checklist| !it.complete && it.unfinished().next().is_none();
        if let Some(checklist) = self.core.checklist().filter(due) {
            self.store_checklist(Checklist { complete: true, ..checklist.clone() });
        }
    }

    /// A linked helper or step has succeeded with this report, or failed for this reason. An item
    /// that has been removed or cancelled meanwhile is left alone.
    pub(crate) fn finish_item(&mut self, id: Option<&str>, result: Result<Option<TextId>, &str>) {
        let Some((id, mut checklist)) =
            id.and_then(|id| Some((id, self.core.checklist()?.clone())))
        else {
            return;
        };
        let open = |item: &&mut TaskView| item.id == id && item.status != TaskStatus::Cancelled;
        let Some(item) = checklist.items.iter_mut().find(open) else { return };
        item.status = if result.is_ok() { TaskStatus::Completed } else { TaskStatus::Blocked };
        item.blocked_reason = result.err().map(|why| quote(head(why, TEXT / 2).unwrap_or(why)));
        checklist.results.extend(result.ok().flatten().map(|report| (id.to_owned(), report)));
        checklist.complete = false;
        self.store_checklist(checklist);
    }
}
