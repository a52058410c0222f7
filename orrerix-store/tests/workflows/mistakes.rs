use proptest::prelude::*;
use serde_json::json;

use crate::{Desk, fixture, read, refusal};

#[test]
fn every_problem_is_shown_with_file_line_and_snippet() {
    let files = ["misspelt-gate.yaml", "cycle.toml", "outside-ref.toml", "four-problems.json"];
    let reports = files.map(|file| refusal(file, fixture(&format!("invalid/{file}"))));
    insta::assert_snapshot!(reports.join("\n\n"));
}

#[test]
fn a_slip_of_syntax_is_shown_with_its_line() {
    let step = "steps:\n  - id: café\n    task: x\n";
    let files = [
        ("twice.yaml", format!("{step}    task: y\n")),
        ("twice.toml", "[[steps]]\nid = 'a'\ntask = 'x'\ntask = 'y'\n".into()),
        ("twice.json", "{\"steps\": [{\"id\": \"a\", \"task\": \"x\",\n\"task\": \"y\"}]}".into()),
        ("keys.yaml", format!("{step}    1: y\n    true: y\n    [a]: b\n")),
        ("braces.yaml", format!("{step}    gate: {{{{args.x}}}} now?\n")),
        ("colon.yaml", format!("{step}    gate: Ready: yes?\n")),
        ("pasted.toml", "[[steps]]\nid\u{a0}= 'a'\n".into()),
        ("tag.yaml", format!("{step}    gate: !important Ready?\n")),
        ("two.yaml", format!("{step}---\n{step}")),
        ("cut.json", "{\"steps\": [\n\n".into()),
        ("table.toml", "[steps]\nid = 'a'\ntask = 'x'\n".into()),
        ("empty.toml", String::new()),
        ("escape.yaml", format!("{step}    \"\\e[2J\": 日本語 # {}\n", "long ".repeat(99))),
    ];
    insta::assert_snapshot!(files.map(|(file, text)| refusal(file, text)).join("\n\n"));
}

#[test]
fn problems_are_data_too() {
    let desk = Desk::new();
    desk.save("a.yaml", fixture("invalid/misspelt-gate.yaml"));
    desk.save("b.toml", b"# one\nname = 'caf\xe9'");
    let problems = |file| json!(desk.find(file).unwrap_err().problems());
    let one = |file, line, message| json!([{ "file": desk.0.path().join(file), "line": line, "message": message }]);
    assert_eq!(problems("a.yaml"), one("a.yaml", 4, "unknown key `gaet`; did you mean `gate`?"));
    assert_eq!(
        problems("b.toml"),
        one("b.toml", 2, "this is not UTF-8 text; save the file as UTF-8")
    );
}

#[test]
fn a_flood_of_problems_is_cut_short_for_a_person_only() {
    let desk = Desk::new();
    desk.save("a.json", json!({ "steps": vec![1; 300] }).to_string());
    assert!(desk.refusal("a.json").ends_with("\n\nand 200 more problems"));
    assert_eq!(desk.find("a.json").unwrap_err().problems().len(), 300);
}

#[test]
fn a_file_may_have_256_kib() {
    let padded = |size: usize| {
        let text = fixture("triage.toml");
        text.clone() + &"#".repeat(size - text.len())
    };
    assert_eq!(read("a.toml", padded(256 << 10)).name(), "triage");
    assert_eq!(
        refusal("a.toml", padded((256 << 10) + 1)),
        "a.toml: the file is larger than 256 KiB; shorten it"
    );
}

#[test]
fn deep_nesting_is_refused_by_its_limit() {
    let both = format!("a={}1{}", format!("{{{}a=", "a.".repeat(70)).repeat(70), "}".repeat(70));
    let mut files = vec![("a.toml", both), ("a.toml", "a.".repeat(100_000) + "a=1")];
    for depth in [70, 100_000] {
        let lists = "[".repeat(depth) + &"]".repeat(depth);
        files.extend([
            ("a.toml", format!("a={lists}")),
            ("a.json", lists.clone()),
            ("a.yaml", lists),
        ]);
    }
    for (file, text) in files {
        let refusal = refusal(file, text);
        assert!(refusal.starts_with(&format!("{file}:1: this nests deeper than 64")), "{refusal}");
    }
    let within = "{a: ".repeat(63) + "1" + &"}".repeat(63);
    assert!(refusal("a.yaml", within).contains("unknown key `a`"));
}

#[test]
fn aliases_that_multiply_are_refused_by_their_limit() {
    let level = |n: u32| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let values = format!("a0: &a0 [x]\n{}", (1..30).map(level).collect::<String>());
    let text = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(30_000));
    for bomb in [values, text] {
        assert!(refusal("a.yaml", bomb).contains("limit of 100000 values and 4 MiB of text"));
    }
}

proptest! {
    #[test]
    fn a_mangled_file_gives_a_workflow_or_problems_on_its_own_lines(
        file in prop::sample::select(vec!["triage.toml", "triage.json", "triage.yaml"]),
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..40_usize, r#"[\[\]{}:=,."'&*!#|<\\\-0-9a \n\r\t\x1bé日]{0,4}|\PC"#),
            1..4,
        ),
    ) {
        let mut text: Vec<char> = fixture(file).chars().collect();
        for (at, cut, new) in edits {
            let at = at.index(text.len());
            text.splice(at..text.len().min(at + cut), new.chars());
        }
        let (desk, text) = (Desk::new(), String::from_iter(text));
        desk.save(file, &text);
        match desk.find(file) {
            Ok(found) => {
                let stored = serde_json::to_string(&found.workflow).unwrap();
                prop_assert_eq!(read("stored.json", stored), found.workflow);
            }
            Err(error) => {
                let problems = error.problems();
                prop_assert!(!problems.is_empty());
                let lines = text.replace("\r\n", "\n").split_terminator(['\r', '\n']).count();
                prop_assert!(problems.iter().all(|problem| problem.line <= Some(lines)));
                prop_assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n'));
            }
        }
    }
}
