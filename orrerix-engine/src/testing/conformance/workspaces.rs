//! The contract of [`Workspaces`].

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Breach, Checked, Rule};
use crate::driver::{Caller, Workspaces};
use crate::testing::literal;
use crate::{
    ChangeKind, FileChange, GroupId, Job, JobId, JobOutput, JobResult, Project, RunId, Snapshot,
    Timestamp, TreeId, WorkOrder, Workspace,
};

const FIRST: &str = "conformance one.txt";
const SECOND: &str = "conformance/ログ.txt";

const FILES: Rule = Rule("a workspace is a folder whose files can be changed");

struct Bench<'a> {
    adapter: &'a dyn Workspaces,
    project: Project,
    caller: Arc<Caller>,
    group: GroupId,
    jobs: &'a AtomicU64,
}

/// Checks a workspace adapter on a scratch project, whose files and branches it changes. Run it
/// once on a project with a base and once on one without, if the adapter supports both.
///
/// # Errors
/// With the first rule that it breaks.
pub async fn workspaces(
    adapter: &dyn Workspaces,
    project: Project,
    caller: Caller,
) -> Result<(), Breach> {
    let (caller, jobs) = (Arc::new(caller), &AtomicU64::new(1));
    let bench = Bench { adapter, project, caller, group: GroupId(0xc0f0_0001), jobs };
    let workspace = bench.preparing().await?;
    let (earlier, later) = bench.snapshots(&workspace).await?;
    bench.restoring(&workspace, &earlier, &later).await?;
    bench.beside_the_work(&workspace, &later).await?;
    if workspace.branch.is_some() {
        bench.sealing(&workspace, &earlier, &later).await?;
        bench.rebuilding(&workspace, &later).await?;
    }
    Ok(())
}

fn write(dir: &Path, name: &str, text: &str) -> Checked {
    let file = dir.join(name);
    FILES.ok(file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&file, text)))
}

/// The content of the suite's two files.
fn content(dir: &Path) -> [Option<String>; 2] {
    [FIRST, SECOND].map(|name| fs::read_to_string(dir.join(name)).ok())
}

fn changes(mut changes: Vec<FileChange>) -> Vec<(String, ChangeKind)> {
    changes.sort_by_key(|change| change.path.to_string());
    changes.into_iter().map(|change| (change.path.to_string(), change.kind)).collect()
}

impl Bench<'_> {
    fn order(&self, job: Job) -> WorkOrder {
        let (run, project) = (RunId { group: self.group, number: 1 }, self.project.clone());
        let id = JobId(self.jobs.fetch_add(1, Ordering::Relaxed));
        WorkOrder::new(id, run, project, job)
    }

    async fn work(&self, order: WorkOrder) -> JobResult {
        self.adapter.work(order, Arc::clone(&self.caller)).await
    }

    /// Does a job twice, as after a crash.
    async fn job(&self, job: Job) -> Checked<JobOutput> {
        let rule = Rule("a job succeeds, and doing it twice equals doing it once");
        let order = self.order(job);
        let first = rule.ok(self.work(order.clone()).await)?;
        let second = rule.ok(self.work(order).await)?;
        // What a second restore replaces, and what a second preparation remarks on, is their own.
        match (&first, second) {
            (JobOutput::Restored { .. }, JobOutput::Restored { .. }) => {}
            (
                JobOutput::Prepared { workspace, .. },
                JobOutput::Prepared { workspace: again, .. },
            ) => {
                rule.same(&again, workspace)?;
            }
            (first, second) => rule.same(&second, first)?,
        }
        Ok(first)
    }

    async fn prepare(
        &self,
        known: Option<&Workspace>,
        latest: Option<&TreeId>,
    ) -> Checked<(Workspace, bool)> {
        let (name, known, latest) = ("conformance".to_owned(), known.cloned(), latest.cloned());
        match self.job(Job::Prepare { name, copy: Vec::new(), known, latest }).await? {
            JobOutput::Prepared { workspace, rebuilt, .. } => Ok((workspace, rebuilt)),
            other => Err(wrong_output(&other)),
        }
    }

    async fn snapshot(&self, workspace: &Workspace, previous: &TreeId) -> Checked<Snapshot> {
        let job = Job::Snapshot { workspace: workspace.clone(), previous: previous.clone() };
        match self.job(job).await? {
            JobOutput::Snapshot(snapshot) => Ok(snapshot),
            other => Err(wrong_output(&other)),
        }
    }

    async fn preparing(&self) -> Checked<Workspace> {
        let (workspace, rebuilt) = self.prepare(None, None).await?;
        let rule = Rule(
            "work with a base has a branch and a folder of its own, and other work is in place",
        );
        let apart = self.project.base.is_some();
        rule.holds(
            workspace.branch.is_some() == apart && (workspace.dir != self.project.root) == apart,
            &workspace,
        )?;

        let rule = Rule("a workspace that stands is left as it is");
        rule.same(self.prepare(Some(&workspace), None).await?, (workspace.clone(), false))?;
        rule.same(rebuilt, false)?;
        if apart {
            let other = Bench {
                group: GroupId(self.group.0 + 1),
                project: self.project.clone(),
                caller: Arc::clone(&self.caller),
                ..*self
            };
            let (other, _) = other.prepare(None, None).await?;
            let rule = Rule("two groups that ask for one name share no branch and no folder");
            rule.holds(other.dir != workspace.dir && other.branch != workspace.branch, &other)?;
        }
        Ok(workspace)
    }

    /// Gives two trees: with both files, and with only the first, changed. The files are the latter.
    async fn snapshots(&self, workspace: &Workspace) -> Checked<(TreeId, TreeId)> {
        use ChangeKind::{Added, Deleted, Modified};

        let rule = Rule("a tree's id stands for its content and nothing else");
        let base =
            workspace.base_tree.as_ref().ok_or_else(|| rule.broken("there is no base tree"))?;
        let untouched = self.snapshot(workspace, base).await?;
        rule.same((&untouched.tree, untouched.since_base), (base, Vec::new()))?;

        let names =
            Rule("a snapshot names the files that differ from the previous tree and from the base");
        let named = |first, second| vec![(FIRST.to_owned(), first), (SECOND.to_owned(), second)];
        write(&workspace.dir, FIRST, "one\n")?;
        write(&workspace.dir, SECOND, "two\nthree\n")?;
        let earlier = self.snapshot(workspace, base).await?;
        names.same(changes(earlier.since_previous), named(Added, Added))?;
        names.same(
            (earlier.stat.files, earlier.stat.insertions, earlier.stat.deletions),
            (2, 3, 0),
        )?;

        // Of the same size, and at once, so that neither size nor time gives it away.
        write(&workspace.dir, FIRST, "uno\n")?;
        FILES.ok(fs::remove_file(workspace.dir.join(SECOND)))?;
        let later = self.snapshot(workspace, &earlier.tree).await?;
        names.same(changes(later.since_previous), named(Modified, Deleted))?;
        names.same(changes(later.since_base), vec![(FIRST.to_owned(), Added)])?;
        rule.holds(later.tree != earlier.tree && later.tree != *base, &later.tree)?;

        write(&workspace.dir, FIRST, "uno\n")?;
        rule.same(&self.snapshot(workspace, base).await?.tree, &later.tree)?;
        if workspace.branch.is_some() {
            Rule("work on a branch leaves the project's own files alone")
                .same(content(&self.project.root), [None, None])?;
        }
        Ok((earlier.tree, later.tree))
    }

    async fn restoring(&self, workspace: &Workspace, earlier: &TreeId, later: &TreeId) -> Checked {
        let restore =
            |tree: &TreeId| Job::Restore { workspace: workspace.clone(), tree: tree.clone() };
        let rule =
            Rule("a restore saves what it replaces, and then makes the files equal the tree");
        write(&workspace.dir, FIRST, "never saved\n")?;
        let JobOutput::Restored { replaced } = self.job(restore(earlier)).await? else {
            return Err(rule.broken("it gave another job's output"));
        };
        let text = |text: &str| Some(text.to_owned());
        rule.same(content(&workspace.dir), [text("one\n"), text("two\nthree\n")])?;
        self.job(restore(&replaced)).await?;
        rule.same(content(&workspace.dir), [text("never saved\n"), None])?;
        self.job(restore(later)).await?;

        let rule = Rule("restoring a tree that was never saved fails, and changes no file");
        let outcome =
            self.work(self.order(restore(&literal(&"1".repeat(later.as_str().len()))))).await;
        rule.holds(outcome.is_err(), outcome)?;
        rule.same(content(&workspace.dir), [text("uno\n"), None])
    }

    async fn beside_the_work(&self, workspace: &Workspace, present: &TreeId) -> Checked {
        let rule = Rule("a branch would now be cut from the project's base");
        let name = self.project.base.as_ref().map(|base| base.name.clone());
        rule.same(
            self.job(Job::FindBase { name }).await?,
            JobOutput::Base(self.project.base.clone()),
        )?;

        let rule =
            Rule("a plan is saved under .orrerix/plans in the project, and enters no snapshot");
        let save = Job::SavePlan { name: "conformance".to_owned(), text: "# Plan\n".to_owned() };
        let JobOutput::PlanSaved(file) = self.job(save).await? else {
            return Err(rule.broken("it gave another job's output"));
        };
        rule.holds(file.starts_with(self.project.root.join(".orrerix/plans")), &file)?;
        rule.same(rule.ok(fs::read_to_string(&file))?.as_str(), "# Plan\n")?;
        rule.same(&self.snapshot(workspace, present).await?.tree, present)?;

        if workspace.branch.is_some() {
            let rule = Rule("a file that appears in the project's own checkout is a stray");
            write(&self.project.root, FIRST, "astray\n")?;
            let found = self.job(Job::FindStrays { since: Timestamp(0) }).await?;
            rule.holds(matches!(&found, JobOutput::Strays(all) if all.iter().any(|it| it.ends_with(FIRST))), found.clone())?;
        }
        Ok(())
    }

    async fn sealing(&self, workspace: &Workspace, earlier: &TreeId, present: &TreeId) -> Checked {
        let rule = Rule("sealing commits the tree that it is given, and changes no file");
        let seal = |tree: &TreeId| {
            let (workspace, message) = (workspace.clone(), "Conform".to_owned());
            self.job(Job::Seal { workspace, tree: tree.clone(), message })
        };
        let first = seal(earlier).await?;
        rule.same(&self.snapshot(workspace, present).await?.tree, present)?;
        let second = seal(present).await?;
        rule.holds(matches!(second, JobOutput::Sealed { .. }) && second != first, second)
    }

    async fn rebuilding(&self, workspace: &Workspace, present: &TreeId) -> Checked {
        let rule = Rule("a workspace that is gone is rebuilt from its latest snapshot");
        write(&workspace.dir, SECOND, "unsealed\n")?;
        let (latest, before) =
            (self.snapshot(workspace, present).await?.tree, content(&workspace.dir));
        FILES.ok(fs::remove_dir_all(&workspace.dir))?;
        let (again, rebuilt) = self.prepare(Some(workspace), Some(&latest)).await?;
        rule.same((rebuilt, content(&again.dir)), (true, before))
    }
}

fn wrong_output(found: &JobOutput) -> Breach {
    Rule("a job gives the output that it names").broken(format_args!("found {found:?}"))
}
