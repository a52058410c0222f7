//! The rules of the format: from a parsed document to a workflow, or to all of its problems.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use serde_json::Value;

use super::fields::{Field, Problems};
use super::problem::{PathPart, Problem, hint, quoted};
use super::{
    BUILT_IN_PROFILES, Budget, DEFAULT_ATTEMPTS, DEFAULT_CONCURRENCY, Input, MAX_ATTEMPTS,
    MAX_CONCURRENCY, MAX_STEPS, MAX_TIMEOUT_SECS, ResultSchema, Schedule, StepId, StepWork,
    Workflow, WorkflowStep, check_name, inputs, order,
};
use crate::Span;

const TOP_KEYS: &[&str] =
    &["name", "description", "schedule", "budget", "inputs", "steps", "$schema"];
const BUDGET_KEYS: &[&str] = &["max_tokens", "max_children", "max_concurrency", "timeout_secs"];
const INPUT_KEYS: &[&str] = &["description", "default"];
const STEP_KEYS: &[&str] = &[
    "id",
    "agent",
    "task",
    "run",
    "needs",
    "input_from",
    "gate",
    "timeout_secs",
    "retry",
    "result_schema",
    "work_item_id",
];

/// A hint compares a name with every step's, so only the first problems get one.
const HINTED: usize = 20;

/// Where a document comes from. What `File` or `Agent` accepts, `Serde` does too, so that every
/// workflow can be stored and read back.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// A person wrote it. Its profiles and its placeholders are checked as well.
    File { profiles: &'a [String] },
    /// An agent passed it. It may run no command.
    Agent,
    /// It is being deserialised.
    Serde,
}

pub(super) fn workflow(
    document: &Value,
    name: &str,
    origin: Origin<'_>,
) -> Result<Workflow, Vec<Problem>> {
    let mut reader = Reader { origin, problems: Problems::default() };
    let workflow = reader.workflow(&Field { value: document, path: Vec::new() }, name);
    workflow.filter(|_| reader.problems.0.is_empty()).ok_or(reader.problems.0)
}

/// Where a value is wrong, a method goes on with its default or gives nothing. Either way it notes
/// a problem, so what it gives is thrown away.
struct Reader<'a> {
    origin: Origin<'a>,
    problems: Problems,
}

/// The index of each step, by its id.
type Ids = BTreeMap<String, usize>;

impl Reader<'_> {
    fn workflow(&mut self, top: &Field<'_>, name: &str) -> Option<Workflow> {
        if top.value.is_null() {
            self.problems.note(top, NO_STEPS);
            return None;
        }
        self.problems.table(top, TOP_KEYS).then_some(())?;
        let name = self.name(top, name);
        let description = top.get("description").and_then(|field| self.problems.text(&field));
        let schedule = top.get("schedule").and_then(|field| self.schedule(&field));
        let budget = top.get("budget").and_then(|field| self.budget(&field));
        let declared = top.get("inputs").and_then(|field| self.inputs(&field));
        let steps = self.steps(top)?;
        Some(Workflow {
            name: name?,
            description: description.unwrap_or_default(),
            schedule: schedule.unwrap_or_default(),
            budget: budget.unwrap_or_default(),
            inputs: inputs::gather(declared.unwrap_or_default(), &steps),
            steps,
        })
    }

    fn name(&mut self, top: &Field<'_>, otherwise: &str) -> Option<String> {
        let (field, name, what) = match top.get("name") {
            Some(field) => (field.clone(), self.problems.text(&field)?, "the name of a workflow"),
            None => (top.clone(), otherwise.to_owned(), "its name, so give the workflow a `name`"),
        };
        self.problems.checked(&field, check_name(what, &name)).map(|()| name)
    }

    fn schedule(&mut self, field: &Field<'_>) -> Option<Schedule> {
        let word = self.problems.text(field)?;
        let unknown = |_| {
            let hint = hint(&word, "the schedules", Schedule::ALL.iter().map(|one| one.as_str()));
            format!("unknown schedule {}; {hint}", quoted(&word))
        };
        self.problems.checked(field, word.parse().map_err(unknown))
    }

    fn budget(&mut self, table: &Field<'_>) -> Option<Budget> {
        self.problems.table(table, BUDGET_KEYS).then_some(())?;
        let max_concurrency = self.count(table, "max_concurrency", MAX_CONCURRENCY);
        Some(Budget {
            max_tokens: table.get("max_tokens").and_then(|field| self.problems.large_count(&field)),
            max_children: self.count(table, "max_children", u32::MAX),
            max_concurrency: max_concurrency.unwrap_or(DEFAULT_CONCURRENCY),
            timeout: self.timeout(table),
        })
    }

    fn count(&mut self, table: &Field<'_>, key: &str, max: u32) -> Option<NonZeroU32> {
        self.problems.count(&table.get(key)?, max)
    }

    fn timeout(&mut self, table: &Field<'_>) -> Option<Span> {
        let seconds = self.count(table, "timeout_secs", MAX_TIMEOUT_SECS)?;
        Some(Span::seconds(seconds.get().into()))
    }

    fn inputs(&mut self, table: &Field<'_>) -> Option<Vec<Input>> {
        let entries = self.problems.any_table(table)?.iter().map(|(name, value)| {
            let field = table.child(PathPart::Key(name.clone()), value);
            self.problems.checked(&field, inputs::check_key(name));
            if !value.is_null() {
                self.problems.table(&field, INPUT_KEYS);
            }
            let mut text = |key| field.get(key).and_then(|field| self.problems.text(&field));
            let description = text("description").unwrap_or_default();
            Input { name: name.clone(), description, default: text("default") }
        });
        Some(entries.collect())
    }

    fn steps(&mut self, top: &Field<'_>) -> Option<Vec<WorkflowStep>> {
        let Some(list) = top.get("steps") else {
            self.problems.note(top, NO_STEPS);
            return None;
        };
        match list.value.as_array().map(Vec::len) {
            Some(0) => self.problems.note(&list, NO_STEPS),
            Some(count) if count > MAX_STEPS => {
                let message = format!("there are {count} steps; a workflow may have {MAX_STEPS}");
                self.problems.note(&list, message);
                return None;
            }
            _ => {}
        }
        let mut tables =
            self.problems.list(&list, "a list of steps (in TOML, each under [[steps]])");
        tables.retain(|table| self.problems.table(table, STEP_KEYS));

        let mut ids = Ids::new();
        let own_ids: Vec<_> = tables
            .iter()
            .enumerate()
            .map(|(index, table)| self.id(table, index, &mut ids))
            .collect();
        let (needs, input_from): (Vec<_>, Vec<_>) =
            tables.iter().enumerate().map(|(index, table)| self.links(table, index, &ids)).unzip();
        let (rounds, cycles) = order::rounds(&needs);
        for cycle in cycles {
            self.cycle(&cycle, &tables, &own_ids, &ids);
        }

        let parts = tables.iter().zip(own_ids).zip(needs).zip(input_from).zip(rounds);
        let steps = parts.filter_map(|((((table, id), needs), input_from), round)| {
            let work = self.work(table);
            let (gate, timeout) = (self.gate(table), self.timeout(table));
            let max_attempts = self.attempts(table).unwrap_or(DEFAULT_ATTEMPTS);
            let result_schema = table
                .get("result_schema")
                .and_then(|field| ResultSchema::read(&field, &mut self.problems));
            let work_item_id = table.get("work_item_id").and_then(|it| self.problems.text(&it));
            let (id, work) = (id?, work?);
            Some(WorkflowStep {
                id,
                work,
                needs,
                input_from,
                round,
                gate,
                timeout,
                max_attempts,
                result_schema,
                work_item_id,
            })
        });
        Some(steps.collect())
    }

    fn id(&mut self, table: &Field<'_>, index: usize, ids: &mut Ids) -> Option<StepId> {
        let Some(field) = table.get("id") else {
            self.problems.note(table, "this step has no `id`; give it a short name of its own");
            return None;
        };
        let text = self.problems.text(&field)?;
        let id = self.problems.checked(&field, text.parse::<StepId>())?;
        if *ids.entry(text).or_insert(index) != index {
            let repeated = quoted(id.as_str());
            self.problems
                .note(&field, format!("the id {repeated} is repeated; give each step its own"));
        }
        Some(id)
    }

    /// All that a step needs, and those among them whose answers it takes.
    fn links(&mut self, table: &Field<'_>, own: usize, ids: &Ids) -> (Vec<usize>, Vec<usize>) {
        let [needs, input_from] = ["needs", "input_from"].map(|key| {
            let wanted = "a list of step ids, such as [\"one\", \"two\"]";
            let items = table.get(key).map(|list| self.problems.list(&list, wanted));
            let items = items.unwrap_or_default();
            items.iter().filter_map(|item| self.link(item, own, ids)).collect::<Vec<_>>()
        });
        (distinct(needs.iter().chain(&input_from)), distinct(input_from.iter()))
    }

    fn link(&mut self, item: &Field<'_>, own: usize, ids: &Ids) -> Option<usize> {
        let id = self.problems.text(item)?;
        let message = match ids.get(&id) {
            Some(&index) if index != own => return Some(index),
            Some(_) => format!("step {} waits for itself; remove it from this list", quoted(&id)),
            None if self.problems.0.len() >= HINTED || ids.is_empty() => {
                format!("unknown step {}; name the `id` of another step", quoted(&id))
            }
            None => {
                let hint = hint(&id, "the steps", ids.keys().map(String::as_str));
                format!("unknown step {}; {hint}", quoted(&id))
            }
        };
        self.problems.note(item, message);
        None
    }

    fn cycle(
        &mut self,
        cycle: &order::Cycle,
        tables: &[Field<'_>],
        own_ids: &[Option<StepId>],
        ids: &Ids,
    ) {
        let [first, second, ..] = cycle.start[..] else { return };
        let name = |step: &usize| quoted(own_ids[*step].as_ref().map_or("", StepId::as_str));
        let chain = cycle.start[1..].iter().map(name).collect::<Vec<_>>().join(", which needs ");
        let back = match cycle.length - cycle.start.len() {
            0 => "which needs".to_owned(),
            more => format!("and so on through {more} more, back to"),
        };
        let message = format!(
            "these steps form a cycle: {start} needs {chain}, {back} {start}; remove one of those \
             needs",
            start = name(&first)
        );
        let names_second = |list: &Field<'_>| {
            let mut items = list.value.as_array().into_iter().flatten().filter_map(Value::as_str);
            items.any(|id| ids.get(id) == Some(&second))
        };
        let mut lists =
            ["needs", "input_from"].into_iter().filter_map(|key| tables[first].get(key));
        self.problems.note(lists.find(names_second).as_ref().unwrap_or(&tables[first]), message);
    }

    fn work(&mut self, table: &Field<'_>) -> Option<StepWork> {
        let Some(run) = table.get("run") else {
            let profile = match table.get("agent") {
                Some(field) => self.profile(&field),
                None => Some(BUILT_IN_PROFILES[0].to_owned()),
            };
            let Some(task) = table.entry("task") else {
                self.problems.note(table, "this step has no `task`; say what its agent is to do");
                return None;
            };
            let task = self.template(&task, "say what the step's agent is to do");
            return Some(StepWork::Agent { profile: profile?, task: task? });
        };
        if let Origin::Agent = self.origin {
            let message = "only a saved workflow may use `run`; give this step a `task` instead";
            self.problems.note(&run, message);
            return None;
        }
        for key in ["task", "agent"] {
            if let Some(field) = table.get(key) {
                let message = format!("a step with `run` has no `{key}`; remove one of the two");
                self.problems.note(&field, message);
            }
        }
        let command = self.problems.text(&run)?;
        self.problems.checked(&run, command.parse()).map(StepWork::Command)
    }

    fn profile(&mut self, field: &Field<'_>) -> Option<String> {
        let profile = self.problems.prose(field, "name a profile, or remove the key")?;
        if let Origin::File { profiles } = self.origin {
            let known = BUILT_IN_PROFILES.into_iter().chain(profiles.iter().map(String::as_str));
            if !known.clone().any(|known| known == profile) {
                let hint = hint(&profile, "the profiles", known);
                self.problems.note(field, format!("unknown profile {}; {hint}", quoted(&profile)));
            }
        }
        Some(profile)
    }

    /// In YAML, a gate whose question was forgotten is null. It must not pass for no gate.
    fn gate(&mut self, table: &Field<'_>) -> Option<String> {
        let field = match self.origin {
            Origin::File { .. } => table.entry("gate")?,
            Origin::Agent | Origin::Serde => table.get("gate")?,
        };
        let mend = "write the question to ask before the step starts, or remove the key";
        if field.value.is_boolean() {
            self.problems.note(&field, format!("`gate` cannot be {}; {mend}", field.value));
            return None;
        }
        self.template(&field, mend)
    }

    /// A text that may hold placeholders.
    fn template(&mut self, field: &Field<'_>, mend: &str) -> Option<String> {
        let text = self.problems.prose(field, mend)?;
        if let Origin::File { .. } = self.origin {
            for why in inputs::malformed(&text) {
                self.problems.note(field, why);
            }
        }
        Some(text)
    }

    fn attempts(&mut self, table: &Field<'_>) -> Option<NonZeroU32> {
        let retry = table.get("retry")?;
        if retry.value.is_number() {
            let message = "`retry` must be a table; put the number under `max_attempts` in it";
            self.problems.note(&retry, message);
            return None;
        }
        self.problems.table(&retry, &["max_attempts"]).then_some(())?;
        self.count(&retry, "max_attempts", MAX_ATTEMPTS)
    }
}

const NO_STEPS: &str = "the workflow has no `steps`; add at least one, with an `id` and a `task`";

fn distinct<'a>(steps: impl Iterator<Item = &'a usize>) -> Vec<usize> {
    let mut seen = BTreeSet::new();
    steps.copied().filter(|step| seen.insert(*step)).collect()
}
