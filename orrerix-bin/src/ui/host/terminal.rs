//! The person's terminal: taking it over, and giving it back whatever happens.

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::clipboard::CopyToClipboard;
use crossterm::cursor::{Hide, SetCursorStyle, Show};
use crossterm::event::{
    DisableBracketedPaste, DisableFocusChange, DisableMouseCapture, EnableBracketedPaste,
    EnableFocusChange, EnableMouseCapture, KeyboardEnhancementFlags, PopKeyboardEnhancementFlags,
    PushKeyboardEnhancementFlags,
};
use crossterm::style::{Print, ResetColor};
use crossterm::terminal::{
    self, DisableLineWrap, EnableLineWrap, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{execute, queue};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use tokio::signal::unix::{SignalKind, signal};

use super::paint::Painter;
use crate::ui::draw::Cursor;

/// How tmux and xterm are asked to tell Shift-Enter from Enter. Others take kitty's flags.
const EXTENDED_KEYS: [&str; 2] = ["\x1b[>4;1m", "\x1b[>4m"];

static TAKEN: AtomicBool = AtomicBool::new(false);

/// The terminal, until this is dropped.
pub(super) struct Terminal {
    painter: Painter,
}

pub(super) fn area() -> io::Result<Rect> {
    let (width, height) = terminal::size()?;
    Ok(Rect::new(0, 0, width, height))
}

impl Terminal {
    pub(super) fn take(mouse: bool) -> io::Result<Self> {
        guard()?;
        // The theme has dealt with NO_COLOR. Crossterm's own way would also drop bold and reverse.
        crossterm::style::force_color_output(true);
        TAKEN.store(true, Ordering::SeqCst);
        let terminal = Self { painter: Painter::default() };
        terminal::enable_raw_mode()?;
        let keys =
            PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES);
        let mut out = io::stdout().lock();
        queue!(out, EnterAlternateScreen, DisableLineWrap, Hide, keys, Print(EXTENDED_KEYS[0]))?;
        if mouse {
            queue!(out, EnableMouseCapture)?;
        }
        execute!(out, EnableBracketedPaste, EnableFocusChange)?;
        Ok(terminal)
    }

    /// Has the next frame drawn whole, as a terminal that was resized may have moved its cells.
    pub(super) fn forget(&mut self) {
        self.painter = Painter::default();
    }

    /// Shows these whole rows, with one write. If nothing differs, it writes nothing.
    pub(super) fn show(&mut self, cells: Buffer, cursor: Cursor) -> io::Result<()> {
        let (bytes, mut stdout) = (self.painter.paint(cells, cursor)?, io::stdout().lock());
        stdout.write_all(&bytes).and_then(|()| stdout.flush())
    }

    pub(super) fn ring(&self) -> io::Result<()> {
        execute!(io::stdout(), Print('\x07'))
    }

    /// Goes through the terminal, and so reaches the person's own clipboard over SSH too.
    pub(super) fn copy(&self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

fn give_back() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        // If the terminal has gone, there is nothing to put back.
        let mut out = io::stdout();
        let _ = queue!(
            out,
            EndSynchronizedUpdate,
            PopKeyboardEnhancementFlags,
            Print(EXTENDED_KEYS[1])
        );
        let _ = queue!(out, DisableMouseCapture, DisableFocusChange, DisableBracketedPaste);
        let _ = execute!(
            out,
            ResetColor,
            SetCursorStyle::DefaultUserShape,
            Show,
            EnableLineWrap,
            LeaveAlternateScreen
        );
        let _ = terminal::disable_raw_mode();
    }
}

/// Gives the terminal back before a panic is told or a signal ends the process. Neither hook can
/// be taken out again, so they stay right after the UI has closed.
fn guard() -> io::Result<()> {
    static GUARDED: Once = Once::new();
    if GUARDED.is_completed() {
        return Ok(());
    }
    for kind in [SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()] {
        let mut signals = signal(kind)?;
        tokio::spawn(async move {
            signals.recv().await;
            give_back();
            std::process::exit(128 + kind.as_raw_value());
        });
    }
    GUARDED.call_once(|| {
        let tell = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            tell(panic);
        }));
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use rustix::termios::{LocalModes, tcgetattr};

    use super::*;

    /// It runs itself again in a terminal, and panics there.
    #[tokio::test]
    async fn a_panic_is_told_on_a_terminal_that_has_been_given_back() {
        if std::env::var_os("PANIC_IN_THE_UI").is_some() {
            std::mem::forget(Terminal::take(true).unwrap());
            panic!("on purpose");
        }
        let (mut pty, pts) = pty_process::blocking::open().unwrap();
        let command = pty_process::blocking::Command::new(std::env::current_exe().unwrap());
        let command = command.args(["--nocapture", "a_panic_is_told"]).env("PANIC_IN_THE_UI", "1");
        let (mut child, mut written) = (command.spawn(pts).unwrap(), Vec::new());
        // On Linux the end of a terminal's output is an error.
        let _ = pty.read_to_end(&mut written);
        assert!(!child.wait().unwrap().success());
        let written = String::from_utf8_lossy(&written);
        let (_, afterwards) = written.split_once("\x1b[?1049l").unwrap();
        assert!(afterwards.contains("on purpose"), "{written:?}");
        assert!(tcgetattr(&pty).unwrap().local_modes.contains(LocalModes::ICANON));
    }
}
