//! JSON as JavaScript writes it.

use std::borrow::Cow;

/// Replaces each half of a surrogate pair that stands alone. A CLI leaves one wherever it cuts a
/// text in the middle of an emoji, and the parser would refuse the whole hook or line for it.
pub(super) fn well_formed(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut next) = (Cow::Borrowed(json), 0);
    for (at, _) in json.match_indices('\\') {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit(at) {
            Some(0xd800..0xdc00) if matches!(unit(at + 6), Some(0xdc00..0xe000)) => next = at + 12,
            Some(0xd800..0xe000) => mended.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::random::{check, json};

    #[test]
    fn any_string_of_javascripts_is_read_and_sound_json_is_left_alone() {
        let unit = prop::sample::select(&[0xd83d, 0xde00, 0x5c, 0x75, 0x65e5][..]);
        check((prop::collection::vec(unit, 0..8), json()), |(units, sound)| {
            let written: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
            let read: String = serde_json::from_str(&well_formed(&format!("\"{written}\"")))?;
            prop_assert_eq!(read, String::from_utf16_lossy(&units));
            let sound = sound.to_string();
            prop_assert_eq!(well_formed(&sound), &*sound);
            Ok(())
        });
    }
}
