//! What its title and its dialogs say. No hook tells of a usage limit or an unknown model.

use jiff::civil::Time;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, ToSpan};
use orrerix_engine::Timestamp;

use crate::cli::provider::moment;
use crate::cli::{Shows, Sign, View};

const LIMIT: &str = "Usage limit reached for ";
/// How the same menu starts when the model is unknown, withheld or overloaded.
const FAILURES: [&str; 3] = [
    "Model \"",
    "It seems like you don't have access",
    "We are currently experiencing high demand",
];

pub(super) fn is_restarting(view: &View<'_>) -> bool {
    view.bottom(1).any(|row| row.starts_with("Gemini CLI is restarting"))
}

/// How its line of progress starts while it retries a request.
const RETRIES: [&str; 3] = ["Rate limit reached", "Trying to reach", "This is taking a bit longer"];

/// Whether the dialog at the bottom is about a tool, and Enter would allow just that call.
pub(super) fn offers_once(view: &View<'_>) -> bool {
    view.bottom(8).any(|row| row.trim_matches(['│', ' ']) == "● 1. Allow once")
}

/// A turn under way. Its line of progress is below all that a model or a command printed.
fn busy(view: &View<'_>) -> Shows {
    let progress = view.bottom(12).find_map(|row| Some(row.split_once(" (esc to cancel")?.0));
    let words = progress.map(|row| row.trim_start_matches(|c: char| !c.is_ascii_alphabetic()));
    let retry = words.filter(|words| RETRIES.iter().any(|start| words.starts_with(start)));
    retry.map_or(Shows::Busy, |words| Shows::Retrying(words.to_owned()))
}

pub(super) fn shows(view: &View<'_>, now: jiff::Timestamp) -> Shows {
    // A dialog takes the place of the input box and the footer, so nothing is drawn below it.
    if view.bottom(1).any(|row| row.starts_with('╰')) {
        return refusal(view, now).unwrap_or(Shows::Dialog);
    }
    let is_resuming = view.bottom(8).any(|row| row.contains("Resuming session..."));
    let has_box = view.bottom(8).any(|row| row.contains("Type your message"));
    match view.title.chars().next() {
        Some('✋') => Shows::Dialog,
        Some('✦' | '⏲') => busy(view),
        Some('◇') if is_resuming && !has_box => Shows::Busy,
        Some('◇') if !is_restarting(view) => Shows::Prompt,
        // A repository's settings can hide the title.
        _ if view.bottom(12).any(|row| row.contains("(esc to cancel")) => busy(view),
        _ if has_box => Shows::Prompt,
        _ => Shows::Unknown,
    }
}

/// The dialog at the bottom, if it is the one that offers another model or to stop.
fn refusal(view: &View<'_>, now: jiff::Timestamp) -> Option<Shows> {
    let inside = view.bottom(20).skip(1).map_while(|row| row.strip_prefix('│'));
    let inside = inside.map(|row| row.trim_matches(['│', '●', ' ']));
    let mut rows: Vec<_> = inside.filter(|row| !row.is_empty()).collect();
    rows.reverse();
    let stop: char = rows.last()?.strip_suffix(". Stop")?.parse().ok()?;
    let said = rows.iter().take_while(|row| !row.starts_with("1. "));
    let said: Vec<_> = said.copied().filter(|row| !row.starts_with('/')).collect();
    let words = said.join(" ");
    let resets_at = reset(&words, now);
    let has_failed = FAILURES.iter().any(|start| words.starts_with(start));
    let sign = if words.starts_with(LIMIT) || (has_failed && resets_at.is_some()) {
        Sign::Limit { words, resets_at }
    } else {
        has_failed.then_some(Sign::Failed(words))?
    };
    Some(Shows::Refusal { sign, stop })
}

/// Reads "Access resets at 3:04 PM GMT+2.", as the next end of that minute.
fn reset(words: &str, now: jiff::Timestamp) -> Option<Timestamp> {
    let mut parts = words.split_once("Access resets at ")?.1.split_whitespace();
    let time = Time::strptime("%I:%M %p", format!("{} {}", parts.next()?, parts.next()?)).ok()?;
    let zone = TimeZone::fixed(offset(parts.next()?.trim_end_matches('.'))?);
    let day = now.to_zoned(zone.clone()).date();
    let today =
        day.to_datetime(time).to_zoned(zone).ok()?.timestamp().checked_add(1.minute()).ok()?;
    let at = if today > now { today } else { today.checked_add(24.hours()).ok()? };
    moment(at)
}

/// A time zone as American English abbreviates it.
fn offset(zone: &str) -> Option<Offset> {
    let hours = match zone {
        "UTC" | "GMT" => 0,
        "ADT" => -3,
        "AST" | "EDT" => -4,
        "EST" | "CDT" => -5,
        "CST" | "MDT" => -6,
        "MST" | "PDT" => -7,
        "PST" | "AKDT" => -8,
        "AKST" | "HADT" => -9,
        "HST" | "HAST" => -10,
        _ => {
            let ahead = zone.strip_prefix("GMT")?;
            let (hours, minutes) = ahead.split_once(':').unwrap_or((ahead, "0"));
            let ahead: SignedDuration = format!("{hours}h {minutes}m").parse().ok()?;
            return ahead.try_into().ok();
        }
    };
    Offset::from_hours(hours).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn look(title: &str, screen: &str) -> Shows {
        let rows: Vec<_> = screen.lines().map(str::to_owned).collect();
        shows(&View { title, rows: &rows, ..View::default() }, jiff::Timestamp::UNIX_EPOCH)
    }

    const MENU: &str = "╭──╮\n│ Usage limit reached for pro. │\n│ /model to switch models. │\n│ │\n\
                        │ ● 1. Switch to flash │\n│   2. Stop │\n│ │\n╰──╯";

    #[test]
    fn the_menu_is_a_limit_only_as_its_own_dialog() {
        let sign =
            Sign::Limit { words: "Usage limit reached for pro.".to_owned(), resets_at: None };
        assert_eq!(look("✦  Working…", MENU), Shows::Refusal { sign, stop: '2' });
        let printed = format!("{MENU}\n* Type your message or @path/to/file");
        assert_eq!(look("✦  Working…", &printed), Shows::Busy);
        let quoted = MENU.replace("\n│ │\n╰", "\n│ 3. No, suggest changes (esc) │\n╰");
        assert_eq!(look("✋  Action Required", &quoted), Shows::Dialog);
    }

    #[test]
    fn only_its_line_of_progress_tells_of_a_retry() {
        let retry = " ⠹ Trying to reach pro (Attempt 2/10) (esc to cancel, 7s)";
        let words = "Trying to reach pro (Attempt 2/10)".to_owned();
        assert_eq!(look("✦  Working…", retry), Shows::Retrying(words));
        let printed = format!("{retry}\n ⠹ Thinking... (esc to cancel, 9s)");
        assert_eq!(look("✦  Working…", &printed), Shows::Busy);
    }

    #[test]
    fn a_reset_time_is_read_in_the_zone_that_it_names() {
        let noon = jiff::Timestamp::from_second(12 * 3_600).unwrap();
        for (time, hour, minute) in [
            ("3:04\u{202f}PM UTC", 15, 5),
            ("12:00 PM UTC", 12, 1),
            ("11:00 AM UTC", 24 + 11, 1),
            ("5:00 AM PST", 13, 1),
            ("6:30 PM GMT+5:30", 13, 1),
            ("9:30 AM GMT-3:30", 13, 1),
        ] {
            let expected = Timestamp((hour * 60 + minute) * 60_000);
            assert_eq!(reset(&format!("Access resets at {time}."), noon), Some(expected), "{time}");
        }
    }
}
