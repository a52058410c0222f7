//! Colours. The UI draws on the terminal's own background, and no meaning rests on colour alone.

use orrerix_engine::{HelperStatus, RunState, RunView, StepStatus, TaskStatus};
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Style};
use ratatui::text::Span;

use crate::terminal::print::acts_on_terminal;

pub(super) const PLAIN: Style = Style::new();
pub(super) const DIM: Style = Style::new().dim();
pub(super) const STRONG: Style = Style::new().bold();
pub(super) const ACCENT: Style = Style::new().fg(Color::Cyan);
pub(super) const HEADING: Style = ACCENT.bold();
pub(super) const GOOD: Style = Style::new().fg(Color::Green);
pub(super) const WAITING: Style = Style::new().fg(Color::Yellow);
pub(super) const BAD: Style = Style::new().fg(Color::Red);
/// What Enter would act on.
pub(super) const MARKED: Style = ACCENT.reversed();

/// What the terminal can be shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Theme {
    Dark,
    Light,
    NoColor,
}

impl Theme {
    /// The last thing done to every frame. Whatever was drawn, no cell can then act on the terminal.
    pub(super) fn finish(self, frame: &mut Buffer) {
        for cell in &mut frame.content {
            if cell.symbol().contains(acts_on_terminal) {
                cell.set_char(char::REPLACEMENT_CHARACTER);
            }
            match (self, cell.fg) {
                (Self::NoColor, _) => (cell.fg, cell.bg) = (Color::Reset, Color::Reset),
                // Many light themes leave these three too pale to read. Panes never name them.
                (Self::Light, Color::Cyan) => cell.fg = Color::Indexed(25),
                (Self::Light, Color::Green) => cell.fg = Color::Indexed(28),
                (Self::Light, Color::Yellow) => cell.fg = Color::Indexed(130),
                _ => {}
            }
        }
    }
}

pub(super) fn of_run(view: &RunView) -> Style {
    match view.state {
        RunState::Held => WAITING,
        RunState::Failed => BAD,
        RunState::Stopped if view.failure.is_some() => BAD,
        RunState::Stopped | RunState::Idle => PLAIN,
        state if state.has_succeeded() => GOOD,
        _ => ACCENT,
    }
}

/// The sign before anything that has a state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Pending,
    Working,
    NeedsYou,
    Done,
    Failed,
    Dropped,
}

impl Mark {
    pub(super) fn span(self) -> Span<'static> {
        match self {
            Self::Pending => Span::styled("○", PLAIN),
            Self::Working => Span::styled("●", ACCENT),
            Self::NeedsYou => Span::styled("◆", WAITING),
            Self::Done => Span::styled("✓", GOOD),
            Self::Failed => Span::styled("✗", BAD),
            Self::Dropped => Span::styled("–", DIM),
        }
    }
}

impl From<&RunView> for Mark {
    fn from(view: &RunView) -> Self {
        match view.state {
            _ if view.hold.is_some() || !view.requests.is_empty() => Self::NeedsYou,
            _ if view.failure.is_some() => Self::Failed,
            RunState::Failed => Self::Failed,
            RunState::Stopped => Self::Dropped,
            RunState::Idle => Self::Pending,
            state if state.has_succeeded() => Self::Done,
            _ => Self::Working,
        }
    }
}

impl From<StepStatus> for Mark {
    fn from(status: StepStatus) -> Self {
        match status {
            StepStatus::Pending => Self::Pending,
            StepStatus::Gated => Self::NeedsYou,
            StepStatus::Running => Self::Working,
            StepStatus::Completed => Self::Done,
            StepStatus::Failed => Self::Failed,
            StepStatus::Skipped => Self::Dropped,
        }
    }
}

impl From<TaskStatus> for Mark {
    fn from(status: TaskStatus) -> Self {
        match status {
            TaskStatus::Pending => Self::Pending,
            TaskStatus::InProgress => Self::Working,
            TaskStatus::Blocked => Self::NeedsYou,
            TaskStatus::Completed => Self::Done,
            TaskStatus::Cancelled => Self::Dropped,
        }
    }
}

impl From<HelperStatus> for Mark {
    fn from(status: HelperStatus) -> Self {
        match status {
            HelperStatus::Working | HelperStatus::Checking => Self::Working,
            HelperStatus::Idle => Self::Done,
            HelperStatus::Failed => Self::Failed,
            HelperStatus::Closed => Self::Dropped,
            _ => Self::Pending,
        }
    }
}
