//! Shortening the texts of people and agents.

use std::borrow::Cow;
use std::fmt::Display;

/// How much of a text a hold, a notice or the journal quotes, in characters.
const QUOTE: usize = 2_000;

/// The first `limit` characters, if that is less than the whole.
pub(crate) fn head(text: &str, limit: usize) -> Option<&str> {
    if text.len() <= limit {
        return None;
    }
    text.char_indices().nth(limit).map(|(end, _)| &text[..end])
}

fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    head(text, limit).map_or(text.into(), |head| format!("{}…", head.trim_end()).into())
}

/// As much of the start of a text as is worth quoting.
pub(crate) fn quote(text: &str) -> String {
    shorten(text.trim(), QUOTE).into_owned()
}

/// As much of the end of a text as is worth quoting, which is where output names its trouble.
pub(crate) fn quote_end(text: &str) -> String {
    let text = text.trim();
    match text.char_indices().nth_back(QUOTE) {
        Some((start, _)) => format!("…{}", &text[start..]),
        None => text.to_owned(),
    }
}

/// One short line that stands for a task.
pub(crate) fn title(task: &str) -> String {
    let line =
        task.split(['\n', '\r']).map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    // A plan or an issue often starts with a Markdown heading.
    let line = line.trim_start_matches('#').strip_prefix(' ').map_or(line, str::trim_start);
    shorten(line, 72).replace(char::is_control, " ")
}

/// An optional argument of a tool. Models that must fill in every one send an empty one for none.
pub(crate) fn given(word: Option<&str>) -> Option<&str> {
    word.map(str::trim).filter(|word| !word.is_empty())
}

fn is_filler(word: &str) -> bool {
    ["a", "an", "and", "of", "the", "to"].iter().any(|filler| word.eq_ignore_ascii_case(filler))
}

/// The first few words of a task, in characters that any branch or folder name may hold.
pub(crate) fn slug(task: &str) -> String {
    let mut slug = String::new();
    let words = task.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    for word in words.filter(|word| !is_filler(word)).take(5) {
        if slug.len() + word.len() >= 40 {
            break;
        }
        if !slug.is_empty() {
            slug.push('-');
        }
        slug.push_str(&word.to_ascii_lowercase());
    }
    if slug.is_empty() { "task".to_owned() } else { slug }
}

/// Up to twenty names in a row, and how many more there are.
pub(crate) fn list<T: Display>(names: impl IntoIterator<Item = T>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(20).map(|name| name.to_string()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A count with its noun, such as `1 file` or `2 files`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_task_gives_a_plain_slug() {
        assert_eq!(slug("Fix the login"), "fix-login");
        assert_eq!(slug("--force ../.git/HEAD.lock @{u} $(x)"), "force-git-head-lock-u");
        assert_eq!(slug("ログインを直す"), "task");
        assert_eq!(slug(&"x".repeat(500)), "task");
    }

    #[test]
    fn texts_are_cut_between_characters() {
        assert_eq!(head("ééé", 2), Some("éé"));
        assert_eq!(head("ééé", 3), None);
        assert_eq!(title("\n  one\u{1b}two\nthree"), "one two");
        assert_eq!([title("## The plan"), title("#12 fails")], ["The plan", "#12 fails"]);
        assert!(quote_end(&format!("{}end", "é".repeat(5_000))).ends_with("éend"));
    }

    #[test]
    fn a_title_is_the_first_line_however_that_ends() {
        assert_eq!(["One\nTwo", "\r\nOne\r\nTwo", "One\rTwo"].map(title), ["One"; 3]);
    }
}
