//! Reading a group.

use super::Group;
use crate::core::{Checklist, Core, Pane, Run, WaitsOn};
use crate::flow::Conduct;
use crate::text::{quote, title};
use crate::{
    ControlKind, HoldView, PaneRole, PaneView, RequestView, RunId, RunKind, RunSchema, RunState,
    RunSummary, RunView, Timestamp, WorkView,
};

impl Group {
    /// Its runs, oldest first.
    pub fn runs(&self) -> impl Iterator<Item = RunId> {
        self.runs.iter().map(|slot| slot.run.id)
    }

    /// What a frontend shows of a run at `now`.
    pub fn view(&self, run: RunId, now: Timestamp) -> Option<RunView> {
        let slot = self.slot(run).ok()?;
        Some(view(&self.core, &slot.run, slot.flow.get(), now))
    }

    /// What a store needs to find a run.
    pub fn summary(&self, id: RunId) -> Option<RunSummary> {
        Some(RunSummary {
            id,
            project: self.core.spec.project.root.clone(),
            ended: self.slot(id).ok()?.run.ending.is_some(),
            needs_you: self.core.notices.values().any(|notice| notice.run == id),
        })
    }
}

pub(super) fn view(core: &Core, run: &Run, flow: &dyn Conduct, now: Timestamp) -> RunView {
    let (doing, round) = flow.position(core);
    let stored = run.hold.as_ref().map(|hold| &hold.trouble);
    let hold = run.waits(core).next().filter(|_| !run.is_working(core)).map(|wait| HoldView {
        reason: wait.reason,
        detail: wait.detail.to_owned(),
        resets_at: stored.and_then(|trouble| trouble.resets_at),
        lifts_at: stored.and_then(|trouble| trouble.lifts_at),
    });
    let unfinished = if hold.is_some() { RunState::Held } else { doing };
    let task = core.text(run.task);
    let requests =
        run.requests.iter().filter(|request| request.is_open()).map(|request| RequestView {
            id: request.id,
            pane: request.pane(),
            step: request.step(core).map(str::to_owned),
            text: request.text.clone(),
        });
    let unread =
        run.messages.iter().skip(run.messages_read.max(run.messages.len().saturating_sub(5)));
    let panes = core.panes.values().filter(|pane| pane.run == run.id);
    // A turn waits while its rebuilt worktree is set up again.
    let setting_up =
        core.busy_panes_of(run.id).filter(|it| it.role() == PaneRole::Setup && it.has_work());
    let setting_up: Vec<_> = setting_up.map(|pane| &pane.workspace).collect();
    let mut view = RunView {
        schema: RunSchema::V1,
        id: run.id,
        kind: RunKind::Steps,
        state: run.ending.as_ref().map_or(unfinished, |ending| ending.state),
        chip: String::new(),
        hold,
        round,
        rounds: None,
        branch: None,
        workdir: None,
        documents: core.documents_of(run.id),
        panes: panes.map(|it| pane(it, setting_up.contains(&&it.workspace))).collect(),
        requests: requests.collect(),
        steps: Vec::new(),
        lead: None,
        helpers: Vec::new(),
        checklist: core.checklist().map(Checklist::view),
        remaining_work: None,
        workspaces: Vec::new(),
        planning: core.ledger.planning,
        title: title(task),
        task: quote(task),
        project: core.spec.project.clone(),
        approval_mode: core.ledger.mode,
        started_at: run.started,
        updated_at: run.changed,
        ended_at: run.ending.as_ref().map(|ending| ending.at),
        worked_secs: run.clock.read(now).as_millis() / 1_000,
        usage: run.usage,
        failure: run.ending.as_ref().and_then(|ending| ending.failure.clone()),
        report: None,
        review: None,
        checks: Vec::new(),
        pull_request: None,
        messages: unread.map(|message| quote(core.text(*message))).collect(),
        work: WorkView { cleaned: core.ledger.cleaned, ..WorkView::default() },
        needs_you: core.notices.values().filter(|notice| notice.run == run.id).cloned().collect(),
        controls: controls(core, run),
    };
    flow.describe(core, &mut view);
    // Only the newest run of a group that still has its workspace can be carried on.
    if core.ledger.cleaned || core.ledger.runs != run.id.number {
        view.controls.retain(|control| {
            !matches!(control, ControlKind::FollowUp | ControlKind::Reopen | ControlKind::Retry)
        });
    }
    view.controls.sort_unstable();
    view
}

fn pane(pane: &Pane, setting_up: bool) -> PaneView {
    let agent = pane.agent();
    PaneView {
        id: pane.id,
        role: pane.role(),
        step: pane.step.clone(),
        helper: pane.helper.clone(),
        cli: agent.map(|agent| agent.spec.cli.clone()),
        model: agent.and_then(|agent| agent.spec.model.clone()),
        pid: pane.life.process().map(|process| process.pid),
        working: pane.has_work() && agent.is_none_or(|agent| !setting_up && !agent.may_rest()),
        asking: agent.is_some_and(|agent| agent.dialog.is_some()),
        usage: agent.and_then(|agent| agent.usage),
    }
}

fn controls(core: &Core, run: &Run) -> Vec<ControlKind> {
    let unfinished = run.ending.is_none();
    let resumable = run.waits(core).next().filter(|_| !run.is_working(core)).is_some_and(|wait| {
        match wait.on {
            WaitsOn::Resume => true,
            WaitsOn::Request(_) | WaitsOn::PlanMode => false,
            WaitsOn::Pane(pane) => !core.has_been_prompted(pane),
        }
    });
    let allowed = [
        (ControlKind::Pause, unfinished && run.needs_resume().is_none()),
        (ControlKind::Resume, resumable),
        (ControlKind::Answer, run.requests.iter().any(|request| request.is_open())),
        (ControlKind::Note, unfinished),
        (ControlKind::Close, core.busy_panes_of(run.id).any(|pane| pane.life.is_open())),
        (ControlKind::Stop, unfinished),
    ];
    allowed.into_iter().filter(|(_, allowed)| *allowed).map(|(control, _)| control).collect()
}
