//! From words as they are written to the arguments that a program gets.

use super::effect::{SECRET, UNKNOWN};
use super::shell::{Part, Word};
use super::trace::Trace;

/// Marks where a value outside quotes falls apart into several arguments. No command holds a NUL.
const SPLIT: &str = "\0";

/// How the names of variables that hold credentials end.
const SECRET_NAMES: [&str; 6] =
    ["TOKEN", "SECRET", "PASSWORD", "API_KEY", "ACCESS_KEY", "PRIVATE_KEY"];

impl Trace<'_> {
    pub(super) fn set(&mut self, name: &str, value: &str) {
        self.shell.variables.insert(name.into(), value.into());
    }

    /// A variable's value, if the command set it or it is the same in any pane.
    pub(super) fn get(&self, name: &str) -> Option<String> {
        let home = || self.places.home.as_ref().map(|home| home.to_string_lossy().into_owned());
        if let Some(value) = self.shell.variables.get(name) {
            return Some(value.to_string());
        }
        match name {
            "HOME" => home(),
            "XDG_CACHE_HOME" => home().map(|home| home + "/.cache"),
            "PWD" => Some(self.shell.cwd.to_string_lossy().into_owned()),
            "TMPDIR" | "TMP" | "TEMP" => Some("/tmp".to_owned()),
            "$" | "!" | "?" | "#" | "RANDOM" => Some(format!("1{UNKNOWN}")),
            "@" | "*" => self.shell.arguments.get(1..).map(|arguments| arguments.join(SPLIT)),
            _ if SECRET_NAMES.iter().any(|end| name.ends_with(end)) => Some(SECRET.to_owned()),
            _ => self.shell.arguments.get(name.parse::<usize>().ok()?).cloned(),
        }
    }

    /// A word as one text, as in an assignment or a redirect.
    pub(super) fn joined(&mut self, word: &Word) -> String {
        let value = self.value(&word.parts, true).replace(SPLIT, " ");
        word.assigns.as_ref().map(|name| format!("{name}={value}")).unwrap_or(value)
    }

    pub(super) fn fields(&mut self, words: &[Word]) -> Vec<String> {
        let mut fields = Vec::new();
        for word in words {
            if word.assigns.is_some() {
                fields.push(self.joined(word));
                continue;
            }
            let value = self.value(&word.parts, false);
            let quoted =
                word.parts.iter().any(|part| matches!(part, Part::Text(_) | Part::Quoted(_)));
            for field in
                value.split(SPLIT).filter(|field| !field.is_empty() || quoted && value.is_empty())
            {
                let mut pending = vec![field.to_owned()];
                while let Some(field) = pending.pop().filter(|field| self.afford(16 + field.len()))
                {
                    match alternatives(&field).filter(|_| word.braces) {
                        Some((start, list, end))
                            if self.afford(field.len() * list.split(',').count()) =>
                        {
                            pending
                                .extend(list.rsplit(',').map(|one| format!("{start}{one}{end}")));
                        }
                        _ => fields.push(field),
                    }
                }
            }
        }
        fields
    }

    fn value(&mut self, parts: &[Part], quoted: bool) -> String {
        let mut whole = String::new();
        for part in parts {
            let value = match part {
                Part::Text(text) => text.clone(),
                Part::Quoted(parts) => self.inner_value(parts),
                Part::Variable { name, fallback } => {
                    let fallback = fallback.as_ref().map(|parts| self.inner_value(parts));
                    let value =
                        self.get(name).filter(|value| !value.is_empty() || fallback.is_none());
                    value.or(fallback).unwrap_or_else(|| UNKNOWN.to_owned())
                }
                Part::Output(script) | Part::Pipe(script) => {
                    let printed =
                        self.capture(|trace| trace.apart(|trace| trace.script(script, "")));
                    if matches!(part, Part::Output(_)) {
                        // Nothing at all is more likely something that was not worked out.
                        let printed = if printed.is_empty() { UNKNOWN } else { &printed };
                        printed.trim_end_matches('\n').to_owned()
                    } else {
                        let pipe = format!("/dev/fd/{}", self.files.len() + 10);
                        self.files.insert(pipe.as_str().into(), printed);
                        pipe
                    }
                }
                Part::Opaque(parts) => {
                    self.inner_value(parts);
                    UNKNOWN.to_owned()
                }
            };
            if !self.afford(1 + value.len()) {
                break;
            } else if quoted || matches!(part, Part::Text(_) | Part::Quoted(_)) {
                whole.push_str(&value);
            } else {
                whole.push_str(&value.replace([' ', '\t', '\n'], SPLIT));
            }
        }
        whole
    }

    fn inner_value(&mut self, parts: &[Part]) -> String {
        let mut value = String::new();
        self.deeper(|trace| value = trace.value(parts, true));
        value
    }
}

/// Splits `a{b,c}d` round its first innermost list.
fn alternatives(text: &str) -> Option<(&str, &str, &str)> {
    let mut open = None;
    text.match_indices(['{', '}']).find_map(|(at, bracket)| {
        if bracket == "{" {
            open = Some(at);
            return None;
        }
        let open = open.take()?;
        let list = &text[open + 1..at];
        list.contains(',').then(|| (&text[..open], list, &text[at + 1..]))
    })
}
