//! A lead's plan: proposed, answered by a person, saved, and started on.

use serde::{Deserialize, Serialize};

use super::Lead;
use super::attend::presume_resting;
use super::mail::{Haste, Sender};
use crate::core::{Answer, Cx};
use crate::flow::brief::{Brief, plan_question};
use crate::id::TextId;
use crate::text::{quote, slug, title};
use crate::{Attendance, FsPath, Job, JobId, JobOutput, MAX_TEXT, PaneId, PlanMode, RequestId};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Plan {
    pending: Option<Pending>,
    /// The file of the plan that was last approved.
    pub(super) file: Option<FsPath>,
    /// How many have been approved in this run.
    approved: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Pending {
    Proposed { text: TextId, gate: Option<RequestId> },
    Saving { text: TextId, fresh: bool, job: Option<JobId> },
}

impl Plan {
    pub(super) fn carried_on(&self) -> Self {
        Self { file: self.file.clone(), ..Self::default() }
    }

    /// Whether a proposal waits for a person, or the lead is about to be told to start on one.
    pub(super) fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    pub(super) fn is_starting(&self) -> bool {
        matches!(self.pending, Some(Pending::Saving { .. }))
    }

    pub(super) fn gate(&self) -> Option<RequestId> {
        match self.pending {
            Some(Pending::Proposed { gate, .. }) => gate,
            _ => None,
        }
    }

    /// Takes back a proposal that has not been answered.
    pub(super) fn withdraw(&mut self, cx: &mut Cx<'_>) {
        if let Some(Pending::Proposed { gate, .. }) = self.pending
            && cx.run.requests.iter().all(|request| Some(request.id) != gate || request.is_open())
        {
            cx.withdraw_gate(gate);
            self.pending = None;
        }
    }
}

impl Lead {
    pub(super) fn propose(
        &mut self,
        cx: &mut Cx<'_>,
        pane: PaneId,
        plan: &str,
    ) -> Result<&'static str, String> {
        if !cx.core.ledger.planning {
            return Err(
                "Plan mode is off, so no plan waits for approval; go on with the task, or \
                ask the person in your reply"
                    .to_owned(),
            );
        } else if plan.trim().is_empty() || plan.len() > MAX_TEXT {
            return Err("`plan` must be the whole plan, in at most 1 MiB".to_owned());
        }
        self.plan.withdraw(cx);
        if self.plan.is_pending() {
            return Err(
                "the person has answered your last proposal; end your turn to hear how".to_owned()
            );
        }
        let text = cx.core.keep_text(plan);
        cx.write("plan.md", text);
        self.plan.pending = Some(Pending::Proposed { text, gate: None });
        presume_resting(cx, pane, true);
        Ok("The plan has been put to the person. End your turn; you are told if they approve it.")
    }

    pub(super) fn follow_plan(&mut self, cx: &mut Cx<'_>, pane: PaneId) -> Option<()> {
        if let Some(Pending::Proposed { text, gate }) = &mut self.plan.pending {
            let text = *text;
            let answer = cx.gate(gate, "plan", |cx| plan_question(cx, text))?;
            self.plan.pending = None;
            match answer {
                Answer::Approved { fresh } => self.approve_plan(cx, text, fresh),
                Answer::Rejected { why } => self.keep_planning(cx, why),
            }
        }
        let Some(Pending::Saving { text, fresh, job }) = &mut self.plan.pending else {
            return None;
        };
        let (text, fresh, words) = (*text, *fresh, cx.core.text(*text).to_owned());
        let name = format!("{}-{}-{}", slug(&title(&words)), cx.run.id, self.plan.approved);
        self.plan.file =
            match cx.job(&cx.core.own_site(), job, || Job::SavePlan { name, text: words })? {
                Ok(JobOutput::PlanSaved(file)) => Some(file),
                other => {
                    let why = quote(&other.err().unwrap_or_default());
                    cx.remark(format!("the plan could not be saved in the project: {why}"));
                    None
                }
            };
        self.plan.pending = None;
        self.start_on_plan(cx, pane, text, fresh);
        Some(())
    }

    fn approve_plan(&mut self, cx: &mut Cx<'_>, text: TextId, fresh: bool) {
        cx.set_planning(false);
        cx.clear_checklist();
        self.helpers.iter_mut().for_each(|helper| helper.unlink(cx.core));
        self.plan.approved += 1;
        self.plan.pending = Some(Pending::Saving { text, fresh, job: None });
    }

    fn start_on_plan(&mut self, cx: &mut Cx<'_>, pane: PaneId, text: TextId, fresh: bool) {
        let documents = cx.core.documents_of(cx.run.id);
        let mut letter = Brief::new("Implement the plan.", &documents);
        letter.paragraph("The person has approved it, and Plan mode is off.");
        self.plan
            .file
            .iter()
            .for_each(|file| letter.paragraph(format_args!("It is saved in {file}")));
        if fresh {
            letter.quote("The plan", "plan.md", cx.core.text(text));
            cx.replace_agent(pane, self.agent.clone());
            cx.standing_turn(pane);
            self.sitting.request = Some(text);
        }
        let mail = &mut self.sitting.mail;
        mail.forget(&Sender::PlanMode);
        mail.post(
            cx.core,
            Sender::Person { continues: false, words: None },
            Haste::Wake,
            &letter.into_text(),
        );
    }

    fn keep_planning(&mut self, cx: &mut Cx<'_>, why: Option<TextId>) {
        let opening = "The person has not approved your plan, and Plan mode stays on.";
        let (from, letter) = match why {
            // The next letter about Plan mode must not replace the person's own words.
            Some(why) => (
                Sender::Person { continues: false, words: None },
                self.letter(cx, opening, "What they say", "objection", why),
            ),
            None if self.attendance == Attendance::Headless => {
                (Sender::PlanMode, format!("{opening} Propose a better one."))
            }
            // A person who is there will say what they want changed. A letter would go into the
            // turn that they begin, and be read as their answer to the proposal that it makes.
            None => return,
        };
        self.sitting.mail.post(cx.core, from, Haste::Wake, &letter);
    }

    pub(super) fn switch_plan_mode(&mut self, cx: &mut Cx<'_>, mode: PlanMode) {
        self.plan.file.take_if(|_| mode == PlanMode::Clear);
        let on = mode == PlanMode::Enter;
        if cx.core.ledger.planning == on {
            return;
        }
        cx.set_planning(on);
        self.plan.withdraw(cx);
        let text = if on {
            "The person has turned Plan mode on. Until it ends, you and your helpers can only read, \
             and you can open none. Look into what they ask, and call `propose_plan`."
        } else {
            "The person has turned Plan mode off without approving a plan. You can open helpers \
             again, and those that it stopped go on by themselves."
        };
        let wakes = !on && self.sitting.on_task && !self.has_helpers_at_work();
        self.sitting.mail.post(
            cx.core,
            Sender::PlanMode,
            if wakes { Haste::Wake } else { Haste::Aside },
            text,
        );
    }
}
