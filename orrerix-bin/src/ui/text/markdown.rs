//! Markdown, as agents write it. Their line breaks are kept, since much of it is plain text.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::Span;

use super::{Para, span};
use crate::ui::theme::{ACCENT, DIM, HEADING, PLAIN, STRONG};

/// How many levels of nesting are shown, and how far a column of a table is padded.
const DEEPEST: usize = 10;
const WIDEST: usize = 60;

type Spans = Vec<Span<'static>>;

pub(crate) fn render(text: &str) -> Vec<Para> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut writer = Writer::default();
    Parser::new_ext(text, options).for_each(|event| writer.take(event));
    writer.end_line();
    writer.paras.pop_if(|last| last.body.is_empty());
    writer.paras
}

#[derive(Default)]
struct Writer {
    paras: Vec<Para>,
    line: Para,
    /// One for each tag that is open.
    styles: Vec<Style>,
    /// What stands before a line, for each quote, item and code block that is open.
    margins: Vec<Margin>,
    /// The next number of each list that is open, if it is numbered.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    table: Vec<Vec<Spans>>,
}

enum Margin {
    /// Before every line.
    Bar(&'static str),
    /// Before the first line.
    Bullet(String),
}

impl Writer {
    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or(PLAIN)
    }

    fn write(&mut self, text: &str, style: Style) {
        for part in text.split_inclusive('\n') {
            self.line.body.push(span(part.trim_end_matches(['\r', '\n']), style));
            if part.ends_with('\n') {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        if self.line.body.is_empty() {
            return;
        }
        let lead = self.margins.iter_mut().take(DEEPEST).map(|margin| match margin {
            Margin::Bar(bar) => span(bar, DIM),
            Margin::Bullet(bullet) => {
                let blank = " ".repeat(bullet.chars().count());
                span(std::mem::replace(bullet, blank), ACCENT)
            }
        });
        let (literal, lead) = (self.line.literal, lead.collect());
        let line = std::mem::replace(&mut self.line, Para { literal, ..Para::default() });
        self.paras.push(Para { lead, ..line });
    }

    fn end_block(&mut self) {
        self.end_line();
        if self.paras.last().is_some_and(|last| !last.body.is_empty()) {
            self.paras.push(Para::default());
        }
    }

    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Code(code) => self.write(&code, self.style().patch(ACCENT)),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.write(&text, self.style());
            }
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::TaskListMarker(done) => self.write(if done { "[x] " } else { "[ ] " }, DIM),
            Event::Rule => {
                self.write(&"─".repeat(24), DIM);
                self.end_block();
            }
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag<'_>) {
        let style = match &tag {
            Tag::Heading { .. } => HEADING,
            Tag::Strong | Tag::TableHead => STRONG,
            Tag::Emphasis => PLAIN.italic(),
            Tag::Strikethrough => PLAIN.crossed_out(),
            Tag::Link { .. } => PLAIN.underlined(),
            _ => PLAIN,
        };
        self.styles.push(self.style().patch(style));
        match tag {
            Tag::Heading { .. } => self.line.landmark = true,
            Tag::BlockQuote(_) | Tag::CodeBlock(_) => {
                self.end_line();
                self.line.literal = matches!(tag, Tag::CodeBlock(_));
                self.margins.push(Margin::Bar(if self.line.literal { "  │ " } else { "▎ " }));
            }
            Tag::List(first) => {
                self.end_line();
                self.lists.push(first);
            }
            Tag::Item => {
                let bullet = match self.lists.last_mut() {
                    Some(Some(next)) => format!("{}. ", std::mem::replace(next, *next + 1)),
                    _ => "• ".to_owned(),
                };
                self.margins.push(Margin::Bullet(bullet));
            }
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push(dest_url.into_string());
            }
            Tag::TableHead | Tag::TableRow => self.table.push(Vec::new()),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.end_block(),
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock => {
                self.end_block();
                self.line.literal = false;
                self.margins.pop();
            }
            TagEnd::Item => {
                self.end_line();
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                if self.lists.is_empty() {
                    self.end_block();
                }
            }
            TagEnd::Link | TagEnd::Image => {
                let target = self.links.pop().unwrap_or_default();
                if self.line.body.last().is_none_or(|text| text.content != target) {
                    self.write(&format!(" ({target})"), DIM);
                }
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.line.body);
                self.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => self.end_table(),
            _ => {}
        }
    }

    fn end_table(&mut self) {
        let table = std::mem::take(&mut self.table);
        let width = |cell: &Spans| cell.iter().map(Span::width).sum::<usize>().min(WIDEST);
        let widest = |at: usize| table.iter().filter_map(|row| row.get(at)).map(width).max();
        let widths: Vec<_> = (0..).map_while(widest).collect();
        for row in &table {
            for (at, (cell, widest)) in row.iter().zip(&widths).enumerate() {
                self.line.body.extend(cell.iter().cloned());
                if at + 1 < row.len() {
                    self.write(&format!("{} │ ", " ".repeat(widest - width(cell))), DIM);
                }
            }
            self.end_line();
        }
        self.end_block();
    }
}
