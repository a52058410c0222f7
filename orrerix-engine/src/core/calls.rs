//! An agent's calls of our own tools.

use super::{Cause, Cx, Excuse, Said, Trouble, TurnEnd};
use crate::text::{self, quote};
use crate::{
    Fact, HoldReason, MAX_TEXT, Message, PaneId, PaneRole, Refusal, Report, ReportOutcome,
    ResultSchema, ToolCall, ToolReply, ToolSpec,
};

/// How many wrong reports of one turn are refused before the run holds.
const WRONG_REPORTS: u8 = 3;
/// How many messages a run keeps. `messages.md` is written anew for each.
const MESSAGES: usize = 100;
const MESSAGE_CHARS: usize = 20_000;

pub(super) const MENDING: &str =
    "Only the shape of your answer is left to mend, so you may use no tool but `report`.";

impl Cx<'_> {
    /// Sees that the pane's agent may make this call at all.
    pub(crate) fn admit(&self, pane: PaneId, call: &ToolCall) -> Result<(), Refusal> {
        self.agent(pane).filter(|_| self.life(pane).is_open()).ok_or(Refusal::PaneNotOpen(pane))?;
        self.ensure_unfinished()?;
        let mending = self.turn_of(pane).is_some_and(|turn| turn.known && turn.mending);
        match call {
            ToolCall::Report(_) => Ok(()),
            _ if mending => Err(Refusal::BadCall(MENDING.to_owned())),
            _ => Ok(()),
        }
    }

    /// Answers the calls that every agent may make.
    pub(crate) fn call(&mut self, pane: PaneId, call: ToolCall) -> Result<ToolReply, Refusal> {
        let role = self.role(pane).ok_or(Refusal::PaneNotOpen(pane))?;
        match call {
            ToolCall::Report(report) => self.report(pane, role, report).map(ToolReply::from),
            ToolCall::Message(message) => self.message(pane, role, &message).map(ToolReply::from),
            _ => {
                let tools = ToolSpec::of(role).into_iter().map(|tool| tool.name);
                let own = text::list(tools);
                Err(Refusal::BadCall(format!("a {role} does not have this tool; yours are {own}")))
            }
        }
    }

    /// Notes that a call of the pane's agent has been accepted.
    pub(crate) fn called(&mut self, pane: PaneId) {
        self.touch(pane);
        if let Some(agent) = self.agent_mut(pane) {
            agent.toolless = false;
        }
    }

    /// Whether the pane's agent has been briefed for a turn, and has not ended it.
    pub(crate) fn is_at_work(&self, pane: PaneId) -> bool {
        self.turn_of(pane).is_some_and(|turn| turn.known && turn.end.is_none())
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
        let parked = self.turn_of(pane).is_some_and(|turn| turn.excuse == Some(Excuse::PlanMode));
        if parked && outcome == ReportOutcome::Blocked {
            self.agent_mut(pane).into_iter().for_each(|agent| agent.resting = true);
            return Ok("Stop here. You keep your turn, and are briefed again when Plan mode ends.");
        }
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
        self.keep_message(pane, role, sent)?;
        self.turn_mut(pane).into_iter().for_each(|turn| turn.stalled = true);
        let detail = format!("The {role} says: {}", quote(&sent.text));
        self.hold(Trouble::new(HoldReason::Message, detail));
        Ok("The person has been told, and the run is held for them. You still hold any turn that \
            you had. Go on with what does not depend on their answer, or stop and wait.")
    }

    /// Adds a message to the journal and to `messages.md`.
    pub(crate) fn keep_message(
        &mut self,
        pane: PaneId,
        role: PaneRole,
        sent: &Message,
    ) -> Result<(), Refusal> {
        let words = sent.text.trim();
        let refuse = |why: String| Err(Refusal::BadCall(why));
        if words.is_empty() {
            return refuse("the message is empty; say what its reader should know".to_owned());
        } else if text::head(words, MESSAGE_CHARS).is_some() {
            return refuse(format!("a message may have {MESSAGE_CHARS} characters; shorten it"));
        } else if self.run.messages.len() >= MESSAGES {
            return refuse(format!("this run has had {MESSAGES} messages; use `report`"));
        }
        let number = self.run.messages.len() + 1;
        let kept = self.core.keep_text(&format!("## {number}. From the {role}\n\n{words}\n\n"));
        self.run.messages.push(kept);
        self.write_parts("messages.md".to_owned(), self.run.messages.clone());
        self.record(Fact::Message { pane, role, text: quote(words) });
        Ok(())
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
