//! When steps start, rest and are told things.

use super::*;

#[test]
fn a_note_reaches_the_steps_at_work_those_to_come_and_a_retry() {
    let mut run = start(json!({ "steps": [plain("a"), step("b", json!({ "needs": ["a"] }))] }));
    run.note("Mind the tabs.");
    assert_has(run.briefs("a")[1], "Mind the tabs.");
    run.completes("a");
    run.says("b", Blocked, "No access.").unwrap();
    run.control(Control::Retry).unwrap();
    assert_has(run.briefs("b")[0], "Mind the tabs.");
}

#[test]
fn the_pause_before_an_attempt_doubles() {
    let mut run = start(json!({ "steps": [plain("flaky")] }));
    for (attempts, pause) in [(1, 1_000), (2, 2_000)] {
        run.gives("flaky", Signal::Faltered("529 overloaded".into()));
        run.wait(Span::millis(pause - 1));
        assert_eq!(run.briefs("flaky").len(), attempts);
        run.wait(Span::millis(1));
        assert_eq!(run.briefs("flaky").len(), attempts + 1);
    }
    assert_has(&run.log(), "attempt 3");
    assert_lacks(&run.log(), "attempt 1");
}

#[test]
fn a_step_is_not_failed_before_its_time_is_up() {
    let mut run = start(json!({ "steps": [step("slow", json!({ "timeout_secs": 30 }))] }));
    run.wait(Span::seconds(29));
    run.gives("slow", Signal::Active);
    assert_eq!(run.statuses(), "slow:running");
}

#[test]
fn a_steps_time_can_run_out_while_its_workspace_is_being_looked_at() {
    let mut run = start(json!({ "steps": [step("slow", json!({ "timeout_secs": 30 }))] }));
    run.pause();
    run.control_only(Control::Resume { agent: None }).unwrap();
    run.play(orrerix_engine::testing::Move::Wait(Span::minutes(1)));
    run.settle();
    assert_eq!(run.error("slow"), "it passed its time limit of 30s");
}

#[test]
fn at_most_ten_gates_are_open_at_once() {
    let gated = |number| step(&format!("s{number}"), json!({ "gate": "Go?" }));
    let run = start(json!({ "steps": (0..12).map(gated).collect::<Vec<_>>() }));
    assert_eq!(run.view().requests.len(), 10);
}

#[test]
fn a_step_is_told_that_it_is_one_and_waits_as_running_for_its_own_workflow() {
    let file =
        json!({ "budget": { "max_concurrency": 3 }, "steps": [plain("top"), plain("other")] });
    let mut run = start(file);
    assert_has(&run.launches(orrerix_engine::Role::Planner)[0].instructions, "of one step");
    run.nests("top", json!({ "steps": [plain("a"), plain("b")] })).unwrap();
    run.completes("top/a");
    assert_eq!(run.statuses(), "top:running other:running top/a:completed top/b:running");
    assert_eq!(run.briefs("top").len(), 1);
    let last: Vec<_> = run.view().steps.iter().map(|step| step.last).collect();
    assert_eq!(last, [true, true, false, false]);
    let again = run.nests("top", json!({ "steps": [plain("c")] })).unwrap_err();
    assert_has(&again.to_string(), "do not hold a turn");
}

#[test]
fn a_nested_workflows_concurrency_counts_only_its_own_steps() {
    let library = [
        json!({ "name": "one", "budget": { "max_concurrency": 1 }, "steps": [plain("a"), plain("b")] }),
    ];
    let file = json!({ "steps": [plain("top"), plain("other")] });
    let mut run = start_with(json!({}), file, &library);
    run.nests("top", json!({ "name": "one" })).unwrap();
    assert_eq!(run.statuses(), "top:running other:running top/a:running top/b:pending");
}

#[test]
fn only_the_last_eight_calls_that_may_have_had_an_effect_are_named() {
    let mut run = start(json!({ "steps": [step("a", json!({ "agent": "tester" }))] }));
    let pane = run.step_pane("a");
    (1..=9).for_each(|number| drop(run.tries("a", &format!("make part{number}"))));
    run.attempts(pane, "Grep", Intent::Harmless);
    run.pause();
    let detail = run.held_on(HoldReason::Paused);
    assert_has(&detail, "inside `make part2`");
    assert_lacks(&detail, "Grep");
}

#[test]
fn only_the_steps_that_have_stopped_move_to_another_cli() {
    let mut run = start(json!({ "steps": [plain("a"), plain("b")] }));
    run.gives("a", Signal::UsageLimit { words: String::new(), resets_at: None });
    run.control(Control::Resume { agent: "other".parse().ok() }).unwrap();
    let clis: Vec<_> = run.view().panes.into_iter().map(|it| it.cli.unwrap().to_string()).collect();
    assert_eq!(clis, ["other", "agent"]);
}
