//! The lead's own pane: what is heard from it, and the mail that goes to it.

use super::Lead;
use super::mail::{Haste, Moment, Sender};
use super::rest::{ends_in_question, says_continue};
use crate::core::{Cx, Said, Trouble, TurnEnd};
use crate::text::{head, quote};
use crate::{Attendance, Fact, HoldReason, PaneId, ReportOutcome, RunState, Signal};

/// How much of what a lead or its person says the journal keeps, in characters.
const SPEECH: usize = 100_000;

fn speech(text: &str) -> String {
    head(text, SPEECH).unwrap_or(text).to_owned()
}

/// An agent whose CLI has named no session is one that gives no signals.
pub(super) fn moment(cx: &Cx<'_>, pane: PaneId) -> Moment {
    match cx.agent(pane) {
        Some(agent) if agent.resting => Moment::BetweenTurns,
        Some(agent) if agent.session.is_some() => Moment::InTurn,
        _ => Moment::Unknown,
    }
}

pub(super) fn gives_signals(cx: &Cx<'_>, pane: PaneId) -> bool {
    cx.agent(pane).is_some_and(|agent| agent.session.is_some())
}

pub(super) fn is_at_rest(cx: &Cx<'_>, pane: PaneId) -> bool {
    cx.agent(pane).is_some_and(|agent| agent.is_at_rest())
}

/// Does for a lead that gives no signals what they would have done.
pub(super) fn presume_resting(cx: &mut Cx<'_>, pane: PaneId, resting: bool) {
    if !gives_signals(cx, pane) {
        cx.agent_mut(pane).into_iter().for_each(|agent| agent.resting = resting);
    }
}

impl Lead {
    pub(super) fn hear_lead(&mut self, cx: &mut Cx<'_>, pane: PaneId, signal: &Signal) {
        match signal {
            Signal::Delivered(delivery) => self.sitting.mail.confirm(*delivery),
            Signal::Prompted(text) => {
                let text = text.as_deref().filter(|text| !text.trim().is_empty());
                self.hear_person(cx, text);
                let moment = moment(cx, pane);
                self.note_request(cx, text, moment);
                if moment != Moment::InTurn {
                    self.begin_request(cx, pane, text.is_some_and(says_continue));
                }
                self.stir();
                if self.sitting.held.take_if(|held| held.soft).is_some() {
                    cx.lift();
                }
            }
            Signal::Said(text) if !text.trim().is_empty() => self.hear_words(cx, text),
            Signal::Compacted => {
                cx.remark("the lead's conversation has been compacted or cleared");
                self.post_recap(cx, Haste::Aside, true);
            }
            Signal::Stopped => {
                let detail = "You stopped the lead's turn. Tell it what to do, or resume.";
                self.sitting.stopped = Some(Trouble::new(HoldReason::Paused, detail));
            }
            _ => {}
        }
    }

    /// Notes what the person has said to the lead, which takes the place of answering a proposal.
    pub(super) fn hear_person(&mut self, cx: &mut Cx<'_>, text: Option<&str>) {
        text.into_iter().for_each(|text| cx.record(Fact::Prompted { text: speech(text) }));
        self.plan.withdraw(cx);
    }

    /// Keeps what the lead is being asked for. Words that answer its question, revise its plan or
    /// steer its turn add to the request; any others between tasks are the next one.
    fn note_request(&mut self, cx: &mut Cx<'_>, words: Option<&str>, moment: Moment) {
        let sitting = &mut self.sitting;
        let answered = std::mem::take(&mut sitting.answered);
        if sitting.on_task || words.is_some_and(says_continue) {
            return;
        }
        let adds =
            sitting.question.is_some() || cx.core.ledger.planning || moment == Moment::InTurn;
        let before = sitting.request.filter(|_| adds && !answered).map(|it| cx.core.text(it));
        let whole = match (before, words) {
            (Some(before), Some(words)) if !before.ends_with(words) => {
                format!("{before}\n\n{words}")
            }
            (Some(_), _) => return,
            (None, words) => words.unwrap_or_default().to_owned(),
        };
        sitting.request = (!whole.is_empty()).then(|| cx.core.keep_text(&speech(&whole)));
    }

    fn hear_words(&mut self, cx: &mut Cx<'_>, text: &str) {
        cx.record(Fact::Said { text: speech(text) });
        self.sitting.question = ends_in_question(text).map(quote);
    }

    /// The lead has something new to go on.
    pub(super) fn stir(&mut self) {
        let sitting = &mut self.sitting;
        (sitting.question, sitting.stopped, sitting.reminded) = (None, None, false);
    }

    /// Tells the journal when the lead's turn begins and ends.
    pub(super) fn mark_turn(&mut self, cx: &mut Cx<'_>, pane: PaneId) {
        let began = cx.run.ending.is_none() && cx.life(pane).is_open() && !is_at_rest(cx, pane);
        if std::mem::replace(&mut self.sitting.in_turn, began) != began {
            cx.record(Fact::LeadTurn { began });
        }
    }

    /// Acts on the lead's report, or on its trouble.
    pub(super) fn take_turn_end(&mut self, cx: &mut Cx<'_>, pane: PaneId) {
        match cx.standing_turn(pane) {
            None => {}
            Some(TurnEnd::Report(said)) => self.take_report(cx, pane, said),
            Some(TurnEnd::Trouble(trouble)) => match trouble.reason {
                HoldReason::Quiet if !self.sitting.on_task || self.has_helpers_at_work() => {}
                HoldReason::CannotOpen if !cx.run.has_opened && cx.run.id.number == 1 => {
                    cx.end(RunState::Stopped, Some(trouble.detail));
                }
                _ => self.hold_for_lead(cx, trouble, true),
            },
        }
    }

    fn take_report(&mut self, cx: &mut Cx<'_>, pane: PaneId, said: Said) {
        let words = cx.core.text(said.summary).to_owned();
        if !gives_signals(cx, pane) && !words.trim().is_empty() {
            self.hear_words(cx, &words);
        }
        presume_resting(cx, pane, true);
        if said.outcome == ReportOutcome::Blocked {
            let detail = format!("The lead is blocked: {}", quote(&words));
            return self.hold_for_lead(cx, Trouble::new(HoldReason::Blocked, detail), false);
        }
        (self.sitting.report, self.sitting.answered) = (Some(said.summary), true);
        self.sitting.pull_request = said.pull_request.or(self.sitting.pull_request.take());
        let name = self.document("report");
        cx.write(name, said.summary);
        let was_on_task = std::mem::take(&mut self.sitting.on_task);
        if was_on_task {
            cx.record(Fact::TaskEnded);
        }
        if self.attendance == Attendance::Headless {
            cx.complete_checklist();
            cx.finish_turn(pane);
            cx.end(RunState::Done, None);
        } else if was_on_task || self.attendance == Attendance::Pane {
            cx.add_tiding();
        }
    }

    /// Opens the lead if it is closed, and gives it the letters that are due.
    pub(super) fn send_mail(&mut self, cx: &mut Cx<'_>, pane: PaneId) {
        let opening = cx.can_open(pane);
        if opening && std::mem::replace(&mut self.sitting.has_past, true) {
            let haste = if self.sitting.on_task { Haste::Wake } else { Haste::Aside };
            self.post_recap(cx, haste, !gives_signals(cx, pane));
        }
        let free =
            cx.life(pane).is_open() && cx.agent(pane).is_some_and(|it| it.in_flight.is_none());
        let moment = moment(cx, pane);
        let next = self.sitting.mail.next(cx.core, moment).filter(|_| opening || free);
        let (places, text) = next.unzip();
        match text {
            _ if opening => cx.launch(pane, self.instructions(cx.core), text),
            Some(text) => cx.deliver(pane, text),
            None => {}
        }
        let delivery = cx.agent(pane).and_then(|agent| agent.in_flight);
        for letter in self.sitting.mail.sent(&places.unwrap_or_default(), delivery) {
            if let Sender::Person { continues, words } = letter.from {
                match words.map(|words| cx.core.text(words).to_owned()) {
                    Some(words) => self.note_request(cx, Some(&words), moment),
                    None => self.sitting.answered = false,
                }
                if letter.haste == Haste::Wake || moment == Moment::BetweenTurns {
                    self.begin_request(cx, pane, continues);
                }
            }
            match letter.from {
                Sender::Nudge => self.sitting.question = None,
                _ if letter.haste == Haste::Aside => {}
                _ => self.stir(),
            }
        }
    }
}
