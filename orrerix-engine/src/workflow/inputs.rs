//! Inputs: the placeholders in a workflow's texts, and the arguments that take their place.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::problem::{hint, listed, quoted, shown};
use super::{StepWork, Workflow, WorkflowStep};
use crate::{Invalid, MAX_TEXT};

const MAX_KEY: usize = 64;
/// The most bytes in all tasks and gates together, once they are filled in.
const MAX_FILLED: usize = 32 << 20;
/// The most bytes in all variables together. Linux starts no program with a variable of 128 KiB.
const MAX_ENV: usize = 100 << 10;

/// A value that a workflow asks for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Input {
    /// The `KEY` in `{{args.KEY}}`.
    pub name: String,
    /// What to give. It may be empty.
    pub description: String,
    /// The value when none is given. Without a default, the input is required.
    pub default: Option<String>,
}

/// The steps of a workflow, ready to run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Bound {
    /// The steps, with the arguments in their tasks and gates.
    pub steps: Vec<WorkflowStep>,
    /// For command steps: each argument and default as `ORRERIX_ARG_<KEY>`. It is sure to fit in a
    /// program's environment only if there is such a step.
    pub env: BTreeMap<String, String>,
}

impl Workflow {
    /// Puts arguments and defaults in the place of `{{args.KEY}}` and `{{KEY}}` in each task and
    /// gate. That happens once: a placeholder inside an argument stays text, as does a `{{KEY}}`
    /// that names no input. Commands are left as they are, and get [`Bound::env`].
    ///
    /// # Errors
    /// If a required input is not given, if nothing could use an argument, or if the result is
    /// blank or too large. All missing and unusable arguments are named at once.
    pub fn bind(&self, args: &BTreeMap<String, String>) -> Result<Bound, Invalid> {
        let problems: Vec<_> = self.unusable(args).into_iter().chain(self.missing(args)).collect();
        if !problems.is_empty() {
            return Err(Invalid::new(listed(problems.iter())));
        }
        let defaults =
            self.inputs.iter().filter_map(|input| Some((&input.name, input.default.as_ref()?)));
        let values: Values<'_> =
            defaults.chain(args).map(|(key, value)| (key.as_str(), value.as_str())).collect();
        if self.commands().next().is_some() {
            check_env(&values).map_err(Invalid::new)?;
        }

        let (mut steps, mut total) = (self.steps.clone(), 0);
        for WorkflowStep { id, work, gate, .. } in &mut steps {
            let task = if let StepWork::Agent { task, .. } = work { Some(task) } else { None };
            for (what, text) in [("task", task), ("gate", gate.as_mut())] {
                let Some(text) = text else { continue };
                *text = fill(text, &values).map_err(|why| {
                    Invalid::new(format!("with these arguments, the {what} of step `{id}` {why}"))
                })?;
                total += text.len();
            }
            if total > MAX_FILLED {
                let why = "with these arguments, the steps are longer than 32 MiB together";
                return Err(Invalid::new(format!("{why}; {USE_A_FILE}")));
            }
        }
        let env = values.iter().map(|(key, value)| (variable(key), (*value).to_owned())).collect();
        Ok(Bound { steps, env })
    }

    fn missing(&self, args: &BTreeMap<String, String>) -> impl Iterator<Item = String> {
        let required = self.inputs.iter().filter(|input| input.default.is_none());
        required.filter(|input| !args.contains_key(&input.name)).map(|input| {
            let about = match input.description.trim() {
                "" => String::new(),
                about => format!(" ({})", shown(about.trim_end_matches('.'), 200)),
            };
            format!(
                "the input `{0}`{about} is missing; give it as the argument {0}=VALUE",
                input.name
            )
        })
    }

    /// A command may read any variable, so a workflow that has one can use every argument.
    fn unusable(&self, args: &BTreeMap<String, String>) -> Vec<String> {
        let inputs = self.inputs.iter().map(|input| input.name.as_str());
        let bare = texts(&self.steps).flat_map(placeholders).map(|placeholder| placeholder.key);
        let usable: BTreeSet<_> = inputs.chain(bare.filter(|key| is_key(key))).collect();
        let has_command = self.commands().next().is_some();
        let unusable = args.keys().filter_map(|key| {
            if has_command || usable.contains(key.as_str()) {
                return check_key(key).err();
            }
            let mend = match usable.is_empty() {
                true => "it takes none".to_owned(),
                false => hint(key, "its inputs", usable.iter().copied()),
            };
            Some(format!("`{}` has no input {}; {mend}", self.name, quoted(key)))
        });
        unusable.collect()
    }
}

type Values<'a> = BTreeMap<&'a str, &'a str>;

const USE_A_FILE: &str = "put the bulk in a file and pass its name";

/// A pair of double braces in a text.
struct Placeholder<'a> {
    /// Where it is, braces included.
    range: Range<usize>,
    /// What it names, which need not be a valid key.
    key: &'a str,
    /// Whether it has the prefix `args.`.
    explicit: bool,
}

fn placeholders(text: &str) -> impl Iterator<Item = Placeholder<'_>> {
    let mut from = 0;
    text.match_indices("}}").filter_map(move |(close, _)| {
        let after_last = std::mem::replace(&mut from, close + 2);
        let open = after_last + text[after_last..close].rfind("{{")?;
        let inside = text[open + 2..close].trim();
        let key = inside.strip_prefix("args.");
        let (range, explicit) = (open..close + 2, key.is_some());
        Some(Placeholder { range, key: key.unwrap_or(inside), explicit })
    })
}

fn texts(steps: &[WorkflowStep]) -> impl Iterator<Item = &str> {
    steps.iter().flat_map(|step| {
        let task = if let StepWork::Agent { task, .. } = &step.work { Some(task) } else { None };
        task.into_iter().chain(&step.gate).map(String::as_str)
    })
}

fn is_key(key: &str) -> bool {
    (1..=MAX_KEY).contains(&key.len())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

pub(super) fn check_key(key: &str) -> Result<(), String> {
    if is_key(key) {
        return Ok(());
    }
    Err(format!(
        "{} cannot be the name of an input; use a flat name of 1 to {MAX_KEY} ASCII letters, \
         digits, `_` and `-`",
        quoted(key)
    ))
}

/// The reason for each `{{args.…}}` in a text that no argument could fill.
pub(super) fn malformed(text: &str) -> impl Iterator<Item = String> {
    placeholders(text).filter(|one| one.explicit).filter_map(|one| check_key(one.key).err())
}

/// The declared inputs and those that the steps use, sorted by name.
pub(super) fn gather(declared: Vec<Input>, steps: &[WorkflowStep]) -> Vec<Input> {
    let used = texts(steps).flat_map(placeholders).filter(|one| one.explicit && is_key(one.key));
    let used = used.map(|one| Input {
        name: one.key.to_owned(),
        description: String::new(),
        default: None,
    });
    let by_name: BTreeMap<_, _> =
        used.chain(declared).map(|input| (input.name.clone(), input)).collect();
    by_name.into_values().collect()
}

fn fill(text: &str, values: &Values<'_>) -> Result<String, String> {
    let (mut pieces, mut from) = (Vec::new(), 0);
    for Placeholder { range, key, .. } in placeholders(text) {
        if let Some(value) = values.get(key) {
            pieces.extend([&text[from..range.start], value]);
            from = range.end;
        }
    }
    pieces.push(&text[from..]);
    if pieces.iter().fold(0, |size: usize, piece| size.saturating_add(piece.len())) > MAX_TEXT {
        Err(format!("is longer than 1 MiB; {USE_A_FILE}"))
    } else if pieces.iter().all(|piece| piece.trim().is_empty()) {
        Err("is empty; give its input a value".to_owned())
    } else {
        Ok(pieces.concat())
    }
}

fn variable(key: &str) -> String {
    format!("ORRERIX_ARG_{}", key.to_ascii_uppercase().replace('-', "_"))
}

/// Refuses values that a command could not be given faithfully.
fn check_env(values: &Values<'_>) -> Result<(), String> {
    let (mut keys, mut size) = (BTreeMap::new(), 0);
    for (key, value) in values {
        let name = variable(key);
        size += name.len() + value.len();
        if let Some(other) = keys.insert(name.clone(), key) {
            return Err(format!(
                "`{other}` and `{key}` would both reach commands as {name}; use one spelling"
            ));
        }
        if value.contains('\0') {
            return Err(format!("`{key}` holds a NUL, which no command can be given; remove it"));
        }
    }
    if size > MAX_ENV {
        return Err(format!(
            "the arguments of a workflow with a command may have 100 KiB together; {USE_A_FILE}"
        ));
    }
    Ok(())
}
