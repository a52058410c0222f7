//! Random inputs for what this crate parses. They are the same in each run.

use proptest::prelude::*;
use proptest::test_runner::{TestCaseResult, TestRunner};
use serde_json::Value;

#[track_caller]
pub(crate) fn check<S: Strategy>(inputs: S, test: impl Fn(S::Value) -> TestCaseResult) {
    TestRunner::deterministic().run(&inputs, test).unwrap();
}

/// Up to `most` of these pieces in any order, with some characters of any kind among them.
pub(crate) fn mix(pieces: &'static [&str], most: usize) -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        8 => prop::sample::select(pieces).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..most).prop_map(|pieces| pieces.concat())
}

pub(crate) fn json() -> impl Strategy<Value = Value> {
    let text = || mix(&["\"", "\\", ",", "[", "{", "a", "\\u", "d83d"], 6);
    let leaf = prop_oneof![text().prop_map(Value::from), any::<i64>().prop_map(Value::from)];
    leaf.prop_recursive(4, 32, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}
