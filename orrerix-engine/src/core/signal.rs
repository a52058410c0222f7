//! What the agent adapter's signals mean for a pane and its turn.

use super::pane::{Agent, Dialog};
use super::{Cause, Cx, Errand, Life, Occupant, Trouble};
use crate::text::{quote, quote_end};
use crate::{
    Exit, Fact, HoldReason, NoticeId, OnLimit, PaneId, PaneRole, Signal, Span, Timestamp, roles,
};

/// How long to wait at a usage limit that names no reset or one that has passed, and for a
/// provider that is down.
const BLIND_WAIT: Span = Span::minutes(15);
/// Providers round the time of a reset, and a request that comes early is refused again.
const RESET_MARGIN: Span = Span::seconds(5);

impl Cx<'_> {
    /// The pane is not closed.
    pub(crate) fn signal(&mut self, pane: PaneId, signal: Signal) {
        let life = self.life(pane);
        if let Signal::Opened(process) = signal {
            self.run.has_opened |= self.agent(pane).is_some();
            if let Some(pane) = self.core.pane_mut(pane).filter(|_| life.process().is_none()) {
                pane.life =
                    if life.is_open() { Life::Live(process) } else { Life::Closing(Some(process)) };
            }
            return;
        }
        let Some(role) = self.agent(pane).and(self.role(pane)) else {
            return match signal {
                Signal::Exited(exit) => self.command_ended(pane, Ok(exit)),
                Signal::OpenFailed(why) => self.command_ended(pane, Err(why)),
                Signal::SessionLost => self.command_ended(pane, Ok(Exit::default())),
                _ => {}
            };
        };
        match signal {
            Signal::Used(more) => {
                *self.run.usage.get_or_insert_default() += more;
                if let Some(agent) = self.agent_mut(pane) {
                    *agent.usage.get_or_insert_default() += more;
                }
            }
            Signal::OpenFailed(why) => {
                let detail = format!("The {role} could not be opened: {}", quote(&why));
                self.trouble(pane, Trouble::new(HoldReason::CannotOpen, detail));
                self.gone(pane, role);
            }
            Signal::SessionLost => self.session_lost(pane, role),
            Signal::Exited(exit) => self.exited(pane, role, &exit),
            // What a program says on its way out concerns no turn.
            signal if life.is_open() => self.sign_of_life(pane, role, signal),
            _ => {}
        }
    }

    fn sign_of_life(&mut self, pane: PaneId, role: PaneRole, signal: Signal) {
        self.touch(pane);
        let notice = matches!(signal, Signal::Dialog(_) | Signal::Retrying(_))
            .then(|| NoticeId(self.core.serial()));
        let Some(agent) = self.agent_mut(pane) else { return };
        match signal {
            Signal::Session(session) => agent.session = Some(session),
            Signal::Delivered(delivery) => {
                (agent.prompted, agent.resting) = (true, false);
                agent.in_flight.take_if(|last| *last == delivery);
                if let Some(turn) = &mut agent.turn {
                    turn.known |= turn.brief.is_some_and(|brief| brief <= delivery);
                }
            }
            Signal::Unconfirmed { delivery, screen } if agent.awaits(delivery) => {
                // It may have begun all the same, so its report is welcome.
                agent.turn.iter_mut().for_each(|turn| turn.known |= turn.briefed);
                self.withdraw(pane);
                let detail = format!(
                    "The {role} was typed a text and did not begin on it. Its pane shows:\n{}",
                    quote_end(&screen)
                );
                self.trouble(pane, Trouble::new(HoldReason::AgentError, detail));
            }
            Signal::Prompted(_) => {
                (agent.prompted, agent.resting) = (true, false);
                agent.turn.iter_mut().for_each(|turn| turn.wrong_reports = 0);
            }
            Signal::Stopped if role == PaneRole::Lead => {
                agent.resting = true;
                self.drop_requests(pane);
            }
            Signal::TurnEnded => {
                agent.resting = true;
                if agent.in_flight.is_none() {
                    self.turn_ended(pane, role);
                }
            }
            Signal::Dialog(ref text) | Signal::Retrying(ref text) => {
                let notice = agent.dialog.as_ref().map(|dialog| dialog.notice).or(notice);
                let asks = matches!(signal, Signal::Dialog(_));
                let how = if asks { "waits for you in its pane" } else { "is held up" };
                let text = format!("The {role} {how}. {}", quote(text));
                agent.dialog = notice.map(|notice| Dialog { text, notice });
            }
            Signal::DialogClosed => agent.dialog = None,
            Signal::Failed(words) => {
                let detail = format!("The {role}'s CLI gave up: {}", quote(&words));
                self.trouble(pane, Trouble::new(HoldReason::AgentError, detail));
            }
            Signal::Faltered(words) => {
                let detail = format!("The {role}'s CLI gave up: {}", quote(&words));
                let trouble = Trouble::new(HoldReason::AgentError, detail).caused(Cause::Passing);
                let waits = self.run.bounds.on_limit == OnLimit::Wait;
                self.trouble(
                    pane,
                    Trouble { lifts_at: waits.then(|| self.now + BLIND_WAIT), ..trouble },
                );
            }
            Signal::CallsEnded => agent.calls.clear(),
            Signal::UsageLimit { words, resets_at } => {
                self.usage_limit(pane, role, &words, resets_at);
            }
            _ => {}
        }
    }

    fn usage_limit(
        &mut self,
        pane: PaneId,
        role: PaneRole,
        words: &str,
        resets_at: Option<Timestamp>,
    ) {
        let resets_at = resets_at.filter(|reset| *reset > self.now);
        let lifts_at = (self.run.bounds.on_limit == OnLimit::Wait)
            .then(|| resets_at.map_or(self.now + BLIND_WAIT, |reset| reset + RESET_MARGIN));
        let detail = format!("The {role}'s provider reports a usage limit: {}", quote(words));
        let trouble =
            Trouble { resets_at, lifts_at, ..Trouble::new(HoldReason::UsageLimit, detail) };
        self.trouble(pane, trouble);
    }

    /// An agent that stops without a report is reminded once.
    fn turn_ended(&mut self, pane: PaneId, role: PaneRole) {
        self.stop_waiting(|request| request.pane() == Some(pane));
        let waits = self.has_request(pane) || self.agent(pane).is_some_and(Agent::may_rest);
        self.agent_mut(pane).into_iter().for_each(|agent| agent.calls.clear());
        if self.run.hold.is_some() {
            self.stall(pane);
        }
        if waits || self.run.hold.is_some() {
            return;
        }
        let open = self.turn_mut(pane).filter(|turn| turn.is_under_way());
        match open.map(|turn| std::mem::replace(&mut turn.reminded, true)) {
            Some(false) => {
                self.deliver(pane, roles::reminder(role));
                self.record(Fact::Reminded { pane, role });
            }
            Some(true) => {
                let detail = format!(
                    "The {role} ended its turn without a report, and again when reminded. \
                     Whatever it changed is kept."
                );
                self.trouble(pane, Trouble::new(HoldReason::NoReport, detail));
            }
            None => {}
        }
    }

    fn session_lost(&mut self, pane: PaneId, role: PaneRole) {
        // With no session to lose, a second launch would only fail like the first.
        if self.agent_mut(pane).and_then(|agent| agent.session.take()).is_none() {
            return self.exited(pane, role, &Exit::default());
        }
        self.remark(format!(
            "the {role}'s session could not be reopened, so it starts a new one from the task, \
             the plan and the findings"
        ));
        self.gone(pane, role);
        self.brief_again(pane);
    }

    fn exited(&mut self, pane: PaneId, role: PaneRole, exit: &Exit) {
        if self.life(pane).is_open() {
            let when = if role == PaneRole::Lead { "" } else { " before it reported" };
            let mut detail = format!("The {role}'s program {}{when}.", ended(exit));
            if !exit.tail.trim().is_empty() {
                detail = format!("{detail} It last printed:\n{}", quote_end(&exit.tail));
            }
            self.trouble(pane, Trouble::new(HoldReason::PaneClosed, detail).caused(Cause::Passing));
        }
        self.gone(pane, role);
    }

    fn gone(&mut self, id: PaneId, role: PaneRole) {
        self.forget_program(id);
        if let Some(pane) = self.core.pane_mut(id) {
            pane.life = Life::Closed;
        }
        self.record(Fact::Closed { pane: id, role });
    }

    /// The host has started anew, so no program is left. Open requests stay open.
    pub(crate) fn lose_programs(&mut self) {
        self.each_busy_pane(|cx, id| {
            let Some(pane) = cx.core.pane_mut(id) else { return };
            let process = std::mem::replace(&mut pane.life, Life::Closed).process();
            match &mut pane.occupant {
                Occupant::Agent(agent) => {
                    (agent.dialog, agent.in_flight, agent.prompted) = (None, None, false);
                }
                Occupant::Command(_, execution) => drop(execution.take_if(|it| !it.is_over())),
            }
            process.into_iter().for_each(|process| cx.send_errand(Errand::Reap(process)));
            cx.stall(id);
            cx.brief_again(id);
        });
    }
}

/// Completes "the program …".
pub(super) fn ended(exit: &Exit) -> String {
    exit.code.map_or("was killed".to_owned(), |code| format!("exited with code {code}"))
}
