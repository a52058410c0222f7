//! `orrerix acp`, with the official client as the editor and the test as the lead.

use orrerix_engine::HoldReason;
use serde_json::{Value, json};

use super::editor::Editor;
use crate::support::{Agent, Rig, assert_has, write};

#[track_caller]
fn tool(agent: &mut Agent, name: &str, arguments: Value) -> Value {
    serde_json::from_str(&agent.sh(&format!("orrerix tool {name} '{arguments}'"))).unwrap()
}

/// A session whose lead has its first prompt.
fn prompted(rig: &Rig, text: &str) -> (Editor, Agent) {
    let mut editor = Editor::open(rig);
    let mut lead = rig.agent("lead");
    editor.prompt(text);
    assert_has(&lead.brief(), text);
    (editor, lead)
}

#[test]
#[ignore = "it needs Node and the official client"]
fn a_turn_shows_helpers_the_checklist_and_the_reply_and_a_later_editor_loads_it() {
    let rig = Rig::new();
    let (mut editor, mut lead) = prompted(&rig, "Add a greeting");
    let tasks = json!([
        { "title": "Greet", "status": "in_progress" },
        { "title": "Translate", "status": "blocked", "blocked_reason": "Which languages?" },
        { "title": "Sing", "status": "cancelled" },
    ]);
    let item = tool(&mut lead, "write_tasks", json!({ "tasks": tasks }))["tasks"][0]["id"].take();
    editor.shows("[blocked] Translate");
    tool(
        &mut lead,
        "spawn_agent",
        json!({ "role": "worker", "task": "Write it", "work_item_id": item }),
    );
    let mut worker = rig.agent("worker");
    worker.work("echo Hello > GREETING");
    assert_has(&lead.brief(), "It is done.");
    editor.shows(r#""content":"Greet","priority":"medium","status":"completed""#);
    lead.report("done", "It greets now.");
    editor.turn_ends("end_turn");
    let live = editor.transcript();
    editor.order(json!({ "end": "input" }));
    assert_eq!(editor.next("exit"), 0);
    rig.ok("daemon stop");

    let mut later = Editor::start(&rig);
    let listed = later.call("session/list", json!({ "cwd": rig.dir }));
    assert_eq!(listed["sessions"][0]["sessionId"], editor.session);
    later.session = editor.session.clone();
    later.call("session/load", json!({ "cwd": rig.dir, "mcpServers": [] }));
    insta::assert_snapshot!(rig.steady(&format!("{live}\nLoaded:\n{}", later.transcript())));
    later.prompt("French");
    let mut lead = rig.agent("lead");
    assert_has(&lead.brief(), "French");
    assert_eq!(tool(&mut lead, "read_tasks", json!({}))["tasks"][1]["status"], "blocked");
    lead.report("done", "Bonjour.");
    later.turn_ends("end_turn");
    assert_has(&later.transcript(), "agent_message_chunk | Bonjour.");
}

#[test]
#[ignore = "it needs Node and the official client"]
fn a_plan_is_put_to_the_editor_and_approving_it_leaves_plan_mode() {
    let rig = Rig::new();
    let (mut editor, mut lead) = (Editor::open(&rig), rig.agent("lead"));
    editor.call("session/set_mode", json!({ "modeId": "yolo" }));
    editor.call("session/set_mode", json!({ "modeId": "plan" }));
    editor.prompt("Plan a greeting");
    while !lead.brief().contains("Plan a greeting") {}
    let (code, why) = lead.try_sh(r#"orrerix tool spawn_agent '{"role":"worker","task":"Go"}'"#);
    assert!(code == 1 && why.contains("Plan mode"), "{why}");

    tool(&mut lead, "propose_plan", json!({ "plan": "# Greet\n\nIn Latin." }));
    let asked = editor.next("permission");
    assert_has(asked["toolCall"]["content"][0]["content"]["text"].as_str().unwrap(), "In Latin.");
    assert_eq!(asked["options"][0]["name"], "Keep planning");
    editor.order(json!({ "choose": "reject" }));
    editor.turn_ends("end_turn");
    assert!(rig.status().planning);

    editor.prompt("In English");
    while !lead.brief().contains("In English") {}
    tool(&mut lead, "propose_plan", json!({ "plan": "# Greet\n\nIn English." }));
    editor.next("permission");
    editor.order(json!({ "choose": "approve" }));
    assert_has(&lead.brief(), "Implement the plan.");
    lead.report("done", "Done.");
    editor.turn_ends("end_turn");
    assert_has(&editor.transcript(), "current_mode_update | yolo");
    assert_has(&rig.sh("cat .orrerix/plans/*"), "In English.");
}

#[test]
#[ignore = "it needs Node and the official client"]
fn a_request_is_answered_in_the_editor_or_withdrawn_from_it() {
    let rig = Rig::new();
    let (mut editor, mut lead) = prompted(&rig, "Look twice");
    let step = |id, needs: &[&str]| json!({ "id": id, "task": "Look", "needs": needs, "gate": format!("Run {id}?") });
    tool(&mut lead, "run_workflow", json!({ "steps": [step("a", &[]), step("b", &["a"])] }));
    assert_has(&editor.next("permission")["toolCall"]["title"].to_string(), "Run a?");
    editor.order(json!({ "choose": "approve" }));
    rig.agent("step").answer("done", "Seen.");
    assert_has(&editor.next("permission")["toolCall"]["title"].to_string(), "Run b?");
    rig.ok("reject");
    editor.next("withdrawn");
    lead.answer("done", "Looked once.");
    editor.turn_ends("end_turn");
    assert_has(&editor.transcript(), "tool_call_update | completed | Seen.");
}

#[test]
#[ignore = "it needs Node and the official client"]
fn cancelling_pauses_the_work_and_the_next_prompt_goes_on() {
    let rig = Rig::new();
    let (mut editor, mut lead) = prompted(&rig, "Think hard");
    editor.order(json!({ "notify": "session/cancel", "params": { "sessionId": editor.session } }));
    editor.turn_ends("cancelled");
    lead.sh(r"typed_until $'\e'");
    editor.prompt("Think less");
    while !lead.brief().contains("Think less") {}
    lead.report("done", "Thought.");
    editor.turn_ends("end_turn");
}

#[test]
#[ignore = "it needs Node and the official client"]
fn cancelling_answers_no_gate_and_the_next_prompt_brings_it_back() {
    let rig = Rig::new();
    let (mut editor, mut lead) = prompted(&rig, "Look");
    let steps = json!([{ "id": "a", "task": "Look", "gate": "Run a?" }]);
    tool(&mut lead, "run_workflow", json!({ "steps": steps }));
    editor.next("permission");
    // The protocol has an editor answer so whenever its person cancels the turn.
    editor.order(json!({ "choose": "cancelled" }));
    editor.order(json!({ "notify": "session/cancel", "params": { "sessionId": editor.session } }));
    editor.turn_ends("cancelled");
    assert_eq!(rig.status().requests.len(), 1);

    editor.prompt("Go on");
    assert_has(&editor.next("permission")["toolCall"]["title"].to_string(), "Run a?");
    editor.order(json!({ "choose": "approve" }));
    rig.agent("step").answer("done", "Seen.");
}

#[test]
#[ignore = "it needs Node and the official client"]
fn a_run_that_an_editor_only_looks_at_goes_on_when_it_leaves() {
    let rig = Rig::new();
    let run = rig.start("--describe Task").id;
    let mut lead = rig.agent("lead");
    lead.brief();
    let mut editor = Editor::start(&rig);
    editor.session = run.group.to_string().into();
    editor.call("session/load", json!({ "cwd": rig.dir, "mcpServers": [] }));
    editor.order(json!({ "end": "input" }));
    assert_eq!(editor.next("exit"), 0);
    assert_eq!(rig.status().hold, None);
}

#[test]
#[ignore = "it needs Node and the official client"]
fn an_editor_that_goes_leaves_the_work_paused() {
    for end in ["input", "signal", "session"] {
        let rig = Rig::new();
        let (mut editor, mut lead) = prompted(&rig, "Add a greeting");
        tool(&mut lead, "spawn_agent", json!({ "role": "worker", "task": "Write it" }));
        let mut worker = rig.agent("worker");
        worker.brief();
        match end {
            "session" => editor.request("session/close", json!({})),
            _ => editor.order(json!({ "end": end })),
        }
        rig.held_on(HoldReason::Paused);
    }
}

#[test]
#[ignore = "it needs Node and the official client"]
fn a_hold_ends_the_turn_with_its_reason_even_if_the_daemon_has_died() {
    let rig = Rig::new();
    let (mut editor, mut lead) = prompted(&rig, "Add a greeting");
    tool(&mut lead, "spawn_agent", json!({ "role": "worker", "task": "Write it" }));
    let mut worker = rig.agent("worker");
    worker.brief();
    rig.kill_daemon();
    editor.turn_ends("end_turn");
    assert_has(&editor.transcript(), "`orrerix resume ");
    assert_eq!(rig.status().hold.unwrap().reason, HoldReason::Restart);
}

#[test]
#[ignore = "it needs Node and the official client"]
fn context_reaches_the_lead_and_what_is_wrong_gets_its_reason() {
    let rig = Rig::new();
    let (mut editor, mut lead) = (Editor::open(&rig), rig.agent("lead"));
    let image = json!({ "type": "image", "data": "", "mimeType": "image/png" });
    for (method, params, reason) in [
        ("session/prompt", json!({ "prompt": [image] }), "only text"),
        ("session/prompt", json!({ "prompt": [] }), "empty"),
        ("session/set_mode", json!({ "modeId": "brave" }), "plan, default, auto_review, yolo"),
    ] {
        editor.request(method, params);
        assert_has(editor.next("error").as_str().unwrap(), reason);
    }
    let prompt = json!([
        { "type": "text", "text": "Compare" },
        { "type": "resource_link", "name": "a.rs", "uri": "file:///a.rs" },
        { "type": "text", "text": " with " },
        { "type": "resource", "resource": { "uri": "file:///b.rs", "text": "fn unsaved() {}" } },
        { "type": "resource", "resource": { "uri": "file:///c.pdf", "blob": "AA==" } },
    ]);
    editor.request("session/prompt", json!({ "prompt": prompt }));
    let brief = lead.answer("done", "The same.");
    assert_has(&brief, "Compare [a.rs](file:///a.rs) with <file:///b.rs> <file:///c.pdf>");
    assert_has(&brief, "fn unsaved() {}");
    editor.turn_ends("end_turn");

    let place = json!({ "cwd": rig.dir, "mcpServers": [] });
    editor.session = "00000001".into();
    editor.request("session/load", place.clone());
    assert_has(editor.next("error").as_str().unwrap(), "there is no session `00000001`");
    write(&rig.dir.join(".orrerix/config.toml"), "check = ['make test']");
    editor.session = Value::Null;
    editor.request("session/new", json!({ "cwd": "app", "mcpServers": [] }));
    assert_has(editor.next("error").as_str().unwrap(), "give an absolute path");
    editor.request("session/new", place);
    assert_has(editor.next("error").as_str().unwrap(), "orrerix trust");
}
