//! A workspace in memory.

use std::collections::{BTreeMap, BTreeSet};

use super::literal;
use crate::{
    ChangeKind, DiffStat, FileChange, Job, JobOutput, JobResult, Snapshot, TreeId, WorkOrder,
    Workspace,
};

/// Each file's name, and a number that stands for its content.
type Content = BTreeMap<String, u32>;

/// One workspace with its snapshots. It starts with `src/login.rs` and `tests/login.rs`.
#[derive(Debug, Clone)]
pub struct Files {
    now: Content,
    /// A tree's id is its place here, so equal content has one id.
    trees: Vec<Content>,
    edits: u32,
    lost: bool,
    branch: Option<TreeId>,
}

impl Default for Files {
    fn default() -> Self {
        let base =
            Content::from(["src/login.rs", "tests/login.rs"].map(|name| (name.to_owned(), 0)));
        Self { now: base.clone(), trees: vec![base], edits: 0, lost: false, branch: None }
    }
}

fn tree_id(place: usize) -> TreeId {
    literal(&format!("{place:04x}{}", "e".repeat(36)))
}

impl Files {
    /// One that has more trees than the history of any world names.
    pub(super) fn used() -> Self {
        let mut files = Self::default();
        for _ in 0..256 {
            files.edit("src/login.rs");
            files.tree();
        }
        files
    }

    /// Gives a file new content, and makes it if need be.
    pub fn edit(&mut self, name: &str) {
        self.edits += 1;
        self.now.insert(name.to_owned(), self.edits);
    }

    /// Removes a file.
    pub fn delete(&mut self, name: &str) {
        self.now.remove(name);
    }

    /// Removes the whole worktree, as a person might.
    pub fn lose(&mut self) {
        self.lost = true;
    }

    /// The id of the present content.
    pub fn tree(&mut self) -> TreeId {
        let known = self.trees.iter().position(|tree| *tree == self.now);
        tree_id(known.unwrap_or_else(|| {
            self.trees.push(self.now.clone());
            self.trees.len() - 1
        }))
    }

    /// The tree that has been committed to the run's branch.
    pub fn branch(&self) -> Option<&TreeId> {
        self.branch.as_ref()
    }

    fn content(&self, tree: &TreeId) -> Result<&Content, String> {
        let place = (0..self.trees.len()).find(|place| tree_id(*place) == *tree);
        place.map(|place| &self.trees[place]).ok_or_else(|| format!("there is no tree {tree}"))
    }

    fn changes_since(&self, tree: &TreeId) -> Result<Vec<FileChange>, String> {
        let before = self.content(tree)?;
        let names: BTreeSet<_> = before.keys().chain(self.now.keys()).collect();
        let changes = names.into_iter().filter_map(|name| {
            let kind = match (before.get(name), self.now.get(name)) {
                (None, _) => ChangeKind::Added,
                (_, None) => ChangeKind::Deleted,
                (old, new) if old != new => ChangeKind::Modified,
                _ => return None,
            };
            Some(FileChange { path: name.as_str().into(), kind })
        });
        Ok(changes.collect())
    }

    /// Does a job as a workspace adapter would.
    ///
    /// # Errors
    /// If the worktree has been lost, or the job names a tree that was never saved or the base
    /// `unknown`.
    pub fn work(&mut self, order: &WorkOrder) -> JobResult {
        Ok(match &order.job {
            Job::Prepare { name, known, latest, .. } => {
                let rebuilt = std::mem::take(&mut self.lost) && known.is_some();
                if rebuilt {
                    self.now = self.content(latest.as_ref().unwrap_or(&tree_id(0)))?.clone();
                }
                let name = match order.workspace.number {
                    0 | 1 => name.clone(),
                    number => format!("{name}-{number}"),
                };
                let (root, branched) = (&order.project.root, order.project.base.is_some());
                let workspace = Workspace {
                    dir: if branched {
                        format!("{root}-worktrees/{name}").as_str().into()
                    } else {
                        root.clone()
                    },
                    branch: branched.then(|| format!("orrerix/{name}")),
                    git_dirs: branched.then(|| root.join(".git").into()).into_iter().collect(),
                    base_tree: Some(tree_id(0)),
                };
                JobOutput::Prepared { workspace, rebuilt, remarks: Vec::new() }
            }
            Job::FindBase { name } => {
                if name.as_deref() == Some("unknown") {
                    return Err("`unknown` is no branch".to_owned());
                }
                let mut base = order.project.base.clone();
                base.iter_mut().zip(name).for_each(|(base, name)| base.name.clone_from(name));
                JobOutput::Base(base)
            }
            Job::SavePlan { name, .. } => JobOutput::PlanSaved(
                order.project.root.join(format!(".orrerix/plans/{name}.md")).into(),
            ),
            _ if self.lost => return Err("the worktree is gone".to_owned()),
            Job::Snapshot { previous, .. } => {
                let since_base = self.changes_since(&tree_id(0))?;
                let files = since_base.len();
                JobOutput::Snapshot(Snapshot {
                    since_previous: self.changes_since(previous)?,
                    stat: DiffStat { files, insertions: files, deletions: 0 },
                    since_base,
                    tree: self.tree(),
                    unsaved: Vec::new(),
                })
            }
            Job::Seal { tree, .. } => {
                self.content(tree)?;
                self.branch = Some(tree.clone());
                let commit = literal(&tree.as_str().replace('e', "c"));
                JobOutput::Sealed { commit, remarks: Vec::new() }
            }
            Job::Restore { tree, .. } => {
                let replaced = self.tree();
                self.now = self.content(tree)?.clone();
                JobOutput::Restored { replaced }
            }
            Job::FindStrays { .. } => JobOutput::Strays(Vec::new()),
        })
    }
}
