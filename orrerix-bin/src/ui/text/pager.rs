//! A place in a text.

use std::cell::Cell;

use ratatui::layout::Size;
use ratatui::text::Line;

use super::{Para, Text};
use crate::ui::keys::Motion;

/// A paragraph, and a row of it.
type Place = (usize, usize);

pub(crate) struct Pager {
    text: Box<dyn Text>,
    top: Place,
    /// The room that it was last drawn in.
    room: Cell<Size>,
}

impl Default for Pager {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl From<Vec<Para>> for Pager {
    fn from(paras: Vec<Para>) -> Self {
        Self { text: Box::new(paras), top: (0, 0), room: Cell::new(Size::new(80, 20)) }
    }
}

impl Pager {
    pub(crate) fn text(&self) -> &dyn Text {
        self.text.as_ref()
    }

    /// Takes a newer version of its text, and keeps its place.
    pub(crate) fn replace(&mut self, text: Box<dyn Text>) {
        self.text = text;
    }

    fn height(&self, para: usize) -> usize {
        self.text.para(para).wrap(self.room.get().width).len()
    }

    fn before(&self, (mut para, mut row): Place, mut rows: usize) -> Place {
        while rows > row && para > 0 {
            (rows, para) = (rows - row, para - 1);
            row = self.height(para);
        }
        (para, row.saturating_sub(rows))
    }

    fn after(&self, (mut para, row): Place, rows: usize) -> Place {
        let mut row = row + rows;
        while para < self.text.len() && row >= self.height(para) {
            (row, para) = (row - self.height(para), para + 1);
        }
        (para, row)
    }

    /// Where the last page starts.
    fn last(&self) -> Place {
        self.before((self.text.len(), 0), self.room.get().height.into())
    }

    pub(crate) fn scroll(&mut self, motion: Motion) {
        let rows = match motion {
            Motion::Start => return self.top = (0, 0),
            // Past the end, so that it stays there as the text grows.
            Motion::End => return self.top = (usize::MAX, 0),
            _ => motion.rows(self.room.get().height.saturating_sub(1).max(1).into()),
        };
        let top = self.top.min(self.last());
        self.top = match rows < 0 {
            true => self.before(top, rows.unsigned_abs()),
            false => self.after(top, rows.unsigned_abs()),
        };
    }

    /// Goes to the next or the previous landmark.
    pub(crate) fn skip(&mut self, direction: isize) {
        let (here, _) = self.top.min(self.last());
        let is_landmark = |at: &usize| self.text.is_landmark(*at);
        let found = match direction < 0 {
            true => (0..here).rfind(is_landmark).or(Some(0)),
            false => (here + 1..self.text.len()).find(is_landmark),
        };
        self.top = found.map_or(self.top, |para| (para, 0));
    }

    /// The rows to draw in this room.
    pub(crate) fn page(&self, room: Size) -> Vec<Line<'static>> {
        self.room.set(room);
        let (para, row) = self.top.min(self.last());
        let rows = (para..self.text.len()).flat_map(|at| self.text.para(at).wrap(room.width));
        rows.skip(row).take(room.height.into()).collect()
    }

    /// How far through the text the last page drawn was, in percent, unless it held all of it.
    pub(crate) fn progress(&self) -> Option<usize> {
        let last = self.last();
        (last > (0, 0)).then(|| match self.top < last {
            true => (self.top.0 * 100 / last.0.max(1)).min(99),
            false => 100,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::text::lines;
    use crate::ui::theme::PLAIN;

    #[test]
    fn it_scrolls_by_rows_through_wrapped_lines_and_stops_at_both_ends() {
        let mut pager = Pager::from(lines("first\nsecond thirdly fourth\nfifth", PLAIN));
        let page = |pager: &Pager| {
            pager.page(Size::new(8, 2)).iter().map(Line::to_string).collect::<Vec<_>>().join("|")
        };
        assert_eq!(page(&pager), "first|second");
        for (motion, shown) in [
            (Motion::Rows(2), "thirdly|fourth"),
            (Motion::Pages(9), "fourth|fifth"),
            (Motion::Rows(-2), "second|thirdly"),
            (Motion::Rows(-9), "first|second"),
            (Motion::End, "fourth|fifth"),
        ] {
            pager.scroll(motion);
            assert_eq!(page(&pager), shown);
        }
        pager.replace(Box::new(lines("a\nb\nc\nd\ne\nf", PLAIN)));
        assert_eq!((page(&pager).as_str(), pager.progress()), ("e|f", Some(100)));
    }
}
