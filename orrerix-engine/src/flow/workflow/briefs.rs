//! What the agent of a step is told.

use super::Scheduler;
use super::table::{Phase, Work};
use crate::core::{Briefing, Core, Cx};
use crate::flow::brief::{Brief, INLINE, write_if_long};
use crate::id::TextId;
use crate::text::list;
use crate::{RunId, Workspace};

/// How many characters of other steps' answers one brief carries, shared evenly among them.
const ANSWERS: usize = 100_000;

/// How many steps a lead is told the outcome of.
const OUTCOMES: usize = 50;

fn room_for_each(steps: &[u32]) -> usize {
    INLINE.min(ANSWERS / steps.len().max(1))
}

fn answer_of(core: &Core, step: u32) -> Option<TextId> {
    match core.steps.phase(step)? {
        Phase::Completed(answer) => *answer,
        _ => None,
    }
}

fn write_long_answers(cx: &mut Cx<'_>, sources: &[u32]) {
    for &source in sources {
        if let Some(answer) = answer_of(cx.core, source) {
            write_if_long(cx, format!("answer-{source}.md"), answer, room_for_each(sources));
        }
    }
}

fn tell_answers(core: &Core, brief: &mut Brief<'_>, sources: &[u32]) -> Option<()> {
    for &source in sources {
        let name = &core.steps.plan(source)?.name;
        match core.steps.phase(source)? {
            Phase::Failed(why) => {
                brief.paragraph(format_args!("## The step `{name}` failed\n\n{why}"))
            }
            Phase::Skipped => brief.heading(&format!("The step `{name}` was skipped")),
            _ => {
                let answer = answer_of(core, source).map_or("", |answer| core.text(answer));
                let (title, document) =
                    (format!("The answer of the step `{name}`"), format!("answer-{source}.md"));
                brief.quote_within(&title, &document, answer, room_for_each(sources));
            }
        }
    }
    Some(())
}

impl Scheduler {
    /// Tells a lead how its workflow has come out: the answers of the steps that no other needs,
    /// and why any step failed. Of a great many, it is told the first.
    pub(in crate::flow) fn tell_outcome(&self, cx: &mut Cx<'_>, brief: &mut Brief<'_>) {
        let telling = |step: &u32| match cx.core.steps.phase(*step) {
            Some(Phase::Failed(_)) => true,
            _ => cx.core.steps.plan(*step).is_some_and(|plan| plan.dependants.is_empty()),
        };
        let mut steps = self.root.steps.clone().filter(telling);
        let (sources, more) = (steps.by_ref().take(OUTCOMES).collect::<Vec<_>>(), steps.count());
        write_long_answers(cx, &sources);
        tell_answers(cx.core, brief, &sources);
        if more > 0 {
            brief.paragraph(format_args!("{more} more are left out. `get_output` reads any step."));
        }
    }

    /// The steps whose answers a step is given: its inputs, and those of a workflow it has started.
    fn sources(&self, core: &Core, step: u32) -> Vec<u32> {
        let inputs =
            core.steps.plan(step).into_iter().flat_map(|plan| plan.input_from.iter().copied());
        let nested = core.steps.state(step).and_then(|state| state.nested);
        inputs.chain(nested.into_iter().flat_map(|scope| self.scope(scope).steps.clone())).collect()
    }

    /// Makes documents of the texts that the step's brief will have to cut short.
    pub(super) fn write_long_texts(&self, cx: &mut Cx<'_>, step: u32) {
        let Some(Work::Agent { profile, task }) =
            cx.core.steps.plan(step).map(|plan| plan.work.clone())
        else {
            return;
        };
        write_if_long(cx, format!("task-{step}.md"), task, INLINE);
        if let Some(words) =
            self.repertoire.profiles.get(&profile).and_then(|casting| casting.instructions)
        {
            write_if_long(cx, format!("instructions-{step}.md"), words, INLINE);
        }
        write_long_answers(cx, &self.sources(cx.core, step));
    }

    pub(super) fn brief(
        &self,
        core: &Core,
        run: RunId,
        workspace: &Workspace,
        step: u32,
        reader: Briefing,
    ) -> Option<String> {
        let (plan, state) = core.steps.plan(step).zip(core.steps.state(step))?;
        let Work::Agent { profile, task } = &plan.work else { return None };
        let documents = core.documents_of(run);
        let opening = format!(
            "Do the step `{}` of the workflow `{}`.",
            plan.name,
            self.scope(plan.scope).name
        );
        let mut brief = Brief::new(&opening, &documents);
        if let Some(nested) = state.nested.map(|scope| self.scope(scope)) {
            let how = if nested.failed { "has failed" } else { "has completed" };
            brief.paragraph(format_args!(
                "The workflow that you started for it {how}; its steps are below. Go on from there."
            ));
        }
        if reader.again || state.attempts > 1 {
            brief.resumed();
        }
        if !state.cut_short.is_empty() {
            let calls = list(state.cut_short.iter().map(|call| format!("`{call}`")));
            brief.paragraph(format_args!(
                "It was cut short inside {calls}. Find out whether that had its effect."
            ));
        }
        brief.quote_short("The task", &format!("task-{step}.md"), core.text(*task));
        brief.item(core, plan.item.as_deref());
        tell_answers(core, &mut brief, &self.sources(core, step))?;
        brief.heading("Where");
        brief.paragraph(format_args!("The project is in {}.", workspace.dir));
        if let Some(words) = self.repertoire.profiles.get(profile)?.instructions {
            brief.quote_short(
                "How to go about it",
                &format!("instructions-{step}.md"),
                core.text(words),
            );
        }
        self.notes.tell(core, &mut brief, 0);
        Some(brief.finish(&match &plan.schema {
            None => "Use the outcome `done`, with your whole answer as the summary. `blocked` fails the step.".to_owned(),
            Some(schema) => format!(
                "Use the outcome `done`, and as the summary nothing but JSON that fits this schema. \
                 `blocked` fails the step.\n\n{schema}"
            ),
        }))
    }

    /// The answers of the steps that no other needs, which are what the run has to show.
    pub(super) fn answers(&self, core: &Core) -> String {
        let last = self.root.steps.clone().filter_map(|step| {
            let plan = core.steps.plan(step).filter(|plan| plan.dependants.is_empty())?;
            Some(format!("# {}\n\n{}\n\n", plan.name, core.text(answer_of(core, step)?).trim_end()))
        });
        last.collect()
    }
}
