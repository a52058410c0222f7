//! The words for where a run stands.

use crate::Role;
use crate::textual::words;

words! {
    /// Which flow chooses a run's next move.
    #[non_exhaustive]
    pub enum RunKind {
        /// Plan, work and review, passed along by the engine.
        Steps = "steps",
        /// A lead is told the task, and opens its own helpers.
        Describe = "describe",
        /// The steps of a saved workflow, in the order that it sets.
        Workflow = "workflow",
    }
}

words! {
    /// Where a run stands.
    #[non_exhaustive]
    pub enum RunState {
        /// The planner is writing the plan.
        Planning = "planning",
        /// The worker is on the task.
        Working = "working",
        /// The checks are running.
        Checking = "checking",
        /// The reviewer has the work.
        Reviewing = "reviewing",
        /// The worker is addressing findings or a failed check.
        Fixing = "fixing",
        /// A lead has no task in progress. Nothing runs against a limit.
        Idle = "idle",
        /// A lead's task or a workflow's steps are under way.
        Running = "running",
        /// It waits for a person.
        Held = "held",
        /// The reviewer approved. The run is over.
        Approved = "approved",
        /// The worker finished a run that has no review, or the lead has nothing left to do. The
        /// run is over.
        Done = "done",
        /// Every step of the workflow has completed. The run is over.
        Completed = "completed",
        /// A step of the workflow failed, and all that could still run has. The run is over.
        Failed = "failed",
        /// A person stopped it, or its first agent could not be started. The run is over.
        Stopped = "stopped",
    }
}

impl RunState {
    /// Whether the run is over. It never leaves such a state.
    pub const fn has_ended(self) -> bool {
        self.has_succeeded() || matches!(self, Self::Failed | Self::Stopped)
    }

    /// Whether the run is over, and its work is finished.
    pub const fn has_succeeded(self) -> bool {
        matches!(self, Self::Approved | Self::Done | Self::Completed)
    }
}

words! {
    /// Why a run is held.
    #[non_exhaustive]
    pub enum HoldReason {
        /// The reviewer still wants changes after the last round.
        ReviewLimit = "review-limit",
        /// An agent reported that it cannot go on.
        Blocked = "blocked",
        /// A pane closed before it reported.
        PaneClosed = "pane-closed",
        /// The agent that holds the turn has been silent for an hour.
        Quiet = "quiet",
        /// The run has worked for as long as it may.
        TimeBound = "time-bound",
        /// An agent sent the person a message.
        Message = "message",
        /// The next pane could not be opened.
        CannotOpen = "cannot-open",
        /// An agent's provider refuses more work for now.
        UsageLimit = "usage-limit",
        /// The host stopped while the run was working.
        Restart = "restart",
        /// A person paused it.
        Paused = "paused",
        /// A gate, such as a plan, waits for approval.
        Gate = "gate",
        /// A tool call waits for approval.
        Approval = "approval",
        /// A pane waits for a person to answer in it.
        Dialog = "dialog",
        /// An agent ended its turn without a report, and did so again when reminded.
        NoReport = "no-report",
        /// An agent's CLI failed, or did not take its brief.
        AgentError = "agent-error",
        /// The workspace could not be made, set up, saved or committed.
        Setup = "setup",
        /// The checks failed three times in a row.
        Checks = "checks",
        /// The worker said that it is done, and nothing has changed.
        NoChange = "no-change",
        /// The work changed under a reviewer or a planner, so what it said is void.
        ChangedInReview = "changed-in-review",
        /// The run has used the tokens that it may.
        TokenBudget = "token-budget",
        /// A step was cut short inside a command or another server's tool, which may have acted.
        Interrupted = "interrupted",
        /// Plan mode keeps the work from going on, and no lead is there to propose a plan.
        PlanMode = "plan-mode",
        /// The store takes nothing, so nothing can happen. Only a driver shows this, and it goes on
        /// by itself once the store does.
        Storage = "storage",
    }
}

words! {
    /// Where a step of a workflow stands.
    pub enum StepStatus {
        /// It waits for other steps, or for room.
        Pending = "pending",
        /// It waits for a person to approve it.
        Gated = "gated",
        /// It is under way.
        Running = "running",
        /// It has its answer.
        Completed = "completed",
        /// It has no answer, and will get none.
        Failed = "failed",
        /// It did not run, because a step that it needs failed or the run ended first.
        Skipped = "skipped",
    }
}

words! {
    /// What a pane is for.
    #[non_exhaustive]
    pub enum PaneRole {
        /// It holds a planner.
        Planner = "planner",
        /// It holds a worker.
        Worker = "worker",
        /// It holds a reviewer.
        Reviewer = "reviewer",
        /// It holds a lead.
        Lead = "lead",
        /// It holds the agent or the command of a workflow's step.
        Step = "step",
        /// It runs the commands that make a new worktree usable.
        Setup = "setup",
        /// It runs the checks.
        Check = "check",
    }
}

impl From<Role> for PaneRole {
    fn from(role: Role) -> Self {
        match role {
            Role::Planner => Self::Planner,
            Role::Worker => Self::Worker,
            Role::Reviewer => Self::Reviewer,
            Role::Lead => Self::Lead,
        }
    }
}
