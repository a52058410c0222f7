//! A Describe it run: one agent, the lead, which is told the task and opens its own helpers.

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AgentSpec, Bounds, Profile, Recipe, Rounds, StepSpec, Task};
use crate::Workflow;
use crate::textual::words;

words! {
    /// Where a lead's person is.
    #[non_exhaustive]
    pub enum Attendance {
        /// At its pane. The lead takes one task after another, and may continue by itself.
        Pane = "pane",
        /// In an editor. The lead takes one task after another, and never continues by itself.
        Editor = "editor",
        /// Away. The lead's report ends the run, and it never continues by itself.
        Headless = "headless",
    }
}

/// Whether a lead that stops with checklist items unfinished is told to go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AutoContinue {
    /// Whether it is. Off by default.
    pub on: bool,
    /// How often, for one request of the person's. 8 by default.
    pub limit: NonZeroU8,
}

impl Default for AutoContinue {
    fn default() -> Self {
        Self { on: false, limit: NonZeroU8::MIN.saturating_add(7) }
    }
}

/// A Describe it run. [`RunOptions::describe`](super::RunOptions::describe) makes one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DescribeSpec {
    /// The lead.
    pub lead: AgentSpec,
    /// Where its person is.
    pub attendance: Attendance,
    /// Its first task, whose clock starts at once. Without one it opens idle.
    pub task: Option<Task>,
    /// Who plans, if it opens a planner.
    pub plan: StepSpec,
    /// Who works, if it opens a worker.
    pub work: StepSpec,
    /// Who reviews, if it opens a reviewer.
    pub review: StepSpec,
    /// The further helpers that it may open by name, and that the steps of its workflows run on.
    pub profiles: BTreeMap<String, Profile>,
    /// The workflows that it may run. Their commands must be trusted already.
    pub library: Vec<Workflow>,
    /// How often in one task it may send a piece of work back after a review.
    pub rounds: Rounds,
    /// How much time and how many tokens each task may take before it holds.
    pub bounds: Bounds,
    /// How to make a worktree usable, and how to check the work in it.
    pub recipe: Recipe,
    /// Whether it starts in Plan mode.
    pub planning: bool,
    /// Whether it continues by itself.
    pub auto_continue: AutoContinue,
}
