//! What the screen says in states that no pinned picture has.

use serde_json::{Value, json};

use super::{Scene, runs};
use crate::protocol::Push;
use crate::ui::app::{Opening, screen_of_text};
use crate::ui::message::Message;

#[track_caller]
fn shows(scene: &mut Scene, words: &str) {
    let picture = scene.picture();
    assert!(picture.contains(words), "{words:?} is not in:\n{picture}");
}

fn reviewing(fields: Value) -> Scene {
    Scene::on(runs::with(runs::reviewing(), fields))
}

#[test]
fn a_hold_that_has_lifted_leaves_the_status_line() {
    let at = orrerix_engine::Timestamp(0);
    let entries = json!([
        { "run": "00000001", "at": at, "fact": "noted", "text": "Mind the tests" },
        { "run": "00000001", "at": at, "fact": "briefed", "pane": "00000001.2", "role": "worker" },
        { "run": "00000001", "at": at, "fact": "held", "reason": "dialog", "detail": "It asks." },
    ]);
    let update = json!({ "run": "00000001", "cursor": 2, "entries": entries });
    let update = Message::Push(Push::Update(serde_json::from_value(update).unwrap()));
    shows(reviewing(json!({})).send(update), "Mind the tests");
}

#[test]
fn the_status_line_has_room_for_what_is_asked_and_for_what_has_failed() {
    let text = "The worker (claude) asks to force-push: git push -f";
    let mut asking =
        reviewing(json!({ "requests": [{ "id": "r1", "pane": "00000001.2", "text": text }] }));
    shows(&mut asking, "◆ worker asks  to force-push: git push -f");
    let mut failed = runs::with(runs::workflow(), json!({ "state": "failed", "requests": [] }));
    failed.steps[2].error = Some("it timed out".to_owned());
    shows(&mut Scene::on(failed), "✗ failed  correctness: it timed out");
}

#[test]
fn a_leads_last_task_is_told_like_any_run_and_its_longest_label_stands_apart() {
    let mut done =
        runs::with(runs::lead(), json!({ "state": "idle", "review": runs::approved().review }));
    done.work = runs::approved().work;
    done.needs_you = runs::approved().needs_you;
    done.needs_you[0].run = done.id;
    let mut scene = Scene::new(vec![done], Opening::Home);
    shows(scene.press("^i"), "Earlier review approved");
}

#[test]
fn a_closed_pane_has_no_bars_where_its_cli_shaded_a_box() {
    let mut scene = reviewing(json!({}));
    scene.fill_panes("╹▀▀▀▀▀▀\n▄▄ a logo");
    let text: String = scene.shown.content.iter().map(|cell| cell.symbol()).collect();
    assert!(!text.contains('▀') && text.contains("▄▄ a logo"));
}

#[test]
fn a_closed_panes_rule_is_cut_and_not_wrapped() {
    let size = orrerix_pty::Size { cols: 20, rows: 5 };
    assert_eq!(screen_of_text(&"─".repeat(50), size).rows.len(), 1);
    assert_eq!(screen_of_text(&"x".repeat(50), size).rows.len(), 3);
}

#[test]
fn the_scrollbacks_cursor_stays_in_sight_when_the_window_shrinks() {
    let mut scene = reviewing(json!({}));
    scene.fill_panes(&("line\n".repeat(12) + "last")).press("^[");
    scene.send(Message::History { pane: runs::reviewing().panes[3].id, screen: None });
    shows(scene.sized(80, 12), "last");
}

#[test]
fn as_many_helpers_are_open_as_have_room_and_the_working_come_first() {
    let mut view = runs::lead();
    let mut third = view.panes[2].clone();
    third.id = "00000005.4".parse().unwrap();
    view.panes.push(third);
    let wants = Scene::on(view).sized(160, 44).app.wants();
    let open: Vec<_> = wants.panes.keys().map(ToString::to_string).collect();
    assert_eq!(open, ["00000005.1", "00000005.2", "00000005.4"]);
}

#[test]
fn the_smallest_window_still_names_an_unfinished_run() {
    shows(Scene::new(vec![runs::held()], Opening::Home).sized(40, 10), "Speed up");
}

#[test]
fn an_ended_lead_is_reopened_and_not_followed_up() {
    let ended = json!({ "state": "done", "panes": [], "controls": ["follow-up", "reopen"] });
    let picture = Scene::on(runs::with(runs::lead(), ended)).picture();
    assert!(picture.contains("O reopen") && !picture.contains("follow up"), "{picture}");
}
