//! Keys: what they are called, what they are bound to, and how they reach an agent.

pub(super) mod encode;
mod motion;
mod table;

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use orrerix_store::Prefix;

pub(super) use self::motion::{Motion, round_the_ring};
pub(super) use self::table::{Action, BINDINGS, Binding, RunAction, Scope};

/// A key, in one form however the terminal reports it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    pub(super) code: KeyCode,
    pub(super) with: KeyModifiers,
}

impl From<KeyEvent> for Key {
    fn from(KeyEvent { code, modifiers, .. }: KeyEvent) -> Self {
        let unshifted = modifiers - KeyModifiers::SHIFT;
        let (code, with) = match code {
            // Old terminals have one byte for Ctrl-5 and Ctrl-], and so for their neighbours.
            KeyCode::Char(digit @ '4'..='7') if modifiers.contains(KeyModifiers::CONTROL) => {
                (KeyCode::Char((b'\\' + (digit as u8 - b'4')).into()), modifiers)
            }
            KeyCode::Char(letter) if modifiers.contains(KeyModifiers::SHIFT) => {
                (KeyCode::Char(letter.to_ascii_uppercase()), unshifted)
            }
            KeyCode::BackTab => (code, unshifted),
            _ => (code, modifiers),
        };
        Self { code, with }
    }
}

impl From<Prefix> for Key {
    fn from(prefix: Prefix) -> Self {
        match prefix {
            Prefix::Ctrl(key) => Self { code: KeyCode::Char(key), with: KeyModifiers::CONTROL },
            Prefix::Alt(key) => Self { code: KeyCode::Char(key), with: KeyModifiers::ALT },
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let modifiers = [
            (KeyModifiers::CONTROL, "Ctrl-"),
            (KeyModifiers::ALT, "Alt-"),
            (KeyModifiers::SHIFT, "Shift-"),
        ];
        for (_, name) in modifiers.into_iter().filter(|(it, _)| self.with.contains(*it)) {
            f.write_str(name)?;
        }
        f.write_str(match self.code {
            KeyCode::Char(' ') => "Space",
            KeyCode::Char(key) if self.with.is_empty() => return write!(f, "{key}"),
            KeyCode::Char(key) => return write!(f, "{}", key.to_ascii_uppercase()),
            KeyCode::Enter => "Enter",
            KeyCode::BackTab => "Shift-Tab",
            KeyCode::PageUp => "PgUp",
            KeyCode::PageDown => "PgDn",
            KeyCode::Up => "↑",
            KeyCode::Down => "↓",
            KeyCode::Left => "←",
            KeyCode::Right => "→",
            other => return write!(f, "{other}"),
        })
    }
}
