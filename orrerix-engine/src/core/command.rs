//! Checks and set-up commands, each run in a pane with a time limit.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::signal::ended;
use super::{Cx, Life, Occupant};
use crate::id::TextId;
use crate::{CommandLine, Exit, Fact, PaneId, Program, Purpose, TimeLimit, Timestamp, Workspace};

/// One running of a command.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Execution {
    line: CommandLine,
    limit: TimeLimit,
    /// When it is ended if it still runs. None once that has been done.
    deadline: Option<Timestamp>,
    result: Option<Result<(), Failure>>,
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
        self.deadline.filter(|_| self.result.is_none())
    }
}

impl Cx<'_> {
    /// Runs a command in the pane that `slot` remembers, and gives its result once it has one.
    pub(crate) fn command(
        &mut self,
        slot: &mut Option<PaneId>,
        purpose: Purpose,
        workspace: &Arc<Workspace>,
        line: &CommandLine,
        limit: TimeLimit,
    ) -> Option<Result<(), Failure>> {
        let pane =
            *slot.get_or_insert_with(|| self.add_pane(workspace, Occupant::Command(purpose, None)));
        let (life, deadline) = (self.life(pane), Some(self.now + limit.get()));
        if life != Life::Closed {
            return None;
        }
        let execution = self.execution(pane)?;
        if let Some(done) = execution.take() {
            return done.result;
        }
        *execution = Some(Execution { line: line.clone(), limit, deadline, result: None });
        self.record(Fact::Running { pane, purpose, command: line.clone() });
        self.open(pane, Program::Command(line.clone()));
        None
    }

    fn execution(&mut self, pane: PaneId) -> Option<&mut Option<Execution>> {
        match &mut self.core.pane_mut(pane)?.occupant {
            Occupant::Command(_, execution) => Some(execution),
            Occupant::Agent(_) => None,
        }
    }

    /// Ends a command and forgets it, so that asking for it again runs it from the start.
    pub(super) fn cancel_command(&mut self, pane: PaneId) {
        if self.execution(pane).and_then(Option::take).is_some() {
            self.close(pane);
        }
    }

    pub(super) fn command_timed_out(&mut self, pane: PaneId) {
        if let Some(Some(execution)) = self.execution(pane) {
            execution.deadline = None;
        }
        self.close(pane);
    }

    pub(super) fn command_ended(&mut self, id: PaneId, end: Result<Exit, String>) {
        let Some(pane) = self.core.pane_mut(id) else { return };
        pane.life = Life::Closed;
        let Occupant::Command(purpose, Some(execution)) = &pane.occupant else { return };
        let (purpose, line) = (*purpose, execution.line.clone());
        let failure = match end {
            Err(why) => Some(("could not be started".to_owned(), why)),
            Ok(exit) if execution.deadline.is_none() => {
                Some((format!("was ended at its time limit of {}", execution.limit), exit.tail))
            }
            Ok(exit) if exit.code == Some(0) => None,
            Ok(exit) => Some((ended(&exit), exit.tail)),
        };
        self.record(Fact::Ran { purpose, command: line.clone(), passed: failure.is_none() });
        let result = failure.map_or(Ok(()), |(how, output)| {
            Err(Failure { line, how, output: self.core.keep_text(&output) })
        });
        if let Some(Some(execution)) = self.execution(id) {
            execution.result = Some(result);
        }
    }
}
