//! Whether only a person can move the pane on, or should know that it is stuck.

use std::time::{Duration, Instant};

use orrerix_engine::Signal;

use super::turn::Phase;
use super::{AFTER_KEY, Clock, Conduct};
use crate::cli::{Ready, Shows, View};
use crate::pane::{Effects, draft};

/// How long a dialog must last to be told of. By then it has been drawn, and can be quoted.
const DRAWN: Duration = Duration::from_millis(400);
/// How long a CLI that has not started may show one unknown screen.
const STALL: Duration = Duration::from_secs(5);
/// How long a person may pause in their typing, before they are told that a text waits for them.
const TYPING: Duration = Duration::from_secs(5);
/// How soon after a person's key a menu opens that they have asked for.
const MENU_WITHIN: Duration = Duration::from_secs(2);
/// How long requests may keep failing before a person is told. Most retries succeed sooner.
const OUTAGE: Duration = Duration::from_secs(10);
/// How long a failure waits for word that it was the CLI's last attempt.
const GIVING_UP: Duration = Duration::from_secs(2);
/// How long an Enter at a formality is given to work, and how often it is tried.
const NOD_AGAIN: Duration = Duration::from_secs(2);
const MOST_NODS: u8 = 4;

/// Requests that have failed one after another, while the CLI tries on.
#[derive(Debug)]
pub(super) struct Outage {
    /// The first error.
    words: String,
    since: Instant,
    /// When to tell of it, once it is known to last. Time alone does not show that: a request may
    /// be on its way to succeed.
    tell_at: Option<Instant>,
}

/// A hook's word that the CLI asks the person something.
#[derive(Debug)]
pub(super) struct Question {
    words: String,
    since: Instant,
    /// When a person last pressed a key in it, or it left the screen.
    pub(super) answered: Option<Instant>,
}

impl Question {
    pub(super) fn new(since: Instant, words: String) -> Self {
        Self { words, since, answered: None }
    }
}

/// What a pane waits for a person for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    Question,
    Start,
    Input,
    Draft,
    Stopped,
    Outage,
}

impl Conduct {
    pub(super) fn shows_dialog(&self) -> bool {
        matches!(self.shows, Shows::Dialog | Shows::Formality | Shows::Refusal { .. })
    }

    /// Whether a key could answer something.
    pub(super) fn is_asking(&self) -> bool {
        self.question.is_some() || self.shows_dialog()
    }

    pub(super) fn dialog_gone(&mut self, now: Instant) {
        let pause = if self.was_prompted { AFTER_KEY } else { AFTER_KEY.max(self.manner.warm_up) };
        self.hold_keys_until(now + pause);
        if let Some(question) = &mut self.question {
            question.answered = Some(now);
        }
    }

    pub(super) fn retrying(&mut self, now: Instant, words: String, wait: Duration) {
        if matches!(self.turn.phase, Phase::Working(_)) {
            let outage = self.outage.get_or_insert(Outage { words, since: now, tell_at: None });
            if now + wait >= outage.since + OUTAGE {
                outage.tell_at.get_or_insert((outage.since + OUTAGE).max(now + GIVING_UP));
            }
        }
    }

    /// Answers the CLI's own question about a call that the engine has allowed.
    pub(super) fn pass_formality(&mut self, clock: &mut Clock, out: &mut Effects) {
        let is_ours = self.shows == Shows::Formality && self.question.is_none();
        // An Enter too many does nothing to an empty input box.
        let most = if self.draft.is_empty() { MOST_NODS } else { 1 };
        let at = self.shows_since + DRAWN + NOD_AGAIN * self.nods.into();
        if is_ours
            && matches!(self.turn.phase, Phase::Working(_))
            && self.nods < most
            && clock.reached(at.max(self.not_before))
        {
            out.keys.push(b'\r');
            self.nods += 1;
            self.hold_keys_until(clock.now + NOD_AGAIN / 2);
            clock.reached(self.not_before);
        }
    }

    /// Since when the screen has had a dialog that a person should hear of.
    fn shown_dialog(&self) -> Option<Instant> {
        let has_text = !self.queue.is_empty() || self.flight.is_some();
        let is_asked_for = self.ready.is_some()
            && !self.is_working()
            && self.pressed.is_some_and(|at| at + MENU_WITHIN >= self.shows_since);
        match self.shows {
            Shows::Formality => Some(self.shows_since + NOD_AGAIN * MOST_NODS.into()),
            Shows::Dialog if has_text || !is_asked_for || self.told.is_some() => {
                Some(self.shows_since)
            }
            // A limit has been told as such, and is in the way only once there is more to say.
            Shows::Refusal { .. } if !self.queue.is_empty() => Some(self.shows_since),
            _ => None,
        }
    }

    /// No hook says that a question was refused, so the screen has to.
    pub(super) fn drop_answered_question(&mut self, clock: &mut Clock) {
        // The screen alone proves nothing: a busy title can stay up behind a dialog.
        let Some(at) = self.question.as_ref().and_then(|question| question.answered) else {
            return;
        };
        let is_gone = self.shows == Shows::Prompt || self.shows == Shows::Busy;
        if is_gone && clock.reached(at.max(self.shows_since) + AFTER_KEY) {
            self.question = None;
        }
    }

    fn wait(&self, clock: &mut Clock, view: &View<'_>) -> Option<Wait> {
        let asked = self.question.as_ref().map(|question| question.since);
        if let Some(since) = asked.into_iter().chain(self.shown_dialog()).min() {
            let is_told = self.told.is_some_and(|(wait, _)| wait != Wait::Outage);
            return (is_told || clock.reached(since + DRAWN)).then_some(Wait::Question);
        }
        if self.ready.is_none() {
            let is_unknown = self.shows == Shows::Unknown;
            let is_stalled = is_unknown
                && (self.told.is_some()
                    || (view.bottom(1).next().is_some()
                        && clock.reached(self.still_since + STALL)));
            let since = if is_unknown { self.opened } else { self.shows_since };
            let is_late = clock.reached(since + self.manner.start_within);
            return (is_stalled || is_late).then_some(Wait::Start);
        }
        let is_told = self.told.is_some_and(|(wait, _)| wait == Wait::Draft);
        if self
            .outage
            .as_ref()
            .and_then(|outage| outage.tell_at)
            .is_some_and(|at| clock.reached(at))
        {
            Some(Wait::Outage)
        } else if self.waits_for_draft() {
            let has_paused = is_told || self.pressed.is_none_or(|at| clock.reached(at + TYPING));
            has_paused.then_some(Wait::Draft)
        } else if self.refused_since.is_some_and(|since| clock.reached(since + STALL)) {
            Some(Wait::Input)
        } else {
            let is_stopped = self.turn.phase == Phase::Stopped && self.flight.is_none();
            (is_stopped && self.lead.is_none()).then_some(Wait::Stopped)
        }
    }

    pub(super) fn tell_of_dialog(&mut self, clock: &mut Clock, view: &View<'_>, out: &mut Effects) {
        let Some(wait) = self.wait(clock, view) else {
            if self.told.take().is_some() {
                out.signals.push(Signal::DialogClosed);
                self.advance_flight(clock, view, out);
            }
            return;
        };
        // One start-up dialog can follow another, and the person should read the one that is up.
        let is_news = self.told.is_none_or(|(told, at)| {
            told != wait
                || (self.ready.is_none()
                    && self.still_since > at
                    && clock.reached(self.still_since + STALL))
        });
        if !is_news {
            return;
        }
        let words = self.question.as_ref().map_or("", |question| question.words.trim());
        let why = match wait {
            Wait::Question if words.is_empty() => "Its CLI asks something.",
            Wait::Question => &format!("Its CLI asks: {:.300}\n", words),
            Wait::Start if self.shows == Shows::Unguarded => {
                "Its CLI has run none of orrerix's hooks, so it is given no keys. See that no \
                 setting turns them off and that it trusts the folder, then close the pane and \
                 resume."
            }
            Wait::Start if self.shows == Shows::Prompt && self.manner.ready == Ready::Equipped => {
                "Its CLI has not asked for orrerix's tools, so it is given no brief. See that no \
                 setting or policy turns off MCP servers, then resume."
            }
            Wait::Start => "Its CLI has not started, and may be asking something.",
            Wait::Input => "A text waits for it, and its CLI is not taking input.",
            Wait::Draft => draft::WAITS,
            Wait::Stopped => "It was interrupted there, and waits to be told how to go on.",
            Wait::Outage => &format!(
                "Its requests keep failing: {:.300}\nIts CLI tries on, and the run goes on by \
                 itself if that works.",
                self.outage.as_ref().map_or("", |outage| outage.words.trim())
            ),
        };
        let space = if why.ends_with('\n') { "" } else { " " };
        let signal = if wait == Wait::Outage { Signal::Retrying } else { Signal::Dialog };
        out.signals.push(signal(format!("{why}{space}It shows:\n{}", view.quote())));
        self.told = Some((wait, clock.now));
    }
}
