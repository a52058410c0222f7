//! Names for the things in a group. The host picks the group's; all others are counted from one.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Invalid;
use crate::textual::serde_as_text;

/// Names a group. It reads as eight hexadecimal digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(pub u32);

/// Names a run. A group's first run reads like the group, and later ones add `-2`, `-3` and so on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId {
    /// The group that the run belongs to.
    pub group: GroupId,
    /// Its place among the group's runs, from 1.
    pub number: u32,
}

/// Names a pane, and stays the same when the pane is reopened. It reads as `<group>.<number>`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PaneId {
    /// The group that the pane belongs to.
    pub group: GroupId,
    /// Its place among the group's panes, from 1.
    pub number: u32,
}

/// Names one of a group's workspaces. Number 0 reads like the group, and the worktrees of a lead's
/// helpers add `-w1`, `-w2` and so on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkspaceId {
    /// The group that the workspace belongs to.
    pub group: GroupId,
    /// Its place among the group's workspaces.
    pub number: u32,
}

/// Names a gate or a tool request within its run. It reads as `r<number>`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub u32);

macro_rules! serials {
    ($($(#[$meta:meta])* $vis:vis $name:ident;)+) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        $vis struct $name($vis u64);
    )+};
}

serials! {
    /// Names one text sent to a pane.
    pub DeliveryId;
    /// Names one job on a workspace. The result of a job that was given up is ignored.
    pub JobId;
    /// Names a document to write or a notice to announce, until the host says that it is done.
    pub ErrandId;
    /// Names an item of the needs-you list.
    pub NoticeId;
    /// Names a long text, which a group stores once.
    pub(crate) TextId;
}

fn not_an_id(text: &str, of: &str) -> Invalid {
    Invalid::new(format!("`{text}` is not the id of a {of}"))
}

impl fmt::Display for GroupId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl FromStr for GroupId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let whole = text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let number = u32::from_str_radix(text, 16).ok().filter(|_| whole);
        number.map(Self).ok_or_else(|| not_an_id(text, "group"))
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            1 => write!(f, "{}", self.group),
            number => write!(f, "{}-{number}", self.group),
        }
    }
}

impl FromStr for RunId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (group, number) = text.split_once('-').unwrap_or((text, "1"));
        match (group.parse(), number.parse()) {
            (Ok(group), Ok(number)) => Ok(Self { group, number }),
            _ => Err(not_an_id(text, "run")),
        }
    }
}

impl fmt::Display for PaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.group, self.number)
    }
}

impl FromStr for PaneId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.split_once('.').map(|(group, number)| (group.parse(), number.parse())) {
            Some((Ok(group), Ok(number))) => Ok(Self { group, number }),
            _ => Err(not_an_id(text, "pane")),
        }
    }
}

impl From<GroupId> for WorkspaceId {
    fn from(group: GroupId) -> Self {
        Self { group, number: 0 }
    }
}

impl fmt::Display for WorkspaceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            0 => write!(f, "{}", self.group),
            number => write!(f, "{}-w{number}", self.group),
        }
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

impl FromStr for RequestId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let number = text.strip_prefix('r').and_then(|number| number.parse().ok());
        number.map(Self).ok_or_else(|| not_an_id(text, "request"))
    }
}

serde_as_text!(GroupId);
serde_as_text!(RunId);
serde_as_text!(PaneId);
serde_as_text!(RequestId);
