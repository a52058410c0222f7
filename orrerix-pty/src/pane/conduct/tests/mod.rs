//! The rules as transcripts on a made-up clock: what the CLI and the engine do, then what is
//! typed (`<` and `>` mark a paste, `⏎` is Enter, `⎋` is Escape) and signalled.

mod leads;
mod waits;

use super::*;
use crate::cli::{Input, Ready, Sign};
use crate::pane::text;

const NOTHING: [&str; 0] = [];

struct Pane {
    conduct: Conduct,
    now: Instant,
    due: Option<Instant>,
    rows: Vec<String>,
    listener: Option<oneshot::Sender<String>>,
    log: Vec<String>,
    /// The text of the last dialog or unconfirmed delivery.
    quoted: String,
}

impl Pane {
    fn new(manner: Manner) -> Self {
        Self::of(Role::Worker, manner)
    }

    fn of(role: Role, manner: Manner) -> Self {
        let now = Instant::now();
        let conduct = Conduct::new(now, role, manner, &["Out Of Credit".to_owned()]);
        let (rows, log, quoted) = (Vec::new(), Vec::new(), String::new());
        Self { conduct, now, due: Some(now), rows, listener: None, log, quoted }
    }

    /// Its first brief has been typed, and is not confirmed yet.
    fn briefed() -> Self {
        let mut pane = Self::new(Manner::USUAL);
        pane.deliver(1, "go").sign(Sign::Ready).expect(["<go>⏎"]);
        pane
    }

    fn working() -> Self {
        let mut pane = Self::briefed();
        pane.show(Shows::Busy, "thinking").accept().wait(1.0).expect(["Delivered(1)"]);
        pane
    }

    fn idle() -> Self {
        let mut pane = Self::working();
        pane.end().wait(1.0).expect(["TurnEnded"]);
        pane
    }

    fn act(&mut self, act: impl FnOnce(&mut Conduct, Instant, &mut Effects)) -> &mut Self {
        let mut out = Effects::default();
        act(&mut self.conduct, self.now, &mut out);
        loop {
            let view = View { rows: &self.rows, takes_paste: true, ..View::default() };
            self.due = self.conduct.advance(self.now, &view, &mut self.listener, &mut out);
            self.record(std::mem::take(&mut out));
            if !self.conduct.set_flushed(self.now, true) {
                return self;
            }
        }
    }

    fn record(&mut self, out: Effects) {
        for signal in out.signals {
            self.log.push(match signal {
                Signal::Delivered(id) => format!("Delivered({})", id.0),
                Signal::Session(id) => format!("Session({id})"),
                Signal::UsageLimit { .. } => "UsageLimit".to_owned(),
                Signal::Unconfirmed { screen, .. } => {
                    self.quoted = screen;
                    "Unconfirmed".to_owned()
                }
                Signal::Dialog(text) => {
                    self.quoted = text;
                    "Dialog".to_owned()
                }
                Signal::Retrying(text) => {
                    self.quoted = text;
                    "Retrying".to_owned()
                }
                other => format!("{other:?}"),
            });
        }
        let keys = String::from_utf8(out.keys).unwrap().replace("\x1b[200~", "<");
        let keys = keys.replace("\x1b[201~", ">").replace('\r', "⏎").replace('\x1b', "⎋");
        self.log.extend(Some(keys).filter(|keys| !keys.is_empty()));
    }

    /// Lets time pass, and runs the rules only when they have asked to be.
    fn wait(&mut self, seconds: f32) -> &mut Self {
        let until = self.now + Duration::from_secs_f32(seconds);
        while let Some(due) = self.due.filter(|due| *due <= until) {
            self.now = due;
            self.act(|_, _, _| {});
        }
        self.now = until;
        self
    }

    fn sign(&mut self, sign: Sign) -> &mut Self {
        self.act(|conduct, now, out| conduct.sign(now, sign, out))
    }

    fn accept(&mut self) -> &mut Self {
        self.sign(Sign::Accepted(Some(text::safe("a text"))))
    }

    fn end(&mut self) -> &mut Self {
        self.sign(Sign::Ended).show(Shows::Prompt, "> ")
    }

    fn show(&mut self, shows: Shows, row: &str) -> &mut Self {
        self.rows = vec![row.to_owned()];
        self.act(|conduct, now, out| conduct.looked(now, shows, true, out))
    }

    fn deliver(&mut self, id: u64, text: &str) -> &mut Self {
        self.act(|conduct, _, _| conduct.deliver(DeliveryId(id), text.to_owned()))
    }

    fn keys(&mut self, keys: &str) -> &mut Self {
        self.act(|conduct, now, out| conduct.keys(now, keys.as_bytes(), out))
    }

    fn report(&mut self) -> &mut Self {
        self.act(|conduct, now, out| conduct.calling(now, true, out))
    }

    fn interrupt(&mut self) -> &mut Self {
        self.act(|conduct, now, _| conduct.interrupt(now))
    }

    fn gate(&mut self, is_asked: bool) -> &mut Self {
        self.act(|conduct, now, out| assert_eq!(conduct.open_gate(now, true, out), is_asked))
    }

    #[track_caller]
    fn expect<const N: usize>(&mut self, log: [&str; N]) -> &mut Self {
        assert_eq!(std::mem::take(&mut self.log), log);
        self
    }
}

#[test]
fn a_swallowed_enter_is_sent_again_and_the_text_is_not() {
    let mut pane = Pane::idle();
    pane.deliver(2, "fix").expect(["<fix>⏎"]).wait(2.5).expect(["⏎"]);
    pane.accept().show(Shows::Busy, "thinking").wait(60.0).expect(["Delivered(2)"]);
}

#[test]
fn a_text_with_no_proof_of_a_turn_is_unconfirmed() {
    let mut pane = Pane::idle();
    pane.deliver(2, "fix").show(Shows::Prompt, "> fix").wait(600.0);
    pane.expect(["<fix>⏎", "⏎", "⏎", "Unconfirmed"]);
    assert_eq!(pane.quoted, "> fix");
}

#[test]
fn enter_is_not_repeated_on_an_unknown_screen() {
    let mut pane = Pane::idle();
    pane.deliver(2, "fix").show(Shows::Unknown, "1. Exit").wait(600.0);
    pane.expect(["<fix>⏎", "Unconfirmed"]);
}

#[test]
fn a_withdrawn_text_that_was_lost_does_not_fail_the_next() {
    let mut pane = Pane::idle();
    pane.deliver(2, "old").show(Shows::Unknown, "").act(|conduct, _, _| conduct.withdraw());
    pane.deliver(3, "new").wait(18.0).accept().expect(["<old>⏎", "<new>⏎", "Delivered(3)"]);
}

#[test]
fn a_text_waits_until_the_cli_is_ready_and_warm() {
    let input = Input::Paste { enter_after: Duration::from_millis(300) };
    let warm_up = Duration::from_secs(3);
    let mut pane = Pane::new(Manner { ready: Ready::Screen, warm_up, input, ..Manner::USUAL });
    pane.deliver(1, "go").wait(9.0).show(Shows::Prompt, "> ").wait(2.9).expect(NOTHING);
    pane.wait(0.2).expect(["<go>"]).wait(0.3).expect(["⏎"]);
}

#[test]
fn a_stalled_start_gets_no_key_and_is_a_dialog_until_it_goes_on() {
    let mut pane = Pane::new(Manner::USUAL);
    pane.deliver(1, "go").show(Shows::Unknown, "Trust this? > No, exit").wait(6.0);
    pane.expect(["Dialog"]).wait(3_600.0).expect(NOTHING);
    assert!(pane.quoted.ends_with("Trust this? > No, exit"));
    pane.keys("2").show(Shows::Unknown, "Update now?").wait(6.0).expect(["2", "Dialog"]);
    assert!(pane.quoted.ends_with("Update now?"));
    pane.keys("n").sign(Sign::Ready).wait(1.0).expect(["n", "DialogClosed", "<go>⏎"]);
}

#[test]
fn an_input_box_that_comes_before_a_start_up_dialog_gets_no_text() {
    let mut pane = Pane::new(Manner { ready: Ready::Equipped, ..Manner::USUAL });
    pane.deliver(1, "go").show(Shows::Prompt, "> ").wait(9.0).expect(NOTHING);
    pane.show(Shows::Dialog, "Trust?").wait(3_600.0).expect(["Dialog"]);
    pane.keys("\r").show(Shows::Prompt, "> ").wait(9.0).expect(["⏎", "DialogClosed"]);
    pane.act(|conduct, now, _| conduct.equipped(now)).accept().expect(["<go>⏎", "Delivered(1)"]);
}

#[test]
fn a_cli_that_never_asks_for_our_tools_is_told_of_and_gets_no_text() {
    let mut pane = Pane::new(Manner { ready: Ready::Equipped, ..Manner::USUAL });
    pane.deliver(1, "go").show(Shows::Prompt, "> ").wait(3_600.0).expect(["Dialog"]);
    assert!(pane.quoted.contains("has not asked for orrerix's tools"), "{}", pane.quoted);
}

#[test]
fn a_blank_start_and_a_lost_first_brief_are_told_in_the_end() {
    let mut pane = Pane::new(Manner::USUAL);
    pane.deliver(1, "go").wait(29.0).expect(NOTHING).wait(2.0).expect(["Dialog"]);
    Pane::briefed().wait(29.0).expect(NOTHING).wait(2.0).expect(["Unconfirmed"]);
}

#[test]
fn a_cli_that_works_on_its_first_brief_with_no_word_from_a_hook_is_interrupted() {
    let mut pane = Pane::briefed();
    pane.show(Shows::Busy, "thinking").wait(30.1).expect(["Unconfirmed", "⎋"]);
    pane.show(Shows::Prompt, "> ").wait(600.0).expect(NOTHING);
}

#[test]
fn a_text_waits_for_an_open_question() {
    let mut pane = Pane::working();
    pane.sign(Sign::Asking("Run rm?".to_owned())).deliver(2, "note").wait(3_600.0);
    pane.expect(["Dialog"]);
    assert!(pane.quoted.starts_with("Its CLI asks: Run rm?\n"));
    pane.keys("\x1b[B").show(Shows::Busy, "2. No").wait(60.0).expect(["⎋[B"]);
    pane.keys("1").wait(1.0).expect(["1", "DialogClosed", "<note>", "⏎"]);
}

#[test]
fn a_dialog_between_paste_and_enter_gets_no_enter() {
    let mut pane = Pane::working();
    pane.deliver(2, "note").wait(0.1).show(Shows::Dialog, "Allow?").wait(3_600.0);
    pane.expect(["<note>", "Dialog"]).keys("y").show(Shows::Busy, "running").wait(1.0);
    pane.expect(["y", "DialogClosed", "⏎"]);
}

#[test]
fn no_tool_starts_between_paste_and_enter_and_no_paste_just_after_one() {
    let mut pane = Pane::working();
    pane.deliver(2, "a").gate(true);
    assert!(!pane.conduct.lets_tools_run());
    pane.wait(0.2).expect(["<a>", "⏎"]);
    assert!(pane.conduct.lets_tools_run());
    pane.accept().deliver(3, "b").wait(60.0).expect(["Delivered(2)"]);
    pane.act(|conduct, now, _| conduct.close_gate(now)).wait(0.4).expect(NOTHING);
    pane.wait(0.4).expect(["<b>", "⏎"]);
}

#[test]
fn a_half_typed_line_holds_a_text_back() {
    let mut pane = Pane::idle();
    pane.keys("mine").deliver(2, "fix").wait(3_600.0).expect(["mine", "Dialog"]);
    pane.keys("\r").sign(Sign::Accepted(Some("mine".to_owned()))).wait(1.0).accept();
    pane.expect(["DialogClosed", "⏎", "<fix>", "⏎", "Delivered(2)"]);
}

#[test]
fn the_key_that_would_suspend_a_cli_for_good_is_left_out() {
    Pane::idle().keys("\x1a").expect(NOTHING).keys("a\x1ab").expect(["ab"]);
}

#[test]
fn keys_between_paste_and_enter_come_after_both() {
    let mut pane = Pane::working();
    pane.deliver(2, "note").keys("mine").wait(1.0).expect(["<note>", "⏎mine"]);
}

#[test]
fn a_persons_prompt_confirms_nothing() {
    let mut pane = Pane::idle();
    pane.deliver(2, "fix").sign(Sign::Accepted(Some("mine".to_owned()))).expect(["<fix>⏎"]);
}

#[test]
fn the_end_of_the_turn_that_reported_is_not_that_of_the_next() {
    let mut pane = Pane::working();
    pane.report().deliver(2, "again").wait(10.0).expect(NOTHING);
    pane.end().wait(1.0).accept().show(Shows::Busy, "thinking").wait(600.0);
    pane.expect(["<again>⏎", "Delivered(2)"]).end().wait(1.0).expect(["TurnEnded"]);
}

#[test]
fn a_queued_text_that_starts_a_second_turn_gives_one_end() {
    let mut pane = Pane::working();
    pane.deliver(2, "note").wait(1.0).accept().expect(["<note>", "⏎", "Delivered(2)"]);
    pane.end().wait(1.0).show(Shows::Busy, "thinking").wait(600.0).expect(NOTHING);
    pane.end().wait(4.0).expect(["TurnEnded"]);
}

#[test]
fn a_cli_that_takes_no_text_in_a_turn_gets_it_after() {
    let mut pane = Pane::new(Manner { mid_turn: false, ..Manner::USUAL });
    pane.accept().deliver(2, "note").wait(600.0).expect(NOTHING).end().expect(["<note>⏎"]);
}

#[test]
fn an_agent_that_waits_for_its_own_job_has_not_ended() {
    let mut pane = Pane::working();
    pane.sign(Sign::Waiting).show(Shows::Prompt, "> ").wait(3_600.0).expect(NOTHING);
    assert_eq!(pane.due, None);
    pane.end().wait(1.0).expect(["TurnEnded"]);
}

#[test]
fn a_turn_that_ends_with_no_sign_is_seen_at_its_prompt() {
    Pane::working().show(Shows::Prompt, "> ").wait(6.0).expect(["TurnEnded"]);
}

#[test]
fn a_failure_is_told_once_and_is_no_plain_end() {
    let failed = || Sign::Failed("no key".to_owned());
    let mut pane = Pane::working();
    pane.end().sign(failed()).sign(failed()).end().wait(60.0).expect(["Failed(\"no key\")"]);
}

#[test]
fn a_limit_comes_from_the_clis_error_and_not_from_its_old_banner() {
    let banner = "You are out of credit";
    let mut pane = Pane::working();
    pane.show(Shows::Busy, banner).wait(60.0).expect(NOTHING);
    pane.sign(Sign::Failed(banner.to_owned())).show(Shows::Prompt, banner).expect(["UsageLimit"]);
    pane.wait(3_600.0).deliver(2, "go on").accept().show(Shows::Busy, banner).wait(60.0);
    pane.expect(["<go on>⏎", "Delivered(2)"]);
}

#[test]
fn a_turn_that_retries_in_vain_fails_and_is_interrupted() {
    let mut pane = Pane::working();
    pane.show(Shows::Failing("401".to_owned()), "attempt 3").expect(["Failed(\"401\")", "⎋"]);
    pane.show(Shows::Prompt, "").wait(60.0).expect(NOTHING);
    pane.deliver(2, "go on").accept().expect(["<go on>⏎", "Delivered(2)"]);
}

#[test]
fn the_menu_after_a_refusal_is_left_so_that_the_next_text_goes_in() {
    let sign = Sign::Limit { words: "quota".to_owned(), resets_at: None };
    let mut pane = Pane::working();
    pane.show(Shows::Refusal { sign, stop: '2' }, "2. Stop").expect(["UsageLimit", "2"]);
    pane.show(Shows::Prompt, "").end().wait(60.0).expect(NOTHING);
    pane.deliver(2, "go on").accept().expect(["<go on>⏎", "Delivered(2)"]);
}

#[test]
fn the_session_is_the_first_and_is_told_once_it_can_be_reopened() {
    let id = |id: &str| id.parse().unwrap();
    let mut pane = Pane::briefed();
    pane.act(|conduct, _, out| assert!(conduct.claims(id("first"), false, out)));
    pane.act(|conduct, _, out| assert!(!conduct.claims(id("nested"), false, out)));
    pane.sign(Sign::Ready).expect(NOTHING).accept().expect(["Session(first)", "Delivered(1)"]);
    pane.act(|conduct, _, out| assert!(conduct.claims(id("cleared"), true, out)));
    pane.expect(["Session(cleared)"]).accept().expect(NOTHING);
}

#[test]
fn an_interrupt_stops_tools_and_is_repeated_only_while_busy() {
    let mut pane = Pane::working();
    pane.interrupt().gate(false).wait(2.0).expect(["⎋", "⎋"]);
    pane.show(Shows::Prompt, "> ").deliver(2, "go on").wait(1.5).accept().gate(true);
    pane.expect(["<go on>⏎", "Delivered(2)"]);
    Pane::idle().interrupt().wait(60.0).expect(NOTHING);
}

#[test]
fn an_interrupt_before_the_first_brief_has_begun_still_stops_it() {
    let mut pane = Pane::briefed();
    pane.interrupt().wait(2.0).expect(NOTHING).sign(Sign::Working).accept().gate(false);
    pane.wait(600.0).expect(["Delivered(1)", "⎋"]);
}

#[test]
fn an_agent_that_a_person_stopped_waits_for_them_and_is_not_reminded() {
    let mut pane = Pane::working();
    pane.keys("\x1b").show(Shows::Prompt, "> ").wait(600.0).expect(["⎋", "Dialog"]);
    pane.keys("so\r").sign(Sign::Accepted(Some("so".to_owned()))).expect(["so⏎", "DialogClosed"]);
}

#[test]
fn a_plugin_is_handed_texts_past_a_half_typed_line() {
    let mut pane = Pane::new(Manner { input: Input::Plugin, ..Manner::USUAL });
    let (listener, mut handed) = oneshot::channel();
    pane.listener = Some(listener);
    pane.sign(Sign::Ready).keys("mine").deliver(1, "go").wait(1.0).accept();
    pane.expect(["mine", "Delivered(1)"]);
    assert_eq!(handed.try_recv().unwrap(), "go");
    pane.deliver(2, "unheard").wait(6.0).expect(["Dialog"]);
}
