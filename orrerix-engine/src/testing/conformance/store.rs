//! The contract of [`Store`].

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Breach, Checked, Rule};
use crate::driver::{Commit, Cursor, RunFilter, Store};
use crate::testing::{World, literal, sample};
use crate::{
    Control, Document, Entry, Event, FsPath, Group, GroupId, Record, ReportOutcome, Role, RunId,
    RunOptions, RunSummary, Timestamp,
};

/// Text that trips up quoting, C strings and narrow columns.
fn awkward() -> String {
    format!("'); DROP TABLE runs; -- \0 \"ログイン\" \\ \r\n{}", "x".repeat(200_000))
}

/// A real group, and all that a store should by now say of it.
struct Subject {
    group: Group,
    journal: Vec<Entry>,
}

impl Subject {
    fn start(id: GroupId, root: &str, task: &str, store: &dyn Store) -> (Self, Commit) {
        let (mut group, mut steps) = sample(RunOptions::default());
        (group.project.root, steps.task) = (root.into(), literal(task));
        let mut subject =
            Self { group: Group::new(id, group, store.documents()), journal: Vec::new() };
        let commit = subject.handle(Event::Start(Box::new(steps)));
        (subject, commit)
    }

    fn run(&self) -> RunId {
        RunId { group: self.group.id(), number: 1 }
    }

    fn handle(&mut self, event: Event) -> Commit {
        let outcome = self.group.handle(Timestamp(1_800_000_000_000), event);
        self.journal.extend(outcome.journal.iter().cloned());
        Commit::of(&self.group, outcome.changed, outcome.journal)
    }

    fn control(&mut self, control: Control) -> Commit {
        self.handle(Event::Control(self.run(), control))
    }

    async fn check(&self, store: &dyn Store) -> Checked {
        let rule = Rule("a group's records are those last put, less those deleted");
        let (mut found, mut expected) =
            (rule.ok(store.load(self.group.id()).await)?, self.group.snapshot());
        [&mut found, &mut expected].into_iter().for_each(|all| all.sort_by_key(Record::key));
        let keys = |all: &[Record]| all.iter().map(Record::key).collect::<Vec<_>>();
        rule.same(keys(&found), keys(&expected))?;
        found.iter().zip(&expected).try_for_each(|(found, expected)| rule.same(found, expected))?;

        let rule = Rule("a group is unsettled exactly if its last commit said so");
        let unsettled = rule.ok(store.unsettled().await)?.contains(&self.group.id());
        rule.same(unsettled, !self.group.is_settled())?;

        let rule = Rule("a run's summary is the last that was committed");
        let filter = RunFilter { prefix: Some(self.run().to_string()), ..RunFilter::default() };
        let summaries = self.group.runs().filter_map(|run| self.group.summary(run));
        let mut summaries: Vec<_> = summaries.collect();
        summaries.reverse();
        rule.same(rule.ok(store.runs(filter).await)?, summaries)
    }

    async fn check_journal(&self, store: &dyn Store) -> Checked {
        let rule = Rule("a journal is read in order, in pages, and holds only its own run");
        for run in self.group.runs() {
            let expected: Vec<_> =
                self.journal.iter().filter(|it| it.run == run).cloned().collect();
            let (mut found, mut after) = (Vec::new(), Cursor::default());
            loop {
                let page = rule.ok(store.journal(run, after, 3).await)?;
                rule.same(page.len(), expected.len().saturating_sub(found.len()).min(3))?;
                if page.is_empty() {
                    break;
                }
                for (cursor, entry) in page {
                    rule.holds(cursor > after, (cursor, "after", after))?;
                    found.push(entry);
                    after = cursor;
                }
            }
            rule.same(found, expected)?;
        }
        Ok(())
    }
}

/// Checks a store, but for its [`documents`]. Each call of `open` must give a store on the same
/// data, which starts empty. The store from the call before has been dropped by then.
///
/// # Errors
/// With the first rule that it breaks.
pub async fn store<S: Store>(mut open: impl AsyncFnMut() -> Arc<S>) -> Result<(), Breach> {
    let first = open().await;
    let mut ids = BTreeSet::new();
    fresh_ids(first.as_ref(), &mut ids).await?;
    nothing_yet(first.as_ref()).await?;
    let mut subjects = filters(first.as_ref()).await?;
    subjects.push(whole_run(first.as_ref()).await?);
    drop(first);

    let second = open().await;
    for subject in &subjects {
        subject.check(second.as_ref()).await?;
        subject.check_journal(second.as_ref()).await?;
    }
    fresh_ids(second.as_ref(), &mut subjects.iter().map(|it| it.group.id()).collect()).await
}

async fn fresh_ids(store: &dyn Store, taken: &mut BTreeSet<GroupId>) -> Checked {
    let rule = Rule("a new id is no stored group's, and has not been given out before");
    for _ in 0..50 {
        let id = rule.ok(store.new_group().await)?;
        rule.holds(taken.insert(id), id)?;
    }
    Ok(())
}

async fn nothing_yet(store: &dyn Store) -> Checked {
    let rule = Rule("what was never stored is empty, and no error");
    let run = RunId { group: GroupId(7), number: 1 };
    rule.same(rule.ok(store.load(run.group).await)?, Vec::new())?;
    rule.same(rule.ok(store.journal(run, Cursor::default(), 9).await)?, Vec::new())?;
    rule.same(rule.ok(store.unsettled().await)?, Vec::new())?;
    rule.same(rule.ok(store.runs(RunFilter::default()).await)?, Vec::new())
}

const COMMITS: Rule = Rule("a commit is taken, also one that deletes what was never stored");

async fn filters(store: &dyn Store) -> Checked<Vec<Subject>> {
    let start = |id, root, task: &str| Subject::start(GroupId(id), root, task, store);
    let ((mut stopped, first), (mut paused, second), (working, third)) = (
        start(0xab00_0002, "/one", &awkward()),
        start(0xab00_0001, "/one/two", "Fix login"),
        start(0xac00_0000, "/one", "Fix logout"),
    );
    COMMITS.ok(store.commit(vec![first, second]).await)?;
    COMMITS.ok(store.commit(vec![third]).await)?;
    let mut pause = paused.control(Control::Pause);
    pause.delete.push(crate::RecordKey::Pane(999));
    COMMITS.ok(store.commit(vec![pause, stopped.control(Control::Stop)]).await)?;
    COMMITS.ok(store.commit(vec![stopped.control(Control::Dismiss)]).await)?;

    let rule = Rule(
        "runs meet every condition of the filter, and the last to be first stored comes first",
    );
    let all = RunFilter::default;
    let prefix = |text: &str| RunFilter { prefix: Some(text.to_owned()), ..all() };
    let project = |root: &str| RunFilter { project: Some(FsPath::from(root)), ..all() };
    for (filter, expected) in [
        (all(), "ac000000 ab000001 ab000002"),
        (prefix(""), "ac000000 ab000001 ab000002"),
        (prefix("ab"), "ab000001 ab000002"),
        (prefix("b0"), ""),
        (prefix("a%"), ""),
        (prefix("a_"), ""),
        (project("/one"), "ac000000 ab000002"),
        (RunFilter { unfinished: true, ..all() }, "ac000000 ab000001"),
        (RunFilter { unfinished: true, ..prefix("ab") }, "ab000001"),
        (RunFilter { needs_you: true, ..all() }, "ab000001"),
        (RunFilter { needs_you: true, ..project("/one") }, ""),
        (RunFilter { limit: Some(1), ..prefix("ab") }, "ab000001"),
        (RunFilter { limit: Some(0), ..all() }, ""),
    ] {
        let found = rule.ok(store.runs(filter.clone()).await)?;
        let found: Vec<_> = found.iter().map(|RunSummary { id, .. }| id.to_string()).collect();
        rule.same((&filter, found.join(" ").as_str()), (&filter, expected))?;
    }
    Ok(vec![stopped, paused, working])
}

/// Two runs of one group, with a look at the store after each event.
async fn whole_run(store: &dyn Store) -> Checked<Subject> {
    let (group, steps) = sample(RunOptions::default());
    let mut world = World::start(group.clone(), steps);
    world.settle();
    world.files.edit("src/login.rs");
    let _ = world.report(Role::Worker, ReportOutcome::Done, &awkward());
    let _ = world.report(Role::Reviewer, ReportOutcome::RequestChanges, "Test it.");
    world.cooperate();
    let _ = world.control(Control::FollowUp { task: literal("Fix logout too") });
    world.cooperate();

    let group = Group::new(world.group().id(), group, store.documents());
    let mut subject = Subject { group, journal: Vec::new() };
    for step in world.history() {
        let outcome = subject.group.handle(step.at, step.event.clone());
        subject.journal.extend(outcome.journal.iter().cloned());
        let commit = Commit::of(&subject.group, outcome.changed, outcome.journal);
        COMMITS.ok(store.commit(vec![commit]).await)?;
        subject.check(store).await?;
    }
    subject.check_journal(store).await.map(|()| subject)
}

/// Checks that a store's documents are files that an agent can read. A store that keeps them
/// elsewhere works only with agents that do not need them.
///
/// # Errors
/// With the first rule that it breaks.
pub async fn documents(store: &dyn Store) -> Result<(), Breach> {
    let rule =
        Rule("a document is the file of its name in its run's folder, and is replaced whole");
    let run = |number| RunId { group: GroupId(0xd0c5), number };
    let read = |number| {
        rule.ok(std::fs::read_to_string(
            store.documents().join(run(number).to_string()).join("plan.md"),
        ))
    };
    for (number, text) in [(1, awkward()), (2, "Another".to_owned()), (1, "Short".to_owned())] {
        let document =
            Document { run: run(number), name: "plan.md".to_owned(), text: text.as_str().into() };
        rule.ok(store.write(document).await)?;
        rule.same(read(number)?, text)?;
    }
    rule.same(read(2)?.as_str(), "Another")
}
