//! The engine's own suite for workspace adapters.

use std::sync::Arc;

use orrerix_engine::driver::{Caller, Workspaces};
use orrerix_engine::testing::conformance;
use orrerix_engine::{Job, JobOutput, JobResult, WorkOrder};

use crate::world::World;

async fn judge(world: &World, adapter: &dyn Workspaces) -> Result<(), conformance::Breach> {
    conformance::workspaces(adapter, world.project(), Caller::new(world.env.iter())).await
}

#[tokio::test]
async fn it_passes_in_repositories_and_in_a_plain_folder() {
    let sha256 = World::folder("project").with_repository("--object-format=sha256");
    for world in [World::new(), sha256, World::folder("notes")] {
        assert_eq!(judge(&world, &world.spaces).await, Ok(()));
    }
}

/// Says that it has restored a tree, and has not.
struct Idle<'a>(&'a World);

#[async_trait::async_trait]
impl Workspaces for Idle<'_> {
    async fn work(&self, order: WorkOrder, caller: Arc<Caller>) -> JobResult {
        match order.job {
            Job::Restore { tree, .. } => Ok(JobOutput::Restored { replaced: tree }),
            _ => self.0.spaces.work(order, caller).await,
        }
    }
}

#[tokio::test]
async fn an_adapter_that_breaks_a_rule_is_told_which() {
    let world = World::new();
    let breach = judge(&world, &Idle(&world)).await.unwrap_err();
    assert!(breach.rule.starts_with("a restore saves"), "{breach}");
}
