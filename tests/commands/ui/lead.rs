//! Describe it.

use orrerix_engine::RunState;

use crate::support::window::{ESC, Window};
use crate::support::{Agent, Rig, assert_has, read, write};

/// The lead that has been opened, once it takes keys.
fn lead(rig: &Rig, window: &mut Window) -> Agent {
    window.sees("━ lead").loses("opening");
    rig.agent("lead")
}

#[test]
fn the_form_opens_a_lead_whose_plan_is_kept_and_then_approved() {
    let rig = Rig::new();
    let mut window = Window::open(&rig, "");
    let mut lead = lead(&rig, window.sees("(•) Describe it").press("\r"));
    window.sees("quick · idle").command("/plan Add validation\r").sees("[plan]");
    assert_has(&lead.brief(), "Add validation");
    lead.sh(r#"orrerix tool propose_plan '{"plan": "Rewrite it all."}'"#);
    window
        .sees("[ Keep planning ]")
        .sees("│ Rewrite it all.")
        .press(ESC)
        .loses("1 needs you")
        .sees("[plan]");

    lead.sh(r#"orrerix tool propose_plan '{"plan": "Add one check."}'"#);
    window.sees("│ Add one check.").press("\t\r").sees("[auto_review]");
    while !lead.brief().contains("Implement the plan") {}
    assert_has(&rig.sh("cat .orrerix/plans/*"), "Add one check.");
}

#[test]
fn the_checklist_is_pinned_and_helpers_are_seen_closed_and_applied() {
    let rig = Rig::new();
    let mut window = Window::open(&rig, "chat");
    let mut lead = lead(&rig, &mut window);
    let tasks = r#"[{"title": "Add a line", "status": "in_progress"}, {"title": "Test it", "status": "pending"}]"#;
    lead.sh(&format!(r#"orrerix tool write_tasks '{{"goal": "Seven lines", "tasks": {tasks}}}'"#));
    window.sees("[tasks: 0/2]").sees("● Add a line").sees("○ Test it");
    let item = rig.status().checklist.unwrap().tasks.remove(0).id;
    lead.sh(&format!(r#"orrerix tool spawn_agent '{{"role": "worker", "task": "Add it", "work_item_id": "{item}"}}'"#));
    let mut worker = rig.agent("worker");
    window.sees("─ worker-1").sees("━ lead");
    worker.work("echo seven >> app.txt");
    window
        .sees("[tasks: 1/2]")
        .sees("✓ Add a line")
        .command("l")
        .sees("worker-1 idle")
        .press(ESC)
        .command("/detail\r")
        .sees("│ It is done.");

    while !lead.brief().contains("It is done.") {}
    lead.report("done", "It has seven lines.");
    let mut other = Window::open(&rig, "");
    other.sees("quick · idle").command("q").ends();
    assert_has(&other.text(), "orrerix apply");

    window
        .press(ESC)
        .command("d")
        .sees("7 +seven")
        .sees("A apply")
        .press("Ay")
        .sees("Applied 1 file");
    assert!(read(rig.dir.join("app.txt")).ends_with("seven\n"));
    window.press("/agent close \t\r");
    worker.ends();
    window.press("/auto-continue persist on\r").sees("[auto-continue]").press("q\r").ends();
    assert_has(&read(rig.settings()), "auto_continue = true");
}

#[test]
fn a_recipe_saved_since_the_lead_opened_can_be_run_by_it() {
    let rig = Rig::new();
    let mut window = Window::open(&rig, "chat");
    let mut lead = lead(&rig, &mut window);
    write(
        &rig.dir.join(".orrerix/workflows/count.toml"),
        "[[steps]]\nid = 'lines'\nrun = 'wc -l app.txt'",
    );
    window.command("%count Be quick\r").sees("$ wc -l app.txt").press("y");
    let request = lead.brief();
    assert!(request.contains("`count`") && request.contains("Be quick"), "{request}");
    lead.sh(r#"orrerix tool run_workflow '{"name": "count"}'"#);
    window.command("/workflows\r3").sees("✓ lines").sees("6 app.txt");
}

#[test]
fn an_idle_lead_ends_with_its_window_and_is_continued() {
    let rig = Rig::new();
    let mut window = Window::open(&rig, "chat --approval-mode plan");
    let first = lead(&rig, &mut window);
    assert_eq!(window.sees("[plan]").command("q").ends(), Some(0));
    assert_has(&window.text(), "orrerix chat --continue");
    first.ends();
    assert_eq!(rig.status().state, RunState::Done);

    let mut window = Window::open(&rig, "chat --continue");
    let second = lead(&rig, &mut window);
    window.sees("[plan]").sees("quick · idle").command("x").sees("Close the pane?").press("y");
    second.ends();
    window
        .sees("quick · done")
        .command("/sessions\r")
        .sees("· puppet ·")
        .press("\r")
        .sees("quick · idle");
    assert!(rig.agent("lead").run.ends_with("-3"));
}

#[test]
fn a_slow_terminals_answers_are_not_typed_to_the_agent() {
    let rig = Rig::new();
    let mut window = Window::open(&rig, "chat");
    // The window answers only once the test looks at it, and by then the UI has given up.
    let mut lead = rig.agent("lead");
    lead.sh("printf ready > /dev/tty");
    window.sees("ready").press("first\r");
    assert_eq!(lead.sh(r"typed_until $'\r'"), "first\r");
}

#[test]
fn a_plan_is_asked_for_straight_from_the_form() {
    let rig = Rig::new();
    let mut window = Window::open(&rig, "");
    let mut lead = lead(&rig, window.sees("Quick task").press("/plan Add validation\r"));
    window.sees("[plan]");
    assert_has(&lead.brief(), "Add validation");
}
