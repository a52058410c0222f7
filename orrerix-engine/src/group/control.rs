//! A person's controls.

use super::{Group, Pass};
use crate::core::Cx;
use crate::flow::{Conduct, Restore};
use crate::{Attendance, Control, Fact, Refusal, Reply, RunId, RunView, Task};

impl Group {
    pub(super) fn control(
        &mut self,
        pass: &mut Pass,
        run: RunId,
        control: Control,
    ) -> Result<Reply, Refusal> {
        self.slot(run)?;
        let uses_workspace = matches!(
            control,
            Control::FollowUp { .. }
                | Control::Reopen { .. }
                | Control::Retry
                | Control::Restore { .. }
        );
        if uses_workspace {
            self.ensure_owns_workspace(run)?;
        }
        match control {
            Control::FollowUp { task } => return self.follow_up(pass, run, &task),
            Control::Reopen { attendance } => return self.reopen(pass, run, attendance),
            Control::Retry => return self.retry(pass, run),
            Control::Restore { to, workspace, force } => {
                let job = self.change(pass, run, |cx, flow| {
                    flow.restore(cx, Restore { to, workspace, force })
                })?;
                return Ok(Reply::Working(job));
            }
            Control::Close { pane } => self.change(pass, run, |cx, flow| flow.close(cx, pane))?,
            Control::Dismiss => self.change(pass, run, |cx, _| dismiss(cx))?,
            Control::Applied { workspace } => {
                let all =
                    self.view(run, pass.now).into_iter().flat_map(RunView::into_each_workspace);
                let mut chosen = all.filter(|view| view.work.number == workspace);
                let work = chosen.next().and_then(|view| view.finished_work().cloned());
                let refusal = || Refusal::NotNow("there is no finished work to apply".to_owned());
                self.core.ledger.applied.insert(workspace, work.ok_or_else(refusal)?);
                self.change(pass, run, |cx, _| dismiss(cx).or(Ok(())))?;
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

    fn reopen(
        &mut self,
        pass: &mut Pass,
        run: RunId,
        attendance: Attendance,
    ) -> Result<Reply, Refusal> {
        self.ensure_room()?;
        let before = self.slot(run)?;
        let flow = before.flow.get().reopen(&self.core, attendance)?;
        // It goes by the same name until it is asked something new.
        let title = super::show::view(&self.core, &before.run, before.flow.get(), pass.now).title;
        self.start(pass, &title, before.run.bounds, flow)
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
    if cx.run.ending.is_none() && cx.run.tidings.is_empty() {
        return Err(Refusal::NotEnded(cx.run.id));
    }
    cx.run.ending.iter_mut().for_each(|ending| ending.dismissed = true);
    cx.run.tidings.clear();
    Ok(())
}

/// The controls of a run that has not ended.
fn steer(cx: &mut Cx<'_>, flow: &mut dyn Conduct, control: Control) -> Result<(), Refusal> {
    cx.ensure_unfinished()?;
    match control {
        Control::Pause => flow.pause(cx)?,
        Control::Resume { agent } => {
            cx.resume(flow.position(cx.core).0, agent.is_some())?;
            flow.resumed(cx, agent);
        }
        Control::Stop => flow.stop(cx),
        Control::Note { text } => flow.note(cx, &text)?,
        Control::Hand { to } => flow.hand(cx, to)?,
        Control::Approve { request, fresh } => cx.answer(request, Ok(fresh))?,
        Control::Reject { request, why } => cx.answer(request, Err(why.as_ref()))?,
        Control::Mode { mode } => {
            cx.core.ledger.mode = mode;
            cx.record(Fact::Mode { mode });
        }
        Control::Plan { mode } => flow.plan(cx, mode),
        control => flow.direct(cx, control)?,
    }
    Ok(())
}
