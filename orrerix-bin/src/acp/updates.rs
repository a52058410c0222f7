//! What an editor is shown of a run: words, activity and the checklist.

use std::collections::BTreeMap;

use agent_client_protocol::v1::schema::{
    ContentChunk, Plan, PlanEntry, PlanEntryPriority, PlanEntryStatus, SessionUpdate, ToolCall,
    ToolCallContent, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use orrerix_engine::{
    ChecklistView, Entry, Fact, HelperStatus, PaneRole, RequestId, RunId, RunView, StepStatus,
    TaskStatus, TaskView,
};

use crate::terminal::story;

/// A paragraph from the agent's side. Editors join chunks without a gap.
pub(super) fn words(text: &str) -> SessionUpdate {
    SessionUpdate::AgentMessageChunk(ContentChunk::new(format!("{}\n\n", text.trim_end()).into()))
}

pub(super) fn title(text: &str) -> String {
    text.lines().next().unwrap_or_default().chars().take(200).collect()
}

pub(super) fn content(text: &str) -> Vec<ToolCallContent> {
    Some(text.trim_start_matches('\n'))
        .filter(|text| !text.is_empty())
        .map(Into::into)
        .into_iter()
        .collect()
}

/// As a block of code, in which no Markdown can hide a part of what a person approves.
pub(super) fn verbatim(text: &str) -> Vec<ToolCallContent> {
    content(&text.lines().map(|line| format!("    {line}\n")).collect::<String>())
}

pub(super) fn request_id(run: RunId, request: RequestId) -> String {
    format!("{run}/{request}")
}

/// Why the run waits, and what to type about it.
pub(super) fn with_commands(text: &str, view: &RunView) -> String {
    let steps = story::next_steps(view).into_iter();
    let steps: String = steps.map(|(command, why)| format!("\n- `{command}`: {why}")).collect();
    format!("{text}\n{steps}")
}

/// The protocol's first version knows neither blocked nor cancelled items.
pub(super) fn plan(checklist: Option<&ChecklistView>) -> SessionUpdate {
    let entry = |TaskView { title, status, blocked_reason, .. }: &TaskView| {
        let (text, status) = match status {
            TaskStatus::Pending => (title.clone(), PlanEntryStatus::Pending),
            TaskStatus::InProgress => (title.clone(), PlanEntryStatus::InProgress),
            TaskStatus::Completed => (title.clone(), PlanEntryStatus::Completed),
            TaskStatus::Cancelled => (format!("[cancelled] {title}"), PlanEntryStatus::Completed),
            TaskStatus::Blocked => {
                let reason = blocked_reason.as_deref().unwrap_or_default();
                (format!("[blocked] {title}: {reason}"), PlanEntryStatus::Pending)
            }
        };
        PlanEntry::new(text, PlanEntryPriority::Medium, status)
    };
    SessionUpdate::Plan(Plan::new(checklist.iter().flat_map(|it| &it.tasks).map(entry).collect()))
}

/// Shows each spell of a helper's work, each step and each command as one tool call.
#[derive(Default)]
pub(super) struct Activity {
    /// The calls under way, by what they are about.
    open: BTreeMap<String, String>,
    /// What each helper or step that is under way has reported.
    reports: BTreeMap<String, String>,
    made: u64,
}

impl Activity {
    pub(super) fn take(&mut self, entry: &Entry) -> Vec<SessionUpdate> {
        use ToolCallStatus::{Completed, Failed, InProgress, Pending};

        let step = entry.step.as_deref().unwrap_or_default();
        let (about, kind, status, name, detail) = match &entry.fact {
            Fact::Prompted { text } => {
                return vec![SessionUpdate::UserMessageChunk(ContentChunk::new(
                    text.clone().into(),
                ))];
            }
            Fact::Said { text } | Fact::Remark { text } => return vec![words(text)],
            Fact::Ended { .. } => {
                let cut_short = std::mem::take(&mut self.open).into_values();
                return cut_short.map(|id| change(id, Failed, "")).collect();
            }
            Fact::Helper { id, status, detail } => {
                let status = match status {
                    HelperStatus::Closed if !self.open.contains_key(id) => return Vec::new(),
                    HelperStatus::Waiting => Pending,
                    HelperStatus::Idle => Completed,
                    HelperStatus::Failed | HelperStatus::Closed => Failed,
                    _ => InProgress,
                };
                (id.clone(), ToolKind::Other, status, format!("{id}: {detail}"), &**detail)
            }
            Fact::Step { status, detail } => {
                let status = match status {
                    StepStatus::Pending | StepStatus::Gated => Pending,
                    StepStatus::Running => InProgress,
                    StepStatus::Completed => Completed,
                    StepStatus::Failed | StepStatus::Skipped => Failed,
                };
                (step.to_owned(), ToolKind::Other, status, format!("Step {step}"), &**detail)
            }
            Fact::Running { pane, command, .. } => {
                (pane.to_string(), ToolKind::Execute, InProgress, command.to_string(), "")
            }
            Fact::Ran { pane, command, passed, .. } => {
                let status = if *passed { Completed } else { Failed };
                (pane.to_string(), ToolKind::Execute, status, command.to_string(), "")
            }
            Fact::Denied { role, tool, why, .. } => {
                let who = entry.step.as_deref().unwrap_or(role.as_str());
                (
                    String::new(),
                    ToolKind::Other,
                    Failed,
                    format!("{who} was refused {tool}"),
                    &**why,
                )
            }
            Fact::Reported { role: PaneRole::Lead, outcome, summary, .. } => (
                String::new(),
                ToolKind::Other,
                Completed,
                format!("Report: {outcome}"),
                &**summary,
            ),
            Fact::Reported { summary, .. } => {
                self.reports.insert(step.to_owned(), summary.clone());
                return Vec::new();
            }
            _ => return Vec::new(),
        };
        let ends = matches!(status, Completed | Failed);
        let report = self.reports.extract_if(.., |of, _| ends && *of == about).next();
        let detail = &match report {
            Some((_, report)) if !detail.contains(&report) => format!("{detail}\n\n{report}"),
            _ => detail.to_owned(),
        };
        let (id, update) = match self.open.remove(&about) {
            Some(id) => (id.clone(), change(id, status, detail)),
            None => {
                self.made += 1;
                let id = format!("{}/{}", entry.run, self.made);
                let call = ToolCall::new(id.clone(), title(&name)).kind(kind).status(status);
                (id, SessionUpdate::ToolCall(call.content(content(detail))))
            }
        };
        if !ends {
            self.open.insert(about, id);
        }
        vec![update]
    }
}

pub(super) fn change(id: String, status: ToolCallStatus, detail: &str) -> SessionUpdate {
    let content = Some(content(detail)).filter(|content| !content.is_empty());
    let fields = ToolCallUpdateFields::new().status(status).content(content);
    SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id, fields))
}
