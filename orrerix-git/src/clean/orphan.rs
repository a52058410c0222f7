//! What a run leaves once its project has been moved, deleted or replaced.

use std::fs;

use orrerix_engine::RunView;

use super::{Reason, Remains, Removed};
use crate::discover::Layout;
use crate::error::{Result, shell_word};
use crate::files::disk_usage;
use crate::site::snapshot_refs;
use crate::worktree::remove_place;

pub(super) struct Orphan<'a>(&'a RunView);

impl<'a> Orphan<'a> {
    pub(super) fn find(view: &'a RunView) -> Option<Self> {
        view.project.base.as_ref()?;
        let lost = Layout::of(&view.project.root).is_none_or(|project| {
            // A new clone in the same place knows nothing of the run.
            view.work.workspace.as_ref().is_some_and(|workspace| {
                workspace.dir.join(".git").is_file()
                    && project.linked(&workspace.dir).is_none()
                    && !crate::claim::notes(&project.common, view.workspace_id()).exists()
            })
        });
        lost.then_some(Self(view))
    }
}

impl Remains for Orphan<'_> {
    fn bytes(&self) -> u64 {
        self.0.work.workspace.as_ref().map_or(0, |workspace| disk_usage(&workspace.dir))
    }

    fn reason(&self) -> Result<Option<Reason>> {
        Ok(Some(Reason::NoRepository(self.0.project.root.clone())))
    }

    /// With no repository to keep a snapshot in, the files may be all that is left of the work.
    fn remove(&self, _keep: bool) -> Result<Removed> {
        let Self(view) = self;
        let mut remarks = Vec::new();
        let Some(workspace) = &view.work.workspace else { return Ok(Removed::default()) };
        let (dir, root) = (&workspace.dir, &view.project.root);
        let _ = fs::remove_dir(dir);
        if dir.exists() {
            remarks.push(format!(
                "{dir} was left with all its files, since its repository is no longer at {root}; \
                 delete it, or run `git worktree repair {}` where the repository is now",
                shell_word(dir)
            ));
        }
        dir.parent().into_iter().for_each(remove_place);
        remarks.extend(workspace.branch.iter().map(|branch| {
            let refs = snapshot_refs(view.workspace_id());
            format!("if the repository still exists, it keeps the branch {branch} and {refs}*")
        }));
        Ok(Removed { remarks, ..Removed::default() })
    }
}
