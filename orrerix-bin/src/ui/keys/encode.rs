//! What a terminal with a pane's modes would send its program.

use crossterm::event::{KeyCode, KeyModifiers, MouseButton, MouseEventKind};
use orrerix_pty::{Modes, Mouse};
use ratatui::layout::Position;

use super::Key;

/// Shift, Alt and Ctrl as the bits that xterm gives them.
fn bits(with: KeyModifiers) -> u16 {
    let bit = |modifier| u16::from(with.contains(modifier));
    bit(KeyModifiers::SHIFT) | bit(KeyModifiers::ALT) << 1 | bit(KeyModifiers::CONTROL) << 2
}

/// Empty for a key that xterm has no bytes for.
pub(crate) fn key(Key { code, with }: Key, modes: Modes) -> Vec<u8> {
    let (held, ctrl) = (bits(with), with.contains(KeyModifiers::CONTROL));
    let lettered = |letter: char, application: bool| match held {
        0 if application => format!("\x1bO{letter}"),
        0 => format!("\x1b[{letter}"),
        _ => format!("\x1b[1;{}{letter}", held + 1),
    };
    let numbered = |number: u8| match held {
        0 => format!("\x1b[{number}~"),
        _ => format!("\x1b[{number};{}~", held + 1),
    };
    let plain = |byte: char| match with.contains(KeyModifiers::ALT) {
        true => format!("\x1b{byte}"),
        false => byte.to_string(),
    };
    let text = match code {
        KeyCode::Char(_) if with.contains(KeyModifiers::SUPER) => String::new(),
        KeyCode::Char('/' | '-') if ctrl => plain('\x1f'),
        KeyCode::Char(key @ (' ' | '@'..='~')) if ctrl => plain((key as u8 & 0x1f).into()),
        KeyCode::Char(key) => plain(key),
        // Every agent CLI takes Ctrl-J for a new line, in any keyboard mode.
        KeyCode::Enter if ctrl || with.contains(KeyModifiers::SHIFT) => plain('\n'),
        KeyCode::Enter => plain('\r'),
        KeyCode::Tab => plain('\t'),
        KeyCode::Esc => plain('\x1b'),
        KeyCode::Backspace => plain(if ctrl { '\x08' } else { '\x7f' }),
        KeyCode::BackTab => "\x1b[Z".to_owned(),
        KeyCode::Up => lettered('A', modes.application_cursor),
        KeyCode::Down => lettered('B', modes.application_cursor),
        KeyCode::Right => lettered('C', modes.application_cursor),
        KeyCode::Left => lettered('D', modes.application_cursor),
        KeyCode::End => lettered('F', modes.application_cursor),
        KeyCode::Home => lettered('H', modes.application_cursor),
        KeyCode::Insert => numbered(2),
        KeyCode::Delete => numbered(3),
        KeyCode::PageUp => numbered(5),
        KeyCode::PageDown => numbered(6),
        KeyCode::F(number @ 1..=4) => lettered((b'O' + number).into(), true),
        KeyCode::F(5) => numbered(15),
        KeyCode::F(number @ 6..=10) => numbered(number + 11),
        KeyCode::F(number @ 11..=12) => numbered(number + 12),
        _ => String::new(),
    };
    text.into_bytes()
}

/// Pasted text stays text: it cannot end its own paste, or press a key.
pub(crate) fn paste(text: &str, modes: Modes) -> Vec<u8> {
    let mut text = text.replace("\r\n", "\r").replace('\n', "\r");
    text.retain(|it| !it.is_control() || it == '\r' || it == '\t');
    if modes.bracketed_paste { format!("\x1b[200~{text}\x1b[201~") } else { text }.into_bytes()
}

pub(crate) fn focus(gained: bool, modes: Modes) -> Vec<u8> {
    match (modes.focus, gained) {
        (false, _) => Vec::new(),
        (true, true) => b"\x1b[I".to_vec(),
        (true, false) => b"\x1b[O".to_vec(),
    }
}

/// Empty for what the program has not asked to be told of.
pub(crate) fn mouse(
    kind: MouseEventKind,
    with: KeyModifiers,
    at: Position,
    modes: Modes,
) -> Vec<u8> {
    let number = |button| match button {
        MouseButton::Left => 0,
        MouseButton::Middle => 1,
        MouseButton::Right => 2,
    };
    let released = matches!(kind, MouseEventKind::Up(_));
    let button = match (kind, modes.mouse) {
        (_, Mouse::Off)
        | (MouseEventKind::Drag(_), Mouse::Clicks)
        | (MouseEventKind::Moved, Mouse::Clicks | Mouse::Drags) => return Vec::new(),
        (MouseEventKind::Up(_), _) if !modes.sgr_mouse => 3,
        (MouseEventKind::Down(button) | MouseEventKind::Up(button), _) => number(button),
        (MouseEventKind::Drag(button), _) => 32 + number(button),
        (MouseEventKind::Moved, _) => 35,
        (MouseEventKind::ScrollUp, _) => 64,
        (MouseEventKind::ScrollDown, _) => 65,
        (MouseEventKind::ScrollLeft, _) => 66,
        (MouseEventKind::ScrollRight, _) => 67,
    };
    let (button, col, row) = (button + (bits(with) << 2), at.x + 1, at.y + 1);
    if modes.sgr_mouse {
        return format!("\x1b[<{button};{col};{row}{}", if released { 'm' } else { 'M' }).into();
    }
    match [button, col, row].map(|number| u8::try_from(number + 32)) {
        [Ok(button), Ok(col), Ok(row)] => vec![0x1b, b'[', b'M', button, col, row],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use crossterm::event::KeyEvent;

    use super::*;

    #[test]
    fn keys_are_sent_as_xterm_sends_them() {
        let (none, shift) = (KeyModifiers::NONE, KeyModifiers::SHIFT);
        let (ctrl, alt) = (KeyModifiers::CONTROL, KeyModifiers::ALT);
        for (code, with, sent) in [
            (KeyCode::Char('é'), none, "é"),
            (KeyCode::Char('c'), ctrl, "\x03"),
            (KeyCode::Char('5'), ctrl, "\x1d"),
            (KeyCode::Char(']'), ctrl, "\x1d"),
            (KeyCode::Char(' '), ctrl, "\0"),
            (KeyCode::Char('ÿ'), ctrl, "ÿ"),
            (KeyCode::Char('y'), alt | shift, "\x1bY"),
            (KeyCode::Enter, shift, "\n"),
            (KeyCode::Enter, alt, "\x1b\r"),
            (KeyCode::BackTab, shift, "\x1b[Z"),
            (KeyCode::Left, ctrl, "\x1b[1;5D"),
            (KeyCode::Delete, shift, "\x1b[3;2~"),
            (KeyCode::F(1), none, "\x1bOP"),
            (KeyCode::F(10), none, "\x1b[21~"),
            (KeyCode::F(11), none, "\x1b[23~"),
            (KeyCode::CapsLock, none, ""),
        ] {
            let bytes = key(KeyEvent::new(code, with).into(), Modes::default());
            assert_eq!(bytes, sent.as_bytes(), "{code:?} with {with:?}");
        }
        let application = Modes { application_cursor: true, ..Modes::default() };
        assert_eq!(key(KeyEvent::from(KeyCode::Up).into(), application), b"\x1bOA");
    }

    #[test]
    fn a_paste_cannot_end_itself() {
        let modes = Modes { bracketed_paste: true, ..Modes::default() };
        assert_eq!(paste("a\r\nb\x1b[201~\x03\n", modes), b"\x1b[200~a\rb[201~\r\x1b[201~");
    }

    #[test]
    fn the_mouse_is_reported_as_far_as_it_was_asked_for() {
        let sent = |kind, mouse_mode, sgr_mouse| {
            let modes = Modes { mouse: mouse_mode, sgr_mouse, ..Modes::default() };
            mouse(kind, KeyModifiers::NONE, Position::new(2, 4), modes)
        };
        let (up, drag) =
            (MouseEventKind::Up(MouseButton::Left), MouseEventKind::Drag(MouseButton::Left));
        assert_eq!(sent(up, Mouse::Clicks, true), b"\x1b[<0;3;5m");
        assert_eq!(sent(up, Mouse::Clicks, false), b"\x1b[M##%");
        assert_eq!(sent(drag, Mouse::Drags, true), b"\x1b[<32;3;5M");
        assert_eq!(sent(drag, Mouse::Clicks, true), b"");
        assert_eq!(sent(MouseEventKind::ScrollUp, Mouse::Off, true), b"");
    }
}
