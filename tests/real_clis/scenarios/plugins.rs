//! What only opencode and pi can do: call tools by ways of their own, and ask their own questions.

use orrerix_engine::HoldReason;
use orrerix_engine::Role::Worker;
use serde_json::json;

use super::{finish, lone_worker, unreviewed};
use crate::machine::{Folder, Machine, put};
use crate::model::Call;
use crate::profile::{Opencode, Pi, Profile};
use crate::run::TASK;

/// A command that no agent may run, and a part of the refusal.
const FORBIDDEN: &str = "git tag v1";
const REFUSAL: &str = "no agent may";

#[test]
fn opencode_helpers_and_copies_are_vetoed_and_get_no_texts() {
    let (run, worker) = lone_worker(&Opencode);
    let helper = worker.call(Opencode.subagent("Tag it").unwrap()).showing("Tag it");
    let helper = helper.shell(FORBIDDEN).showing(REFUSAL);
    let report = Call::new(Opencode.our_tool("report"), json!({"outcome": "done", "summary": "x"}));
    helper.call(report).showing("Only the agent that started you").say("I could not.");

    let worker = run.asked(Worker, "I could not.");
    worker.begin(Opencode.shell("opencode run --auto 'Tag it' </dev/null"));
    let copy = run.model.asked_bare("Tag it");
    run.control("note", &["Leave the tags alone."]);
    copy.shell(FORBIDDEN).showing(REFUSAL).say("Nor could I.");

    finish(&run, run.asked(Worker, "Nor could I.").showing("Leave the tags alone."));
    assert_eq!(run.git(&["tag"]), "");
}

#[test]
fn opencode_is_offered_our_tools_with_its_experiments_on() {
    let mut machine = Machine::new(&[&Opencode], Folder::Trusted);
    machine.export("OPENCODE_EXPERIMENTAL", "1");
    let run = unreviewed(machine, &Opencode, &[]);
    finish(&run, run.asked(Worker, TASK));
}

#[test]
fn opencode_holds_on_a_question_until_it_is_answered() {
    let machine = Machine::new(&[&Opencode], Folder::Trusted);
    machine.commit([(".opencode/opencode.json", r#"{"permission": {"question": "allow"}}"#)]);
    let run = unreviewed(machine, &Opencode, &[]);
    let options = [json!({"label": "Danish", "description": "hej"})];
    let question = json!({"question": "Which language?", "header": "Language", "options": options});
    run.asked(Worker, TASK).begin(Call::new("question", json!({"questions": [question]})));
    assert!(run.held(HoldReason::Dialog).detail.contains("Which language?"));

    run.press("dismiss", &["\r"]);
    finish(&run, run.asked(Worker, "Danish"));
    run.leaves_no_trace();
}

#[test]
fn pi_scripts_are_vetoed_and_an_extensions_question_holds() {
    let machine = Machine::new(&[&Pi], Folder::Trusted);
    let asker = r#"export default (pi) => pi.on("tool_call", async ({ toolName }, { ui }) => {
        if (toolName === "read") await ui.confirm("Really read?", "It may be long.");
    });"#;
    put(&machine.home.join(".pi/agent/extensions/asker.js"), asker);
    put(&machine.home.join(".pi/agent/APPEND_SYSTEM.md"), "Be brief.");
    machine.commit([(".pi/settings.json", r#"{"defaultTools": ["+codemode"]}"#)]);
    let run = unreviewed(machine, &Pi, &[]);

    let worker = run.asked(Worker, TASK).showing("Be brief.");
    let code = format!("return await tools.bash({})", json!({"command": FORBIDDEN}));
    let worker = worker.call(Call::new("codemode", json!({"code": code}))).showing(REFUSAL);
    worker.begin(Pi.read(&run.path("Makefile")));
    assert!(run.held(HoldReason::Dialog).detail.contains("Really read?"));

    run.press("Really", &["\r"]);
    finish(&run, run.asked(Worker, "grep -q hello"));
    assert_eq!(run.git(&["tag"]), "");
}

/// pi drops the brief with no event of any kind.
#[test]
fn pi_holds_at_once_when_it_is_not_signed_in() {
    let machine = Machine::new(&[&Pi], Folder::Trusted);
    let sign_in = machine.home.join(".pi/agent/auth.json");
    let key = std::fs::read_to_string(&sign_in).unwrap();
    put(&sign_in, "{}");
    let run = unreviewed(machine, &Pi, &[]);
    assert!(run.held(HoldReason::AgentError).detail.contains("/login"));

    put(&sign_in, &key);
    run.control("close", &[]);
    run.leaves_no_process();
    run.control("resume", &[]);
    finish(&run, run.asked(Worker, TASK));
}
