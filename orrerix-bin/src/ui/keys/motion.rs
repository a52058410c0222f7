//! Moving through a list or a text.

/// How many rows of a list count as a page.
const LIST_PAGE: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Motion {
    Rows(isize),
    Pages(isize),
    Start,
    End,
}

impl Motion {
    /// How far down it goes, where a page has this many rows.
    pub(crate) fn rows(self, page: usize) -> isize {
        match self {
            Self::Rows(rows) => rows,
            Self::Pages(pages) => pages.saturating_mul(page.cast_signed()),
            Self::Start => isize::MIN,
            Self::End => isize::MAX,
        }
    }

    /// Where it leads from `at` in a list of `count`.
    pub(crate) fn in_list(self, at: usize, count: usize) -> usize {
        at.saturating_add_signed(self.rows(LIST_PAGE)).min(count.saturating_sub(1))
    }
}

/// The place after `direction` steps round a ring of `count`.
pub(crate) fn round_the_ring(at: usize, direction: isize, count: usize) -> usize {
    (at + count).saturating_add_signed(direction).checked_rem(count).unwrap_or(0)
}
