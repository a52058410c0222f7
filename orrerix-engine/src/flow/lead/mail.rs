//! What waits to be told to the lead. A letter is kept until its delivery is confirmed.

use serde::{Deserialize, Serialize};

use crate::DeliveryId;
use crate::core::Core;
use crate::id::TextId;

/// How many bytes of letters make one delivery. The rest wait for the next.
const DELIVERY: usize = 60_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Mail(Vec<Letter>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Letter {
    pub(super) text: TextId,
    pub(super) from: Sender,
    pub(super) haste: Haste,
    sent: Option<DeliveryId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Sender {
    Person {
        /// Whether they ask the lead to go on with its checklist.
        continues: bool,
        /// What they wrote, if it may be a new request.
        words: Option<TextId>,
    },
    Helper(String),
    /// A letter on one of these subjects replaces the one before it.
    Recap,
    PlanMode,
    Nudge,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Haste {
    /// It goes with another letter, or into a turn that is under way, and never starts one.
    Aside,
    /// It starts the lead's next turn.
    Wake,
    /// It does not wait for a turn to end.
    Now,
}

/// What is known of the lead's turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    BetweenTurns,
    InTurn,
    /// Its CLI gives no signals.
    Unknown,
}

impl Letter {
    pub(super) fn is_from_person(&self) -> bool {
        matches!(self.from, Sender::Person { .. })
    }
}

impl Mail {
    pub(super) fn post(
        &mut self,
        core: &mut Core,
        from: Sender,
        haste: Haste,
        text: &str,
    ) -> TextId {
        if matches!(from, Sender::Recap | Sender::PlanMode | Sender::Nudge) {
            self.forget(&from);
        }
        let text = core.keep_text(text);
        self.0.push(Letter { text, from, haste, sent: None });
        text
    }

    pub(super) fn forget(&mut self, from: &Sender) {
        self.0.retain(|letter| letter.from != *from);
    }

    /// The letters that have not been sent.
    pub(super) fn waiting(&self) -> impl Iterator<Item = &Letter> {
        self.0.iter().filter(|letter| letter.sent.is_none())
    }

    /// Whether the lead will take a turn for what is here.
    pub(super) fn wakes(&self) -> bool {
        self.0.iter().any(|letter| letter.haste != Haste::Aside)
    }

    /// The places of the letters to send now, given that no delivery is on its way.
    fn due(&self, core: &Core, moment: Moment) -> Vec<usize> {
        let (mut room, in_turn) = (DELIVERY, moment == Moment::InTurn);
        let welcome = |(_, letter): &(_, &Letter)| !(in_turn && letter.haste == Haste::Wake);
        let fits = |(_, letter): &(_, &Letter)| {
            let had_room = room > 0;
            room = room.saturating_sub(core.text(letter.text).len());
            had_room
        };
        let due = self.0.iter().enumerate().filter(welcome).take_while(fits).map(|(at, _)| at);
        if in_turn || self.wakes() { due.collect() } else { Vec::new() }
    }

    /// The letters to send now, and their text as one. Say with [`Mail::sent`] how they went.
    pub(super) fn next(&self, core: &Core, moment: Moment) -> Option<(Vec<usize>, String)> {
        let due = Some(self.due(core, moment)).filter(|due| !due.is_empty())?;
        let texts: Vec<_> = due.iter().map(|at| core.text(self.0[*at].text)).collect();
        Some((due, texts.join("\n\n---\n\n")))
    }

    /// Marks those letters as on their way, and gives them.
    pub(super) fn sent(&mut self, places: &[usize], delivery: Option<DeliveryId>) -> Vec<Letter> {
        let mark = |at: &usize| {
            let letter = self.0.get_mut(*at)?;
            letter.sent = delivery;
            Some(letter.clone())
        };
        places.iter().filter_map(mark).collect()
    }

    pub(super) fn confirm(&mut self, delivery: DeliveryId) {
        self.0.retain(|letter| letter.sent != Some(delivery));
    }

    /// Takes the helper's letters that have not been sent.
    pub(super) fn take_from(&mut self, helper: &str) -> Vec<TextId> {
        let own = |it: &mut Letter| {
            it.sent.is_none() && matches!(&it.from, Sender::Helper(id) if id == helper)
        };
        self.0.extract_if(.., own).map(|letter| letter.text).collect()
    }

    /// Forgets all that would make the lead take a turn.
    pub(super) fn hush(&mut self) {
        self.0.retain(|letter| letter.haste == Haste::Aside);
    }
}
