//! A worktree and a snapshot of 20,000 files and 165 MB, beside git. The disk is synced before each.
//! We also sync it at the end, so git is followed by a sync too.

use std::cell::{Cell, RefCell};
use std::fs;

use orrerix_engine::{
    GroupId, Job, JobId, JobOutput, Project, RunId, TreeId, WorkOrder, Workspace,
};
use orrerix_git::GitWorkspaces;

use super::{Target, print_row};
use crate::figure::{Figure, race, timed};
use crate::input::Random;
use crate::input::source::{file_name, let_files_age, repository};
use crate::rig::frontend::Frontend;
use crate::rig::sandbox::{Finish, Sandbox};
use crate::{Result, ensure};

const FILES: usize = 20_000;
const WORKTREE_ROUNDS: usize = 5;
const SNAPSHOT_ROUNDS: usize = 21;
/// How many files are edited before each snapshot.
const EDITS: usize = 3;

struct Bench {
    sandbox: Sandbox,
    spaces: GitWorkspaces,
    project: Project,
    worktrees: Cell<u32>,
}

pub(super) fn measure() -> Result {
    let sandbox = repository(FILES, 3_000)?;
    let project = orrerix_git::inspect(&sandbox.project, None, &sandbox.env)?.project;
    let spaces = GitWorkspaces::new(sandbox.path("work"));
    let bench = Bench { sandbox, spaces, project, worktrees: Cell::new(0) };
    bench.worktrees()?;
    bench.snapshots()
}

fn after_sync<T>(work: impl FnOnce() -> Result<T>) -> Result<([Figure; 1], T)> {
    rustix::fs::sync();
    timed(work).map(|(took, made)| ([Figure::Time(took)], made))
}

fn synced<T>(made: T) -> T {
    rustix::fs::sync();
    made
}

impl Bench {
    fn job(&self, group: GroupId, job: Job) -> Result<JobOutput> {
        let order = WorkOrder::new(JobId(1), RunId { group, number: 1 }, self.project.clone(), job);
        Ok(self.spaces.perform(&order, &self.sandbox.env)?)
    }

    fn new_group(&self) -> GroupId {
        GroupId(self.worktrees.replace(self.worktrees.get() + 1))
    }

    fn prepare(&self, group: GroupId) -> Result<Workspace> {
        let job = Job::Prepare { name: group.to_string(), copy: vec![], known: None, latest: None };
        match self.job(group, job)? {
            JobOutput::Prepared { workspace, .. } => Ok(workspace),
            other => Err(format!("not a workspace: {other:?}").into()),
        }
    }

    fn worktrees(&self) -> Result {
        let Self { sandbox, .. } = self;
        let _daemon = Frontend::connect(sandbox)?;
        let mut library = || {
            let (took, made) = after_sync(|| self.prepare(self.new_group()))?;
            let changes = sandbox.git("status --porcelain").current_dir(&*made.dir).finish()?;
            ensure(changes.is_empty(), changes).map(|()| took)
        };
        let mut run = || {
            let (took, _worker) = after_sync(|| sandbox.start(&["run", "Go"]))?;
            sandbox.orrerix(&["stop"]).finish()?;
            // It waits until the last snapshot has been taken.
            sandbox.orrerix(&["wait"]).output()?;
            Ok(took)
        };
        let git = |workers: u32| {
            let name = self.new_group();
            let line = format!("-c checkout.workers={workers} worktree add -q -b {name} ../{name}");
            Ok(after_sync(|| sandbox.git(&line).finish().map(synced))?.0)
        };
        let [[library], [run], [git], [tuned]] =
            race(WORKTREE_ROUNDS, [&mut library, &mut run, &mut || git(1), &mut || git(0)])?;
        let (work, git) = ("A worktree of 20,000 files", ("`git worktree add`", git));
        print_row(work, library, git, Target::Ratio(2.0));
        print_row(work, library, ("The same on every core", tuned), Target::None);
        print_row("From `orrerix run` to its open pane", run, git, Target::Ratio(1.5));
        Ok(())
    }

    /// Ours also keeps the tree under a ref, and compares it with the base and with the last one.
    fn snapshots(&self) -> Result {
        let group = self.new_group();
        let workspace = self.prepare(group)?;
        let spare = |line: &str| {
            let mut git = self.sandbox.git(line);
            git.current_dir(&*workspace.dir)
                .env("GIT_INDEX_FILE", self.sandbox.path("index"))
                .finish()
        };
        let by_git = || Ok(spare("add -A").and_then(|_| spare("write-tree"))?.trim().parse()?);
        let_files_age();
        spare("read-tree HEAD")?;
        let trees = RefCell::<Vec<TreeId>>::new(vec![by_git()?; 2]);
        let mut random = Random(2);
        let edit = RefCell::new(|| -> Result {
            let path = workspace.dir.join(file_name(random.below(FILES)));
            Ok(fs::write(&path, fs::read_to_string(&path)? + "// edited\n")?)
        });
        // The side that goes first in a round edits, and the other must come to the same tree.
        let take = |snapshot: &dyn Fn(TreeId) -> Result<TreeId>| {
            let mut trees = trees.borrow_mut();
            let (taken, goes_first) = (trees.len(), trees.len().is_multiple_of(2));
            (0..EDITS).filter(|_| goes_first).try_for_each(|_| edit.borrow_mut()())?;
            let (took, tree) = after_sync(|| snapshot(trees[taken - 2].clone()))?;
            ensure(goes_first != (tree == trees[taken - 1]), "a snapshot is wrong")?;
            trees.push(tree);
            Ok(took)
        };
        let ours = |previous| match self
            .job(group, Job::Snapshot { workspace: workspace.clone(), previous })?
        {
            JobOutput::Snapshot(snapshot) => Ok(snapshot.tree),
            other => Err(format!("not a snapshot: {other:?}").into()),
        };
        let [[ours], [git]] =
            race(SNAPSHOT_ROUNDS, [&mut || take(&ours), &mut || take(&|_| by_git().map(synced))])?;
        let git = ("`git add -A`, `write-tree`", git);
        print_row("Its snapshot after a small edit", ours, git, Target::Ratio(1.0));
        Ok(())
    }
}
