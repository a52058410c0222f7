//! The words that a lead and its helpers are given.

use insta::assert_snapshot;
use orrerix_engine::{PaneRole, ToolSpec};

use super::*;

#[test]
fn a_leads_standing_instructions_and_tools() {
    let (group, mut lead) = describe(json!({ "check": ["make test"] }), None);
    let file = json!({ "name": "audit", "description": "Audits.", "steps": [{ "id": "a", "task": "{{args.what}}" }] });
    lead.library.push(serde_json::from_value(file).unwrap());
    let run = open_with((group, lead));
    let mut tools = serde_json::to_value(ToolSpec::of(PaneRole::Lead)).unwrap();
    tools.sort_all_objects();
    assert_snapshot!(format!("{}\n\n{tools:#}", run.launches(LEAD)[0].instructions));
}

#[test]
fn all_that_is_said_in_a_task() {
    let mut run = open_with(describe(json!({ "check": ["make test"] }), Some("Fix the login")));
    let turn = |run: &mut Run, start: fn(&mut Run)| {
        start(run);
        run.end_turn();
    };
    turn(&mut run, |run| drop(run.spawn("planner")));
    run.reports("planner-1", Done, "Trim the name.");
    turn(&mut run, |run| drop(run.spawn("worker")));
    for code in [2, 0] {
        run.finishes("worker-1");
        run.end_command(code, "login FAILED");
    }
    turn(&mut run, |run| drop(run.spawn("reviewer")));
    run.reports("reviewer-1", RequestChanges, "Add a test.");
    turn(&mut run, |run| run.send_input("worker-1", "Mend the findings"));
    run.edits("worker-1", "tests/login.rs");
    run.reports("worker-1", Done, "It has a test.");
    run.end_command(0, "");
    turn(&mut run, |run| run.send_input("reviewer-1", "Look again"));
    run.reports("reviewer-1", Approved, "Good.");
    run.done("It is on orrerix/mend-login.");
    let said = [LEAD, Planner, Worker, Reviewer].map(|role| {
        format!(
            "════════ to the {role} ════════\n\n{}",
            run.texts(role).join("\n\n──────── next ────────\n\n")
        )
    });
    assert_snapshot!(format!(
        "{}\n\n════════ to the person ════════\n\n{}",
        said.join("\n\n"),
        run.announced()[0].body
    ));
}

#[test]
fn a_long_task_or_report_is_cut_short_and_its_whole_is_a_document() {
    let long = format!("{}END", "é".repeat(20_000));
    let mut run = asked(json!({}));
    run.tool("spawn_agent", json!({ "role": "planner", "task": long }));
    run.reports("planner-1", Done, &long);
    run.end_turn();
    for (told, name) in [
        (run.last_told("planner-1"), "planner-1-task.md"),
        (&run.last_text(LEAD), "planner-1-1.md"),
    ] {
        assert_has(told, &format!("Read all of it in /data/runs/0abc1234/{name}"));
        assert_lacks(told, "END");
        assert_eq!(**run.documents()[name], long);
    }
}
