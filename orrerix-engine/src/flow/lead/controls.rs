//! What a person can do to a lead and its helpers.

use super::Lead;
use super::attend::{gives_signals, is_at_rest};
use super::helper::Body;
use super::mail::{Haste, Sender};
use super::rest::says_continue;
use crate::core::{Cx, Trouble};
use crate::flow::Conduct;
use crate::flow::casting::recast;
use crate::text::quote;
use crate::{
    AgentSpec, Attendance, Control, Fact, HoldReason, Note, PaneId, Refusal, RunState, When,
};

/// How many of a person's texts may wait for the lead.
const QUEUED: usize = 100;

impl Lead {
    pub(super) fn take_direction(
        &mut self,
        cx: &mut Cx<'_>,
        control: Control,
    ) -> Result<(), Refusal> {
        match control {
            Control::Say { text, when } => self.say(cx, &text, when)?,
            Control::CloseHelper { id } => self.close_for_person(cx, &id)?,
            Control::AutoContinue { on } => {
                self.auto_continue.on = on;
                cx.remark(format!("auto-continue is {}", if on { "on" } else { "off" }));
            }
            Control::Offer { library } => self.repertoire.replace_library(cx.core, &library),
            _ => return Err(Refusal::NotNow("a lead's run has no use for that".to_owned())),
        }
        Ok(())
    }

    fn post_words(
        &mut self,
        cx: &mut Cx<'_>,
        opening: &str,
        text: &Note,
        haste: Haste,
    ) -> Result<(), Refusal> {
        if self.sitting.mail.waiting().filter(|letter| letter.is_from_person()).count() >= QUEUED {
            return Err(Refusal::NotNow(format!(
                "{QUEUED} of your texts wait for the lead; let it read those first"
            )));
        }
        let words = cx.core.keep_text(text.as_str());
        let opening = format!("{opening}{}", self.set_report_aside(cx).unwrap_or_default());
        let letter = self.letter(cx, &opening, "Their words", "words", words);
        let from = Sender::Person { continues: says_continue(text.as_str()), words: Some(words) };
        self.sitting.mail.post(cx.core, from, haste, &letter);
        Ok(())
    }

    /// Drops a report that a hold has kept, if it would end or hold the run before the lead had
    /// read the person's words. Gives what to tell the lead of that.
    fn set_report_aside(&self, cx: &mut Cx<'_>) -> Option<&'static str> {
        let pane = self.sitting.pane?;
        let turn = cx.turn_of(pane).filter(|turn| turn.has_report())?;
        (turn.is_blocked() || self.attendance == Attendance::Headless).then(|| {
            cx.standing_turn(pane);
            " The report that you sent while the run was held is set aside, so report again."
        })
    }

    fn say(&mut self, cx: &mut Cx<'_>, text: &Note, when: When) -> Result<(), Refusal> {
        let haste = if when == When::Now { Haste::Now } else { Haste::Wake };
        self.post_words(cx, "The person has written to you.", text, haste)?;
        self.hear_person(cx, Some(text.as_str()));
        cx.run.asleep = false;
        if cx.run.hold.is_some() {
            self.sitting.held.iter_mut().for_each(|held| held.cut_off = false);
            cx.lift();
            cx.grant();
            self.resumed(cx, None);
        }
        Ok(())
    }

    pub(super) fn add_note(&mut self, cx: &mut Cx<'_>, note: &Note) -> Result<(), Refusal> {
        self.post_words(cx, "The person has added a note to the run.", note, Haste::Now)?;
        cx.record(Fact::Noted { text: quote(note.as_str()) });
        Ok(())
    }

    /// With no task in progress there is no clock to stop, and only the lead's turn is.
    pub(super) fn pause_or_interrupt(&mut self, cx: &mut Cx<'_>) -> Result<(), Refusal> {
        if self.sitting.on_task || cx.run.hold.is_some() {
            return cx.pause();
        }
        let pane = self.sitting.pane.filter(|_| self.sitting.in_turn || self.sitting.mail.wakes());
        let pane = pane.ok_or_else(|| {
            Refusal::NotNow("the lead is idle, so there is nothing to pause".to_owned())
        })?;
        cx.interrupt(pane);
        cx.drop_requests(pane);
        self.sitting.mail.hush();
        self.sitting.stopped =
            Some(Trouble::new(HoldReason::Paused, "You stopped the lead's turn."));
        Ok(())
    }

    pub(super) fn stop_and_tell(&mut self, cx: &mut Cx<'_>) {
        cx.end(RunState::Stopped, None);
        let stays = |pane: &PaneId| cx.core.ledger.shown && cx.life(*pane).is_open();
        if let Some(pane) = self.sitting.pane.filter(stays).filter(|_| self.sitting.on_task) {
            let text = "The person has stopped the run. Stop what you are doing. You cannot open \
                helpers again, and no report is needed.";
            cx.deliver(pane, text.to_owned());
        }
    }

    pub(super) fn close_pane(
        &mut self,
        cx: &mut Cx<'_>,
        which: Option<PaneId>,
    ) -> Result<(), Refusal> {
        if cx.run.ending.is_some() || which.is_some_and(|pane| !cx.life(pane).is_open()) {
            return cx.close_by_hand(which);
        } else if which.is_none() || which == self.sitting.pane {
            if self.sitting.on_task {
                return cx.close_by_hand(None);
            }
            cx.end_quietly();
            return Ok(());
        }
        match self.helpers.iter().find(|helper| helper.pane() == which) {
            Some(helper) => self.close_for_person(cx, &helper.id.clone()),
            None => cx.close_by_hand(which),
        }
    }

    /// The lead hears of it with its next turn. If nothing else would start one, the run holds.
    fn close_for_person(&mut self, cx: &mut Cx<'_>, id: &str) -> Result<(), Refusal> {
        let awaited = self.find(id).is_ok_and(|at| self.helpers[at].is_at_work());
        self.close_helper(cx, id).map_err(Refusal::NotNow)?;
        if let Some(pane) = self.sitting.pane.filter(|_| awaited) {
            let text = format!("The person has closed your helper `{id}`, so it will not report.");
            self.sitting.mail.post(cx.core, Sender::Helper(id.to_owned()), Haste::Aside, &text);
            if is_at_rest(cx, pane) || !gives_signals(cx, pane) {
                let detail = format!(
                    "You closed {id}, which the lead was waiting for. Tell it what to do, or resume."
                );
                self.sitting.stopped = Some(Trouble::new(HoldReason::PaneClosed, detail));
            }
        }
        Ok(())
    }

    /// Puts another agent in the place of the one that has held the run, and of later helpers on
    /// its CLI. If no helper has, that is the lead.
    pub(super) fn recast(&mut self, cx: &mut Cx<'_>, agent: AgentSpec) {
        let culprit = self.sitting.culprit.as_deref().and_then(|id| self.find(id).ok());
        let (from, pane) = match culprit.map(|at| &mut self.helpers[at].body) {
            Some(Body::Workflow(scheduler)) => return scheduler.recast(cx, &agent),
            Some(Body::Agent(seat)) => {
                (std::mem::replace(&mut seat.casting.agent, agent.clone()), seat.pane)
            }
            None => (std::mem::replace(&mut self.agent, agent.clone()), self.sitting.pane),
        };
        recast(self.roles.iter_mut().chain(self.repertoire.profiles.values_mut()), &from, &agent);
        pane.into_iter().for_each(|pane| cx.replace_agent(pane, agent.clone()));
    }
}
