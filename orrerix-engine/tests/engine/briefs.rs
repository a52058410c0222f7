//! What agents are told.

use insta::assert_snapshot;
use orrerix_engine::{Control, HandTo, Report, Role, Signal, ToolCall, ToolSpec};
use serde_json::json;

use crate::support::*;

fn all_texts(run: &Run, role: Role) -> String {
    run.texts(role).join("\n\n════════ next ════════\n\n")
}

#[test]
fn briefs_in_a_repository() {
    let mut run = start(json!({
        "approve_plan": true,
        "check": ["make test"],
        "plan_instructions": "Keep the plan short.",
        "work_instructions": "Use no new crates.",
        "review_instructions": "Look at the error paths.",
    }));
    run.report(Planner, Done, "Rewrite it all.").unwrap();
    run.control(Control::Reject { request: None, why: "Too much.".parse().ok() }).unwrap();
    run.report(Planner, Done, "Trim the name.").unwrap();
    run.control(Control::Approve { request: None, fresh: false }).unwrap();
    run.work("Trimmed it.");
    run.end_command(2, "test login ... FAILED");
    run.note("Mind the old API.");
    run.files.delete("tests/login.rs");
    let pull_request = Some("https://example.com/pull/7".to_owned());
    run.call(Worker, ToolCall::Report(Report { pull_request, ..Report::new(Done, "It passes.") }))
        .unwrap();
    run.end_command(0, "");
    run.files.edit("coverage.out");
    run.reject_work("Bring the test back.");
    run.signal(Worker, Signal::TurnEnded).unwrap();
    run.files.delete("coverage.out");
    run.files.edit("tests/login.rs");
    run.report(Worker, Done, "It is back.").unwrap();
    run.end_command(0, "");
    run.control(Control::Hand { to: HandTo::Worker }).unwrap();
    for role in &[Planner, Worker, Reviewer] {
        assert_snapshot!(format!("{role}_in_a_repository"), all_texts(&run, *role));
    }
}

#[test]
fn briefs_in_a_plain_folder() {
    let (mut group, steps) = specs(json!({ "plan": true }));
    group.project.base = None;
    let mut run = start_with((group, steps));
    run.report(Planner, Done, "Trim the name.").unwrap();
    run.work("Changed src/login.rs.");
    assert_snapshot!(
        [Planner, Worker, Reviewer].map(|role| run.last_text(role)).join("\n\n════════\n\n")
    );
    run.approve_work();
    assert_eq!((run.view().branch, run.files.branch()), (None, None));
}

#[test]
fn standing_instructions_and_tools() {
    let mut run = start(json!({ "plan": true }));
    run.report(Planner, Done, "A plan.").unwrap();
    run.work("");
    for role in &[Planner, Worker, Reviewer] {
        let mut tools = serde_json::to_value(ToolSpec::of((*role).into())).unwrap();
        tools.sort_all_objects();
        let instructions = run.launches(*role)[0].instructions.clone();
        assert_snapshot!(format!("{role}_standing"), format!("{instructions}\n\n{tools:#}"));
    }
}

#[test]
fn a_long_text_is_cut_short_and_its_whole_is_a_document() {
    let long = |end: &str| format!("{}{end}", "é".repeat(20_000));
    let (group, mut steps) = specs(json!({ "work_instructions": long("INSTRUCTIONS") }));
    steps.task = long("TASK").parse().unwrap();
    let mut run = start_with((group, steps));
    run.note(&long("NOTE"));
    let told = run.texts(Worker).concat();
    for (name, end) in
        [("task.md", "TASK"), ("worker-instructions.md", "INSTRUCTIONS"), ("note-1.md", "NOTE")]
    {
        assert_has(
            &told,
            &format!("{}\n\n[Cut short. Read all of it in /data/runs/0abc1234/{name}]", long("")),
        );
        assert_lacks(&told, end);
        assert_eq!(**run.documents()[name], long(end));
    }
}
