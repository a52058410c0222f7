//! Which fields the form has, in which rows.

use orrerix_engine::Role::{Lead, Planner, Reviewer, Worker};
use orrerix_engine::{Role, RunId};

use super::Form;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Field {
    Resume(RunId),
    Stop(RunId),
    Repository,
    How,
    Task,
    Plan,
    ApprovePlan,
    Review,
    Cli(Role),
    Model(Role),
    Effort(Role),
    Instructions(Role),
    Preset,
    SavePreset,
    DeletePreset,
    Rounds,
    TimeBound,
    Base,
    Permissions,
    Check,
    MaxAgents,
    IdleKill,
    Spawns,
    Tokens,
    Create,
}

pub(crate) struct Row {
    pub(crate) label: &'static str,
    /// At least one.
    pub(crate) fields: Vec<Field>,
    /// Whether it starts a group of rows.
    pub(crate) apart: bool,
}

impl Row {
    pub(super) fn new(label: &'static str, fields: impl IntoIterator<Item = Field>) -> Self {
        Self { label, fields: fields.into_iter().collect(), apart: false }
    }

    fn apart(self) -> Self {
        Self { apart: true, ..self }
    }
}

impl Field {
    /// What it is for, in a line of 77 characters.
    pub(crate) fn help(self) -> &'static str {
        match self {
            Self::Resume(_) => "Opens the run here, and lets it go on if it is held.",
            Self::Stop(_) => "Ends the run. Nothing is closed or deleted.",
            Self::Repository => "Where the work happens: a repository, or a plain folder.",
            Self::How => {
                "Describe it: Enter opens an agent for you to tell. Steps: type the task here."
            }
            Self::Task => "What you want done, in your own words.",
            Self::Plan => "A planner, which can change nothing, writes a plan for the worker.",
            Self::ApprovePlan => "The work starts only once you have approved the plan.",
            Self::Review => "A reviewer reads the work, and approves it or asks for changes.",
            Self::Cli(_) => "One of the agent CLIs that are installed.",
            Self::Model(_) => "The model, as the CLI names it. Empty leaves it to the CLI.",
            Self::Effort(_) => "The reasoning effort, as the CLI names it.",
            Self::Instructions(_) => "Your own words, added to the instructions of the role.",
            Self::Preset => "Fills the three instruction boxes.",
            Self::SavePreset => "Saves the three instruction boxes under a name.",
            Self::DeletePreset => "Removes the preset that is picked.",
            Self::Rounds => "How many reviews a task may have before the run holds.",
            Self::TimeBound => "How long a task may take: 5 to 1440 minutes, or a time like 4h.",
            Self::Base => "What the work's branch is cut from.",
            Self::Permissions => {
                "default: ask always · auto_review: if risky · yolo: never · plan: plan first"
            }
            Self::Check => "A command that the work must pass, in place of the project's own.",
            Self::MaxAgents => "How many agents may live at once, 1 to 12.",
            Self::IdleKill => "Closes an agent that has had no turn for this long, such as 30m.",
            Self::Spawns => "How many agents may be started in any hour.",
            Self::Tokens => "How many tokens the agents may use before the run holds.",
            Self::Create => "Starts the run.",
        }
    }
}

impl Form {
    pub(super) fn rows(&self) -> Vec<Row> {
        let one = |label, field| Row::new(label, [field]);
        let agent = |label, role| {
            Row::new(label, [Field::Cli(role), Field::Model(role), Field::Effort(role)])
        };
        let step =
            |label, role| [agent(label, role), one("  instructions", Field::Instructions(role))];
        let mut rows = vec![one("Repository", Field::Repository).apart(), one("How", Field::How)];
        if self.is_steps() {
            let (plans, reviews) = (self.is_on(Field::Plan), self.is_on(Field::Review));
            rows.push(one("Task", Field::Task));
            rows.push(one("Plan first", Field::Plan).apart());
            rows.extend(plans.then(|| one("  for me to approve", Field::ApprovePlan)));
            rows.push(one("Review the work", Field::Review));
            rows.extend(step("Plan step", Planner).into_iter().filter(|_| plans));
            rows.extend(step("Work step", Worker));
            rows.extend(step("Review step", Reviewer).into_iter().filter(|_| reviews));
            rows.push(Row::new(
                "Instruction preset",
                [Field::Preset, Field::SavePreset, Field::DeletePreset],
            ));
        } else {
            rows.extend([
                agent("Runs on", Lead).apart(),
                agent("Plan helper", Planner),
                agent("Work helper", Worker),
                agent("Review helper", Reviewer),
            ]);
        }
        rows.extend([
            one("Review rounds", Field::Rounds).apart(),
            one(
                if self.is_steps() { "Time bound" } else { "Time bound per task" },
                Field::TimeBound,
            ),
            one("Branch from", Field::Base),
            one("Permissions", Field::Permissions),
            one("Check", Field::Check),
            one("Max live agents", Field::MaxAgents),
            one("Idle-kill", Field::IdleKill),
            one("Max spawns per hour", Field::Spawns),
            one("Max tokens", Field::Tokens),
            one("", Field::Create),
        ]);
        rows
    }
}
