use serde_json::{Map, Value, json};

use super::problems;
use crate::ResultSchema;

fn schema(schema: Value) -> ResultSchema {
    serde_json::from_value(schema).unwrap()
}

fn refusal(schema: Value) -> String {
    problems(json!({ "steps": [{ "id": "a", "task": "x", "result_schema": schema }] }))
}

#[test]
fn one_code_fence_around_the_json_is_dropped() {
    for fenced in [
        " [1]\n",
        "```json\n[1]\n```\n",
        "```\r\n[1]\r\n```",
        "~~~~JSON\n[1]\n~~~~",
        "```json [1]```",
    ] {
        assert_eq!(ResultSchema::json_of(fenced), "[1]", "{fenced:?}");
    }
    assert_eq!(ResultSchema::json_of("```json\n\"a ``` b\"\n```"), "\"a ``` b\"");
    for kept in ["Here: ```json\n[1]\n```", "```json\n[1]", "`1`", "```", "``````", ""] {
        assert_eq!(ResultSchema::json_of(kept), kept);
    }
}

#[test]
fn a_wrong_answer_gets_every_reason() {
    let schema = schema(json!({
        "required": ["file"],
        "properties": {
            "day": { "format": "date" },
            "level": { "enum": ["low", "medium", "high", "critical"] },
            "note": { "maxLength": 5 },
            "owner": { "anyOf": [{ "type": "null" }, { "properties": { "id": { "type": "integer" } } }] },
        },
    }));
    assert_eq!(schema.check("```json\n{\"file\": 1, \"day\": \"2024-02-29\"}\n```"), Ok(()));
    assert!(schema.check("Done!").unwrap_err().starts_with("the answer is not JSON"));
    let answer = json!({ "day": "2023-02-29", "level": "bad", "note": "n".repeat(900), "owner": { "id": "x" } });
    let reasons = schema.check(&answer.to_string()).unwrap_err();
    let mut reasons: Vec<_> = reasons.lines().collect();
    reasons.sort_unstable();
    insta::assert_snapshot!(reasons.join("\n"));
}

#[test]
fn the_reasons_are_bounded() {
    let reasons =
        schema(json!({ "items": { "type": "string" } })).check(&json!(vec![0; 500]).to_string());
    assert_eq!(reasons.unwrap_err().lines().skip(20).collect::<Vec<_>>(), ["and 480 more"]);
}

#[test]
fn a_schema_is_draft_7_unless_it_declares_another() {
    let mut pair = json!({ "prefixItems": [{ "format": "date" }] });
    assert_eq!(schema(pair.clone()).check("[\"soon\"]"), Ok(()));
    pair["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    assert_eq!(schema(pair).check("[\"soon\"]").unwrap_err(), "at /0: \"soon\" is not a \"date\"");
}

#[test]
fn a_reference_may_point_anywhere_inside_the_schema() {
    for target in ["#/definitions/word", "#word", "urn:example:own#/definitions/word"] {
        let schema = schema(json!({
            "$id": "urn:example:own",
            "items": { "$ref": target },
            "examples": [{ "$ref": "only-data.json" }],
            "definitions": { "word": { "$id": "#word", "type": "string" } },
        }));
        assert!(schema.check("[\"a\"]").is_ok() && schema.check("[1]").is_err(), "{target}");
    }
}

#[test]
fn a_schema_that_cannot_be_used_is_refused_with_its_place() {
    let deep = (0..60).fold(json!({}), |inner, _| json!({ "not": inner }));
    let schemas = [
        json!({ "properties": { "default": { "$ref": "other.json#/a" } } }),
        json!({ "$ref": "#/definitions/absent" }),
        json!({ "$ref": "#" }),
        json!({ "$schema": "urn:example:draft" }),
        json!({ "properties": { "a": { "type": "strng" } } }),
        json!({ "pattern": "(a)\\1" }),
        json!("{\"type\": \"object\"}"),
        json!({ "anyOf": vec![json!({ "$ref": "#/anyOf/0" }); 101] }),
        deep,
    ];
    insta::assert_snapshot!(schemas.map(refusal).join("\n"));
}

#[test]
fn references_cannot_make_a_check_endless() {
    let to = |n: u32| json!({ "$ref": format!("#/definitions/d{n}") });
    let doubling = (0..40).map(|n| (format!("d{n}"), json!({ "allOf": [to(n + 1), to(n + 1)] })));
    let definitions: Map<_, _> = doubling.chain([("d40".to_owned(), json!(false))]).collect();
    assert!(refusal(json!({ "allOf": [to(0)], "definitions": definitions })).contains("a million"));

    let tree = schema(
        json!({ "type": "array", "items": { "anyOf": [{ "$ref": "#" }, { "$ref": "#" }] } }),
    );
    assert_eq!(tree.check("[[[]], []]"), Ok(()));
    let nested = format!("{}1{}", "[".repeat(40), "]".repeat(40));
    assert!(tree.check(&nested).unwrap_err().contains("too much work"));
}
