//! The run whose panes are on the screen.

use std::collections::BTreeMap;

use orrerix_engine::driver::Cursor;
use orrerix_engine::{Entry, PaneId, PaneView, RequestId, RunId, RunView};
use orrerix_pty::Screen;

use super::Scrollback;
use crate::commands::pick::foremost_pane;

pub(crate) struct Desk {
    pub(crate) run: RunId,
    /// The pane that gets the keys.
    pub(crate) focus: Option<PaneId>,
    /// Whether the focus goes along with the turn.
    pub(crate) follows: bool,
    pub(crate) zoomed: bool,
    pub(crate) screens: BTreeMap<PaneId, Screen>,
    pub(crate) scrollback: Option<Scrollback>,
    pub(crate) journal: Vec<Entry>,
    pub(super) cursor: Cursor,
    pub(super) typing: Typing,
    /// The last plan that was put before the person unasked.
    pub(super) offered: Option<RequestId>,
}

/// What the person's last keys were for. Their next ones must not land somewhere else.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Typing {
    Commands,
    /// The agent, and they finished a line.
    Lines,
    /// The agent, and they are in the middle of a line.
    MidLine,
}

impl Desk {
    pub(super) fn new(run: RunId) -> Self {
        Self {
            run,
            focus: None,
            follows: true,
            zoomed: false,
            screens: BTreeMap::new(),
            scrollback: None,
            journal: Vec::new(),
            cursor: Cursor::default(),
            typing: Typing::Commands,
            offered: None,
        }
    }

    pub(crate) fn focused<'a>(&self, view: &'a RunView) -> Option<&'a PaneView> {
        view.panes.iter().find(|pane| Some(pane.id) == self.focus)
    }

    /// Whether keys are an agent's. They are the UI's only where none is there or about to be,
    /// and the person was not just typing to one.
    pub(super) fn takes_keys(&self, view: Option<&RunView>) -> bool {
        if let Some(scrollback) = &self.scrollback {
            return scrollback.by_mouse;
        }
        view.is_none_or(|view| {
            let waits = view.state.has_ended() || view.hold.is_some() || !view.requests.is_empty();
            let live = self.focused(view).is_some_and(|pane| pane.pid.is_some());
            live || !waits || self.typing != Typing::Commands
        })
    }

    /// The person has used a key of the UI's. A half-typed line is still in its pane.
    pub(super) fn commanded(&mut self) {
        if self.typing == Typing::Lines {
            self.typing = Typing::Commands;
        }
    }

    /// The person picks a pane, and stays there.
    pub(super) fn choose(&mut self, pane: PaneId) {
        if self.focus.replace(pane) != Some(pane) {
            (self.follows, self.typing, self.scrollback) = (false, Typing::Commands, None);
        }
    }

    /// Moves the focus to where the run is, unless the person is busy where they are. Says whether
    /// it moved.
    pub(super) fn follow_the_turn(&mut self, view: &RunView) -> bool {
        let current = self.focused(view);
        if self.typing == Typing::MidLine && current.is_none_or(|pane| pane.pid.is_none()) {
            self.typing = Typing::Lines;
        }
        let busy = self.typing == Typing::MidLine || self.scrollback.is_some();
        if current.is_some() && (busy || !self.follows) {
            return false;
        }
        let live = || current.into_iter().chain(&view.panes).filter(|pane| pane.pid.is_some());
        let turn = live().find(|pane| pane.asking).or_else(|| live().find(|pane| pane.working));
        // A finished check is worth staying on only if it holds the run.
        let stay = current.filter(|pane| pane.cli.is_some() || !view.state.has_ended());
        let pane = turn.or(stay).or_else(|| foremost_pane(view)).map(|pane| pane.id);
        let focus = view.lead.as_ref().and_then(|lead| lead.pane).or(pane);
        std::mem::replace(&mut self.focus, focus) != focus
    }
}
