//! `workflow list`, `check`, `run` and `retry`.

use insta::assert_snapshot;
use orrerix_engine::{HoldReason, RunState, RunView};
use serde_json::{Value, json};

use crate::support::{Rig, assert_has, read, write};

const TRIAGE: &str = r#"
description = "Find why a test fails, then mend it."
[inputs.test]
description = "The test that fails"
[[steps]]
id = "reproduce"
agent = "tester"
task = "Run {{args.test}}."
[[steps]]
id = "history"
task = "List the commits behind {{test}}."
[[steps]]
id = "cause"
task = "Name the cause."
input_from = ["reproduce", "history"]
result_schema = { type = "object", required = ["file"] }
[[steps]]
id = "mend"
agent = "edit"
task = "Mend it."
input_from = ["cause"]
gate = "Change the code behind {{args.test}}?"
"#;

fn save(rig: &Rig, name: &str, text: &str) {
    write(&rig.dir.join(".orrerix/workflows").join(name), text);
}

/// Each step as `id:status:attempts`.
fn steps(view: &RunView) -> String {
    let steps = view.steps.iter().map(|it| format!("{}:{}:{}", it.id, it.status, it.attempts));
    steps.collect::<Vec<_>>().join(" ")
}

#[test]
fn list_and_check_run_nothing_and_one_broken_file_hides_no_other() {
    let rig = Rig::new();
    save(&rig, "triage.toml", TRIAGE);
    save(&rig, "ship.yaml", "steps:\n  - id: deploy\n    task: Ship it.\n    gaet: Really?\n");
    let session = rig.session(&[
        "workflow list",
        "workflow check triage",
        "workflow check ship --json",
        "workflow run ship",
        "workflow run triag",
        "workflow run triage",
        "workflow run triage --arg tset=login",
        "workflow run triage login --base main",
    ]);
    assert_eq!(rig.daemon_pid(), None);
    let order = rig.orrerix("workflow check .orrerix/workflows/triage.toml --json").json::<Value>();
    assert_eq!(order["order"], json!([["reproduce", "history"], ["cause"], ["mend"]]));
    assert_has(&rig.ok("schema workflow"), "input_from");
    assert_snapshot!(session);
}

#[test]
fn steps_run_in_the_projects_files_pass_answers_on_and_wait_at_a_gate() {
    let rig = Rig::new();
    save(&rig, "triage.toml", TRIAGE);
    rig.sh("echo mine > draft.txt");
    let following = rig.spawn("workflow run triage '$(login) {{args.test}}' --json");
    let [mut reproduce, mut history] = rig.steps(["reproduce", "history"]);
    // The run keeps its own copy.
    save(&rig, "triage.toml", "broken");
    assert_has(&reproduce.answer("done", "It times out."), "Run $(login) {{args.test}}.");
    history.answer("done", "One commit.");
    [reproduce, history].into_iter().for_each(|agent| agent.ends());
    let [mut cause] = rig.steps(["cause"]);
    let brief = cause.brief();
    ["It times out.", "One commit."].iter().for_each(|answer| assert_has(&brief, answer));
    assert_has(&cause.try_sh("orrerix report done '{}'").1, "file");
    cause.report("done", r#"{"file": "app.txt"}"#);

    let held: Value = following.end().with(3).json();
    assert_eq!((&held["kind"], &held["hold"]["reason"]), (&json!("workflow"), &json!("gate")));
    assert_eq!((&held["requests"][0]["step"], &held["branch"]), (&json!("mend"), &Value::Null));
    assert_eq!(held["steps"][2]["answer"], r#"{"file": "app.txt"}"#);
    assert_eq!(held["steps"][3]["status"], "gated");
    let mut session = rig.session(&["wait"]);
    save(&rig, "triage.toml", TRIAGE);
    rig.kill_daemon();
    rig.ok("approve mend");
    rig.steps(["mend"])[0].work("echo seven >> app.txt");
    rig.ok("wait");
    session += &rig.session(&["wait", "diff"]);
    assert_eq!(rig.sh("git status --porcelain"), " M app.txt\n?? .orrerix/\n?? draft.txt");
    assert_has(&read(rig.status().documents.join("answer.md")), "It is done.");
    assert_snapshot!(session);
}

#[test]
fn a_rejected_gate_stays_shut_and_no_step_runs_twice() {
    let rig = Rig::new();
    let file = "[[steps]]\nid = 'count'\nrun = 'echo x >> ../count'\n\
                [[steps]]\nid = 'ship'\nrun = 'touch shipped'\nneeds = ['count']\ngate = 'Ship?'";
    write(&rig.root.join("mine.toml"), file);
    rig.orrerix("workflow run ../mine.toml").with(3);
    rig.ok("reject --why 'Not today.'");
    rig.kill_daemon();
    let id = rig.status().id;
    // The first is accepted if the crash fell before the run had ended.
    (0..3).for_each(|_| drop(rig.orrerix(&format!("resume {id}"))));
    assert_eq!(
        steps(&rig.orrerix("wait --json").with(1).json()),
        "count:completed:1 ship:failed:0"
    );
    assert_eq!(
        (read(rig.root.join("count")).as_str(), rig.dir.join("shipped").exists()),
        ("x\n", false)
    );

    rig.orrerix("workflow retry").with(3);
    rig.ok("approve");
    rig.ok("wait");
    assert_eq!(
        (read(rig.root.join("count")).as_str(), rig.dir.join("shipped").exists()),
        ("x\n", true)
    );
}

#[test]
fn a_repositorys_command_steps_need_trust_and_get_inputs_only_as_variables() {
    let rig = Rig::in_folder("plain".as_ref());
    let file = r#"{"steps": [
        {"id": "say", "run": "printf '%s {{args.word}} %s' \"$ORRERIX_ARG_WORD\" $ORRERIX_STEP"},
        {"id": "fail", "run": "echo no luck; exit 3", "needs": ["say"]},
        {"id": "never", "run": "touch never", "needs": ["fail"]}
    ]}"#;
    save(&rig, "echo.json", file);
    let line = "workflow run echo --arg 'word=$(touch pwned)'";
    for line in [line, "workflow run .orrerix/workflows/echo.json"] {
        assert_has(&rig.fails(line, 1), "orrerix trust");
    }
    rig.ok("trust --yes");
    assert_snapshot!(rig.session(&[line]));
    assert_eq!(rig.status().steps[0].answer.as_deref(), Some("$(touch pwned) {{args.word}} say"));
    assert_eq!(rig.sh("ls"), "app.txt");
}

#[test]
fn a_tracked_file_is_the_repositorys_wherever_it_lies() {
    let rig = Rig::new();
    write(&rig.dir.join("ci/flow.toml"), "[[steps]]\nid = 'a'\nrun = 'true'");
    rig.sh("git add .; git commit -qm Flow");
    assert_has(&rig.fails("workflow run ci/flow.toml", 1), "`orrerix trust ci/flow.toml`");
    rig.ok("trust ci/flow.toml --yes");
    rig.ok("workflow run ci/flow.toml");
}

#[test]
fn a_command_that_a_crash_cut_short_is_named_and_runs_again_only_on_resume() {
    let rig = Rig::new();
    rig.sh("mkfifo ../began ../go");
    write(
        &rig.root.join("mine.toml"),
        "[[steps]]\nid = 'deploy'\nrun = 'echo > ../began; cat ../go'",
    );
    rig.ok("workflow run ../mine.toml --detach");
    read(rig.root.join("began"));
    rig.kill_daemon();
    assert_has(&rig.held_on(HoldReason::Interrupted), "`echo > ../began; cat ../go`");
    rig.ok("resume");
    read(rig.root.join("began"));
    write(&rig.root.join("go"), "Deployed.");
    assert_eq!(steps(&rig.orrerix("wait --json").with(0).json()), "deploy:completed:1");
}

#[test]
fn with_a_worktree_the_branch_holds_the_work_and_the_checkout_is_left_alone() {
    let rig = Rig::new();
    write(&rig.root.join("mine.toml"), "[[steps]]\nid = 'a'\nagent = 'edit'\ntask = 'Add x.'");
    rig.ok("workflow run ../mine.toml --worktree --detach");
    rig.steps(["a"])[0].work("echo x > x");
    rig.ok("wait");
    assert_eq!(rig.sh("git status --porcelain; git show orrerix/mine:x"), "x");
    assert_has(&rig.ok("diff"), "+x");
    rig.ok("apply");
    assert_has(&rig.ok("clean"), "removed");
}

#[test]
fn a_configured_profile_has_its_own_cli_and_a_step_can_start_a_workflow() {
    let rig = Rig::new();
    let profile = "[agent.subagent_profiles.cheap]\ncli = 'second'\nmodel = 'small'\ninstructions = 'Be brief.'";
    rig.configure(&format!("[defaults]\ncli = 'puppet:big'\n{profile}"), "");
    write(
        &rig.root.join("orrerix/workflows/inner.toml"),
        "[[steps]]\nid = 'b'\nagent = 'cheap'\ntask = 'See {{args.x}}.'",
    );
    save(&rig, "outer.toml", "[[steps]]\nid = 'a'\ntask = 'Delegate.'");
    rig.ok("workflow run outer --detach");
    let [mut outer] = rig.steps(["a"]);
    outer.brief();
    outer.sh(r#"orrerix tool run_workflow '{"name": "inner", "args": {"x": "this"}}'"#);
    let [mut inner] = rig.steps(["a/b"]);
    assert_eq!(
        [outer.sh("echo $ORRERIX_MODEL"), inner.sh("echo $ORRERIX_MODEL")],
        ["big", "small"]
    );
    let brief = inner.answer("done", "Seen.");
    ["See this.", "Be brief."].iter().for_each(|part| assert_has(&brief, part));
    assert_has(&outer.answer("done", "All seen."), "Seen.");
    let ended: RunView = rig.orrerix("wait --json").with(0).json();
    assert_eq!(
        (ended.state, steps(&ended).as_str()),
        (RunState::Completed, "a:completed:1 a/b:completed:1")
    );
    assert_eq!(ended.panes[1].cli, "second".parse().ok());
}

#[test]
fn each_built_in_runs_from_one_free_text() {
    let rig = Rig::new();
    let json = r#"'{"verdict":"confirmed"}'"#;
    let agent = format!(
        "['sh', '-c', \"orrerix report done {} || orrerix report blocked\"]",
        json.replace('"', "\\\"")
    );
    rig.configure(&format!("[cli.quick]\ncommand = {agent}"), "");
    for name in ["code_audit", "deep_research", "adversarial_verify"] {
        let ended: RunView = rig
            .orrerix(&format!("workflow run {name} 'the login' --cli quick --json"))
            .with(0)
            .json();
        assert_eq!(ended.steps.iter().filter(|step| step.last).count(), 1, "{name}");
        assert_has(&ended.title, "the login");
    }
}
