//! From the choices that a person made, and the ones they left out, to a complete spec.

use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    AgentSpec, ApprovalMode, Attendance, AutoContinue, Bounds, CliName, CommandLine, DescribeSpec,
    Effort, GroupSpec, Invalid, Limits, MaxAgents, OnLimit, Profile, Recipe, Rounds, StepSpec,
    StepsSpec, Task, TimeBound, TimeLimit,
};
use crate::Project;
use crate::textual::words;

words! {
    /// The mode that a run starts in: an approval mode, or planning first.
    pub enum StartMode {
        /// A plan comes first and waits for a person; `auto_review` follows.
        Plan = "plan",
        /// See [`ApprovalMode::Default`].
        Default = "default",
        /// See [`ApprovalMode::AutoReview`].
        AutoReview = "auto_review",
        /// See [`ApprovalMode::Yolo`].
        Yolo = "yolo",
    }
}

impl StartMode {
    /// The approval mode that it names, unless it is Plan mode.
    pub const fn approval_mode(self) -> Option<ApprovalMode> {
        match self {
            Self::Plan => None,
            Self::Default => Some(ApprovalMode::Default),
            Self::AutoReview => Some(ApprovalMode::AutoReview),
            Self::Yolo => Some(ApprovalMode::Yolo),
        }
    }
}

/// A person's saved instructions for the three steps.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Preset {
    /// Added to the planner's instructions.
    pub plan: String,
    /// Added to the worker's instructions.
    pub work: String,
    /// Added to the reviewer's instructions.
    pub review: String,
}

macro_rules! options {
    ($($(#[$meta:meta])* $field:ident: $type:ty,)+) => {
        /// Choices for a run, any of which may be left out. Flags, a form and the user's
        /// defaults all have this shape, and [`RunOptions::over`] lays one on another.
        #[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct RunOptions { $($(#[$meta])* pub $field: Option<$type>,)+ }

        impl RunOptions {
            fn or(self, other: Self) -> Self {
                Self { $($field: self.$field.or(other.$field),)+ }
            }
        }
    };
}

options! {
    /// Whether a planner writes a plan first. Off by default.
    plan: bool,
    /// Whether the plan waits for a person. It implies `plan`.
    approve_plan: bool,
    /// Whether to leave the review out.
    no_review: bool,
    /// How many reviews the run may have.
    rounds: Rounds,
    /// How long the run may work.
    time_bound: TimeBound,
    /// How many tokens the run may use.
    max_tokens: NonZeroU64,
    /// The ref that the run's branch is cut from, if not the default branch.
    base: String,
    /// Commands that the work must pass, in place of the project's own.
    check: Vec<CommandLine>,
    /// How long one check or set-up command may take.
    check_timeout: TimeLimit,
    /// The lead, and the agent for each step that names none, as `CLI` or `CLI:MODEL`.
    #[serde(with = "written")]
    #[schemars(with = "Option<String>")]
    cli: AgentSpec,
    /// The planner, as `CLI` or `CLI:MODEL`.
    #[serde(with = "written")]
    #[schemars(with = "Option<String>")]
    plan_cli: AgentSpec,
    /// The worker, as `CLI` or `CLI:MODEL`.
    #[serde(with = "written")]
    #[schemars(with = "Option<String>")]
    work_cli: AgentSpec,
    /// The reviewer, as `CLI` or `CLI:MODEL`.
    #[serde(with = "written")]
    #[schemars(with = "Option<String>")]
    review_cli: AgentSpec,
    /// The reasoning effort for each step that names none.
    effort: Effort,
    /// The planner's reasoning effort.
    plan_effort: Effort,
    /// The worker's reasoning effort.
    work_effort: Effort,
    /// The reviewer's reasoning effort.
    review_effort: Effort,
    /// Added to the planner's instructions.
    plan_instructions: String,
    /// Added to the worker's instructions.
    work_instructions: String,
    /// Added to the reviewer's instructions.
    review_instructions: String,
    /// The preset that supplies the instructions that are left out.
    preset: String,
    /// When agents must ask.
    approval_mode: StartMode,
    /// How many agents may live at once.
    max_agents: MaxAgents,
    /// How long an agent may sit without a turn before it is closed.
    idle_kill: TimeLimit,
    /// How many agents may be started in any hour.
    max_spawns_per_hour: NonZeroU32,
    /// What to do at a provider's usage limit.
    on_limit: OnLimit,
    /// Whether the frontend returns as soon as the run has started.
    detach: bool,
}

/// Reads and writes an agent as `CLI:MODEL`.
mod written {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::AgentSpec;

    pub(super) fn serialize<S: Serializer>(
        v: &Option<AgentSpec>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        v.as_ref().map(AgentSpec::to_string).serialize(to)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<AgentSpec>, D::Error> {
        let text = Option::<String>::deserialize(from)?;
        text.map(|text| text.parse().map_err(serde::de::Error::custom)).transpose()
    }
}

impl RunOptions {
    /// These choices, with `defaults` for the ones left out. A `cli` or `effort` chosen here also
    /// beats a default that names one step.
    #[must_use]
    pub fn over(self, defaults: Self) -> Self {
        self.spread().or(defaults)
    }

    /// Gives each step the general choice where it has none of its own.
    fn spread(self) -> Self {
        let general = Self {
            plan_cli: self.cli.clone(),
            work_cli: self.cli.clone(),
            review_cli: self.cli.clone(),
            plan_effort: self.effort.clone(),
            work_effort: self.effort.clone(),
            review_effort: self.effort.clone(),
            ..Self::default()
        };
        self.or(general)
    }

    /// Takes the instructions that are left out from a preset.
    #[must_use]
    pub fn with_preset(self, preset: Preset) -> Self {
        self.or(Self {
            plan_instructions: Some(preset.plan),
            work_instructions: Some(preset.work),
            review_instructions: Some(preset.review),
            ..Self::default()
        })
    }

    /// The limits and the approval mode that these choices give a group.
    pub fn group(&self, project: Project) -> GroupSpec {
        GroupSpec {
            default_branch: project.base.as_ref().and_then(|base| base.default_branch.clone()),
            project,
            limits: Limits {
                max_agents: self.max_agents.unwrap_or_default(),
                idle_kill: self.idle_kill,
                max_spawns_per_hour: self.max_spawns_per_hour,
            },
            approval_mode: self
                .approval_mode
                .and_then(StartMode::approval_mode)
                .unwrap_or_default(),
        }
    }

    /// What these choices let a run spend.
    pub fn bounds(&self) -> Bounds {
        Bounds {
            time: self.time_bound,
            tokens: self.max_tokens,
            on_limit: self.on_limit.unwrap_or_default(),
        }
    }

    /// What each task may spend, which always has a time bound.
    fn task_bounds(&self) -> Bounds {
        Bounds { time: Some(self.time_bound.unwrap_or_default()), ..self.bounds() }
    }

    /// Checks chosen here replace those of the project.
    fn recipe(&self, project: Recipe) -> Recipe {
        Recipe {
            checks: self.check.clone().unwrap_or(project.checks),
            time_limit: self.check_timeout.unwrap_or(project.time_limit),
            ..project
        }
    }

    /// The planning, working and reviewing steps. One that names no CLI runs on `usual`.
    fn steps(self, usual: &AgentSpec) -> [StepSpec; 3] {
        let chosen = self.spread();
        [
            (chosen.plan_cli, chosen.plan_effort, chosen.plan_instructions),
            (chosen.work_cli, chosen.work_effort, chosen.work_instructions),
            (chosen.review_cli, chosen.review_effort, chosen.review_instructions),
        ]
        .map(|(agent, effort, instructions)| StepSpec {
            agent: AgentSpec { effort, ..agent.unwrap_or_else(|| usual.clone()) },
            instructions: instructions.unwrap_or_default(),
        })
    }

    /// Fills in everything else for a Steps run. A step with no CLI runs on the worker's, and a
    /// worker with none on `fallback`. Checks chosen here replace those of the project's `recipe`.
    ///
    /// # Errors
    /// If the worker has no CLI and there is no `fallback`.
    pub fn complete(
        self,
        task: Task,
        project: Project,
        recipe: Recipe,
        fallback: Option<CliName>,
    ) -> Result<(GroupSpec, StepsSpec), Invalid> {
        let worker = self.work_cli.clone().or(self.cli.clone()).or(fallback.map(AgentSpec::from));
        let worker = worker.ok_or_else(|| Invalid::new("no agent CLI is named for the work"))?;
        let approve_plan =
            self.approve_plan == Some(true) || self.approval_mode == Some(StartMode::Plan);
        let [plan, work, review] = self.clone().steps(&worker);
        let steps = StepsSpec {
            task,
            plan: (approve_plan || self.plan == Some(true)).then_some(plan),
            approve_plan,
            work,
            review: (self.no_review != Some(true)).then_some(review),
            rounds: self.rounds.unwrap_or_default(),
            bounds: self.task_bounds(),
            recipe: self.recipe(recipe),
        };
        Ok((self.group(project), steps))
    }

    /// The same for a Describe it run, which is headless if it has a `task`. The lead runs on
    /// `cli`, or else on the worker's or on `fallback`. It has the built-in profiles and no
    /// workflows.
    ///
    /// # Errors
    /// If the lead has no CLI and there is no `fallback`.
    pub fn describe(
        self,
        task: Option<Task>,
        project: Project,
        recipe: Recipe,
        fallback: Option<CliName>,
    ) -> Result<(GroupSpec, DescribeSpec), Invalid> {
        let lead = self.cli.clone().or(self.work_cli.clone()).or(fallback.map(AgentSpec::from));
        let lead = lead.ok_or_else(|| Invalid::new("no agent CLI is named for the lead"))?;
        let lead = AgentSpec { effort: self.effort.clone(), ..lead };
        let [plan, work, review] = self.clone().steps(&lead);
        let spec = DescribeSpec {
            attendance: if task.is_some() { Attendance::Headless } else { Attendance::Pane },
            task,
            plan,
            work,
            review,
            profiles: Profile::built_in(&lead),
            lead,
            library: Vec::new(),
            rounds: self.rounds.unwrap_or_default(),
            bounds: self.task_bounds(),
            recipe: self.recipe(recipe),
            planning: self.approval_mode == Some(StartMode::Plan),
            auto_continue: AutoContinue::default(),
        };
        Ok((self.group(project), spec))
    }
}
