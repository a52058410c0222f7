//! What becomes of steps and their work when a workflow ends before they do.

use super::*;

#[test]
fn a_stop_fails_the_steps_that_have_begun_and_skips_the_rest() {
    let mut run = start(json!({ "steps": [plain("a"), step("b", json!({ "needs": ["a"] }))] }));
    run.control(Control::Stop).unwrap();
    assert_eq!(
        (run.chip(), run.statuses()),
        ("workflow · stopped".into(), "a:failed b:skipped".into())
    );
    assert_eq!(run.error("a"), "the run was stopped");
}

#[test]
fn a_step_that_fails_takes_its_own_workflow_and_that_ones_gates_with_it() {
    let library =
        [json!({ "name": "ask", "steps": [plain("a"), step("b", json!({ "gate": "Go?" }))] })];
    let file = json!({ "steps": [step("top", json!({ "timeout_secs": 30 })), plain("other")] });
    let mut run = start_with(json!({}), file, &library);
    run.nests("top", json!({ "name": "ask" })).unwrap();
    assert_eq!(run.view().requests.len(), 1);
    run.wait(Span::seconds(30));
    assert_eq!(run.statuses(), "top:failed other:running top/a:failed top/b:skipped");
    assert_eq!(run.view().requests, []);
}

#[test]
fn a_step_is_told_which_steps_of_its_workflow_were_skipped() {
    let mut run = start(json!({ "steps": [plain("top")] }));
    run.nests("top", json!({ "steps": [plain("a"), step("b", json!({ "needs": ["a"] }))] }))
        .unwrap();
    run.says("top/a", Blocked, "No access.").unwrap();
    assert_has(run.briefs("top")[1], "The step `top/b` was skipped");
}

#[test]
fn a_retry_of_a_retry_has_the_newest_answers_and_a_fresh_budget() {
    let steps = [
        plain("a"),
        step("b", json!({ "input_from": ["a"] })),
        step("c", json!({ "input_from": ["b"] })),
    ];
    let mut run = start(json!({ "budget": { "max_children": 2 }, "steps": steps }));
    run.says("a", Blocked, "No access.").unwrap();
    run.control(Control::Retry).unwrap();
    run.completes("a");
    run.says("b", Blocked, "No access.").unwrap();
    assert_has(run.briefs("b")[0], "Answer of a.");
    run.control(Control::Retry).unwrap();
    run.completes("b");
    assert_has(run.briefs("c")[0], "Answer of b.");
    assert_eq!(run.view().steps[2].needs, ["b"]);
}

#[test]
fn the_work_of_a_workflow_is_saved_when_it_rests_and_again_if_a_crash_cut_that_off() {
    let mut run = start(json!({ "steps": [step("mend", json!({ "agent": "edit" }))] }));
    run.files.edit("src/login.rs");
    run.control_only(Control::Pause).unwrap();
    run.crash(Span::minutes(1));
    run.settle();
    let saved = [run.files.tree()];
    assert_eq!(run.view().work.rounds, saved);
    run.control(Control::Stop).unwrap();
    run.control(Control::Retry).unwrap();
    assert_eq!(run.view().work.rounds, saved);
}
