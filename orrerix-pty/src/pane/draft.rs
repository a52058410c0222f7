//! The line that a person has typed into a pane and not sent, as far as their keys tell.

/// Why a delivery waits for a draft.
pub(super) const WAITS: &str = "Send or clear the line that you have half typed, with Enter or \
                                Ctrl-U. A text waits behind it.";

/// Follows a person's keys. Where a key's effect is not known, the line is taken to remain.
#[derive(Debug, Default)]
pub(super) struct Draft {
    /// Its bytes, with a dot for each character that is not ASCII.
    line: Vec<u8>,
    /// An escape sequence that has begun.
    sequence: Vec<u8>,
    /// How many bytes of an old-style mouse report are still to come.
    skip: u8,
    in_paste: bool,
    /// Whether Ctrl-J sends a line, as in a shell. In the agent CLIs it adds one.
    sends_on_line_feed: bool,
}

impl Draft {
    pub(super) fn for_any_program() -> Self {
        Self { sends_on_line_feed: true, ..Self::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.line.is_empty() && !self.in_paste
    }

    /// Whether all of it would show, if it were still there.
    pub(super) fn is_one_row(&self) -> bool {
        !self.in_paste && !self.line.iter().any(|byte| matches!(byte, b'\n' | b'\r'))
    }

    /// Follows some keys, and says whether any was pressed: a terminal also sends reports of
    /// focus and of the mouse.
    pub(super) fn follow(&mut self, keys: &[u8]) -> bool {
        let mut pressed = false;
        keys.iter().for_each(|byte| pressed |= self.byte(*byte));
        // A sequence arrives whole, so an escape at the end is the key of that name.
        if self.sequence == b"\x1b" && !self.in_paste {
            self.sequence.clear();
            pressed = true;
        }
        pressed
    }

    fn byte(&mut self, byte: u8) -> bool {
        if self.skip > 0 {
            self.skip -= 1;
            return false;
        }
        if byte == 0x1b {
            self.sequence = vec![byte];
            return false;
        }
        if !self.sequence.is_empty() {
            return self.continue_sequence(byte);
        }
        match byte {
            0x80..0xc0 => {}
            0xc0.. => self.line.push(b'.'),
            _ if self.in_paste => self.line.push(byte),
            b'\r' if self.line.ends_with(b"\\") => self.line.push(b'\n'),
            b'\n' if !self.sends_on_line_feed => self.line.push(b'\n'),
            // Enter, Ctrl-C and Ctrl-U.
            b'\r' | b'\n' | 0x03 | 0x15 => self.line.clear(),
            0x08 | 0x7f => drop(self.line.pop()),
            // Ctrl-W.
            0x17 => {
                let word = self.line.trim_ascii_end().iter().rposition(u8::is_ascii_whitespace);
                self.line.truncate(word.map_or(0, |space| space + 1));
            }
            b' '.. => self.line.push(byte),
            _ => {}
        }
        true
    }

    fn continue_sequence(&mut self, byte: u8) -> bool {
        self.sequence.push(byte);
        let is_key = match &self.sequence[1..] {
            b"[" | b"O" | [b'[', .., 0x20..0x40] => return false,
            b"[200~" | b"[201~" => {
                self.in_paste = self.sequence[4] == b'0';
                true
            }
            b"[M" => {
                self.skip = 3;
                false
            }
            // Alt-Enter adds a line.
            b"\r" => {
                self.line.push(b'\n');
                true
            }
            b"[I" | b"[O" | [b'[', b'<', ..] => false,
            _ => true,
        };
        self.sequence.clear();
        is_key
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaves_a_line(keys: &str) -> bool {
        let mut draft = Draft::default();
        draft.follow(keys.as_bytes());
        !draft.is_empty()
    }

    #[test]
    fn keys_that_leave_a_line() {
        let pasted = "\x1b[200~one\r\x1b[201~";
        for keys in ["a", "ab\x7f", "one\rtwo", "a b\x17", "a\\\r", "a\n", "a\x1b\r", pasted] {
            assert!(leaves_a_line(keys), "{keys:?}");
        }
    }

    #[test]
    fn keys_that_leave_none() {
        let moves = "\x1b[A\x1bOB\x1b[1;5C\x1b[I\x1b[<0;3;4M\x1b[M !!\x1b";
        for keys in ["sent\r", "é日\x7f\x7f", "gone\x15", "gone\x03", "word \x17", moves] {
            assert!(!leaves_a_line(keys), "{keys:?}");
        }
    }

    #[test]
    fn focus_and_mouse_reports_are_no_keys() {
        assert!(!Draft::default().follow(b"\x1b[I\x1b[<35;10;4M\x1b[O"));
        assert!(Draft::default().follow(b"\x1b"));
    }

    #[test]
    fn after_any_keys_the_end_of_a_paste_and_ctrl_u_leave_no_line() {
        let pieces =
            &["\x1b", "[", "200~", "201~", "O", "M", "<", "\r", "\x7f", "\x17", "\\", "a", " "];
        crate::random::check(crate::random::mix(pieces, 30), |keys| {
            let mut draft = Draft::default();
            draft.follow(keys.as_bytes());
            // A mouse report that was cut off takes up to three more bytes.
            draft.follow(b"aaaa\x1b[201~\x15");
            proptest::prop_assert!(draft.is_empty());
            Ok(())
        });
    }
}
