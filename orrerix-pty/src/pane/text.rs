//! Texts on their way into a pane and out of it.

/// What every text starts with, so that none starts with a CLI's `!` or `/`, and so that a CLI's
/// word that it took a prompt can be told from one about the person's own.
pub(super) const PREFIX: &str = "From orrerix:";

/// A text as it may be given to any CLI.
pub(super) fn safe(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "");
    let text = text.trim();
    // After such a word, Enter would pick a completion or continue the line.
    let last = text.rsplit(char::is_whitespace).next().unwrap_or_default();
    let is_open = last.contains('@') || last.starts_with(['/', '$', '#']) || last.ends_with('\\');
    format!("{PREFIX}\n{text}{}", if is_open { "\n(End of the text.)" } else { "" })
}

/// The keys that paste a text which has been made [`safe`].
pub(super) fn paste(text: &str) -> Vec<u8> {
    ["\x1b[200~", text, "\x1b[201~"].concat().into_bytes()
}

/// As much of a prompt's start as any input box shows in its first row.
pub(super) fn opening(prompt: &str) -> Option<String> {
    let start: String = prompt.trim_start().lines().next()?.chars().take(12).collect();
    Some(start.trim_end().to_owned())
}

/// The end of a pane's text, for another agent to read: 60 lines with words, in at most 16 KB.
pub(crate) fn glimpse(text: &str) -> String {
    let worded = tail(text).lines().filter(|line| line.contains(char::is_alphanumeric));
    let lines: Vec<_> = worded.collect();
    lines[lines.len().saturating_sub(60)..].join("\n")
}

/// The last 200 lines of a text, or as much of them as fits in 16 KB.
pub(super) fn tail(text: &str) -> &str {
    let by_lines = text.rmatch_indices('\n').nth(199).map_or(0, |(at, _)| at + 1);
    let by_size = text.ceil_char_boundary(text.len().saturating_sub(16_000));
    text[by_lines.max(by_size)..].trim_start_matches('\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_starts_a_command_or_ends_the_paste() {
        assert_eq!(safe("!rm -rf ."), "From orrerix:\n!rm -rf .");
        assert_eq!(safe("a\x1b[201~\r/quit now\u{9b}\0\x03"), "From orrerix:\na[201~\n/quit now");
        assert_eq!(safe("one\r\n\ttwo"), "From orrerix:\none\n\ttwo");
    }

    #[test]
    fn no_text_ends_in_a_word_that_takes_the_enter() {
        for open in ["see @README.md", "see @a \n", "use $skill", "/help", "C:\\"] {
            assert!(safe(open).ends_with("\n(End of the text.)"), "{open}");
        }
    }

    #[test]
    fn a_tail_is_bounded_in_lines_and_bytes() {
        let lines: Vec<_> = (1..=500).map(|number| number.to_string()).collect();
        assert_eq!(tail(&lines.join("\n")), lines[300..].join("\n"));
        assert_eq!(tail(&"€".repeat(9_000)), "€".repeat(5_333));
    }

    #[test]
    fn any_text_is_one_paste_and_its_tail_is_its_end() {
        use proptest::prelude::*;
        let pieces =
            &["\x1b[201~", "\x1b", "[201~", "\r", "\n", "\u{9b}", "\x03", "!", "/", "@", " "];
        crate::random::check(crate::random::mix(pieces, 30), |text| {
            let made = safe(&text);
            prop_assert!(made.starts_with(PREFIX));
            prop_assert!(!made.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
            let long = text.repeat(500);
            prop_assert!(long.ends_with(tail(&long)) && tail(&long).len() <= 16_000);
            Ok(())
        });
    }
}
