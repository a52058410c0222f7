//! Checks, set-up commands and command steps, each run in a pane.

use serde::{Deserialize, Serialize};

use super::signal::ended;
use super::{Core, Cx, Life, Occupant, Pane};
use crate::id::TextId;
use crate::{CommandLine, Exit, Fact, PaneId, PaneRole, Program, TimeLimit, Timestamp};

/// What to run.
pub(crate) struct Order {
    pub(crate) line: CommandLine,
    pub(crate) limit: Option<TimeLimit>,
    pub(crate) env: Vec<(String, String)>,
}

impl Order {
    pub(crate) fn limited(line: &CommandLine, limit: TimeLimit) -> Self {
        Self { line: line.clone(), limit: Some(limit), env: Vec::new() }
    }
}

/// How a command came out. Only a step that passed has its output kept, as its answer.
pub(crate) type Ran = Result<Option<TextId>, Failure>;

/// One running of a command.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Execution {
    line: CommandLine,
    /// When it is ended if it still runs.
    pub(super) deadline: Option<(Timestamp, TimeLimit)>,
    timed_out: bool,
    result: Option<Ran>,
}

/// A command that did not pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) line: CommandLine,
    /// Completes "the command …".
    pub(crate) how: String,
    /// The end of what it printed.
    pub(crate) output: TextId,
}

impl Execution {
    pub(super) fn deadline(&self) -> Option<Timestamp> {
        self.deadline.filter(|_| self.result.is_none() && !self.timed_out).map(|(at, _)| at)
    }

    pub(super) fn is_over(&self) -> bool {
        self.result.is_some()
    }
}

impl Cx<'_> {
    /// Runs a command in the pane unless one is under way there, and gives its result once it has
    /// one.
    pub(crate) fn command(
        &mut self,
        pane: PaneId,
        order: impl FnOnce(&Core) -> Order,
    ) -> Option<Ran> {
        if self.life(pane) != Life::Closed {
            return None;
        }
        if let Some(done) = self.execution(pane)?.take() {
            return done.result;
        }
        let Order { line, limit, env } = order(self.core);
        let deadline = limit.map(|limit| (self.now + limit.get(), limit));
        *self.execution(pane)? =
            Some(Execution { line: line.clone(), deadline, timed_out: false, result: None });
        self.record(Fact::Running { pane, purpose: self.role(pane)?, command: line.clone() });
        self.open(pane, Program::Command(line), env);
        None
    }

    fn execution(&mut self, pane: PaneId) -> Option<&mut Option<Execution>> {
        match &mut self.core.pane_mut(pane)?.occupant {
            Occupant::Command(_, execution) => Some(execution),
            Occupant::Agent(_) => None,
        }
    }

    /// Ends a command that still runs and forgets it, so that asking for it again runs it from the
    /// start. The result of one that has ended is kept.
    pub(super) fn cancel_command(&mut self, pane: PaneId) {
        if self.execution(pane).and_then(|it| it.take_if(|it| !it.is_over())).is_some() {
            self.close(pane);
        }
    }

    /// Ends and forgets the command of a pane that a flow may have made.
    pub(crate) fn call_off(&mut self, pane: Option<PaneId>) {
        if let Some(pane) = pane.filter(|id| self.core.panes.get(*id).is_some_and(Pane::has_work)) {
            self.take_turn_away(pane);
        }
    }

    /// Forgets the result of a command that has ended.
    pub(super) fn discard_command(&mut self, pane: PaneId) {
        self.execution(pane).and_then(|it| it.take_if(|it| it.is_over()));
    }

    pub(super) fn command_timed_out(&mut self, pane: PaneId) {
        if let Some(Some(execution)) = self.execution(pane) {
            execution.timed_out = true;
        }
        self.close(pane);
    }

    pub(super) fn command_ended(&mut self, id: PaneId, end: Result<Exit, String>) {
        let Some(pane) = self.core.pane_mut(id) else { return };
        pane.life = Life::Closed;
        let Occupant::Command(purpose, Some(execution)) = &pane.occupant else { return };
        let (purpose, line) = (*purpose, execution.line.clone());
        let (failure, output) = match (end, execution.deadline.filter(|_| execution.timed_out)) {
            (Err(why), _) => (Some("could not be started".to_owned()), why),
            (Ok(exit), Some((_, limit))) => {
                (Some(format!("was ended at its time limit of {limit}")), exit.tail)
            }
            (Ok(exit), None) => ((exit.code != Some(0)).then(|| ended(&exit)), exit.tail),
        };
        self.record(Fact::Ran {
            pane: id,
            purpose,
            command: line.clone(),
            passed: failure.is_none(),
        });
        let result = match failure {
            Some(how) => Err(Failure { line, how, output: self.core.keep_text(&output) }),
            None => Ok((purpose == PaneRole::Step).then(|| self.core.keep_text(&output))),
        };
        if let Some(Some(execution)) = self.execution(id) {
            execution.result = Some(result);
        }
    }
}
