//! What `orrerix schema` publishes, against what is really read and written.

use serde_json::{Value, json};

use super::frontend::{Published, assert_fits};
use crate::support::{Rig, read, write};

#[test]
fn runs_entries_and_notices_fit_theirs() {
    let rig = Rig::new();
    let [run, entry, notice] = ["run", "entry", "notice"].map(|it| Published::of(&rig, it).at(""));
    rig.approved("Task --check true", "echo more >> app.txt");
    write(
        &rig.dir.join("flow.toml"),
        "name = 'flow'\n[[steps]]\nid = 'a'\ntask = 'Look'\ngate = 'Go on?'",
    );
    assert_fits(&run, &rig.orrerix("workflow run flow.toml --json").with(3).json());
    rig.start("--describe Task");
    let mut lead = rig.agent("lead");
    lead.brief();
    lead.sh(r#"orrerix tool write_tasks '{"tasks":[{"title":"Greet","status":"pending"}]}'"#);
    lead.sh(r#"orrerix tool spawn_agent '{"role":"worker","task":"Help"}'"#);
    let mut helper = rig.agent("worker");
    helper.work("echo x > x");
    lead.answer("done", "Half done.");
    assert!(rig.orrerix("wait --json").with(0).json::<Value>()["remaining_work"].is_object());
    for view in rig.orrerix("list --all --json").with(0).json::<[Value; 3]>() {
        let id = view["id"].as_str().unwrap();
        assert_fits(&run, &view);
        assert_fits(&run, &rig.orrerix(&format!("status {id} --json")).with(0).json());
        for line in rig.ok(&format!("log {id} --json")).lines() {
            assert_fits(&entry, &serde_json::from_str(line).unwrap());
        }
        let mut wrong = view.clone();
        wrong["state"] = "asleep".into();
        assert!(!run.is_valid(&wrong));
    }
    let inbox: [Value; 3] = rig.orrerix("inbox --json").with(0).json();
    inbox.iter().for_each(|item| assert_fits(&notice, item));
}

#[test]
fn settings_that_load_fit_theirs_and_others_do_not() {
    let rig = Rig::new();
    let schema = Published::of(&rig, "settings").at("");
    let own = read(rig.settings());
    let full = "[exec]\ndefault_approval_mode = 'yolo'\n[agent]\nauto_continue = true\n\
                [agent.subagent_profiles.cheap]\ncli = 'pi'\nrole = 'worker'\n\
                [observe]\notlp_endpoint = 'http://localhost:4318'";
    for (more, loads) in [
        (full, true),
        ("[exec]\ndefault_approval_mode = 'brave'", false),
        ("[agent]\nauto_continu = true", false),
        ("[agent.subagent_profiles.boss]\nrole = 'lead'", false),
    ] {
        let text = format!("{own}\n{more}");
        write(&rig.settings(), &text);
        assert_eq!(rig.orrerix("workflow list").code == 0, loads, "{more}");
        assert_eq!(schema.is_valid(&toml::from_str(&text).unwrap()), loads, "{more}");
    }
}

#[test]
fn calls_that_are_taken_and_their_replies_fit_theirs() {
    let rig = Rig::new();
    let tools = Published::of(&rig, "tools");
    let (calls, reply) = (tools.at(""), tools.at("/$defs/ToolReply"));
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    for (tool, arguments, taken) in [
        ("report", json!({ "outcome": "approved" }), false),
        ("message", json!({ "words": "Hello" }), false),
        ("spawn_agent", json!({ "role": "worker", "task": "Help" }), false),
        ("message", json!({ "text": "Hello" }), true),
    ] {
        let (code, output) = worker.try_sh(&format!("orrerix tool {tool} '{arguments}'"));
        assert_eq!(code == 0, taken, "{output}");
        assert_eq!(calls.is_valid(&json!({ "worker": { tool: arguments } })), taken, "{tool}");
        if taken {
            assert_fits(&reply, &serde_json::from_str(&output).unwrap());
        }
    }
}
