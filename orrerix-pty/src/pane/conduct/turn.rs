//! What the CLI is doing.

use std::time::{Duration, Instant};

use orrerix_engine::{Signal, Timestamp};

use super::dialog::Question;
use super::{Clock, Conduct};
use crate::cli::{Ready, Shows, Sign, may_pass};
use crate::pane::{Effects, text};

/// How long a turn's end waits for word that it was a failure, which can come second.
const SETTLE: Duration = Duration::from_millis(400);
/// The same where a text came during the turn, since the CLI may now begin another for it.
const SETTLE_AFTER_TEXT: Duration = Duration::from_secs(3);
/// How long a prompt must show before a turn counts as ended with no sign of that.
const IDLE_PROMPT: Duration = Duration::from_secs(5);
/// The same after a person's key, since some CLIs give no sign when they are interrupted.
const IDLE_PROMPT_AFTER_KEY: Duration = Duration::from_millis(1_500);
/// How long a dialog may take to open once a tool has been allowed.
const AFTER_GATE: Duration = Duration::from_millis(500);
/// A CLI may miss a key that comes while it is still taking the prompt.
const AFTER_PROMPT: Duration = Duration::from_millis(300);
const BETWEEN_KEYS: Duration = Duration::from_millis(150);
/// How long an interrupt is given to work, and how often it is tried.
const INTERRUPT_WITHIN: Duration = Duration::from_millis(1_500);
const INTERRUPT_TRIES: u8 = 3;

#[derive(Debug, Default)]
pub(super) struct Turn {
    pub(super) phase: Phase,
    /// When the agent reported in this turn, which is then about to end.
    pub(super) reported: Option<Instant>,
    /// A text was accepted while it was under way.
    was_joined: bool,
    /// A person has pressed a key since its last sign.
    pub(super) was_touched: bool,
    /// We have interrupted it, so no tool runs until the next prompt.
    is_halted: bool,
    has_failed: bool,
    pub(super) told_stop: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// Nothing is under way, and the engine is owed no word of that.
    #[default]
    Idle,
    /// With the time of the last sign.
    Working(Instant),
    /// Our interrupt is being sent: key `sent` is next, at `at`.
    Stopping { at: Instant, sent: usize, tries: u8 },
    /// It ended then, and the engine has yet to be told.
    Ended(Instant),
    /// A person stopped it.
    Stopped,
}

impl Conduct {
    pub(super) fn is_working(&self) -> bool {
        matches!(self.turn.phase, Phase::Working(_) | Phase::Stopping { .. })
    }

    pub(in crate::pane) fn sign(&mut self, now: Instant, sign: Sign, out: &mut Effects) {
        match sign {
            Sign::Ready if self.manner.ready == Ready::Sign => self.become_ready(now),
            Sign::Ready | Sign::Switched | Sign::Transcript(_) | Sign::SubagentTranscript(_) => {}
            Sign::Accepted(prompt) => self.prompted(now, prompt, out),
            Sign::Said(words) => self.lead.iter_mut().for_each(|lead| lead.said(&words, out)),
            Sign::LastWords(words) => self.lead.iter_mut().for_each(|lead| lead.ends_with(&words)),
            Sign::Compacted => self.compacted(out),
            Sign::Retrying { words, .. } if self.is_worded_as_limit(&words) => {
                self.give_up(now, words, out);
            }
            Sign::Retrying { words, wait } => self.retrying(now, words, wait),
            Sign::Working => self.working(now, out),
            Sign::Asking(words) => self.question = Some(Question::new(now, words)),
            Sign::Ended if self.turn.has_failed => self.rest(Phase::Idle),
            // A turn that the CLI began by itself may have given no other sign.
            Sign::Ended if self.turn.phase != Phase::Stopped && self.was_prompted => {
                self.rest(Phase::Ended(now));
            }
            Sign::Ended => {}
            Sign::Waiting => self.rest(Phase::Idle),
            Sign::Interrupted if self.turn.phase != Phase::Idle => self.rest(Phase::Stopped),
            Sign::Interrupted => {}
            Sign::Failed(words) => {
                if self.is_worded_as_limit(&words) {
                    self.limit(words, None, out);
                } else if may_pass(&words.to_lowercase()) {
                    self.fail(Signal::Faltered(words), out);
                } else {
                    self.fail(Signal::Failed(words), out);
                }
            }
            Sign::Limit { words, resets_at } => self.limit(words, resets_at, out),
            Sign::Used(usage) => {
                self.outage = None;
                out.signals.push(Signal::Used(usage));
            }
        }
    }

    /// Takes what the screen now shows, and whether its text has changed.
    pub(in crate::pane) fn looked(
        &mut self,
        now: Instant,
        shows: Shows,
        has_changed: bool,
        out: &mut Effects,
    ) {
        if has_changed {
            self.still_since = now;
        }
        let shows = match shows {
            Shows::Failing(words) => {
                self.give_up(now, words, out);
                Shows::Busy
            }
            Shows::Retrying(words) => {
                self.sign(now, Sign::retrying(words), out);
                Shows::Busy
            }
            shows => shows,
        };
        if std::mem::discriminant(&shows) == std::mem::discriminant(&self.shows) {
            return;
        }
        let was_dialog = self.shows_dialog();
        (self.shows, self.shows_since, self.nods) = (shows.clone(), now, 0);
        if was_dialog && !self.shows_dialog() {
            self.dialog_gone(now);
        }
        self.look_for_readiness(now);
        if let Shows::Refusal { sign, stop } = shows {
            self.sign(now, sign, out);
            out.keys.extend(stop.to_string().bytes());
        }
    }

    pub(in crate::pane) fn equipped(&mut self, now: Instant) {
        self.is_equipped = true;
        self.look_for_readiness(now);
    }

    fn look_for_readiness(&mut self, now: Instant) {
        let prompt_counts = match self.manner.ready {
            Ready::Sign => false,
            Ready::Screen => true,
            Ready::Equipped => self.is_equipped,
        };
        if prompt_counts && self.shows == Shows::Prompt {
            self.become_ready(now);
        }
    }

    fn become_ready(&mut self, now: Instant) {
        if self.ready.is_none() {
            self.ready = Some(now);
            self.hold_keys_until(now + self.manner.warm_up);
        }
    }

    fn prompted(&mut self, now: Instant, prompt: Option<String>, out: &mut Effects) {
        self.lead.iter_mut().for_each(|lead| lead.finish(out));
        let is_awaited = self.flight.as_ref().is_some_and(|flight| flight.is_sent());
        // A person can quote our prefix, and a CLI can wrap our text.
        let is_ours = prompt.as_deref().map_or(is_awaited, |text| {
            text.trim_start().starts_with(text::PREFIX)
                || (is_awaited && text.contains(text::PREFIX))
        });
        self.accepted(now, is_ours, out);
        if !is_ours {
            self.own_prompt = prompt.as_deref().and_then(text::opening);
            self.tell_of_lead(Signal::Prompted(prompt), out);
        }
    }

    /// The CLI has taken a prompt: ours, if one is on its way and this may be it.
    fn accepted(&mut self, now: Instant, may_be_ours: bool, out: &mut Effects) {
        self.ready.get_or_insert(now);
        self.was_prompted = true;
        self.question = None;
        let flight = self.flight.take_if(|flight| may_be_ours && flight.is_sent());
        // A text of ours from before an interrupt may still be on its way through the CLI.
        let is_stale = may_be_ours && self.turn.is_halted && !self.turn.was_touched;
        let was_joined = self.is_working();
        self.turn = Turn { phase: Phase::Working(now), was_joined, ..Turn::default() };
        self.tell_of_session(out);
        out.signals.extend(flight.as_ref().map(|flight| Signal::Delivered(flight.id)));
        if flight.map_or(is_stale, |flight| flight.is_interrupted) {
            self.halt(now + AFTER_PROMPT);
        }
    }

    fn tell_of_session(&mut self, out: &mut Effects) {
        if let Some(session) = self.session.as_ref().filter(|_| !self.has_told_session) {
            out.signals.push(Signal::Session(session.clone()));
            self.has_told_session = true;
        }
    }

    fn working(&mut self, now: Instant, out: &mut Effects) {
        // A CLI that was idle when it got a text, and now works, has taken it.
        if self.flight.as_ref().is_some_and(|flight| flight.starts_turn()) && !self.is_working() {
            return self.accepted(now, true, out);
        }
        self.question = None;
        self.turn.was_touched = false;
        if self.was_prompted {
            self.tell_of_session(out);
        }
        match self.turn.phase {
            Phase::Stopping { .. } => {}
            Phase::Working(_) => self.turn.phase = Phase::Working(now),
            // What an interrupted or failed turn still says does not begin another.
            _ if self.turn.is_halted || self.turn.has_failed => {}
            _ => (self.turn.phase, self.turn.told_stop) = (Phase::Working(now), false),
        }
    }

    fn rest(&mut self, phase: Phase) {
        (self.question, self.outage) = (None, None);
        let is_owed = !self.turn.is_halted;
        let is_done =
            phase == Phase::Stopped && self.turn.reported.is_some() && self.lead.is_none();
        self.turn.phase = if is_owed && !is_done { phase } else { Phase::Idle };
    }

    fn is_worded_as_limit(&self, words: &str) -> bool {
        let words = words.to_lowercase();
        self.limit_wordings.iter().any(|wording| words.contains(wording))
    }

    /// Ends a turn whose CLI retries in vain.
    fn give_up(&mut self, now: Instant, words: String, out: &mut Effects) {
        if matches!(self.turn.phase, Phase::Working(_)) {
            self.sign(now, Sign::Failed(words), out);
            self.halt(now);
        }
    }

    fn limit(&mut self, words: String, resets_at: Option<Timestamp>, out: &mut Effects) {
        self.fail(Signal::UsageLimit { words, resets_at }, out);
    }

    /// A turn fails once, however many hooks, lines and screens say so.
    fn fail(&mut self, signal: Signal, out: &mut Effects) {
        if !std::mem::replace(&mut self.turn.has_failed, true) && !self.turn.is_halted {
            out.signals.push(signal);
        }
        self.rest(Phase::Idle);
    }

    /// The agent is about to call one of our tools.
    pub(in crate::pane) fn calling(&mut self, now: Instant, is_report: bool, out: &mut Effects) {
        self.working(now, out);
        if is_report {
            self.turn.reported = Some(now);
        }
    }

    pub(in crate::pane) fn report_refused(&mut self) {
        self.turn.reported = None;
    }

    /// A tool is about to run. Says whether the engine is to be asked; if so, `close_gate` follows.
    pub(in crate::pane) fn open_gate(
        &mut self,
        now: Instant,
        is_our_session: bool,
        out: &mut Effects,
    ) -> bool {
        if is_our_session {
            // A CLI that retries by itself has got past its failure.
            (self.turn.has_failed, self.outage) = (false, None);
            self.working(now, out);
        }
        if self.turn.is_halted {
            if is_our_session && !self.is_working() {
                self.halt(now + AFTER_PROMPT);
            }
            return false;
        }
        self.gates += 1;
        true
    }

    pub(in crate::pane) fn close_gate(&mut self, now: Instant) {
        (self.gates, self.nods) = (self.gates.saturating_sub(1), 0);
        self.hold_keys_until(now + AFTER_GATE);
        if let Phase::Working(last) = &mut self.turn.phase {
            *last = now;
        }
    }

    pub(in crate::pane) fn interrupt(&mut self, now: Instant) {
        self.withdraw();
        self.turn.was_touched = false;
        if let Some(flight) = &mut self.flight {
            (flight.is_interrupted, self.turn.is_halted) = (true, true);
        }
        match self.turn.phase {
            Phase::Stopping { .. } => {}
            Phase::Working(_) => self.halt(now),
            _ if self.shows == Shows::Busy && self.was_prompted => self.halt(now),
            // At an idle prompt the same keys would open a menu or quit.
            _ => self.turn.phase = Phase::Idle,
        }
    }

    pub(super) fn halt(&mut self, at: Instant) {
        (self.turn.is_halted, self.outage) = (true, None);
        self.turn.phase = Phase::Stopping { at, sent: 0, tries: 1 };
    }

    pub(super) fn advance_turn(&mut self, clock: &mut Clock, out: &mut Effects) {
        let now = clock.now;
        match self.turn.phase {
            Phase::Stopping { at, sent, tries } if clock.reached(at) => {
                let keys = self.manner.interrupt;
                if let Some(key) = keys.get(sent) {
                    out.keys.extend(key.as_bytes());
                    let is_last = sent + 1 == keys.len();
                    let at = now + if is_last { INTERRUPT_WITHIN } else { BETWEEN_KEYS };
                    self.turn.phase = Phase::Stopping { at, sent: sent + 1, tries };
                    self.hold_keys_until(now + AFTER_PROMPT);
                    clock.reached(at);
                } else if self.shows == Shows::Busy && tries < INTERRUPT_TRIES {
                    self.turn.phase = Phase::Stopping { at, sent: 0, tries: tries + 1 };
                    self.advance_turn(clock, out);
                } else {
                    self.rest(Phase::Idle);
                }
            }
            Phase::Working(last) if self.shows == Shows::Prompt && self.gates == 0 => {
                let (wait, phase) = match self.turn.was_touched {
                    true => (IDLE_PROMPT_AFTER_KEY, Phase::Stopped),
                    false => (IDLE_PROMPT, Phase::Ended(last)),
                };
                let since = last.max(self.shows_since).max(self.still_since);
                if self.question.is_none() && clock.reached(since + wait) {
                    self.rest(phase);
                }
            }
            _ => {}
        }
    }

    pub(super) fn tell_of_turn_end(&mut self, clock: &mut Clock, out: &mut Effects) {
        let Phase::Ended(at) = self.turn.phase else { return };
        let settle = if self.turn.was_joined { SETTLE_AFTER_TEXT } else { SETTLE };
        let has_more = self.flight.is_some() || !self.queue.is_empty();
        let is_idle = self.shows != Shows::Busy && !self.is_asking();
        if !has_more && is_idle && clock.reached((at + settle).max(self.not_before)) {
            self.turn.phase = Phase::Idle;
            self.lead.iter_mut().for_each(|lead| lead.finish(out));
            out.signals.push(Signal::TurnEnded);
        }
    }
}
