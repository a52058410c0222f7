//! Sample runs.

use orrerix_engine::testing::{World, sample};
use orrerix_engine::{GroupId, RunId, RunOptions, RunView};
use serde_json::{Value, json};

/// A working run of the engine's, with these fields in place of its own.
fn run(group: u32, fields: Value) -> RunView {
    let (spec, steps) = sample(RunOptions::default());
    let mut view = json!(World::start(spec, steps).view());
    view["id"] = json!(RunId { group: GroupId(group), number: 1 });
    view["started_at"] = json!(orrerix_engine::Timestamp(1_800_000_000_000 + u64::from(group)));
    with(serde_json::from_value(view).unwrap(), fields)
}

pub(super) fn with(view: RunView, fields: Value) -> RunView {
    let mut view = json!(view);
    fields.as_object().unwrap().iter().for_each(|(name, value)| view[name] = value.clone());
    serde_json::from_value(view).unwrap()
}

fn pane(id: &str, role: &str, cli: &str, state: &str) -> Value {
    let (cli, pid) = ((!cli.is_empty()).then_some(cli), (state != "closed").then_some(4711));
    json!({ "id": id, "role": role, "cli": cli, "pid": pid, "working": state == "working", "asking": false })
}

fn of(mut pane: Value, field: &str, name: &str) -> Value {
    pane[field] = name.into();
    pane
}

fn notice(run: &str, state: &str, reason: Option<&str>, request: Option<&str>) -> Value {
    let at = orrerix_engine::Timestamp(1_800_000_100_000);
    json!({ "id": 1, "run": run, "at": at, "state": state, "reason": reason, "request": request, "title": "", "body": "" })
}

fn work(rounds: usize) -> Value {
    json!({
        "number": 0, "saving": false, "cleaned": false, "rounds": vec!["a".repeat(40); rounds],
        "stat": { "files": 2, "insertions": 12, "deletions": 3 },
        "workspace": { "dir": "/repo-worktrees/fix-login", "branch": "orrerix/fix-login", "git_dirs": [] },
    })
}

pub(super) fn reviewing() -> RunView {
    let panes = [
        pane("00000001.1", "planner", "claude", "closed"),
        pane("00000001.2", "worker", "claude", "idle"),
        pane("00000001.3", "check", "", "closed"),
        of(pane("00000001.4", "reviewer", "codex", "working"), "model", "gpt-5.5"),
    ];
    run(
        1,
        json!({
            "state": "reviewing", "chip": "quick 2/3 · reviewing", "panes": panes, "work": work(2),
            "branch": "orrerix/fix-login", "workdir": "/repo-worktrees/fix-login",
            "controls": ["pause", "note", "hand-to-worker", "close", "stop"],
        }),
    )
}

pub(super) fn held() -> RunView {
    run(
        2,
        json!({
            "title": "Speed up the importer", "task": "Speed up the importer\n\nIt takes an hour.",
            "project": { "root": "/src/importer" }, "state": "held", "chip": "quick · held: blocked",
            "hold": { "reason": "blocked", "detail": "The worker is blocked: may the schema change?" },
            "panes": [pane("00000002.1", "worker", "claude", "idle")],
            "needs_you": [notice("00000002", "held", Some("blocked"), None)],
            "controls": ["resume", "note", "close", "stop"],
        }),
    )
}

pub(super) fn approved() -> RunView {
    run(
        3,
        json!({
            "title": "Mend the mean", "task": "Mend the mean", "state": "approved", "chip": "quick · approved",
            "panes": [pane("00000003.1", "worker", "claude", "closed"), pane("00000003.2", "reviewer", "codex", "closed")],
            "branch": "orrerix/fix-login", "work": work(2), "controls": ["follow-up"],
            "review": { "outcome": "approved", "summary": "It is right now." },
            "needs_you": [notice("00000003", "approved", None, None)],
        }),
    )
}

pub(super) fn workflow() -> RunView {
    let step = |id, status, round, needs: &[&str], pane: Option<&str>| {
        let answer =
            (status == "completed").then_some("## Two files matter\n\n* `auth.rs`\n* `session.rs`");
        json!({ "id": id, "status": status, "round": round, "needs": needs, "attempts": 1, "last": false, "pane": pane, "answer": answer })
    };
    let steps = [
        step("report", "pending", 3, &["correctness", "security"], None),
        step("inspect", "completed", 1, &[], Some("00000004.1")),
        step("correctness", "running", 2, &["inspect"], Some("00000004.2")),
        step("security", "gated", 2, &["inspect"], None),
    ];
    let panes = [
        of(pane("00000004.1", "step", "codex", "closed"), "step", "inspect"),
        of(pane("00000004.2", "step", "codex", "working"), "step", "correctness"),
    ];
    run(
        4,
        json!({
            "kind": "workflow", "title": "review_change", "task": "review_change", "state": "running",
            "chip": "workflow 1/4 · running", "steps": steps, "panes": panes,
            "requests": [{ "id": "r1", "step": "security", "text": "Review src/auth for security?" }],
            "needs_you": [notice("00000004", "running", Some("gate"), Some("r1"))],
            "controls": ["pause", "answer", "note", "close", "stop"],
        }),
    )
}

pub(super) fn lead() -> RunView {
    let tasks = json!([
        { "id": "t1", "title": "Define the schema", "status": "completed" },
        { "id": "t2", "title": "Validate in the handler", "status": "in_progress" },
        { "id": "t3", "title": "Answer with 400", "status": "blocked", "blocked_reason": "which body?" },
        { "id": "t4", "title": "Rewrite the client", "status": "cancelled" },
    ]);
    let panes = [
        pane("00000005.1", "lead", "claude", "idle"),
        of(pane("00000005.2", "worker", "codex", "working"), "helper", "worker-1"),
        of(pane("00000005.3", "planner", "codex", "idle"), "helper", "planner-1"),
    ];
    run(
        5,
        json!({
            "kind": "describe", "title": "Add request validation", "state": "running", "chip": "quick · running",
            "panes": panes, "controls": ["pause", "note", "close", "stop", "say"],
            "lead": {
                "pane": "00000005.1", "attendance": "pane", "on_task": true, "busy": true,
                "auto_continue": { "on": true, "limit": 8 }, "continuations": 0, "queued": 0,
            },
            "helpers": [
                { "id": "worker-1", "role": "worker", "status": "working", "title": "Validate requests",
                  "pane": "00000005.2", "branch": "orrerix/validate", "work_item_id": "t2" },
                { "id": "planner-1", "role": "planner", "status": "idle", "title": "Find the handlers", "pane": "00000005.3" },
                { "id": "workflow-1", "status": "working", "title": "code_audit" },
            ],
            "checklist": { "goal": "Reject invalid input", "tasks": tasks, "count": "Tasks 1/4 · 1 cancelled", "chip": "tasks: 1/3" },
        }),
    )
}

/// The lead, with a plan that waits.
pub(super) fn proposing() -> RunView {
    let mut view = with(
        lead(),
        json!({ "planning": true, "requests": [{ "id": "r2", "text": "Its start…" }] }),
    );
    view.lead.as_mut().unwrap().proposal = Some("r2".parse().unwrap());
    view
}

pub(super) fn all() -> Vec<RunView> {
    vec![reviewing(), held(), approved(), workflow(), lead()]
}
