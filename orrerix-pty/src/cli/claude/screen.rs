//! claude's screen. It indents all that a model or a command prints, so only its own furniture
//! starts in the first column.

use crate::cli::{Shows, View};

/// The frames of the mark before its line of progress.
const SPINNER: [char; 7] = ['·', '✢', '✳', '✶', '✻', '✽', '*'];
/// A first refusal may be cured by a fresh token. By this attempt it has not been.
const HOPELESS_ATTEMPT: u32 = 3;

pub(super) fn look(view: &View<'_>) -> Shows {
    let Some((above, below)) = around_input_box(view.rows) else {
        let is_hint = |row: &str| {
            let row = row.to_lowercase();
            row.contains("esc to ") || row.contains("enter to ")
        };
        return if view.bottom(2).any(is_hint) { Shows::Dialog } else { Shows::Unknown };
    };
    let last = above.iter().rfind(|row| !row.is_empty() && !row.starts_with(' '));
    let progress = last.and_then(|row| row.strip_prefix(SPINNER)).map(str::trim);
    if let Some(retry) = progress.and_then(retry) {
        return retry;
    }
    let is_busy = view.title.starts_with(['◐', '◑'])
        || progress.and_then(|words| words.split(' ').next()).is_some_and(|it| it.ends_with('…'))
        || below.iter().any(|row| row.contains("esc to interrupt"));
    if is_busy { Shows::Busy } else { Shows::Prompt }
}

/// Whether the dialog on this screen is the one that a usage limit opens.
pub(super) fn is_limit_menu(view: &View<'_>) -> bool {
    view.bottom(8).any(|row| row.ends_with(". Stop and wait for limit to reset"))
}

/// The rows above and below the input box, which lies between the last two rules.
fn around_input_box(rows: &[String]) -> Option<(&[String], &[String])> {
    let is_rule = |row: &String| row.starts_with("───");
    let bottom = rows.iter().rposition(is_rule)?;
    let top = rows[..bottom].iter().rposition(is_rule)?;
    rows[top + 1].starts_with('❯').then(|| (&rows[..top], &rows[bottom + 1..]))
}

/// Reads a line such as `401 Invalid API key · retrying in 4s · attempt 3/10`. claude goes on like
/// that for three minutes, and no hook or transcript line tells of it meanwhile.
fn retry(progress: &str) -> Option<Shows> {
    let (error, rest) = progress.split_once(" · ")?;
    let attempt: u32 = rest.rsplit_once("attempt ")?.1.split('/').next()?.parse().ok()?;
    let is_hopeless = error.starts_with("401 ") && attempt >= HOPELESS_ATTEMPT;
    Some(if is_hopeless { Shows::Failing } else { Shows::Retrying }(error.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOX: &str = "──────\n❯\n──────\n  ⏸ manual mode on";

    fn shows(screen: &str) -> Shows {
        let rows: Vec<_> = screen.lines().map(str::to_owned).collect();
        look(&View { title: "✳ A task", rows: &rows, ..View::default() })
    }

    #[test]
    fn its_furniture_tells_what_it_is_doing() {
        assert_eq!(shows(&format!("● Done.\n\n✻ Baked for 3s\n{BOX}")), Shows::Prompt);
        assert_eq!(shows(&format!("✽ Misting… (1s)\n  ⎿  Tip: a tip\n{BOX}")), Shows::Busy);
        let trust =
            "──────\n Trust this repository?\n ❯ No, exit\n enter to confirm · esc to cancel";
        assert_eq!(shows(trust), Shows::Dialog);
    }

    #[test]
    fn a_refused_key_is_told_once_retries_are_hopeless() {
        let retry = |error, attempt| {
            shows(&format!(
                "✻ {error} · retrying… · attempt {attempt}/10\n{BOX} · esc to interrupt"
            ))
        };
        assert_eq!(retry("401 Invalid API key", 1), Shows::Retrying("401 Invalid API key".into()));
        assert_eq!(retry("401 Invalid API key", 3), Shows::Failing("401 Invalid API key".into()));
        assert_eq!(retry("529 Overloaded", 3), Shows::Retrying("529 Overloaded".into()));
    }

    #[test]
    fn what_a_command_prints_is_no_furniture() {
        let printed = "  ✻ 401 Invalid API key · retrying… · attempt 5/10\n  esc to interrupt";
        assert_eq!(shows(&format!("● Bash(cat log)\n{printed}\n{BOX}")), Shows::Prompt);
    }
}
