//! Whether only a person can move the pane on.

use std::time::{Duration, Instant};

use orrerix_engine::Signal;

use super::turn::Phase;
use super::{AFTER_KEY, Clock, Conduct};
use crate::cli::{Shows, View};
use crate::pane::{Effects, draft};

/// How long a dialog must last to be told of. By then it has been drawn, and can be quoted.
const DRAWN: Duration = Duration::from_millis(400);
/// How long a CLI that has not started may show one unknown screen.
const STALL: Duration = Duration::from_secs(5);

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
}

impl Conduct {
    pub(super) fn shows_dialog(&self) -> bool {
        matches!(self.shows, Shows::Dialog | Shows::Refusal { .. })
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
        let has_text = !self.queue.is_empty();
        let asked = self.question.as_ref().map(|question| question.since);
        // A limit has been told as such, and is in the way only once there is more to say.
        let is_shown = self.shows == Shows::Dialog || (self.shows_dialog() && has_text);
        if let Some(since) = asked.into_iter().chain(is_shown.then_some(self.shows_since)).min() {
            return (self.told.is_some() || clock.reached(since + DRAWN)).then_some(Wait::Question);
        }
        if self.ready.is_none() {
            let is_unknown = self.shows == Shows::Unknown;
            let is_stalled = is_unknown
                && (self.told.is_some()
                    || (view.bottom(1).next().is_some()
                        && clock.reached(self.still_since + STALL)));
            // A text in the arguments has a time limit of its own once the prompt shows.
            let since = if is_unknown { self.opened } else { self.shows_since };
            let is_late = (is_unknown || self.flight.is_none())
                && clock.reached(since + self.manner.start_within);
            return (is_stalled || is_late).then_some(Wait::Start);
        }
        if self.waits_for_draft() {
            Some(Wait::Draft)
        } else if self.refused_since.is_some_and(|since| clock.reached(since + STALL)) {
            Some(Wait::Input)
        } else {
            (self.turn.phase == Phase::Stopped && self.flight.is_none()).then_some(Wait::Stopped)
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
            Wait::Start => "Its CLI has not started, and may be asking something.",
            Wait::Input => "A text waits for it, and its CLI is not taking input.",
            Wait::Draft => draft::WAITS,
            Wait::Stopped => "It was interrupted there, and waits to be told how to go on.",
        };
        let space = if why.ends_with('\n') { "" } else { " " };
        out.signals.push(Signal::Dialog(format!("{why}{space}It shows:\n{}", view.quote())));
        self.told = Some((wait, clock.now));
    }
}
