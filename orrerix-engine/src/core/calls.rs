//! An agent's calls of our own tools.

use super::{Cause, Cx, Said, Trouble, TurnEnd};
use crate::text::{self, quote};
use crate::{
    Fact, HoldReason, MAX_TEXT, Message, PaneId, PaneRole, Refusal, Report, ReportOutcome,
    ResultSchema, RunWorkflow, ToolCall, ToolReply,
};

/// How many wrong reports of one turn are refused before the run holds.
const WRONG_REPORTS: u8 = 3;
/// How many messages a run keeps. `messages.md` is written anew for each.
const MESSAGES: usize = 100;
const MESSAGE_CHARS: usize = 20_000;

pub(super) const MENDING: &str =
    "Only the shape of your answer is left to mend, so you may use no tool but `report`.";

impl Cx<'_> {
    /// Answers a call. `nest` is the flow's own answer to `run_workflow`.
    pub(crate) fn call(
        &mut self,
        pane: PaneId,
        call: ToolCall,
        nest: impl FnOnce(&mut Self, RunWorkflow) -> Result<&'static str, Refusal>,
    ) -> Result<ToolReply, Refusal> {
        let open = self.agent(pane).filter(|_| self.life(pane).is_open());
        let role = open.and(self.role(pane)).ok_or(Refusal::PaneNotOpen(pane))?;
        self.ensure_unfinished()?;
        let turn = self.turn_of(pane).filter(|turn| turn.known);
        let (mending, at_work) =
            (turn.is_some_and(|it| it.mending), turn.is_some_and(|it| it.end.is_none()));
        let result = match call {
            ToolCall::Report(report) => self.report(pane, role, report)?,
            _ if mending => return Err(Refusal::BadCall(MENDING.to_owned())),
            ToolCall::Message(message) => self.message(pane, role, &message)?,
            ToolCall::RunWorkflow(request) if at_work => nest(self, request)?,
            ToolCall::RunWorkflow(_) => {
                return Err(Refusal::BadCall("you do not hold a turn".to_owned()));
            }
            _ => return Err(Refusal::BadCall("only a lead has this tool".to_owned())),
        };
        self.touch(pane);
        Ok(result.into())
    }

    fn report(
        &mut self,
        pane: PaneId,
        role: PaneRole,
        report: Report,
    ) -> Result<&'static str, Refusal> {
        if !self.turn_of(pane).is_some_and(|turn| turn.known) {
            return Err(Refusal::NotYourTurn);
        }
        let outcome = check(role, &report).map_err(|why| self.wrong_report(pane, role, why))?;
        let schema = self.agent(pane).and_then(|agent| agent.schema.as_ref());
        let mut summary = report.summary.as_str();
        if let Some(schema) = schema.filter(|_| outcome == ReportOutcome::Done) {
            if let Err(why) = schema.check(summary) {
                self.turn_mut(pane).into_iter().for_each(|turn| turn.mending = true);
                return Err(self.wrong_report(
                    pane,
                    role,
                    format!("the summary does not fit the schema: {why}"),
                ));
            }
            summary = ResultSchema::json_of(summary);
        }
        let pull_request = report.pull_request.filter(|name| !name.trim().is_empty());
        let said = Said { outcome, summary: self.core.keep_text(summary), pull_request };
        self.record(Fact::Reported { pane, role, outcome, summary: quote(summary) });
        // A request that has blocked the agent is still worth an answer.
        if outcome != ReportOutcome::Blocked {
            self.drop_requests(pane);
        }
        self.agent_mut(pane).into_iter().for_each(|agent| agent.calls.clear());
        if let Some(turn) = self.turn_mut(pane) {
            turn.end = Some(TurnEnd::Report(said));
        }
        Ok(if self.run.hold.is_some() {
            "The run is held. Your report is kept, and is used when it resumes. Stop here."
        } else {
            "Reported. Stop here and change nothing more; a new brief comes if you are needed."
        })
    }

    fn wrong_report(&mut self, pane: PaneId, role: PaneRole, why: String) -> Refusal {
        let count = self.turn_mut(pane).map_or(0, |turn| {
            turn.wrong_reports = turn.wrong_reports.saturating_add(1);
            turn.wrong_reports
        });
        if count <= WRONG_REPORTS {
            return Refusal::BadCall(format!("{why}. You still hold the turn; report again"));
        }
        let detail = format!("The {role} sent {count} reports that could not be used: {why}.");
        self.trouble(
            pane,
            Trouble::new(HoldReason::AgentError, detail).caused(Cause::WrongReports),
        );
        Refusal::BadCall(format!("{why}. That was your last chance; stop here"))
    }

    fn message(
        &mut self,
        pane: PaneId,
        role: PaneRole,
        sent: &Message,
    ) -> Result<&'static str, Refusal> {
        let words = sent.text.trim();
        let refuse = |why: String| Err(Refusal::BadCall(why));
        if words.is_empty() {
            return refuse("the message is empty; say what the person should know".to_owned());
        } else if text::head(words, MESSAGE_CHARS).is_some() {
            return refuse(format!("a message may have {MESSAGE_CHARS} characters; shorten it"));
        } else if self.run.messages.len() >= MESSAGES {
            return refuse(format!("this run has had {MESSAGES} messages; use `report`"));
        }
        let number = self.run.messages.len() + 1;
        let kept = self.core.keep_text(&format!("## {number}. From the {role}\n\n{words}\n\n"));
        self.run.messages.push(kept);
        self.write_parts("messages.md".to_owned(), self.run.messages.clone());
        self.turn_mut(pane).into_iter().for_each(|turn| turn.stalled = true);
        self.record(Fact::Message { pane, role, text: quote(words) });
        self.hold(Trouble::new(HoldReason::Message, format!("The {role} says: {}", quote(words))));
        Ok("The person has been told, and the run is held for them. You still hold any turn that \
            you had. Go on with what does not depend on their answer, or stop and wait.")
    }
}

fn check(role: PaneRole, report: &Report) -> Result<ReportOutcome, String> {
    let allowed = ReportOutcome::of(role);
    let outcome = report.outcome.parse().ok().filter(|outcome| allowed.contains(outcome));
    let outcome = outcome.ok_or_else(|| {
        let word = text::title(&report.outcome);
        format!("a {role} cannot report `{word}`; its outcomes are {}", text::list(allowed))
    })?;
    let one_line = |name: &String| name.len() <= 500 && !name.trim().contains(char::is_control);
    let blank = report.summary.trim().is_empty();
    if report.summary.len() > MAX_TEXT {
        Err("the summary is longer than 1 MiB".to_owned())
    } else if !report.pull_request.iter().all(one_line) {
        Err("`pull_request` must be one URL or number".to_owned())
    } else if blank && outcome == ReportOutcome::RequestChanges {
        Err("the summary is empty, and must list your findings".to_owned())
    } else if blank && (role, outcome) == (PaneRole::Planner, ReportOutcome::Done) {
        Err("the summary is empty, and must be the whole plan".to_owned())
    } else {
        Ok(outcome)
    }
}
