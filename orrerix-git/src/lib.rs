//! Where the agents of a run work, and what becomes of their work.
//!
//! [`root`] and [`inspect`] turn a folder into a project. [`GitWorkspaces`] is the engine's
//! [`Workspaces`](orrerix_engine::driver::Workspaces) port, and also shows, applies and removes the
//! work of a run. Everything but the port blocks.
//!
//! Checking out and taking snapshots are done by gix, unless the repository needs what only git
//! has. Patches, merges and changes to branches are left to git, which must be 2.38 or newer. Both
//! see only the [`Environment`](orrerix_engine::driver::Environment) that is passed in.
//!
//! # What is kept where
//!
//! | Place | Holds |
//! |---|---|
//! | `<repo>-worktrees/<name>`, on the branch `orrerix/<name>` | A group's worktree |
//! | `refs/orrerix/<group>/<tree>` | Each of its snapshots |
//! | `refs/orrerix/<group>/original/<commit>` | A worker's commits, before copies were taken out |
//! | `refs/orrerix/kept/<run>` | The last snapshot of a run that was removed by force |
//! | `orrerix-runs/` in the git directory | Which worktree is whose, and the files copied into it |
//! | `<data>/snapshots/<group>` | The private repository of a plain folder |
//! | `<data>/kept/<run>` | What is left of that repository after removal by force |

mod apply;
mod claim;
mod clean;
mod compare;
mod discover;
mod error;
mod files;
mod git;
mod history;
mod inspect;
mod landed;
mod merge;
mod nested;
mod pipes;
mod plain;
mod plans;
mod repo;
mod scan;
mod scrub;
mod seal;
mod site;
mod status;
mod switch;
mod usual;
mod workspaces;
mod worktree;

pub use self::apply::Applied;
pub use self::clean::{Assessment, Kept, Reason, Removed};
pub use self::discover::root;
pub use self::error::{Error, Paths, Result};
pub use self::history::Changes;
pub use self::inspect::{Inspection, inspect, is_tracked};
pub use self::plain::SizeLimit;
pub use self::usual::usual_check;
pub use self::workspaces::GitWorkspaces;
