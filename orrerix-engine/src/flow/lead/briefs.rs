//! What a lead and its helpers are told.

use super::Lead;
use super::helper::Body;
use super::mail::{Haste, Sender};
use crate::core::{Briefing, Core, Cx};
use crate::flow::brief::{Brief, INLINE, write_if_long};
use crate::flow::dossier::{REVIEW_OUTCOMES, work_outcomes};
use crate::id::TextId;
use crate::text::{counted, list, title};
use crate::{Attendance, ReportOutcome, Role, RunId, Workspace, roles};

/// Somebody's text in a helper's brief: its heading, the kind of its document, and itself.
type Passage = (&'static str, &'static str, TextId);

impl Lead {
    /// The lead's standing instructions, with the particulars of its run.
    pub(super) fn instructions(&self, core: &Core) -> String {
        let mut text = Brief::new(roles::instructions(Role::Lead), &core.documents);
        text.heading("This run");
        text.paragraph(match self.attendance {
            Attendance::Headless => {
                "The person is away and cannot answer you, so decide small things yourself. You are \
                 given one task. End it with `report`, whether or not you opened helpers."
            }
            _ => {
                "Wait for the person's first message, which is the task. After you have reported, \
                 their next message may be another."
            }
        });
        text.paragraph(match (&core.spec.project.base, self.plain) {
            (Some(base), _) => {
                format!("Workers' branches are cut from {}, as committed.", base.name)
            }
            (None, false) => "Workers' branches are cut from the default branch.".to_owned(),
            (None, true) => {
                "The project is a plain folder, not a git repository. Helpers change its \
                files in place, with no branch, so have one worker at a time."
                    .to_owned()
            }
        });
        text.paragraph(format_args!(
            "At most {} helpers may be open at once. In one task you may send a piece of work back \
             {} after a review.",
            core.spec.limits.max_agents,
            counted(self.rounds.get() as usize, "time")
        ));
        if !self.recipe.checks.is_empty() {
            let checks = list(self.recipe.checks.iter().map(|check| format!("`{check}`")));
            text.paragraph(format_args!(
                "orrerix runs these checks on a worker's work before you hear of it: {checks}"
            ));
        }
        let profiles = self
            .repertoire
            .profiles
            .iter()
            .map(|(name, it)| format!("`{name}` (a {} on {})", it.role, it.agent));
        text.paragraph(format_args!("The profiles: {}", profiles.collect::<Vec<_>>().join(", ")));
        let workflows = self.repertoire.library(core).into_iter().take(50).map(|workflow| {
            let inputs = list(workflow.inputs().iter().map(|input| &input.name));
            format!("\n- `{}` ({inputs}): {}", workflow.name(), title(workflow.description()))
        });
        let workflows: String = workflows.collect();
        if !workflows.is_empty() {
            text.paragraph(format_args!("The saved workflows, with their inputs:{workflows}"));
        }
        if core.ledger.planning {
            text.paragraph("Plan mode is on as you start. You are told when it ends.");
        }
        text.into_text()
    }

    /// Somebody's text after our own opening. If it is long, it is a document too.
    pub(super) fn letter(
        &mut self,
        cx: &mut Cx<'_>,
        opening: &str,
        heading: &str,
        kind: &str,
        words: TextId,
    ) -> String {
        let (name, documents) = (self.document(kind), cx.core.documents_of(cx.run.id));
        write_if_long(cx, name.clone(), words, INLINE);
        let mut letter = Brief::new(opening, &documents);
        letter.quote_short(heading, &name, cx.core.text(words));
        letter.into_text()
    }

    /// The task that the run was started with.
    pub(super) fn post_task(&mut self, cx: &mut Cx<'_>) {
        let documents = cx.core.documents_of(cx.run.id);
        let mut brief = Brief::new("Have the task below done.", &documents);
        brief.quote("The task", "task.md", cx.core.text(cx.run.task));
        let letter = brief.finish(
            "Use the outcome `done`, with where the work is and what is left open, or `blocked`.",
        );
        let continues = super::rest::says_continue(cx.core.text(cx.run.task));
        self.sitting.mail.post(
            cx.core,
            Sender::Person { continues, words: None },
            Haste::Wake,
            &letter,
        );
        self.sitting.request = Some(cx.run.task);
    }

    /// Reminds the lead of what is kept apart from its conversation, which it may have `forgotten`.
    pub(super) fn post_recap(&mut self, cx: &mut Cx<'_>, haste: Haste, forgotten: bool) {
        let mut parts = Vec::new();
        let told = self.sitting.mail.waiting().any(|letter| letter.is_from_person());
        if let Some(request) =
            self.sitting.request.filter(|_| forgotten && self.sitting.on_task && !told)
        {
            parts.push(self.letter(
                cx,
                "A task is in progress.",
                "What the person asked for",
                "request",
                request,
            ));
        }
        parts.extend(self.plan.file.iter().map(|file| format!("The approved plan is in {file}")));
        parts.extend(cx.core.ledger.planning.then(|| "Plan mode is on.".to_owned()));
        let list = cx.core.checklist().filter(|list| list.unfinished().next().is_some());
        parts.extend(list.map(|list| format!("## Your checklist\n\n{}", list.in_words())));
        parts
            .extend(self.helpers_in_words().map(|helpers| format!("## Your helpers\n\n{helpers}")));
        if !parts.is_empty() {
            let text = format!(
                "This is what orrerix has kept for you. It needs no reply.\n\n{}",
                parts.join("\n\n")
            );
            self.sitting.mail.post(cx.core, Sender::Recap, haste, &text);
        }
    }

    /// What the lead is told of a helper that has finished.
    pub(super) fn outcome_letter(
        &mut self,
        cx: &mut Cx<'_>,
        at: usize,
        remark: Option<&str>,
    ) -> String {
        let (documents, name) =
            (cx.core.documents_of(cx.run.id), self.document(&self.helpers[at].id.clone()));
        let (helper, mut outcome) = (&self.helpers[at], None);
        let mut letter = Brief::new("", &documents);
        match &helper.body {
            Body::Workflow(scheduler) => {
                let how = if scheduler.has_failed() { "failed" } else { "completed" };
                let opening =
                    format!("Your workflow `{}` ({}) has {how}.", helper.id, scheduler.name());
                letter = Brief::new(&opening, &documents);
                scheduler.tell_outcome(cx, &mut letter);
            }
            Body::Agent(seat) => {
                if let Some(said) = &seat.said {
                    outcome = Some(said.outcome);
                    cx.write(name.clone(), said.summary);
                    letter = Brief::new(
                        &format!("Your helper `{}` reports `{}`.", helper.id, said.outcome),
                        &documents,
                    );
                    letter.quote("Its report", &name, cx.core.text(said.summary));
                    said.pull_request
                        .iter()
                        .for_each(|it| letter.paragraph(format_args!("Its pull request: {it}")));
                }
            }
        }
        match self.desk(helper.desk) {
            Some(desk) if helper.rights == Role::Worker && desk.dossier.is_saved() => {
                desk.dossier.tell_work(&mut letter);
                desk.dossier.tell_failure(cx.core, &mut letter);
                desk.branch()
                    .into_iter()
                    .for_each(|it| letter.paragraph(format_args!("Its branch is {it}")));
            }
            Some(desk) if helper.rights == Role::Reviewer => {
                desk.dossier.tell_failure(cx.core, &mut letter);
                let left = self.rounds.get().saturating_sub(desk.sent_back) as usize;
                if outcome == Some(ReportOutcome::RequestChanges) && left > 0 {
                    letter.paragraph(format_args!(
                        "You may send this work back {}.",
                        counted(left, "more time")
                    ));
                }
            }
            _ => {}
        }
        remark.into_iter().for_each(|remark| letter.paragraph(remark));
        letter.into_text()
    }

    /// The texts that a helper's brief may carry: first its own tasks, and then the rest.
    fn passages(&self, at: usize) -> [Vec<Passage>; 2] {
        let helper = &self.helpers[at];
        let Some(seat) = helper.seat() else { return Default::default() };
        let first = (seat.first != seat.task).then_some((
            "The task that you were opened with",
            "first",
            seat.first,
        ));
        let mut rest = Vec::new();
        if let Some(desk) = self.desk(helper.desk).filter(|_| helper.rights != Role::Planner) {
            let findings = desk
                .dossier
                .verdict
                .as_ref()
                .filter(|it| it.outcome == ReportOutcome::RequestChanges);
            rest.extend(
                findings.map(|it| ("The findings of the last review", "findings", it.summary)),
            );
            if helper.rights == Role::Reviewer {
                rest.insert(0, ("What the worker was asked to do", "work", desk.task));
                rest.extend(desk.answer.map(|answer| ("The worker's report", "answer", answer)));
            }
        }
        rest.extend(
            seat.casting
                .instructions
                .map(|words| ("The person's instructions", "instructions", words)),
        );
        [first.into_iter().chain([("The task", "task", seat.task)]).collect(), rest]
    }

    /// Makes documents of the texts that the helper's brief will have to cut short.
    pub(super) fn write_long_passages(&self, cx: &mut Cx<'_>, at: usize) {
        for (_, kind, words) in self.passages(at).into_iter().flatten() {
            write_if_long(cx, format!("{}-{kind}.md", self.helpers[at].id), words, INLINE);
        }
    }

    pub(super) fn brief(
        &self,
        core: &Core,
        run: RunId,
        at: usize,
        workspace: &Workspace,
        reader: Briefing,
    ) -> String {
        let (helper, documents) = (&self.helpers[at], core.documents_of(run));
        let (mending, item) =
            helper.seat().map(|seat| (seat.mending, seat.item.as_deref())).unwrap_or_default();
        let mut brief = Brief::new(
            match helper.rights {
                _ if mending => {
                    "A check failed on your work. Mend the cause, and do not weaken the check."
                }
                Role::Worker => "Do the task below, which comes from the lead of this run.",
                Role::Reviewer => {
                    "Review as the lead of this run asks below. Ask for changes only over what blocks the task."
                }
                _ => {
                    "Do the task below, which comes from the lead of this run, and change no file."
                }
            },
            &documents,
        );
        if reader.again {
            brief.resumed();
        }
        let ([mut tasks, rest], from_scratch) = (self.passages(at), reader.fresh || reader.again);
        let known = if reader.fresh { 0 } else { tasks.len().saturating_sub(1) };
        let quote = |brief: &mut Brief<'_>, (heading, kind, words): Passage| {
            brief.quote_short(heading, &format!("{}-{kind}.md", helper.id), core.text(words));
        };
        if from_scratch || !mending {
            tasks.drain(known..).for_each(|passage| quote(&mut brief, passage));
            brief.item(core, item);
            rest.into_iter().for_each(|passage| quote(&mut brief, passage));
        }
        let dossier = self.desk(helper.desk).map(|desk| &desk.dossier);
        match (helper.rights, dossier) {
            (Role::Worker, Some(dossier)) => {
                dossier.tell_leftovers(&mut brief);
                dossier.tell_failure(core, &mut brief);
                dossier.tell_place(&mut brief);
            }
            (Role::Reviewer, Some(dossier)) => {
                dossier.tell_work(&mut brief);
                dossier.tell_failure(core, &mut brief);
            }
            _ => {
                brief.heading("Where");
                brief.paragraph(format_args!("The project is in {}.", workspace.dir));
                if self.plain {
                    brief.paragraph("It is a plain folder, not a git repository.");
                }
            }
        }
        brief.finish(match helper.rights {
            Role::Worker => work_outcomes(workspace),
            Role::Reviewer => REVIEW_OUTCOMES,
            _ => "Use the outcome `done`, with your whole plan or answer as the summary, or `blocked`.",
        })
    }
}
