//! The calls of a lead, and those of its helpers.

use super::Lead;
use super::attend::presume_resting;
use super::helper::{Body, Helper};
use super::mail::{Haste, Sender};
use super::spawn::{check_text, ensure_not_held};
use crate::core::{Core, Cx, Excuse};
use crate::flow::brief::INLINE;
use crate::text::{head, list, title};
use crate::{
    Attendance, HelperStatus, PaneId, Refusal, ReportOutcome, SendInput, ToolCall, ToolReply,
};

/// How much text a conversation may have kept, before its lead can add no more.
const TEXT_MIB: usize = 256;
/// How often one task may be added to. The whole of it is kept anew each time.
const ADDITIONS: u8 = 100;

/// What an id names: a helper by its place, or one step of its workflow.
pub(super) type Target = (usize, Option<u32>);

impl Lead {
    pub(super) fn lead_calls(
        &mut self,
        cx: &mut Cx<'_>,
        pane: PaneId,
        call: ToolCall,
    ) -> Result<ToolReply, Refusal> {
        use ToolCall::{Fanout, RunWorkflow, SpawnAgent, WriteTasks};
        if matches!(call, SpawnAgent(_) | Fanout(_) | RunWorkflow(_) | WriteTasks(_)) {
            cx.ensure_not_planning(pane)?;
        }
        ensure_room(cx.core, &call)?;
        let reply = match call {
            ToolCall::Report(ref report) => {
                if report.outcome == ReportOutcome::Done.as_str() {
                    self.ensure_nothing_open().map_err(Refusal::BadCall)?;
                }
                return cx.call(pane, call);
            }
            ToolCall::Message(_) => {
                let (was_held, reply) = (cx.run.needs_resume().is_some(), cx.call(pane, call)?);
                if !was_held {
                    self.claim_hold(cx, true);
                }
                return Ok(reply);
            }
            ToolCall::ProposePlan(proposal) => {
                return self
                    .propose(cx, pane, &proposal.plan)
                    .map(Into::into)
                    .map_err(Refusal::BadCall);
            }
            SpawnAgent(request) => self.spawn(cx, vec![request]),
            Fanout(fanout) => self.spawn(cx, fanout.agents),
            RunWorkflow(request) => self.start_workflow(cx, request),
            ToolCall::SendInput(input) => self.send_input(cx, input).map(Into::into),
            ToolCall::GetOutput(which) => self.output(cx.core, &which.id),
            ToolCall::CloseAgent(which) => {
                self.close_helper(cx, &which.id).map(|()| "It is closed. Its work is kept.".into())
            }
            ToolCall::ListAgents => Ok(ToolReply {
                agents: Some(self.helpers.iter().map(|it| self.helper_view(it, false)).collect()),
                ..self.helpers_in_words().unwrap_or("You have no helpers.".to_owned()).into()
            }),
            WriteTasks(tasks) => cx.write_checklist(tasks).map(|()| {
                self.sitting.continuing.current = true;
                checklist(cx.core)
            }),
            ToolCall::ReadTasks => Ok(checklist(cx.core)),
        };
        let reply = reply.map_err(Refusal::BadCall)?;
        presume_resting(cx, pane, false);
        self.sitting.stopped = None;
        Ok(reply)
    }

    pub(super) fn helper_calls(
        &mut self,
        cx: &mut Cx<'_>,
        pane: PaneId,
        call: ToolCall,
    ) -> Result<ToolReply, Refusal> {
        let owner = self.helpers.iter().position(|it| it.panes(cx.core).any(|own| own == pane));
        match (owner.map(|at| &mut self.helpers[at]), call) {
            (Some(Helper { body: Body::Workflow(scheduler), .. }), call) => {
                scheduler.call(cx, pane, call)
            }
            (Some(helper), ToolCall::Message(message)) => {
                cx.keep_message(pane, helper.rights.into(), &message)?;
                let id = helper.id.clone();
                let letter = format!(
                    "Your helper `{id}` says this. Answer with `send_input`.\n\n{}",
                    message.text
                );
                self.sitting.mail.post(cx.core, Sender::Helper(id), Haste::Wake, &letter);
                cx.turn_mut(pane)
                    .into_iter()
                    .for_each(|turn| _ = turn.excuse.get_or_insert(Excuse::Asked));
                Ok("Your lead has been told. Go on with what does not depend on its answer, or \
                    stop and wait for that."
                    .into())
            }
            (_, call) => cx.call(pane, call),
        }
    }

    /// A task must not end over work that is under way, or over what the lead has not read.
    fn ensure_nothing_open(&self) -> Result<(), String> {
        let at_work = list(self.helpers.iter().filter(|it| it.is_at_work()).map(|it| &it.id));
        let is_news = |from: &Sender| match from {
            Sender::Person { .. } => self.attendance == Attendance::Headless,
            other => matches!(other, Sender::Helper(_)),
        };
        if !at_work.is_empty() {
            Err(format!(
                "these helpers are still at work: {at_work}; end your turn and wait for them, or close them"
            ))
        } else if self.plan.is_pending() {
            Err("your plan waits for the person; end your turn".to_owned())
        } else if self
            .sitting
            .mail
            .waiting()
            .any(|it| it.haste != Haste::Aside && is_news(&it.from))
        {
            Err("a report or a message has come that you have not read; end your turn to get it"
                .to_owned())
        } else {
            Ok(())
        }
    }

    /// The place of the helper with this id.
    pub(super) fn find(&self, id: &str) -> Result<usize, String> {
        self.helpers.iter().position(|helper| helper.id == id.trim()).ok_or_else(|| {
            let ids = list(self.helpers.iter().rev().map(|helper| &helper.id));
            let known = if ids.is_empty() {
                "none has been opened".to_owned()
            } else {
                format!("the ids are: {ids}")
            };
            format!("there is no helper `{}`; {known}", title(id))
        })
    }

    fn target(&self, core: &Core, id: &str) -> Result<Target, String> {
        let Some((workflow, _)) = id.split_once('/') else { return Ok((self.find(id)?, None)) };
        let at = self.find(workflow)?;
        let step = self.helpers[at].workflow().and_then(|it| it.step_named(core, id.trim()));
        let unknown = || {
            format!(
                "there is no step `{}`; `get_output` on `{workflow}` lists its steps",
                title(id)
            )
        };
        Ok((at, Some(step.ok_or_else(unknown)?)))
    }

    fn send_input(
        &mut self,
        cx: &mut Cx<'_>,
        SendInput { id, text }: SendInput,
    ) -> Result<&'static str, String> {
        let (at, step) = self.target(cx.core, &id)?;
        ensure_not_held(cx)?;
        check_text("text", &text)?;
        let helper = &self.helpers[at];
        let Some(seat) = helper.seat() else {
            let view = step.and_then(|step| helper.workflow()?.step_view(cx.core, step, false));
            let pane = view.and_then(|view| view.pane).filter(|pane| cx.is_at_work(*pane));
            let pane =
                pane.ok_or("of a workflow, only a step whose agent is at work takes input")?;
            self.tell_helper(cx, pane, &text);
            return Ok("The step has been told.");
        };
        let (before, pane, at_work) = (seat.task, seat.pane, helper.is_at_work());
        let reported = pane.and_then(|pane| cx.turn_of(pane)).filter(|turn| turn.has_report());
        if reported.is_some_and(|turn| turn.is_blocked()) {
            return Err(format!(
                "`{id}` is blocked until the person answers its request; end your turn and wait, or close it"
            ));
        } else if reported.is_some() || helper.status == HelperStatus::Checking {
            return Err(format!("`{id}` has just reported; end your turn, and read that first"));
        } else if at_work && seat.additions >= ADDITIONS {
            return Err(format!(
                "one task may be added to {ADDITIONS} times; end your turn, and wait for its report"
            ));
        }
        let task =
            if at_work { format!("{}\n\n{text}", cx.core.text(before)) } else { text.clone() };
        check_text("text", &task)?;
        if !at_work && !pane.is_some_and(|pane| cx.life(pane).is_open()) {
            self.ensure_places(cx, 1)?;
        }
        self.begin_task(cx);
        let (task, helper) = (cx.core.keep_text(&task), &mut self.helpers[at]);
        if let Some(seat) = helper.seat_mut() {
            seat.first = if seat.first == seat.task && at_work { task } else { seat.first };
            seat.additions = if at_work { seat.additions + 1 } else { 0 };
            (seat.task, seat.mending) = (task, seat.mending && at_work);
        }
        if !at_work {
            helper.title = title(&text);
            helper.set(cx, HelperStatus::Waiting, &text);
            return Ok("It has this as its next task. End your turn; its report comes to you.");
        }
        self.desks.iter_mut().filter(|desk| desk.task == before).for_each(|desk| desk.task = task);
        self.write_long_passages(cx, at);
        pane.into_iter().for_each(|pane| self.tell_helper(cx, pane, &text));
        Ok("It is told this as part of the task that it is on.")
    }

    fn tell_helper(&mut self, cx: &mut Cx<'_>, pane: PaneId, text: &str) {
        let words = cx.core.keep_text(text);
        let opening = "The lead adds this to your task. You must still end by calling `report`.";
        let letter = self.letter(cx, opening, "From the lead", "input", words);
        if cx.tell(pane, letter) {
            cx.turn_mut(pane)
                .into_iter()
                .for_each(|turn| _ = turn.excuse.take_if(|it| *it == Excuse::Asked));
        }
    }

    /// What it gives is not sent again as mail.
    fn output(&mut self, core: &Core, id: &str) -> Result<ToolReply, String> {
        let (at, step) = self.target(core, id)?;
        let helper = &self.helpers[at];
        if let Some(step) = step.and_then(|step| helper.workflow()?.step_view(core, step, false)) {
            let words = step.answer.or(step.error).unwrap_or_default();
            let words = head(&words, 5 * INLINE).unwrap_or(&words);
            let result = format!("`{}` is {}.\n\n{words}", step.id, step.status);
            return Ok(ToolReply { screen_of: step.pane, ..result.trim_end().into() });
        }
        let mut words = vec![format!("`{}` is {}.", helper.id, helper.status)];
        let steps = helper.workflow().into_iter().flat_map(|it| it.step_views(core, false));
        let steps = list(steps.map(|step| format!("`{}` {}", step.id, step.status)));
        words.extend((!steps.is_empty()).then(|| format!("Its steps: {steps}")));
        let mut letters = self.sitting.mail.take_from(&helper.id);
        if letters.is_empty() && !helper.is_at_work() {
            letters.extend(helper.outcome);
        }
        words.extend(letters.into_iter().map(|letter| core.text(letter).to_owned()));
        let (agents, screen_of) = (Some(vec![self.helper_view(helper, false)]), helper.pane());
        Ok(ToolReply { agents, screen_of, ..words.join("\n\n").into() })
    }

    /// Closes a helper, cancels a workflow, or fails one of its steps.
    pub(super) fn close_helper(&mut self, cx: &mut Cx<'_>, id: &str) -> Result<(), String> {
        let (at, step) = self.target(cx.core, id)?;
        let helper = &mut self.helpers[at];
        match &mut helper.body {
            Body::Workflow(scheduler) if step.is_some() => {
                scheduler.cancel(cx, step, "it was closed")
            }
            _ if helper.status == HelperStatus::Closed => {}
            _ => helper.close(cx),
        }
        Ok(())
    }

    /// One line for each helper, if there is any.
    pub(super) fn helpers_in_words(&self) -> Option<String> {
        let line = |helper: &Helper| {
            let branch = self.desk(helper.desk).and_then(|desk| desk.branch());
            let branch = branch.map(|branch| format!(", on {branch}")).unwrap_or_default();
            format!("- `{}` is {}{branch}: {}", helper.id, helper.status, helper.title)
        };
        Some(self.helpers.iter().map(line).collect::<Vec<_>>().join("\n"))
            .filter(|it| !it.is_empty())
    }
}

/// A lead that has used up its room can still read, close its helpers and say how things stand.
fn ensure_room(core: &Core, call: &ToolCall) -> Result<(), Refusal> {
    use ToolCall::{Fanout, ProposePlan, Report, RunWorkflow, SendInput, SpawnAgent};
    let adds = match call {
        Report(report) => head(&report.summary, 2_000).is_some(),
        SpawnAgent(_) | Fanout(_) | RunWorkflow(_) | SendInput(_) | ProposePlan(_) => true,
        _ => false,
    };
    if adds && core.text_bytes >= TEXT_MIB << 20 {
        return Err(Refusal::BadCall(format!(
            "one conversation may keep {TEXT_MIB} MiB of text; report in a few lines, and ask the \
             person to start a new one"
        )));
    }
    Ok(())
}

fn checklist(core: &Core) -> ToolReply {
    let list = core.checklist();
    ToolReply {
        goal: list.map(|list| list.goal.clone()),
        tasks: Some(list.map(|list| list.items.clone()).unwrap_or_default()),
        ..list.map_or("The checklist is empty.".to_owned(), |list| list.in_words()).into()
    }
}
