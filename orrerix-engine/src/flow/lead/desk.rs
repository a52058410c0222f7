//! A desk: one workspace of a lead's helpers, and who may be at work in it when.
//!
//! Those that write and those that review take turns. When the last writer has reported, and
//! before a review, the work goes through these phases:
//!
//! | Phase | Waits for | Then |
//! |---|---|---|
//! | `Taking` | a snapshot | `Check`; `Sealing` if it is checked already; free if it is empty |
//! | `Check` | each check, and a snapshot of what they leave | `Sealing`; or free, and the worker mends it |
//! | `Sealing` | a commit on the branch | free |

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Lead;
use super::helper::Helper;
use crate::core::{Core, Cx, Life, Site, Trouble};
use crate::flow::bench::Bench;
use crate::flow::dossier::{Checking, Dossier};
use crate::id::TextId;
use crate::text::{counted, quote};
use crate::{
    HelperStatus, HoldReason, Job, JobOutput, Recipe, ReportOutcome, Role, Rounds, Workspace,
    WorkspaceView,
};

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

/// The places among the lead's helpers of those that are at work at one desk.
struct Crew(Vec<(usize, Role, HelperStatus)>);

impl Crew {
    fn of(helpers: &[Helper], desk: u32) -> Self {
        let own =
            helpers.iter().enumerate().filter(|(_, it)| it.desk == Some(desk) && it.is_at_work());
        Self(own.map(|(at, helper)| (at, helper.rights, helper.status)).collect())
    }

    fn all(&self, rights: Role, status: HelperStatus) -> Vec<usize> {
        let chosen = self.0.iter().filter(|member| (member.1, member.2) == (rights, status));
        chosen.map(|(at, ..)| *at).collect()
    }

    fn has(&self, rights: Role, status: HelperStatus) -> bool {
        !self.all(rights, status).is_empty()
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

    /// Moves each desk one step on. Says whether any did move.
    pub(super) fn move_desks(&mut self, cx: &mut Cx<'_>) -> bool {
        let numbers: Vec<_> = self.desks.iter().map(Desk::number).collect();
        let mut moved = false;
        for number in numbers {
            moved |= !cx.run.is_halted() && self.move_desk(cx, number).is_some();
        }
        moved
    }

    fn move_desk(&mut self, cx: &mut Cx<'_>, number: u32) -> Option<()> {
        let at = self.desks.iter().position(|desk| desk.number() == number)?;
        let (crew, desk) = (Crew::of(&self.helpers, number), &mut self.desks[at]);
        if crew.0.is_empty() {
            desk.judge_anew(cx);
            desk.dossier.break_off(cx);
            desk.dossier.bench.put_down(cx);
            self.save_desk(cx, at);
            return None;
        } else if let Phase::Seeking(named) = desk.phase.clone() {
            return self.seek_base(cx, at, named, &crew);
        }
        let workspace = desk.lend(cx, false)?;
        let reporter = crew.all(Role::Worker, HelperStatus::Checking).pop();
        desk.phase = match desk.phase {
            Phase::Beginning => desk.dossier.begin(cx, true).map(|()| Phase::Free)?,
            Phase::Seeking(_) | Phase::Free => return self.give_turns(cx, at, &crew),
            Phase::Taking => {
                desk.remark = desk.dossier.take(cx)?.unsaved;
                if desk.dossier.is_empty() && !desk.sealed {
                    return self.pass_on(cx, at, &crew);
                } else if desk.dossier.is_checked() {
                    Phase::Sealing
                } else {
                    desk.dossier.uncheck();
                    Phase::Check(0)
                }
            }
            Phase::Check(index) => match desk.dossier.check(cx, &workspace, index)? {
                Checking::Next(index) => Phase::Check(index),
                Checking::Passed => Phase::Sealing,
                Checking::Failed => {
                    let Some(worker) = reporter.filter(|at| self.helpers[*at].seat().is_some())
                    else {
                        return self.pass_on(cx, at, &crew);
                    };
                    let seat = self.helpers[worker].seat_mut()?;
                    (seat.mending, seat.said) = (true, None);
                    self.helpers[worker].set(cx, HelperStatus::Working, "a check has failed");
                    Phase::Free
                }
            },
            Phase::Sealing => {
                if desk.dossier.bench.commit.is_none() {
                    desk.dossier.seal(cx, desk.task)?;
                }
                desk.sealed = true;
                desk.vouched |= reporter.is_some_and(|at| !self.helpers[at].has_failed_steps());
                return self.pass_on(cx, at, &crew);
            }
        };
        Some(())
    }

    fn seek_base(
        &mut self,
        cx: &mut Cx<'_>,
        at: usize,
        named: Option<String>,
        crew: &Crew,
    ) -> Option<()> {
        let (Desk { dossier, .. }, usual) =
            (&mut self.desks[at], cx.core.spec.project.base.clone());
        let name = named.clone().or(usual.as_ref().map(|base| base.name.clone()));
        let base = match cx.job(&dossier.bench.site, &mut dossier.job, || Job::FindBase { name })? {
            // Nobody has agreed to work in place in what was a repository.
            Ok(JobOutput::Base(base)) if base.is_some() || usual.is_none() => base,
            other => {
                let why = other
                    .err()
                    .unwrap_or_else(|| "the project is no repository any more".to_owned());
                let why = format!("Could not make a workspace: {}", quote(&why));
                match named {
                    Some(_) => crew.0.iter().for_each(|(helper, ..)| self.fail(cx, *helper, &why)),
                    None => cx.hold(Trouble::new(HoldReason::Setup, why)),
                }
                return Some(());
            }
        };
        self.plain = base.is_none();
        let desk = &mut self.desks[at];
        let number = if self.plain { 0 } else { desk.number() };
        let old = std::mem::replace(&mut desk.dossier.bench.site, Site { number, base }).number;
        desk.phase = Phase::Beginning;
        // A plain folder is one workspace, whoever works in it.
        if self.desks.iter().filter(|desk| desk.number() == number).count() > 1 {
            self.desks.remove(at);
            self.desk_mut(Some(number))?.between_tasks = true;
        }
        self.helpers
            .iter_mut()
            .filter(|it| it.desk == Some(old))
            .for_each(|it| it.desk = Some(number));
        self.foremost = Some(number);
        Some(())
    }

    /// Takes a report that is due, or starts those that may start, at a desk that is free.
    fn give_turns(&mut self, cx: &mut Cx<'_>, at: usize, crew: &Crew) -> Option<()> {
        use HelperStatus::{Checking, Waiting, Working};
        let (reporters, writing) =
            (crew.all(Role::Worker, Checking), crew.has(Role::Worker, Working));
        let (writers, reviewing) =
            (crew.all(Role::Worker, Waiting), crew.has(Role::Reviewer, Working));
        let desk = &mut self.desks[at];
        if !crew.has(Role::Reviewer, Checking) {
            // The snapshot for a verdict whose reviewer has been closed would pass for the next.
            cx.abandon(&mut desk.dossier.job);
        }
        if let Some(&reader) = crew.all(Role::Planner, Waiting).first() {
            self.start(cx, reader);
        } else if let Some(&first) = reporters.first() {
            let said = self.helpers[first].seat().and_then(|seat| seat.said.as_ref());
            desk.answer = said.map(|said| said.summary);
            self.foremost = Some(desk.number());
            if writing || reporters.len() > 1 {
                let remark = "Others have been changing the same files, so the work is saved and \
                    checked when the last of them has reported.";
                self.conclude(cx, first, Some(remark));
            } else {
                desk.phase = Phase::Taking;
            }
        } else if let Some(&reviewer) = crew.all(Role::Reviewer, Checking).first() {
            return self.take_verdict(cx, at, reviewer, crew);
        } else if let Some(&first) = writers.first() {
            if reviewing {
                return None;
            }
            if std::mem::take(&mut desk.between_tasks) && !desk.owed {
                desk.task = self.helpers[first].task(cx.core);
            }
            desk.sent_back += u32::from(std::mem::take(&mut desk.owed));
            (desk.dossier.bench.commit, desk.vouched) = (None, false);
            self.foremost = Some(desk.number());
            writers.into_iter().for_each(|writer| self.start(cx, writer));
        } else if writing {
            return None;
        } else if let Some(&reviewer) = crew.all(Role::Reviewer, Waiting).first() {
            if reviewing {
                self.start(cx, reviewer);
            } else {
                desk.phase = Phase::Taking;
            }
        } else {
            return None;
        }
        Some(())
    }

    /// The work has been saved and checked: the lead is told, and a review that waits begins.
    fn pass_on(&mut self, cx: &mut Cx<'_>, at: usize, crew: &Crew) -> Option<()> {
        self.desks[at].phase = Phase::Free;
        let remark = self.desks[at].remark.take();
        for writer in crew.all(Role::Worker, HelperStatus::Checking) {
            self.conclude(cx, writer, remark.as_deref());
        }
        if !crew.has(Role::Worker, HelperStatus::Waiting) {
            for reviewer in crew.all(Role::Reviewer, HelperStatus::Waiting) {
                self.start(cx, reviewer);
            }
        }
        Some(())
    }

    fn take_verdict(
        &mut self,
        cx: &mut Cx<'_>,
        at: usize,
        reviewer: usize,
        crew: &Crew,
    ) -> Option<()> {
        let (said, desk) = (self.helpers[reviewer].seat()?.said.clone()?, &mut self.desks[at]);
        let review = desk.dossier.look_back(cx)?;
        self.foremost = Some(desk.number());
        if !desk.dossier.weigh(cx, &said, review) {
            for (at, ..) in crew.0.iter().filter(|(_, rights, _)| *rights == Role::Reviewer) {
                let helper = &mut self.helpers[*at];
                helper.pane().into_iter().for_each(|pane| cx.take_turn_away(pane));
                helper.seat_mut()?.said = None;
                helper.set(cx, HelperStatus::Waiting, "the work has changed under its review");
            }
            return Some(());
        }
        desk.vouched |= said.outcome == ReportOutcome::Approved;
        if said.outcome == ReportOutcome::RequestChanges {
            desk.owed = true;
            self.sitting.findings += 1;
            cx.write(format!("round-{}.md", self.sitting.findings), said.summary);
            if desk.sent_back >= self.rounds.get() {
                let detail = format!(
                    "The reviewer still wants changes after the work has gone back {}: {}",
                    counted(desk.sent_back as usize, "time"),
                    quote(cx.core.text(said.summary))
                );
                cx.hold(Trouble::new(HoldReason::ReviewLimit, detail));
            }
        }
        self.conclude(cx, reviewer, None);
        Some(())
    }
}
