//! Giving a text to the CLI: once, only when that is safe, and with proof that it arrived.

use std::time::{Duration, Instant};

use orrerix_engine::{DeliveryId, Signal};
use tokio::sync::oneshot;

use super::dialog::Wait;
use super::turn::Phase;
use super::{Clock, Conduct};
use crate::cli::{Input, Shows, View};
use crate::pane::draft::Draft;
use crate::pane::{Effects, text};

/// How long a text waits for the turn in which the agent reported to end. Within that turn, the
/// text's own end could not be told from the end of the old one.
const AFTER_REPORT: Duration = Duration::from_secs(30);
/// During a turn, Enter follows the paste by at least this, so that a new dialog is seen first.
const ENTER_IN_TURN: Duration = Duration::from_millis(150);
/// How long an Enter may go unanswered before another is sent, and how many there may be.
const ENTER_AGAIN: Duration = Duration::from_secs(2);
const MOST_ENTERS: u8 = 3;
/// How long an idle CLI may take to confirm a text.
const CONFIRM_WITHIN: Duration = Duration::from_secs(15);
/// How long a CLI may take to show what a person has typed.
const ECHO_WITHIN: Duration = Duration::from_secs(4);

/// A text that has left the queue and is not confirmed.
#[derive(Debug)]
pub(super) struct Flight {
    pub(super) id: DeliveryId,
    /// It cannot be taken back, so its turn is stopped as soon as it begins.
    pub(super) is_interrupted: bool,
    /// The engine no longer waits to hear of it.
    is_withdrawn: bool,
    stage: Stage,
    /// It was sent during a turn.
    is_joining: bool,
    /// Since when the CLI could have confirmed it.
    since: Option<Instant>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// Enter follows this long after the terminal has taken the paste.
    Pasted(Duration),
    /// With the number of Enters.
    Entered(u8),
    HandedOver,
}

impl Flight {
    fn new(id: DeliveryId, stage: Stage, is_joining: bool) -> Self {
        Self { id, is_interrupted: false, is_withdrawn: false, stage, is_joining, since: None }
    }

    pub(super) fn is_sent(&self) -> bool {
        !matches!(self.stage, Stage::Pasted(_))
    }

    pub(super) fn starts_turn(&self) -> bool {
        self.is_sent() && !self.is_joining
    }
}

impl Conduct {
    /// Queues a text that has been made safe.
    pub(in crate::pane) fn deliver(&mut self, id: DeliveryId, text: String) {
        self.queue.push_back((id, text));
        if self.turn.phase == Phase::Stopped {
            self.turn.phase = Phase::Idle;
        }
    }

    pub(in crate::pane) fn withdraw(&mut self) {
        self.queue.clear();
        self.refused_since = None;
        self.flight.iter_mut().for_each(|flight| flight.is_withdrawn = true);
    }

    /// Whether a paste of ours is in the input box, and nothing but time holds back its Enter.
    pub(super) fn is_about_to_enter(&self) -> bool {
        self.flight.as_ref().is_some_and(|flight| !flight.is_sent())
            && !self.is_asking()
            && self.draft.is_empty()
    }

    /// Whether a tool may start, and so perhaps open a dialog.
    pub(in crate::pane) fn lets_tools_run(&self) -> bool {
        self.flight.is_none() || (!self.is_about_to_enter() && self.flushed.is_some())
    }

    pub(super) fn waits_for_draft(&self) -> bool {
        let has_text = !self.queue.is_empty() || self.flight.as_ref().is_some_and(|f| !f.is_sent());
        let has_line = !self.draft.is_empty() || (self.shows_own_prompt && self.flight.is_none());
        has_text && has_line && self.manner.input != Input::Plugin
    }

    /// Corrects what the person's keys have told of the input box. A CLI puts a prompt back there
    /// if they stop it early, and has more ways to clear it than we follow.
    pub(super) fn look_at_box(&mut self, clock: &mut Clock, view: &View<'_>) {
        let row = view.bottom(12).find_map(|row| row.strip_prefix(self.manner.box_marks));
        let row = row.map(str::trim_start).filter(|_| self.shows == Shows::Prompt);
        let starts =
            |start: Option<&str>| row.zip(start).is_some_and(|(row, it)| row.starts_with(it));
        self.shows_own_prompt = starts(self.own_prompt.as_deref());
        if (row == Some("") || starts(self.manner.box_hint))
            && self.draft.is_one_row()
            && self.waits_for_draft()
            && self.pressed.is_some_and(|at| clock.reached(at + ECHO_WITHIN))
        {
            self.draft = Draft::default();
        }
    }

    pub(super) fn send_next(
        &mut self,
        clock: &mut Clock,
        view: &View<'_>,
        listener: &mut Option<oneshot::Sender<String>>,
        out: &mut Effects,
    ) {
        let refused_since = self.refused_since.take();
        if self.queue.is_empty() || self.flight.is_some() || self.ready.is_none() {
            return;
        }
        let is_joining = self.is_working() || self.shows == Shows::Busy;
        let may_join = |clock: &mut Clock| {
            self.manner.mid_turn
                && !matches!(self.turn.phase, Phase::Stopping { .. })
                && self.turn.reported.is_none_or(|at| clock.reached(at + AFTER_REPORT))
        };
        let is_clear = !self.is_asking() && !self.waits_for_draft() && self.gates == 0;
        if !is_clear || (is_joining && !may_join(clock)) || self.flushed.is_none() {
            return;
        }
        if !out.keys.is_empty() || !clock.reached(self.not_before) {
            return;
        }
        let takes_it = match self.manner.input {
            Input::Paste { .. } => view.takes_paste && self.shows != Shows::Unguarded,
            Input::Plugin => listener.is_some(),
        };
        if !takes_it {
            self.refused_since = refused_since.or(Some(clock.now));
            return;
        }
        let Some((id, text)) = self.queue.pop_front() else { return };
        let stage = match self.manner.input {
            Input::Paste { enter_after } => {
                out.keys.extend(text::paste(&text));
                if is_joining {
                    Stage::Pasted(enter_after.max(ENTER_IN_TURN))
                } else if enter_after.is_zero() {
                    out.keys.push(b'\r');
                    Stage::Entered(1)
                } else {
                    Stage::Pasted(enter_after)
                }
            }
            Input::Plugin => {
                // If the listener has just gone, the text goes unconfirmed.
                let _ = listener.take().map(|listener| listener.send(text));
                Stage::HandedOver
            }
        };
        self.flight = Some(Flight::new(id, stage, is_joining));
        if stage == Stage::HandedOver {
            self.advance_flight(clock, view, out);
        }
    }

    pub(super) fn advance_flight(&mut self, clock: &mut Clock, view: &View<'_>, out: &mut Effects) {
        let is_asking = self.is_asking() || self.told.is_some_and(|(wait, _)| wait != Wait::Outage);
        let is_busy = self.is_working() || self.shows == Shows::Busy;
        let may_type = !is_asking && self.draft.is_empty() && out.keys.is_empty();
        let Some(flight) = &mut self.flight else { return };
        if let (Stage::Pasted(pause), Some(flushed)) = (flight.stage, self.flushed) {
            if may_type && clock.reached((flushed + pause).max(self.not_before)) {
                out.keys.push(b'\r');
                (flight.stage, flight.since) = (Stage::Entered(1), None);
            }
            return;
        }
        // A text that joins a turn may be confirmed only when that turn gets to it.
        if is_asking || (is_busy && flight.is_joining) {
            flight.since = None;
            return;
        }
        let since = *flight.since.get_or_insert(clock.now);
        if let Stage::Entered(enters @ ..MOST_ENTERS) = flight.stage
            && may_type
            && self.flushed.is_some()
            && self.shows == Shows::Prompt
            && clock.reached((since + ENTER_AGAIN * enters.into()).max(self.not_before))
        {
            out.keys.push(b'\r');
            flight.stage = Stage::Entered(enters + 1);
        }
        let within = if self.was_prompted { CONFIRM_WITHIN } else { self.manner.start_within };
        if clock.reached(since + within) {
            if !flight.is_withdrawn {
                out.signals.push(Signal::Unconfirmed { delivery: flight.id, screen: view.quote() });
            }
            self.flight = None;
            // The engine holds the run and takes back the rest, which must not go in before that.
            self.hold_keys_until(clock.now + ENTER_AGAIN);
            if matches!(self.turn.phase, Phase::Ended(_)) {
                self.turn.phase = Phase::Idle;
            }
            // It works and no hook has said so. An administrator may have turned them off, and with
            // them the gate.
            if !self.was_prompted && self.shows == Shows::Busy {
                self.halt(clock.now);
                self.advance_turn(clock, out);
            }
        }
    }
}
