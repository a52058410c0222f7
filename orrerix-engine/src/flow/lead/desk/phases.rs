//! Who may be at work at a desk when.
//!
//! Those that write and those that review take turns. When the last writer has reported, and
//! before a review, the work goes through these phases:
//!
//! | Phase | Waits for | Then |
//! |---|---|---|
//! | `Taking` | a snapshot | `Check`; `Sealing` if it is checked already; free if it is empty |
//! | `Check` | each check, and a snapshot of what they leave | `Sealing`; or free, and the worker mends it |
//! | `Sealing` | a commit on the branch | free |

use super::{Desk, Phase};
use crate::core::{Cx, Site, Trouble};
use crate::flow::dossier::Checking;
use crate::flow::lead::Lead;
use crate::flow::lead::helper::Helper;
use crate::text::{counted, quote};
use crate::{HelperStatus, HoldReason, Job, JobOutput, ReportOutcome, Role};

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
    /// Moves each desk one step on. Says whether any did move.
    pub(in crate::flow::lead) fn move_desks(&mut self, cx: &mut Cx<'_>) -> bool {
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
        desk.sign_verdict(&self.helpers[reviewer].id);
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
