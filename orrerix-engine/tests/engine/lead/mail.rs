//! What is told to a lead and when, and what it is taken to have been asked.

use orrerix_engine::{Attendance, HoldReason};

use super::*;

/// A lead whose CLI names no session, and so gives no signals.
fn mute() -> Run {
    let (group, lead) = describe(json!({}), None);
    let mut run = Run(World::start_describe(group, lead));
    run.send_and_settle(Event::Shown(true)).unwrap();
    run
}

/// The request, as the lead is reminded of it.
fn request(run: &mut Run) -> String {
    run.spawn("planner");
    run.signal(LEAD, Signal::Compacted).unwrap();
    run.last_text(LEAD)
}

#[test]
fn words_in_a_turn_add_to_the_request_once_and_words_between_turns_replace_it() {
    let mut run = asked(json!({}));
    (0..2).for_each(|_| run.prompt("Mind the tabs"));
    let told = request(&mut run);
    assert_has(&told, "Fix the login\n\nMind the tabs\n");
    assert_eq!(told.matches("Mind the tabs").count(), 1);

    let mut run = asked(json!({}));
    run.end_turn();
    run.prompt("Fix the logout");
    run.end_turn();
    run.prompt("continue");
    assert_eq!(run.view().title, "Fix the logout");
}

#[test]
fn a_lead_that_gives_no_signals_is_heard_through_its_report_and_others_are_not_heard_twice() {
    let said = |run: &Run| run.facts().filter(|it| matches!(it, Fact::Said { .. })).count();
    for (mut run, summary, times) in
        [(mute(), "Done.", 1), (mute(), " ", 0), (asked(json!({})), "Done.", 0)]
    {
        run.signal(LEAD, Signal::Said(" ".to_owned())).unwrap();
        run.report(LEAD, Done, summary).unwrap();
        assert_eq!(said(&run), times);
    }
}

#[test]
fn a_lead_that_gives_no_signals_rests_once_it_has_reported_and_is_woken_in_any_case() {
    let mut run = mute();
    run.spawn("planner");
    run.reports("planner-1", Done, "A plan.");
    assert_has(&run.last_text(LEAD), "A plan.");
    assert!(run.lead().busy);
    run.report(LEAD, Done, "Done.").unwrap();
    assert!(!run.lead().busy);
}

#[test]
fn the_journal_says_when_the_leads_turn_begins_and_ends() {
    let mut run = asked(json!({}));
    run.end_turn();
    let turns = run.facts().filter_map(|fact| match fact {
        Fact::LeadTurn { began } => Some(*began),
        _ => None,
    });
    assert_eq!(turns.collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_report_on_a_mere_question_is_an_item_in_a_pane_and_none_in_an_editor() {
    for (attendance, items) in [(Attendance::Pane, 1), (Attendance::Editor, 0)] {
        let (group, mut lead) = describe(json!({}), None);
        lead.attendance = attendance;
        let mut run = open_with((group, lead));
        run.prompt("What does it do?");
        run.done("It logs in.");
        assert_eq!(run.view().needs_you.len(), items);
    }
}

#[test]
fn pausing_an_idle_lead_drops_the_texts_that_wait_and_keeps_what_it_must_know() {
    let mut run = asked(json!({}));
    run.say("And the logout", When::NextTurn);
    run.note("Mind the tabs");
    assert_eq!(run.lead().queued, 1);
    run.pause();
    run.plan_mode(PlanMode::Enter);
    assert_eq!((run.lead().queued, run.lead().busy), (0, false));
    run.say("Only plan it", When::NextTurn);
    assert_has(&run.last_text(LEAD), "turned Plan mode on");
    assert_lacks(&run.texts(LEAD).concat(), "logout");
}

#[test]
fn only_the_last_switch_of_plan_mode_is_told_and_it_wakes_only_a_task_that_stands_still() {
    let mut run = open(json!({}));
    [PlanMode::Enter, PlanMode::Exit].into_iter().for_each(|mode| run.plan_mode(mode));
    assert_eq!(run.letters(), 0);
    run.say("Fix the login", When::NextTurn);
    assert_lacks(&run.last_text(LEAD), "turned Plan mode on");
    run.spawn("planner");
    run.end_turn();
    [PlanMode::Enter, PlanMode::Exit, PlanMode::Enter]
        .into_iter()
        .for_each(|mode| run.plan_mode(mode));
    assert_eq!(run.letters(), 1);
    run.reports("planner-1", Done, "A plan.");
    run.end_turn();
    run.plan_mode(PlanMode::Exit);
    assert_has(&run.last_text(LEAD), "turned Plan mode off");
}

#[test]
fn a_rejection_without_a_reason_asks_only_a_headless_lead_for_a_better_plan() {
    for (task, asks) in [(None, false), (Some("Fix the login"), true)] {
        let mut run = open_with(describe(json!({ "approval_mode": "plan" }), task));
        run.tool("propose_plan", json!({ "plan": "Trim it." }));
        run.end_turn();
        run.control(Control::Reject { request: None, why: None }).unwrap();
        run.note("Think again");
        assert_eq!(run.texts(LEAD).concat().contains("Propose a better one."), asks);
    }
}

#[test]
fn a_lead_that_has_news_is_reminded_anew_before_the_run_holds() {
    let mut run = delegating(json!({}));
    for _ in 0..2 {
        run.finishes("worker-1");
        run.end_turn();
        assert_has(&run.last_text(LEAD), "without calling `report`");
        run.send_input("worker-1", "More");
        run.end_turn();
    }
    run.finishes("worker-1");
    (0..2).for_each(|_| run.end_turn());
    run.held_on(HoldReason::NoReport);
}
