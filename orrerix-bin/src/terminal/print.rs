//! All that the commands print goes through here, so that no text can act on the terminal.
//!
//! Results go to stdout; progress, questions and errors to stderr. A reader that has gone away, as
//! `head` does, is no failure.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use orrerix_engine::Timestamp;
use serde::Serialize;

use crate::Result;
use crate::failure::Exit;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const WAITING: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const ADDED: Style = AnsiColor::Green.on_default();
pub(crate) const REMOVED: Style = AnsiColor::Red.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();

/// Whether it is a control character, or one that turns text around.
pub(crate) fn acts_on_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out such characters. Lines and tabs stay.
pub(crate) fn harmless(text: &str) -> Cow<'_, str> {
    let acts = |c: char| acts_on_terminal(c) && c != '\n' && c != '\t';
    if !text.contains(acts) {
        return text.into();
    }
    let spell = |c: char| if acts(c) { c.escape_default().to_string() } else { c.to_string() };
    text.replace("\r\n", "\n").chars().map(spell).collect::<String>().into()
}

fn line(mut to: impl Write, parts: &[(Style, &dyn Display)], end: &str) {
    let parts = parts
        .iter()
        .map(|(style, text)| format!("{style}{}{style:#}", harmless(&text.to_string())));
    let _ = to.write_all((parts.collect::<String>() + end).as_bytes());
}

pub(crate) fn styled(parts: &[(Style, &dyn Display)]) {
    line(anstream::stdout().lock(), parts, "\n");
}

pub(crate) fn result(text: impl Display) {
    styled(&[(PLAIN, &text)]);
}

pub(crate) fn styled_progress(parts: &[(Style, &dyn Display)]) {
    line(anstream::stderr().lock(), parts, "\n");
}

pub(crate) fn progress(text: impl Display) {
    styled_progress(&[(PLAIN, &text)]);
}

pub(crate) fn question(text: impl Display) {
    line(anstream::stderr().lock(), &[(STRONG, &text)], " ");
}

pub(crate) fn error(text: &str) {
    styled_progress(&[(BAD, &"error: "), (PLAIN, &text)]);
}

/// Prints one JSON document on a line of its own.
pub(crate) fn json(value: &impl Serialize) -> Result {
    // JSON leaves DEL and the C1 controls bare, and a terminal would obey them.
    let bare = |c: char| c.is_control();
    let mut text = serde_json::to_string(value)?;
    if text.contains(bare) {
        let spell =
            |c: char| if bare(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
        text = text.chars().map(spell).collect();
    }
    let _ = writeln!(std::io::stdout().lock(), "{text}");
    Ok(Exit::Success)
}

/// Stdout for bytes that a program will read.
pub(crate) struct Verbatim;

impl Write for Verbatim {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        match std::io::stdout().write_all(bytes) {
            Err(why) if why.kind() != std::io::ErrorKind::BrokenPipe => Err(why),
            _ => Ok(bytes.len()),
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        std::io::stdout().flush()
    }
}

/// A patch for a person to look at, which is held in memory.
#[derive(Default)]
pub(crate) struct ShownPatch(pub(crate) Vec<u8>);

impl Write for ShownPatch {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        if self.0.len() + bytes.len() > 64 << 20 {
            let why = "it is larger than 64 MiB; send `orrerix diff` to a file or a pager";
            return Err(std::io::Error::other(why));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Prints rows under each other, with their columns lined up.
pub(crate) fn table<const N: usize>(rows: &[[String; N]]) {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    for row in rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        result(cells.collect::<String>().trim_end());
    }
}

/// A moment in the person's time zone, in a `strftime` format.
pub(crate) fn local(at: Timestamp, format: &str) -> String {
    let moment = i64::try_from(at.0).ok().and_then(|at| jiff::Timestamp::from_millisecond(at).ok());
    let zoned = moment.map(|moment| moment.to_zoned(jiff::tz::TimeZone::system()));
    zoned.map_or_else(|| "?".to_owned(), |zoned| zoned.strftime(format).to_string())
}

/// A word as it has to be typed to a shell.
pub(crate) fn quoted(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(word.into())
}

/// A size such as `1.5 MiB`.
pub(crate) fn size(bytes: u64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / f64::from(1_u32 << shift)),
        None => format!("{bytes} B"),
    }
}
