//! `orrerix` with a person's terminal.

use std::io::{Read, Write};
use std::process::Child;

use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use rustix::event::{PollFd, PollFlags};

use super::{ORRERIX, PATIENCE, Rig};

pub(crate) struct Terminal {
    pty: Pty,
    child: Child,
    /// What has been printed since the last text that was waited for.
    unread: Vec<u8>,
}

impl Terminal {
    pub(crate) fn open(rig: &Rig, line: &str) -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(30, 100)).unwrap();
        let command = Command::new(ORRERIX).args(shlex::split(line).unwrap()).current_dir(&rig.dir);
        let child = command.env_clear().envs(rig.env()).env("NO_COLOR", "1").spawn(pts).unwrap();
        Self { pty, child, unread: Vec::new() }
    }

    /// Says whether there was more.
    fn read(&mut self) -> bool {
        let mut ready = [PollFd::new(&self.pty, PollFlags::IN)];
        let ready = rustix::event::poll(&mut ready, Some(&PATIENCE.try_into().unwrap())).unwrap();
        assert!(ready > 0, "nothing follows:\n{}", String::from_utf8_lossy(&self.unread));
        let mut bytes = [0; 4_096];
        let count = self.pty.read(&mut bytes).unwrap_or(0);
        self.unread.extend(&bytes[..count]);
        count > 0
    }

    /// Waits for a text, and gives what came before it.
    #[track_caller]
    pub(crate) fn expect(&mut self, text: &str) -> String {
        loop {
            if let Some(at) =
                self.unread.windows(text.len()).position(|bytes| bytes == text.as_bytes())
            {
                let seen: Vec<_> = self.unread.drain(..at + text.len()).take(at).collect();
                return String::from_utf8_lossy(&seen).into_owned();
            }
            assert!(
                self.read(),
                "expected {text:?} in:\n{}",
                String::from_utf8_lossy(&self.unread)
            );
        }
    }

    pub(crate) fn type_keys(&mut self, keys: &str) {
        self.pty.write_all(keys.as_bytes()).unwrap();
    }

    pub(crate) fn exit_code(mut self) -> Option<i32> {
        while self.read() {}
        self.child.wait().unwrap().code()
    }

    /// Closes the window, as it were.
    pub(crate) fn hang_up(mut self) {
        drop(self.pty);
        self.child.wait().unwrap();
    }
}
