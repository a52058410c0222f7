//! Each screen, pinned.

use insta::assert_snapshot;
use orrerix_store::{Home, Workflows};
use serde_json::json;

use super::{Scene, runs};
use crate::protocol::Push;
use crate::ui::app::Opening;
use crate::ui::message::{Job, Message, Recipes};
use crate::ui::text::{Patch, markdown};

const PLAN: &str = "# Add request validation\n\nReject *invalid* input, as [the RFC](https://example.com) says.\n\n\
    1. Define the schema in `validation.rs`, with unit tests for each of the fields that it has.\n   * nested\n2. Use it.\n\n\
    > Mind the old clients.\n\n```rust\nfn check() {\n\n\tOk(())\n}\n```\n\n| Case | Status |\n|---|---|\n| empty body | 400 |\n";

const PATCH: &str = "diff --git a/src/a b.rs b/src/a b.rs\nindex 1..2 100644\n--- a/src/a b.rs\n+++ b/src/a b.rs\n\
    @@ -9,3 +9,3 @@ fn login() {\n     let user = find();\n--- a line that starts like a header\n\
    +\tcheck(&user).map_err(|why| Error::Refused { user: user.name.clone(), why })?; // \x1b[2J\n }\n\\ No newline at end of file\n\
    diff --git a/logo.png b/logo.png\nnew file mode 100644\nindex 0..3\nGIT binary patch\nliteral 4\nLcmZQzWMT#Y01f~L\n\n\
    diff --git a/old.txt b/new.txt\nsimilarity index 100%\nrename from old.txt\nrename to new.txt\n";

pub(super) fn recipes() -> Message {
    let nowhere = tempfile::tempdir().unwrap();
    let mut found = Workflows::new(&Home::at(nowhere.path()), nowhere.path(), &[]).list().found;
    let steps = json!([
        { "id": "inspect", "task": "Read {{args.target}}", "gate": "Go?" },
        { "id": "test", "run": "make test" },
        { "id": "report", "agent": "reviewer", "task": "Sum up", "needs": ["inspect", "test"] },
    ]);
    found.truncate(1);
    let workflow =
        json!({ "name": "review_change", "description": "Review a target.", "steps": steps });
    found[0].workflow = serde_json::from_value(workflow).unwrap();
    Message::Recipes(Recipes {
        found,
        broken: vec!["loop.toml: the steps form a cycle".to_owned()],
    })
}

#[test]
fn the_form() {
    let mut scene = Scene::new(Vec::new(), Opening::Home);
    assert_snapshot!("form_describe_it", scene.picture());
    scene.press("→\tFix the login.\rIt loops.\t ↓↓↓↓↓↓↓→\topus");
    assert_snapshot!("form_steps", scene.picture());
    scene.press("\r").send(Message::Failed("`codex` is not on your PATH; install it".to_owned()));
    assert_snapshot!("form_failed_start", scene.picture());
    let unfinished = vec![
        runs::held(),
        runs::with(runs::reviewing(), json!({ "project": { "root": "/shop" } })),
    ];
    assert_snapshot!("form_unfinished_runs", Scene::new(unfinished, Opening::Home).picture());
}

#[test]
fn panes() {
    let mut scene = Scene::on(runs::reviewing());
    assert_snapshot!("panes_stacked", scene.picture());
    assert_snapshot!("panes_run_menu", scene.press("^m").picture());
    assert_snapshot!("panes_scrollback", scene.press("\x1b^[").picture());
    assert_snapshot!("panes_side_by_side", scene.press("q").sized(150, 16).picture());
    assert_snapshot!("panes_zoomed", scene.press("^z").picture());
    assert_snapshot!("panes_ended", Scene::on(runs::approved()).picture());
    let mut lead = Scene::on(runs::lead());
    assert_snapshot!("lead_with_checklist", lead.picture());
    assert_snapshot!("lead_large", lead.sized(150, 42).picture());
}

#[test]
fn questions() {
    let mut held = Scene::on(runs::held());
    assert_snapshot!("task_and_hold", held.press("^t").picture());
    assert_snapshot!("question_hold", held.press("q^a").picture());
    assert_snapshot!("prompt_refused", held.press("\r\r").picture());
    assert_snapshot!("question_quit", held.press("\x1b^q").picture());
    assert_snapshot!("question_disconnected", held.send(Message::Disconnected).picture());
    assert_snapshot!("question_gate", Scene::on(runs::workflow()).press("^a").picture());
    assert_snapshot!("question_apply", Scene::on(runs::approved()).press("A").picture());
    let plan = markdown::render(PLAN);
    assert_snapshot!(
        "question_plan",
        Scene::on(runs::proposing()).reads(&["the plan"], 0, plan).picture()
    );
    let request = json!([{ "id": "r1", "pane": "00000001.2", "text": "Run `rm -rf ~/*cache*`? It deletes outside the workspace." }]);
    let asking = runs::with(runs::reviewing(), json!({ "requests": request }));
    assert_snapshot!("question_tool", Scene::on(asking).press("^a").picture());
    let commands = vec!["npm ci".parse().unwrap(), "make \\\n  test".parse().unwrap()];
    let untrusted =
        Message::Untrusted { root: "/repo".into(), commands, job: Box::new(Job::Stock) };
    assert_snapshot!(
        "question_trust",
        Scene::new(Vec::new(), Opening::Home).send(untrusted).picture()
    );
}

#[test]
fn lists() {
    let mut scene = Scene::on(runs::held());
    assert_snapshot!("list_runs", scene.press("^s").picture());
    assert_snapshot!("list_needs_you", scene.press("2").picture());
    assert_snapshot!("list_sessions", scene.press("3").picture());
    assert_snapshot!("list_wide", scene.press("1").sized(150, 16).picture());
}

#[test]
fn the_board() {
    let mut scene = Scene::on(runs::lead());
    assert_snapshot!("board_overview", scene.press("^w").picture());
    assert_snapshot!("board_tasks", scene.press("\t↓").picture());
    assert_snapshot!("board_agents", scene.press("\t↓").picture());
    assert_snapshot!("board_recipes", scene.press("\t").send(recipes()).picture());
    assert_snapshot!("board_workflow", Scene::on(runs::workflow()).press("^w").picture());
}

#[test]
fn documents() {
    let mut scene = Scene::on(runs::approved());
    assert_snapshot!(
        "document_plan",
        scene.press("p").reads(&["the plan"], 0, markdown::render(PLAN)).picture()
    );
    let findings = markdown::render("1. **Blocking:** `mean.sh` divides by zero.\n2. ~~A typo.~~");
    assert_snapshot!(
        "document_findings",
        scene.press("f").reads(&["round 1", "approval"], 0, findings).picture()
    );
    let (rounds, patch) = (["all of it", "round 1", "round 2"], Patch::new(PATCH.to_owned()));
    assert_snapshot!("document_diff", scene.press("d").reads(&rounds, 0, patch).picture());
    let at = orrerix_engine::Timestamp(1_800_000_000_000);
    let entries = json!([
        { "run": "00000003", "at": at, "fact": "started", "title": "Mend the mean" },
        { "run": "00000003", "at": at, "fact": "ended", "state": "approved" },
    ]);
    let update =
        serde_json::from_value(json!({ "run": "00000003", "cursor": 2, "entries": entries }))
            .unwrap();
    assert_snapshot!(
        "document_log",
        scene.press("l").send(Message::Push(Push::Update(update))).picture()
    );
}

#[test]
fn the_command_line_and_the_keys() {
    let mut scene = Scene::on(runs::lead());
    assert_snapshot!("command_line", scene.press("^/").picture());
    assert_snapshot!("command_line_refused", scene.press("model\r").picture());
    assert_snapshot!("permissions", scene.press("\x1b^M").picture());
    assert_snapshot!("keys", scene.press("\x1b^?").sized(90, 132).picture());
}
