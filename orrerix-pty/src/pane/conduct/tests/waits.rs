//! What may clear up with nobody's help: retries, a CLI's formalities, and a person's typing.

use super::*;

impl Pane {
    fn fail(&mut self, wait: u64) -> &mut Self {
        self.sign(Sign::Retrying { words: "503".to_owned(), wait: Duration::from_secs(wait) })
    }

    fn answer(&mut self) -> &mut Self {
        self.act(|conduct, now, out| {
            conduct.sign(now, Sign::Used(orrerix_engine::Usage::default()), out);
            out.signals.clear();
        })
    }
}

#[test]
fn a_retry_that_soon_succeeds_needs_nobody_however_long_its_answer() {
    let mut pane = Pane::working();
    pane.fail(2).wait(2.0).fail(4).wait(600.0).answer().fail(2).wait(600.0).expect(NOTHING);
}

#[test]
fn retries_that_go_on_are_told_until_the_model_answers() {
    let mut pane = Pane::working();
    pane.fail(0).wait(6.0).fail(0).wait(6.0).expect(NOTHING).fail(0).wait(3.0).expect(["Retrying"]);
    assert!(pane.quoted.starts_with("Its requests keep failing: 503\n"), "{}", pane.quoted);
    pane.deliver(2, "note").wait(1.0).accept().expect(["<note>", "⏎", "Delivered(2)"]);
    pane.wait(600.0).fail(0).expect(NOTHING).answer().expect(["DialogClosed"]);
}

#[test]
fn a_long_wait_is_told_before_it_is_over_and_giving_up_ends_it() {
    let mut pane = Pane::working();
    pane.fail(40).wait(9.0).expect(NOTHING).wait(2.0).expect(["Retrying"]);
    pane.sign(Sign::Failed("503".to_owned())).expect(["Faltered(\"503\")", "DialogClosed"]);
}

#[test]
fn a_retry_in_the_users_wording_for_a_limit_is_one() {
    let retry = Shows::Retrying("You are out of credit".to_owned());
    Pane::working().show(retry, "attempt 1").expect(["UsageLimit", "⎋"]);
}

#[test]
fn a_last_attempt_is_told_only_as_the_failure() {
    let mut pane = Pane::working();
    pane.fail(0).wait(14.0).fail(0).wait(1.0).sign(Sign::Failed("503".to_owned())).wait(60.0);
    pane.expect(["Faltered(\"503\")"]);
}

#[test]
fn a_formality_gets_an_enter_and_a_person_only_if_it_stays() {
    let mut pane = Pane::working();
    pane.show(Shows::Formality, "Allow once").wait(1.0).show(Shows::Busy, "").wait(60.0);
    pane.expect(["⏎"]).show(Shows::Formality, "Allow once").wait(600.0);
    pane.expect(["⏎", "⏎", "⏎", "⏎", "Dialog"]);
}

#[test]
fn a_formality_in_an_interrupted_turn_gets_no_enter() {
    Pane::working().show(Shows::Formality, "Allow once").interrupt().wait(3.0).expect(["⎋"]);
}

#[test]
fn a_person_who_is_still_typing_is_not_told_of_the_text_behind_them() {
    let mut pane = Pane::idle();
    pane.keys("a").deliver(2, "fix").wait(4.0).keys("b").wait(4.0).expect(["a", "b"]);
    pane.wait(2.0).expect(["Dialog"]).keys("c").expect(["c"]);
}

#[test]
fn a_line_that_has_left_the_input_box_holds_nothing_back() {
    let mut pane = Pane::idle();
    pane.keys("mine").show(Shows::Prompt, "❯ mine").deliver(2, "fix").wait(60.0);
    pane.expect(["mine", "Dialog"]).keys("\x01\x0b").show(Shows::Prompt, "❯").wait(5.0);
    pane.expect(["\x01\x0b", "DialogClosed", "<fix>⏎"]);

    let mut pane = Pane::idle();
    pane.keys("\nmine").show(Shows::Prompt, "❯").deliver(2, "fix").wait(60.0);
    pane.expect(["\nmine", "Dialog"]);
}

#[test]
fn no_key_reaches_a_cli_before_its_gate_is_in_place() {
    let mut pane = Pane::new(Manner { ready: Ready::Screen, ..Manner::USUAL });
    pane.show(Shows::Unguarded, "> ").keys("go\r").wait(60.0).expect(["Dialog"]);
    assert!(pane.quoted.contains("none of orrerix's hooks"), "{}", pane.quoted);
    pane.show(Shows::Prompt, "> ").expect(["DialogClosed", "go⏎"]);
}
