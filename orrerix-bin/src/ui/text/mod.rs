//! Text to read and text to type.

mod editor;
pub(super) mod graph;
pub(super) mod markdown;
mod pager;
mod patch;

use std::borrow::Cow;

use ratatui::style::Style;
use ratatui::text::{Line, Span, StyledGrapheme};
use unicode_width::UnicodeWidthStr;

pub(super) use self::editor::Editor;
pub(super) use self::pager::Pager;
pub(super) use self::patch::Patch;
use super::theme::{DIM, HEADING, PLAIN};
use crate::terminal::print::harmless;

/// The width of the labels in a list of facts.
const LABEL: usize = 14;

/// A text of any length. Only the paragraphs on the screen are ever styled and wrapped.
pub(super) trait Text: Send {
    fn len(&self) -> usize;

    /// `at` is below `len`.
    fn para(&self, at: usize) -> Cow<'_, Para>;

    /// Whether a file or a section starts there.
    fn is_landmark(&self, at: usize) -> bool {
        self.para(at).landmark
    }

    /// What a copy holds.
    fn plain(&self) -> String {
        let line = |at| {
            let para = self.para(at);
            let spans = para.lead.iter().chain(&para.body);
            spans.map(|span| span.content.as_ref()).chain(["\n"]).collect::<String>()
        };
        (0..self.len()).map(line).collect()
    }
}

impl Text for Vec<Para> {
    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn para(&self, at: usize) -> Cow<'_, Para> {
        Cow::Borrowed(&self[at])
    }
}

/// One line of a text, which takes as many rows as it needs.
#[derive(Debug, Clone, Default)]
pub(super) struct Para {
    /// A bullet, a label or a line number. Further rows are indented past it.
    pub(super) lead: Vec<Span<'static>>,
    pub(super) body: Vec<Span<'static>>,
    /// Whether it is code, which breaks at the edge and not between words.
    pub(super) literal: bool,
    pub(super) landmark: bool,
}

/// A count of columns or rows, as the screen takes it.
pub(super) fn cells(count: usize) -> u16 {
    count.try_into().unwrap_or(u16::MAX)
}

/// Anyone's words as one line, with their control characters spelled out.
pub(super) fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(harmless(text.as_ref()).replace('\t', "    ").replace('\n', " "), style)
}

/// Anyone's words, line by line.
pub(super) fn lines(text: &str, style: Style) -> Vec<Para> {
    text.trim_end().lines().map(|line| Para::new(line, style)).collect()
}

/// A fact, with its label beside the first line.
pub(super) fn labelled(label: &str, text: &str) -> Vec<Para> {
    let mut paras = lines(text, PLAIN);
    for (at, para) in paras.iter_mut().enumerate() {
        para.lead = vec![span(format!("{:LABEL$} ", if at == 0 { label } else { "" }), DIM)];
    }
    paras
}

/// As much of a line as fits, with an ellipsis if that is not all.
pub(super) fn fit(line: Line<'static>, width: usize) -> Line<'static> {
    if line.width() <= width {
        return line;
    }
    let mut used = 1;
    let fitting = line.styled_graphemes(PLAIN).take_while(|it| {
        used += it.symbol.width();
        used <= width
    });
    let mut spans = joined(&fitting.collect::<Vec<_>>());
    let style = spans.last().map_or(PLAIN, |last| last.style);
    spans.extend((width > 0).then(|| Span::styled("…", style)));
    spans.into()
}

/// Words cut or padded to a column's width.
pub(super) fn column(text: &str, width: usize, style: Style) -> Span<'static> {
    let text = fit(span(text, PLAIN).into(), width).to_string();
    let padding = " ".repeat(width.saturating_sub(text.width()));
    Span::styled(text + &padding, style)
}

fn joined(graphemes: &[StyledGrapheme<'_>]) -> Vec<Span<'static>> {
    let same_style = graphemes.chunk_by(|a, b| a.style == b.style);
    let text = |part: &[StyledGrapheme<'_>]| part.iter().map(|it| it.symbol).collect::<String>();
    same_style.map(|part| Span::styled(text(part), part[0].style)).collect()
}

impl Para {
    pub(super) fn new(text: impl AsRef<str>, style: Style) -> Self {
        vec![span(text, style)].into()
    }

    pub(super) fn heading(text: impl AsRef<str>) -> Self {
        Self { landmark: true, ..Self::new(text, HEADING) }
    }

    /// At least one row.
    pub(super) fn wrap(&self, width: u16) -> Vec<Line<'static>> {
        let indent: usize = self.lead.iter().map(Span::width).sum();
        let room = usize::from(width).saturating_sub(indent).max(8);
        let all: Vec<_> = self.body.iter().flat_map(|span| span.styled_graphemes(PLAIN)).collect();
        let (mut rest, mut rows) = (&all[..], Vec::new());
        while !rest.is_empty() || rows.is_empty() {
            let mut used = 0;
            let over = rest.iter().position(|it| {
                used += it.symbol.width();
                used > room
            });
            let space = |over: usize| rest[..=over].iter().rposition(|it| it.symbol == " ");
            let (end, next) = match over.map(|over| (over, space(over))) {
                None => (rest.len(), rest.len()),
                Some((_, Some(space @ 1..))) if !self.literal => (space, space + 1),
                Some((over, _)) => (over.max(1), over.max(1)),
            };
            let lead = match rows.is_empty() {
                true => self.lead.clone(),
                false => vec![Span::raw(" ".repeat(indent))],
            };
            rows.push([lead, joined(&rest[..end])].concat().into());
            rest = &rest[next..];
        }
        rows
    }
}

impl From<Vec<Span<'static>>> for Para {
    fn from(body: Vec<Span<'static>>) -> Self {
        Self { body, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(para: &Para, width: u16) -> Vec<String> {
        para.wrap(width).iter().map(Line::to_string).collect()
    }

    #[test]
    fn prose_breaks_between_words_and_hangs_past_its_lead() {
        let para = Para {
            lead: vec!["• ".into()],
            ..Para::new("one two three 日本語日本語", PLAIN)
        };
        assert_eq!(rows(&para, 11), ["• one two", "  three", "  日本語日", "  本語"]);
        assert_eq!(rows(&Para::default(), 0), [""]);
    }

    #[test]
    fn columns_count_cells() {
        assert_eq!(column("日本語", 4, PLAIN).content, "日… ");
        assert_eq!(column("a\x1b", 8, PLAIN).content, r"a\u{1b} ");
    }
}
