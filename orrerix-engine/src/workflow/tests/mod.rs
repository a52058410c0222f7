mod answers;
mod arguments;
mod rules;

use serde_json::Value;

use crate::Workflow;

fn read(document: Value) -> Workflow {
    let workflow = Workflow::from_document(&document, "test", &["cheap".to_owned()]).unwrap();
    let stored = serde_json::to_string(&workflow).unwrap();
    assert_eq!(serde_json::from_str::<Workflow>(&stored).unwrap(), workflow);
    workflow
}

/// Every problem with its path, sorted, one a line.
fn problems(document: Value) -> String {
    let problems = Workflow::from_document(&document, "test", &[]).unwrap_err();
    let mut lines: Vec<_> = problems.iter().map(ToString::to_string).collect();
    lines.sort();
    lines.join("\n")
}
