use serde_json::{Value, json};

use super::read;
use crate::{Bound, MAX_TEXT, StepWork};

fn bind(document: Value, args: &[(&str, &str)]) -> Result<Bound, String> {
    let args = args.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect();
    read(document).bind(&args).map_err(|why| why.to_string())
}

fn filled(task: &str, args: &[(&str, &str)]) -> Result<String, String> {
    let mut bound = bind(json!({ "steps": [{ "id": "a", "task": task, "gate": task }] }), args)?;
    let step = bound.steps.remove(0);
    let StepWork::Agent { task, .. } = step.work else { panic!("not an agent's step") };
    assert_eq!(step.gate.as_ref(), Some(&task));
    Ok(task)
}

#[test]
fn an_argument_is_substituted_once_and_literally() {
    let args = [("a", "{{args.b}} $1 \\0"), ("b", "{{a}}é")];
    assert_eq!(
        filled("{{args.a}}|{{ args.b }}|{{b}}", &args).unwrap(),
        "{{args.b}} $1 \\0|{{a}}é|{{a}}é"
    );
}

#[test]
fn braces_that_name_no_input_stay_text() {
    let task = "}} {{user}} {{ {{x}} {{{x}}} {{a b}} {{}} {{";
    assert_eq!(filled(task, &[("x", "1")]).unwrap(), "}} {{user}} {{ 1 {1} {{a b}} {{}} {{");
}

#[test]
fn missing_and_unusable_arguments_are_named_together() {
    let document = json!({
        "inputs": { "focus": { "description": "What to look for." } },
        "steps": [{ "id": "a", "task": "{{args.target}} {{focus}}" }],
    });
    insta::assert_snapshot!(bind(document, &[("traget", "x"), ("zzz", "y")]).unwrap_err(), @r"
    `test` has no input `traget`; did you mean `target`?
    `test` has no input `zzz`; its inputs are: focus, target
    the input `focus` (What to look for) is missing; give it as the argument focus=VALUE
    the input `target` is missing; give it as the argument target=VALUE
    ");
    assert_eq!(filled("x", &[("a", "1")]).unwrap_err(), "`test` has no input `a`; it takes none");
}

#[test]
fn a_command_gets_arguments_and_defaults_only_as_variables() {
    let document = json!({
        "inputs": { "dry-run": { "default": true }, "dir": { "default": "src" } },
        "steps": [{ "id": "a", "run": "ls {{args.dir}}", "gate": "{{dir}} {{dry-run}}?" }],
    });
    let bound = bind(document, &[("dir", "a; b"), ("extra", "")]).unwrap();
    assert_eq!(bound.steps[0].work, StepWork::Command("ls {{args.dir}}".parse().unwrap()));
    assert_eq!(bound.steps[0].gate.as_deref(), Some("a; b true?"));
    assert_eq!(
        json!(bound.env),
        json!({ "ORRERIX_ARG_DIR": "a; b", "ORRERIX_ARG_DRY_RUN": "true", "ORRERIX_ARG_EXTRA": "" })
    );
}

#[test]
fn what_a_command_cannot_be_given_is_refused() {
    let refusal =
        |args| bind(json!({ "steps": [{ "id": "a", "run": "true" }] }), args).unwrap_err();
    let long = "x".repeat(100 << 10);
    let too_long = [("a", long.as_str())];
    assert!(
        refusal(&[("a-b", "1"), ("A_B", "2")]).contains("both reach commands as ORRERIX_ARG_A_B")
    );
    assert!(refusal(&[("a=b", "1")]).contains("cannot be the name of an input"));
    assert!(refusal(&[("a", "\0")]).contains("NUL"));
    assert!(refusal(&too_long).contains("100 KiB"));
}

#[test]
fn a_text_may_end_up_neither_blank_nor_huge() {
    let long = "x".repeat(MAX_TEXT);
    assert_eq!(filled("{{a}}", &[("a", &long)]).unwrap().len(), MAX_TEXT);
    assert!(
        filled("{{a}}.", &[("a", &long)]).unwrap_err().contains("step `a` is longer than 1 MiB")
    );
    assert!(filled("{{a}}", &[("a", " ")]).unwrap_err().contains("step `a` is empty"));
    let steps: Value = (0..33).map(|id| json!({ "id": id, "task": "{{a}}" })).collect();
    assert!(bind(json!({ "steps": steps }), &[("a", &long)]).unwrap_err().contains("32 MiB"));
}
