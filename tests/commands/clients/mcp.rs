//! Our MCP server, as the official client sees it.

use serde_json::{Value, json};

use crate::support::{Rig, assert_has};

#[test]
#[ignore = "it needs Node and the official client"]
fn either_generation_of_the_client_is_offered_the_published_tools_and_can_report() {
    for version in ["legacy", "2026-07-28"] {
        let rig = Rig::new();
        let script = super::script(&rig, "mcp.mjs", include_str!("mcp.mjs"));
        rig.start("Task");
        let mut worker = rig.agent("worker");
        worker.brief();
        let calls = json!([
            ["spawn_agent", { "role": "worker", "task": "Help" }],
            ["report", { "outcome": "approved" }],
            ["report", { "outcome": "done", "summary": "Told over MCP." }],
        ]);
        let seen = worker.sh(&format!("echo x > x; node {} {version} '{calls}'", script.display()));
        let seen: Value = serde_json::from_str(&seen).unwrap();
        assert_eq!(seen["server"]["name"], "orrerix");
        assert_eq!(seen["spoken"] == "2026-07-28", version != "legacy", "{}", seen["spoken"]);

        let offered = seen["tools"].as_array().unwrap().iter().map(|tool| {
            let mut schema = tool["inputSchema"].clone();
            schema["description"] = tool["description"].clone();
            (tool["name"].as_str().unwrap(), schema)
        });
        let published: Value = rig.orrerix("schema tools").with(0).json();
        assert_eq!(offered.collect::<Value>(), published["properties"]["worker"]["properties"]);

        let results = seen["results"].as_array().unwrap();
        assert_eq!(
            results.iter().map(|it| it["isError"] == true).collect::<Vec<_>>(),
            [true, true, false]
        );
        assert_has(results[1]["content"][0]["text"].as_str().unwrap(), "done");
        assert_has(&rig.agent("reviewer").brief(), "Told over MCP.");
    }
}
