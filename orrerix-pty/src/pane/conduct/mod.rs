//! The rules for every built-in CLI: when a text may be typed, what confirms it, when a turn has
//! ended and when a person is needed. Time is an argument and nothing here does input or output.
//!
//! | File | Decides |
//! |---|---|
//! | `turn` | What the CLI is doing, from its signs and its screen; interrupts; `TurnEnded` |
//! | `typing` | When the next text goes in, and whether it arrived |
//! | `dialog` | Whether only a person can move the pane on, or should know that it is stuck |
//! | `lead` | What is told of a lead alone: its person's prompts and its own words |

mod dialog;
mod lead;
#[cfg(test)]
mod tests;
mod turn;
mod typing;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use orrerix_engine::{DeliveryId, Role, SessionId, Signal};
use tokio::sync::oneshot;

use self::dialog::{Outage, Question, Wait};
use self::lead::Lead;
use self::turn::Turn;
use self::typing::Flight;
use super::Effects;
use super::draft::Draft;
use crate::cli::{Manner, Shows, View};

/// How long a person's key may take to open a menu or to close one.
const AFTER_KEY: Duration = Duration::from_millis(400);
/// Ctrl-Z, at which a CLI leaves its screen and waits for a shell's `fg`. A pane has no shell.
const SUSPEND: u8 = 0x1a;

pub(super) struct Conduct {
    manner: Manner,
    /// Set if the agent is one.
    lead: Option<Lead>,
    /// In lower case.
    limit_wordings: Vec<String>,
    opened: Instant,
    /// When the CLI became able to take input.
    ready: Option<Instant>,
    /// It has asked for our tools.
    is_equipped: bool,
    session: Option<SessionId>,
    /// The engine hears of a session only once it has had a prompt, and so can be reopened.
    has_told_session: bool,
    was_prompted: bool,
    turn: Turn,
    /// How many gates wait for a verdict.
    gates: usize,

    shows: Shows,
    shows_since: Instant,
    /// When the screen's text last changed.
    still_since: Instant,
    question: Option<Question>,
    /// How often the formality on the screen has been answered.
    nods: u8,
    outage: Option<Outage>,
    /// What the engine has been told that the pane waits for, and when.
    told: Option<(Wait, Instant)>,

    queue: VecDeque<(DeliveryId, String)>,
    flight: Option<Flight>,
    /// No key of ours is sent before this.
    not_before: Instant,
    /// Since when the terminal has taken all keys.
    flushed: Option<Instant>,
    /// Since when the first text in the queue has waited for a CLI that takes none.
    refused_since: Option<Instant>,
    draft: Draft,
    /// How the last prompt that a person typed here begins.
    own_prompt: Option<String>,
    /// That prompt is in the input box again, as after an early interrupt.
    shows_own_prompt: bool,
    /// When a person last pressed a key.
    pressed: Option<Instant>,
    /// A person's keys that came when the CLI must not have them.
    held_keys: Vec<u8>,
}

/// The present, and the earliest later time that a rule has asked about.
struct Clock {
    now: Instant,
    next: Option<Instant>,
}

impl Clock {
    /// Whether `at` has come. If not, the rules are run again then.
    fn reached(&mut self, at: Instant) -> bool {
        if at > self.now {
            self.next = Some(self.next.map_or(at, |next| next.min(at)));
        }
        at <= self.now
    }
}

impl Conduct {
    pub(super) fn new(now: Instant, role: Role, manner: Manner, limit_wordings: &[String]) -> Self {
        let wordings = limit_wordings.iter().map(|wording| wording.trim().to_lowercase());
        Self {
            manner,
            lead: (role == Role::Lead).then(Lead::default),
            limit_wordings: wordings.filter(|wording| !wording.is_empty()).collect(),
            opened: now,
            ready: None,
            is_equipped: false,
            session: None,
            has_told_session: false,
            was_prompted: false,
            turn: Turn::default(),
            gates: 0,
            shows: Shows::Unknown,
            shows_since: now,
            still_since: now,
            question: None,
            nods: 0,
            outage: None,
            told: None,
            queue: VecDeque::new(),
            flight: None,
            not_before: now,
            flushed: Some(now),
            refused_since: None,
            draft: Draft::default(),
            own_prompt: None,
            shows_own_prompt: false,
            pressed: None,
            held_keys: Vec::new(),
        }
    }

    /// Whether a session that a hook names is the pane's. The first is, until the person switches.
    pub(super) fn claims(
        &mut self,
        session: SessionId,
        is_switch: bool,
        out: &mut Effects,
    ) -> bool {
        match &self.session {
            Some(ours) if *ours == session => return true,
            Some(_) if !is_switch => return false,
            // Better to reopen a session that is still empty, or none, than the one that was left.
            Some(_) => {
                self.has_told_session = true;
                out.signals.push(Signal::Session(session.clone()));
                self.compacted(out);
            }
            None => {}
        }
        self.session = Some(session);
        true
    }

    pub(super) fn was_prompted(&self) -> bool {
        self.was_prompted
    }

    /// Takes note of whether the terminal has taken all keys, and says if it has just done so.
    pub(super) fn set_flushed(&mut self, now: Instant, is_flushed: bool) -> bool {
        let was_flushed = self.flushed.is_some();
        self.flushed = is_flushed.then(|| self.flushed.unwrap_or(now));
        is_flushed && !was_flushed
    }

    /// Takes a person's keys.
    pub(super) fn keys(&mut self, now: Instant, keys: &[u8], out: &mut Effects) {
        let keys: &[u8] = &keys.iter().copied().filter(|key| *key != SUSPEND).collect::<Vec<_>>();
        if self.holds_keys() {
            return self.held_keys.extend(keys);
        }
        // What is typed into a dialog does not reach the input box.
        let is_answer = self.is_asking() || matches!(self.told, Some((Wait::Start, _)));
        let mut answer = Draft::default();
        if (if is_answer { &mut answer } else { &mut self.draft }).follow(keys) {
            self.hold_keys_until(now + AFTER_KEY);
            (self.pressed, self.turn.was_touched) = (Some(now), true);
            // Arrows and Tab only move within a dialog.
            let moves = matches!(keys, [0x1b, _, ..] | b"\t");
            if let Some(question) = self.question.as_mut().filter(|_| !moves) {
                question.answered = Some(now);
            }
        }
        out.keys.extend(keys);
    }

    /// Keys wait between our paste and its Enter, and for a CLI whose gate is not yet known to work.
    fn holds_keys(&self) -> bool {
        self.is_about_to_enter() || self.shows == Shows::Unguarded
    }

    fn hold_keys_until(&mut self, at: Instant) {
        self.not_before = self.not_before.max(at);
    }

    /// Does what is due on this screen, and says when more may be.
    pub(super) fn advance(
        &mut self,
        now: Instant,
        view: &View<'_>,
        listener: &mut Option<oneshot::Sender<String>>,
        out: &mut Effects,
    ) -> Option<Instant> {
        let mut clock = Clock { now, next: None };
        self.drop_answered_question(&mut clock);
        self.look_at_box(&mut clock, view);
        self.advance_turn(&mut clock, out);
        self.tell_of_stop(out);
        self.pass_formality(&mut clock, out);
        self.advance_flight(&mut clock, view, out);
        if !self.held_keys.is_empty() && !self.holds_keys() {
            let keys = std::mem::take(&mut self.held_keys);
            self.keys(now, &keys, out);
        }
        self.send_next(&mut clock, view, listener, out);
        self.tell_of_dialog(&mut clock, view, out);
        self.tell_of_turn_end(&mut clock, out);
        if !out.keys.is_empty() {
            self.flushed = None;
        }
        clock.next
    }
}
