//! From one file to its workflow, or to all that is wrong with it.

use std::path::Path;

use orrerix_engine::Workflow;
use serde_json::Value;

use super::report::{self, Fault};
use super::syntax::Syntax;
use crate::{Error, text_file};

/// A file that cannot be used.
pub(super) struct Broken {
    /// The names that it may be meant to have.
    pub(super) names: Vec<String>,
    pub(super) error: Error,
}

pub(super) fn load(path: &Path, profiles: &[String]) -> Result<Workflow, Broken> {
    let broken = |error| Broken { names: vec![stem(path)], error };
    let refuse = |problem| broken(Error::invalid(path, None, problem));
    if !path.is_symlink() && path.try_exists().is_ok_and(|exists| !exists) {
        return Err(refuse("there is no such file; check the path"));
    }
    let syntax = Syntax::of(path).ok_or_else(|| {
        refuse("the name of a workflow file ends in .toml, .json, .yaml or .yml; rename it")
    })?;
    let text = text_file::read_up_to(path, 256 << 10, "256 KiB").map_err(broken)?;
    parse(path, &text, syntax, profiles)
}

pub(super) fn parse(
    path: &Path,
    text: &str,
    syntax: Syntax,
    profiles: &[String],
) -> Result<Workflow, Broken> {
    let broken = |names, faults| Broken { names, error: report::error(path, text, faults) };
    let tree = syntax
        .parse(text)
        .map_err(|fault| broken(names_in(text).chain([stem(path)]).collect(), vec![fault]))?;
    let mut faults = Vec::new();
    let document = tree.to_value(&mut faults);
    match Workflow::from_document(&document, &stem(path), profiles) {
        Ok(workflow) if faults.is_empty() => return Ok(workflow),
        Ok(_) => {}
        Err(problems) => {
            faults.extend(problems.into_iter().map(|problem| Fault {
                span: tree.locate(&problem.path),
                message: problem.message,
            }))
        }
    }
    let name = document.get("name").and_then(Value::as_str);
    Err(broken(vec![name.map_or_else(|| stem(path), str::to_owned)], faults))
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The value of each thing that looks like a `name` key, in a text that cannot be parsed. A file
/// that replaces a built-in must go on doing so after a slip of the keyboard.
fn names_in(text: &str) -> impl Iterator<Item = String> {
    let padding = ['"', '\'', ' ', '\t'];
    text.split("name").skip(1).filter_map(move |rest| {
        let value = rest.trim_start_matches(padding).strip_prefix([':', '='])?;
        let mut ends = value.trim_start_matches(padding).split(['"', '\'', ',', '#', '\n']);
        ends.next().map(|name| name.trim().to_owned())
    })
}
