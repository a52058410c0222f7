//! Options, and the specs that they make.

use orrerix_engine::{MAX_TEXT, Preset, RunId, RunOptions, StepsSpec, Task};
use serde_json::{Value, json};

use crate::support::{assert_has, specs};

fn options(value: Value) -> RunOptions {
    serde_json::from_value(value).unwrap()
}

#[test]
fn values_out_of_range_name_the_range() {
    for (wrong, mend) in [
        (json!({ "rounds": 0 }), "choose 1 to 3 review rounds"),
        (json!({ "rounds": 4 }), "choose 1 to 3 review rounds"),
        (json!({ "time_bound": "299s" }), "5 to 1440 minutes"),
        (json!({ "time_bound": 1441 }), "5 to 1440 minutes"),
        (json!({ "max_agents": 13 }), "choose 1 to 12 live agents"),
        (json!({ "idle_kill": 0 }), "1 second to 24 hours"),
        (json!({ "cli": "claude:--help" }), "cannot start with `-`"),
        (json!({ "check": [" "] }), "the command is empty"),
    ] {
        assert_has(&serde_json::from_value::<RunOptions>(wrong).unwrap_err().to_string(), mend);
    }
}

#[test]
fn a_stored_spec_is_checked_like_a_typed_one() {
    let good = serde_json::to_value(specs(json!({})).1).unwrap();
    assert!(serde_json::from_value::<StepsSpec>(good.clone()).is_ok());
    for (field, wrong) in [("task", json!(" \n")), ("rounds", json!(9))] {
        let mut spec = good.clone();
        spec[field] = wrong;
        assert!(serde_json::from_value::<StepsSpec>(spec).is_err(), "{field}");
    }
}

#[test]
fn a_task_may_have_one_mebibyte() {
    assert!("x".repeat(MAX_TEXT).parse::<Task>().is_ok());
    assert_has(&"x".repeat(MAX_TEXT + 1).parse::<Task>().unwrap_err().to_string(), "1 MiB");
}

#[test]
fn what_is_chosen_now_beats_every_default() {
    let defaults = options(json!({ "cli": "a", "review_cli": "b:m", "rounds": 1, "plan": true }));
    let agents = |chosen: Value| {
        let merged = serde_json::to_value(options(chosen).over(defaults.clone())).unwrap();
        let steps = specs(merged).1;
        [steps.plan.unwrap(), steps.work, steps.review.unwrap()].map(|step| step.agent.to_string())
    };
    assert_eq!(agents(json!({})), ["a", "a", "b:m"]);
    assert_eq!(agents(json!({ "work_cli": "c:x/y:z" })), ["a", "c:x/y:z", "b:m"]);
    assert_eq!(agents(json!({ "cli": "c" })), ["c", "c", "c"]);
}

#[test]
fn a_preset_supplies_only_the_instructions_that_are_left_out() {
    let preset = Preset { plan: "P".into(), work: "W".into(), review: "R".into() };
    let merged = options(json!({ "work_instructions": "Mine" })).with_preset(preset);
    assert_eq!(merged.work_instructions.as_deref(), Some("Mine"));
    assert_eq!(merged.review_instructions.as_deref(), Some("R"));
}

#[test]
fn run_ids_read_back_from_their_text() {
    for id in ["00000abc", "00000abc-12"] {
        assert_eq!(id.parse::<RunId>().unwrap().to_string(), id);
    }
    assert!(["", "abc", "+0000abc", "00000abc-"].iter().all(|id| id.parse::<RunId>().is_err()));
}

#[test]
fn any_duration_reads_back_and_any_text_is_one_or_is_refused() {
    use orrerix_engine::Span;
    use proptest::prelude::*;
    let pieces = ["1", "99999999999", "h", "m", "s", " ", "-", ".", "é", "٣"];
    let pieces = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..8);
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let checked = runner.run(&(any::<u64>(), pieces), |(millis, pieces)| {
        for span in pieces.concat().parse().into_iter().chain([Span::millis(millis)]) {
            prop_assert_eq!(span.to_string().parse(), Ok(span));
        }
        Ok(())
    });
    checked.unwrap();
}
