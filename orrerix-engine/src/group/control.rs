//! A person's controls.

use super::{Group, Pass};
use crate::core::Cx;
use crate::flow::Conduct;
use crate::{Control, Fact, Refusal, Reply, RunId, RunState, Task};

impl Group {
    pub(super) fn control(
        &mut self,
        pass: &mut Pass,
        run: RunId,
        control: Control,
    ) -> Result<Reply, Refusal> {
        self.slot(run)?;
        let uses_workspace =
            matches!(control, Control::FollowUp { .. } | Control::Retry | Control::Restore { .. });
        if uses_workspace {
            self.ensure_owns_workspace(run)?;
        }
        match control {
            Control::FollowUp { task } => return self.follow_up(pass, run, &task),
            Control::Retry => return self.retry(pass, run),
            Control::Restore { to, force } => {
                let job = self.change(pass, run, |cx, flow| flow.restore(cx, to, force))?;
                return Ok(Reply::Working(job));
            }
            Control::Close { pane } => self.change(pass, run, |cx, _| cx.close_by_hand(pane))?,
            Control::Dismiss => self.change(pass, run, |cx, _| dismiss(cx))?,
            Control::Applied { .. } => {
                let work = self.view(run, pass.now).and_then(|mut view| view.work.rounds.pop());
                self.change(pass, run, |cx, _| dismiss(cx))?;
                self.core.ledger.applied = work;
            }
            Control::Cleaned => {
                self.ensure_room()?;
                self.core.ledger.cleaned = true;
                self.put_runs_away(pass);
            }
            control => self.change(pass, run, |cx, flow| steer(cx, flow, control))?,
        }
        Ok(Reply::Accepted)
    }

    fn ensure_owns_workspace(&self, run: RunId) -> Result<(), Refusal> {
        match self.runs.last().map(|slot| slot.run.id) {
            _ if self.core.ledger.cleaned => {
                Err(Refusal::NotNow(format!("run {run} has been cleaned away; start a new run")))
            }
            Some(newest) if newest != run => {
                Err(Refusal::NotNow(format!("run {newest} has taken over its workspace; use that")))
            }
            _ => Ok(()),
        }
    }

    fn follow_up(&mut self, pass: &mut Pass, run: RunId, task: &Task) -> Result<Reply, Refusal> {
        self.ensure_room()?;
        let before = self.slot(run)?;
        let flow = before.flow.get().follow_up(&self.core, before.run.task)?;
        self.start(pass, task.as_str(), before.run.bounds, flow)
    }

    fn retry(&mut self, pass: &mut Pass, run: RunId) -> Result<Reply, Refusal> {
        self.ensure_room()?;
        let before = &self.runs[self.index(run)?];
        if let Some(ending) = before.run.ending.as_ref().filter(|it| it.state.has_succeeded()) {
            return Err(Refusal::NotNow(format!(
                "run {run} is {}, so there is nothing to retry",
                ending.state
            )));
        }
        let flow = before.flow.get().retry(&mut self.core)?;
        let task = self.core.text(before.run.task).to_owned();
        self.start(pass, &task, before.run.bounds, flow)
    }
}

fn dismiss(cx: &mut Cx<'_>) -> Result<(), Refusal> {
    cx.run.ending.as_mut().ok_or(Refusal::NotEnded(cx.run.id))?.dismissed = true;
    Ok(())
}

/// The controls of a run that has not ended.
fn steer(cx: &mut Cx<'_>, flow: &mut dyn Conduct, control: Control) -> Result<(), Refusal> {
    cx.ensure_unfinished()?;
    match control {
        Control::Pause => cx.pause()?,
        Control::Resume { agent } => {
            cx.resume(flow.position(cx.core).0, agent.is_some())?;
            flow.resumed(cx, agent);
        }
        Control::Stop => cx.end(RunState::Stopped, None),
        Control::Note { text } => flow.note(cx, &text)?,
        Control::Hand { to } => flow.hand(cx, to)?,
        Control::Approve { request, .. } => cx.answer(request, true, None)?,
        Control::Reject { request, why } => cx.answer(request, false, why.as_ref())?,
        Control::Mode { mode } => {
            cx.core.ledger.mode = mode;
            cx.record(Fact::Mode { mode });
        }
        Control::CloseHelper { .. }
        | Control::Say { .. }
        | Control::Plan { .. }
        | Control::AutoContinue { .. }
        | Control::Offer { .. }
        | Control::Reopen { .. } => return Err(Refusal::NotNow("this run has no lead".to_owned())),
        Control::FollowUp { .. }
        | Control::Retry
        | Control::Restore { .. }
        | Control::Close { .. }
        | Control::Dismiss
        | Control::Applied { .. }
        | Control::Cleaned => {}
    }
    Ok(())
}
