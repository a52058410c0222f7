//! The colours that a program is told of when it asks, so that it can choose its theme.

use alacritty_terminal::vte::ansi::{NamedColor, Rgb};
use orrerix_engine::driver::Environment;

/// Whether `COLORFGBG` says that a person's terminal is light, by ending with one of the two whites.
/// The panes that they open then tell their programs so.
pub fn is_light(env: &Environment) -> bool {
    let colors = env.get("COLORFGBG").and_then(|colors| colors.to_str());
    matches!(colors.and_then(|colors| colors.rsplit(';').next()), Some("7" | "15"))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Palette {
    Dark,
    Light,
}

impl Palette {
    pub(super) fn of(env: &Environment) -> Self {
        if is_light(env) { Self::Light } else { Self::Dark }
    }

    /// One of the usual 256, or past them the foreground or the background.
    pub(super) fn color(self, index: usize) -> Rgb {
        let grey = |level| Rgb { r: level, g: level, b: level };
        match u8::try_from(index) {
            Ok(index @ 0..16) => {
                let (off, on) = if index < 8 { (0, 205) } else { (85, 255) };
                let part = |bit: u8| if index & bit == 0 { off } else { on };
                Rgb { r: part(1), g: part(2), b: part(4) }
            }
            Ok(index @ 16..232) => {
                let levels = [0, 95, 135, 175, 215, 255];
                let part = |unit: u8| levels[usize::from((index - 16) / unit % 6)];
                Rgb { r: part(36), g: part(6), b: part(1) }
            }
            Ok(index) => grey(8 + 10 * (index - 232)),
            Err(_) => grey(match (self, index == NamedColor::Background as usize) {
                (Self::Dark, true) | (Self::Light, false) => 0,
                (Self::Dark, false) => 229,
                (Self::Light, true) => 255,
            }),
        }
    }
}
