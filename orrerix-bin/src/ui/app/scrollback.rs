//! A pane's picture held still, to scroll through and to copy from.

use std::ops::RangeInclusive;

use orrerix_engine::PaneId;
use orrerix_pty::Screen;
use ratatui::layout::Position;
use unicode_width::UnicodeWidthChar;

use super::picture::{cells_of, top_row, used_rows};
use crate::ui::keys::Motion;

/// A row and a column of the picture.
type Spot = (usize, u16);

#[derive(Clone)]
pub(crate) struct Scrollback {
    pub(crate) pane: PaneId,
    pub(crate) screen: Screen,
    pub(crate) top: usize,
    /// With the mouse there is no cursor, and a key goes back to the agent.
    pub(crate) by_mouse: bool,
    height: usize,
    cursor: Spot,
    anchor: Option<Spot>,
    /// The moves that wait for the rows above the screen to arrive.
    waiting: Option<Vec<Motion>>,
}

impl Scrollback {
    pub(super) fn new(pane: PaneId, screen: Screen, height: u16, by_mouse: bool) -> Self {
        let (top, cursor) = (top_row(&screen, height), (used_rows(&screen).saturating_sub(1), 0));
        let height = height.max(1).into();
        Self { pane, screen, top, by_mouse, height, cursor, anchor: None, waiting: None }
    }

    /// Takes the room that its pane has now, and keeps the cursor in it.
    pub(super) fn fit(&mut self, height: u16) {
        let height = height.max(1).into();
        if std::mem::replace(&mut self.height, height) != height {
            self.go(Motion::Pages(0));
        }
    }

    pub(super) fn await_history(&mut self) {
        self.waiting = Some(Vec::new());
    }

    pub(super) fn take_history(&mut self, history: Option<Screen>) {
        let Some(moves) = self.waiting.take() else { return };
        let history = history.unwrap_or_else(|| self.screen.clone());
        let above = history.rows.len().saturating_sub(self.screen.rows.len());
        self.screen = history;
        self.top += above;
        self.anchor.iter_mut().chain([&mut self.cursor]).for_each(|(row, _)| *row += above);
        moves.into_iter().for_each(|motion| self.go(motion));
    }

    fn last_top(&self) -> usize {
        let above = self.screen.rows.len().saturating_sub(self.screen.size.rows.into());
        let used = used_rows(&self.screen);
        used.saturating_sub(self.height).max(above.min(used))
    }

    /// How many rows lie below those that are shown.
    pub(crate) fn rows_back(&self) -> usize {
        self.last_top().saturating_sub(self.top)
    }

    /// The wheel moves the picture, and keys move the cursor.
    pub(super) fn go(&mut self, motion: Motion) {
        if let Some(moves) = &mut self.waiting {
            return moves.push(motion);
        }
        let rows = motion.rows(self.height);
        if self.by_mouse || matches!(motion, Motion::Pages(_)) {
            self.top = self.top.saturating_add_signed(rows).min(self.last_top());
        }
        if !self.by_mouse {
            let last = used_rows(&self.screen).saturating_sub(1);
            let row = self.cursor.0.saturating_add_signed(rows).min(last);
            self.cursor = (row, 0);
            self.top = self.top.clamp((row + 1).saturating_sub(self.height), row);
        }
    }

    pub(super) fn mark(&mut self) {
        self.anchor = self.anchor.xor(Some(self.cursor));
    }

    /// Drags a selection between two places of the pane's body.
    pub(super) fn drag(&mut self, from: Position, to: Position) {
        let spot = |at: Position| (self.top + usize::from(at.y), at.x);
        self.cursor = spot(to);
        self.anchor = self.anchor.or(Some(spot(from)));
        self.by_mouse = true;
    }

    pub(super) fn is_selecting(&self) -> bool {
        self.anchor.is_some()
    }

    /// The cells that a copy would take. Keys select whole rows.
    pub(crate) fn selection(&self) -> Option<RangeInclusive<Spot>> {
        let anchor = self.anchor.or((!self.by_mouse).then_some(self.cursor))?;
        let (start, end) = (anchor.min(self.cursor), anchor.max(self.cursor));
        Some(if self.by_mouse { start..=end } else { (start.0, 0)..=(end.0, u16::MAX) })
    }

    /// A line that the pane had to wrap is copied as one.
    pub(super) fn selected_text(&self) -> String {
        let Some(selection) = self.selection() else { return String::new() };
        let (mut text, (first, indent)) = (String::new(), *selection.start());
        for (row, runs) in
            self.screen.rows.iter().enumerate().take(selection.end().0 + 1).skip(first)
        {
            let mut next = if row == first { indent } else { 0 };
            let selected =
                runs.iter().flat_map(cells_of).filter(|(col, _)| selection.contains(&(row, *col)));
            for (col, cell) in selected {
                text.extend((next..col).map(|_| ' '));
                text.push_str(cell);
                next = col + if cell.starts_with(|it: char| it.width() == Some(2)) { 2 } else { 1 };
            }
            if self.screen.wrapped.binary_search(&row).is_ok() {
                // A space at the edge is part of the line. One cell may also be left over because
                // a wide character did not fit, and that is not.
                let wide_next = self.screen.rows.get(row + 1).and_then(|row| row.first());
                let wide_next = wide_next
                    .is_some_and(|run| run.text.starts_with(|it: char| it.width() == Some(2)));
                text.extend(
                    (next..self.screen.size.cols.saturating_sub(wide_next.into())).map(|_| ' '),
                );
            } else {
                text.truncate(text.trim_end_matches(' ').len());
                text.push('\n');
            }
        }
        text.trim_end().to_owned()
    }
}
