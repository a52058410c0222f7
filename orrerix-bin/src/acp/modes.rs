//! Plan mode and the approval modes, as the one choice that an editor offers.

use agent_client_protocol::v1::schema::{SessionMode, SessionModeState};
use orrerix_engine::{ApprovalMode, Control, PlanMode, RunView, StartMode};

use crate::Result;

pub(super) fn current(view: &RunView) -> &'static str {
    if view.planning { StartMode::Plan.as_str() } else { view.approval_mode.as_str() }
}

pub(super) fn state(view: &RunView) -> SessionModeState {
    let modes = StartMode::ALL.iter().map(|mode| {
        let (name, meaning) = match mode {
            StartMode::Plan => ("Plan", "Nothing is changed until you approve a plan"),
            StartMode::Default => ("Ask", "Agents ask before each edit and command"),
            StartMode::AutoReview => ("Auto-review", "Agents ask only before what is risky"),
            StartMode::Yolo => ("Yolo", "Agents never ask"),
        };
        SessionMode::new(mode.as_str(), name).description(meaning.to_owned())
    });
    SessionModeState::new(current(view), modes.collect())
}

/// What takes a run to the mode with this id. The approval mode comes first, so that no call is
/// judged by the old one once Plan mode is off.
pub(super) fn controls(view: &RunView, id: &str) -> Result<Vec<Control>> {
    if id.parse::<StartMode>()? == StartMode::Plan {
        return Ok((!view.planning)
            .then_some(Control::Plan { mode: PlanMode::Enter })
            .into_iter()
            .collect());
    }
    let mode = Control::Mode { mode: id.parse::<ApprovalMode>()? };
    let leave = view.planning.then_some(Control::Plan { mode: PlanMode::Exit });
    Ok([mode].into_iter().chain(leave).collect())
}
