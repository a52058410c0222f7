//! codex's screen. Its `›` starts the input box, the chosen row of a menu and each earlier prompt,
//! and nothing that a model or a command prints.

use crate::cli::{Shows, View};

pub(super) fn look(view: &View<'_>) -> Shows {
    let marked = view.rows.iter().rev().find_map(|row| row.strip_prefix('›'));
    let is_choice = |row: &str| {
        row.trim_start().split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok())
    };
    let is_hint = |row: &str| {
        let row = row.to_lowercase();
        ["enter to confirm", "enter to continue", "enter continue", "esc back", "esc dismiss"]
            .iter()
            .any(|hint| row.contains(hint))
    };
    let is_spinning = view.title.starts_with(|c| ('\u{2801}'..='\u{28ff}').contains(&c));
    let progress = view.rows.iter().rev().find_map(|row| progress(row));
    if view.title.contains("] Action Required")
        || marked.is_some_and(is_choice)
        || view.bottom(1).any(is_hint)
    {
        Shows::Dialog
    } else if let Some(words) = progress.filter(|words| words.starts_with("Reconnecting...")) {
        Shows::Retrying(words.to_owned())
    } else if is_spinning || progress.is_some() {
        Shows::Busy
    } else if marked.is_some() {
        Shows::Prompt
    } else {
        Shows::Unknown
    }
}

/// What it says that it is doing, if this is that row. The title can be set to say nothing.
fn progress(row: &str) -> Option<&str> {
    let (timed, _) = row.strip_prefix(['•', '◦'])?.split_once("s • esc to interrupt)")?;
    Some(timed.rsplit_once('(')?.0.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shows(title: &str, screen: &str) -> Shows {
        let rows: Vec<_> = screen.lines().map(str::to_owned).collect();
        look(&View { title, rows: &rows, ..View::default() })
    }

    #[test]
    fn its_furniture_tells_what_it_is_doing() {
        let input = "› Ask Codex to do anything\n  ? for shortcuts";
        assert_eq!(
            shows("work", &format!("› 1. Do this\n• Done.\n  › 1. Yes\n{input}")),
            Shows::Prompt
        );
        assert_eq!(shows("⠹ work", input), Shows::Busy);
        assert_eq!(shows("", &format!("◦ Working (1s • esc to interrupt)\n{input}")), Shows::Busy);
        let retry = format!("• Reconnecting... 2/5 (1m 3s • esc to interrupt)\n{input}");
        assert_eq!(shows("⠹ work", &retry), Shows::Retrying("Reconnecting... 2/5".to_owned()));
        assert_eq!(shows("", "  Meet a model\n› 1. Try it\n  2. Keep mine"), Shows::Dialog);
        assert_eq!(shows("", "  Loading"), Shows::Unknown);
    }
}
