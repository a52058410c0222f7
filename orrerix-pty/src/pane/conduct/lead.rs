//! What is told of a lead alone, because a person talks with it in its pane.

use orrerix_engine::Signal;

use super::Conduct;
use super::turn::Phase;
use crate::pane::Effects;

/// A lead's words. A hook can have a turn's last ones before the transcript has them.
#[derive(Debug, Default)]
pub(super) struct Lead {
    /// The last that were told in this turn.
    told: String,
    /// Last words that only a hook has given.
    owed: Option<String>,
    /// Last words that were told before the transcript had them.
    early: Option<String>,
}

impl Lead {
    pub(super) fn said(&mut self, words: &str, out: &mut Effects) {
        let words = words.trim();
        if words.is_empty() || self.early.take_if(|early| early.ends_with(words)).is_some() {
            return;
        }
        self.owed.take_if(|owed| owed.ends_with(words));
        words.clone_into(&mut self.told);
        out.signals.push(Signal::Said(words.to_owned()));
    }

    pub(super) fn ends_with(&mut self, words: &str) {
        let words = words.trim();
        let is_told = !self.told.is_empty() && words.ends_with(&self.told);
        self.owed = (!is_told && !words.is_empty()).then(|| words.to_owned());
    }

    /// Tells what is owed of a turn that is over.
    pub(super) fn finish(&mut self, out: &mut Effects) {
        self.told.clear();
        if let Some(words) = self.owed.take() {
            self.early = Some(words.clone());
            out.signals.push(Signal::Said(words));
        }
    }
}

impl Conduct {
    /// Gives a signal that means nothing for the other roles.
    pub(super) fn tell_of_lead(&self, signal: Signal, out: &mut Effects) {
        out.signals.extend(self.lead.as_ref().map(|_| signal));
    }

    pub(super) fn compacted(&self, out: &mut Effects) {
        self.tell_of_lead(Signal::Compacted, out);
    }

    /// A lead that its person has stopped is only idle. Any other agent now waits for them.
    pub(super) fn tell_of_stop(&mut self, out: &mut Effects) {
        if self.turn.phase == Phase::Stopped && !std::mem::replace(&mut self.turn.told_stop, true) {
            self.tell_of_lead(Signal::Stopped, out);
        }
    }
}
