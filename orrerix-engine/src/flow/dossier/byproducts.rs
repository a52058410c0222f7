//! Files that are not the worker's work, although no ignore rule covers them.
//!
//! A check or a reviewer's test run writes its coverage file again each time, and a server that the
//! worker left running goes on writing its log. If that voided a verdict, no review of such a
//! project could ever stand. What is committed is the reviewed tree in any case.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{ChangeKind, FileChange, FsPath};

/// How many are remembered. They are part of the run's record.
const LIMIT: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Byproducts(BTreeSet<FsPath>);

impl Byproducts {
    pub(super) fn holds(&self, path: &FsPath) -> bool {
        self.0.contains(path)
    }

    /// Whether any of the changes is to another file than these.
    pub(super) fn leave_any(&self, changes: &[FileChange]) -> bool {
        changes.iter().any(|change| !self.holds(&change.path))
    }

    /// Notes the new files among the changes that a check or a review has made.
    pub(super) fn note<'a>(&mut self, changes: impl IntoIterator<Item = &'a FileChange>) {
        let added = changes.into_iter().filter(|change| change.kind == ChangeKind::Added);
        let room = LIMIT.saturating_sub(self.0.len());
        self.0.extend(added.take(room).map(|change| change.path.clone()));
    }

    /// Notes the new logs among the worker's changes.
    pub(super) fn note_logs(&mut self, changes: &[FileChange]) {
        let is_log = |path: &Path| {
            path.extension().is_some_and(|it| it == "log") || path.ends_with("nohup.out")
        };
        self.note(changes.iter().filter(|change| is_log(&change.path)));
    }
}
