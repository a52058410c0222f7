//! A lead's turn, which stands for as long as its run does.
//!
//! A lead talks with its person when it likes, so its turn needs no brief and no report finishes it.
//! Holding one lets it report, ask for approval and be troubled like any other agent.

use super::{Cx, Life, TurnEnd};
use crate::PaneId;

impl Cx<'_> {
    /// Keeps the pane's turn standing, and gives each end that it comes to, once.
    pub(crate) fn standing_turn(&mut self, pane: PaneId) -> Option<TurnEnd> {
        let stands = self.turn_of(pane).is_some_and(|turn| turn.known && turn.is_under_way());
        if stands {
            return None;
        }
        let turn = self.agent_mut(pane)?.turn.get_or_insert_default();
        (turn.briefed, turn.known) = (true, true);
        turn.end.take()
    }

    /// Whether the pane's agent is closed, and nothing stands in the way of [`Cx::launch`].
    pub(crate) fn can_open(&self, pane: PaneId) -> bool {
        let session = self.agent(pane).and_then(|agent| agent.session.as_ref());
        self.life(pane) == Life::Closed && !self.is_being_left(session)
    }
}
