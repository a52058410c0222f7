//! Reading the files that people edit, and saying what is wrong with one.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::panic::resume_unwind;
use std::path::Path;
use std::thread;

use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Text copied from a web page often has no-break spaces, which look like any other.
pub(crate) const NO_BREAK_SPACE: &str = "; this line has a no-break space, so try a plain one";

/// Says where a key belongs, if it is known but stands in the wrong place.
pub(crate) type Misplaced = fn(key: &str) -> Option<String>;

/// A file's text, which is empty if there is no such file.
pub(crate) fn read(path: &Path, limit_mib: u64) -> Result<String> {
    read_up_to(path, limit_mib << 20, &format!("{limit_mib} MiB"))
}

/// As [`read`], with a limit in bytes and that limit in words.
pub(crate) fn read_up_to(path: &Path, limit: u64, in_words: &str) -> Result<String> {
    let refuse = |problem: String| Err(Error::invalid(path, None, problem));
    match fs::metadata(path) {
        // Opening a pipe would wait for ever.
        Ok(found) if !found.is_file() => {
            return refuse("this is not a plain file; put one in its place, or remove it".into());
        }
        Ok(_) => {}
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Err(Error::io("read", path)(error));
        }
        Err(_) if path.is_symlink() => {
            return refuse("this link leads nowhere; mend it, or remove it".into());
        }
        Err(_) => return Ok(String::new()),
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(Error::io("read", path))? as u64 > limit {
        return refuse(format!("the file is larger than {in_words}; shorten it"));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    match text.find(|c| c == '\0' || malformed && c == char::REPLACEMENT_CHARACTER) {
        Some(at) => {
            let problem = "this is not UTF-8 text; save the file as UTF-8";
            Err(Error::invalid(path, Some(line_at(&text, at).0), problem))
        }
        None => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
    }
}

/// Runs a parser that recurses. They go further than a caller's stack may allow before their own
/// limits stop them: TOML's apply to braces and to dotted keys separately, and so multiply.
pub(crate) fn parse_deep<'a, T: Send>(text: &'a str, parser: fn(&'a str) -> T) -> io::Result<T> {
    thread::scope(|scope| {
        let parsing = thread::Builder::new().stack_size(64 << 20);
        let parsing = parsing.spawn_scoped(scope, || parser(text))?;
        Ok(parsing.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// A TOML file's content. One that is not there reads as an empty one.
pub(crate) fn read_toml<T: DeserializeOwned + Send>(
    path: &Path,
    limit_mib: u64,
    misplaced: Misplaced,
) -> Result<T> {
    let text = read(path, limit_mib)?;
    // Most settings are too flat to be worth a thread.
    let parsed = if text.matches(['.', '[', '{']).count() < 64 {
        toml::from_str(&text)
    } else {
        parse_deep(&text, toml::from_str).map_err(Error::io("read", path))?
    };
    parsed.map_err(|error| {
        let mut problem = shown(&explain(error.message(), misplaced), 1_000);
        let line = error.span().map(|span| line_at(&text, span.start));
        if let Some((_, line)) = line.filter(|(_, line)| !line.trim().is_empty()) {
            let hint = if line.contains('\u{a0}') { NO_BREAK_SPACE } else { "" };
            problem = format!("{problem}{hint}\n    {}", shown(line.trim(), 120));
        }
        Error::invalid(path, line.map(|(number, _)| number), problem)
    })
}

/// The number and the text of the line that holds this byte.
fn line_at(text: &str, at: usize) -> (usize, &str) {
    let before = text.bytes().take(at).filter(|byte| *byte == b'\n').count();
    (before + 1, text.split('\n').nth(before).unwrap_or_default())
}

/// The start of a text from a file, with nothing in it that a terminal would obey.
pub(crate) fn shown(text: &str, limit: usize) -> String {
    let plain = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    plain.take(limit).chain(text.chars().nth(limit).map(|_| '…')).collect()
}

/// Puts serde's words into those of someone who writes TOML.
fn explain(message: &str, misplaced: Misplaced) -> String {
    let unknown = message.strip_prefix("unknown field `");
    let Some((key, known)) = unknown.and_then(|rest| rest.rsplit_once("`, expected ")) else {
        if let Some((found, _)) = message.split_once("expected struct ") {
            return format!("{found}expected a table of keys, under a [heading]");
        }
        return message
            .replace("unknown variant", "unknown value")
            .replace("expected a sequence", "expected a list, written like [\"one\", \"two\"]")
            .replace("expected a map", "expected a table of keys, under a [heading]")
            .replace("expected a boolean", "expected true or false, without quotes")
            .replace("expected u32", "expected a whole number, without quotes")
            .replace("expected i64", "expected a whole number, without quotes")
            .replace("a nonzero u32", "a whole number above 0")
            .replace("a nonzero u64", "a whole number above 0");
    };
    let key = shown(key, 64);
    if let Some(place) = misplaced(&key) {
        return format!("`{key}` cannot be set here; {place}");
    }
    let known: Vec<_> = known.split('`').skip(1).step_by(2).collect();
    let likeness = |known: &str| strsim::jaro_winkler(&key.to_lowercase(), known);
    let likely = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match likely.filter(|likely| likeness(likely) > 0.8) {
        Some(likely) => format!("unknown key `{key}`; did you mean `{likely}`?"),
        None => format!("unknown key `{key}`; the keys here are: {}", known.join(", ")),
    }
}
