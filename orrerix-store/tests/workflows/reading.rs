use std::collections::BTreeMap;

use orrerix_engine::StepWork;

use crate::{fixture, read};

#[test]
fn one_workflow_reads_the_same_in_each_syntax_however_it_was_saved() {
    let expected = read("triage.toml", fixture("triage.toml"));
    for (syntax, extension) in
        [("toml", "TOML"), ("json", "Json"), ("yaml", "yaml"), ("yaml", "YML")]
    {
        let text = fixture(&format!("triage.{syntax}"));
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let saved: [Vec<u8>; 7] = [
            text.clone().into(),
            text.trim_end().into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "  \n")
                .replace("cause.  \n", "cause.\n")
                .replace("reported.  \n", "reported.\n")
                .into(),
            windows.clone().into(),
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for (way, bytes) in saved.iter().enumerate() {
            assert_eq!(read(&format!("other.{extension}"), bytes), expected, "{extension} {way}");
        }
    }
}

#[test]
fn the_sample_has_its_order_its_gate_and_its_input() {
    let triage = read("triage.yaml", fixture("triage.yaml"));
    let bound = triage.bind(&[("test".to_owned(), "login".to_owned())].into()).unwrap();
    let order: Vec<_> = bound.steps.iter().map(|step| (step.id.as_str(), step.round)).collect();
    assert_eq!(order, [("reproduce", 1), ("history", 1), ("cause", 2), ("mend", 3)]);
    assert_eq!(bound.steps[3].gate.as_deref(), Some("Change the code behind login?"));
    assert!(triage.bind(&BTreeMap::new()).unwrap_err().to_string().contains("`test` is missing"));
}

#[test]
fn words_and_codes_in_yaml_stay_as_written() {
    let ids = ["no", "on", "007", "0x1F", "+49", "2024_01", "12", "2024-01-02", "1:30"];
    let steps = ids.map(|id| format!("- id: {id}\n  task: yes\n")).concat();
    let workflow = read("a.yaml", format!("budget: {{max_tokens: 200_000}}\nsteps:\n{steps}"));
    assert_eq!(workflow.steps().iter().map(|step| step.id.as_str()).collect::<Vec<_>>(), ids);
    assert!(matches!(&workflow.steps()[0].work, StepWork::Agent { task, .. } if task == "yes"));
    assert_eq!(workflow.budget().max_tokens.unwrap().get(), 200_000);
}

#[test]
fn many_yaml_steps_may_share_one_anchor() {
    let others: String = (0..500).map(|n| format!("- {{<<: *first, id: s{n}}}\n")).collect();
    let workflow =
        read("a.yaml", format!("steps:\n- &first {{id: a, agent: cheap, task: x}}\n{others}"));
    assert_eq!(workflow.steps()[500].id.as_str(), "s499");
    assert_eq!(workflow.steps()[500].work, workflow.steps()[0].work);
}

#[test]
fn json_may_have_comments_and_trailing_commas() {
    let workflow =
        read("a.json", "// Mine\n{\"steps\": [{\"id\": \"a\", \"task\": \"x // y\",},]}");
    assert_eq!(workflow, read("a.toml", "[[steps]]\nid = 'a'\ntask = 'x // y'"));
}

#[test]
fn a_chain_of_five_thousand_steps_is_read() {
    let rest: String =
        (1..5_000).map(|n| format!("{{id='s{n}',task='x',needs=['s{}']}},\n", n - 1)).collect();
    let workflow = read("a.toml", format!("steps = [{{id='s0',task='x'}},\n{rest}]"));
    assert_eq!(workflow.steps()[4_999].round, 5_000);
}

#[test]
fn the_examples_in_the_documentation_are_one_workflow() {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/workflow-files.md"))
            .unwrap();
    let [toml, yaml] = ["toml", "yaml"].map(|syntax| {
        let (_, rest) = page.split_once(&format!("```{syntax}\n")).unwrap();
        read(&format!("upgrade.{syntax}"), rest.split_once("```").unwrap().0)
    });
    assert_eq!(toml, yaml);
}
