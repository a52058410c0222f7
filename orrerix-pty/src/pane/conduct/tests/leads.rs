//! A lead, which a person talks with in its pane.

use super::*;

impl Pane {
    fn lead() -> Self {
        let mut pane = Self::of(Role::Lead, Manner::USUAL);
        pane.sign(Sign::Ready).show(Shows::Prompt, "❯").wait(3_600.0).expect(NOTHING);
        pane
    }

    fn prompt(&mut self, text: &str) -> &mut Self {
        let (keys, told) = (format!("{text}⏎"), format!("Prompted(Some({text:?}))"));
        self.keys(&format!("{text}\r")).sign(Sign::Accepted(Some(text.to_owned())));
        self.show(Shows::Busy, "thinking").wait(1.0).expect([&keys, &told])
    }

    fn say(&mut self, words: &str) -> &mut Self {
        self.sign(Sign::Said(words.to_owned()))
    }

    fn end_with(&mut self, words: &str) -> &mut Self {
        self.sign(Sign::LastWords(words.to_owned())).end()
    }
}

#[test]
fn a_persons_prompt_is_told_and_ours_is_delivered() {
    let mut pane = Pane::lead();
    pane.prompt("Why does it say From orrerix:?").end().wait(1.0).expect(["TurnEnded"]);
    pane.deliver(1, "news").accept().end().wait(1.0);
    pane.expect(["<news>⏎", "Delivered(1)", "TurnEnded"]);
}

#[test]
fn last_words_come_once_and_before_the_end_however_late_the_transcript() {
    let told = ["Said(\"Shall I?\")", "TurnEnded"];
    let mut pane = Pane::lead();
    pane.prompt("a").say("Shall I?").end_with("Shall I?").wait(1.0).expect(told);
    pane.prompt("b").end_with("Shall I?").say("Shall I?").wait(1.0).expect(told);
    pane.prompt("c").end_with("Shall I?").wait(1.0).say("Shall I?").expect(told);
    pane.prompt("d").say("Shall I?").end().wait(1.0).expect(told);
}

#[test]
fn a_stop_is_told_once_and_is_neither_an_end_nor_a_dialog() {
    let mut pane = Pane::lead();
    pane.prompt("a").keys("\x1b").show(Shows::Prompt, "❯").wait(600.0).expect(["⎋", "Stopped"]);
    pane.prompt("b").report().sign(Sign::Interrupted).sign(Sign::Interrupted).end().wait(600.0);
    pane.expect(["Stopped"]).deliver(1, "news").accept().expect(["<news>⏎", "Delivered(1)"]);
}

#[test]
fn a_prompt_that_an_early_stop_has_put_back_is_not_sent_with_our_text() {
    let mut pane = Pane::lead();
    pane.prompt("Drop it all").keys("\x1b").show(Shows::Prompt, "❯ Drop it all").wait(2.0);
    pane.deliver(1, "news").wait(600.0).expect(["⎋", "Stopped", "Dialog"]);
    pane.keys("\x15").show(Shows::Prompt, "❯").wait(1.0);
    pane.expect(["\x15", "DialogClosed", "<news>⏎"]);
}

#[test]
fn a_summary_and_a_new_session_are_compactions_and_the_first_session_is_none() {
    let mut pane = Pane::lead();
    for (id, told) in [("first", 0), ("first", 0), ("second", 2)] {
        pane.act(|conduct, _, out| assert!(conduct.claims(id.parse().unwrap(), true, out)));
        assert_eq!(pane.log.len(), told);
    }
    pane.expect(["Session(second)", "Compacted"]).sign(Sign::Compacted).expect(["Compacted"]);
}

#[test]
fn a_menu_that_the_person_opened_is_told_only_when_it_is_in_the_way() {
    let mut pane = Pane::lead();
    pane.keys("/model\r").show(Shows::Dialog, "1. Big").wait(600.0).expect(["/model⏎"]);
    pane.deliver(1, "news").expect(["Dialog"]);
    Pane::lead().show(Shows::Dialog, "Sign in again").wait(1.0).expect(["Dialog"]);
}

#[test]
fn nothing_of_this_is_told_of_another_role() {
    let mut pane = Pane::idle();
    pane.sign(Sign::Accepted(Some("mine".to_owned()))).say("Hello").sign(Sign::Compacted);
    pane.end_with("Bye").wait(1.0).expect(["TurnEnded"]);
}
