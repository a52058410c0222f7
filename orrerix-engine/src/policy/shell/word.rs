//! Quotes, escapes and expansions: the inside of words.

use super::steps::{Source, children};
use super::{MAX_DEPTH, Part, Script, Unreadable, Word, parse};

/// The characters that end a word when they stand outside quotes.
const BREAKS: &str = " \t\n;|&<>()";

/// Reads a stretch of the source from left to right.
pub(super) struct Reader<'s, 'a> {
    pub(super) source: &'s mut Source<'a>,
    pub(super) rest: &'a str,
    /// Where `rest` ends in the source.
    pub(super) end: usize,
    pub(super) depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Word,
    DoubleQuotes,
    Document,
    /// Up to the closing bracket, or else to the end.
    Brackets(Option<char>),
}

impl Reader<'_, '_> {
    /// Fails at an operator or the end of a line, which cannot be inside a simple command.
    pub(super) fn words(mut self) -> Result<Vec<Word>, Unreadable> {
        let mut words = Vec::new();
        loop {
            while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
            let before = self.rest.len();
            if before == 0 {
                return Ok(words);
            }
            words.push(self.word()?);
            if self.rest.len() == before {
                return Err(Unreadable);
            }
        }
    }

    /// The body of a here-document, in which quotes mean nothing.
    pub(super) fn document(mut self) -> Result<Vec<Part>, Unreadable> {
        self.parts(Within::Document, &mut false)
    }

    /// Text in which operators mean nothing.
    pub(super) fn expression(mut self) -> Result<Vec<Part>, Unreadable> {
        self.parts(Within::Brackets(None), &mut false)
    }

    fn word(&mut self) -> Result<Word, Unreadable> {
        let mut word = Word::default();
        let (name, after) = split_name(self.rest);
        let value = after.strip_prefix('=').or_else(|| after.strip_prefix("+="));
        if let Some(value) = value.filter(|_| name.starts_with(|c: char| !c.is_ascii_digit())) {
            (word.assigns, self.rest) = (Some(name.to_owned()), value);
            if after.starts_with('+') {
                word.parts.push(variable(name));
            }
            if self.eat("(") {
                word.parts.push(Part::Opaque(self.bracketed(')')?));
            }
        }
        word.parts.extend(self.tilde());
        word.parts.extend(self.parts(Within::Word, &mut word.braces)?);
        Ok(word)
    }

    fn tilde(&mut self) -> Option<Part> {
        let (user, after) = split_name(self.rest.strip_prefix('~')?);
        if !after.chars().next().is_none_or(|c| BREAKS.contains(c) || "/}".contains(c)) {
            return None;
        }
        self.rest = after;
        Some(match user {
            "" => Part::Quoted(vec![variable("HOME")]),
            _ => Part::Text(format!("/home/{user}")),
        })
    }

    fn parts(&mut self, within: Within, braces: &mut bool) -> Result<Vec<Part>, Unreadable> {
        let quotes_work = matches!(within, Within::Word | Within::Brackets(_));
        let mut parts = Vec::new();
        loop {
            if quotes_work && (self.eat("<(") || self.eat(">(")) {
                parts.push(Part::Pipe(self.substitution()?));
                continue;
            }
            if within == Within::Word && self.rest.starts_with(|c| BREAKS.contains(c)) {
                return Ok(parts);
            }
            let Some(next) = self.next() else {
                let open = matches!(within, Within::DoubleQuotes | Within::Brackets(Some(_)));
                return if open { Err(Unreadable) } else { Ok(parts) };
            };
            match next {
                '"' if within == Within::DoubleQuotes => return Ok(parts),
                _ if within == Within::Brackets(Some(next)) => return Ok(parts),
                '(' if within == Within::Brackets(Some(')')) => parts.extend(self.bracketed(')')?),
                '"' if quotes_work => parts.push(Part::Quoted(self.nested(Within::DoubleQuotes)?)),
                '\'' if quotes_work => {
                    let (text, rest) = self.rest.split_once('\'').ok_or(Unreadable)?;
                    parts.push(Part::Text(text.to_owned()));
                    self.rest = rest;
                }
                '$' if quotes_work && self.eat("'") => parts.push(Part::Text(self.c_string()?)),
                '$' if quotes_work && self.rest.starts_with('"') => {}
                '$' => parts.push(self.expansion()?),
                '`' => parts.push(Part::Output(self.backquotes()?)),
                '\\' if self.eat("\n") => {}
                '\\' if quotes_work
                    || self.rest.starts_with(['$', '`', '\\'])
                    || within == Within::DoubleQuotes && self.rest.starts_with('"') =>
                {
                    push(&mut parts, self.next().unwrap_or('\\'));
                }
                _ => {
                    *braces |= next == '{';
                    push(&mut parts, next);
                }
            }
        }
    }

    fn nested(&mut self, within: Within) -> Result<Vec<Part>, Unreadable> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Unreadable);
        }
        let parts = self.parts(within, &mut false);
        self.depth -= 1;
        parts
    }

    fn bracketed(&mut self, close: char) -> Result<Vec<Part>, Unreadable> {
        self.nested(Within::Brackets(Some(close)))
    }

    /// What follows a `$`.
    fn expansion(&mut self) -> Result<Part, Unreadable> {
        if self.rest.starts_with("((") && self.eat("(") {
            return Ok(Part::Opaque(self.bracketed(')')?));
        } else if self.eat("(") {
            return Ok(Part::Output(self.substitution()?));
        }
        let braced = self.eat("{");
        let special = |c: char| "@*#?$!-".contains(c) || !braced && c.is_ascii_digit();
        let name;
        (name, self.rest) = if self.rest.starts_with(special) {
            self.rest.split_at(1)
        } else {
            split_name(self.rest)
        };
        if !braced || self.eat("}") {
            Ok(if name.is_empty() { Part::Text("$".to_owned()) } else { variable(name) })
        } else if [":-", ":=", "-", "="].into_iter().any(|operator| self.eat(operator)) {
            let mut fallback = Vec::from_iter(self.tilde());
            fallback.extend(self.bracketed('}')?);
            Ok(Part::Variable { name: name.to_owned(), fallback: Some(fallback) })
        } else if self.eat(":?") || self.eat("%") {
            // What is left of the value starts as the value does, and so lies where it does.
            Ok(Part::Quoted(vec![variable(name), Part::Quoted(effects_only(self.bracketed('}')?))]))
        } else {
            Ok(Part::Opaque(self.bracketed('}')?))
        }
    }

    /// What follows an opening bracket.
    fn substitution(&mut self) -> Result<Script, Unreadable> {
        let (start, depth) = (self.end - self.rest.len(), self.depth + 1);
        if let Some(node) = self.source.outline.substitution(start - 1) {
            self.rest = self.rest.get(node.end_byte() - start..).ok_or(Unreadable)?;
            return self.source.script(children(node), depth);
        }
        // The outline does not look into here-documents or patterns. There, the substitution ends
        // at the first bracket that has a whole script before it.
        for (end, _) in self.rest.match_indices(')') {
            if let Ok(script) = parse(&self.rest[..end], depth, self.source.fuel) {
                self.rest = &self.rest[end + 1..];
                return Ok(script);
            }
            self.source.fuel.burn(end)?;
        }
        Err(Unreadable)
    }

    fn backquotes(&mut self) -> Result<Script, Unreadable> {
        let mut text = String::new();
        loop {
            match self.next().ok_or(Unreadable)? {
                '`' => return parse(&text, self.depth + 1, self.source.fuel),
                '\\' if self.rest.starts_with(['$', '`', '\\']) => text.extend(self.next()),
                other => text.push(other),
            }
        }
    }

    /// What follows `$'`.
    fn c_string(&mut self) -> Result<String, Unreadable> {
        let mut text = String::new();
        loop {
            match self.next().ok_or(Unreadable)? {
                '\'' => return Ok(text),
                '\\' if self.eat("n") => text.push('\n'),
                '\\' if self.eat("t") => text.push('\t'),
                '\\' if self.rest.starts_with(['\'', '"', '\\']) => text.extend(self.next()),
                other => text.push(other),
            }
        }
    }

    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()))
}

fn variable(name: &str) -> Part {
    Part::Variable { name: name.to_owned(), fallback: None }
}

fn effects_only(mut parts: Vec<Part>) -> Vec<Part> {
    parts.retain(|part| !matches!(part, Part::Text(_)));
    if parts.is_empty() { parts } else { vec![Part::Opaque(parts)] }
}

fn push(parts: &mut Vec<Part>, next: char) {
    match parts.last_mut() {
        Some(Part::Text(text)) => text.push(next),
        _ => parts.push(Part::Text(next.into())),
    }
}
