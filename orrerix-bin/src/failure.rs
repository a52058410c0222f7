//! How a command ends.

use std::fmt::Display;
use std::process::ExitCode;

use orrerix_engine::{Invalid, RunState, RunView, driver};

use crate::protocol::Fault;
use crate::terminal::print;

/// The exit status, which scripts rely on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Success = 0,
    Failure = 1,
    /// Wrong arguments, or an invalid file.
    Invalid = 2,
    Held = 3,
    Stopped = 4,
}

impl Exit {
    /// The status of a command that has followed this run as far as it goes.
    pub(crate) fn of(view: &RunView) -> Self {
        match view.state {
            RunState::Stopped if view.failure.is_some() => Self::Failure,
            RunState::Failed => Self::Failure,
            RunState::Stopped => Self::Stopped,
            RunState::Held => Self::Held,
            _ => Self::Success,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Why a command could not do its job, in words that name the cause and the mend.
#[derive(Debug)]
pub(crate) struct Failure {
    exit: Exit,
    message: String,
}

impl Failure {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { exit: Exit::Failure, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self { exit: Exit::Invalid, message: message.to_string() }
    }

    pub(crate) fn report(self) -> Exit {
        print::error(&self.message);
        self.exit
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<Fault> for Failure {
    fn from(Fault { code, message }: Fault) -> Self {
        Self { exit: if code == Fault::INVALID { Exit::Invalid } else { Exit::Failure }, message }
    }
}

impl From<Failure> for Fault {
    fn from(Failure { exit, message }: Failure) -> Self {
        Self { code: if exit == Exit::Invalid { Self::INVALID } else { Self::REFUSED }, message }
    }
}

impl From<driver::Error> for Fault {
    fn from(why: driver::Error) -> Self {
        Self::refused(why)
    }
}

impl From<Invalid> for Failure {
    fn from(why: Invalid) -> Self {
        Self::invalid(why)
    }
}

impl From<orrerix_store::Error> for Failure {
    fn from(why: orrerix_store::Error) -> Self {
        use orrerix_store::Error::{
            Invalid, InvalidWorkflow, PresetName, UnknownPreset, UnknownWorkflow,
        };
        match why {
            Invalid { .. }
            | InvalidWorkflow { .. }
            | PresetName
            | UnknownPreset { .. }
            | UnknownWorkflow { .. } => Self::invalid(why),
            _ => Self::new(why),
        }
    }
}

impl From<orrerix_pty::Error> for Failure {
    fn from(why: orrerix_pty::Error) -> Self {
        match why {
            orrerix_pty::Error::UnknownCli { .. } => Self::invalid(why),
            _ => Self::new(why),
        }
    }
}

macro_rules! plain_failures {
    ($($error:ty),+) => {$(
        impl From<$error> for Failure {
            fn from(why: $error) -> Self {
                Self::new(why)
            }
        }
    )+};
}

plain_failures!(
    std::io::Error,
    rustix::io::Errno,
    serde_json::Error,
    driver::Error,
    orrerix_git::Error
);
