//! A tmux server of the sandbox's own, with puppets in its panes.

use std::process::Command;

use super::puppet::{self, Puppet};
use super::sandbox::{Finish, Sandbox};
use super::terminal::SIZE;
use crate::Result;

pub(crate) struct Tmux<'a>(&'a Sandbox);

impl<'a> Tmux<'a> {
    /// Gives it with its first pane. Its scrollback is 2,000 lines, as is ours at this width.
    pub(crate) fn start(sandbox: &'a Sandbox) -> Result<(Self, Puppet)> {
        let tmux = Self(sandbox);
        let first = tmux.open(&format!("new-session -d -x {} -y {}", SIZE.cols, SIZE.rows))?;
        // Otherwise it would wake to redraw its clock.
        tmux.command("set -g status-interval 0").finish()?;
        Ok((tmux, first))
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = self.0.command("tmux");
        command.args(["-u", "-S", "../tmux", "-f", "/dev/null"]).args(line.split(' '));
        command
    }

    /// Runs a command that opens a pane.
    pub(crate) fn open(&self, line: &str) -> Result<Puppet> {
        self.command(line).args(puppet::command()?).finish()?;
        self.0.puppet()
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        // It ends by itself with its last pane.
        let _ = self.command("kill-server").output();
    }
}
