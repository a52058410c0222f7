//! Workflows.

use serde::Serialize;

use crate::Result;
use crate::rig::sandbox::Sandbox;

/// A workflow file.
#[derive(Serialize)]
pub(crate) struct Graph {
    name: &'static str,
    budget: Budget,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Budget {
    max_concurrency: u32,
}

#[derive(Serialize)]
struct Step {
    id: String,
    #[serde(flatten)]
    work: Work,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    input_from: Vec<String>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Work {
    Task(&'static str),
    Run(String),
}

/// So short that 5,000 steps fit in a file.
pub(crate) const TASK: Work = Work::Task("Go");

pub(crate) fn step_id(number: usize) -> String {
    format!("s{number}")
}

fn step(number: usize, work: Work, needs: impl IntoIterator<Item = usize>) -> Step {
    Step { id: step_id(number), work, input_from: needs.into_iter().map(step_id).collect() }
}

impl Graph {
    fn of(steps: impl Iterator<Item = Step>) -> Self {
        Self { name: "bench", budget: Budget { max_concurrency: 256 }, steps: steps.collect() }
    }

    /// Each step gets the answer of the one before.
    pub(crate) fn chain(steps: usize) -> Self {
        Self::of((0..steps).map(|number| step(number, TASK, number.checked_sub(1))))
    }

    /// So many steps between a first and a last, which gets all of their answers.
    pub(crate) fn fan(width: usize) -> Self {
        let between = (1..=width).map(|number| step(number, TASK, [0]));
        let last = step(width + 1, TASK, 1..=width);
        Self::of([step(0, TASK, [])].into_iter().chain(between).chain([last]))
    }

    /// Steps that all start at once.
    pub(crate) fn row(width: usize, work: &Work) -> Self {
        Self::of((0..width).map(|number| step(number, work.clone(), [])))
    }

    /// Gives the file's path from the project.
    pub(crate) fn save(&self, sandbox: &Sandbox) -> Result<&'static str> {
        std::fs::write(sandbox.path("bench.json"), serde_json::to_vec(self)?)?;
        Ok("../bench.json")
    }
}
