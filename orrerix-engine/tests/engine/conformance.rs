//! The suite for stores passes the one in memory, and catches each way of spoiling it.

use std::sync::Arc;

use orrerix_engine::driver::{Commit, Cursor, PortError, RunFilter, Store};
use orrerix_engine::testing::{MemoryStore, conformance};
use orrerix_engine::{Document, Entry, FsPath, GroupId, Record, RunId, RunSummary};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Flaw {
    None,
    RepeatsIds,
    NeverDeletes,
    NeverSettles,
    OldestFirst,
    IgnoresLimit,
    RepeatsCursor,
    Forgets,
}

struct Flawed(Arc<MemoryStore>, Flaw);

#[async_trait::async_trait]
impl Store for Flawed {
    async fn new_group(&self) -> Result<GroupId, PortError> {
        if self.1 == Flaw::RepeatsIds { Ok(GroupId(1)) } else { self.0.new_group().await }
    }

    async fn commit(&self, mut commits: Vec<Commit>) -> Result<(), PortError> {
        for commit in &mut commits {
            commit.delete.retain(|_| self.1 != Flaw::NeverDeletes);
            commit.settled &= self.1 != Flaw::NeverSettles;
        }
        self.0.commit(commits).await
    }

    async fn load(&self, group: GroupId) -> Result<Vec<Record>, PortError> {
        self.0.load(group).await
    }

    async fn unsettled(&self) -> Result<Vec<GroupId>, PortError> {
        self.0.unsettled().await
    }

    async fn runs(&self, mut filter: RunFilter) -> Result<Vec<RunSummary>, PortError> {
        filter.limit.take_if(|_| self.1 == Flaw::IgnoresLimit);
        let runs = self.0.runs(filter).await?;
        Ok(if self.1 == Flaw::OldestFirst { runs.into_iter().rev().collect() } else { runs })
    }

    async fn journal(
        &self,
        run: RunId,
        after: Cursor,
        limit: u32,
    ) -> Result<Vec<(Cursor, Entry)>, PortError> {
        let after = Cursor(after.0.saturating_sub((self.1 == Flaw::RepeatsCursor).into()));
        self.0.journal(run, after, limit).await
    }

    fn documents(&self) -> FsPath {
        self.0.documents()
    }

    async fn write(&self, document: Document) -> Result<(), PortError> {
        self.0.write(document).await
    }
}

#[tokio::test]
async fn each_flaw_breaks_its_own_rule() {
    for (flaw, rule) in [
        (Flaw::None, "nothing"),
        (Flaw::RepeatsIds, "a new id"),
        (Flaw::NeverDeletes, "a group's records"),
        (Flaw::NeverSettles, "a group is unsettled"),
        (Flaw::OldestFirst, "runs meet"),
        (Flaw::IgnoresLimit, "runs meet"),
        (Flaw::RepeatsCursor, "a journal"),
        (Flaw::Forgets, "a group's records"),
    ] {
        let kept = Arc::new(MemoryStore::default());
        let shelves = || if flaw == Flaw::Forgets { Arc::default() } else { Arc::clone(&kept) };
        let breach = conformance::store(async || Arc::new(Flawed(shelves(), flaw))).await.err();
        assert!(
            breach.as_ref().map_or("nothing", |it| it.rule).starts_with(rule),
            "{flaw:?}: {breach:?}"
        );
    }
    assert!(conformance::documents(&MemoryStore::default()).await.is_err(), "it writes no files");
}
