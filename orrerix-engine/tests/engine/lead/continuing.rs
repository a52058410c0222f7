//! Going on with an unfinished checklist, by hand and by itself.

use orrerix_engine::{Attendance, HoldReason, StopReason};

use super::*;

const ON: Control = Control::AutoContinue { on: true };

/// A lead that continues by itself, in a turn in which it has written two items.
fn continuing() -> Run {
    let mut run = asked(json!({}));
    run.control(ON).unwrap();
    run.write_tasks(&["in_progress", "pending"]);
    run
}

fn stop_reason(run: &Run) -> Option<StopReason> {
    run.view().remaining_work.map(|left| left.stop_reason)
}

#[test]
fn by_default_it_stops_and_says_how_many_tasks_remain() {
    let mut run = asked(json!({}));
    run.write_tasks(&["completed", "pending", "blocked"]);
    assert_eq!((run.lead().hint, stop_reason(&run)), (None, None));
    run.end_turn();
    assert_eq!(run.lead().hint.unwrap(), "2 tasks remaining — type `continue`");
    assert_eq!((run.letters(), stop_reason(&run)), (0, Some(StopReason::TurnEnded)));
}

#[test]
fn each_continuation_is_a_short_message_that_shows_as_a_notice_and_not_as_the_persons() {
    let mut run = continuing();
    run.end_turn();
    assert!(run.last_text(LEAD).starts_with("Auto-continue:"));
    let told: Vec<_> = run
        .facts()
        .map(Fact::to_string)
        .filter(|it| it.starts_with("Auto-") || it.starts_with("you:"))
        .collect();
    assert_eq!(told, ["you: Fix the login", "Auto-continue: 1 of 8"]);
    run.write_tasks(&["completed", "completed"]);
    run.end_turn();
    assert_eq!((run.letters(), stop_reason(&run)), (1, None));
}

#[test]
fn it_stops_at_its_limit_which_each_request_gets_afresh() {
    let mut run = continuing();
    for _ in 0..12 {
        run.tool("read_tasks", json!({}));
        run.end_turn();
    }
    assert_eq!((run.letters(), stop_reason(&run)), (8, Some(StopReason::ContinuationLimit)));
    run.prompt("continue");
    run.end_turn();
    assert_eq!(run.lead().continuations, 1);
}

#[test]
fn it_stops_after_three_continuations_in_a_row_that_call_no_tool() {
    let mut run = continuing();
    (0..3).for_each(|_| run.end_turn());
    assert_eq!(run.denial(run.pane(LEAD).unwrap(), "ls"), None);
    (0..6).for_each(|_| run.end_turn());
    assert_eq!((run.letters(), stop_reason(&run)), (6, Some(StopReason::NoProgress)));
}

#[test]
fn it_stops_when_every_unfinished_item_is_blocked() {
    let mut run = continuing();
    run.write_tasks(&["completed", "blocked"]);
    run.end_turn();
    assert_eq!((run.letters(), stop_reason(&run)), (0, Some(StopReason::AllBlocked)));
}

#[test]
fn it_pauses_when_the_lead_asks_a_question_seeks_approval_or_offers_to_act() {
    for (words, waits) in [
        ("One is done.\n\n**Which database do you use?**", true),
        ("Which is it?\n1. Postgres\n2. SQLite", true),
        ("Please confirm that I may drop the table.", true),
        ("I can also write the docs if you’d like.", true),
        ("Why did it fail? A typo.\n\nIt is mended now.", false),
        ("The match is `a?.b` now.", false),
    ] {
        let mut run = continuing();
        run.signal(LEAD, Signal::Said(words.to_owned())).unwrap();
        run.end_turn();
        assert_eq!(stop_reason(&run), waits.then_some(StopReason::NeedsInput), "{words}");
    }
}

#[test]
fn it_stops_when_a_limit_a_failure_or_the_person_ends_the_turn() {
    let mut run = continuing();
    run.signal(LEAD, Signal::Failed("No credit".into())).unwrap();
    run.held_on(HoldReason::AgentError);
    assert_eq!((run.letters(), stop_reason(&run)), (0, Some(StopReason::Held)));

    let mut run = continuing();
    run.signal(LEAD, Signal::Stopped).unwrap();
    assert_eq!((run.letters(), stop_reason(&run)), (0, Some(StopReason::Stopped)));
}

#[test]
fn it_does_not_continue_in_plan_mode() {
    let mut run = continuing();
    run.plan_mode(PlanMode::Enter);
    run.end_turn();
    assert_eq!(run.lead().continuations, 0);
}

#[test]
fn tasks_of_an_earlier_request_go_on_under_continue_and_not_under_an_unrelated_prompt() {
    let mut run = asked(json!({}));
    run.write_tasks(&["pending"]);
    run.end_turn();
    run.prompt("What time is it");
    run.control(ON).unwrap();
    run.end_turn();
    assert_eq!(run.lead().continuations, 0);
    run.say("Continue.", When::NextTurn);
    run.end_turn();
    assert_eq!(run.lead().continuations, 1);
}

#[test]
fn waiting_for_helpers_uses_up_no_continuation() {
    let mut run = continuing();
    run.spawn("worker");
    run.end_turn();
    run.finishes("worker-1");
    assert_eq!((run.lead().continuations, run.letters()), (0, 1));
}

#[test]
fn an_editors_lead_never_continues_by_itself_but_its_helpers_still_wake_it() {
    let (group, mut lead) = describe(json!({}), None);
    (lead.attendance, lead.auto_continue.on) = (Attendance::Editor, true);
    let mut run = open_with((group, lead));
    run.say("Fix it", When::NextTurn);
    run.write_tasks(&["pending"]);
    run.spawn("worker");
    run.end_turn();
    run.finishes("worker-1");
    run.done("One is left.");
    assert_eq!((run.letters(), run.lead().busy), (2, false));
}

#[test]
fn a_headless_lead_never_continues_and_its_run_has_the_remaining_work_only_if_there_is_any() {
    for (statuses, left) in [
        (["completed", "blocked"], 1),
        (["pending", "in_progress"], 2),
        (["completed", "cancelled"], 0),
    ] {
        let (group, mut lead) = describe(json!({}), Some("Fix it"));
        lead.auto_continue.on = true;
        let mut run = open_with((group, lead));
        run.write_tasks(&statuses);
        run.end_turn();
        assert_has(&run.last_text(LEAD), "without calling `report`");
        run.done("That is all.");
        let view = serde_json::to_value(run.view()).unwrap();
        assert_eq!(
            view.get("remaining_work").map_or(0, |it| it["tasks"].as_array().unwrap().len()),
            left
        );
        assert_eq!(view.get("remaining_work").is_some(), left > 0);
    }
}
