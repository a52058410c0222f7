//! What a run leaves of a plain folder: the private repository of its snapshots.

use std::fs;

use orrerix_engine::{RunView, TreeId};

use super::{Kept, Reason, Remains, Removed, drop_snapshots, keep};
use crate::error::{About, Result, shell_word};
use crate::files::{disk_usage, make_parent, remove_all};
use crate::history::{base_of, last_snapshot};
use crate::merge::holds;
use crate::plain::PlainFolder;

pub(super) struct Snapshots<'a> {
    folder: PlainFolder<'a>,
    view: &'a RunView,
}

impl<'a> Snapshots<'a> {
    pub(super) fn find(folder: PlainFolder<'a>, view: &'a RunView) -> Option<Self> {
        folder.git_dir().exists().then_some(Self { folder, view })
    }

    fn content(&self) -> Result<Option<TreeId>> {
        self.folder.dir.is_dir().then(|| self.folder.site()?.content()).transpose()
    }
}

impl Remains for Snapshots<'_> {
    fn bytes(&self) -> u64 {
        disk_usage(&self.folder.git_dir())
    }

    fn reason(&self) -> Result<Option<Reason>> {
        let Ok((_, base)) = base_of(self.view) else { return Ok(None) };
        let content = self.content()?;
        Ok(match (last_snapshot(self.view).filter(|_| self.view.state.has_succeeded()), &content) {
            (Some(work), Some(content)) if holds(&self.folder.repo()?, content, base, work)? => {
                None
            }
            (Some(work), _) => (work != base).then_some(Reason::Unmerged),
            (None, _) => {
                let mut seen = last_snapshot(self.view).into_iter().chain(&content);
                seen.any(|tree| tree != base).then_some(Reason::OnlyWayBack)
            }
        })
    }

    fn remove(&self, keep_last: bool) -> Result<Removed> {
        let (git_dir, bytes) = (self.folder.git_dir(), self.bytes());
        let Some((_, base)) = base_of(self.view).ok().filter(|_| keep_last) else {
            remove_all(&git_dir)?;
            return Ok(Removed { bytes, ..Removed::default() });
        };
        // With no branch to go back to, the first snapshot is worth as much as the last.
        let (repo, content) = (self.folder.repo()?, self.content()?);
        let trees = [base].into_iter().chain(last_snapshot(self.view)).chain(&content);
        let reference = keep(&repo, self.view, Vec::new(), trees)?;
        drop_snapshots(&repo, self.view)?;
        repo.call("prune").arg("--expire=now").run()?;
        let id = self.view.id;
        let place = self.folder.data.join("kept").join(id.to_string());
        make_parent(&place)?;
        fs::rename(&git_dir, &place).about("move", &git_dir)?;
        let from = shell_word(&place);
        let command =
            format!("git --git-dir {from} archive --prefix=kept-{id}/ {reference} | tar x");
        let bytes = bytes.saturating_sub(disk_usage(&place));
        Ok(Removed { bytes, kept: Some(Kept { reference, command }), remarks: Vec::new() })
    }
}
