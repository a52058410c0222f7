//! What each role of a Steps run is told for a turn.

use super::{Assignment, Stage, Steps};
use crate::core::{Briefing, Core};
use crate::flow::brief::Brief;
use crate::flow::dossier::{REVIEW_OUTCOMES, work_outcomes};
use crate::id::TextId;
use crate::{Role, RunId, Workspace};

/// One brief of one run, being written.
struct Writer<'a> {
    steps: &'a Steps,
    core: &'a Core,
    workspace: &'a Workspace,
    task: TextId,
    reader: Briefing,
    brief: Brief<'a>,
}

impl Steps {
    /// The brief for the role that has the turn at this stage.
    pub(super) fn brief(
        &self,
        core: &Core,
        run: RunId,
        task: TextId,
        workspace: &Workspace,
        reader: Briefing,
    ) -> String {
        let documents = core.documents_of(run);
        let brief = Brief::new(self.opening(), &documents);
        let mut writer = Writer { steps: self, core, workspace, task, reader, brief };
        if reader.again {
            writer.brief.resumed();
        }
        let how_to_report = match self.progress.stage {
            Stage::Plan { objection } => writer.plan(objection),
            Stage::Work(assignment) => writer.work(assignment),
            _ => writer.review(),
        };
        writer.persons_words(self.role());
        writer.brief.finish(how_to_report)
    }

    fn opening(&self) -> &'static str {
        match self.progress.stage {
            Stage::Plan { .. } if self.progress.plans_rejected > 0 => {
                "The person has rejected your plan. Write a better one, and change no file."
            }
            Stage::Plan { .. } => "Write a plan for the task below, and change no file.",
            Stage::Work(Assignment::Task) => "Do the task below.",
            Stage::Work(Assignment::Findings) => {
                "The reviewer has asked for changes. Mend each finding, or say why it is mistaken."
            }
            Stage::Work(Assignment::FailedCheck) => {
                "A check failed on your work. Mend the cause, and do not weaken the check."
            }
            Stage::Work(Assignment::SentBack) => {
                "The person has given the turn back to you before a verdict. Go on with the task."
            }
            _ if self.progress.findings.is_some() => {
                "Review the work again. See whether the earlier findings are dealt with, and ask \
                 for changes only over what blocks the task."
            }
            _ => "Review the work on the task below. Ask for changes only over what blocks it.",
        }
    }
}

impl Writer<'_> {
    fn plan(&mut self, objection: Option<TextId>) -> &'static str {
        self.task_and_plan();
        if let Some(why) = objection {
            self.brief.quote_short("Why it was rejected", "objection.md", self.core.text(why));
        }
        self.brief.heading("Where");
        self.brief.paragraph(format_args!("The project is in {}.", self.workspace.dir));
        if self.workspace.branch.is_none() {
            self.brief.paragraph("It is a plain folder, not a git repository.");
        }
        "Use the outcome `done`, with the whole plan as the summary, or `blocked`."
    }

    fn work(&mut self, assignment: Assignment) -> &'static str {
        let dossier = &self.steps.dossier;
        let from_scratch = self.reader.fresh || self.reader.again || assignment == Assignment::Task;
        if from_scratch {
            self.task_and_plan();
        }
        if from_scratch || assignment == Assignment::Findings {
            self.findings("The reviewer's findings");
            dossier.tell_leftovers(&mut self.brief);
        }
        dossier.tell_failure(self.core, &mut self.brief);
        if from_scratch {
            dossier.tell_place(&mut self.brief);
        }
        work_outcomes(self.workspace)
    }

    fn review(&mut self) -> &'static str {
        let progress = &self.steps.progress;
        self.task_and_plan();
        self.findings("The earlier findings");
        match progress.answer {
            Some(answer) => self.brief.quote(
                "The worker's report",
                &format!("report-{}.md", progress.reports),
                self.core.text(answer),
            ),
            None => {
                self.brief.heading("The worker's report");
                self.brief.paragraph("There is none: the person sent the work to you unfinished.");
            }
        }
        self.steps.dossier.tell_work(&mut self.brief);
        if let Some(pull_request) = &progress.pull_request {
            self.brief.paragraph(format_args!(
                "The worker opened the pull request {pull_request} for it. Post your review there \
                 too, as a comment, before you report."
            ));
        }
        REVIEW_OUTCOMES
    }

    fn task_and_plan(&mut self) {
        if self.reader.fresh {
            for (number, task) in (1..).zip(&self.steps.earlier_tasks) {
                let document = format!("earlier-task-{number}.md");
                let title = "An earlier task, whose work so far is in this folder";
                self.brief.quote_short(title, &document, self.core.text(*task));
            }
        }
        self.brief.quote("The task", "task.md", self.core.text(self.task));
        if let Some(plan) = self.steps.progress.plan {
            self.brief.quote("The plan", "plan.md", self.core.text(plan));
        }
    }

    fn findings(&mut self, title: &str) {
        if let Some(findings) = self.steps.progress.findings {
            let document = format!("round-{}.md", self.steps.progress.reviews);
            self.brief.quote(title, &document, self.core.text(findings));
        }
    }

    /// The step's added instructions, and the notes that this reader has not yet acted on.
    fn persons_words(&mut self, role: Role) {
        let Some(seat) = self.steps.seat(role) else { return };
        if let Some(words) = seat.casting.instructions {
            let (title, document) =
                ("The person's instructions", format!("{role}-instructions.md"));
            self.brief.quote_short(title, &document, self.core.text(words));
        }
        let known = if self.reader.fresh { 0 } else { seat.notes_done };
        self.steps.progress.notes.tell(self.core, &mut self.brief, known);
    }
}
