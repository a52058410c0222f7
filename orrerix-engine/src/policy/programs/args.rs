//! Telling a program's options from its operands.

use crate::policy::effect::among;

/// Arguments as `getopt` would read them. Each list of options is a text like `"-o --output"`.
pub(super) struct Args<'a> {
    options: Vec<(String, Option<&'a str>)>,
    pub(super) operands: Vec<&'a str>,
}

impl<'a> Args<'a> {
    /// Options may stand anywhere before `--`. Those in `valued` take a value.
    pub(super) fn new(mut words: &'a [String], valued: &str) -> Self {
        let mut args = Self { options: Vec::new(), operands: Vec::new() };
        loop {
            match args.take_options(words, valued) {
                [dashes, rest @ ..] if dashes == "--" => {
                    args.operands.extend(rest.iter().map(String::as_str));
                    return args;
                }
                [operand, rest @ ..] => {
                    args.operands.push(operand);
                    words = rest;
                }
                [] => return args,
            }
        }
    }

    /// The options before the first operand, and the words from there on.
    pub(super) fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut args = Self { options: Vec::new(), operands: Vec::new() };
        match args.take_options(words, valued) {
            [dashes, rest @ ..] if dashes == "--" => (args, rest),
            rest => (args, rest),
        }
    }

    fn take_options(&mut self, mut words: &'a [String], valued: &str) -> &'a [String] {
        while let [word, rest @ ..] = words
            && word.starts_with('-')
            && !among(word, "- --")
        {
            words = rest;
            let next_word = || words.split_off_first().map(String::as_str);
            if word.starts_with("--") || word.len() > 2 && among(word, valued) {
                self.options.push(match word.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(value)),
                    None => (word.clone(), among(word, valued).then(next_word).flatten()),
                });
                continue;
            }
            // No program has more letters than this for options.
            for (at, letter) in word.char_indices().skip(1).take(64) {
                let name = format!("-{letter}");
                if among(&name, valued) {
                    let attached =
                        Some(&word[at + letter.len_utf8()..]).filter(|rest| !rest.is_empty());
                    self.options.push((name, attached.or_else(next_word)));
                    break;
                }
                self.options.push((name, None));
            }
        }
        words
    }

    pub(super) fn has(&self, options: &str) -> bool {
        self.options.iter().any(|(name, _)| among(name, options))
    }

    pub(super) fn values(&self, options: &str) -> impl Iterator<Item = &'a str> {
        self.options
            .iter()
            .filter(move |(name, _)| among(name, options))
            .filter_map(|(_, value)| *value)
    }

    pub(super) fn value(&self, options: &str) -> Option<&'a str> {
        self.values(options).last()
    }

    /// An operand by its place from 0, or nothing.
    pub(super) fn operand(&self, place: usize) -> &'a str {
        self.operands.get(place).copied().unwrap_or_default()
    }

    /// The operands from this place on.
    pub(super) fn from(&self, place: usize) -> &[&'a str] {
        self.operands.get(place..).unwrap_or_default()
    }

    /// The same, or the current folder if there are none.
    pub(super) fn paths_from(&self, place: usize) -> &[&'a str] {
        if self.from(place).is_empty() { &["."] } else { self.from(place) }
    }
}
