//! What programs print in a terminal.

use super::Random;

/// What an agent's interface prints: text in 256 and true colours, some of it wide, above an input
/// box that is erased and drawn again, and a status line that is reached by absolute moves.
pub(crate) fn agent_session(bytes: usize) -> String {
    let (mut random, mut text, rule) = (Random(3), String::new(), "─".repeat(118));
    while text.len() < bytes {
        text += &"\x1b[2K\x1b[1A".repeat(3);
        text += "\x1b[2K\x1b[G";
        for _ in 0..1 + random.below(12) {
            let (color, length) = (random.below(256), 3 + random.below(24));
            let words = random.words(length);
            text += &match random.below(8) {
                0 => format!("\x1b[1m⏺ 日本語の説明 🚀\x1b[0m {words}\n"),
                1 | 2 => {
                    format!("\x1b[48;2;20;{color};40m\x1b[38;2;230;230;230m+ {words}\x1b[0m\n")
                }
                3 | 4 => format!("\x1b[38;5;{color}m{}\x1b[39m {words}\n", random.word()),
                _ => format!("  {words}\n"),
            };
        }
        text += &format!("\x1b[2m╭{rule}╮\n│ > {:115}│\n╰{rule}╯\x1b[0m\n", random.words(4));
        text += &format!("\x1b7\x1b[1;150H\x1b[7m{:6} tokens\x1b[0m\x1b8", random.below(99_999));
    }
    text
}

/// A thousand lines or so, each unlike those near it.
pub(crate) fn build_log() -> String {
    let mut random = Random(4);
    let line = |at: usize| {
        let (color, words) = (at % 200, random.words(at % 14));
        format!("\x1b[38;5;{color}m{at:6}\x1b[0m \x1b[1mCompiling\x1b[0m {words}\n")
    };
    (0..997).map(line).collect()
}
