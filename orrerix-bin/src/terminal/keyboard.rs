//! What the person types.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read};
use std::str::FromStr;

use orrerix_engine::{Invalid, MAX_TEXT};
use rustix::event::{PollFd, PollFlags};
use rustix::termios::{self, OptionalActions, QueueSelector, Termios};

use super::print;
use crate::Result;
use crate::failure::Failure;

/// A text given as an argument, or on stdin if the argument is `-`.
pub(crate) fn prose<T: FromStr<Err = Invalid>>(argument: OsString) -> Result<T> {
    let mut bytes = argument.into_encoded_bytes();
    if bytes == b"-" {
        bytes.clear();
        // Enough to pass the limit even in UTF-16, and no more.
        io::stdin().take(2 * MAX_TEXT as u64 + 8).read_to_end(&mut bytes)?;
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let parsed = text.parse()?;
    if malformed || text.contains('\0') {
        return Err(Failure::invalid("the text is not UTF-8; save it as UTF-8 and try again"));
    }
    Ok(parsed)
}

/// Stdin, when a person is at it. A read that is given up takes none of their keys.
pub(crate) struct Keyboard(());

impl Keyboard {
    pub(crate) fn open() -> Option<Self> {
        (io::stdin().is_terminal() && io::stderr().is_terminal()).then_some(Self(()))
    }

    /// The next keys, or none at the end of input.
    async fn read(&self) -> io::Result<Vec<u8>> {
        // Stdin is shared with the shell and has to stay blocking. So a thread only waits for it,
        // and leaves when this future's end of a pipe closes.
        let (given_up, _wanted) = io::pipe()?;
        let wait = move || {
            let stdin = io::stdin();
            let mut both =
                [PollFd::new(&stdin, PollFlags::IN), PollFd::new(&given_up, PollFlags::IN)];
            rustix::io::retry_on_intr(|| rustix::event::poll(&mut both, None))
        };
        tokio::task::spawn_blocking(wait).await??;
        let mut keys = vec![0; 8_192];
        let count = rustix::io::read(io::stdin(), &mut keys)?;
        keys.truncate(count);
        Ok(keys)
    }

    /// Asks a question. What was typed before it was asked cannot answer it.
    pub(crate) fn ask(&self, question: &str) {
        let _ = termios::tcflush(io::stdin(), QueueSelector::IFlush);
        print::question(question);
    }

    /// The next line, or nothing at the end of input.
    pub(crate) async fn line(&self) -> io::Result<Option<String>> {
        let keys = self.read().await?;
        Ok((!keys.is_empty()).then(|| String::from_utf8_lossy(&keys).trim().to_owned()))
    }

    /// Asks a question to which anything but yes is no.
    pub(crate) async fn confirm(&self, question: &str) -> io::Result<bool> {
        self.ask(&format!("{question} [y/N]"));
        let answer = self.line().await?.unwrap_or_default().to_lowercase();
        Ok(answer == "y" || answer == "yes")
    }
}

/// Passes every key on at once and unseen, until it is dropped.
pub(crate) struct RawMode(Termios);

impl RawMode {
    pub(crate) fn enter() -> io::Result<Self> {
        let before = termios::tcgetattr(io::stdin())?;
        let mut raw = before.clone();
        raw.make_raw();
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        Ok(Self(before))
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        // If the terminal is gone there is nothing to put back.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}
