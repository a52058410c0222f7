//! A desk: one workspace of a lead's helpers, with its work and its review rounds.

mod phases;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Lead;
use super::helper::Helper;
use crate::core::{Core, Cx, Life, Site};
use crate::flow::bench::Bench;
use crate::flow::dossier::{Dossier, Judgement};
use crate::id::TextId;
use crate::{Recipe, ReportOutcome, Role, Rounds, Workspace, WorkspaceView};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Desk {
    pub(super) dossier: Dossier,
    phase: Phase,
    /// The task that its work is for, and the last report of a worker.
    pub(super) task: TextId,
    pub(super) answer: Option<TextId>,
    /// Whether the next writer comes with a task of its own, unless it comes to mend findings.
    between_tasks: bool,
    /// Whether anything has ever been committed to its branch.
    sealed: bool,
    /// Whether the last writer has reported success, or a reviewer has approved what it left.
    vouched: bool,
    /// What the lead is to be told with the next report.
    remark: Option<String>,
    /// How often in this task the work has gone back after a review.
    pub(super) sent_back: u32,
    /// Whether a review has asked for changes since a writer last started.
    owed: bool,
    /// The reviewers that have asked for changes to the work that was last reviewed, by their ids.
    objections: BTreeMap<String, Judgement>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    /// For the commit to cut its branch from: the one that the lead has named, or the run's.
    Seeking(Option<String>),
    /// For its content before any work.
    Beginning,
    Free,
    Taking,
    Check(usize),
    Sealing,
}

impl Desk {
    /// A new one, whose branch is named with these words.
    pub(super) fn new(
        core: &mut Core,
        name: String,
        base: Option<String>,
        task: TextId,
        recipe: Recipe,
    ) -> Self {
        core.ledger.workspaces = core.ledger.workspaces.saturating_add(1);
        let site = Site { number: core.ledger.workspaces, ..core.own_site() };
        Self {
            dossier: Dossier::new(Bench::new(name, site, recipe)),
            phase: Phase::Seeking(base),
            task,
            answer: None,
            between_tasks: false,
            sealed: false,
            vouched: false,
            remark: None,
            sent_back: 0,
            owed: false,
            objections: BTreeMap::new(),
        }
    }

    pub(super) fn carried_on(&self) -> Self {
        let phase = if self.is_judging() { Phase::Free } else { self.phase.clone() };
        Self { dossier: self.dossier.carried_on(), phase, ..self.clone() }
    }

    pub(super) fn number(&self) -> u32 {
        self.dossier.bench.site.number
    }

    pub(super) fn branch(&self) -> Option<&str> {
        self.dossier.bench.workspace.as_ref()?.branch.as_deref()
    }

    pub(super) fn round(&self) -> u32 {
        self.sent_back + 1
    }

    fn is_judging(&self) -> bool {
        matches!(self.phase, Phase::Taking | Phase::Check(_) | Phase::Sealing)
    }

    pub(super) fn has_base(&self) -> bool {
        !matches!(self.phase, Phase::Seeking(_))
    }

    /// The person has asked for something new.
    pub(super) fn begin_task(&mut self) {
        (self.sent_back, self.owed, self.between_tasks) = (0, false, true);
    }

    pub(super) fn inherit_rounds(&mut self, from: &Self) {
        (self.sent_back, self.owed) = (from.sent_back, from.owed);
    }

    /// The person may have changed files while the run rested.
    pub(super) fn resumed(&mut self, cx: &mut Cx<'_>, rounds: Rounds) {
        self.dossier.bench.doubt();
        self.judge_anew(cx);
        if self.owed && self.sent_back >= rounds.get() {
            self.sent_back = 0;
        }
    }

    /// Notes whose the newest verdict is. An approval lifts only that reviewer's own objection.
    fn sign_verdict(&mut self, reviewer: &str) {
        let Some(verdict) = self.dossier.verdict.clone() else { return };
        self.objections.retain(|id, earlier| id != reviewer && earlier.tree == verdict.tree);
        if verdict.outcome == ReportOutcome::RequestChanges {
            self.objections.insert(reviewer.to_owned(), verdict);
        } else if let Some(objection) = self.objections.values().next() {
            self.dossier.verdict = Some(objection.clone());
        } else {
            self.vouched = true;
        }
    }

    fn judge_anew(&mut self, cx: &mut Cx<'_>) {
        if self.is_judging() {
            self.dossier.break_off(cx);
            self.phase = Phase::Free;
        }
    }

    /// Takes the results that come in whether or not the run is held.
    pub(super) fn collect(&mut self, cx: &mut Cx<'_>) {
        self.dossier.collect_save(cx);
        if self.dossier.bench.collect_restore(cx) {
            self.judge_anew(cx);
        }
    }

    /// The workspace, for a helper that is at work in it.
    pub(super) fn lend(&mut self, cx: &mut Cx<'_>, writes: bool) -> Option<Arc<Workspace>> {
        if writes {
            self.dossier.is_written_to();
        }
        self.dossier.is_at_hand().then(|| self.dossier.bench.ready(cx))?
    }

    pub(super) fn view(&self, core: &Core, closing: bool) -> Option<WorkspaceView> {
        let mut view = self.has_base().then(|| self.dossier.describe(core, closing))?;
        // What a writer has left half done is committed for its review, and is not finished by that.
        view.work.commit.take_if(|_| !self.vouched);
        Some(view)
    }
}

impl Lead {
    pub(super) fn desk(&self, number: Option<u32>) -> Option<&Desk> {
        self.desks.iter().find(|desk| Some(desk.number()) == number)
    }

    pub(super) fn desk_mut(&mut self, number: Option<u32>) -> Option<&mut Desk> {
        self.desks.iter_mut().find(|desk| Some(desk.number()) == number)
    }

    pub(super) fn foremost(&self) -> Option<&Desk> {
        self.desk(self.foremost)
    }

    fn writers(&self, desk: u32) -> impl Iterator<Item = &Helper> {
        self.helpers.iter().filter(move |it| it.desk == Some(desk) && it.rights == Role::Worker)
    }

    /// Whether the pane of one that may have written at the desk is on its way out.
    pub(super) fn is_being_left(&self, core: &Core, desk: u32) -> bool {
        let mut panes = self.writers(desk).filter_map(|it| core.panes.get(it.pane()?));
        panes.any(|pane| matches!(pane.life, Life::Closing(_)))
    }

    /// Keeps the work safe at a desk where nothing is going to judge it for now.
    fn save_desk(&mut self, cx: &mut Cx<'_>, at: usize) {
        let number = self.desks[at].number();
        let mut panes =
            self.writers(number).filter(|it| it.is_at_work()).flat_map(|it| it.panes(cx.core));
        let stopped =
            panes.all(|pane| cx.has_stopped(pane)) && !self.is_being_left(cx.core, number);
        drop(panes);
        let dossier = &mut self.desks[at].dossier;
        dossier.bench.collect(cx);
        dossier.save(cx, stopped);
    }

    pub(super) fn save_desks(&mut self, cx: &mut Cx<'_>) {
        (0..self.desks.len()).for_each(|at| self.save_desk(cx, at));
    }
}
