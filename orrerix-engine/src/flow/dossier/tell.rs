//! What briefs say of a workspace and its work.

use super::Dossier;
use crate::Workspace;
use crate::core::Core;
use crate::flow::brief::Brief;
use crate::text::list;

/// How a reviewer is to report.
pub(in crate::flow) const REVIEW_OUTCOMES: &str = "Use the outcome `approved`; or \
    `request-changes`, with every finding in the summary; or `blocked`.";

/// How a worker in this workspace is to report.
pub(in crate::flow) fn work_outcomes(workspace: &Workspace) -> &'static str {
    if workspace.branch.is_some() {
        "Use the outcome `done`, with a summary of what you changed and ran, or `blocked`. If you \
         opened a pull request, name it in `pull_request`."
    } else {
        "Use the outcome `done`, with a summary that names the files you changed, or `blocked`."
    }
}

impl Dossier {
    /// Where a worker is to work, and what its work must pass.
    pub(in crate::flow) fn tell_place(&self, brief: &mut Brief<'_>) {
        let Some(workspace) = &self.bench.workspace else { return };
        let dir = &workspace.dir;
        brief.heading("Where");
        match &workspace.branch {
            Some(branch) => brief.paragraph(format_args!(
                "Work only in {dir}, a git worktree on the branch {branch}, and stay on that \
                 branch. You may commit; what you leave uncommitted counts as work too."
            )),
            None => brief.paragraph(format_args!(
                "Change the files in {dir} in place. It is a plain folder, not a git repository: \
                 there is no branch, no commit and no pull request."
            )),
        }
        let checks = &self.bench.recipe.checks;
        if !checks.is_empty() {
            let checks = list(checks.iter().map(|check| format!("`{check}`")));
            brief.paragraph(format_args!("After your report, these must pass: {checks}"));
        }
    }

    /// The files that the last review left, for the worker who goes on from it.
    pub(in crate::flow) fn tell_leftovers(&self, brief: &mut Brief<'_>) {
        if !self.leftovers.is_empty() {
            brief.paragraph(format_args!(
                "The review left these new files. Remove any that do not belong to the work: {}",
                self.leftovers
            ));
        }
    }

    /// The check that has failed since all last passed, if one has.
    pub(in crate::flow) fn tell_failure(&self, core: &Core, brief: &mut Brief<'_>) {
        if let Some(failure) = &self.checks.failed {
            brief.heading("The check that failed");
            brief.paragraph(format_args!("`{}` {}.", failure.line, failure.how));
            let log = self.bench.document("check.log");
            brief.quote("The end of its output", &log, core.text(failure.output));
        }
    }

    /// Where a reviewer finds the work, and what is known of it.
    pub(in crate::flow) fn tell_work(&self, brief: &mut Brief<'_>) {
        let Some(workspace) = &self.bench.workspace else { return };
        let (survey, base) = (&self.survey, self.bench.site.base.as_ref());
        brief.heading("The work");
        match base.zip(self.work()) {
            Some((base, tree)) => brief.paragraph(format_args!(
                "It is in {}, committed or not. This shows all of it, new files too: \
                 `git diff {} {tree}`",
                workspace.dir, base.commit
            )),
            None => brief.paragraph(format_args!(
                "It is in {}, a plain folder with no git and no diff. Read the files there.",
                workspace.dir
            )),
        }
        match survey.stat {
            Some(stat) if stat.files > 0 => {
                brief.paragraph(format_args!("It changes {stat}: {}", survey.files));
            }
            Some(_) => brief.paragraph("It changes no file."),
            None => {}
        }
        if let Some((before, now)) = self.after_review.as_ref().zip(self.work()) {
            if survey.since_review.is_empty() {
                brief.paragraph("Nothing has changed since the last review.");
            } else {
                brief.paragraph(format_args!("Since the last review: {}", survey.since_review));
                base.iter()
                    .for_each(|_| brief.paragraph(format_args!("See `git diff {before} {now}`")));
            }
        }
        if self.passed().is_some() {
            let checks = list(self.bench.recipe.checks.iter().map(|check| format!("`{check}`")));
            brief.paragraph(format_args!(
                "orrerix ran these checks on it, and they passed: {checks}"
            ));
        } else if self.checks.failed.is_none() {
            brief.paragraph("No checks were run on it.");
        }
        if !survey.tests_touched.is_empty() {
            brief.paragraph(format_args!(
                "It changes or deletes these tests or check scripts. Make sure that none was \
                 weakened: {}",
                survey.tests_touched
            ));
        }
    }
}
