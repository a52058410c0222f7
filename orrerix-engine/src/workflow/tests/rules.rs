use proptest::prelude::*;
use serde_json::{Value, json};

use super::{problems, read};
use crate::{Budget, Schedule, Span, StepWork, Workflow};

fn every_key() -> Value {
    json!({
        "$schema": "workflow.schema.json", "name": "all", "description": "Each key.",
        "schedule": "eager",
        "budget": { "max_tokens": 9, "max_children": 8, "max_concurrency": 7, "timeout_secs": 6 },
        "inputs": { "depth": { "description": "How far", "default": 3 } },
        "steps": [
            { "id": "a", "run": "true" },
            {
                "id": "b", "agent": "cheap", "task": "x", "needs": ["a"], "input_from": ["a"],
                "gate": "Go?", "timeout_secs": 5, "retry": { "max_attempts": 2 },
                "result_schema": { "type": "string" }, "work_item_id": "3",
            },
        ],
    })
}

/// Steps that each need the next. With `closed`, the last needs the first.
fn chain(length: usize, closed: bool) -> Value {
    let step = |n: usize| {
        let needs = (closed || n + 1 < length).then(|| [format!("s{}", (n + 1) % length)]);
        json!({ "id": format!("s{n}"), "task": "x", "needs": needs })
    };
    json!({ "steps": (0..length).map(step).collect::<Value>() })
}

#[test]
fn a_key_that_is_left_out_has_its_default() {
    let workflow = read(json!({ "steps": [{ "id": "a", "task": "x" }] }));
    let step = &workflow.steps()[0];
    assert_eq!((workflow.name(), workflow.schedule()), ("test", Schedule::Rounds));
    assert_eq!(workflow.budget(), Budget::default());
    assert_eq!((workflow.budget().max_concurrency.get(), step.max_attempts.get()), (4, 3));
    assert_eq!(step.work, StepWork::Agent { profile: "explore".into(), task: "x".into() });
}

#[test]
fn every_key_is_read() {
    let workflow = read(every_key());
    let (budget, step) = (workflow.budget(), &workflow.steps()[1]);
    assert_eq!((workflow.name(), workflow.description()), ("all", "Each key."));
    assert_eq!(workflow.schedule(), Schedule::Eager);
    assert_eq!((budget.max_tokens.unwrap().get(), budget.max_children.unwrap().get()), (9, 8));
    assert_eq!((budget.max_concurrency.get(), budget.timeout), (7, Some(Span::seconds(6))));
    assert_eq!(workflow.inputs()[0].default.as_deref(), Some("3"));
    assert_eq!((step.gate.as_deref(), step.timeout), (Some("Go?"), Some(Span::seconds(5))));
    assert_eq!((step.max_attempts.get(), step.work_item_id.as_deref()), (2, Some("3")));
    assert_eq!(step.result_schema.as_ref().unwrap().to_string(), "{\n  \"type\": \"string\"\n}");
    assert_eq!(workflow.commands().map(ToString::to_string).collect::<Vec<_>>(), ["true"]);
}

#[test]
fn the_schema_for_editors_describes_every_key_and_no_other() {
    fn compare(schema: &Value, document: &Value) {
        let keys = schema["properties"].as_object().unwrap();
        for (key, about) in keys {
            assert!(about["description"].is_string(), "{key} has no description");
            assert!(document.get(key).is_some() || key == "run", "{key} is not in the format");
        }
    }
    let (schema, document) = (schemars::schema_for!(Workflow).to_value(), every_key());
    let (top, step) = (&schema["properties"], &schema["properties"]["steps"]["items"]);
    compare(&schema, &document);
    compare(&top["budget"], &document["budget"]);
    compare(&top["inputs"]["additionalProperties"], &document["inputs"]["depth"]);
    compare(step, &document["steps"][1]);
    compare(&step["properties"]["retry"], &document["steps"][1]["retry"]);

    let editor = jsonschema::validator_for(&schema).unwrap();
    assert!(editor.is_valid(&document));
    assert!(editor.is_valid(&serde_json::to_value(read(document)).unwrap()));
    assert!(editor.is_valid(&json!({ "steps": [{ "id": "a", "task": "x" }] })));
    for step in [json!({ "id": "a", "task": "x", "gaet": "?" }), json!({ "id": "a" })] {
        assert!(!editor.is_valid(&json!({ "steps": [step] })));
    }
}

#[test]
fn an_answer_that_is_passed_on_is_waited_for() {
    let workflow = read(json!({ "steps": [
        { "id": "last", "task": "x", "needs": ["a", "a"], "input_from": ["b", "a", "b"] },
        { "id": "a", "task": "x" },
        { "id": "b", "task": "x", "input_from": ["a"] },
    ]}));
    let last = &workflow.steps()[0];
    assert_eq!((&last.needs[..], &last.input_from[..]), (&[1, 2][..], &[2, 1][..]));
    assert_eq!(workflow.steps().iter().map(|step| step.round).collect::<Vec<_>>(), [3, 1, 2]);
}

#[test]
fn all_problems_are_reported_at_once() {
    insta::assert_snapshot!(problems(json!({
        "name": "a/b", "schedule": "eagre", "max_tokens": 5, "colour": "red",
        "budget": { "max_concurrency": 257, "max_tokens": 0, "timeout_secs": "5m", "max_childern": 1 },
        "inputs": { "a.b": {}, "short": "text", "fine": null, "v": { "default": 1.10 } },
        "steps": [
            { "task": "x", "model": "big", "work_item_id": [], "\u{1b}[2J": 1 },
            { "id": "a/b", "task": "{{args.a.b}}", "gate": null, "retry": 2 },
            { "id": "self", "needs": ["self", "secnod"], "input_from": "second", "gate": true },
            { "id": "second", "run": " ", "task": "x", "agent": "edit", "retry": { "max_attempts": 101 } },
            "text",
        ],
    })));
}

#[test]
fn each_cycle_is_named_step_by_step() {
    let step = |id: &str, needs: &[&str]| json!({ "id": id, "task": "x", "needs": needs });
    let steps = [
        step("outside", &["a"]),
        step("a", &["b"]),
        step("b", &["a"]),
        step("c", &["a", "d"]),
        step("d", &["e"]),
        step("e", &["c"]),
    ];
    insta::assert_snapshot!(problems(json!({ "steps": steps })), @r"
    steps[1].needs: these steps form a cycle: `a` needs `b`, which needs `a`; remove one of those needs
    steps[3].needs: these steps form a cycle: `c` needs `d`, which needs `e`, which needs `c`; remove one of those needs
    ");
}

#[test]
fn the_longest_chain_is_ordered_and_a_longer_one_refused() {
    assert_eq!(read(chain(10_000, false)).steps()[0].round, 10_000);
    assert!(
        problems(chain(10_000, true)).contains("`s19`, and so on through 9980 more, back to `s0`")
    );
    assert_eq!(
        problems(chain(10_001, false)),
        "steps: there are 10001 steps; a workflow may have 10000"
    );
}

#[test]
fn an_invalid_workflow_cannot_be_deserialised() {
    let error = serde_json::from_value::<Workflow>(chain(2, true)).unwrap_err();
    assert!(error.to_string().contains("form a cycle"));
}

#[test]
fn inline_steps_are_taken_as_written_and_run_no_command() {
    let task = "Explain {{args.x}} and {{args.a.b}}";
    let workflow = Workflow::inline(json!([{ "id": "a", "task": task, "gate": null }])).unwrap();
    let work = StepWork::Agent { profile: "explore".into(), task: task.into() };
    assert_eq!(workflow.as_written().steps[0].work, work);
    let stored = serde_json::to_value(&workflow).unwrap();
    assert_eq!(serde_json::from_value::<Workflow>(stored).unwrap(), workflow);

    let refusal = Workflow::inline(json!([{ "id": "a", "run": "true" }])).unwrap_err();
    assert!(refusal.to_string().starts_with("steps[0].run: only a saved workflow"));
}

proptest! {
    #[test]
    fn a_graph_is_accepted_exactly_when_it_has_an_order(
        needs in prop::collection::vec(prop::collection::vec(0..8_usize, 0..2), 8),
    ) {
        let mut rounds = [None::<u32>; 8];
        for step in (0..8).cycle().take(64) {
            let latest = needs[step].iter().try_fold(0, |latest, need| Some(rounds[*need]?.max(latest)));
            rounds[step] = latest.map(|latest| latest + 1);
        }
        let steps = needs.iter().enumerate().map(|(id, needs)| json!({ "id": id, "task": "x", "needs": needs }));
        let workflow = Workflow::inline(steps.collect()).ok();
        let found = workflow.map(|workflow| workflow.steps().iter().map(|step| step.round).collect());
        prop_assert_eq!(found, rounds.into_iter().collect::<Option<Vec<_>>>());
    }
}
