//! A git patch, laid out for reading.

use std::borrow::Cow;
use std::ops::Range;

use super::{Para, Text, span};
use crate::ui::theme::{BAD, DIM, GOOD, HEADING, PLAIN};

/// How many bytes of one line are shown. A minified file is no use to read.
const LONGEST_LINE: usize = 4_000;

/// How many lines in a row are compared with those that replace them.
const PAIRED: usize = 8;

pub(crate) struct Patch {
    text: String,
    rows: Vec<(Kind, Range<usize>)>,
    /// The width of the line numbers.
    digits: usize,
}

/// A line of a file has its number in the new file, or in the old one if it was removed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Gap,
    /// With how many lines it gains and loses.
    File([u32; 2]),
    Remark,
    Binary,
    Hunk,
    Kept(u32),
    Added(u32),
    Removed(u32),
}

impl Patch {
    pub(crate) fn new(text: String) -> Self {
        let (mut rows, mut start, mut highest, mut file) = (Vec::new(), 0, 0, 0);
        // The next numbers in the old and the new file, within a hunk.
        let mut numbers = None::<[u32; 2]>;
        for line in text.split_inclusive('\n') {
            let range = start..start + line.trim_end_matches(['\r', '\n']).len();
            start += line.len();
            let take = |number: &mut u32| std::mem::replace(number, number.saturating_add(1));
            let kind = match (line.as_bytes()[0], &mut numbers) {
                _ if line.starts_with("diff --git ") => {
                    rows.extend((!rows.is_empty()).then_some((Kind::Gap, 0..0)));
                    numbers = None;
                    file = rows.len();
                    Kind::File([0, 0])
                }
                _ if line.starts_with("@@ ") => {
                    numbers = Some([1, 2].map(|word| first_number(line, word)));
                    // Nothing is left out above a file's first line.
                    if numbers.is_some_and(|[old, _]| old <= 1) {
                        continue;
                    }
                    Kind::Hunk
                }
                (b'+', Some([_, new])) => Kind::Added(take(new)),
                (b'-', Some([old, _])) => Kind::Removed(take(old)),
                (b' ', Some([old, new])) => {
                    take(old);
                    Kind::Kept(take(new))
                }
                (_, Some(_)) => Kind::Remark,
                _ if line.starts_with("GIT binary patch") => Kind::Binary,
                _ if REMARKS.iter().any(|start| line.starts_with(start)) => Kind::Remark,
                _ => continue,
            };
            highest = numbers.map_or(highest, |[old, new]| highest.max(old).max(new));
            rows.push((kind, range));
            if let (Kind::File([gained, lost]), _) = &mut rows[file] {
                *gained += u32::from(matches!(kind, Kind::Added(_)));
                *lost += u32::from(matches!(kind, Kind::Removed(_)));
            }
        }
        Self { text, rows, digits: highest.to_string().len().max(3) }
    }

    /// The other version of a changed line, where a few lines are replaced by as many.
    fn counterpart(&self, at: usize) -> Option<&str> {
        let is_changed = |(kind, _): &&(Kind, _)| matches!(kind, Kind::Added(_) | Kind::Removed(_));
        let above = self.rows[..at].iter().rev().take(2 * PAIRED).take_while(is_changed).count();
        let below = self.rows[at..].iter().take(2 * PAIRED + 1).take_while(is_changed).count();
        let block = &self.rows[at - above..at + below];
        let removed = block.iter().take_while(|(kind, _)| matches!(kind, Kind::Removed(_))).count();
        if removed > PAIRED || block.len() != 2 * removed || !is_changed(&&self.rows[at]) {
            return None;
        }
        self.text[block[(above + removed) % block.len()].1.clone()].get(1..)
    }
}

/// The whole words of a line that lie between what it shares with another at its start and end.
/// There are none unless the two are more alike than not.
fn differing(line: &str, other: &str) -> Range<usize> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let same = |(ours, theirs): (char, char)| (ours == theirs).then_some(ours.len_utf8());
    let head: usize = line.chars().zip(other.chars()).map_while(same).sum();
    let tails = line[head..].chars().rev().zip(other[head..].chars().rev());
    let tail: usize = tails.map_while(same).sum();
    let start = line[..head].trim_end_matches(is_word).len();
    let end = line.len() - line[line.len() - tail..].trim_start_matches(is_word).len();
    if 2 * (end - start) <= line.trim_start().len() { start..end } else { 0..0 }
}

/// The lines of a file's header that tell a reader something.
const REMARKS: [&str; 6] =
    ["new file ", "deleted file ", "old mode ", "new mode ", "rename from ", "Binary files "];

/// The 12 of `-12,5` or `+12`, which is the given word of a hunk's header.
fn first_number(header: &str, word: usize) -> u32 {
    let range = header.split(' ').nth(word).and_then(|word| word.get(1..)).unwrap_or_default();
    range.split(',').next().and_then(|number| number.parse().ok()).unwrap_or_default()
}

/// The path of `diff --git a/OLD b/NEW`.
fn path(header: &str) -> &str {
    let both = header.trim_start_matches("diff --git ");
    let (old, new) = both.split_at_checked(both.len() / 2).unwrap_or_default();
    // Unless the file was renamed the halves are equal, whatever they hold.
    match new.strip_prefix(" b/") {
        Some(new) if old.strip_prefix("a/") == Some(new) => new,
        _ => both.rsplit_once(" b/").map_or(both, |(_, new)| new),
    }
}

impl Text for Patch {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn para(&self, at: usize) -> Cow<'_, Para> {
        let (kind, range) = &self.rows[at];
        let (whole, digits) = (&self.text[range.clone()], self.digits);
        let line = &whole[..whole.floor_char_boundary(LONGEST_LINE)];
        let (number, style) = match *kind {
            Kind::Gap => return Cow::Owned(Para::default()),
            Kind::File([gained, lost]) => {
                let mut spans = vec![span(format!("▍{}", path(line)), HEADING)];
                spans.extend((gained > 0).then(|| span(format!(" +{gained}"), GOOD)));
                spans.extend((lost > 0).then(|| span(format!(" -{lost}"), BAD)));
                return Cow::Owned(spans.into());
            }
            Kind::Remark => {
                let words = line.strip_suffix("file mode 100644").map(|it| format!(" {it}file"));
                return Cow::Owned(Para::new(words.unwrap_or(format!(" {line}")), DIM));
            }
            Kind::Binary => return Cow::Owned(Para::new(" a binary file", DIM)),
            Kind::Hunk => {
                let context = line.splitn(3, "@@").nth(2).unwrap_or_default();
                return Cow::Owned(Para::new(format!("{:>digits$} {context}", "⋮"), DIM));
            }
            Kind::Kept(number) => (number, PLAIN),
            Kind::Added(number) => (number, GOOD),
            Kind::Removed(number) => (number, BAD),
        };
        let (sign, code) = line.split_at(1);
        let more = if line.len() < whole.len() { " … the line goes on" } else { "" };
        let words = self.counterpart(at).map_or(0..0, |other| differing(code, other));
        Cow::Owned(Para {
            lead: vec![span(format!("{number:digits$} "), DIM), span(sign, style)],
            body: vec![
                span(&code[..words.start], style),
                span(&code[words.clone()], style.reversed()),
                span(&code[words.end..], style),
                span(more, DIM),
            ],
            literal: true,
            landmark: false,
        })
    }

    fn is_landmark(&self, at: usize) -> bool {
        matches!(self.rows[at].0, Kind::File(_))
    }

    fn plain(&self) -> String {
        self.text.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_that_differ_stand_out_where_lines_are_replaced_one_for_one() {
        let marked = |lines: &str| {
            let patch = Patch::new(format!("diff --git a/a b/a\n@@ -1 +1 @@\n{lines}"));
            (1..patch.len())
                .map(|at| patch.para(at).body[1].content.to_string())
                .collect::<Vec<_>>()
        };
        let two = " kept\n-let größe = 1;\n-all of it\n+let grüße = 1;\n+goes";
        assert_eq!(marked(two), ["", "größe", "", "grüße", ""]);
        assert_eq!(marked("-call(one, two)\n+call(one, two, 3)"), ["two", "two, 3"]);
        assert_eq!(marked("-let a = 1;\n+let a = 2;\n+let b = 2;"), ["", "", ""]);
    }
}
