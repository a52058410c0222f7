//! `workflow list` and `workflow check`.

use orrerix_engine::{Budget, CommandLine, FsPath, Schedule, StepId, StepWork, Workflow};
use orrerix_store::{FileProblem, Found, Settings, Source};
use serde::Serialize;

use crate::Result;
use crate::context::Context;
use crate::failure::Exit;
use crate::terminal::print::{self, PLAIN, STRONG};
use crate::terminal::story::indented;

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    description: &'a str,
    source: Source,
    path: Option<FsPath>,
    steps: usize,
}

pub(super) fn list(context: &Context) -> Result {
    let listing = context.workflows(&Settings::load(&context.home)?, &context.root()?).list();
    listing.broken.iter().for_each(|why| print::error(&why.to_string()));
    let listed = listing.found.iter().map(|Found { workflow, source, path, .. }| Listed {
        name: workflow.name(),
        description: workflow.description(),
        source: *source,
        path: path.clone().map(FsPath::from),
        steps: workflow.steps().len(),
    });
    if context.json {
        return print::json(&listed.collect::<Vec<_>>());
    }
    let rows = listed.map(|it| {
        let steps = format!("{} step{}", it.steps, if it.steps == 1 { "" } else { "s" });
        let description = it.description.lines().next().unwrap_or_default();
        [it.name.to_owned(), it.source.to_string(), steps, description.to_owned()]
    });
    print::table(&rows.collect::<Vec<_>>());
    Ok(Exit::Success)
}

/// What a workflow would do. It says nothing of its file, so it is the same for each format.
#[derive(Serialize)]
struct Checked<'a> {
    name: &'a str,
    description: &'a str,
    schedule: Schedule,
    budget: Budget,
    inputs: &'a [orrerix_engine::Input],
    /// The steps of each round.
    order: Vec<Vec<&'a StepId>>,
    steps: Vec<CheckedStep<'a>>,
}

#[derive(Serialize)]
struct CheckedStep<'a> {
    id: &'a StepId,
    round: u32,
    agent: Option<&'a str>,
    task: Option<&'a str>,
    run: Option<&'a CommandLine>,
    needs: Vec<&'a StepId>,
    input_from: Vec<&'a StepId>,
    gate: Option<&'a str>,
    max_attempts: u32,
}

#[derive(Serialize)]
struct Rejected<'a> {
    problems: &'a [FileProblem],
}

fn checked(workflow: &Workflow) -> Checked<'_> {
    let all = workflow.steps();
    let ids = |places: &[usize]| places.iter().filter_map(|at| Some(&all.get(*at)?.id)).collect();
    let steps = all.iter().map(|step| {
        let (agent, task, run) = match &step.work {
            StepWork::Agent { profile, task } => {
                (Some(profile.as_str()), Some(task.as_str()), None)
            }
            StepWork::Command(line) => (None, None, Some(line)),
            _ => (None, None, None),
        };
        CheckedStep {
            id: &step.id,
            round: step.round,
            agent,
            task,
            run,
            needs: ids(&step.needs),
            input_from: ids(&step.input_from),
            gate: step.gate.as_deref(),
            max_attempts: step.max_attempts.get(),
        }
    });
    let mut steps: Vec<_> = steps.collect();
    steps.sort_by_key(|step| step.round);
    Checked {
        name: workflow.name(),
        description: workflow.description(),
        schedule: workflow.schedule(),
        budget: workflow.budget(),
        inputs: workflow.inputs(),
        order: steps
            .chunk_by(|a, b| a.round == b.round)
            .map(|round| round.iter().map(|it| it.id).collect())
            .collect(),
        steps,
    }
}

pub(super) fn check(context: &Context, name: &str) -> Result {
    let found = context
        .workflows(&Settings::load(&context.home)?, &context.root()?)
        .find(name, &context.dir);
    if let (Err(why), true) = (&found, context.json) {
        print::json(&Rejected { problems: &why.problems() })?;
    }
    let found = found?;
    let checked = checked(&found.workflow);
    if context.json {
        return print::json(&checked);
    }
    let from =
        found.path.as_ref().map_or(found.source.to_string(), |path| path.display().to_string());
    print::styled(&[
        (STRONG, &checked.name),
        (PLAIN, &format!(" ({from}) is valid. {}", checked.description).trim_end()),
    ]);
    for input in checked.inputs {
        let default =
            input.default.as_ref().map_or("required".to_owned(), |it| format!("default: {it}"));
        let about = format!("{} ({default}) {}", input.name, input.description);
        print::result(format_args!("  Input     {}", indented(&about, 12)));
    }
    for step in &checked.steps {
        let how = step
            .run
            .map_or(step.agent.unwrap_or_default().to_owned(), |line| format!("runs `{line}`"));
        let needs: Vec<_> = step.needs.iter().map(|id| id.as_str()).collect();
        let after =
            if needs.is_empty() { String::new() } else { format!(", after {}", needs.join(", ")) };
        print::result(format_args!(
            "  Round {:<3} {}: {}{after}",
            step.round,
            step.id,
            indented(&how, 14)
        ));
        step.gate
            .iter()
            .for_each(|gate| print::result(format_args!("{:14}gate: {}", "", indented(gate, 20))));
    }
    if checked.schedule == Schedule::Eager {
        print::result("Each step starts as soon as those that it needs have completed.");
    }
    Ok(Exit::Success)
}
