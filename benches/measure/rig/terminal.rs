//! A person's terminal, with the UI or a tmux client in it.

use std::io::{Read, Write};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use orrerix_pty::Size;
use pty_process::blocking::Pty;

use super::{PATIENCE, is_readable_within};
use crate::{Result, ensure};

pub(crate) const SIZE: Size = Size { cols: 200, rows: 50 };

/// Put in an input, it shows when that has been drawn. A longer text could be drawn in pieces.
pub(crate) const MARK: &str = "¤";

/// Programs ask this last, and take the reply to mean that their other queries will get none.
const WHAT_ARE_YOU: &[u8] = b"\x1b[c";

pub(crate) struct Terminal {
    pty: Pty,
    program: Child,
}

impl Terminal {
    pub(crate) fn open(command: &Command) -> Result<Self> {
        let (pty, pts) = pty_process::blocking::open()?;
        pty.resize(pty_process::Size::new(SIZE.rows, SIZE.cols))?;
        let program = pty_process::blocking::Command::new(command.get_program())
            .args(command.get_args())
            .env_clear()
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .current_dir(command.get_current_dir().ok_or("the command has no folder")?)
            .spawn(pts)?;
        Ok(Self { pty, program })
    }

    /// Opens one, and waits until it shows the [`MARK`].
    pub(crate) fn showing(command: &Command) -> Result<Self> {
        let mut terminal = Self::open(command)?;
        terminal.await_text(MARK)?;
        Ok(terminal)
    }

    pub(crate) fn press(&mut self, keys: &[u8]) -> Result {
        Ok(self.pty.write_all(keys)?)
    }

    pub(crate) fn await_text(&mut self, text: &str) -> Result {
        let came = self.read(PATIENCE, |bytes| holds(bytes, text.as_bytes()))?;
        ensure(came, format!("{text} was not drawn"))
    }

    /// Takes what is drawn for so long, and says whether there was anything.
    pub(crate) fn watch(&mut self, time: Duration) -> Result<bool> {
        let mut drawn = false;
        self.read(time, |_| {
            drawn = true;
            false
        })?;
        Ok(drawn)
    }

    /// Says whether it was `enough` before the time was over.
    fn read(&mut self, time: Duration, mut enough: impl FnMut(&[u8]) -> bool) -> Result<bool> {
        // What is looked for may be split between two reads.
        const KEPT: usize = WHAT_ARE_YOU.len() - 1;
        let (end, mut bytes) = (Instant::now() + time, [0; 8 << 10]);
        while let Some(left) = end.checked_duration_since(Instant::now())
            && is_readable_within(&self.pty, left)?
        {
            let filled = KEPT + self.pty.read(&mut bytes[KEPT..])?;
            if holds(&bytes[..filled], WHAT_ARE_YOU) {
                self.press(b"\x1b[?6c")?;
            }
            if enough(&bytes[..filled]) {
                return Ok(true);
            }
            bytes.copy_within(filled - KEPT..filled, 0);
        }
        Ok(false)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // Either fails only if it has ended already.
        let _ = self.program.kill().and_then(|()| self.program.wait());
    }
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}
